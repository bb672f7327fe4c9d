#include "studies/balance/study.h"

#include "compiler/mechanics/angles.h"
#include "core/base/random.h"
#include "core/expr/derivative.h"
#include "core/expr/walk.h"
#include "studies/balance/start_values.h"

// Linearizations are dense, and the time grows as the cube of their size.
enum { MAX_UNKNOWNS = 5000 };

qdot_status qd_study_open(qd_study *s, qd_arena *arena) {
  s->arena = arena;
  s->model = s->is_static ? qd_model_build_at_rest(arena, s->loaded, s->request, s->messages)
                          : qd_model_build_for_balance(arena, s->loaded, s->request, s->shaken.at,
                                                       s->shaken.count, s->messages);
  if (!s->model) return QDOT_BAD_MODEL;
  s->equations = qd_equations_form(s->model, s->messages);
  if (!s->equations) return QDOT_BAD_MODEL;
  s->graph = s->model->graph;
  s->stable = qd_model_balance(s->loaded).stable;
  s->slots = qd_point_layout_of(s->model);
  s->n = s->model->coords.count;
  s->n_states = s->model->states.count;
  s->n_rows = s->model->rows.count;
  if (s->n + s->n_states + s->n_rows > MAX_UNKNOWNS) {
    qd_error(s->messages, QD_NOWHERE,
             "balance is limited to %d coordinates, states and forces; this model has %d", MAX_UNKNOWNS,
             s->n + s->n_states + s->n_rows);
    return QDOT_BAD_MODEL;
  }
  s->limits = QD_NEW(arena, qd_friction_limits, s->model->frictions.count);
  for (int k = 0; k < s->model->frictions.count; k++) s->limits[k] = qd_friction_limits_of(s->equations, k);
  s->start = qd_start_create(arena, qd_start_compile(arena, s->equations));
  return QDOT_OK;
}

// A constraint on velocities with constant coefficients, J q' + b = 0, keeps J (q - q0) + b t at zero.
static qd_expr integrate_row(qd_study *s, const qd_row *row) {
  qd_graph *g = s->graph;
  qd_uses varying = QD_ANY_VAR & ~QD_BIT(QD_PARAM);
  qd_entries slopes = qd_gradient(g, s->work, row->rate, QD_VELOCITY);
  qd_expr drift = row->rate;
  qd_set_zero(g, &drift, 1, QD_BIT(QD_VELOCITY));
  if (qd_has(g, drift, varying)) return QD_NONE;
  qd_expr position = qd_mul(g, drift, qd_var(g, QD_TIME, 0));
  for (int k = 0; k < slopes.count; k++) {
    int j = slopes.at[k].index;
    if (qd_has(g, slopes.at[k].value, varying)) return QD_NONE;
    qd_expr moved = qd_sub(g, qd_var(g, QD_COORD, j), qd_start_position(s, j));
    position = qd_add(g, position, qd_mul(g, slopes.at[k].value, moved));
  }
  return position;
}

static void write_friction(qd_study *s, int index) {
  qd_graph *g = s->graph;
  const qd_friction *friction = &s->model->frictions.at[index];
  qd_expr slip[3], force[3], load = qd_abs(g, friction->load);
  for (int k = 0; k < friction->n_rows; k++) {
    slip[k] = s->model->rows.at[friction->first_row + k].rate;
    force[k] = qd_var(g, QD_FORCE, friction->first_row + k);
  }
  for (int k = 0; k < friction->n_rows; k++) {
    qd_expr direction = friction->n_rows == 1
                            ? qd_unary(g, QD_OP_SIGN, slip[0])
                            : qd_mul(g, slip[k], qd_norm(g, friction->n_rows, slip, qd_int(g, -1)));
    s->roots.at[s->first.sliding + friction->first_row + k] =
        qd_add(g, force[k], qd_mul(g, qd_mul(g, friction->mu, load), direction));
  }
  const qd_friction_limits *limits = &s->limits[index];
  for (int way = 0; way < QD_N_WAYS; way++) {
    qd_expr mu = qd_binary(g, QD_OP_MAX, QD_ZERO, limits->mu_s[way]);
    s->roots.at[s->first.coefficient + QD_N_WAYS * index + way] = mu;
    s->roots.at[s->first.limit + QD_N_WAYS * index + way] = qd_mul(g, mu, qd_abs(g, limits->load[way]));
  }
}

