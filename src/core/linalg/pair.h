// Pairs: the two doubles of one of WebAssembly's vectors.
#pragma once

#ifdef __wasm__

typedef double qd_pair __attribute__((vector_size(2 * sizeof(double)), aligned(sizeof(double)), may_alias));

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

#endif
