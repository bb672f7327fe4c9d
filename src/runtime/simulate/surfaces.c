// Where both sides of a switch drive the motion towards it, the motion slides along its surface.
//
// The jump is in the first derivative of the switch's argument, as under a relay, or in the second, as at a
// detent. In the second case the motion swings across the surface, and slides once the swings are below the
// tolerance.
#include "core/base/random.h"
#include "runtime/simulate/sim.h"

enum { DIRECTIONS = 3 };

struct qd_surfaces {
  double *slopes;    // [DIRECTIONS][surfaces] along directions taken at random
  double *arguments; // [switches]
  double *rate[2];   // [n_y] below and above a surface
  bool *is_examined; // [surfaces] in this transition
};

struct qd_surfaces *qd_surfaces_create(qd_arena *arena, const qdot_program *program) {
  struct qd_surfaces *s = QD_NEW(arena, struct qd_surfaces, 1);
  if (program->surfaces.count == 0) return s;
  *s = (struct qd_surfaces){QD_NEW(arena, double, DIRECTIONS * program->surfaces.count),
                            QD_NEW(arena, double, program->switches.count),
                            {QD_NEW(arena, double, program->n_y), QD_NEW(arena, double, program->n_y)},
                            QD_NEW(arena, bool, program->surfaces.count)};
  return s;
}

const qd_surface *qd_surface_of(const qdot_sim *sim, int index) {
  for (int k = 0; k < sim->run->n_surfaces; k++)
    if (sim->solver->surfaces[k].index == index) return &sim->solver->surfaces[k];
  return NULL;
}

static const qd_switch *switch_of(const qdot_sim *sim, int index) {
  return &sim->program->switches.at[index];
}

// The switches that have a surface, and are awake.
#define EACH_WITH_SURFACE(i, sim) QD_EACH(i, (sim)->solver->switches) if (switch_of(sim, *(i))->surface >= 0)

static qd_surface_values values_of(const qdot_sim *sim, int index) {
  return ((const qd_surface_values *)sim->solver->outputs[QD_K_SURFACES])[switch_of(sim, index)->surface];
}

// ---- Which switches lie on one surface ----

// Each variable moves by about its largest size so far. Two surfaces are one if their slopes are in
// proportion.
static void measure_slopes(qdot_sim *sim, int n_directions) {
  const qdot_program *program = sim->program;
  double *direction = qd_solver_variables(sim->solver, QD_LOCAL) + program->locals.direction;
  uint64_t seed = 1;
  for (int d = 0; d < n_directions; d++) {
    for (int i = 0; i <= program->n_y; i++) {
      double scale =
          i == 0 ? sim->solver->last_step : qd_max(fabs(sim->solver->y[i - 1]), sim->stepper->scale[i - 1]);
      direction[i] = qd_random(&seed, 0.5, 1.5) * (qd_random_bits(&seed) & 1 ? 1 : -1) *
                     (scale > 0 || n_directions == 1 ? scale : 1);
    }
    qd_solver_run_on_surface(sim->solver, QD_K_SURFACES);
    EACH_WITH_SURFACE(i, sim)
    sim->surfaces->slopes[d * program->surfaces.count + switch_of(sim, *i)->surface] =
        values_of(sim, *i).slope;
  }
}

// The rise of one argument for a unit rise of another, or 0 if they are not in proportion.
static double proportion(const qdot_sim *sim, int index, int leader) {
  int count = sim->program->surfaces.count;
  const double *own = sim->surfaces->slopes + switch_of(sim, index)->surface,
               *other = sim->surfaces->slopes + switch_of(sim, leader)->surface;
  double ratio = own[0] / other[0];
  for (int d = 1; d < DIRECTIONS; d++)
    if (!(fabs(own[d * count] - ratio * other[d * count]) <= qd_located_slack * fabs(own[d * count])))
      return 0;
  return isfinite(ratio) ? ratio : 0;
}

// The piece above the bound that an argument is nearest to, and that bound.
static double upper_piece(const qdot_sim *sim, int index, double argument, double *level) {
  double low = 0, high = 0, piece = sim->solver->pieces[2 * index];
  qd_piece_bounds(switch_of(sim, index), piece, &low, &high);
  bool is_below = high - argument < argument - low;
  *level = is_below ? high : low;
  return switch_of(sim, index)->kind == QD_SWITCH_SIGN ? 1 : piece + is_below;
}

static qd_surface surface_for(const qdot_sim *sim, int index, int leader, double upper) {
  bool has_sign = switch_of(sim, index)->kind == QD_SWITCH_SIGN;
  qd_surface surface = {index, leader, 1, {has_sign ? -1 : upper - 1, upper}, .state = QD_HELD, .share = 0.5};
  double high = 0;
  qd_piece_bounds(switch_of(sim, index), upper, &surface.level, &high);
  return surface;
}

