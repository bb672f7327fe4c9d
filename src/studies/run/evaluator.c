#include "studies/run/evaluator.h"

#include "core/expr/walk.h"
#include "runtime/simulate/sim.h"
#include "runtime/simulate/verify.h"
#include "runtime/start/start.h"

qdot_status qd_evaluator_create(qd_arena *arena, const qdot_model *model, const qdot_eval_options *options,
                                qd_evaluator **evaluator, qdot_messages *messages) {
  qd_evaluator *e = *evaluator = QD_NEW(arena, qd_evaluator, 1);
  *e = (qd_evaluator){.arena = arena, .model = model, .options = *options};
  int n_inputs = qdot_model_describe(model)->n_inputs;
  e->changed = QD_NEW(arena, int, n_inputs);
  e->values = QD_NEW(arena, double, n_inputs);
  qdot_request request = {.expressions = options->expressions, .n_expressions = options->n_expressions};
  if (options->place != QDOT_EVAL_IN_RUN) {
    qdot_balance_kind kind = options->place == QDOT_EVAL_STEADY ? QDOT_AT_STEADY : QDOT_AT_EQUILIBRIUM;
    QD_TRY(qd_own_balance(arena, model, &request, kind, &e->balance, messages));
    e->n_columns = qdot_balance_columns(e->balance, &e->columns);
    return QDOT_OK;
  }
  request.until = options->until;
  qdot_sim_options sim_options = {
      .tolerance = options->tolerance, .duration = options->t, .progress = options->progress};
  QD_TRY(qd_session_open(arena, model, &request, sim_options, &e->session, messages));
  qd_sim_warn_at_finish(e->session.sim);
  e->columns = e->session.columns;
  e->n_columns = e->session.n_columns;
  e->params = QD_NEW(arena, double, e->session.sim->model->params.count);
  return qd_resting_start_create(arena, model, &e->rest, messages);
}

qdot_status qd_evaluator_set(qd_evaluator *e, int input, double value, qdot_messages *messages) {
  QD_TRY(qd_resting_start_set(e->rest, input, value, messages));
  QD_TRY(e->balance ? qdot_balance_set(e->balance, input, value, messages)
                    : qd_sim_set(e->session.sim, input, value, messages));
  int i = 0;
  while (i < e->n_changed && e->changed[i] != input) i++;
  e->n_changed += i == e->n_changed;
  e->changed[i] = input;
  e->values[i] = value;
  return QDOT_OK;
}

// The end may be an expression in the params, and so may the model's duration.
static qdot_status find_end(void *context) {
  qd_evaluator *e = context;
  qdot_sim *sim = e->session.sim;
  qd_expr end = sim->model->end != QD_NONE ? sim->model->end
                : e->options.until         ? sim->model->duration
                                           : QD_ZERO;
  qd_start_params(sim->start, e->params);
  qd_evaluate(sim->model->graph, &end, 1, &(qd_point){.of[QD_PARAM] = e->params}, &sim->options.duration);
  return QDOT_OK;
}

static qdot_status report_never_met(const qd_evaluator *e, qdot_sim_info end, qdot_messages *messages) {
  const char *seconds = qdot_model_describe(e->model)->has_units ? " s" : "";
  qd_error(messages, QD_NOWHERE, "the condition '%s' had not turned from false to true when %s at t = %g%s",
           e->options.until, end.stopped ? "a stop event ended the run" : "the run ended", end.t, seconds);
  if (!end.stopped && !qd_hint_at_rest(e->session.sim, messages))
    qd_hint(messages, "--for gives it more time; a condition that holds at the start must turn false first");
  return QDOT_NO_SOLUTION;
}

typedef struct {
  qd_arena *arena;
  qd_evaluator *outer;
  double *row;
  qdot_messages *messages;
} reading;

static qd_changes changes_of(const qd_evaluator *e) {
  return (qd_changes){e->n_changed, e->changed, e->values};
}

static qdot_status read_in_own_layout(void *context) {
  const reading *r = context;
  qd_evaluator *outer = r->outer, *own = NULL;
  const qdot_model *model = NULL;
  QD_TRY(qd_model_with_values(r->arena, outer->model, changes_of(outer), &model, r->messages));
  QD_TRY(qd_evaluator_create(r->arena, model, &outer->options, &own, r->messages));
  qdot_status status = qd_evaluator_read(own, r->row, r->messages);
  outer->t = own->t;
  outer->t_limit = own->t_limit;
  outer->has_missed = own->has_missed;
  return status;
}

qdot_status qd_evaluator_read(qd_evaluator *e, double *row, qdot_messages *messages) {
  e->has_missed = false;
  if (!qd_model_keeps_layout(e->model, changes_of(e))) {
    reading r = {NULL, e, row, messages};
    return qd_arena_borrow(&r.arena, messages, read_in_own_layout, &r);
  }
  if (e->balance) return qdot_balance_solve(e->balance, row, messages);
  qdot_sim *sim = e->session.sim;
  if (e->options.t == 0) QD_TRY(qd_arena_try(e->arena, messages, find_end, e));
  double t = e->t_limit = sim->options.duration;
  QD_TRY(qd_check_end(t, messages));
  QD_TRY(qd_resting_start_apply(e->rest, sim, messages));
  QD_TRY(qdot_sim_start(sim, messages));
  if (t > 0) QD_TRY(qdot_sim_advance(sim, t, messages));
  qdot_sim_finish(sim, messages);
  qdot_sim_info end = qdot_sim_describe(sim);
  e->t = end.t;
  e->has_missed = e->options.until && !end.until_met;
  if (e->has_missed) return report_never_met(e, end, messages);
  return qdot_sim_read(sim, row, messages);
}
