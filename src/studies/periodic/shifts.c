#include "studies/periodic/shifts.h"

#include "core/base/random.h"
#include "core/expr/walk.h"
#include "core/linalg/dense.h"

enum { POINTS = 4, ITERATIONS = 12 };
// Changes of the expressions, over the size of their terms.
static const double exact = 1e-13, converged = 1e-11, typed = 1e-6; // the last allows for pi in a few digits
static const double least_pivot = 1e-10;

// ---- The expressions ----

static void add(qd_arena *arena, qd_exprs *roots, qd_expr e) {
  if (e != QD_NONE && e != QD_ZERO) QD_PUSH(arena, *roots, e);
}

static qd_exprs gather(qd_arena *arena, const qd_equations *equations) {
  const qd_model *model = equations->model;
  qd_exprs roots = {0};
  for (int j = 0; j < equations->n; j++) {
    add(arena, &roots, equations->residual[j]);
    add(arena, &roots, qd_var(model->graph, QD_VELOCITY, j));
  }
  for (int k = 0; k < model->states.count; k++) add(arena, &roots, model->states.at[k].rate);
  for (int k = 0; k < model->rows.count; k++) {
    add(arena, &roots, model->rows.at[k].position);
    add(arena, &roots, model->rows.at[k].rate);
  }
  for (int k = 0; k < model->frictions.count; k++) {
    const qd_friction *friction = &model->frictions.at[k];
    const qd_expr own[] = {friction->mu, friction->mu_s, friction->load};
    for (int i = 0; i < QD_COUNT(own); i++) add(arena, &roots, own[i]);
  }
  for (int k = 0; k < model->contacts.count; k++) add(arena, &roots, model->contacts.at[k].restitution);
  for (int k = 0; k < model->events.count; k++) {
    const qd_event *event = &model->events.at[k];
    if (event->assignments.count > 0 || event->marks) add(arena, &roots, event->when);
    for (int i = 0; i < event->assignments.count; i++)
      add(arena, &roots,
          qd_sub(model->graph, event->assignments.at[i].value, event->assignments.at[i].target));
  }
  return roots;
}

static void add_integrals(qd_shifts *s, qd_exprs *roots) {
  const qdot_program *program = s->program;
  qd_graph *g = program->model->graph;
  for (int i = 0; i < program->first_integral; i++) s->is_read[i] = true;
  for (int before = -1; before < roots->count;) {
    before = roots->count;
    qd_exprs walk = qd_walk(g, s->arena, roots->at, roots->count, QD_BIT(QD_INTEGRAL));
    for (int i = program->first_integral; i < s->n; i++) {
      int index = program->integrals.at[i - program->first_integral];
      if (s->is_read[i] || qd_walk_find(&walk, qd_var(g, QD_INTEGRAL, index)) < 0) continue;
      s->is_read[i] = true;
      add(s->arena, roots, program->model->integrals.at[index].rate);
    }
  }
}

// A jump is flat at the random points, so its argument stands in for it.
static void add_kinks(qd_arena *arena, qd_graph *g, qd_exprs *roots) {
  qd_exprs walk = qd_walk(g, arena, roots->at, roots->count, QD_VARYING);
  for (int i = 0; i < walk.count; i++) {
    qd_node node = qd_node_of(g, walk.at[i]);
    const qd_table *table = node.op == QD_OP_TABLE ? g->tables.at[node.index] : NULL;
    double repeat = node.op == QD_OP_FLOOR ? 1
                    : table && table->outside == QD_OUTSIDE_REPEAT
                        ? table->knots[table->n_pieces] - table->knots[0]
                        : 0;
    if (repeat > 0) {
      qd_expr angle = qd_mul(g, qd_real(g, 2 * M_PI / repeat), node.arg[0]);
      add(arena, roots, qd_unary(g, QD_OP_SIN, angle));
      add(arena, roots, qd_unary(g, QD_OP_COS, angle));
    } else if (table || node.op == QD_OP_ABS || node.op == QD_OP_SIGN) {
      add(arena, roots, node.arg[0]);
    } else if (node.op >= QD_OP_MIN && node.op <= QD_OP_EQUAL) {
      add(arena, roots, qd_sub(g, node.arg[0], node.arg[1]));
    }
  }
}

static void lay_out(qd_shifts *s) {
  const qdot_program *program = s->program;
  qd_point_layout *slots = &s->slots;
  *slots = qd_point_layout_of(program->model);
  slots->count[QD_INTEGRAL] = program->model->integrals.count;
  slots->size = 0;
  for (int kind = 0; kind < QD_N_KINDS; slots->size += slots->count[kind++]) slots->first[kind] = slots->size;
  for (int i = 0; i < s->n; i++)
    s->slot[i] = i < 2 * program->n ? slots->first[QD_COORD] + i
                 : i < program->first_integral
                     ? slots->first[QD_STATE] + i - 2 * program->n
                     : slots->first[QD_INTEGRAL] + program->integrals.at[i - program->first_integral];
}

