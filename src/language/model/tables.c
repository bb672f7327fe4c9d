// Tables: functions from data, and the checks of how a model uses them.
#include "language/data/table.h"
#include "language/model/builder.h"

#include <math.h>
#include <string.h>

enum { FILE_NAME, X, Y, CURVE, OUTSIDE, STEP };

static const qd_key keys[] = {
    {"file", "file name", QD_TEXT, .required = true},
    {"x", "column", QD_TEXT | QD_NUMBER, .uses = QD_CONSTANTS},
    {"y", "column", QD_TEXT | QD_NUMBER, .uses = QD_CONSTANTS},
    {.name = "curve"},
    {.name = "outside"},
    {"step", "step", QD_NUMBER, .uses = QD_CONSTANTS},
};

// In the order of qd_curve and of qd_outside.
static const char *const curves[] = {"linear", "spline", "monotone", "step"};
static const char *const outsides[] = {"error", "hold", "extend", "repeat"};

static const qd_loaded_table *data_of(const qd_builder *b, const qd_item *item) {
  return qd_map_get(&b->loaded->tables, item->name, strlen(item->name));
}

static int curve_of(qd_builder *b, const qd_item *item) {
  return qd_key_choice(b, item, CURVE, curves, QD_COUNT(curves), QD_CURVE_LINEAR);
}

// ---- Loading ----

static bool read_column(qd_builder *b, const qd_item *item, int key, qd_table_column *column) {
  const qd_field *field = &item->fields.at[key];
  *column = (qd_table_column){.span = item->statement->span};
  if (!field->pair) return true;
  column->span = field->value->span;
  column->unit = field->pair->unit ? &field->pair->unit->unit : NULL;
  if (column->unit && !b->model->has_units && strcmp(field->pair->unit->text, "g") == 0 &&
      qd_caution(b->problems, field->pair->unit->span, "`g` is the gram, so this column is divided by 1000"))
    qd_suggest(b->problems, "for multiples of standard gravity, write `-> g0`");
  int number = 0;
  if (field->value->type != QD_TEXT && !qd_whole_number(b, field->value, "column", &number)) return false;
  column->column = field->value->type == QD_TEXT ? field->value->text : qd_format(b->arena, "%d", number);
  return true;
}

// A step without a unit leaves x to fit every dimension, as a column without one does.
static bool read_step(qd_builder *b, const qd_item *item, qd_table_statement *statement) {
  const qd_field *field = &item->fields.at[STEP];
  if (!field->pair) return true;
  const char *fault = item->fields.at[X].pair ? "a table takes `x` or `step`, not both" : NULL;
  if (!qd_structural_value(b, field->value->at[0], &statement->step) || !(statement->step > 0) ||
      isinf(statement->step))
    fault = "a table's step must be a number above zero";
  if (fault) qd_complain(b->problems, field->value->span, "%s", fault);
  statement->step_unit = qd_dim_unit(b->arena, field->value->measure.dim);
  return !fault;
}

static bool read_statement(qd_builder *b, const qd_item *item, qd_table_statement *statement) {
  int curve = curve_of(b, item);
  int outside = qd_key_choice(b, item, OUTSIDE, outsides, QD_COUNT(outsides), QD_OUTSIDE_ERROR);
  *statement = (qd_table_statement){

      .file = qd_get(item, FILE_NAME)->text,
      .model_path = item->statement->span.source->name,
      .file_span = qd_get(item, FILE_NAME)->span,
      .curve = (qd_curve)curve,
      .outside = (qd_outside)outside,
  };
  bool sound = curve >= 0 && outside >= 0;
  for (int key = 0; key < QD_COUNT(keys); key++) {
    const qd_pair *pair = item->fields.at[key].pair;
    if (!pair || !pair->unit || key == X || key == Y) continue;
    qd_complain(b->problems, pair->unit->span, "only the columns `x` and `y` take a unit");
    sound = false;
  }
  return read_column(b, item, X, &statement->x) && read_column(b, item, Y, &statement->y) &&
         read_step(b, item, statement) && sound;
}

bool qd_declares_table(const qd_tree *tree, const char *name) {
  for (const qd_statement *s = tree->statements; s; s = s->next)
    if (s->word == QD_WORD_TABLE && s->name && s->name->text && strcmp(s->name->text, name) == 0) return true;
  return false;
}

