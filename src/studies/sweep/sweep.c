// Sets a sweep up.
#include "studies/sweep/sweep.h"

#include "core/base/text.h"
#include "language/model/model.h"

#include <math.h>
#include <string.h>

typedef struct {
  qd_arena *arena;
  const qdot_model *model;
  const qdot_sweep_options *options;
  qdot_messages *messages;
  qdot_sweep *sweep;
} sweep_job;

static const char *copied(qd_arena *arena, const char *text) {
  return text ? qd_copy(arena, text, strlen(text)) : NULL;
}

static qdot_request copy_request(qd_arena *arena, const qdot_sweep_options *options) {
  const char **expressions = QD_NEW(arena, const char *, options->n_expressions);
  for (int i = 0; i < options->n_expressions; i++) expressions[i] = copied(arena, options->expressions[i]);
  return (qdot_request){.expressions = expressions,
                        .n_expressions = options->n_expressions,
                        .until = copied(arena, options->until)};
}

// Whether a parameter decides when the runs end, as in `simulate 10*period`. An end that has no value yet may
// depend on any.
static bool sets_duration(const qdot_sweep *sweep, int index) {
  const qdot_input *input = &qdot_model_describe(sweep->model)->inputs[index];
  bool may_vary = sweep->kind == QDOT_SWEEP_RUN && sweep->t == 0 &&
                  (sweep->request.until || sweep->by_marks || qd_model_timing(sweep->model).end);
  if (input->kind != QDOT_PARAMETER || !may_vary) return false;
  qd_arena *scratch = qd_arena_child(sweep->arena);
  double nearby = isnan(input->value) || input->value == 0 ? 1e-3 : input->value * (1 - 1e-3), before = 0,
         after = 0;
  const qdot_model *changed = NULL;
  qd_model_with_values(scratch, sweep->model, (qd_changes){1, &index, &nearby}, &changed, NULL);
  bool sets = qd_sweep_end(sweep, sweep->model, &before, NULL) != QDOT_OK ||
              (changed && (qd_sweep_end(sweep, changed, &after, NULL) != QDOT_OK || after != before));
  qd_arena_free(scratch);
  return sets;
}

static void choose_routes(qdot_sweep *sweep) {
  sweep->routes = QD_NEW(sweep->arena, qd_route, sweep->info.n_varied);
  for (int i = 0; i < sweep->info.n_varied; i++) {
    const qdot_input *input = &qdot_model_describe(sweep->model)->inputs[sweep->design.inputs.at[i]];
    if (input->structural || sets_duration(sweep, sweep->design.inputs.at[i]))
      sweep->routes[i] = QD_SET_IN_MODEL;
    else if (isnan(input->value))
      sweep->routes[i] = QD_SET_IN_RUN_AND_MODEL;
  }
}

static void free_variant(void *variant) { qd_variant_free(variant); }

static qdot_status compile_run(qdot_sweep *sweep, int64_t run, qdot_messages *messages) {
  qd_design_inputs(&sweep->design, run, sweep->stand_ins);
  return qd_variant_create(sweep, sweep->stand_ins, false, (qdot_progress){0}, &sweep->first_variant,
                           messages);
}

// The columns come from a run that compiles. If none of a few does, the fault is taken to be the request's.
static qdot_status compile_first_variant(qdot_sweep *sweep, qdot_messages *messages) {
  sweep->stand_ins = QD_NEW(sweep->arena, double, sweep->info.n_varied);
  bool runs_differ = false;
  for (int i = 0; i < sweep->info.n_varied; i++) runs_differ |= sweep->routes[i] != QD_SET_IN_RUN;
  int64_t last = sweep->info.n_runs - 1;
  const int64_t trials[] = {0, last, last / 2, last / 3};
  for (int i = 0; runs_differ && i < QD_COUNT(trials) && !sweep->first_variant; i++)
    compile_run(sweep, trials[i], NULL);
  qdot_status status = sweep->first_variant ? QDOT_OK : compile_run(sweep, 0, messages);
  if (status == QDOT_OK) qd_arena_defer(sweep->arena, free_variant, sweep->first_variant);
  return status;
}

