// The least cost over several unknowns, with NLopt. The ranges are sampled first. From the guess and from the
// best sample follows a method that models the cost: BOBYQA, or COBYLA where there are conditions. The best
// trial is then refined by SLSQP along the conditions, and by Nelder-Mead, which kinks and holes do not stop.
// NLopt's variables are the unknowns' distances from their guesses, in units of their scales.
#include "studies/solve/inverse.h"

#include "core/linalg/vector.h"
#include "core/platform/library.h"

#include <math.h>
#include <nlopt.h>
#include <string.h>

// clang-format off
#define NLOPT_FUNCTIONS(X) \
  X(add_equality_mconstraint) X(add_inequality_mconstraint) X(create) X(destroy) X(force_stop) X(optimize) \
  X(set_initial_step1) X(set_lower_bounds) X(set_maxeval) X(set_min_objective) X(set_upper_bounds) \
  X(set_xtol_abs1) X(set_ftol_rel)
// clang-format on

enum { SAMPLES_EACH = 8, TRIALS_EACH = 300, MOST_RESTARTS = 8 }; // the first two for each unknown

// A trial as NLopt sees it: the scaled cost, then what each goal falls short by.
typedef struct {
  double u[QD_MOST_SOUGHT], values[1 + QD_MOST_CONDITIONS];
  bool is_valid, is_feasible;
  double cost, miss;
} trial;

typedef struct {
#define X(name) __typeof__(nlopt_##name) *(name);
  NLOPT_FUNCTIONS(X)
#undef X
  qd_inverse *p;
  nlopt_opt optimizer;
  bool has_barrier; // a trial that is not feasible counts as outside
  double low[QD_MOST_SOUGHT], high[QD_MOST_SOUGHT];
  double cost_scale, worst; // the largest scaled cost so far
  trial latest, best;
  bool has_latest, has_slopes;
  double *slopes; // [1 + goals][n] at the latest trial
} search;

static bool load_nlopt(search *s) {
  static const qd_library nlopt = {{QD_NLOPT_FILE}, "optimizing several names", "libnlopt0"};
#define X(name) QD_SYMBOL(nlopt_##name)
  return qd_library_load(&nlopt, (const qd_symbol[]){NLOPT_FUNCTIONS(X) NULL}, s, s->p->messages);
#undef X
}

// ---- Trials ----

static void place(const search *s, const double *u, double *x) {
  static const double on_bound = 1e-12;
  for (int j = 0; j < s->p->n; j++) {
    const qd_sought *sought = &s->p->sought[j];
    x[j] = sought->guess + u[j] * sought->scale;
    if (sought->has_range && u[j] < s->low[j] + on_bound) x[j] = sought->low;
    if (sought->has_range && u[j] > s->high[j] - on_bound) x[j] = sought->high;
  }
}

static bool is_better(const trial *a, const trial *b) {
  if (!a->is_valid || !b->is_valid) return a->is_valid;
  return a->is_feasible != b->is_feasible ? a->is_feasible
         : a->is_feasible                 ? a->cost < b->cost
                                          : a->miss < b->miss;
}

// A trial that is outside is worse than all before it, and misses every goal.
static trial run(search *s, const double *u) {
  qd_inverse *p = s->p;
  double x[QD_MOST_SOUGHT];
  place(s, u, x);
  trial t = {.is_valid = qd_try(p, x)};
  qd_vec_copy(p->n, u, t.u);
  if (p->failure != QDOT_OK && s->optimizer) s->force_stop(s->optimizer);
  if (t.is_valid) {
    t.cost = qd_cost(p);
    t.miss = qd_miss(p);
    t.is_feasible = t.miss <= p->precision;
    for (int i = 0; i < p->goals.count; i++) // a count of 2 is not above 2
      if (p->goals.at[i].relation == QD_IS_ABOVE && qd_margin(p, &p->goals.at[i]) == 0) t.is_feasible = false;
    if (s->cost_scale == 0) s->cost_scale = t.cost != 0 ? fabs(t.cost) : 1;
    s->worst = fmax(s->worst, t.cost / s->cost_scale);
  }
  t.values[0] = t.is_valid ? t.cost / s->cost_scale : s->worst + 1;
  for (int i = 0; i < p->goals.count; i++)
    t.values[1 + i] = t.is_valid ? -qd_margin(p, &p->goals.at[i]) / p->goals.at[i].scale : 1;
  if (is_better(&t, &s->best)) s->best = t;
  return t;
}

