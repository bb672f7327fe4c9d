// Checks of types, sizes, dimensions and dependence, with their messages in the words of mechanics.
#include "language/model/builder.h"

#include <string.h>

// ---- Types and sizes ----

static const char *describe_size(qd_builder *b, int size) {
  return size == 1 ? "a number" : qd_format(b->arena, "a vector of %d components", size);
}

const char *qd_describe_type(qd_builder *b, const qd_value *value) {
  switch (value->type) {
  case QD_CONDITION: return "a condition";
  case QD_TENSOR: return "a tensor of 6 entries";
  case QD_ROTATION: return "a rotation";
  case QD_TEXT: return "a text";
  case QD_FUNCTION: return "a function";
  case QD_EIGENMODE: return "a mode, without `.omega`, `.frequency`, `.period` or `.damping`";
  case QD_PART: break;
  default: return describe_size(b, value->size);
  }
  if (!value->owner) return "the energy ledger";
  qd_word word = value->owner->statement->word;
  if (word == QD_WORD_BODY) return "a body without `at`";
  return qd_format(b->arena, "the name of %s %s",
                   word == QD_WORD_EVENT || word == QD_WORD_INSTANCE ? "an" : "a", qd_words[word]);
}

static const char *describe_types(unsigned types) {
  if (types & QD_VECTOR) return types & QD_NUMBER ? "a number or a vector" : "a vector";
  if (types & QD_TEXT) return types & QD_NUMBER ? "a name in quotes, or a number" : "a text in quotes";
  if (types & QD_NUMBER) return "a number";
  return types & QD_ROTATION ? "a rotation" : "a condition";
}

bool qd_check_type(qd_builder *b, const qd_value *value, unsigned types, const char *what) {
  if ((value->type & types) || ((types & QD_BARE_ZERO) && qd_is_bare_zero(value))) return true;
  if (value->type == QD_FAULTY) return false;
  if (!qd_complain(b->problems, value->span, "this %s is %s, not %s", what, qd_describe_type(b, value),
                   describe_types(types)))
    return false;
  if (value->type == QD_PART && !(value->owner && value->owner->rules == &qd_body_rules))
    qd_suggest_members(b, value, "");
  else if (value->type == QD_FUNCTION)
    qd_suggest(b->problems, "call it, as in %s(...)", qd_span_text(b->arena, value->span));
  else if (value->type == QD_VECTOR && (types & QD_NUMBER))
    qd_suggest(b->problems, "take its size with norm(...), or a component with .x or .y");
  else if (value->type == QD_NUMBER && (types & QD_VECTOR))
    qd_suggest(b->problems, "give its components, as (x, y) or (x, y, z)");
  else if (types == QD_ROTATION)
    qd_suggest(b->problems, "compose it of rotx(a), roty(a) and rotz(a)");
  return false;
}

static void spread_zero(qd_value *value, int size) {
  if (size == 1 || !qd_is_bare_zero(value)) return;
  value->type = size > 3 ? QD_TENSOR : QD_VECTOR;
  value->size = size;
  for (int i = 0; i < size; i++) value->at[i] = QD_ZERO;
}

bool qd_check_size(qd_builder *b, qd_value *value, int size, const char *what) {
  spread_zero(value, size);
  if (value->size == size) return true;
  qd_complain(b->problems, value->span, "this %s is %s, but must be %s here", what,
              qd_describe_type(b, value), describe_size(b, size));
  return false;
}

bool qd_match_sizes(qd_builder *b, qd_value *left, qd_value *right, const char *action) {
  spread_zero(left, right->size);
  spread_zero(right, left->size);
  if (left->size == right->size) return true;
  qd_complain(b->problems, right->span, "cannot %s %s and %s", action, qd_describe_type(b, left),
              qd_describe_type(b, right));
  return false;
}

bool qd_check_condition(qd_builder *b, qd_value *value) {
  qd_graph *g = b->graph;
  if (value->type != QD_NUMBER) return qd_check_type(b, value, QD_CONDITION, "expression");
  if (qd_has(g, value->at[0], QD_VARYING & ~QD_BIT(QD_STATE))) {
    if (qd_complain(b->problems, value->span, "this is a number, not a condition"))
      qd_suggest(b->problems, "compare it with something, as in `%s > 0`",
                 qd_span_text(b->arena, value->span));
    return false;
  }
  value->type = QD_CONDITION;
  value->at[0] = qd_unary(g, QD_OP_NOT, qd_binary(g, QD_OP_EQUAL, value->at[0], QD_ZERO));
  return true;
}

