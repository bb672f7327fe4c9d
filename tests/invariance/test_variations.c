// The variations of a run of a random mechanism agree with central differences of whole runs.
// QDOT_MODELS=300 tries that many mechanisms, of the common kinds and of the rare; QDOT_SEED skips some.
#include "compiler/dynamics/variational.h"
#include "core/base/random.h"
#include "invariance/mechanism.h"
#include "runtime/simulate/compile.h"
#include "runtime/simulate/resume.h"
#include "runtime/simulate/variations/variations.h"
#include "runtime/start/start.h"
#include "support/check.h"

#include <stdio.h>
#include <stdlib.h>

enum { USUAL_MODELS = 12, MOST_STEPS = 5000, BY_START = 0, BY_WEIGHT = 1, COLUMNS = 2 };
enum { REDUNDANT_FRICTION = 1083 }; // a seed: three frictions hold a bead on its rail
static const double begin = 0.25, end = 1, step = 2e-6;
// The first is for endless bounces, and for a drag that goes with a root of the speed.
static const double tolerance = 1e-3, usual_error = 2e-5;

typedef struct {
  qd_arena *arena;
  qdot_sim *sim;
  qd_checkpoint from;
  int n, weight;
  double *change, *params, *size;
  int n_transitions;
} trial;

static bool run_to(trial *t, double time) {
  for (int steps = 0; qd_now(t->sim) < time; steps++) {
    if (steps == MOST_STEPS || qd_sim_approach(t->sim, time) != QDOT_OK) return false;
    t->n_transitions += qd_sim_is_before_switch(t->sim);
  }
  return true;
}

static bool resume(trial *t, int column, double amount) {
  double *y = QD_NEW(t->arena, double, t->n);
  for (int i = 0; i < t->n; i++) y[i] = t->from.y[i] + (column == BY_START) * amount * t->change[i];
  qd_start_set(t->sim->start, t->weight, 1 + (column == BY_WEIGHT) * amount);
  return qd_sim_resume(t->sim, &(qd_resumption){begin, end, y, t->size, .block = t->from.block}) == QDOT_OK;
}

// NULL if a run fails.
static double *difference(trial *t, int column, double h) {
  double *slope = QD_NEW(t->arena, double, t->n), *y = QD_NEW(t->arena, double, t->sim->program->n_y);
  for (int side = -1; side <= 1; side += 2) {
    if (!resume(t, column, side * h) || !run_to(t, end)) return NULL;
    qd_sim_present_state(t->sim, y);
    qd_vec_add(t->n, side / (2 * h), y, slope);
  }
  return slope;
}

static const qd_variations *vary(trial *t) {
  qd_variations *v = qd_variations_create(t->arena, t->sim, COLUMNS);
  if (!resume(t, BY_START, 0)) return NULL;
  for (int i = 0; i < t->n; i++) *qd_variation(v, BY_START, i) = t->change[i];
  v->params = t->params;
  t->sim->variations = v;
  t->n_transitions = 0;
  qd_variations_begin(t->sim, end);
  bool has_run = run_to(t, end);
  if (has_run) qd_variations_catch_up(t->sim);
  t->sim->variations = NULL;
  return has_run ? v : NULL;
}

static trial open_trial(qd_arena *arena, const qdot_model *loaded, uint64_t seed) {
  qd_model *model = qd_model_build_periodic(arena, loaded, &(qdot_request){0}, NULL, NULL, NULL);
  model->solver.method = QDOT_METHOD_EVENTS;
  qd_equations *equations = qd_equations_form(model, NULL);
  qdot_program *program = qd_program_compile(equations, false, NULL);
  trial t = {arena, .n = program->n_driving, .params = QD_NEW(arena, double, model->params.count)};
  while (strcmp(qd_model_input(model, t.weight)->name, "weight") != 0) t.weight++;
  bool *varies = QD_NEW(arena, bool, model->params.count);
  t.params[t.weight] = varies[t.weight] = true;
  qd_variational_compile(program, equations, varies);
  assert_int_equal(qdot_sim_create(program, &(qdot_sim_options){.tolerance = 1e-12}, &t.sim, NULL), QDOT_OK);
  t.from = qd_checkpoint_create(arena, t.sim);
  t.size = QD_NEW(arena, double, t.n);
  t.change = QD_NEW(arena, double, t.n);
  for (int i = 0; i < 2 * program->n; i++) t.change[i] = qd_random(&seed, -1, 1);
  return t;
}

// The relative error, or NAN where differences of two lengths disagree, as at a graze.
static double error_of(trial *t, const qd_variations *v, int column) {
  double *fine = difference(t, column, step), *coarse = difference(t, column, 4 * step), error = 0;
  if (!fine || !coarse) return NAN;
  double size = fmax(qd_vec_largest(t->n, fine), 1);
  for (int i = 0; i < t->n; i++) {
    if (fabs(fine[i] - coarse[i]) > usual_error * size) return NAN;
    error = fmax(error, fabs(*qd_variation(v, column, i) - fine[i]) / size);
  }
  return v->has_failed ? INFINITY : error;
}

static void variations_agree_with_differences(void **state) {
  (void)state;
  int count = from_environment("QDOT_MODELS", USUAL_MODELS), first = from_environment("QDOT_SEED", 0);
  int compared = 0, close = 0, transitions = 0, faults = 0;
  for (int k = 0; k <= 2 * count; k++) {
    int seed = k == 2 * count ? REDUNDANT_FRICTION : first + k / 2 + (k % 2 ? FIRST_RARE_SEED : 1);
    qd_arena *arena = qd_arena_create();
    mechanism m = random_mechanism(arena, (uint64_t)seed);
    const char *text = write_model(arena, &m, (wording){.cartesian = seed % 3 == 0}).text;
    qdot_model *model = NULL;
    assert_int_equal(qdot_model_parse(NULL, text, strlen(text), NULL, 0, &model, NULL), QDOT_OK);
    trial t = open_trial(arena, model, (uint64_t)seed);
    bool has_begun = qdot_sim_start(t.sim, NULL) == QDOT_OK && run_to(&t, begin);
    if (has_begun) qd_checkpoint_take(&t.from, t.sim);
    const qd_variations *v = has_begun ? vary(&t) : NULL;
    transitions += t.n_transitions;
    for (int column = 0; column < COLUMNS && v && !v->was_simultaneous; column++) {
      double error = error_of(&t, v, column);
      compared += !isnan(error);
      close += error <= usual_error;
      faults += error > tolerance;
      if (error > tolerance) printf("seed %d, column %d: off by %g\n%s\n", seed, column, error, text);
    }
    qdot_sim_free(t.sim);
    qd_arena_free(arena);
    qdot_model_free(model);
  }
  printf("%d of %d columns are close, through %d transitions\n", close, compared, transitions);
  assert_int_equal(faults, 0);
  assert_true(compared > 3 * count && close > 0.95 * compared && transitions > count);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(variations_agree_with_differences)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
