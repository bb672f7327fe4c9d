#include "compiler/mechanics/identity.h"

#include "core/base/random.h"
#include "core/expr/walk.h"

#include <math.h>

// How far each point lies from the start, as a multiple of a variable's size there. The near ones serve
// expressions that are defined only there, such as sqrt(1 - v^2) or exp(x/nm).
static const double spreads[] = {0.7, 0.1, 3, 20, 1.3, 1e-3, 1e-9};
// At so many further points each gate is forced: all shut, all open, and then at random.
enum { FORCED_POINTS = 10 };
static const double rounding = 0x1p-45; // allowed for each operation

struct qd_probe {
  qd_graph *graph;
  const qd_model *model;
  const double *params;
  double *starts[QD_N_KINDS];
  int n_starts[QD_N_KINDS];
  double duration;
};

// How a point is moved: some variables are drawn again, or one is stepped.
typedef struct {
  qd_uses kinds;
  qd_expr variable;
  int draw;
  double step;
} move;

typedef struct {
  double value, error;
} estimate;

static void set_starts(qd_probe *probe, qd_arena *arena, qd_kind kind, const qd_expr *values, int count) {
  probe->starts[kind] = QD_NEW(arena, double, count);
  probe->n_starts[kind] = count;
  qd_evaluate(probe->graph, values, count, &(qd_point){.of[QD_PARAM] = probe->params}, probe->starts[kind]);
}

qd_probe *qd_probe_create(qd_arena *arena, const qd_model *model) {
  qd_probe *probe = QD_NEW(arena, qd_probe, 1);
  *probe = (qd_probe){.graph = model->graph, .model = model, .params = qd_model_param_values(model, arena)};
  qd_expr *values = QD_NEW(arena, qd_expr, model->coords.count + model->states.count);
  for (int j = 0; j < model->coords.count; j++) values[j] = model->coords.at[j].position.value;
  set_starts(probe, arena, QD_COORD, values, model->coords.count);
  for (int j = 0; j < model->coords.count; j++) values[j] = model->coords.at[j].velocity.value;
  set_starts(probe, arena, QD_VELOCITY, values, model->coords.count);
  for (int j = 0; j < model->states.count; j++) values[j] = model->states.at[j].start.value;
  set_starts(probe, arena, QD_STATE, values, model->states.count);
  double duration = qd_probe_constant(probe, model->duration);
  probe->duration = duration > 0 ? duration : 1;
  return probe;
}

double qd_probe_constant(qd_probe *probe, qd_expr e) {
  if (e == QD_NONE || qd_has(probe->graph, e, QD_ANY_VAR & ~QD_BIT(QD_PARAM))) return NAN;
  const qd_constant *constant = qd_constant_of(probe->graph, e);
  if (constant) return constant->value;
  double value = NAN;
  qd_evaluate(probe->graph, &e, 1, &(qd_point){.of[QD_PARAM] = probe->params}, &value);
  return value;
}

// `noise` is in [-1, 1).
static double parameter_value(const qd_probe *probe, int index, double noise) {
  double value = probe->params[index];
  if (isnan(value)) return 1 + noise / 2;
  if (probe->model->params.at[index].structural) return value;
  return value == 0 ? 0.3 + noise / 10 : value * (1 + noise / 16);
}

static double variable_value(const qd_probe *probe, qd_node node, double noise, double spread) {
  if (node.op == QD_OP_RATE) return spread * noise;
  switch (node.kind) {
  case QD_PARAM: return parameter_value(probe, (int)node.index, noise);
  case QD_TIME: return probe->duration * spread * (1 + noise) / 2;
  case QD_STUCK:
  case QD_CLOSED: return noise > 0;
  case QD_IMPACTS:
  case QD_FIRED: return floor(3 * (1 + noise));
  default: break;
  }
  double start = (int)node.index < probe->n_starts[node.kind] ? probe->starts[node.kind][node.index] : 0;
  if (isnan(start) || start == 0) return spread * noise;
  return start + (spread > 10 ? fmax(fabs(start), 1) : fabs(start)) * spread * noise;
}

