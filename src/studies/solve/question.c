// From the texts of a question to its unknowns, its goals and the compiled model.
#include "studies/solve/inverse.h"

#include "core/base/random.h"
#include "language/model/loaded.h"

#include <math.h>
#include <string.h>

static qdot_status refuse(const qd_inverse *p, const char *hint) {
  if (hint) qd_hint(p->messages, "%s", hint);
  return QDOT_BAD_ARGUMENT;
}

// ---- Unknowns ----

static qdot_status read_range(qd_inverse *p, char *range, const qdot_input *input, qd_sought *s) {
  const char *low = strsep(&range, ":"),
             *unit = qdot_model_describe(p->model)->has_units ? input->unit : NULL;
  if (!range || strchr(range, ':')) {
    qd_error(p->messages, QD_NOWHERE, "the range of `%s` must be LOW:HIGH", s->name);
    return refuse(p, range ? NULL : qd_format(p->arena, "a guess is a setting: --set %s=%s", s->name, low));
  }
  qdot_status status = qdot_model_quantity(p->model, low, unit, "--find", &s->low, p->messages);
  if (status == QDOT_OK) status = qdot_model_quantity(p->model, range, unit, "--find", &s->high, p->messages);
  if (status != QDOT_OK) return status;
  s->has_range = true;
  if (s->low < s->high && isfinite(s->high - s->low)) return QDOT_OK;
  qd_error(p->messages, QD_NOWHERE, "the range of `%s` must rise from LOW to HIGH", s->name);
  return refuse(p, NULL);
}

// NAME[=LOW:HIGH][ -> UNIT]
static qdot_status read_sought(qd_inverse *p, const char *text, qd_sought *s) {
  char *rest = qd_copy(p->arena, text, strlen(text)), *arrow = strstr(rest, "->");
  if (arrow) *arrow = '\0';
  int index = qd_model_find_settable(p->model, qd_trim(strsep(&rest, "=")), p->messages);
  if (index < 0) return QDOT_BAD_ARGUMENT;
  const qdot_input *input = &qdot_model_describe(p->model)->inputs[index];
  *s = (qd_sought){qd_format(p->arena, "%s", input->name), arrow ? arrow + 2 : NULL, .input = index,
                   .low = -INFINITY, .high = INFINITY};
  const char *fault = input->structural ? "shapes the model, so it cannot be solved for" : NULL;
  for (const qd_sought *other = p->sought; other != s; other++)
    if (other->input == index) fault = "is to be found twice";
  if (fault) {
    qd_error(p->messages, QD_NOWHERE, "`%s` %s", s->name, fault);
    return refuse(p, input->structural ? "a sweep can try each of its values" : NULL);
  }
  qdot_status status = rest ? read_range(p, rest, input, s) : QDOT_OK;
  s->guess = !isnan(input->value) ? fmin(fmax(input->value, s->low), s->high)
             : s->has_range       ? (s->low + s->high) / 2
                                  : 1;
  s->scale = s->has_range ? s->high - s->low : s->guess != 0 ? fabs(s->guess) : 1;
  return status;
}

// An unknown that has no value gets its guess.
static qdot_status give_values(qd_inverse *p) {
  int inputs[QD_MOST_SOUGHT], count = 0;
  double values[QD_MOST_SOUGHT];
  for (const qd_sought *s = p->sought; s != p->sought + p->n; s++) {
    if (!isnan(qdot_model_describe(p->model)->inputs[s->input].value)) continue;
    inputs[count] = s->input;
    values[count++] = s->guess;
  }
  if (count == 0) return QDOT_OK;
  QD_TRY(
      qd_model_with_values(p->arena, p->model, (qd_changes){count, inputs, values}, &p->model, p->messages));
  for (qd_sought *s = p->sought; s != p->sought + p->n; s++)
    s->input = qdot_model_find_input(p->model, s->name, NULL);
  return QDOT_OK;
}

// ---- The texts as they were written ----

