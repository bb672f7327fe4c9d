// Pseudo-transient continuation: the model sinks along its forces, tied each time to where it was by springs
// that grow weaker. Unlike Newton's method alone, this finds how a slack chain hangs.
#include "core/linalg/dense.h"
#include "studies/balance/equilibrate.h"

enum { MAX_STEPS = 80, MAX_DESCENDING_STEPS = 600 };
static const double WEAKEN = 0.6, STIFFEN = 4;
static const double BEFORE_CONTACTS =
    1e3; // the first steps are so much shorter, lest shapes pass through each other

// The derivative along a group of variables, times the coordinates' scales.
static const double *scaled_slopes(qd_balance_problem *p, const qd_ints *group) {
  const qd_study *s = p->study;
  for (int m = 0; m < group->count; m++) p->direction[group->at[m]] = 1;
  qd_function_along(&p->f, p->direction);
  for (int m = 0; m < group->count; m++) p->direction[group->at[m]] = 0;
  for (int i = 0; i < s->n; i++) p->f.values[i] *= s->scale[qd_slot(s, QD_COORD, i)];
  return p->f.values;
}

// Returns the largest entry that it adds to.
static double add_stiffness(const qd_balance_problem *p, int slot, const double *slopes, qd_matrix k) {
  const qd_ints *roots = &p->sparsity.roots[slot];
  int j = slot - qd_slot(p->study, QD_COORD, 0);
  if (j < 0 || j >= k.rows) return 0;
  qd_row_of(k, j)[j] += p->regularization;
  double largest = p->regularization;
  for (int at = 0; at < roots->count && roots->at[at] < k.rows; at++) {
    int i = roots->at[at];
    qd_row_of(k, i)[j] += slopes[i] * p->study->scale[slot] / 2;
    qd_row_of(k, j)[i] += slopes[i] * p->study->scale[slot] / 2;
    largest = fmax(largest, fabs(qd_row_of(k, i)[j]));
  }
  return largest;
}

static void add_normal(const qd_ints *roots, const double *normal, double rho, qd_matrix k) {
  int count = 0;
  double square = 0;
  for (; count < roots->count && roots->at[count] < k.rows; count++)
    square += normal[roots->at[count]] * normal[roots->at[count]];
  for (const int *i = roots->at; square > 0 && i != roots->at + count; i++)
    for (const int *j = roots->at; j != roots->at + count; j++)
      qd_row_of(k, *i)[*j] += rho * normal[*i] / square * normal[*j];
}

// Whether the symmetric part of the stiffness, with the springs, is positive definite along the held rows. It
// is just if K + rho J'J is, for a large rho (Finsler).
static bool curves_upward(qd_balance_problem *p, const qd_operating_point *op, qd_matrix k) {
  const qd_study *s = p->study;
  const qd_ints *groups = p->sparsity.groups.at, *end = groups + p->sparsity.groups.count;
  qd_vec_zero(s->n * s->n, k.at);
  qd_function_evaluate(&p->f, op->point);
  double largest = 0;
  for (const qd_ints *group = groups; group != end; group++) {
    const double *slopes = scaled_slopes(p, group);
    for (int m = 0; m < group->count; m++) largest = fmax(largest, add_stiffness(p, group->at[m], slopes, k));
  }
  for (const qd_ints *group = groups; group != end && s->n_rows > 0; group++) {
    const double *slopes = scaled_slopes(p, group);
    for (int m = 0; m < group->count; m++) {
      int row = group->at[m] - qd_slot(s, QD_FORCE, 0);
      if (row >= 0 && row < s->n_rows && op->rows[row] == QD_ROW_HELD)
        add_normal(&p->sparsity.roots[group->at[m]], slopes, largest / qd_soft, k);
    }
  }
  return qd_cholesky_factor(s->n, k.at, 0);
}

// The nudge moves the springs' far ends until a step succeeds, and less as they stiffen. Moving the model
// itself would tear links that are shorter than the nudge.
bool qd_sink(qd_balance_problem *p, qd_operating_point *op, const double *nudge) {
  const qd_study *s = p->study;
  bool avoids_saddles = nudge != NULL;
  double *anchor = QD_NEW(s->work, double, s->slots.size);
  qd_operating_point last = qd_operating_point_create(s);
  qd_matrix room = qd_matrix_create(s->work, avoids_saddles ? s->n : 0, s->n);
  qd_guess_active_set(p, op, NULL);
  p->anchor = anchor;
  p->pinned = p->first_pin < p->f.count;
  double first = p->regularization =
      STIFFEN * s->energy * (s->model->contacts.count > 0 ? BEFORE_CONTACTS : 1);
  for (int k = 0; k < (avoids_saddles ? MAX_DESCENDING_STEPS : MAX_STEPS); k++) {
    if (p->regularization <= qd_weakest_spring * s->energy ||
        p->regularization >= qd_stiffest_spring * s->energy)
      break;
    qd_operating_point_copy(s, op, &last);
    qd_vec_copy(s->slots.size, op->point, anchor);
    for (int j = 0, slot = qd_slot(s, QD_COORD, 0); j < s->n; j++, slot++)
      op->point[qd_slot(s, QD_ACCEL, j)] = anchor[slot] - s->origin[slot];
    if (nudge) qd_vec_add(s->slots.size, first / p->regularization, nudge, anchor);
    bool moved = qd_equilibrate(p, op, NULL) && (!avoids_saddles || curves_upward(p, op, room));
    if (moved) nudge = NULL;
    if (!moved) qd_operating_point_copy(s, &last, op);
    p->regularization *= moved ? WEAKEN : STIFFEN;
  }
  p->anchor = NULL;
  p->pinned = false;
  qd_vec_zero(s->n, op->point + qd_slot(s, QD_ACCEL, 0));
  return qd_equilibrate(p, op, NULL);
}
