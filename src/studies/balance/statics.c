
#include "studies/balance/statics.h"

#include "studies/balance/evaluate.h"
#include "studies/balance/range.h"
#include "studies/balance/stability.h"
#include "studies/balance/start_values.h"
#include "studies/balance/totals.h"

#include <stdlib.h>

// What comes before "-> UNIT".
static const char *name_in(qd_arena *arena, const char *find) {
  const char *arrow = strstr(find, "->");
  return qd_trim(qd_copy(arena, find, arrow ? (size_t)(arrow - find) : strlen(find)));
}

static qdot_status choose_sought(qd_study *s, const qdot_statics_options *options) {
  for (int k = 0; k < options->n_find; k++) {
    int input = qdot_model_find_input(s->loaded, name_in(s->arena, options->find[k]), s->messages);
    if (input < 0) return QDOT_BAD_ARGUMENT;
    const qd_input *param = qd_model_input(s->model, input);
    const char *fault = input >= s->model->params.count ? "it is not a parameter"
                        : param->structural             ? "it shapes the model"
                                                        : NULL;
    for (int i = 0; i < s->sought.count; i++)
      if (s->sought.at[i] == input) fault = "it is named twice";
    if (fault) {
      qd_error(s->messages, QD_NOWHERE, "cannot find '%s': %s", param->name, fault);
      if (input >= s->model->params.count)
        qd_hint(s->messages, "let a param give that start value, or use 'qdot solve'");
      return QDOT_BAD_ARGUMENT;
    }
    if (param->value == QD_NONE) qd_start_set(s->start, input, 1);
    QD_PUSH(s->arena, s->sought, input);
  }
  return QDOT_OK;
}

static qdot_status hold(qd_study *s, qd_balance_problem **problem, qd_operating_point *op,
                        qdot_found *found) {
  const char **names = QD_NEW(s->work, const char *, s->sought.count);
  for (int k = 0; k < s->sought.count; k++) names[k] = qd_keep(s, s->model->params.at[s->sought.at[k]].name);
  const char *failure =
      qd_format(s->work, "no value of %s %s", qd_join_names(s->work, names, s->sought.count),
                s->moving ? "leaves the start free of acceleration" : "holds the start position");
  qd_balance_problem *p = *problem = qd_balance_problem_create(s, QD_AIM_HOLD);
  qd_operating_point trial = qd_operating_point_create(s);
  *op = qd_operating_point_create(s);
  if (!s->moving) qd_warn_of_dropped_velocities(s, p->moves);
  qdot_status status = qd_find_nearest_balance(p, op, failure);
  if (status != QDOT_OK) return status;
  qd_operating_point_copy(s, op, &trial);
  if (qd_has_stuck_friction(s, op) && qd_equilibrate_without_friction(p, &trial)) {
    qd_operating_point_copy(s, &trial, op);
    qd_note(s, "the reactions are those where no static friction is needed");
  }
  for (int k = 0; k < s->sought.count; k++) {
    const qd_input *param = &s->model->params.at[s->sought.at[k]];
    int slot = qd_slot(s, QD_PARAM, s->sought.at[k]);
    found[k] = (qdot_found){.name = names[k], .unit = qd_keep(s, param->unit), .value = op->point[slot]};
    qd_find_range(p, op, slot, &found[k].min, &found[k].max);
    if (isfinite(found[k].min) || isfinite(found[k].max)) continue;
    qd_error(s->messages, param->span,
             "statics does not determine '%s': the start position can be held with any value of it",
             param->name);
    if (s->sought.count > 1)
      qd_hint(s->messages, "find fewer parameters: each needs a degree of freedom of its own");
    return QDOT_NO_SOLUTION;
  }
  return qd_check_limits(s, op);
}

