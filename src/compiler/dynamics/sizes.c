// The size of the terms behind each value that a run compares with zero. Through them, no decision depends on
// units: a value is zero when it is within rounding of its size.
#include "compiler/dynamics/system.h"
#include "core/expr/derivative.h"

// Those of the accelerations and forces are in the frame. A pile has far more forces than are read.
static void output_sizes(qd_system *s, int offset, const qd_expr *values, int count,
                         qd_expr *known[QD_N_KINDS]) {
  const qd_locals_at *at = &s->program->locals;
  qd_exprs walk = qd_walk(s->g, s->arena, values, count, QD_SOLVED_FOR);
  for (int i = 0; i < walk.count; i++) {
    qd_node node = qd_node_of(s->g, walk.at[i]);
    if (node.op == QD_OP_VAR)
      known[node.kind][node.index] =
          qd_var(s->g, QD_LOCAL, (node.kind == QD_ACCEL ? at->accel_size : at->force_size) + (int)node.index);
  }
  qd_expr *size = QD_NEW(s->arena, qd_expr, count);
  qd_term_size_given(s->g, values, count, (const qd_expr *const *)known, size);
  for (int i = 0; i < count; i++)
    if (values[i] != QD_NONE) qd_system_output(s, QD_K_OTHER_SIZES, offset + i, &size[i], 1);
}

void qd_system_form_sizes(qd_system *s) {
  qdot_program *program = s->program;
  qd_expr *size = qd_system_copy(s, s->unloaded, s->n);
  if (!program->replays) qd_term_size(s->g, size, s->n, size);
  qd_system_output(s, QD_K_SIZES, 0, size, s->n);
  qd_system_output(s, QD_K_SIZES, s->n, s->solution.inertia, s->n);

  int n_others = program->n_y - 2 * s->n;
  qd_sizes_at *at = &program->sizes;
  at->rates = at->guards + program->guards.interactions;
  at->heat = at->rates + n_others;
  at->columns = at->heat + program->heat_terms.count;
  at->end = at->columns + (s->model->solver.verify ? s->model->columns.count : 0);
  if (at->end == 0) return;
  qd_expr *known[QD_N_KINDS] = {
      [QD_ACCEL] = QD_NEW(s->arena, qd_expr, s->n), [QD_FORCE] = QD_NEW(s->arena, qd_expr, s->n_rows)};
  output_sizes(s, at->guards, s->guards, program->guards.interactions, known);
  output_sizes(s, at->rates, s->other_rates, n_others, known);
  output_sizes(s, at->heat, s->heat, program->heat_terms.count, known);
  output_sizes(s, at->columns, s->columns, at->end - at->columns, known);
}
