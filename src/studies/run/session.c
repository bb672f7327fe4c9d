#include "studies/run/session.h"
#include "runtime/simulate/sim.h"

#include "studies/balance/evaluate.h"

#include <math.h>

static void free_program(void *program) { qdot_program_free(program); }
static void free_sim(void *sim) { qdot_sim_free(sim); }
static void free_balance(void *balance) { qdot_balance_free(balance); }

qdot_status qd_own_program(qd_arena *arena, const qdot_model *model, const qdot_request *request,
                           qdot_program **program, qdot_messages *messages) {
  QD_TRY(qdot_program_create(model, request, program, messages));
  qd_arena_defer(arena, free_program, *program);
  return QDOT_OK;
}

qdot_status qd_own_sim(qd_arena *arena, const qdot_program *program, qdot_sim_options options, qdot_sim **sim,
                       qdot_messages *messages) {
  if (options.tolerance == 0) options.tolerance = qdot_sim_defaults().tolerance;
  QD_TRY(qdot_sim_create(program, &options, sim, messages));
  qd_arena_defer(arena, free_sim, *sim);
  return QDOT_OK;
}

qdot_status qd_own_balance(qd_arena *arena, const qdot_model *model, const qdot_request *request,
                           qdot_balance_kind kind, qdot_balance **balance, qdot_messages *messages) {
  QD_TRY(qdot_balance_create(model, request, kind, balance, messages));
  qd_arena_defer(arena, free_balance, *balance);
  return QDOT_OK;
}

qdot_status qd_session_open(qd_arena *arena, const qdot_model *model, const qdot_request *request,
                            qdot_sim_options options, qd_session *session, qdot_messages *messages) {
  QD_TRY(qd_own_program(arena, model, request, &session->program, messages));
  session->n_columns = qdot_program_columns(session->program, &session->columns);
  return qd_own_sim(arena, session->program, options, &session->sim, messages);
}

qdot_status qd_check_end(double t, qdot_messages *messages) {
  if (t >= 0 && isfinite(t)) return QDOT_OK;
  qd_error(messages, QD_NOWHERE, "a run starts at t = 0, and cannot end at t = %g", t);
  return QDOT_BAD_ARGUMENT;
}

qdot_status qd_skipped_time(const qdot_model *model, double end, double *skip, qdot_messages *messages) {
  const char *text = qd_model_timing(model).skip;
  *skip = 0;
  qdot_status status = text ? qdot_model_quantity(model, text, NULL, "--skip", skip, messages) : QDOT_OK;
  if (!text || status != QDOT_OK || (*skip >= 0 && *skip < end)) return status;
  qd_error(messages, QD_NOWHERE, "the time to skip, %g, must lie between 0 and the end of the run, %g", *skip,
           end);
  return QDOT_BAD_ARGUMENT;
}

struct qd_resting_start {
  qdot_balance *balance;
  qd_ints inputs; // the coordinates and states
  double *values;
};

qdot_status qd_resting_start_create(qd_arena *arena, const qdot_model *model, qd_resting_start **rest,
                                    qdot_messages *messages) {
  *rest = NULL;
  if (!qd_model_timing(model).from_equilibrium) return QDOT_OK;
  const qdot_model_info *info = qdot_model_describe(model);
  qd_resting_start *r = *rest = QD_NEW(arena, qd_resting_start, 1);
  for (int i = 0; i < info->n_inputs; i++)
    if (info->inputs[i].kind == QDOT_COORDINATE || info->inputs[i].kind == QDOT_STATE)
      QD_PUSH(arena, r->inputs, i);
  r->values = QD_NEW(arena, double, r->inputs.count);
  return qd_own_balance(arena, model, NULL, QDOT_AT_EQUILIBRIUM, &r->balance, messages);
}

qdot_status qd_resting_start_set(qd_resting_start *rest, int input, double value, qdot_messages *messages) {
  return rest ? qdot_balance_set(rest->balance, input, value, messages) : QDOT_OK;
}

qdot_status qd_resting_start_apply(qd_resting_start *rest, qdot_sim *sim, qdot_messages *messages) {
  if (!rest) return QDOT_OK;
  qdot_status status = qd_balance_rest(rest->balance, rest->values, messages);
  for (int i = 0; i < rest->inputs.count && status == QDOT_OK; i++)
    status = qd_sim_set(sim, rest->inputs.at[i], rest->values[i], messages);
  return status;
}
