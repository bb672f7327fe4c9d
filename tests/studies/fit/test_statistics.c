// What a fit says of its own result.
#include "experiment.h"
#include "studies/fit/result.h"
#include "support/check.h"

#include <math.h>

static const channel none = {0};

// x'' + 0.6 x' + 9.09 x = 0, from rest at 1.
static double position(double t) { return exp(-0.3 * t) * (cos(3 * t) + 0.1 * sin(3 * t)); }
static double velocity(double t) { return -3.03 * exp(-0.3 * t) * sin(3 * t); }

static const char oscillator[] = "param m = 1\n param k = 8\n param b = 0.4\n param b2 = 0.1\n param c = 0\n"
                                 "param unused = 2\n coord x = 1\n kinetic m*x'^2/2\n potential k*x^2/2\n"
                                 "dissipation (b + b2)*x'^2/2 + c*abs(x')^3/3\n";

#ifdef __SANITIZE_ADDRESS__
enum { TRIALS = 40 };
#else
enum { TRIALS = 400 };
#endif

// The count is binomial, and must be within three and a half standard deviations of 95%.
static void assert_coverage(experiment *e, const char *const *names, const double *truth,
                            const char *const *matches, int n_rows, channel a, channel b) {
  double slack = 3.5 * sqrt(TRIALS * 0.95 * 0.05);
  int held[3] = {0};
  e->options.tolerance = 1e-7;
  for (int trial = 0; trial < TRIALS; trial++) {
    measure(e, 4, n_rows, a, b);
    const qdot_fit *f = fit(e, names, matches);
    for (int j = 0; j < f->n_parameters; j++)
      held[j] += f->parameters[j].low <= truth[j] && truth[j] <= f->parameters[j].high;
  }
  for (int j = 0; names[j]; j++) {
    print_message("%s: %d of %d\n", names[j], held[j], TRIALS);
    assert_in_range(held[j], TRIALS * 0.95 - slack, TRIALS * 0.95 + slack);
  }
}

static void intervals_hold_the_truth_from_few_rows(void **state) {
  load_model(*state, oscillator, NULL);
  assert_coverage(*state, WORDS("k", "b", "x"), (double[]){9.09, 0.5, 1}, WORDS("x=a"), 10,
                  (channel){position, 0.02}, none);
}

static void intervals_hold_the_truth_from_unequal_columns(void **state) {
  load_model(*state, oscillator, NULL);
  assert_coverage(*state, WORDS("k", "b"), (double[]){9.09, 0.5}, WORDS("x=a", "x'=b"), 20,
                  (channel){position, 0.005}, (channel){velocity, 0.2});
}

// From 10, with a deceleration of 4, to rest at t = 2.5.
static double braking(double t) { return 12.5 - 2 * pow(fmax(2.5 - t, 0), 2); }

static void intervals_hold_the_truth_through_a_stop(void **state) {
  load_model(*state, "param f = 3\n coord x = 0, x' = 8\n kinetic x'^2/2\n friction: slip = x', limit = f",
             NULL);
  assert_coverage(*state, WORDS("f", "x'"), (double[]){4, 10}, WORDS("x=a"), 16, (channel){braking, 0.1},
                  none);
}

static double line(double t) { return 2 + 3 * t; }

static void a_straight_line_has_the_textbook_errors(void **state) {
  enum { N = 21 };
  experiment *e = *state;
  load_model(e, "coord x\n kinetic x'^2/2", NULL);
  measure(e, 20, N, (channel){line, 0.5}, none);
  const qdot_fit *f = fit(e, WORDS("x", "x'"), WORDS("x=a"));

  const double *y = f->series[0].measured, t_squares = 770; // about the mean time, 10
  double mean = 0, slope = 0, squares = 0;
  for (int t = 0; t < N; t++) {
    mean += y[t] / N;
    slope += (t - 10) * y[t] / t_squares;
  }
  for (int t = 0; t < N; t++) squares += pow(y[t] - mean - slope * (t - 10), 2);
  double slope_error = sqrt(squares / (N - 2) / t_squares);
  assert_close(f->parameters[1].value, slope, 1e-9);
  assert_close(f->parameters[1].standard_error, slope_error, 1e-9);
  assert_close(f->parameters[1].high, slope + 2.093024 * slope_error, 1e-7); // the tables' t for 19
  assert_close(f->correlations[1], -10 / sqrt(100 + t_squares / N), 1e-8);
  assert_close(f->rms, sqrt(squares / N), 1e-9);
  assert_close(f->aic, N * log(squares / N) + 2 * 3, 1e-8);
  assert_close(f->bic, N * log(squares / N) + log(N) * 3, 1e-8);
}

