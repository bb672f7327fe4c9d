#include "integrate/lanes.h"

#include "integrate/control.h"
#include "integrate/stages.h"

typedef struct {
  qd_stepper *stepper;
  bool occupied;
  double t_limit;
  double retry; // the step to try after a rejection, or 0
} lane_state;

struct qd_lanes {
  qd_pack t_before, t, h;
  qd_mask untrusted; // somewhere in this step
  int n, n_driving;
  double tolerance;
  const qd_routine *rate;
  const qd_pack *trusted;
  lane_state of[QD_WIDTH];
  qd_pack *y, *y_rate, *scale, *weight; // [n]
  qd_pack *before, *after, *stage;      // [n]
  qd_pack *k;                           // [QD_STAGES][n]
  qd_pack *dense;                       // [n][QD_DENSE_TERMS]
  bool has_dense;
};

// What an attempt shows in each lane.
typedef struct {
  qd_pack squared, factor; // as in control.h; NaN where the step is undefined
} verdict;

qd_lanes *qd_lanes_create(qd_arena *arena, qd_stepper *const steppers[QD_WIDTH], const qd_routine *rate) {
  const qd_method *method = steppers[0]->method;
  int n = method->ode.n;
  qd_lanes *lanes = QD_NEW(arena, qd_lanes, 1);
  *lanes = (qd_lanes){
      .n = n,
      .n_driving = method->ode.n_driving,
      .tolerance = method->accuracy.tolerance,
      .rate = rate,
      .trusted = (qd_pack *)rate->frame + method->ode.trusted,
      .y = QD_NEW(arena, qd_pack, n),
      .y_rate = QD_NEW(arena, qd_pack, n),
      .scale = QD_NEW(arena, qd_pack, n),
      .weight = QD_NEW(arena, qd_pack, n),
      .before = QD_NEW(arena, qd_pack, n),
      .after = QD_NEW(arena, qd_pack, n),
      .stage = QD_NEW(arena, qd_pack, n),
      .k = QD_NEW(arena, qd_pack, QD_STAGES * n),
      .dense = QD_NEW(arena, qd_pack, QD_DENSE_TERMS * n),
  };
  for (int lane = 0; lane < QD_WIDTH; lane++) lanes->of[lane].stepper = steppers[lane];
  return lanes;
}

static bool is_ordinary(const qd_stepper *stepper) {
  const qd_method *method = stepper->method;
  return !qd_choice_is_due(stepper) && method->accuracy.n_emerging == 0 && !method->accuracy.noisy;
}

bool qd_lanes_enter(qd_lanes *lanes, int lane, double t_limit) {
  qd_stepper *stepper = lanes->of[lane].stepper;
  if (!is_ordinary(stepper) || t_limit <= stepper->t) return false;
  lanes->of[lane] = (lane_state){.stepper = stepper, .occupied = true, .t_limit = t_limit};
  for (int i = 0; i < lanes->n; i++) {
    lanes->y[i][lane] = stepper->y[i];
    lanes->y_rate[i][lane] = stepper->rate[i];
    lanes->scale[i][lane] = stepper->scale[i];
  }
  return true;
}

// So that the stepper can make the dense output itself.
static void give_stages(const qd_lanes *lanes, int lane) {
  const qd_method *method = lanes->of[lane].stepper->method;
  for (int i = 0; i < lanes->n; i++) {
    ((double *)method->rk.after)[i] = lanes->after[i][lane];
    for (ptrdiff_t stage = 0; stage <= QD_END_STAGE; stage++)
      ((double *)(method->rk.k + stage * method->n_packs))[i] = lanes->k[stage * lanes->n + i][lane];
  }
}

void qd_lanes_leave(qd_lanes *lanes, int lane) {
  qd_stepper *stepper = lanes->of[lane].stepper;
  qd_explicit *rk = &stepper->method->rk;
  lanes->of[lane].occupied = false;
  for (int i = 0; i < lanes->n; i++) {
    stepper->y[i] = lanes->y[i][lane];
    stepper->rate[i] = lanes->y_rate[i][lane];
    stepper->scale[i] = lanes->scale[i][lane];
  }
  for (int i = 0; i < lanes->n; i++) ((double *)rk->before)[i] = lanes->before[i][lane];
  rk->has_dense = lanes->has_dense && !lanes->untrusted[lane];
  if (lanes->has_dense && !rk->has_dense) give_stages(lanes, lane);
  for (int i = 0; rk->has_dense && i < lanes->n; i++) {
    qd_pack *terms = rk->dense + i / QD_WIDTH * QD_DENSE_TERMS;
    for (int j = 0; j < QD_DENSE_TERMS; j++)
      terms[j][i % QD_WIDTH] = lanes->dense[i * QD_DENSE_TERMS + j][lane];
  }
}

