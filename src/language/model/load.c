// The public functions that load a model and describe it.
#include "core/base/text.h"
#include "core/expr/walk.h"
#include "language/model/loaded.h"

#include <math.h>
#include <string.h>

qd_source qd_source_copy(qd_arena *arena, const char *name, const char *text) {
  size_t length = strlen(text);
  return (qd_source){name, qd_copy(arena, text, length), length};
}

const char *qd_model_keep(qdot_model *loading, const char *text) {
  return *text ? qd_copy(loading->arena, text, strlen(text)) : "";
}

// ---- Describing ----

static qdot_input_kind kind_of(const qd_model *model, int input) {
  int n = model->coords.count;
  input -= model->params.count;
  if (input < 0) return QDOT_PARAMETER;
  return input < n ? QDOT_COORDINATE : input < 2 * n ? QDOT_VELOCITY : QDOT_STATE;
}

static const qdot_input *describe_inputs(qdot_model *loaded, const qd_model *model, const double *values) {
  qdot_input *inputs = QD_NEW(loaded->arena, qdot_input, qd_model_n_inputs(model));
  for (int i = 0; i < qd_model_n_inputs(model); i++) {
    const qd_input *input = qd_model_input(model, i);
    inputs[i] = (qdot_input){kind_of(model, i),
                             qd_model_keep(loaded, input->name),
                             qd_model_keep(loaded, input->unit),
                             values[i],
                             input->structural,
                             input->is_internal};
    *qd_map_slot(loaded->arena, &loaded->inputs, input->name, strlen(input->name)) = &inputs[i];
  }
  return inputs;
}

void qd_model_describe(qdot_model *loaded, const qd_model *model) {
  const double *values = qd_model_param_values(model, model->arena);
  qdot_part *parts = QD_NEW(loaded->arena, qdot_part, model->parts.count);
  int n_parts = 0;
  for (int i = 0; i < model->parts.count; i++) {
    const qd_part *part = &model->parts.at[i];
    if (part->kind != QD_PART_ATTITUDE)
      parts[n_parts++] = (qdot_part){part->word, qd_model_keep(loaded, part->name), part->line};
  }
  loaded->info = (qdot_model_info){
      .path = loaded->source.name,
      .text = loaded->source.text,
      .has_units = model->has_units,
      .n_parameters = model->params.count,
      .n_coordinates = model->coords.count,
      .n_states = model->states.count,
      .n_inputs = qd_model_n_inputs(model),
      .inputs = describe_inputs(loaded, model, values),
      .n_outputs = loaded->outputs.count,
      .outputs = loaded->outputs.at,
      .n_parts = n_parts,
      .parts = parts,
      .n_files = loaded->files.count,
      .files = loaded->files.at,
  };
  qd_evaluate(model->graph, &model->duration, 1, &(qd_point){.of[QD_PARAM] = values}, &loaded->info.duration);
}

const qdot_model_info *qdot_model_describe(const qdot_model *model) { return &model->info; }

const char *qd_model_whole_text(qd_arena *arena, const qdot_model *loaded) {
  if (loaded->tree.includes.count == 0) return loaded->source.text;
  qd_text text = {.arena = arena};
  qd_text_put(&text, loaded->source.text);
  for (int i = 0; i < loaded->tree.includes.count; i++) {
    const qd_included *file = loaded->tree.includes.at[i];
    qd_text_printf(&text, "\n# ---- %s ----\n%s", qd_span_text(arena, file->site), file->source.text);
  }
  return qd_text_string(&text);
}

// ---- Loading ----

typedef struct {
  qd_arena *arena;
  const char *path, *text; // without a text, the path is read
  size_t length;
  const qdot_model *base;
  const char *const *settings;
  int n_settings;
  qdot_messages *messages;
  qdot_model *loaded;
  const qd_table_swap *swaps;
  int n_swaps;
  bool are_values;  // the settings are a study's bare numbers in SI
  bool warns_again; // as its base has
} loader;

static bool read_source(loader *l, qd_source *source) {
  source->name = qd_copy(l->arena, l->path, strlen(l->path));
  const char *fault = qd_source_read(l->arena, source, l->text, l->length);
  if (fault) qd_error(l->messages, QD_NOWHERE, "%s", fault);
  return !fault;
}

// Takes "TABLE=FILE". Returns whether the setting is one.
static bool read_swap(const loader *l, const char *text) {
  text += strspn(text, " ");
  const char *name = qd_copy(l->arena, text, strcspn(text, " =")), *file = strchr(text, '=');
  if (!file || !qd_declares_table(&l->loaded->tree, name)) return false;
  file += 1 + strspn(file + 1, " ");
  size_t length = strlen(file), is_quoted = length > 1 && file[0] == '"' && file[length - 1] == '"';
  QD_PUSH(l->arena, l->loaded->swaps,
          (qd_table_swap){name, qd_copy(l->arena, file + is_quoted, length - 2 * is_quoted), NULL});
  return true;
}

