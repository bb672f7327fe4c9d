// A whole run in one call: its rows as they come, then its final state, events and energy ledger.
#ifndef QDOT_RUN_H
#define QDOT_RUN_H

#include "qdot.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct qdot_run qdot_run;

// All zero is the model's own run.
typedef struct {
  double duration;                // 0 for the model's
  double every;                   // the time between rows; 0 for 1/1000 of the duration
  double tolerance;               // 0 for the default
  const char *const *expressions; // columns after those of the trajectory
  int n_expressions;
  double load_seconds; // spent on loading the model, to be counted as set-up
  qdot_progress progress;
} qdot_run_options;

// Takes a row at each multiple of `every`, and one where the run ends. Returning false cancels the run.
typedef struct {
  bool (*take)(void *context, const double *row);
  void *context;
  bool at_steps; // also a row after each step and switch, so that no swing falls between two rows
} qdot_row_sink;

typedef enum {
  QDOT_LEDGER_KINETIC,
  QDOT_LEDGER_POTENTIAL,
  QDOT_LEDGER_TOTAL,
  QDOT_LEDGER_DISSIPATED,
  QDOT_LEDGER_SUPPLIED,
  QDOT_LEDGER_ERROR,
  QDOT_LEDGER_SIZE,
} qdot_ledger_entry;

QDOT_API const char *qdot_ledger_entry_name(qdot_ledger_entry entry); // "kinetic", ...

typedef struct {
  const qdot_column *columns; // t, the rest of the trajectory, then the options' expressions
  int n_columns;
  const char *energy_unit;
  bool native;

  // What qdot_run_solve found. After a failure, `final` is the last row that could be read.
  const double *start, *final;               // [n_columns]; NULL if the run could not start
  const double *start_energy, *final_energy; // [QDOT_LEDGER_SIZE]
  const qdot_event *events;
  int n_events;
  bool complete; // it reached its duration or a `stop` event
  qdot_sim_info sim;
  double setup_seconds, solve_seconds;
} qdot_run_info;

// Compiles the model for the run.
QDOT_API qdot_status qdot_run_create(const qdot_model *model, const qdot_run_options *options, qdot_run **run,
                                     qdot_messages *messages);
QDOT_API void qdot_run_free(qdot_run *run);
// Runs from the start to the end, in memory that does not grow with the rows. `sink` may be NULL.
QDOT_API qdot_status qdot_run_solve(qdot_run *run, const qdot_row_sink *sink, qdot_messages *messages);
QDOT_API const qdot_run_info *qdot_run_describe(const qdot_run *run);
// What `qdot run --json` prints, for a run that has started. It lives as long as the run; NULL when out of
// memory.
QDOT_API const char *qdot_run_json(qdot_run *run);

// ---- Expressions at one instant of a run, or in balance ----

typedef enum {
  QDOT_EVAL_IN_RUN,      // at `t`, or at `until`
  QDOT_EVAL_EQUILIBRIUM, // the one nearest to the start
  QDOT_EVAL_STEADY,      // the steady motion that the start leads to
} qdot_eval_place;

typedef struct {
  const char *const *expressions; // "EXPR" or "EXPR -> UNIT"
  int n_expressions;
  qdot_eval_place place;
  const char *until; // a condition, or NULL
  double t;          // the time; with `until`, how long to wait for it, or 0 for the model's duration
  double tolerance;  // 0 for the default
  qdot_progress progress;
} qdot_eval_options;

typedef struct {
  double t; // 0 in balance
  const qdot_column *columns;
  const double *values;
  int n_columns;
  const char *json; // what `qdot eval --json` prints
} qdot_evaluation;

// A condition that is never met is QDOT_NO_SOLUTION.
QDOT_API qdot_status qdot_eval(const qdot_model *model, const qdot_eval_options *options,
                               qdot_evaluation **evaluation, qdot_messages *messages);
QDOT_API void qdot_evaluation_free(qdot_evaluation *evaluation);

#ifdef __cplusplus
}
#endif

#endif
