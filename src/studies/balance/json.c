#include "studies/balance/json.h"

#include "studies/balance/statics.h"
#include "studies/run/json.h"

json_t *qd_json_numbers(int count, const double *values) {
  json_t *array = json_array();
  for (int i = 0; i < count; i++) array = qd_json_append(array, qd_json_number(values[i] + 0.0));
  return array;
}

json_t *qd_json_strings(int count, const char *const *texts) {
  json_t *array = json_array();
  for (int i = 0; i < count; i++) array = qd_json_append(array, json_string(texts[i]));
  return array;
}

static json_t *add_named(json_t *object, const qdot_variables *variables, const double *values) {
  for (int i = 0; i < variables->count; i++)
    object = qd_json_set(object, variables->names[i], qd_json_number(values[i] + 0.0));
  return object;
}

json_t *qd_json_named(const qdot_variables *variables, const double *values) {
  return add_named(json_object(), variables, values);
}

static json_t *named_ranges(const qdot_variables *variables, const double *low, const double *high) {
  json_t *object = json_object();
  for (int i = 0; i < variables->count; i++)
    object = qd_json_set(object, variables->names[i], qd_json_numbers(2, (double[]){low[i], high[i]}));
  return object;
}

char *qd_json_with_notes(json_t *document, const qdot_notes *notes) {
  return qd_json_text(qd_json_set(document, "notes", qd_json_strings(notes->count, notes->at)));
}

static json_t *found_json(const qdot_found *found) {
  if (found->min == found->max) return json_pack("{sf ss}", "value", found->value + 0.0, "unit", found->unit);
  return json_pack("{so so sf ss}", "min", qd_json_number(found->min), "max", qd_json_number(found->max),
                   "value", found->value + 0.0, "unit", found->unit);
}

char *qdot_statics_json(const qdot_statics *statics) {
  json_t *reactions = json_object(), *indeterminate = json_array(), *found = json_object();
  for (int k = 0; k < statics->n_reactions; k++) {
    const qdot_reaction *r = &statics->reactions[k];
    reactions = qd_json_set(reactions, r->part,
                            r->size == 1 ? qd_json_number(r->force[0]) : qd_json_numbers(r->size, r->force));
    if (r->indeterminate) indeterminate = qd_json_append(indeterminate, json_string(r->part));
  }
  for (int k = 0; k < statics->n_found; k++)
    found = qd_json_set(found, statics->found[k].name, found_json(&statics->found[k]));
  const qd_statics *whole = (const qd_statics *)statics;
  return qd_json_with_notes(json_pack("{so so so so so so}", "coordinates",
                                      qd_json_named(&statics->coordinates, statics->position), "states",
                                      qd_json_named(&statics->states, statics->state_values), "reactions",
                                      reactions, "indeterminate", indeterminate, "found", found, "results",
                                      qd_results_json(&whole->results, whole->expressions)),
                            &statics->notes);
}

static json_t *equilibrium_json(const qdot_equilibria *all, const qdot_equilibrium *e) {
  json_t *object = json_pack("{so so ss ss}", "coordinates", qd_json_named(&all->coordinates, e->position),
                             "states", qd_json_named(&all->states, e->state_values), "stability",
                             qdot_stability_name(e->stability), "reason", e->reason);
  if (e->kind == QDOT_ISOLATED) return object;
  return qd_json_set(object, e->kind == QDOT_BAND ? "band" : "continuum",
                     named_ranges(&all->coordinates, e->low, e->high));
}

char *qdot_equilibria_json(const qdot_equilibria *all) {
  json_t *list = json_array();
  for (int k = 0; k < all->count; k++) list = qd_json_append(list, equilibrium_json(all, &all->at[k]));
  return qd_json_with_notes(json_pack("{so so si}", "equilibria", list, "range",
                                      named_ranges(&all->coordinates, all->low, all->high), "starts",
                                      all->starts),
                            &all->notes);
}

