// The free inputs.
#include "core/base/text.h"
#include "studies/fit/problem.h"

#include <math.h>
#include <string.h>

double qd_unknown_value(const qd_fit_problem *p, const double *x, int j) {
  return x[j] + (p->unknowns[j].above >= 0 ? x[p->unknowns[j].above] : 0);
}

double qd_unknown_size(const qd_fit_problem *p, const double *x, int j) {
  return fmax(fabs(x[j]), p->unknowns[j].scale);
}

double qd_unknown_clamp(const qd_fit_problem *p, int j, double x) {
  return fmin(fmax(x, p->unknowns[j].low), p->unknowns[j].high);
}

double *qd_unknown_guesses(const qd_fit_problem *p) {
  double *x = QD_NEW(p->arena, double, p->n);
  for (int j = 0; j < p->n; j++) x[j] = p->unknowns[j].guess;
  return x;
}

void qd_unknown_copy(const qd_fit_problem *p, double *to, const double *from) {
  memcpy(to, from, (size_t)p->n * sizeof *to);
}

double *qd_unknown_duplicate(const qd_fit_problem *p, const double *x) {
  return memcpy(QD_NEW(p->arena, double, p->n), x, (size_t)p->n * sizeof *x);
}

// ---- Finding them ----

// An end that is left out is open.
static bool read_bound(const qd_fit_problem *p, const char *start, const char *end, const qd_unknown *u,
                       double *bound, qdot_messages *messages) {
  const char *text = qd_copy(p->arena, start, (size_t)(end - start)), *unit = u->declared->unit;
  return text[strspn(text, " ")] == '\0' ||
         qdot_model_quantity(p->loaded, text, *unit ? unit : NULL,
                             qd_format(p->arena, "the bound of `%s`", u->name), bound, messages) == QDOT_OK;
}

static bool read_bounds(const qd_fit_problem *p, const char *text, qd_unknown *u, qdot_messages *messages) {
  const char *colon = strchr(text, ':');
  u->has_own_bounds = true;
  if (colon && (!read_bound(p, text, colon, u, &u->low, messages) ||
                !read_bound(p, colon + 1, strchr(colon, '\0'), u, &u->high, messages)))
    return false;
  if (colon && u->low < u->high) return true;
  qd_error(messages, QD_NOWHERE, "the bounds of `%s` are not LOW:HIGH, with LOW below HIGH", u->name);
  if (!colon) qd_hint(messages, "a first guess is given with --set");
  return false;
}

// A guess that is missing or out of bounds gives way to the middle of the range.
static qdot_status choose_guess(const qd_experiment *experiment, int j, qd_unknown *u,
                                qdot_messages *messages) {
  u->guess = qdot_model_describe(experiment->model)->inputs[experiment->inputs[j]].value;
  if (!(u->guess >= u->low && u->guess <= u->high) && isfinite(u->high - u->low))
    u->guess = (u->low + u->high) / 2;
  if (isfinite(u->guess)) {
    u->guess = fmin(fmax(u->guess, u->low), u->high);
    return QDOT_OK;
  }
  qd_error(messages, u->declared->span, "`%s` needs a value as the first guess", u->declared->name);
  qd_hint(messages, "a rough one will do");
  return QDOT_BAD_MODEL;
}

static qdot_status add_unknown(qd_fit_problem *p, const char *text, int experiment, qdot_messages *messages) {
  const char *equals = strchr(text, '='),
             *name = equals ? qd_copy(p->arena, text, (size_t)(equals - text)) : text;
  int input = qd_model_find_settable(p->loaded, name, messages), j = p->n++;
  if (input < 0) return QDOT_BAD_ARGUMENT;
  const qd_input *declared = qd_model_input(p->model, input);
  for (const qd_unknown *other = p->unknowns; other < p->unknowns + j; other++) {
    if (other->input != input || (other->experiment >= 0 && other->experiment != experiment)) continue;
    qd_error(messages, QD_NOWHERE, "`%s` is set free twice", declared->name);
    return QDOT_BAD_ARGUMENT;
  }
  qd_unknown *u = &p->unknowns[j];
  *u = (qd_unknown){.name = experiment < 0 ? declared->name
                                           : qd_format(p->arena, "%s#%d", declared->name, experiment + 1),
                    .input = input,
                    .experiment = experiment,
                    .declared = declared,
                    .above = -1,
                    .low = -INFINITY,
                    .high = INFINITY};
  if (equals && !read_bounds(p, equals + 1, u, messages)) return QDOT_BAD_ARGUMENT;
  for (int e = 0; e < p->data.n_experiments; e++) {
    qd_experiment *own = &p->data.experiments[e];
    bool applies = experiment < 0 || experiment == e;
    own->inputs[j] = applies ? qdot_model_find_input(own->model, declared->name, messages) : -1;
    if (applies && own->inputs[j] < 0) return QDOT_BAD_ARGUMENT;
  }
  return choose_guess(&p->data.experiments[experiment < 0 ? 0 : experiment], j, u, messages);
}

qdot_status qd_unknowns_find(qd_fit_problem *p, const qdot_fit_options *options,
                             const qdot_experiments *experiments, qdot_messages *messages) {
  int n_files = experiments->n_data, count = options->n_free + experiments->n_each * n_files;
  p->unknowns = QD_NEW(p->arena, qd_unknown, count);
  for (int e = 0; e < n_files; e++) p->data.experiments[e].inputs = QD_NEW(p->arena, int, count);
  qdot_status status = QDOT_OK;
  for (int i = 0; i < options->n_free && status == QDOT_OK; i++)
    status = add_unknown(p, options->free[i], -1, messages);
  for (int i = 0; i < experiments->n_each * n_files && status == QDOT_OK; i++)
    status = add_unknown(p, experiments->each[i / n_files], i % n_files, messages);
  if (status != QDOT_OK) return status;
  qd_unknowns_bound(p);
  if (p->data.n_residuals > count) return QDOT_OK;
  qd_error(messages, QD_NOWHERE, "a fit needs more values than unknowns, but has %d for %d",
           p->data.n_residuals, count);
  return QDOT_BAD_MODEL;
}
