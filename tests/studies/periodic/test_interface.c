// Periodic motion and branches of equilibria through the public calls. The expected values are those of the
// model files, which give their sources.
#include "qdot.h"
#include "support/check.h"

#include <math.h>
#include <string.h>

#define CASES "tests/models/periodic/"

static qdot_model *load(const char *path) {
  qdot_model *model = NULL;
  assert_int_equal(qdot_model_load(path, NULL, 0, &model, NULL), QDOT_OK);
  return model;
}

static const qdot_periodic_options jump = {
    sizeof jump,  (const char *const[]){"highest(x)"}, 1, "2*pi/w", .follow = "w=1:2.2", .where = "1.5",
    .samples = 10};

// The values are those of the case, by shooting with SciPy.
static void a_branch_has_its_folds_and_solutions(void **state) {
  (void)state;
  qdot_model *model = load(CASES "duffing.qdot");
  qdot_periodic *found = NULL;
  assert_int_equal(qdot_periodic_find(model, &jump, &found, NULL), QDOT_OK);
  assert_string_equal(found->parameter, "w");
  assert_int_equal(found->n_special, 2);
  assert_int_equal(found->special[1].kind, QDOT_FOLD);
  assert_close(found->points[found->special[1].point]->value, 1.779719524299, 1e-7);
  assert_int_equal(found->n_solutions, 3);
  assert_false(found->solutions[1]->stable);
  assert_close(found->solutions[1]->values[0], 1.189987934827, 1e-7);
  assert_close(found->solutions[1]->multipliers[0][0], 1.817000105827, 1e-6);
  assert_int_equal(found->ends[0].kind, QDOT_END_RANGE);
  assert_int_equal(found->n_samples, 11);
  const double *last = found->samples + (ptrdiff_t)10 * found->n_sample_columns;
  assert_close(last[0], found->orbit->period, 1e-12);
  assert_close(last[1], found->orbit->start[0], 1e-8);
  qdot_document figure = {0};
  assert_int_equal(qdot_periodic_plot(found, QDOT_SVG, &figure, NULL), QDOT_OK);
  assert_non_null(strstr(figure.bytes, "stroke-dasharray"));
  qdot_document_free(&figure);
  qdot_periodic_free(found);
  qdot_model_free(model);
}

// Liouville's formula: the product of the multipliers is exp(-c T).
static void every_point_keeps_liouvilles_formula(void **state) {
  (void)state;
  qdot_model *model = load(CASES "duffing.qdot");
  qdot_periodic *found = NULL;
  assert_int_equal(qdot_periodic_find(model, &jump, &found, NULL), QDOT_OK);
  for (int k = 0; k < found->n_points; k++) {
    const double(*mu)[2] = found->points[k]->multipliers;
    assert_close(mu[0][0] * mu[1][0] - mu[0][1] * mu[1][1], exp(-0.1 * found->points[k]->period), 1e-7);
  }
  qdot_periodic_free(found);
  qdot_model_free(model);
}

static bool gives_up(void *calls_left, double fraction) {
  assert_true(fraction >= 0 && fraction <= 1);
  return --*(int *)calls_left > 0;
}

static void it_can_be_cancelled_at_any_stage(void **state) {
  (void)state;
  qdot_model *model = load(CASES "duffing.qdot");
  for (int calls = 1; calls < 300; calls *= 4) {
    int left = calls;
    qdot_periodic_options options = jump;
    options.progress = (qdot_progress){gives_up, &left};
    qdot_periodic *found = NULL;
    assert_int_equal(qdot_periodic_find(model, &options, &found, NULL), QDOT_CANCELLED);
    assert_null(found);
  }
  qdot_model_free(model);
}

// P = x - tanh(4 x)/2 turns where cosh(4 x)^2 = 2.
static void equilibria_have_their_folds(void **state) {
  (void)state;
  qdot_model *model = load(CASES "latch.qdot");
  qdot_branches *found = NULL;
  const qdot_branch_options options = {sizeof options, .follow = "P=-1:1"};
  assert_int_equal(qdot_equilibria_follow(model, &options, &found, NULL), QDOT_OK);
  assert_int_equal(found->count, 1);
  assert_int_equal(found->n_special, 2);
  assert_close(found->at[0].points[found->special[0].point].position[0], acosh(sqrt(2)) / 4, 1e-6);
  qdot_branches_free(found);
  qdot_model_free(model);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_branch_has_its_folds_and_solutions),
      cmocka_unit_test(every_point_keeps_liouvilles_formula),
      cmocka_unit_test(it_can_be_cancelled_at_any_stage),
      cmocka_unit_test(equilibria_have_their_folds),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
