// The derivatives that decide coordinates without inertia, and the checks that they can.
#include "compiler/dynamics/system.h"
#include "core/expr/derivative.h"

static void output_matrix(qd_system *s, int offset, const qd_expr *of, qd_kind by) {
  for (int i = 0; i < s->n; i++) {
    qd_entries row = qd_gradient(s->g, s->arena, of[i], by);
    for (int k = 0; k < row.count; k++)
      qd_system_output(s, QD_K_MASSLESS, offset + i * s->n + row.at[k].index, &row.at[k].value, 1);
  }
}

static qd_expr drop_unknown_rate(void *graph, qd_expr old, const qd_expr arg[3]) {
  (void)arg;
  return qd_node_of(graph, old).op == QD_OP_RATE ? QD_ZERO : QD_NONE;
}

// Accelerations and forces count as constant: what they would add vanishes in a direction without inertia.
static void differentiate(qd_system *s, qd_expr *values) {
  for (int j = 0; j < s->n; j++) values[j] = qd_system_rate(s, values[j]);
  qd_rewrite(s->g, values, s->n, QD_HAS_RATE, drop_unknown_rate, s->g);
}

static void output_derivatives(qd_system *s) {
  qd_massless_at *at = &s->program->massless;
  at->stiffness = at->damping + s->n * s->n;
  at->residual_rate = at->stiffness + s->n * s->n;
  at->residual_accel = at->residual_rate + s->n;
  at->end = at->residual_accel + s->n;
  const qd_expr *variables = qd_system_variables(s, QD_FORCE, 0, s->n_rows);
  qd_expr *forces = qd_system_sliding_forces(s, true), *residual = qd_system_residuals(s);
  for (int k = 0; k < s->n_rows; k++) {
    qd_expr is_held = qd_var(s->g, QD_MODE, s->program->modes.held + k);
    forces[k] = forces[k] == QD_ZERO ? variables[k] : qd_select(s->g, is_held, variables[k], forces[k]);
  }
  qd_substitute(s->g, residual, s->n, variables, forces, s->n_rows);
  output_matrix(s, at->damping, residual, QD_VELOCITY);
  output_matrix(s, at->stiffness, residual, QD_COORD);
  differentiate(s, residual);
  qd_system_output(s, QD_K_MASSLESS, at->residual_rate, residual, s->n);
  differentiate(s, residual);
  qd_system_output(s, QD_K_MASSLESS, at->residual_accel, residual, s->n);
}

// Which coordinates have no inertia, and are not tied to others by a constraint or a contact.
static bool *find_loose(const qd_system *s, const qd_point *point) {
  double *inertia = QD_NEW(s->arena, double, s->n);
  qd_evaluate(s->g, s->solution.inertia, s->n, point, inertia);
  bool *is_loose = QD_NEW(s->arena, bool, s->n);
  for (int j = 0; j < s->n; j++) is_loose[j] = inertia[j] == 0;
  for (int k = 0; k < s->n_rows; k++) {
    if (s->model->rows.at[k].kind != QD_ROW_CONSTRAINT) continue;
    qd_entries row = qd_gradient(s->g, s->arena, s->rate[k], QD_VELOCITY);
    for (int i = 0; i < row.count; i++) is_loose[row.at[i].index] = false;
  }
  return is_loose;
}

static qd_expr own_damping(const qd_system *s, int j) {
  return qd_partial(s->g, s->residual[j], qd_var(s->g, QD_VELOCITY, j));
}

static bool check_slider(const qd_system *s, const qd_interaction *friction, const bool *is_loose,
                         const qd_point *point, qdot_messages *messages) {
  const qd_friction_limits *limits = &s->frictions[friction->index].limits;
  double mu[2];
  qd_evaluate(s->g, (qd_expr[]){limits->mu[QD_FORWARDS], limits->mu_s[QD_FORWARDS]}, 2, point, mu);
  const qd_part *part = &s->model->parts.at[friction->part];
  for (int i = 0; i < s->program->templates.at[friction->template].n_columns; i++) {
    int j = friction->columns[i];
    if (!is_loose[j] || !(mu[1] > mu[0]) || own_damping(s, j) != QD_ZERO) continue;
    qd_error(messages, part->span,
             "%s has no mass, so it would have to jump when %s drops from its higher static limit",
             s->model->coords.at[j].position.name, part->label);
    qd_hint(messages, "give it a mass or a damper, or make the static and kinetic limits equal");
    return false;
  }
  return true;
}

// Damping that vanishes faster than the speed leaves the speed at rest without a derivative.
static bool check_damping(const qd_system *s, int j, const qd_point *point, qdot_messages *messages) {
  qd_expr damping = own_damping(s, j);
  qd_point at_rest = *point;
  at_rest.of[QD_VELOCITY] = NULL;
  double value = 0;
  qd_evaluate(s->g, &damping, 1, &at_rest, &value);
  if (value != 0 || !qd_has(s->g, damping, QD_BIT(QD_VELOCITY))) return true;
  const qd_input *coordinate = &s->model->coords.at[j].position;
  qd_error(messages, coordinate->span,
           "%s has no inertia, and its damping has no linear part to determine it", coordinate->name);
  qd_hint(messages, "give it a mass, or add a linear damper");
  return false;
}

bool qd_system_form_massless(qd_system *s, const qd_point *start, qdot_messages *messages) {
  output_derivatives(s);
  const bool *is_loose = find_loose(s, start);
  bool ok = true;
  for (int i = 0; i < s->program->interactions.count; i++) {
    const qd_interaction *own = &s->program->interactions.at[i];
    ok &= own->kind != QD_ROW_FRICTION || check_slider(s, own, is_loose, start, messages);
  }
  for (int j = 0; j < s->n; j++) ok &= !is_loose[j] || check_damping(s, j, start, messages);
  return ok;
}