// Central differences, or one-sided ones at a bound or a hole.
static void find_slopes(search *s) {
  int n = s->p->n;
  double step = sqrt(s->p->precision), u[QD_MOST_SOUGHT];
  qd_vec_copy(n, s->latest.u, u);
  for (int j = 0; j < n; j++) {
    trial sides[2];
    for (int k = 0; k < 2; k++) {
      u[j] = fmin(fmax(s->latest.u[j] + (k ? step : -step), s->low[j]), s->high[j]);
      sides[k] = run(s, u);
      if (!sides[k].is_valid) sides[k] = s->latest;
    }
    u[j] = s->latest.u[j];
    double width = sides[1].u[j] - sides[0].u[j];
    for (int i = 0; i <= s->p->goals.count; i++)
      s->slopes[i * n + j] = width > 0 ? (sides[1].values[i] - sides[0].values[i]) / width : 0;
  }
  s->has_slopes = true;
}

// NLopt asks for the cost and the goals of one point in turn.
static double value_at(search *s, const double *u, int index, double *gradient) {
  int n = s->p->n;
  if (!s->has_latest || memcmp(u, s->latest.u, (size_t)n * sizeof *u) != 0) {
    s->latest = run(s, u);
    s->has_latest = true;
    s->has_slopes = false;
  }
  if (gradient && !s->has_slopes) find_slopes(s);
  if (gradient) qd_vec_copy(n, &s->slopes[(size_t)index * n], gradient);
  return s->latest.values[index];
}

static double cost_at(unsigned n, const double *u, double *gradient, void *context) {
  (void)n;
  search *s = context;
  double cost = value_at(s, u, 0, gradient);
  return s->has_barrier && !s->latest.is_feasible ? INFINITY : cost;
}

static void goals_at(search *s, bool equalities, const double *u, double *values, double *gradients) {
  for (int i = 0, next = 0; i < s->p->goals.count; i++) {
    if ((s->p->goals.at[i].relation == QD_IS_EQUAL) != equalities) continue;
    values[next] = value_at(s, u, 1 + i, gradients ? &gradients[(size_t)next * s->p->n] : NULL);
    next++;
  }
}

static void equalities_at(unsigned m, double *values, unsigned n, const double *u, double *gradients,
                          void *context) {
  (void)m, (void)n;
  goals_at(context, true, u, values, gradients);
}

static void inequalities_at(unsigned m, double *values, unsigned n, const double *u, double *gradients,
                            void *context) {
  (void)m, (void)n;
  goals_at(context, false, u, values, gradients);
}

// ---- Descents ----

// Whatever NLopt makes of it, the best trial is on record.
static void descend(search *s, nlopt_algorithm method, const double *start, double first_step,
                    double last_step) {
  qd_inverse *p = s->p;
  if (p->failure != QDOT_OK) return;
  double u[QD_MOST_SOUGHT], cost = 0;
  qd_vec_copy(p->n, start, u);
  nlopt_opt optimizer = s->optimizer = s->create(method, (unsigned)p->n);
  s->has_barrier = method == NLOPT_LN_NELDERMEAD;
  unsigned equalities = (unsigned)p->n_equalities,
           inequalities = s->has_barrier ? 0 : (unsigned)p->goals.count - equalities;
  bool is_ready = optimizer && s->set_min_objective(optimizer, cost_at, s) > 0 &&
                  s->set_lower_bounds(optimizer, s->low) > 0 && s->set_upper_bounds(optimizer, s->high) > 0 &&
                  s->set_initial_step1(optimizer, first_step) > 0 &&
                  s->set_xtol_abs1(optimizer, last_step) > 0 &&
                  s->set_maxeval(optimizer, TRIALS_EACH * p->n) > 0 &&
                  s->set_ftol_rel(optimizer, s->has_barrier ? p->precision / 10 : 0) > 0 &&
                  s->add_equality_mconstraint(optimizer, equalities, equalities_at, s, NULL) > 0 &&
                  s->add_inequality_mconstraint(optimizer, inequalities, inequalities_at, s, NULL) > 0;
  if (!is_ready || s->optimize(optimizer, u, &cost) == NLOPT_OUT_OF_MEMORY) p->failure = QDOT_NO_MEMORY;
  s->destroy(optimizer);
  s->optimizer = NULL;
}

