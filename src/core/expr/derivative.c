#include "core/expr/derivative.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { GUARD_DEPTH = 4 };

static qd_expr square(qd_graph *g, qd_expr a) { return qd_mul(g, a, a); }

// Whether `change` is 0 unless one of some conditions holds.
static bool is_guarded(const qd_graph *g, qd_expr change, int depth) {
  qd_node node = qd_node_of(g, change);
  if (node.op == QD_OP_SELECT) return node.arg[1] == QD_ZERO || node.arg[2] == QD_ZERO;
  if (depth == 0) return false;
  if (node.op == QD_OP_NEG) return is_guarded(g, node.arg[0], depth - 1);
  return (node.op == QD_OP_ADD || node.op == QD_OP_SUB) && is_guarded(g, node.arg[0], depth - 1) &&
         is_guarded(g, node.arg[1], depth - 1);
}

// change * factor, with the conditions of `change` kept outermost.
static qd_expr scale(qd_graph *g, qd_expr change, qd_expr factor, int depth) {
  if (factor == QD_ONE || !is_guarded(g, change, depth)) return qd_mul(g, change, factor);
  qd_node node = qd_node_of(g, change);
  for (int k = node.op == QD_OP_SELECT; k < qd_op_arity(node.op); k++)
    node.arg[k] = depth > 0 ? scale(g, node.arg[k], factor, depth - 1) : qd_mul(g, node.arg[k], factor);
  return qd_rebuild(g, node, node.arg);
}

static qd_expr norm_partial(qd_graph *g, qd_expr e, int k) {
  qd_expr squares = qd_node_of(g, e).arg[0], power = qd_node_of(g, e).arg[1], half = qd_ratio(g, 1, 2);
  if (k == 0)
    return qd_mul(g, qd_mul(g, half, power),
                  qd_binary(g, QD_OP_NORM, squares, qd_sub(g, power, qd_int(g, 2))));
  qd_expr slope = qd_mul(g, half, qd_mul(g, e, qd_unary(g, QD_OP_LOG, squares)));
  return qd_select(g, qd_binary(g, QD_OP_LESS, QD_ZERO, squares), slope, QD_ZERO);
}

// The derivative of a node by its argument k.
static qd_expr local_partial(qd_graph *g, qd_expr e, int k) {
  qd_node node = qd_node_of(g, e);
  qd_expr a = node.arg[0], b = node.arg[1];
  switch (node.op) {
  case QD_OP_NEG: return qd_int(g, -1);
  case QD_OP_ADD: return QD_ONE;
  case QD_OP_SUB: return qd_int(g, k == 0 ? 1 : -1);
  case QD_OP_MUL: return k == 0 ? b : a;
  case QD_OP_DIV: return k == 0 ? qd_div(g, QD_ONE, b) : qd_neg(g, qd_mul(g, e, qd_div(g, QD_ONE, b)));
  case QD_OP_POW:
    return k == 0 ? qd_mul(g, b, qd_pow(g, a, qd_sub(g, b, QD_ONE)))
                  : qd_mul(g, e, qd_unary(g, QD_OP_LOG, a));
  case QD_OP_SQRT: return qd_div(g, qd_ratio(g, 1, 2), e);
  case QD_OP_NORM: return norm_partial(g, e, k);
  case QD_OP_SIN: return qd_unary(g, QD_OP_COS, a);
  case QD_OP_COS: return qd_neg(g, qd_unary(g, QD_OP_SIN, a));
  case QD_OP_TAN: return qd_add(g, QD_ONE, square(g, e));
  case QD_OP_ASIN:
  case QD_OP_ACOS: {
    qd_expr root = qd_unary(g, QD_OP_SQRT, qd_sub(g, QD_ONE, square(g, a)));
    return qd_div(g, qd_int(g, node.op == QD_OP_ASIN ? 1 : -1), root);
  }
  case QD_OP_ATAN: return qd_div(g, QD_ONE, qd_add(g, QD_ONE, square(g, a)));
  case QD_OP_ATAN2: return qd_div(g, k == 0 ? b : qd_neg(g, a), qd_add(g, square(g, a), square(g, b)));
  case QD_OP_SINH: return qd_unary(g, QD_OP_COSH, a);
  case QD_OP_COSH: return qd_unary(g, QD_OP_SINH, a);
  case QD_OP_TANH: return qd_sub(g, QD_ONE, square(g, e));
  case QD_OP_EXP: return e;
  case QD_OP_LOG: return qd_div(g, QD_ONE, a);
  case QD_OP_ABS: return qd_unary(g, QD_OP_SIGN, a);
  case QD_OP_MIN:
  case QD_OP_MAX:
  case QD_OP_SELECT: return qd_chain(g, e, k, QD_ONE);
  case QD_OP_TABLE: return k == 0 ? qd_lookup(g, (int)node.index, node.kind + 1, a, b) : QD_ZERO;
  default: return QD_ZERO;
  }
}

