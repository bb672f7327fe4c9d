// LU factorization, without pivoting, of a matrix whose entries lie within an envelope around the diagonal.
// The cost is n w^2 for the half-width w, and so the sum of the islands' costs. Nothing allocates but
// qd_skyline_create.
#pragma once

#include "core/base/arena.h"

// Entry (i, j) is at[lower + j] left of the diagonal, and at[upper + j] right of it. Both parts are padded
// with zeros to whole packs.
typedef struct {
  int first, end; // its columns
  int lower, upper;
} qd_skyline_row;

typedef struct {
  int n;
  qd_skyline_row *rows;
  double *at;
  double *diagonal;
  double *inverse; // of each pivot; 0 leaves that row and column out of the matrix
  double *work;
  size_t size, capacity;
} qd_skyline;

// The room that a full matrix of this order takes.
size_t qd_skyline_room(int n);
// `room` is the sum of that over the largest islands to come. Room beyond 128 MB is not given.
qd_skyline qd_skyline_create(qd_arena *arena, int max_order, size_t room);
// A vector for the solves, which read whole packs.
double *qd_skyline_vector(qd_arena *arena, int max_order);

// Makes it zero, with entries in row and column i from first[i] - origin on. False if there is no room.
bool qd_skyline_shape(qd_skyline *s, int n, const int *first, int origin);
void qd_skyline_clear(qd_skyline *s);

static inline double *qd_skyline_entry(qd_skyline *s, int i, int j) {
  return j == i ? &s->diagonal[i] : &s->at[(j < i ? s->rows[i].lower : s->rows[i].upper) + j];
}

// Factors row i, after all those above it, and returns its pivot. The caller then sets inverse[i].
double qd_skyline_eliminate(qd_skyline *s, int i);

// Solves in place for the unknowns from `begin` up to `end`, which must be whole islands. x is
// finite up to the ends of its packs.
void qd_skyline_solve(const qd_skyline *s, int begin, int end, double *x);

// For a symmetric matrix of unit diagonal whose row i has been eliminated: the combination of the rows above
// that comes nearest to that row, into x, which must be zero. Weights up to `negligible` are dropped. Returns
// the first row that has one.
int qd_skyline_combination(const qd_skyline *s, int i, double negligible, double *x);