static void students_quantiles_match_the_tables(void **state) {
  (void)state;
  assert_close(qd_student_95(10), 2.228139, 1e-5);
  assert_close(qd_student_95(30), 2.042272, 1e-6);
}

static void ratios_are_named(void **state) {
  experiment *e = *state;
  load_model(e, oscillator, "b2=0");
  measure(e, 8, 100, (channel){position, 0.01}, none);
  const qdot_fit *f = fit(e, WORDS("m", "b", "k", "x"), WORDS("x=a"));
  assert_int_equal(f->n_combinations, 2);
  assert_string_equal(f->combinations[0].formula, "b/m");
  assert_string_equal(f->combinations[1].formula, "k/m");
  assert_close(f->combinations[0].value, 0.6, 4 * f->combinations[0].standard_error);
  assert_true(f->parameters[0].value == 1 && !f->parameters[0].determined &&
              isnan(f->parameters[1].standard_error));
  assert_found(&f->parameters[3], 1, 0.01);
  assert_true(was_said(e, "only `b/m` and `k/m`"));
}

static void sums_and_idle_parameters_are_named(void **state) {
  experiment *e = *state;
  load_model(e, oscillator, "b2=0.3"); // then b is 0.3 too, and b*b2 agrees with the sum to first order
  measure(e, 8, 100, (channel){position, 0}, none);
  const qdot_fit *f = fit(e, WORDS("unused", "k", "b", "b2"), WORDS("x=a"));
  assert_int_equal(f->n_combinations, 1);
  assert_string_equal(f->combinations[0].formula, "b + b2");
  assert_close(f->combinations[0].value, 0.6, 1e-7);
  assert_true(was_said(e, "`unused`: near 2 it has no effect"));
}

static void products_are_named_in_a_long_record(void **state) {
  experiment *e = *state;
  load_model(e,
             "param l = 0.5\n param g = 9\n param c = 0.01\n coord a = 0.6\n gravity (0, -g)\n"
             "particle bob: mass = 1, at = l*(sin(a), -cos(a))\n drag: on = bob, c = c, n = 2",
             NULL);
  e->options.data = "examples/swing.csv";
  const qdot_fit *f = fit(e, WORDS("l", "c", "g", "a"), WORDS("a=angle"));
  assert_int_equal(f->n_combinations, 2);
  assert_string_equal(f->combinations[0].formula, "l/g");
  assert_string_equal(f->combinations[1].formula, "c*g");
  assert_close(f->combinations[0].value, 0.62 / 9.81, 2e-5);
}

static void the_wrong_law_shows(void **state) {
  experiment *e = *state;
  measure(e, 10, 300, (channel){position, 0.005}, none);
  load_model(e, oscillator, NULL);
  double right = fit(e, WORDS("k", "b"), WORDS("x=a"))->aic;
  assert_false(was_said(e, "correlated"));
  load_model(e, oscillator, "b=0");
  assert_true(fit(e, WORDS("k", "c"), WORDS("x=a"))->aic > right + 100);
  assert_true(was_said(e, "correlated"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      EXPERIMENT(intervals_hold_the_truth_from_few_rows),
      EXPERIMENT(intervals_hold_the_truth_from_unequal_columns),
      EXPERIMENT(intervals_hold_the_truth_through_a_stop),
      EXPERIMENT(a_straight_line_has_the_textbook_errors),
      EXPERIMENT(students_quantiles_match_the_tables),
      EXPERIMENT(ratios_are_named),
      EXPERIMENT(sums_and_idle_parameters_are_named),
      EXPERIMENT(products_are_named_in_a_long_record),
      EXPERIMENT(the_wrong_law_shows),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
