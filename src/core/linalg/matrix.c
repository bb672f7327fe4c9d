#include "core/linalg/matrix.h"

#include "core/linalg/dense.h"

qd_matrix qd_matrix_create(qd_arena *arena, int rows, int columns) {
  return (qd_matrix){rows, columns, QD_NEW(arena, double, (size_t)rows *(size_t)columns)};
}

qd_matrix qd_identity(qd_arena *arena, int n) {
  qd_matrix identity = qd_matrix_create(arena, n, n);
  for (int i = 0; i < n; i++) qd_row_of(identity, i)[i] = 1;
  return identity;
}

qd_matrix qd_block(qd_arena *arena, qd_matrix a, int first_row, int rows, int first_column, int columns) {
  qd_matrix block = qd_matrix_create(arena, rows, columns);
  for (int i = 0; i < rows; i++)
    qd_vec_copy(columns, qd_row_of(a, first_row + i) + first_column, qd_row_of(block, i));
  return block;
}

qd_matrix qd_dense_of(qd_arena *arena, const qd_sparse_matrix *a) {
  qd_matrix dense = qd_matrix_create(arena, a->rows, a->columns);
  qd_sparse_matrix_spread(a, dense.at);
  return dense;
}

qd_matrix qd_transpose(qd_arena *arena, qd_matrix a) {
  qd_matrix turned = qd_matrix_create(arena, a.columns, a.rows);
  for (int i = 0; i < a.rows; i++)
    for (int j = 0; j < a.columns; j++) qd_row_of(turned, j)[i] = qd_row_of(a, i)[j];
  return turned;
}

qd_matrix qd_product(qd_arena *arena, qd_matrix a, qd_matrix b) {
  qd_matrix product = qd_matrix_create(arena, a.rows, b.columns);
  for (int i = 0; i < a.rows; i++)
    for (int k = 0; k < a.columns; k++)
      qd_vec_add(b.columns, qd_row_of(a, i)[k], qd_row_of(b, k), qd_row_of(product, i));
  return product;
}

qd_matrix qd_project(qd_arena *arena, qd_matrix left, qd_matrix a, qd_matrix right) {
  qd_arena *scratch = qd_arena_child(arena);
  qd_matrix half = qd_transpose(scratch, qd_product(scratch, left, a));
  qd_matrix projected = qd_transpose(arena, qd_product(scratch, right, half));
  qd_arena_free(scratch);
  return projected;
}

double qd_matrix_largest(qd_matrix a) {
  double largest = 0;
  for (int i = 0; i < a.rows; i++) largest = fmax(largest, qd_vec_largest(a.columns, qd_row_of(a, i)));
  return largest;
}

void qd_matrix_scale(qd_matrix a, const double *by_row, const double *by_column) {
  for (int i = 0; i < a.rows; i++)
    for (int j = 0; j < a.columns; j++)
      qd_row_of(a, i)[j] *= (by_row ? by_row[i] : 1) * (by_column ? by_column[j] : 1);
}

void qd_normalize_rows(qd_matrix a) {
  for (int i = 0; i < a.rows; i++) {
    double norm = qd_vec_norm(a.columns, qd_row_of(a, i));
    if (norm > 0) qd_vec_scale(a.columns, 1 / norm, qd_row_of(a, i));
  }
}

double *qd_normalize_columns(qd_arena *arena, qd_matrix a) {
  double *factors = QD_NEW(arena, double, a.columns);
  for (int i = 0; i < a.rows; i++)
    for (int j = 0; j < a.columns; j++) factors[j] = fmax(factors[j], fabs(qd_row_of(a, i)[j]));
  for (int j = 0; j < a.columns; j++) factors[j] = factors[j] > 0 ? 1 / factors[j] : 1;
  qd_matrix_scale(a, NULL, factors);
  return factors;
}

void qd_matrix_drop(qd_matrix a, double least) {
  for (int i = 0; i < a.rows * a.columns; i++)
    if (fabs(a.at[i]) < least) a.at[i] = 0;
}

qd_matrix qd_null_space(qd_arena *arena, qd_matrix a, double threshold) {
  qd_arena *scratch = qd_arena_child(arena);
  qd_orthogonal *factors = qd_orthogonal_create(scratch, a.rows, a.columns);
  int rank = qd_orthogonal_factor(factors, a.rows, a.columns, a.at, threshold);
  qd_matrix basis = qd_matrix_create(arena, a.columns - rank, a.columns);
  qd_orthogonal_null(factors, basis.at);
  qd_arena_free(scratch);
  return basis;
}

qd_matrix qd_complement(qd_arena *arena, qd_matrix basis) { return qd_null_space(arena, basis, 1e-6); }