static json_t *shape_json(const qdot_modes *modes, const double *shape) {
  return add_named(qd_json_named(&modes->coordinates, shape), &modes->states,
                   shape + modes->coordinates.count);
}

static json_t *mode_json(const qdot_modes *modes, const qdot_mode *mode) {
  json_t *object =
      json_pack("{sf sf sf so so}", "omega", mode->omega, "frequency", mode->frequency, "damping",
                mode->damping, "eigenvalue", qd_json_numbers(2, (double[]){mode->real, mode->imaginary}),
                "shape", shape_json(modes, mode->shape));
  object = qd_json_set(object, "period", qd_json_number(1 / mode->frequency));
  if (mode->real < 0) object = qd_json_set(object, "time_constant", qd_json_number(-1 / mode->real));
  for (int j = 0; j < modes->coordinates.count + modes->states.count; j++)
    if (mode->shape_imaginary[j] != 0)
      return qd_json_set(object, "shape_imaginary", shape_json(modes, mode->shape_imaginary));
  return object;
}

// Most entries of a large matrix are zero, and they share one value.
json_t *qd_json_matrix(int n_rows, int n, const double *entries) {
  json_t *rows = json_array(), *zero = json_integer(0);
  for (int i = 0; i < n_rows; i++) {
    json_t *row = json_array();
    for (int j = 0; j < n; j++, entries++)
      row = qd_json_append(row, *entries == 0 ? json_incref(zero) : qd_json_number(*entries));
    rows = qd_json_append(rows, row);
  }
  json_decref(zero);
  return rows;
}

char *qdot_modes_json(const qdot_modes *modes) {
  int n = modes->coordinates.count;
  json_t *list = json_array(), *eigenvalues = json_array();
  for (int k = 0; k < modes->count; k++) list = qd_json_append(list, mode_json(modes, &modes->at[k]));
  for (int k = 0; k < modes->n_eigenvalues; k++)
    eigenvalues = qd_json_append(eigenvalues, qd_json_numbers(2, modes->eigenvalues[k]));
  json_t *document = json_pack(
      "{so so so so so so so so}", "coordinates", qd_json_named(&modes->coordinates, modes->position),
      "velocities", qd_json_named(&modes->coordinates, modes->velocity), "states",
      qd_json_named(&modes->states, modes->state_values), "modes", list, "eigenvalues", eigenvalues, "M",
      qd_json_matrix(n, n, modes->mass), "C", qd_json_matrix(n, n, modes->damping), "K",
      qd_json_matrix(n, n, modes->stiffness));
  const qdot_matrices *all = qdot_modes_with_states(modes);
  int size = all->variables.count;
  if (size > n)
    document = qd_json_set(
        document, "with_states",
        json_pack("{so so so so}", "variables", qd_json_strings(size, all->variables.names), "M",
                  qd_json_matrix(size, size, all->mass), "C", qd_json_matrix(size, size, all->damping), "K",
                  qd_json_matrix(size, size, all->stiffness)));
  return qd_json_with_notes(document, &modes->notes);
}

char *qdot_response_json(const qdot_response *response) {
  json_t *points = json_array(), *peaks = json_array();
  for (int i = 0; i < response->n_points; i++) {
    const qdot_response_point *p = &response->points[i];
    points = qd_json_append(points, json_pack("{sf so sf}", "omega", p->omega, "gain",
                                              qd_json_number(p->gain), "phase", p->phase));
  }
  for (int k = 0; k < response->n_peaks; k++) {
    const qdot_peak *p = &response->peaks[k];
    peaks =
        qd_json_append(peaks, json_pack("{sf so so so}", "omega", p->omega, "gain", qd_json_number(p->gain),
                                        "half_power", qd_json_numbers(2, (double[]){p->low, p->high}),
                                        "bandwidth", qd_json_number(p->high - p->low)));
  }
  return qd_json_with_notes(json_pack("{ss so so}", "unit", response->unit, "points", points, "peaks", peaks),
                            &response->notes);
}
