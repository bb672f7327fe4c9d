// The interactions' guards, in a mode that is solved numerically.
#include "core/linalg/vector.h"
#include "runtime/forces/numerical.h"

// How far a plane slip from rest is from parting with its force.
static double alignment(int size, const double *slip, const double *force) {
  double across[3], length = qd_vec_norm(size, force),
                    along = length > 0 ? -qd_vec_dot(size, slip, force) / length : 0;
  for (int r = 0; r < size; r++) across[r] = slip[r] + (length > 0 ? along * force[r] / length : 0);
  return qd_parting_angle * along - qd_vec_norm(size, across);
}

// What other rows keep from moving is watched by its acceleration, and by the force that it would share with
// them.
static void guard_interaction(qd_solver *solver, int i, const double *displacement, double *guards) {
  const qd_interaction *own = &solver->program->interactions.at[i];
  const qd_mode *mode = &solver->modes[i];
  const qd_row_values *values = qd_solver_rows(solver, i);
  bool is_still = qd_is_still(mode);
  double force[3], accel[3];
  for (int r = 0; r < own->size; r++) {
    force[r] = !mode->is_locked
                   ? solver->force[own->row[r]]
                   : mode->reference[r] +
                         qd_sparse_dot(qd_jacobian_row(solver->program, i, values, r), displacement);
    accel[r] = is_still && solver->must_be_numerical ? qd_solver_row_accel(solver, i, r) : 0;
  }
  double forwards = own->kind == QD_ROW_FRICTION ? qd_solver_limit(solver, i, QD_FORWARDS, true) : 0;
  double backwards = own->kind == QD_ROW_FRICTION ? qd_solver_limit(solver, i, QD_BACKWARDS, true) : 0;
  guards[QD_GUARD_MOTION] =
      own->size > 1 ? (is_still ? qd_vec_norm(own->size, accel) : alignment(own->size, values->rate, force))
      : is_still    ? accel[0]
      : own->kind == QD_ROW_CONTACT ? values->position
                                    : values->rate[0];
  guards[QD_GUARD_FORWARDS] =
      own->size > 1 ? forwards * forwards - qd_vec_dot(own->size, force, force) : forwards + force[0];
  guards[QD_GUARD_BACKWARDS] = own->size > 1 ? backwards : backwards - force[0];
}

void qd_solver_guard_interactions(qd_solver *solver, double *guards) {
  const qdot_program *program = solver->program;
  qd_solver_run(solver, QD_K_LOADS);
  if (solver->has_locked) qd_factor_share(solver, solver->numerical->scratch);
  for (const int *i = solver->awake.at; i < solver->awake.at + solver->awake.count; i++) {
    qd_row_kind kind = program->interactions.at[*i].kind;
    if (kind == QD_ROW_CONTACT || (kind == QD_ROW_FRICTION && solver->modes[*i].acts))
      guard_interaction(solver, *i, solver->numerical->scratch, guards + qd_guard_of(program, *i, 0));
  }
}
