#include "runtime/simulate/resume.h"

enum { PROJECTIONS = 12 };
static const double unwatched_size = 1e200;

qd_checkpoint qd_checkpoint_create(qd_arena *arena, const qdot_sim *sim) {
  const qdot_program *program = sim->program;
  return (qd_checkpoint){.y = QD_NEW(arena, double, program->n_y),
                         .block = qd_alloc(arena, 1, sim->state.size),
                         .guards.at = QD_NEW(arena, int, program->guards.end),
                         .sides = QD_NEW(arena, signed char, program->guards.end),
                         .blur = QD_NEW(arena, double, program->switches.count)};
}

void qd_checkpoint_take(qd_checkpoint *checkpoint, qdot_sim *sim) {
  checkpoint->t = qd_now(sim);
  qd_sim_present_state(sim, checkpoint->y);
  memcpy(checkpoint->block, sim->state.block, sim->state.size);
  qd_vec_copy(sim->program->switches.count, sim->transition.blur, checkpoint->blur);
  checkpoint->guards.count = 0;
  QD_EACH(guard, sim->transition.all_fired) {
    checkpoint->sides[checkpoint->guards.count] = sim->transition.fired[*guard];
    checkpoint->guards.at[checkpoint->guards.count++] = *guard;
  }
}

// Where something of the run's state lies in a copy of its block.
static const void *saved(const qdot_sim *sim, const void *block, const void *place) {
  return (const char *)block + ((const char *)place - (const char *)sim->state.block);
}

static void restore(const qdot_sim *sim, const void *block, void *place, int count, size_t size) {
  if (count > 0 && place) memcpy(place, saved(sim, block, place), (size_t)count * size);
}

// Nothing that holds a time is taken over.
static void take_over_mode(qdot_sim *sim, const void *block) {
  const qdot_program *program = sim->program;
  qd_solver *solver = sim->solver;
  const qd_run_scalars *run = saved(sim, block, sim->run);
  restore(sim, block, solver->pieces, 2 * program->switches.count, sizeof(double));
  restore(sim, block, solver->weight, program->n, sizeof(double));
  restore(sim, block, solver->singular, QD_MOST_SINGULAR * program->n, sizeof(double));
  restore(sim, block, solver->surfaces, run->n_surfaces, sizeof(qd_surface));
  sim->run->n_surfaces = run->n_surfaces;
  sim->run->n_dropped = run->n_dropped;
  sim->run->has_regular_inertia = run->has_regular_inertia;
  solver->must_be_numerical = run->n_dropped > 0 || !run->has_regular_inertia;
  for (int i = 0; i < program->interactions.count; i++) {
    const qd_interaction_history *history = saved(sim, block, &sim->state.interactions[i]);
    bool is_smooth = solver->modes[i].is_smooth;
    restore(sim, block, &solver->modes[i], 1, sizeof(qd_mode));
    solver->modes[i].is_smooth = is_smooth;
    sim->state.interactions[i] = (qd_interaction_history){
        .is_announced = history->is_announced, .top_speed = history->top_speed, .breakaway = -sim->horizon};
  }
  for (int i = 0; i < program->switches.count; i++) {
    restore(sim, block, &sim->state.switches[i].is_announced, 1, sizeof(bool));
    restore(sim, block, &sim->state.switches[i].is_asleep, 1, sizeof(bool));
  }
  for (int i = 0; i < sim->model->events.count; i++)
    restore(sim, block, &sim->state.events[i].was_true, 1, sizeof(bool));
  qd_solver_mode_changed(solver);
}

static void set_clocks(qdot_sim *sim) {
  const double *periods = qd_solver_run(sim->solver, QD_K_CONDITIONS);
  for (int i = 0; i < sim->model->events.count; i++)
    if (sim->model->events.at[i].period != QD_NONE)
      sim->state.events[i].next_tick =
          periods[i] * ceil((qd_now(sim) - qd_time_resolution(qd_now(sim))) / periods[i]);
}

