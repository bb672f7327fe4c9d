#include "invariance/mechanism.h"

#include <math.h>
#include <string.h>

enum { MAX_EVALUATIONS = 1000000 }; // a hundred times the usual

static bool within_budget(void *sim, double fraction) {
  (void)fraction;
  return qdot_sim_describe(*(qdot_sim **)sim).evaluations < MAX_EVALUATIONS;
}

static qdot_status record(qdot_sim *sim, const qdot_program *program, double time_scale, motion *result,
                          qdot_messages *messages) {
  const qdot_column *columns = NULL;
  qdot_status status = qdot_sim_start(sim, messages);
  for (int i = 0; i < N_TIMES && status == QDOT_OK; i++) {
    status = qdot_sim_advance(sim, time_scale * DURATION * i / (N_TIMES - 1), messages);
    if (status == QDOT_OK) status = qdot_sim_read(sim, result->rows[i], messages);
    if (status == QDOT_OK) result->n_columns = qdot_program_columns(program, &columns);
  }
  return status;
}

static const char *last_error(qd_arena *arena, const qdot_messages *messages) {
  for (int i = qdot_messages_count(messages) - 1; i >= 0; i--) {
    const qdot_message *message = qdot_messages_at(messages, i);
    if (message->severity == QDOT_ERROR) return qd_format(arena, "%s", message->text);
  }
  return "a failure without a message";
}

motion run_model(qd_arena *arena, const model_text *text, run_options options) {
  qdot_messages *messages = qdot_messages_create();
  qdot_model *model = NULL;
  qdot_program *program = NULL;
  qdot_sim *sim = NULL;
  qdot_request request = {
      .expressions = text->readings, .n_expressions = text->n_readings, .interpret = options.interpret};
  qdot_sim_options sim_options = qdot_sim_defaults();
  sim_options.progress = (qdot_progress){within_budget, &sim};
  sim_options.duration = options.asked * text->time_scale;
  motion result = {0};
  qdot_status status = qdot_model_parse("random", text->text, strlen(text->text), &options.setting,
                                        options.setting != NULL, &model, messages);
  if (status == QDOT_OK) status = qdot_program_create(model, &request, &program, messages);
  if (status == QDOT_OK) status = qdot_sim_create(program, &sim_options, &sim, messages);
  if (status == QDOT_OK) status = record(sim, program, text->time_scale, &result, messages);
  if (status != QDOT_OK)
    result.failure = status == QDOT_CANCELLED ? "it crawls" : last_error(arena, messages);
  result.has_stepped = sim && qdot_sim_stepped(sim) > 0;
  qdot_sim_free(sim);
  qdot_program_free(program);
  qdot_model_free(model);
  qdot_messages_free(messages);
  return result;
}

double distance(const double *a, const double *b, int count) {
  double largest = 0;
  for (int k = 0; k < count; k++) {
    double difference = fabs(a[k] - b[k]) / fmax(1, fabs(a[k]));
    if (!(difference <= largest)) largest = difference;
  }
  return largest;
}

double separation(const motion *a, const motion *b) {
  double largest = 0;
  for (int i = 0; i < N_TIMES; i++) largest = fmax(largest, distance(a->rows[i], b->rows[i], a->n_columns));
  return largest;
}
