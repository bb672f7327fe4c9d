#include "fit/linear.h"

#include <math.h>

static double dot(const double *a, const double *b, size_t count) {
  double sum = 0;
  for (size_t i = 0; i < count; i++) sum += a[i] * b[i];
  return sum;
}

// The sweep operator (Goodnight 1979) on pivot k of a square matrix.
static void sweep(double *a, int size, int k) {
  double pivot = a[k * size + k];
  for (int j = 0; j < size; j++) a[k * size + j] /= pivot;
  for (int i = 0; i < size; i++) {
    if (i == k) continue;
    double factor = a[i * size + k];
    for (int j = 0; j < size; j++) a[i * size + j] -= factor * a[k * size + j];
    a[i * size + k] = -factor / pivot;
  }
  a[k * size + k] = 1 / pivot;
}

// The columns of J, then r. NULL if a run fails.
static double *find_columns(qd_problem *p, qd_arena *arena, double *x, bool by_values,
                            qdot_messages *messages) {
  size_t m = (size_t)p->data.n_residuals;
  double *columns = qd_alloc(arena, m, (size_t)(p->n + 1) * sizeof(double)), *residuals = columns + p->n * m;
  if (!qd_residuals(p, x, p->data.n_rows, residuals, messages)) return NULL;
  qd_differences at = {x, residuals, p->data.n_rows, true, qd_alloc(arena, m, 2 * sizeof(double))};
  for (int j = 0; j < p->n; j++)
    if (!qd_differentiate(p, &at, j, columns + j * m, messages)) return NULL;
  for (int j = 0; j < p->n && by_values; j++) {
    int below = p->unknowns[j].above;
    for (size_t i = 0; i < m && below >= 0; i++) columns[below * m + i] -= columns[j * m + i];
  }
  return columns;
}

// The columns' products, each over both columns' norms.
static double *cosines(qd_arena *arena, const double *columns, size_t m, int count, double *norms) {
  double *a = QD_NEW(arena, double, count *count);
  for (int j = 0; j < count; j++) norms[j] = sqrt(dot(columns + j * m, columns + j * m, m));
  for (int j = 0; j < count; j++)
    for (int k = 0; k <= j; k++)
      if (norms[j] > 0 && norms[k] > 0)
        a[j * count + k] = a[k * count + j] = dot(columns + j * m, columns + k * m, m) / norms[j] / norms[k];
  return a;
}

qd_linear *qd_linearize(qd_problem *p, double *x, bool by_values, qdot_messages *messages) {
  int n = p->n, size = n + 1;
  qd_arena *scratch = qd_arena_child(p->arena);
  const double *columns = find_columns(p, scratch, x, by_values, messages);
  if (!columns) return NULL;
  qd_linear *linear = QD_NEW(p->arena, qd_linear, 1);
  double *norms = linear->norms = QD_NEW(p->arena, double, size);
  double *a = cosines(scratch, columns, (size_t)p->data.n_residuals, size, norms);

  // A pivot is the squared sine of a column's angle to those before it. Below this it is the differences'
  // error.
  double least_pivot = fmax(fmin(10 * p->tolerance, 1e-5), 1e-11);
  linear->independent = QD_NEW(p->arena, bool, n);
  for (int j = 0; j < n; j++) {
    linear->independent[j] = a[j * size + j] > least_pivot;
    linear->rank += linear->independent[j];
    if (linear->independent[j]) sweep(a, size, j);
  }
  linear->squares = norms[n] * norms[n];
  linear->gain = linear->squares * (1 - a[n * size + n]);
  linear->swept = QD_NEW(p->arena, double, n *n);
  for (int j = 0; j < n; j++)
    for (int k = 0; k < n && linear->independent[j]; k++)
      linear->swept[j * n + k] =
          a[j * size + k] / norms[j] * (linear->independent[k] ? 1 / norms[k] : norms[k]);
  qd_arena_free(scratch);
  return linear;
}

bool qd_linear_trades(const qd_linear *linear, int n, int j, int k) {
  if (!linear->independent[j] || linear->independent[k]) return false;
  // The share of column k that only column j can supply.
  return fabs(linear->swept[j * n + k]) / sqrt(linear->swept[j * n + j]) > 1e-4 * linear->norms[k] &&
         linear->norms[k] > 0;
}
