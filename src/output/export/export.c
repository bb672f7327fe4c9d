// Fills the templates' fields from a model.
#include "qdot.h"

#include "output/export/formulas.h"
#include "output/export/template.h"

#include <math.h>
#include <string.h>

typedef struct {
  qd_arena *arena;
  const qdot_model *loaded;
  qdot_messages *messages;
  bool python;
  double tolerance;
  const qd_export_system *system;
  qd_printer *printer;
  qd_template_fields fields;
  char *code;
} exporter;

static void set(exporter *x, const char *name, const char *text) {
  QD_PUSH(x->arena, x->fields, (qd_template_field){name, text});
}

static void set_count(exporter *x, const char *name, int count) {
  set(x, name, qd_format(x->arena, "%d", count));
}

// A string literal of either language. A question mark could start a trigraph.
static const char *quoted(const exporter *x, const char *string) {
  qd_text text = {.arena = x->arena};
  for (const unsigned char *c = (const unsigned char *)string; *c; c++) {
    if (*c == '"' || *c == '\\') qd_text_put(&text, "\\");
    qd_text_printf(&text, *c < ' ' || *c == '?' ? "\\%03o" : "%c", *c);
  }
  return qd_format(x->arena, "\"%s\"", qd_text_string(&text));
}

// A file's name, with nothing in it that could end a comment.
static const char *harmless_name(const exporter *x, const char *path) {
  const char *slash = strrchr(path, '/');
  char *name = qd_format(x->arena, "%s", slash ? slash + 1 : path);
  for (char *c = name; *c; c++)
    if (*c < ' ' || *c > '~' || strchr("\\\"?", *c)) *c = '_';
  return name;
}

static const char *variable_name(const exporter *x, int index) {
  const qd_model *model = x->system->model;
  int input = model->params.count + index, integral = input - qd_model_n_inputs(model);
  return integral < 0 ? qd_model_input(model, input)->name : qd_format(x->arena, "integral_%d", integral);
}

static const char *label_of(const exporter *x, int part) { return x->system->model->parts.at[part].label; }

// ---- Declarations ----

static void declare_variables(exporter *x) {
  const qd_export_system *s = x->system;
  qd_text list = {.arena = x->arena}, guesses = {.arena = x->arena};
  for (int i = 0; i < s->n_variables; i++)
    qd_text_printf(&list, "%s y[%d] = %s\n", x->python ? "   " : "//  ", i, variable_name(x, i));
  for (int i = 0; i < 2 * s->n; i++)
    qd_text_printf(&guesses, "%s%d", i ? ", " : "",
                   qd_model_input(s->model, s->model->params.count + i)->guess);
  set(x, "variables", qd_text_string(&list));
  set(x, "guesses", qd_text_string(&guesses));
  set_count(x, "n_coords", s->n);
  set_count(x, "n_variables", s->n_variables);
  set_count(x, "n_rows", s->n_rows);
  set(x, "least_size", qd_print_number(x->printer, s->least_size));
}

static void declare_parameters(exporter *x) {
  const qd_export_system *s = x->system;
  qd_text fields = {.arena = x->arena}, values = {.arena = x->arena};
  for (int i = 0; i < s->model->params.count; i++) {
    const char *name = x->printer->params[i], *unit = s->model->params.at[i].unit;
    if (!name || isnan(s->param_values[i])) continue;
    const char *value = qd_print_number(x->printer, s->param_values[i]);
    if (x->python)
      qd_text_printf(&fields, "    %s: float = %s%s%s\n", name, value, *unit ? "  # " : "", unit);
    else
      qd_text_printf(&fields, "  double %s;%s%s\n", name, *unit ? " // " : "", unit);
    qd_text_printf(&values, "    .%s = %s,\n", name, value);
  }
  set(x, "parameter_fields", fields.length ? fields.bytes : x->python ? "    pass\n" : "  char none;\n");
  set(x, "parameter_values", values.length ? values.bytes : "    0,\n");
}

static void declare_frictions(exporter *x) {
  const qd_model *model = x->system->model;
  qd_text list = {.arena = x->arena};
  for (int i = 0; i < model->frictions.count; i++) {
    const qd_friction *friction = &model->frictions.at[i];
    qd_text_printf(&list, x->python ? "    (%s, slice(%d, %d)),\n" : "    {%s, %d, %d},\n",
                   quoted(x, label_of(x, friction->part)), friction->first_row,
                   friction->first_row + friction->n_rows);
  }
  qd_text coupled = {.arena = x->arena};
  for (int i = 0; i < model->frictions.count; i++)
    if (qd_export_is_coupled_plane(x->system, i))
      qd_text_printf(&coupled, "%s%d", coupled.length ? ", " : "", i);
  if (coupled.length) set(x, "coupled_planes", coupled.bytes);
  set(x, "contact_solver", qd_contact_solver_source);
  set(x, "frictions", qd_text_string(&list));
  set_count(x, "n_frictions", model->frictions.count);
}

