// The public functions that read a short text: the name of an input, or a quantity.
#include "core/base/text.h"
#include "language/model/loaded.h"

#include <string.h>

typedef struct {
  qd_arena *arena;
  qdot_messages *messages;
  const char *text;
  const qdot_model *model;
  int index;
  const char *like, *what;
  double value;
} query;

static int index_of(const qdot_model *model, const char *name) {
  const qdot_input *input = qd_map_get(&model->inputs, name, strlen(name));
  return input ? (int)(input - model->info.inputs) : -1;
}

// For a name that is spelt another way, or is wrong.
static qdot_status find_input(void *context) {
  query *q = context;
  qd_source source = qd_source_copy(q->arena, "", q->text);
  const char *name = qd_parse_input_name(q->arena, &source);
  q->index = name ? index_of(q->model, name) : -1;
  if (q->index >= 0) return QDOT_OK;
  const qdot_model_info *info = &q->model->info;
  qd_strings names = {0};
  for (int i = 0; i < info->n_inputs; i++) QD_PUSH(q->arena, names, info->inputs[i].name);
  qd_problems problems = {.arena = q->arena, .messages = q->messages};
  qd_report_no_input(&problems, QD_NOWHERE, q->text, names);
  qd_problems_flush(&problems);
  return QDOT_BAD_MODEL;
}

int qdot_model_find_input(const qdot_model *model, const char *name, qdot_messages *messages) {
  query q = {.messages = messages, .text = name, .model = model, .index = index_of(model, name)};
  if (q.index < 0) qd_arena_borrow(&q.arena, messages, find_input, &q);
  return q.index;
}

void qd_report_internal(qd_problems *problems, qd_span span, const char *name) {
  if (qd_complain(problems, span, "`%s` cannot be set by itself", name))
    qd_suggest(problems,
               "set a rotation as a whole, as in \"R=rotx(10 deg)\", or through a param in it; and a "
               "cord's length through a param");
}

static qdot_status refuse_internal(void *context) {
  const query *q = context;
  qd_problems problems = {.arena = q->arena, .messages = q->messages};
  qd_report_internal(&problems, QD_NOWHERE, q->text);
  qd_problems_flush(&problems);
  return QDOT_BAD_ARGUMENT;
}

int qd_model_find_settable(const qdot_model *loaded, const char *name, qdot_messages *messages) {
  int input = qdot_model_find_input(loaded, name, messages);
  if (input < 0 || !loaded->info.inputs[input].internal) return input;
  query q = {.messages = messages, .text = name};
  qd_arena_borrow(&q.arena, messages, refuse_internal, &q);
  return -1;
}

void qd_report_no_input(qd_problems *problems, qd_span span, const char *name, qd_strings inputs) {
  enum { MAX_LISTED = 24 };
  if (qd_complain(problems, span, "the model has no param or start value `%s`", name))
    qd_suggest_among(problems, name, inputs.at, inputs.count, inputs.count <= MAX_LISTED ? "it has" : NULL);
}

static qdot_status read_quantity(void *context) {
  query *q = context;
  qd_unit like = {0};
  qd_unit_error error;
  if (q->like && *q->like && !qd_unit_parse(q->arena, q->like, strlen(q->like), &like, &error)) {
    qd_error(q->messages, QD_NOWHERE, "%s", error.text);
    return QDOT_BAD_ARGUMENT;
  }
  qd_problems problems = {
      .arena = q->arena, .messages = q->messages, .quiet = q->model ? &q->model->source : NULL};
  qd_source source = qd_source_copy(q->arena, q->what ? q->what : "value", q->text);
  const qd_pair *pair = qd_parse_query(q->arena, &source, false, &problems);
  bool sound = pair && qd_constant_evaluate(q->arena, q->model, pair->value, q->like ? &like.dim : NULL,
                                            &q->value, &problems);
  qd_problems_flush(&problems);
  return sound ? QDOT_OK : QDOT_BAD_ARGUMENT;
}

qdot_status qdot_quantity_parse(const char *text, const char *like, const char *what, double *value,
                                qdot_messages *messages) {
  query q = {.messages = messages, .text = text, .like = like, .what = what};
  qdot_status status = qd_arena_borrow(&q.arena, messages, read_quantity, &q);
  if (status == QDOT_OK) *value = q.value;
  return status;
}

// Most values are plain numbers, for which the model need not be built.
qdot_status qdot_model_quantity(const qdot_model *model, const char *text, const char *like, const char *what,
                                double *value, qdot_messages *messages) {
  if (qdot_quantity_parse(text, like, what, value, NULL) == QDOT_OK) return QDOT_OK;
  query q = {.messages = messages, .text = text, .like = like, .what = what};
  if (qdot_quantity_parse(text, NULL, what, &q.value, NULL) != QDOT_OK) q.model = model;
  qdot_status status = qd_arena_borrow(&q.arena, messages, read_quantity, &q);
  if (status == QDOT_OK) *value = q.value;
  return status;
}
