// tests/install also builds this with ThreadSanitizer.
#include "library/jobs.h"
#include "support/check.h"

#include <math.h>
#include <pthread.h>

enum { N_THREADS = 4 };

typedef struct {
  const job *task;
  const qdot_model *model;
  const qdot_program *program;
  double input, result;
} worker;

static void run_together(void *(*work)(void *), worker *workers) {
  pthread_t threads[N_THREADS];
  for (int i = 0; i < N_THREADS; i++)
    assert_int_equal(pthread_create(&threads[i], NULL, work, &workers[i]), 0);
  for (int i = 0; i < N_THREADS; i++) pthread_join(threads[i], NULL);
}

// On the shared model, or on one of its own.
static void *do_job(void *context) {
  worker *w = context;
  qdot_model *own = NULL;
  qdot_messages *messages = qdot_messages_create();
  if (!w->model) load_job(w->task, &own, messages);
  if (w->task->run(own ? own : w->model, &w->result, messages) != QDOT_OK) w->result = NAN;
  qdot_messages_free(messages);
  qdot_model_free(own);
  return NULL;
}

static void threads_share_a_model(void **state) {
  (void)state;
  for (const job *task = jobs; task < jobs + n_jobs; task++) {
    qdot_model *model = NULL;
    assert_int_equal(load_job(task, &model, NULL), QDOT_OK);
    worker workers[N_THREADS];
    for (int i = 0; i < N_THREADS; i++) workers[i] = (worker){.task = task, .model = i < 2 ? model : NULL};
    run_together(do_job, workers);
    for (int i = 0; i < N_THREADS; i++) assert_close(workers[i].result, task->expected, 1e-7);
    qdot_model_free(model);
  }
}

static void *simulate(void *context) {
  worker *w = context;
  const qdot_sim_options options = qdot_sim_defaults();
  qdot_sim *sim = NULL;
  bool failed = qdot_sim_create(w->program, &options, &sim, NULL) ||
                qdot_sim_set(sim, qdot_model_find_input(w->model, "x", NULL), w->input, NULL) ||
                qdot_sim_start(sim, NULL) || qdot_sim_advance(sim, 6, NULL) ||
                qdot_sim_read(sim, &w->result, NULL);
  if (failed) w->result = NAN;
  qdot_sim_free(sim);
  return NULL;
}

static void threads_share_a_program(void **state) {
  (void)state;
  qdot_model *model = NULL;
  qdot_program *program = NULL;
  const qdot_request request = {.expressions = (const char *[]){"x"}, .n_expressions = 1};
  assert_int_equal(load_job(&jobs[0], &model, NULL), QDOT_OK);
  assert_int_equal(qdot_program_create(model, &request, &program, NULL), QDOT_OK);
  worker workers[N_THREADS];
  for (int i = 0; i < N_THREADS; i++)
    workers[i] = (worker){.model = model, .program = program, .input = 0.5 + 0.05 * i};
  run_together(simulate, workers);
  for (int i = 0; i < N_THREADS; i++) assert_close(workers[i].result, workers[i].input - 0.6, 1e-8);
  qdot_program_free(program);
  qdot_model_free(model);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(threads_share_a_model),
                                     cmocka_unit_test(threads_share_a_program)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