// One line for every four numbers, between `open` and `close`.
static const char *number_lines(const exporter *x, const double *numbers, int count, const char *open,
                                const char *close) {
  qd_text text = {.arena = x->arena};
  for (int i = 0; i < count; i++) {
    bool first = i % 4 == 0, last = i % 4 == 3 || i == count - 1;
    qd_text_printf(&text, "%s%s%s", first ? "        " : ", ", first ? open : "",
                   qd_print_number(x->printer, numbers[i]));
    if (last) qd_text_printf(&text, "%s,\n", close);
  }
  return qd_text_string(&text);
}

static void declare_tables(exporter *x) {
  const qd_graph *g = x->system->graph;
  qd_text text = {.arena = x->arena};
  for (int i = 0; i < g->tables.count; i++) {
    const qd_table *table = g->tables.at[i];
    const char *outside = table->outside == QD_OUTSIDE_ERROR    ? "UNDEFINED"
                          : table->outside == QD_OUTSIDE_REPEAT ? "REPEATS"
                                                                : "CONTINUES";
    const char *knots = number_lines(x, table->knots, table->n_pieces + 1, "", "");
    const char *cubics = number_lines(x, (const double *)table->cubics, 4 * (table->n_pieces + 2),
                                      x->python ? "[" : "{", x->python ? "]" : "}");
    if (x->python)
      qd_text_printf(&text, "%s = Table(\n    \"%s\",\n    np.array([\n%s    ]),\n    [\n%s    ],\n)\n",
                     x->printer->tables[i], outside, knots, cubics);
    else
      qd_text_printf(&text,
                     "const table %s = {\n    %d,\n    %s,\n    (const double[]){\n%s    },\n"
                     "    (const double[][4]){\n%s    },\n};\n",
                     x->printer->tables[i], table->n_pieces + 1, outside, knots, cubics);
  }
  set(x, "tables", qd_text_string(&text));
}

// ---- Functions ----

static const char *const of_state[] = {"p", "t", "y", NULL};
static const char *const of_solution[] = {"p", "t", "y", "solved", NULL};

static void assign(const exporter *x, qd_code_statements *list, const char *array, int index, qd_expr value,
                   const char *comment) {
  QD_PUSH(x->arena, *list, (qd_code_statement){qd_format(x->arena, "%s[%d]", array, index), value, comment});
}

// The entries of a matrix's row that are not zero.
static void assign_row(const exporter *x, qd_code_statements *list, const char *array, int row,
                       const qd_expr *matrix) {
  for (int j = 0; j < x->system->n; j++) {
    qd_expr value = matrix[row * x->system->n + j];
    if (value == QD_ZERO) continue;
    const char *target = qd_format(x->arena, x->python ? "%s[%d, %d]" : "%s[%d][%d]", array, row, j);
    QD_PUSH(x->arena, *list, (qd_code_statement){target, value, NULL});
  }
}

static void define_motion(exporter *x) {
  const qd_export_system *s = x->system;
  qd_code_statements start = {0}, mass = {0}, forces = {0}, rates = {0};
  for (int i = 0; i < s->n_variables; i++) assign(x, &start, "y", i, s->start[i], variable_name(x, i));
  for (int i = 0; i < s->n; i++) {
    assign_row(x, &mass, "mass", i, s->mass);
    assign(x, &forces, "f", i, s->force[i], variable_name(x, i));
  }
  for (int i = 2 * s->n; i < s->n_variables; i++)
    assign(x, &rates, "rate", i, s->state_rates[i - 2 * s->n], variable_name(x, i));
  set(x, "start_values", qd_print_body(x->printer, &start, (const char *[]){"p", NULL}));
  set(x, "mass_matrix", qd_print_body(x->printer, &mass, of_state));
  set(x, "forces", qd_print_body(x->printer, &forces, of_state));
  set(x, "state_rates", qd_print_body(x->printer, &rates, of_solution));
  if (rates.count) set(x, "states", "");
}

static void define_rows(exporter *x) {
  const qd_export_system *s = x->system;
  const char *owner = x->python ? "rows." : "rows->";
  qd_code_statements rows = {0}, limits = {0};
  for (int i = 0; i < s->n_rows; i++) {
    const char *label = label_of(x, s->model->rows.at[i].part);
    if (s->position[i] != QD_ZERO)
      assign(x, &rows, qd_format(x->arena, "%sposition", owner), i, s->position[i], label);
    assign(x, &rows, qd_format(x->arena, "%srate", owner), i, s->rate[i],
           s->position[i] == QD_ZERO ? label : NULL);
    assign_row(x, &rows, qd_format(x->arena, "%sjacobian", owner), i, s->jacobian);
    if (s->bias[i] != QD_ZERO) assign(x, &rows, qd_format(x->arena, "%sbias", owner), i, s->bias[i], NULL);
  }
  for (int i = 0; i < s->model->frictions.count; i++) {
    assign(x, &limits, "sliding", i, s->sliding[i], label_of(x, s->model->frictions.at[i].part));
    assign(x, &limits, "holding", i, s->holding[i], NULL);
  }
  if (rows.count) set(x, "rows", qd_print_body(x->printer, &rows, of_state));
  set(x, "friction_limits", qd_print_body(x->printer, &limits, of_solution));
  if (limits.count) set(x, "friction", "");
}

