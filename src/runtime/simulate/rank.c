// The basis of the held rows is part of the mode. It is chosen on the constraints, after each step in which
// rows that are curved were solved numerically.
#include "runtime/forces/numerical.h"
#include "runtime/simulate/sim.h"

// Inertia that is singular here may be regular a little way off, as at the pole of a spherical pendulum.
void qd_rank_check_inertia(qdot_sim *sim) {
  qd_solver_move(sim->solver, qd_now(sim), sim->state.y);
  sim->run->has_regular_inertia = sim->program->kernels[QD_K_REGULAR]
                                      ? qd_solver_run(sim->solver, QD_K_REGULAR)[0] != 0
                                      : !sim->program->kernels[QD_K_MASSLESS];
}

// The least pivot of M, over its coordinate's usual inertia. If M is not listed, 1 where it is regular and
// else 0.
static double least_inertia_at(qdot_sim *sim, const double *y) {
  qd_solver *solver = sim->solver;
  const qd_inertia *inertia = &solver->numerical->inertia;
  qd_solver_move(solver, qd_now(sim), y);
  if (!sim->program->mass_start)
    return !sim->program->kernels[QD_K_REGULAR] || qd_solver_run(solver, QD_K_REGULAR)[0] != 0;
  if (!qd_inertia_terms(solver)) return NAN;
  if (!qd_inertia_factor(solver) || inertia->irregular.count > 0) return 0;
  double least = 1;
  for (int at = 0; at < sim->program->n; at++)
    least = qd_min(1 / (inertia->factors.inverse[at] * solver->weight[inertia->ordering.unknown[at]]), least);
  return least;
}

bool qd_rank_loses_inertia(qdot_sim *sim, const double *y) {
  if (!sim->program->generic || sim->program->has_fixed_mass) return false;
  double least = least_inertia_at(sim, y), usual = least_inertia_at(sim, sim->program->generic);
  qd_solver_state_changed(sim->solver); // the last solution's factors are lost
  return least < qd_singular_pivot && least < qd_singular_fall * usual;
}

static const qd_rank *factor_at(qdot_sim *sim, const double *y, qd_basis basis) {
  qd_solver_move(sim->solver, qd_now(sim), y);
  qd_solver_factor(sim->solver, false, basis);
  return &sim->solver->numerical->rank;
}

// A pivot that is small everywhere comes from masses that differ widely, and is to be kept.
static const qd_rank *choose_basis(qdot_sim *sim) {
  sim->solver->is_near_singular = false;
  const qd_rank *rank = factor_at(sim, sim->state.y, QD_CHOOSE_BASIS);
  double least = rank->least_pivot;
  if (least >= qd_singular_pivot) return rank;
  sim->solver->is_near_singular =
      least < qd_singular_fall * factor_at(sim, sim->program->generic, QD_MEASURE_BASIS)->least_pivot;
  return factor_at(sim, sim->state.y, QD_CHOOSE_BASIS);
}

// Freezing the singular rows anew would make the accelerations jump, so that waits until the set of them
// changes.
static bool stays_singular(qdot_sim *sim) {
  const qd_solver *solver = sim->solver;
  if (!solver->is_near_singular || solver->is_deciding || solver->numerical->rank.n_singular == 0)
    return false;
  const qd_rank *rank = factor_at(sim, sim->state.y, QD_MEASURE_BASIS);
  return rank->largest_dropped <= qd_singular_pivot && rank->least_pivot > qd_singular_pivot;
}

// Where branches cross, a constraint that is left out still holds; at the end of a link's travel it does not.
static qdot_status check_left_out(qdot_sim *sim) {
  qd_solver *solver = sim->solver;
  bool is_solved = solver->is_near_singular && qd_solver_solve(solver, qd_now(sim), sim->state.y);
  if (is_solved) qd_solver_measure(solver);
  double reach = qd_largest_coordinate(sim);
  QD_EACH(i, solver->active) {
    if (qd_interaction_of(sim, *i)->kind != QD_ROW_CONSTRAINT || solver->modes[*i].role[0] == QD_ROW_BASIC)
      continue;
    bool is_contradicted =
        solver->modes[*i].role[0] == QD_ROW_SINGULAR && is_solved &&
        fabs(qd_solver_row_accel(solver, *i, 0)) > qd_contradiction * solver->sizes[*i].accel;
    if (is_contradicted) return qd_fail_jam(sim, *i);
    double usual = qd_solver_variables(
        solver, QD_MODE)[sim->program->modes.mobility + qd_interaction_of(sim, *i)->row[0]];
    double size =
        qd_max(reach * sqrt(qd_max(solver->sizes[*i].mobility, usual)), solver->sizes[*i].terms.position);
    if (fabs(qd_solver_rows(solver, *i)->position) > qd_violation * size) return qd_fail_jam(sim, *i);
  }
  return QDOT_OK;
}

qdot_status qd_rank_review(qdot_sim *sim, bool *has_changed) {
  qd_solver *solver = sim->solver;
  int before = sim->run->n_dropped, n_singular = solver->numerical->rank.n_singular;
  bool was_near_singular = solver->is_near_singular;
  *has_changed = false;
  if (!solver->was_numerical || solver->n_held == 0) {
    sim->run->n_dropped = 0;
    solver->is_near_singular = false;
    return QDOT_OK;
  }
  const qd_rank *rank =
      solver->is_curved && !stays_singular(sim) ? choose_basis(sim) : &solver->numerical->rank;
  sim->run->n_dropped = rank->n_redundant + rank->n_singular;
  *has_changed = sim->run->n_dropped != before || rank->n_singular != n_singular ||
                 solver->is_near_singular != was_near_singular;
  if (sim->run->n_dropped == 0) return QDOT_OK;
  qd_solver_move(solver, qd_now(sim), sim->state.y);
  return check_left_out(sim);
}

double qd_rank_step_share(qdot_sim *sim) {
  enum { MOST_PIVOT = 4, AIMED_PIVOT = 2 }; // times the singular one
  if (!sim->solver->is_curved) return 1;
  qd_solver_move(sim->solver, sim->stepper->t, sim->stepper->y);
  qd_solver_factor(sim->solver, false, QD_MEASURE_BASIS);
  double pivot = sim->solver->numerical->rank.largest_dropped,
         singular = qd_max(qd_singular_pivot, qd_drift(sim, 1));
  return pivot > MOST_PIVOT * singular ? AIMED_PIVOT * singular / pivot : 1;
}
