// Events are exact, so they go on while their work stays within a bound of what time steps would take. Time
// steps hand back once the modes have been still for a while, and that while doubles each time.
#include "runtime/forces/numerical.h"
#include "runtime/simulate/stepping/moreau.h"

// Work is counted in multiplications, roughly.
enum { TRANSITION_WORK = 200, STEP_WORK = 4000, WORK_A_ROW = 1500, EVENTS_PREMIUM = 2 };
static const double most_debt = 2e8, kept_debt = 0.875; // that share outlasts a stretch of time steps

enum { CHARGED_STEPS = 4 };                 // after a transition, which starts the integrator afresh
enum { WINDOW = 4096, SHORTEST_PACE = 64 }; // transitions; times the resolution of the time
enum { FIRST_PATIENCE = 64, MOST_PATIENCE = 1 << 24, MOST_HALVINGS = 10 };
enum {
  FIRST_SHARE = 1000
}; // a step that is picked grows from this part of itself, and so finds how fast the forces change
static const double endless_pace = 1e-9; // of the time so far, or of the model's own duration

// ---- From events to steps ----

static qdot_status charge(qdot_sim *sim, double work, qd_impasse_kind kind, int guard) {
  qd_method_state *method = &sim->run->method;
  method->debt += work;
  if (method->debt <= most_debt || sim->model->solver.method != QDOT_METHOD_AUTO) return QDOT_OK;
  double steps = (qd_now(sim) - method->debt_time) / qd_step_length_first(sim);
  method->debt =
      qd_max(method->debt - steps * EVENTS_PREMIUM * (STEP_WORK + WORK_A_ROW * sim->solver->active.count), 0);
  method->debt_time = qd_now(sim);
  return method->debt > kept_debt * most_debt ? qd_reach_impasse(sim, kind, guard) : QDOT_OK;
}

static double new_work(qdot_sim *sim) {
  int64_t before = sim->run->method.work;
  return (double)((sim->run->method.work = sim->solver->work) - before);
}

// Time steps would miss what a switch that leaves the motion alone is for, and lone impacts cost too little
// to matter.
static bool is_charged(const qdot_sim *sim, int guard) {
  const qdot_program *program = sim->program;
  if (guard < program->guards.interactions)
    return guard < program->guards.limits && program->switches.at[guard].surface >= 0;
  return sim->solver->n_held > 0 ||
         qd_interaction_of(sim, (guard - program->guards.interactions) / QD_GUARDS_EACH)->kind !=
             QD_ROW_CONTACT;
}

static bool is_endless(const qdot_sim *sim, double pace) {
  return pace < endless_pace * qd_max(qd_now(sim), sim->program->duration);
}

qdot_status qd_method_count_transition(qdot_sim *sim, int guard) {
  qd_method_state *method = &sim->run->method;
  double t = qd_now(sim), work = new_work(sim) + TRANSITION_WORK;
  bool charges = is_charged(sim, guard);
  if (++method->n_transitions % WINDOW == 0) {
    double pace = (t - method->window_start) / WINDOW;
    method->window_start = t;
    if (pace <= SHORTEST_PACE * qd_time_resolution(t) || (charges && is_endless(sim, pace)))
      return qd_reach_impasse(sim, QD_ENDLESS, guard);
  }
  method->n_charged_steps = charges ? CHARGED_STEPS : 0;
  return charges ? charge(sim, work, QD_TOO_DENSE, guard) : QDOT_OK;
}

qdot_status qd_method_count_step(qdot_sim *sim) {
  qd_method_state *method = &sim->run->method;
  double work = new_work(sim);
  // Rounding may turn a slow slip so much that the steps are far shorter still than its stiffness asks.
  double step = is_endless(sim, sim->solver->last_step) ? INFINITY : sim->solver->last_step;
  int slip = sim->program->has_plane_slips ? qd_planes_stiffest(sim, step) : -1;
  if (slip >= 0) return charge(sim, work + STEP_WORK, QD_STIFF_SLIP, qd_guard_of(sim->program, slip, 0));
  if (method->n_charged_steps == 0) return QDOT_OK;
  method->n_charged_steps--;
  method->debt += work;
  return QDOT_OK;
}

static qdot_status allocate(void *context) {
  qdot_sim *sim = context;
  sim->moreau = qd_moreau_create(sim->arena, sim);
  return QDOT_OK;
}