// A state that nothing changes, such as the length of a cord.
static bool is_constant(const qdot_program *program, int variable) {
  const qd_model *model = program->model;
  int index = variable - 2 * program->n;
  if (index < 0 || variable >= program->first_integral || model->states.at[index].rate != QD_ZERO)
    return false;
  qd_expr state = qd_var(model->graph, QD_STATE, index);
  for (int e = 0; e < model->events.count; e++)
    for (int k = 0; k < model->events.at[e].assignments.count; k++)
      if (model->events.at[e].assignments.at[k].target == state) return false;
  return true;
}

// The first point is the given state, at which no large term can hide a small one. Accelerations and forces
// are left out of the second too.
static void scatter(qd_shifts *s, const double *y) {
  uint64_t seed = 1;
  for (int k = 0; k < POINTS; k++) {
    double *point = QD_ROW(s->points, k, s->slots.size);
    for (int slot = 0; slot < s->slots.size && k > 1; slot++) point[slot] = qd_random(&seed, 0.5, 1.5);
    for (int i = 0; i < s->n; i++)
      point[s->slot[i]] =
          y[i] +
          (k == 0 || is_constant(s->program, i) ? 0 : qd_random(&seed, -1, 1) * (y[i] != 0 ? y[i] : 1));
    point[s->slots.first[QD_TIME]] = qd_random(&seed, 0, 1);
  }
}

// ---- Their changes ----

static void place(qd_shifts *s, int k, double dt, const double *shift) {
  qd_vec_copy(s->slots.size, QD_ROW(s->points, k, s->slots.size), s->point);
  double *t = &s->point[s->slots.first[QD_TIME]];
  *t = *t * (dt != 0 ? fmin(fabs(dt), s->program->duration) : s->program->duration) + (shift ? dt : 0);
  for (int i = 0; i < s->n && shift; i++) s->point[s->slot[i]] += shift[i];
  qd_function_evaluate(&s->f, s->point);
}

// Leaves each change in `mismatch`, followed by its weight, and returns the largest product of the two.
static double measure(qd_shifts *s, double dt, const double *shift) {
  int count = s->f.count;
  double largest = 0;
  for (int k = 0; k < POINTS; k++) {
    place(s, k, dt, NULL);
    qd_vec_copy(2 * count, s->f.values, s->before);
    place(s, k, dt, shift);
    for (int i = 0; i < count; i++) {
      double change = s->f.values[i] - s->before[i], weight = 1 / fmax(s->f.sizes[i], s->before[count + i]);
      bool counts = isfinite(change) && isfinite(weight);
      s->mismatch[k * count + i] = counts ? change : 0;
      s->mismatch[(POINTS + k) * count + i] = counts ? weight : 0;
      if (counts) largest = fmax(largest, fabs(change) * weight);
    }
  }
  return largest;
}

// The derivatives by some slots at all points, with each row weighed.
static qd_matrix linearize(qd_shifts *s, qd_arena *arena, double dt, const double *shift,
                           const qd_ints *slots) {
  int count = s->f.count;
  qd_matrix a = qd_matrix_create(arena, POINTS * count, slots->count);
  for (int k = 0; k < POINTS; k++) {
    place(s, k, dt, shift);
    qd_matrix own = qd_function_jacobian(&s->f, arena, s->point, slots, NULL);
    for (int i = 0; i < count; i++)
      if (qd_vec_finite(slots->count, qd_row_of(own, i)))
        qd_vec_add(slots->count, s->mismatch[(POINTS + k) * count + i], qd_row_of(own, i),
                   qd_row_of(a, k * count + i));
  }
  return a;
}

static qd_ints slots_of(const qd_shifts *s, qd_arena *arena, const qd_ints *variables) {
  qd_ints slots = {0};
  for (int k = 0; k < variables->count; k++) QD_PUSH(arena, slots, s->slot[variables->at[k]]);
  return slots;
}

