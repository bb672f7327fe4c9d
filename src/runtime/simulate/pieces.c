// Which piece of each kink applies. An argument that is zero has the sign 0; once the next step shows which
// way it leaves, the switch fires at the start of that step.
#include "runtime/simulate/sim.h"

enum { MAX_NESTING = 1000 };

static double *piece(const qdot_sim *sim, int index) { return &sim->solver->pieces[2 * index]; }
static const qd_switch *switch_of(const qdot_sim *sim, int index) {
  return &sim->program->switches.at[index];
}
static double argument(const qdot_sim *sim, int index) { return sim->solver->outputs[QD_K_GUARDS][index]; }

void qd_piece_bounds(const qd_switch *own, double piece, double *low, double *high) {
  if (own->kind == QD_SWITCH_TABLE) {
    qd_table_bounds(own->table, piece, low, high);
    return;
  }
  *low = own->kind == QD_SWITCH_FLOOR ? piece : piece < 0 ? -INFINITY : 0;
  *high = own->kind == QD_SWITCH_FLOOR ? piece + 1 : piece > 0 ? INFINITY : 0;
}

static double size_of(const qdot_sim *sim, int index) {
  return sim->solver->outputs[QD_K_OTHER_SIZES][sim->program->sizes.guards + index];
}

double qd_switch_error(const qdot_sim *sim, int index) {
  return qd_rounding * size_of(sim, index) + sim->transition.blur[index];
}

// Held rows drift by the tolerance within a step, and so do their forces and what they keep at zero.
static double drift(const qdot_sim *sim, int index) {
  bool is_kept = *piece(sim, index) == 0 && switch_of(sim, index)->kind == QD_SWITCH_SIGN;
  return sim->solver->n_held > 0 && (is_kept || switch_of(sim, index)->needs_forces)
             ? qd_drift(sim, size_of(sim, index))
             : 0;
}

// A velocity that has decayed to the error of its integration changes sign at random.
static double integration_error(const qdot_sim *sim, int index) {
  qd_node node = qd_node_of(sim->model->graph, switch_of(sim, index)->argument);
  if (node.op != QD_OP_VAR || node.kind != QD_VELOCITY) return 0;
  return qd_min(sim->options.tolerance / qd_drift_factor, qd_same_instant) *
         sim->stepper->scale[sim->program->n + (int)node.index];
}

static bool is_zero(const qdot_sim *sim, int index) {
  return switch_of(sim, index)->kind == QD_SWITCH_SIGN &&
         fabs(argument(sim, index)) <= qd_switch_error(sim, index);
}

static double piece_at(const qdot_sim *sim, int index) {
  const qd_switch *own = switch_of(sim, index);
  double u = argument(sim, index);
  if (own->kind == QD_SWITCH_SIGN) return is_zero(sim, index) ? 0 : u > 0 ? 1 : -1;
  return own->kind == QD_SWITCH_TABLE ? qd_table_piece(own->table, u) : floor(u);
}

void qd_set_piece(qdot_sim *sim, int index, double to) {
  sim->state.switches[index].changed_at = qd_now(sim);
  sim->transition.has_crossed[index] = !sim->transition.is_start;
  sim->transition.has_jumped |= switch_of(sim, index)->shapes_rows;
  *piece(sim, index) = to;
}

// A function of the time alone is known exactly, so a clock that strikes on its bound finds it past that.
static bool has_left(const qdot_sim *sim, int index) {
  const qd_switch *own = switch_of(sim, index);
  double low = 0, high = 0, u = argument(sim, index), slack = qd_switch_error(sim, index) + drift(sim, index);
  if (sim->transition.is_start || !sim->program->guard_moves[index]) return isfinite(u);
  qd_piece_bounds(own, *piece(sim, index), &low, &high);
  bool is_fresh = qd_now(sim) - sim->state.switches[index].changed_at <= qd_same_instant * qd_now(sim);
  if (own->variable < 0 && !own->needs_forces && !is_fresh) return u <= low || u >= high;
  return u < low - slack || u > high + slack;
}

static void read_arguments(qdot_sim *sim) {
  qd_solver_run(sim->solver, QD_K_GUARDS);
  qd_solver_run(sim->solver, QD_K_OTHER_SIZES);
}

// An argument may contain other switches.
bool qd_pieces_follow(qdot_sim *sim, bool are_solved) {
  bool any = false;
  bool changed = sim->program->switches.count > 0;
  for (int round = 0; changed && round < MAX_NESTING; round++) {
    read_arguments(sim);
    changed = false;
    QD_EACH(i, sim->solver->switches) {
      if ((!are_solved && switch_of(sim, *i)->needs_forces) || !has_left(sim, *i) ||
          piece_at(sim, *i) == *piece(sim, *i) || qd_surface_of(sim, *i))
        continue;
      qd_set_piece(sim, *i, piece_at(sim, *i));
      any = true;
      changed = true;
    }
    if (changed) qd_solver_mode_changed(sim->solver);
  }
  return any;
}

