// The first orbit. Newton's method is tried whenever a run nearly repeats, and its orbit is taken if the run
// is evidently settling on it. If the run settles on none, any orbit near its end or its start will do.
#include "studies/periodic/shooting.h"

enum { FIRST_PERIODS = 4, MOST_PERIODS = 1024, FIRST_STEPS = 64, MOST_STEPS = 1 << 17, SPREAD_NODES = 8 };
static const double nearly = 0.05, exactly = 2e-3; // a run's miss
static const double close_by = 0.04;               // an orbit's distance from the run, in its metric
static const double dead = 1e-3;                   // its swing, over the guess's
static const double most_work = 4e5;               // steps of the run, each weighed by its cost

typedef struct {
  qd_shooter *s;
  qd_lookout *lookout;
  qd_station *found;
  bool found_rest, rest_is_stable;
  double least_error;
} search;

// ---- Guesses ----

// By whole turns, so that an angle that only swings does so about its value at the start.
static void turn_home(qd_shooter *s, qd_station *at, const double *size) {
  qd_orbit_view orbit = qd_orbit_of(s, at);
  double *middle = QD_NEW(at->arena, double, s->n), *shift = QD_NEW(at->arena, double, s->n);
  for (int i = 0; i < s->n; i++) middle[i] = (s->seen.high[i] + s->seen.low[i]) / 2 - s->origin[i];
  qd_shifts_reduce(s->shifts, middle);
  for (int i = 0; i < s->n; i++) middle[i] *= orbit.gain[i] == 0;
  if (qd_shifts_explain(s->shifts, 0, middle, size, shift)) qd_orbit_shift(s, at, -1, shift);
}

// One node at a state of the run, shifted back to the first period.
static qd_station *guess_at(qd_shooter *s, const qd_checkpoint *from, double period) {
  qd_station *at = qd_orbit_create(s, 1);
  qd_orbit_view orbit = qd_orbit_of(s, at);
  double *y = QD_NEW(at->arena, double, s->n), *change = QD_NEW(at->arena, double, s->n),
         *size = QD_NEW(at->arena, double, s->n);
  qd_floor_sizes(s, s->peak, qd_shared_rounding, size);
  for (int i = 0; i < s->n; i++) change[i] = from->y[i] - s->origin[i];
  bool is_sound = qd_shifts_explain(s->shifts, s->is_driven ? period * round(from->t / period) : from->t,
                                    change, size, y);
  for (int i = 0; i < s->n; i++) y[i] = from->y[i] - y[i];
  *orbit.nodes = (qd_nodes){1, {0, 1}, .period = period};
  if (!s->is_driven) at->x[at->n - 2] = period;
  qd_set_node(s, at, 0, y, from->block);
  s->least_period = period / 3;
  qd_sighting_clear(s);
  if (is_sound && qd_begin_at_node(s, at, 0) && qd_segment_run(s, period)) {
    for (int i = 0; i < s->n; i++) {
      change[i] = s->y[i] - y[i];
      orbit.peak[i] = fmax(s->seen.high[i], -s->seen.low[i]);
      orbit.swing[i] = fmax(s->seen.high[i] - s->seen.low[i] - fabs(change[i]), 0);
    }
    qd_floor_sizes(s, orbit.peak, qd_shared_rounding, size);
    qd_shifts_explain(s->shifts, period, change, size, orbit.gain);
    qd_shifts_reduce(s->shifts, orbit.gain);
    turn_home(s, at, size);
  }
  qd_orbit_rescale(s, at, false);
  return at;
}

// Every node at the guess's first: a run from near a very unstable orbit says less of it than that.
static qd_station *spread(qd_shooter *s, const qd_station *guess, const qd_checkpoint *from, int n_nodes) {
  qd_station *at = qd_orbit_create(s, n_nodes);
  qd_orbit_view orbit = qd_orbit_of(s, at);
  orbit.nodes->period = qd_orbit_of(s, guess).nodes->period;
  qd_node_state(s, guess, 0, s->y);
  for (int node = 0; node <= n_nodes; node++) orbit.nodes->phase[node] = (double)node / n_nodes;
  for (int node = 0; node < n_nodes; node++) qd_set_node(s, at, node, s->y, from->block);
  qd_orbit_rescale(s, at, false);
  if (!qd_shoot(s, at, false)) return at;
  qd_orbit_rescale(s, at, false);
  if (qd_shoot(s, at, true)) qd_orbit_assess(s, at);
  return at;
}

// ---- Newton's method ----

static void replace(qd_station **at, qd_station *other) {
  if (!other) return;
  qd_station_free(*at);
  *at = other;
}

