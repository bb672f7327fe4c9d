// Sweeps: the same expressions from many runs of a model, over grids, random samples or given cases.
//
// Runs are numbered from 0, and a run's row depends on its number alone: not on the threads, nor on which
// other runs are computed with it. So a sweep may be computed in parts, in any order and in other processes.
#ifndef QDOT_SWEEP_H
#define QDOT_SWEEP_H

#include "qdot.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
  QDOT_VARY_GRID,    // `count` values, evenly spaced from a to b
  QDOT_VARY_LIST,    // the `count` given values, as an axis of the grid
  QDOT_VARY_CASES,   // the `count` given values, one for each case; all of this kind go in step
  QDOT_VARY_UNIFORM, // random, from a to b
  QDOT_VARY_NORMAL,  // random, with the mean a and the standard deviation b
} qdot_variation_kind;

typedef struct {
  const char *name; // a parameter or a start value
  qdot_variation_kind kind;
  double a, b;
  int64_t count;
  const double *values;
} qdot_variation;

typedef enum { QDOT_SWEEP_RUN, QDOT_SWEEP_EQUILIBRIUM, QDOT_SWEEP_STEADY } qdot_sweep_kind;

// The runs are every combination of a case, a point of the grid and a random sample, in this order; the last
// axis runs fastest. Each case and point gets the same samples.
typedef struct {
  const char *const *expressions; // "EXPR" or "EXPR -> UNIT"
  int n_expressions;
  const qdot_variation *variations;
  int n_variations;
  const char *cases; // a data file with a case in each row and an input in each column, or NULL
  int64_t samples;   // with random variations
  uint64_t seed;

  qdot_sweep_kind kind;
  const char *until; // a condition, or NULL
  double t;          // the time; with `until`, how long to wait for it, or 0 for the model's duration
  double tolerance;  // 0 for the default
} qdot_sweep_options;

typedef struct {
  int64_t n_runs;
  int n_varied, n_columns;
  const qdot_column *columns;       // the varied inputs, whose `expression` is -1, then the expressions
  const qdot_variation *variations; // [n_varied], those of the file of cases first
  uint64_t fingerprint;             // of all that decides the rows
} qdot_sweep_info;

typedef struct {
  int64_t run;
  const double *values; // [n_columns]; the expressions of a failed run are NAN
  bool failed;
  const char *message; // why it failed, or else its first warning, or NULL
} qdot_sweep_row;

// Both callbacks are made on the calling thread. Rows come in order; returning false cancels the call.
typedef struct {
  bool (*take)(void *context, const qdot_sweep_row *row);
  void *context;
  int threads; // 0 for OpenMP's default, which is every core
  qdot_progress progress;
} qdot_sweep_sink;

// It belongs to one thread at a time, and must be freed before its model.
typedef struct qdot_sweep qdot_sweep;

// Copies the options, and compiles the model.
QDOT_API qdot_status qdot_sweep_create(const qdot_model *model, const qdot_sweep_options *options,
                                       qdot_sweep **sweep, qdot_messages *messages);
QDOT_API void qdot_sweep_free(qdot_sweep *sweep);
QDOT_API const qdot_sweep_info *qdot_sweep_describe(const qdot_sweep *sweep);
// The [n_varied] inputs of a run.
QDOT_API void qdot_sweep_inputs(const qdot_sweep *sweep, int64_t run, double *values);
// Computes `count` runs from `first` on, in memory that does not grow with them. A run that fails is a row
// like any other, and no error.
QDOT_API qdot_status qdot_sweep_run(qdot_sweep *sweep, int64_t first, int64_t count,
                                    const qdot_sweep_sink *sink, qdot_messages *messages);

// ---- Statistics of a sweep's rows ----

enum { QDOT_N_QUANTILES = 5 };

typedef struct {
  double mean, sd, min, max;          // sd takes the variance over n - 1, and is NAN for a single run
  double quantiles[QDOT_N_QUANTILES]; // at the summary's levels
} qdot_statistics;

typedef struct {
  int64_t n_runs, n_failed;
  const double *levels; // 0.05, 0.25, 0.5, 0.75, 0.95
  // Each quantile is the true one of a level that is at most this far from its own; 0 if they are exact.
  double rank_error;
  const qdot_statistics *columns; // [n_columns], over the runs that did not fail; NAN if there is none
} qdot_summary_info;

// It must be freed before its sweep. Its memory grows with the logarithm of the number of rows.
typedef struct qdot_summary qdot_summary;

QDOT_API qdot_status qdot_summary_create(const qdot_sweep *sweep, qdot_summary **summary,
                                         qdot_messages *messages);
QDOT_API void qdot_summary_free(qdot_summary *summary);
// Takes no more rows than the sweep has.
QDOT_API void qdot_summary_add(qdot_summary *summary, const qdot_sweep_row *row);
// Of the rows so far; valid until the next call on the summary.
QDOT_API const qdot_summary_info *qdot_summary_describe(qdot_summary *summary);
// What `qdot sweep --summary --json` prints, to release with free(); NULL when out of memory.
QDOT_API char *qdot_summary_json(qdot_summary *summary);

#ifdef __cplusplus
}
#endif

#endif
