// Groups the rows into interactions, and compiles the loads that are solved for together with them.
#include "compiler/dynamics/system.h"
#include "core/expr/derivative.h"

qd_expr qd_system_limit(const qd_system *s, int friction, int way, bool is_static) {
  const qd_friction_limits *limits = &s->frictions[friction].limits;
  return qd_mul(s->g, (is_static ? limits->mu_s : limits->mu)[way], limits->load[way]);
}

// Beside an impulse, each term that is not solved for counts as nothing.
static qd_expr scale_finite_terms(void *context, qd_expr old, const qd_expr arg[3]) {
  const qd_system *s = context;
  qd_node node = qd_node_of(s->g, old);
  bool is_sum = node.op == QD_OP_ADD || node.op == QD_OP_SUB;
  if (!is_sum && node.op != QD_OP_SELECT && (node.op < QD_OP_MIN || node.op > QD_OP_EQUAL)) return QD_NONE;
  qd_expr scaled[3] = {arg[0], arg[1], arg[2]},
          is_finite = qd_var(s->g, QD_LOCAL, s->program->locals.is_finite);
  for (int k = node.op == QD_OP_SELECT; k < qd_op_arity(node.op); k++)
    if (!qd_has(s->g, arg[k], QD_SOLVED_FOR)) scaled[k] = qd_mul(s->g, is_finite, arg[k]);
  return qd_rebuild(s->g, node, scaled);
}

static qd_ints add_slopes(qd_system *s, qd_expr load, qd_kind kind) {
  qd_entries slopes = qd_gradient(s->g, s->arena, load, kind);
  qd_ints indices = {0};
  for (int i = 0; i < slopes.count; i++) {
    QD_PUSH(s->arena, indices, slopes.at[i].index);
    qd_system_output(s, QD_K_LOAD_SLOPES, s->program->outputs[QD_K_LOAD_SLOPES].count, &slopes.at[i].value,
                     1);
  }
  return indices;
}

static int add_load(qd_system *s, qd_expr size, qd_expr value) {
  qdot_program *program = s->program;
  if (!qd_has(s->g, value, QD_SOLVED_FOR))
    value = qd_mul(s->g, qd_var(s->g, QD_LOCAL, program->locals.is_finite), value);
  qd_rewrite(s->g, &value, 1, QD_SOLVED_FOR, scale_finite_terms, s);
  qd_system_output(s, QD_K_LOADS, 2 * program->loads.count, (qd_expr[]){size, value}, 2);
  qd_coupled_load load = {.slopes = program->outputs[QD_K_LOAD_SLOPES].count};
  load.accels = add_slopes(s, value, QD_ACCEL);
  load.forces = add_slopes(s, value, QD_FORCE);
  QD_PUSH(s->arena, program->loads, load);
  return program->loads.count - 1;
}

static qd_interaction on_row(const qd_system *s, int k, int index) {
  const qd_row *row = &s->model->rows.at[k];
  return (qd_interaction){.kind = row->kind,
                          .index = index,
                          .part = row->part,
                          .size = 1,
                          .row = {k},
                          .load = {-1, -1},
                          .spheres = {-1, -1},
                          .has_position = row->position != QD_NONE};
}

static void add_friction(qd_system *s, int index) {
  const qd_friction *friction = &s->model->frictions.at[index];
  const qd_friction_terms *terms = &s->frictions[index];
  qd_interaction own = on_row(s, friction->first_row, index);
  int size = 0;
  for (int k = friction->first_row; k < friction->first_row + friction->n_rows; k++)
    if (s->rate[k] != QD_ZERO) own.row[size++] = k;
  own.size = size > 0 ? size : 1;
  own.is_of_contact = friction->contact >= 0;
  own.has_fixed_mu = !qd_has(s->g, terms->limits.mu_s[QD_FORWARDS], QD_ANY_VAR & ~QD_BIT(QD_PARAM)) &&
                     terms->limits.mu_s[QD_FORWARDS] == terms->limits.mu_s[QD_BACKWARDS];
  for (int way = 0; way < QD_N_WAYS && terms->loads[way] != QD_NONE; way++)
    own.load[way] = way > 0 && terms->loads[way] == terms->loads[0]
                        ? own.load[0]
                        : add_load(s, terms->limits.load[way], terms->loads[way]);
  s->program->has_plane_slips |= own.size > 1;
  QD_PUSH(s->arena, s->program->interactions, own);
}

void qd_system_form_interactions(qd_system *s) {
  qdot_program *program = s->program;
  const qd_model *model = s->model;
  for (int k = 0; k < s->n_rows; k++) {
    if (model->rows.at[k].kind == QD_ROW_CONSTRAINT && s->rate[k] != QD_ZERO)
      QD_PUSH(s->arena, program->interactions, on_row(s, k, -1));
    qd_uses uses = qd_node_of(s->g, s->position[k]).uses | qd_node_of(s->g, s->rate[k]).uses;
    program->rows_use_counts |= (uses & QD_BIT(QD_FIRED)) != 0;
    program->rows_use_states |= (uses & QD_BIT(QD_STATE)) != 0;
  }
  for (int c = 0; c < model->contacts.count; c++) {
    qd_interaction own = on_row(s, model->contacts.at[c].row, c);
    own.has_friction = model->contacts.at[c].friction >= 0;
    QD_PUSH(s->arena, program->interactions, own);
    if (own.has_friction) add_friction(s, model->contacts.at[c].friction);
  }
  for (int i = 0; i < model->frictions.count; i++)
    if (model->frictions.at[i].contact < 0) add_friction(s, i);
}
