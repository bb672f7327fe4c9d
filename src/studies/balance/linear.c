#include "studies/balance/linear.h"

#include "core/base/random.h"

typedef struct {
  qd_study *study;
  qd_arena *arena;
  const qd_operating_point *op;
  qd_matrix slopes, sizes; // [roots][the study's variables]
  int column[QD_N_KINDS];  // where each kind begins; QD_PARAM is the shakes
  qd_linearized *linear;
} builder;

static void find_columns(builder *b) {
  const qd_study *s = b->study;
  for (int kind = 0; kind < QD_N_KINDS; kind++)
    for (int k = 0; k < s->variables.count; k++)
      if (s->slots.count[kind] && s->variables.at[k] == qd_slot(s, kind, 0)) b->column[kind] = k;
  b->column[QD_PARAM] = s->variables.count - QD_N_SHAKES * s->shaken.count;
}

// Whether a shaken parameter's rate appears in these roots. In a position, its value counts too.
static bool has_rates(const builder *b, int first, int end) {
  const qd_study *s = b->study;
  for (int i = first; i < end; i++)
    for (int k = 0; k < QD_N_SHAKES * s->shaken.count; k++) {
      int row = i - s->first.position;
      bool holds = row >= 0 && row < s->n_rows && b->op->rows[row] == QD_ROW_HELD;
      if ((k % QD_N_SHAKES || holds) && qd_row_of(b->slopes, i)[b->column[QD_PARAM] + k] != 0) return true;
    }
  return false;
}

// Gaussian elimination of a sliding row's force, by its law, from all other equations.
static void fold_in_sliding(builder *b, int row) {
  int law = b->study->first.sliding + row, force = b->column[QD_FORCE] + row, width = b->slopes.columns;
  for (int i = 0; i < b->slopes.rows; i++) {
    double factor = qd_row_of(b->slopes, i)[force] / qd_row_of(b->slopes, law)[force];
    if (i == law || factor == 0) continue;
    qd_vec_add(width, -factor, qd_row_of(b->slopes, law), qd_row_of(b->slopes, i));
    qd_vec_add(width, fabs(factor), qd_row_of(b->sizes, law), qd_row_of(b->sizes, i));
  }
  b->linear->slides = true;
}

// Adds a row to an orthonormal set, unless it lies in their span.
static bool is_independent(builder *b, int row, qd_matrix *basis) {
  const qd_study *s = b->study;
  double *direction = qd_row_of(*basis, basis->rows);
  const double *slopes = qd_row_of(b->slopes, s->first.rate + row) + b->column[QD_VELOCITY];
  for (int j = 0; j < s->n; j++) direction[j] = slopes[j] * s->scale[qd_slot(s, QD_COORD, j)];
  double whole = qd_vec_norm(s->n, direction);
  qd_vec_orthogonalize(s->n, s->n, basis->rows, basis->at, direction);
  double left = qd_vec_norm(s->n, direction);
  if (!(left > qd_dependent_row * whole)) return false;
  qd_vec_scale(s->n, 1 / left, direction);
  basis->rows++;
  return true;
}

// Rows on positions come first, since one on velocities that repeats them says less.
static void choose_locked(builder *b) {
  const qd_study *s = b->study;
  qd_matrix basis = qd_matrix_create(b->arena, s->n_rows, s->n);
  basis.rows = 0;
  for (int pass = 0; pass < 2; pass++)
    for (int i = 0; i < s->n_rows; i++) {
      bool is_held = b->op->rows[i] == QD_ROW_HELD || b->op->rows[i] == QD_ROW_AT_LIMIT;
      if (!is_held || s->has_position[i] != (pass == 0)) continue;
      if (is_independent(b, i, &basis))
        QD_PUSH(b->arena, b->linear->locked, i);
      else
        b->linear->redundant = true;
    }
}

// Sorts the derivatives by the coordinates, states and forces into the order of w.
static void gather(const builder *b, const double *slopes, double *row) {
  const qd_linearized *l = b->linear;
  qd_vec_copy(l->n, slopes + b->column[QD_COORD], row);
  for (int k = 0; k < l->states.count; k++) row[l->n + k] = slopes[b->column[QD_STATE] + l->states.at[k]];
  for (int k = 0; k < l->locked.count; k++)
    row[l->n + l->states.count + k] = slopes[b->column[QD_FORCE] + l->locked.at[k]];
}

