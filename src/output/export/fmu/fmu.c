// An FMU holds the model's text, its tables as they were read, a manifest, and a binary that compiles and
// runs them (unit/).
#include "core/base/json.h"
#include "core/base/text.h"
#include "core/expr/walk.h"
#include "language/data/table.h"
#include "language/model/loaded.h"
#include "output/export/fmu/package.h"
#include "output/export/fmu/variables.h"
#include "studies/sweep/hash.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  qd_arena *arena;
  const qdot_model *loaded;
  qdot_fmu_options options;
  qdot_document *document;
  qdot_messages *messages;
  const qd_model *model;
  qd_fmu_interface unit;
  QD_LIST(qd_fmu_file) files;
} exporter;

static void add_file(exporter *x, const char *path, const void *bytes, size_t length) {
  QD_PUSH(x->arena, x->files, (qd_fmu_file){path, bytes, length});
}

// ---- Variables ----

static qd_fmu_role role_of(const exporter *x, const qd_input *param, double value) {
  qd_graph *g = x->model->graph;
  if (isnan(value)) return QD_FMU_HIDDEN;
  qd_fmu_role role = QD_FMU_PARAMETER;
  qd_exprs walk = qd_walk(g, x->arena, &param->value, 1, QD_BIT(QD_PARAM));
  for (int i = 0; i < walk.count && role != QD_FMU_LOCAL; i++) {
    qd_node node = qd_node_of(g, walk.at[i]);
    if (node.op != QD_OP_VAR) continue;
    qd_fmu_role source = x->unit.variables.at[1 + node.index].role;
    role = source == QD_FMU_INPUT || source == QD_FMU_LOCAL ? QD_FMU_LOCAL : QD_FMU_CALCULATED;
  }
  return role;
}

static bool mark_inputs(const exporter *x, bool *is_input) {
  const qdot_model_info *info = qdot_model_describe(x->loaded);
  for (int i = 0; i < x->options.n_inputs; i++) {
    int index = qdot_model_find_input(x->loaded, x->options.inputs[i], x->messages);
    if (index < 0) return false;
    const qdot_input *input = &info->inputs[index];
    const char *fault = input->kind != QDOT_PARAMETER ? "it is no param"
                        : input->structural           ? "it shapes the model"
                        : isnan(input->value)         ? "it has no value to start from"
                                                      : NULL;
    if (fault) qd_error(x->messages, QD_NOWHERE, "`%s` cannot be an input, because %s", input->name, fault);
    if (fault) return false;
    is_input[index] = true;
  }
  return true;
}

static bool list_variables(exporter *x) {
  const qd_model *model = x->model;
  const qdot_input *inputs = qdot_model_describe(x->loaded)->inputs;
  bool *is_input = QD_NEW(x->arena, bool, model->params.count);
  if (!mark_inputs(x, is_input)) return false;
  // Version 2 can do without the time, and some importers of it stumble over that variable.
  qd_fmu_role of_time = x->unit.version == 2 ? QD_FMU_HIDDEN : QD_FMU_TIME;
  QD_PUSH(x->arena, x->unit.variables, (qd_fmu_variable){"time", "s", of_time, 0});
  for (int i = 0; i < model->params.count; i++) {
    qd_fmu_role role = is_input[i] ? QD_FMU_INPUT : role_of(x, &model->params.at[i], inputs[i].value);
    QD_PUSH(x->arena, x->unit.variables,
            (qd_fmu_variable){inputs[i].name, inputs[i].unit, role, inputs[i].value});
  }
  for (const qd_column *column = model->columns.at + 1; column < model->columns.at + model->columns.count;
       column++)
    QD_PUSH(x->arena, x->unit.variables, (qd_fmu_variable){column->name, column->unit, QD_FMU_OUTPUT, 0});
  for (int i = 1; i < x->unit.variables.count; i++)
    if (strcmp(x->unit.variables.at[i].name, "time") == 0) x->unit.variables.at[0].name = "t";
  return true;
}

// Whether the equations hold a time derivative of a shaken param, whose disturbance starts at `u0`.
static bool uses_rate(qd_graph *g, qd_exprs equations, int u0) {
  for (int i = 0; i < equations.count; i++) {
    qd_node node = qd_node_of(g, equations.at[i]);
    int order = node.op == QD_OP_VAR ? (int)node.index - u0 : 0;
    if (order >= 1 && order <= 3) return true;
  }
  return false;
}