// A follower whose argument holds the leader's piece may lie the same way on both sides, so each side is
// looked at.
static void find_followers(qdot_sim *sim, qd_surface *leader, int side, const double *arguments) {
  qd_solver *solver = sim->solver;
  leader->state = side ? QD_FORWARD : QD_BACKWARD;
  qd_solver_mode_changed(solver);
  measure_slopes(sim, DIRECTIONS);
  EACH_WITH_SURFACE(i, sim) {
    qd_surface *follower = (qd_surface *)qd_surface_of(sim, *i);
    double ratio = proportion(sim, *i, leader->index), level = 0,
           upper = upper_piece(sim, *i, arguments[*i], &level);
    if (follower && (follower->leader != leader->leader || follower == leader)) continue;
    double apart = arguments[*i] - level - ratio * (arguments[leader->index] - leader->level);
    double error = qd_switch_error(sim, *i) + fabs(ratio) * qd_switch_error(sim, leader->index) * 2 +
                   qd_drift(sim, solver->outputs[QD_K_OTHER_SIZES][sim->program->sizes.guards + *i]);
    if (ratio == 0 || (!follower && !(fabs(apart) <= error))) continue;
    if (!follower) {
      follower = &solver->surfaces[sim->run->n_surfaces++];
      *follower = surface_for(sim, *i, leader->leader, upper);
      if (ratio < 0)
        *follower = (qd_surface){*i,    leader->leader, 1,  {follower->pieces[1], follower->pieces[0]},
                                 level, QD_HELD,        0.5};
    } else if (switch_of(sim, *i)->kind == QD_SWITCH_SIGN) {
      follower->pieces[side] = (ratio > 0) == side ? 1 : -1;
    }
  }
}

qd_surface *qd_surfaces_add(qdot_sim *sim, int index, double upper, const double *arguments) {
  qd_surface *leader = &sim->solver->surfaces[sim->run->n_surfaces];
  *leader = surface_for(sim, index, sim->run->n_surfaces++, upper);
  for (int side = 0; side < 2 && sim->program->surfaces.count > 1; side++)
    find_followers(sim, leader, side, arguments);
  leader->state = QD_HELD;
  qd_solver_mode_changed(sim->solver);
  return leader;
}

void qd_surfaces_release(qdot_sim *sim) {
  qd_surface *surfaces = sim->solver->surfaces;
  int count = 0;
  for (int k = 0, leader = -1; k < sim->run->n_surfaces; k++) {
    if (surfaces[k].leader == k) leader = surfaces[k].state == QD_HELD ? count : -1;
    if (leader < 0) sim->state.switches[surfaces[k].index].changed_at = qd_now(sim);
    if (leader < 0) continue;
    surfaces[count] = surfaces[k];
    surfaces[count++].leader = leader;
  }
  if (count == sim->run->n_surfaces) return;
  sim->run->n_surfaces = count;
  qd_solver_mode_changed(sim->solver);
}

// ---- At a transition ----

void qd_surfaces_classify(qdot_sim *sim) {
  qd_solver *solver = sim->solver;
  if (sim->program->surfaces.count == 0) return;
  memset(sim->surfaces->is_examined, 0, (size_t)sim->program->surfaces.count);
  solver->nudged.count = 0;
  if (sim->run->n_surfaces == 0) return;
  qd_solver_move(solver, qd_now(sim), sim->state.y);
  const double *arguments = qd_solver_run(solver, QD_K_GUARDS);
  qd_solver_run(solver, QD_K_SURFACES);
  bool has_left = false;
  for (qd_surface *own = solver->surfaces; own < solver->surfaces + sim->run->n_surfaces; own++) {
    qd_surface *leader = &solver->surfaces[own->leader];
    qd_surface_values values = values_of(sim, own->index);
    double size = qd_max(fabs(values.slope),
                         solver->outputs[QD_K_OTHER_SIZES][sim->program->sizes.guards + own->index]);
    double off = arguments[own->index] - own->level,
           rate = own == leader && own->order == 2 && sim->transition.has_jumped ? values.rate[0] : 0;
    bool is_off = fabs(off) > qd_drift(sim, size);
    if (own == leader) solver->nudged.at[solver->nudged.count++] = switch_of(sim, own->index)->variable;
    if (is_off || fabs(rate) > qd_rounding * values.size[0]) {
      leader->state = (is_off ? off : rate) > 0 ? QD_FORWARD : QD_BACKWARD;
      has_left = true;
    }
  }
  qd_solver_mode_changed(solver);
  if (has_left) qd_surfaces_release(sim);
  if (has_left) qd_pieces_follow(sim, false);
  for (int k = 0; k < sim->run->n_surfaces; k++) {
    signed char fired = sim->transition.fired[solver->surfaces[k].index];
    if (solver->surfaces[k].leader != k || !fired) continue;
    solver->surfaces[k].state = fired > 0 ? QD_FORWARD : QD_BACKWARD;
    sim->surfaces->is_examined[switch_of(sim, solver->surfaces[k].index)->surface] = true;
  }
}

