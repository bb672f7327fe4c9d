#include "compiler/elimination/eliminate.h"

#include "compiler/elimination/circles.h"
#include "compiler/elimination/form.h"

// Of the diagonal. Constraints may make up for a singular M, which rounding must then not be able to hide.
static const double least_inertia_pivot = 1e-13, least_constrained_pivot = 1e-9;
static const double least_row_pivot = 1e-6; // the solution loses this factor of its precision

// Up to SMALL coordinates, forming all of M first may give the shorter code. Past the budget of operations,
// a numerical factorization is quicker to set up and no slower to run.
enum { SMALL = 12, MODERATE = 50, LARGE = 300, SMALL_BUDGET = 200000, LARGE_BUDGET = 2000000 };

// The velocities' graph, linearized. Vertices are the coordinates, then the rows, then each node that sums
// several others; any other node is a multiple of a vertex.
typedef struct {
  qd_graph *g;
  qd_arena *arena;
  const qd_linear_problem *problem;
  qd_path path;
  qd_entry *multiple; // [path] the vertex, or -1 if the node does not change with the velocities
  int n_unknowns, n_vertices;
  qd_entries *sum;  // [vertices]
  int *level;       // [vertices] the longest way down to a coordinate
  int *order;       // the sums, by falling level
  bool *is_kinetic; // [vertices] L depends on it, and not just the rows
  qd_ints *parents; // [vertices] the sums that hold it, and the row that it is the rate of
} network;

// A vertex in terms of those that left the form after it.
typedef struct {
  int vertex;
  qd_expr offset;
  qd_entries combination;
} back_step;

typedef struct {
  const network *net;
  qd_form form;
  int *users;    // [vertices] the sums that have yet to be pushed into each
  qd_ints ready; // unknowns that nothing more can reach
  QD_LIST(back_step) steps;
  int last_node; // the budget
  int *n_left;   // [vertices] terms with coordinates still in the form; NULL if all rows wait until the end
  qd_ints ready_rows, finished;
  qd_linear_solution solution;
} elimination;

static void add_term(network *net, qd_entries *sum, qd_entry term) {
  if (term.value == QD_ZERO) return;
  if (sum->count > 0 && sum->at[0].index == term.index)
    sum->at[0].value = qd_add(net->g, sum->at[0].value, term.value);
  else
    QD_PUSH(net->arena, *sum, term);
}

static qd_entry linearize_node(network *net, int at) {
  qd_node node = qd_node_of(net->g, net->path.nodes[at]);
  if (node.op == QD_OP_VAR) return (qd_entry){(int)node.index, QD_ONE};
  qd_entries sum = {0};
  for (int k = 0; k < 3; k++) {
    qd_entry arg = net->path.args[at][k] < 0 ? (qd_entry){-1, QD_ZERO} : net->multiple[net->path.args[at][k]];
    add_term(net, &sum, (qd_entry){arg.index, qd_chain(net->g, net->path.nodes[at], k, arg.value)});
  }
  if (sum.count < 2) return sum.count ? sum.at[0] : (qd_entry){-1, QD_ZERO};
  int vertex = net->n_vertices++;
  net->sum[vertex] = sum;
  for (int k = 0; k < sum.count; k++)
    if (net->level[sum.at[k].index] >= net->level[vertex])
      net->level[vertex] = net->level[sum.at[k].index] + 1;
  return (qd_entry){vertex, QD_ONE};
}

static void sort_by_level(network *net) {
  int n_sums = net->n_vertices - net->n_unknowns;
  int *above = QD_NEW(net->arena, int, n_sums + 2); // how many sums lie above each level
  for (int v = net->n_unknowns; v < net->n_vertices; v++) above[net->level[v] - 1]++;
  for (int level = n_sums; level > 0; level--) above[level - 1] += above[level];
  net->order = QD_NEW(net->arena, int, n_sums);
  for (int v = net->n_vertices - 1; v >= net->n_unknowns; v--) net->order[above[net->level[v]]++] = v;
}

