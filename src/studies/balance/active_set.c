#include "studies/balance/active_set.h"

#include "core/base/random.h"
#include "studies/balance/limits.h"

static void set_friction(const qd_study *s, qd_operating_point *op, int index, qd_row_state state) {
  const qd_friction *friction = &s->model->frictions.at[index];
  memset(op->rows + friction->first_row, s->frictionless ? QD_ROW_IDLE : (int)state,
         (size_t)friction->n_rows);
}

// These read the latest evaluation of the problem's function.
static qd_law_trial slip_of(const qd_balance_problem *p, int index) {
  const qd_friction *friction = &p->study->model->frictions.at[index];
  int first = p->study->first.rate + friction->first_row;
  qd_law_trial law = {.kind = QD_LAW_FRICTION, .size = friction->n_rows};
  qd_vec_copy(law.size, p->f.values + first, law.rate);
  law.rate_error = qd_balanced_error * qd_vec_largest(law.size, p->f.sizes + first);
  return law;
}

static bool slips(const qd_balance_problem *p, int index) {
  qd_law_trial law = slip_of(p, index);
  return qd_law_direction(&law) != QD_HELD;
}

static double gap_error(const qd_balance_problem *p, int row) {
  return qd_balanced_error * (p->f.sizes[p->study->first.position + row] + p->study->travel[row]);
}

static void set_contact(qd_balance_problem *p, qd_operating_point *op, int index, bool closed) {
  const qd_contact *contact = &p->study->model->contacts.at[index];
  op->rows[contact->row] = closed ? QD_ROW_HELD : QD_ROW_IDLE;
  if (contact->friction < 0) return;
  qd_row_state rubbing = slips(p, contact->friction) ? QD_ROW_SLIDING : QD_ROW_HELD;
  set_friction(p->study, op, contact->friction, closed ? rubbing : QD_ROW_IDLE);
}

static bool coin(uint64_t *seed, int sides) { return seed && qd_random_bits(seed) % (uint64_t)sides == 1; }

void qd_guess_active_set(qd_balance_problem *p, qd_operating_point *op, uint64_t *seed) {
  const qd_study *s = p->study;
  qd_function_evaluate(&p->f, op->point);
  memset(op->rows, QD_ROW_HELD, (size_t)s->n_rows);
  int sides = 2 + s->model->contacts.count / (s->n + 1); // more closed contacts than coordinates seldom agree
  for (int k = 0; k < s->model->contacts.count; k++) {
    int row = s->model->contacts.at[k].row;
    set_contact(p, op, k, p->f.values[s->first.position + row] <= gap_error(p, row) || coin(seed, sides));
  }
  for (int k = 0; k < s->model->frictions.count; k++) {
    int row = s->model->frictions.at[k].first_row;
    if (op->rows[row] == QD_ROW_IDLE) continue;
    bool stopped = p->keeps_rate[row] && coin(seed, 2);
    set_friction(s, op, k, slips(p, k) && !stopped ? QD_ROW_SLIDING : QD_ROW_HELD);
  }
}

// Its force may be indeterminate, so one that pulls first has its friction brought down to the limit.
static qd_law_trial contact_law(const qd_balance_problem *p, const qd_operating_point *op, int index) {
  const qd_study *s = p->study;
  int row = s->model->contacts.at[index].row, slot = qd_slot(s, QD_FORCE, row);
  return (qd_law_trial){.kind = QD_LAW_UNILATERAL,
                        .size = 1,
                        .state = op->rows[row] == QD_ROW_IDLE ? QD_FORWARD : QD_HELD,
                        .contact = -1,
                        .is_free = true,
                        .is_locked = true,
                        .force = {op->point[slot]},
                        .rate = {p->f.values[s->first.position + row]},
                        .force_error = qd_balanced_error * s->scale[slot],
                        .rate_error = gap_error(p, row)};
}