// Adds the least move of the movable variables that undoes these changes. Returns the largest share of a
// change that is left.
static double undo(qd_shifts *s, qd_arena *arena, double dt, const double *at, const double *changes,
                   double *shift) {
  qd_ints slots = slots_of(s, arena, &s->movable);
  qd_matrix a = linearize(s, arena, dt, at, &slots);
  double *factors = qd_normalize_columns(arena, a), *x = QD_NEW(arena, double, a.rows + a.columns), left = 0;
  qd_orthogonal *d = qd_orthogonal_create(arena, a.rows, a.columns);
  qd_orthogonal_factor(d, a.rows, a.columns, a.at, least_pivot);
  qd_orthogonal_solve(d, changes, x);
  double largest = qd_vec_largest(a.columns, x);
  for (int j = 0; j < a.columns; j++)
    if (fabs(x[j]) > exact * largest) shift[s->movable.at[j]] -= x[j] * factors[j];
  for (int i = 0; i < a.rows; i++)
    if (changes[i] != 0) left = fmax(left, fabs(1 - qd_vec_dot(a.columns, qd_row_of(a, i), x) / changes[i]));
  return left;
}

// How the movable variables make up for a unit change of one slot. Returns the share that they cannot.
static double make_up_for(qd_shifts *s, int slot, double *shift) {
  qd_arena *scratch = qd_arena_child(s->arena);
  qd_matrix changes = linearize(s, scratch, 0, NULL, &(qd_ints){&slot, 1, 1});
  double left = qd_matrix_largest(changes) > 0 ? undo(s, scratch, 0, NULL, changes.at, shift) : 0;
  qd_arena_free(scratch);
  return left;
}

static void find_directions(qd_shifts *s) {
  measure(s, 0, NULL);
  qd_vec_zero(s->pivots.count * s->n, s->directions);
  for (int k = 0; k < s->pivots.count; k++) {
    double *direction = QD_ROW(s->directions, k, s->n);
    make_up_for(s, s->slot[s->pivots.at[k]], direction);
    s->is_oblique |= qd_vec_largest(s->n, direction) > 0;
    direction[s->pivots.at[k]] = 1;
  }
}

// Gaussian elimination on the null space picks them.
static void find_pivots(qd_shifts *s) {
  qd_arena *scratch = qd_arena_child(s->arena);
  qd_ints slots = slots_of(s, scratch, &s->movable), rest = {0};
  measure(s, 0, NULL);
  qd_matrix a = linearize(s, scratch, 0, NULL, &slots);
  qd_normalize_columns(scratch, a);
  qd_normalize_rows(a);
  qd_matrix null = qd_null_space(scratch, a, least_pivot);
  bool *is_pivot = QD_NEW(scratch, bool, a.columns);
  for (int k = 0; k < null.rows; k++) {
    double *row = qd_row_of(null, k), largest = qd_vec_largest(null.columns, row);
    int j = 0;
    while (fabs(row[j]) < largest / 2) j++;
    is_pivot[j] = true;
    for (int i = k + 1; i < null.rows; i++)
      qd_vec_add(null.columns, -qd_row_of(null, i)[j] / row[j], row, qd_row_of(null, i));
  }
  for (int j = 0; j < a.columns; j++) {
    if (is_pivot[j]) QD_PUSH(s->arena, s->pivots, s->movable.at[j]);
    if (!is_pivot[j]) QD_PUSH(s->arena, rest, s->movable.at[j]);
  }
  s->movable = rest;
  qd_arena_free(scratch);
}

void qd_shifts_set_params(qd_shifts *s, const double *params) {
  for (int k = 0; k < POINTS; k++)
    qd_vec_copy(s->slots.count[QD_PARAM], params,
                QD_ROW(s->points, k, s->slots.size) + s->slots.first[QD_PARAM]);
  if (s->is_oblique) find_directions(s);
}

qd_shifts *qd_shifts_create(qd_arena *arena, const qdot_program *program, const qd_equations *equations,
                            const double *params, const double *y, qdot_messages *messages) {
  qd_graph *g = program->model->graph;
  int n = program->n_driving;
  qd_shifts *s = QD_NEW(arena, qd_shifts, 1);
  *s = (qd_shifts){n, .is_read = QD_NEW(arena, bool, n), .arena = arena, .program = program,
                   .slot = QD_NEW(arena, int, n)};
  qd_exprs roots = gather(arena, equations);
  add_integrals(s, &roots);
  for (int i = 0; i < roots.count; i++) {
    if (!qd_has(g, roots.at[i],
                QD_BIT(QD_EXTREME) | QD_BIT(QD_IMPACTS) | QD_BIT(QD_FIRED) | QD_BIT(QD_START)))
      continue;
    qd_error(
        messages, QD_NOWHERE,
        "the motion or the section depends on a count or a record of the run so far, which does not repeat");
    qd_hint(messages,
            "keep what is needed in a `state` that an event sets; an event's name is a section too");
    return NULL;
  }
  add_kinks(arena, g, &roots);
  lay_out(s);
  qd_forget_history(g, &s->slots, roots.at, roots.count);
  for (int i = 0; i < n; i++)
    if (s->is_read[i] && (i < program->n || i >= 2 * program->n) && !is_constant(program, i))
      QD_PUSH(arena, s->movable, i);
  qd_ints by = slots_of(s, arena, &s->movable);
  QD_PUSH(arena, by, s->slots.first[QD_TIME]);
  s->f = qd_function_compile(arena, g, &s->slots, roots.at, roots.count, &by, true);
  s->n_features = roots.count;
  s->points = QD_NEW(arena, double, POINTS * s->slots.size);
  s->point = QD_NEW(arena, double, s->slots.size);
  s->before = QD_NEW(arena, double, 2 * roots.count);
  s->mismatch = QD_NEW(arena, double, 2 * POINTS * roots.count);
  scatter(s, y);
  qd_shifts_set_params(s, params);
  find_pivots(s);
  s->directions = QD_NEW(arena, double, s->pivots.count *n);
  find_directions(s);
  s->uses_time = make_up_for(s, s->slots.first[QD_TIME], QD_NEW(arena, double, n)) > typed;
  return s;
}

