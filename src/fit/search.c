// A guess that is a little off in frequency is whole periods out by the end of a record, and a descent from
// it ends in a false minimum. So the first rows are fitted first, and the window grows. Other routes and
// other starting points are then tried, until several of them agree on the best.
#include "fit/search.h"

#include "base/random.h"
#include "base/text.h"
#include "fit/descent.h"
#include "fit/linear.h"

#include <math.h>
#include <string.h>

enum { FIRST_WINDOW = 6, MOST_ATTEMPTS = 24, AGREEMENTS = 3, MOST_REWEIGHTINGS = 8 };

// In rms of the weighted residuals, where 1 is the data's whole spread.
static const double near_perfect = 1e-4, poor = 0.5;

static void copy(const qd_problem *p, double *to, const double *from) {
  memcpy(to, from, (size_t)p->n * sizeof *to);
}

// ---- Attempts ----

// Descends from x over windows that start with `n_rows` and grow. Returns the rms over all rows.
static double fit_windows(qd_problem *p, double *x, double n_rows, double growth) {
  double *centre = QD_NEW(p->arena, double, p->n), rms = 0.1;
  copy(p, centre, x);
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
static void scatter(const qd_problem *p, double *x, double reach, uint64_t *seed) {
  for (int j = 0; j < p->n; j++) {
    const qd_unknown *u = &p->unknowns[j];
    if (u->held || u->input >= p->model->params.count) continue;
    double factor = pow(reach, qd_random(seed, -1, 1));
    x[j] = qd_unknown_clamp(p, j, x[j] != 0 ? x[j] * factor : u->scale * (factor - 1) / reach);
  }
}

static double attempt(qd_problem *p, int number, double *x, uint64_t *seed) {
  double first = FIRST_WINDOW + p->n, all = p->data.n_rows;
  if (number == 0) return fit_windows(p, x, first, 1.7);
  if (number == 1) return fit_windows(p, x, all, 1);
  scatter(p, x, 1 + number, seed);
  return fit_windows(p, x, first * pow(fmax(all / first, 1), qd_random(seed, 0, 0.6)), 2);
}

// Returns the least rms, which is infinite if the model never ran to the end.
static double explore(qd_problem *p, double *best) {
  double *guess = qd_unknown_guesses(p), *x = QD_NEW(p->arena, double, p->n), least = INFINITY;
  double same = 1 + 1.0 / p->data.n_residuals; // sums of squares within two variances of each other
  uint64_t seed = 1;
  int agreements = 0;
  for (int number = 0; number < MOST_ATTEMPTS; number++) {
    copy(p, x, guess);
    double rms = attempt(p, number, x, &seed);
    if (rms * same < least) agreements = 0;
    if (rms < least * same) agreements++;
    if (rms < least) {
      least = rms;
      copy(p, best, x);
    }
    if (least < near_perfect || (least < poor && agreements >= AGREEMENTS)) break;
    qd_runner_progress(p, 1 - pow(0.75, number + 1));
  }
  return least;
}

// ---- Weights ----

static bool share_a_unit(const qd_measured *data) {
  for (int i = 1; i < data->n_matches; i++)
    if (!qd_dim_equal(data->matches[i].result->dim, data->matches[0].result->dim)) return false;
  return true;
}

// Makes the weights inverse to `noise`, and the weighted spreads 1 in the mean.
static void set_weights(qd_measured *data, const double *noise) {
  double squares = 0;
  for (int i = 0; i < data->n_matches; i++)
    squares += data->matches[i].count * pow(data->matches[i].spread / noise[i], 2);
  for (int i = 0; i < data->n_matches; i++)
    data->matches[i].weight = 1 / (noise[i] * sqrt(squares / data->n_residuals));
}

static void weigh_by_spread(qd_problem *p, bool alike) {
  double *spread = QD_NEW(p->arena, double, p->data.n_matches);
  for (int i = 0; i < p->data.n_matches; i++) spread[i] = p->data.matches[alike ? 0 : i].spread;
  set_weights(&p->data, spread);
}

// Each match's rms residual in SI. Returns the ratio of the largest to the smallest, once weighted.
static double measure_scatter(qd_problem *p, const double *x, double *residuals, double *noise) {
  const qd_measured *data = &p->data;
  if (!qd_residuals(p, x, data->n_rows, residuals, NULL)) return 1;
  memset(noise, 0, (size_t)data->n_matches * sizeof *noise);
  for (int row = 0; row < data->n_rows; row++)
    for (int i = 0; i < data->n_matches; i++)
      if (!isnan(data->matches[i].measured[row])) noise[i] += pow(*residuals++, 2);

  double largest = 0, smallest = INFINITY;
  for (int i = 0; i < data->n_matches; i++) {
    const qd_match *match = &data->matches[i];
    noise[i] = fmax(sqrt(noise[i] / match->count) / match->weight, near_perfect / 100 * match->spread);
    largest = fmax(largest, noise[i] * match->weight);
    smallest = fmin(smallest, noise[i] * match->weight);
  }
  return largest / smallest;
}

// ---- The last descent ----

static qd_descent_end polish(qd_problem *p, double *x, double *rms, qdot_messages *messages) {
  return qd_descend(p, &(qd_descent){.n_rows = p->data.n_rows}, x, rms, messages);
}

// Returns whether any unknown is held.
static bool hold_undetermined(qd_problem *p, double *x) {
  qd_linear *linear = qd_linearize(p, x, false, NULL);
  bool any = false;
  for (int j = 0; j < p->n && linear; j++) any |= p->unknowns[j].held = !linear->independent[j];
  return any;
}

// Of equally good fits, the one that leaves the held unknowns at their guesses is the easiest to read.
static void return_held_to_guesses(qd_problem *p, double *x, double rms) {
  double *other = qd_unknown_guesses(p), other_rms;
  if (isinf(explore(p, other)) || polish(p, other, &other_rms, NULL) != QD_CONVERGED) return;
  if (other_rms <= rms * (1 + 1e-6) + 1000 * p->tolerance) copy(p, x, other);
}

// Weighting by the scatter until it settles finds the greatest likelihood, when each column's noise is
// unknown.
static qd_descent_end reweigh(qd_problem *p, double *x, bool *weighted, qdot_messages *messages) {
  double *residuals = QD_NEW(p->arena, double, p->data.n_residuals), rms;
  double *noise = QD_NEW(p->arena, double, p->data.n_matches);
  qd_descent_end end = QD_CONVERGED;
  for (int round = 0; round < MOST_REWEIGHTINGS && end == QD_CONVERGED; round++) {
    if (measure_scatter(p, x, residuals, noise) <= (*weighted ? 1.001 : 2)) break;
    *weighted = true;
    set_weights(&p->data, noise);
    end = polish(p, x, &rms, messages);
  }
  return end;
}

static qdot_status report_never_ran(qd_problem *p, double *guess, qdot_messages *messages) {
  double rms;
  polish(p, guess, &rms, messages); // for the run's own message
  qd_error(messages, QD_NOWHERE,
           "the model does not run through the data from the first guess, or from any near it");
  return QDOT_NO_SOLUTION;
}

static qdot_status report_unfinished(const qd_problem *p, const double *x, qdot_messages *messages) {
  qd_text reached = {.arena = p->arena};
  for (int j = 0; j < p->n; j++)
    qd_text_printf(&reached, "%s%s = %g", j ? ", " : "", p->unknowns[j].declared->name,
                   qd_unknown_value(p, x, j));
  qd_error(messages, QD_NOWHERE, "the fit did not converge; it reached %s", qd_text_string(&reached));
  qd_hint(messages, "improve the guesses, or set fewer values free");
  return QDOT_NO_SOLUTION;
}

qdot_status qd_search(qd_problem *p, double *x, bool *weighted, qdot_messages *messages) {
  *weighted = !share_a_unit(&p->data);
  weigh_by_spread(p, !*weighted);
  qd_find_scales(p);
  copy(p, x, qd_unknown_guesses(p));
  double rms = explore(p, x);
  if (isinf(rms)) return report_never_ran(p, x, messages);

  bool any_held = hold_undetermined(p, x);
  qd_descent_end end = polish(p, x, &rms, messages);
  if (end == QD_CONVERGED && any_held) return_held_to_guesses(p, x, rms);
  if (end == QD_CONVERGED && p->data.n_matches > 1) end = reweigh(p, x, weighted, messages);
  return end == QD_CONVERGED ? QDOT_OK : report_unfinished(p, x, messages);
}
