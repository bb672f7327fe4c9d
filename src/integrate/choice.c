// Chooses between the explicit and the stiff method. The stiff one is tried when stability seems to limit the
// steps, and kept as long as it is cheaper. Costs are counted, never timed, so that runs repeat exactly.
#include "integrate/method.h"

#include "base/random.h"

#include <math.h>

static const double suspect_product = 1.5; // h |lambda|; accuracy alone keeps it well under 1
static const double stable_product = 5;    // about the longest explicit step, times |lambda|
static const double step_cost = QD_END_STAGE;

enum {
  FIRST_PATIENCE = 4,
  MOST_PATIENCE = 1 << 12,
  STIFF_INTERVAL = 100, // stiff steps between two reviews
  POWER_ITERATIONS = 10,
};

void qd_choice_reset(qd_method *method) { method->choice = (qd_choice){.patience = FIRST_PATIENCE}; }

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
  uint64_t seed = 0;
  for (int i = 0; i < n; i++) direction[i] = qd_random(&seed, -1, 1);

  double log_growth = 0;
  for (int iteration = 0; iteration < POWER_ITERATIONS; iteration++) {
    for (int i = 0; i < n; i++) y[i] = stepper->y[i] + nudge * stepper->scale[i] * direction[i];
    qd_count_rate(stepper, stepper->t, y, rate);
    double growth = 0;
    for (int i = 0; i < n; i++) {
      direction[i] = stepper->scale[i] > 0 ? (rate[i] - stepper->rate[i]) / (nudge * stepper->scale[i]) : 0;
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

void qd_choice_observe(qd_choice *choice, double product) {
  if (product >= suspect_product)
    choice->suspicion += 2;
  else if (choice->suspicion > 0)
    choice->suspicion--;
}

static bool review_explicit(qd_stepper *stepper) {
  qd_method *method = stepper->method;
  qd_choice *choice = &method->choice;
  choice->suspicion = 0;
  double time_left = fmax(method->t_start + method->span - stepper->t, qd_run_length(stepper) / 10);
  if (step_cost * time_left / method->rk.h < qd_stiff_entry_cost(method->stiff)) return true;
  if (!qd_stiff_begin(method->stiff)) return false;
  *choice = (qd_choice){.stiff = true, .patience = choice->patience, .t_review = stepper->t};
  stepper->was_stiff = true;
  return true;
}

bool qd_choice_review(qd_stepper *stepper) {
  if (!stepper->method->choice.stiff) return review_explicit(stepper);
  review_stiff(stepper);
  return true;
}