void qd_shifts_reduce(const qd_shifts *s, double *change) {
  for (int k = 0; k < s->pivots.count; k++)
    qd_vec_add(s->n, -change[s->pivots.at[k]], QD_ROW(s->directions, k, s->n), change);
}

// By the Gauss-Newton method.
bool qd_shifts_adjust(qd_shifts *s, double dt, double *shift) {
  double first = measure(s, dt, shift), error = first;
  if (first <= exact) return true;
  qd_arena *scratch = qd_arena_child(s->arena);
  int rows = POINTS * s->f.count;
  double *moved = QD_NEW(scratch, double, s->n), *changes = QD_NEW(scratch, double, rows);
  qd_vec_copy(s->n, shift, moved);
  double last = INFINITY;
  for (int left = ITERATIONS; error > exact && error < 0.9 * last && left > 0; left--) {
    for (int i = 0; i < rows; i++) changes[i] = s->mismatch[i] * s->mismatch[rows + i];
    undo(s, scratch, dt, moved, changes, moved);
    last = error;
    error = qd_vec_finite(s->n, moved) ? measure(s, dt, moved) : INFINITY;
  }
  if (error <= converged) qd_vec_copy(s->n, moved, shift);
  qd_arena_free(scratch);
  return error <= converged || first <= typed;
}

// The guesses are nothing, the whole turns in the change, and all of it.
bool qd_shifts_explain(qd_shifts *s, double dt, const double *change, const double *size, double *shift) {
  qd_arena *scratch = qd_arena_child(s->arena);
  double *rest = QD_NEW(scratch, double, s->n), *guess = QD_NEW(scratch, double, s->n), least = INFINITY;
  for (int attempt = 0; attempt < 3; attempt++) {
    qd_vec_copy(s->n, change, rest);
    qd_shifts_reduce(s, rest);
    qd_vec_zero(s->n, guess);
    for (int k = 0; k < s->movable.count && attempt > 0; k++) {
      int i = s->movable.at[k];
      guess[i] = attempt == 2                                   ? rest[i]
                 : i < s->program->n && s->program->is_angle[i] ? 2 * M_PI * round(rest[i] / (2 * M_PI))
                                                                : 0;
    }
    if ((attempt > 0 && qd_vec_largest(s->n, guess) == 0) || !qd_shifts_adjust(s, dt, guess)) continue;
    double sum = 0;
    for (int k = 0; k < s->movable.count; k++)
      sum += fabs((rest[s->movable.at[k]] - guess[s->movable.at[k]]) / size[s->movable.at[k]]);
    if (!(sum < (1 - typed) * least)) continue;
    least = sum;
    for (int i = 0; i < s->n; i++) shift[i] = guess[i] + (change[i] - rest[i]);
  }
  qd_arena_free(scratch);
  return isfinite(least);
}

void qd_shifts_features(qd_shifts *s, double t, const double *y, double *values, double *sizes) {
  qd_vec_copy(s->slots.size, s->points, s->point);
  // With forces in the rows, their directions show too: else a pendulum's two ends of a swing look alike.
  int forces = s->slots.first[QD_FORCE];
  qd_vec_copy(s->slots.count[QD_FORCE], QD_ROW(s->points, POINTS - 1, s->slots.size) + forces,
              s->point + forces);
  s->point[s->slots.first[QD_TIME]] = t;
  for (int i = 0; i < s->n; i++) s->point[s->slot[i]] = y[i];
  qd_function_evaluate(&s->f, s->point);
  for (int i = 0; i < s->f.count; i++) {
    values[i] = isfinite(s->f.values[i]) ? s->f.values[i] : 0;
    sizes[i] = isfinite(s->f.sizes[i]) ? s->f.sizes[i] : 0;
  }
}