static estimate leaf(const qd_probe *probe, qd_expr e, int point, move moved) {
  qd_node node = qd_node_of(probe->graph, e);
  if (node.op == QD_OP_PI) return (estimate){M_PI, rounding};
  if (node.op == QD_OP_CONST) {
    double value = qd_constant_of(probe->graph, e)->value;
    return (estimate){value, value == floor(value) ? 0 : rounding * fabs(value)};
  }
  bool is_moved = e == moved.variable || (node.uses & moved.kinds);
  uint64_t name =
      node.op == QD_OP_RATE ? (uint64_t)QD_N_KINDS << 32 | e : (uint64_t)node.kind << 32 | node.index;
  uint64_t seed = qd_mix(name + 1) + qd_mix((uint64_t)point << 32 | (uint32_t)(is_moved ? moved.draw : 0));
  double value =
      variable_value(probe, node, qd_random(&seed, -1, 1), spreads[point < QD_COUNT(spreads) ? point : 0]);
  if (is_moved) value += moved.step;
  return (estimate){value, rounding * fabs(value)};
}

static bool is_step(qd_op op) {
  return op == QD_OP_SIGN || op == QD_OP_FLOOR || (op >= QD_OP_LESS && op <= QD_OP_NOT);
}

// The error is the operator's own rounding, plus what each argument's error does to it.
static estimate operate(const qd_graph *g, qd_node node, estimate a, estimate b, estimate c) {
  if (node.op == QD_OP_SELECT) return a.value != 0 ? b : c;
  double value = qd_op_value(g, node, a.value, b.value, 0), error = rounding * fabs(value);
  if (is_step(node.op)) return (estimate){value, 0};
  if (node.op == QD_OP_ADD || node.op == QD_OP_SUB) return (estimate){value, error + a.error + b.error};
  // fmax drops the NAN of a negative base with a moved exponent.
  if (a.error > 0) error += fmax(fabs(qd_op_value(g, node, a.value + a.error, b.value, 0) - value), 0);
  if (b.error > 0) error += fmax(fabs(qd_op_value(g, node, a.value, b.value + b.error, 0) - value), 0);
  return (estimate){value, error};
}

// It takes the case that the parameters' own values choose, though they are moved. False if they have none.
static bool choose_as_set(const qd_probe *probe, qd_node node, estimate a, estimate b, estimate *chosen) {
  double set[2] = {0};
  qd_evaluate(probe->graph, node.arg, qd_op_arity(node.op), &(qd_point){.of[QD_PARAM] = probe->params}, set);
  double value = qd_op_value(probe->graph, node, set[0], set[1], 0);
  if (is_step(node.op))
    *chosen = (estimate){value, 0};
  else if (node.op == QD_OP_ABS)
    *chosen = (estimate){set[0] < 0 ? -a.value : a.value, a.error};
  else
    *chosen = (node.op == QD_OP_MIN ? set[0] < set[1] : set[0] > set[1]) ? a : b;
  return !isnan(set[0]) && !isnan(set[1]);
}

// A gate is a choice, a step or a pulse by the place, the time or a state. Its other side, such as a rough
// patch or a gear that an event engages, may lie beyond all the points.
static bool is_gate(qd_node node) {
  const qd_uses of_motion =
      QD_BIT(QD_VELOCITY) | QD_BIT(QD_SHIFT_RATE) | QD_BIT(QD_ACCEL) | QD_BIT(QD_FORCE) | QD_BIT(QD_LOCAL);
  bool can_be_flat = (node.op >= QD_OP_SIGN && node.op <= QD_OP_EQUAL) || node.op == QD_OP_TABLE ||
                     node.op == QD_OP_EXP || node.op == QD_OP_TANH;
  return can_be_flat && (node.uses & QD_VARYING) && !(node.uses & of_motion);
}

