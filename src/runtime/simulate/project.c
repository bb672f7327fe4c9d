// Back onto the held rows, by the least move in the metric of the inertia.
#include "runtime/forces/numerical.h"
#include "runtime/simulate/sim.h"

// Writes each held row's error as its bias, and returns the largest.
static double measure_errors(qdot_sim *sim, bool of_positions) {
  qd_solver *solver = sim->solver;
  double largest = 0;
  QD_EACH(i, solver->active) {
    const qd_interaction *own = qd_interaction_of(sim, *i);
    for (int r = 0; r < own->size && solver->modes[*i].state == QD_HELD; r++) {
      bool is_landing = solver->modes[*i].is_pending && sim->run->method.is_stepping;
      double error = is_landing          ? 0
                     : !of_positions     ? qd_solver_rows(solver, *i)->rate[r]
                     : own->has_position ? qd_solver_rows(solver, *i)->position
                                         : 0;
      sim->row_scratch[own->row[r]] = error;
      largest = qd_max(fabs(error), largest);
    }
  }
  return largest;
}

static bool set_pinned_velocities(qdot_sim *sim, double t, double *y) {
  qd_solver *solver = sim->solver;
  bool changed = false;
  qd_solver_move(solver, t, y);
  QD_EACH(i, solver->active) {
    if (solver->modes[*i].state != QD_HELD) continue;
    const qd_row_values *values = qd_solver_rows(solver, *i);
    if (values->rate[0] == 0 || values->jacobian[0] == 0) continue;
    y[sim->program->n + qd_interaction_of(sim, *i)->columns[0]] =
        -values->drift[0] / values->jacobian[0] + 0.0;
    changed = true;
  }
  return changed;
}

static bool correct(qdot_sim *sim, double t, double *y, bool of_positions, int iterations) {
  qd_solver *solver = sim->solver;
  int n = sim->program->n;
  double *x = of_positions ? y : y + n, last = INFINITY;
  // Near a singular position the corrections are large, and only the true metric keeps the energy.
  bool is_exact = solver->is_deciding || solver->is_near_singular ||
                  (solver->was_numerical && solver->numerical->rank.least_pivot < qd_strong_pivot);
  bool changed = false;
  for (int iteration = 0; iteration < iterations; iteration++) {
    qd_solver_move(solver, t, y);
    double error = measure_errors(sim, of_positions);
    if (!(error > 0 && error <= last / 2)) break;
    // So does a transition, but for the rounding of velocities.
    if (iteration == 0 && !of_positions && !solver->was_numerical && !solver->is_near_singular &&
        solver->is_direct && error <= qd_law_slack * qd_vec_largest(n, x))
      is_exact = false;
    bool is_factored = iteration > 0 && !of_positions;
    if (!is_factored && qd_solver_factor(solver, is_exact,
                                         solver->is_deciding ? QD_CHOOSE_BASIS : QD_KEEP_BASIS) != QD_SOLVED)
      break;
    qd_vec_zero(n, sim->change);
    qd_factor_solve(solver, sim->row_scratch, sim->change, NULL);
    if (is_exact) qd_massless_ease(solver, sim->change);
    double largest = 0; // whose rounding all share
    for (int j = 0; j < n; j++)
      largest = qd_max(sim->change[j] * sim->change[j] * solver->weight[j], largest);
    for (int j = 0; j < n; j++) {
      double corrected = qd_corrected(x[j], sim->change[j]);
      if (sim->change[j] != 0 &&
          corrected * corrected * solver->weight[j] <= qd_law_slack * qd_law_slack * largest)
        corrected = 0;
      changed |= corrected != x[j];
      x[j] = corrected;
    }
    last = error;
  }
  return changed;
}

bool qd_project_positions(qdot_sim *sim, double t, double *y, int iterations) {
  return sim->solver->may_drift && correct(sim, t, y, true, iterations);
}

bool qd_project_velocities(qdot_sim *sim, double t, double *y, int iterations) {
  if (sim->solver->n_held == 0) return false;
  return sim->solver->may_drift ? correct(sim, t, y, false, iterations) : set_pinned_velocities(sim, t, y);
}