static void link_parents(network *net) {
  net->parents = QD_NEW(net->arena, qd_ints, net->n_vertices);
  net->is_kinetic = QD_NEW(net->arena, bool, net->n_vertices);
  for (int v = net->n_unknowns; v < net->n_vertices; v++)
    for (int k = 0; k < net->sum[v].count; k++) QD_PUSH(net->arena, net->parents[net->sum[v].at[k].index], v);
  for (int k = 0; k < net->problem->n_rows; k++) {
    int root = net->path.roots[k + 1];
    if (root >= 0 && net->multiple[root].index >= 0)
      QD_PUSH(net->arena, net->parents[net->multiple[root].index], net->problem->n + k);
  }
  bool *is_used = QD_NEW(net->arena, bool, net->path.count);
  if (net->path.roots[0] >= 0) is_used[net->path.roots[0]] = true;
  for (int at = net->path.count - 1; at >= 0; at--) {
    if (is_used[at] && net->multiple[at].index >= 0) net->is_kinetic[net->multiple[at].index] = true;
    for (int k = 0; k < 3 && is_used[at]; k++)
      if (net->path.args[at][k] >= 0) is_used[net->path.args[at][k]] = true;
  }
}

static network linearize(qd_graph *g, qd_arena *arena, const qd_linear_problem *problem) {
  qd_expr *roots = QD_NEW(arena, qd_expr, problem->n_rows + 1);
  roots[0] = problem->lagrangian;
  for (int k = 0; k < problem->n_rows; k++) roots[k + 1] = problem->rate[k];
  network net = {.g = g, .arena = arena, .problem = problem};
  net.path = qd_trace(g, arena, roots, problem->n_rows + 1, QD_BIT(QD_VELOCITY));
  net.n_vertices = net.n_unknowns = problem->n + problem->n_rows;
  net.multiple = QD_NEW(arena, qd_entry, net.path.count);
  net.sum = QD_NEW(arena, qd_entries, net.n_unknowns + net.path.count);
  net.level = QD_NEW(arena, int, net.n_unknowns + net.path.count);
  for (int at = 0; at < net.path.count; at++) net.multiple[at] = linearize_node(&net, at);
  sort_by_level(&net);
  return net;
}

// The second derivative of one node by its arguments k <= l.
static qd_expr second_partial(qd_graph *g, qd_expr e, int k, int l) {
  qd_node node = qd_node_of(g, e);
  if (node.op == QD_OP_MUL) return k == l ? QD_ZERO : QD_ONE;
  if (node.op == QD_OP_NEG || node.op == QD_OP_ADD || node.op == QD_OP_SUB || node.op == QD_OP_SELECT)
    return QD_ZERO;
  const qd_expr args[2] = {node.arg[0], node.arg[1]},
                locals[2] = {qd_var(g, QD_LOCAL, 0), qd_var(g, QD_LOCAL, 1)};
  int n_moving = 0;
  qd_expr from[2], to[2];
  for (int i = 0; i < 2; i++) {
    if (!qd_has(g, args[i], QD_BIT(QD_VELOCITY))) continue;
    node.arg[i] = from[n_moving] = locals[i];
    to[n_moving++] = args[i];
  }
  qd_expr result = qd_partial(g, qd_partial(g, qd_rebuild(g, node, node.arg), locals[k]), locals[l]);
  qd_substitute(g, &result, 1, from, to, n_moving);
  return result;
}

// Each nonlinear node adds dL/dnode times its own second derivatives.
static void add_curvature(const network *net, qd_form *form, int at, qd_expr adjoint) {
  qd_graph *g = net->g;
  const int *arg = net->path.args[at];
  for (int l = 0; l < 2 && adjoint != QD_ZERO; l++)
    for (int k = 0; k <= l; k++) {
      if (arg[k] < 0 || arg[l] < 0) continue;
      qd_entry a = net->multiple[arg[k]], b = net->multiple[arg[l]];
      qd_expr second = a.index < 0 || b.index < 0 ? QD_ZERO : second_partial(g, net->path.nodes[at], k, l);
      if (second == QD_ZERO) continue;
      bool is_doubled = k != l && a.index == b.index;
      qd_expr weight = qd_mul(g, qd_mul(g, is_doubled ? qd_int(g, 2) : QD_ONE, adjoint), second);
      qd_expr value = qd_mul(g, weight, qd_mul(g, a.value, b.value));
      if (a.index == b.index)
        qd_form_add_diagonal(form, a.index, value);
      else
        qd_form_add_pair(form, a.index, b.index, value);
    }
}

