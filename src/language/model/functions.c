// The built-in functions.
#include "language/model/builder.h"

#include <limits.h>
#include <math.h>
#include <string.h>

// ---- Of numbers ----

static const qd_syntax *bare_literal(const qd_syntax *node) {
  if (node->kind == QD_SYNTAX_UNARY) node = node->operands;
  return node->kind == QD_SYNTAX_NUMBER && !node->literal->unit ? node : NULL;
}

static void check_radians(qd_builder *b, const qd_call *call) {
  const qd_value *angle = call->arguments;
  const qd_syntax *bare = bare_literal(call->node->operands->next);
  if (qd_counts_cycles(angle->measure) &&
      qd_caution(b->problems, angle->span, "a frequency in Hz reaches this angle without a factor of pi"))
    qd_suggest(b->problems, "1 Hz is 1/s, so a full cycle needs 2*pi*f*t");
  if (bare && bare->literal->value > 2 * M_PI * 1.001 &&
      qd_caution(b->problems, angle->span, "this angle is in radians, and is more than a full turn"))
    qd_suggest(b->problems, "for degrees, write `%s deg`", qd_span_text(b->arena, angle->span));
}

static qd_value of_angle(qd_builder *b, const qd_call *call) {
  if (!qd_check_measure(b, call->arguments, qd_radians, "argument")) return QD_FAULT;
  check_radians(b, call);
  return qd_number(qd_unary(b->graph, call->variant, call->arguments->at[0]), qd_pure);
}

static qd_value of_pure_number(qd_builder *b, const qd_call *call) {
  if (!qd_check_measure(b, call->arguments, qd_pure, "argument")) return QD_FAULT;
  return qd_number(qd_unary(b->graph, call->variant, call->arguments->at[0]), qd_pure);
}

static qd_value to_angle(qd_builder *b, const qd_call *call) {
  qd_value angle = of_pure_number(b, call);
  angle.measure = qd_radians;
  return angle;
}

static qd_value polar_angle(qd_builder *b, const qd_call *call) {
  qd_value *sides = call->arguments;
  if (!qd_match_values(b, &sides[0], &sides[1], "take the angle of")) return QD_FAULT;
  return qd_number(qd_binary(b->graph, QD_OP_ATAN2, sides[0].at[0], sides[1].at[0]), qd_radians);
}

static qd_value square_root(qd_builder *b, const qd_call *call) {
  qd_value half = qd_number(qd_ratio(b->graph, 1, 2), qd_pure);
  half.span = call->node->span;
  return qd_power_of(b, call->arguments, &half);
}

static qd_value absolute(qd_builder *b, const qd_call *call) {
  return qd_number(qd_abs(b->graph, call->arguments->at[0]), call->arguments->measure);
}

static qd_value sign(qd_builder *b, const qd_call *call) {
  return qd_number(qd_unary(b->graph, QD_OP_SIGN, call->arguments->at[0]), qd_pure);
}

static qd_value min_or_max(qd_builder *b, const qd_call *call) {
  qd_value *values = call->arguments;
  qd_expr result = values[0].at[0];
  for (int i = 1; i < call->count; i++) {
    if (!qd_match_values(b, &values[i - 1], &values[i], "compare")) return QD_FAULT;
    result = qd_binary(b->graph, call->variant, result, values[i].at[0]);
  }
  return qd_number(result, values[call->count - 1].measure);
}

static qd_value clamp(qd_builder *b, const qd_call *call) {
  qd_value *values = call->arguments;
  if (!qd_match_values(b, &values[0], &values[1], "compare") ||
      !qd_match_values(b, &values[1], &values[2], "compare"))
    return QD_FAULT;
  qd_expr low = values[1].at[0], high = values[2].at[0];
  if (!qd_has(b->graph, qd_sub(b->graph, high, low), QD_VARYING))
    qd_watch(b, (qd_limit){QD_LIMIT_ERROR, qd_sub(b->graph, low, high), QD_ZERO, .span = call->node->span},
             "the lower bound of this `clamp` is above the upper one");
  return qd_number(qd_binary(b->graph, QD_OP_MIN, qd_binary(b->graph, QD_OP_MAX, values[0].at[0], low), high),
                   values[2].measure);
}

