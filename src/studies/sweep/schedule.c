// Shares the runs out among threads, and hands their rows over in order.
//
// Each thread takes the next block of runs as soon as it is free, into a ring of slots. The calling thread
// computes too, and between its blocks passes on those that are next in order. The ring bounds the memory.
#include "core/base/message.h"
#include "core/platform/clock.h"
#include "core/platform/threads.h"
#include "studies/sweep/sweep.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

static const double block_seconds = 0.01; // long enough to keep lanes full, short enough to share evenly
static const double report_seconds = 0.005;

enum {
  SLOTS_PER_THREAD = 8,
  SMALLEST_BLOCK = 8,
  MOST_BLOCK_VALUES = 1 << 15,
};

typedef struct {
  qd_block block;
  bool done;
} slot;

typedef struct {
  qdot_sweep *sweep;
  const qdot_sweep_sink *sink;
  qd_arena *arena;
  int n_threads;
  int64_t first, end;
  slot *ring;
  int n_slots, capacity;
  double next_report;         // the caller's
  _Atomic qdot_status status; // the first reason to stop
  _Atomic int64_t runs_done;

  qd_monitor monitor; // of all below, and of the slots' `done`
  int n_joined, block_size;
  int64_t next_run, blocks_taken, blocks_passed;
} schedule;

static void stop(schedule *s, qdot_status status) {
  qdot_status going = QDOT_OK;
  atomic_compare_exchange_strong(&s->status, &going, status);
}

static bool keep_going(void *context, double fraction_of_run) {
  (void)fraction_of_run;
  const schedule *s = context;
  return s->status == QDOT_OK;
}

// For the calling thread, which also reports progress now and then.
static bool report_and_keep_going(void *context, double fraction_of_run) {
  schedule *s = context;
  const qdot_progress *progress = &s->sink->progress;
  if (progress->report && qd_clock() >= s->next_report) {
    if (!progress->report(progress->context, (double)s->runs_done / (double)(s->end - s->first)))
      stop(s, QDOT_CANCELLED);
    s->next_report = qd_clock() + report_seconds;
  }
  return keep_going(s, fraction_of_run);
}

static void forget_messages(qd_block *block) {
  for (int i = 0; i < block->count; i++) {
    free(block->messages[i]);
    block->messages[i] = NULL;
    qdot_rows_free(&block->marks[i]);
  }
}

// A run with marks gives those, the first with its warning, and then a row if it has failed.
static bool hand_over(const schedule *s, qdot_sweep_row row, const qdot_rows *marks) {
  bool goes_on = true;
  for (int64_t k = 0; k < marks->count && goes_on; k++)
    goes_on =
        s->sink->take(s->sink->context, &(qdot_sweep_row){row.run, marks->values + k * marks->n_columns,
                                                          false, k == 0 && !row.failed ? row.message : NULL});
  return goes_on && ((s->sweep->by_marks && !row.failed) || s->sink->take(s->sink->context, &row));
}

// These three are called with the lock held, and let go of it while they work or wait.

static void pass_on(schedule *s, slot *next) {
  qd_monitor_leave(&s->monitor);
  qd_block *block = &next->block;
  for (int i = 0; i < block->count; i++) {
    qdot_sweep_row row = {block->first + i, block->values + (size_t)i * (size_t)s->sweep->info.n_columns,
                          block->failed[i], block->messages[i]};
    if (hand_over(s, row, &block->marks[i])) continue;
    stop(s, QDOT_CANCELLED);
    break;
  }
  forget_messages(block);
  qd_monitor_enter(&s->monitor);
  next->done = false;
  s->blocks_passed++;
}

static void compute_next_block(schedule *s, qd_worker *worker, qdot_progress progress) {
  slot *own = &s->ring[s->blocks_taken++ % s->n_slots];
  // Blocks shrink towards the end, so that the threads finish together.
  double left = (double)(s->end - s->next_run);
  double share = fmin(fmax(left / (2 * s->n_threads), SMALLEST_BLOCK), ceil(left / s->n_threads));
  own->block.first = s->next_run;
  own->block.count = (int)fmin(fmin(s->block_size, s->capacity), share);
  s->next_run += own->block.count;
  qd_monitor_leave(&s->monitor);

  double start = qd_clock();
  qdot_status status = qd_worker_compute(worker, &own->block, progress);
  double fitting = own->block.count * block_seconds / (qd_clock() - start + 1e-9);
  if (status != QDOT_OK) stop(s, status);
  s->runs_done += own->block.count;

  qd_monitor_enter(&s->monitor);
  own->done = status == QDOT_OK;
  s->block_size = (int)fmax(fmin(fitting, QD_LARGEST_BLOCK), SMALLEST_BLOCK);
}

