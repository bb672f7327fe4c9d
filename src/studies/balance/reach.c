#include "studies/balance/reach.h"

#include "studies/balance/attitudes.h"
#include "studies/balance/spread.h"
#include "studies/balance/stability.h"

qdot_status qd_check_limits(qd_study *s, const qd_operating_point *op) {
  int count = s->model->limits.count;
  qd_expr *roots = QD_NEW(s->work, qd_expr, count);
  double *excess = QD_NEW(s->work, double, count);
  for (int k = 0; k < count; k++)
    roots[k] = qd_sub(s->graph, s->model->limits.at[k].value, s->model->limits.at[k].bound);
  qd_forget_history(s->graph, &s->slots, roots, count);
  qd_evaluate_at(s->graph, &s->slots, roots, count, op->point, excess);
  qdot_status status = QDOT_OK;
  for (int k = 0; k < count; k++) {
    const qd_limit *limit = &s->model->limits.at[k];
    if (limit->kind == QD_LIMIT_REACH || !(excess[k] > 0)) continue;
    (limit->kind == QD_LIMIT_ERROR ? qd_error : qd_warning)(s->messages, limit->span, "%s", limit->text);
    if (limit->hint) qd_hint(s->messages, "%s", limit->hint);
    if (limit->kind == QD_LIMIT_ERROR) status = QDOT_BAD_MODEL;
  }
  return status;
}

qdot_status qd_reach(qd_study *s, qdot_balance_kind kind, qd_balance_problem **problem,
                     qd_operating_point *op) {
  static const qd_aim aims[] = {
      [QDOT_AT_EQUILIBRIUM] = QD_AIM_REST, [QDOT_AT_STEADY] = QD_AIM_STEADY, [QDOT_AT_START] = QD_AIM_MOMENT};
  if ((unsigned)kind >= (unsigned)QD_COUNT(aims)) return QDOT_BAD_ARGUMENT;
  qd_balance_problem *p = *problem = qd_balance_problem_create(s, aims[kind]);
  if (!p) return QDOT_NO_SOLUTION;
  *op = qd_operating_point_create(s);
  const char *failure = kind == QDOT_AT_START ? "the start has no accelerations" : "no equilibrium was found";
  qdot_status status =
      kind == QDOT_AT_STEADY ? qd_find_steady_motion(p, op) : qd_find_nearest_balance(p, op, failure);
  return status == QDOT_OK ? qd_check_limits(s, op) : status;
}

static const char *const FROZEN =
    "the forces or constraints change with the time t, and are taken as they are at t = 0";

void qd_warn_if_frozen(const qd_balance_problem *p) {
  if (p->frozen) qd_warning(p->study->messages, QD_NOWHERE, "%s", FROZEN);
}

void qd_warn_of_events(qd_study *s) {
  int count = qd_model_n_written_events(s->model);
  if (count == 0) return;
  const char **names = QD_NEW(s->work, const char *, count);
  const qd_part *assigning = NULL;
  for (int k = 0; k < count; k++) {
    const qd_part *part = &s->model->parts.at[s->model->events.at[k].part];
    names[k] = part->label;
    if (!assigning && s->model->events.at[k].assignments.count) assigning = part;
  }
  bool act = qd_events_act(s);
  const char *sentence = qd_format(s->work, "events are left out%s: %s",
                                   act ? " though they act on the motion, so stability is undecided" : "",
                                   qd_join_names(s->work, names, count));
  if (assigning)
    qd_caveat(s, assigning->span, sentence);
  else
    qd_note(s, sentence); // they only mark or end a run
  if (act) qd_hint(s->messages, "'qdot run' shows what the model does with them");
}

void qd_warn_if_unstable(qd_balance_problem *p, const qd_operating_point *op) {
  qd_study *s = p->study;
  const char *reason = p->aim == QD_AIM_REST && !s->stable ? qd_find_instability(p, op) : NULL;
  if (!reason) return;
  qd_caveat(s, QD_NOWHERE, qd_format(s->work, "the nearest equilibrium is unstable: %s", reason));
  qd_hint(s->messages, "--stable takes the nearest stable one");
}

const char *qd_name_rows(const qd_study *s, const bool *rows) {
  const char **names = QD_NEW(s->work, const char *, s->n_rows);
  int count = 0;
  for (int i = 0; i < s->n_rows; i++)
    if (rows[i] && (count == 0 || names[count - 1] != qd_row_part(s, i)->label))
      names[count++] = qd_row_part(s, i)->label;
  return count ? qd_join_names(s->work, names, count) : NULL;
}

void qd_warn_of_indeterminate(qd_study *s, const bool *rows) {
  const bool *first = memchr(rows, true, (size_t)s->n_rows);
  if (!first) return;
  qd_warning(s->messages, qd_row_part(s, (int)(first - rows))->span,
             "statically indeterminate: the forces of %s could be others; the least that balance are given",
             qd_name_rows(s, rows));
  qd_hint(s->messages, "replace a redundant constraint by a spring to share the load by stiffness");
}