static qd_form starting_form(const network *net) {
  const qd_linear_problem *problem = net->problem;
  qd_form form = qd_form_create(net->g, net->arena, net->n_vertices);
  const qd_expr *adjoint = qd_adjoints(net->g, net->arena, &net->path, NULL, 1);
  for (int at = 0; at < net->path.count; at++) add_curvature(net, &form, at, adjoint[at]);
  for (int j = 0; j < problem->n; j++) form.vertices[j].rhs = problem->f[j];
  for (int k = 0; k < problem->n_rows; k++) {
    int root = net->path.roots[k + 1];
    form.vertices[problem->n + k].rhs = problem->bias[k];
    if (root >= 0 && net->multiple[root].index >= 0)
      qd_form_add_pair(&form, problem->n + k, net->multiple[root].index,
                       qd_neg(net->g, net->multiple[root].value));
  }
  return form;
}

// Squares are passed down to the coordinates in one sweep. A product of two different sums, as in v.(M v),
// reaches the diagonal only where both contain a coordinate, which takes the momenta to tell.
static qd_expr *diagonal_sizes(const network *net, const qd_form *form) {
  qd_graph *g = net->g;
  qd_expr *size = QD_NEW(g->arena, qd_expr, net->n_vertices);
  for (int v = 0; v < net->n_vertices; v++) size[v] = qd_abs(g, form->vertices[v].diagonal);
  for (int v = net->n_vertices - 1; v >= net->n_unknowns; v--)
    for (int k = 0; k < net->sum[v].count; k++) {
      qd_entry term = net->sum[v].at[k];
      size[term.index] = qd_add(g, size[term.index], qd_mul(g, qd_mul(g, term.value, term.value), size[v]));
    }
  bool has_products = false;
  for (int e = 0; e < form->edges.count; e++) {
    qd_edge edge = form->edges.at[e];
    has_products |=
        edge.high >= net->n_unknowns && (edge.low < net->problem->n || edge.low >= net->n_unknowns);
  }
  for (int j = 0; j < net->problem->n && has_products; j++) {
    if (net->problem->n > MODERATE && size[j] != QD_ZERO) continue;
    qd_expr diagonal = qd_partial(g, net->problem->momentum[j], qd_var(g, QD_VELOCITY, j));
    qd_term_size(g, &diagonal, 1, &diagonal);
    size[j] = qd_binary(g, QD_OP_MAX, size[j], diagonal);
  }
  return size;
}

static qd_expr both(qd_graph *g, qd_expr a, qd_expr b) {
  if (a == QD_ZERO || b == QD_ZERO) return QD_ZERO;
  return a == QD_ONE ? b : b == QD_ONE ? a : qd_binary(g, QD_OP_AND, a, b);
}

static qd_expr exceeds(qd_graph *g, qd_expr pivot, double share, qd_expr diagonal) {
  return qd_binary(g, QD_OP_LESS, qd_mul(g, qd_real(g, share), qd_abs(g, diagonal)), qd_abs(g, pivot));
}

// Minimum degree first, looking only at the latest candidates so that a wide model costs no more than N.
static int take_ready(elimination *e) {
  enum { CANDIDATES = 256 };
  int best = e->ready.count - 1;
  for (int i = best - 1; i >= 0 && i > e->ready.count - CANDIDATES; i--) {
    int degree = e->form.vertices[e->ready.at[best]].degree;
    if (degree <= 1) break;
    if (e->form.vertices[e->ready.at[i]].degree < degree) best = i;
  }
  int vertex = e->ready.at[best];
  e->ready.at[best] = e->ready.at[--e->ready.count];
  return vertex;
}

static void pivot_on(elimination *e, int vertex, qd_expr inverse) {
  back_step step = {.vertex = vertex};
  step.combination = qd_form_eliminate(&e->form, vertex, inverse, &step.offset);
  QD_PUSH(e->net->arena, e->steps, step);
  if (e->net->g->nodes.count > e->last_node) e->solution.solved = false;
}

