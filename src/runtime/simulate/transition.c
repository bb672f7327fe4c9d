// What happens at an instant, in order: kinks switch, bodies collide, frictions, contacts and surfaces find
// their modes, and events fire. An event changes the state, so all of that then happens again.
#include "runtime/forces/numerical.h"
#include "runtime/simulate/sim.h"

enum { MAX_ROUNDS = 1000, PROJECTIONS = 12 };

qd_transition qd_transition_create(qd_arena *arena, const qdot_program *program) {
  int count = program->interactions.count;
  return (qd_transition){.guard = -1,
                         .all_fired.at = QD_NEW(arena, int, program->guards.end),
                         .fired = QD_NEW(arena, signed char, program->guards.end),
                         .blur = QD_NEW(arena, double, program->switches.count),
                         .y_before = QD_NEW(arena, double, program->n_y),
                         .modes_before = QD_NEW(arena, qd_mode, count),
                         .rate_before = QD_NEW(arena, double, program->n_rows),
                         .impulse = QD_NEW(arena, double, program->n_rows),
                         .is_hit = QD_NEW(arena, bool, count),
                         .has_crossed = QD_NEW(arena, bool, program->switches.count),
                         .is_due = QD_NEW(arena, bool, program->model->events.count + 1),
                         .errors = QD_NEW(arena, qd_error_bounds, count)};
}

void qd_fire(qdot_sim *sim, int guard, int side) {
  qd_transition *now = &sim->transition;
  bool is_listed = false;
  QD_EACH(other, now->all_fired) is_listed |= *other == guard;
  if (!is_listed) now->all_fired.at[now->all_fired.count++] = guard;
  if (now->guard < 0) now->guard = guard;
  now->fired[guard] = (signed char)side;
}

void qd_forget_fired(qdot_sim *sim) {
  QD_EACH(guard, sim->transition.all_fired) sim->transition.fired[*guard] = 0;
  sim->transition.all_fired.count = 0;
}

static void forget_fired_rows(qdot_sim *sim) {
  QD_EACH(guard, sim->transition.all_fired)
  if (*guard >= sim->program->guards.interactions) sim->transition.fired[*guard] = 0;
}

double qd_energy_at(qdot_sim *sim, const double *y) {
  qd_solver_move(sim->solver, qd_now(sim), y);
  return qd_solver_run(sim->solver, QD_K_CONTINUOUS)[0];
}

void qd_book(qdot_sim *sim, qd_integral_kind kind, double amount) {
  int place = qd_solver_ledger_place(sim->solver, kind, -1);
  if (place >= 0) sim->state.y[place] += amount;
}

void qd_keep_records(qdot_sim *sim) {
  double *records = qd_solver_variables(sim->solver, QD_EXTREME);
  for (int i = 0; i < sim->program->extremes.count; i++) {
    int guard = sim->program->guards.extremes + i;
    records[i] = fmax(records[i], sim->stretch.guards[guard]);
    sim->stretch.bounds[guard] = (qd_bounds){.low = -INFINITY, .high = records[i]};
  }
}

qdot_status qd_guards_review(qdot_sim *sim) {
  if (sim->program->guards.interactions == sim->program->guards.limits) return QDOT_OK;
  QD_TRY(qd_limits_check(sim, false));
  qd_vec_copy(sim->program->guards.interactions, sim->solver->outputs[QD_K_GUARDS], sim->stretch.guards);
  qd_keep_records(sim);
  return QDOT_OK;
}

static qdot_status solve_here(qdot_sim *sim) {
  return qd_solver_solve(sim->solver, qd_now(sim), sim->state.y) ? QDOT_OK : qd_fail_to_solve(sim);
}

// The forces of the old mode are wanted where they exist, but need not.
static void measure(qdot_sim *sim) {
  qd_solver *solver = sim->solver;
  if (sim->transition.is_start) {
    qd_solver_move(solver, qd_now(sim), sim->state.y);
    qd_solver_measure_terms(solver);
  }
  if (!qd_solver_solve(solver, qd_now(sim), sim->state.y)) {
    qd_vec_zero(sim->program->n, solver->accel);
    qd_vec_zero(sim->program->n_rows, solver->force);
  }
  if (sim->transition.has_jumped)
    qd_solver_state_changed(solver); // a mode that is over must not set velocities
  qd_solver_move(solver, qd_now(sim), sim->state.y);
  qd_solver_measure(solver);
  qd_bound_errors(sim);
}