// With the state held, so that of a family of orbits the one through that state is found.
static void fit_period(qd_shooter *s, qd_station *at) {
  double *period = &at->x[at->n - 2], most = nearly; // of a change, which must fall fast
  while (most > s->options.tolerance && qd_shoot(s, at, true)) {
    double along = 0, square = 0;
    for (int i = 0; i < at->rows; i++) {
      double slope = QD_ROW(at->jacobian, i, at->n)[at->n - 2] / at->row_scale[i];
      along += slope * at->residual[i] / at->row_scale[i];
      square += slope * slope;
    }
    if (!(fabs(along) < most * square * *period)) return;
    most = fabs(along) / square / *period / 8;
    *period -= along / square;
  }
}

// The scales of a guess may be far from those of its orbit, so it is solved for again in its own.
static bool solve(search *h, qd_station **at) {
  qd_shooter *s = h->s;
  if (!s->is_driven) fit_period(s, *at);
  bool is_solved = qd_correct(&s->family, at, NULL, true);
  if ((*at)->has_jacobian) h->least_error = fmin(h->least_error, (*at)->error);
  if (!is_solved) return false;
  qd_orbit_rescale(s, *at, false);
  const qd_nodes *nodes = qd_orbit_of(s, *at).nodes;
  int wanted = qd_nodes_wanted(s, *at);
  if (nodes->is_crowded || wanted != nodes->n_nodes) replace(at, qd_orbit_rearrange(s, *at, wanted));
  return qd_correct(&s->family, at, NULL, true);
}

static double liveliness_of(const qd_shooter *s, const qd_station *at) {
  return qd_liveliness(s, qd_orbit_of(s, at).swing, qd_orbit_of(s, at).peak);
}

// Sets h->found to an orbit that is no state of rest, and *distance to how far it is from the guess.
static bool try_guess(search *h, const qd_station *guess, int n_nodes, double *distance) {
  qd_shooter *s = h->s;
  qd_station *at = n_nodes == qd_orbit_of(s, guess).nodes->n_nodes && n_nodes > 1
                       ? qd_station_copy(&s->family, guess)
                       : qd_orbit_rearrange(s, guess, n_nodes);
  if (!at) return false;
  qd_station *before = qd_station_copy(&s->family, at);
  double liveliness = liveliness_of(s, guess);
  bool is_solved = solve(h, &at);
  bool is_rest = at->has_jacobian && liveliness_of(s, at) <= dead * liveliness &&
                 (is_solved || !s->is_driven) &&
                 (!s->is_driven || liveliness_of(s, at) <= dead * dead * liveliness);
  *distance =
      at->n == before->n && qd_orbit_of(s, at).nodes->phase[0] == qd_orbit_of(s, before).nodes->phase[0]
          ? qd_distance_at(at, at->x, before->x)
          : INFINITY;
  qd_station_free(before);
  if (is_rest && !(s->is_driven && s->options.here)) {
    h->found_rest = true;
    h->rest_is_stable = is_solved && at->n_unstable == 0;
    is_solved = false;
  }
  replace(is_solved ? &h->found : &at, is_solved ? at : NULL);
  if (!is_solved) qd_station_free(at);
  return is_solved;
}

static bool try_anyhow(search *h, const qd_checkpoint *from, double period) {
  qd_shooter *s = h->s;
  double distance = 0;
  qd_station *guess = guess_at(s, from, period);
  bool has_spread = s->is_driven && SPREAD_NODES * s->unknowns.count <= QD_MOST_UNKNOWNS;
  qd_station *even = has_spread ? spread(s, guess, from, SPREAD_NODES) : NULL;
  if (even && even->n_values > 0 && qd_nodes_wanted(s, even) > SPREAD_NODES)
    replace(&even, spread(s, guess, from, qd_nodes_wanted(s, even)));
  int n_even = even ? qd_orbit_of(s, even).nodes->n_nodes : 0;
  bool even_first = even && even->n_values > 0 && cabs(even->values[0]) > 1 / dead;
  bool is_found = (even_first && try_guess(h, even, n_even, &distance)) ||
                  try_guess(h, guess, 1, &distance) ||
                  (!h->found_rest && SPREAD_NODES * s->unknowns.count <= QD_MOST_UNKNOWNS &&
                   try_guess(h, guess, SPREAD_NODES, &distance)) ||
                  (!h->found_rest && even && !even_first && try_guess(h, even, n_even, &distance));
  qd_station_free(guess);
  qd_station_free(even);
  return is_found;
}

static double least_miss(const qd_returns *r) {
  double least = INFINITY;
  for (int k = 0; k < r->count; k++) least = fmin(least, r->miss[k]);
  return least;
}