// ---- Dependence ----

bool qd_check_uses(qd_builder *b, const qd_value *value, qd_uses allowed, const char *what) {
  static const struct {
    qd_uses kinds;
    const char *noun;
  } culprits[] = {
      {QD_BIT(QD_ACCEL) | QD_BIT(QD_SHIFT_ACCEL), "an acceleration"},
      {QD_BIT(QD_FORCE), "the force of a constraint, a contact or a friction"},
      {QD_BIT(QD_RESULT) | QD_BIT(QD_START) | QD_BIT(QD_MODAL),
       "a result that follows from the equations of motion"},
      {QD_BIT(QD_EXTREME), "a highest or lowest value"},
      {QD_HISTORY, "what has happened in the run"},
      {QD_SPEEDS, "a velocity"},
      {QD_BIT(QD_COORD) | QD_BIT(QD_SHIFT), "a coordinate or a position"},
      {QD_BIT(QD_STATE), "a state"},
      {QD_BIT(QD_TIME), "the time"},
  };
  qd_uses forbidden = qd_uses_of(b->graph, value) & QD_ANY_VAR & ~allowed;
  if (!forbidden) return true;
  int i = 0;
  while (i + 1 < QD_COUNT(culprits) && !(forbidden & culprits[i].kinds)) i++;
  if (!qd_complain(b->problems, value->span, "this %s cannot depend on %s", what, culprits[i].noun))
    return false;
  if (allowed == QD_CONSTANTS)
    qd_suggest(b->problems,
               "it may use only numbers and params; a name for something that varies is a `let`");
  else if (forbidden & ~QD_LAWS)
    qd_suggest(b->problems, "that can be used in an output, an event, a state's rate or a friction's `load`");
  return false;
}

// ---- Dimensions ----

const char *qd_describe_measure(qd_builder *b, qd_measure measure) {
  if (qd_dim_is_none(measure.dim)) return measure.angle == 1 ? "an angle" : "a pure number";
  const char *noun = qd_is_torque(measure) ? "a torque" : qd_dim_noun(measure.dim);
  const char *unit = qd_unit_of(b, measure);
  return noun ? qd_format(b->arena, "%s (%s)", noun, unit) : qd_format(b->arena, "a quantity in %s", unit);
}

static bool fit(const qd_builder *b, qd_measure a, qd_measure c) {
  return !b->model->has_units || a.fits_any || c.fits_any || qd_dim_equal(a.dim, c.dim);
}

// A coordinate in the value that is an angle only because its start was left out, or is a bare 0.
static const char *unitless_coordinate(qd_builder *b, const qd_value *value) {
  qd_uses kinds = QD_BIT(QD_COORD) | QD_BIT(QD_VELOCITY);
  qd_exprs walk = qd_walk(b->graph, b->arena, value->at, value->size, kinds);
  for (int i = 0; i < walk.count; i++) {
    qd_node node = qd_node_of(b->graph, walk.at[i]);
    if (node.op == QD_OP_SIN || node.op == QD_OP_COS) return NULL;
  }
  for (int i = 0; i < walk.count; i++) {
    qd_node node = qd_node_of(b->graph, walk.at[i]);
    const qd_input *start = node.op == QD_OP_VAR ? &b->model->coords.at[node.index].position : NULL;
    if (start && start->value == QD_ZERO && !*start->written && qd_dim_is_none(start->dim))
      return start->name;
  }
  return NULL;
}

// In `2 m*g*h` the model's names have been read as metres, grams and hours.
static const qd_written_unit *unit_of_own_names(qd_builder *b, const qd_value *value) {
  const qd_written_unit *unit = b->ambiguous_unit;
  bool within = unit && unit->span.source == value->span.source && unit->span.start >= value->span.start &&
                unit->span.end <= value->span.end;
  return within ? unit : NULL;
}

// What a slip of the pen is likely to leave out.
static bool is_usual_factor(qd_dim dim) {
  static const int factors[][3] = {{1, 0, 0},  {2, 0, 0},  {3, 0, 0},  {0, 1, 0}, {0, 0, 1},
                                   {1, 0, -1}, {1, 0, -2}, {1, 1, -2}, {2, 1, 0}};
  for (int i = 0; i < QD_COUNT(factors); i++)
    if (qd_dim_equal(dim, qd_dim_of(factors[i][0], factors[i][1], factors[i][2]))) return true;
  return false;
}