static bool is_of_cord(const qdot_sim *sim, int i) {
  for (int k = 0; k < sim->model->strands.count; k++)
    if (sim->model->strands.at[k].row == qd_interaction_of(sim, i)->row[0]) return true;
  return false;
}

qdot_status qd_check_gaps(qdot_sim *sim) {
  bool is_start = sim->transition.is_start;
  QD_EACH(i, sim->solver->awake) {
    if (qd_interaction_of(sim, *i)->kind != QD_ROW_CONTACT) continue;
    const qd_row_values *values = qd_solver_rows(sim->solver, *i);
    const qd_row_sizes *terms = &sim->solver->sizes[*i].terms;
    double travel = qd_sparse_dot_size(qd_jacobian_row(sim->program, *i, values, 0), sim->stepper->scale);
    double allowed =
        is_start ? qd_law_slack * terms->position
                 : qd_overlap * qd_max(terms->position + terms->rate * sim->solver->last_step, travel);
    if (values->position >= -allowed) continue;
    const qd_part *part = &sim->model->parts.at[qd_interaction_of(sim, *i)->part];
    qd_error(sim->messages, part->span, "the gap of %s is negative (%.3g) at %s: %s", part->label,
             values->position, is_start ? "the start" : qd_when(sim).text,
             is_of_cord(sim, *i) ? "the cord is too short to reach" : "the bodies overlap");
    return is_start ? QDOT_BAD_MODEL : QDOT_NO_SOLUTION;
  }
  return QDOT_OK;
}

void qd_restore_constraints(qdot_sim *sim) {
  qd_solver *solver = sim->solver;
  if (solver->awake.count > 0 && qd_interaction_of(sim, solver->awake.at[0])->kind == QD_ROW_CONSTRAINT) {
    QD_EACH(i, solver->awake)
    if (qd_interaction_of(sim, *i)->kind != QD_ROW_CONSTRAINT) solver->modes[*i].state = QD_FORWARD;
    qd_solver_mode_changed(solver);
    qd_project_positions(sim, qd_now(sim), sim->state.y, 4 * PROJECTIONS);
    QD_EACH(i, solver->awake) solver->modes[*i].state = sim->transition.modes_before[*i].state;
    qd_solver_mode_changed(solver);
  }
  qd_nearby_restart(sim, qd_now(sim), sim->state.y);
}

static qdot_status collide(qdot_sim *sim, bool *happened) {
  if (sim->transition.has_jumped) qd_restore_constraints(sim);
  measure(sim);
  if (sim->transition.has_jumped) QD_TRY(qd_check_gaps(sim));
  QD_TRY(qd_impact(sim, happened));
  if (!*happened) return QDOT_OK;
  forget_fired_rows(sim);
  QD_EACH(i, sim->solver->awake)
  if (qd_interaction_of(sim, *i)->kind == QD_ROW_CONTACT && sim->solver->modes[*i].is_free)
    qd_fire(sim, qd_guard_of(sim->program, *i, QD_GUARD_MOTION), -1);
  qd_solver_move(sim->solver, qd_now(sim), sim->state.y);
  qd_pieces_follow(sim, false);
  qd_solver_measure_terms(sim->solver);
  QD_EACH(i, sim->solver->awake) {
    qd_error_bounds *errors = &sim->transition.errors[*i];
    double more = qd_rounding * qd_max(sim->transition.speed * sqrt(sim->solver->sizes[*i].mobility),
                                       sim->solver->sizes[*i].terms.rate);
    *errors = (qd_error_bounds){errors->gap, errors->rate + more, errors->rebound + more};
  }
  return QDOT_OK;
}