static void inherit_swaps(const loader *l, const qd_table_swap *swaps, int count) {
  for (int i = 0; i < count; i++)
    QD_PUSH(l->arena, l->loaded->swaps,
            (qd_table_swap){qd_model_keep(l->loaded, swaps[i].name),
                            swaps[i].file ? qd_model_keep(l->loaded, swaps[i].file) : NULL, swaps[i].data});
}

static bool read_settings(const loader *l, qd_problems *problems) {
  qdot_model *loaded = l->loaded;
  int n_inherited = l->base ? l->base->n_settings : 0;
  loaded->settings = QD_NEW(l->arena, qd_setting, n_inherited + l->n_settings);
  if (l->base) inherit_swaps(l, l->base->swaps.at, l->base->swaps.count);
  for (int i = 0; i < n_inherited + l->n_settings; i++) {
    const char *text = i < n_inherited ? l->base->settings[i].source.text : l->settings[i - n_inherited];
    if (read_swap(l, text)) continue;
    qd_setting *setting = &loaded->settings[loaded->n_settings++];
    setting->is_checked = i < n_inherited || l->are_values;
    setting->source = qd_source_copy(l->arena, "--set", text);
    setting->pair = qd_parse_setting(l->arena, &setting->source, problems);
    if (!setting->pair) continue;
    *qd_map_slot(l->arena, &loaded->last_setting, setting->pair->key, strlen(setting->pair->key)) = setting;
  }
  inherit_swaps(l, l->swaps, l->n_swaps);
  qd_problems_flush(problems);
  return problems->n_errors == 0;
}

static qdot_timing timing_copy(qd_arena *arena, qdot_timing timing) {
  if (timing.end) timing.end = qd_format(arena, "%s", timing.end);
  if (timing.skip) timing.skip = qd_format(arena, "%s", timing.skip);
  if (timing.rows_at) timing.rows_at = qd_format(arena, "%s", timing.rows_at);
  return timing;
}

static qdot_status load(void *context) {
  loader *l = context;
  qdot_model *loaded = l->loaded = QD_NEW(l->arena, qdot_model, 1);
  loaded->arena = l->arena;
  if (l->base) loaded->timing = timing_copy(l->arena, l->base->timing);
  if (l->base) loaded->solver = l->base->solver;
  if (l->base) loaded->balance = l->base->balance;
  qd_problems problems = {.arena = l->arena,
                          .messages = l->messages,
                          .quiet = l->base && !l->warns_again ? &loaded->source : NULL};
  qd_problems of_settings = problems;
  if (!read_source(l, &loaded->source)) return QDOT_BAD_MODEL;
  qd_parse_model(l->arena, &loaded->source, l->base ? &l->base->tree : NULL, &loaded->tree, &problems);
  for (int i = 0; i < loaded->tree.includes.count; i++)
    QD_PUSH(l->arena, loaded->files, loaded->tree.includes.at[i]->source.name);
  if (!read_settings(l, &of_settings)) return QDOT_BAD_ARGUMENT;
  if (!loaded->tree.statements && problems.n_errors == 0)
    qd_complain(&problems, QD_NOWHERE, "the model `%s` has no statements", l->path);
  return qd_model_check(loaded, &problems) ? QDOT_OK : QDOT_BAD_MODEL;
}

static qdot_status share(void *context) {
  loader *l = context;
  *(l->loaded = QD_NEW(l->arena, qdot_model, 1)) = *l->base;
  l->loaded->arena = l->arena;
  return QDOT_OK;
}

static qdot_status run_loader(loader l, qdot_status (*make)(void *context), qdot_model **model) {
  qdot_status status = qd_arena_construct(&l.arena, l.messages, make, &l);
  *model = status == QDOT_OK ? l.loaded : NULL;
  return status;
}

qdot_status qdot_model_load(const char *path, const char *const *settings, int n_settings, qdot_model **model,
                            qdot_messages *messages) {
  return run_loader(
      (loader){.path = path, .settings = settings, .n_settings = n_settings, .messages = messages}, load,
      model);
}

qdot_status qdot_model_parse(const char *path, const char *text, size_t length, const char *const *settings,
                             int n_settings, qdot_model **model, qdot_messages *messages) {
  loader l = {.path = path ? path : "model",
              .text = text ? text : "",
              .length = length,
              .settings = settings,
              .n_settings = n_settings,
              .messages = messages};
  return run_loader(l, load, model);
}

static loader loader_of_copy(const qdot_model *base, const char *const *settings, int n_settings,
                             qdot_messages *messages) {
  const qd_source *source = &base->source;
  return (loader){NULL, source->name, source->text, source->length,
                  base, settings,     n_settings,   .messages = messages};
}

qdot_status qdot_model_with(const qdot_model *base, const char *const *settings, int n_settings,
                            qdot_model **model, qdot_messages *messages) {
  return qd_model_with_tables(base, settings, n_settings, NULL, 0, model, messages);
}

static void free_model(void *model) { qdot_model_free(model); }

void qd_own_model(qd_arena *arena, qdot_model *model) { qd_arena_defer(arena, free_model, model); }

