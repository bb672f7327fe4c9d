// On random graphs, the constructors keep values, enclosures hold them, and each kind of derivative agrees
// with finite differences. QDOT_MODELS sets the number of graphs.
#include "core/base/random.h"
#include "core/expr/derivative.h"
#include "core/expr/enclosure.h"
#include "support/check.h"

#include <math.h>
#include <stdlib.h>

enum { N_COORDS = 3, N_NODES = 40, N_ROOTS = 4 };

typedef struct {
  double t, k[2], q[N_COORDS], v[N_COORDS], a[N_COORDS];
} inputs;

// The same expression with and without the constructors' identities.
typedef struct {
  qd_expr simplified, literal;
} twins;

typedef struct {
  qd_arena *arena;
  qd_graph *g;
  uint64_t seed;
  inputs at;
  QD_LIST(twins) nodes;
  qd_expr roots[N_ROOTS];
} sample;

static int pick(sample *s, int count) { return (int)(qd_random_bits(&s->seed) % (uint64_t)count); }

static void fill(sample *s, double *values, int count) {
  for (int i = 0; i < count; i++) values[i] = qd_random(&s->seed, -1.5, 1.5);
}

static double value_at(const sample *s, qd_expr e, const inputs *at) {
  qd_point point = {.of = {[QD_TIME] = &at->t,
                           [QD_PARAM] = at->k,
                           [QD_COORD] = at->q,
                           [QD_VELOCITY] = at->v,
                           [QD_ACCEL] = at->a}};
  double value = 0;
  qd_evaluate(s->g, &e, 1, &point, &value);
  return value;
}

static double value(const sample *s, qd_expr e) { return value_at(s, e, &s->at); }

// ---- Finite differences ----

static double value_along(const sample *s, qd_expr e, const inputs *direction, double step) {
  inputs at = s->at;
  at.t += step * direction->t;
  for (int i = 0; i < QD_COUNT(at.k); i++) at.k[i] += step * direction->k[i];
  for (int i = 0; i < N_COORDS; i++) {
    at.q[i] += step * direction->q[i];
    at.v[i] += step * direction->v[i];
  }
  return value_at(s, e, &at);
}

// The central difference of fourth order.
static double slope_over(const sample *s, qd_expr e, const inputs *direction, double h) {
  double near = value_along(s, e, direction, h) - value_along(s, e, direction, -h);
  double far = value_along(s, e, direction, 2 * h) - value_along(s, e, direction, -2 * h);
  return (8 * near - far) / (12 * h);
}

// False if the expression is too rough here for differences to tell.
static bool check_slope(const sample *s, qd_expr e, const inputs *direction, double derivative) {
  double coarse = slope_over(s, e, direction, 1e-4), fine = slope_over(s, e, direction, 1e-5);
  if (!(fabs(coarse - fine) <= 1e-7 * fmax(1, fabs(fine)))) return false;
  assert_close(derivative, fine, 1e-6);
  return true;
}

// ---- Random graphs ----

static void add_leaf(sample *s, qd_expr e) { QD_PUSH(s->arena, s->nodes, (twins){e, e}); }

static twins random_operand(sample *s) {
  int reach = pick(s, 2) ? 4 : s->nodes.count;
  return s->nodes.at[s->nodes.count - 1 - pick(s, reach)];
}

static twins apply(sample *s, qd_op op, twins a, twins b, twins c) {
  if (qd_op_arity(op) < 3) c = (twins){0};
  if (qd_op_arity(op) < 2) b = (twins){0};
  return (twins){qd_apply(s->g, op, a.simplified, b.simplified, c.simplified),
                 qd_intern(s->g, (qd_node){.op = op, .arg = {a.literal, b.literal, c.literal}})};
}

// Whether an operator is at its kink or on the edge of its domain, where it has no derivative.
static bool is_on_edge(const sample *s, qd_op op, twins a, twins b) {
  double x = value(s, a.literal), y = value(s, b.literal);
  if (op == QD_OP_POW && x < 0 && qd_has(s->g, b.literal, QD_ANY_VAR)) return true;
  if (op >= QD_OP_MIN && op <= QD_OP_EQUAL) return fabs(x - y) < 1e-3;
  if (op == QD_OP_FLOOR || op == QD_OP_ASIN || op == QD_OP_ACOS) return fabs(x - round(x)) < 1e-3;
  return op > QD_OP_MUL && op < QD_OP_AND && (fabs(x) < 1e-3 || (op == QD_OP_DIV && fabs(y) < 1e-3));
}

