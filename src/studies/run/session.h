// Programs, sims and balances that an arena owns.
#pragma once

#include "core/base/arena.h"

qdot_status qd_own_program(qd_arena *arena, const qdot_model *model, const qdot_request *request,
                           qdot_program **program, qdot_messages *messages);
// A tolerance of 0 in the options means the default.
qdot_status qd_own_sim(qd_arena *arena, const qdot_program *program, qdot_sim_options options, qdot_sim **sim,
                       qdot_messages *messages);
qdot_status qd_own_balance(qd_arena *arena, const qdot_model *model, const qdot_request *request,
                           qdot_balance_kind kind, qdot_balance **balance, qdot_messages *messages);

typedef struct {
  qdot_program *program;
  qdot_sim *sim;
  const qdot_column *columns;
  int n_columns;
} qd_session;

qdot_status qd_session_open(qd_arena *arena, const qdot_model *model, const qdot_request *request,
                            qdot_sim_options options, qd_session *session, qdot_messages *messages);

// Reports an end of a run that is negative or not finite.
qdot_status qd_check_end(double t, qdot_messages *messages);

// The time that the model's timing skips, or 0. It must come before the `end`.
qdot_status qd_skipped_time(const qdot_model *model, double end, double *skip, qdot_messages *messages);

// Moves a sim's start to the nearest equilibrium, if the model's timing asks for that. If not it is NULL,
// which the other calls accept.
typedef struct qd_resting_start qd_resting_start;

qdot_status qd_resting_start_create(qd_arena *arena, const qdot_model *model, qd_resting_start **rest,
                                    qdot_messages *messages);
qdot_status qd_resting_start_set(qd_resting_start *rest, int input, double value, qdot_messages *messages);
qdot_status qd_resting_start_apply(qd_resting_start *rest, qdot_sim *sim, qdot_messages *messages);
