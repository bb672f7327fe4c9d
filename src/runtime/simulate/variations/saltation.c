// A transition at the guard g(t, y) = 0, which resets y by R, maps each column by its saltation matrix
// (Aizerman and Gantmakher 1958):
//
//   dt = -dg / g',    dy after = dR(dy + f dt, dt) - f dt,
//
// where the first f is the rate before it and the second the rate after. R is made of impacts, the events'
// assignments and a projection, so each of those maps the columns as it happens.
//
// At a graze g' tends to 0, and the columns grow without bound if anything jumps there. Of guards that cross
// together, one gives the time for all. That is right if they are one surface, and else it is noted.
#include "runtime/simulate/variations/variations.h"

static const double still = 1e-8;      // a guard does not cross if its change in a step <= this * its size
static const double together = 1e-9;   // two guards cross together if they are <= this * a step apart
static const double same_shift = 1e-4; // and are one surface if their dt differ by <= this * its size
static const double forgotten = 1e-9;  // what a reset leaves of a column is noise, and is not carried on

struct qd_saltation {
  double *values, *rates; // [guards]
  qd_ints crossing;       // the guards that cross now; those that have fired come first
  bool are_apart;
  double *rate_before;           // [n_y]
  double *way;                   // [rows] of each slip in a plane
  qd_mode *modes;                // [interactions] to go back to
  bool *was_held;                // [interactions]
  double *jumps, *accel, *force; // the impact's
  bool has_jumped;
};

struct qd_saltation *qd_saltation_create(qd_arena *arena, const qdot_sim *sim) {
  const qdot_program *program = sim->program;
  struct qd_saltation *s = QD_NEW(arena, struct qd_saltation, 1);
  *s = (struct qd_saltation){.values = QD_NEW(arena, double, program->guards.end),
                             .rates = QD_NEW(arena, double, program->guards.end),
                             .crossing.at = QD_NEW(arena, int, program->guards.end),
                             .rate_before = QD_NEW(arena, double, program->n_y),
                             .way = QD_NEW(arena, double, program->n_rows),
                             .modes = QD_NEW(arena, qd_mode, program->interactions.count),
                             .was_held = QD_NEW(arena, bool, program->interactions.count),
                             .jumps = QD_NEW(arena, double, program->n_rows),
                             .accel = QD_NEW(arena, double, program->n),
                             .force = QD_NEW(arena, double, program->n_rows)};
  return s;
}

// Replaces each column by the derivative of a map of the state.
static void map_columns(qdot_sim *sim, qd_state_function *map, double t, const double *y) {
  qd_variations *v = sim->variations;
  for (int c = 0; c < v->count && !v->has_failed; c++) {
    qd_direction direction = qd_column_direction(v, c);
    double before = qd_direction_size(sim, direction);
    direction.y = qd_slope(sim, map, v->n, t, y, direction);
    v->has_failed = !direction.y || !qd_vec_finite(v->n, direction.y);
    if (v->has_failed) return;
    bool is_gone = qd_direction_size(sim, direction) <= forgotten * before;
    for (int i = 0; i < v->n; i++) *qd_variation(v, c, i) = is_gone ? 0 : direction.y[i];
  }
}

// ---- The time of the transition ----

static bool slides_in_plane(const qdot_sim *sim, int i) {
  return qd_interaction_of(sim, i)->size > 1 && !qd_is_still(&sim->solver->modes[i]);
}

// A slip in a plane ends where its part along its last direction does.
static bool guards_of(qdot_sim *sim, double t, const double *y, double *guards) {
  if (!qd_solver_guards(sim->solver, t, y, guards)) return false;
  if (!sim->program->has_plane_slips) return true;
  qd_solver_move(sim->solver, t, y);
  QD_EACH(i, sim->solver->active) {
    const qd_interaction *own = qd_interaction_of(sim, *i);
    if (!slides_in_plane(sim, *i)) continue;
    double *guard = &guards[qd_guard_of(sim->program, *i, QD_GUARD_MOTION)];
    *guard = 0;
    for (int r = 0; r < own->size; r++)
      *guard += qd_solver_rows(sim->solver, *i)->rate[r] * sim->variations->saltation->way[own->row[r]];
  }
  return true;
}

static void find_ways(qdot_sim *sim) {
  qd_solver_move(sim->solver, qd_now(sim), sim->state.y);
  QD_EACH(i, sim->solver->active) {
    const qd_interaction *own = qd_interaction_of(sim, *i);
    double speed = slides_in_plane(sim, *i) ? qd_slip_speed(sim, *i) : 0;
    for (int r = 0; r < own->size; r++)
      sim->variations->saltation->way[own->row[r]] =
          speed > 0 ? qd_solver_rows(sim->solver, *i)->rate[r] / speed : sim->solver->modes[*i].way[r];
  }
}

