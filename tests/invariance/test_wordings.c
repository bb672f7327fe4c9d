// A random mechanism moves alike however it is written and run, and its energy ledger closes.
// QDOT_MODELS=300 tries that many mechanisms instead of the usual ones, from the seed QDOT_SEED on.
#include "invariance/mechanism.h"
#include "qdot.h"
#include "support/check.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const double tolerance = 1e-6;

// After the first few: a worked-out load on a hoop, rows of different dimensions, a load that changes its
// sign, heat that is only rounding, a root drag that stops, and a light slider without mass.
static const int usual_seeds[] = {1, 2, 3, 1000, 1001, 192, 149, 100, 220, 1084, 1086, 87, 1133};

typedef struct {
  int seed;
  mechanism m;
  model_text model;
  motion moved;
} sample;

typedef struct {
  qd_arena *arena;
  QD_LIST(sample) samples;
  int n_faults; // of the test at hand
} fixture;

// Rigid friction may have no solution, and time steps then take over.
static bool meets_paradox(const motion *moved) { return moved->has_stepped; }

// Whether errors of the integrator's size could grow to the tolerance.
static bool is_sensitive(qd_arena *arena, const sample *s) {
  motion nudged = run_model(arena, &s->model, (run_options){.setting = "weight=1+1e-9"});
  return !s->moved.failure && !nudged.failure && separation(&s->moved, &nudged) > tolerance / 2;
}

static void add_sample(fixture *f, int seed) {
  sample s = {.seed = seed, .m = random_mechanism(f->arena, (uint64_t)seed)};
  s.model = write_model(f->arena, &s.m, (wording){0});
  s.moved = run_model(f->arena, &s.model, (run_options){0});
  if (!meets_paradox(&s.moved) && !is_sensitive(f->arena, &s)) QD_PUSH(f->arena, f->samples, s);
}

static int set_up(void **state) {
  qd_arena *arena = qd_arena_create();
  fixture *f = *state = QD_NEW(arena, fixture, 1);
  f->arena = arena;
  int first = from_environment("QDOT_SEED", 1), count = from_environment("QDOT_MODELS", 0);
  if (count == 0) {
    for (int i = 0; i < QD_COUNT(usual_seeds); i++) add_sample(f, usual_seeds[i]);
    return f->samples.count != QD_COUNT(usual_seeds);
  }
  for (int seed = first; seed < first + count; seed++) add_sample(f, seed);
  print_message("%d of %d mechanisms have a well-conditioned motion\n", f->samples.count, count);
  return 0;
}

static int tear_down(void **state) {
  qd_arena_free(((fixture *)*state)->arena);
  return 0;
}

static void report(fixture *f, const sample *s, const model_text *model, const char *fault) {
  f->n_faults++;
  (void)fprintf(stderr, "# seed %d: %s\n%s\n", s->seed, fault, model->text);
  if (model != &s->model)
    (void)fprintf(stderr, "# seed %d: in the plain wording\n%s\n", s->seed, s->model.text);
}

static void expect_no_faults(fixture *f) {
  int n_faults = f->n_faults;
  f->n_faults = 0;
  assert_int_equal(n_faults, 0);
}

static void compare(fixture *f, wording how, run_options options) {
  for (const sample *s = f->samples.at; s < f->samples.at + f->samples.count; s++) {
    if (s->moved.failure) continue;
    qd_arena *scratch = qd_arena_child(f->arena);
    model_text model = write_model(scratch, &s->m, how);
    motion moved = run_model(scratch, &model, options);
    if (moved.failure)
      report(f, s, &model, moved.failure);
    else if (separation(&s->moved, &moved) > tolerance)
      report(f, s, &model, qd_format(scratch, "the motion differs by %.1e", separation(&s->moved, &moved)));
    qd_arena_free(scratch);
  }
}

static void check_wordings(fixture *f, const wording *wordings, int count) {
  for (int i = 0; i < count; i++) compare(f, wordings[i], (run_options){0});
  expect_no_faults(f);
}

static void the_ledger_closes(void **state) {
  fixture *f = *state;
  for (const sample *s = f->samples.at; s < f->samples.at + f->samples.count; s++) {
    double error = s->moved.failure ? 0 : s->moved.rows[N_TIMES - 1][s->moved.n_columns - 1];
    if (s->moved.failure) report(f, s, &s->model, s->moved.failure);
    if (fabs(error) > tolerance / 10)
      report(f, s, &s->model, qd_format(f->arena, "the ledger is out by %.1e", error));
  }
  expect_no_faults(f);
}

