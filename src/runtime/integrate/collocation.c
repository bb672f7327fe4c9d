// Collocation at eight Gauss points: of order 16 at the ends of a step, and 9 within it. Its stages are found
// by fixed-point iteration, all at once in the lanes of the processor, so a step of three times DOP853's
// length takes half as many evaluations in a row (Antoñana, Alberdi, Makazaga and Murua, 2022). A position is
// the double integral of its acceleration, which squares the rate of convergence for forces of position.
#include "runtime/integrate/control.h"
#include "runtime/integrate/iteration.h"

enum { SLOW_ITERATIONS = 11, ATTEMPTS = 3 };

static const double step_ratio = 2.5; // to the explicit step
// What the iteration leaves has a bias, so it follows a variable's size this far down.
static const double least_of_peak = 0.01;
static const double safety = 0.74;
// The polynomial's slope misses the rate by about d P8(2 x - 1), where d is the miss at an end. The integral
// of that stays under 0.016 h d, and the allowance is half the tolerance.
static const double error_per_defect = 0.008;
static const double least_true_error = 0.003; // smaller defects may be what the iteration left, or rounding
static const double position_lever = 0.25;    // times the step: a position's error over its velocity's

QD_INLINE double allowance(workspace w, int i, double reach, double of_peak) {
  const qd_accuracy *accuracy = &w.stepper->method->accuracy;
  return accuracy->own[i] * qd_max(qd_max(of_peak * w.stepper->scale[i], accuracy->floor[i]), fabs(reach));
}

// One over what a rate's variable is held to, if it reaches y. A velocity answers for its position too.
QD_INLINE double weight_of(workspace w, int i, double h, const double *y, double of_peak) {
  double allowed = allowance(w, i, y[i], of_peak), lever = position_lever * h;
  int position = i - w.n_positions;
  return i < 2 * w.n_positions ? lever / qd_min(allowed * lever, allowance(w, position, y[position], 1))
                               : 1 / allowed;
}

// Fills the state at t and its rate. Returns the worst error over its allowance; NaN if the step is
// undefined.
QD_INLINE double close_step(workspace w, double t, double *after, double *rate) {
  qd_stepper *stepper = w.stepper;
  const double *y = stepper->y;
  double h = t - stepper->t, *at_start = w.own->start_defect, *at_end = w.own->end_defect, worst = 0,
         poison = 0;
  for (int i = w.n_positions; i < w.n; i++) {
    qd_four sum = sum_to_ends(w, i);
    after[i] = y[i] + h * sum[ONCE];
    if (i < 2 * w.n_positions) after[i - w.n_positions] = y[i - w.n_positions] + h * (y[i] + h * sum[TWICE]);
    at_end[i] = sum[SLOPE_AT_END];
    at_start[i] = stepper->rate[i] - sum[SLOPE_AT_START];
  }
  qd_count_rate(stepper, t, after, rate);
  for (int i = w.n_positions; i < w.n; i++) {
    at_end[i] = rate[i] - at_end[i];
    double larger = qd_max(fabs(at_start[i]), fabs(at_end[i]));
    if (larger > 64 * DBL_EPSILON * fabs(rate[i]))
      worst = qd_max(larger * weight_of(w, i, h, after, 1), worst);
    poison += 0 * larger;
  }
  return error_per_defect * h * worst + poison + 0 * rate[0];
}

// The error goes as h^9.
QD_INLINE double step_factor(double error) { return safety * qd_rough_inverse_root(error, 9); }

QD_INLINE void accept(workspace w, double t, const double *after, const double *rate) {
  qd_stepper *stepper = w.stepper;
  qd_method *method = stepper->method;
  for (int i = 0; i < w.n; i++) {
    ((double *)method->rk.before)[i] = stepper->y[i];
    stepper->y[i] = after[i];
    stepper->rate[i] = rate[i];
    stepper->scale[i] = qd_max(stepper->scale[i], fabs(after[i]));
  }
  method->rk.has_dense = false;
  method->crawl = 0;
  stepper->t_before = stepper->t;
  stepper->t = t;
  w.own->is_behind = true;
}

// The next step is kept as the explicit method would take it.
QD_INLINE void plan_next(workspace w, double h, double error, int iterations, bool was_rejected) {
  qd_explicit *rk = &w.stepper->method->rk;
  double factor = step_factor(error), next = h / step_ratio;
  bool is_slow = iterations >= SLOW_ITERATIONS;
  w.own->is_held_back = is_slow && factor > most_growth;
  if (is_slow || was_rejected) factor = qd_min(factor, 1);
  // A step that was cut short by a limit says nothing against the longer one.
  rk->h = factor < most_growth ? factor * next
                               : qd_max((error == 0 ? qd_most_growth : most_growth) * next, rk->h);
  if (factor < most_growth) rk->h_limited = rk->h;
}