// The pieces that a new state is in have not been crossed into.
static void place(qdot_sim *sim) {
  double t = qd_now(sim), *y = sim->state.y;
  qd_solver_move(sim->solver, t, y);
  qd_pieces_follow(sim, false);
  memset(sim->transition.has_crossed, 0, (size_t)sim->program->switches.count);
  qd_place_on_rows(sim, t, y);
  sim->transition.has_jumped = true;
}

qdot_status qd_sim_resume(qdot_sim *sim, const qd_resumption *from) {
  const qdot_program *program = sim->program;
  qd_sim_reset(sim, from->t, from->span);
  sim->phase = QD_SIM_RUNNING;
  sim->transition.is_start = sim->transition.has_jumped = false;
  sim->transition.guard = -1;
  qd_vec_zero(program->switches.count, sim->transition.blur);
  take_over_mode(sim, from->block);
  qd_vec_copy(program->n_driving, from->y, sim->state.y);
  qd_vec_copy(program->n_driving, from->size, sim->stepper->scale);
  for (int i = program->n_driving; i < program->n_y && !from->keeps_records; i++)
    sim->stepper->scale[i] = unwatched_size;
  for (int i = 0; i < program->extremes.count && !from->keeps_records; i++)
    qd_solver_variables(sim->solver, QD_EXTREME)[i] = INFINITY;
  if (from->at) {
    qd_vec_copy(program->switches.count, from->at->blur, sim->transition.blur);
    for (int k = 0; k < from->at->guards.count; k++) qd_fire(sim, from->at->guards.at[k], from->at->sides[k]);
    qd_nearby_restart(sim, from->t, sim->state.y);
  } else {
    place(sim);
  }
  *qd_solver_variables(sim->solver, QD_START) = qd_energy_at(sim, sim->state.y);
  set_clocks(sim);
  return qd_sim_recover(sim, qd_sim_begin(sim));
}

qdot_status qd_sim_approach(qdot_sim *sim, double t) {
  if (qd_now(sim) >= sim->stretch.end) {
    double limit = 0;
    sim->horizon = t;
    QD_TRY(qd_sim_plan_step(sim, t, true, &limit));
    if (isnan(limit)) return QDOT_OK;
    QD_TRY(qd_sim_examine_step(sim, qd_stepper_step(sim->stepper, limit)));
  }
  sim->run->info.t = qd_min(sim->stretch.end, t);
  return QDOT_OK;
}

bool qd_sim_is_before_switch(const qdot_sim *sim) {
  const qd_stretch *stretch = &sim->stretch;
  return qd_now(sim) == stretch->end && stretch->kind != QD_END_SETTLED &&
         (stretch->kind == QD_END_SWITCH || stretch->end == stretch->next_clock);
}

qdot_status qd_sim_correct(qdot_sim *sim, const double *y) {
  qd_sim_present_state(sim, sim->state.y);
  qd_vec_copy(sim->program->n_driving, y, sim->state.y);
  qd_forget_fired(sim);
  sim->transition.guard = -1;
  place(sim);
  return qd_sim_recover(sim, qd_sim_switch(sim));
}

bool qd_sim_take_mark(qdot_sim *sim) {
  bool was_marked = sim->run->is_marked;
  sim->run->is_marked = false;
  sim->run->info.stopped = sim->run->has_ended;
  return was_marked;
}

qdot_status qd_sim_advance_to_mark(qdot_sim *sim, double end, bool *is_marked, qdot_messages *messages) {
  double first = qd_skipped(sim);
  do {
    if (!sim->run->is_marked) QD_TRY(qdot_sim_advance(sim, fmax(end, qd_now(sim)), messages));
    *is_marked = qd_sim_take_mark(sim);
  } while (*is_marked && qd_now(sim) < first - qd_time_resolution(first));
  return QDOT_OK;
}
