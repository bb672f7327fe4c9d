// A direction (u, 1) in the coordinates and the time is a symmetry if the derivative of every equation along
// it vanishes everywhere. It is found as the common null space of their Jacobians at random points.
#include "studies/balance/symmetry.h"

#include "core/base/random.h"
#include "core/expr/derivative.h"
#include "core/expr/walk.h"

enum { N_POINTS = 4 };

// Appends what each abs, sign, min, max, floor, comparison and table in the roots switches on.
static void add_switches(qd_graph *g, qd_arena *arena, const qd_expr *roots, int count, qd_exprs *switches) {
  qd_exprs walk = qd_walk(g, arena, roots, count, QD_HAS_KINK);
  for (int i = 0; i < walk.count; i++) {
    qd_node node = qd_node_of(g, walk.at[i]);
    switch (node.op) {
    case QD_OP_ABS:
    case QD_OP_SIGN:
    case QD_OP_FLOOR:
    case QD_OP_TABLE: QD_PUSH(arena, *switches, node.arg[0]); break;
    case QD_OP_MIN:
    case QD_OP_MAX:
    case QD_OP_LESS:
    case QD_OP_AT_MOST:
    case QD_OP_EQUAL: QD_PUSH(arena, *switches, qd_sub(g, node.arg[0], node.arg[1])); break;
    default: break;
    }
  }
}

static double *random_point(qd_study *s, uint64_t *seed) {
  double *point = qd_point_copy(s, s->work, s->origin);
  qd_point_scatter(s, point, 0.5, seed);
  point[qd_slot(s, QD_TIME, 0)] = s->scale[qd_slot(s, QD_TIME, 0)] * exp(qd_random(seed, -6, 0));
  for (int i = 0; i < s->n_rows; i++) {
    bool absent = s->frictionless && s->model->rows.at[i].kind == QD_ROW_FRICTION;
    int slot = qd_slot(s, QD_FORCE, i);
    point[slot] = absent ? 0 : s->scale[slot] * qd_random(seed, -1, 1);
  }
  return point;
}

// The null space of a matrix whose columns have any units. What is negligible in it is set to zero.
static qd_matrix free_directions(qd_study *s, qd_matrix a) {
  for (int i = 0; i < a.rows; i++)
    if (!qd_vec_finite(a.columns, qd_row_of(a, i))) qd_vec_zero(a.columns, qd_row_of(a, i));
  qd_normalize_rows(a);
  const double *unit = qd_normalize_columns(s->work, a);
  qd_normalize_rows(a);
  qd_matrix basis = qd_null_space(s->work, a, qd_same_value);
  qd_matrix_drop(basis, qd_same_value);
  qd_matrix_scale(basis, NULL, unit);
  return basis;
}

// A constraint may depend on where a motion has got to, as long as its rate does not.
static qd_exprs invariants(qd_study *s) {
  qd_exprs roots = {0};
  for (int i = 0; i < s->first.extra; i++) {
    int row = i - s->first.position;
    bool is_constraint = row >= 0 && row < s->n_rows && s->model->rows.at[row].kind == QD_ROW_CONSTRAINT;
    if (!is_constraint && s->roots.at[i] != QD_ZERO) QD_PUSH(s->work, roots, s->roots.at[i]);
  }
  qd_exprs all = roots;
  add_switches(s->graph, s->work, all.at, all.count, &roots);
  return roots;
}

static bool *touched_by_constraints(qd_study *s) {
  bool *touched = QD_NEW(s->work, bool, s->n);
  for (int i = 0; i < s->n_rows; i++) {
    if (s->model->rows.at[i].kind != QD_ROW_CONSTRAINT) continue;
    qd_entries slopes = qd_gradient(s->graph, s->work, s->model->rows.at[i].rate, QD_VELOCITY);
    for (int k = 0; k < slopes.count; k++) touched[slopes.at[k].index] = true;
  }
  return touched;
}

// Columns are the coordinates, then the time.
static qd_matrix sample_jacobians(qd_study *s, bool driven_only) {
  qd_ints by = {0};
  qd_add_slots(s->work, &s->slots, QD_COORD, &by);
  qd_add_slots(s->work, &s->slots, QD_TIME, &by);
  qd_exprs roots = invariants(s);
  bool *touched = driven_only ? touched_by_constraints(s) : NULL;
  for (int j = 0; touched && j < s->n; j++)
    if (!touched[j]) QD_PUSH(s->work, roots, qd_var(s->graph, QD_COORD, j));
  qd_function f = qd_function_compile(s->work, s->graph, &s->slots, roots.at, roots.count, &by, true);
  qd_matrix stack = qd_matrix_create(s->work, N_POINTS * f.count, by.count);
  uint64_t seed = 4;
  for (int k = 0; k < N_POINTS; k++) {
    qd_matrix jacobian = qd_function_jacobian(&f, s->work, random_point(s, &seed), &by, NULL);
    qd_vec_copy(f.count * by.count, jacobian.at, qd_row_of(stack, k * f.count));
  }
  return stack;
}

