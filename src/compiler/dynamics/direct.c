// The direct kernels: the equations of every mode at once, solved by elimination on the graph. They serve
// each mode whose held rows are independent, and whose sliding forces need no iteration.
#include "compiler/dynamics/system.h"
#include "core/expr/derivative.h"

enum { SPARSE_FROM = 64, PATTERN_BUDGET = 500 }; // variables; nodes walked for each
enum { SPARE_ROWS = 8 };

static qd_expr mode_of(const qd_system *s, int offset, int row) {
  return qd_var(s->g, QD_MODE, offset + row);
}

static qd_expr present_limit(const qd_system *s, const qd_interaction *friction) {
  const qd_modes_at *at = &s->program->modes;
  qd_expr limits[QD_N_WAYS];
  for (int way = 0; way < QD_N_WAYS; way++)
    limits[way] = qd_select(s->g, mode_of(s, at->is_static, friction->row[0]),
                            qd_system_limit(s, friction->index, way, true),
                            qd_system_limit(s, friction->index, way, false));
  qd_expr is_backwards = qd_binary(s->g, QD_OP_LESS, mode_of(s, at->direction, friction->row[0]), QD_ZERO);
  return qd_select(s->g, is_backwards, limits[QD_BACKWARDS], limits[QD_FORWARDS]);
}

// With `keeps_sense`, a force in a plane does not turn round when its slip passes through zero.
qd_expr *qd_system_sliding_forces(qd_system *s, bool keeps_sense) {
  qd_graph *g = s->g;
  qd_expr *forces = QD_NEW(s->arena, qd_expr, s->n_rows);
  for (int k = 0; k < s->n_rows; k++) forces[k] = QD_ZERO;
  for (int i = 0; i < s->program->interactions.count; i++) {
    const qd_interaction *own = &s->program->interactions.at[i];
    if (own->kind != QD_ROW_FRICTION || qd_has_solved_load(own)) continue;
    qd_expr slip[3], direction[3], limit = present_limit(s, own);
    for (int r = 0; r < own->size; r++) {
      slip[r] = s->rate[own->row[r]];
      direction[r] = mode_of(s, s->program->modes.direction, own->row[r]);
    }
    if (own->size > 1) {
      qd_expr sense =
          qd_unary(g, QD_OP_SIGN, qd_dot(g, own->size, direction, keeps_sense ? slip : direction));
      limit = qd_mul(g, qd_mul(g, sense, limit), qd_norm(g, own->size, slip, qd_int(g, -1)));
    }
    for (int r = 0; r < own->size; r++)
      forces[own->row[r]] = qd_neg(g, qd_mul(g, own->size > 1 ? slip[r] : direction[r], limit));
  }
  return forces;
}

// Copies of `values` with the accelerations and forces written out.
static qd_expr *with_solution(const qd_system *s, const qd_expr *forces, const qd_expr *values, int count) {
  qd_expr *result = qd_system_copy(s, values, count), *to = QD_NEW(s->arena, qd_expr, s->n + s->n_rows);
  qd_expr *from = QD_NEW(s->arena, qd_expr, s->n + s->n_rows);
  for (int i = 0; i < s->n + s->n_rows; i++) {
    from[i] = i < s->n ? qd_var(s->g, QD_ACCEL, i) : qd_var(s->g, QD_FORCE, i - s->n);
    to[i] = i < s->n ? s->solution.accel[i] : forces[i - s->n];
  }
  qd_substitute(s->g, result, count, from, to, s->n + s->n_rows);
  return result;
}

// Squares keep the margin of a plane force smooth where that passes through zero; the limit keeps its sign.
static void guard_interaction(const qd_system *s, const qd_interaction *own, qd_expr *guards) {
  qd_graph *g = s->g;
  qd_expr force[3];
  for (int r = 0; r < own->size; r++) force[r] = qd_var(g, QD_FORCE, own->row[r]);
  if (own->kind == QD_ROW_CONTACT) {
    guards[QD_GUARD_MOTION] = s->position[own->row[0]];
    guards[QD_GUARD_FORWARDS] = force[0];
  }
  if (own->kind != QD_ROW_FRICTION) return;
  qd_expr forwards = qd_system_limit(s, own->index, QD_FORWARDS, true);
  qd_expr backwards = qd_system_limit(s, own->index, QD_BACKWARDS, true);
  if (own->size == 1) guards[QD_GUARD_MOTION] = s->rate[own->row[0]];
  guards[QD_GUARD_FORWARDS] =
      own->size == 1 ? qd_add(g, forwards, force[0])
                     : qd_sub(g, qd_mul(g, forwards, forwards), qd_dot(g, own->size, force, force));
  guards[QD_GUARD_BACKWARDS] = own->size == 1 ? qd_sub(g, backwards, force[0]) : backwards;
}