// A time step has no use for what only an instant's mode needs.
static void simplify_modes(qdot_sim *sim) {
  qd_solver *solver = sim->solver;
  QD_EACH(i, solver->awake) {
    qd_mode *mode = &solver->modes[*i];
    *mode = (qd_mode){.state = mode->is_locked ? QD_HELD : mode->state, .is_smooth = mode->is_smooth};
    sim->state.interactions[*i].closes_at = 0;
  }
  for (qd_surface *own = solver->surfaces; own < solver->surfaces + sim->run->n_surfaces; own++)
    if (own->state == QD_HELD) own->state = own->share > 0.5 ? QD_FORWARD : QD_BACKWARD;
  solver->nudged.count = 0;
  QD_EACH(variable, sim->program->surface_variables) solver->nudged.at[solver->nudged.count++] = *variable;
  solver->is_near_singular = false;
  solver->is_deciding = true;
  qd_solver_mode_changed(solver);
  qd_surfaces_release(sim);
  if (!qd_vec_finite(sim->program->n_rows, solver->force)) qd_vec_zero(sim->program->n_rows, solver->force);
}

static bool is_as_asked(const qdot_sim *sim) {
  return sim->model->solver.method == QDOT_METHOD_STEPS && sim->model->solver.step > 0;
}

// Where events have lasted less than a step, the last stretch goes on.
static void record_takeover(qdot_sim *sim, qd_impasse cause) {
  qd_method_state *method = &sim->run->method;
  qd_takeover *last = method->n_takeovers > 0 ? &method->takeovers[method->n_takeovers - 1] : NULL;
  if (last && qd_now(sim) - last->to < last->step) return;
  if (method->n_takeovers == QD_TAKEOVERS_NAMED) {
    last->count++;
    return;
  }
  qd_takeover *own = &method->takeovers[method->n_takeovers++];
  *own = (qd_takeover){cause, qd_now(sim), NAN, qd_step_length_first(sim), 1};
  if (!sim->warns_at_finish && !is_as_asked(sim)) qd_warn_of_steps(sim, own);
  own->step = method->step;
}

static void wait_longer(qd_method_state *method) {
  method->n_calm = 0;
  method->patience = method->patience == 0              ? FIRST_PATIENCE
                     : method->patience < MOST_PATIENCE ? 2 * method->patience
                                                        : MOST_PATIENCE;
}

qdot_status qd_method_begin_steps(qdot_sim *sim) {
  qd_method_state *method = &sim->run->method;
  qd_impasse cause =
      sim->model->solver.method == QDOT_METHOD_STEPS ? (qd_impasse){QD_NO_IMPASSE, -1} : sim->impasse;
  sim->impasse.kind = QD_NO_IMPASSE;
  if (!sim->moreau) QD_TRY(qd_arena_try(sim->arena, sim->messages, allocate, sim));
  qd_vec_zero(sim->moreau->rule.count, sim->moreau->rule.z);
  sim->moreau->rule.matrix_step = 0;
  sim->moreau->has_impact = sim->transition.is_start = sim->transition.has_jumped = false;
  qd_forget_fired(sim);
  simplify_modes(sim);
  qd_solver_move(sim->solver, qd_now(sim), sim->state.y);
  qd_solver_measure(sim->solver);
  method->is_stepping = true;
  method->since = sim->stretch.end = qd_now(sim);
  method->step = qd_step_length_first(sim);
  if (sim->model->solver.step == 0) method->step /= FIRST_SHARE;
  method->n_smooth = 0;
  method->top_accel = method->top_jerk = method->n_alike = 0;
  memset(sim->moreau->laws, 0, (size_t)sim->program->interactions.count * sizeof *sim->moreau->laws);
  wait_longer(method);
  sim->stretch.kind = QD_END_SETTLED;
  record_takeover(sim, cause);
  return qd_step_fire_events(sim, &(bool){false});
}

// ---- Steps ----

static qdot_status fail_to_step(qdot_sim *sim) {
  if (sim->impasse.kind != QD_NO_IMPASSE) return QDOT_NO_SOLUTION;
  sim->solver->result = QD_UNDEFINED;
  sim->solver->was_numerical = true;
  return qd_fail_to_solve(sim);
}

qdot_status qd_method_step(qdot_sim *sim) {
  qd_method_state *method = &sim->run->method;
  double t = qd_now(sim), h = method->step;
  double limit = qd_min(sim->horizon > t ? sim->horizon : INFINITY, sim->stretch.next_clock);
  bool reaches = t + h * (1 + qd_noticeable) >= limit;
  // A step that rounding alone would change keeps its length, so that it counts as like the last.
  if (reaches && limit - t < h * (1 - qd_noticeable)) h = limit - t;
  double safe = qd_step_length_limit(sim, h);
  reaches &= safe == h;
  h = safe;
  for (int halvings = 0; !qd_moreau_step(sim, h); halvings++) {
    if (sim->moreau->rule.is_too_full) return qd_reach_impasse(sim, QD_TOO_MANY, -1);
    if (halvings == MOST_HALVINGS) return fail_to_step(sim);
    sim->impasse.kind = QD_NO_IMPASSE;
    h /= 2;
    reaches = false;
  }
  sim->solver->last_step = h;
  qd_takeover *takeover = &method->takeovers[method->n_takeovers - 1];
  takeover->step = qd_max(h, takeover->step);
  sim->stretch.end = reaches ? limit : t + h;
  sim->stretch.kind = QD_END_STEP;
  qd_step_length_adapt(sim);
  return qd_sim_report_progress(sim, ++method->n_steps);
}

