// A fit as JSON. What the data do not determine is null.
#include "core/base/json.h"
#include "core/base/text.h"
#include "studies/fit/result.h"

#include <stdlib.h>

static json_t *parameters_of(const qdot_fit *fit) {
  json_t *all = json_object();
  for (const qdot_fit_parameter *p = fit->parameters; p < fit->parameters + fit->n_parameters; p++) {
    json_t *interval =
        p->determined ? json_pack("[oo]", qd_json_number(p->low), qd_json_number(p->high)) : json_null();
    all = qd_json_set(all, p->name,
                      json_pack("{so so ss so sb}", "value", qd_json_number(p->value), "stderr",
                                qd_json_number(p->standard_error), "unit", p->unit, "interval", interval,
                                "at_bound", p->at_bound));
  }
  return all;
}

static json_t *correlations_of(const qdot_fit *fit) {
  json_t *all = json_object();
  for (int j = 0; j < fit->n_parameters; j++) {
    json_t *row = json_object();
    for (int k = 0; k < fit->n_parameters; k++)
      row = qd_json_set(row, fit->parameters[k].name,
                        qd_json_number(fit->correlations[j * fit->n_parameters + k]));
    all = qd_json_set(all, fit->parameters[j].name, row);
  }
  return all;
}

static json_t *combinations_of(const qdot_fit *fit) {
  json_t *all = json_array();
  for (const qdot_fit_combination *c = fit->combinations; c < fit->combinations + fit->n_combinations; c++)
    all = qd_json_append(all,
                         json_pack("{ss so so ss}", "formula", c->formula, "value", qd_json_number(c->value),
                                   "stderr", qd_json_number(c->standard_error), "unit", c->unit));
  return all;
}

static json_t *matches_of(const qdot_fit *fit) {
  json_t *all = json_array();
  for (const qdot_fit_series *s = fit->series; s < fit->series + fit->n_series; s++)
    all = qd_json_append(all, json_pack("{ss si so ss so}", "expression", s->expression, "column", s->column,
                                        "rms", qd_json_number(s->rms), "unit", s->unit, "autocorrelation",
                                        qd_json_number(s->autocorrelation)));
  return all;
}

static json_t *files_of(const qd_solution *s) {
  json_t *all = json_array();
  for (int e = 0; e < s->problem.data.n_experiments; e++) {
    const qdot_fit_file *file = &s->problem.data.experiments[e].file;
    json_t *rms = json_array();
    for (int i = 0; i < s->fit.n_series; i++) rms = qd_json_append(rms, qd_json_number(file->rms[i]));
    all =
        qd_json_append(all, json_pack("{ss so si so}", "data", qd_as_utf8(s->problem.arena, file->data),
                                      "start", qd_json_number(file->start), "rows", file->rows, "rms", rms));
  }
  return all;
}

const char *qd_solution_json(const qd_solution *s) {
  const qdot_fit *fit = &s->fit;
  json_t *document = json_pack("{so so si si so so sb so so so}", "parameters", parameters_of(fit), "rms",
                               qd_json_number(fit->rms), "rows", fit->rows, "empty_cells", fit->empty_cells,
                               "aic", qd_json_number(fit->aic), "bic", qd_json_number(fit->bic), "weighted",
                               fit->weighted, "correlations", correlations_of(fit), "combinations",
                               combinations_of(fit), "matches", matches_of(fit));
  return qd_json_keep(s->problem.arena, qd_json_set(document, "files", files_of(s)));
}
