// Operations on arrays of numbers.
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

// Row i of a matrix that is stored by rows.
#define QD_ROW(matrix, i, columns) ((matrix) + (size_t)(i) * (size_t)(columns))

static inline void qd_vec_copy(int n, const double *from, double *to) {
  memmove(to, from, (size_t)n * sizeof *to);
}

static inline void qd_vec_zero(int n, double *x) { memset(x, 0, (size_t)n * sizeof *x); }

// Two sums side by side halve the wait for each addition.
static inline double qd_vec_dot(int n, const double *a, const double *b) {
  double even = 0, odd = 0;
  for (int i = 0; i + 1 < n; i += 2) {
    even += a[i] * b[i];
    odd += a[i + 1] * b[i + 1];
  }
  if (n % 2) even += a[n - 1] * b[n - 1];
  return even + odd;
}

static inline double qd_vec_norm(int n, const double *x) {
  return n == 1 ? fabs(x[0]) : sqrt(qd_vec_dot(n, x, x));
}

// y += factor * x
static inline void qd_vec_add(int n, double factor, const double *restrict x, double *restrict y) {
  if (factor == 0) return;
  for (int i = 0; i + 1 < n; i += 2) {
    y[i] += factor * x[i];
    y[i + 1] += factor * x[i + 1];
  }
  if (n % 2) y[n - 1] += factor * x[n - 1];
}

static inline void qd_vec_scale(int n, double factor, double *x) {
  for (int i = 0; i < n; i++) x[i] *= factor;
}

// The largest size of an entry.
static inline double qd_vec_largest(int n, const double *x) {
  double largest = 0;
  for (int i = 0; i < n; i++)
    if (fabs(x[i]) > largest) largest = fabs(x[i]);
  return largest;
}

static inline bool qd_vec_finite(int n, const double *x) {
  for (int i = 0; i < n; i++)
    if (!isfinite(x[i])) return false;
  return true;
}

// Takes from x its parts along `count` rows of n, which are orthonormal in their first `measured` entries.
// Gram-Schmidt needs two passes.
static inline void qd_vec_orthogonalize(int n, int measured, int count, const double *rows, double *x) {
  for (int pass = 0; pass < 2 * count; pass++) {
    const double *row = QD_ROW(rows, pass % count, n);
    qd_vec_add(n, -qd_vec_dot(measured, row, x), row, x);
  }
}

static inline int qd_compare_numbers(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static inline void qd_vec_sort(int n, double *x) {
  if (n > 1) qsort(x, (size_t)n, sizeof *x, qd_compare_numbers);
}
