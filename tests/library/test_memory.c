// Each allocation of a job fails in turn. The linker sends the library's allocations through the wrappers
// here, and ASan reports whatever a failure leaks.
#include "library/jobs.h"
#include "support/check.h"

#include <jansson.h>
#include <stdlib.h>

enum { MOST_TRIALS = 100 }; // a job with more allocations has them sampled

static long n_allocations, failing;

static bool fails(void) { return ++n_allocations == failing; }

#define WRAP(name, parameters, arguments)                \
  void *real_##name parameters __asm__("__real_" #name); \
  void *wrap_##name parameters __asm__("__wrap_" #name); \
  void *wrap_##name parameters { return fails() ? NULL : real_##name arguments; }

WRAP(malloc, (size_t size), (size))
WRAP(calloc, (size_t count, size_t size), (count, size))
WRAP(realloc, (void *old, size_t size), (old, size))
WRAP(reallocarray, (void *old, size_t count, size_t size), (old, count, size))
WRAP(strdup, (const char *text), (text))

static qdot_status attempt(const job *task, long failure, double *result) {
  qdot_messages *messages = qdot_messages_create();
  qdot_model *model = NULL;
  n_allocations = 0;
  failing = failure;
  qdot_status status = load_job(task, &model, messages);
  if (status == QDOT_OK) status = task->run(model, result, messages);
  failing = 0;
  qdot_model_free(model);
  qdot_messages_free(messages);
  return status;
}

static void a_failed_allocation_is_an_error(void **state) {
  (void)state;
  json_set_alloc_funcs(wrap_malloc, free);
  for (const job *task = jobs; task < jobs + n_jobs; task++) {
    double result = 0;
    assert_int_equal(attempt(task, 0, &result), QDOT_OK);
    long total = n_allocations, n_reported = 0;
    for (long failure = 1; failure <= total; failure += 1 + total / MOST_TRIALS) {
      qdot_status status = attempt(task, failure, &result);
      if (status == QDOT_OK)
        assert_close(result, task->expected, 1e-7);
      else if (status == QDOT_NO_MEMORY)
        n_reported++;
      else
        fail_msg("%s: allocation %ld gave the status %d", task->name, failure, status);
    }
    assert_true(n_reported > 10);
  }
}

// Through impacts, sticking, redundant rows and a plane slip.
static void steps_allocate_nothing(void **state) {
  (void)state;
  static const char *const paths[] = {"examples/belt.qdot", "examples/woodpecker.qdot",
                                      "tests/models/switching/sliding_box.qdot",
                                      "tests/models/switching/ball_in_space.qdot"};
  for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
    qdot_model *model = NULL;
    qdot_program *program = NULL;
    qdot_sim *sim = NULL;
    assert_int_equal(qdot_model_load(paths[i], NULL, 0, &model, NULL), QDOT_OK);
    assert_int_equal(qdot_program_create(model, &(qdot_request){.trajectory = true}, &program, NULL),
                     QDOT_OK);
    assert_int_equal(qdot_sim_create(program, NULL, &sim, NULL), QDOT_OK);
    n_allocations = 0;
    assert_int_equal(qdot_sim_start(sim, NULL), QDOT_OK);
    assert_int_equal(qdot_sim_advance(sim, 5, NULL), QDOT_OK);
    assert_true(qdot_sim_describe(sim).events > 0);
    assert_int_equal(n_allocations, 0);
    qdot_sim_free(sim);
    qdot_program_free(program);
    qdot_model_free(model);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_failed_allocation_is_an_error),
                                     cmocka_unit_test(steps_allocate_nothing)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