static void add_random_node(sample *s) {
  twins a = random_operand(s), b = random_operand(s), c = random_operand(s);
  qd_op op = QD_OP_NEG + pick(s, pick(s, 2) ? QD_OP_SIN - QD_OP_NEG : QD_OP_TABLE - QD_OP_NEG);
  if ((op == QD_OP_POW || op == QD_OP_NORM) && pick(s, 4))
    b.simplified = b.literal = qd_ratio(s->g, pick(s, 9) - 3, 1 + pick(s, 2));
  if (op == QD_OP_NORM || (op == QD_OP_SQRT && pick(s, 2))) {
    a = apply(s, QD_OP_MUL, a, a, a);
    if (pick(s, 2)) a = apply(s, QD_OP_ADD, a, apply(s, QD_OP_MUL, c, c, c), a);
  }
  if (op >= QD_OP_AND) {
    if (is_on_edge(s, QD_OP_LESS, a, c) || is_on_edge(s, QD_OP_LESS, b, c)) return;
    a = apply(s, QD_OP_LESS, a, c, c);
    if (op != QD_OP_SELECT) b = apply(s, QD_OP_AT_MOST, b, c, c);
  }
  if (is_on_edge(s, op, a, b)) return;
  twins node = apply(s, op, a, b, c);
  if (fabs(value(s, node.literal)) < 20) QD_PUSH(s->arena, s->nodes, node);
}

static sample random_sample(uint64_t seed) {
  sample s = {.arena = qd_arena_create(), .seed = seed};
  s.g = qd_graph_create(s.arena);
  fill(&s, &s.at.t, 1);
  fill(&s, s.at.k, QD_COUNT(s.at.k));
  fill(&s, s.at.q, N_COORDS);
  fill(&s, s.at.v, N_COORDS);
  fill(&s, s.at.a, N_COORDS);
  const qd_expr constants[] = {QD_ZERO,           QD_ONE,    qd_int(s.g, -2), qd_ratio(s.g, 4, 9),
                               qd_real(s.g, 0.7), qd_pi(s.g)};
  for (int i = 0; i < QD_COUNT(constants); i++) add_leaf(&s, constants[i]);
  for (int i = 0; i < QD_COUNT(s.at.k); i++) add_leaf(&s, qd_var(s.g, QD_PARAM, i));
  add_leaf(&s, qd_var(s.g, QD_TIME, 0));
  for (int i = 0; i < N_COORDS; i++) {
    add_leaf(&s, qd_var(s.g, QD_VELOCITY, i));
    add_leaf(&s, qd_var(s.g, QD_COORD, i));
  }
  while (s.nodes.count < N_NODES) add_random_node(&s);
  for (int i = 0; i < N_ROOTS; i++) s.roots[i] = s.nodes.at[N_NODES - 1 - i].simplified;
  return s;
}

// `check` tells whether its sample could decide anything, as nearly all must.
static void for_random_samples(bool (*check)(sample *s)) {
  int count = from_environment("QDOT_MODELS", 1000), decided = 0;
  for (int seed = 0; seed < count; seed++) {
    sample s = random_sample((uint64_t)seed);
    decided += check(&s);
    qd_arena_free(s.arena);
  }
  assert_true(decided >= 0.9 * count);
}

// ---- The properties ----

static bool check_values(sample *s) {
  for (int i = 0; i < N_NODES; i++)
    assert_close(value(s, s->nodes.at[i].simplified), value(s, s->nodes.at[i].literal), 1e-9);
  return true;
}

static bool check_forward(sample *s) {
  inputs direction = {0};
  fill(s, direction.k, 1);
  fill(s, direction.q, 1);
  fill(s, direction.v, 1);
  const qd_expr vars[] = {qd_var(s->g, QD_PARAM, 0), qd_var(s->g, QD_COORD, 0), qd_var(s->g, QD_VELOCITY, 0)};
  const qd_expr along[] = {qd_real(s->g, *direction.k), qd_real(s->g, *direction.q),
                           qd_real(s->g, *direction.v)};
  qd_expr slopes[N_ROOTS];
  qd_forward(s->g, s->roots, N_ROOTS, vars, along, QD_COUNT(vars), slopes);
  bool decided = true;
  for (int i = 0; i < N_ROOTS; i++) decided &= check_slope(s, s->roots[i], &direction, value(s, slopes[i]));
  return decided;
}

static bool check_reverse(sample *s) {
  qd_expr weights[N_ROOTS], slopes[N_COORDS];
  for (int i = 0; i < N_ROOTS; i++) weights[i] = qd_real(s->g, qd_random(&s->seed, -1, 1));
  qd_reverse(s->g, s->roots, weights, N_ROOTS, QD_COORD, N_COORDS, slopes);
  qd_expr sum = qd_dot(s->g, N_ROOTS, s->roots, weights);
  bool decided = true;
  for (int j = 0; j < N_COORDS; j++) {
    inputs direction = {0};
    direction.q[j] = 1;
    decided &= check_slope(s, sum, &direction, value(s, slopes[j]));
  }
  return decided;
}

