// The balance nearest to the start: Newton's method from the start, and then from elsewhere.
#include "core/base/random.h"
#include "studies/balance/equilibrate.h"
#include "studies/balance/spread.h"
#include "studies/balance/stability.h"

enum { RESTARTS = 48, DESCENTS = 4, MANY_FRICTIONS = 12 };

typedef struct {
  qd_balance_problem *problem;
  const double *start;
  qd_operating_point *best, trial;
  bool found;
  bool wants_stable;
  QD_LIST(const double *) unstable; // those that were passed over
} search;

static double energy_at(const qd_study *s, const double *point) {
  double energy = 0;
  qd_evaluate_at(s->graph, &s->slots, &s->equations->energy, 1, point, &energy);
  return energy;
}

// Of two that are equally near, the one with less energy wins, or else that with the greater leading unknown.
static bool is_nearer(const qd_balance_problem *p, const double *a, const double *b, const double *start) {
  double gain = 1 - qd_distance(p, a, start) / qd_distance(p, b, start);
  if (fabs(gain) > qd_same_value) return gain > 0;
  for (int k = 0; k < p->free.count; k++) {
    int slot = p->free.at[k];
    if (fabs(a[slot] - b[slot]) <= qd_tie * p->study->scale[slot]) continue;
    double drop = energy_at(p->study, b) - energy_at(p->study, a);
    return fabs(drop) > qd_same_value * p->study->energy ? drop > 0 : a[slot] > b[slot];
  }
  return false;
}

static bool is_passed_over(search *h) {
  qd_study *s = h->problem->study;
  for (int k = 0; k < h->unstable.count; k++)
    if (qd_scaled_distance(h->problem, NULL, h->unstable.at[k], h->trial.point) < qd_same_root) return true;
  if (!qd_find_instability(h->problem, &h->trial)) return false;
  QD_PUSH(s->work, h->unstable, qd_point_copy(s, s->work, h->trial.point));
  return true;
}

// Keeps the trial, which is balanced, if it is the nearest so far.
static void offer(search *h) {
  if (h->found && !is_nearer(h->problem, h->trial.point, h->best->point, h->start)) return;
  if (h->wants_stable && is_passed_over(h)) return;
  qd_operating_point_copy(h->problem->study, &h->trial, h->best);
  h->found = true;
}

static bool is_at_start(const search *h) {
  return h->found && qd_distance(h->problem, h->best->point, h->start) == 0;
}

// Lets only the friction that must slip do so, as under slow loading. With many frictions this is the one
// search that is affordable.
static bool load_quasistatically(qd_balance_problem *p, qd_operating_point *op) {
  if (p->first_pin == p->f.count || p->study->model->frictions.count < 2) return false;
  qd_place_at_start(p, op);
  qd_guess_active_set(p, op, NULL);
  p->pinned = true;
  bool solved = qd_equilibrate(p, op, NULL);
  p->pinned = false;
  return solved;
}

// From beside the start, which may itself be unstable, on one side and then the other.
static void descend(search *h) {
  qd_balance_problem *p = h->problem;
  double *nudge = QD_NEW(p->study->work, double, p->study->slots.size);
  for (int attempt = 0; attempt < DESCENTS && (!h->found || attempt % 2); attempt++) {
    uint64_t seed = (uint64_t)(attempt / 2);
    qd_place_at_start(p, &h->trial);
    for (int k = 0; k < p->free.count; k++)
      nudge[p->free.at[k]] = (attempt % 2 ? -qd_nearby : qd_nearby) * (1 + attempt) *
                             p->study->scale[p->free.at[k]] * qd_random(&seed, 0.5, 1);
    if (qd_sink(p, &h->trial, nudge)) offer(h);
  }
}

