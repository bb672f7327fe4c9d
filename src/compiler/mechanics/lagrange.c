#include "compiler/mechanics/lagrange.h"

#include "compiler/mechanics/speeds.h"
#include "core/expr/derivative.h"

// Virtual work is the sum of weight * d root, for changes of the velocities.
typedef struct {
  qd_graph *graph;
  qd_arena *arena;
  qd_exprs roots, weights;
} virtual_work;

static void add_work(virtual_work *work, qd_expr weight, qd_expr root) {
  if (weight == QD_ZERO) return;
  QD_PUSH(work->arena, work->roots, root);
  QD_PUSH(work->arena, work->weights, weight);
}

bool qd_body_is_rigid(const qd_model *model, int body) {
  const qd_body *b = &model->bodies.at[body];
  bool varies = qd_has(model->graph, b->mass, QD_VARYING);
  for (int i = 0; i < 6; i++) varies |= qd_has(model->graph, b->inertia[i], QD_VARYING);
  return !varies;
}

qd_expr qd_terms_sum(const qd_model *model, qd_term_kind kind) {
  qd_expr sum = QD_ZERO;
  for (int i = 0; i < model->terms.count; i++)
    if (model->terms.at[i].kind == kind) sum = qd_add(model->graph, sum, model->terms.at[i].value);
  return sum;
}

qd_expr qd_lagrangian(const qd_model *model) {
  qd_graph *g = model->graph;
  qd_expr energies = qd_sub(g, qd_terms_sum(model, QD_TERM_KINETIC), qd_terms_sum(model, QD_TERM_POTENTIAL));
  return qd_add(g, qd_terms_sum(model, QD_TERM_LAGRANGIAN), energies);
}

static qd_expr at_rest(qd_graph *g, qd_expr e) {
  qd_set_zero(g, &e, 1, QD_VELOCITIES);
  return e;
}

qd_expr qd_potential(const qd_model *model) {
  return qd_sub(model->graph, qd_terms_sum(model, QD_TERM_POTENTIAL),
                at_rest(model->graph, qd_terms_sum(model, QD_TERM_LAGRANGIAN)));
}

// ---- Rigid bodies, by d'Alembert's principle, which has no large terms that cancel ----

// m (r'' - g) . dr
static void add_translation(virtual_work *work, const qd_model *model, const qd_body *body, qd_share share,
                            bool has_weight) {
  qd_graph *g = work->graph;
  for (int k = 0; k < body->position.size && body->mass != QD_NONE; k++) {
    qd_expr velocity = qd_time_derivative(g, body->position.at[k]);
    qd_expr acceleration = share & QD_OF_INERTIA ? qd_time_derivative(g, velocity) : QD_ZERO;
    if (has_weight && k < model->gravity.size) acceleration = qd_sub(g, acceleration, model->gravity.at[k]);
    add_work(work, qd_mul(g, body->mass, acceleration), velocity);
  }
}

static void transform(qd_graph *g, const qd_expr matrix[9], bool transposed, const qd_expr v[3],
                      qd_expr out[3]) {
  for (int i = 0; i < 3; i++) {
    qd_expr row[3];
    for (int k = 0; k < 3; k++) row[k] = matrix[transposed ? 3 * k + i : 3 * i + k];
    out[i] = qd_dot(g, 3, row, v);
  }
}

// Euler's equations in the body's axes: (I w' + w x I w) . dw
static void add_spatial_rotation(virtual_work *work, const qd_body *body) {
  static const int entries[9] = {0, 3, 4, 3, 1, 5, 4, 5, 2};
  qd_graph *g = work->graph;
  qd_expr tensor[9], fixed_rate[3], omega[3], rate[3], momentum[3], torque[3], fixed_torque[3];
  for (int i = 0; i < 9; i++)
    tensor[i] = body->inertia[entries[i]] == QD_NONE ? QD_ZERO : body->inertia[entries[i]];
  for (int k = 0; k < 3; k++) fixed_rate[k] = qd_time_derivative(g, body->omega.at[k]);
  transform(g, body->orientation, true, body->omega.at, omega);
  transform(g, body->orientation, true, fixed_rate, rate);
  transform(g, tensor, false, omega, momentum);
  transform(g, tensor, false, rate, torque);
  for (int k = 0; k < 3; k++) {
    int i = (k + 1) % 3, j = (k + 2) % 3;
    qd_expr gyroscopic = qd_sub(g, qd_mul(g, omega[i], momentum[j]), qd_mul(g, omega[j], momentum[i]));
    torque[k] = qd_add(g, torque[k], gyroscopic);
  }
  transform(g, body->orientation, false, torque, fixed_torque);
  for (int k = 0; k < 3; k++) add_work(work, fixed_torque[k], body->omega.at[k]);
}