// a - b floor(a/b)
static qd_value modulo(qd_builder *b, const qd_call *call) {
  qd_graph *g = b->graph;
  qd_value *values = call->arguments;
  if (!qd_match_values(b, &values[0], &values[1], "take the remainder of")) return QD_FAULT;
  qd_expr whole = qd_unary(g, QD_OP_FLOOR, qd_div(g, values[0].at[0], values[1].at[0]));
  return qd_number(qd_sub(g, values[0].at[0], qd_mul(g, values[1].at[0], whole)), values[0].measure);
}

// ---- Of vectors ----

static qd_value dot(qd_builder *b, const qd_call *call) {
  qd_value *v = call->arguments;
  if (!qd_match_sizes(b, &v[0], &v[1], "multiply")) return QD_FAULT;
  return qd_number(qd_dot(b->graph, v[0].size, v[0].at, v[1].at), qd_measure_mul(v[0].measure, v[1].measure));
}

static qd_value cross(qd_builder *b, const qd_call *call) {
  qd_value *v = call->arguments;
  if (!qd_match_sizes(b, &v[0], &v[1], "multiply")) return QD_FAULT;
  if (v[0].size == 1) return qd_number(QD_ZERO, qd_anything);
  qd_vector product = qd_cross(b->graph, qd_vector_of(&v[0]), qd_vector_of(&v[1]));
  qd_measure measure = qd_measure_mul(v[0].measure, v[1].measure);
  if (qd_dim_equal(measure.dim, qd_joules.dim)) measure.angle = -1; // a moment
  return qd_quantity(product, measure);
}

static qd_value norm(qd_builder *b, const qd_call *call) {
  return qd_number(qd_length(b->graph, qd_vector_of(call->arguments)), call->arguments->measure);
}

static qd_value unit(qd_builder *b, const qd_call *call) {
  return qd_quantity(qd_direction(b->graph, qd_vector_of(call->arguments)), qd_pure);
}

static qd_value turn(qd_builder *b, const qd_call *call) {
  if (!qd_check_measure(b, call->arguments, qd_radians, "argument")) return QD_FAULT;
  check_radians(b, call);
  return qd_turn_about_axis(b, call);
}

// ---- Partial derivatives ----

// What is differentiated only once the equations of motion are known.
#define KNOWN_LATER (QD_BIT(QD_RESULT) | QD_BIT(QD_ACCEL) | QD_BIT(QD_FORCE) | QD_HAS_RATE)

// A parameter, and those that are defined by it.
static const bool *followers_of(qd_builder *b, qd_arena *scratch, int param) {
  bool *follows = QD_NEW(scratch, bool, b->model->params.count);
  follows[param] = true;
  for (int i = param + 1; i < b->model->params.count; i++) {
    qd_expr definition = b->model->params.at[i].value;
    qd_entries sources =
        definition == QD_NONE ? (qd_entries){0} : qd_gradient(b->graph, scratch, definition, QD_PARAM);
    for (int k = 0; k < sources.count; k++) follows[i] |= follows[sources.at[k].index];
  }
  return follows;
}

// Parameters that are defined by this one change with it, as they do under a setting.
static qd_expr by_parameter(qd_builder *b, qd_expr e, int param, qd_span span) {
  qd_graph *g = b->graph;
  int count = b->model->params.count;
  qd_count_effort(b, count, span);
  qd_arena *scratch = qd_arena_child(b->arena);
  qd_expr *slopes = QD_NEW(scratch, qd_expr, count);
  qd_reverse(g, &e, NULL, 1, QD_PARAM, count, slopes);
  const bool *follows = qd_has(g, e, KNOWN_LATER) ? followers_of(b, scratch, param) : NULL;
  for (int i = param; i < count && qd_has(g, e, KNOWN_LATER); i++)
    slopes[i] = !follows[i] ? QD_ZERO : qd_partial_of_result(b, e, qd_var(g, QD_PARAM, i), span);
  for (int i = count - 1; i > param; i--) {
    qd_expr definition = b->model->params.at[i].value;
    if (slopes[i] == QD_ZERO || definition == QD_NONE) continue;
    qd_entries sources = qd_gradient(g, scratch, definition, QD_PARAM);
    for (const qd_entry *source = sources.at; source && source < sources.at + sources.count; source++)
      slopes[source->index] = qd_add(g, slopes[source->index], qd_mul(g, slopes[i], source->value));
  }
  qd_expr slope = slopes[param];
  qd_arena_free(scratch);
  return slope;
}

