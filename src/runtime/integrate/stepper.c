#include "runtime/integrate/method.h"

#include <math.h>
#include <string.h>

enum { NOISE_INTERVAL = 32 };

static void create_collocation(qd_arena *arena, qd_method *method) {
  qd_collocation *own = &method->collocation;
  int n = method->ode.n, width = qd_kernel_width(method->ode.rate_lanes);
  own->code = &qd_collocation4;
#ifdef __x86_64__
  if (width == QD_WIDE_LANES) own->code = &qd_collocation8;
#endif
  own->routine =
      qd_routine_create(arena, method->ode.rate_lanes, QD_NEW(arena, double, width * method->ode.frame_size));
  own->k = QD_NEW(arena, double, QD_WIDE_PACK *n);
  own->stages = QD_NEW(arena, double, QD_WIDE_PACK *n);
  own->weight = QD_NEW(arena, double, n);
  own->start_defect = QD_NEW(arena, double, n);
  own->end_defect = QD_NEW(arena, double, n);
  own->end_rate = QD_NEW(arena, double, n);
}

qd_stepper *qd_stepper_create(qd_arena *arena, const qd_ode *ode, double tolerance) {
  qd_stepper *stepper = QD_NEW(arena, qd_stepper, 1);
  qd_method *method = QD_NEW(arena, qd_method, 1);
  stepper->method = method;
  method->ode = *ode;
  method->n_packs = qd_packs_for(ode->n > 0 ? ode->n : 1);
  method->n_driving_packs = qd_packs_for(ode->n_driving);
  stepper->y = qd_padded_array(arena, method);
  stepper->rate = qd_padded_array(arena, method);
  stepper->scale = qd_padded_array(arena, method);
  qd_accuracy_create(arena, method);
  qd_stepper_set_tolerance(stepper, tolerance);
  qd_explicit_create(arena, method);
  if (ode->rate_lanes && ode->n > 0) create_collocation(arena, method);
  method->stiff = qd_stiff_create(arena, stepper);
  return stepper;
}

static void move_to(qd_stepper *stepper, double t, const double *y) {
  stepper->t_before = stepper->t = t;
  for (int i = 0; i < stepper->method->ode.n; i++) {
    stepper->y[i] = y[i];
    stepper->scale[i] = qd_max(fabs(y[i]), stepper->scale[i]);
  }
  qd_count_rate(stepper, t, stepper->y, stepper->rate);
}

void qd_stepper_reset(qd_stepper *stepper, double t, double span) {
  qd_method *method = stepper->method;
  stepper->t_before = stepper->t = t;
  stepper->steps = stepper->collocated = stepper->evaluations = 0;
  stepper->pause_at = INT64_MAX;
  stepper->longest = INFINITY;
  stepper->was_stiff = false;
  memset(stepper->scale, 0, (size_t)method->ode.n * sizeof(double));
  method->t_start = t;
  method->span = span > 0 && isfinite(span) ? span : 1;
  method->rk.h_limited = method->span / 1000;
  method->rk.rejections = 0;
  qd_accuracy_reset(method);
  qd_choice_reset(method);
}

// The explicit method takes over, since a switch starts a transient that has to be resolved in any case.
void qd_stepper_restart(qd_stepper *stepper, double t, const double *y) {
  qd_method *method = stepper->method;
  if (method->choice.stiff) qd_choice_leave_stiff(stepper);
  if (method->accuracy.noisy) qd_accuracy_forget_noise(method);
  method->rk.h = qd_max(method->rk.h_limited, 1e-13 * fabs(t));
  method->crawl = 0;
  qd_choice_note_restart(stepper, t);
  if (method->rk.h_stable < INFINITY) method->choice.next_probe = stepper->steps + 1;
  move_to(stepper, t, y);
}

void qd_stepper_take_back(qd_stepper *stepper, const double *y_before) {
  double h = stepper->t - stepper->t_before;
  qd_stepper_restart(stepper, stepper->t_before, y_before);
  stepper->method->rk.h = h;
  stepper->steps--;
}

void qd_stepper_propose(qd_stepper *stepper, double h) {
  stepper->method->rk.h = qd_max(h, stepper->method->rk.h);
}

void qd_stepper_correct(qd_stepper *stepper, const double *y) {
  if (stepper->method->choice.stiff) qd_stiff_correct(stepper->method->stiff, y);
  move_to(stepper, stepper->t, y);
}

static qd_step_result step_explicitly(qd_stepper *stepper, double t_limit) {
  qd_method *method = stepper->method;
  qd_collocation *collocation = &method->collocation;
  collocation->took_last_step =
      stepper->may_collocate && collocation->code && qd_choice_collocate(stepper, t_limit);
  stepper->collocated += collocation->took_last_step;
  if (collocation->took_last_step) return QD_STEP_DONE;
  if (method->accuracy.noisy && stepper->steps % NOISE_INTERVAL == 0) qd_accuracy_review_noise(stepper);
  return qd_explicit_step(stepper, t_limit);
}

qd_step_result qd_stepper_step(qd_stepper *stepper, double t_limit) {
  qd_method *method = stepper->method;
  if (t_limit <= stepper->t) {
    stepper->t_before = stepper->t;
    return QD_STEP_DONE;
  }
  if (qd_choice_is_due(stepper) && !qd_choice_review(stepper)) return QD_STEP_NO_MEMORY;
  // Where the stiff method is stuck, the explicit one either gets through or finds the cause.
  if (method->choice.stiff && !qd_stiff_step(method->stiff, t_limit)) qd_choice_leave_stiff(stepper);
  if (!method->choice.stiff) {
    qd_step_result result = step_explicitly(stepper, t_limit);
    if (result != QD_STEP_DONE) return result;
  }
  stepper->steps++;
  if (method->accuracy.n_emerging > 0) qd_accuracy_settle(stepper);
  return QD_STEP_DONE;
}

void qd_stepper_interpolate(qd_stepper *stepper, double t, double *y) {
  qd_method *method = stepper->method;
  if (t == stepper->t || stepper->t_before == stepper->t)
    memmove(y, stepper->y, (size_t)method->ode.n * sizeof(double));
  else if (method->choice.stiff)
    qd_stiff_interpolate(method->stiff, t, y);
  else
    qd_explicit_interpolate(stepper, t, y);
}

bool qd_stepper_interpolate_packs(qd_stepper *stepper, const qd_pack t[QD_TIME_PACKS], qd_pack *y) {
  if (stepper->method->choice.stiff || stepper->t_before == stepper->t) return false;
  qd_explicit_interpolate_packs(stepper, t, y);
  return true;
}