// What has no inertia takes up its balance at once. That is a surprise unless its start value was a guess.
static void warn_of_jumps(qdot_sim *sim, const double *before) {
  int n = sim->program->n;
  const double *y = sim->state.y;
  double extent = fmax(qd_vec_largest(n, y), qd_vec_largest(n, sim->stepper->scale));
  for (int j = 0; j < n && sim->solver->n_massless > 0; j++) {
    const qd_input *coordinate = &sim->model->coords.at[j].position;
    double in_rounded_time = qd_rounding * fabs(qd_now(sim) * y[n + j]);
    bool has_moved = fabs(y[j] - before[j]) >
                     in_rounded_time + qd_noticeable * fmax(fabs(before[j]), qd_lost_constraint * extent);
    if (!has_moved || (sim->transition.is_start && coordinate->guess)) continue;
    qd_warning(sim->messages, coordinate->span,
               "%s has no inertia, and jumps from %.6g to %.6g at %s to balance its forces", coordinate->name,
               before[j], y[j], qd_when(sim).text);
  }
}

// Nor has it a velocity of its own.
static void warn_of_start_velocities(qdot_sim *sim) {
  int n = sim->program->n;
  for (int j = 0; j < n && sim->solver->n_massless > 0; j++) {
    const qd_coord *coordinate = &sim->model->coords.at[j];
    double given = sim->transition.y_before[n + j], found = sim->state.y[n + j];
    if (coordinate->velocity.guess || given == 0 || sim->solver->outputs[QD_K_SIZES][n + j] != 0 ||
        fabs(found - given) <= qd_noticeable * fabs(given))
      continue;
    qd_warning(sim->messages, coordinate->velocity.value_span,
               "%s has no inertia, so its forces decide its velocity: it starts at %.6g, and not at %.6g",
               coordinate->position.name, found, given);
    qd_hint(sim->messages, "leave the start velocity out, or give %s a mass", coordinate->position.name);
  }
}

static qdot_status decide(qdot_sim *sim) {
  bool may_jump = sim->program->kernels[QD_K_MASSLESS];
  double energy_before = may_jump ? qd_energy_at(sim, sim->state.y) : 0;
  qd_vec_copy(sim->program->n, sim->state.y, sim->scratch);
  QD_TRY(qd_decide(sim));
  qd_project_state(sim, qd_now(sim), sim->state.y, PROJECTIONS);
  if (may_jump && !sim->transition.is_start)
    qd_book(sim, QD_INTEGRAL_SUPPLIED, qd_energy_at(sim, sim->state.y) - energy_before);
  QD_TRY(solve_here(sim));
  if (may_jump) warn_of_jumps(sim, sim->scratch);
  return QDOT_OK;
}

// The little velocity that the search leaves in slips and gaps at rest would make curved rows seem to
// contradict.
static void stop_what_is_at_rest(qdot_sim *sim) {
  if (!sim->program->generic) return;
  qd_solver_mode_changed(sim->solver);
  qd_project_velocities(sim, qd_now(sim), sim->state.y, PROJECTIONS);
}

static qdot_status find_mode(qdot_sim *sim) {
  qd_transition *now = &sim->transition;
  qd_modes_remember(sim);
  bool has_collided = false;
  QD_TRY(collide(sim, &has_collided));
  qd_modes_classify(sim);
  qd_surfaces_classify(sim);
  stop_what_is_at_rest(sim);
  QD_TRY(decide(sim));
  bool has_come_to_rest = qd_modes_has_held(sim);
  if ((has_collided || has_come_to_rest) && qd_pieces_revise(sim, has_come_to_rest)) QD_TRY(decide(sim));
  now->has_jumped = false;
  while (qd_surfaces_examine(sim)) QD_TRY(decide(sim));
  qd_modes_log(sim);
  qd_surfaces_log(sim);
  if (qd_pieces_follow(sim, true)) QD_TRY(solve_here(sim));
  return QDOT_OK;
}

static qdot_status check_start(qdot_sim *sim) {
  qd_solver_move(sim->solver, qd_now(sim), sim->state.y);
  qd_solver_measure(sim->solver);
  QD_TRY(qd_limits_check(sim, true));
  *qd_solver_variables(sim->solver, QD_START) = qd_energy_at(sim, sim->state.y);
  return QDOT_OK;
}

