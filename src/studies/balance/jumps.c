#include "studies/balance/jumps.h"

#include "core/expr/walk.h"

enum { N_POINTS = 3 };

// The nodes that jump with the position or the states, where their g passes 0, and g at a few random points.
typedef struct {
  qd_exprs nodes, surfaces;
  qd_matrix samples; // [nodes][N_POINTS]
} switches;

static qd_matrix sample(qd_study *s, const qd_expr *roots, int count) {
  qd_matrix values = qd_matrix_create(s->work, N_POINTS, count);
  uint64_t seed = 10;
  for (int k = 0; k < N_POINTS; k++) {
    double *point = qd_point_copy(s, s->work, s->origin);
    qd_point_scatter(s, point, 1, &seed);
    qd_evaluate_at(s->graph, &s->slots, roots, count, point, qd_row_of(values, k));
  }
  values = qd_transpose(s->work, values);
  qd_normalize_rows(values);
  return values;
}

static switches find_switches(qd_study *s, const qd_exprs *roots) {
  qd_graph *g = s->graph;
  qd_exprs walk = qd_walk(g, s->work, roots->at, s->first.position, QD_HAS_KINK);
  switches found = {0};
  for (int i = 0; i < walk.count; i++) {
    qd_node node = qd_node_of(g, walk.at[i]);
    bool compares = node.op == QD_OP_LESS || node.op == QD_OP_AT_MOST;
    if (!(compares || node.op == QD_OP_SIGN) || !(node.uses & (QD_BIT(QD_COORD) | QD_BIT(QD_STATE))) ||
        (node.uses & (QD_BIT(QD_FORCE) | QD_BIT(QD_VELOCITY))))
      continue;
    QD_PUSH(s->work, found.nodes, walk.at[i]);
    QD_PUSH(s->work, found.surfaces, compares ? qd_sub(g, node.arg[1], node.arg[0]) : node.arg[0]);
  }
  found.samples = sample(s, found.surfaces.at, found.surfaces.count);
  return found;
}

// 1 or -1 if one g is a positive or a negative multiple of the other, and else 0.
static int alignment(const double *a, const double *b) {
  int sign = qd_vec_dot(N_POINTS, a, b) > 0 ? 1 : -1;
  for (int k = 0; k < N_POINTS; k++)
    if (!(fabs(a[k] - sign * b[k]) <= qd_same_value)) return 0;
  return sign;
}

// Where the normal between two shapes jumps, another of their points carries the load.
static qd_exprs without_shapes(qd_study *s, const qd_exprs *roots) {
  qd_exprs forces = {0}, rest = {0};
  for (int i = 0; i < s->n_rows; i++)
    if (s->model->rows.at[i].pair > 0) QD_PUSH(s->work, forces, qd_var(s->graph, QD_FORCE, i));
  for (int i = 0; i < s->first.position; i++) QD_PUSH(s->work, rest, roots->at[i]);
  qd_expr *zeros = QD_NEW(s->work, qd_expr, forces.count);
  for (int i = 0; i < forces.count; i++) zeros[i] = QD_ZERO;
  if (forces.count > 0) qd_substitute(s->graph, rest.at, rest.count, forces.at, zeros, forces.count);
  return rest;
}

qd_exprs qd_find_jump_surfaces(qd_study *s, const qd_exprs *roots) {
  qd_exprs own = without_shapes(s, roots);
  switches all = find_switches(s, &own);
  qd_exprs surfaces = {0};
  for (int i = 0; i < all.nodes.count; i++) {
    int first = 0;
    while (first < i && !alignment(qd_row_of(all.samples, first), qd_row_of(all.samples, i))) first++;
    if (first == i) QD_PUSH(s->work, surfaces, all.surfaces.at[i]);
  }
  return surfaces;
}

void qd_combine_sides(qd_study *s, qd_exprs *roots, qd_expr surface) {
  qd_graph *g = s->graph;
  switches all = find_switches(s, roots);
  const double *own = sample(s, &surface, 1).at;
  int count = s->first.position, n = all.nodes.count;
  qd_expr *from = QD_NEW(s->work, qd_expr, n), *to = QD_NEW(s->work, qd_expr, n), *sides[2];
  for (int side = 0; side < 2; side++) {
    int n_set = 0;
    for (int i = 0; i < n; i++) {
      int sign = (side ? -1 : 1) * alignment(own, qd_row_of(all.samples, i));
      if (sign == 0) continue;
      from[n_set] = all.nodes.at[i];
      to[n_set++] = qd_int(g, qd_node_of(g, all.nodes.at[i]).op == QD_OP_SIGN ? sign : sign > 0);
    }
    sides[side] = QD_NEW(s->work, qd_expr, count);
    memcpy(sides[side], roots->at, (size_t)count * sizeof *roots->at);
    qd_substitute(g, sides[side], count, from, to, n_set);
  }
  qd_expr share = qd_div(g, qd_add(g, QD_ONE, qd_var(g, QD_MODE, 0)), qd_int(g, 2));
  for (int i = 0; i < count; i++)
    roots->at[i] = qd_add(g, sides[1][i], qd_mul(g, share, qd_sub(g, sides[0][i], sides[1][i])));
}

bool qd_rests_on_jump(qd_balance_problem *p, const qd_operating_point *op) {
  const qd_study *s = p->study;
  int sigma = qd_slot(s, QD_MODE, 0);
  if (fabs(op->point[sigma]) > 1 + qd_same_value) return false;
  qd_function_evaluate(&p->f, op->point);
  qd_function_partial(&p->f, sigma);
  for (int i = 0; i < s->first.position; i++) {
    double least = i < s->n ? s->energy / s->scale[qd_slot(s, QD_COORD, i)] : 0;
    if (fabs(p->f.values[i]) > qd_same_value * (p->f.sizes[i] + least)) return true;
  }
  return false;
}