static const char *state_name(qd_row_kind kind, qd_row_state state) {
  static const char *const of_friction[] = {[QD_ROW_IDLE] = "open",
                                            [QD_ROW_HELD] = "stuck",
                                            [QD_ROW_AT_LIMIT] = "at its limit",
                                            [QD_ROW_SLIDING] = "sliding"};
  if (kind == QD_ROW_FRICTION) return of_friction[state];
  if (kind == QD_ROW_CONTACT) return state == QD_ROW_HELD ? "closed" : "open";
  return "";
}

static void list_reactions(qd_study *s, const qd_operating_point *op, const bool *indeterminate,
                           qdot_statics *statics) {
  qdot_reaction *reactions =
      QD_NEW(s->arena, qdot_reaction, s->n_rows + s->model->strands.count + s->model->bodies.count);
  statics->n_reactions = qd_list_guided_loads(s, op, reactions);
  const qd_row *rows = s->model->rows.at;
  for (int i = 0; i < s->n_rows; i++) {
    int end = qd_list_totals(s, op, indeterminate, i, reactions, &statics->n_reactions);
    if (end > i) {
      i = end - 1;
      continue;
    }
    const qd_part *part = qd_row_part(s, i);
    qdot_reaction *reaction = &reactions[statics->n_reactions];
    if (i > 0 && rows[i].part == rows[i - 1].part && rows[i].kind == rows[i - 1].kind &&
        reaction[-1].size < 3) {
      reaction--;
    } else {
      bool of_contact =
          rows[i].kind == QD_ROW_FRICTION && (part->kind == QD_PART_CONTACT || part->load != QD_NONE);
      reaction->part = qd_format(s->arena, "%s%s", part->label, of_contact ? ".friction" : "");
      reaction->unit = qd_force_unit(s->model, rows[i].dim);
      reaction->state = state_name(rows[i].kind, op->rows[i]);
      statics->n_reactions++;
    }
    reaction->force[reaction->size++] = op->point[qd_slot(s, QD_FORCE, i)] + 0.0;
    reaction->indeterminate = reaction->indeterminate || indeterminate[i];
  }
  statics->reactions = reactions;
}

static void note_how_it_stands(qd_study *s, qd_balance_problem *p, const qd_operating_point *op) {
  bool moved = false;
  for (int slot = qd_slot(s, QD_COORD, 0); slot < qd_slot(s, QD_COORD, s->n); slot++)
    moved = moved || fabs(op->point[slot] - s->origin[slot]) > qd_same_value * s->scale[slot];
  bool has_springs = false;
  for (int k = 0; k < s->model->parts.count; k++) {
    const qd_part *part = &s->model->parts.at[k];
    has_springs = has_springs || part->kind == QD_PART_SPRING || part->kind == QD_PART_ENERGY;
  }
  if (moved)
    qd_note(s, has_springs ? "the start is not in balance; this is the nearest position that is"
                           : "this is a mechanism that cannot stand at its start; this is the nearest "
                             "position where it can");
  qd_stability_verdict verdict = qd_assess_stability(p, op);
  if (verdict.stability == QDOT_UNSTABLE)
    qd_note(s, qd_format(s->work, "it is unstable: %s", verdict.reason));
  if (verdict.neutral) qd_note(s, "it is a mechanism: these loads leave it free to move");
}

// The request's columns are the expressions, and then each "NAME -> UNIT" that is to be found.
static qdot_status read_results(qd_study *s, const qdot_statics_options *options,
                                const qd_operating_point *op, qd_statics *statics, qdot_found *found) {
  int count = s->model->columns.count;
  qd_readout readout = qd_readout_create(s);
  qd_expand_dependents(s, readout.values, count);
  if (!qd_study_has_values(s, readout.values, count)) return QDOT_BAD_MODEL;
  for (int k = options->n_find - 1; k >= 0; k--) {
    if (!strstr(options->find[k], "->")) continue;
    const qd_column *column = &s->model->columns.at[--count];
    double *values[] = {&found[k].value, &found[k].min, &found[k].max};
    for (int i = 0; i < QD_COUNT(values); i++) *values[i] /= column->factor;
    found[k].unit = column->unit;
  }
  const char **texts = QD_NEW(s->arena, const char *, options->n_expressions);
  for (int k = 0; k < options->n_expressions; k++) texts[k] = qd_keep(s, options->expressions[k]);
  double *row = QD_NEW(s->arena, double, s->model->columns.count);
  statics->expressions = texts;
  statics->results = (qdot_evaluation){.columns = readout.columns, .values = row, .n_columns = count};
  return qd_read_out(s, &readout, op, row);
}