static bool check_time(sample *s) {
  inputs direction = {.t = 1};
  for (int j = 0; j < N_COORDS; j++) {
    direction.q[j] = s->at.v[j];
    direction.v[j] = s->at.a[j];
  }
  bool decided = true;
  for (int i = 0; i < N_ROOTS; i++)
    decided &= check_slope(s, s->roots[i], &direction, value(s, qd_time_derivative(s->g, s->roots[i])));
  return decided;
}

// As in Lagrange's equations.
static bool check_time_of_momenta(sample *s) {
  for (int i = 0; i < N_ROOTS; i++)
    s->roots[i] = qd_partial(s->g, s->roots[i], qd_var(s->g, QD_VELOCITY, i % N_COORDS));
  return check_time(s);
}

// `max` and the comparisons would hide an operand that is not.
static bool is_defined_along(const sample *s, const inputs *direction, double step) {
  bool is_defined = true;
  for (int i = 0; i < s->nodes.count; i++)
    is_defined &= isfinite(value_along(s, s->nodes.at[i].simplified, direction, step));
  return is_defined;
}

// Every input moves along a line, and each value on the way must lie within its enclosure.
static bool check_enclosure(sample *s) {
  enum { POINTS = 5 };
  inputs direction = {0};
  fill(s, &direction.t, 1);
  fill(s, direction.k, QD_COUNT(direction.k));
  fill(s, direction.q, N_COORDS);
  fill(s, direction.v, N_COORDS);
  double width = pow(10, qd_random(&s->seed, -3, 0));
  qd_enclosure enclosure = qd_enclosure_compile(s->arena, s->g, s->roots, N_ROOTS);
  qd_range *work = QD_NEW(s->arena, qd_range, enclosure.size);
  for (int i = 0; i < enclosure.n_variables; i++) {
    qd_expr input = qd_var(s->g, enclosure.variables[i].kind, (int)enclosure.variables[i].index);
    work[i] = qd_range_between(value(s, input), value_along(s, input, &direction, width), 0);
  }
  qd_enclosure_run(&enclosure, true, work);
  for (int k = 0; k < N_ROOTS * (POINTS + 1); k++) {
    int point = k / N_ROOTS;
    if (!is_defined_along(s, &direction, width * point / POINTS)) continue;
    qd_range range = work[enclosure.roots[k % N_ROOTS]];
    double x = value_along(s, s->roots[k % N_ROOTS], &direction, width * point / POINTS);
    double line = range.slope * (2.0 * point / POINTS - 1), slack = 1e-9 * (1 + fabs(x) + fabs(line));
    assert_false(x < range.low + line - slack || x > range.high + line + slack);
  }
  return true;
}

static void enclosures_hold_their_values(void **state) {
  (void)state;
  for_random_samples(check_enclosure);
}

static void constructors_keep_values(void **state) {
  (void)state;
  for_random_samples(check_values);
}

static void forward_derivatives(void **state) {
  (void)state;
  for_random_samples(check_forward);
}

static void reverse_derivatives(void **state) {
  (void)state;
  for_random_samples(check_reverse);
}

static void time_derivatives(void **state) {
  (void)state;
  for_random_samples(check_time);
  for_random_samples(check_time_of_momenta);
}

static qd_expr long_sum(qd_graph *g, qd_expr x, int terms) {
  qd_expr sum = QD_ZERO;
  for (int i = 2; i < terms; i++) sum = qd_add(g, sum, qd_unary(g, QD_OP_SIN, qd_mul(g, qd_int(g, i), x)));
  return qd_time_derivative(g, sum);
}

// Against a graph that never had the nodes, although the hash table has grown in between.
static void a_rewound_graph_is_as_it_was(void **state) {
  (void)state;
  qd_arena *arena = qd_arena_create();
  qd_graph *graphs[] = {qd_graph_create(arena), qd_graph_create(arena)};
  qd_expr results[2];
  for (int k = 0; k < 2; k++) {
    qd_graph *g = graphs[k];
    qd_expr x = qd_var(g, QD_COORD, 0), early = long_sum(g, qd_var(g, QD_TIME, 0), 30);
    qd_graph_mark mark = qd_graph_now(g);
    if (k == 1) long_sum(g, qd_add(g, x, early), 3000);
    qd_graph_rewind(g, mark);
    assert_int_equal(long_sum(g, qd_var(g, QD_TIME, 0), 30), early);
    results[k] = long_sum(g, x, 90);
  }
  assert_int_equal(results[0], results[1]);
  assert_int_equal(graphs[0]->nodes.count, graphs[1]->nodes.count);
  qd_arena_free(arena);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(constructors_keep_values), cmocka_unit_test(enclosures_hold_their_values),
      cmocka_unit_test(forward_derivatives),      cmocka_unit_test(reverse_derivatives),
      cmocka_unit_test(time_derivatives),         cmocka_unit_test(a_rewound_graph_is_as_it_was),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