static void write_equation(builder *b, int i, int root) {
  qd_linearized *l = b->linear;
  const double *slopes = qd_row_of(b->slopes, root);
  gather(b, slopes, qd_row_of(l->p[0], i));
  gather(b, qd_row_of(b->sizes, root), qd_row_of(l->sizes, i));
  qd_vec_copy(l->n, slopes + b->column[QD_VELOCITY], qd_row_of(l->p[1], i));
  qd_vec_copy(l->n, slopes + b->column[QD_ACCEL], qd_row_of(l->p[2], i));
  for (int k = 0; k < QD_N_SHAKES * b->study->shaken.count; k++)
    qd_row_of(l->input, k)[i] = slopes[b->column[QD_PARAM] + k];
}

// An equation s J w = 0 is divided by s: a motion cannot leave the place where it was locked.
static void integrate_equation(builder *b, int i) {
  qd_linearized *l = b->linear;
  if (qd_vec_largest(l->size, qd_row_of(l->p[0], i)) > 0) return;
  for (int k = 0; k < l->input.rows; k += QD_N_SHAKES)
    if (qd_row_of(l->input, k)[i] != 0) return;
  for (int j = 0; j < l->n; j++) {
    qd_row_of(l->p[0], i)[j] = qd_row_of(l->p[1], i)[j];
    qd_row_of(l->sizes, i)[j] = fabs(qd_row_of(l->p[1], i)[j]);
    qd_row_of(l->p[1], i)[j] = 0;
  }
  for (int k = 0; k < l->input.rows; k++)
    qd_row_of(l->input, k)[i] = (k + 1) % QD_N_SHAKES ? qd_row_of(l->input, k + 1)[i] : 0;
}

static void write_equations(builder *b) {
  const qd_study *s = b->study;
  qd_linearized *l = b->linear;
  for (int k = 0; k < 3; k++) l->p[k] = qd_matrix_create(b->arena, l->size, l->size);
  l->sizes = qd_matrix_create(b->arena, l->size, l->size);
  l->input = qd_matrix_create(b->arena, QD_N_SHAKES * (s->shaken.count ? s->shaken.count : 1), l->size);
  int i = 0;
  for (; i < l->n; i++) write_equation(b, i, i);
  for (int k = 0; k < l->states.count; k++, i++) {
    write_equation(b, i, s->first.state + l->states.at[k]);
    qd_row_of(l->p[1], i)[i] = -1;
  }
  for (int k = 0; k < l->locked.count; k++, i++) {
    int row = l->locked.at[k];
    write_equation(b, i, (s->has_position[row] ? s->first.position : s->first.rate) + row);
    if (!s->has_position[row]) integrate_equation(b, i);
  }
}

static void write_measures(builder *b) {
  const qd_study *s = b->study;
  qd_linearized *l = b->linear;
  int count = s->model->columns.count;
  l->output = qd_matrix_create(b->arena, 3 * count, l->size);
  l->direct = qd_matrix_create(b->arena, count, l->input.rows);
  for (int m = 0; m < count; m++) {
    double *slopes = qd_row_of(b->slopes, s->first.extra + m);
    qd_vec_scale(b->slopes.columns, 1 / s->model->columns.at[m].factor, slopes);
    gather(b, slopes, qd_row_of(l->output, 3 * m));
    qd_vec_copy(l->n, slopes + b->column[QD_VELOCITY], qd_row_of(l->output, 3 * m + 1));
    qd_vec_copy(l->n, slopes + b->column[QD_ACCEL], qd_row_of(l->output, 3 * m + 2));
    qd_vec_copy(QD_N_SHAKES * s->shaken.count, slopes + b->column[QD_PARAM], qd_row_of(l->direct, m));
  }
}

// The equations of motion at a point, or their slopes along a direction, followed by their sizes.
static double *sample(builder *b, const double *point, const double *direction) {
  qd_function *f = &b->study->all;
  int count = b->study->first.position;
  double *copy = QD_NEW(b->arena, double, 2 * count);
  qd_function_evaluate(f, point);
  if (direction) qd_function_along(f, direction);
  qd_vec_copy(count, f->values, copy);
  qd_vec_copy(count, f->sizes, copy + count);
  return copy;
}