static void other_coordinates(void **state) { check_wordings(*state, &(wording){.cartesian = true}, 1); }

static void energies_for_parts(void **state) {
  const wording wordings[] = {{.energies = true}, {.energies = true, .cartesian = true, .params = true}};
  check_wordings(*state, wordings, QD_COUNT(wordings));
}

static void other_units(void **state) {
  const wording wordings[] = {{.units = MIXED_UNITS, .params = true}, {.units = NO_UNITS}};
  check_wordings(*state, wordings, QD_COUNT(wordings));
}

static void other_scales(void **state) {
  const wording wordings[] = {
      {.decades = {-9, 0, 0}, .cartesian = true},
      {.decades = {9, 0, 0}, .units = NO_UNITS, .cartesian = true},
      {.decades = {0, -9, 0}, .units = NO_UNITS},
      {.decades = {0, 9, 0}, .cartesian = true},
      {.decades = {0, 0, -9}, .units = NO_UNITS, .cartesian = true},
      {.decades = {0, 0, 9}, .energies = true},
      {.decades = {-9, -9, -9}, .units = NO_UNITS, .params = true},
      {.decades = {9, 9, 9}},
  };
  check_wordings(*state, wordings, QD_COUNT(wordings));
}

static void order_of_statements(void **state) {
  const wording wordings[] = {{.shuffle = 1, .params = true}, {.shuffle = 2, .cartesian = true}};
  check_wordings(*state, wordings, QD_COUNT(wordings));
}

static void tape_against_emitter(void **state) {
  compare(*state, (wording){0}, (run_options){.interpret = true});
  expect_no_faults(*state);
}

static void any_duration_asked_for(void **state) {
  const double durations[] = {DURATION, 3.7 * DURATION, 1e6 * DURATION};
  for (int i = 0; i < QD_COUNT(durations); i++)
    compare(*state, (wording){0}, (run_options){.asked = durations[i]});
  expect_no_faults(*state);
}

// ---- Sweeps ----

typedef struct {
  fixture *f;
  const sample *s;
} swept;

static bool compare_row(void *context, const qdot_sweep_row *row) {
  const swept *c = context;
  const char *setting = qd_format(c->f->arena, "weight=%.17g", row->values[0]);
  motion single = run_model(c->f->arena, &c->s->model, (run_options){.setting = setting});
  if (meets_paradox(&single)) return true;
  const char *fault = row->failed ? row->message : single.failure;
  if (!fault && distance(single.rows[N_TIMES - 1], row->values + 1, single.n_columns) > 10 * tolerance)
    fault = "the sweep differs from a single run";
  if (fault) report(c->f, c->s, &c->s->model, qd_format(c->f->arena, "with %s, %s", setting, fault));
  return true;
}

static void sweep_against_single_runs(void **state) {
  fixture *f = *state;
  const qdot_variation weights = {"weight", QDOT_VARY_GRID, 0.99, 1.01, 5, NULL};
  for (const sample *s = f->samples.at; s < f->samples.at + f->samples.count; s++) {
    if (s->moved.failure) continue;
    qdot_model *model = NULL;
    qdot_sweep *sweep = NULL;
    qdot_sweep_options options = {s->model.readings, s->model.n_readings, &weights, 1, .t = DURATION};
    qdot_sweep_sink sink = {compare_row, &(swept){f, s}, .threads = 1};
    assert_int_equal(qdot_model_parse(NULL, s->model.text, strlen(s->model.text), NULL, 0, &model, NULL),
                     QDOT_OK);
    assert_int_equal(qdot_sweep_create(model, &options, &sweep, NULL), QDOT_OK);
    assert_int_equal(qdot_sweep_run(sweep, 0, weights.count, &sink, NULL), QDOT_OK);
    qdot_sweep_free(sweep);
    qdot_model_free(model);
  }
  expect_no_faults(f);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_ledger_closes),
      cmocka_unit_test(other_coordinates),
      cmocka_unit_test(energies_for_parts),
      cmocka_unit_test(other_units),
      cmocka_unit_test(other_scales),
      cmocka_unit_test(order_of_statements),
      cmocka_unit_test(tape_against_emitter),
      cmocka_unit_test(any_duration_asked_for),
      cmocka_unit_test(sweep_against_single_runs),
  };
  return cmocka_run_group_tests(tests, set_up, tear_down);
}
