#include "studies/balance/equilibrate.h"

#include "core/base/random.h"
#include "runtime/contact/pivoting.h"
#include "studies/balance/jumps.h"
#include "studies/balance/start_values.h"

enum { TRIALS_A_LAW = 4 };

// The forces that come nearest to balance where the operating point is; of several sets, the least.
static void fit_forces(qd_balance_problem *p, qd_operating_point *op) {
  qd_write_system(p, op, true);
  if (p->unknowns.count == 0) return;
  qd_vec_zero(p->unknowns.count, p->target);
  qd_roots_toward(p->solver, &p->system, p->target, p->x);
  qd_store_unknowns(p);
}

// Gives a balanced operating point its least forces, provided that it stays balanced.
static void minimize_forces(qd_balance_problem *p, qd_operating_point *op) {
  if (p->unknowns.count == p->free.count || p->anchor) return;
  qd_operating_point_copy(p->study, op, &p->before);
  fit_forces(p, op);
  qd_write_system(p, op, false);
  if (qd_roots_measure(p->solver, &p->system, p->x)->error > p->system.tolerance)
    qd_operating_point_copy(p->study, &p->before, op);
}

// Writes to p->kept the unknowns with those near zero, or angles near a right angle, moved part of the way
// there. Returns the longest whole way, as a fraction of its scale.
static double round_off(qd_balance_problem *p, double limit, double fraction) {
  double way = 0;
  for (int k = 0; k < p->unknowns.count; k++) {
    double exact = p->angle[k] ? M_PI_2 * round(p->x[k] / M_PI_2) + 0.0 : 0;
    bool is_near =
        fabs(p->x[k] - exact) < limit * p->scale[k] && p->x[k] != p->study->origin[p->unknowns.at[k]];
    p->kept[k] = is_near ? exact + (1 - fraction) * (p->x[k] - exact) : p->x[k];
    if (is_near) way = fmax(way, fabs(p->x[k] - exact) / p->scale[k]);
  }
  return way;
}

static bool balances_rounded(qd_balance_problem *p, double limit, double fraction, double allowed) {
  round_off(p, limit, fraction);
  return qd_roots_measure(p->solver, &p->system, p->kept)->error <= allowed;
}

// Rounding leaves a little where the answer is 0 or pi, and at a flat root a good deal more. More than a
// little is taken off only if the point halfway balances too, and one far beyond does not: otherwise this is
// another root, or a continuum.
static void snap(qd_balance_problem *p, qd_operating_point *op) {
  const double limits[] = {qd_nearby, qd_same_root, qd_rounding_only};
  qd_write_system(p, op, false);
  qd_roots_refine(p->solver, &p->system, p->x);
  double allowed = 0;
  for (int i = 0; i < QD_COUNT(limits); i++) {
    double way = round_off(p, limits[i], 1);
    if (way == 0) break;
    if (allowed == 0)
      allowed = fmax(qd_last_digits / 2, qd_roots_measure(p->solver, &p->system, p->x)->error);
    bool is_little = way < limits[QD_COUNT(limits) - 1];
    if (!is_little && !balances_rounded(p, limits[i], 0.5, allowed)) continue;
    if (!is_little && balances_rounded(p, limits[i], qd_far_beyond / way, p->system.tolerance)) continue;
    if (!balances_rounded(p, limits[i], 1, allowed)) continue;
    qd_vec_copy(p->unknowns.count, p->kept, p->x);
    break;
  }
  qd_store_unknowns(p);
}

double qd_work_of_loads(qd_balance_problem *p, const qd_operating_point *op) {
  const qd_study *s = p->study;
  double work = 0;
  qd_vec_copy(s->slots.size, op->point, p->before.point);
  qd_vec_zero(s->n_rows, p->before.point + qd_slot(s, QD_FORCE, 0));
  qd_function_evaluate(&p->f, p->before.point);
  for (int j = 0; j < s->n; j++) work = fmax(work, p->f.sizes[j] * s->scale[qd_slot(s, QD_COORD, j)]);
  return work;
}

// Links in a straight line seem to carry a load across it, once their forces are large enough to hide it.
static bool needs_infinite_forces(qd_balance_problem *p, const qd_operating_point *op) {
  double work = qd_greatest_work(p->study, op);
  if (work < qd_huge_force * p->study->energy) return false;
  bool is_exact = qd_roots_measure(p->solver, &p->system, p->x)->error <= qd_last_digits;
  return work > (is_exact ? qd_huge_exact_force : qd_huge_force) * qd_work_of_loads(p, op);
}

static bool solve(qd_balance_problem *p, qd_operating_point *op, const double *target) {
  qd_write_system(p, op, false);
  if (target) qd_set_target(p, target);
  bool solved = target ? qd_roots_toward(p->solver, &p->system, p->target, p->x)
                       : qd_roots_solve(p->solver, &p->system, p->x);
  qd_store_unknowns(p);
  return solved;
}

typedef struct {
  qd_balance_problem *problem;
  qd_operating_point *op;
  const double *target;
  bool releases; // friction leaves its limit where that brings the balance nearer to the target
} trial;

