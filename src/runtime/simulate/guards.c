// The bounds within which each guard keeps the present mode.
#include "runtime/simulate/sim.h"

static const qd_bounds unbounded = {.low = -INFINITY, .high = INFINITY};

double qd_guard_size(const qdot_sim *sim, int guard) {
  const qdot_program *program = sim->program;
  if (guard < program->guards.interactions)
    return guard < program->guards.limits && qd_surface_of(sim, guard)
               ? 1
               : sim->solver->outputs[QD_K_OTHER_SIZES][program->sizes.guards + guard];
  int i = (guard - program->guards.interactions) / QD_GUARDS_EACH, which = guard - qd_guard_of(program, i, 0);
  const qd_interaction *own = qd_interaction_of(sim, i);
  const qd_interaction_sizes *size = &sim->solver->sizes[i];
  if (which == QD_GUARD_MOTION)
    return qd_is_still(&sim->solver->modes[i]) ? size->accel
           : own->kind == QD_ROW_CONTACT       ? size->terms.position
                                               : size->terms.rate;
  double limit = size->terms.limit * (own->is_of_contact  ? size[-1].force
                                      : own->load[0] >= 0 ? size->force
                                                          : 1);
  double force = qd_max(size->force, limit);
  return own->size > 1 && which == QD_GUARD_FORWARDS ? force * force : force;
}

// A row that is free but not driven anywhere gathers this much speed in a step, from rounding alone.
static double idle_speed(qdot_sim *sim, int i) {
  double size = sim->solver->sizes[i].accel, speed = 0;
  for (int r = 0; r < qd_interaction_of(sim, i)->size; r++)
    if (fabs(qd_solver_row_accel(sim->solver, i, r)) <= qd_located_slack * size)
      speed += qd_rounding * size * sim->solver->last_step;
  return speed;
}

static void bound_contact(qdot_sim *sim, int i, qd_bounds *bounds) {
  const qd_mode *mode = &sim->solver->modes[i];
  if (mode->state == QD_HELD) bounds[QD_GUARD_FORWARDS].low = 0;
  if (mode->is_locked) bounds[QD_GUARD_FORWARDS].high = 0;
  if (qd_is_still(mode)) return;
  bounds[QD_GUARD_MOTION].low = 0;
  if (mode->is_free) bounds[QD_GUARD_MOTION].allowance = idle_speed(sim, i) * sim->solver->last_step;
}

// One that other rows keep at its limit leaves it when the least forces would have it inside.
static void bound_friction(qdot_sim *sim, int i, qd_bounds *bounds) {
  const qd_mode *mode = &sim->solver->modes[i];
  bool is_plane = qd_interaction_of(sim, i)->size > 1;
  qd_bounds *slip = &bounds[QD_GUARD_MOTION];
  if (mode->state == QD_HELD) bounds[QD_GUARD_FORWARDS].low = bounds[QD_GUARD_BACKWARDS].low = 0;
  if (mode->is_locked) bounds[mode->state == QD_FORWARD ? QD_GUARD_FORWARDS : QD_GUARD_BACKWARDS].high = 0;
  if (qd_is_still(mode)) return;
  if (!is_plane) *(mode->state == QD_FORWARD ? &slip->low : &slip->high) = 0;
  if (is_plane && mode->is_emerging) slip->low = -2 * qd_slip_error(sim, i);
  if (is_plane && qd_lacks_inertia(sim, i)) slip->low = 0;
  if (mode->is_free) slip->allowance = idle_speed(sim, i);
}

// Redundant rows may come to contradict each other. On curved rows a force drifts within a step, which must
// not count as its passing a limit.
static void bound_interaction(qdot_sim *sim, int i) {
  const qd_solver *solver = sim->solver;
  int first = qd_guard_of(sim->program, i, 0);
  qd_bounds *bounds = &sim->stretch.bounds[first];
  qd_row_kind kind = qd_interaction_of(sim, i)->kind;
  for (int which = 0; which < QD_GUARDS_EACH; which++) bounds[which] = unbounded;
  if (kind == QD_ROW_CONSTRAINT || (kind == QD_ROW_FRICTION && !solver->modes[i].acts)) return;
  (kind == QD_ROW_CONTACT ? bound_contact : bound_friction)(sim, i, bounds);
  if (!qd_is_still(&solver->modes[i])) return;
  double slack = solver->is_curved ? qd_drift(sim, 1) : 0;
  if (solver->must_be_numerical) {
    slack = qd_max(slack, 2 * qd_redundant_slack);
    bounds[QD_GUARD_MOTION] = (qd_bounds){.allowance = qd_drift_factor * slack * solver->sizes[i].accel};
  }
  for (int which = QD_GUARD_FORWARDS; which < QD_GUARDS_EACH; which++)
    bounds[which].allowance = slack * qd_guard_size(sim, first + which);
}

static inline int watch(const qd_stretch *stretch, int guard, int count) {
  stretch->watched.at[count] = guard;
  return count + ((stretch->bounds[guard].low > -INFINITY) | (stretch->bounds[guard].high < INFINITY));
}

static void list_watched(qdot_sim *sim) {
  const qdot_program *program = sim->program;
  int count = 0;
  QD_EACH(guard, sim->solver->switches)
  if (program->guard_moves[*guard]) count = watch(&sim->stretch, *guard, count);
  for (int guard = program->guards.limits; guard < program->guards.interactions; guard++)
    if (program->guard_moves[guard]) count = watch(&sim->stretch, guard, count);
  QD_EACH(i, sim->solver->awake)
  for (int guard = qd_guard_of(program, *i, 0), end = guard + QD_GUARDS_EACH; guard < end; guard++)
    count = watch(&sim->stretch, guard, count);
  sim->stretch.watched.count = count;
}

void qd_guards_bound(qdot_sim *sim) {
  const qd_guards_at *at = &sim->program->guards;
  qd_stretch *stretch = &sim->stretch;
  qd_pieces_bound(sim);
  for (int guard = at->limits; guard < at->extremes; guard++) {
    stretch->bounds[guard] = unbounded;
    if (!sim->state.limit_passed[guard - at->limits]) stretch->bounds[guard].high = 0;
  }
  QD_EACH(i, sim->solver->awake) bound_interaction(sim, *i);
  list_watched(sim);
}

bool qd_guards_wake(qdot_sim *sim) {
  qd_stretch *stretch = &sim->stretch;
  if (!qd_solver_guards(sim->solver, sim->stepper->t_before, stretch->y_before, stretch->guards))
    return false;
  QD_EACH(i, sim->solver->awake) {
    const qd_mode *mode = &sim->solver->modes[*i];
    qd_bounds *bounds = &stretch->bounds[qd_guard_of(sim->program, *i, 0)];
    const qd_interaction *own = qd_interaction_of(sim, *i);
    if (own->kind != QD_ROW_CONTACT || mode->is_free) continue;
    for (int k = 0; k < QD_GUARDS_EACH * (1 + own->has_friction); k++) bounds[k] = unbounded;
    bounds[QD_GUARD_MOTION].low = 0;
    bounds[QD_GUARD_MOTION].start = stretch->guards[qd_guard_of(sim->program, *i, QD_GUARD_MOTION)];
  }
  list_watched(sim);
  return true;
}
