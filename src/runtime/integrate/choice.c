// Chooses between the explicit and the stiff method. The stiff one is tried when stability seems to limit the
// steps, and kept as long as it is cheaper. Costs are counted, never timed, so that runs repeat exactly.
//
// Collocation takes over from the explicit method wherever the motion is smooth for more than a step, and
// rests for ever longer where it fails.
#include "runtime/integrate/method.h"

#include "core/base/random.h"

#include <math.h>

// Products of a step and the largest |eigenvalue|. DOP853 is stable up to about 6, but beyond
// `stable_product` its error estimate has a blind spot and its dense output swings.
static const double harmless_product = 1, suspect_product = 1.5, stable_product = 4.5, absurd_product = 20;
static const double idle_product = 0.02;
static const double step_cost = QD_END_STAGE;

enum {
  FIRST_PATIENCE = 4,
  MOST_PATIENCE = 1 << 12,
  STIFF_INTERVAL = 100, // stiff steps between two reviews
  POWER_ITERATIONS = 10,
  FIRST_PROBE_INTERVAL = 8, // explicit steps
  LAST_PROBE_INTERVAL = 64,
  FIRST_COLLOCATION_PROBE = 32,
  LAST_COLLOCATION_PROBE = 256,
  FIRST_REST = 4,
  MOST_REST = 1 << 14,
};

void qd_choice_reset(qd_method *method) {
  method->choice = (qd_choice){.patience = FIRST_PATIENCE,
                               .probe_interval = FIRST_PROBE_INTERVAL,
                               .collocate_from = 1,
                               .next_collocated_probe = FIRST_COLLOCATION_PROBE,
                               .rest = FIRST_REST,
                               .t_restart = method->t_start};
  method->collocation.took_last_step = false;
  method->rk.h_stable = INFINITY;
}

// The largest |eigenvalue| of df/dy, by power iteration on differences of f. Averaging over several
// iterations copes with complex pairs. It borrows the explicit method's arrays, which are idle.
static double spectral_radius(qd_stepper *stepper) {
  const qd_method *method = stepper->method;
  int n = method->ode.n_driving;
  double *direction = (double *)method->rk.error5;
  double *y = (double *)method->rk.stage;
  double *rate = (double *)method->rk.error3;
  const double nudge = 1e-7;
  const int unsettled = 4;
  double *size = (double *)method->rk.weight;
  const qd_accuracy *accuracy = &method->accuracy;
  for (int i = 0; i < n; i++)
    size[i] = fmax(stepper->scale[i], accuracy->floor[i]) +
              method->rk.h_taken * accuracy->noise[i] / accuracy->tolerance;
  uint64_t seed = 0;
  for (int i = 0; i < n; i++) direction[i] = stepper->scale[i] > 0 ? qd_random(&seed, -1, 1) : 0;

  double log_growth = 0;
  for (int iteration = 0; iteration < POWER_ITERATIONS; iteration++) {
    for (int i = 0; i < n; i++) y[i] = stepper->y[i] + nudge * size[i] * direction[i];
    qd_count_rate(stepper, stepper->t, y, rate);
    double growth = 0;
    for (int i = 0; i < n; i++) {
      direction[i] = stepper->scale[i] > 0 ? (rate[i] - stepper->rate[i]) / (nudge * size[i]) : 0;
      growth = qd_max(growth, fabs(direction[i]));
    }
    if (!(growth > 0 && isfinite(growth))) return 0;
    for (int i = 0; i < n; i++) direction[i] /= growth;
    if (iteration >= unsettled) log_growth += log(growth);
  }
  return exp(log_growth / (POWER_ITERATIONS - unsettled));
}

void qd_choice_leave_stiff(qd_stepper *stepper) {
  qd_method *method = stepper->method;
  qd_choice *choice = &method->choice;
  if (choice->paid)
    choice->patience = FIRST_PATIENCE;
  else if (choice->patience < MOST_PATIENCE)
    choice->patience *= 2;
  choice->stiff = false;
  choice->suspicion = 0;
  choice->next_probe = stepper->steps + 1;
  qd_accuracy_forget_noise(method);
}

static void review_stiff(qd_stepper *stepper) {
  qd_method *method = stepper->method;
  qd_choice *choice = &method->choice;
  if (++choice->steps % STIFF_INTERVAL != 0) return;
  double radius = spectral_radius(stepper);
  double cost = qd_stiff_cost(method->stiff);
  double explicit_cost = step_cost * (stepper->t - choice->t_review) * radius / stable_product;
  bool pays = cost - choice->cost < explicit_cost;
  choice->paid |= pays;
  choice->t_review = stepper->t;
  choice->cost = cost;
  // The first steps go to raising the order and the step size.
  if (!pays && choice->steps > STIFF_INTERVAL) qd_choice_leave_stiff(stepper);
}

