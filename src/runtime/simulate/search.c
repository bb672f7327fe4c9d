// Each guard is sampled over the whole step and replaced by a polynomial, so that a visit beyond a bound is
// found however short it is. Where a polynomial is not faithful enough to tell, the step is halved.
#include "runtime/simulate/sampler.h"

enum {
  MAX_DEPTH = 26,
  MAX_PIECES = 96,
  SHORTEST_PIECE = 1000,
  BLUR = 100
};                                                          // times the resolution; the tolerance
static const double least_filled = 0.99, overshoot = 1.002; // of a piece that ends at a fragile switch
static const double longest_polish = 1e-4;                  // of the way into the piece

typedef struct {
  double x;        // where in the piece it leaves, or -1
  double level;    // the bound that it leaves by
  double slope;    // there, by x
  int side;        // -1 or 1; 0 at a new extreme
  bool is_unclear; // the polynomial cannot tell
} exit_point;

struct qd_search {
  qd_sampler sampler; // the first node is the end of the piece before, in sim->guard
  exit_point *exits;  // by position in the list of watched
  double from, to;    // the piece
  bool has_fresh_sizes, is_last_try;
};

struct qd_search *qd_search_create(qd_arena *arena, const qdot_program *program) {
  struct qd_search *search = QD_NEW(arena, struct qd_search, 1);
  search->sampler = qd_sampler_create(arena, program);
  search->exits = QD_NEW(arena, exit_point, program->guards.end);
  return search;
}

static double time_at(const struct qd_search *search, double x) {
  return x >= 1 ? search->to : search->from + x * (search->to - search->from);
}

// The sizes date from the last switch. They are worked out again only where they could change a verdict.
static double noise_of(qdot_sim *sim, int guard, double magnitude) {
  struct qd_search *search = sim->search;
  double size = qd_guard_size(sim, guard);
  if (!search->has_fresh_sizes && (size == 0 || magnitude < qd_stale_size * size || search->is_last_try)) {
    qd_stepper_interpolate(sim->stepper, search->to, search->sampler.y);
    if (qd_solver_solve(sim->solver, search->to, search->sampler.y)) qd_solver_measure(sim->solver);
    search->has_fresh_sizes = true;
  }
  return qd_rounding * qd_max(qd_guard_size(sim, guard), magnitude);
}

static bool is_faithful(qdot_sim *sim, int guard, double error, double magnitude) {
  return error <= qd_drift(sim, magnitude) || error <= noise_of(sim, guard, magnitude) ||
         sim->search->is_last_try;
}

static bool is_switch(const qdot_sim *sim, int guard) { return guard < sim->program->guards.limits; }

// A row cannot cross at the start of a step: its mode was decided there, and would only be decided alike
// again.
static bool is_a_crossing(const qdot_sim *sim, int guard, double x) {
  double begin = sim->stepper->t_before;
  return x >= 0 && (is_switch(sim, guard) || time_at(sim->search, x) > begin + qd_time_resolution(begin));
}

// Where p falls below `bound`, for good and not by rounding. `start` may be a little below it already.
static exit_point find_exit(qdot_sim *sim, int guard, const qd_bernstein *p, double bound, double start,
                            double error, double magnitude) {
  exit_point exit = {.x = -1, .level = bound};
  double floor = qd_min(bound, start) - sim->stretch.bounds[guard].allowance;
  if (qd_bernstein_least(p) - QD_FIT_MARGIN * error >= floor) return exit;
  exit.is_unclear = !is_faithful(sim, guard, error, magnitude);
  if (exit.is_unclear || qd_bernstein_least(p) >= floor) return exit;
  floor -= error + noise_of(sim, guard, magnitude);
  if (p->b[QD_DEGREE] < floor && qd_bernstein_falls_once(p, bound))
    exit.x = qd_bernstein_first_below(p, bound, 0);
  if (!is_a_crossing(sim, guard, exit.x)) {
    double beyond = qd_bernstein_first_below(p, floor, 0);
    exit.x = beyond < 0 ? -1 : qd_bernstein_last_above(p, bound, beyond);
    // It has sat on its bound all along. A kink then belongs on its other side from the start.
    if (!is_a_crossing(sim, guard, exit.x)) {
      exit.x = beyond >= 0 && is_switch(sim, guard) ? 0 : beyond;
      return exit;
    }
  }
  qd_bernstein_value(p, exit.x, &exit.slope);
  return exit;
}

