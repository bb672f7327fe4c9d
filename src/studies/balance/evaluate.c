
#include "studies/balance/evaluate.h"

#include "core/expr/walk.h"
#include "studies/balance/attitudes.h"
#include "studies/balance/spectrum.h"

struct qdot_balance {
  qd_study study;
  qdot_balance_kind kind;
  qd_readout readout;
};

// Nothing has changed before a balance: a highest value is the value, and the start's energy the energy.
static qd_expr *timeless_values(qd_study *s) {
  const qd_model *model = s->model;
  qd_expr *values = QD_NEW(s->arena, qd_expr, model->columns.count);
  for (int i = 0; i < model->columns.count; i++) values[i] = model->columns.at[i].value;
  for (int k = model->extremes.count - 1; k >= 0; k--) {
    qd_expr extreme = qd_var(s->graph, QD_EXTREME, k);
    qd_substitute(s->graph, values, model->columns.count, &extreme, &model->extremes.at[k].value, 1);
  }
  qd_expr at_start = qd_var(s->graph, QD_START, 0);
  qd_substitute(s->graph, values, model->columns.count, &at_start, &s->equations->energy, 1);
  qd_forget_history(s->graph, &s->slots, values, model->columns.count);
  return values;
}

qd_readout qd_readout_create(qd_study *s) {
  qd_readout readout = {timeless_values(s), QD_NEW(s->arena, qdot_column, s->model->columns.count)};
  for (int i = 0; i < s->model->columns.count; i++) {
    const qd_column *column = &s->model->columns.at[i];
    readout.columns[i] = (qdot_column){column->name, column->unit, column->expression};
  }
  return readout;
}

// Writes the modal results into the point.
static qdot_status read_modes(qd_study *s, const qd_operating_point *op) {
  const qd_linearized *linear = qd_linearize_at(s, s->work, op, s->messages);
  qd_spectrum spectrum;
  if (!linear || qd_find_spectrum(s, s->work, linear, &spectrum, s->messages) != QDOT_OK)
    return QDOT_NO_SOLUTION;
  qd_warn_of_linearization(s, op, linear, true);
  double growth = -INFINITY;
  for (int k = 0; k < spectrum.modes.count; k++) growth = fmax(growth, creal(spectrum.modes.at[k].value));
  for (int i = 0; i < s->model->modal.count; i++) {
    const qd_modal *wanted = &s->model->modal.at[i];
    if (wanted->mode >= spectrum.modes.count) {
      qd_error(s->messages, wanted->span, "the model has %d mode%s here", spectrum.modes.count,
               spectrum.modes.count == 1 ? "" : "s");
      qd_hint(s->messages,
              "'qdot modes' lists them; constraints, closed contacts and stuck friction take modes away");
      return QDOT_NO_SOLUTION;
    }
    const qd_eigenmode *mode = &spectrum.modes.at[wanted->mode];
    const double values[] = {[QD_MODAL_GROWTH] = growth,
                             [QD_MODAL_OMEGA] = cabs(mode->value),
                             [QD_MODAL_DAMPING] = qd_damping_ratio(mode)};
    op->point[qd_slot(s, QD_MODAL, i)] = values[wanted->kind];
  }
  return QDOT_OK;
}

qdot_status qd_read_out(qd_study *s, const qd_readout *readout, const qd_operating_point *op, double *row) {
  if (s->model->modal.count && read_modes(s, op) != QDOT_OK) return QDOT_NO_SOLUTION;
  qd_evaluate_at(s->graph, &s->slots, readout->values, s->model->columns.count, op->point, row);
  for (int i = 0; i < s->model->columns.count; i++) {
    const qd_column *column = &s->model->columns.at[i];
    row[i] = row[i] / column->factor + 0.0; // never -0
    if (isfinite(row[i])) continue;
    qd_error(s->messages, column->span, "'%s' is %s there", column->name,
             isnan(row[i]) ? "undefined" : "infinite");
    return QDOT_NO_SOLUTION;
  }
  return QDOT_OK;
}

static qdot_status create(qd_study *s, const void *kind, void **result) {
  qdot_balance *balance = *result = qd_result_create(s, sizeof *balance);
  balance->kind = *(const qdot_balance_kind *)kind;
  balance->readout = qd_readout_create(s);
  balance->study = *s;
  balance->study.request = NULL;
  return QDOT_OK;
}

qdot_status qdot_balance_create(const qdot_model *model, const qdot_request *request, qdot_balance_kind kind,
                                qdot_balance **balance, qdot_messages *messages) {
  qd_study study = {.loaded = model, .request = request, .messages = messages};
  return qd_study_run(&study, create, &kind, (void **)balance);
}