static void list_columns(qdot_sweep *sweep) {
  const qd_variant *variant = sweep->first_variant;
  qdot_sweep_info *info = &sweep->info;
  info->n_columns = info->n_varied + (sweep->verify ? 2 : 1) * variant->n_columns;
  qdot_column *columns = QD_NEW(sweep->arena, qdot_column, info->n_columns);
  for (int i = 0; i < info->n_varied; i++) {
    const qdot_input *input = &qdot_model_describe(sweep->model)->inputs[sweep->design.inputs.at[i]];
    columns[i] = (qdot_column){.name = input->name, .unit = input->unit, .expression = -1};
  }
  for (int i = 0; i < variant->n_columns; i++) columns[info->n_varied + i] = variant->columns[i];
  for (qdot_column *error = columns + info->n_varied + variant->n_columns; error < columns + info->n_columns;
       error++) {
    *error = error[-variant->n_columns];
    error->name = qd_format(sweep->arena, "error(%s)", error->name);
    error->expression += sweep->request.n_expressions;
  }
  info->columns = columns;
}

static qdot_status make_sweep(void *context) {
  sweep_job *job = context;
  const qdot_sweep_options *options = job->options;
  if (!(options->t >= 0 && isfinite(options->t)) || (options->until && options->kind != QDOT_SWEEP_RUN)) {
    qd_error(job->messages, QD_NOWHERE, "a sweep is at a time of 0 or more, at a condition, or in balance");
    return QDOT_BAD_ARGUMENT;
  }
  if (qd_model_timing(job->model).rows_at &&
      (options->kind != QDOT_SWEEP_RUN || qd_model_solver(job->model).verify)) {
    qd_error(job->messages, QD_NOWHERE,
             "--rows-at gives rows along a run, so it goes with neither a balance nor --verify");
    return QDOT_BAD_ARGUMENT;
  }
  qdot_sweep *sweep = job->sweep = QD_NEW(job->arena, qdot_sweep, 1);
  *sweep = (qdot_sweep){
      .arena = job->arena,
      .model = job->model,
      .kind = options->kind,
      .request = copy_request(job->arena, options),
      .t = options->t,
      .by_marks = qd_model_timing(job->model).rows_at,
      .verify = qd_model_solver(job->model).verify && options->kind == QDOT_SWEEP_RUN,
      .tolerance = options->tolerance != 0 ? options->tolerance : qdot_sim_defaults().tolerance,
  };
  qdot_status status = qd_design_make(job->arena, job->model, options, &sweep->design, job->messages);
  if (status != QDOT_OK) return status;
  sweep->info.n_runs = sweep->design.n_runs;
  sweep->info.n_varied = sweep->design.variations.count;
  sweep->info.variations = sweep->design.variations.at;
  choose_routes(sweep);
  status = compile_first_variant(sweep, job->messages);
  if (status != QDOT_OK) return status;
  list_columns(sweep);
  sweep->info.fingerprint = qd_sweep_fingerprint(sweep);
  return QDOT_OK;
}

qdot_status qdot_sweep_create(const qdot_model *model, const qdot_sweep_options *options, qdot_sweep **sweep,
                              qdot_messages *messages) {
  sweep_job job = {.model = model, .options = options, .messages = messages};
  qdot_status status = qd_arena_construct(&job.arena, messages, make_sweep, &job);
  *sweep = status == QDOT_OK ? job.sweep : NULL;
  return status;
}

void qdot_sweep_free(qdot_sweep *sweep) {
  if (sweep) qd_arena_free(sweep->arena);
}

const qdot_sweep_info *qdot_sweep_describe(const qdot_sweep *sweep) { return &sweep->info; }

void qdot_sweep_inputs(const qdot_sweep *sweep, int64_t run, double *values) {
  qd_design_inputs(&sweep->design, run, values);
}
