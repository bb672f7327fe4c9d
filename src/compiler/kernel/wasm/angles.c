// Sines and cosines without fused multiply-adds, with an error under 2 units in the last place.
#include "compiler/kernel/wasm/angles.h"

#ifdef __wasm__

#include "compiler/kernel/circular.h"
#include "core/linalg/pair.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

typedef uint64_t words __attribute__((vector_size(sizeof(qd_pair))));

#define TWICE(x) \
  { x, x }
#define EACH_TWICE(c) \
  { TWICE(c[0]), TWICE(c[1]), TWICE(c[2]), TWICE(c[3]), TWICE(c[4]), TWICE(c[5]) }

typedef struct {
  qd_pair sine[6], one, needs_no_reduction, largest_reducible, two_over_pi, shift;
  qd_pair half_pi[3]; // the first two parts have 33 bits, so that their products with k < 2^20 are exact
} constants;

static const constants table = {
    .sine = EACH_TWICE(sine_fit),
    .one = TWICE(1),
    .needs_no_reduction = TWICE(needs_no_reduction),
    .largest_reducible = TWICE(0x1p20),
    .two_over_pi = TWICE(M_2_PI),
    .shift = TWICE(0x1.8p52),
    .half_pi = {TWICE(0x1.921fb544p+0), TWICE(0x1.0b4611a6p-34), TWICE(0x1.3198a2e037073p-69)},
};

static inline bool any_exceeds(const qd_pair x[2], qd_pair limit) {
  return __builtin_wasm_any_true_v128((qd_pair_abs(x[0]) > limit) | (qd_pair_abs(x[1]) > limit));
}

// By pairs (Estrin), which halves the chain of dependent operations.
static inline qd_pair quintic(const qd_pair c[6], qd_pair z, qd_pair z2) {
  return ((c[5] * z + c[4]) * z2 + (c[3] * z + c[2])) * z2 + (c[1] * z + c[0]);
}

static inline qd_pair sine_near_zero(const constants *c, qd_pair r) {
  qd_pair z = r * r;
  return r + r * z * quintic(c->sine, z, z * z);
}

// Up to pi/4 the sine is the smaller, so nothing cancels.
static inline qd_pair cosine_from(const constants *c, qd_pair sine) {
  return __builtin_wasm_sqrt_f64x2(c->one - sine * sine);
}

// x = k pi/2 + r (Cody and Waite). Adding 1.5 * 2^52 rounds to the whole number k and leaves it in the low
// bits, where it picks the quadrant. What the second subtraction rounds away is added back.
static inline void sincos_reduced(const constants *c, qd_pair x, qd_pair *sine, qd_pair *cosine) {
  qd_pair shifted = x * c->two_over_pi + c->shift, k = shifted - c->shift;
  qd_pair first = x - k * c->half_pi[0], part = k * c->half_pi[1], second = first - part;
  qd_pair r = second + (((first - second) - part) - k * c->half_pi[2]);
  qd_pair s = sine_near_zero(c, r), co = cosine_from(c, s);

  words quadrant = (words)shifted, swapped = ((words)s ^ (words)co) & -(quadrant & 1);
  *sine = (qd_pair)((words)s ^ swapped ^ quadrant >> 1 << 63);
  *cosine = (qd_pair)((words)co ^ swapped ^ (quadrant + 1) >> 1 << 63);
}

__attribute__((noinline, cold)) static void redo_huge_angles(qd_pair x, qd_pair *sine, qd_pair *cosine) {
  for (int i = 0; i < 2; i++) {
    if (!(fabs(x[i]) > table.largest_reducible[0])) continue;
    sine[0][i] = sin(x[i]);
    cosine[0][i] = cos(x[i]);
  }
}

// The short cut gives the same values as the reduction with k = 0.
void qd_sincos_in_place(double *angles, double *cosines, int count) {
  const constants *c = qd_in_memory(&table);
  qd_pair *sine = (qd_pair *)angles, *cosine = (qd_pair *)cosines;
  for (; count > 0; count -= QD_ANGLES_AT_ONCE, sine += 2, cosine += 2) {
    qd_pair x[2] = {sine[0], sine[1]};
    if (!any_exceeds(x, c->needs_no_reduction)) {
      qd_pair first = sine_near_zero(c, x[0]), second = sine_near_zero(c, x[1]);
      sine[0] = first, sine[1] = second;
      cosine[0] = cosine_from(c, first), cosine[1] = cosine_from(c, second);
      continue;
    }
    for (int i = 0; i < 2; i++) sincos_reduced(c, x[i], sine + i, cosine + i);
    if (any_exceeds(x, c->largest_reducible))
      for (int i = 0; i < 2; i++) redo_huge_angles(x[i], sine + i, cosine + i);
  }
}

#endif