static void write_equations(qd_study *s) {
  const qd_model *model = s->model;
  int m = s->n_rows;
  qd_blocks *first = &s->first;
  first->state = s->n;
  first->position = first->state + s->n_states;
  first->rate = first->position + m;
  first->sliding = first->rate + m;
  first->overload = first->sliding + m;
  first->coefficient = first->overload + m;
  first->limit = first->coefficient + QD_N_WAYS * model->frictions.count;
  first->excess = first->limit + QD_N_WAYS * model->frictions.count;
  first->extra = first->excess + model->frictions.count;
  s->roots = (qd_exprs){0};
  for (int i = 0; i < s->first.extra; i++) QD_PUSH(s->work, s->roots, QD_ZERO);
  for (int j = 0; j < s->n; j++) s->roots.at[j] = s->equations->residual[j];
  for (int k = 0; k < s->n_states; k++) s->roots.at[s->first.state + k] = model->states.at[k].rate;
  s->has_position = QD_NEW(s->work, bool, m);
  for (int i = 0; i < m; i++) {
    const qd_row *row = &model->rows.at[i];
    if (s->frictionless && row->kind == QD_ROW_FRICTION) continue;
    bool on_velocities = row->kind == QD_ROW_CONSTRAINT && row->position == QD_NONE;
    qd_expr value = on_velocities ? integrate_row(s, row) : row->position;
    s->has_position[i] = value != QD_NONE;
    if (value != QD_NONE) s->roots.at[s->first.position + i] = value;
    s->roots.at[s->first.rate + i] = row->rate;
  }
  for (int i = 0; i < model->frictions.count && !s->frictionless; i++) write_friction(s, i);
  for (int i = 0; s->measures && i < model->columns.count; i++)
    QD_PUSH(s->work, s->roots, model->columns.at[i].value);
  qd_forget_history(s->graph, &s->slots, s->roots.at, s->roots.count);
}

void qd_expand_dependents(qd_study *s, qd_expr *roots, int n_roots) {
  if (s->sought.count == 0) return;
  int count = s->model->params.count;
  qd_expr *vars = QD_NEW(s->work, qd_expr, count), *values = QD_NEW(s->work, qd_expr, count);
  bool *follows = QD_NEW(s->work, bool, count);
  for (int k = 0; k < s->sought.count; k++) follows[s->sought.at[k]] = true;
  int n_expanded = 0;
  for (int i = 0; i < count; i++) {
    qd_expr value = s->model->params.at[i].value;
    if (follows[i] || value == QD_NONE) continue;
    qd_exprs walk = qd_walk(s->graph, s->work, &value, 1, QD_BIT(QD_PARAM));
    for (int k = 0; k < walk.count; k++) {
      qd_node node = qd_node_of(s->graph, walk.at[k]);
      follows[i] = follows[i] || (node.op == QD_OP_VAR && follows[node.index]);
    }
    if (!follows[i]) continue;
    qd_substitute(s->graph, &value, 1, vars, values, n_expanded);
    vars[n_expanded] = qd_var(s->graph, QD_PARAM, i);
    values[n_expanded++] = value;
  }
  qd_substitute(s->graph, roots, n_roots, vars, values, n_expanded);
}

bool qd_events_act(qd_study *s) {
  qd_exprs read = qd_walk(s->graph, s->work, s->roots.at, s->first.extra, QD_BIT(QD_STATE));
  for (int k = 0; k < qd_model_n_written_events(s->model); k++) {
    const qd_event *event = &s->model->events.at[k];
    for (int i = 0; i < event->assignments.count; i++) {
      qd_expr target = event->assignments.at[i].target;
      if (qd_node_of(s->graph, target).kind != QD_STATE || qd_walk_find(&read, target) >= 0) return true;
    }
  }
  return false;
}

bool qd_study_has_values(qd_study *s, const qd_expr *roots, int count) {
  qd_exprs walk = qd_walk(s->graph, s->work, roots, count, QD_BIT(QD_PARAM)), missing = {0};
  for (int k = 0; k < walk.count; k++) {
    qd_node node = qd_node_of(s->graph, walk.at[k]);
    if (node.op == QD_OP_VAR && isnan(s->origin[qd_slot(s, QD_PARAM, (int)node.index)]))
      QD_PUSH(s->work, missing, walk.at[k]);
  }
  return qd_model_require_values(s->model, missing.at, missing.count, s->messages);
}

