// The order in which a model is built.
#include "language/model/balls.h"
#include "language/model/builder.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { DEFAULT_DURATION = 10 };

static void attach(qd_builder *b, const qdot_model *loaded, qd_problems *problems) {
  b->loaded = b->model->loaded = loaded;
  b->problems = problems;
  problems->includes = &loaded->tree.includes;
  problems->trace = qd_trace_instances;
  problems->tracer = b;
}

static qd_builder *create_builder(qd_arena *arena, const qdot_model *loaded, qd_problems *problems) {
  qd_model *model = QD_NEW(arena, qd_model, 1);
  *model = (qd_model){arena, qd_arena_child(arena), qd_graph_create(arena), loaded->tree.source,
                      .has_units = loaded->tree.has_units};
  model->duration = qd_int(model->graph, DEFAULT_DURATION);
  qd_arena *scratch = qd_arena_child(arena);
  qd_builder *b = QD_NEW(scratch, qd_builder, 1);
  *b = (qd_builder){scratch, .model = model, .graph = model->graph};
  b->spelling.arena = scratch;
  attach(b, loaded, problems);
  b->settings_used = QD_NEW(scratch, bool, loaded->n_settings);
  b->defining = QD_NEW(scratch, qd_item, 1);
  return b;
}

static bool is_sound(const qd_builder *b) { return b->problems->n_errors == 0; }

typedef struct {
  bool keeps_units, balances, runs, is_periodic, defers_pairs;
  const char *period, *section;
  const int *shaken;
  int n_shaken;
} purpose;

static bool adds_params(purpose wanted) {
  return wanted.n_shaken > 0 || wanted.keeps_units || wanted.is_periodic;
}

static void add_params(qd_builder *b, purpose wanted) {
  if (wanted.n_shaken) qd_shake(b, wanted.shaken, wanted.n_shaken);
  if (wanted.keeps_units) qd_keep_units(b);
  if (wanted.is_periodic)
    QD_PUSH(b->model->arena, b->model->params,
            (qd_input){"the period", .unit = "", .value = QD_ONE, .written = "", .factor = 1});
}

// Params and then coordinates come first, so that every build numbers them alike. Outputs wait until a
// request asks for them.
static void define_items(qd_builder *b, purpose wanted) {
  qd_expand(b);
  for (qd_item *item = b->items; item; item = item->next)
    if (item->rules == &qd_param_rules)
      qd_define(b, item);
    else if (item->rules == &qd_argument_rules)
      qd_define_if_constant(b, item);
  b->has_all_params = true;
  if (adds_params(wanted)) add_params(b, wanted);
  for (qd_item *item = b->items; item; item = item->next)
    if (item->rules == &qd_coord_rules) qd_define(b, item);
  for (int i = 0; i < b->states.count; i++) qd_define_stages(b, b->states.at[i], 1);
  if (b->gravity) qd_define(b, b->gravity);
  for (qd_item *item = b->items; item; item = item->next)
    if (item->rules != &qd_output_rules) qd_define(b, item);
  if (is_sound(b)) qd_add_weights(b);
}

static bool conclude(qd_builder *b) {
  if (is_sound(b)) qd_watch_tables(b);
  qd_problems_flush(b->problems);
  b->problems->trace = NULL;
  return is_sound(b);
}

// ---- The first build ----

// Whether checking a model adds to it what a study may not want.
static bool has_spare_parts(const qd_builder *b) {
  bool any = b->tables.count > 0;
  for (const qd_item *item = b->items; item; item = item->next)
    any |= item->rules == &qd_output_rules || (item->rules == &qd_function_rules && !item->called);
  return any;
}

static void check_items(qd_builder *b) {
  for (qd_item *item = b->items; item; item = item->next) {
    qd_define(b, item);
    if (item->rules == &qd_output_rules && is_sound(b)) qd_note_table_user(b, &item->value);
  }
  for (qd_item *item = b->items; item; item = item->next)
    if (item->rules == &qd_function_rules && !item->called) qd_check_unused_function(b, item);
  if (is_sound(b)) qd_check_steps_under_dampers(b);
  if (is_sound(b)) qd_check_changing_masses(b);
  if (is_sound(b)) qd_check_surfaces(b);
  if (is_sound(b)) qd_check_settings(b);
}

static void free_first_build(void *place) {
  const qd_builder *b = atomic_load((_Atomic(qd_builder *) *)place);
  if (b) qd_arena_free(b->model->arena);
}

bool qd_model_check(qdot_model *loading, qd_problems *problems) {
  loading->first_build = qd_alloc(loading->arena, 1, sizeof *loading->first_build);
  qd_arena_defer(loading->arena, free_first_build, (void *)loading->first_build);
  qd_arena *arena = qd_arena_child(loading->arena), *scratch = qd_arena_child(loading->arena);
  qd_builder *b = create_builder(arena, loading, problems);
  b->loading = loading;
  define_items(b, (purpose){0});
  bool is_changed = has_spare_parts(b);
  qd_graph_mark mark = qd_graph_now(b->graph);
  qd_arena *uncopied[] = {b->graph->arena, b->model->row_arena}; // the graph only grows
  for (int i = 0; i < QD_COUNT(uncopied); i++) qd_arena_move(uncopied[i], scratch);
  qd_snapshot *before = is_changed && is_sound(b) ? qd_arena_snapshot(arena) : NULL;
  for (int i = 0; i < QD_COUNT(uncopied); i++) qd_arena_move(uncopied[i], arena);
  qd_arena_defer(scratch, free, before);
  check_items(b);
  if (!conclude(b)) return false;
  qd_model_describe(loading, b->model);
  qd_sample_cases(b);
  loading->is_sampled = qd_sampled_inputs(b, loading->arena);
  loading->layout = qd_alloc(loading->arena, 1, sizeof *loading->layout);
  if (is_changed && !(before && qd_arena_restore(arena, before))) {
    qd_arena_free(arena);
  } else {
    if (is_changed) qd_graph_rewind(b->graph, mark);
    b->loading = NULL;
    qd_arena_move(arena, NULL);
    atomic_store(loading->first_build, b);
  }
  qd_arena_free(scratch);
  return true;
}