// An input is constant through each step, so its rate is zero however it is driven.
static void warn_of_rates(const exporter *x) {
  QD_LIST(int) inputs = {0};
  for (int i = 0; i < x->model->params.count; i++)
    if (x->unit.variables.at[1 + i].role == QD_FMU_INPUT) QD_PUSH(x->arena, inputs, i);
  if (inputs.count == 0) return;
  const qd_model *shaken =
      qd_model_build_for_balance(x->arena, x->loaded, &(qdot_request){0}, inputs.at, inputs.count, NULL);
  if (!shaken) return;
  qd_exprs roots = {0};
  for (int i = 0; i < shaken->terms.count; i++) QD_PUSH(x->arena, roots, shaken->terms.at[i].value);
  for (int i = 0; i < shaken->rows.count; i++) QD_PUSH(x->arena, roots, shaken->rows.at[i].rate);
  for (int i = 0; i < shaken->states.count; i++) QD_PUSH(x->arena, roots, shaken->states.at[i].rate);
  for (int i = 0; i < shaken->forces.count; i++)
    for (int k = 0; k < shaken->forces.at[i].value.size; k++)
      QD_PUSH(x->arena, roots, shaken->forces.at[i].value.at[k]);
  // At t = 0 the disturbance itself is u0, and only its derivatives have the others.
  qd_set_zero(shaken->graph, roots.at, roots.count, QD_BIT(QD_TIME));
  qd_exprs equations = qd_walk(shaken->graph, x->arena, roots.at, roots.count, QD_BIT(QD_PARAM));
  for (int k = 0; k < inputs.count; k++) {
    if (!uses_rate(shaken->graph, equations, x->model->params.count + 4 * k)) continue;
    const qd_input *param = &x->model->params.at[inputs.at[k]];
    qd_warning(x->messages, param->span,
               "the motion depends on how fast `%s` changes, but an input is constant through each step",
               param->name);
    qd_hint(x->messages, "make it a `coord` with `constraint: %s' = SPEED`, and the param SPEED the input",
            param->name);
  }
}

// The file's name without its folder and ending, as an identifier of C.
static const char *identifier_of(qd_arena *arena, const char *path) {
  const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path, *ending = strrchr(name, '.');
  char *stem = qd_copy(arena, name, ending ? (size_t)(ending - name) : strlen(name));
  for (char *c = stem; *c; c++)
    if (!((*c | 0x20) >= 'a' && (*c | 0x20) <= 'z') && !(*c >= '0' && *c <= '9')) *c = '_';
  return *stem > '9' ? stem : qd_format(arena, "model%s", stem);
}

// ---- Resources ----

static json_t *axis_of(qd_table_axis axis) {
  json_t *powers = json_array();
  for (int i = 0; i < QD_N_BASES && axis.has_unit; i++)
    powers = qd_json_append(powers, json_integer(axis.dim.power[i]));
  return powers;
}

// A table's knots and cubics go in as they are in memory, so the unit needs no reader of data files.
static void add_table_files(exporter *x) {
  for (int i = 0; i < x->model->graph->tables.count; i++) {
    const qd_table *table = x->model->graph->tables.at[i];
    size_t n = (size_t)table->n_pieces;
    add_file(x, qd_format(x->arena, "resources/tables/%d.knots", i), table->knots,
             (n + 1) * sizeof *table->knots);
    add_file(x, qd_format(x->arena, "resources/tables/%d.cubics", i), table->cubics,
             (n + 2) * sizeof *table->cubics);
  }
}

static json_t *tables_of(const exporter *x) {
  json_t *all = json_array();
  for (int i = 0; i < x->model->graph->tables.count; i++) {
    const qd_table *table = x->model->graph->tables.at[i];
    const qd_loaded_table *loaded = qd_model_table(x->loaded, table->name);
    all = qd_json_append(all, json_pack("{ss si si si so so}", "name", table->name, "pieces", table->n_pieces,
                                        "outside", (int)table->outside, "smoothness", table->smoothness, "x",
                                        axis_of(loaded->x), "y", axis_of(loaded->y)));
  }
  return all;
}

// The model's file, then those that it includes.
static const qd_source *source_at(const exporter *x, int i) {
  return i == 0 ? &x->loaded->source : &x->loaded->tree.includes.at[i - 1]->source;
}

static void add_source_files(exporter *x) {
  for (int i = 0; i <= x->loaded->tree.includes.count; i++)
    add_file(x, qd_format(x->arena, "resources/sources/%d.qdot", i), source_at(x, i)->text,
             source_at(x, i)->length);
}

// A source's path from the model's folder, unless an `include` on the way to it is absolute.
static const char *portable_name(const exporter *x, int i) {
  const qd_source *source = source_at(x, i);
  const char *name = source->name;
  for (const qd_included *file; (file = qd_find_included(&x->loaded->tree.includes, source));) {
    source = file->site.source;
    if (source->text[file->site.start + 1] == '/') return name;
  }
  return name + strlen(qd_path_beside(x->arena, x->loaded->source.name, ""));
}

static json_t *sources_of(const exporter *x) {
  json_t *all = json_array();
  for (int i = 0; i <= x->loaded->tree.includes.count; i++)
    all = qd_json_append(all, json_string(qd_as_utf8(x->arena, portable_name(x, i))));
  return all;
}

