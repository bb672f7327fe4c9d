#include "core/base/text.h"
#include "output/figure/scale.h"
#include "support/check.h"

#include <jansson.h>
#include <math.h>

// The labels of an axis over [low, high], with spaces between them.
static void assert_labels(bool log, double low, double high, int most, const char *wanted) {
  qd_text labels = {.arena = qd_arena_create()};
  qd_scale scale = qd_scale_empty(log);
  qd_scale_include(&scale, low);
  qd_scale_include(&scale, high);
  qd_scale_pad(&scale, 0);
  qd_ticks ticks = qd_scale_ticks(labels.arena, &scale, most);
  for (int i = 0; i < ticks.count; i++)
    if (ticks.at[i].label) qd_text_printf(&labels, "%s%s", labels.length ? " " : "", ticks.at[i].label);
  assert_string_equal(qd_text_string(&labels), wanted);
  qd_arena_free(labels.arena);
}

// The report's page is held to the same table.
static void ticks_are_round(void **state) {
  (void)state;
  json_t *cases = json_load_file("tests/output/figure/ticks.json", 0, NULL);
  assert_true(json_array_size(cases) > 0);
  for (size_t i = 0; i < json_array_size(cases); i++) {
    int log = 0, most = 0;
    double low = 0, high = 0;
    const char *labels = NULL;
    assert_int_equal(json_unpack(json_array_get(cases, i), "{sbsFsFsiss}", "log", &log, "low", &low, "high",
                                 &high, "most", &most, "labels", &labels),
                     0);
    assert_labels(log, low, high, most, labels);
  }
  json_decref(cases);
}

static void few_decades_have_more_labels(void **state) {
  (void)state;
  assert_labels(true, 1, 30, 6, "1 2 5 10 20");
}

static void a_range_of_no_width_is_opened(void **state) {
  (void)state;
  assert_labels(false, 0, 0, 2, "−1 0 1");
  assert_labels(false, NAN, INFINITY, 2, "−1 0 1");
  assert_labels(false, 50, 50, 2, "45 50 55");
  assert_labels(true, -1, 0, 2, "0.1 1 10");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(ticks_are_round),
      cmocka_unit_test(few_decades_have_more_labels),
      cmocka_unit_test(a_range_of_no_width_is_opened),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