static bool is_condition(const qd_graph *g, qd_expr e) {
  qd_node node = qd_node_of(g, e);
  if (node.op == QD_OP_VAR) return node.kind == QD_STUCK || node.kind == QD_CLOSED;
  return e == QD_ZERO || e == QD_ONE || node.op == QD_OP_SELECT ||
         (node.op >= QD_OP_LESS && node.op <= QD_OP_NOT);
}

// Builds the model with each unknown in its unit, the conditions and the objective, for their errors and
// units.
static qdot_status check_texts(qd_inverse *p) {
  qd_strings texts = {0};
  for (const qd_sought *s = p->sought; s != p->sought + p->n; s++)
    QD_PUSH(p->arena, texts, s->unit ? qd_format(p->arena, "%s ->%s", s->name, s->unit) : s->name);
  for (int i = 0; i < p->options.n_conditions; i++) QD_PUSH(p->arena, texts, p->options.conditions[i]);
  if (p->options.objective) QD_PUSH(p->arena, texts, p->options.objective);
  qdot_request request = {.expressions = texts.at, .n_expressions = texts.count};
  const qd_model *model =
      p->options.eval.place == QDOT_EVAL_IN_RUN
          ? qd_model_build(p->arena, p->model, &request, p->messages)
          : qd_model_build_for_balance(p->arena, p->model, &request, NULL, 0, p->messages);
  if (!model) return QDOT_BAD_MODEL;
  for (int i = 0; i < model->columns.count; i++) {
    const qd_column *column = &model->columns.at[i];
    if (column->expression != i) {
      qd_error(p->messages, column->span, "this is a vector, where a single value is needed");
      return refuse(p, "take its .x or .y, or its norm()");
    }
    if (i < p->n) {
      p->sought[i].unit = column->unit;
      p->sought[i].factor = column->factor;
    } else if (i < p->n + p->options.n_conditions && !is_condition(model->graph, column->value)) {
      qd_error(p->messages, column->span, "this is a number, not a condition");
      return refuse(p, qd_format(p->arena, "compare it with something, as in `%s == 0`", column->name));
    }
  }
  return QDOT_OK;
}

// ---- Goals ----

static const char *text_of(qd_arena *arena, const qd_syntax *first, const qd_syntax *last) {
  return qd_copy(arena, first->span.source->text + first->span.start, last->span.end - first->span.start);
}

// A goal's column is the index of its expression, until the columns are known.
static void add_comparison(qd_inverse *p, const qd_syntax *left, qd_strings *texts) {
  const qd_syntax *right = left->next;
  qd_goal goal = {QD_IS_AT_LEAST, text_of(p->arena, left, right), texts->count,
                  .sign = right->relation == QD_TOKEN_LESS || right->relation == QD_TOKEN_AT_MOST ? -1 : 1};
  if (right->relation == QD_TOKEN_LESS || right->relation == QD_TOKEN_GREATER) goal.relation = QD_IS_ABOVE;
  if (right->relation == QD_TOKEN_EQUAL) goal.relation = QD_IS_EQUAL;
  if (right->relation == QD_TOKEN_UNEQUAL) goal.relation = QD_IS_TRUE;
  p->n_equalities += goal.relation == QD_IS_EQUAL;
  QD_PUSH(p->arena, p->goals, goal);
  if (goal.relation == QD_IS_TRUE) {
    QD_PUSH(p->arena, *texts, goal.text);
    return;
  }
  // An output by its bare name would come in its own unit, and not in SI.
  QD_PUSH(p->arena, *texts, qd_format(p->arena, "-(-(%s))", text_of(p->arena, left, left)));
  QD_PUSH(p->arena, *texts, qd_format(p->arena, "-(-(%s))", text_of(p->arena, right, right)));
}

