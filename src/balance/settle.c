#include "balance/settle.h"

#include "base/random.h"

#include <float.h>

// With more contacts and frictions than this, all that are violated change at once.
enum { MAX_SINGLE_CHANGES = 24 };
static const double ROUNDING = 1e-12;

static void set_friction(const qd_study *s, qd_pose *pose, int index, qd_row_state state) {
  const qd_friction *friction = &s->model->frictions.at[index];
  memset(pose->rows + friction->first_row, s->frictionless ? QD_ROW_IDLE : (int)state,
         (size_t)friction->n_rows);
}

// These read the latest evaluation of the problem's function.
static bool slips(const qd_problem *p, int index) {
  const qd_friction *friction = &p->study->model->frictions.at[index];
  for (int k = 0; k < friction->n_rows; k++) {
    int rate = p->study->first.rate + friction->first_row + k;
    if (fabs(p->f.values[rate]) > ROUNDING * p->f.sizes[rate]) return true;
  }
  return false;
}

static double relative_gap(const qd_problem *p, int row) {
  int gap = p->study->first.position + row;
  return p->f.values[gap] / (p->f.sizes[gap] + p->study->travel[row]);
}

static void set_contact(qd_problem *p, qd_pose *pose, int index, bool closed) {
  const qd_contact *contact = &p->study->model->contacts.at[index];
  pose->rows[contact->row] = closed ? QD_ROW_HELD : QD_ROW_IDLE;
  if (contact->friction < 0) return;
  qd_row_state rubbing = slips(p, contact->friction) ? QD_ROW_SLIDING : QD_ROW_HELD;
  set_friction(p->study, pose, contact->friction, closed ? rubbing : QD_ROW_IDLE);
}

static bool coin(uint64_t *seed) { return seed && qd_random_bits(seed) % 2; }

void qd_guess_rows(qd_problem *p, qd_pose *pose, uint64_t *seed) {
  const qd_study *s = p->study;
  qd_function_evaluate(&p->f, pose->point);
  memset(pose->rows, QD_ROW_HELD, (size_t)s->n_rows);
  for (int k = 0; k < s->model->contacts.count; k++)
    set_contact(p, pose, k, relative_gap(p, s->model->contacts.at[k].row) <= ROUNDING || coin(seed));
  for (int k = 0; k < s->model->frictions.count; k++) {
    int row = s->model->frictions.at[k].first_row;
    if (pose->rows[row] == QD_ROW_IDLE) continue;
    bool stopped = p->keeps_rate[row] && coin(seed);
    set_friction(s, pose, k, slips(p, k) && !stopped ? QD_ROW_SLIDING : QD_ROW_HELD);
  }
}

// By how much a contact pulls or overlaps, as a fraction; at most 0 if it does neither.
static double contact_violation(const qd_problem *p, const qd_pose *pose, int index) {
  int row = p->study->model->contacts.at[index].row, slot = qd_slot(p->study, QD_FORCE, row);
  if (pose->rows[row] == QD_ROW_IDLE) return -relative_gap(p, row) - ROUNDING;
  return -pose->point[slot] / p->study->scale[slot] - ROUNDING;
}

static double friction_violation(const qd_problem *p, const qd_pose *pose, int index) {
  const qd_study *s = p->study;
  int row = s->model->frictions.at[index].first_row, excess = s->first.excess + index;
  if (pose->rows[row] == QD_ROW_IDLE) return 0;
  if (pose->rows[row] == QD_ROW_SLIDING) return slips(p, index) ? 0 : INFINITY;
  if (!p->keeps_rate[row] && slips(p, index)) return INFINITY;
  if (pose->rows[row] == QD_ROW_AT_LIMIT) return 0;
  return p->f.values[excess] / (p->f.sizes[excess] + 1e-3 * s->scale[qd_slot(s, QD_FORCE, row)]) - ROUNDING;
}

static void change_friction(qd_problem *p, qd_pose *pose, int index) {
  const qd_study *s = p->study;
  const qd_friction *friction = &s->model->frictions.at[index];
  if (pose->rows[friction->first_row] == QD_ROW_SLIDING) {
    set_friction(s, pose, index, QD_ROW_HELD);
  } else if (!p->keeps_rate[friction->first_row] && slips(p, index)) {
    set_friction(s, pose, index, QD_ROW_SLIDING);
  } else {
    double *force = pose->point + qd_slot(s, QD_FORCE, friction->first_row);
    double size = qd_vec_norm(friction->n_rows, force);
    qd_vec_scale(friction->n_rows, 1 - p->f.values[s->first.excess + index] / size, force);
    set_friction(s, pose, index, QD_ROW_AT_LIMIT);
  }
}

// Contacts are numbered first, then frictions.
static double violation(const qd_problem *p, const qd_pose *pose, int k) {
  int n_contacts = p->study->model->contacts.count;
  return k < n_contacts ? contact_violation(p, pose, k) : friction_violation(p, pose, k - n_contacts);
}

