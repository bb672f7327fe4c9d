// Params, coordinates and states. A vector is one of them for each component.
#include "language/model/builder.h"

#include <math.h>
#include <string.h>

enum { VALUE, RATE };

const char qd_too_many_coords[] = "the model has more than 5,000 coordinates, which is the limit";

static const qd_key param_keys[] = {{"value", "param", QD_QUANTITY, .uses = QD_CONSTANTS}};

static const qd_key coord_keys[] = {
    {"value", "start", QD_QUANTITY | QD_ROTATION, .uses = QD_CONSTANTS},
    {"rate", "start velocity", QD_QUANTITY, QD_CONSTANTS, .stage = 1},
};

static const qd_key state_keys[] = {
    {"value", "start", QD_SCALAR, .uses = QD_CONSTANTS},
    {"rate", "rate", QD_SCALAR, QD_ANY_VAR, .stage = 1},
};

// ---- Inputs ----

const qd_literal *qd_plain_literal(const qd_syntax *node) {
  if (node->kind == QD_SYNTAX_UNARY && !node->in_parentheses) node = node->operands;
  return node->kind == QD_SYNTAX_NUMBER && !node->in_parentheses ? node->literal : NULL;
}

static bool check_finite(qd_builder *b, const qd_input *input) {
  double value = 0;
  if (!qd_known_value(b, input->value, &value) || isfinite(value)) return true;
  if (qd_complain(b->problems, input->value_span, "the value of `%s` is not a finite number", input->name))
    qd_suggest(b->problems, "look for a division by 0, an overflow, or a function outside its domain");
  return false;
}

// `ending` follows the component.
static const char *component_name(const qd_builder *b, const char *name, int axis, int size,
                                  const char *ending) {
  if (size == 1 && !*ending) return name;
  qd_text text = {.arena = b->model->arena};
  qd_text_put(&text, name);
  if (size > 1) qd_text_append(&text, &".x.y.z"[(size_t)2 * axis], 2);
  qd_text_put(&text, ending);
  return qd_text_string(&text);
}

static const qd_syntax *component_node(const qd_syntax *node, int axis) {
  if (node->kind != QD_SYNTAX_TUPLE) return node;
  for (node = node->operands; axis > 0; axis--) node = node->next;
  return node;
}

// What the components of an input share.
typedef struct {
  int key;
  const char *name;
  int size;
  qd_measure measure;
} whole;

// Fills in a component from its field and its settings. Its `value` is the one to use if all are left out.
static bool read_input(qd_builder *b, const qd_item *item, whole of, int axis, qd_input *input) {
  const qd_field *field = &item->fields.at[of.key];
  input->dim = of.measure.dim;
  input->unit = qd_unit_of(b, of.measure);
  input->span = item->statement->span;
  input->guess = field->pair ? field->pair->guess : input->value != QD_NONE;
  input->written = "";
  input->factor = 1;
  if (field->pair) {
    const qd_syntax *node = component_node(field->node, axis);
    const qd_literal *literal = qd_plain_literal(node);
    input->value = field->value->at[axis];
    input->value_span = node->span;
    if (literal && literal->unit) {
      input->written = literal->unit->text;
      input->factor = literal->unit->unit.factor;
    }
  }
  return qd_apply_settings(b, item, of.name, axis, of.size, of.measure, input) && check_finite(b, input);
}

// A declaration with a bare 0 or no value is dimensionless.
static qd_measure declared_measure(const qd_item *item) {
  const qd_value *value = qd_get(item, VALUE);
  return value && !qd_is_bare_zero(value) ? value->measure : qd_pure;
}

static whole declared(const qd_item *item, qd_measure measure) {
  return (whole){VALUE, item->name, qd_given(item, VALUE) ? qd_get(item, VALUE)->size : 1, measure};
}

static void name_variable(qd_builder *b, qd_item *item, qd_kind kind, whole of) {
  qd_vector variables = {.size = of.size};
  for (int axis = 0; axis < of.size; axis++) variables.at[axis] = qd_var(b->graph, kind, item->index + axis);
  item->value = qd_quantity(variables, of.measure);
  item->value.owner = item;
}

// Without a value, or as an argument that is a bare 0, it fits any dimension unless a setting gives it one.
static qd_measure param_measure(qd_builder *b, const qd_item *item) {
  bool is_open = !qd_given(item, VALUE) ||
                 (item->statement->word == QD_WORD_ARGUMENT && qd_is_bare_zero(qd_get(item, VALUE)));
  if (!is_open) return declared_measure(item);
  const qd_field *setting = qd_setting_of(b, item, item->name);
  return setting && !qd_dim_is_none(setting->value->measure.dim) ? setting->value->measure : qd_anything;
}

