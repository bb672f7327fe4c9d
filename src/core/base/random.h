// Seeded random numbers: SplitMix64 (Steele, Lea and Flood 2014).
#pragma once

#include <math.h>
#include <stdint.h>

static inline uint64_t qd_mix(uint64_t z) {
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
  z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
  return z ^ (z >> 31);
}

static inline uint64_t qd_random_bits(uint64_t *state) { return qd_mix(*state += 0x9e3779b97f4a7c15U); }

// Uniform in [low, high).
static inline double qd_random(uint64_t *state, double low, double high) {
  return low + (high - low) * (double)(qd_random_bits(state) >> 11) * 0x1p-53;
}

// The multiples of these n steps, modulo 1, fill a cube evenly (a Kronecker sequence). They are the powers of
// 1/r, where r^(n + 1) = r + 1.
static inline void qd_even_steps(int n, double *steps) {
  double root = 2;
  for (int k = 0; k < 64; k++) root = pow(1 + root, 1.0 / (n + 1));
  for (int j = 0; j < n; j++) steps[j] = (j > 0 ? steps[j - 1] : 1) / root;
}