// Sets *goes_on if the state or the rows have changed again.
static qdot_status make_round(qdot_sim *sim, bool *goes_on) {
  qd_transition *now = &sim->transition;
  QD_TRY(qd_pieces_cross(sim));
  if (now->is_start || !sim->run->has_regular_inertia) qd_rank_check_inertia(sim);
  sim->solver->must_be_numerical |= !sim->run->has_regular_inertia;
  if (sim->solver->must_be_numerical || !sim->solver->is_direct) qd_solver_mode_changed(sim->solver);
  if (now->is_start) QD_TRY(check_start(sim));
  QD_TRY(find_mode(sim));
  if (now->is_start) warn_of_start_velocities(sim);
  if (now->is_start && sim->program->kernels[QD_K_MASSLESS] && sim->run->info.events == 0)
    *qd_solver_variables(sim->solver, QD_START) = qd_energy_at(sim, sim->state.y);
  QD_TRY(qd_guards_review(sim));
  qd_forget_fired(sim);
  now->is_start = false;
  *goes_on = now->has_jumped;
  return *goes_on ? QDOT_OK : qd_events_fire(sim, goes_on);
}

static qdot_status check_determined(qdot_sim *sim) {
  qd_solver *solver = sim->solver;
  const double *y = sim->state.y;
  int coordinate = solver->undetermined;
  if (coordinate < 0) return QDOT_OK;
  qd_vec_copy(sim->program->n_y, y, sim->scratch);
  for (int j = 0; j < sim->program->n; j++)
    sim->scratch[j] += qd_step_share * (1 + (j % 7) / 10.0) * (y[j] != 0 ? y[j] : 1);
  bool is_determined_nearby = qd_solver_solve(solver, qd_now(sim), sim->scratch) && solver->undetermined < 0;
  return is_determined_nearby ? solve_here(sim) : qd_fail_undetermined(sim, coordinate);
}

static qdot_status make_rounds(qdot_sim *sim) {
  bool is_start = sim->transition.is_start, goes_on = true, has_changed = false;
  for (int round = 0; goes_on; round++) {
    if (round == MAX_ROUNDS) return qd_reach_impasse(sim, QD_ENDLESS, sim->transition.guard);
    QD_TRY(make_round(sim, &goes_on));
  }
  QD_TRY(solve_here(sim));
  if (is_start) QD_TRY(check_determined(sim));
  return qd_rank_review(sim, &has_changed);
}

static qdot_status begin_stretch(qdot_sim *sim) {
  qd_solver *solver = sim->solver;
  qd_stretch *stretch = &sim->stretch;
  solver->must_be_numerical |= sim->run->n_dropped > 0;
  if (solver->must_be_numerical || !solver->is_direct) qd_solver_mode_changed(solver);
  if (sim->program->interactions.count > 0) QD_TRY(solve_here(sim));
  qd_guards_bound(sim);
  stretch->next_clock = qd_events_next_clock(sim);
  stretch->longest_step = INFINITY;
  if (sim->program->has_plane_slips) qd_planes_follow(sim);
  if (!qd_solver_guards(solver, qd_now(sim), sim->state.y, stretch->guards)) return qd_fail_to_solve(sim);
  QD_EACH(guard, stretch->watched) stretch->bounds[*guard].start = stretch->guards[*guard];
  stretch->end = qd_now(sim);
  stretch->kind = QD_END_SETTLED;
  return QDOT_OK;
}

qdot_status qd_transition_make(qdot_sim *sim) {
  qd_transition *now = &sim->transition;
  qd_solver *solver = sim->solver;
  if (!now->has_jumped) {
    qd_project_state(sim, qd_now(sim), sim->state.y, 2);
    if (sim->program->extremes.count > 0 &&
        qd_solver_guards(solver, qd_now(sim), sim->state.y, sim->stretch.guards))
      qd_keep_records(sim);
  }
  qd_vec_copy(sim->program->n_y, sim->state.y, now->y_before);
  solver->is_deciding = true;
  qdot_status status = make_rounds(sim);
  solver->is_deciding = false;
  if (status == QDOT_OK) status = begin_stretch(sim);
  qd_forget_fired(sim);
  qd_vec_zero(sim->program->switches.count, now->blur);
  now->guard = -1;
  now->speed = 0;
  return status;
}

qdot_status qd_transition_find_forces(qdot_sim *sim) {
  sim->solver->is_deciding = true;
  QD_TRY(qd_pieces_cross(sim));
  qd_rank_check_inertia(sim);
  sim->solver->must_be_numerical = !sim->run->has_regular_inertia;
  qd_solver_mode_changed(sim->solver);
  measure(sim);
  qd_modes_classify(sim);
  QD_TRY(qd_decide(sim));
  qd_pieces_follow(sim, true);
  return solve_here(sim);
}
