// The public calls: a search, and what is said of its end.
#include "studies/solve/inverse.h"

#include "core/base/json.h"
#include "core/linalg/vector.h"
#include "studies/run/json.h"

#include <math.h>
#include <string.h>

typedef struct {
  qdot_solution solution; // first, so that its address is this one's
  qd_arena *arena;
} owned_solution;

typedef struct {
  qd_inverse inverse;
  const qdot_model *model;
  owned_solution *result;
} job;

static const char *quantity(qd_arena *arena, double value, const char *unit) {
  return qd_format(arena, "%.7g%s%s", value, *unit ? " " : "", unit);
}

const char *qd_sought_text(const qd_inverse *p, int j, double value) {
  return quantity(p->arena, value / p->sought[j].factor, p->sought[j].unit);
}

// "k = 3 N/m, c = 2 N*s/m"
static const char *point_of(const qd_inverse *p, const double *x) {
  qd_text text = {.arena = p->arena};
  for (int j = 0; j < p->n; j++)
    qd_text_printf(&text, "%s%s = %s", j > 0 ? ", " : "", p->sought[j].name, qd_sought_text(p, j, x[j]));
  return qd_text_string(&text);
}

static const char *names_of(const qd_inverse *p) {
  qd_text text = {.arena = p->arena};
  for (int j = 0; j < p->n; j++)
    qd_text_printf(&text, "%s`%s`", j == 0 ? "" : j + 1 < p->n ? ", " : " and ", p->sought[j].name);
  return qd_text_string(&text);
}

// ---- Failures ----

static qdot_status report_no_trial(qd_inverse *p) {
  double guess[QD_MOST_SOUGHT];
  for (int j = 0; j < p->n; j++) guess[j] = p->sought[j].guess;
  qd_error(p->messages, QD_NOWHERE, "no trial gave a result. This is why, at %s:", point_of(p, guess));
  qdot_status status = qd_trial_run(p, guess, p->messages);
  return status == QDOT_OK ? QDOT_NO_SOLUTION : status;
}

static qdot_status report_miss(qd_inverse *p) {
  double x[QD_MOST_SOUGHT];
  memcpy(x, p->nearest, sizeof x);
  if (!qd_try(p, x)) return p->failure != QDOT_OK ? p->failure : QDOT_NO_SOLUTION;
  qd_text misses = {.arena = p->arena};
  for (int i = 0; i < p->goals.count; i++) {
    const qd_goal *goal = &p->goals.at[i];
    const qdot_column *sides = &p->evaluator->columns[goal->column];
    if (goal->relation != QD_IS_EQUAL && qd_margin(p, goal) > 0) continue;
    qd_text_printf(&misses, "%s`%s` ", misses.length ? ", and " : "", goal->text);
    if (goal->relation == QD_IS_TRUE) {
      qd_text_put(&misses, "is false");
      continue;
    }
    const char *unit = *sides[0].unit ? sides[0].unit : sides[1].unit;
    qd_text_printf(&misses, "has %s against %s", quantity(p->arena, p->row[goal->column], unit),
                   quantity(p->arena, p->row[goal->column + 1], unit));
  }
  qd_error(p->messages, QD_NOWHERE, "no solution was found. The nearest miss is at %s, where %s",
           point_of(p, x), qd_text_string(&misses));
  if (!p->has_varied)
    qd_hint(p->messages,
            "the conditions came out the same for every %s that was tried; are they taken at the right "
            "instant (--at, --until)?",
            names_of(p));
  else if (p->evaluator->session.sim && qdot_sim_stepped(p->evaluator->session.sim) > 0)
    qd_hint(p->messages, "with time steps a result may jump from one step to the next, and so past its "
                         "target; --minimize with an inequality finds such an edge");
  else if (p->n_valid < p->n_trials)
    qd_hint(p->messages, "%lld of the %lld trials failed or never reached their end",
            (long long)(p->n_trials - p->n_valid), (long long)p->n_trials);
  return QDOT_NO_SOLUTION;
}

// ---- Answers ----

static void list_others(const qd_inverse *p, qd_numbers others, qdot_solution *solution) {
  enum { MOST_LISTED = 10 };
  if (others.count == 0) return;
  qd_vec_sort(others.count, others.at);
  qd_text list = {.arena = p->arena};
  for (int i = 0; i < others.count; i++) {
    if (i <= MOST_LISTED)
      qd_text_printf(&list, "%s%s", i > 0 ? ", " : "",
                     i < MOST_LISTED ? qd_sought_text(p, 0, others.at[i]) : "...");
    others.at[i] /= p->sought[0].factor;
  }
  qd_warning(p->messages, QD_NOWHERE, "the range holds %s too: %s = %s",
             others.count > 1 ? "other solutions" : "another solution", p->sought[0].name,
             qd_text_string(&list));
  qd_hint(p->messages, "the one nearest to the guess is given; narrow the range, or --set another guess");
  solution->n_others = others.count;
  solution->others = others.at;
}

// An optimum may be no more than the last place where the model can be run.
static void warn_of_failures_beside(qd_inverse *p, const double *x) {
  static const double aside = 1e-6;
  double near[QD_MOST_SOUGHT];
  for (int k = 0; k < 2 * p->n && p->objective >= 0 && p->n_valid < p->n_trials; k++) {
    const qd_sought *s = &p->sought[k / 2];
    memcpy(near, x, sizeof near);
    near[k / 2] += (k % 2 ? aside : -aside) * fmax(fabs(x[k / 2]), aside * s->scale);
    if (near[k / 2] < s->low || near[k / 2] > s->high || qd_try(p, near) || p->evaluator->has_missed)
      continue;
    qd_warning(p->messages, QD_NOWHERE,
               "the optimum is at the edge of where the model has a result: it fails for a %s `%s`",
               k % 2 ? "higher" : "lower", s->name);
    return;
  }
}

