// A random rig of shapes, cords, rotations and components moves as it does when it is written by hand, also
// in a sweep that mirrors it. QDOT_MODELS=300 tries that many, from the seed QDOT_SEED on.
#include "invariance/rig.h"
#include "support/check.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { USUAL_MODELS = 12 };
static const double tolerance = 1e-5; // the last rebounds of endless bouncing are dropped

// Rigid friction may have no solution, and a motion may magnify the integrator's errors.
static bool is_well_posed(qd_arena *arena, const model_text *model, const motion *moved) {
  motion nudged = run_model(arena, model, (run_options){.setting = "weight=1+1e-8"});
  return !moved->failure && !moved->has_stepped && separation(moved, &nudged) < tolerance / 10;
}

static bool keep_row(void *mirrored, const qdot_sweep_row *row) {
  motion *last = mirrored;
  if (row->failed) last->failure = "the sweep fails";
  memcpy(last->rows[N_TIMES - 1], row->values + 1, (size_t)last->n_columns * sizeof(double));
  return true;
}

// Replaces the end of a motion.
static void sweep_to_mirror_image(const model_text *text, motion *mirrored) {
  const qdot_variation sides = {"side", QDOT_VARY_GRID, 1, -1, 2, NULL};
  qdot_sweep_options options = {text->readings, text->n_readings, &sides, 1, .t = DURATION};
  qdot_model *model = NULL;
  qdot_sweep *sweep = NULL;
  assert_int_equal(qdot_model_parse(NULL, text->text, strlen(text->text), NULL, 0, &model, NULL), QDOT_OK);
  assert_int_equal(qdot_sweep_create(model, &options, &sweep, NULL), QDOT_OK);
  assert_int_equal(qdot_sweep_run(sweep, 1, 1, &(qdot_sweep_sink){keep_row, mirrored, .threads = 1}, NULL),
                   QDOT_OK);
  qdot_sweep_free(sweep);
  qdot_model_free(model);
}

static const char *fault_of(qd_arena *arena, const motion *wanted, const motion *got) {
  if (got->failure) return got->failure;
  if (fabs(got->rows[N_TIMES - 1][got->n_columns - 1]) > tolerance) return "the ledger is out";
  double apart = separation(wanted, got);
  return apart > tolerance ? qd_format(arena, "the motion differs by %.1e", apart) : NULL;
}

static void parts_against_gaps_and_energies(void **state) {
  (void)state;
  int first = from_environment("QDOT_SEED", 1), count = from_environment("QDOT_MODELS", USUAL_MODELS);
  int n_compared = 0, n_faults = 0;
  for (int seed = first; seed < first + count; seed++) {
    qd_arena *arena = qd_arena_create();
    model_text by_hand = write_rig(arena, (uint64_t)seed, true),
               parts = write_rig(arena, (uint64_t)seed, false);
    motion wanted = run_model(arena, &by_hand, (run_options){0});
    if (is_well_posed(arena, &by_hand, &wanted)) {
      n_compared++;
      motion got = run_model(arena, &parts, (run_options){0});
      const char *fault = fault_of(arena, &wanted, &got);
      if (!fault) {
        got = wanted = run_model(arena, &by_hand, (run_options){.setting = "side=-1"});
        sweep_to_mirror_image(&parts, &got);
        fault = fault_of(arena, &wanted, &got);
      }
      if (fault)
        (void)fprintf(stderr, "# seed %d: %s\n%s\n# by hand\n%s\n", seed, fault, parts.text, by_hand.text);
      n_faults += fault != NULL;
    }
    qd_arena_free(arena);
  }
  print_message("%d of %d rigs have a well-conditioned motion\n", n_compared, count);
  assert_int_equal(n_faults, 0);
  assert_true(n_compared > count / 2);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(parts_against_gaps_and_energies)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
