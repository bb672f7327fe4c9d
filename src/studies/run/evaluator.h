// Expressions at one instant of a run or in balance, compiled once and read for any number of inputs.
#pragma once

#include "studies/run/session.h"

typedef struct {
  const qdot_column *columns;
  int n_columns;
  double t;        // of the latest reading
  double t_limit;  // how long it could have gone on
  bool has_missed; // it failed only in that `until` never came

  qd_arena *arena;
  const qdot_model *model;
  qdot_eval_options options;
  qd_session session;     // in a run
  qd_resting_start *rest; // if it starts from equilibrium
  qdot_balance *balance;  // else
  double *params;
  int n_changed, *changed; // the inputs that have been set
  double *values;
} qd_evaluator;

qdot_status qd_evaluator_create(qd_arena *arena, const qdot_model *model, const qdot_eval_options *options,
                                qd_evaluator **evaluator, qdot_messages *messages);
// These two never escape.
qdot_status qd_evaluator_set(qd_evaluator *evaluator, int input, double value, qdot_messages *messages);
qdot_status qd_evaluator_read(qd_evaluator *evaluator, double *row, qdot_messages *messages);