static void add_goals(qd_inverse *p, const char *condition, qd_strings *texts) {
  qd_problems problems = {.arena = p->arena};
  qd_source source = qd_source_copy(p->arena, "--so-that", condition);
  QD_LIST(const qd_syntax *) pending = {0};
  QD_PUSH(p->arena, pending, qd_parse_query(p->arena, &source, true, &problems)->value);
  while (pending.count > 0) {
    const qd_syntax *node = pending.at[--pending.count];
    if (node->kind == QD_SYNTAX_BINARY && node->op == QD_TOKEN_AND) {
      QD_PUSH(p->arena, pending, node->operands->next);
      QD_PUSH(p->arena, pending, node->operands);
    } else if (node->kind == QD_SYNTAX_COMPARE) {
      for (const qd_syntax *left = node->operands; left->next; left = left->next)
        add_comparison(p, left, texts);
    } else {
      QD_PUSH(p->arena, p->goals,
              (qd_goal){QD_IS_TRUE, text_of(p->arena, node, node), texts->count, .sign = 1});
      QD_PUSH(p->arena, *texts, p->goals.at[p->goals.count - 1].text);
    }
  }
}

static qdot_status check_counts(const qd_inverse *p) {
  if (p->goals.count > QD_MOST_CONDITIONS) {
    qd_error(p->messages, QD_NOWHERE, "there are %d conditions, past the limit of %d", p->goals.count,
             QD_MOST_CONDITIONS);
    return refuse(p, NULL);
  }
  if (p->options.objective ? p->n_equalities > p->n : p->n_equalities != p->n) {
    qd_error(p->messages, QD_NOWHERE, "%d name%s to be found, from %d condition%s with `==`", p->n,
             p->n == 1 ? " is" : "s are", p->n_equalities, p->n_equalities == 1 ? "" : "s");
    return refuse(p, p->n_equalities > p->n ? "give no more of those than names"
                                            : "give one for each name, or --minimize or --maximize to ask "
                                              "for the least or the most that will do");
  }
  for (int i = 0; i < p->goals.count && p->options.objective && p->n > 1; i++) {
    if (p->goals.at[i].relation != QD_IS_TRUE) continue;
    qd_error(p->messages, QD_NOWHERE,
             "`%s` is only true or false, so it cannot guide a search for several names",
             p->goals.at[i].text);
    return refuse(p, "compare numbers, such as a slip or a force, with a bound");
  }
  return QDOT_OK;
}

static qdot_status compile(qd_inverse *p) {
  const qdot_solve_options *options = &p->options;
  qd_strings texts = {0};
  for (int i = 0; i < options->eval.n_expressions; i++)
    QD_PUSH(p->arena, texts, options->eval.expressions[i]);
  for (int i = 0; i < options->n_conditions; i++) add_goals(p, options->conditions[i], &texts);
  qdot_status status = check_counts(p);
  if (status != QDOT_OK) return status;
  if (options->objective) QD_PUSH(p->arena, texts, options->objective);

  qdot_eval_options eval = options->eval;
  eval.expressions = texts.at;
  eval.n_expressions = texts.count;
  eval.progress = (qdot_progress){qd_trial_progress, p};
  status = qd_evaluator_create(p->arena, p->model, &eval, &p->evaluator, p->messages);
  if (status != QDOT_OK) return status;
  int count = p->evaluator->n_columns;
  p->n_results = count - (texts.count - options->eval.n_expressions);
  for (int i = 0; i < p->goals.count; i++)
    p->goals.at[i].column += p->n_results - options->eval.n_expressions;
  p->objective = options->objective ? count - 1 : -1;
  p->row = QD_NEW(p->arena, double, count);
  p->first_row = QD_NEW(p->arena, double, count);
  return QDOT_OK;
}

qdot_status qd_inverse_open(qd_inverse *p, const qdot_model *model) {
  p->model = model;
  p->n = p->options.n_find;
  p->nearest_miss = INFINITY;
  p->precision = 10 * fmax(p->options.eval.tolerance, qdot_sim_defaults().tolerance);
  if (p->n < 1 || p->n > QD_MOST_SOUGHT) {
    qd_error(p->messages, QD_NOWHERE, "from 1 to %d names can be found, not %d", QD_MOST_SOUGHT, p->n);
    return refuse(p, p->n == 0 ? "give --find NAME, for a param or a start value" : NULL);
  }
  qd_even_steps(p->n, p->steps);
  for (int j = 0; j < p->n; j++) QD_TRY(read_sought(p, p->options.find[j], &p->sought[j]));
  QD_TRY(give_values(p));
  QD_TRY(check_texts(p));
  return compile(p);
}
