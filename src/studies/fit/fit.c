// The public interface, and the outline of a fit.
#include "core/base/text.h"
#include "studies/fit/result.h"
#include "studies/fit/search.h"

#include <math.h>
#include <string.h>

enum { MOST_UNKNOWNS = 1000 };

typedef struct {
  qd_arena *arena;
  const qdot_model *model;
  const qdot_fit_options *options;
  const qdot_experiments *experiments;
  qdot_messages *messages;
  qd_solution *solution;
} fit_call;

qdot_fit_options qdot_fit_defaults(void) {
  return (qdot_fit_options){.from = -INFINITY, .to = INFINITY, .tolerance = qdot_sim_defaults().tolerance};
}

static const char *fault_of(const qdot_fit_options *options, const qdot_experiments *experiments) {
  int64_t n_unknowns = options->n_free + (int64_t)experiments->n_each * experiments->n_data;
  if (experiments->size == 0) return "the experiments need their size";
  if (experiments->n_data < 1) return "a fit needs a data file";
  if (n_unknowns < 1) return "a fit needs a parameter or a start value to set free";
  if (n_unknowns > MOST_UNKNOWNS) return "a fit can set at most 1,000 values free";
  if (options->n_matches < 1) return "a fit needs an expression to match with a column";
  if (!(options->from < options->to)) return "the times to fit between must rise";
  if (!(options->tolerance > 0 && options->tolerance < 1)) return "the tolerance must lie between 0 and 1";
  return NULL;
}

// Builds the model with the matches' expressions as its columns.
static qdot_status build_model(qd_fit_problem *p, qdot_messages *messages) {
  const char **expressions = QD_NEW(p->arena, const char *, p->data.n_matches);
  for (int i = 0; i < p->data.n_matches; i++) expressions[i] = p->data.matches[i].expression;
  p->request = (qdot_request){.expressions = expressions, .n_expressions = p->data.n_matches};
  p->model = qd_model_build(p->arena, p->loaded, &p->request, messages);
  if (!p->model) return QDOT_BAD_MODEL;

  for (int i = 0; i < p->model->columns.count; i++) {
    const qd_column *column = &p->model->columns.at[i];
    qd_match *match = &p->data.matches[column->expression];
    if (match->result) {
      qd_error(messages, QD_NOWHERE, "`%s` is a vector, and a column holds one number", match->expression);
      qd_hint(messages, "match each component, such as `%s`, with a column of its own", match->result->name);
      return QDOT_BAD_ARGUMENT;
    }
    match->result = column;
  }
  return QDOT_OK;
}

static qdot_status pose(qd_fit_problem *p, const qdot_fit_options *options,
                        const qdot_experiments *experiments, qdot_messages *messages) {
  qdot_status status = qd_measured_plan(p->arena, options, &p->data, messages);
  if (status == QDOT_OK) status = build_model(p, messages);
  if (status == QDOT_OK) status = qd_experiments_load(p, options, experiments, messages);
  if (status == QDOT_OK) status = qd_unknowns_find(p, options, experiments, messages);
  if (status == QDOT_OK) status = qd_runner_create(p, messages);
  return status;
}

static qdot_status solve(void *context) {
  fit_call *call = context;
  qd_solution *s = call->solution = QD_NEW(call->arena, qd_solution, 1);
  qd_fit_problem *p = &s->problem;
  *p = (qd_fit_problem){.arena = call->arena,
                        .loaded = call->model,
                        .tolerance = call->options->tolerance,
                        .progress = call->options->progress};
  qdot_status status = pose(p, call->options, call->experiments, call->messages);
  if (status != QDOT_OK) return status;

  if (!qd_minpack_load(&p->minpack, call->messages)) return QDOT_BAD_MODEL;
  qd_warn_of_degrees(p, call->messages);
  s->x = qd_unknown_guesses(p);
  status = qd_search(p, s->x, &s->fit.weighted, call->messages);
  if (status == QDOT_OK) status = qd_solution_describe(s, call->messages);
  if (status != QDOT_OK) return status;
  qd_solution_combine(s);
  qd_solution_warn(s, call->messages);
  s->fit.data = p->data.experiments[0].file.data;
  s->fit.runs = qd_runner_count(p);
  s->fit.json = qd_solution_json(s);
  return QDOT_OK;
}

qdot_status qdot_fit_run(const qdot_model *model, const qdot_fit_options *options, qdot_fit **fit,
                         qdot_messages *messages) {
  qdot_experiments one = {.size = sizeof one, .data = &options->data, .n_data = options->data != NULL};
  return qdot_fit_experiments(model, options, &one, fit, messages);
}

qdot_status qdot_fit_experiments(const qdot_model *model, const qdot_fit_options *options,
                                 const qdot_experiments *experiments, qdot_fit **fit,
                                 qdot_messages *messages) {
  *fit = NULL;
  qdot_experiments given = {0};
  memcpy(&given, experiments, experiments->size < sizeof given ? experiments->size : sizeof given);
  if (fault_of(options, &given)) {
    qd_error(messages, QD_NOWHERE, "%s", fault_of(options, &given));
    return QDOT_BAD_ARGUMENT;
  }
  fit_call call = {NULL, model, options, &given, messages, NULL};
  qdot_status status = qd_arena_construct(&call.arena, messages, solve, &call);
  if (status == QDOT_OK) *fit = &call.solution->fit;
  return status;
}

const qdot_fit_file *qdot_fit_file_at(const qdot_fit *fit, int index) {
  const qd_measured *data = &((const qd_solution *)fit)->problem.data;
  return index >= 0 && index < data->n_experiments ? &data->experiments[index].file : NULL;
}

void qdot_fit_free(qdot_fit *fit) {
  if (fit) qd_arena_free(((qd_solution *)fit)->problem.arena);
}

typedef struct {
  const qd_solution *solution;
  const char **text;
  qdot_messages *messages;
} rewrite_call;

static qdot_status rewrite(void *context) {
  const rewrite_call *call = context;
  return qd_solution_rewrite(call->solution, call->text, call->messages);
}

qdot_status qdot_fit_model_text(qdot_fit *fit, const char **text, qdot_messages *messages) {
  *text = NULL;
  rewrite_call call = {(const qd_solution *)fit, text, messages};
  return qd_arena_try(call.solution->problem.arena, messages, rewrite, &call);
}