// ---- The builds of studies ----

static qd_builder *begin(qd_arena *arena, const qdot_model *loaded, purpose wanted, qd_problems *problems) {
  qd_builder *b = adds_params(wanted) ? NULL : atomic_exchange(loaded->first_build, NULL);
  if (b) {
    qd_arena_move(b->model->arena, arena);
    attach(b, loaded, problems);
    return b;
  }
  b = create_builder(arena, loaded, problems);
  define_items(b, wanted);
  return b;
}

static qd_model *build(qd_arena *arena, const qdot_model *loaded, const qdot_request *request, purpose wanted,
                       qdot_messages *messages) {
  qd_problems problems = {.arena = arena, .messages = messages, .quiet = loaded->tree.source};
  qd_builder *b = begin(arena, loaded, wanted, &problems);
  b->reads_modes = wanted.balances;
  if (wanted.is_periodic)
    qd_add_period(b, wanted.period, wanted.section);
  else if (request)
    qd_add_timing(b, wanted.runs);
  b->reads_lyapunov = wanted.runs;
  if (request) qd_add_request(b, request);
  bool malformed = b->malformed;
  qd_model *model = conclude(b) ? b->model : NULL;
  qd_arena_free(b->arena);
  if (malformed) qd_arena_escape(arena, QDOT_BAD_ARGUMENT);
  if (model) model->solver = loaded->solver;
  if (model && !wanted.defers_pairs) qd_write_out_pairs(model);
  return model;
}

static qd_model *with_inertia(qd_model *model, qdot_messages *messages) {
  if (!model || !model->without_inertia.source) return model;
  qd_error(messages, model->without_inertia, "this body needs `inertia` or a `shape`");
  qd_hint(messages, "only `statics` and `check` can do without");
  return NULL;
}

qd_model *qd_model_build_at_rest(qd_arena *arena, const qdot_model *loaded, const qdot_request *request,
                                 qdot_messages *messages) {
  return build(arena, loaded, request, (purpose){0}, messages);
}

qd_model *qd_model_build(qd_arena *arena, const qdot_model *loaded, const qdot_request *request,
                         qdot_messages *messages) {
  return with_inertia(build(arena, loaded, request, (purpose){.runs = true}, messages), messages);
}

qd_model *qd_model_build_for_run(qd_arena *arena, const qdot_model *loaded, const qdot_request *request,
                                 qdot_messages *messages) {
  purpose wanted = {.runs = true, .defers_pairs = true};
  return with_inertia(build(arena, loaded, request, wanted, messages), messages);
}

qd_model *qd_model_build_periodic(qd_arena *arena, const qdot_model *loaded, const qdot_request *request,
                                  const char *period, const char *section, qdot_messages *messages) {
  purpose wanted = {.is_periodic = true, .period = period, .section = section};
  return with_inertia(build(arena, loaded, request, wanted, messages), messages);
}

qd_model *qd_model_build_for_balance(qd_arena *arena, const qdot_model *loaded, const qdot_request *request,
                                     const int *shaken, int n_shaken, qdot_messages *messages) {
  purpose wanted = {.balances = true, .shaken = shaken, .n_shaken = n_shaken};
  return with_inertia(build(arena, loaded, request, wanted, messages), messages);
}

qd_model *qd_model_build_with_units(qd_arena *arena, const qdot_model *loaded, const qdot_request *request,
                                    qdot_messages *messages) {
  return with_inertia(build(arena, loaded, request, (purpose){.keeps_units = true}, messages), messages);
}

qd_model *qd_model_build_sampling(qd_arena *arena, const qdot_model *loaded, qd_changes changes) {
  qd_problems problems = {.arena = arena, .quiet = loaded->tree.source};
  qd_builder *b = create_builder(arena, loaded, &problems);
  b->sampled_with = changes;
  define_items(b, (purpose){0});
  qd_sample_cases(b);
  return is_sound(b) ? b->model : NULL;
}

bool qd_constant_evaluate(qd_arena *arena, const qdot_model *loaded, const qd_syntax *expression,
                          const qd_dim *like, double *result, qd_problems *problems) {
  const qdot_model empty = {.tree.has_units = true};
  qd_builder *b = create_builder(arena, loaded ? loaded : &empty, problems);
  if (loaded) define_items(b, (purpose){0});
  qd_value value = qd_evaluate_syntax(b, expression, NULL);
  if (!qd_check_type(b, &value, QD_NUMBER, "value") || !qd_check_uses(b, &value, QD_CONSTANTS, "value"))
    return false;
  if (!qd_known_value(b, value.at[0], result) || !isfinite(*result)) {
    qd_complain(problems, value.span,
                qd_known_value(b, value.at[0], result) ? "this is not a finite number"
                                                       : "this needs a param that has no value");
    return false;
  }
  bool has_unit = !qd_dim_is_none(value.measure.dim) || value.measure.angle != 0;
  return !like || !has_unit || qd_check_measure(b, &value, (qd_measure){.dim = *like}, "value");
}