// With a section, the orbit that crosses it once is wanted even if the run settles on a longer one.
static bool try_returns(search *h, const qd_returns *r) {
  qd_shooter *s = h->s;
  double best = least_miss(r);
  for (int k = r->lap > 0 ? -1 : 0; k < r->count && best < nearly; k++) {
    if (k >= 0 && (r->miss[k] >= nearly || fabs(r->after[k] - r->lap) < nearly * r->lap ||
                   (r->lap > 0 && best > exactly)))
      continue;
    qd_station *guess = guess_at(s, &r->from, k < 0 ? r->lap : r->after[k]);
    double distance = 0;
    bool is_found = try_guess(h, guess, 1, &distance);
    qd_station_free(guess);
    if (is_found &&
        ((h->found->n_unstable == 0 && (distance < close_by || best < exactly)) || (k < 0 && best < exactly)))
      return true;
  }
  return false;
}

// The close returns come first: a rough one may be only half way round.
static bool try_all(search *h, const qd_returns *r) {
  if (r->lap > 0 && try_anyhow(h, &r->from, r->lap)) return true;
  for (int is_close = 1; is_close >= 0; is_close--)
    for (int k = 0; k < r->count; k++)
      if ((r->miss[k] < nearly) == is_close && try_anyhow(h, &r->from, r->after[k])) return true;
  return false;
}

// Whether a run from the first node, which is left in the checkpoint, is back after this time.
static bool is_back_after(qd_shooter *s, const qd_station *at, double time) {
  static const double same = 1e-5;
  qd_sighting_clear(s);
  if (!qd_begin_at_node(s, at, 0)) return false;
  qd_checkpoint_take(&s->checkpoint, s->sim);
  if (!qd_segment_run(s, qd_now(s->sim) + time)) return false;
  double *size = s->rate, *shift = s->arrival;
  qd_floor_sizes(s, qd_orbit_of(s, at).size, qd_shared_rounding, size);
  qd_vec_add(s->n, -1, s->checkpoint.y, s->y);
  bool is_back = qd_shifts_explain(s->shifts, time, s->y, size, shift);
  for (int i = 0; i < s->n; i++)
    is_back &= s->roles[i] > QD_TOGGLE || fabs(s->y[i] - shift[i]) <= same * size[i];
  return is_back;
}

// An orbit that is gone round several times closes too.
static void shorten(search *h) {
  for (int laps = QD_MOST_RETURNS; laps > 1; laps--) {
    double period = qd_orbit_of(h->s, h->found).nodes->period / laps, distance = 0;
    if (!is_back_after(h->s, h->found, period)) continue;
    qd_station *guess = guess_at(h->s, &h->s->checkpoint, period);
    try_guess(h, guess, 1, &distance);
    qd_station_free(guess);
  }
}

// ---- Failures ----

static qdot_status report_rest(const search *h) {
  const qd_shooter *s = h->s;
  qd_error(s->messages, QD_NOWHERE,
           "there is no periodic motion here: %s comes to rest, or to a steady motion",
           s->options.here ? "the search" : "a run from the start");
  qd_hint(
      s->messages,
      s->is_driven
          ? "with --here, rest counts as an orbit, and has multipliers; a start further out may keep moving"
          : "a start further out may keep moving; `qdot modes` tells how it dies away");
  return QDOT_NO_SOLUTION;
}

static qdot_status report_failure(const search *h, const qd_returns *r, const char *trouble) {
  const qd_shooter *s = h->s;
  int repeats = s->is_driven && !s->options.here && !trouble ? qd_lookout_repeats(h->lookout) : 0;
  if (s->family.failure != QDOT_OK) return s->family.failure;
  if (repeats > 1) {
    qd_error(s->messages, QD_NOWHERE,
             "no motion of this period was found; a run from the start repeats after %d of them", repeats);
    qd_hint(s->messages, "try --period \"%d*(%s)\"%s", repeats, s->options.period,
            h->found_rest ? ", or --here for the multipliers of rest" : "");
    return QDOT_NO_SOLUTION;
  }
  if (r->is_at_rest || (h->found_rest && !trouble && (h->rest_is_stable || !s->is_driven)))
    return report_rest(h);
  if (trouble)
    qd_error(s->messages, QD_NOWHERE,
             "no periodic motion was found, and a run from the start does not settle: %s", trouble);
  else if (h->found_rest)
    qd_error(s->messages, QD_NOWHERE,
             "the only motion of this period that was found is rest, which is unstable");
  else if (isinf(h->least_error))
    qd_error(
        s->messages, QD_NOWHERE,
        "no periodic motion was found: a run from the start does not come back near any state of its own");
  else
    qd_error(s->messages, QD_NOWHERE,
             "no periodic motion was found: the nearest misses closing by %.2g of its size",
             h->least_error * s->options.tolerance);
  qd_hint(s->messages,
          s->options.here
              ? "set a start nearer to the orbit, or --follow it from a value at which it is stable; a "
                "steady spin needs its --period"
              : "the motion may be chaotic or have two frequencies, which lyapunov() and --rows-at show; "
                "with --here the search begins at the start itself");
  return QDOT_NO_SOLUTION;
}