// Whether two samples differ by more than a fraction of their sizes and those of a third.
static bool differ(const builder *b, const double *one, const double *other, const double *third,
                   double fraction) {
  int count = b->study->first.position;
  for (int i = 0; i < count; i++)
    if (fabs(one[i] - other[i]) > fraction * (one[count + i] + other[count + i] + third[count + i]))
      return true;
  return false;
}

static double *shifted(builder *b, const double *direction, double amount) {
  double *point = qd_point_copy(b->study, b->arena, b->op->point);
  qd_vec_add(b->study->slots.size, amount, direction, point);
  return point;
}

// A jump in the position or the states is as large across a short way as across a far longer one.
static bool finds_jump(builder *b, const double *aside) {
  const qd_study *s = b->study;
  double *way = qd_point_copy(s, b->arena, aside);
  qd_vec_zero(s->n, way + qd_slot(s, QD_VELOCITY, 0));
  const double *one = sample(b, shifted(b, way, qd_beside_kink), NULL),
               *other = sample(b, shifted(b, way, -qd_beside_kink), NULL);
  const double *far = sample(b, shifted(b, way, qd_first_offset), NULL),
               *far_other = sample(b, shifted(b, way, -qd_first_offset), NULL);
  for (int i = 0; i < s->first.position; i++) {
    double step = fabs(one[i] - other[i]);
    if (step > qd_same_value * far[s->first.position + i] && step > fabs(far[i] - far_other[i]) / 2)
      return true;
  }
  return false;
}

static void examine_neighbourhood(builder *b) {
  const qd_study *s = b->study;
  double *aside = QD_NEW(b->arena, double, s->slots.size), *ahead = QD_NEW(b->arena, double, s->slots.size);
  uint64_t seed = 6;
  qd_point_scatter(s, aside, 1, &seed);
  const double *own = sample(b, b->op->point, aside), *far = sample(b, shifted(b, aside, qd_nearby), aside);
  const double *near = sample(b, shifted(b, aside, qd_beside_kink), aside);
  b->linear->kinked = differ(b, near, sample(b, shifted(b, aside, -qd_beside_kink), aside), far, qd_kink);
  for (int i = 0; i < s->first.position; i++) // an infinite slope, as of drag with n < 1
    if (fabs(near[i]) > qd_steep * far[s->first.position + i] && fabs(near[i]) > qd_steep * fabs(own[i]))
      b->linear->kinked = true;

  b->linear->jumps = finds_jump(b, aside);
  b->linear->kinked = b->linear->kinked || b->linear->jumps;

  ahead[qd_slot(s, QD_TIME, 0)] = 1;
  qd_vec_copy(s->n, b->op->point + qd_slot(s, QD_VELOCITY, 0), ahead + qd_slot(s, QD_COORD, 0));
  for (int j = 0; j < s->n; j++)
    aside[qd_slot(s, QD_ACCEL, j)] = s->scale[qd_slot(s, QD_ACCEL, j)] * qd_random(&seed, -1, 1);
  const double *values = sample(b, b->op->point, NULL), *slopes = sample(b, b->op->point, aside);
  static const double fractions[] = {0.00137, 0.0731, 0.863};
  for (int k = 0; k < QD_COUNT(fractions); k++) {
    const double *later = shifted(b, ahead, fractions[k] * s->scale[qd_slot(s, QD_TIME, 0)]);
    if (differ(b, values, sample(b, later, NULL), values, qd_same_value)) b->linear->drifts = true;
    if (differ(b, slopes, sample(b, later, aside), slopes, qd_same_value)) b->linear->varies = true;
  }
}

