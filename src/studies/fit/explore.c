// A guess that is a little off in frequency is whole periods out by the end of a record, and a descent from
// it ends in a false minimum. So the first rows are fitted first, and the window grows. Unless that leaves
// pure noise, other starting points are tried until several of them agree on the best.
#include "studies/fit/explore.h"

#include "core/base/random.h"
#include "studies/fit/descent.h"

#include <math.h>
#include <stdlib.h>

enum { FIRST_WINDOW = 6, MOST_ATTEMPTS = 24, AGREEMENTS = 3 };

static const double rough_tolerance = 1e-7;
// In rms of the weighted residuals, where 1 is the data's whole spread.
static const double near_perfect = 1e-4, good = 0.2, poor = 0.5, outlier_size = 0.1;

static const double spiky = 4.5; // a kurtosis, which is 3 for normal noise

// Descends from x over windows that start with `n_rows` and grow. Returns the rms over all rows.
static double fit_windows(qd_fit_problem *p, double *x, double n_rows, double growth) {
  double *centre = QD_NEW(p->arena, double, p->n), rms = 0.1;
  qd_unknown_copy(p, centre, x);
  qd_descent descent = {.centre = centre};
  while (descent.n_rows < p->data.n_rows) {
    descent.n_rows = n_rows * sqrt(growth) < p->data.n_rows ? (int)n_rows : p->data.n_rows;
    descent.noise = fmax(rms, near_perfect / 10);
    if (qd_descend(p, &descent, x, &rms, NULL) == QD_CANNOT_RUN) break;
    n_rows *= growth;
  }
  return rms;
}

// Multiplies each parameter by a random factor between 1/reach and reach. Start values are better known.
// With `spans`, whatever has been given both its bounds is drawn from between them.
static void scatter(const qd_fit_problem *p, double *x, double reach, bool spans, uint64_t *seed) {
  for (int j = 0; j < p->n; j++) {
    const qd_unknown *u = &p->unknowns[j];
    bool is_drawn = spans && !u->held && u->has_own_bounds && isfinite(u->high - u->low);
    if (is_drawn) x[j] = qd_random(seed, u->low, u->high);
    if (is_drawn || u->held || u->input >= p->model->params.count) continue;
    double factor = pow(reach, qd_random(seed, -1, 1));
    x[j] = qd_unknown_clamp(p, j, x[j] != 0 ? x[j] * factor : u->scale * (factor - 1) / reach);
  }
}

static double attempt(qd_fit_problem *p, int number, double *x, uint64_t *seed) {
  double first = FIRST_WINDOW * p->data.n_experiments + p->n, all = p->data.n_rows;
  if (number == 0) return fit_windows(p, x, first, 1.7);
  if (number == 1) return fit_windows(p, x, all, 1);
  scatter(p, x, 1 + number, number % 2 == 1, seed);
  return fit_windows(p, x, first * pow(fmax(all / first, 1), qd_random(seed, 0, 0.6)), 2);
}

// Whether the residuals are many, without spikes, and no more alike at short distances than chance would make
// them.
static bool leaves_noise(qd_fit_problem *p, const double *x) {
  enum { FEWEST_RESIDUALS = 50, LAGS = 3 };
  int m = p->data.n_residuals;
  qd_arena *scratch = qd_arena_child(p->arena);
  double *r = QD_NEW(scratch, double, m);
  bool is_noise = m >= FEWEST_RESIDUALS && qd_residuals(p, x, p->data.n_rows, r, NULL);
  double fourth_powers = 0;
  for (int i = 0; i < m && p->matches_jump; i++) fourth_powers += pow(r[i], 4);
  is_noise &= fourth_powers <= spiky * m * pow(qd_rms(r, m), 4);
  for (int lag = 1; is_noise && lag <= LAGS * p->data.n_matches * p->data.n_experiments; lag++) {
    double products = 0;
    for (int i = lag; i < m; i++) products += r[i] * r[i - lag];
    is_noise = fabs(products) < 3 * sqrt(m) * pow(qd_rms(r, m), 2);
  }
  qd_arena_free(scratch);
  return is_noise;
}

static double explore_from(qd_fit_problem *p, const double *start, double *best) {
  double *x = QD_NEW(p->arena, double, p->n), least = INFINITY;
  uint64_t seed = 1;
  int agreements = 0;
  for (int number = 0; number < MOST_ATTEMPTS; number++) {
    qd_unknown_copy(p, x, start);
    double rms = attempt(p, number, x, &seed);
    // Two attempts agree if their sums of squares are within two variances, or the integration's error.
    double slack = fmin(rms, least) / p->data.n_residuals + near_perfect / 10;
    if (rms < least - slack) agreements = 0;
    if (rms < least + slack) agreements++;
    if (rms < least) {
      least = rms;
      qd_unknown_copy(p, best, x);
      if (rms < near_perfect || (rms < good && leaves_noise(p, x))) break;
    }
    if (least < (p->matches_jump ? p->outlier_size : poor) && agreements >= AGREEMENTS) break;
    qd_runner_progress(p, 1 - pow(0.75, number + 1));
  }
  return least;
}

static int by_size(const void *a, const void *b) {
  double left = fabs(*(const double *)a), right = fabs(*(const double *)b);
  return (left > right) - (left < right);
}

// Two standard deviations, judged by the median.
static double noise_limit(qd_fit_problem *p, const double *x) {
  double *r = QD_NEW(p->arena, double, p->data.n_residuals);
  if (!qd_residuals(p, x, p->data.n_rows, r, NULL)) return INFINITY;
  qsort(r, (size_t)p->data.n_residuals, sizeof *r, by_size);
  return fmax(3 * fabs(r[p->data.n_residuals / 2]), 30 * near_perfect);
}

// A row that is on the wrong side of a jump has a large residual, with no slope that leads to the right side.
// So such rows are made to count for little, and the others lead; and again, if those show that the noise is
// small.
double qd_explore(qd_fit_problem *p, double *best) {
  double tolerance = p->tolerance;
  qd_runner_set_tolerance(p, fmax(tolerance, rough_tolerance));
  qd_find_scales(p);
  p->outlier_size = p->matches_jump ? outlier_size : 0;
  double least = explore_from(p, qd_unknown_guesses(p), best);
  for (int round = 0; round < 2 && p->matches_jump && least > near_perfect && isfinite(least); round++) {
    double limit = noise_limit(p, best);
    if (limit > p->outlier_size / 1.5 || leaves_noise(p, best)) break;
    p->outlier_size = limit;
    least = fmin(least, explore_from(p, qd_unknown_duplicate(p, best), best));
  }
  p->outlier_size = 0;
  qd_runner_set_tolerance(p, tolerance);
  return least;
}
