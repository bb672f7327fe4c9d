// Computes blocks of runs on one thread.
#include "core/base/message.h"
#include "language/model/model.h"
#include "runtime/simulate/resume.h"
#include "runtime/simulate/sim.h"
#include "studies/run/rows.h"
#include "studies/sweep/sweep.h"

#include <math.h>
#include <string.h>

enum { VARIANTS_KEPT = 16 };

struct qd_worker {
  const qdot_sweep *sweep;
  qd_variant *variants[VARIANTS_KEPT];
  int n_variants;
  qdot_progress keep_going;
  qdot_messages *messages[QD_MOST_BATCHED]; // of the run in each lane

  qd_block *block;
  enum { WAITING, NEEDS_OWN_LAYOUT, TAKEN } stages[QD_LARGEST_BLOCK];
  qdot_status status; // what ends the whole block
};

static void release(void *resource) {
  qd_worker *worker = resource;
  for (int i = 0; i < worker->n_variants; i++) qd_variant_free(worker->variants[i]);
  for (int lane = 0; lane < QD_MOST_BATCHED; lane++) qdot_messages_free(worker->messages[lane]);
}

qd_worker *qd_worker_create(qd_arena *arena, const qdot_sweep *sweep) {
  qd_worker *worker = QD_NEW(arena, qd_worker, 1);
  worker->sweep = sweep;
  qd_arena_defer(arena, release, worker);
  for (int lane = 0; lane < QD_MOST_BATCHED; lane++) {
    worker->messages[lane] = qdot_messages_create();
    if (!worker->messages[lane]) qd_arena_escape(arena, QDOT_NO_MEMORY);
  }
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
  qdot_status status = qd_variant_create(worker->sweep, values, false, (qdot_progress){keeps_going, worker},
                                         variant, worker->messages[0]);
  if (status != QDOT_OK) return status;
  worker->variants[worker->n_variants++] = *variant;
  qdot_messages_clear(worker->messages[0]); // a run's message must not depend on whether it was the first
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
    qdot_status status = qd_sim_set(sim, variant->inputs[i], row[i], messages);
    if (status == QDOT_OK) status = qd_resting_start_set(variant->rest, variant->inputs[i], row[i], messages);
    if (status != QDOT_OK) return status;
  }
  qdot_status status = qd_resting_start_apply(variant->rest, sim, messages);
  return status == QDOT_OK ? qdot_sim_start(sim, messages) : status;
}

static qdot_status finish_run(const qdot_sweep *sweep, const qd_variant *variant, int lane, double *row,
                              qdot_messages *messages) {
  qdot_sim *sim = variant->sims[lane];
  double *results = row + sweep->info.n_varied;
  qdot_sim_info end = qdot_sim_describe(sim);
  if (sweep->request.until && !end.until_met) {
    qd_error(messages, QD_NOWHERE, "the condition was not met by t = %g", end.t);
    return QDOT_NO_SOLUTION;
  }
  if (end.t > 0) qdot_sim_finish(sim, messages);
  qdot_status status = qdot_sim_read(sim, results, messages);
  if (status != QDOT_OK || !sweep->verify) return status;
  status = qd_verify(variant->verifiers[lane], variant->t_end, results, false, messages);
  memcpy(results + variant->n_columns, variant->verifiers[lane]->errors,
         (size_t)variant->n_columns * sizeof *results);
  return status;
}

static const char *first_message(const qdot_messages *messages, qdot_severity severity) {
  for (int i = 0; i < qdot_messages_count(messages); i++)
    if (qdot_messages_at(messages, i)->severity == severity) return qdot_messages_at(messages, i)->text;
  return severity == QDOT_ERROR ? "failed" : NULL;
}

static double *row_of(const qd_worker *worker, int index) {
  return worker->block->values + (size_t)index * (size_t)worker->sweep->info.n_columns;
}

// Enters how a run ended, and clears its messages.
static void record(qd_worker *worker, int index, qdot_status status, qdot_messages *messages) {
  const qdot_sweep_info *info = &worker->sweep->info;
  qd_block *block = worker->block;
  bool failed = block->failed[index] = status != QDOT_OK;
  for (int i = info->n_varied; failed && i < info->n_columns; i++) row_of(worker, index)[i] = NAN;
  const char *text = first_message(messages, failed ? QDOT_ERROR : QDOT_WARNING);
  block->messages[index] = text ? strdup(text) : NULL;
  qdot_messages_clear(messages);
  if (text && !block->messages[index]) status = QDOT_NO_MEMORY;
  if (status == QDOT_NO_MEMORY || status == QDOT_CANCELLED) worker->status = status;
}

