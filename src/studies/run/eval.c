// Expressions at the start of a run, at a time, when a condition turns true, or in balance.
#include "language/model/model.h"
#include "runtime/simulate/verify.h"
#include "studies/run/evaluator.h"
#include "studies/run/json.h"

typedef struct {
  qdot_evaluation evaluation; // first, so that its address is this one's
  qd_arena *arena;
  const double *errors;
} owned_evaluation;

typedef struct {
  qd_arena *arena;
  const qdot_model *model;
  const qdot_eval_options *options;
  qdot_messages *messages;
  owned_evaluation *result;
} eval_job;

static qdot_status evaluate(void *context) {
  eval_job *job = context;
  qd_evaluator *evaluator = NULL;
  qdot_status status = qd_evaluator_create(job->arena, job->model, job->options, &evaluator, job->messages);
  if (status != QDOT_OK) return status;
  double *values = QD_NEW(job->arena, double, evaluator->n_columns);
  status = qd_evaluator_read(evaluator, values, job->messages);
  if (status != QDOT_OK) return status;
  const double *errors = NULL;
  if (qd_model_solver(job->model).verify && !evaluator->balance) {
    qd_verifier *verifier = qd_verifier_create(job->arena, evaluator->session.sim);
    status = qd_verify(verifier, evaluator->t_limit, values, false, job->messages);
    if (status != QDOT_OK) return status;
    errors = verifier->errors;
  }
  job->result = QD_NEW(job->arena, owned_evaluation, 1);
  *job->result = (owned_evaluation){
      {evaluator->t, evaluator->columns, values, .n_columns = evaluator->n_columns}, job->arena, errors};
  qdot_notes notes = evaluator->balance ? qdot_balance_notes(evaluator->balance) : (qdot_notes){0};
  job->result->evaluation.json =
      qd_evaluation_json(job->arena, &job->result->evaluation, errors, job->options, notes);
  return QDOT_OK;
}

qdot_status qdot_eval(const qdot_model *model, const qdot_eval_options *options, qdot_evaluation **evaluation,
                      qdot_messages *messages) {
  eval_job job = {.model = model, .options = options, .messages = messages};
  qdot_status status = qd_arena_construct(&job.arena, messages, evaluate, &job);
  *evaluation = status == QDOT_OK ? &job.result->evaluation : NULL;
  return status;
}

const double *qdot_evaluation_errors(const qdot_evaluation *evaluation) {
  return ((const owned_evaluation *)evaluation)->errors;
}

void qdot_evaluation_free(qdot_evaluation *evaluation) {
  if (evaluation) qd_arena_free(((owned_evaluation *)evaluation)->arena);
}
