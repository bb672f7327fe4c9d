#include "studies/solve/inverse.h"

#include <math.h>
#include <string.h>

// Far from the guess a model may turn very stiff or fast. A trial is abandoned when it has taken this many
// times the work of the first valid one.
enum { MOST_WORK = 1000 };

// The number of trials is not known beforehand; most searches are half done after this many for each unknown.
enum { USUAL_TRIALS = 50 };

static bool goes_on(qd_inverse *p) {
  const qdot_progress *progress = &p->options.eval.progress;
  double fraction = (double)p->n_trials / (double)(p->n_trials + (int64_t)USUAL_TRIALS * p->n);
  if (p->failure == QDOT_OK && progress->report && !progress->report(progress->context, fraction))
    p->failure = QDOT_CANCELLED;
  return p->failure == QDOT_OK;
}

bool qd_trial_progress(void *inverse, double fraction) {
  (void)fraction;
  qd_inverse *p = inverse;
  return goes_on(p) && (++p->reports <= p->most_reports || p->n_valid == 0);
}

static void record(qd_inverse *p, const double *x) {
  size_t size = (size_t)(p->evaluator->n_columns - p->n_results) * sizeof *p->row;
  if (p->n_valid++ == 0) {
    p->most_reports = MOST_WORK * (p->reports + 1);
    memcpy(p->first_row, p->row + p->n_results, size);
    for (qd_goal *goal = p->goals.at; goal && goal != p->goals.at + p->goals.count; goal++) {
      const double *sides = &p->row[goal->column];
      goal->scale = goal->relation == QD_IS_TRUE ? 1 : fmax(fabs(sides[0]), fabs(sides[1]));
      if (goal->scale == 0) goal->scale = 1;
    }
  }
  p->has_varied |= memcmp(p->first_row, p->row + p->n_results, size) != 0;
  double miss = qd_miss(p);
  if (miss >= p->nearest_miss) return;
  p->nearest_miss = miss;
  memmove(p->nearest, x, (size_t)p->n * sizeof *x);
}

qdot_status qd_trial_run(qd_inverse *p, const double *x, qdot_messages *messages) {
  if (!goes_on(p)) return p->failure;
  p->n_trials++;
  p->reports = 0;
  qdot_status status = QDOT_OK;
  for (int j = 0; j < p->n && status == QDOT_OK; j++)
    status = qd_evaluator_set(p->evaluator, p->sought[j].input, x[j], messages);
  if (status == QDOT_OK) status = qd_evaluator_read(p->evaluator, p->row, messages);
  if (status == QDOT_OK) record(p, x);
  if (status == QDOT_NO_MEMORY) p->failure = status;
  if (status != QDOT_CANCELLED || p->failure != QDOT_OK) return status;
  p->n_abandoned++;
  return QDOT_NO_SOLUTION;
}

double qd_margin(const qd_inverse *p, const qd_goal *goal) {
  const double *sides = &p->row[goal->column];
  if (goal->relation == QD_IS_TRUE) return sides[0] != 0 ? 1 : -1;
  return goal->sign * (sides[0] - sides[1]);
}

double qd_cost(const qd_inverse *p) {
  return p->objective < 0 ? 0 : p->options.maximize ? -p->row[p->objective] : p->row[p->objective];
}

bool qd_meets_inequalities(const qd_inverse *p) {
  for (int i = 0; i < p->goals.count; i++) {
    const qd_goal *goal = &p->goals.at[i];
    double margin = qd_margin(p, goal);
    if (goal->relation != QD_IS_EQUAL && (margin < 0 || (margin == 0 && goal->relation == QD_IS_ABOVE)))
      return false;
  }
  return true;
}

double qd_miss(const qd_inverse *p) {
  double miss = 0;
  for (int i = 0; i < p->goals.count; i++) {
    const qd_goal *goal = &p->goals.at[i];
    double margin = qd_margin(p, goal) / goal->scale;
    miss += goal->relation == QD_IS_EQUAL ? fabs(margin) : fmax(-margin, 0);
  }
  return miss;
}

void qd_spread_point(const qd_inverse *p, int index, double *x) {
  static const double reach = 10; // without a range, up to this many times the guess, or as small a part
  for (int j = 0; j < p->n; j++) {
    const qd_sought *s = &p->sought[j];
    double u = fmod(0.5 + index * p->steps[j], 1);
    x[j] = s->has_range    ? s->low + u * s->scale
           : s->guess != 0 ? s->guess * pow(reach, 2 * u - 1)
                           : reach * (2 * u - 1);
  }
}