// ---- From steps to events ----

void qd_method_report(qdot_sim *sim) {
  qd_method_state *method = &sim->run->method;
  if (method->is_stepping) method->takeovers[method->n_takeovers - 1].to = qd_now(sim);
  for (int i = 0; i < method->n_takeovers && sim->warns_at_finish && !is_as_asked(sim); i++)
    qd_warn_of_steps(sim, &method->takeovers[i]);
}

static qdot_status return_to_events(qdot_sim *sim) {
  qd_method_state *method = &sim->run->method;
  double *y = sim->state.y, energy = qd_energy_at(sim, y);
  qd_moreau_project(sim, qd_now(sim), y);
  qd_moreau_part(sim, qd_now(sim), y, y);
  qd_book(sim, QD_INTEGRAL_DISSIPATED, energy - qd_energy_at(sim, y));
  method->stepped += qd_now(sim) - method->since;
  method->takeovers[method->n_takeovers - 1].to = qd_now(sim);
  method->is_stepping = sim->solver->is_deciding = false;
  sim->solver->nudged.count = 0;
  method->debt = qd_min(method->debt, kept_debt * most_debt);
  method->debt_time = method->window_start = qd_now(sim);
  method->n_transitions = 0;
  method->work = sim->solver->work;
  sim->transition.has_jumped = true;
  sim->transition.guard = -1;
  return qd_sim_switch(sim);
}

static bool keeps_law(qdot_sim *sim, int i) {
  qd_solver *solver = sim->solver;
  const qd_interaction *own = qd_interaction_of(sim, i);
  double force[3];
  for (int r = 0; r < own->size; r++) force[r] = solver->force[own->row[r]];
  if (own->kind != QD_ROW_FRICTION) return own->kind == QD_ROW_CONSTRAINT || force[0] >= 0;
  return solver->modes[i].state != QD_HELD ||
         qd_friction_margin(own->size, force, qd_solver_limit(solver, i, QD_FORWARDS, true),
                            qd_solver_limit(solver, i, QD_BACKWARDS, true)) >= 0;
}

// Where statics leaves the normal forces open, events take the least. A pile that those cannot hold is wedged
// by how it came to rest, which only the steps' forces remember.
static bool is_wedged(qdot_sim *sim) {
  qd_solver *solver = sim->solver;
  if (solver->n_held < 2) return false;
  qd_moreau_keep_forces(sim);
  qd_vec_copy(sim->program->n, solver->accel, sim->change);
  bool is_open = false, holds = qd_solver_solve(solver, qd_now(sim), sim->state.y);
  qd_solver_run(solver, QD_K_LOADS);
  QD_EACH(i, solver->active) {
    const qd_interaction *own = qd_interaction_of(sim, *i);
    is_open |=
        solver->was_numerical && own->has_friction && solver->numerical->rank.is_indeterminate[own->row[0]];
    holds = holds && keeps_law(sim, *i);
  }
  qd_vec_copy(sim->program->n, sim->change, solver->accel);
  qd_moreau_restore_forces(sim);
  return is_open && !holds;
}

qdot_status qd_method_end_step(qdot_sim *sim) {
  qd_method_state *method = &sim->run->method;
  int64_t logged = sim->run->info.events;
  bool has_switched = sim->transition.has_jumped;
  if (sim->stretch.kind == QD_END_STEP) {
    qd_step_laws_log_impacts(sim);
    qd_modes_log(sim);
    qd_surfaces_log(sim);
  }
  if (sim->stretch.kind == QD_END_STEP && !has_switched) QD_TRY(qd_step_cross_switches(sim, &has_switched));
  sim->stretch.kind = QD_END_SETTLED;
  sim->stretch.end = qd_now(sim);
  for (int i = 0; i < sim->program->n_y; i++)
    sim->stepper->scale[i] = qd_max(fabs(sim->state.y[i]), sim->stepper->scale[i]);
  if (sim->model->events.count > 0) qd_moreau_part(sim, qd_now(sim), sim->state.y, sim->state.y);
  bool has_fired = false;
  QD_TRY(qd_step_fire_events(sim, &has_fired));
  qd_sim_check_heat(sim, sim->state.y);
  bool is_calm = !has_switched && !sim->moreau->has_switched && !sim->moreau->has_impact &&
                 sim->run->info.events == logged + has_fired;
  method->n_calm = is_calm ? method->n_calm + 1 : 0;
  method->n_smooth = is_calm && !has_fired ? method->n_smooth + 1 : 0;
  if (sim->model->solver.method != QDOT_METHOD_AUTO || sim->run->info.stopped ||
      method->n_calm < method->patience)
    return QDOT_OK;
  if (!is_wedged(sim)) return return_to_events(sim);
  wait_longer(method);
  return QDOT_OK;
}
