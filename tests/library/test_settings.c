// A spring of length 1 holds a mass on the side where it starts, so x'' = -4 (x - sign(x0)) at the start.
#include "qdot.h"
#include "support/check.h"

#include <string.h>

static void a_start_says_when_values_would_change_the_layout(void **state) {
  (void)state;
  static const char text[] = "param x0 = 2\ncoord x = x0\nparticle p: mass = 1, at = x\nspring: from = 0, to "
                             "= p, length = 1, k = 4\n";
  qdot_model *model = NULL;
  qdot_program *program = NULL;
  qdot_sim *sim = NULL;
  qdot_messages *messages = qdot_messages_create();
  qdot_request request = {.expressions = (const char *[]){"x''"}, .n_expressions = 1};
  assert_int_equal(qdot_model_parse("m", text, strlen(text), NULL, 0, &model, NULL), QDOT_OK);
  assert_int_equal(qdot_program_create(model, &request, &program, NULL), QDOT_OK);
  assert_int_equal(qdot_sim_create(program, NULL, &sim, NULL), QDOT_OK);

  double accel = 0;
  assert_int_equal(qdot_sim_set(sim, 0, 3, messages), QDOT_OK);
  assert_int_equal(qdot_sim_start(sim, messages), QDOT_OK);
  assert_int_equal(qdot_sim_read(sim, &accel, messages), QDOT_OK);
  assert_close(accel, -8, 1e-14);
  assert_int_equal(qdot_messages_count(messages), 0);

  assert_int_equal(qdot_sim_set(sim, 0, -3, messages), QDOT_OK);
  assert_int_equal(qdot_sim_start(sim, messages), QDOT_OK);
  assert_int_equal(qdot_messages_count(messages), 1);
  assert_non_null(strstr(qdot_messages_at(messages, 0)->text, "spring's ends"));

  qdot_messages_free(messages);
  qdot_sim_free(sim);
  qdot_program_free(program);
  qdot_model_free(model);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_start_says_when_values_would_change_the_layout)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