void qdot_balance_free(qdot_balance *balance) { qd_result_free(balance); }

int qdot_balance_columns(const qdot_balance *balance, const qdot_column **columns) {
  *columns = balance->readout.columns;
  return balance->study.model->columns.count;
}

qdot_status qdot_balance_set(qdot_balance *balance, int input, double value, qdot_messages *messages) {
  const qd_model *model = balance->study.model;
  if (input < 0 || input >= qd_model_n_inputs(model)) {
    qd_error(messages, QD_NOWHERE, "the model has no input number %d", input);
    return QDOT_BAD_ARGUMENT;
  }
  if (qd_model_input(model, input)->structural) {
    qd_error(messages, QD_NOWHERE, "'%s' shapes the model, so only a setting can change it",
             qd_model_input(model, input)->name);
    return QDOT_BAD_ARGUMENT;
  }
  if (!isfinite(value)) {
    qd_error(messages, QD_NOWHERE, "'%s' must be finite", qd_model_input(model, input)->name);
    return QDOT_BAD_ARGUMENT;
  }
  qd_start_set(balance->study.start, input, value);
  return QDOT_OK;
}

// Only the forces that are asked for matter.
static void warn_of_forces(const qdot_balance *balance, qd_balance_problem *problem,
                           const qd_operating_point *op) {
  qd_study *s = problem->study;
  qd_exprs used =
      qd_walk(s->graph, s->work, balance->readout.values, s->model->columns.count, QD_BIT(QD_FORCE));
  if (used.count == 0) return;
  bool *rows = qd_find_indeterminate(problem, op);
  for (int i = 0; i < s->n_rows; i++)
    rows[i] = rows[i] && qd_walk_find(&used, qd_var(s->graph, QD_FORCE, i)) >= 0;
  qd_warn_of_indeterminate(s, rows);
}

// Steady motion does not tell how far a body coasts before it rests.
static void warn_of_coasting(const qdot_balance *balance, const qd_balance_problem *problem,
                             const qd_operating_point *op) {
  qd_study *s = problem->study;
  qd_exprs used =
      qd_walk(s->graph, s->work, balance->readout.values, s->model->columns.count, QD_BIT(QD_COORD));
  int count = 0, coordinate = 0;
  for (int j = 0; j < s->n; j++) {
    if (!problem->moves[j] || qd_walk_find(&used, qd_var(s->graph, QD_COORD, j)) < 0) continue;
    count++;
    coordinate = j;
  }
  int slot = qd_slot(s, QD_VELOCITY, coordinate);
  if (count != 1 || !(fabs(op->point[slot]) < qd_same_motion * fabs(s->origin[slot]))) return;
  qd_warning(s->messages, QD_NOWHERE, "'%s' could rest anywhere, and is taken at its start value",
             qd_variables_of(s, QD_COORD).names[coordinate]);
  qd_hint(s->messages, "for where it comes to rest, run the model with --at or --until");
}

typedef struct {
  qdot_balance *balance;
  double *row;
} reading;

static qdot_status read_row(void *context) {
  const reading *r = context;
  qd_study *s = &r->balance->study;
  qd_balance_problem *problem = NULL;
  qd_operating_point op;
  qdot_status status = qd_study_begin(s);
  if (status == QDOT_OK && !qd_study_has_values(s, r->balance->readout.values, s->model->columns.count))
    status = QDOT_BAD_MODEL;
  if (status != QDOT_OK) return status;
  qd_warn_of_events(s);
  status = qd_reach(s, r->balance->kind, &problem, &op);
  if (status != QDOT_OK) return status;
  qd_warn_if_frozen(problem);
  warn_of_forces(r->balance, problem, &op);
  if (r->balance->kind == QDOT_AT_STEADY) warn_of_coasting(r->balance, problem, &op);
  if (s->model->modal.count == 0) qd_warn_if_unstable(problem, &op); // or stability is the question
  return qd_read_out(s, &r->balance->readout, &op, r->row);
}

qdot_status qdot_balance_solve(qdot_balance *balance, double *row, qdot_messages *messages) {
  balance->study.messages = messages;
  reading r = {.balance = balance};
  r.row = row;
  return qd_arena_try(balance->study.arena, messages, read_row, &r);
}

qdot_notes qdot_balance_notes(const qdot_balance *balance) { return qd_notes_of(&balance->study); }

typedef QD_LIST(const char *) settings;