// A row that is not held gets the inverse pivot 0.
static void eliminate_row(elimination *e, int vertex, qd_expr size) {
  qd_graph *g = e->net->g;
  qd_expr pivot = e->form.vertices[vertex].diagonal,
          held = e->net->problem->held[vertex - e->net->problem->n];
  qd_expr is_sound = qd_select(g, held, exceeds(g, pivot, least_row_pivot, size), QD_ONE);
  e->solution.rows_are_independent = both(g, e->solution.rows_are_independent, is_sound);
  pivot_on(e, vertex, qd_select(g, held, qd_div(g, QD_ONE, pivot), QD_ZERO));
}

// A row has a pivot once all of its coordinates have gone: -J M^-1 J' with the other coordinates held still.
static void find_ready_rows(elimination *e, int coordinate) {
  QD_PUSH(e->net->arena, e->finished, coordinate);
  while (e->finished.count > 0) {
    qd_ints parents = e->net->parents[e->finished.at[--e->finished.count]];
    for (const int *parent = parents.at; parent < parents.at + parents.count; parent++) {
      if (*parent < e->net->n_unknowns)
        QD_PUSH(e->net->arena, e->ready_rows, *parent);
      else if (--e->n_left[*parent] == 0)
        QD_PUSH(e->net->arena, e->finished, *parent);
    }
  }
}

static void eliminate_ready_rows(elimination *e) {
  for (; e->ready_rows.count > 0 && e->solution.solved; e->ready_rows.count--) {
    int vertex = e->ready_rows.at[e->ready_rows.count - 1];
    eliminate_row(e, vertex, e->net->problem->mobility[vertex - e->net->problem->n]);
  }
}

static void eliminate_ready_coordinates(elimination *e) {
  qd_graph *g = e->net->g;
  while (e->ready.count > 0 && e->solution.solved) {
    int j = take_ready(e);
    qd_expr pivot = qd_close_circles(g, e->form.vertices[j].diagonal);
    e->solution.solved = pivot != QD_ZERO;
    e->solution.inertia_is_regular =
        both(g, e->solution.inertia_is_regular,
             exceeds(g, pivot, e->net->problem->n_rows > 0 ? least_constrained_pivot : least_inertia_pivot,
                     e->solution.inertia[j]));
    pivot_on(e, j, qd_div(g, QD_ONE, pivot));
    if (e->n_left) find_ready_rows(e, j);
  }
}

static void push_sum(elimination *e, int v) {
  const network *net = e->net;
  qd_form_substitute(&e->form, v, net->sum[v]);
  QD_PUSH(net->arena, e->steps, (back_step){v, QD_ZERO, net->sum[v]});
  for (int k = 0; k < net->sum[v].count; k++) {
    int used = net->sum[v].at[k].index;
    if (--e->users[used] == 0 && used < net->problem->n) QD_PUSH(net->arena, e->ready, used);
  }
  if (net->g->nodes.count > e->last_node) e->solution.solved = false;
}

// Where rows go early, the sums that they alone use go first, or these would hold up every coordinate.
static void eliminate_coordinates(elimination *e, bool early) {
  const network *net = e->net;
  int n_sums = net->n_vertices - net->n_unknowns;
  for (int v = net->n_unknowns; v < net->n_vertices; v++) {
    for (int k = 0; k < net->sum[v].count; k++) e->users[net->sum[v].at[k].index]++;
    if (e->n_left) e->n_left[v] = net->sum[v].count;
  }
  for (int j = 0; j < net->problem->n; j++)
    if (e->users[j] == 0) QD_PUSH(net->arena, e->ready, j);
  for (int i = 0; i < n_sums && e->n_left; i++)
    if (!net->is_kinetic[net->order[i]]) push_sum(e, net->order[i]);
  for (int i = 0; i < n_sums && e->solution.solved; i++) {
    if (e->form.vertices[net->order[i]].removed) continue;
    if (early) eliminate_ready_coordinates(e);
    eliminate_ready_rows(e);
    push_sum(e, net->order[i]);
  }
  eliminate_ready_coordinates(e);
}