// The generalized forces, which change the momenta, at random points: one point a row.
static qd_matrix sample_forces(qd_study *s, int n_points) {
  qd_graph *g = s->graph;
  qd_expr *roots = QD_NEW(s->work, qd_expr, 2 * s->n);
  for (int j = 0; j < s->n; j++) {
    qd_expr change = qd_time_derivative(g, s->equations->momentum[j]);
    qd_resolve(s->equations, &change, 1);
    roots[j] = qd_sub(g, change, s->roots.at[j]);
  }
  qd_forget_history(g, &s->slots, roots, s->n);
  qd_term_size(g, roots, s->n, roots + s->n);
  qd_matrix forces = qd_matrix_create(s->work, n_points, s->n);
  double *values = QD_NEW(s->work, double, 2 * s->n);
  uint64_t seed = 5;
  for (int k = 0; k < n_points; k++) {
    qd_evaluate_at(g, &s->slots, roots, 2 * s->n, random_point(s, &seed), values);
    for (int j = 0; j < s->n; j++)
      if (fabs(values[j]) > qd_term_rounding * values[s->n + j]) qd_row_of(forces, k)[j] = values[j];
  }
  return forces;
}

static qd_expr combine(qd_graph *g, int count, const double *weights, const qd_expr *terms) {
  qd_expr sum = QD_ZERO;
  for (int j = 0; j < count; j++)
    if (weights[j] != 0) sum = qd_add(g, sum, qd_mul(g, qd_real(g, weights[j]), terms[j]));
  return sum;
}

// Along a symmetry on which no force works, the momentum stays what it was at the start (Noether).
static void keep_momenta(qd_study *s, qd_matrix jacobians, int n_directions, qd_symmetry *symmetry) {
  qd_matrix forces = sample_forces(s, n_directions + N_POINTS);
  qd_matrix stack = qd_matrix_create(s->work, jacobians.rows + forces.rows, s->n);
  for (int i = 0; i < stack.rows; i++) {
    const double *row = i < jacobians.rows ? qd_row_of(jacobians, i) : qd_row_of(forces, i - jacobians.rows);
    qd_vec_copy(s->n, row, qd_row_of(stack, i));
  }
  qd_matrix kept = free_directions(s, stack);
  for (int k = 0; k < kept.rows; k++) {
    qd_expr momentum = combine(s->graph, s->n, qd_row_of(kept, k), s->equations->momentum);
    double at_start;
    qd_evaluate_at(s->graph, &s->slots, &momentum, 1, s->origin, &at_start);
    QD_PUSH(s->work, symmetry->conditions, qd_sub(s->graph, momentum, qd_real(s->graph, at_start)));
  }
}

// (velocities, 1) must be normal to all that is normal to the directions.
static void confine_velocities(qd_study *s, qd_matrix directions, qd_symmetry *symmetry) {
  qd_expr *rates = QD_NEW(s->work, qd_expr, s->n + 1);
  for (int j = 0; j < s->n; j++) rates[j] = symmetry->moves[j] ? qd_var(s->graph, QD_VELOCITY, j) : QD_ZERO;
  rates[s->n] = QD_ONE;
  qd_matrix normals = free_directions(s, directions);
  for (int k = 0; k < normals.rows; k++) {
    qd_expr condition = combine(s->graph, s->n + 1, qd_row_of(normals, k), rates);
    if (condition != QD_ZERO) QD_PUSH(s->work, symmetry->conditions, condition);
  }
}

qd_symmetry qd_find_symmetry(qd_study *s, bool driven_only) {
  qd_symmetry symmetry = {.moves = QD_NEW(s->work, bool, s->n)};
  qd_matrix jacobians = sample_jacobians(s, driven_only);
  qd_matrix directions =
      free_directions(s, qd_block(s->work, jacobians, 0, jacobians.rows, 0, jacobians.columns));
  for (int k = 0; k < directions.rows; k++) {
    const double *direction = qd_row_of(directions, k);
    for (int j = 0; j < s->n; j++) symmetry.moves[j] = symmetry.moves[j] || direction[j] != 0;
    symmetry.keeps_time = symmetry.keeps_time || direction[s->n] != 0;
  }
  if (!symmetry.keeps_time) return symmetry;
  if (!driven_only) keep_momenta(s, jacobians, directions.rows, &symmetry);
  confine_velocities(s, directions, &symmetry);
  return symmetry;
}
