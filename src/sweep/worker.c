// Computes blocks of runs on one thread.
#include "base/message.h"
#include "sweep/sweep.h"

#include <math.h>
#include <string.h>

enum { VARIANTS_KEPT = 16 };

struct qd_worker {
  const qdot_sweep *sweep;
  qd_variant *variants[VARIANTS_KEPT];
  int n_variants;
  qdot_messages *messages;
  qdot_progress keep_going;
};

static void release(void *resource) {
  qd_worker *worker = resource;
  for (int i = 0; i < worker->n_variants; i++) qd_variant_free(worker->variants[i]);
  qdot_messages_free(worker->messages);
}

qd_worker *qd_worker_create(qd_arena *arena, const qdot_sweep *sweep) {
  qd_worker *worker = QD_NEW(arena, qd_worker, 1);
  worker->sweep = sweep;
  qd_arena_defer(arena, release, worker);
  worker->messages = qdot_messages_create();
  if (!worker->messages) qd_arena_escape(arena, QDOT_NO_MEMORY);
  return worker;
}

static bool keeps_going(void *context, double fraction) {
  const qd_worker *worker = context;
  return worker->keep_going.report(worker->keep_going.context, fraction);
}

// When all places are taken the newest variant goes, which is the best choice for values that come round.
static qdot_status find_variant(qd_worker *worker, const double *values, qd_variant **variant) {
  for (int i = 0; i < worker->n_variants; i++) {
    *variant = worker->variants[i];
    if (qd_variant_fits(worker->sweep, *variant, values)) return QDOT_OK;
  }
  if (worker->n_variants == VARIANTS_KEPT) qd_variant_free(worker->variants[--worker->n_variants]);
  qdot_status status = qd_variant_create(worker->sweep, values, (qdot_progress){keeps_going, worker}, variant,
                                         worker->messages);
  if (status != QDOT_OK) return status;
  worker->variants[worker->n_variants++] = *variant;
  qdot_messages_clear(worker->messages); // a run's message must not depend on whether it was the first
  return QDOT_OK;
}

static qdot_status solve_balance(const qdot_sweep *sweep, const qd_variant *variant, double *row,
                                 qdot_messages *messages) {
  for (int i = 0; i < sweep->info.n_varied; i++) {
    if (variant->inputs[i] < 0) continue;
    qdot_status status = qdot_balance_set(variant->balance, variant->inputs[i], row[i], messages);
    if (status != QDOT_OK) return status;
  }
  return qdot_balance_solve(variant->balance, row + sweep->info.n_varied, messages);
}

static qdot_status start_run(const qdot_sweep *sweep, const qd_variant *variant, qdot_sim *sim,
                             const double *row, qdot_messages *messages) {
  for (int i = 0; i < sweep->info.n_varied; i++) {
    if (variant->inputs[i] < 0) continue;
    qdot_status status = qdot_sim_set(sim, variant->inputs[i], row[i], messages);
    if (status != QDOT_OK) return status;
  }
  return qdot_sim_start(sim, messages);
}

static qdot_status finish_run(const qdot_sweep *sweep, qdot_sim *sim, double *row, qdot_messages *messages) {
  qdot_sim_info end = qdot_sim_describe(sim);
  if (sweep->request.until && !end.until_met) {
    qd_error(messages, QD_NOWHERE, "the condition was not met by t = %g", end.t);
    return QDOT_NO_SOLUTION;
  }
  if (end.t > 0) qdot_sim_finish(sim, messages);
  return qdot_sim_read(sim, row + sweep->info.n_varied, messages);
}

static qdot_status simulate(const qdot_sweep *sweep, const qd_variant *variant, double *row,
                            qdot_messages *messages) {
  qdot_status status = start_run(sweep, variant, variant->sim, row, messages);
  if (status == QDOT_OK && variant->t_end > 0)
    status = qdot_sim_advance(variant->sim, variant->t_end, messages);
  return status == QDOT_OK ? finish_run(sweep, variant->sim, row, messages) : status;
}

static const char *first_message(const qdot_messages *messages, qdot_severity severity) {
  for (int i = 0; i < qdot_messages_count(messages); i++)
    if (qdot_messages_at(messages, i)->severity == severity) return qdot_messages_at(messages, i)->text;
  return severity == QDOT_ERROR ? "failed" : NULL;
}

static double *row_of(const qdot_sweep *sweep, const qd_block *block, int index) {
  return block->values + (size_t)index * (size_t)sweep->info.n_columns;
}

// Enters how a run ended, and clears its messages. Returns what must end the whole sweep.
static qdot_status record(const qdot_sweep *sweep, qd_block *block, int index, qdot_status status,
                          qdot_messages *messages) {
  bool failed = block->failed[index] = status != QDOT_OK;
  for (int i = sweep->info.n_varied; failed && i < sweep->info.n_columns; i++)
    row_of(sweep, block, index)[i] = NAN;
  const char *text = first_message(messages, failed ? QDOT_ERROR : QDOT_WARNING);
  block->messages[index] = text ? strdup(text) : NULL;
  qdot_messages_clear(messages);
  if (text && !block->messages[index]) return QDOT_NO_MEMORY;
  return status == QDOT_NO_MEMORY || status == QDOT_CANCELLED ? status : QDOT_OK;
}

static qdot_status compute_run(qd_worker *worker, qd_block *block, int index) {
  const qdot_sweep *sweep = worker->sweep;
  double *row = row_of(sweep, block, index);
  qd_variant *variant = NULL;
  qdot_status status = find_variant(worker, row, &variant);
  if (status == QDOT_OK)
    status = (variant->balance ? solve_balance : simulate)(sweep, variant, row, worker->messages);
  return record(sweep, block, index, status, worker->messages);
}

qdot_status qd_worker_compute(qd_worker *worker, qd_block *block, qdot_progress keep_going) {
  worker->keep_going = keep_going;
  for (int i = 0; i < block->count; i++)
    qd_design_inputs(&worker->sweep->design, block->first + i, row_of(worker->sweep, block, i));
  qdot_status status = QDOT_OK;
  for (int i = 0; i < block->count && status == QDOT_OK; i++)
    status = keeps_going(worker, 0) ? compute_run(worker, block, i) : QDOT_CANCELLED;
  return status;
}