static void look_further(search *h) {
  qd_balance_problem *p = h->problem;
  qd_place_at_start(p, &h->trial);
  if (qd_find_admissible_forces(p, &h->trial)) offer(h);
  if (is_at_start(h) || p->aim == QD_AIM_MOMENT) return;
  int restarts = qd_affordable_solves(p, h->found ? RESTARTS : 4 * RESTARTS);
  // Newton's method would as soon stand a falling box on its corner.
  bool is_doubtful = !h->found || p->study->model->contacts.count > 0 ||
                     (restarts < RESTARTS && p->study->n_rows > p->study->model->frictions.count);
  qd_place_at_start(p, &h->trial);
  if (h->wants_stable)
    descend(h);
  else if (p->aim == QD_AIM_REST && is_doubtful && qd_sink(p, &h->trial, NULL))
    offer(h);
  for (int attempt = 0; attempt < restarts && !is_at_start(h); attempt++) {
    qd_place_at_random(p, &h->trial, attempt);
    for (int pass = 0; pass < 2 && qd_equilibrate(p, &h->trial, pass ? h->start : NULL); pass++) offer(h);
  }
}

static void look_on_jumps(search *h) {
  int count = h->problem->jumps.count, affordable = qd_affordable_solves(h->problem, 2 * RESTARTS);
  for (int k = 0; k < count && k < affordable && !is_at_start(h); k++) {
    qd_balance_problem *p = qd_balance_problem_on_jump(h->problem, k);
    for (int attempt = -1; attempt < RESTARTS / count / 4; attempt++) {
      if (attempt >= 0) {
        qd_place_at_random(p, &h->trial, attempt);
      } else {
        qd_place_at_start(p, &h->trial);
        qd_guess_active_set(p, &h->trial, NULL);
      }
      if (qd_equilibrate(p, &h->trial, h->start)) offer(h);
    }
  }
}

// A shape that stays stuck to what it touched at the start has rolled there, though slipping would be nearer.
static void roll_there(search *h) {
  qd_balance_problem *p = h->problem;
  const qd_study *s = p->study;
  if (p->first_pin == p->f.count || !qd_has_shapes(s->model) || is_at_start(h) ||
      !qd_has_stuck_friction(s, h->best))
    return;
  qd_operating_point start = qd_operating_point_create(s);
  qd_place_at_start(p, &start);
  qd_guess_active_set(p, &start, NULL);
  qd_operating_point_copy(s, h->best, &h->trial);
  qd_guess_active_set(p, &h->trial, NULL);
  p->pinned = true;
  bool has_rolled = qd_equilibrate(p, &h->trial, NULL);
  p->pinned = false;
  for (int i = 0; i < s->n_rows; i++)
    has_rolled &= h->trial.rows[i] == QD_ROW_IDLE || h->trial.rows[i] == start.rows[i];
  if (has_rolled && !(h->wants_stable && is_passed_over(h))) qd_operating_point_copy(s, &h->trial, h->best);
}

qdot_status qd_find_nearest_balance(qd_balance_problem *p, qd_operating_point *op, const char *failure) {
  qd_study *s = p->study;
  qd_operating_point first = qd_operating_point_create(s);
  qd_place_at_start(p, op);
  search h = {.problem = p,
              .start = qd_point_copy(s, s->work, op->point),
              .best = op,
              .trial = qd_operating_point_create(s),
              .wants_stable = s->stable && p->aim == QD_AIM_REST};
  bool has_slipped = load_quasistatically(p, &h.trial);
  if (has_slipped) offer(&h);
  if (h.found && s->model->frictions.count > MANY_FRICTIONS) return QDOT_OK;
  if (has_slipped && !is_at_start(&h) && qd_equilibrate(p, &h.trial, h.start)) offer(&h);
  if (is_at_start(&h)) return QDOT_OK;
  qd_place_at_start(p, &first);
  qd_guess_active_set(p, &first, NULL);
  bool balances = qd_equilibrate(p, &first, h.start);
  qd_operating_point_copy(s, &first, &h.trial);
  if (balances) offer(&h);
  if (!is_at_start(&h)) look_further(&h);
  look_on_jumps(&h);
  if (h.found) roll_there(&h);
  if (h.found) return QDOT_OK;
  if (h.unstable.count == 0) {
    qd_warn_of_spread(s, first.point);
    qd_report_unbalanced(p, &first, failure);
  } else {
    qd_error(s->messages, QD_NOWHERE, "no stable equilibrium was found: all that were found are unstable");
    qd_hint(s->messages, "'qdot equilibria' lists them");
  }
  return QDOT_NO_SOLUTION;
}