static estimate force_gate(qd_expr e, qd_op op, int point, estimate a, estimate b, estimate own) {
  int turn = point - QD_COUNT(spreads);
  bool is_open = turn < 2 ? turn == 1 : qd_mix((uint64_t)point << 32 | e) % 2 == 1;
  switch (op) {
  case QD_OP_MIN:
  case QD_OP_MAX: return is_open ? a : b;
  case QD_OP_SIGN: return (estimate){is_open ? 1 : -1, 0};
  case QD_OP_EXP: return is_open && own.value == 0 ? (estimate){1, rounding} : own;
  case QD_OP_TANH: return is_open && fabs(own.value) > 1 - 1e-6 ? (estimate){0, 0} : own;
  case QD_OP_FLOOR:
  case QD_OP_TABLE: return (estimate){own.value + is_open, own.error + (op == QD_OP_TABLE) * rounding};
  default: return (estimate){is_open, 0};
  }
}

static int count_points(const qd_graph *g, const qd_path *path) {
  for (int i = 0; i < path->count; i++)
    if (is_gate(qd_node_of(g, path->nodes[i]))) return QD_COUNT(spreads) + FORCED_POINTS;
  return QD_COUNT(spreads);
}

// `out` has an entry -1, for the arguments that a node lacks.
static void evaluate(const qd_probe *probe, const qd_path *path, int point, move moved, estimate *out) {
  for (int i = 0; i < path->count; i++) {
    qd_node node = qd_node_of(probe->graph, path->nodes[i]);
    const int *arg = path->args[i];
    if (qd_is_fixed_choice(node) && choose_as_set(probe, node, out[arg[0]], out[arg[1]], &out[i])) continue;
    bool is_leaf = arg[0] < 0 || node.op == QD_OP_RATE;
    out[i] = is_leaf ? leaf(probe, path->nodes[i], point, moved)
                     : operate(probe->graph, node, out[arg[0]], out[arg[1]], out[arg[2]]);
    if (point >= QD_COUNT(spreads) && is_gate(node))
      out[i] = force_gate(path->nodes[i], node.op, point, out[arg[0]], out[arg[1]], out[i]);
  }
}

static estimate *new_estimates(qd_arena *arena, const qd_path *path) {
  return QD_NEW(arena, estimate, path->count + 1) + 1;
}

static bool is_finite(estimate x) { return isfinite(x.value) && isfinite(x.error); }
static bool differ(estimate a, estimate b) { return fabs(a.value - b.value) > a.error + b.error; }

// Whether an operator can hide a change of its arguments at this point, and show it at another: a kink, or
// the far tail of a pulse.
static bool is_flat_here(qd_node node, double value) {
  if (node.op == QD_OP_EXP) return value < 1e-6;
  if (node.op == QD_OP_TANH) return fabs(value) > 1 - 1e-6;
  return (node.op >= QD_OP_SIGN && node.op <= QD_OP_EQUAL) || node.op == QD_OP_TABLE;
}

// Marks the nodes above a change that may be hidden.
static void find_hidden(const qd_graph *g, const qd_path *path, const estimate *before, const estimate *after,
                        bool *hides) {
  for (int i = 0; i < path->count; i++) {
    bool is_flat = is_flat_here(qd_node_of(g, path->nodes[i]), before[i].value);
    for (int k = 0; k < 3; k++) {
      int arg = path->args[i][k];
      hides[i] |= arg >= 0 && (hides[arg] || (is_flat && differ(before[arg], after[arg])));
    }
  }
}