static void define_limits_each_way(exporter *x) {
  const qd_export_system *s = x->system;
  int count = s->model->frictions.count;
  qd_code_statements limits = {0};
  for (int i = 0; i < 2 * QD_N_WAYS * count && s->has_directed_limits; i++) {
    const char *array = i < QD_N_WAYS * count ? "sliding" : "holding";
    assign(x, &limits, qd_format(x->arena, "%s[%d]", array, i / count % QD_N_WAYS), i % count, s->each_way[i],
           NULL);
  }
  if (limits.count) set(x, "limits_each_way", qd_print_body(x->printer, &limits, of_solution));
}

static void define_kinks(exporter *x) {
  const qd_export_system *s = x->system;
  qd_code_statements values = {0};
  qd_text messages = {.arena = x->arena};
  for (int i = 0; i < s->kinks.count; i++) {
    const qd_export_kink *kink = &s->kinks.at[i];
    assign(x, &values, "value", i, kink->function, NULL);
    if (qd_has(s->graph, kink->function, QD_BIT(QD_ACCEL) | QD_BIT(QD_FORCE) | QD_BIT(QD_STUCK)))
      set(x, "kinks_need_forces", "");
    const char *none = x->python ? "None" : "NULL";
    qd_text_printf(&messages, "    %s,\n",
                   kink->jumps_in ? quoted(x, qd_format(x->arena, "%s switches without end", kink->jumps_in))
                                  : none);
  }
  if (values.count) set(x, "kinks", qd_print_body(x->printer, &values, of_solution));
  set(x, "kink_messages", qd_text_string(&messages));
  set_count(x, "n_kinks", values.count);
  int n_guards = values.count + s->model->frictions.count;
  if (n_guards > 0) set_count(x, "guards", n_guards);
}

static void define_time_switches(exporter *x) {
  const qd_exprs *switches = &x->system->time_switches;
  qd_code_statements values = {0};
  for (int i = 0; i < switches->count; i++) assign(x, &values, "value", i, switches->at[i], NULL);
  set(x, "time_switches", qd_print_body(x->printer, &values, (const char *[]){"p", NULL}));
  if (values.count) set_count(x, "jumps", values.count);
}

static void define_columns(exporter *x) {
  const qd_model *model = x->system->model;
  qd_code_statements columns = {0};
  qd_text header = {.arena = x->arena};
  for (int i = 0; i < model->columns.count; i++) {
    const qd_column *column = &model->columns.at[i];
    const char *title =
        *column->unit ? qd_format(x->arena, "%s [%s]", column->name, column->unit) : column->name;
    qd_text_printf(&header, strchr(title, ',') ? "%s\"%s\"" : "%s%s", i ? "," : "", title);
    assign(x, &columns, "row", i, x->system->columns[i], NULL);
  }
  set(x, "header", quoted(x, qd_text_string(&header)));
  set(x, "columns", qd_print_body(x->printer, &columns, of_solution));
  set_count(x, "n_columns", model->columns.count);
}

static qdot_status write_code(void *context) {
  exporter *x = context;
  const qdot_model_info *info = qdot_model_describe(x->loaded);
  x->system = qd_export_system_form(x->arena, x->loaded, x->messages);
  bool is_stiff = false;
  if (!qd_export_accepts_run(x->system, x->loaded, x->python, &is_stiff, x->messages)) return QDOT_BAD_MODEL;
  set(x, "method", is_stiff ? "LSODA" : "DOP853");
  x->printer = qd_printer_create(x->system, x->python);
  set(x, "model", harmless_name(x, info->path));
  set(x, "version", qdot_version());
  set(x, "duration", qd_print_number(x->printer, info->duration));
  set(x, "tolerance", qd_print_number(x->printer, x->tolerance));
  declare_variables(x);
  declare_parameters(x);
  declare_frictions(x);
  declare_tables(x);
  define_motion(x);
  define_rows(x);
  define_limits_each_way(x);
  define_kinks(x);
  define_time_switches(x);
  define_columns(x);
  if (x->printer->used[QD_OP_PI]) set(x, "PI", "");
  if (x->printer->used[QD_OP_SIGN]) set(x, "sign", "");
  if (x->printer->used[QD_OP_NORM]) set(x, "norm_power", "");
  if (x->printer->used[QD_OP_TABLE]) set(x, "lookup", "");

  x->code = strdup(qd_template_fill(x->arena, x->python ? qd_template_py : qd_template_c, &x->fields));
  if (!x->code) qd_arena_escape(x->arena, QDOT_NO_MEMORY);
  return QDOT_OK;
}

qdot_status qdot_export(const qdot_model *model, const qdot_export_options *options, char **code,
                        qdot_messages *messages) {
  exporter x = {.loaded = model, .messages = messages};
  x.python = options->language == QDOT_PYTHON;
  x.tolerance = options->tolerance > 0 ? options->tolerance : qdot_sim_defaults().tolerance;
  qdot_status status = qd_arena_borrow(&x.arena, messages, write_code, &x);
  *code = x.code;
  return status;
}