static void change(qd_problem *p, qd_pose *pose, int k) {
  const qd_model *model = p->study->model;
  if (k < model->contacts.count)
    set_contact(p, pose, k, pose->rows[model->contacts.at[k].row] == QD_ROW_IDLE);
  else
    change_friction(p, pose, k - model->contacts.count);
}

static int count_switches(const qd_study *s) { return s->model->contacts.count + s->model->frictions.count; }

// Returns whether anything was violated.
static bool change_violated(qd_problem *p, qd_pose *pose) {
  int count = count_switches(p->study), worst = -1;
  double most = 0;
  qd_function_evaluate(&p->f, pose->point);
  for (int k = 0; k < count; k++) {
    double amount = violation(p, pose, k);
    if (amount > 0 && count > MAX_SINGLE_CHANGES) change(p, pose, k);
    if (amount > most) worst = k;
    most = fmax(most, amount);
  }
  if (worst >= 0 && count <= MAX_SINGLE_CHANGES) change(p, pose, worst);
  return worst >= 0;
}

// What cannot balance moves along the force that is left, until a contact closes. Returns whether one does.
static bool close_next_contact(qd_problem *p, qd_pose *pose) {
  const qd_study *s = p->study;
  if (p->aim == QD_AIM_HOLD || p->aim == QD_AIM_MOMENT) return false;
  double *drift = p->kept, soonest = INFINITY;
  int next = -1;
  for (int k = 0; k < s->model->contacts.count; k++) {
    int row = s->model->contacts.at[k].row;
    if (pose->rows[row] != QD_ROW_IDLE) continue;
    qd_function_evaluate(&p->f, pose->point);
    double gap = p->f.values[s->first.position + row];
    for (int j = 0; j < s->n; j++) drift[j] = -p->f.values[j] * pow(s->scale[qd_slot(s, QD_COORD, j)], 2);
    qd_function_partial(&p->f, qd_slot(s, QD_FORCE, row));
    double closing = qd_vec_dot(s->n, drift, p->f.values);
    if (!(closing > 0 && gap / closing < soonest)) continue;
    soonest = gap / closing;
    next = k;
  }
  if (next < 0) return false;
  qd_function_evaluate(&p->f, pose->point);
  set_contact(p, pose, next, true);
  return true;
}

// The forces that come nearest to balance where the pose is; of several sets, the least.
static void fit_forces(qd_problem *p, qd_pose *pose) {
  qd_problem_pose(p, pose, true);
  if (p->unknowns.count == 0) return;
  qd_vec_zero(p->unknowns.count, p->target);
  qd_roots_toward(p->solver, &p->system, p->target, p->x);
  qd_problem_accept(p);
}

// Gives a balanced pose its least forces, provided that it stays balanced.
static void minimize_forces(qd_problem *p, qd_pose *pose) {
  if (p->unknowns.count == p->free.count) return;
  qd_pose_copy(p->study, pose, &p->before);
  fit_forces(p, pose);
  qd_problem_pose(p, pose, false);
  if (qd_roots_measure(p->solver, &p->system, p->x)->error > p->system.tolerance)
    qd_pose_copy(p->study, &p->before, pose);
}

// Rounding leaves a little where the answer is 0, and at a flat root a good deal more.
static void snap_to_zero(qd_problem *p, qd_pose *pose) {
  static const double limits[] = {1e-4, 1e-7, 1e-14};
  qd_problem_pose(p, pose, false);
  double allowed = 0;
  for (int i = 0; i < QD_COUNT(limits); i++) {
    bool changed = false;
    for (int k = 0; k < p->unknowns.count; k++) {
      bool is_small =
          fabs(p->x[k]) < limits[i] * p->scale[k] && p->x[k] != p->study->origin[p->unknowns.at[k]];
      p->kept[k] = is_small ? 0 : p->x[k];
      changed = changed || is_small;
    }
    if (!changed) break;
    if (allowed == 0) allowed = fmax(2 * DBL_EPSILON, qd_roots_measure(p->solver, &p->system, p->x)->error);
    if (qd_roots_measure(p->solver, &p->system, p->kept)->error > allowed) continue;
    qd_vec_copy(p->unknowns.count, p->kept, p->x);
    break;
  }
  qd_problem_accept(p);
}

// Links in a straight line seem to carry a load across it, once their forces are large enough to hide it.
static bool needs_infinite_forces(qd_problem *p, const qd_pose *pose) {
  const qd_study *s = p->study;
  double work = 0, applied = 0;
  for (int i = 0; i < s->n_rows; i++)
    work = fmax(work, fabs(pose->point[qd_slot(s, QD_FORCE, i)]) * s->travel[i]);
  if (work < 1e6 * s->energy) return false;
  qd_vec_copy(s->slots.size, pose->point, p->before.point);
  qd_vec_zero(s->n_rows, p->before.point + qd_slot(s, QD_FORCE, 0));
  qd_function_evaluate(&p->f, p->before.point);
  for (int j = 0; j < s->n; j++) applied = fmax(applied, p->f.sizes[j] * s->scale[qd_slot(s, QD_COORD, j)]);
  return work > 1e6 * applied;
}