bool qd_project_massless(qdot_sim *sim, double t, double *y, int iterations) {
  qd_solver *solver = sim->solver;
  int n = sim->program->n;
  bool changed = false;
  for (int iteration = 0; iteration < iterations && sim->program->kernels[QD_K_MASSLESS]; iteration++) {
    if (!qd_solver_solve(solver, t, y) || solver->n_massless == 0) break;
    changed = true;
    qd_vec_copy(n, solver->y + n, y + n);
    bool has_moved = false;
    for (int j = 0; j < n; j++) {
      has_moved |= fabs(solver->imbalance[j]) > qd_rounding * fabs(y[j]);
      y[j] += solver->imbalance[j];
    }
    if (!has_moved) break;
    qd_project_positions(sim, t, y, iterations);
  }
  return changed;
}

bool qd_project_state(qdot_sim *sim, double t, double *y, int iterations) {
  bool changed = qd_project_positions(sim, t, y, iterations);
  changed |= qd_project_velocities(sim, t, y, iterations);
  return (sim->program->kernels[QD_K_MASSLESS] && qd_project_massless(sim, t, y, iterations)) || changed;
}

// A row that stuck friction makes redundant would keep its error, so with such rows the friction is left out.
void qd_place_on_rows(qdot_sim *sim, double t, double *y) {
  enum { PROJECTIONS = 12 };
  qd_solver *solver = sim->solver;
  solver->is_deciding = true;
  solver->holds_only_positions = solver->must_be_numerical && sim->run->n_dropped > 0;
  if (solver->holds_only_positions) {
    qd_project_positions(sim, t, y, PROJECTIONS);
    solver->holds_only_positions = false;
    qd_solver_factor(solver, true, QD_CHOOSE_BASIS);
  }
  qd_project_state(sim, t, y, PROJECTIONS);
  solver->is_deciding = false;
  qd_surfaces_project(sim, t, y);
}

// The length of a change, or with no `from` of a state, in the metric of the inertia.
static double length_of(const qdot_sim *sim, const double *from, const double *to) {
  double sum = 0;
  for (int j = 0; j < sim->program->n; j++) {
    double part = sim->root_weights[j] * (to[j] - (from ? from[j] : 0));
    sum += part * part;
  }
  return sqrt(sum);
}

qdot_status qd_check_projection(qdot_sim *sim) {
  enum { TOLERANCES = 1000 };
  qd_solver *solver = sim->solver;
  int n = sim->program->n;
  const double *stepped = sim->stepper->y, *scale = sim->stepper->scale, *y = sim->state.y;
  double share = qd_max(qd_lost_constraint, TOLERANCES * sim->options.tolerance), step = solver->last_step;
  double reach = length_of(sim, NULL, scale), speed = length_of(sim, NULL, scale + n);
  // A velocity without inertia is solved for, and not stepped.
  double moved = length_of(sim, stepped, y),
         sped = sim->run->has_regular_inertia ? length_of(sim, stepped + n, y + n) : 0;
  // Redundant rows may contradict each other for a moment, which is judged elsewhere.
  if ((moved <= share * (reach + speed * step) && sped <= share * speed) || speed == 0 ||
      (solver->must_be_numerical && (sim->run->has_regular_inertia || sim->run->n_dropped > 0)))
    return QDOT_OK;

  // From rest, rounding is all there is to compare with.
  if (qd_solver_solve(solver, qd_now(sim), stepped)) qd_solver_measure(solver);
  double rounding = qd_law_slack * length_of(sim, NULL, solver->accel_size) * step;
  if (moved <= share * (reach + speed * step) + rounding * step &&
      sped <= share * speed + rounding + qd_law_slack * reach / step)
    return QDOT_OK;
  int worst = solver->active.at[0];
  double most = -1;
  QD_EACH(i, solver->active) {
    const qd_row_values *values = qd_solver_rows(solver, *i);
    double error = fmax(fabs(values->position) / solver->sizes[*i].terms.position,
                        fabs(values->rate[0]) / solver->sizes[*i].terms.rate);
    if (solver->modes[*i].state != QD_HELD || !(error > most)) continue;
    most = error;
    worst = *i;
  }
  return qd_fail_discontinuous(sim, worst);
}