// What is left is -J M^-1 J'.
static void eliminate_rows(elimination *e) {
  qd_graph *g = e->net->g;
  const qd_linear_problem *problem = e->net->problem;
  qd_expr *diagonal = QD_NEW(e->net->arena, qd_expr, problem->n_rows);
  for (int k = 0; k < problem->n_rows && e->solution.solved; k++) {
    if (e->form.vertices[problem->n + k].removed) continue;
    diagonal[k] = e->form.vertices[problem->n + k].diagonal;
    if (qd_has(g, diagonal[k], QD_VARYING) || e->n_left)
      diagonal[k] = qd_binary(g, QD_OP_MAX, qd_abs(g, diagonal[k]), problem->mobility[k]);
    QD_PUSH(e->net->arena, e->ready, problem->n + k);
  }
  while (e->ready.count > 0 && e->solution.solved) {
    int vertex = take_ready(e);
    eliminate_row(e, vertex, diagonal[vertex - problem->n]);
  }
}

static void substitute_back(elimination *e) {
  qd_graph *g = e->net->g;
  qd_expr *x = QD_NEW(g->arena, qd_expr, e->net->n_vertices);
  for (int i = e->steps.count - 1; i >= 0; i--) {
    const back_step *step = &e->steps.at[i];
    qd_expr value = step->offset;
    for (int k = 0; k < step->combination.count; k++)
      value = qd_add(g, value, qd_mul(g, step->combination.at[k].value, x[step->combination.at[k].index]));
    x[step->vertex] = value;
  }
  e->solution.accel = x;
  e->solution.force = x + e->net->problem->n;
}

// A held row on one coordinate gives its acceleration outright. Rounding would let a stuck body creep.
static void pin_coordinates(const network *net, qd_linear_solution *solution) {
  const qd_linear_problem *problem = net->problem;
  for (int k = 0; k < problem->n_rows; k++) {
    int root = net->path.roots[k + 1];
    qd_entry pin = root < 0 ? (qd_entry){-1, QD_ZERO} : net->multiple[root];
    if (pin.index < 0 || pin.index >= problem->n) continue;
    qd_expr accel = qd_neg(net->g, qd_div(net->g, problem->bias[k], pin.value));
    solution->accel[pin.index] = qd_select(net->g, problem->held[k], accel, solution->accel[pin.index]);
  }
}

static qd_linear_solution solve(const network *net, bool early, bool with_early_rows) {
  elimination e = {.net = net, .form = starting_form(net), .users = QD_NEW(net->arena, int, net->n_vertices)};
  e.solution = (qd_linear_solution){.inertia = diagonal_sizes(net, &e.form),
                                    .solved = true,
                                    .inertia_is_regular = QD_ONE,
                                    .rows_are_independent = QD_ONE};
  if (with_early_rows) e.n_left = QD_NEW(net->arena, int, net->n_vertices);
  e.last_node = net->g->nodes.count + (net->n_unknowns > LARGE ? LARGE_BUDGET : SMALL_BUDGET);
  eliminate_coordinates(&e, early);
  eliminate_rows(&e);
  if (!e.solution.solved) return e.solution;
  substitute_back(&e);
  pin_coordinates(net, &e.solution);
  return e.solution;
}

static int length_of(const network *net, const qd_linear_solution *solution) {
  qd_uses moving = QD_BIT(QD_TIME) | QD_BIT(QD_COORD) | QD_BIT(QD_VELOCITY) | QD_BIT(QD_STATE);
  return qd_walk(net->g, net->arena, solution->accel, net->problem->n, moving).count;
}

qd_linear_solution qd_eliminate(qd_graph *g, const qd_linear_problem *problem) {
  qd_arena *scratch = qd_arena_child(g->arena);
  network net = linearize(g, scratch, problem);
  // Rows that wait for the end of a recursion fill in, which costs the cube of their number.
  bool with_early_rows = problem->n_rows > SMALL && problem->n > SMALL && net.n_vertices > net.n_unknowns;
  if (with_early_rows) link_parents(&net);
  qd_linear_solution best = solve(&net, true, with_early_rows);
  if (with_early_rows) { // whose pivots depend on the mode
    qd_linear_problem free_motion = *problem;
    free_motion.n_rows = 0;
    network free_net = linearize(g, scratch, &free_motion);
    qd_linear_solution unheld = solve(&free_net, true, false);
    best.inertia_is_regular = unheld.inertia_is_regular;
    best.solved &= unheld.solved;
  }
  if (best.solved && problem->n > 1 && problem->n <= SMALL) {
    qd_linear_solution other = solve(&net, false, false);
    if (other.solved && length_of(&net, &other) < length_of(&net, &best)) best = other;
  }
  qd_arena_free(scratch);
  return best;
}