// The first peak above the record. The step is ended there, and the record is taken from its end.
static exit_point find_peak(qdot_sim *sim, int guard, const qd_bernstein *p, double error, double magnitude) {
  exit_point exit = {.x = -1};
  double record = sim->stretch.bounds[guard].high, unused = 0;
  qd_bernstein upside_down = qd_bernstein_negated(p);
  if (-qd_bernstein_least(&upside_down) + QD_FIT_MARGIN * error <= record) return exit;
  exit.is_unclear = !is_faithful(sim, guard, error, magnitude);
  if (exit.is_unclear) return exit;
  qd_bernstein slope = qd_bernstein_derivative(p), fall = qd_bernstein_negated(&slope);
  double x = 0, flat = qd_rounding * magnitude;
  for (int turn = 0; turn < QD_DEGREE / 2 && x >= 0; turn++) {
    x = qd_bernstein_first_below(&slope, -flat, x);
    if (x < 0) break;
    double height = qd_bernstein_value(p, x, &unused);
    if (height > record && height > record + noise_of(sim, guard, magnitude)) return (exit_point){.x = x};
    x = qd_bernstein_first_below(&fall, -flat, x);
  }
  return exit;
}

// What is undefined from the start is not watched.
QD_INLINE bool is_plainly_inside(const qdot_sim *sim, int guard, double *magnitude) {
  const qd_sampler *sampler = &sim->search->sampler;
  qd_pack first = sampler->samples[guard], second = sampler->samples[sampler->n_guards + guard];
  double least = qd_min(qd_pack_least(qd_pack_min(first, second)), sim->stretch.guards[guard]);
  double most = qd_max(qd_pack_largest(qd_pack_max(first, second)), sim->stretch.guards[guard]);
  const qd_bounds *bounds = &sim->stretch.bounds[guard];
  *magnitude = isfinite(qd_pack_sum(first + second)) ? qd_max(most, -least) : NAN;
  if (!isfinite(sim->stretch.guards[guard])) return true;
  if (isnan(*magnitude)) return sim->search->is_last_try;
  return qd_is_plainly_inside(qd_splat(least), qd_splat(most), qd_splat(bounds->low),
                              qd_splat(bounds->high))[0];
}

static exit_point examine(qdot_sim *sim, int guard, double magnitude) {
  if (isnan(magnitude)) return (exit_point){.x = -1, .is_unclear = true};
  const qd_bounds *bounds = &sim->stretch.bounds[guard];
  double values[QD_NODES] = {sim->stretch.guards[guard]}, error = 0;
#pragma GCC unroll 8
  for (int node = 1; node < QD_NODES; node++) values[node] = qd_sample(&sim->search->sampler, node, guard);
  qd_bernstein p = qd_bernstein_fit(values, &error);
  if (guard >= sim->program->guards.extremes && guard < sim->program->guards.interactions)
    return find_peak(sim, guard, &p, error, magnitude);
  exit_point below = {.x = -1}, above = {.x = -1};
  if (bounds->low > -INFINITY)
    below = find_exit(sim, guard, &p, bounds->low, bounds->start, error, magnitude);
  below.side = -1;
  if (bounds->high == INFINITY || below.is_unclear) return below;
  p = qd_bernstein_negated(&p);
  above = find_exit(sim, guard, &p, -bounds->high, -bounds->start, error, magnitude);
  above = (exit_point){above.x, -above.level, -above.slope, 1, above.is_unclear};
  return below.x < 0 || above.is_unclear || (above.x >= 0 && above.x < below.x) ? above : below;
}

// One step of Newton's method on the guard itself removes the polynomial's error.
static double polish(qdot_sim *sim, int guard, const exit_point *exit) {
  double t = time_at(sim->search, exit->x);
  if (exit->slope == 0 || !qd_sampler_take_one(&sim->search->sampler, sim, t)) return t;
  double shift = (exit->level - sim->search->sampler.guards[guard]) / exit->slope;
  return fabs(shift) < longest_polish * exit->x ? time_at(sim->search, exit->x + shift) : t;
}