static void warn_of_time_limit(const qd_inverse *p) {
  static const double close = 1e-6;
  if (p->objective < 0 || !p->options.eval.until || p->evaluator->t < (1 - close) * p->evaluator->t_limit)
    return;
  qd_warning(p->messages, QD_NOWHERE, "at the optimum `%s` comes only just in time, at t = %g",
             p->options.eval.until, p->evaluator->t);
  qd_hint(p->messages, "a longer --for may allow a better one");
}

static const qdot_solved *list_found(const qd_inverse *p, const double *x) {
  qdot_solved *found = QD_NEW(p->arena, qdot_solved, p->n);
  for (int j = 0; j < p->n; j++) {
    const qd_sought *s = &p->sought[j];
    found[j] = (qdot_solved){s->name, s->unit, x[j] / s->factor + 0.0,
                             p->objective >= 0 && (x[j] == s->low || x[j] == s->high)};
    if (found[j].at_bound)
      qd_warning(p->messages, QD_NOWHERE, "the optimum is on the %s bound of `%s`, %s",
                 x[j] == s->low ? "lower" : "upper", s->name, qd_sought_text(p, j, x[j]));
  }
  return found;
}

static const char *json_of(const qd_inverse *p, const qdot_solution *solution) {
  json_t *found = json_object(), *others = json_array();
  for (const qdot_solved *s = solution->found; s != solution->found + solution->n_found; s++)
    found = qd_json_set(found, s->name,
                        json_pack("{sf ss sb}", "value", s->value, "unit", s->unit, "at_bound", s->at_bound));
  for (int i = 0; i < solution->n_others; i++)
    others = qd_json_append(others, qd_json_number(solution->others[i]));
  qdot_evaluation results = {solution->t, solution->columns, solution->values,
                             .n_columns = solution->n_columns};
  json_t *document = qd_json_set(json_object(), "found", found);
  document = qd_json_set(document, "objective", qd_json_number(solution->objective));
  document = qd_json_set(document, "others", others);
  document = qd_json_set(document, "t", qd_json_number(solution->t));
  document = qd_json_set(document, "results", qd_results_json(&results, p->options.eval.expressions));
  return qd_json_keep(p->arena, qd_json_set(document, "trials", json_integer(solution->trials)));
}

static qdot_status solve(void *context) {
  job *j = context;
  qd_inverse *p = &j->inverse;
  qdot_status status = qd_inverse_open(p, j->model);
  if (status != QDOT_OK) return status;
  double x[QD_MOST_SOUGHT] = {0};
  qd_numbers others = {0};
  qd_search_end end = p->n == 1          ? qd_search_line(p, x, &others)
                      : p->objective < 0 ? qd_search_root(p, x)
                                         : qd_search_optimum(p, x);
  if (p->failure != QDOT_OK) return p->failure;
  if (p->n_abandoned > 0 && (end != QD_FOUND || p->objective >= 0))
    qd_warning(p->messages, QD_NOWHERE,
               "%lld trials were left out, since they took far more steps than the first",
               (long long)p->n_abandoned);
  if (end == QD_NOT_FOUND) return p->n_valid > 0 ? report_miss(p) : report_no_trial(p);
  if (end == QD_UNBOUNDED) {
    qd_error(p->messages, QD_NOWHERE, "there is no optimum in reach: the objective still improves at %s",
             point_of(p, x));
    qd_hint(p->messages, "give a range, as in --find NAME=LOW:HIGH");
    return QDOT_NO_SOLUTION;
  }
  warn_of_failures_beside(p, x);
  status = qd_trial_run(p, x, p->messages);
  if (status != QDOT_OK) return status;
  warn_of_time_limit(p);
  if (!p->has_varied)
    qd_warning(p->messages, QD_NOWHERE, "nothing that is asked depends on %s, so any value would do",
               names_of(p));
  j->result = QD_NEW(p->arena, owned_solution, 1);
  j->result->arena = p->arena;
  qdot_solution *solution = &j->result->solution;
  *solution = (qdot_solution){.n_found = p->n,
                              .found = list_found(p, x),
                              .objective = p->objective < 0 ? NAN : p->row[p->objective],
                              .t = p->evaluator->t,
                              .n_columns = p->n_results,
                              .columns = p->evaluator->columns,
                              .values = p->row,
                              .trials = p->n_trials};
  list_others(p, others, solution);
  solution->json = json_of(p, solution);
  return QDOT_OK;
}

qdot_status qdot_solve(const qdot_model *model, const qdot_solve_options *options, qdot_solution **solution,
                       qdot_messages *messages) {
  job j = {{.messages = messages}, .model = model};
  memcpy(&j.inverse.options, options, options->size < sizeof *options ? options->size : sizeof *options);
  qdot_status status = qd_arena_construct(&j.inverse.arena, messages, solve, &j);
  *solution = status == QDOT_OK ? &j.result->solution : NULL;
  return status;
}

void qdot_solution_free(qdot_solution *solution) {
  if (solution) qd_arena_free(((owned_solution *)solution)->arena);
}
