// Matrices in an arena, for studies that run once. Products skip zeros, so sparse matrices stay cheap.
#pragma once

#include "core/linalg/sparse_matrix.h"
#include "core/linalg/vector.h"

typedef struct {
  int rows, columns;
  double *at; // by rows
} qd_matrix;

static inline double *qd_row_of(qd_matrix a, int i) { return QD_ROW(a.at, i, a.columns); }

qd_matrix qd_matrix_create(qd_arena *arena, int rows, int columns); // of zeros
qd_matrix qd_identity(qd_arena *arena, int n);
qd_matrix qd_block(qd_arena *arena, qd_matrix a, int first_row, int rows, int first_column, int columns);
qd_matrix qd_dense_of(qd_arena *arena, const qd_sparse_matrix *a);
qd_matrix qd_transpose(qd_arena *arena, qd_matrix a);
qd_matrix qd_product(qd_arena *arena, qd_matrix a, qd_matrix b);
// left * a * right', for bases that are given by rows.
qd_matrix qd_project(qd_arena *arena, qd_matrix left, qd_matrix a, qd_matrix right);

qd_matrix qd_exponential(qd_arena *arena, qd_matrix a);

double qd_matrix_largest(qd_matrix a);
static inline bool qd_matrix_finite(qd_matrix a) { return qd_vec_finite(a.rows * a.columns, a.at); }
// Multiplies each entry by the factors of its row and its column; NULL stands for ones.
void qd_matrix_scale(qd_matrix a, const double *by_row, const double *by_column);
void qd_normalize_rows(qd_matrix a); // to length 1, unless they are zero
// Scales each column to a largest entry of 1, and returns the factors.
double *qd_normalize_columns(qd_arena *arena, qd_matrix a);
void qd_matrix_drop(qd_matrix a, double least); // sets smaller entries to zero

// Orthonormal rows that span A x = 0, where pivots up to `threshold` count as zero.
qd_matrix qd_null_space(qd_arena *arena, qd_matrix a, double threshold);
// Orthonormal rows that complete a set of orthonormal rows.
qd_matrix qd_complement(qd_arena *arena, qd_matrix basis);