// "R=rotation((x, y, z), angle)", for a rotation that is at its base.
static const char *rotation_setting(qd_study *s, const qd_attitude *attitude, const double *point) {
  const double *q = point + qd_slot(s, QD_STATE, attitude->base), sine = qd_vec_norm(3, q + 1);
  return qd_format(s->arena, "%s=rotation((%s, %s, %s), %s)", attitude->name,
                   qd_digits(sine > 0 ? q[1] : 1).text, qd_digits(q[2]).text, qd_digits(q[3]).text,
                   qd_digits(2 * atan2(sine, q[0])).text);
}

static void add_settings(qd_study *s, qd_kind kind, const qd_operating_point *op, settings *list) {
  qdot_variables variables = qd_variables_of(s, kind);
  for (int i = 0; i < variables.count; i++) {
    const qd_attitude *attitude = kind == QD_COORD ? qd_attitude_of(s->model, i) : NULL;
    if (!attitude)
      QD_PUSH(
          s->arena, *list,
          qd_format(s->arena, "%s=%s", variables.names[i], qd_digits(op->point[qd_slot(s, kind, i)]).text));
    else if (attitude->coord == i)
      QD_PUSH(s->arena, *list, rotation_setting(s, attitude, op->point));
  }
}

// No setting reaches the length that a cord takes from its start.
static void warn_of_slack(qd_study *s, const qd_operating_point *op) {
  qd_function_evaluate(&s->all, op->point);
  for (int i = 0; i < s->model->strands.count; i++) {
    int row = s->model->strands.at[i].row;
    if (s->all.values[s->first.position + row] <= qd_same_value * s->travel[row]) continue;
    qd_exprs used = qd_walk(s->graph, s->work, &s->model->rows.at[row].position, 1, QD_BIT(QD_STATE));
    for (int k = 0; k < s->n_states; k++) {
      if (s->model->states.at[k].assembled == QD_NONE ||
          qd_walk_find(&used, qd_var(s->graph, QD_STATE, k)) < 0)
        continue;
      qd_warning(s->messages, qd_row_part(s, row)->span,
                 "'%s' is slack at the equilibrium, and is laid out afresh there",
                 qd_row_part(s, row)->label);
      qd_hint(s->messages, "without a `length` it then starts taut, and so is shorter than in the model");
    }
  }
}

static qdot_status come_to_rest(qd_study *s, qd_operating_point *op) {
  qd_balance_problem *problem = NULL;
  qdot_status status = qd_study_begin(s);
  if (status == QDOT_OK) status = qd_reach(s, QDOT_AT_EQUILIBRIUM, &problem, op);
  if (status != QDOT_OK) return status;
  if (qd_events_act(s)) qd_warn_of_events(s);
  qd_warn_if_unstable(problem, op);
  qd_move_bases(s, op->point);
  return QDOT_OK;
}

static qdot_status read_rest(void *context) {
  const reading *r = context;
  qd_study *s = &r->balance->study;
  qd_operating_point op;
  qdot_status status = come_to_rest(s, &op);
  for (int i = 0; i < s->n + s->n_states && status == QDOT_OK; i++)
    r->row[i] = op.point[i < s->n ? qd_slot(s, QD_COORD, i) : qd_slot(s, QD_STATE, i - s->n)];
  return status;
}

qdot_status qd_balance_rest(qdot_balance *balance, double *values, qdot_messages *messages) {
  balance->study.messages = messages;
  reading r = {.balance = balance};
  r.row = values;
  return qd_arena_try(balance->study.arena, messages, read_rest, &r);
}

static qdot_status write_settings(qd_study *s, const void *question, void **result) {
  (void)question;
  qd_operating_point op;
  qdot_status status = come_to_rest(s, &op);
  if (status != QDOT_OK) return status;
  warn_of_slack(s, &op);
  settings *list = *result = qd_result_create(s, sizeof *list);
  add_settings(s, QD_COORD, &op, list);
  add_settings(s, QD_STATE, &op, list);
  return QDOT_OK;
}

// The settings are bare numbers in SI, so the warnings that those can draw are dropped.
qdot_status qdot_model_at_equilibrium(const qdot_model *model, qdot_model **moved, qdot_messages *messages) {
  qd_study study = {.loaded = model, .messages = messages};
  settings *list = NULL;
  *moved = NULL;
  qdot_status status = qd_study_run(&study, write_settings, NULL, (void **)&list);
  if (status != QDOT_OK) return status;
  status = qdot_model_with(model, list->at, list->count, moved, NULL);
  if (status != QDOT_OK) status = qdot_model_with(model, list->at, list->count, moved, messages);
  qd_result_free(list);
  return status;
}
