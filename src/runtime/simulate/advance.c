// The loop over steps. The present lies in a stretch of the last step; at the stretch's end comes a
// transition, or else only the projection onto the held rows.
#include "runtime/simulate/sim.h"
#include "runtime/simulate/variations/variations.h"

enum { SHORTEST_STEP = 16, SHORTEST_RETAKEN = 1000 }; // times the resolution of the time
enum { CAP_GROWTH = 2, STEPS_A_SWITCH = 4 };

void qd_sim_check_heat(qdot_sim *sim, const double *y) {
  qd_solver *solver = sim->solver;
  int count = sim->program->heat_terms.count;
  if (count == 0 || sim->run->warned_of_heat) return;
  qd_solver_move(solver, qd_now(sim), y);
  const double *heat = qd_solver_run(solver, QD_K_HEAT);
  double total = 0, size = 0;
  for (int i = 0; i < count; i++) total += heat[i];
  if (!(total < 0)) return;
  const double *sizes = qd_solver_run(solver, QD_K_OTHER_SIZES) + sim->program->sizes.heat;
  for (int i = 0; i < count; i++) size += sizes[i];
  if (total < -qd_good_enough * size) qd_warn_of_heat(sim);
}

// Steps are far longer while every freedom is held than otherwise, so such stretches keep a size of their
// own. Where the cost of a step follows what it could reach, it is kept near the time between switches.
qdot_status qd_sim_switch(qdot_sim *sim) {
  qd_run_scalars *run = sim->run;
  int guard = sim->transition.guard;
  if (sim->solver->n_held >= sim->program->n) run->held_step = sim->solver->last_step;
  if (sim->variations) qd_saltation_begin(sim);
  QD_TRY(qd_transition_make(sim));
  if (sim->variations) qd_saltation_end(sim);
  qd_stepper_restart(sim->stepper, qd_now(sim), sim->state.y);
  if (sim->solver->n_held >= sim->program->n) qd_stepper_propose(sim->stepper, run->held_step);
  if (guard < 0) return QDOT_OK;
  if (sim->nearby)
    run->step_cap =
        qd_max(STEPS_A_SWITCH * (qd_now(sim) - run->last_transition), run->step_cap / STEPS_A_SWITCH);
  run->last_transition = qd_now(sim);
  return qd_method_count_transition(sim, guard);
}

qdot_status qd_sim_recover(qdot_sim *sim, qdot_status status) {
  if (sim->impasse.kind == QD_NO_IMPASSE) return status;
  if (sim->model->solver.method != QDOT_METHOD_EVENTS && !sim->run->method.is_stepping) {
    status = qd_method_begin_steps(sim);
    if (status == QDOT_OK) status = qd_method_step(sim); // so that there are forces to read
  }
  if (sim->impasse.kind != QD_NO_IMPASSE) qd_report_impasse(sim);
  return status;
}

static bool needs_projection(const qdot_sim *sim) {
  const qd_solver *solver = sim->solver;
  return solver->may_drift || (solver->n_held > 0 && sim->program->has_drift) || !solver->is_direct ||
         sim->program->has_plane_slips;
}

static bool is_looked_over(const qdot_sim *sim) { return sim->run->n_dropped > 0 || sim->encloses; }

bool qd_sim_is_plain(const qdot_sim *sim, double limit) {
  return !needs_projection(sim) && !is_looked_over(sim) && sim->program->extremes.count == 0 &&
         sim->run->step_cap == 0 && limit == qd_min(sim->horizon, sim->stretch.next_clock);
}

static qdot_status project(qdot_sim *sim) {
  double *y = sim->state.y;
  bool has_moved = qd_project_state(sim, qd_now(sim), y, 1);
  if (has_moved) QD_TRY(qd_check_projection(sim));
  if (!qd_surfaces_project(sim, qd_now(sim), y) && !has_moved) return QDOT_OK;
  qd_stepper_correct(sim->stepper, y);
  if (sim->stretch.watched.count > 0) qd_solver_guards(sim->solver, qd_now(sim), y, sim->stretch.guards);
  return QDOT_OK;
}

// The end of a step in which no guard has fired.
static qdot_status finish_step(qdot_sim *sim, bool *must_switch) {
  qd_solver *solver = sim->solver;
  sim->stretch.kind = QD_END_SETTLED;
  sim->stretch.longest_step = INFINITY;
  if (sim->program->heat_terms.count > 0) qd_sim_check_heat(sim, sim->stepper->y);
  if (sim->program->extremes.count > 0) qd_keep_records(sim);
  if (sim->stepper->steps >= sim->run->checks.next_look) QD_TRY(qd_checks_look(sim));
  if (!needs_projection(sim)) return QDOT_OK;

  qd_vec_copy(sim->program->n_y, sim->stepper->y, sim->state.y);
  QD_TRY(project(sim));
  QD_TRY(qd_rank_review(sim, must_switch));
  if (sim->run->n_dropped > 0 && !*must_switch && !solver->is_near_singular) qd_warn_of_redundancy(sim);
  if (!sim->run->has_regular_inertia && sim->program->kernels[QD_K_REGULAR]) {
    qd_rank_check_inertia(sim);
    *must_switch |= sim->run->has_regular_inertia;
  }
  if (sim->program->has_plane_slips) {
    if (!qd_solver_solve(solver, qd_now(sim), sim->state.y)) return qd_fail_to_solve(sim);
    qd_solver_measure(solver);
    *must_switch |= qd_planes_follow(sim);
  }
  return *must_switch ? QDOT_OK : qd_method_count_step(sim);
}

