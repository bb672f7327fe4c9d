// The explicit method: Dormand and Prince's pair of order 8, with a dense output of order 7.
#include "integrate/stages.h"

#include <float.h>
#include <math.h>
#include <string.h>

static const double safety = 0.85;
static const double most_growth = 10;
static const double most_shrinkage = 0.1;

// A run is given up after this many steps in a row that are each under `crawl_share` of it.
static const double crawl_share = 1e-10;
enum { CRAWL_LIMIT = 1000000, CRAWL_PER_UNDEFINED = 1000 };

void qd_explicit_create(qd_arena *arena, qd_method *method) {
  qd_explicit *rk = &method->rk;
  int count = method->n_packs;
  rk->k = QD_NEW(arena, qd_pack, QD_STAGES * count);
  rk->dense = QD_NEW(arena, qd_pack, QD_DENSE_TERMS * count);
  rk->before = QD_NEW(arena, qd_pack, count);
  rk->after = QD_NEW(arena, qd_pack, count);
  rk->stage = QD_NEW(arena, qd_pack, count);
  rk->error5 = QD_NEW(arena, qd_pack, count);
  rk->error3 = QD_NEW(arena, qd_pack, count);
}

QD_INLINE qd_pack *stage_rate(const qd_method *method, int stage) {
  return method->rk.k + (ptrdiff_t)stage * method->n_packs;
}

QD_INLINE void take_stage(qd_stepper *stepper, int stage, double t, double h) {
  const qd_method *method = stepper->method;
  const qd_explicit rk = method->rk;
  ptrdiff_t stride = method->n_packs;
  const qd_pack *newest = stage_rate(method, stage - 1);
  for (int i = 0, count = method->n_driving_packs; i < count; i++)
    rk.stage[i] =
        qd_stage_argument(stage, rk.before[i], qd_splat(h), rk.k + i, stride, qd_pack_gather(newest + i));
  qd_evaluate(stepper, t + qd_nodes[stage] * h, (double *)rk.stage, (double *)stage_rate(method, stage));
}

// Fills `after` and the error estimates.
QD_INLINE void attempt(qd_stepper *stepper, double h) {
#pragma GCC unroll 16
  for (int stage = 1; stage < QD_END_STAGE; stage++) take_stage(stepper, stage, stepper->t, h);

  const qd_explicit rk = stepper->method->rk;
  ptrdiff_t stride = stepper->method->n_packs;
  const int last = QD_END_STAGE - 1;
  for (int i = 0; i < stride; i++) {
    const qd_pack *k = rk.k + i;
    qd_pack newest = qd_pack_gather(k + last * stride);
    // The change is summed first, so that the state is rounded once.
    qd_pack mean = qd_stage_sum(qd_couplings[QD_END_STAGE], last, k, stride);
    qd_pack error5 = qd_stage_sum(qd_error5, last, k, stride);
    qd_pack error3 = qd_stage_sum(qd_error3, last, k, stride);
    rk.after[i] = rk.before[i] + h * (mean + qd_couplings[QD_END_STAGE][last] * newest);
    rk.error5[i] = error5 + qd_error5[last] * newest;
    rk.error3[i] = error3 + qd_error3[last] * newest;
  }
}

// The error that a pack of variables may have in the attempted step.
QD_INLINE qd_pack allowance(const qd_stepper *stepper, int i, double h) {
  const qd_accuracy *accuracy = &stepper->method->accuracy;
  qd_pack known = qd_pack_max(((qd_pack *)stepper->scale)[i], ((qd_pack *)accuracy->floor)[i]);
  qd_pack size = qd_pack_max(known, qd_pack_abs(stepper->method->rk.after[i]));
  return accuracy->tolerance * size + h * ((qd_pack *)accuracy->noise)[i];
}

// The square of the worst error over its allowance: e5^4 / (e5^2 + e3^2/100). NaN if the step is undefined.
QD_INLINE double squared_error(const qd_stepper *stepper, double h) {
  const qd_explicit *rk = &stepper->method->rk;
  qd_pack worst5 = {0};
  qd_pack worst3 = {0};
  qd_pack poison = {0};
  for (int i = 0; i < stepper->method->n_packs; i++) {
    qd_pack weight = h / allowance(stepper, i, h);
    worst5 = qd_pack_max(worst5, qd_pack_abs(rk->error5[i]) * weight);
    worst3 = qd_pack_max(worst3, qd_pack_abs(rk->error3[i]) * weight);
    poison += 0 * rk->after[i];
  }
  double e5 = qd_min(qd_pack_largest(worst5), 1e50);
  double e3 = qd_min(qd_pack_largest(worst3), 1e50);
  return (e5 * e5) * (e5 * e5) / (e5 * e5 + 0.01 * e3 * e3 + 1e-100) + qd_pack_sum(poison);
}