QD_INLINE void fire(qdot_sim *sim, int first) {
  const struct qd_search *search = sim->search;
  const exit_point *exits = search->exits;
  double spread = qd_law_slack + qd_time_resolution(search->to) / (search->to - search->from);
  qd_fire(sim, sim->stretch.watched.at[first], exits[first].side);
  for (int i = 0; i < sim->stretch.watched.count; i++) {
    int guard = sim->stretch.watched.at[i];
    bool fires = exits[i].x >= 0 && exits[i].x <= exits[first].x + spread && exits[i].side != 0;
    if (fires && i != first) qd_fire(sim, guard, exits[i].side);
    if (!is_switch(sim, guard)) continue;
    qd_pack start = qd_splat(sim->stretch.guards[guard]);
    const qd_pack *samples = search->sampler.samples + guard;
    double rise = qd_pack_largest(
        qd_pack_max(qd_pack_abs(samples[0] - start), qd_pack_abs(samples[search->sampler.n_guards] - start)));
    sim->transition.blur[guard] = rise * (spread + (fires ? BLUR * sim->options.tolerance : 0));
  }
  sim->stretch.end = polish(sim, sim->stretch.watched.at[first], &exits[first]);
  sim->stretch.kind = QD_END_SWITCH;
}

typedef enum { PIECE_QUIET, PIECE_FIRED, PIECE_UNCLEAR, PIECE_CUT } verdict;

// Beyond a switch whose held side is undefined there, the other guards are no longer smooth, and their
// samples may hide what comes before it. The piece then ends just after that switch.
static bool cut_at_switch(qdot_sim *sim, int first) {
  struct qd_search *search = sim->search;
  double x = search->exits[first].x, to = time_at(search, overshoot * x);
  if (!sim->program->has_fragile_pieces || !is_switch(sim, sim->stretch.watched.at[first]) ||
      x >= least_filled || search->is_last_try ||
      to - search->from <= SHORTEST_PIECE * qd_time_resolution(to))
    return false;
  search->to = to;
  return true;
}

QD_VECTORIZED static verdict search_piece(qdot_sim *sim) {
  struct qd_search *search = sim->search;
  search->has_fresh_sizes = false;
  int first = -1;
  for (int i = 0; i < sim->stretch.watched.count; i++) {
    double magnitude = 0;
    search->exits[i].x = -1;
    if (is_plainly_inside(sim, sim->stretch.watched.at[i], &magnitude)) continue;
    exit_point exit = search->exits[i] = examine(sim, sim->stretch.watched.at[i], magnitude);
    if (exit.is_unclear) return PIECE_UNCLEAR;
    if (exit.x >= 0 && (first < 0 || exit.x < search->exits[first].x)) first = i;
  }
  if (first >= 0 && cut_at_switch(sim, first)) return PIECE_CUT;
  if (first >= 0) {
    fire(sim, first);
    return PIECE_FIRED;
  }
  QD_EACH(guard, sim->stretch.watched)
  sim->stretch.guards[*guard] = qd_sample(&search->sampler, QD_DEGREE, *guard);
  return PIECE_QUIET;
}

bool qd_search_step(qdot_sim *sim, bool may_miss) {
  struct qd_search *search = sim->search;
  double begin = sim->stepper->t_before, end = sim->stepper->t, width = end - begin;
  sim->stretch.end = end;
  sim->stretch.kind = QD_END_STEP;
  if (sim->stretch.watched.count == 0) return true;
  search->from = begin;
  for (int pieces = 0, depth = 0; search->from < end; pieces++) {
    search->to = search->from + width + width / SHORTEST_PIECE >= end ? end : search->from + width;
    search->is_last_try = depth >= MAX_DEPTH || width <= SHORTEST_PIECE * qd_time_resolution(end);
    verdict found = PIECE_UNCLEAR;
    if (!may_miss || width <= SHORTEST_PIECE * qd_time_resolution(end) ||
        !qd_piece_may_miss_crossing(sim, search->from, search->to)) {
      if (!qd_sampler_take(&search->sampler, sim, search->from, search->to)) return false;
      found = search_piece(sim);
    }
    if (found == PIECE_FIRED) break;
    if (found == PIECE_CUT) width = search->to - search->from;
    if (found == PIECE_CUT) continue;
    bool grows = found == PIECE_QUIET && pieces % 2 == 0 && depth > 0;
    depth += found == PIECE_UNCLEAR ? 1 : -grows;
    width *= found == PIECE_UNCLEAR ? 0.5 : 1 + grows;
    if (found == PIECE_UNCLEAR) continue;
    search->from = search->to;
    // The guards change far faster than the state: stop here, so that the caller is not kept waiting.
    if (pieces >= MAX_PIECES && search->from < end) {
      sim->stretch.end = search->from;
      sim->stretch.kind = QD_END_SWITCH;
      sim->run->step_cap = search->from - begin;
      break;
    }
  }
  return true;
}