static qdot_status end_stretch(qdot_sim *sim) {
  if (sim->run->method.is_stepping) return qd_method_end_step(sim);
  if (sim->variations) qd_variations_catch_up(sim);
  double t = qd_now(sim);
  bool must_switch =
      sim->stretch.kind == QD_END_SWITCH || sim->stretch.next_clock <= t + qd_time_resolution(t);
  // A condition may be met exactly at the end, where no step shows it crossing.
  must_switch |= t == sim->horizon && sim->program->kernels[QD_K_CONDITIONS];
  if (must_switch)
    qd_stepper_interpolate(sim->stepper, t, sim->state.y);
  else
    QD_TRY(finish_step(sim, &must_switch));
  return must_switch ? qd_sim_switch(sim) : QDOT_OK;
}

static double limit_step(qdot_sim *sim) {
  qd_stretch *stretch = &sim->stretch;
  double t = qd_now(sim), *cap = &sim->run->step_cap,
         longest = *cap > 0 ? qd_min(stretch->longest_step, *cap) : stretch->longest_step;
  if (*cap > 0) *cap = *cap < qd_max(sim->program->duration, t) ? CAP_GROWTH * *cap : 0;
  sim->stepper->may_collocate = !sim->is_in_batch && !needs_projection(sim) && !is_looked_over(sim);
  if (is_looked_over(sim)) {
    qd_vec_copy(sim->program->n_y, sim->stepper->y, stretch->y_before);
    qd_vec_copy(sim->program->n_y, sim->stepper->rate, stretch->rate_before);
  }
  return qd_min(qd_min(sim->horizon, stretch->next_clock),
                t + qd_max(longest, SHORTEST_STEP * qd_time_resolution(t)));
}

qdot_status qd_sim_plan_step(qdot_sim *sim, double t, bool one_step, double *limit) {
  qd_stretch *stretch = &sim->stretch;
  qdot_sim_info *info = &sim->run->info;
  for (*limit = NAN; !info->stopped;) {
    if (one_step && stretch->end > info->t) t = qd_min(t, stretch->end);
    // A tick that rounding has put just after t belongs to t.
    bool is_on_clock = stretch->end == stretch->next_clock && stretch->end <= t + qd_time_resolution(t);
    if (t < stretch->end && !is_on_clock) {
      info->t = t;
      break;
    }
    info->t = stretch->end;
    qdot_status status = stretch->kind != QD_END_SETTLED ? end_stretch(sim) : QDOT_OK;
    if (status != QDOT_OK) QD_TRY(qd_sim_recover(sim, status));
    if (info->stopped || t <= info->t) break;
    sim->horizon = qd_max(sim->horizon, t);
    if (!sim->run->method.is_stepping) {
      *limit = limit_step(sim);
      break;
    }
    if (stretch->kind == QD_END_SETTLED) QD_TRY(qd_sim_recover(sim, qd_method_step(sim)));
  }
  return QDOT_OK;
}

// The step is taken again, shorter, if it could have missed something.
static qdot_status search_step(qdot_sim *sim) {
  qd_stepper *stepper = sim->stepper;
  double h = stepper->t - stepper->t_before, share = sim->run->n_dropped > 0 ? qd_rank_step_share(sim) : 1;
  const qd_range *ranges = sim->encloses ? qd_enclose_step(sim) : NULL;
  if (ranges && qd_step_may_miss_force(sim)) share = qd_min(share, 0.5);
  if (share < 1 && h > SHORTEST_RETAKEN * qd_time_resolution(stepper->t)) {
    sim->run->step_cap = share * h;
    qd_stepper_take_back(stepper, sim->stretch.y_before);
    return QDOT_OK;
  }
  sim->solver->last_step = h;
  if (ranges && qd_nearby_cover(sim, ranges, stepper->t_before, sim->stretch.y_before) &&
      !qd_guards_wake(sim))
    return qd_fail_to_solve(sim);
  return qd_search_step(sim, ranges && qd_step_may_miss_crossing(sim)) ? QDOT_OK : qd_fail_to_solve(sim);
}

qdot_status qd_sim_examine_step(qdot_sim *sim, qd_step_result result) {
  qdot_status status = result == QD_STEP_DONE ? search_step(sim) : qd_fail_to_step(sim, result);
  if (status == QDOT_OK)
    return sim->options.progress.report ? qd_sim_report_progress(sim, sim->stepper->steps) : QDOT_OK;
  if (result == QD_STEP_DONE)
    qd_stepper_interpolate(sim->stepper, qd_now(sim), sim->state.y);
  else
    qd_vec_copy(sim->program->n_y, sim->stepper->y, sim->state.y);
  return qd_sim_recover(sim, status);
}