static bool solve(qd_problem *p, qd_pose *pose, const double *target) {
  qd_problem_pose(p, pose, false);
  for (int k = 0; target && k < p->unknowns.count; k++) p->target[k] = target[p->unknowns.at[k]];
  bool solved = target ? qd_roots_toward(p->solver, &p->system, p->target, p->x)
                       : qd_roots_solve(p->solver, &p->system, p->x);
  qd_problem_accept(p);
  return solved;
}

bool qd_settle(qd_problem *p, qd_pose *pose, const double *target) {
  const qd_study *s = p->study;
  fit_forces(p, pose);
  for (int round = 0; round <= 3 * count_switches(s); round++) {
    qd_pose_copy(s, pose, &p->before);
    if (!solve(p, pose, target)) {
      if (!close_next_contact(p, pose)) return false;
      qd_vec_copy(s->slots.size, p->before.point, pose->point);
      fit_forces(p, pose);
      continue;
    }
    minimize_forces(p, pose);
    snap_to_zero(p, pose);
    if (needs_infinite_forces(p, pose)) return false;
    if (!change_violated(p, pose)) return true;
  }
  return false;
}

bool qd_settle_unaided(qd_problem *p, qd_pose *pose) {
  p->study->frictionless = true;
  qd_guess_rows(p, pose, NULL);
  bool balances = qd_settle(p, pose, NULL);
  p->study->frictionless = false;
  qd_guess_rows(p, pose, NULL);
  return balances && qd_settle(p, pose, NULL);
}

double qd_distance(const qd_problem *p, const double *a, const double *b) {
  double sum = 0;
  for (int k = 0; k < p->free.count; k++) sum += pow(a[p->free.at[k]] - b[p->free.at[k]], 2);
  return sqrt(sum);
}

double qd_scaled_distance(const qd_problem *p, const bool *periodic, const double *a, const double *b) {
  const qd_study *s = p->study;
  double largest = 0;
  for (int k = 0; k < p->free.count; k++) {
    int slot = p->free.at[k];
    if (k < s->n && p->moves[k]) continue; // where a motion has got to does not matter
    double difference = k < s->n && periodic[k] ? remainder(a[slot] - b[slot], 2 * M_PI) : a[slot] - b[slot];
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

int qd_affordable_solves(const qd_problem *p, int small) {
  double size = (p->free.count + p->study->n_rows) / 10.0;
  return (int)(small / fmax(1, size * size * fmax(1, size / 10)));
}

void qd_pose_scatter(qd_problem *p, qd_pose *pose, int attempt) {
  static const double reaches[] = {1, 3, 0.3, 3, 1, 10, 3, 30};
  const qd_study *s = p->study;
  uint64_t seed = (uint64_t)(attempt / 2);
  double reach = reaches[attempt / 2 % QD_COUNT(reaches)] * (attempt % 2 ? -1 : 1);
  qd_pose_start(p, pose);
  for (int k = 0; k < p->free.count; k++) {
    if (k < s->n && p->aim != QD_AIM_HOLD && p->moves[k]) continue;
    pose->point[p->free.at[k]] += reach * s->scale[p->free.at[k]] * qd_random(&seed, -1, 1);
  }
  qd_guess_rows(p, pose, p->aim == QD_AIM_HOLD ? NULL : &seed);
}

// Of two that are equally near, the one with the greater leading unknown wins.
static bool is_nearer(const qd_problem *p, const double *a, const double *b, const double *start) {
  double gain = 1 - qd_distance(p, a, start) / qd_distance(p, b, start);
  if (fabs(gain) > 1e-9) return gain > 0;
  for (int k = 0; k < p->free.count; k++) {
    int slot = p->free.at[k];
    if (fabs(a[slot] - b[slot]) > 1e-4 * p->study->scale[slot]) return a[slot] > b[slot];
  }
  return false;
}

qdot_status qd_settle_nearest(qd_problem *p, qd_pose *pose, const char *failure) {
  enum { RESTARTS = 48 };
  qd_study *s = p->study;
  qd_pose trial = qd_pose_create(s);
  qd_pose_start(p, pose);
  const double *start = qd_point_copy(s, s->work, pose->point);
  qd_guess_rows(p, pose, NULL);
  bool found = qd_settle(p, pose, start);
  int restarts = p->aim == QD_AIM_MOMENT ? 0 : qd_affordable_solves(p, found ? RESTARTS : 4 * RESTARTS);
  for (int attempt = 0; attempt < restarts && !(found && qd_distance(p, pose->point, start) == 0);
       attempt++) {
    qd_pose_scatter(p, &trial, attempt);
    for (int pass = 0; pass < 2 && qd_settle(p, &trial, pass ? start : NULL); pass++) {
      if (!found || is_nearer(p, trial.point, pose->point, start)) qd_pose_copy(s, &trial, pose);
      found = true;
    }
  }
  if (found) return QDOT_OK;
  qd_report_unbalanced(p, pose, failure);
  return QDOT_NO_SOLUTION;
}