static bool moves_across(const qdot_sim *sim, int guard) {
  const qd_guards_at *at = &sim->program->guards;
  double change = fabs(sim->variations->saltation->rates[guard]) * sim->variations->time_size;
  return (guard < at->limits || guard >= at->interactions) && change > still * qd_guard_size(sim, guard);
}

static void list_crossing(qdot_sim *sim) {
  struct qd_saltation *s = sim->variations->saltation;
  double window = together * sim->variations->time_size + qd_same_instant * qd_now(sim);
  QD_EACH(guard, sim->transition.all_fired)
  if (moves_across(sim, *guard)) s->crossing.at[s->crossing.count++] = *guard;
  QD_EACH(guard, sim->stretch.watched) {
    const qd_bounds *bounds = &sim->stretch.bounds[*guard];
    double rate = s->rates[*guard],
           left = ((rate > 0 ? bounds->high : bounds->low) - s->values[*guard]) / rate;
    if (!sim->transition.fired[*guard] && left <= window && moves_across(sim, *guard))
      s->crossing.at[s->crossing.count++] = *guard;
  }
}

static bool shift_to_guards(qdot_sim *sim) {
  qd_variations *v = sim->variations;
  struct qd_saltation *s = v->saltation;
  int length = sim->program->guards.end;
  double t = qd_now(sim), *y = sim->state.y;
  s->crossing.count = 0;
  if (sim->program->has_plane_slips) find_ways(sim);
  const double *rates = qd_slope(sim, guards_of, length, t, y, (qd_direction){1, s->rate_before, NULL});
  if (!rates || !guards_of(sim, t, y, s->values)) return false;
  qd_vec_copy(length, rates, s->rates);
  list_crossing(sim);
  for (int c = 0; c < v->count && s->crossing.count > 0; c++) {
    v->time[c] = 0;
    qd_direction direction = qd_column_direction(v, c);
    const double *slope = qd_slope(sim, guards_of, length, t, y, direction);
    v->has_failed |= !slope;
    if (!slope) break;
    v->time[c] = -slope[s->crossing.at[0]] / s->rates[s->crossing.at[0]];
    double allowed = same_shift * (fabs(v->time[c]) + v->time_size * qd_direction_size(sim, direction));
    QD_EACH(guard, s->crossing) s->are_apart |= fabs(v->time[c] + slope[*guard] / s->rates[*guard]) > allowed;
  }
  return s->crossing.count > 0;
}

static bool periods_of(qdot_sim *sim, double t, const double *y, double *periods) {
  qd_solver_move(sim->solver, t, y);
  qd_vec_copy(sim->model->events.count, qd_solver_run(sim->solver, QD_K_CONDITIONS), periods);
  return true;
}

// A tick is at a multiple of its period, which may be the parameter.
static void shift_to_clock(qdot_sim *sim) {
  qd_variations *v = sim->variations;
  double t = qd_now(sim);
  for (int i = 0; i < sim->model->events.count; i++) {
    if (sim->model->events.at[i].period == QD_NONE ||
        sim->state.events[i].next_tick > t + qd_time_resolution(t))
      continue;
    qd_vec_zero(v->count, v->time);
    qd_vec_zero(v->n, v->change);
    double change =
        qd_slope(sim, periods_of, i + 1, t, sim->state.y, (qd_direction){0, v->change, v->params})[i];
    periods_of(sim, t, sim->state.y, v->ahead);
    v->time[v->count - 1] = t * change / v->ahead[i];
  }
}

static void add_rate(qd_variations *v, double sign, const double *rate) {
  for (int c = 0; c < v->count; c++)
    for (int i = 0; i < v->n; i++) *qd_variation(v, c, i) += sign * v->time[c] * rate[i];
}

// What follows from a transition at the same instant shares its time.
void qd_saltation_begin(qdot_sim *sim) {
  qd_variations *v = sim->variations;
  struct qd_saltation *s = v->saltation;
  double t = qd_now(sim);
  s->has_jumped = sim->transition.has_jumped;
  s->are_apart = false;
  v->has_failed |= !qd_solver_rate(sim->solver, t, sim->state.y, s->rate_before);
  if (v->has_failed) return;
  for (int i = 0; i < sim->program->interactions.count; i++)
    s->was_held[i] = qd_is_still(&sim->solver->modes[i]);
  if (!(t - v->last_transition <= qd_same_instant * t)) qd_vec_zero(v->count, v->time);
  v->last_transition = t;
  if (sim->transition.guard < 0 || !shift_to_guards(sim)) shift_to_clock(sim);
  add_rate(v, 1, s->rate_before);
}

// ---- Resets ----

static void restore_modes(qdot_sim *sim) {
  QD_EACH(i, sim->solver->awake) sim->solver->modes[*i] = sim->variations->saltation->modes[*i];
  qd_solver_mode_changed(sim->solver);
}