bool qd_define_param(qd_builder *b, qd_item *item) {
  whole of = declared(item, param_measure(b, item));
  item->index = b->model->params.count;
  for (int axis = 0; axis < of.size; axis++) {
    qd_input param = {.name = component_name(b, item->name, axis, of.size, "")};
    if (!read_input(b, item, of, axis, &param)) return false;
    QD_PUSH(b->model->arena, b->model->params, param);
  }
  name_variable(b, item, QD_PARAM, of);
  return true;
}

// ---- Coordinates ----

int qd_add_coord(qd_builder *b, const qd_item *item, const char *position, const char *velocity) {
  qd_span span = item->statement->span;
  if (b->model->coords.count == QD_MAX_COORDS) qd_give_up(b->problems, span, qd_too_many_coords);
  qd_input blank = {.unit = "", .value = QD_ZERO, .span = span, .written = "", .factor = 1};
  qd_coord coord = {blank, blank};
  coord.position.name = position;
  coord.velocity.name = velocity;
  QD_PUSH(b->model->arena, b->model->coords, coord);
  return b->model->coords.count - 1;
}

static bool define_orientation(qd_builder *b, qd_item *item) {
  const qd_field *setting = qd_setting_of(b, item, item->name);
  const qd_value *start = setting ? setting->value : qd_get(item, VALUE);
  return qd_check_type(b, start, QD_ROTATION, "setting") &&
         qd_define_attitude(b, item, start->rotation, !setting && item->fields.at[VALUE].pair->guess);
}

static bool define_position(qd_builder *b, qd_item *item) {
  if (qd_given(item, VALUE) && qd_get(item, VALUE)->type == QD_ROTATION) return define_orientation(b, item);
  qd_measure start = declared_measure(item);
  whole of = declared(
      item,
      (qd_measure){.dim = start.dim, .fits_any = start.fits_any, .angle = (int8_t)qd_dim_is_none(start.dim)});
  item->index = b->model->coords.count;
  name_variable(b, item, QD_COORD, of);
  for (int axis = 0; axis < of.size; axis++) {
    int j = qd_add_coord(b, item, component_name(b, item->name, axis, of.size, ""),
                         component_name(b, item->name, axis, of.size, "'"));
    if (!read_input(b, item, of, axis, &b->model->coords.at[j].position)) return false;
  }
  return true;
}

static bool check_rate(qd_builder *b, const qd_item *item, qd_measure wanted) {
  const qd_value *rate = qd_get(item, RATE), *start = qd_get(item, VALUE);
  if (!rate) return true;
  qd_check_cycles(b, rate->span, rate->measure, wanted);
  int errors = b->problems->n_errors;
  if (qd_key_measures(b, item, RATE, wanted)) return true;
  if (b->problems->n_errors > errors && (!start || qd_is_bare_zero(start)) &&
      !qd_dim_is_none(rate->measure.dim))
    qd_suggest(b->problems, "`%s` starts without a unit, so it has none; write `%s = 0 %s`", item->name,
               item->name, qd_unit_of(b, qd_measure_mul(rate->measure, qd_seconds)));
  return false;
}

static bool check_rate_name(qd_builder *b, const qd_item *item, int size) {
  qd_value *rate = qd_get(item, RATE);
  bool turns = item->value.type == QD_ROTATION;
  if (!rate) return true;
  if (turns == item->statement->has_omega) {
    if (rate->size == 1 || size > 1) return qd_check_size(b, rate, size, "start velocity");
    if (qd_complain(b->problems, rate->span, "this start velocity is a vector, but `%s` is a number",
                    item->name))
      qd_suggest(b->problems, "start it at a vector, as in `%s = (0 m, 0 m%s)`", item->name,
                 rate->size == 3 ? ", 0 m" : "");
  } else if (turns) {
    qd_complain(b->problems, rate->span, "the rate of a rotation is written `%s.omega`", item->name);
  } else if (qd_complain(b->problems, rate->span, "only a rotation has `.omega`")) {
    qd_suggest(b->problems, "start it at one, as in `%s = rotx(0)`, or write `%s'`", item->name, item->name);
  }
  return false;
}

