// Roots of nonlinear systems of any shape and rank. Each equation is measured against its own terms and each
// unknown against its scale, so nothing depends on units. Nothing allocates but qd_roots_create.
#pragma once

#include "core/linalg/sparse_matrix.h"

typedef struct {
  int rows, columns;
  // Writes the values, the size of the terms behind each (see qd_term_size), and the Jacobian, which comes
  // empty. It must get every entry that can be other than zero near x.
  void (*evaluate)(void *context, const double *x, double *values, double *sizes, qd_sparse_matrix *jacobian);
  void *context;
  const double *scale; // [columns] a large change in each unknown
  const bool *angle;   // [columns] whether a whole turn may leave the equations as they are; NULL for none
  int measured;        // distance counts only this many leading unknowns
  double tolerance;    // a point that cannot be improved is a root if its relative error is within this
  bool is_linear;      // so that its roots are known to lie flat
} qd_nonlinear_system;

typedef struct qd_roots qd_roots;

qd_roots *qd_roots_create(qd_arena *arena, int max_rows, int max_columns);

// Moves x to a root close to it, to rounding. After a failure x is where the error was least.
bool qd_roots_solve(qd_roots *roots, const qd_nonlinear_system *system, double *x);
// For a root: one more step, if an equation is still off by more than the rounding of its own terms. That
// gives all their digits to unknowns far below their scale.
void qd_roots_refine(qd_roots *roots, const qd_nonlinear_system *system, double *x);
// Moves x to a root close to it, and then along the roots to where they come nearest to `target`.
bool qd_roots_toward(qd_roots *roots, const qd_nonlinear_system *system, const double *target, double *x);
// Moves x to the root of least distance from it. Where Newton's method does not lead straight to one, this
// is the nearest that `tries` seeded restarts find.
bool qd_roots_nearest(qd_roots *roots, const qd_nonlinear_system *system, int tries, double *x);

// For x from qd_roots_toward: the Lagrange multiplier of each scaled row. Where one is negative, x could come
// nearer to the target if that row's value were allowed to be negative. They last until the next call.
const double *qd_roots_multipliers(qd_roots *roots, const qd_nonlinear_system *system, const double *target,
                                   const double *x);

// The system at x, with rows and columns scaled; it lasts until the next call.
typedef struct {
  double *values;  // [rows] relative errors
  double *weights; // [rows] what each row was multiplied by
  qd_sparse_matrix jacobian;
  double error; // the largest of the values; infinite if any number is not finite
} qd_scaled_residual;

const qd_scaled_residual *qd_roots_measure(qd_roots *roots, const qd_nonlinear_system *system,
                                           const double *x);