// Solves for the states of the laws. Where they leave the model free to fall, it falls on to a contact.
static bool solve_active_set(void *context) {
  const trial *a = context;
  qd_balance_problem *p = a->problem;
  qd_operating_point *op = a->op;
  int first = qd_slot(p->study, QD_COORD, 0);
  // A step of sinking begins afresh where nothing overlapped: within a body, another face may be the nearest.
  if (p->anchor) qd_vec_copy(p->study->n, p->feasible.point + first, op->point + first);
  qd_adopt_states(p, op);
  for (int round = 0; round <= 2 * p->n_laws && (p->n_laws == 0 || p->effort <= p->most_effort); round++) {
    qd_operating_point_copy(p->study, op, &p->before);
    if (!solve(p, op, a->target)) {
      if (!qd_close_next_contact(p, op)) return false;
      qd_vec_copy(p->study->slots.size, p->before.point, op->point);
      fit_forces(p, op);
      continue;
    }
    minimize_forces(p, op);
    snap(p, op);
    if (needs_infinite_forces(p, op)) return false;
    if (qd_follow_slips(p, op)) continue;
    qd_read_laws(p, op);
    if (a->releases) qd_read_multipliers(p, op, a->target);
    return true;
  }
  return false;
}

static bool pivot(trial *t) {
  qd_balance_problem *p = t->problem;
  qd_trials trials = {p->n_laws, p->laws, solve_active_set, t, -1};
  qd_read_laws(p, t->op);
  return qd_pivot(&trials, 1 + TRIALS_A_LAW * p->n_laws) == QD_CONTACT_SOLVED;
}

// First any balance that keeps the laws, and from there the nearest.
bool qd_equilibrate(qd_balance_problem *p, qd_operating_point *op, const double *target) {
  if (!p->anchor) fit_forces(p, op); // a step of continuation has the forces of the last
  if (p->anchor) qd_operating_point_copy(p->study, op, &p->feasible);
  if (!pivot(&(trial){p, op, target, false})) return false;
  if (target && memchr(op->rows, QD_ROW_AT_LIMIT, (size_t)p->study->n_rows)) {
    qd_operating_point_copy(p->study, op, &p->feasible);
    if (!pivot(&(trial){p, op, target, true}) ||
        !(qd_distance(p, op->point, target) < qd_distance(p, p->feasible.point, target)))
      qd_operating_point_copy(p->study, &p->feasible, op);
  }
  qd_open_idle_contacts(p, op);
  return !p->off_jump || qd_rests_on_jump(p, op);
}

bool qd_find_admissible_forces(qd_balance_problem *p, qd_operating_point *op) {
  if (p->n_laws < 2) return false;
  qd_guess_active_set(p, op, NULL);
  p->within_limits = true;
  qd_write_system(p, op, p->aim != QD_AIM_HOLD);
  bool solved = qd_roots_solve(p->solver, &p->system, p->x);
  qd_store_unknowns(p);
  p->within_limits = false;
  qd_write_system(p, op, false);
  return solved && qd_roots_measure(p->solver, &p->system, p->x)->error <= p->system.tolerance;
}

bool qd_equilibrate_without_friction(qd_balance_problem *p, qd_operating_point *op) {
  p->study->frictionless = true;
  qd_guess_active_set(p, op, NULL);
  bool balances = qd_equilibrate(p, op, NULL);
  p->study->frictionless = false;
  qd_guess_active_set(p, op, NULL);
  return balances && qd_equilibrate(p, op, NULL);
}

double qd_distance(const qd_balance_problem *p, const double *a, const double *b) {
  double sum = 0;
  for (int k = 0; k < p->free.count; k++) sum += pow(a[p->free.at[k]] - b[p->free.at[k]], 2);
  return sqrt(sum);
}

double qd_scaled_distance(const qd_balance_problem *p, const bool *periodic, const double *a,
                          const double *b) {
  const qd_study *s = p->study;
  double largest = 0;
  for (int k = 0; k < p->free.count; k++) {
    int slot = p->free.at[k];
    if (k < s->n && p->moves[k]) continue; // where a motion has got to does not matter
    double difference =
        k < s->n && periodic && periodic[k] ? remainder(a[slot] - b[slot], 2 * M_PI) : a[slot] - b[slot];
    largest = fmax(largest, fabs(difference) / s->scale[slot]);
  }
  return largest;
}

bool *qd_find_periodic(qd_study *s) {
  bool *periodic = QD_NEW(s->work, bool, s->n);
  qd_probe *probe = s->equations->probe;
  for (int j = 0; j < s->n; j++)
    periodic[j] = s->angle[j] && qd_probe_periodic(probe, s->roots.at, s->first.extra,
                                                   qd_var(s->graph, QD_COORD, j), 2 * M_PI);
  return periodic;
}

int qd_affordable_solves(const qd_balance_problem *p, int small) {
  double size = (p->free.count + p->study->n_rows) / 10.0;
  return (int)(small / fmax(1, size * size * fmax(1, size / 10)));
}

void qd_place_at_random(qd_balance_problem *p, qd_operating_point *op, int attempt) {
  static const double reaches[] = {1, 3, 0.3, 3, 1, 10, 3, 30};
  const qd_study *s = p->study;
  uint64_t seed = (uint64_t)(attempt / 2);
  double reach = reaches[attempt / 2 % QD_COUNT(reaches)] * (attempt % 2 ? -1 : 1);
  qd_place_at_start(p, op);
  for (int k = 0; k < p->free.count; k++) {
    if (k < s->n && p->aim != QD_AIM_HOLD && p->moves[k]) continue;
    op->point[p->free.at[k]] += reach * s->scale[p->free.at[k]] * qd_random(&seed, -1, 1);
  }
  qd_follow_sought(p->study, &p->followers, op->point);
  qd_guess_active_set(p, op, p->aim == QD_AIM_HOLD ? NULL : &seed);
}
