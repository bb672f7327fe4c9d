// The inside of a sweep. Runs are computed in blocks, each by one worker, on variants of the model.
#pragma once

#include "qdot.h"
#include "runtime/simulate/batch.h"
#include "runtime/simulate/verify.h"
#include "studies/run/session.h"
#include "studies/sweep/design.h"

// How a varied input gets into a run.
typedef enum {
  QD_SET_IN_RUN,
  QD_SET_IN_RUN_AND_MODEL, // it has no value of its own, so the model needs a stand-in to compile
  QD_SET_IN_MODEL,         // structural
} qd_route;

typedef struct qd_worker qd_worker;

struct qdot_sweep {
  qd_arena *arena;
  const qdot_model *model;
  qdot_sweep_info info;
  qd_design design;
  qdot_sweep_kind kind;
  qdot_request request;
  double t, tolerance;
  bool by_marks;
  bool verify;       // each result has its error in a later column
  qd_route *routes;  // [n_varied]
  double *stand_ins; // [n_varied]
  struct qd_variant *first_variant;
  QD_LIST(qd_worker *) workers;
};

// ---- variant.c: the model compiled for one set of structural values ----

typedef struct qd_variant {
  qd_arena *arena;
  double *values;  // [n_varied] that it was made for
  int *inputs;     // [n_varied] in its own model; -1 for those that the model has been given
  bool is_for_one; // run, whose values the model has all been given
  const qdot_model *model;
  qdot_program *program; // NULL unless the sweep runs in time
  const qd_batch_code *code;
  const qdot_column *columns;
  int n_columns;
  double t_end;

  // For one thread.
  qdot_sim *sims[QD_MOST_BATCHED];
  qd_verifier *verifiers[QD_MOST_BATCHED];
  qd_batch *batch;
  qd_resting_start *rest;
  qdot_balance *balance;
} qd_variant;

// It shares the model and the program of the sweep's first variant if that fits.
qdot_status qd_variant_create(const qdot_sweep *sweep, const double *values, bool is_for_one,
                              qdot_progress progress, qd_variant **variant, qdot_messages *messages);
void qd_variant_free(qd_variant *variant);
bool qd_variant_fits(const qdot_sweep *sweep, const qd_variant *variant, const double *values);
// The time at which the runs on a model end, or stop waiting for their condition.
qdot_status qd_sweep_end(const qdot_sweep *sweep, const qdot_model *model, double *t,
                         qdot_messages *messages);

// ---- worker.c ----

enum { QD_LARGEST_BLOCK = 512 };

typedef struct {
  int64_t first;
  int count;
  double *values;   // [count][n_columns]
  bool *failed;     // [count]
  char **messages;  // [count] from malloc, or NULL
  qdot_rows *marks; // [count] in a sweep with rows at marked instants: each run's, from malloc
} qd_block;

qd_worker *qd_worker_create(qd_arena *arena, const qdot_sweep *sweep);
// Fails only for want of memory, or when `keep_going`, which long runs ask now and then, says no.
qdot_status qd_worker_compute(qd_worker *worker, qd_block *block, qdot_progress keep_going);

// ---- fingerprint.c ----

uint64_t qd_sweep_fingerprint(const qdot_sweep *sweep);