// Bounds the explicit steps by their stability. Returns whether that is what limits them.
static bool probe(qd_stepper *stepper) {
  qd_explicit *rk = &stepper->method->rk;
  qd_choice *choice = &stepper->method->choice;
  double product = rk->h_taken * spectral_radius(stepper);
  bool is_near = product > harmless_product && product < absurd_product;
  rk->h_stable = is_near ? rk->h_taken * stable_product / product : INFINITY;
  bool is_limiting = product >= suspect_product;
  if (is_limiting && choice->patience == FIRST_PATIENCE)
    choice->probe_interval = FIRST_PROBE_INTERVAL;
  else if (choice->probe_interval < LAST_PROBE_INTERVAL)
    choice->probe_interval *= 2;
  choice->next_probe = stepper->steps + choice->probe_interval;
  return is_limiting;
}

static bool review_explicit(qd_stepper *stepper) {
  qd_method *method = stepper->method;
  qd_choice *choice = &method->choice;
  choice->suspicion += probe(stepper) ? 2 : -(choice->suspicion > 0);
  if (choice->suspicion < 2 * choice->patience) return true;
  choice->suspicion = 0;
  // The end is not known, so the run is taken to last as long again.
  double time_left = qd_run_length(stepper);
  if (step_cost * time_left / method->rk.h_taken < qd_stiff_entry_cost(method->stiff)) return true;
  if (!qd_stiff_begin(method->stiff)) return false;
  *choice = (qd_choice){.stiff = true,
                        .probe_interval = FIRST_PROBE_INTERVAL,
                        .patience = choice->patience,
                        .rest = choice->rest,
                        .next_collocated_probe = choice->next_collocated_probe,
                        .t_review = stepper->t};
  stepper->was_stiff = true;
  return true;
}

bool qd_choice_review(qd_stepper *stepper) {
  if (!stepper->method->choice.stiff) return review_explicit(stepper);
  review_stiff(stepper);
  return true;
}

void qd_choice_note_restart(qd_stepper *stepper, double t) {
  qd_choice *choice = &stepper->method->choice;
  choice->stretch += (t - choice->t_restart - choice->stretch) / 4;
  choice->t_restart = t;
  stepper->method->collocation.took_last_step = false;
}

static bool suits_collocation(const qd_stepper *stepper, double t_limit) {
  const qd_method *method = stepper->method;
  const qd_choice *choice = &method->choice;
  double smooth = qd_min(qd_max(choice->stretch, stepper->t - choice->t_restart), t_limit - stepper->t);
  return stepper->steps >= choice->collocate_from && method->accuracy.n_emerging == 0 &&
         !method->accuracy.noisy && !choice->looks_stiff && choice->suspicion == 0 &&
         (method->collocation.took_last_step || smooth >= qd_min(method->rk.h, qd_longest_step(stepper)));
}

// Stiffness limits the iteration too, but only the explicit method can tell it from a fast vibration. And
// only that allows for noise in the rates, which may be why steps are far shorter than any motion asks for.
static bool needs_explicit_method(qd_stepper *stepper) {
  qd_choice *choice = &stepper->method->choice;
  if (stepper->collocated < choice->next_collocated_probe) return false;
  choice->next_collocated_probe =
      stepper->collocated +
      (stepper->collocated < LAST_COLLOCATION_PROBE ? stepper->collocated : LAST_COLLOCATION_PROBE);
  double product = stepper->method->rk.h * spectral_radius(stepper);
  if (product < idle_product) qd_accuracy_review_noise(stepper);
  return product > harmless_product || stepper->method->accuracy.noisy;
}

bool qd_choice_collocate(qd_stepper *stepper, double t_limit) {
  qd_method *method = stepper->method;
  qd_choice *choice = &method->choice;
  qd_collocation *own = &method->collocation;
  const qd_routine *straight =
      suits_collocation(stepper, t_limit) ? method->ode.straight_rate(method->ode.context) : NULL;
  if (!straight) return false;
  bool has_stepped = !needs_explicit_method(stepper) && own->code->step(stepper, straight->frame, t_limit);
  if (has_stepped && !own->is_held_back) {
    choice->rest -= choice->rest > FIRST_REST;
  } else {
    choice->collocate_from = stepper->steps + choice->rest;
    if (choice->rest < MOST_REST) choice->rest *= 2;
  }
  return has_stepped;
}