static qdot_status assemble(qd_study *s) {
  double *params = s->origin + qd_slot(s, QD_PARAM, 0), *y = QD_NEW(s->work, double, 2 * s->n + s->n_states);
  qd_start_params(s->start, params);
  qd_exprs needed = {0};
  for (int i = s->model->params.count; i < qd_model_n_inputs(s->model); i++)
    QD_PUSH(s->work, needed, qd_model_input(s->model, i)->value);
  for (int i = 0; i < s->n_rows; i++) QD_PUSH(s->work, needed, s->model->rows.at[i].position);
  if (!qd_study_has_values(s, needed.at, needed.count)) return QDOT_BAD_MODEL;
  qdot_status status = qd_start_assemble(s->start, params, y, s->messages);
  qd_vec_copy(2 * s->n, y, s->origin + qd_slot(s, QD_COORD, 0));
  qd_vec_copy(s->n_states, y + 2 * (size_t)s->n, s->origin + qd_slot(s, QD_STATE, 0));
  return status;
}

static void list_variables(qd_study *s) {
  static const qd_kind kinds[] = {QD_TIME, QD_COORD, QD_VELOCITY, QD_ACCEL, QD_STATE, QD_FORCE, QD_MODE};
  s->variables = (qd_ints){0};
  for (int k = 0; k < QD_COUNT(kinds); k++) qd_add_slots(s->work, &s->slots, kinds[k], &s->variables);
  for (int k = 0; k < s->sought.count; k++)
    QD_PUSH(s->work, s->variables, qd_slot(s, QD_PARAM, s->sought.at[k]));
  for (int k = QD_N_SHAKES * s->shaken.count; k > 0; k--)
    QD_PUSH(s->work, s->variables, qd_slot(s, QD_PARAM, s->model->params.count - k));
}

qdot_status qd_study_begin(qd_study *s) {
  if (s->work) qd_arena_free(s->work);
  s->work = NULL; // in case the next line escapes
  s->work = qd_arena_child(s->arena);
  s->notes = (__typeof__(s->notes)){0};
  s->has_told_of_spread = false;
  s->origin = QD_NEW(s->work, double, s->slots.size);
  qdot_status status = assemble(s);
  if (status != QDOT_OK) return status;
  write_equations(s);
  qd_expand_dependents(s, s->roots.at, s->roots.count);
  if (!qd_study_has_values(s, s->roots.at, s->roots.count)) return QDOT_BAD_MODEL;
  s->angle = qd_find_angles(s->work, s->model, s->roots.at, s->first.extra);
  list_variables(s);
  s->all =
      qd_function_compile(s->work, s->graph, &s->slots, s->roots.at, s->roots.count, &s->variables, true);
  qd_study_find_scales(s);
  return QDOT_OK;
}

double *qd_point_copy(const qd_study *s, qd_arena *arena, const double *point) {
  double *copy = QD_NEW(arena, double, s->slots.size);
  qd_vec_copy(s->slots.size, point, copy);
  return copy;
}

void qd_point_scatter(const qd_study *s, double *point, double reach, uint64_t *seed) {
  static const qd_kind kinds[] = {QD_COORD, QD_VELOCITY, QD_STATE};
  for (int k = 0; k < QD_COUNT(kinds); k++)
    for (int i = 0; i < s->slots.count[kinds[k]]; i++) {
      if (kinds[k] == QD_STATE && s->model->states.at[i].rate == QD_ZERO) continue;
      int slot = qd_slot(s, kinds[k], i);
      point[slot] += s->scale[slot] * qd_random(seed, -reach, reach);
    }
}

const qd_part *qd_row_part(const qd_study *s, int row) {
  return &s->model->parts.at[s->model->rows.at[row].part];
}

const qd_lapack *qd_study_lapack(qd_study *s) {
  if (!s->lapack) s->lapack = qd_lapack_load(s->arena, s->messages);
  return s->lapack;
}

bool qd_has_shapes(const qd_model *model) {
  for (int i = 0; i < model->rows.count; i++)
    if (model->rows.at[i].pair > 0) return true;
  return false;
}
