// An inverse problem: the inputs for which a model's results meet conditions, or make an objective least.
// A trial is one evaluation of the model, which is compiled once. Unknowns and conditions are in SI.
#pragma once

#include "core/base/text.h"
#include "studies/run/evaluator.h"

enum { QD_MOST_SOUGHT = 32, QD_MOST_CONDITIONS = 64 };

// How far the search for an unknown without a range goes from its guess, in units of its scale.
static const double qd_farthest = 1e6;

typedef struct {
  const char *name, *unit; // the unit that it is shown in
  double factor;           // that unit, in SI
  int input;
  bool has_range;
  double low, high; // infinite without a range
  double guess;
  double scale; // a large change: the width of the range, else the size of the guess, else 1
} qd_sought;

typedef enum { QD_IS_EQUAL, QD_IS_AT_LEAST, QD_IS_ABOVE, QD_IS_TRUE } qd_relation;

// One comparison of a condition. Its margin is zero, or positive, where it holds.
typedef struct {
  qd_relation relation;
  const char *text;
  int column;   // of its left side, which the right one follows; or of its truth
  double sign;  // the margin is this times left - right
  double scale; // the size of its sides in the first valid trial
} qd_goal;

typedef QD_LIST(double) qd_numbers;

typedef struct {
  qd_arena *arena;
  qdot_messages *messages;
  qdot_solve_options options;
  const qdot_model *model; // with a value for each unknown
  int n;
  qd_sought sought[QD_MOST_SOUGHT];
  double steps[QD_MOST_SOUGHT]; // of the sequence of starts
  QD_LIST(qd_goal) goals;
  int n_equalities;
  int objective;    // its column, or -1
  int n_results;    // the leading columns, which are those of the options' expressions
  double precision; // the relative error that a trial's results may have

  qd_evaluator *evaluator;
  double *row; // of the latest trial
  int64_t n_trials, n_valid, n_abandoned;
  int64_t reports, most_reports; // of progress within a trial, which measure its work
  qdot_status failure;           // that ends the search

  // The valid trial that came nearest to meeting the goals.
  double nearest[QD_MOST_SOUGHT], nearest_miss;
  bool has_varied; // two valid trials have differed in a goal or the objective
  double *first_row;
} qd_inverse;

// ---- question.c ----

// Reads the options, and compiles the model.
qdot_status qd_inverse_open(qd_inverse *p, const qdot_model *model);

// ---- solve.c ----

// A value of the j-th unknown, in the unit that it is shown in.
const char *qd_sought_text(const qd_inverse *p, int j, double value);

// ---- trial.c ----

bool qd_trial_progress(void *inverse, double fraction);
// False if x is outside: the run fails, or never meets its `until`. `messages` may be NULL.
qdot_status qd_trial_run(qd_inverse *p, const double *x, qdot_messages *messages);
static inline bool qd_try(qd_inverse *p, const double *x) { return qd_trial_run(p, x, NULL) == QDOT_OK; }

// These are of the latest trial.
double qd_margin(const qd_inverse *p, const qd_goal *goal);
double qd_cost(const qd_inverse *p); // the objective, turned so that less is better
bool qd_meets_inequalities(const qd_inverse *p);
double qd_miss(const qd_inverse *p); // the sum of what the goals fall short by, each over its scale

// The point of a seeded, evenly spread sequence: within the ranges, and else around the guesses.
void qd_spread_point(const qd_inverse *p, int index, double *x);

// ---- The searches. Each leaves its answer in x. ----

typedef enum { QD_FOUND, QD_NOT_FOUND, QD_UNBOUNDED } qd_search_end;

// line.c: one unknown. `others` gets the further roots in its range.
qd_search_end qd_search_line(qd_inverse *p, double *x, qd_numbers *others);
// equations.c: several unknowns, and as many equalities.
qd_search_end qd_search_root(qd_inverse *p, double *x);
// optimum.c: several unknowns and an objective.
qd_search_end qd_search_optimum(qd_inverse *p, double *x);