static qdot_status solve(qd_study *s, const void *options, void **result) {
  qdot_status status = choose_sought(s, options);
  if (status == QDOT_OK) status = qd_study_begin(s);
  if (status != QDOT_OK) return status;
  qdot_found *found = QD_NEW(s->arena, qdot_found, s->sought.count);
  qd_balance_problem *problem = NULL;
  qd_operating_point op;
  qd_warn_of_events(s);
  status = s->sought.count ? hold(s, &problem, &op, found) : qd_reach(s, QDOT_AT_EQUILIBRIUM, &problem, &op);
  if (status != QDOT_OK) return status;
  qd_warn_if_frozen(problem);
  const bool *indeterminate = qd_find_indeterminate(problem, &op);
  qd_warn_of_indeterminate(s, indeterminate);
  if (s->sought.count == 0) note_how_it_stands(s, problem, &op);

  qd_statics *statics = *result = qd_result_create(s, sizeof *statics);
  statics->shown = (qdot_statics){.coordinates = qd_variables_of(s, QD_COORD),
                                  .states = qd_variables_of(s, QD_STATE),
                                  .position = op.point + qd_slot(s, QD_COORD, 0),
                                  .state_values = op.point + qd_slot(s, QD_STATE, 0),
                                  .n_found = s->sought.count,
                                  .found = found,
                                  .notes = qd_notes_of(s)};
  list_reactions(s, &op, indeterminate, &statics->shown);
  return read_results(s, options, &op, statics, found);
}

qdot_status qdot_statics_find(const qdot_model *model, const qdot_statics_options *given,
                              qdot_statics **statics, qdot_messages *messages) {
  qdot_statics_options options = {0};
  memcpy(&options, given, given->size < sizeof options ? given->size : sizeof options);
  const char *fault = given->size == 0 ? "the options of statics need their size"
                      : options.n_find < 0 || options.n_expressions < 0
                          ? "a count in the options of statics is negative"
                      : options.moving && options.n_find == 0 ? "a moving start needs a parameter to find"
                                                              : NULL;
  *statics = NULL;
  if (fault) {
    qd_error(messages, QD_NOWHERE, "%s", fault);
    return QDOT_BAD_ARGUMENT;
  }
  const char **texts = calloc((size_t)options.n_expressions + (size_t)options.n_find + 1, sizeof *texts);
  if (!texts) return QDOT_NO_MEMORY;
  qdot_request request = {.expressions = texts};
  for (int k = 0; k < options.n_expressions; k++) texts[request.n_expressions++] = options.expressions[k];
  for (int k = 0; k < options.n_find; k++)
    if (strstr(options.find[k], "->")) texts[request.n_expressions++] = options.find[k];
  qd_study study = {.loaded = model,
                    .request = &request,
                    .is_static = !options.moving,
                    .moving = options.moving,
                    .messages = messages};
  qdot_status status = qd_study_run(&study, solve, &options, (void **)statics);
  free((void *)texts);
  return status;
}

qdot_status qdot_statics_solve(const qdot_model *model, const char *const *find, int n_find,
                               qdot_statics **statics, qdot_messages *messages) {
  qdot_statics_options options = {.size = sizeof options, .find = find, .n_find = n_find};
  return qdot_statics_find(model, &options, statics, messages);
}

int qdot_statics_results(const qdot_statics *statics, const qdot_column **columns, const double **values) {
  const qdot_evaluation *results = &((const qd_statics *)statics)->results;
  *columns = results->columns;
  *values = results->values;
  return results->n_columns;
}

void qdot_statics_free(qdot_statics *statics) { qd_result_free(statics); }
