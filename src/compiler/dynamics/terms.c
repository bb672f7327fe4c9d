// The terms of M a = f + J' force, for the modes that the direct kernels cannot solve.
#include "compiler/dynamics/system.h"
#include "compiler/mechanics/angles.h"
#include "core/base/random.h"
#include "core/expr/derivative.h"

#include <math.h>

// Without rows, M is listed only for so few coordinates, in case it turns singular on the way. With rows, it
// is listed unless it is so full that elimination on the graph is the cheaper way to its inverse.
enum { ALWAYS_LISTED = 6, ENTRIES_A_ROW = 64 };

// The start values, with every piece and flag at 1.
static qd_point start_point(const qd_system *s, double **state) {
  const qd_model *model = s->model;
  int n_values = 2 * s->n + model->states.count, n_modes = s->program->modes.end;
  qd_expr *start = QD_NEW(s->arena, qd_expr, n_values);
  for (int i = 0; i < n_values; i++) start[i] = qd_model_input(model, model->params.count + i)->value;
  double *y = QD_NEW(s->arena, double, s->program->n_y), *modes = QD_NEW(s->arena, double, n_modes);
  for (int i = 0; i < n_modes; i++) modes[i] = 1;
  qd_point point = {.of = {[QD_PARAM] = qd_model_param_values(model, s->arena), [QD_MODE] = modes}};
  qd_evaluate(s->g, start, n_values, &point, y);
  point.of[QD_COORD] = *state = y;
  point.of[QD_VELOCITY] = y + s->n;
  point.of[QD_STATE] = y + 2 * s->n;
  return point;
}

// Away from the zeros that round start values put into M and J.
static void move_aside(const qd_system *s, double *q) {
  qd_exprs roots = {qd_system_copy(s, s->rate, s->n_rows), s->n_rows, 0};
  QD_PUSH(s->arena, roots, s->lagrangian);
  const bool *is_angle = qd_find_angles(s->arena, s->model, roots.at, roots.count);
  uint64_t seed = 1;
  for (int j = 0; j < s->n; j++) q[j] += qd_random(&seed, 0.1, 0.3) * (is_angle[j] ? 1 : q[j]);
}

// False if it has more entries than `most`.
static bool list_mass(qd_system *s, int64_t most) {
  int *start = QD_NEW(s->arena, int, s->n + 1);
  qd_ints columns = {0};
  qd_exprs values = {0};
  for (int i = 0; i < s->n; i++) {
    qd_entries row = qd_gradient(s->g, s->arena, s->momentum[i], QD_VELOCITY);
    for (int k = 0; k < row.count; k++) {
      QD_PUSH(s->arena, columns, row.at[k].index);
      QD_PUSH(s->arena, values, row.at[k].value);
    }
    start[i + 1] = columns.count;
    if (columns.count > most) return false;
  }
  s->program->mass_start = start;
  s->program->mass_columns = columns.at;
  s->program->has_fixed_mass = true;
  for (int e = 0; e < values.count; e++) s->program->has_fixed_mass &= !qd_has(s->g, values.at[e], QD_MOVING);
  qd_system_output(s, QD_K_TERMS, s->n, values.at, values.count);
  return true;
}

static void form_response(qd_system *s) {
  qd_linear_problem problem = {.n = s->n,
                               .lagrangian = s->lagrangian,
                               .momentum = s->momentum,
                               .f = qd_system_variables(s, QD_LOCAL, s->program->locals.push, s->n)};
  qd_system_output(s, QD_K_RESPONSE, 0, qd_eliminate(s->g, &problem).accel, s->n);
}

typedef struct {
  int row, column;
  double size;
} slope;
typedef QD_LIST(slope) slopes;

static slopes row_slopes(const qd_system *s, const qd_point *point) {
  slopes list = {0};
  qd_exprs formulas = {0};
  for (int k = 0; k < s->n_rows; k++) {
    qd_entries row = qd_gradient(s->g, s->arena, s->rate[k], QD_VELOCITY);
    for (int i = 0; i < row.count; i++) {
      QD_PUSH(s->arena, list, (slope){k, row.at[i].index, 0});
      QD_PUSH(s->arena, formulas, row.at[i].value);
    }
  }
  double *values = QD_NEW(s->arena, double, list.count);
  qd_evaluate(s->g, formulas.at, list.count, point, values);
  for (int i = 0; i < list.count; i++) list.at[i].size = values[i] * values[i];
  return list;
}

// Gives each coordinate without inertia that at which it weighs as much in some row as those that have one.
static bool spread_inertia(const qd_system *s, slopes list, double *inertia) {
  double *mobility = QD_NEW(s->arena, double, s->n_rows), *found = QD_NEW(s->arena, double, s->n);
  for (const slope *e = list.at; e != list.at + list.count; e++)
    if (inertia[e->column] > 0) mobility[e->row] = fmax(mobility[e->row], e->size / inertia[e->column]);
  for (const slope *e = list.at; e != list.at + list.count; e++)
    if (inertia[e->column] == 0 && mobility[e->row] > 0)
      found[e->column] = fmax(found[e->column], e->size / mobility[e->row]);
  bool any = false;
  for (int j = 0; j < s->n; j++) {
    if (!(found[j] > 0 && isfinite(found[j]))) continue;
    inertia[j] = found[j];
    any = true;
  }
  return any;
}

static void find_typical_inertia(qd_system *s, const qd_point *point) {
  double *inertia = s->program->typical_inertia = QD_NEW(s->arena, double, s->n);
  qd_evaluate(s->g, s->solution.inertia, s->n, point, inertia);
  bool lacks_any = false;
  for (int j = 0; j < s->n; j++) {
    inertia[j] = inertia[j] > 0 && isfinite(inertia[j]) ? inertia[j] : 0;
    lacks_any |= inertia[j] == 0;
  }
  if (lacks_any) qd_system_write_out_pairs(s);
  slopes list = lacks_any ? row_slopes(s, point) : (slopes){0};
  for (int j = 0; j < s->n; j++) {
    while (inertia[j] == 0 && spread_inertia(s, list, inertia)) continue;
    if (inertia[j] == 0) inertia[j] = 1;
  }
}

static bool is_regular_at(const qd_system *s, const qd_point *point) {
  double value = 0;
  qd_evaluate(s->g, &s->solution.inertia_is_regular, 1, point, &value);
  return value != 0;
}

static void drop_direct_kernels(qdot_program *program) {
  program->outputs[QD_K_RATE].count = program->outputs[QD_K_ALL_GUARDS].count =
      program->outputs[QD_K_REGULAR].count = 0;
  program->row_start = program->row_columns = NULL;
}

bool qd_system_form_terms(qd_system *s, qdot_messages *messages) {
  qdot_program *program = s->program;
  double *state = NULL;
  qd_point point = start_point(s, &state);
  bool is_regular = is_regular_at(s, &point), is_plain = s->solution.solved && is_regular;
  if (is_plain && s->n_rows == 0 && s->n > ALWAYS_LISTED) return true;
  qd_system_output(s, QD_K_TERMS, 0, s->f, s->n);
  if (!list_mass(s, is_plain ? (int64_t)ENTRIES_A_ROW * s->n : INT64_MAX)) form_response(s);

  move_aside(s, state);
  for (int i = 0; i < program->templates.count; i++)
    if (program->templates.at[i].is_curved) program->generic = state;
  find_typical_inertia(s, &point);
  if (is_regular) return true;
  // Inertia that is singular everywhere would pass for regular wherever rounding happened to favour it.
  if (!is_regular_at(s, &point)) drop_direct_kernels(program);
  return qd_system_form_massless(s, &point, messages);
}