// The condition under which a min, max or if takes its first alternative.
static qd_expr first_is_taken(qd_graph *g, qd_node node) {
  if (node.op == QD_OP_SELECT) return node.arg[0];
  bool is_max = node.op == QD_OP_MAX;
  return qd_binary(g, QD_OP_LESS, node.arg[is_max], node.arg[!is_max]);
}

static bool is_choice(qd_op op) { return op == QD_OP_MIN || op == QD_OP_MAX || op == QD_OP_SELECT; }

qd_expr qd_chain(qd_graph *g, qd_expr e, int k, qd_expr change) {
  if (change == QD_ZERO) return QD_ZERO;
  qd_node node = qd_node_of(g, e);
  if (node.op == QD_OP_ADD || (node.op == QD_OP_SUB && k == 0)) return change;
  if ((node.op == QD_OP_NEG || node.op == QD_OP_SUB) && !is_guarded(g, change, GUARD_DEPTH))
    return qd_neg(g, change);
  if (!is_choice(node.op)) return scale(g, change, local_partial(g, e, k), GUARD_DEPTH);
  int alternative = k - (node.op == QD_OP_SELECT);
  if (alternative < 0) return QD_ZERO;
  return qd_select(g, first_is_taken(g, node), alternative == 0 ? change : QD_ZERO,
                   alternative == 0 ? QD_ZERO : change);
}

// A node's change, given those of its arguments.
static qd_expr push_forward(qd_graph *g, qd_expr e, const qd_expr change[3]) {
  qd_node node = qd_node_of(g, e);
  if (is_choice(node.op)) {
    int first = node.op == QD_OP_SELECT;
    return qd_select(g, first_is_taken(g, node), change[first], change[first + 1]);
  }
  return qd_add(g, qd_chain(g, e, 0, change[0]), qd_chain(g, e, 1, change[1]));
}

static qd_expr leaf_rate(qd_graph *g, qd_expr e) {
  qd_node node = qd_node_of(g, e);
  if (node.op == QD_OP_RATE) return qd_unary(g, QD_OP_RATE, e);
  switch (node.kind) {
  case QD_TIME: return QD_ONE;
  case QD_COORD:
  case QD_VELOCITY:
  case QD_SHIFT:
  case QD_SHIFT_RATE: return qd_var(g, node.kind + 1, (int)node.index);
  case QD_STUCK:
  case QD_CLOSED:
  case QD_IMPACTS:
  case QD_FIRED:
  case QD_START: return QD_ZERO;
  default: return qd_unary(g, QD_OP_RATE, e);
  }
}

static qd_expr known_rate(const qd_graph *g, qd_expr e) {
  return qd_has(g, e, QD_VARYING) ? g->rates.at[e] : QD_ZERO;
}

// Depth first, stopping at the nodes whose rate is known, so that a chain of N links costs N in all.
qd_expr qd_time_derivative(qd_graph *g, qd_expr e) {
  qd_graph_cover(g, &g->rates);
  qd_exprs *pending = &g->pending;
  QD_PUSH(g->arena, *pending, e);
  while (pending->count > 0) {
    qd_expr top = pending->at[pending->count - 1];
    if (known_rate(g, top) != QD_NONE) {
      pending->count--;
      continue;
    }
    qd_node node = qd_node_of(g, top);
    bool is_leaf = node.op == QD_OP_VAR || node.op == QD_OP_RATE, is_ready = true;
    qd_expr change[3];
    for (int k = 0; k < 3 && !is_leaf; k++) {
      change[k] = known_rate(g, node.arg[k]);
      if (change[k] != QD_NONE) continue;
      QD_PUSH(g->arena, *pending, node.arg[k]);
      is_ready = false;
    }
    if (is_ready) g->rates.at[top] = is_leaf ? leaf_rate(g, top) : push_forward(g, top, change);
  }
  return known_rate(g, e);
}