qdot_status qd_model_with_values(qd_arena *arena, const qdot_model *base, qd_changes changes,
                                 const qdot_model **model, qdot_messages *messages) {
  qd_strings settings = {0};
  for (int i = 0; i < changes.count; i++) {
    if (changes.inputs[i] < 0) continue;
    QD_PUSH(arena, settings,
            qd_format(arena, "%s=%s", base->info.inputs[changes.inputs[i]].name,
                      qd_digits(changes.values[i]).text));
  }
  loader l = loader_of_copy(base, settings.at, settings.count, messages);
  l.are_values = true;
  l.warns_again = !qd_model_keeps_layout(base, changes);
  qdot_model *changed = NULL;
  qdot_status status = run_loader(l, load, &changed);
  qd_own_model(arena, changed);
  *model = changed;
  return status;
}

qdot_status qd_model_with_tables(const qdot_model *base, const char *const *settings, int n_settings,
                                 const qd_table_swap *swaps, int n_swaps, qdot_model **model,
                                 qdot_messages *messages) {
  loader l = loader_of_copy(base, settings, n_settings, messages);
  l.swaps = swaps;
  l.n_swaps = n_swaps;
  return run_loader(l, load, model);
}

qdot_status qd_model_without_settings(const qdot_model *base, qdot_model **model, qdot_messages *messages) {
  qdot_model plain = *base;
  plain.n_settings = 0;
  return qdot_model_with(&plain, NULL, 0, model, messages);
}

const struct qd_loaded_table *qd_model_table(const qdot_model *loaded, const char *name) {
  return qd_map_get(&loaded->tables, name, strlen(name));
}

qdot_status qdot_model_with_solver(const qdot_model *base, const qdot_solver_options *options,
                                   qdot_model **model, qdot_messages *messages) {
  qdot_solver_options solver = {0};
  memcpy(&solver, options, options->size < sizeof solver ? options->size : sizeof solver);
  const char *fault = options->size == 0                            ? "the solver's options need their size"
                      : (unsigned)solver.method > QDOT_METHOD_STEPS ? "there is no such method"
                      : !(solver.step >= 0) || isinf(solver.step)   ? "the step must be finite and above zero"
                      : solver.step > 0 && solver.method == QDOT_METHOD_EVENTS
                          ? "the method `events` takes no step"
                          : NULL;
  if (fault) {
    *model = NULL;
    qd_error(messages, QD_NOWHERE, "%s", fault);
    return QDOT_BAD_ARGUMENT;
  }
  qdot_status status = run_loader((loader){.base = base, .messages = messages}, share, model);
  if (status == QDOT_OK) (*model)->solver = solver;
  return status;
}

qdot_solver_options qd_model_solver(const qdot_model *loaded) { return loaded->solver; }

qdot_status qdot_model_with_balance(const qdot_model *base, const qdot_balance_options *options,
                                    qdot_model **model, qdot_messages *messages) {
  qdot_balance_options balance = {0};
  memcpy(&balance, options, options->size < sizeof balance ? options->size : sizeof balance);
  if (options->size == 0) {
    *model = NULL;
    qd_error(messages, QD_NOWHERE, "the options of balance need their size");
    return QDOT_BAD_ARGUMENT;
  }
  qdot_status status = run_loader((loader){.base = base, .messages = messages}, share, model);
  if (status == QDOT_OK) (*model)->balance = balance;
  return status;
}

qdot_balance_options qd_model_balance(const qdot_model *loaded) { return loaded->balance; }

static qdot_status check_timing(void *context) {
  const loader *l = context;
  l->loaded->timing = timing_copy(l->arena, l->loaded->timing);
  if (!l->loaded->timing.end && !l->loaded->timing.skip && !l->loaded->timing.rows_at) return QDOT_OK;
  qd_arena *scratch = qd_arena_child(l->arena);
  bool is_sound = qd_model_build_for_run(scratch, l->loaded, &(qdot_request){0}, l->messages);
  qd_arena_free(scratch);
  return is_sound ? QDOT_OK : QDOT_BAD_ARGUMENT;
}

qdot_status qdot_model_with_timing(const qdot_model *base, const qdot_timing *timing, qdot_model **model,
                                   qdot_messages *messages) {
  *model = NULL;
  if (timing->size == 0) {
    qd_error(messages, QD_NOWHERE, "the timing needs its size");
    return QDOT_BAD_ARGUMENT;
  }
  loader l = {.base = base, .messages = messages};
  qdot_status status = run_loader(l, share, &l.loaded);
  if (status != QDOT_OK) return status;
  l.arena = l.loaded->arena;
  l.loaded->timing = (qdot_timing){0};
  memcpy(&l.loaded->timing, timing, timing->size < sizeof *timing ? timing->size : sizeof *timing);
  status = qd_arena_try(l.arena, messages, check_timing, &l);
  if (status == QDOT_OK)
    *model = l.loaded;
  else
    qdot_model_free(l.loaded);
  return status;
}

qdot_timing qd_model_timing(const qdot_model *loaded) { return loaded->timing; }

void qdot_model_free(qdot_model *model) {
  if (model) qd_arena_free(model->arena);
}