// `states` is a set of qd_row_state, as bits.
static void note_rows(qd_study *s, const qd_operating_point *op, qd_row_kind kind, unsigned states,
                      const char *sentence) {
  bool *rows = QD_NEW(s->work, bool, s->n_rows);
  for (int i = 0; i < s->n_rows; i++)
    rows[i] = s->model->rows.at[i].kind == kind && (states >> op->rows[i] & 1U);
  const char *names = qd_name_rows(s, rows);
  if (names) qd_note(s, qd_format(s->work, "%s: %s", sentence, names));
}

static void warn_if_unsteady(qd_study *s, const qd_operating_point *op, const qd_linearized *linear) {
  int worst = qd_slot(s, QD_ACCEL, 0);
  for (int slot = worst; slot < qd_slot(s, QD_ACCEL, s->n); slot++)
    if (fabs(op->point[slot]) / s->scale[slot] > fabs(op->point[worst]) / s->scale[worst]) worst = slot;
  qd_function_evaluate(&s->all, op->point);
  const qd_input *changing = NULL;
  for (int k = 0; k < s->n_states; k++)
    if (fabs(s->all.values[s->first.state + k]) > qd_same_value * s->all.sizes[s->first.state + k])
      changing = &s->model->states.at[k].start;
  static const char *const unsteady = "the start is not a steady motion";
  if (s->n > 0 && fabs(op->point[worst]) > qd_same_value * s->scale[worst]) {
    const qd_input *coordinate = &s->model->coords.at[worst - qd_slot(s, QD_ACCEL, 0)].position;
    qd_warning(s->messages, coordinate->span, "%s: %s'' is %.6g", unsteady, coordinate->name,
               op->point[worst]);
  } else if (changing) {
    qd_warning(s->messages, changing->span, "%s: the state '%s' is changing", unsteady, changing->name);
  } else if (linear->drifts || linear->varies) {
    qd_warning(s->messages, QD_NOWHERE, "%s: the forces change as it goes on", unsteady);
  } else {
    return;
  }
  qd_hint(s->messages, "the linearization holds for this instant only; --steady solves for a steady motion");
}

void qd_warn_of_linearization(qd_study *s, const qd_operating_point *op, const qd_linearized *linear,
                              bool is_balanced) {
  if (linear->varies && is_balanced)
    qd_caveat(s, QD_NOWHERE,
              "the linearization changes with time, so its eigenvalues do not decide stability; it is taken "
              "at t = 0");
  if (qd_has_spread(s, op->point) && qd_soft_directions(s, s->work, linear, qd_soft).rows)
    qd_warn_of_spread(s, op->point);
  if (linear->kinked)
    qd_caveat(
        s, QD_NOWHERE,
        "a force has a jump, a kink or an infinite slope here, so the linearization does not describe it");
}

qdot_status qd_linearize_as(qd_study *s, const qdot_linearization *how, qd_operating_point *op,
                            qd_linearized **linear) {
  qd_balance_problem *problem = NULL;
  qdot_status status = qd_study_begin(s);
  if (status != QDOT_OK) return status;
  qd_warn_of_events(s);
  status = qd_reach(s, how->about, &problem, op);
  if (status != QDOT_OK) return status;
  *linear = qd_linearize_at(s, s->work, op, s->messages);
  if (!*linear) return QDOT_NO_SOLUTION;
  if (how->about == QDOT_AT_START) warn_if_unsteady(s, op, *linear);
  if (problem->frozen && !(*linear)->varies) qd_note(s, FROZEN);
  qd_warn_of_linearization(s, op, *linear, how->about != QDOT_AT_START);
  qd_use_small_turns(s, op, *linear);
  for (int m = 0; s->measures && (*linear)->redundant && m < s->model->columns.count; m++)
    if (qd_has(s->graph, s->model->columns.at[m].value, QD_BIT(QD_FORCE)))
      qd_caveat(s, QD_NOWHERE,
                "constraints are redundant, so the forces in the measure may be indeterminate");
  note_rows(s, op, QD_ROW_CONTACT, 1U << QD_ROW_HELD, "closed contacts are taken as locked");
  note_rows(s, op, QD_ROW_FRICTION, 1U << QD_ROW_HELD | 1U << QD_ROW_AT_LIMIT,
            "stuck friction is taken as locked (--frictionless leaves it out)");
  note_rows(s, op, QD_ROW_FRICTION, 1U << QD_ROW_SLIDING, "sliding friction is taken to go on sliding");
  note_rows(s, op, QD_ROW_FRICTION, 1U << QD_ROW_IDLE,
            s->frictionless ? "dry friction is left out" : "friction that can hold nothing here is left out");

  return QDOT_OK;
}