// The rows that took an impulse take one again, and those that rebounded rebound.
static bool impact_of(qdot_sim *sim, double t, const double *y, double *after) {
  const qd_transition *now = &sim->transition;
  qd_solver *solver = sim->solver;
  double *jumps = sim->variations->saltation->jumps;
  int n = sim->program->n;
  restore_modes(sim);
  qd_solver_move(solver, t, y);
  QD_EACH(i, solver->awake) {
    const qd_interaction *own = qd_interaction_of(sim, *i);
    const qd_row_values *values = qd_solver_rows(solver, *i);
    for (int r = 0; r < own->size; r++) jumps[own->row[r]] = values->rate[r];
    if (now->impulse[own->row[0]] != now->rate_before[own->row[0]])
      jumps[own->row[0]] *= 1 + values->restitution;
  }
  if (!qd_solver_solve(solver, t, y)) return false;
  qd_vec_copy(sim->variations->n, y, after);
  qd_vec_add(n, 1, solver->accel, after + n);
  return true;
}

void qd_saltation_impact(qdot_sim *sim) {
  struct qd_saltation *s = sim->variations->saltation;
  qd_solver *solver = sim->solver;
  if (sim->variations->has_failed || sim->run->method.is_stepping) return;
  const double *jumps = solver->jumps;
  QD_EACH(i, solver->awake) s->modes[*i] = solver->modes[*i];
  qd_vec_copy(sim->program->n, solver->accel, s->accel);
  qd_vec_copy(sim->program->n_rows, solver->force, s->force);
  solver->jumps = s->jumps;
  map_columns(sim, impact_of, qd_now(sim), sim->state.y);
  solver->jumps = jumps;
  restore_modes(sim);
  qd_vec_copy(sim->program->n, s->accel, solver->accel);
  qd_vec_copy(sim->program->n_rows, s->force, solver->force);
  s->has_jumped = true;
}

static bool events_of(qdot_sim *sim, double t, const double *y, double *after) {
  if (!qd_solver_solve(sim->solver, t, y)) return false;
  const double *values = qd_solver_run_on_surface(sim->solver, QD_K_ASSIGNMENTS);
  qd_vec_copy(sim->variations->n, y, after);
  for (int i = 0; i < sim->model->events.count; values += sim->model->events.at[i++].assignments.count)
    for (int k = 0; k < sim->model->events.at[i].assignments.count && sim->transition.is_due[i]; k++) {
      qd_node target = qd_node_of(sim->model->graph, sim->model->events.at[i].assignments.at[k].target);
      after[sim->program->layout.of[target.kind].offset + (int)target.index] = values[k];
    }
  return true;
}

void qd_saltation_events(qdot_sim *sim) {
  bool assigns = false;
  for (int i = 0; i < sim->model->events.count; i++)
    assigns |= sim->transition.is_due[i] && sim->model->events.at[i].assignments.count > 0;
  if (!assigns || sim->variations->has_failed || sim->run->method.is_stepping) return;
  map_columns(sim, events_of, qd_now(sim), sim->state.y);
  qd_solver_solve(sim->solver, qd_now(sim), sim->state.y);
  sim->variations->saltation->has_jumped = true;
}

static bool projection_of(qdot_sim *sim, double t, const double *y, double *after) {
  qd_vec_copy(sim->program->n_y, y, after);
  qd_place_on_rows(sim, t, after);
  return true;
}

void qd_saltation_project(qdot_sim *sim, double t, const double *y) {
  qd_solver *solver = sim->solver;
  if (solver->n_held + solver->n_sliding == 0 && !sim->program->kernels[QD_K_MASSLESS]) return;
  QD_EACH(i, solver->awake) sim->variations->saltation->modes[*i] = solver->modes[*i];
  map_columns(sim, projection_of, t, y);
  restore_modes(sim);
}

void qd_saltation_end(qdot_sim *sim) {
  qd_variations *v = sim->variations;
  struct qd_saltation *s = v->saltation;
  if (v->has_failed) return;
  bool has_jumped = s->has_jumped;
  QD_EACH(i, sim->solver->awake) has_jumped |= qd_is_still(&sim->solver->modes[*i]) && !s->was_held[*i];
  if (has_jumped || sim->solver->n_sliding > 0 || sim->program->kernels[QD_K_MASSLESS])
    qd_saltation_project(sim, qd_now(sim), sim->state.y);
  v->has_failed |= !qd_solver_rate(sim->solver, qd_now(sim), sim->state.y, v->rate);
  add_rate(v, -1, v->rate);
  for (int i = 0; i < v->n; i++)
    has_jumped |= fabs(v->rate[i] - s->rate_before[i]) * v->time_size > qd_noticeable * v->size[i];
  v->was_simultaneous |= s->are_apart && has_jumped;
  v->is_restarted = true;
}