static qd_value partial(qd_builder *b, const qd_call *call) {
  const qd_value *value = &call->arguments[0], *variable = &call->arguments[1];
  qd_node node = qd_node_of(b->graph, variable->at[0]);
  if (variable->size != 1 || node.op != QD_OP_VAR || node.kind > QD_STATE || node.kind == QD_ACCEL) {
    qd_complain(b->problems, variable->span,
                "a partial derivative is taken by a coordinate, a velocity, a state, a param or `t`");
    return QD_FAULT;
  }
  qd_uses uses = qd_uses_of(b->graph, value);
  if (uses & (QD_BIT(QD_INTEGRAL) | QD_BIT(QD_EXTREME) | QD_BIT(QD_START))) {
    qd_complain(b->problems, value->span,
                "`partial` cannot differentiate a result that depends on the run so far");
    return QD_FAULT;
  }
  qd_vector slope = qd_vector_of(value);
  for (int i = 0; i < slope.size; i++) {
    qd_count_walk(b, slope.at[i], value->span);
    if (node.kind == QD_PARAM)
      slope.at[i] = by_parameter(b, slope.at[i], (int)node.index, value->span);
    else if (uses & KNOWN_LATER)
      slope.at[i] = qd_partial_of_result(b, slope.at[i], variable->at[0], value->span);
    else
      slope.at[i] = qd_partial(b->graph, slope.at[i], variable->at[0]);
  }
  return qd_quantity(slope, qd_measure_div(value->measure, variable->measure));
}

// ---- Calls ----

const qd_builtin qd_builtins[] = {
    {"sin", of_angle, 1, 1, QD_SCALAR, QD_OP_SIN},
    {"cos", of_angle, 1, 1, QD_SCALAR, QD_OP_COS},
    {"tan", of_angle, 1, 1, QD_SCALAR, QD_OP_TAN},
    {"asin", to_angle, 1, 1, QD_SCALAR, QD_OP_ASIN},
    {"acos", to_angle, 1, 1, QD_SCALAR, QD_OP_ACOS},
    {"atan", to_angle, 1, 1, QD_SCALAR, QD_OP_ATAN},
    {"atan2", polar_angle, 2, 2, QD_SCALAR, 0},
    {"sinh", of_pure_number, 1, 1, QD_SCALAR, QD_OP_SINH},
    {"cosh", of_pure_number, 1, 1, QD_SCALAR, QD_OP_COSH},
    {"tanh", of_pure_number, 1, 1, QD_SCALAR, QD_OP_TANH},
    {"exp", of_pure_number, 1, 1, QD_SCALAR, QD_OP_EXP},
    {"log", of_pure_number, 1, 1, QD_SCALAR, QD_OP_LOG},
    {"floor", of_pure_number, 1, 1, QD_SCALAR, QD_OP_FLOOR},
    {"sqrt", square_root, 1, 1, QD_SCALAR, 0},
    {"abs", absolute, 1, 1, QD_SCALAR, 0},
    {"sign", sign, 1, 1, QD_SCALAR, 0},
    {"min", min_or_max, 2, INT_MAX, QD_SCALAR, QD_OP_MIN},
    {"max", min_or_max, 2, INT_MAX, QD_SCALAR, QD_OP_MAX},
    {"clamp", clamp, 3, 3, QD_SCALAR, 0},
    {"mod", modulo, 2, 2, QD_SCALAR, 0},
    {"dot", dot, 2, 2, QD_POINT, 0},
    {"cross", cross, 2, 2, QD_POINT, 0},
    {"norm", norm, 1, 1, QD_QUANTITY, 0},
    {"unit", unit, 1, 1, QD_VECTOR, 0},
    {"rotx", turn, 1, 1, QD_SCALAR, 0},
    {"roty", turn, 1, 1, QD_SCALAR, 1},
    {"rotz", turn, 1, 1, QD_SCALAR, 2},
    {"rotation", qd_turn_about_vector, 2, 2, QD_QUANTITY, 0},
    {"transpose", qd_inverse_rotation, 1, 1, QD_ROTATION, 0},
    {"partial", partial, 2, 2, QD_QUANTITY, 0},
    {"highest", qd_extreme_of, 1, 1, QD_SCALAR, true},
    {"lowest", qd_extreme_of, 1, 1, QD_SCALAR, false},
    {"integral", qd_integral_of, 1, 1, QD_QUANTITY, 0},
    {"mean", qd_mean_of, 1, 1, QD_QUANTITY, false},
    {"rms", qd_mean_of, 1, 1, QD_QUANTITY, true},
    {"harmonic", qd_harmonic_of, 2, 2, QD_SCALAR, 0},
    {"lyapunov", qd_lyapunov_of, 0, 0, QD_SCALAR, 0},
    {"growth", qd_growth_of, 0, 0, QD_SCALAR, 0},
    {"mode", qd_mode_of, 1, 1, QD_SCALAR, 0},
    {0},
};

