// What engine.ts calls beside main. It sends a question as JSON, and gets JSON to free, or NULL when memory
// has run out. types.ts declares both.
#include "core/base/json.h"
#include "core/base/text.h"
#include "language/data/sheet.h"
#include "language/model/places.h"

#include <stdlib.h>
#include <string.h>

#ifdef __wasm__
#define EXPORT(name) __attribute__((export_name(#name))) name
#else
#define EXPORT(name) name
#endif

char *EXPORT(qd_web_answer)(const char *question);

typedef struct {
  qd_arena *arena;
  qdot_messages *messages;
  json_t *question, *answer;
  qdot_model *model;
  qdot_document report;
} job;

static json_t *text_or_null(job *j, const char *text) {
  return text ? json_string(qd_as_utf8(j->arena, text)) : json_null();
}

static void put(job *j, const char *key, json_t *value) {
  if (json_object_set_new(j->answer, key, value) != 0) qd_arena_escape(j->arena, QDOT_NO_MEMORY);
}

static const char *const *strings_at(job *j, const char *key, int *count) {
  const json_t *array = json_object_get(j->question, key);
  *count = (int)json_array_size(array);
  const char **strings = QD_NEW(j->arena, const char *, *count);
  for (int i = 0; i < *count; i++) strings[i] = json_string_value(json_array_get(array, (size_t)i));
  return strings;
}

static json_t *describe_input(const qdot_input *input, const qd_input *declared,
                              const qd_input_place *place) {
  static const char *const kinds[] = {[QDOT_PARAMETER] = "param",
                                      [QDOT_COORDINATE] = "coord",
                                      [QDOT_VELOCITY] = "velocity",
                                      [QDOT_STATE] = "state"};
  bool is_written = *declared->written && declared->factor != 0;
  json_t *where = place->obstacle ? json_null()
                                  : json_pack("{sI sI ss}", "from", (json_int_t)place->start, "to",
                                              (json_int_t)place->end, "lead", place->lead);
  return json_pack("{ss ss so ss ss so sb sb so}", "kind", kinds[input->kind], "name", input->name, "value",
                   qd_json_number(input->value), "siUnit", input->unit, "unit",
                   is_written ? declared->written : input->unit, "factor",
                   qd_json_number(is_written ? declared->factor : 1), "guess", declared->guess, "structural",
                   input->structural, "place", where);
}

static qdot_status describe_model(job *j) {
  const qdot_model_info *info = qdot_model_describe(j->model);
  const qd_model *built = qd_model_build_at_rest(j->arena, j->model, NULL, j->messages);
  if (!built) return QDOT_BAD_MODEL;
  const qd_input_place *places = qd_input_places(j->arena, built, info);
  json_t *inputs = json_array(), *parts = json_array(), *outputs = json_array();
  for (int i = 0; i < info->n_inputs; i++)
    if (!qd_model_input(built, i)->is_internal)
      inputs = qd_json_append(inputs, describe_input(&info->inputs[i], qd_model_input(built, i), &places[i]));
  for (const qdot_part *part = info->parts; part < info->parts + info->n_parts; part++)
    parts = qd_json_append(
        parts, json_pack("{ss ss si}", "kind", part->kind, "name", part->name, "line", part->line));
  for (int i = 0; i < info->n_outputs; i++) outputs = qd_json_append(outputs, json_string(info->outputs[i]));
  put(j, "model",
      json_pack("{so so so so sb}", "inputs", inputs, "parts", parts, "outputs", outputs, "duration",
                qd_json_number(info->duration), "hasUnits", info->has_units));
  return QDOT_OK;
}

static qdot_status check(job *j) {
  qdot_checked *checked = NULL;
  qdot_status status = qdot_check(j->model, &checked, j->messages);
  qdot_checked_free(checked);
  return status;
}

static qdot_status report(job *j) {
  qdot_plot_options options = {.duration = json_number_value(json_object_get(j->question, "duration")),
                               .tolerance = json_number_value(json_object_get(j->question, "tolerance"))};
  options.plots = strings_at(j, "plots", &options.n_plots);
  bool motion_only = json_is_true(json_object_get(j->question, "motionOnly"));
  return qdot_report_data(j->model, &options, !motion_only, &j->report, j->messages);
}

static qdot_status describe_sheet(job *j, const char *path) {
  const qd_sheet *sheet = qd_sheet_open(j->arena, path, (qd_span){0}, j->messages);
  if (!sheet) return QDOT_BAD_MODEL;
  const qd_heading *headings = NULL;
  int count = qd_sheet_headings(sheet, &headings);
  json_t *columns = json_array();
  for (int i = 0; i < count; i++) columns = qd_json_append(columns, text_or_null(j, headings[i].header));
  put(j, "columns", columns);
  return QDOT_OK;
}

static qdot_status work(void *context) {
  job *j = context;
  const char *sheet = json_string_value(json_object_get(j->question, "sheet"));
  if (sheet) return describe_sheet(j, sheet);
  const json_t *text = json_object_get(j->question, "text");
  int n_settings = 0;
  const char *const *settings = strings_at(j, "settings", &n_settings);
  qdot_status status =
      qdot_model_parse(json_string_value(json_object_get(j->question, "name")), json_string_value(text),
                       json_string_length(text), settings, n_settings, &j->model, j->messages);
  if (status == QDOT_OK) status = describe_model(j);
  if (status != QDOT_OK) return status;
  return json_is_true(json_object_get(j->question, "report")) ? report(j) : check(j);
}

static qdot_status describe_messages(void *context) {
  job *j = context;
  json_t *list = json_array();
  for (int i = 0; i < qdot_messages_count(j->messages); i++) {
    const qdot_message *m = qdot_messages_at(j->messages, i);
    list = qd_json_append(
        list, json_pack("{ss so so so si si si}", "severity", m->severity == QDOT_ERROR ? "error" : "warning",
                        "text", text_or_null(j, m->text), "hint", text_or_null(j, m->hint), "file",
                        text_or_null(j, m->file), "line", m->line, "column", m->column, "width", m->width));
  }
  put(j, "diagnostics", list);
  return QDOT_OK;
}

// The pair of the answer and the report, which is JSON already.
static char *write_reply(job *j, qdot_status status) {
  char *reply = NULL,
       *answer = qd_json_text(qd_json_set(json_incref(j->answer), "status", json_integer(status)));
  const char *data = j->report.length > 0 ? j->report.bytes : "null";
  size_t size = answer ? strlen(answer) + strlen(data) + sizeof "[,]" : 0;
  if (answer) reply = malloc(size);
  if (reply) qd_print_into(reply, size, "[%s,%s]", answer, data);
  free(answer);
  return reply;
}

char *qd_web_answer(const char *question) {
  job j = {.arena = qd_arena_create(),
           .messages = qdot_messages_create(),
           .question =
               qd_json_load(question, strlen(question), JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL),
           .answer = json_object()};
  char *reply = NULL;
  if (j.arena && j.messages && j.question && j.answer) {
    qdot_status status = qd_arena_try(j.arena, j.messages, work, &j);
    if (qd_arena_try(j.arena, NULL, describe_messages, &j) == QDOT_OK) reply = write_reply(&j, status);
  }
  qd_arena_free(j.arena);
  qdot_document_free(&j.report);
  qdot_model_free(j.model);
  json_decref(j.answer);
  json_decref(j.question);
  qdot_messages_free(j.messages);
  return reply;
}