// Takes the next run from *index on that is for this variant. False if there is none.
static bool take_run(qd_worker *worker, const qd_variant *variant, int *index) {
  if (worker->status == QDOT_OK && !keeps_going(worker, 0)) worker->status = QDOT_CANCELLED;
  if (variant->is_for_one) {
    bool is_left = worker->status == QDOT_OK && worker->stages[*index] != TAKEN;
    worker->stages[*index] = TAKEN;
    return is_left;
  }
  for (; *index < worker->block->count && worker->status == QDOT_OK; ++*index) {
    qd_changes changes = {worker->sweep->info.n_varied, variant->inputs, row_of(worker, *index)};
    if (worker->stages[*index] != WAITING || !qd_variant_fits(worker->sweep, variant, changes.values))
      continue;
    worker->stages[*index] = qd_model_keeps_layout(variant->model, changes) ? TAKEN : NEEDS_OWN_LAYOUT;
    if (worker->stages[*index] == TAKEN) return true;
  }
  return false;
}

static void balance_all(qd_worker *worker, const qd_variant *variant, int index) {
  qdot_messages *messages = worker->messages[0];
  while (take_run(worker, variant, &index))
    record(worker, index, solve_balance(worker->sweep, variant, row_of(worker, index), messages), messages);
}

// Starts the next run that can be started in a lane, and returns its index.
static int fill_lane(qd_worker *worker, const qd_variant *variant, int lane, int *index) {
  qdot_messages *messages = worker->messages[lane];
  while (take_run(worker, variant, index)) {
    qdot_status status =
        start_run(worker->sweep, variant, variant->sims[lane], row_of(worker, *index), messages);
    if (status == QDOT_OK) {
      qd_batch_add(variant->batch, lane);
      break;
    }
    record(worker, *index, status, messages);
  }
  return *index;
}

static void simulate_all(qd_worker *worker, const qd_variant *variant, int index) {
  int in_lane[QD_MOST_BATCHED];
  for (int lane = 0; lane < qd_batch_width(variant->code); lane++)
    in_lane[lane] = fill_lane(worker, variant, lane, &index);
  qdot_status status = QDOT_OK;
  for (int lane; (lane = qd_batch_advance(variant->batch, &status)) >= 0;) {
    qdot_messages *messages = worker->messages[lane];
    if (status == QDOT_OK)
      status = finish_run(worker->sweep, variant, lane, row_of(worker, in_lane[lane]), messages);
    record(worker, in_lane[lane], status, messages);
    in_lane[lane] = fill_lane(worker, variant, lane, &index);
  }
}

// The row has the run's inputs, and gets the results of each instant in turn.
static qdot_status gather_marks(const qdot_sweep *sweep, const qd_variant *variant, double *row,
                                qdot_rows *marks, qdot_messages *messages) {
  qdot_sim *sim = variant->sims[0];
  sim->pauses = true;
  marks->n_columns = sweep->info.n_columns;
  QD_TRY(start_run(sweep, variant, sim, row, messages));
  for (bool is_marked = true; is_marked;) {
    QD_TRY(qd_sim_advance_to_mark(sim, variant->t_end, &is_marked, messages));
    if (is_marked) QD_TRY(qdot_sim_read(sim, row + sweep->info.n_varied, messages));
    if (is_marked && !qd_rows_add(marks, row)) return QDOT_NO_MEMORY;
  }
  return finish_run(sweep, variant, 0, row, messages);
}

static void mark_all(qd_worker *worker, const qd_variant *variant, int index) {
  qdot_messages *messages = worker->messages[0];
  while (take_run(worker, variant, &index))
    record(
        worker, index,
        gather_marks(worker->sweep, variant, row_of(worker, index), &worker->block->marks[index], messages),
        messages);
}

// Computes a run, and the later ones that its variant serves too.
static void compute_from(qd_worker *worker, int index) {
  const double *values = row_of(worker, index);
  bool is_for_one = worker->stages[index] == NEEDS_OWN_LAYOUT;
  qd_variant *variant = NULL;
  qdot_status status =
      is_for_one ? qd_variant_create(worker->sweep, values, true, (qdot_progress){keeps_going, worker},
                                     &variant, worker->messages[0])
                 : find_variant(worker, values, &variant);
  if (status != QDOT_OK) {
    record(worker, index, status, worker->messages[0]);
    worker->stages[index] = TAKEN;
    return;
  }
  (variant->balance          ? balance_all
   : worker->sweep->by_marks ? mark_all
                             : simulate_all)(worker, variant, index);
  if (is_for_one) qd_variant_free(variant);
}

qdot_status qd_worker_compute(qd_worker *worker, qd_block *block, qdot_progress keep_going) {
  worker->keep_going = keep_going;
  worker->block = block;
  worker->status = QDOT_OK;
  for (int i = 0; i < block->count; i++) {
    qd_design_inputs(&worker->sweep->design, block->first + i, row_of(worker, i));
    worker->stages[i] = WAITING;
  }
  for (int i = 0; i < block->count; i++)
    while (worker->stages[i] != TAKEN && worker->status == QDOT_OK) {
      compute_from(worker, i);
      if (!keeps_going(worker, 0)) return QDOT_CANCELLED;
    }
  return worker->status;
}