qd_value qd_function_value(const qd_builtin *builtin, qd_item *owner) {
  return (qd_value){.type = QD_FUNCTION, .owner = owner, .builtin = builtin};
}

static void report_no_function(qd_builder *b, const qd_value *callee) {
  const char *name = qd_span_text(b->arena, callee->span);
  if (!qd_complain(b->problems, callee->span, "`%s` is %s, not a function", name,
                   qd_describe_type(b, callee)))
    return;
  if (qd_find_builtin(name))
    qd_suggest(b->problems, "the model's `%s` hides the built-in function; give it another name", name);
  else if (callee->owner && callee->owner->rules == &qd_coord_rules)
    qd_suggest(b->problems, "a coordinate is written without (t); to multiply, write `%s*(...)`", name);
  else if (callee->type & QD_QUANTITY)
    qd_suggest(b->problems, "there is no implicit multiplication: write `%s*(...)`", name);
}

bool qd_check_call(qd_builder *b, const qd_syntax *node, const qd_value *operands, int count) {
  if (operands->type != QD_FUNCTION) {
    if (operands->type != QD_FAULTY) report_no_function(b, operands);
    return false;
  }
  int fewest = 0;
  if (operands->builtin)
    fewest = operands->builtin->fewest;
  else
    for (const qd_syntax *name = operands->owner->statement->arguments; name; name = name->next) fewest++;
  int most = operands->builtin ? operands->builtin->most : fewest, given = count - 1;
  if (given >= fewest && given <= most) return true;
  const char *bound = fewest == most ? "" : given < fewest ? "at least " : "at most ";
  int wanted = given < fewest ? fewest : most;
  qd_complain(b->problems, node->span, "`%s` takes %s%d argument%s, not %d",
              qd_span_text(b->arena, operands->span), bound, wanted, wanted == 1 ? "" : "s", given);
  return false;
}

qd_value qd_call_builtin(qd_builder *b, const qd_syntax *node, qd_value *operands, int count) {
  const qd_builtin *builtin = operands->builtin;
  bool sound = true;
  for (int i = 1; i < count; i++) sound &= qd_check_type(b, &operands[i], builtin->types, "argument");
  qd_call call = {node, operands->owner, operands + 1, count - 1, builtin->variant};
  return sound ? builtin->apply(b, &call) : QD_FAULT;
}

const qd_builtin *qd_find_builtin(const char *name) {
  for (const qd_builtin *builtin = qd_builtins; builtin->name; builtin++)
    if (*name == *builtin->name && strcmp(name, builtin->name) == 0) return builtin;
  return NULL;
}