// Without ranges there is nowhere to sample, unless the guess is outside.
static void sample(search *s) {
  qd_inverse *p = s->p;
  bool has_ranges = true;
  for (int j = 0; j < p->n; j++) has_ranges &= p->sought[j].has_range;
  for (int k = 0; k < SAMPLES_EACH * p->n * (s->best.is_valid ? has_ranges : SAMPLES_EACH); k++) {
    double u[QD_MOST_SOUGHT];
    qd_spread_point(p, k, u);
    for (int j = 0; j < p->n; j++) u[j] = (u[j] - p->sought[j].guess) / p->sought[j].scale;
    run(s, u);
  }
}

// Returns whether the last restart gained nothing.
static bool refine(search *s) {
  static const double wide = 0.05, narrow = 1e-4, worthwhile = 1e-7;
  double finest = fmax(1e-8, s->p->precision); // a shorter move is lost in the error of a trial
  for (int restart = 0; restart < MOST_RESTARTS; restart++) {
    trial before = s->best;
    if (s->p->goals.count > 0) {
      descend(s, NLOPT_LD_SLSQP, s->best.u, wide, finest);
      descend(s, NLOPT_LN_COBYLA, s->best.u, restart > 0 ? wide : narrow, finest);
    }
    if (s->p->n_equalities == 0 && s->best.is_feasible)
      descend(s, NLOPT_LN_NELDERMEAD, s->best.u, restart > 0 ? wide : narrow, finest);
    if (before.is_feasible == s->best.is_feasible &&
        before.cost - s->best.cost <= worthwhile * fmax(fabs(before.cost), worthwhile * s->cost_scale))
      return true;
  }
  return false;
}

qd_search_end qd_search_optimum(qd_inverse *p, double *x) {
  static const double first_step = 0.15, rough_step = 1e-3, last_step = 1e-5;
  search *s = QD_NEW(p->arena, search, 1);
  s->p = p;
  s->slopes = QD_NEW(p->arena, double, (1 + p->goals.count) * p->n);
  if (!load_nlopt(s)) {
    p->failure = QDOT_BAD_MODEL;
    return QD_NOT_FOUND;
  }
  for (int j = 0; j < p->n; j++) {
    const qd_sought *sought = &p->sought[j];
    s->low[j] = fmax((sought->low - sought->guess) / sought->scale, -qd_farthest);
    s->high[j] = fmin((sought->high - sought->guess) / sought->scale, qd_farthest);
  }
  trial guess = run(s, (double[QD_MOST_SOUGHT]){0});
  sample(s);
  if (!s->best.is_valid) return QD_NOT_FOUND;
  nlopt_algorithm method = p->goals.count > 0 ? NLOPT_LN_COBYLA : NLOPT_LN_BOBYQA;
  bool guess_is_rival = guess.is_valid && is_better(&s->best, &guess);
  descend(s, method, s->best.u, first_step, guess_is_rival ? rough_step : last_step);
  if (guess_is_rival) {
    // A restart costs BOBYQA its quadratic model, so the second descent goes on to its end.
    trial rough = s->best;
    bool goes_on = method == NLOPT_LN_BOBYQA;
    descend(s, method, guess.u, first_step, goes_on ? last_step : rough_step);
    if (!goes_on || !is_better(&s->best, &rough)) descend(s, method, s->best.u, rough_step, last_step);
  }
  bool has_settled = refine(s);
  place(s, s->best.u, x);
  if (!s->best.is_feasible) return QD_NOT_FOUND;
  for (int j = 0; j < p->n; j++)
    if (fabs(s->best.u[j]) > qd_farthest / 4) return QD_UNBOUNDED;
  if (!has_settled)
    qd_warning(p->messages, QD_NOWHERE,
               "the search was still gaining when it ended, so this may not be the optimum");
  return QD_FOUND;
}