QD_INLINE qd_pack *stage_rate(const qd_lanes *lanes, int stage) {
  return lanes->k + (ptrdiff_t)stage * lanes->n;
}

QD_INLINE void evaluate(qd_lanes *lanes, int stage, qd_pack t, const qd_pack *y) {
  *(qd_pack *)lanes->rate->frame = t;
  qd_routine_run(lanes->rate, (const double *)y, (double *)stage_rate(lanes, stage));
  lanes->untrusted |= *lanes->trusted == 0;
}

QD_INLINE void take_stage(qd_lanes *lanes, int stage) {
  const qd_pack *before = lanes->before;
  const qd_pack *k = lanes->k;
  const qd_pack *newest = stage_rate(lanes, stage - 1);
  qd_pack *argument = lanes->stage;
  qd_pack h = lanes->h;
  const qd_pack *recent = stage_rate(lanes, stage > 1 ? stage - 2 : 0);
  qd_pack weight = h * qd_couplings[stage][stage - 1];
  qd_pack t = lanes->t_before + qd_stage_times[stage] * h;
  for (int i = 0, stride = lanes->n, count = lanes->n_driving; i < count; i++)
    argument[i] = qd_stage_base(stage, before[i], h, k + i, stride, recent[i]) + weight * newest[i];
  evaluate(lanes, stage, t, argument);
}

QD_INLINE verdict attempt(qd_lanes *lanes) {
  int n = lanes->n;
  for (int i = 0; i < n; i++) {
    lanes->before[i] = lanes->y[i];
    lanes->k[i] = lanes->y_rate[i];
  }
#pragma GCC unroll 16
  for (int stage = 1; stage < QD_END_STAGE; stage++) take_stage(lanes, stage);

  const qd_pack *last_rate = stage_rate(lanes, QD_END_STAGE - 1);
  qd_pack h = lanes->h;
  qd_pack worst5 = {0};
  qd_pack worst3 = {0};
  qd_pack poison = {0};
  for (int i = 0; i < n; i++) {
    qd_step_sums sums = qd_step_sum(lanes->before[i], h, lanes->k + i, n, last_rate[i]);
    lanes->after[i] = sums.after;
    qd_pack size =
        qd_pack_max(qd_pack_max(lanes->scale[i], qd_splat(QD_LEAST_FLOOR)), qd_pack_abs(sums.after));
    qd_pack weight = lanes->weight[i] = h / (lanes->tolerance * size);
    worst5 = qd_pack_max(worst5, qd_pack_abs(sums.error5) * weight);
    worst3 = qd_pack_max(worst3, qd_pack_abs(sums.error3) * weight);
    poison += 0 * sums.after;
  }
  qd_pack *end_rate = stage_rate(lanes, QD_END_STAGE);
  evaluate(lanes, QD_END_STAGE, lanes->t, lanes->after);
  for (int i = 0; i < n; i++) poison += 0 * end_rate[i];

  verdict found;
  for (int lane = 0; lane < QD_WIDTH; lane++) {
    found.squared[lane] = qd_squared_error(worst5[lane], worst3[lane], lanes->tolerance);
    found.factor[lane] = qd_step_factor(found.squared[lane]);
  }
  found.squared = qd_pack_select(lanes->untrusted, qd_splat(NAN), found.squared + poison);
  return found;
}

QD_INLINE void keep_accepted(qd_lanes *lanes, qd_mask accepted) {
  const qd_pack *end_rate = stage_rate(lanes, QD_END_STAGE);
  for (int i = 0, n = lanes->n; i < n; i++) {
    qd_pack y = qd_pack_select(accepted, lanes->after[i], lanes->y[i]);
    lanes->y[i] = y;
    lanes->y_rate[i] = qd_pack_select(accepted, end_rate[i], lanes->y_rate[i]);
    lanes->scale[i] = qd_pack_max(lanes->scale[i], qd_pack_abs(y));
  }
}

