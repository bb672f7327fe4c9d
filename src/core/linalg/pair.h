// Pairs: two doubles at once, which is all that one of WebAssembly's vectors holds.
#pragma once

#include <stdint.h>

typedef double qd_pair __attribute__((vector_size(2 * sizeof(double)), aligned(sizeof(double)), may_alias));

#ifdef __wasm__

static inline qd_pair qd_pair_abs(qd_pair x) { return __builtin_wasm_abs_f64x2(x); }

// b where either is NaN.
static inline qd_pair qd_pair_max(qd_pair a, qd_pair b) { return __builtin_wasm_pmax_f64x2(b, a); }
static inline qd_pair qd_pair_min(qd_pair a, qd_pair b) { return __builtin_wasm_pmin_f64x2(b, a); }

// Hosts take longer to build a constant pair than to load it. This keeps the compiler from seeing what a
// table holds.
static inline const void *qd_in_memory(const void *table) {
  __asm__("" : "+r"(table));
  return table;
}

#else

typedef int64_t qd_pair_mask __attribute__((vector_size(sizeof(qd_pair))));

static inline qd_pair qd_pair_abs(qd_pair x) { return (qd_pair)((qd_pair_mask)x & INT64_MAX); }

static inline qd_pair qd_pair_max(qd_pair a, qd_pair b) {
  qd_pair_mask is_larger = a > b;
  return (qd_pair)(((qd_pair_mask)a & is_larger) | ((qd_pair_mask)b & ~is_larger));
}

static inline const void *qd_in_memory(const void *table) { return table; }

#endif