// Whether each root differs from its value at the moved point or, without a move, from zero. A root that is
// finite nowhere counts as different.
static void compare(qd_probe *probe, const qd_expr *roots, int count, const move *moved, bool *differs) {
  qd_arena *scratch = qd_arena_child(probe->graph->arena);
  qd_path path = qd_trace(probe->graph, scratch, roots, count, QD_EVERYTHING);
  estimate *before = new_estimates(scratch, &path), *after = new_estimates(scratch, &path);
  bool *hides = QD_NEW(scratch, bool, path.count + 1) + 1, *was_finite = QD_NEW(scratch, bool, count);
  for (int i = 0; i < count; i++) differs[i] = false;
  int n_points = count_points(probe->graph, &path);
  for (int point = 0, open = count; point < n_points && open > 0; point++) {
    evaluate(probe, &path, point, (move){0}, before);
    if (moved) evaluate(probe, &path, point, *moved, after);
    if (moved && moved->draw) find_hidden(probe->graph, &path, before, after, hides);
    for (int i = 0; i < count; i++) {
      int at = path.roots[i];
      if (differs[i] || !is_finite(before[at]) || !is_finite(after[at])) continue;
      was_finite[i] = true;
      differs[i] = hides[at] || differ(before[at], after[at]);
      open -= differs[i];
    }
  }
  for (int i = 0; i < count; i++) differs[i] |= !was_finite[i];
  qd_arena_free(scratch);
}

void qd_probe_zero(qd_probe *probe, const qd_expr *roots, int count, bool *is_zero) {
  compare(probe, roots, count, NULL, is_zero);
  for (int i = 0; i < count; i++) is_zero[i] = !is_zero[i];
}

bool qd_probe_is_zero(qd_probe *probe, qd_expr e) {
  bool is_zero = e == QD_ZERO;
  if (!is_zero) qd_probe_zero(probe, &e, 1, &is_zero);
  return is_zero;
}

// Only the roots that use `kinds` are evaluated.
static void compare_users(qd_probe *probe, const qd_expr *roots, int count, qd_uses kinds, move moved,
                          bool *differs) {
  qd_arena *scratch = qd_arena_child(probe->graph->arena);
  qd_exprs users = {0};
  for (int i = 0; i < count; i++)
    if (qd_has(probe->graph, roots[i], kinds)) QD_PUSH(scratch, users, roots[i]);
  bool *answers = QD_NEW(scratch, bool, users.count);
  if (users.count > 0) compare(probe, users.at, users.count, &moved, answers);
  for (int i = 0, next = 0; i < count; i++)
    differs[i] = qd_has(probe->graph, roots[i], kinds) && answers[next++];
  qd_arena_free(scratch);
}

void qd_probe_depends(qd_probe *probe, const qd_expr *roots, int count, qd_uses kinds, bool *depends) {
  compare_users(probe, roots, count, kinds, (move){.kinds = kinds, .draw = 1}, depends);
}

static bool any_differs(qd_probe *probe, const qd_expr *roots, int count, move moved) {
  qd_arena *scratch = qd_arena_child(probe->graph->arena);
  bool *differs = QD_NEW(scratch, bool, count), any = false;
  compare_users(probe, roots, count, qd_node_of(probe->graph, moved.variable).uses, moved, differs);
  for (int i = 0; i < count; i++) any |= differs[i];
  qd_arena_free(scratch);
  return any;
}

bool qd_probe_depends_on(qd_probe *probe, const qd_expr *roots, int count, qd_expr var) {
  return any_differs(probe, roots, count, (move){.variable = var, .draw = 1});
}

bool qd_probe_periodic(qd_probe *probe, const qd_expr *roots, int count, qd_expr var, double period) {
  return !any_differs(probe, roots, count, (move){.variable = var, .step = period});
}

void qd_probe_sample(qd_probe *probe, const qd_expr *roots, int count, qd_uses kinds, int draw,
                     double *values) {
  qd_arena *scratch = qd_arena_child(probe->graph->arena);
  qd_path path = qd_trace(probe->graph, scratch, roots, count, QD_EVERYTHING);
  estimate *estimates = new_estimates(scratch, &path);
  evaluate(probe, &path, 0, (move){.kinds = kinds, .draw = draw}, estimates);
  for (int i = 0; i < count; i++) values[i] = estimates[path.roots[i]].value;
  qd_arena_free(scratch);
}