static bool check_finite(const builder *b, qdot_messages *messages) {
  const qd_linearized *l = b->linear;
  for (int i = 0; i < l->size; i++)
    for (int k = 0; k < 3; k++) {
      if (qd_vec_finite(l->size, qd_row_of(l->p[k], i))) continue;
      const qd_input *coordinate = i < l->n ? &b->study->model->coords.at[i].position : NULL;
      qd_error(messages, coordinate ? coordinate->span : QD_NOWHERE,
               "the model has no linearization here: a slope of %s%s%s is infinite or undefined",
               coordinate ? "the force on '" : "a rate or a constraint", coordinate ? coordinate->name : "",
               coordinate ? "'" : "");
      return false;
    }
  if (qd_matrix_finite(l->input) && qd_matrix_finite(l->output) && qd_matrix_finite(l->direct)) return true;
  qd_error(messages, QD_NOWHERE, "an input or a measure has no finite slope here");
  return false;
}

qd_linearized *qd_linearize_at(qd_study *s, qd_arena *arena, const qd_operating_point *op,
                               qdot_messages *messages) {
  qd_linearized *l = QD_NEW(arena, qd_linearized, 1);
  builder b = {.study = s, .arena = arena, .op = op, .linear = l};
  find_columns(&b);
  b.slopes = qd_function_jacobian(&s->all, arena, op->point, &s->variables, &b.sizes);
  l->rates_only_rub = has_rates(&b, s->first.sliding, s->first.overload) &&
                      !has_rates(&b, 0, s->first.rate) && !has_rates(&b, s->first.extra, s->roots.count);
  for (int i = 0; i < s->n_rows; i++)
    if (op->rows[i] == QD_ROW_SLIDING) fold_in_sliding(&b, i);
  for (int k = 0; k < s->n_states; k++)
    if (s->model->states.at[k].rate != QD_ZERO) QD_PUSH(arena, l->states, k);
  choose_locked(&b);
  l->rates_only_rub = l->rates_only_rub && l->slides;
  l->n = s->n;
  l->size = s->n + l->states.count + l->locked.count;
  write_equations(&b);
  if (s->measures) write_measures(&b);
  examine_neighbourhood(&b);
  return check_finite(&b, messages) ? l : NULL;
}

bool qd_is_symmetric(qd_matrix a, int n) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < i; j++) {
      double upper = qd_row_of(a, j)[i], lower = qd_row_of(a, i)[j];
      if (upper == lower) continue;
      double size = fabs(upper) + sqrt(fabs(qd_row_of(a, i)[i] * qd_row_of(a, j)[j]));
      if (fabs(upper - lower) > qd_balanced_error * size) return false;
    }
  return true;
}

qd_matrix qd_soft_directions(const qd_study *s, qd_arena *arena, const qd_linearized *l, double threshold) {
  double *column = QD_NEW(arena, double, l->size), *row = QD_NEW(arena, double, l->size);
  qd_vec_copy(l->n, s->scale + qd_slot(s, QD_COORD, 0), column);
  for (int k = 0; k < l->states.count; k++)
    column[l->n + k] = s->scale[qd_slot(s, QD_STATE, l->states.at[k])];
  for (int k = 0; k < l->locked.count; k++)
    column[l->n + l->states.count + k] = s->scale[qd_slot(s, QD_FORCE, l->locked.at[k])];
  for (int i = 0; i < l->size; i++) {
    double size = qd_vec_dot(l->size, qd_row_of(l->sizes, i), column);
    row[i] = size > 0 ? 1 / size : 0;
  }
  qd_matrix stiffness = qd_block(arena, l->p[0], 0, l->size, 0, l->size);
  qd_matrix_scale(stiffness, row, column);
  qd_matrix soft = qd_null_space(arena, stiffness, threshold);
  soft = qd_block(arena, soft, 0, soft.rows, 0, l->n + l->states.count);
  qd_normalize_rows(soft);
  return soft;
}

qdot_status qd_check_measures(const qd_study *s) {
  qd_uses history = QD_BIT(QD_INTEGRAL) | QD_BIT(QD_EXTREME) | QD_BIT(QD_MODAL) | QD_HAS_RATE;
  for (int m = 0; m < s->model->columns.count; m++) {
    if (!qd_has(s->graph, s->model->columns.at[m].value, history)) continue;
    qd_error(s->messages, s->model->columns.at[m].span,
             "the measure must follow from the present state, and not from the run so far");
    return QDOT_BAD_ARGUMENT;
  }
  return QDOT_OK;
}