// The error goes as h^8.
QD_INLINE double step_factor(double squared) { return safety / sqrt(sqrt(sqrt(sqrt(squared + 1e-100)))); }

static void set_floors(qd_stepper *stepper, double t) {
  const qd_method *method = stepper->method;
  qd_accuracy_set_floors(stepper, t, (double *)method->rk.after,
                         (double *)stage_rate(method, QD_END_STAGE - 1));
}

// Judges a step that failed the test again, in case it only asked the impossible.
QD_VECTORIZED static double reconsider(qd_stepper *stepper, double t, double squared, bool repeated) {
  qd_method *method = stepper->method;
  double h = t - stepper->t;
  bool is_narrow_miss = squared < 1e4 && !repeated && !method->accuracy.noisy;
  if (++method->rk.rejections % 8 != 0 && is_narrow_miss) return squared;
  set_floors(stepper, t);
  squared = squared_error(stepper, h);
  if (squared <= 1) return squared;
  qd_accuracy_measure_noise(method, t, (double *)method->rk.after);
  squared = squared_error(stepper, h);
  // The noise of a wild state says nothing about the true one.
  if (!(squared <= 1)) qd_accuracy_forget_noise(method);
  return squared;
}

static int worst_variable(const qd_stepper *stepper) {
  const qd_method *method = stepper->method;
  const double *error = (double *)method->rk.error5;
  int worst = 0;
  double largest = 0;
  for (int i = 0; i < method->ode.n; i++) {
    double relative = fabs(error[i]) / qd_max(stepper->scale[i], method->accuracy.floor[i]);
    if (relative > largest) {
      largest = relative;
      worst = i;
    }
  }
  return worst;
}

static qd_step_result give_up(qd_stepper *stepper) {
  const qd_method *method = stepper->method;
  for (int i = 0; i < method->ode.n; i++) {
    stepper->culprit = i;
    if (fabs(stepper->y[i]) > 1e150) return QD_STEP_VANISHED; // it, or its square, overflows
  }
  for (int stage = 0; stage <= QD_END_STAGE; stage++) {
    stepper->culprit = qd_find_undefined((double *)stage_rate(method, stage), method->ode.n);
    if (stepper->culprit >= 0) return QD_STEP_UNDEFINED;
  }
  stepper->culprit = worst_variable(stepper);
  return QD_STEP_VANISHED;
}

// Evaluates the rate at the end of the step. False if it has none.
QD_INLINE bool close_step(qd_stepper *stepper, double t) {
  const qd_method *method = stepper->method;
  qd_pack *rate = stage_rate(method, QD_END_STAGE);
  qd_evaluate(stepper, t, (double *)method->rk.after, (double *)rate);
  qd_pack poison = {0};
  for (int i = 0; i < method->n_packs; i++) {
    qd_pack whole = qd_pack_gather(rate + i);
    rate[i] = whole;
    poison += 0 * whole;
  }
  return qd_pack_sum(poison) == 0;
}

QD_INLINE void accept(qd_stepper *stepper, double t) {
  qd_method *method = stepper->method;
  const qd_pack *after = method->rk.after;
  const qd_pack *rate = stage_rate(method, QD_END_STAGE);
  qd_pack *scale = (qd_pack *)stepper->scale;
  for (int i = 0, count = method->n_packs; i < count; i++) {
    ((qd_pack *)stepper->y)[i] = after[i];
    ((qd_pack *)stepper->rate)[i] = rate[i];
    scale[i] = qd_pack_max(scale[i], qd_pack_abs(after[i]));
  }
  bool crawling = t - stepper->t < crawl_share * method->span;
  method->crawl = crawling ? method->crawl + 1 : 0;
  stepper->t_before = stepper->t;
  stepper->t = t;
}

QD_INLINE void plan_next_step(qd_explicit *rk, double h, double factor, bool rejected) {
  if (factor >= most_growth) {
    // A step that was cut short by a limit says nothing against the longer one.
    rk->h = rejected ? h : qd_max(most_growth * h, rk->h);
    return;
  }
  rk->h = h * (rejected ? qd_min(factor, 1) : factor);
  if (factor < 2) rk->h_limited = rk->h;
}

