// Packs: four doubles at once, in a vector register where there is one.
//
// Code for lanes is written once for any width. A file NAME8.c sets QD_WIDTH to 8 and includes it again, for
// processors with AVX-512.
#pragma once

#include "core/linalg/pair.h"

#include <stdint.h>

enum { QD_PACK = 4, QD_WIDE_PACK = 8 };

#ifndef QD_WIDTH
#define QD_WIDTH 4
#endif

// Marks a function that other files of the same width call.
#if QD_WIDTH == 4
#define QD_OF_WIDTH extern
#else
#define QD_OF_WIDTH static __attribute__((unused))
#endif

typedef double qd_pack __attribute__((vector_size(QD_WIDTH * sizeof(double)), may_alias));
typedef int64_t qd_mask __attribute__((vector_size(QD_WIDTH * sizeof(int64_t))));

// Such a function is compiled twice, and the loader picks the AVX2 and FMA version where it can run.
#if defined(__x86_64__) && !defined(__clang__) && QD_WIDTH == 4 && \
    !defined(__SANITIZE_THREAD__) // TSan starts after the clones are chosen
#define QD_VECTORIZED __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define QD_VECTORIZED
#endif

// Helpers must be inlined to share their caller's instruction set.
#define QD_INLINE static inline __attribute__((always_inline))

QD_INLINE int qd_packs_for(int count) { return (count + QD_WIDTH - 1) / QD_WIDTH; }

QD_INLINE qd_pack qd_pack_abs(qd_pack x) { return (qd_pack)((qd_mask)x & INT64_MAX); }

QD_INLINE qd_pack qd_pack_select(qd_mask which, qd_pack yes, qd_pack no) {
  return (qd_pack)(((qd_mask)yes & which) | ((qd_mask)no & ~which));
}

#ifdef __wasm__ // whose hosts choose between two doubles by a branch, and between two pairs without one
QD_INLINE double qd_max(double a, double b) { return qd_pair_max((qd_pair){a, a}, (qd_pair){b, b})[0]; }
QD_INLINE double qd_min(double a, double b) { return qd_pair_min((qd_pair){a, a}, (qd_pair){b, b})[0]; }
#else
QD_INLINE double qd_max(double a, double b) { return a > b ? a : b; }
QD_INLINE double qd_min(double a, double b) { return a < b ? a : b; }
#endif

#if QD_WIDTH == 8
#include <immintrin.h>

QD_INLINE qd_pack qd_splat(double x) { return _mm512_set1_pd(x); }
QD_INLINE qd_pack qd_pack_load(const double *x) { return _mm512_loadu_pd(x); }
QD_INLINE qd_pack qd_pack_max(qd_pack a, qd_pack b) { return _mm512_max_pd(a, b); }
QD_INLINE qd_pack qd_pack_min(qd_pack a, qd_pack b) { return _mm512_min_pd(a, b); }
QD_INLINE unsigned qd_mask_bits(qd_mask mask) { return _mm512_movepi64_mask((__m512i)mask); }
QD_INLINE qd_mask qd_bits_mask(unsigned bits) { return (qd_mask)_mm512_movm_epi64((__mmask8)bits); }
QD_INLINE double qd_pack_largest(qd_pack x) { return _mm512_reduce_max_pd(x); }
QD_INLINE double qd_pack_least(qd_pack x) { return _mm512_reduce_min_pd(x); }
QD_INLINE double qd_pack_sum(qd_pack x) { return _mm512_reduce_add_pd(x); }
#else
QD_INLINE qd_pack qd_splat(double x) { return (qd_pack){x, x, x, x}; }
QD_INLINE qd_pack qd_pack_load(const double *x) { return (qd_pack){x[0], x[1], x[2], x[3]}; }

// b where either is NaN.
#ifdef __wasm__
QD_INLINE qd_pack qd_by_pairs(qd_pair (*function)(qd_pair, qd_pair), qd_pack a, qd_pack b) {
  return __builtin_shufflevector(function((qd_pair){a[0], a[1]}, (qd_pair){b[0], b[1]}),
                                 function((qd_pair){a[2], a[3]}, (qd_pair){b[2], b[3]}), 0, 1, 2, 3);
}
QD_INLINE qd_pack qd_pack_max(qd_pack a, qd_pack b) { return qd_by_pairs(qd_pair_max, a, b); }
QD_INLINE qd_pack qd_pack_min(qd_pack a, qd_pack b) { return qd_by_pairs(qd_pair_min, a, b); }
#else
QD_INLINE qd_pack qd_pack_max(qd_pack a, qd_pack b) { return qd_pack_select(a > b, a, b); }
QD_INLINE qd_pack qd_pack_min(qd_pack a, qd_pack b) { return qd_pack_select(a < b, a, b); }
#endif

// Bit i is set if the mask is in its place i.
QD_INLINE unsigned qd_mask_bits(qd_mask mask) {
  mask &= (qd_mask){1, 2, 4, 8};
  mask |= __builtin_shufflevector(mask, mask, 2, 3, 0, 1);
  return (unsigned)(mask[0] | mask[1]);
}

QD_INLINE qd_mask qd_bits_mask(unsigned bits) { return ((qd_mask){1, 2, 4, 8} & bits) != 0; }

QD_INLINE double qd_pack_largest(qd_pack x) { return qd_max(qd_max(x[0], x[1]), qd_max(x[2], x[3])); }
QD_INLINE double qd_pack_least(qd_pack x) { return qd_min(qd_min(x[0], x[1]), qd_min(x[2], x[3])); }
QD_INLINE double qd_pack_sum(qd_pack x) { return (x[0] + x[1]) + (x[2] + x[3]); }

// The sums of four packs.
QD_INLINE qd_pack qd_pack_sums(qd_pack a, qd_pack b, qd_pack c, qd_pack d) {
  qd_pack first = __builtin_shufflevector(a, b, 0, 4, 2, 6) + __builtin_shufflevector(a, b, 1, 5, 3, 7);
  qd_pack second = __builtin_shufflevector(c, d, 0, 4, 2, 6) + __builtin_shufflevector(c, d, 1, 5, 3, 7);
  return __builtin_shufflevector(first, second, 0, 1, 4, 5) +
         __builtin_shufflevector(first, second, 2, 3, 6, 7);
}
#endif

// Gives every lane the same `count` numbers.
QD_INLINE void qd_pack_spread(int count, const double *from, qd_pack *to) {
  for (int i = 0; i < count; i++) to[i] = qd_splat(from[i]);
}

// Reads two or four numbers that have just been stored one by one. A single wide load would stall until they
// reach the cache.
QD_INLINE qd_pack qd_pack_gather(const qd_pack *from, int count) {
  const volatile double *x = (const volatile double *)from;
  return count <= 2 ? (qd_pack){x[0], x[1]} : (qd_pack){x[0], x[1], x[2], x[3]};
}
