// A fit as JSON. What the data do not determine is null.
#include "fit/result.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>

static json_t *number(double value) { return isfinite(value) ? json_real(value) : json_null(); }

// These take over their arguments, and give NULL once any part could not be made.
static json_t *with_member(json_t *object, const char *key, json_t *value) {
  if (json_object_set_new(object, key, value) == 0) return object;
  json_decref(object);
  return NULL;
}

static json_t *with_element(json_t *array, json_t *value) {
  if (json_array_append_new(array, value) == 0) return array;
  json_decref(array);
  return NULL;
}

static json_t *parameters_of(const qdot_fit *fit) {
  json_t *all = json_object();
  for (const qdot_fit_parameter *p = fit->parameters; p < fit->parameters + fit->n_parameters; p++) {
    json_t *interval = p->determined ? json_pack("[oo]", number(p->low), number(p->high)) : json_null();
    all = with_member(all, p->name,
                      json_pack("{so so ss so sb}", "value", number(p->value), "stderr",
                                number(p->standard_error), "unit", p->unit, "interval", interval, "at_bound",
                                p->at_bound));
  }
  return all;
}

static json_t *correlations_of(const qdot_fit *fit) {
  json_t *all = json_object();
  for (int j = 0; j < fit->n_parameters; j++) {
    json_t *row = json_object();
    for (int k = 0; k < fit->n_parameters; k++)
      row = with_member(row, fit->parameters[k].name, number(fit->correlations[j * fit->n_parameters + k]));
    all = with_member(all, fit->parameters[j].name, row);
  }
  return all;
}

static json_t *combinations_of(const qdot_fit *fit) {
  json_t *all = json_array();
  for (const qdot_fit_combination *c = fit->combinations; c < fit->combinations + fit->n_combinations; c++)
    all = with_element(all, json_pack("{ss so so ss}", "formula", c->formula, "value", number(c->value),
                                      "stderr", number(c->standard_error), "unit", c->unit));
  return all;
}

static json_t *matches_of(const qdot_fit *fit) {
  json_t *all = json_array();
  for (const qdot_fit_series *s = fit->series; s < fit->series + fit->n_series; s++)
    all = with_element(all, json_pack("{ss si so ss so}", "expression", s->expression, "column", s->column,
                                      "rms", number(s->rms), "unit", s->unit, "autocorrelation",
                                      number(s->autocorrelation)));
  return all;
}

const char *qd_solution_json(const qd_solution *s) {
  const qdot_fit *fit = &s->fit;
  json_t *document =
      json_pack("{so so si si so so sb so so so}", "parameters", parameters_of(fit), "rms", number(fit->rms),
                "rows", fit->rows, "empty_cells", fit->empty_cells, "aic", number(fit->aic), "bic",
                number(fit->bic), "weighted", fit->weighted, "correlations", correlations_of(fit),
                "combinations", combinations_of(fit), "matches", matches_of(fit));
  char *text = document ? json_dumps(document, 0) : NULL;
  json_decref(document);
  if (!text) qd_arena_escape(s->problem.arena, QDOT_NO_MEMORY);
  qd_arena_defer(s->problem.arena, free, text);
  return text;
}