// Under slow loading, friction at its limit must have slipped the way that it resists.
static qd_law_trial friction_law(const qd_balance_problem *p, const qd_operating_point *op, int index) {
  const qd_study *s = p->study;
  const qd_friction *friction = &s->model->frictions.at[index];
  int row = friction->first_row, slot = qd_slot(s, QD_FORCE, row), way = qd_nearest_way(p, op, index);
  qd_row_state state = op->rows[row];
  qd_law_trial law = {.kind = QD_LAW_FRICTION,
                      .size = friction->n_rows,
                      .state = way == QD_FORWARDS ? QD_FORWARD : QD_BACKWARD,
                      .contact = friction->contact < 0 ? -1 : p->law_of_contact[friction->contact],
                      .is_free = state == QD_ROW_HELD || state == QD_ROW_AT_LIMIT,
                      .forward = qd_static_limit(p, index, QD_FORWARDS),
                      .backward = qd_static_limit(p, index, QD_BACKWARDS)};
  if (state == QD_ROW_HELD) law.state = QD_HELD;
  qd_vec_copy(law.size, op->point + slot, law.force);
  law.force_error = qd_balanced_error * (qd_vec_norm(law.size, law.force) + qd_least_load * s->scale[slot] +
                                         p->f.sizes[s->first.limit + QD_N_WAYS * index + way]);
  if (p->pinned && law.size == 1) {
    law.rate[0] = p->f.values[p->first_pin + row];
    law.rate_error = qd_same_value * s->travel[row];
  }
  return law;
}

void qd_read_laws(qd_balance_problem *p, const qd_operating_point *op) {
  const qd_model *model = p->study->model;
  qd_function_evaluate(&p->f, op->point);
  for (int k = 0; k < model->contacts.count; k++) p->laws[p->law_of_contact[k]] = contact_law(p, op, k);
  for (int k = 0; k < model->frictions.count; k++) p->laws[p->law_of_friction[k]] = friction_law(p, op, k);
}

// Whether it is more than rounding, either way.
static bool has_limit(const qd_balance_problem *p, const qd_operating_point *op, int index) {
  const qd_study *s = p->study;
  const qd_friction *friction = &s->model->frictions.at[index];
  int slot = qd_slot(s, QD_FORCE, friction->first_row);
  return fmax(qd_static_limit(p, index, QD_FORWARDS), qd_static_limit(p, index, QD_BACKWARDS)) >
         qd_least_limit * (qd_vec_norm(friction->n_rows, op->point + slot) + s->scale[slot]);
}

// Whether other forces could give a friction the load that it lacks.
static bool may_gain_a_limit(const qd_balance_problem *p, int index) {
  const qd_study *s = p->study;
  const double *mu = p->f.values + s->first.coefficient + QD_N_WAYS * (size_t)index;
  return qd_has(s->graph, s->model->frictions.at[index].load, QD_BIT(QD_FORCE)) &&
         fmax(mu[QD_FORWARDS], mu[QD_BACKWARDS]) > 0;
}

static void adopt_friction(qd_balance_problem *p, qd_operating_point *op, int index) {
  const qd_study *s = p->study;
  const qd_law_trial *law = &p->laws[p->law_of_friction[index]];
  int row = s->model->frictions.at[index].first_row;
  if (!law->is_free || (law->state == QD_HELD) == (op->rows[row] == QD_ROW_HELD)) return;
  bool is_loaded = has_limit(p, op, index);
  if (is_loaded)
    qd_friction_project(law->size, op->point + qd_slot(s, QD_FORCE, row), law->forward, law->backward);
  qd_row_state beyond = is_loaded || may_gain_a_limit(p, index) ? QD_ROW_AT_LIMIT : QD_ROW_IDLE;
  set_friction(s, op, index, law->state == QD_HELD ? QD_ROW_HELD : beyond);
}

void qd_adopt_states(qd_balance_problem *p, qd_operating_point *op) {
  const qd_model *model = p->study->model;
  qd_function_evaluate(&p->f, op->point);
  for (int k = 0; k < model->frictions.count; k++) adopt_friction(p, op, k);
  for (int k = 0; k < model->contacts.count; k++) {
    bool closed = p->laws[p->law_of_contact[k]].state == QD_HELD;
    if (closed != (op->rows[model->contacts.at[k].row] == QD_ROW_HELD)) set_contact(p, op, k, closed);
  }
}