QD_INLINE qd_mask looks_stiff(const qd_lanes *lanes) {
  qd_stiffness_sums sums = {0};
  const qd_pack *end_rate = stage_rate(lanes, QD_END_STAGE);
  const qd_pack *last_rate = stage_rate(lanes, QD_END_STAGE - 1);
  for (int i = 0; i < lanes->n_driving; i++)
    qd_stiffness_add(&sums, end_rate[i] - last_rate[i], lanes->after[i] - lanes->stage[i], lanes->weight[i]);
  return lanes->h * sums.rate_change > qd_stiff_look * sums.change;
}

// Where the lane's attempt ends; its present time if it makes none.
QD_INLINE double plan(lane_state *lane, qd_lane_outcome *outcome) {
  qd_stepper *stepper = lane->stepper;
  *outcome = QD_LANE_EMPTY;
  if (!lane->occupied) return stepper->t;
  qd_explicit *rk = &stepper->method->rk;
  qd_limit_step(stepper);
  double h = lane->retry > 0 ? lane->retry : rk->h;
  *outcome = QD_LANE_STOPPED;
  if (!qd_is_worth_trying(stepper, h) || qd_choice_is_due(stepper)) return stepper->t;
  *outcome = QD_LANE_STEPPED;
  return qd_step_end(stepper, h, lane->t_limit);
}

QD_INLINE qd_lane_outcome judge(lane_state *lane, double t, double squared, double factor) {
  qd_stepper *stepper = lane->stepper;
  bool rejected = lane->retry > 0;
  if (squared <= 1) {
    qd_conclude_step(stepper, t, factor, rejected);
    stepper->steps++;
    stepper->evaluations += rejected ? 2 * QD_END_STAGE - 1 : QD_END_STAGE;
    lane->retry = 0;
    return QD_LANE_STEPPED;
  }
  if (rejected || !qd_is_plain_rejection(stepper->method, squared)) return QD_LANE_STOPPED;
  lane->retry = qd_min(t - stepper->t, stepper->method->rk.h) * factor;
  return QD_LANE_RETRIES;
}

QD_VECTORIZED void qd_lanes_step(qd_lanes *lanes, qd_lane_outcome outcomes[QD_WIDTH]) {
  qd_pack t_before = {0};
  qd_pack t = {0};
#pragma GCC unroll 4
  for (int lane = 0; lane < QD_WIDTH; lane++) {
    t_before[lane] = lanes->of[lane].stepper->t;
    t[lane] = plan(&lanes->of[lane], &outcomes[lane]);
  }
  lanes->t_before = t_before;
  lanes->t = t;
  lanes->h = t - t_before;
  lanes->has_dense = false;
  lanes->untrusted = (qd_mask){0};
  verdict found = attempt(lanes);
  keep_accepted(lanes, (found.squared <= 1) & (t > t_before));

  qd_mask stiff = looks_stiff(lanes);
#pragma GCC unroll 4
  for (int lane = 0; lane < QD_WIDTH; lane++) {
    if (outcomes[lane] != QD_LANE_STEPPED) continue;
    outcomes[lane] = judge(&lanes->of[lane], t[lane], found.squared[lane], found.factor[lane]);
    if (outcomes[lane] == QD_LANE_STEPPED) lanes->of[lane].stepper->method->choice.looks_stiff = stiff[lane];
  }
}

QD_VECTORIZED void qd_lanes_interpolate(qd_lanes *lanes, double fraction, qd_pack *t, qd_pack *y) {
  ptrdiff_t n = lanes->n;
  if (fraction == 1) {
    *t = lanes->t;
    for (int i = 0; i < n; i++) y[i] = lanes->y[i];
    return;
  }
  if (!lanes->has_dense) {
#pragma GCC unroll 4
    for (int stage = QD_END_STAGE + 1; stage < QD_STAGES; stage++) take_stage(lanes, stage);
    for (int i = 0; i < n; i++)
      qd_dense_fit(lanes->dense + i * QD_DENSE_TERMS, lanes->before[i], lanes->after[i], lanes->h,
                   lanes->k + i, n);
    lanes->has_dense = true;
  }
  *t = lanes->t_before + fraction * lanes->h;
  for (int i = 0; i < n; i++)
    y[i] = qd_dense_value(lanes->dense + i * QD_DENSE_TERMS, lanes->before[i], qd_splat(fraction));
}

unsigned qd_lanes_untrusted(const qd_lanes *lanes) { return qd_mask_bits(lanes->untrusted); }