// ---- The two searches ----

// The first pass of each length only measures the features.
static qdot_status search_here(search *h, const qd_returns **returns) {
  qd_shooter *s = h->s;
  const qd_returns *r = NULL;
  bool was_back = false; // but only roughly, which gets one longer run
  for (int64_t steps = FIRST_STEPS; steps <= MOST_STEPS / 4; steps *= 2) {
    for (int pass = s->is_driven; pass < 2; pass++) {
      QD_TRY(qd_lookout_start(h->lookout, s->messages));
      r = *returns = qd_lookout_run(h->lookout, s->is_driven ? 1 : steps, true);
    }
    bool is_back = r->count > (s->options.section ? 1 : 0);
    if (s->is_driven || r->has_failed || r->is_at_rest || r->lap > 0 ||
        (is_back && (was_back || least_miss(r) < nearly)))
      break;
    was_back = is_back;
  }
  qd_vec_zero(s->n, s->peak);
  qd_vec_zero(s->n, s->swing);
  if (s->is_driven ? try_anyhow(h, &r->from, qd_given_period(s)) : try_all(h, r)) return QDOT_OK;
  return QDOT_NO_SOLUTION;
}

static bool search_settled(search *h, const qd_returns **returns, const char **trouble) {
  qd_shooter *s = h->s;
  const qd_returns *r = NULL;
  for (int64_t length = s->is_driven ? FIRST_PERIODS : FIRST_STEPS;
       length <= (s->is_driven ? MOST_PERIODS : MOST_STEPS); length *= 2) {
    r = *returns = qd_lookout_run(h->lookout, length, false);
    if (r->has_failed)
      *trouble = qd_format(s->arena, "%s", qd_last_trouble(s) ? qd_last_trouble(s) : "it fails");
    if (r->has_failed || r->is_at_rest) return false;
    if (qd_lookout_pause(h->lookout) > most_work) break;
    if (try_returns(h, r)) return true;
    if (h->found_rest && h->rest_is_stable && s->program->is_linear) return false;
    if (!qd_lookout_go_on(h->lookout)) return false;
  }
  h->found_rest = false;
  if (!try_all(h, r)) return false;
  if (h->found->n_unstable == 0 && h->found->n_values > 0 &&
      cabs(h->found->values[0]) > 1 - s->family.neutral) {
    qd_warning(s->messages, QD_NOWHERE,
               "a run from the start does not repeat; this is another motion, which does");
    qd_hint(s->messages, "the run may have two frequencies, which --rows-at shows");
  }
  return true;
}

static qdot_status check_period(qd_shooter *s) {
  double period = qd_given_period(s);
  qd_vec_zero(s->n, s->y);
  if (!(period > 0 && isfinite(period))) {
    qd_error(s->messages, QD_NOWHERE, "the period must be above zero, not %g", period);
    return QDOT_BAD_ARGUMENT;
  }
  bool ticks_fit = qd_clocks_fit(s, period);
  if (ticks_fit && qd_shifts_adjust(s->shifts, period, s->y)) return QDOT_OK;
  qd_error(s->messages, QD_NOWHERE, "the model does not repeat after the period %.10g: %s", period,
           ticks_fit ? "its forces are not the same again" : "that is no whole number of its clock's ticks");
  qd_hint(
      s->messages,
      "the period must be a whole multiple of that of every drive; write it in the params, as in \"2*pi/w\"");
  return QDOT_BAD_ARGUMENT;
}

qdot_status qd_find_first_orbit(qd_shooter *s, qd_station **orbit) {
  if (s->is_driven) QD_TRY(check_period(s));
  search h = {s, qd_lookout_create(s), .least_error = INFINITY};
  const qd_returns *r = NULL, *other = NULL;
  const char *trouble = NULL;
  QD_TRY(qd_lookout_start(h.lookout, s->messages));
  bool is_found = s->options.here ? search_here(&h, &r) == QDOT_OK : search_settled(&h, &r, &trouble);
  if (!is_found && trouble && s->family.failure == QDOT_OK) is_found = search_here(&h, &other) == QDOT_OK;
  if (!is_found) return report_failure(&h, r, trouble);
  if (!s->is_driven) shorten(&h);
  *orbit = h.found;
  s->began_at_rest = liveliness_of(s, h.found) == 0;
  s->least_period = 0;
  s->first_period = qd_orbit_of(s, h.found).nodes->period;
  if (!s->began_at_rest) qd_vec_zero(s->n, s->swing);
  qd_orbit_rescale(s, h.found, true);
  return QDOT_OK;
}
