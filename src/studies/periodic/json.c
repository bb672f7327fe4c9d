#include "studies/periodic/shooting.h"

#include "studies/balance/json.h"
#include "studies/run/json.h"

typedef struct {
  const qdot_periodic *periodic;
  const char *const *expressions;
} writer;

static json_t *with_results(const writer *w, json_t *object, const qdot_orbit *orbit) {
  qdot_evaluation results = {orbit->period, w->periodic->columns, orbit->values,
                             .n_columns = w->periodic->n_columns};
  return qd_json_set(object, "results", qd_results_json(&results, w->expressions));
}

static json_t *orbit_json(const writer *w, const qdot_orbit *orbit) {
  json_t *start = qd_json_named(&w->periodic->variables, orbit->start), *multipliers = json_array(),
         *events = json_array();

  for (int k = 0; k < orbit->n_multipliers; k++)
    multipliers =
        qd_json_append(multipliers, json_pack("[ff]", orbit->multipliers[k][0], orbit->multipliers[k][1]));
  for (int k = 0; k < orbit->n_events; k++)
    events =
        qd_json_append(events, json_pack("{sf ss ss}", "t", orbit->events[k].t, "part", orbit->events[k].part,
                                         "kind", qdot_event_kind_name(orbit->events[k].kind)));
  json_t *object = json_pack("{sf sb}", "period", orbit->period, "stable", orbit->stable);
  if (!isnan(orbit->value)) object = qd_json_set(object, "value", qd_json_number(orbit->value));
  object = qd_json_set(qd_json_set(object, "start", start), "multipliers", multipliers);
  return with_results(w, qd_json_set(object, "events", events), orbit);
}

static json_t *with_branch(const writer *w, json_t *document, bool has_solutions) {
  const qdot_periodic *p = w->periodic;
  json_t *points = json_array(), *special = json_array(), *solutions = json_array();
  for (int k = 0; k < p->n_points; k++) {
    const qdot_orbit *orbit = p->points[k];
    double largest = orbit->n_multipliers > 0 ? hypot(orbit->multipliers[0][0], orbit->multipliers[0][1]) : 0;
    json_t *point = json_pack("{sf sf sb sf}", "value", orbit->value, "period", orbit->period, "stable",
                              orbit->stable, "multiplier", largest);
    points = qd_json_append(points, with_results(w, point, orbit));
  }
  for (int k = 0; k < p->n_special; k++) {
    const qdot_orbit *orbit = p->points[p->special[k].point];
    json_t *point = json_pack("{ss sf sf}", "kind", qdot_special_kind_name(p->special[k].kind), "value",
                              orbit->value, "period", orbit->period);
    special = qd_json_append(special, with_results(w, point, orbit));
  }
  for (int k = 0; k < p->n_solutions; k++)
    solutions = qd_json_append(solutions, orbit_json(w, p->solutions[k]));
  document = qd_json_set(document, "parameter", json_pack("{ss ss}", "name", p->parameter, "unit", p->unit));
  document = qd_json_set(qd_json_set(document, "points", points), "special", special);
  document = qd_json_set(document, "ends", qd_ends_json(p->ends));
  if (has_solutions) return qd_json_set(document, "solutions", solutions);
  json_decref(solutions);
  return document;
}

const char *qd_periodic_json(qd_arena *arena, const qdot_periodic *periodic,
                             const qdot_periodic_options *options) {
  writer w = {periodic, options->expressions};
  json_t *document = orbit_json(&w, periodic->orbit);
  return qd_json_keep(arena, periodic->parameter ? with_branch(&w, document, options->where) : document);
}