// What a loop or a component may vary between the copies of one statement.
static const char *key_of(qd_builder *b, const qd_item *item, const qd_table_statement *statement) {
  return qd_format(b->arena, "%p %a %s\n%s\n%s", (const void *)item->statement, statement->step,
                   statement->file, statement->x.column ? statement->x.column : "",
                   statement->y.column ? statement->y.column : "");
}

static bool load(qd_builder *b, const qd_item *item, qd_table_statement *statement) {
  enum { EFFORT = 5000 }; // of opening a file
  qdot_model *loading = b->loading;
  statement->name = qd_model_keep(loading, item->name);
  qd_count_effort(b, EFFORT, item->statement->span);
  qd_table_swap swap = {0};
  for (int i = 0; i < loading->swaps.count; i++)
    if (strcmp(loading->swaps.at[i].name, item->name) == 0) swap = loading->swaps.at[i];
  if (swap.file) {
    statement->file = swap.file;
    statement->model_path = "";
  }
  const char *key = key_of(b, item, statement);
  void **read = qd_map_slot(b->arena, &b->tables_read, key, strlen(key));
  qd_loaded_table *data = QD_NEW(loading->arena, qd_loaded_table, 1);
  if (swap.data) {
    *data = *swap.data;
  } else if (*read) {
    *data = *(const qd_loaded_table *)*read;
    qd_table *renamed = QD_NEW(loading->arena, qd_table, 1);
    *renamed = *data->table;
    renamed->name = statement->name;
    data->table = renamed;
  } else if (qd_table_load(loading->arena, statement, data, b->problems->messages)) {
    QD_PUSH(loading->arena, loading->files, data->file);
    *read = data;
  } else {
    b->problems->n_errors++;
    return false;
  }
  *qd_map_slot(loading->arena, &loading->tables, item->name, strlen(item->name)) = data;
  return true;
}

static qd_measure measure_of(qd_table_axis axis) {
  return (qd_measure){.dim = axis.dim, .fits_any = !axis.has_unit};
}

static qd_value look_up(qd_builder *b, const qd_call *call) {
  const qd_loaded_table *data = data_of(b, call->owner);
  if (!qd_check_measure(b, call->arguments, measure_of(data->x), "argument")) return QD_FAULT;
  return qd_number(qd_lookup(b->graph, call->owner->index, 0, call->arguments->at[0], QD_NONE),
                   measure_of(data->y));
}

static bool define_table(qd_builder *b, qd_item *item) {
  static const qd_builtin function = {"table", look_up, 1, 1, QD_SCALAR, 0};
  qd_table_statement statement;
  if (!read_statement(b, item, &statement) || (b->loading && !load(b, item, &statement))) return false;
  item->index = qd_graph_add_table(b->graph, data_of(b, item)->table);
  item->value = qd_function_value(&function, item);
  QD_PUSH(b->arena, b->tables, item);
  return true;
}

const qd_rules qd_table_rules = {QD_KEYS(keys), .name_stages = 1, .keeps_fields = true,
                                 .stages = {define_table}};

// ---- Ranges ----

void qd_note_table_user(qd_builder *b, const qd_value *value) {
  if (b->tables.count == 0) return;
  const qd_expr *entries = value->type == QD_ROTATION ? value->rotation->matrix : value->at;
  for (int i = 0; i < (value->type == QD_ROTATION ? 9 : value->size); i++)
    QD_PUSH(b->arena, b->table_users, entries[i]);
}

static void watch_end(qd_builder *b, const qd_item *item, qd_expr x, qd_expr in_use, bool upper) {
  qd_graph *g = b->graph;
  const qd_loaded_table *data = data_of(b, item);
  double first = data->table->knots[0], last = data->table->knots[data->table->n_pieces];
  double rounding = 1e-12 * fmax(fabs(first), fabs(last));
  qd_expr inside = qd_select(g, in_use, x, qd_real(g, (first + last) / 2));
  qd_limit limit = {
      .kind = QD_LIMIT_ERROR,
      .value = upper ? inside : qd_neg(g, inside),
      .bound = qd_real(g, (upper ? last : -first) + rounding),
      .span = item->statement->span,
      .hint = "say what lies beyond it with `outside = hold`, `extend` or `repeat`",
  };
  const char *unit = data->x.has_unit ? qd_dim_unit(b->arena, data->x.dim) : "";
  qd_watch(b, limit, "the table `%s` is read %s, which is %s%s%s", item->name,
           upper ? "beyond its last x" : "before its first x", qd_digits(upper ? last : first).text,
           *unit ? " " : "", unit);
}

