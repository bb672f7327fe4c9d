#include "studies/balance/start_values.h"

#include "core/expr/walk.h"
#include "studies/balance/attitudes.h"

static const qd_input *input_of(const qd_study *s, qd_kind kind, int j) {
  return kind == QD_COORD ? &s->model->coords.at[j].position : &s->model->coords.at[j].velocity;
}

// A value in terms of the sought parameters, or QD_NONE if it has none of them.
static qd_expr in_sought(qd_study *s, qd_expr value) {
  if (s->sought.count == 0 || !qd_has(s->graph, value, QD_BIT(QD_PARAM))) return QD_NONE;
  qd_expand_dependents(s, &value, 1);
  qd_exprs used = qd_walk(s->graph, s->work, &value, 1, QD_BIT(QD_PARAM));
  for (int k = 0; k < s->sought.count; k++)
    if (qd_walk_find(&used, qd_var(s->graph, QD_PARAM, s->sought.at[k])) >= 0) return value;
  return QD_NONE;
}

static qd_expr definition_of(qd_study *s, const qd_input *input) {
  return input->guess ? QD_NONE : in_sought(s, input->value);
}

qd_expr qd_start_position(qd_study *s, int j) {
  qd_expr definition = definition_of(s, input_of(s, QD_COORD, j));
  return definition != QD_NONE ? definition : qd_real(s->graph, s->origin[qd_slot(s, QD_COORD, j)]);
}

qd_ints qd_constant_slots(qd_study *s) {
  qd_ints slots = {0};
  for (int k = 0; k < s->n_states; k++)
    if (s->model->states.at[k].rate == QD_ZERO && !qd_is_spin_axis(s->model, k))
      QD_PUSH(s->work, slots, qd_slot(s, QD_STATE, k));
  return slots;
}

void qd_follow_sought(qd_study *s, const qd_ints *slots, double *point) {
  if (slots->count == 0) return;
  qd_arena *scratch = qd_arena_child(s->work);
  double *params = QD_NEW(scratch, double, s->model->params.count),
         *y = QD_NEW(scratch, double, 2 * s->n + s->n_states);
  QD_EACH(param, s->sought) qd_start_set(s->start, *param, point[qd_slot(s, QD_PARAM, *param)]);
  qd_start_params(s->start, params);
  qd_start_assemble(s->start, params, y, NULL);
  QD_EACH(slot, *slots) {
    int state = *slot - qd_slot(s, QD_STATE, 0);
    point[*slot] = y[state >= 0 ? 2 * s->n + state : *slot - qd_slot(s, QD_COORD, 0)];
  }
  qd_arena_free(scratch);
}

static void add_follower(qd_study *s, qd_kind kind, int index, qd_expr definition, qd_followers *followers) {
  if (definition == QD_NONE) return;
  QD_PUSH(s->work, followers->slots, qd_slot(s, kind, index));
  QD_PUSH(s->work, followers->conditions, qd_sub(s->graph, qd_var(s->graph, kind, index), definition));
}

// A cord's length is that of its path, which any other follower may change.
static qd_expr definition_of_state(qd_study *s, const qd_state *state, bool others_follow) {
  if (state->rate != QD_ZERO) return QD_NONE;
  if (state->assembled == QD_NONE) return definition_of(s, &state->start);
  qd_expr own = in_sought(s, state->assembled);
  return own == QD_NONE && others_follow ? state->assembled : own;
}

// The guesses that have no part in the null space of the constraints' Jacobian.
static void add_determined_guesses(qd_study *s, qd_kind kind, qd_followers *followers) {
  qd_ints guesses = {0};
  for (int j = 0; j < s->n; j++)
    if (input_of(s, kind, j)->guess) QD_PUSH(s->work, guesses, qd_slot(s, kind, j));
  qd_matrix slopes = qd_function_jacobian(&s->all, s->work, s->origin, &guesses, NULL);
  slopes = qd_block(s->work, slopes, kind == QD_COORD ? s->first.position : s->first.rate, s->n_rows, 0,
                    guesses.count);
  for (int i = 0; i < s->n_rows; i++)
    for (int k = 0; k < guesses.count; k++)
      qd_row_of(slopes, i)[k] *= s->model->rows.at[i].kind == QD_ROW_CONSTRAINT ? s->scale[guesses.at[k]] : 0;
  qd_normalize_rows(slopes);
  qd_matrix loose = qd_transpose(s->work, qd_null_space(s->work, slopes, qd_dependent_row));
  for (int k = 0; k < guesses.count; k++)
    if (qd_vec_largest(loose.columns, qd_row_of(loose, k)) <= qd_same_value)
      QD_PUSH(s->work, followers->slots, guesses.at[k]);
}

qd_followers qd_find_followers(qd_study *s) {
  static const qd_kind kinds[] = {QD_COORD, QD_VELOCITY};
  qd_followers followers = {0};
  for (int k = 0; k < (s->moving ? 2 : 1); k++) {
    for (int j = 0; j < s->n; j++)
      add_follower(s, kinds[k], j, definition_of(s, input_of(s, kinds[k], j)), &followers);
    if (followers.slots.count) add_determined_guesses(s, kinds[k], &followers);
  }
  for (int k = 0; k < s->n_states; k++)
    add_follower(s, QD_STATE, k, definition_of_state(s, &s->model->states.at[k], followers.slots.count > 0),
                 &followers);
  return followers;
}

void qd_warn_of_dropped_velocities(qd_study *s, const bool *kept) {
  const char **names = QD_NEW(s->work, const char *, s->n);
  const qd_input *first = NULL;
  int count = 0;
  for (int j = 0; j < s->n; j++) {
    const qd_input *velocity = input_of(s, QD_VELOCITY, j);
    bool moves = s->origin[qd_slot(s, QD_VELOCITY, j)] != 0 || definition_of(s, velocity) != QD_NONE;
    if (kept[j] || velocity->guess || !moves) continue;
    if (!first) first = velocity;
    names[count++] = velocity->name;
  }
  if (!first) return;
  qd_caveat(s, first->span,
            qd_format(s->work, "the model is held at rest, so the start velocit%s %s %s left out",
                      count > 1 ? "ies" : "y", qd_join_names(s->work, names, count),
                      count > 1 ? "are" : "is"));
  qd_hint(s->messages, "--moving keeps the start velocities, and finds what leaves them steady");
}