static void add_manifest(exporter *x) {
  char *roles = QD_NEW(x->arena, char, x->unit.variables.count + 1);
  for (int i = 0; i < x->unit.variables.count; i++) roles[i] = (char)x->unit.variables.at[i].role;
  json_t *settings = json_array();
  for (int i = 0; i < x->loaded->n_settings; i++)
    settings = qd_json_append(settings, json_string(x->loaded->settings[i].source.text));
  qdot_solver_options solver = qd_model_solver(x->loaded);
  char *text =
      qd_json_text(json_pack("{ss so ss so so sf si sf}", "token", x->unit.token, "sources", sources_of(x),
                             "roles", roles, "settings", settings, "tables", tables_of(x), "tolerance",
                             x->unit.tolerance, "method", (int)solver.method, "step", solver.step));
  if (!text) qd_arena_escape(x->arena, QDOT_NO_MEMORY);
  qd_arena_defer(x->arena, free, text);
  add_file(x, "resources/manifest.json", text, strlen(text));
}

// It tells whether a description and a manifest belong together.
static const char *make_token(exporter *x) {
  x->unit.token = "";
  uint64_t hash = qd_hash_text(0, qd_fmu_describe(x->arena, &x->unit));
  for (int i = 0; i < x->files.count; i++)
    hash = qd_hash_bytes(hash, x->files.at[i].bytes, x->files.at[i].length);
  return qd_format(x->arena, "{%016llx}", (unsigned long long)hash);
}

// ---- The whole ----

// What `run` would refuse is refused here, and not in another tool.
static qdot_status try_start(const exporter *x) {
  qdot_program *program = NULL;
  qdot_sim *sim = NULL;
  qdot_status status =
      qdot_program_create(x->loaded, &(qdot_request){.trajectory = true}, &program, x->messages);
  if (status == QDOT_OK)
    status = qdot_sim_create(program, &(qdot_sim_options){.tolerance = x->unit.tolerance}, &sim, x->messages);
  if (status == QDOT_OK) status = qdot_sim_start(sim, x->messages);
  qdot_sim_free(sim);
  qdot_program_free(program);
  return status;
}

#ifdef QD_FMU_PROCESSOR
static const bool has_binary = true;

static void add_binary(exporter *x) {
  const char *platform = x->unit.version == 2 ? "linux64" : QD_FMU_PROCESSOR "-linux";
  add_file(x, "documentation/licenses/license.txt", qd_fmu_licenses, strlen(qd_fmu_licenses));
  add_file(x, qd_format(x->arena, "binaries/%s/%s.so", platform, x->unit.name), qd_fmu_binary,
           (size_t)(qd_fmu_binary_end - qd_fmu_binary));
}
#else
static const bool has_binary = false;

static void add_binary(exporter *x) { (void)x; }
#endif

static qdot_status write_unit(void *context) {
  exporter *x = context;
  if (!has_binary) {
    qd_error(x->messages, QD_NOWHERE, "an FMU holds native code, which this build of qdot does not have");
    qd_hint(x->messages, "use qdot built on Linux with the static library of SUNDIALS 6, or export C");
    return QDOT_BAD_ARGUMENT;
  }
  const qdot_model_info *info = qdot_model_describe(x->loaded);
  x->unit = (qd_fmu_interface){
      .version = x->options.version ? x->options.version : 3,
      .name = identifier_of(x->arena, x->options.name ? x->options.name : info->path),
      .duration = info->duration,
      .tolerance = x->options.tolerance > 0 ? x->options.tolerance : qdot_sim_defaults().tolerance,
  };
  x->model = qd_model_build(x->arena, x->loaded, &(qdot_request){.trajectory = true}, x->messages);
  if (!x->model) return QDOT_BAD_MODEL;
  if (!list_variables(x)) return QDOT_BAD_ARGUMENT;
  qdot_status status = try_start(x);
  if (status != QDOT_OK) return status;

  warn_of_rates(x);

  add_source_files(x);
  add_table_files(x);
  x->unit.token = make_token(x);
  add_manifest(x);
  const char *description = qd_fmu_describe(x->arena, &x->unit);
  add_file(x, "modelDescription.xml", description, strlen(description));
  add_binary(x);
  return qd_fmu_pack(x->arena, x->files.at, x->files.count, x->document, x->messages);
}

qdot_status qdot_export_fmu(const qdot_model *model, const qdot_fmu_options *options, qdot_document *document,
                            qdot_messages *messages) {
  *document = (qdot_document){0};
  exporter x = {.loaded = model, .document = document, .messages = messages};
  memcpy(&x.options, options, options->size < sizeof x.options ? options->size : sizeof x.options);
  if (options->size == 0 || (x.options.version != 0 && x.options.version != 2 && x.options.version != 3)) {
    qd_error(messages, QD_NOWHERE,
             options->size ? "the version of FMI is 2 or 3" : "the FMU's options need their size");
    return QDOT_BAD_ARGUMENT;
  }
  return qd_arena_borrow(&x.arena, messages, write_unit, &x);
}