static bool define_velocity(qd_builder *b, qd_item *item) {
  bool turns = item->value.type == QD_ROTATION;
  whole of = {RATE, component_name(b, item->name, 0, 1, turns ? ".omega" : "'"), turns ? 3 : item->value.size,
              qd_measure_div(turns ? qd_radians : item->value.measure, qd_seconds)};
  if (!check_rate_name(b, item, of.size) || !check_rate(b, item, of.measure)) return false;
  for (int axis = 0; axis < of.size; axis++)
    if (!read_input(b, item, of, axis, &b->model->coords.at[item->index + axis].velocity)) return false;
  return !turns || qd_start_attitude(b, item);
}

static qd_value generalized(qd_builder *b, const qd_item *item, qd_result_kind kind, qd_span span) {
  qd_measure force = qd_measure_div(qd_joules, item->value.measure);
  qd_vector result = {.size = item->value.size};
  for (int axis = 0; axis < result.size; axis++)
    result.at[axis] = qd_result_var(b, kind, item->index + axis, span);
  return qd_quantity(result, kind == QD_RESULT_MOMENTUM ? qd_measure_mul(force, qd_seconds) : force);
}

static qd_value momentum(qd_builder *b, qd_item *item, qd_span span) {
  return generalized(b, item, QD_RESULT_MOMENTUM, span);
}

static qd_value force(qd_builder *b, qd_item *item, qd_span span) {
  return generalized(b, item, QD_RESULT_FORCE, span);
}

static qd_value inertia_force(qd_builder *b, qd_item *item, qd_span span) {
  return generalized(b, item, QD_RESULT_INERTIA_FORCE, span);
}

static const qd_member coord_members[] = {
    {"momentum", 1, momentum}, {"force", 1, force}, {"inertia_force", 1, inertia_force}, {0}};

// ---- States ----

static void number_state(qd_builder *b, qd_item *item) {
  item->index = b->model->states.count;
  QD_PUSH(b->arena, b->states, item);
  QD_PUSH(b->model->arena, b->model->states,
          (qd_state){{.name = item->name, .value = QD_ZERO}, .rate = QD_ZERO});
}

qd_expr qd_add_hidden_state(qd_builder *b, const qd_item *item, const char *name, qd_expr start,
                            qd_measure measure) {
  qd_model *model = b->model;
  qd_input input = {qd_format(model->arena, "%s.%s", qd_label_of(b, item), name),
                    measure.dim,
                    qd_unit_of(b, measure),
                    start,
                    .span = item->statement->span,
                    .written = "",
                    .factor = 1,
                    .is_internal = true};
  QD_PUSH(model->arena, model->states, (qd_state){input, QD_ZERO, .is_hidden = true});
  qd_expr state = qd_var(b->graph, QD_STATE, model->states.count - 1);
  qd_graph_cover(b->graph, &b->graph->rates);
  b->graph->rates.at[state] = QD_ZERO;
  return state;
}

static qd_expr start_of(void *context, qd_expr old, const qd_expr arg[3]) {
  (void)arg;
  const qd_builder *b = context;
  qd_node node = qd_node_of(b->graph, old);
  if (node.op != QD_OP_VAR) return QD_NONE;
  if (node.kind == QD_COORD) return b->model->coords.at[node.index].position.value;
  return node.kind == QD_STATE ? b->model->states.at[node.index].start.value : QD_ZERO;
}

qd_expr qd_at_start(qd_builder *b, qd_expr e) {
  qd_rewrite(b->graph, &e, 1, QD_VARYING, start_of, b);
  return e;
}

static bool define_state(qd_builder *b, qd_item *item) {
  whole of = declared(item, declared_measure(item));
  name_variable(b, item, QD_STATE, of);
  return read_input(b, item, of, 0, &b->model->states.at[item->index].start);
}

static bool define_rate(qd_builder *b, qd_item *item) {
  const qd_pair *pair = item->fields.at[RATE].pair;
  if (pair && pair->guess) {
    qd_complain(b->problems, pair->value->span, "a state's rate is given with `=`, not guessed with `~`");
    return false;
  }
  b->model->states.at[item->index].rate = qd_scalar_or(item, RATE, QD_ZERO);
  return check_rate(b, item, qd_measure_div(item->value.measure, qd_seconds));
}

const qd_rules qd_param_rules = {
    QD_KEYS(param_keys),
    .name_stages = 1,
    .bind = qd_bind_settings,
    .stages = {qd_define_param},
};

const qd_rules qd_coord_rules = {
    QD_KEYS(coord_keys),
    .members = coord_members,
    .name_stages = 1,
    .bind = qd_bind_settings,
    .stages = {define_position, define_velocity},
};

const qd_rules qd_state_rules = {
    QD_KEYS(state_keys),
    .name_stages = 1,
    .number = number_state,
    .bind = qd_bind_settings,
    .stages = {define_state, define_rate},
};