static qd_expr either(qd_graph *g, qd_expr a, qd_expr c) {
  if (a == QD_NONE || a == c || c == QD_ONE) return c;
  return a == QD_ONE ? a : qd_binary(g, QD_OP_OR, a, c);
}

// When argument k of a node is in use: a branch of an `if` only while it is taken.
static qd_expr argument_in_use(qd_graph *g, qd_node node, int k, qd_expr in_use) {
  if (node.op != QD_OP_SELECT || k == 0) return in_use;
  qd_expr taken = k == 1 ? node.arg[0] : qd_unary(g, QD_OP_NOT, node.arg[0]);
  return in_use == QD_ONE ? taken : qd_binary(g, QD_OP_AND, in_use, taken);
}

static void watch_ranges(qd_builder *b) {
  qd_graph *g = b->graph;
  qd_path path = qd_trace(g, b->arena, b->table_users.at, b->table_users.count, QD_EVERYTHING);
  bool *has_table = QD_NEW(b->arena, bool, path.count);
  for (int i = 0; i < path.count; i++) {
    has_table[i] = qd_node_of(g, path.nodes[i]).op == QD_OP_TABLE;
    for (int k = 0; k < 3; k++) has_table[i] |= path.args[i][k] >= 0 && has_table[path.args[i][k]];
  }
  qd_expr *in_use = QD_NEW(b->arena, qd_expr, path.count);
  for (int i = 0; i < b->table_users.count; i++) in_use[path.roots[i]] = QD_ONE;
  for (int i = path.count - 1; i >= 0; i--) {
    qd_node node = qd_node_of(g, path.nodes[i]);
    for (int k = 0; k < 3; k++) {
      int argument = path.args[i][k];
      if (argument >= 0 && has_table[argument])
        in_use[argument] = either(g, in_use[argument], argument_in_use(g, node, k, in_use[i]));
    }
    if (node.op != QD_OP_TABLE || g->tables.at[node.index]->outside != QD_OUTSIDE_ERROR) continue;
    watch_end(b, b->tables.at[node.index], node.arg[0], in_use[i], false);
    watch_end(b, b->tables.at[node.index], node.arg[0], in_use[i], true);
  }
}

// ---- Second derivatives ----

// Warns of each table that the roots hold at `order` or above, unless it is a spline.
static void check_order(qd_builder *b, qd_exprs roots, int order) {
  qd_exprs walk = qd_walk(b->graph, b->arena, roots.at, roots.count, QD_VARYING);
  for (int i = 0; i < walk.count; i++) {
    qd_node node = qd_node_of(b->graph, walk.at[i]);
    if (node.op != QD_OP_TABLE || node.kind < order) continue;
    const qd_item *item = b->tables.at[node.index];
    if (curve_of(b, item) == QD_CURVE_SPLINE) continue;
    if (qd_caution(b->problems, item->statement->span,
                   "the table `%s` is differentiated twice, but its curve has no smooth second derivative",
                   item->name))
      qd_suggest(b->problems, "add `curve = spline`");
  }
}

// The equations of motion differentiate L and each row once more.
static void check_derivatives(qd_builder *b) {
  const qd_model *model = b->model;
  qd_exprs differentiated = {0};
  for (int i = 0; i < model->terms.count; i++)
    if (model->terms.at[i].kind != QD_TERM_DISSIPATION)
      QD_PUSH(b->arena, differentiated, model->terms.at[i].value);
  for (int i = 0; i < model->rows.count; i++) QD_PUSH(b->arena, differentiated, model->rows.at[i].rate);
  check_order(b, differentiated, 1);
  check_order(b, b->table_users, 2);
}

void qd_watch_tables(qd_builder *b) {
  if (b->tables.count == 0) return;
  watch_ranges(b);
  check_derivatives(b);
}