void qd_pieces_before_jump(qdot_sim *sim) {
  qd_solver_move(sim->solver, qd_now(sim), sim->state.y);
  qd_vec_copy(sim->program->switches.count, qd_solver_run(sim->solver, QD_K_GUARDS), sim->before);
}

void qd_pieces_after_jump(qdot_sim *sim) {
  qd_solver_mode_changed(sim->solver);
  qd_solver_move(sim->solver, qd_now(sim), sim->state.y);
  if (sim->program->switches.count > 0) read_arguments(sim);
  QD_EACH(i, sim->solver->switches) {
    double u = argument(sim, *i);
    bool is_as_before =
        u == sim->before[*i] || (fabs(u - sim->before[*i]) <= sim->transition.blur[*i] && u != round(u));
    if (is_as_before || !isfinite(u) || qd_surface_of(sim, *i)) continue;
    sim->transition.blur[*i] = 0;
    if (piece_at(sim, *i) != *piece(sim, *i)) qd_set_piece(sim, *i, piece_at(sim, *i));
  }
  qd_solver_mode_changed(sim->solver);
}

// Values are measured against their terms here, and at the largest state so far: a force that vanishes at a
// kink has no size of its own there.
static void measure_continuous(qdot_sim *sim, double t, const double *y) {
  int count = sim->program->continuous.count + 1;
  qd_solver_move(sim->solver, t, sim->stepper->scale);
  qd_vec_copy(2 * count, qd_solver_run(sim->solver, QD_K_CONTINUOUS), sim->before);
  qd_solver_move(sim->solver, t, y);
  const double *here = qd_solver_run(sim->solver, QD_K_CONTINUOUS);
  for (int i = 0; i < count; i++) {
    sim->before[i] = here[i];
    sim->before[count + i] = fmax(sim->before[count + i], here[count + i]);
  }
}

static bool has_jumped(const qdot_sim *sim, const double *after, int i) {
  int count = sim->program->continuous.count + 1;
  return fabs(after[i] - sim->before[i]) > qd_jump * fmax(after[count + i], sim->before[count + i]);
}

// Ends the run if something that is differentiated has jumped.
static qdot_status check_continuous(qdot_sim *sim) {
  const double *after = qd_solver_run(sim->solver, QD_K_CONTINUOUS);
  for (int i = 0; i < sim->program->continuous.count; i++) {
    if (!has_jumped(sim, after, i + 1)) continue;
    const qd_continuous *item = &sim->program->continuous.at[i];
    qd_error(sim->messages, item->span, "%s jumps at %s, and its time derivative is in use", item->label,
             qd_when(sim).text);
    qd_hint(sim->messages, "the force would be infinite: round off the step, or give the jump in an event");
    return QDOT_NO_SOLUTION;
  }
  if (!has_jumped(sim, after, 0)) return QDOT_OK;
  QD_EACH(guard, sim->transition.all_fired)
  if (*guard < sim->program->switches.count &&
      qd_has(sim->model->graph, switch_of(sim, *guard)->argument, QD_BIT(QD_COORD)))
    return qd_fail_energy_jump(sim, *guard);
  qd_book(sim, QD_INTEGRAL_SUPPLIED, after[0] - sim->before[0]);
  return QDOT_OK;
}

qdot_status qd_pieces_cross(qdot_sim *sim) {
  if (sim->program->switches.count == 0) return QDOT_OK;
  bool may_jump = sim->program->may_jump && !sim->transition.is_start;
  if (may_jump) measure_continuous(sim, qd_now(sim), sim->state.y);
  QD_EACH(guard, sim->transition.all_fired) {
    if (*guard >= sim->program->switches.count || qd_surface_of(sim, *guard)) continue;
    signed char side = sim->transition.fired[*guard];
    qd_set_piece(sim, *guard,
                 switch_of(sim, *guard)->kind == QD_SWITCH_SIGN ? side : *piece(sim, *guard) + side);
  }
  qd_solver_mode_changed(sim->solver);
  qd_solver_move(sim->solver, qd_now(sim), sim->state.y);
  qd_pieces_follow(sim, false);
  return may_jump ? check_continuous(sim) : QDOT_OK;
}

// The place is found by bisection, on the straight line through the two states and a step beyond them.
qdot_status qd_pieces_check_passage(qdot_sim *sim, int index, double from, double t_before,
                                    const double *y_before) {
  double to = *piece(sim, index), low = 0, high = 0, t = 0, *y = sim->scratch, before = -1, after = 2;
  qd_piece_bounds(switch_of(sim, index), from, &low, &high);
  for (int bit = 0; bit < DBL_MANT_DIG; bit++) {
    double share = (before + after) / 2;
    t = t_before + share * (qd_now(sim) - t_before);
    for (int i = 0; i < sim->program->n_y; i++) y[i] = y_before[i] + share * (sim->state.y[i] - y_before[i]);
    qd_solver_move(sim->solver, t, y);
    double u = qd_solver_run_on_surface(sim->solver, QD_K_GUARDS)[index];
    *((to > from ? u > high : u < low) ? &after : &before) = share;
  }
  if (before == -1 || after == 2) return QDOT_OK;
  *piece(sim, index) = from;
  qd_solver_mode_changed(sim->solver);
  measure_continuous(sim, t, y);
  *piece(sim, index) = to;
  qd_solver_mode_changed(sim->solver);
  qd_fire(sim, index, to > from ? 1 : -1);
  qdot_status status = check_continuous(sim);
  qd_forget_fired(sim);
  return status;
}