void qd_forward(qd_graph *g, const qd_expr *roots, int count, const qd_expr *vars, const qd_expr *direction,
                int n, qd_expr *out) {
  qd_uses filter = QD_HAS_RATE; // never empty, which would mean everything
  for (int j = 0; j < n; j++) filter |= qd_node_of(g, vars[j]).uses;
  qd_arena *scratch = qd_arena_child(g->arena);
  qd_path path = qd_trace(g, scratch, roots, count, filter);
  qd_exprs walk = {(qd_expr *)path.nodes, path.count, 0};
  qd_expr *change = QD_NEW(scratch, qd_expr, path.count + 1) + 1;
  change[-1] = QD_ZERO;
  for (int j = 0; j < n; j++) {
    int at = qd_walk_find(&walk, vars[j]);
    if (at >= 0) change[at] = direction[j];
  }
  for (int i = 0; i < path.count; i++) {
    if (change[i] != QD_NONE) continue;
    const qd_expr of_args[3] = {change[path.args[i][0]], change[path.args[i][1]], change[path.args[i][2]]};
    bool is_still = of_args[0] == QD_ZERO && of_args[1] == QD_ZERO && of_args[2] == QD_ZERO;
    change[i] = is_still ? QD_ZERO : push_forward(g, path.nodes[i], of_args);
  }
  for (int i = 0; i < count; i++) out[i] = change[path.roots[i]];
  qd_arena_free(scratch);
}

qd_expr qd_partial(qd_graph *g, qd_expr e, qd_expr var) {
  qd_forward(g, &e, 1, &var, &(qd_expr){QD_ONE}, 1, &e);
  return e;
}

qd_expr *qd_adjoints(qd_graph *g, qd_arena *arena, const qd_path *path, const qd_expr *weights, int count) {
  qd_expr *adjoint = QD_NEW(arena, qd_expr, path->count);
  for (int i = 0; i < path->count; i++) adjoint[i] = QD_ZERO;
  for (int i = 0; i < count; i++)
    if (path->roots[i] >= 0)
      adjoint[path->roots[i]] = qd_add(g, adjoint[path->roots[i]], weights ? weights[i] : QD_ONE);
  for (int i = path->count - 1; i >= 0; i--) {
    const int *arg = path->args[i];
    qd_expr e = path->nodes[i];
    if (qd_node_of(g, e).op == QD_OP_MUL && arg[0] == arg[1]) { // doubling first lets 2 cancel a half
      adjoint[arg[0]] =
          qd_add(g, adjoint[arg[0]], qd_chain(g, e, 0, scale(g, adjoint[i], qd_int(g, 2), GUARD_DEPTH)));
      continue;
    }
    for (int k = 0; k < 3; k++)
      if (arg[k] >= 0) adjoint[arg[k]] = qd_add(g, adjoint[arg[k]], qd_chain(g, e, k, adjoint[i]));
  }
  return adjoint;
}

static qd_entries sweep_back(qd_graph *g, qd_arena *arena, const qd_expr *roots, const qd_expr *weights,
                             int count, qd_kind kind) {
  qd_arena *scratch = qd_arena_child(g->arena);
  qd_path path = qd_trace(g, scratch, roots, count, QD_BIT(kind));
  const qd_expr *adjoint = qd_adjoints(g, scratch, &path, weights, count);
  qd_entries entries = {0};
  for (int i = 0; i < path.count; i++) {
    qd_node node = qd_node_of(g, path.nodes[i]);
    if (node.op == QD_OP_VAR && adjoint[i] != QD_ZERO)
      QD_PUSH(arena, entries, (qd_entry){(int)node.index, adjoint[i]});
  }
  qd_arena_free(scratch);
  return entries;
}

void qd_reverse(qd_graph *g, const qd_expr *roots, const qd_expr *weights, int count, qd_kind kind, int n,
                qd_expr *out) {
  qd_arena *scratch = qd_arena_child(g->arena);
  qd_entries entries = sweep_back(g, scratch, roots, weights, count, kind);
  for (int j = 0; j < n; j++) out[j] = QD_ZERO;
  for (int i = 0; i < entries.count; i++)
    if (entries.at[i].index < n) out[entries.at[i].index] = entries.at[i].value;
  qd_arena_free(scratch);
}

