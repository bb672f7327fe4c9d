// Sparse systems take other factorizations than dense ones. Filled up with zeros, the same system is dense,
// and must have the same roots.
#include "core/base/random.h"
#include "core/linalg/roots.h"
#include "support/check.h"

enum { N = 60, MOST_ROWS = 2 * N };

typedef struct {
  int rows, stride;
  bool is_filled;
  double wanted[MOST_ROWS];
} chain;

static double term(double a, double b) { return a + 0.3 * b * b; }
// Neighbours in the chain lie far apart among the unknowns.
static int unknown_of(const chain *c, int row, int k) { return (row * c->stride + k) * 7 % N; }

static void evaluate(void *context, const double *x, double *values, double *sizes,
                     qd_sparse_matrix *jacobian) {
  const chain *c = context;
  for (int i = 0; i < c->rows; i++) {
    int a = unknown_of(c, i, 0), b = unknown_of(c, i, 1 + i / N);
    values[i] = term(x[a], x[b]) - c->wanted[i];
    sizes[i] = fabs(x[a]) + fabs(c->wanted[i]);
    for (int j = 0; j < N && c->is_filled; j++) qd_sparse_matrix_put(jacobian, i, j, 0);
    qd_sparse_matrix_add(jacobian, i, a, 1);
    qd_sparse_matrix_add(jacobian, i, b, 0.6 * x[b]);
  }
}

static void compare(int rows, int stride) {
  qd_arena *arena = qd_arena_create();
  qd_roots *roots = qd_roots_create(arena, rows, N);
  for (uint64_t trial = 0; trial < 10; trial++) {
    uint64_t seed = trial;
    chain c = {rows, stride, false, {0}};
    double root[N], scale[N], x[2][N];
    for (int j = 0; j < N; j++) {
      root[j] = qd_random(&seed, -1, 1);
      scale[j] = qd_random(&seed, 0.2, 5);
      x[0][j] = x[1][j] = root[j] + qd_random(&seed, -0.3, 0.3);
    }
    for (int i = 0; i < rows; i++)
      c.wanted[i] = term(root[unknown_of(&c, i, 0)], root[unknown_of(&c, i, 1 + i / N)]);
    qd_nonlinear_system system = {rows, N, evaluate, &c, scale, NULL, N, 1e-12, false};
    for (int filled = 0; filled < 2; filled++) {
      c.is_filled = filled;
      assert_true(qd_roots_nearest(roots, &system, 0, x[filled]));
    }
    for (int j = 0; j < N; j++) assert_true(fabs(x[0][j] - (rows >= N ? root[j] : x[1][j])) < 1e-11);
  }
  qd_arena_free(arena);
}

static void square_and_tall_systems_give_their_one_root(void **state) {
  (void)state;
  compare(N, 1);
  compare(2 * N, 1);
}

static void wide_systems_give_the_nearest_root(void **state) {
  (void)state;
  compare(N - 10, 1);
  compare(N / 2, 2);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(square_and_tall_systems_give_their_one_root),
                                     cmocka_unit_test(wide_systems_give_the_nearest_root)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