bool qd_pieces_revise(qdot_sim *sim, bool at_rest) {
  bool changed = false;
  if (sim->program->switches.count > 0) read_arguments(sim);
  QD_EACH(i, sim->solver->switches) {
    const qd_switch *own = switch_of(sim, *i);
    bool follows_motion = own->variable >= 0 || own->needs_forces;
    if (!follows_motion || !is_zero(sim, *i) || own->shapes_rows || qd_surface_of(sim, *i)) continue;
    int fired = own->surface < 0 ? sim->transition.fired[*i] : 0;
    double to = at_rest ? 0 : fired ? -fired : *piece(sim, *i);
    changed |= to != *piece(sim, *i);
    *piece(sim, *i) = to;
  }
  if (changed) qd_solver_mode_changed(sim->solver);
  return changed;
}

void qd_pieces_set_touching(qdot_sim *sim, bool on) {
  if (sim->program->switches.count == 0) return;
  if (on) read_arguments(sim);
  QD_EACH(i, sim->solver->switches) {
    piece(sim, *i)[1] = on && (sim->transition.has_crossed[*i] || is_zero(sim, *i));
    if (!on) sim->transition.has_crossed[*i] = false;
  }
  qd_solver_mode_changed(sim->solver);
}

void qd_pieces_keep(qdot_sim *sim) {
  QD_EACH(i, sim->solver->switches) sim->state.switches[*i].kept_piece = *piece(sim, *i);
}

void qd_pieces_take_back(qdot_sim *sim) {
  QD_EACH(i, sim->solver->switches) {
    *piece(sim, *i) = sim->state.switches[*i].kept_piece;
    sim->transition.has_crossed[*i] = false;
  }
}

// On a surface that the motion slides along, the leader's guard is its share.
static void bound(qdot_sim *sim, int index) {
  qd_bounds *bounds = &sim->stretch.bounds[index];
  const qd_surface *surface = qd_surface_of(sim, index);
  *bounds = (qd_bounds){.low = -INFINITY, .high = INFINITY};
  if (surface && surface == &sim->solver->surfaces[surface->leader])
    *bounds = (qd_bounds){0, 1, .allowance = qd_drift(sim, 1)};
  if (surface) return;
  qd_piece_bounds(switch_of(sim, index), *piece(sim, index), &bounds->low, &bounds->high);
  bounds->allowance = drift(sim, index) + integration_error(sim, index);
}

void qd_pieces_bound(qdot_sim *sim) { QD_EACH(i, sim->solver->switches) bound(sim, *i); }

// ---- Sleep ----

static qd_ints switches_of(const qdot_program *program, int index) {
  const qd_switch_group *group = &program->switch_groups.at[index];
  return (qd_ints){(int *)group->switches, program->switch_templates.at[group->template].n_switches, 0};
}

// A switch that wakes has crossed nothing. Each round settles one more level of nested arguments.
static void wake(qdot_sim *sim, int group) {
  qd_ints switches = switches_of(sim->program, group);
  bool changed = false;
  QD_EACH(i, switches) changed |= sim->state.switches[*i].is_asleep;
  for (int round = 0; changed && round <= switches.count; round++) {
    qd_solver_read_group(sim->solver, group);
    changed = false;
    QD_EACH(i, switches) {
      if (!sim->state.switches[*i].is_asleep) continue;
      changed |= piece_at(sim, *i) != *piece(sim, *i);
      *piece(sim, *i) = sim->state.switches[*i].kept_piece = piece_at(sim, *i);
      sim->transition.has_crossed[*i] = false;
      bound(sim, *i);
      sim->stretch.bounds[*i].start = argument(sim, *i);
    }
  }
}

void qd_pieces_follow_groups(qdot_sim *sim, double t, const double *y) {
  qd_solver *solver = sim->solver;
  qd_solver_move(solver, t, y);
  QD_EACH(group, solver->switch_groups) wake(sim, *group);
  QD_EACH(i, solver->switches) sim->state.switches[*i].is_asleep = switch_of(sim, *i)->group >= 0;
  solver->switches.count = 0;
  QD_EACH(i, sim->program->lasting_switches) solver->switches.at[solver->switches.count++] = *i;
  QD_EACH(group, solver->switch_groups) {
    qd_ints switches = switches_of(sim->program, *group);
    QD_EACH(i, switches) {
      if (sim->state.switches[*i].is_asleep) solver->switches.at[solver->switches.count++] = *i;
      sim->state.switches[*i].is_asleep = false;
    }
  }
}