static double rate_error(const qdot_sim *sim, qd_surface_values values, int order) {
  double in_time =
      order == 1 && isfinite(values.rate[1]) ? fabs(values.rate[1]) * qd_same_instant * qd_now(sim) : 0;
  return qd_redundant_slack * values.size[order - 1] + in_time;
}

static bool is_nil(const qdot_sim *sim, qd_surface_values values, int order) {
  return !(fabs(values.rate[order - 1]) > rate_error(sim, values, order));
}

// A swing at the speed v against the acceleration a goes v^2 / (2 a) far.
static bool is_small_swing(const qdot_sim *sim, int index, qd_surface_values values) {
  double size =
      qd_max(fabs(values.slope), sim->solver->outputs[QD_K_OTHER_SIZES][sim->program->sizes.guards + index]);
  return is_nil(sim, values, 1) ||
         values.rate[0] * values.rate[0] <= 2 * fabs(values.rate[1]) * sim->options.tolerance * size;
}

// Leaves y' on that side in the workspace.
static bool look_from(qdot_sim *sim, qd_surface *leader, int side, double t, const double *y,
                      qd_surface_values *values) {
  leader->state = side ? QD_FORWARD : QD_BACKWARD;
  qd_solver_mode_changed(sim->solver);
  if (!qd_solver_solve(sim->solver, t, y)) return false;
  qd_vec_copy(sim->program->n_y, sim->solver->rate, sim->surfaces->rate[side]);
  qd_solver_run(sim->solver, QD_K_SURFACES);
  *values = values_of(sim, leader->index);
  return true;
}

// `side` is the one that the switch is on, or 0 for its surface. Returns the one that it is to take.
static int choose_side(qdot_sim *sim, qd_surface *leader, int side, qd_surface_values here) {
  qd_surface_values below, above;
  if (!look_from(sim, leader, 0, qd_now(sim), sim->state.y, &below) ||
      !look_from(sim, leader, 1, qd_now(sim), sim->state.y, &above))
    return side != 0 ? side : here.rate[0] < 0 ? -1 : 1;
  bool jumps_at_once =
      fabs(above.rate[0] - below.rate[0]) > rate_error(sim, above, 1) + rate_error(sim, below, 1);
  int order = leader->order = jumps_at_once ? 1 : 2;
  double up = is_nil(sim, below, order) ? 0 : below.rate[order - 1],
         down = is_nil(sim, above, order) ? 0 : -above.rate[order - 1];
  bool is_close =
      order == 1 || (is_small_swing(sim, leader->index, below) && is_small_swing(sim, leader->index, above));
  leader->share = up / (up + down);
  if (up > 0 && down > 0 && is_close) return 0;
  if (order == 2 && !is_nil(sim, here, 1)) return here.rate[0] > 0 ? 1 : -1;
  // On its own side it rests, as max(x, 0) does below 0, but a switch in its argument has just crossed.
  if ((side > 0 ? down : up) == 0 && !is_nil(sim, here, 1)) side = 0;
  if (side == 0) side = (is_nil(sim, here, 1) ? here.rate[1] : here.rate[0]) < 0 ? -1 : 1;
  return (side > 0 ? down : up) > 0 ? -side : side;
}