static qd_row_state state_by_slip(const qd_balance_problem *p, const qd_operating_point *op, int index) {
  int row = p->study->model->frictions.at[index].first_row;
  qd_row_state state = op->rows[row];
  bool is_loaded = has_limit(p, op, index), is_stuck = state == QD_ROW_HELD || state == QD_ROW_AT_LIMIT;
  if (state == QD_ROW_IDLE && !is_loaded) return state;
  if (slips(p, index) && !(is_stuck && p->keeps_rate[row])) return QD_ROW_SLIDING;
  if (!is_stuck) return QD_ROW_HELD;
  if (is_loaded) return state;
  qd_law_trial law = friction_law(p, op, index);
  return qd_law_verdict(&law) != law.state && may_gain_a_limit(p, index) ? state : QD_ROW_IDLE;
}

bool qd_follow_slips(qd_balance_problem *p, qd_operating_point *op) {
  const qd_study *s = p->study;
  bool any = false;
  qd_function_evaluate(&p->f, op->point);
  for (int k = 0; k < s->model->frictions.count && !s->frictionless; k++) {
    qd_row_state state = state_by_slip(p, op, k);
    any = any || state != op->rows[s->model->frictions.at[k].first_row];
    set_friction(s, op, k, state);
  }
  return any;
}

void qd_read_multipliers(qd_balance_problem *p, qd_operating_point *op, const double *target) {
  const qd_study *s = p->study;
  qd_write_system(p, op, false);
  qd_set_target(p, target);
  const double *multipliers = qd_roots_multipliers(p->solver, &p->system, p->target, p->x);
  double rounding = qd_same_value * qd_vec_largest(p->equations.count, multipliers);
  for (int i = 0; i < p->equations.count; i++) {
    int root = p->equations.at[i];
    if (root < s->first.excess || root >= s->first.extra) continue;
    qd_law_trial *law = &p->laws[p->law_of_friction[root - s->first.excess]];
    double size = qd_vec_norm(law->size, law->force);
    law->rate[0] = law->state == QD_FORWARD ? multipliers[i] : -multipliers[i];
    for (int k = 0; k < law->size && law->size > 1 && size > 0; k++)
      law->rate[k] = -multipliers[i] * law->force[k] / size;
    law->rate_error = rounding;
  }
}

void qd_open_idle_contacts(qd_balance_problem *p, qd_operating_point *op) {
  const qd_study *s = p->study;
  for (int k = 0; k < s->model->contacts.count; k++) {
    int slot = qd_slot(s, QD_FORCE, s->model->contacts.at[k].row);
    if (op->point[slot] < qd_rounding_only * s->scale[slot]) set_contact(p, op, k, false);
  }
  qd_write_system(p, op, false);
}

bool qd_close_next_contact(qd_balance_problem *p, qd_operating_point *op) {
  const qd_study *s = p->study;
  if (p->aim == QD_AIM_HOLD || p->aim == QD_AIM_MOMENT) return false;
  double *drift = p->kept, soonest = INFINITY;
  int next = -1;
  for (int k = 0; k < s->model->contacts.count; k++) {
    int row = s->model->contacts.at[k].row;
    if (op->rows[row] != QD_ROW_IDLE) continue;
    qd_function_evaluate(&p->f, op->point);
    double gap = p->f.values[s->first.position + row];
    for (int j = 0; j < s->n; j++) drift[j] = -p->f.values[j] * pow(s->scale[qd_slot(s, QD_COORD, j)], 2);
    qd_function_partial(&p->f, qd_slot(s, QD_FORCE, row));
    double closing = qd_vec_dot(s->n, drift, p->f.values);
    if (!(closing > 0 && gap / closing < soonest)) continue;
    soonest = gap / closing;
    next = k;
  }
  if (next < 0) return false;
  qd_function_evaluate(&p->f, op->point);
  set_contact(p, op, next, true);
  return true;
}