static void add_rotation(virtual_work *work, const qd_body *body) {
  qd_graph *g = work->graph;
  if (body->orientation[0] != QD_NONE) {
    add_spatial_rotation(work, body);
  } else if (body->angle != QD_NONE && body->inertia[0] != QD_NONE) {
    qd_expr omega = qd_time_derivative(g, body->angle);
    add_work(work, qd_mul(g, body->inertia[0], qd_time_derivative(g, omega)), omega);
  }
}

// The rigid body whose kinetic energy or weight a term is, or -1.
static int rigid_body_of(const qd_model *model, const qd_term *term) {
  const qd_part *part = &model->parts.at[term->part];
  int body = -1;
  if (part->kind == QD_PART_PARTICLE || part->kind == QD_PART_BODY) body = part->body;
  if (part->kind == QD_PART_GRAVITY) {
    body = term->body;
    for (int k = 0; k < model->gravity.size; k++)
      if (qd_has(model->graph, model->gravity.at[k], QD_VARYING & ~QD_BIT(QD_TIME))) return -1;
  }
  return body >= 0 && qd_body_is_rigid(model, body) ? body : -1;
}

// ---- Everything else ----

static qd_expr share_of_term(qd_graph *g, const qd_term *term, qd_share share) {
  bool inertia = share & QD_OF_INERTIA, applied = share & QD_OF_APPLIED;
  switch (term->kind) {
  case QD_TERM_KINETIC: return inertia ? term->value : QD_ZERO;
  case QD_TERM_POTENTIAL: return applied ? qd_neg(g, term->value) : QD_ZERO;
  case QD_TERM_LAGRANGIAN:
    if (inertia == applied) return inertia ? term->value : QD_ZERO;
    return applied ? at_rest(g, term->value) : qd_sub(g, term->value, at_rest(g, term->value));
  default: return QD_ZERO;
  }
}

// Adds the work of the rigid bodies and of D, and returns the rest of L.
static qd_expr add_terms(virtual_work *work, const qd_model *model, qd_share share) {
  qd_expr lagrangian = QD_ZERO;
  bool *has_weight = QD_NEW(work->arena, bool, model->bodies.count);
  for (int i = 0; i < model->terms.count; i++) {
    const qd_term *term = &model->terms.at[i];
    int body = rigid_body_of(model, term);
    if (body >= 0)
      has_weight[body] |= term->kind == QD_TERM_POTENTIAL && (share & QD_OF_APPLIED);
    else if (term->kind != QD_TERM_DISSIPATION)
      lagrangian = qd_add(work->graph, lagrangian, share_of_term(work->graph, term, share));
    else if (share & QD_OF_APPLIED)
      add_work(work, QD_ONE, term->value);
  }
  for (int b = 0; b < model->bodies.count; b++) {
    if (!qd_body_is_rigid(model, b)) continue;
    add_translation(work, model, &model->bodies.at[b], share, has_weight[b]);
    if (share & QD_OF_INERTIA) add_rotation(work, &model->bodies.at[b]);
  }
  return lagrangian;
}

static void add_forces(virtual_work *work, const qd_model *model, qd_share share) {
  qd_graph *g = work->graph;
  for (int i = 0; i < model->forces.count && (share & QD_OF_APPLIED); i++) {
    const qd_force *force = &model->forces.at[i];
    for (int k = 0; k < force->value.size; k++)
      add_work(work, qd_neg(g, force->value.at[k]), force->rate.at[k]);
  }
  for (int i = 0; i < model->rows.count; i++) {
    const qd_row *row = &model->rows.at[i];
    if (row->pair && (share & QD_BUT_FOR_SHAPES)) continue;
    bool is_applied = row->kind == QD_ROW_FRICTION && model->parts.at[row->part].kind != QD_PART_CONTACT;
    if (share & (is_applied ? QD_OF_APPLIED : QD_OF_CONSTRAINTS))
      add_work(work, qd_neg(g, qd_var(g, QD_FORCE, i)), row->rate);
  }
}

void qd_lagrange(const qd_model *model, qd_expr growth, qd_share share, qd_kind kind, int n, qd_expr *out) {
  qd_graph *g = model->graph;
  qd_kind rate_kind = kind == QD_COORD ? QD_VELOCITY : QD_SHIFT_RATE;
  virtual_work work = {.graph = g, .arena = qd_arena_child(model->arena)};
  qd_expr lagrangian = add_terms(&work, model, share);
  add_forces(&work, model, share);

  qd_expr *momentum = QD_NEW(work.arena, qd_expr, n), *slope = QD_NEW(work.arena, qd_expr, n);
  qd_reverse(g, work.roots.at, work.weights.at, work.roots.count, rate_kind, n, out);
  qd_reverse(g, &lagrangian, NULL, 1, rate_kind, n, momentum);
  qd_reverse(g, &lagrangian, NULL, 1, kind, n, slope);
  for (int j = 0; j < n; j++) {
    qd_expr change = qd_add(g, qd_time_derivative(g, momentum[j]), qd_mul(g, growth, momentum[j]));
    out[j] = qd_add(g, out[j], qd_sub(g, change, slope[j]));
  }
  qd_arena_free(work.arena);
}