// Returns whether the mode has changed.
static bool examine(qdot_sim *sim, int index) {
  qd_solver *solver = sim->solver;
  const double *arguments = sim->surfaces->arguments;
  double level = 0, upper = upper_piece(sim, index, arguments[index], &level),
         piece = solver->pieces[2 * index];
  if (!sim->transition.fired[index] && !(fabs(arguments[index] - level) <= qd_switch_error(sim, index)))
    return false;
  int side = switch_of(sim, index)->kind == QD_SWITCH_SIGN ? (int)piece : piece == upper ? 1 : -1;
  qd_surface_values here = values_of(sim, index);
  bool is_at_rest = is_nil(sim, here, 1) && is_nil(sim, here, 2);
  bool goes_on = side * here.rate[0] > 0 && !is_nil(sim, here, 1) &&
                 !(side * here.rate[1] < 0 && is_small_swing(sim, index, here));
  if (is_at_rest || goes_on || isnan(here.rate[0])) return false;

  sim->surfaces->is_examined[switch_of(sim, index)->surface] = true;
  qd_surface *leader = qd_surfaces_add(sim, index, upper, arguments);
  bool was_nudged = false;
  QD_EACH(variable, solver->nudged) was_nudged |= *variable == switch_of(sim, index)->variable;
  if (!was_nudged) solver->nudged.at[solver->nudged.count++] = switch_of(sim, index)->variable;
  int chosen = choose_side(sim, leader, side, here);
  leader->state = chosen == 0 ? QD_HELD : chosen > 0 ? QD_FORWARD : QD_BACKWARD;
  for (qd_surface *own = leader; own < solver->surfaces + sim->run->n_surfaces; own++) {
    sim->surfaces->is_examined[switch_of(sim, own->index)->surface] = true;
    sim->transition.has_jumped |= chosen != side && switch_of(sim, own->index)->shapes_rows;
    sim->transition.fired[own->index] = 0;
  }
  solver->nudged.count -= chosen != 0 && !was_nudged;
  qd_solver_mode_changed(solver);
  qd_surfaces_release(sim);
  if (chosen == 0) {
    double energy = qd_energy_at(sim, sim->state.y);
    if (qd_surfaces_project(sim, qd_now(sim), sim->state.y) && leader->order == 2)
      qd_book(sim, QD_INTEGRAL_DISSIPATED, energy - qd_energy_at(sim, sim->state.y));
  }
  return true;
}

bool qd_surfaces_examine(qdot_sim *sim) {
  const qdot_program *program = sim->program;
  if (program->surfaces.count == 0) return false;
  qd_surfaces_release(sim);
  if (!qd_solver_solve(sim->solver, qd_now(sim), sim->state.y)) return false;
  measure_slopes(sim, 1);
  if (sim->solver->n_sliding > 0) qd_solver_run(sim->solver, QD_K_SURFACES);
  const double *arguments = qd_solver_run(sim->solver, QD_K_GUARDS);
  QD_EACH(i, sim->solver->switches) sim->surfaces->arguments[*i] = arguments[*i];
  EACH_WITH_SURFACE(i, sim)
  if (!sim->surfaces->is_examined[switch_of(sim, *i)->surface] && !qd_surface_of(sim, *i) && examine(sim, *i))
    return true;
  return false;
}

void qd_surfaces_log(qdot_sim *sim) {
  EACH_WITH_SURFACE(i, sim) {
    const qd_surface *surface = qd_surface_of(sim, *i);
    bool leads = surface && surface == &sim->solver->surfaces[surface->leader],
         *is_announced = &sim->state.switches[*i].is_announced;
    if (leads != *is_announced) qd_sim_log(sim, leads ? QDOT_SLIDE : QDOT_LEAVE, switch_of(sim, *i)->label);
    *is_announced = leads;
  }
}

// ---- Back onto a surface ----

// The jump of the rates is the way in which the switch itself would move the state. Of the second order, that
// of the accelerations moves the velocities and the positions.
static bool project_onto(qdot_sim *sim, qd_surface *leader, double t, double *y) {
  qd_solver *solver = sim->solver;
  int n = sim->program->n, order = leader->order;
  qd_solver_move(solver, t, y);
  double off = qd_solver_run(solver, QD_K_GUARDS)[leader->index] - leader->level;
  qd_solver_run(solver, QD_K_SURFACES);
  qd_surface_values here = values_of(sim, leader->index), below, above;
  double speed = order == 2 ? here.rate[0] : 0,
         size = solver->outputs[QD_K_OTHER_SIZES][sim->program->sizes.guards + leader->index];
  if (fabs(off) <= qd_converged * size + qd_off_surface && fabs(speed) <= qd_converged * here.size[0])
    return false;
  bool is_known = look_from(sim, leader, 0, t, y, &below) && look_from(sim, leader, 1, t, y, &above);
  leader->state = QD_HELD;
  qd_solver_mode_changed(solver);
  double jump = is_known ? above.rate[order - 1] - below.rate[order - 1] : 0;
  if (!is_known || !(fabs(jump) > rate_error(sim, above, order))) return false;
  for (int i = 0; i < sim->program->first_integral; i++) {
    double change = (sim->surfaces->rate[1][i] - sim->surfaces->rate[0][i]) / jump;
    y[i] = qd_corrected(y[i], -change * (order == 1 ? off : speed));
    if (order == 2 && i >= n && i < 2 * n) y[i - n] = qd_corrected(y[i - n], -change * off);
  }
  return true;
}

bool qd_surfaces_project(qdot_sim *sim, double t, double *y) {
  bool changed = false;
  for (int k = 0; k < sim->run->n_surfaces; k++)
    if (sim->solver->surfaces[k].leader == k && sim->solver->surfaces[k].state == QD_HELD)
      changed |= project_onto(sim, &sim->solver->surfaces[k], t, y);
  return changed;
}
