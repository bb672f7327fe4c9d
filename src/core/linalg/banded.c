#include "core/linalg/banded.h"

#include "core/linalg/vector.h"

size_t qd_most_sparse_entries(int rows, int columns) { return (size_t)rows * (size_t)columns / 8; }

bool qd_is_sparse(const qd_sparse_matrix *a) {
  size_t entries = 0;
  for (int i = 0; i < a->rows; i++) entries += (size_t)a->count[i];
  return entries > 0 && entries <= qd_most_sparse_entries(a->rows, a->columns);
}

void qd_sparse_transpose(const qd_sparse_matrix *a, qd_sparse_matrix *t) {
  t->rows = a->columns;
  t->columns = a->rows;
  memset(t->count, 0, (size_t)t->rows * sizeof *t->count);
  for (int i = 0; i < a->rows; i++)
    for (int k = 0; k < a->count[i]; k++) t->count[a->index[a->start[i] + k]]++;
  for (int j = 0, next = 0; j < t->rows; j++) {
    t->start[j] = next;
    next += t->count[j];
    t->count[j] = 0;
  }
  for (int i = 0; i < a->rows; i++) {
    qd_sparse row = qd_sparse_row(a, i);
    for (int k = 0; k < row.count; k++) qd_sparse_matrix_put(t, row.index[k], i, row.value[k]);
  }
}

// Each row couples its unknowns.
static void order_columns(qd_ordering *ordering, const qd_sparse_matrix *a) {
  qd_ordering_begin(ordering, a->columns);
  for (int i = 0; i < a->rows; i++) {
    for (int k = 0; k < a->count[i]; k++) qd_ordering_add(ordering, a->index[a->start[i] + k]);
    qd_ordering_end_clique(ordering);
  }
  qd_ordering_solve(ordering);
}

// ---- Square systems ----

qd_band_solver qd_band_solver_create(qd_arena *arena, int max_order, size_t max_entries) {
  return (qd_band_solver){qd_ordering_create(arena, max_order, max_order, (int)max_entries),
                          QD_NEW(arena, int, max_order), QD_NEW(arena, int, max_order),
                          QD_NEW(arena, int, max_order + 2), QD_NEW(arena, double, max_order)};
}

static void sort_rows(qd_band_solver *s, const qd_sparse_matrix *a) {
  int n = a->rows, *before = memset(s->end, 0, (size_t)(n + 2) * sizeof *s->end);
  for (int i = 0; i < n; i++) {
    qd_sparse row = qd_sparse_row(a, i);
    s->first[i] = n;
    for (int k = 0; k < row.count; k++)
      if (s->ordering.position[row.index[k]] < s->first[i]) s->first[i] = s->ordering.position[row.index[k]];
    before[s->first[i] + 1]++;
  }
  for (int at = 0; at < n; at++) before[at + 1] += before[at];
  for (int i = 0; i < n; i++) s->rows[before[s->first[i]]++] = i;
}

// Only a row's span of the room is ever written or read.
static void widen(qd_band_solver *s, double *entries, int row, int end) {
  for (; s->end[row] < end; s->end[row]++) entries[s->end[row]] = 0;
}

static void spread_row(qd_band_solver *s, qd_sparse row, int i, double *entries) {
  s->end[i] = s->first[i];
  for (int k = 0; k < row.count; k++) {
    int at = s->ordering.position[row.index[k]];
    widen(s, entries, i, at + 1);
    entries[at] = row.value[k];
  }
}

bool qd_band_solve(qd_band_solver *s, const qd_sparse_matrix *a, const double *least, double *room,
                   double *x) {
  int n = a->rows, *rows = s->rows;
  order_columns(&s->ordering, a);
  sort_rows(s, a);
  for (int k = 0, reached = 0; k < n; k++) { // the rows from k up to `reached` may have an entry in column k
    for (; reached < n && s->first[rows[reached]] <= k; reached++)
      spread_row(s, qd_sparse_row(a, rows[reached]), rows[reached], QD_ROW(room, rows[reached], n));
    int best = k;
    for (int at = k; at < reached; at++) {
      widen(s, QD_ROW(room, rows[at], n), rows[at], k + 1);
      if (fabs(QD_ROW(room, rows[at], n)[k]) > fabs(QD_ROW(room, rows[best], n)[k])) best = at;
    }
    int pivot = rows[best];
    const double *top = QD_ROW(room, pivot, n);
    if (reached == k || !(fabs(top[k]) > least[s->ordering.unknown[k]])) return false;
    rows[best] = rows[k];
    rows[k] = pivot;
    for (int at = k + 1; at < reached; at++) {
      double *entries = QD_ROW(room, rows[at], n), factor = entries[k] / top[k];
      if (factor == 0) continue;
      widen(s, entries, rows[at], s->end[pivot]);
      qd_vec_add(s->end[pivot] - k - 1, -factor, top + k + 1, entries + k + 1);
      x[rows[at]] -= factor * x[pivot];
    }
  }
  for (int k = n - 1; k >= 0; k--) {
    const double *top = QD_ROW(room, rows[k], n);
    s->right[k] = (x[rows[k]] - qd_vec_dot(s->end[rows[k]] - k - 1, top + k + 1, s->right + k + 1)) / top[k];
  }
  for (int k = 0; k < n; k++) x[s->ordering.unknown[k]] = s->right[k];
  return true;
}

// ---- Symmetric systems ----

qd_gram qd_gram_create(qd_arena *arena, int max_rows, int max_columns, size_t max_entries) {
  return (qd_gram){qd_ordering_create(arena, max_columns, max_rows, (int)max_entries),
                   qd_skyline_create(arena, max_columns, qd_skyline_room(max_columns)),
                   qd_skyline_vector(arena, max_columns)};
}

bool qd_gram_begin(qd_gram *g, const qd_sparse_matrix *a) {
  order_columns(&g->ordering, a);
  return qd_skyline_shape(&g->matrix, a->columns, g->ordering.first, 0);
}

void qd_gram_add(qd_gram *g, double weight, qd_sparse row) {
  const int *position = g->ordering.position;
  for (int k = 0; k < row.count; k++)
    for (int l = 0; l < row.count; l++)
      *qd_skyline_entry(&g->matrix, position[row.index[k]], position[row.index[l]]) +=
          weight * row.value[k] * row.value[l];
}

bool qd_gram_factor(qd_gram *g, double least, double margin) {
  for (int i = 0; i < g->matrix.n; i++) {
    double pivot = qd_skyline_eliminate(&g->matrix, i);
    if (!(pivot > least && pivot > margin * g->matrix.diagonal[i] && isfinite(pivot))) return false;
    g->matrix.inverse[i] = 1 / pivot;
  }
  return true;
}

void qd_gram_solve(qd_gram *g, double *x) {
  int n = g->matrix.n;
  for (int k = 0; k < n; k++) g->x[k] = x[g->ordering.unknown[k]];
  qd_skyline_solve(&g->matrix, 0, n, g->x);
  for (int k = 0; k < n; k++) x[g->ordering.unknown[k]] = g->x[k];
  qd_vec_zero(n, g->x);
}