// Which variables each rate reads, for the stiff method; given up where it is far from sparse.
static void find_pattern(qd_system *s, const qd_expr *rates) {
  qdot_program *program = s->program;
  if (program->n_driving < SPARSE_FROM) return;
  for (int i = 0; i < program->interactions.count; i++)
    if (qd_has_solved_load(&program->interactions.at[i])) return;
  int *row_start = QD_NEW(s->arena, int, program->n_driving + 1);
  qd_ints columns = {0};
  int64_t budget = (int64_t)PATTERN_BUDGET * program->n_driving;
  for (int i = 0; i < program->n_driving && budget >= 0; i++) {
    qd_exprs walk = qd_reach_from(s->g, &rates[i], 1, QD_IN_STATE);
    budget -= walk.count;
    for (int at = 0; at < walk.count; at++) {
      qd_node node = qd_node_of(s->g, walk.at[at]);
      if (node.op == QD_OP_VAR)
        QD_PUSH(s->arena, columns, program->layout.of[node.kind].offset + (int)node.index);
    }
    row_start[i + 1] = columns.count;
  }
  program->row_start = budget >= 0 ? row_start : NULL;
  program->row_columns = budget >= 0 ? columns.at : NULL;
}

static void output_solution(qd_system *s, qd_expr *forces) {
  qdot_program *program = s->program;
  int n = s->n;
  for (int k = 0; k < s->n_rows; k++) forces[k] = qd_add(s->g, forces[k], s->solution.force[k]);
  const qd_expr *others = with_solution(s, forces, s->other_rates, program->n_y - 2 * n);
  qd_expr *rates = QD_NEW(s->arena, qd_expr, program->n_y);
  for (int i = 0; i < program->n_y; i++)
    rates[i] = i < n       ? qd_var(s->g, QD_VELOCITY, i)
               : i < 2 * n ? s->solution.accel[i - n]
                           : others[i - 2 * n];
  qd_system_output(s, QD_K_RATE, 0, rates, program->n_y);
  for (int k = 0; k < s->n_rows; k++)
    QD_PUSH(s->arena, program->outputs[QD_K_RATE],
            (qd_output){forces[k], {QD_FRAME, program->layout.of[QD_FORCE].offset + k}});
  qd_output trusted = {s->solution.rows_are_independent, {QD_FRAME, program->trusted}};
  if (s->n_rows > 0) QD_PUSH(s->arena, program->outputs[QD_K_RATE], trusted);
  find_pattern(s, rates);
  qd_system_output(s, QD_K_REGULAR, 0, &s->solution.inertia_is_regular, 1);

  if (!program->guards_need_forces) return;
  for (int i = 0; i < program->interactions.count; i++)
    guard_interaction(s, &program->interactions.at[i], s->guards + qd_guard_of(program, i, 0));
  const qd_expr *guards = with_solution(s, forces, s->guards, program->guards.end);
  for (int i = 0; i < program->guards.end; i++)
    if (guards[i] != QD_NONE) qd_system_output(s, QD_K_ALL_GUARDS, i, &guards[i], 1);
  if (s->n_rows > 0) QD_PUSH(s->arena, program->outputs[QD_K_ALL_GUARDS], trusted);
}

static qd_expr *held_rows(const qd_system *s) {
  qd_expr *held = QD_NEW(s->arena, qd_expr, s->n_rows);
  for (int k = 0; k < s->n_rows; k++) held[k] = QD_ZERO;
  for (int i = 0; i < s->program->interactions.count; i++) {
    const qd_interaction *own = &s->program->interactions.at[i];
    for (int r = 0; r < own->size; r++)
      held[own->row[r]] =
          own->kind == QD_ROW_CONSTRAINT ? QD_ONE : mode_of(s, s->program->modes.held, own->row[r]);
  }
  return held;
}

// With far more rows than coordinates, most are open or else redundant, and code for all of them is wasted.
void qd_system_form_direct(qd_system *s) {
  qd_graph *g = s->g;
  qd_linear_problem problem = {.n = s->n, .lagrangian = s->lagrangian, .momentum = s->momentum, .f = s->f};
  if (s->n_rows > 2 * s->n + SPARE_ROWS) {
    s->solution = qd_eliminate(g, &problem);
    return;
  }
  qd_expr *sliding = qd_system_sliding_forces(s, false), *f = qd_system_residuals(s);
  qd_expr *bias = QD_NEW(s->arena, qd_expr, s->n_rows);
  for (int k = 0; k < s->n_rows; k++) bias[k] = qd_system_rate(s, s->rate[k]);
  qd_set_zero(g, bias, s->n_rows, QD_BIT(QD_ACCEL));
  if (s->n_rows > 0) {
    qd_set_zero(g, f, s->n, QD_BIT(QD_ACCEL));
    qd_substitute(g, f, s->n, qd_system_variables(s, QD_FORCE, 0, s->n_rows), sliding, s->n_rows);
    for (int j = 0; j < s->n; j++) f[j] = qd_neg(g, f[j]);
    problem = (qd_linear_problem){s->n,
                                  s->n_rows,
                                  s->lagrangian,
                                  s->momentum,
                                  f,
                                  s->rate,
                                  bias,
                                  held_rows(s),
                                  qd_system_variables(s, QD_MODE, s->program->modes.mobility, s->n_rows)};
  }
  s->solution = qd_eliminate(g, &problem);
  if (s->solution.solved) output_solution(s, sliding);
}