QD_VECTORIZED static qd_step_result take_step(qd_stepper *stepper, double t_limit) {
  qd_method *method = stepper->method;
  qd_explicit *rk = &method->rk;
  for (int i = 0, count = method->n_packs; i < count; i++) {
    rk->before[i] = ((qd_pack *)stepper->y)[i];
    rk->k[i] = ((qd_pack *)stepper->rate)[i];
  }
  rk->has_dense = false;
  rk->h = qd_min(rk->h, qd_longest_step(stepper));
  double shortest = 4 * DBL_EPSILON * qd_max(fabs(stepper->t), 1e-30 * method->span);

  for (bool rejected = false; rk->h >= shortest && method->crawl < CRAWL_LIMIT; rejected = true) {
    double t = stepper->t + 1.01 * rk->h < t_limit ? stepper->t + rk->h : t_limit;
    double h = t - stepper->t;
    attempt(stepper, h);
    if (method->accuracy.n_emerging > 0) set_floors(stepper, t);
    double squared = squared_error(stepper, h);
    if (squared > 1) squared = reconsider(stepper, t, squared, rejected);
    double factor = step_factor(squared);
    if (squared <= 1 && close_step(stepper, t)) {
      accept(stepper, t);
      plan_next_step(rk, h, factor, rejected);
      return QD_STEP_DONE;
    }
    bool undefined = !(squared > 1);
    if (undefined) method->crawl += CRAWL_PER_UNDEFINED;
    rk->h = qd_min(h, rk->h) * (undefined ? most_shrinkage : qd_max(factor, most_shrinkage));
  }
  return give_up(stepper);
}

qd_step_result qd_explicit_step(qd_stepper *stepper, double t_limit) { return take_step(stepper, t_limit); }

QD_INLINE void fit_dense_output(qd_stepper *stepper) {
  qd_method *method = stepper->method;
  qd_explicit *rk = &method->rk;
  double h = stepper->t - stepper->t_before;
#pragma GCC unroll 4
  for (int stage = QD_END_STAGE + 1; stage < QD_STAGES; stage++)
    take_stage(stepper, stage, stepper->t_before, h);
  for (ptrdiff_t i = 0, count = method->n_packs; i < count; i++)
    qd_dense_fit(rk->dense + i * QD_DENSE_TERMS, rk->before[i], rk->after[i], qd_splat(h), rk->k + i, count);
  rk->has_dense = true;
}

QD_VECTORIZED static void interpolate(qd_stepper *stepper, double t, double *y) {
  const qd_explicit *rk = &stepper->method->rk;
  if (!rk->has_dense) fit_dense_output(stepper);
  qd_pack x = qd_splat((t - stepper->t_before) / (stepper->t - stepper->t_before));
  int left = stepper->method->ode.n;
  for (ptrdiff_t i = 0; left > 0; i++, left -= QD_WIDTH, y += QD_WIDTH) {
    qd_pack value = qd_dense_value(rk->dense + i * QD_DENSE_TERMS, rk->before[i], x);
    y[0] = value[0];
    if (left > 1) y[1] = value[1];
    if (left > 2) y[2] = value[2];
    if (left > 3) y[3] = value[3];
  }
}

void qd_explicit_interpolate(qd_stepper *stepper, double t, double *y) { interpolate(stepper, t, y); }

// The last two stages are both at the end of the step, so their difference shows df/dy alone (Hairer and
// Wanner, Solving Ordinary Differential Equations II, IV.2).
double qd_explicit_stiffness(const qd_stepper *stepper) {
  const qd_method *method = stepper->method;
  const double *y = (double *)method->rk.after;
  const double *other_y = (double *)method->rk.stage;
  const double *rate = (double *)stage_rate(method, QD_END_STAGE);
  const double *other_rate = (double *)stage_rate(method, QD_END_STAGE - 1);
  double rate_change = 0;
  double change = 0;
  for (int i = 0; i < method->ode.n_driving; i++) {
    double weight = 1 / qd_max(stepper->scale[i], method->accuracy.floor[i]);
    rate_change = qd_max(rate_change, fabs(rate[i] - other_rate[i]) * weight);
    change = qd_max(change, fabs(y[i] - other_y[i]) * weight);
  }
  return change > 0 ? (stepper->t - stepper->t_before) * rate_change / change : 0;
}
