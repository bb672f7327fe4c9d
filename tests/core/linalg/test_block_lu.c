// Seeded sparse systems whose solutions are chosen first, so that the right-hand sides follow by multiplying.
#include "core/base/random.h"
#include "core/linalg/block_lu.h"
#include "support/check.h"

// Bodies of a few unknowns each, of which some are joined to others within a reach.
typedef struct {
  int bodies, size, reach, joints;
} pattern;

static void join(double *a, int n, int i, int j, uint64_t *seed) {
  a[i * n + j] = qd_random(seed, -1, 1);
  a[j * n + i] = qd_random(seed, -1, 1);
}

// Not symmetric, but with a dominant diagonal.
static double *random_matrix(qd_arena *arena, pattern p, uint64_t *seed) {
  int n = p.bodies * p.size;
  double *a = QD_NEW(arena, double, n *n);
  for (int k = 0; k < p.bodies * (p.joints + 1); k++) {
    int one = k % p.bodies,
        other = k < p.bodies ? one : (one + (int)qd_random(seed, 1, p.reach + 1)) % p.bodies;
    for (int i = 0; i < p.size * p.size; i++)
      join(a, n, one * p.size + i / p.size, other * p.size + i % p.size, seed);
  }
  for (int i = 0; i < n; i++) {
    a[i * n + i] = 1;
    for (int j = 0; j < n; j++) a[i * n + i] += j == i ? 0 : fabs(a[i * n + j]);
  }
  return a;
}

static qd_block_lu solve_random(qd_arena *arena, pattern p, uint64_t seed) {
  int n = p.bodies * p.size;
  const double *a = random_matrix(arena, p, &seed);
  qd_block_lu lu = qd_block_lu_create(arena, n);
  qd_block_lu_begin(&lu, n);
  for (int i = 0; i < n * n; i++)
    if (a[i] != 0)
      qd_block_lu_couple(&lu, (int[]){i / n, i % n}, (qd_sparse){1, &(int){0}, NULL},
                         (qd_sparse){1, &(int){1}, NULL});
  assert_true(qd_block_lu_order(&lu));
  qd_block_lu_clear(&lu);
  qd_pack *x = QD_NEW(arena, qd_pack, n);
  for (int i = 0; i < n * n; i++) {
    if (a[i] == 0) continue;
    int row = lu.slot[i / n], column = lu.slot[i % n], block = column / QD_WIDTH;
    qd_pack entry = {0};
    entry[column % QD_WIDTH] = a[i];
    qd_block_lu_add_row(&lu, row, (qd_block_vector){1, &block, &entry});
    ((double *)x)[row] += a[i] * cos(i % n);
  }
  assert_true(qd_block_lu_factor(&lu));
  qd_block_lu_solve(&lu, x);
  for (int i = 0; i < n; i++) assert_true(fabs(((double *)x)[lu.slot[i]] - cos(i)) < 1e-13);
  return lu;
}

static void every_pattern_is_solved(void **state) {
  (void)state;
  static const pattern patterns[] = {{1, 1, 1, 0},   {7, 1, 1, 0},   {1, 13, 1, 0},  {70, 3, 9, 2},
                                     {30, 6, 29, 2}, {90, 1, 89, 1}, {40, 2, 39, 20}};
  for (int k = 0; k < 5 * QD_COUNT(patterns); k++) {
    qd_arena *arena = qd_arena_create();
    solve_random(arena, patterns[k / 5], (uint64_t)k);
    qd_arena_free(arena);
  }
}

// A ring has no order without fill, and one with at most two later blocks to each.
static void a_ring_fills_its_blocks_and_stays_sparse(void **state) {
  (void)state;
  qd_arena *arena = qd_arena_create();
  qd_block_lu lu = solve_random(arena, (pattern){400, 1, 1, 1}, 1);
  assert_int_equal(lu.n_blocks, 100);
  assert_in_range(lu.start[lu.n_blocks], 99, 200);
  qd_arena_free(arena);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_pattern_is_solved),
      cmocka_unit_test(a_ring_fills_its_blocks_and_stays_sparse),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