static int compare_entries(const void *a, const void *b) {
  return ((const qd_entry *)a)->index - ((const qd_entry *)b)->index;
}

qd_entries qd_gradient(qd_graph *g, qd_arena *arena, qd_expr e, qd_kind kind) {
  qd_entries entries = sweep_back(g, arena, &e, NULL, 1, kind);
  if (entries.count > 1) qsort(entries.at, entries.count, sizeof(qd_entry), compare_entries);
  return entries;
}

bool qd_has_edge(const qd_graph *g, qd_node node) {
  if (node.op != QD_OP_POW)
    return node.op == QD_OP_SQRT || node.op == QD_OP_LOG || node.op == QD_OP_ASIN || node.op == QD_OP_ACOS;
  const qd_constant *exponent = qd_constant_of(g, node.arg[1]);
  return !exponent || exponent->value != floor(exponent->value);
}

qd_expr qd_size_slope(qd_graph *g, qd_expr e, int k) {
  qd_op op = qd_node_of(g, e).op;
  bool is_exponent = k == 1 && (op == QD_OP_POW || op == QD_OP_NORM);
  if (!qd_size_needs_slopes(op) || k >= qd_op_arity(op) || is_exponent) return QD_NONE;
  qd_expr slope = local_partial(g, e, k);
  if (slope == QD_ZERO) return QD_NONE;
  // An infinite size, as of a root at 0, would make everything count as zero.
  return qd_has_edge(g, qd_node_of(g, e))
             ? qd_select(g, qd_binary(g, QD_OP_LESS, qd_abs(g, slope), qd_real(g, DBL_MAX)), slope, QD_ZERO)
             : slope;
}

// size(r) = max(|r|, |dr/da| size(a) for each argument a).
static qd_expr size_of(qd_graph *g, qd_expr e, const qd_expr size[3]) {
  qd_node node = qd_node_of(g, e);
  switch (node.op) {
  case QD_OP_NEG:
  case QD_OP_ABS: return size[0];
  case QD_OP_ADD:
  case QD_OP_SUB:
  case QD_OP_MIN:
  case QD_OP_MAX: return qd_binary(g, QD_OP_MAX, size[0], size[1]);
  case QD_OP_SELECT: return qd_select(g, node.arg[0], size[1], size[2]);
  case QD_OP_MUL:
    return qd_binary(g, QD_OP_MAX, qd_mul(g, size[0], qd_abs(g, node.arg[1])),
                     qd_mul(g, qd_abs(g, node.arg[0]), size[1]));
  default: break;
  }
  qd_expr result = qd_abs(g, e);
  for (int k = 0; k < 2; k++) {
    qd_expr slope = qd_size_slope(g, e, k);
    // MAX takes its second argument when the first is undefined, as an infinite slope times zero is.
    if (slope != QD_NONE) result = qd_binary(g, QD_OP_MAX, qd_mul(g, qd_abs(g, slope), size[k]), result);
  }
  return result;
}

void qd_term_size_given(qd_graph *g, const qd_expr *roots, int count, const qd_expr *const known[QD_N_KINDS],
                        qd_expr *out) {
  qd_arena *scratch = qd_arena_child(g->arena);
  qd_path path = qd_trace(g, scratch, roots, count, QD_EVERYTHING);
  qd_expr *size = QD_NEW(scratch, qd_expr, path.count + 1) + 1;
  for (int i = 0; i < path.count; i++) {
    const qd_expr of_args[3] = {size[path.args[i][0]], size[path.args[i][1]], size[path.args[i][2]]};
    qd_node node = qd_node_of(g, path.nodes[i]);
    bool is_known = node.op == QD_OP_VAR && known[node.kind];
    size[i] = is_known ? known[node.kind][node.index] : size_of(g, path.nodes[i], of_args);
  }
  for (int i = 0; i < count; i++) out[i] = size[path.roots[i]];
  qd_arena_free(scratch);
}

void qd_term_size(qd_graph *g, const qd_expr *roots, int count, qd_expr *out) {
  const qd_expr *const none[QD_N_KINDS] = {0};
  qd_term_size_given(g, roots, count, none, out);
}
