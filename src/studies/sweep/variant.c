#include "language/model/model.h"
#include "studies/sweep/sweep.h"

#include <string.h>

typedef struct {
  const qdot_sweep *sweep;
  const double *values;
  bool is_for_one;
  qdot_progress progress;
  qdot_messages *messages;
  qd_arena *arena;
  qd_variant *variant;
} variant_job;

qdot_status qd_sweep_end(const qdot_sweep *sweep, const qdot_model *model, double *t,
                         qdot_messages *messages) {
  const char *end = qd_model_timing(model).end;
  *t = sweep->t == 0 && (sweep->request.until || sweep->by_marks) ? qdot_model_describe(model)->duration
                                                                  : sweep->t;
  if (sweep->t != 0 || !end) return QDOT_OK;
  qdot_status status = qdot_model_quantity(model, end, NULL, "time", t, messages);
  return status == QDOT_OK ? qd_check_end(*t, messages) : status;
}

static bool is_set_in_model(const variant_job *job, int i) {
  return job->is_for_one || job->sweep->routes[i] == QD_SET_IN_MODEL;
}

static qdot_status make_model(const variant_job *job) {
  const qdot_sweep *sweep = job->sweep;
  int *inputs = QD_NEW(job->arena, int, sweep->info.n_varied), count = 0;
  double *values = QD_NEW(job->arena, double, sweep->info.n_varied);
  for (int i = 0; i < sweep->info.n_varied; i++) {
    if (!is_set_in_model(job, i) && sweep->routes[i] == QD_SET_IN_RUN) continue;
    inputs[count] = sweep->design.inputs.at[i];
    values[count++] = is_set_in_model(job, i) ? job->values[i] : sweep->stand_ins[i];
  }
  job->variant->model = sweep->model;
  if (count == 0) return QDOT_OK;
  return qd_model_with_values(job->arena, sweep->model, (qd_changes){count, inputs, values},
                              &job->variant->model, job->messages);
}

static qdot_status compile(const variant_job *job) {
  const qd_variant *first = job->sweep->first_variant;
  if (first && !job->is_for_one && qd_variant_fits(job->sweep, first, job->values)) {
    job->variant->model = first->model;
    job->variant->program = first->program;
    job->variant->code = first->code;
    return QDOT_OK;
  }
  qdot_status status = make_model(job);
  if (status != QDOT_OK || job->sweep->kind != QDOT_SWEEP_RUN) return status;
  QD_TRY(qd_own_program(job->arena, job->variant->model, &job->sweep->request, &job->variant->program,
                        job->messages));
  bool takes_steps = job->sweep->t > 0 || job->sweep->request.until || qd_model_timing(job->sweep->model).end;
  if (!takes_steps || job->sweep->by_marks) return QDOT_OK;
  return qd_batch_compile(job->variant->program, &job->variant->code, job->messages);
}

static qdot_status make_batch(const variant_job *job) {
  const qdot_sweep *sweep = job->sweep;
  qd_variant *variant = job->variant;
  qdot_status status = qd_sweep_end(sweep, variant->model, &variant->t_end, job->messages);
  if (status == QDOT_OK)
    status = qd_resting_start_create(job->arena, variant->model, &variant->rest, job->messages);
  if (status != QDOT_OK) return status;
  variant->n_columns = qdot_program_columns(variant->program, &variant->columns);
  qdot_sim_options options = qdot_sim_defaults();
  options.tolerance = sweep->tolerance;
  options.duration = variant->t_end;
  options.progress = job->progress;
  for (int lane = 0; lane < qd_batch_width(variant->code); lane++) {
    QD_TRY(qd_own_sim(job->arena, variant->program, options, &variant->sims[lane], job->messages));
    qd_sim_warn_at_finish(variant->sims[lane]);
    if (sweep->verify) variant->verifiers[lane] = qd_verifier_create(job->arena, variant->sims[lane]);
  }
  variant->batch = qd_batch_create(job->arena, variant->code, variant->sims, variant->t_end);
  return QDOT_OK;
}

static qdot_status make_balance(const variant_job *job) {
  qd_variant *variant = job->variant;
  qdot_balance_kind kind = job->sweep->kind == QDOT_SWEEP_STEADY ? QDOT_AT_STEADY : QDOT_AT_EQUILIBRIUM;
  QD_TRY(qd_own_balance(job->arena, variant->model, &job->sweep->request, kind, &variant->balance,
                        job->messages));
  variant->n_columns = qdot_balance_columns(variant->balance, &variant->columns);
  return QDOT_OK;
}

static qdot_status make_variant(void *context) {
  variant_job *job = context;
  const qdot_sweep *sweep = job->sweep;
  int n = sweep->info.n_varied;
  qd_variant *variant = job->variant = QD_NEW(job->arena, qd_variant, 1);
  variant->arena = job->arena;
  variant->is_for_one = job->is_for_one;
  variant->values = memcpy(QD_NEW(job->arena, double, n), job->values, (size_t)n * sizeof(double));
  variant->inputs = QD_NEW(job->arena, int, n);
  qdot_status status = compile(job);
  if (status != QDOT_OK) return status;

  for (int i = 0; i < n; i++) {
    variant->inputs[i] = -1;
    if (is_set_in_model(job, i)) continue;
    variant->inputs[i] = qdot_model_find_input(variant->model, sweep->info.variations[i].name, job->messages);
    if (variant->inputs[i] < 0) return QDOT_BAD_MODEL;
  }
  status = sweep->kind == QDOT_SWEEP_RUN ? make_batch(job) : make_balance(job);
  if (status != QDOT_OK || !sweep->first_variant || variant->n_columns == sweep->first_variant->n_columns)
    return status;
  qd_error(job->messages, QD_NOWHERE, "the expressions have other components than in the other runs");
  return QDOT_BAD_MODEL;
}

qdot_status qd_variant_create(const qdot_sweep *sweep, const double *values, bool is_for_one,
                              qdot_progress progress, qd_variant **variant, qdot_messages *messages) {
  variant_job job = {sweep, values, is_for_one, progress, .messages = messages};
  qdot_status status = qd_arena_construct(&job.arena, messages, make_variant, &job);
  *variant = status == QDOT_OK ? job.variant : NULL;
  return status;
}

void qd_variant_free(qd_variant *variant) {
  if (variant) qd_arena_free(variant->arena);
}

bool qd_variant_fits(const qdot_sweep *sweep, const qd_variant *variant, const double *values) {
  for (int i = 0; i < sweep->info.n_varied; i++)
    if (sweep->routes[i] == QD_SET_IN_MODEL && variant->values[i] != values[i]) return false;
  return true;
}
