// Collocation at both widths, against closed forms.
#include "core/expr/walk.h"
#include "runtime/integrate/gauss.h"
#include "runtime/integrate/stepper.h"
#include "support/check.h"

#include <math.h>

// x'' = -x - 2 zeta x', and the integral of x^2.
enum { TIME, ZETA, TRUSTED, FRAME_SIZE, N = 3 };
static const qd_layout layout = {.of = {[QD_PARAM] = {QD_FRAME, ZETA}, [QD_COORD] = {QD_IN, 0}}};

static bool rate(void *routine, double t, const double *y, double *out) {
  (void)t;
  qd_routine_run(routine, y, out);
  return true;
}

static const qd_routine *straight_rate(void *routine) { return routine; }

static qd_stepper *oscillator(qd_arena *arena, double zeta, bool wide, double tolerance) {
  qd_graph *g = qd_graph_create(arena);
  qd_expr x = qd_var(g, QD_COORD, 0), v = qd_var(g, QD_COORD, 1),
          drag = qd_mul(g, qd_var(g, QD_PARAM, 0), qd_add(g, v, v));
  qd_output outputs[N] = {
      {v, {QD_OUT, 0}}, {qd_neg(g, qd_add(g, x, drag)), {QD_OUT, 1}}, {qd_mul(g, x, x), {QD_OUT, 2}}};
  qd_kernel_spec spec = {.layout = &layout, .outputs = outputs, .n_outputs = N, .fixed = QD_BIT(QD_PARAM)};
  qd_routine *routine = QD_NEW(arena, qd_routine, 1);
  *routine = qd_routine_create(arena, qd_kernel_compile(arena, g, &spec), QD_NEW(arena, double, FRAME_SIZE));
  routine->frame[ZETA] = zeta;
  routine->frame[TRUSTED] = 1;
  qd_routine_prepare(routine);
  spec.lanes = true;
  spec.wide = wide && qd_kernel_most_lanes() == QD_WIDE_LANES;
  qd_ode ode = {.n = N,
                .n_driving = 2,
                .context = routine,
                .rate = rate,
                .straight_rate = straight_rate,
                .trusted = TRUSTED,
                .rate_lanes = qd_kernel_compile(arena, g, &spec),
                .frame_size = FRAME_SIZE,
                .n_positions = 1};
  qd_stepper *stepper = qd_stepper_create(arena, &ode, tolerance);
  qd_stepper_reset(stepper, 0, 1000);
  qd_stepper_restart(stepper, 0, (const double[]){1, 0, 0});
  stepper->may_collocate = true;
  return stepper;
}

static void the_tables_integrate_powers_exactly(void **state) {
  (void)state;
  for (int power = 0; power < 2 * QD_GAUSS; power++) {
    double whole = 0;
    for (int j = 0; j < QD_GAUSS; j++) whole += qd_gauss_ends[j][2] * pow(qd_gauss_points[j], power);
    assert_close(whole, 1.0 / (power + 1), 1e-15);
    for (int i = 0; i < QD_GAUSS && power < QD_GAUSS; i++) {
      double once = 0, twice = 0, c = qd_gauss_points[i];
      for (int j = 0; j < QD_GAUSS; j++) {
        once += qd_gauss_once[j][i] * pow(qd_gauss_points[j], power);
        twice += qd_gauss_twice[j][i] * pow(qd_gauss_points[j], power);
      }
      assert_close(once, pow(c, power + 1) / (power + 1), 1e-15);
      assert_close(twice, pow(c, power + 2) / (power + 1) / (power + 2), 1e-15);
    }
  }
  for (int j = 0; j < QD_GAUSS; j++)
    assert_true(qd_gauss_once_columns[0][j] == qd_gauss_once[j][3] &&
                qd_gauss_once_columns[1][j] == qd_gauss_once[j][7]);
}

static void the_points_are_the_roots_of_legendres_polynomial(void **state) {
  (void)state;
  for (int step = -2; step <= 6; step++) {
    double x = step / 2.0, u = 2 * x - 1, z = u * u, product = qd_gauss_leading;
    for (int j = 0; j < QD_GAUSS; j++) product *= x - qd_gauss_points[j];
    double legendre = ((((6435 * z - 12012) * z + 6930) * z - 1260) * z + 35) / 128;
    assert_close(product / legendre, 1, 1e-13);
  }
}

static void the_whole_of_each_step_meets_the_tolerance(void **state) {
  (void)state;
  for (int variant = 0; variant < 8; variant++) {
    qd_arena *arena = qd_arena_create();
    int digits = 6 + variant / 2 * 2;
    double tolerance = pow(10, -digits), y[N];
    qd_stepper *stepper = oscillator(arena, 0, variant % 2, tolerance);
    while (stepper->t < 50) {
      assert_int_equal(qd_stepper_step(stepper, 50), QD_STEP_DONE);
      for (int k = 1; k <= 7; k++) {
        double t = stepper->t_before + (stepper->t - stepper->t_before) * k / 7;
        qd_stepper_interpolate(stepper, t, y);
        assert_close(y[0], cos(t), 3 * tolerance);
        assert_close(y[1], -sin(t), 3 * tolerance);
        assert_close(y[2], t / 2 + sin(2 * t) / 4, 3 * tolerance);
      }
    }
    assert_true(stepper->collocated > stepper->steps * 3 / 4);
    qd_arena_free(arena);
  }
}

// The roots of s^2 + 2 zeta s + 1 are real, and the iteration converges the more slowly the larger zeta is.
static void strong_damping_meets_the_tolerance(void **state) {
  (void)state;
  for (int variant = 0; variant < 8; variant++) {
    qd_arena *arena = qd_arena_create();
    int octaves = 1 + variant / 2;
    double zeta = pow(2, octaves), fast = -zeta - sqrt(zeta * zeta - 1), slow = 1 / fast;
    qd_stepper *stepper = oscillator(arena, zeta, variant % 2, 1e-10);
    while (stepper->t < 20) {
      assert_int_equal(qd_stepper_step(stepper, 20), QD_STEP_DONE);
      double t = stepper->t;
      assert_close(stepper->y[0], (fast * exp(slow * t) - slow * exp(fast * t)) / (fast - slow), 1e-10);
    }
    assert_true(stepper->collocated > 0);
    qd_arena_free(arena);
  }
}

// The slow root of s^2 + 2 zeta s + 1 is all that is left.
static void a_stiff_problem_is_still_found(void **state) {
  (void)state;
  qd_arena *arena = qd_arena_create();
  double zeta = 1e4, fast = -zeta - sqrt(zeta * zeta - 1), slow = 1 / fast;
  qd_stepper *stepper = oscillator(arena, zeta, true, 1e-10);
  while (stepper->t < 1000) assert_int_equal(qd_stepper_step(stepper, 1000), QD_STEP_DONE);
  assert_close(stepper->y[0], fast / (fast - slow) * exp(slow * 1000), 1e-9);
  assert_true(stepper->was_stiff && stepper->steps < 1000);
  qd_arena_free(arena);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(the_tables_integrate_powers_exactly),
                                     cmocka_unit_test(the_points_are_the_roots_of_legendres_polynomial),
                                     cmocka_unit_test(the_whole_of_each_step_meets_the_tolerance),
                                     cmocka_unit_test(strong_damping_meets_the_tolerance),
                                     cmocka_unit_test(a_stiff_problem_is_still_found)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