QD_INLINE bool take_step(workspace w, double t_limit) {
  qd_stepper *stepper = w.stepper;
  qd_collocation *own = w.own;
  qd_explicit *rk = &stepper->method->rk;
  double *after = (double *)rk->after, *rate = own->end_rate,
         h = qd_min(step_ratio * rk->h, qd_longest_step(stepper));
  for (int attempt = 0; attempt < ATTEMPTS && h > qd_crawl_share * fabs(stepper->t); attempt++) {
    double t = qd_step_end(stepper, h, t_limit);
    h = t - stepper->t;
    for (int i = 0; i < w.n_driving; i++) after[i] = fabs(stepper->y[i]) + h / 2 * fabs(stepper->rate[i]);
    for (int i = w.n_positions; i < w.n_driving; i++)
      own->weight[i] = weight_of(w, i, h, after, least_of_peak);
    int iterations = iterate(w, h);
    own->h_known = iterations > 0 ? h : 0;
    own->is_behind = false;
    double error = iterations > 0 ? close_step(w, t, after, rate) : NAN;
    own->has_true_defects = error > least_true_error;
    if (error <= 1) {
      accept(w, t, after, rate);
      plan_next(w, h, error, iterations, attempt > 0);
      return true;
    }
    if (isnan(error)) own->h_known = 0;
    if (isnan(error) && attempt > 0) break;
    h *= isnan(error) ? 0.5 : qd_max(step_factor(error), qd_most_shrinkage);
  }
  return false;
}

QD_INLINE workspace workspace_of(qd_stepper *stepper, int n, int n_positions, int n_driving) {
  qd_collocation *own = &stepper->method->collocation;
  return (workspace){stepper, own, n, n_positions, n_driving, (qd_pack *)own->k, (qd_pack *)own->stages};
}

QD_INLINE workspace any_workspace(qd_stepper *stepper) {
  const qd_ode *ode = &stepper->method->ode;
  return workspace_of(stepper, ode->n, ode->n_positions, ode->n_driving);
}

QD_VECTORIZED static bool step(qd_stepper *stepper, const double *frame, double t_limit) {
  const qd_ode *ode = &stepper->method->ode;
  qd_collocation *own = &stepper->method->collocation;
  if (!own->took_last_step) {
    qd_pack_spread(ode->frame_size, frame, (qd_pack *)own->routine.frame);
    qd_routine_prepare(&own->routine);
    own->h_known = 0;
  }
  if (ode->n == 2 && ode->n_positions == 1) return take_step(workspace_of(stepper, 2, 1, 2), t_limit);
  if (ode->n == 4 && ode->n_positions == 2) return take_step(workspace_of(stepper, 4, 2, 4), t_limit);
  if (ode->n_positions == 1) return take_step(workspace_of(stepper, ode->n, 1, ode->n_driving), t_limit);
  return take_step(any_workspace(stepper), t_limit);
}

QD_INLINE void put_terms(double *terms, double change, double factor, const double rows[QD_GAUSS][QD_GAUSS],
                         const double *k) {
  terms[0] = change;
#pragma GCC unroll 2
  for (ptrdiff_t part = 0; part < PARTS; part++) {
    qd_pack sums = factor * combine(rows, part, k);
#pragma GCC unroll 8
    for (ptrdiff_t j = 0; j < QD_WIDTH; j++) terms[(1 + part * QD_WIDTH + j) * QD_PACK] = sums[j];
  }
}

// The tables have large entries, so a constant is taken out of the rates first.
QD_VECTORIZED static void make_dense_output(qd_stepper *stepper) {
  workspace w = any_workspace(stepper);
  qd_explicit *rk = &stepper->method->rk;
  const double *before = (double *)rk->before, *after = (double *)rk->after;
  double h = stepper->t - stepper->t_before;
  for (int i = w.n_positions; i < w.n; i++) {
    double k[QD_GAUSS], constant = stage_rate(w, i, QD_GAUSS / 2);
    read_rates(w, i, constant, k);
    put_terms(qd_dense_terms_of(rk, i), after[i] - before[i], h, qd_gauss_dense_once, k);
    if (i >= 2 * w.n_positions) continue;
    int position = i - w.n_positions;
    double *terms = qd_dense_terms_of(rk, position);
    put_terms(terms, after[position] - before[position], h * h, qd_gauss_dense_twice, k);
    terms[QD_PACK] -= h * h * constant / 2;
  }
  rk->has_dense = true;
}

#if QD_WIDTH == 8
const qd_collocation_code qd_collocation8 = {step, make_dense_output};
#else
const qd_collocation_code qd_collocation4 = {step, make_dense_output};
#endif
