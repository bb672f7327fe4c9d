#include "studies/balance/range.h"

#include "studies/balance/start_values.h"

typedef struct {
  qd_balance_problem *problem;
  int slot;
  qd_operating_point held, trial; // `held` is the latest that holds
} range_search;

static bool holds_with(range_search *r, double value) {
  qd_balance_problem *p = r->problem;
  bool holds = false;
  for (int method = 0; method < 2 && !holds; method++) {
    qd_operating_point_copy(p->study, &r->held, &r->trial);
    r->trial.point[r->slot] = value;
    qd_follow_sought(p->study, &p->followers, r->trial.point);
    qd_guess_active_set(p, &r->trial, NULL);
    holds = method == 0 ? qd_find_admissible_forces(p, &r->trial) : qd_equilibrate(p, &r->trial, NULL);
  }
  if (holds) qd_operating_point_copy(p->study, &r->trial, &r->held);
  return holds;
}

// How far a value that holds can be pushed, by doubling the step and then by bisection.
static double push(range_search *r, double value, double step) {
  enum { DOUBLINGS = 44, BISECTIONS = 52 };
  double inside = value, outside = value + step;
  for (int k = 0; holds_with(r, outside); k++) {
    if (k == DOUBLINGS) return step * INFINITY;
    inside = outside;
    outside = value + 2 * (outside - value);
  }
  for (int k = 0; k < BISECTIONS; k++) {
    double middle = (inside + outside) / 2;
    *(holds_with(r, middle) ? &inside : &outside) = middle;
  }
  return inside;
}

// A long step can fail where short ones get on, so a bound must withstand another push. It is none if the
// loads have grown until those of the start are lost in their rounding.
static double find_bound(range_search *r, const qd_operating_point *known, double side) {
  enum { MAX_PUSHES = 16 };
  qd_operating_point_copy(r->problem->study, known, &r->held);
  double value = known->point[r->slot], unit = fmax(fabs(value), r->problem->study->scale[r->slot]),
         bound = value;
  for (int k = 0; k < MAX_PUSHES && isfinite(bound); k++) {
    double further = push(r, bound, side * qd_first_offset * unit);
    if (fabs(further - bound) < qd_bound_holds * unit) break;
    bound = further;
  }
  if (fabs(bound - value) > unit &&
      qd_balanced_error * qd_work_of_loads(r->problem, &r->held) > r->problem->study->energy)
    return side * INFINITY;
  // The laws have some slack, so a range that ends at 0 is found to reach a little past it.
  return bound != value && fabs(bound) < (bound * side > 0 ? qd_bound_holds : qd_zero_bound) * unit ? 0
                                                                                                    : bound;
}

void qd_find_range(qd_balance_problem *p, const qd_operating_point *known, int slot, double *low,
                   double *high) {
  range_search r = {p, slot, qd_operating_point_create(p->study), qd_operating_point_create(p->study)};
  qd_ints all = p->free;
  p->free = (qd_ints){0};
  for (int k = 0; k < all.count; k++)
    if (all.at[k] != slot) QD_PUSH(p->study->work, p->free, all.at[k]);
  *low = find_bound(&r, known, -1);
  *high = find_bound(&r, known, 1);
  p->free = all;
}
