#include "studies/run/json.h"

#include "core/base/json.h"
#include "core/base/text.h"

#include <stdlib.h>
#include <string.h>

static json_t *columns(const qdot_run_info *run) {
  json_t *array = json_array();
  for (const qdot_column *column = run->columns; column < run->columns + run->n_columns; column++)
    array = qd_json_append(array, json_pack("{ss ss}", "name", column->name, "unit", column->unit));
  return array;
}

static json_t *by_column(const qdot_run_info *run, const double *values) {
  json_t *object = json_object();
  for (int i = 0; i < run->n_columns; i++)
    object = qd_json_set(object, run->columns[i].name, qd_json_number(values[i]));
  return object;
}

// One at a time, since a tree of a million events would take most of a gigabyte.
static void put_events(qd_text *text, const qdot_run_info *run) {
  for (int i = 0; i < run->n_events; i++) {
    const qdot_event *event = &run->events[i];
    const char *kind = qdot_event_kind_name(event->kind);
    qd_arena *scratch = qd_arena_child(text->arena);
    if (i > 0) qd_text_put(text, ", ");
    qd_text_put(text, qd_json_keep(scratch, json_pack("{sf ss ss}", "t", event->t, "part", event->part,
                                                      "kind", kind)));
    qd_arena_free(scratch);
  }
}

static json_t *ledger(const qdot_run_info *run) {
  json_t *object = json_object();
  for (qdot_ledger_entry entry = 0; entry < QDOT_LEDGER_SIZE; entry++)
    object = qd_json_set(object, qdot_ledger_entry_name(entry), qd_json_number(run->final_energy[entry]));
  return qd_json_set(object, "total_at_start", qd_json_number(run->start_energy[QDOT_LEDGER_TOTAL]));
}

static json_t *solver(const qdot_run_info *run, double stepped) {
  return json_pack("{sI sI sb sb sf}", "steps", (json_int_t)run->sim.steps, "evaluations",
                   (json_int_t)run->sim.evaluations, "stiff", run->sim.stiff, "native", run->native,
                   "stepped", stepped);
}

const char *qd_run_json(qd_arena *arena, const qdot_run *whole) {
  const qdot_run_info *run = qdot_run_describe(whole);
  json_t *document =
      json_pack("{sf sb sb}", "t", run->final[0], "complete", run->complete, "stopped", run->sim.stopped);
  document = qd_json_set(document, "columns", columns(run));
  document = qd_json_set(document, "final", by_column(run, run->final));
  if (qdot_run_errors(whole)) {
    document = qd_json_set(document, "error", by_column(run, qdot_run_errors(whole)));
    document = qd_json_set(document, "parting", qd_json_number(qdot_run_parting(whole)));
  }
  document = qd_json_set(document, "energy", ledger(run));
  document = qd_json_set(document, "solver", solver(run, qdot_run_stepped(whole)));
  json_t *timing = json_pack("{sf sf}", "setup", run->setup_seconds, "solve", run->solve_seconds);
  const char *without_events = qd_json_keep(arena, qd_json_set(document, "timing", timing));

  qd_text text = {.arena = arena};
  qd_text_append(&text, without_events, strlen(without_events) - strlen("}"));
  qd_text_put(&text, ", \"events\": [");
  put_events(&text, run);
  qd_text_put(&text, "]}");
  return qd_text_string(&text);
}

// A number, or an array for a vector.
static json_t *components(const double *values, int count) {
  if (count == 1) return qd_json_number(values[0]);
  json_t *array = json_array();
  for (int i = 0; i < count; i++) array = qd_json_append(array, qd_json_number(values[i]));
  return array;
}

static json_t *results_with(const qdot_evaluation *evaluation, const double *errors,
                            const char *const *expressions) {
  json_t *results = json_array();
  for (int first = 0, end = 0; first < evaluation->n_columns; first = end) {
    const qdot_column *column = &evaluation->columns[first];
    while (end < evaluation->n_columns && evaluation->columns[end].expression == column->expression) end++;
    json_t *value = components(evaluation->values + first, end - first);
    json_t *result = json_pack("{ss so ss}", "expression", expressions[column->expression], "value", value,
                               "unit", column->unit);
    if (errors) result = qd_json_set(result, "error", components(errors + first, end - first));
    results = qd_json_append(results, result);
  }
  return results;
}

json_t *qd_results_json(const qdot_evaluation *evaluation, const char *const *expressions) {
  return results_with(evaluation, NULL, expressions);
}

const char *qd_evaluation_json(qd_arena *arena, const qdot_evaluation *evaluation, const double *errors,
                               const qdot_eval_options *options, qdot_notes notes) {
  json_t *document = json_pack("{sf so}", "t", evaluation->t, "results",
                               results_with(evaluation, errors, options->expressions));
  if (notes.count == 0) return qd_json_keep(arena, document);
  json_t *list = json_array();
  for (int k = 0; k < notes.count; k++) list = qd_json_append(list, json_string(notes.at[k]));
  return qd_json_keep(arena, qd_json_set(document, "notes", list));
}