static void suggest_factor(qd_builder *b, const qd_value *value, qd_measure wanted) {
  qd_dim missing = qd_dim_div(wanted.dim, value->measure.dim),
         extra = qd_dim_div(value->measure.dim, wanted.dim);
  bool lacks_length = missing.power[QD_LENGTH] != 0 && !missing.power[QD_MASS] && !missing.power[QD_DURATION];
  const char *coordinate = lacks_length ? unitless_coordinate(b, value) : NULL;
  const qd_written_unit *unit = unit_of_own_names(b, value);
  if (unit)
    qd_suggest(b->problems,
               "`%s` follows a number, so it is a unit; for the model's names, put `*` before it",
               unit->text);
  else if (value->measure.in_pounds && qd_dim_equal(missing, qd_dim_of(1, 0, -2)))
    qd_suggest(b->problems, "`lb` is a mass; a pound of force is `lbf`");
  else if (coordinate)
    qd_suggest(b->problems,
               "`%s` starts without a unit, so it is an angle; a length starts as `coord %s = 0 m`",
               coordinate, coordinate);
  else if (qd_dim_is_none(value->measure.dim) && !(qd_uses_of(b->graph, value) & QD_VARYING))
    qd_suggest(b->problems, "the model has units, so this needs one too, such as %s", qd_unit_of(b, wanted));
  else if (qd_dim_equal(extra, qd_seconds.dim))
    qd_suggest(b->problems, "is a prime missing, or a division by a time?");
  else if (is_usual_factor(missing))
    qd_suggest(b->problems, "is %s missing?", qd_dim_noun(missing));
  else if (is_usual_factor(extra))
    qd_suggest(b->problems, "is there %s too many?", qd_dim_noun(extra));
  else if (qd_uses_of(b->graph, value) & QD_ANY_VAR)
    qd_suggest(b->problems, "a factor in %s is missing", qd_dim_unit(b->arena, missing));
}

bool qd_check_measure(qd_builder *b, const qd_value *value, qd_measure wanted, const char *what) {
  if (fit(b, value->measure, wanted)) return true;
  if (qd_complain(b->problems, value->span, "this %s is %s, not %s", what,
                  qd_describe_measure(b, value->measure), qd_describe_measure(b, wanted)))
    suggest_factor(b, value, wanted);
  return false;
}

static qd_measure merge(qd_measure a, qd_measure c) {
  if (a.fits_any != c.fits_any) return a.fits_any ? c : a;
  if (qd_counts_cycles(c)) return c;
  if (qd_counts_cycles(a)) return a;
  if (a.angle == 0) a.angle = c.angle;
  a.has_pi |= c.has_pi;
  return a;
}

bool qd_match_values(qd_builder *b, qd_value *left, qd_value *right, const char *action) {
  if (!qd_match_sizes(b, left, right, action)) return false;
  if (fit(b, left->measure, right->measure)) {
    qd_check_cycles(b, right->span, left->measure, right->measure);
    left->measure = right->measure = merge(left->measure, right->measure);
    return true;
  }
  bool blame_left = qd_dim_is_none(left->measure.dim) || left->measure.in_pounds > right->measure.in_pounds ||
                    unit_of_own_names(b, left);
  const qd_value *culprit = blame_left ? left : right, *other = blame_left ? right : left;
  if (qd_complain(b->problems, culprit->span, "cannot %s %s and %s", action,
                  qd_describe_measure(b, left->measure), qd_describe_measure(b, right->measure)))
    suggest_factor(b, culprit, other->measure);
  return false;
}

// ---- Cycles and radians ----

bool qd_counts_cycles(qd_measure measure) {
  return measure.hertz > 0 && measure.angle <= 0 && !measure.has_pi;
}

static bool counts_radians(qd_measure measure) { return measure.angle > 0 && !measure.has_pi; }

void qd_check_cycles(qd_builder *b, qd_span span, qd_measure from, qd_measure to) {
  bool mixed =
      (qd_counts_cycles(from) && counts_radians(to)) || (counts_radians(from) && qd_counts_cycles(to));
  if (!mixed || !qd_dim_equal(from.dim, qd_dim_of(0, 0, -1))) return;
  if (qd_caution(b->problems, span, "1 Hz is taken as 1 rad/s here, and not as a revolution a second"))
    qd_suggest(b->problems, "an angular velocity is 2*pi times the frequency in Hz");
}