static void wait_for_change(schedule *s, qdot_progress progress) {
  qd_monitor_wait(&s->monitor, report_seconds);
  qd_monitor_leave(&s->monitor);
  progress.report(s, 0);
  qd_monitor_enter(&s->monitor);
}

static void work(void *context, bool is_caller) {
  schedule *s = context;
  qdot_progress progress = {is_caller ? report_and_keep_going : keep_going, s};
  qd_monitor_enter(&s->monitor);
  qd_worker *worker = s->sweep->workers.at[s->n_joined++];
  while (s->status == QDOT_OK &&
         (s->next_run < s->end || (is_caller && s->blocks_passed < s->blocks_taken))) {
    slot *next = &s->ring[s->blocks_passed % s->n_slots];
    if (is_caller && next->done) {
      pass_on(s, next);
    } else if (s->next_run < s->end && s->blocks_taken - s->blocks_passed < s->n_slots) {
      compute_next_block(s, worker, progress);
    } else {
      wait_for_change(s, progress);
      continue;
    }
    qd_monitor_notify(&s->monitor);
  }
  qd_monitor_leave(&s->monitor);
}

static qdot_status allocate(void *context) {
  schedule *s = context;
  qdot_sweep *sweep = s->sweep;
  while (sweep->workers.count < s->n_threads)
    QD_PUSH(sweep->arena, sweep->workers, qd_worker_create(sweep->arena, sweep));
  s->arena = qd_arena_child(sweep->arena);
  s->n_slots = s->n_threads == 1 ? 1 : SLOTS_PER_THREAD * s->n_threads;
  s->capacity = (int)fmin(QD_LARGEST_BLOCK, ceil((double)MOST_BLOCK_VALUES / sweep->info.n_columns));
  s->ring = QD_NEW(s->arena, slot, s->n_slots);
  for (int i = 0; i < s->n_slots; i++)
    s->ring[i].block = (qd_block){.values = QD_NEW(s->arena, double, s->capacity * sweep->info.n_columns),
                                  .failed = QD_NEW(s->arena, bool, s->capacity),
                                  .messages = QD_NEW(s->arena, char *, s->capacity),
                                  .marks = QD_NEW(s->arena, qdot_rows, s->capacity)};
  return QDOT_OK;
}

static qdot_status run_threads(schedule *s) {
  qd_monitor_create(&s->monitor);
  qd_threads_run(s->n_threads, work, s);
  qd_monitor_free(&s->monitor);
  for (int i = 0; i < s->n_slots; i++) forget_messages(&s->ring[i].block);
  return s->status;
}

qdot_status qdot_sweep_run(qdot_sweep *sweep, int64_t first, int64_t count, const qdot_sweep_sink *sink,
                           qdot_messages *messages) {
  if (first < 0 || count < 0 || count > sweep->info.n_runs - first) {
    qd_error(messages, QD_NOWHERE, "the sweep has only the runs 0 to %lld",
             (long long)sweep->info.n_runs - 1);
    return QDOT_BAD_ARGUMENT;
  }
  if (sink->threads < 0 || sink->threads > QD_MOST_THREADS) {
    qd_error(messages, QD_NOWHERE, "a sweep takes from 1 to %d threads, not %d", QD_MOST_THREADS,
             sink->threads);
    return QDOT_BAD_ARGUMENT;
  }
  if (count == 0) return QDOT_OK;
  schedule s = {.sweep = sweep,
                .sink = sink,
                .n_threads = qd_threads_available(sink->threads),
                .first = first,
                .end = first + count,
                .next_run = first,
                .block_size = SMALLEST_BLOCK};
  if (s.n_threads > count) s.n_threads = (int)count;
  qdot_status status = qd_arena_try(sweep->arena, messages, allocate, &s);
  if (status == QDOT_OK) status = run_threads(&s);
  if (status == QDOT_NO_MEMORY) qd_error(messages, QD_NOWHERE, "out of memory");
  qd_arena_free(s.arena);
  return status;
}
