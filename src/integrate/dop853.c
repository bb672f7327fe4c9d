// The explicit method: Dormand and Prince's pair of order 8, with a dense output of order 7.
#include "integrate/control.h"
#include "integrate/stages.h"

enum { CRAWL_PER_UNDEFINED = 1000 };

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
  const qd_pack *recent = stage_rate(method, stage > 1 ? stage - 2 : 0);
  const volatile double *newest = (double *)stage_rate(method, stage - 1);
  volatile double *argument = (double *)rk.stage;
  double weight = h * qd_couplings[stage][stage - 1];
  for (int i = 0, count = method->n_driving_packs; i < count; i++) {
    qd_pack base =
        qd_stage_base(stage, rk.before[i], qd_splat(h), rk.k + i, stride, qd_pack_gather(recent + i));
#pragma GCC unroll 4
    for (int j = 0; j < QD_WIDTH; j++)
      argument[QD_WIDTH * i + j] = base[j] + weight * newest[QD_WIDTH * i + j];
  }
  qd_evaluate(stepper, t + qd_stage_times[stage] * h, (double *)rk.stage,
              (double *)stage_rate(method, stage));
}

// Fills `after` and the error estimates.
QD_INLINE void attempt(qd_stepper *stepper, double h) {
#pragma GCC unroll 16
  for (int stage = 1; stage < QD_END_STAGE; stage++) take_stage(stepper, stage, stepper->t, h);

  const qd_explicit rk = stepper->method->rk;
  ptrdiff_t stride = stepper->method->n_packs;
  const qd_pack *newest = stage_rate(stepper->method, QD_END_STAGE - 1);
  for (int i = 0; i < stride; i++) {
    qd_step_sums sums = qd_step_sum(rk.before[i], qd_splat(h), rk.k + i, stride, qd_pack_gather(newest + i));
    rk.after[i] = sums.after;
    rk.error5[i] = sums.error5;
    rk.error3[i] = sums.error3;
  }
}

// The error that a pack of variables may have in the attempted step.
QD_INLINE qd_pack allowance(const qd_stepper *stepper, int i, double h) {
  const qd_accuracy *accuracy = &stepper->method->accuracy;
  qd_pack known = qd_pack_max(((qd_pack *)stepper->scale)[i], ((qd_pack *)accuracy->floor)[i]);
  qd_pack size = qd_pack_max(known, qd_pack_abs(stepper->method->rk.after[i]));
  return accuracy->tolerance * size + h * ((qd_pack *)accuracy->noise)[i];
}

// The square of the worst error over its allowance; NaN if the step is undefined.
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
  return qd_squared_error(qd_pack_largest(worst5), qd_pack_largest(worst3)) + qd_pack_sum(poison);
}

static void set_floors(qd_stepper *stepper, double t) {
  const qd_method *method = stepper->method;
  qd_accuracy_set_floors(stepper, t, (double *)method->rk.after,
                         (double *)stage_rate(method, QD_END_STAGE - 1));
}

// Judges a step that failed the test again, in case it only asked the impossible.
QD_VECTORIZED static double reconsider(qd_stepper *stepper, double t) {
  qd_method *method = stepper->method;
  double h = t - stepper->t;
  set_floors(stepper, t);
  double squared = squared_error(stepper, h);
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

// Finds the cause from an attempt of its own, the shortest that the time can resolve or the last that failed.
__attribute__((cold)) static qd_step_result give_up(qd_stepper *stepper) {
  const qd_method *method = stepper->method;
  double h = qd_max(method->rk.h / qd_most_shrinkage, 4 * DBL_EPSILON * fabs(stepper->t));
  attempt(stepper, h);
  qd_evaluate(stepper, stepper->t + h, (double *)method->rk.after,
              (double *)stage_rate(method, QD_END_STAGE));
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

QD_INLINE void accept(qd_stepper *stepper) {
  qd_method *method = stepper->method;
  const qd_pack *after = method->rk.after;
  const qd_pack *rate = stage_rate(method, QD_END_STAGE);
  qd_pack *scale = (qd_pack *)stepper->scale;
  for (int i = 0, count = method->n_packs; i < count; i++) {
    ((qd_pack *)stepper->y)[i] = after[i];
    ((qd_pack *)stepper->rate)[i] = rate[i];
    scale[i] = qd_pack_max(scale[i], qd_pack_abs(after[i]));
  }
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
  for (bool rejected = false; qd_is_worth_trying(stepper, rk->h); rejected = true) {
    double t = qd_step_end(stepper, rk->h, t_limit);
    double h = t - stepper->t;
    attempt(stepper, h);
    if (method->accuracy.n_emerging > 0) set_floors(stepper, t);
    double squared = squared_error(stepper, h);
    if (squared > 1 && (rejected || !qd_is_plain_rejection(method, squared)))
      squared = reconsider(stepper, t);
    double factor = qd_step_factor(squared);
    if (squared <= 1 && close_step(stepper, t)) {
      accept(stepper);
      qd_conclude_step(stepper, t, factor, rejected);
      return QD_STEP_DONE;
    }
    bool undefined = !(squared > 1);
    if (undefined) method->crawl += CRAWL_PER_UNDEFINED;
    rk->h = qd_min(h, rk->h) * (undefined ? qd_most_shrinkage : qd_max(factor, qd_most_shrinkage));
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

QD_VECTORIZED static double stiffness(const qd_stepper *stepper) {
  const qd_method *method = stepper->method;
  const qd_explicit *rk = &method->rk;
  const qd_pack *end_rate = stage_rate(method, QD_END_STAGE);
  const qd_pack *last_rate = stage_rate(method, QD_END_STAGE - 1);
  qd_stiffness_sums sums = {0};
  for (int i = 0; i < method->n_driving_packs; i++) {
    qd_mask drives = (qd_mask){0, 1, 2, 3} < method->ode.n_driving - QD_WIDTH * i;
    qd_pack scale = qd_pack_max(((qd_pack *)stepper->scale)[i], ((qd_pack *)method->accuracy.floor)[i]);
    qd_stiffness_add(&sums, end_rate[i] - last_rate[i], rk->after[i] - rk->stage[i],
                     qd_pack_select(drives, scale, qd_splat(INFINITY)));
  }
  return (stepper->t - stepper->t_before) * qd_pack_largest(sums.rate_change) / qd_pack_largest(sums.change);
}

double qd_explicit_stiffness(const qd_stepper *stepper) { return stiffness(stepper); }
