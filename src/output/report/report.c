#include "qdot.h"

#include <string.h>

#include "output/figure/document.h"
#include "output/report/scene/scene.h"
#include "runtime/simulate/compile.h"

// The page keeps about this many numbers, at 5.3 bytes each.
enum { NUMBERS_KEPT = 160000, FEWEST_FRAMES = 200, SKETCHY_FRAMES = 1000, MOST_FRAMES = 10000 };

typedef struct {
  qd_reporter reporter;
  const qdot_plot_options *options;
  bool with_mathematics;
  void (*write)(qd_reporter *r, qdot_document *document);
  qdot_document *document;
} job;

static void describe_model(qd_reporter *r) {
  const qdot_model_info *info = qdot_model_describe(r->loaded);
  const char *slash = strrchr(info->path, '/');
  qd_put(r, r->root, "file", qd_json_string(slash ? slash + 1 : info->path));
  qd_put(r, r->root, "text", qd_json_string(qd_model_whole_text(r->arena, r->loaded)));
  qd_put(r, r->root, "version", qd_json_string(qdot_version()));
  qd_put(r, r->root, "hasUnits", json_boolean(info->has_units));
  json_t *parameters = qd_put(r, r->root, "parameters", json_array());
  for (int i = 0; i < info->n_parameters; i++) {
    const qd_input *input = qd_model_input(r->model, i);
    bool as_written = *input->written && input->factor != 0;
    json_t *parameter = qd_append(
        r, parameters,
        json_pack("{ssss}", "name", input->name, "unit", as_written ? input->written : input->unit));
    qd_put(r, parameter, "value", qd_json_number(r->params[i] / (as_written ? input->factor : 1)));
  }
}

static void describe_messages(qd_reporter *r) {
  json_t *list = qd_put(r, r->root, "messages", json_array());
  for (int i = 0; i < qdot_messages_count(r->messages); i++) {
    const qdot_message *message = qdot_messages_at(r->messages, i);
    bool in_model = message->file && strcmp(message->file, r->model->source->name) == 0;
    json_t *json = qd_append(
        r, list,
        json_pack("{sbsi}", "error", message->severity == QDOT_ERROR, "line", in_model ? message->line : 0));
    qd_put(r, json, "text", qd_json_string(message->text));
    qd_put(r, json, "hint", qd_json_string(message->hint ? message->hint : ""));
  }
}

static void free_json(void *json) { json_decref(json); }

static qdot_status prepare(qd_reporter *r, const qdot_plot_options *options) {
  qdot_status status =
      qd_subject_build(r->arena, r->loaded, options, qd_energies, QD_N_ENERGIES, &r->subject, r->messages);
  if (status != QDOT_OK) return status;
  r->model = r->subject.model;
  r->g = r->model->graph;
  r->equations = qd_equations_form(r->model, r->messages);
  if (!r->equations) return QDOT_BAD_MODEL;
  r->written = r->equations->written;
  r->probe = r->equations->probe;
  r->params = qd_model_param_values(r->model, r->arena);
  r->root = json_object();
  if (!r->root) qd_arena_escape(r->arena, QDOT_NO_MEMORY);
  qd_arena_defer(r->arena, free_json, r->root);
  return QDOT_OK;
}

static qdot_status run(qd_reporter *r, int most_frames) {
  const qdot_program *program = qd_program_compile(r->equations, false, r->messages);
  if (!program) return QDOT_BAD_MODEL;
  int frames = NUMBERS_KEPT / r->model->columns.count;
  if (frames < FEWEST_FRAMES) frames = FEWEST_FRAMES;
  if (frames > most_frames) frames = most_frames;
  return qd_record(r->arena, program, &r->subject.options, frames, &r->recording, r->messages);
}

static qdot_status make_report(void *context) {
  job *j = context;
  qd_reporter *r = &j->reporter;
  qdot_status status = prepare(r, j->options);
  if (status != QDOT_OK) return status;
  r->model->solver.verify = j->with_mathematics;
  describe_model(r);
  qd_describe_quantities(r);
  qd_scene *scene = qd_describe_scene(r);

  status = run(r, j->with_mathematics ? MOST_FRAMES : SKETCHY_FRAMES);
  if (!qd_worth_drawing(&r->recording, status)) return status;
  qd_finish_scene(scene);
  qd_put_recorded_clip(r, qd_put(r, r->root, "run", json_object()));
  qd_put(r, r->root, "steps", json_integer(r->recording.info.steps));
  qd_put(r, r->root, "parting", qd_json_number(r->recording.parting));
  qd_describe_events(r);
  if (j->with_mathematics) {
    r->mathematics = qd_put(r, r->root, "mathematics", json_object());
    qd_describe_derivation(r);
    qd_describe_balance(r, qd_scene_angles(scene));
  }
  describe_messages(r);
  j->write(r, j->document);
  return status;
}

static qdot_status do_job(job j, const qdot_model *model, qdot_messages *messages) {
  *j.document = (qdot_document){0};
  qdot_messages *own = messages ? NULL : qdot_messages_create();
  j.reporter = (qd_reporter){.loaded = model, .messages = messages ? messages : own};
  if (!j.reporter.messages) return QDOT_NO_MEMORY;
  qdot_status status = qd_arena_borrow(&j.reporter.arena, j.reporter.messages, make_report, &j);
  qdot_messages_free(own);
  return status;
}

qdot_status qdot_report(const qdot_model *model, const qdot_plot_options *options, qdot_document *document,
                        qdot_messages *messages) {
  return do_job((job){.options = options, true, qd_write_page, document}, model, messages);
}

static void write_data(qd_reporter *r, qdot_document *document) {
  qd_text text = {.arena = r->arena};
  qd_text_put(&text, qd_report_json(r));
  qd_document_set(document, &text);
}

qdot_status qdot_report_data(const qdot_model *model, const qdot_plot_options *options, bool with_mathematics,
                             qdot_document *document, qdot_messages *messages) {
  return do_job((job){.options = options, with_mathematics, write_data, document}, model, messages);
}
