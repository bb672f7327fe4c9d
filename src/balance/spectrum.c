#include "balance/spectrum.h"

#include "linalg/dense.h"

#include <float.h>
#include <stdlib.h>

void qd_add_mode(qd_eigenproblem *e, double complex value, const double *real, const double *imaginary,
                 int count) {
  double complex *shape = QD_NEW(e->arena, double complex, e->linear->size);
  for (int j = 0; j < count; j++) shape[j] = CMPLX(real[j], imaginary ? imaginary[j] : 0);
  QD_PUSH(e->arena, e->spectrum->modes, (qd_eigenmode){value, shape});
}

// Replaces X by inverse(L) X, for a Cholesky factor L.
static void divide(qd_matrix factor, qd_matrix x) {
  for (int i = 0; i < x.rows; i++) {
    for (int k = 0; k < i; k++)
      qd_vec_add(x.columns, -qd_row_of(factor, i)[k], qd_row_of(x, k), qd_row_of(x, i));
    qd_vec_scale(x.columns, 1 / qd_row_of(factor, i)[i], qd_row_of(x, i));
  }
}

static bool is_undamped_and_conservative(const qd_linear *l) {
  return l->states.count == 0 && !l->slides && qd_matrix_largest(l->p[1]) == 0 &&
         qd_is_symmetric(l->p[0], l->n) && qd_is_symmetric(l->p[2], l->n);
}

// In a basis of the free directions that makes the mass matrix the identity, K's eigenvalues are omega^2.
bool qd_solve_symmetric(qd_eigenproblem *e) {
  qd_arena *arena = e->arena;
  int n = e->linear->n;
  if (!is_undamped_and_conservative(e->linear)) return false;
  qd_matrix basis = qd_null_space(arena, qd_block(arena, e->p[0], n, e->linear->locked.count, 0, n), 1e-13);
  qd_matrix mass = qd_project(arena, basis, qd_block(arena, e->p[2], 0, n, 0, n), basis);
  for (int i = 0; i < mass.rows; i++)
    if (qd_row_of(mass, i)[i] < 1e-10) return false;
  if (!qd_cholesky_factor(mass.rows, mass.at, 1e-10)) return false;
  divide(mass, basis);
  qd_matrix stiffness = qd_project(arena, basis, qd_block(arena, e->p[0], 0, n, 0, n), basis);
  double *squares = QD_NEW(arena, double, basis.rows);
  if (!qd_symmetric_eigen(e->lapack, arena, stiffness, squares)) return false;
  qd_matrix shapes =
      qd_transpose(arena, qd_product(arena, qd_transpose(arena, basis), qd_transpose(arena, stiffness)));
  double noise = fmax(e->rounding, 8 * DBL_EPSILON * qd_vec_largest(basis.rows, squares));
  for (int k = 0; k < basis.rows; k++) {
    double rate = sqrt(fabs(squares[k]));
    if (fabs(squares[k]) <= noise) {
      qd_add_mode(e, 0, qd_row_of(shapes, k), NULL, n);
      e->spectrum->n_zero += 2;
    } else if (squares[k] > 0) {
      qd_add_mode(e, CMPLX(0, rate), qd_row_of(shapes, k), NULL, n);
    } else {
      qd_add_mode(e, rate, qd_row_of(shapes, k), NULL, n);
      qd_add_mode(e, -rate, qd_row_of(shapes, k), NULL, n);
    }
  }
  return true;
}

static int by_size(const void *a, const void *b) {
  double complex x = ((const qd_eigenmode *)a)->value, y = ((const qd_eigenmode *)b)->value;
  if (cabs(x) != cabs(y)) return cabs(x) < cabs(y) ? -1 : 1;
  return (creal(x) < creal(y)) - (creal(x) > creal(y));
}

static void report_undetermined(const qd_study *s, const qd_linear *l, int unknown, qdot_messages *messages) {
  const qd_input *input = unknown < l->n ? &s->model->coords.at[unknown].position
                                         : &s->model->states.at[l->states.at[unknown - l->n]].start;
  qd_error(messages, input->span,
           "nothing determines the motion of '%s': it has no inertia, damping or stiffness here",
           input->name);
  qd_hint(messages, "give it a mass, or hold it with a constraint");
}

// What is only rounding in a shape is set to zero while its entries are still comparable.
static void restore_units(const qd_linear *l, const qd_balancing *units, qd_eigenmode *mode) {
  int count = l->n + l->states.count;
  double largest = 0;
  mode->value *= units->omega;
  for (int j = 0; j < count; j++)
    largest = fmax(largest, fabs(creal(mode->shape[j])) + fabs(cimag(mode->shape[j])));
  for (int j = 0; j < count; j++) {
    bool is_rounding = fabs(creal(mode->shape[j])) + fabs(cimag(mode->shape[j])) < 1e-14 * largest;
    mode->shape[j] *= is_rounding ? 0 : units->column[j];
  }
}

qdot_status qd_find_spectrum(qd_study *s, qd_arena *arena, const qd_linear *l, qd_spectrum *spectrum,
                             qdot_messages *messages) {
  *spectrum = (qd_spectrum){0};
  qd_eigenproblem e = {
      .arena = arena, .lapack = qd_study_lapack(s), .linear = l, .undetermined = -1, .spectrum = spectrum};
  if (!e.lapack) qd_arena_escape(arena, QDOT_NO_SOLUTION);
  qd_balancing units = qd_balance_units(arena, l);
  for (int k = 0; k < 3; k++) e.p[k] = qd_balanced(arena, l->p[k], k, &units);
  e.rounding = 8 * DBL_EPSILON *
               qd_matrix_largest(qd_block(arena, qd_balanced(arena, l->sizes, 0, &units), 0, l->n, 0, l->n));
  if (!qd_solve_symmetric(&e) && !qd_solve_general(&e)) {
    if (e.undetermined >= 0)
      report_undetermined(s, l, e.undetermined, messages);
    else
      qd_error(messages, QD_NOWHERE, "the eigenvalues could not be found: the linearization is singular");
    return QDOT_NO_SOLUTION;
  }
  for (int k = 0; k < spectrum->modes.count; k++) restore_units(l, &units, &spectrum->modes.at[k]);
  if (spectrum->modes.count > 1)
    qsort(spectrum->modes.at, (size_t)spectrum->modes.count, sizeof(qd_eigenmode), by_size);
  return QDOT_OK;
}
