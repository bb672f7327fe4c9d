// Values that are known while building, and limits on values.
#include "language/model/builder.h"

#include <float.h>
#include <math.h>
#include <stdarg.h>

static qd_fact *fact_of(const qd_builder *b, qd_expr e) {
  int low = 0, high = (int)e < b->facts.count ? (int)e : b->facts.count - 1;
  while (low < high) {
    int middle = (low + high) / 2;
    if (b->facts.at[middle].node < e)
      low = middle + 1;
    else
      high = middle;
  }
  return &b->facts.at[low];
}

static qd_fact fact_about(const qd_builder *b, qd_expr e) {
  const qd_graph *g = b->graph;
  qd_node node = qd_node_of(g, e);
  if (e == QD_NONE) return (qd_fact){0};
  if (node.op == QD_OP_CONST) return (qd_fact){qd_constant_of(g, e)->value, e, true, true};
  if (node.op == QD_OP_PI) return (qd_fact){M_PI, e, true, true};
  if (node.op == QD_OP_VAR) {
    qd_fact definition = *fact_of(b, b->model->params.at[node.index].value);
    return (qd_fact){definition.value, e, definition.known, false};
  }
  double arguments[3] = {0};
  for (int k = 0; k < 3 && node.arg[k] != QD_NONE; k++) {
    const qd_fact *argument = fact_of(b, node.arg[k]);
    if (!argument->known) return (qd_fact){.node = e};
    arguments[k] = argument->value;
  }
  return (qd_fact){qd_op_value(g, node, arguments[0], arguments[1], arguments[2]), e, true, false};
}

// A node comes after its arguments, and a parameter after its definition, so one pass over the graph serves
// all.
bool qd_known_value(qd_builder *b, qd_expr e, double *value) {
  const qd_constant *constant = qd_constant_of(b->graph, e);
  if (constant) *value = constant->value;
  if (constant || qd_has(b->graph, e, QD_VARYING)) return constant;
  for (; b->next_fact <= e; b->next_fact++)
    if (!qd_has(b->graph, b->next_fact, QD_VARYING)) QD_PUSH(b->arena, b->facts, fact_about(b, b->next_fact));
  const qd_fact *fact = fact_of(b, e);
  *value = fact->value;
  return fact->known;
}

// A request cannot add to the structural parameters, since runs may vary all the others.
static bool may_shape(const qd_builder *b, int param) {
  const qdot_model_info *info = &b->loaded->info;
  return b->loading || (param < info->n_parameters && info->inputs[param].structural);
}

// Visits the parameters behind a known expression, and those behind them. Makes them structural, or else
// tells whether they are.
static bool settle(qd_builder *b, qd_expr root, bool make_structural) {
  if (!qd_has(b->graph, root, QD_CONSTANTS)) return true;
  qd_exprs *pending = &b->pending;
  pending->count = 0;
  QD_PUSH(b->arena, *pending, root);
  while (pending->count > 0) {
    qd_expr e = pending->at[pending->count - 1];
    qd_node node = qd_node_of(b->graph, e);
    int before = pending->count;
    if (node.op == QD_OP_VAR) {
      qd_input *param = &b->model->params.at[node.index];
      if (!param->structural && !(make_structural && may_shape(b, (int)node.index))) return false;
      param->structural = true;
      node.arg[0] = param->value;
    }
    for (int k = 0; k < 3 && node.arg[k] != QD_NONE; k++)
      if (!fact_of(b, node.arg[k])->settled) QD_PUSH(b->arena, *pending, node.arg[k]);
    if (pending->count == before) fact_of(b, pending->at[--pending->count])->settled = true;
    b->effort++;
  }
  return true;
}

bool qd_structural_value(qd_builder *b, qd_expr e, double *value) {
  return qd_known_value(b, e, value) && settle(b, e, true);
}

bool qd_settled_value(qd_builder *b, qd_expr e, double *value) {
  return qd_known_value(b, e, value) && settle(b, e, false);
}

bool qd_whole_number(qd_builder *b, const qd_value *value, const char *what, int *number) {
  static const double largest = 1e9, rounding = 1e-12;
  const qd_constant *constant = value->type == QD_NUMBER ? qd_constant_of(b->graph, value->at[0]) : NULL;
  if (constant && constant->denominator == 1 && fabs(constant->value) <= largest &&
      qd_dim_is_none(value->measure.dim)) {
    *number = (int)constant->numerator; // nearly every index
    return true;
  }
  if (!qd_check_type(b, value, QD_SCALAR, what) || !qd_check_uses(b, value, QD_CONSTANTS, what) ||
      !qd_check_measure(b, value, qd_pure, what))
    return false;
  double real = 0;
  if (!qd_structural_value(b, value->at[0], &real)) {
    const char *reason = qd_known_value(b, value->at[0], &real)
                             ? "is in none of the model's own bounds and indices"
                             : "has no value";
    qd_complain(b->problems, value->span, "this %s needs a number, but uses a param that %s", what, reason);
    return false;
  }
  if (fabs(real) <= largest && fabs(real - round(real)) <= rounding * fmax(1, fabs(real))) {
    *number = (int)round(real);
    return true;
  }
  if (!isfinite(real))
    qd_complain(b->problems, value->span, "this %s is not a finite number", what);
  else if (fabs(real) > largest)
    qd_complain(b->problems, value->span, "this %s is %s, which is past the limit of 1e9", what,
                qd_digits(real).text);
  else
    qd_complain(b->problems, value->span, "this %s is %s, not a whole number", what, qd_digits(real).text);
  return false;
}

void qd_watch(qd_builder *b, qd_limit limit, const char *format, ...) {
  double value = 0, bound = 0;
  bool known = qd_known_value(b, limit.value, &value) && qd_known_value(b, limit.bound, &bound);
  bool is_fixed = !qd_has(b->graph, limit.value, QD_ANY_VAR) && !qd_has(b->graph, limit.bound, QD_ANY_VAR);
  if (is_fixed && value <= bound && limit.kind != QD_LIMIT_REACH) return;
  va_list arguments;
  va_start(arguments, format);
  limit.text = qd_format_list(b->model->arena, format, arguments);
  va_end(arguments);
  if (!known || limit.kind != QD_LIMIT_ERROR || !(value > bound))
    QD_PUSH(b->model->arena, b->model->limits, limit);
  else if (qd_complain(b->problems, limit.span, "%s", limit.text) && limit.hint)
    qd_suggest(b->problems, "%s", limit.hint);
}

void qd_forbid_negative(qd_builder *b, const qd_item *item, int key) {
  const qd_value *value = qd_get(item, key);
  for (int i = 0; value && i < value->size && i < 3; i++) {
    const qd_constant *constant = qd_constant_of(b->graph, value->at[i]);
    if (constant && constant->value >= 0) continue;
    qd_watch(b, (qd_limit){QD_LIMIT_ERROR, qd_neg(b->graph, value->at[i]), QD_ZERO, .span = value->span},
             "the %s of %s is negative", item->rules->keys[key].noun, qd_mention(b, item));
  }
}

void qd_require_positive(qd_builder *b, const qd_value *value, const char *text) {
  qd_expr least = qd_real(b->graph, DBL_MIN);
  qd_watch(b, (qd_limit){QD_LIMIT_ERROR, least, value->at[0], .span = value->span}, "%s", text);
}
