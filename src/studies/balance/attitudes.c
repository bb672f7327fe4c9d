#include "studies/balance/attitudes.h"

#include "core/expr/derivative.h"
#include "language/model/vector.h"

// The axis follows the four states of the base.
static int axis_slot(const qd_study *s, const qd_attitude *attitude) {
  return qd_slot(s, QD_STATE, attitude->base + 4);
}

bool qd_is_spin_axis(const qd_model *model, int state) {
  for (int i = 0; i < model->attitudes.count; i++) {
    int first = model->attitudes.at[i].base + 4;
    if (state >= first && state < first + 3) return true;
  }
  return false;
}

void qd_forget_spins(qd_study *s, const bool *moves) {
  for (int i = 0; i < s->model->attitudes.count; i++) {
    const qd_attitude *attitude = &s->model->attitudes.at[i];
    if (!memchr(moves + attitude->coord, true, 3)) qd_vec_zero(3, s->origin + axis_slot(s, attitude));
  }
}

void qd_move_bases(qd_study *s, double *point) {
  for (int i = 0; i < s->model->attitudes.count; i++) {
    const qd_attitude *attitude = &s->model->attitudes.at[i];
    double base[4];
    qd_evaluate_at(s->graph, &s->slots, attitude->quaternion, 4, point, base);
    qd_vec_scale(4, base[0] < 0 ? -1 : 1, base);
    qd_vec_copy(4, base, point + qd_slot(s, QD_STATE, attitude->base));
    qd_vec_zero(3, point + qd_slot(s, QD_COORD, attitude->coord));
    qd_vec_copy(3, s->origin + qd_slot(s, QD_VELOCITY, attitude->coord), point + axis_slot(s, attitude));
  }
}

// a times the conjugate of b
static void divide_quaternions(const double a[4], const double b[4], double ratio[4]) {
  ratio[0] = qd_vec_dot(4, a, b);
  for (int k = 0; k < 3; k++) {
    int i = 1 + (k + 1) % 3, j = 1 + (k + 2) % 3;
    ratio[1 + k] = a[1 + k] * b[0] - a[0] * b[1 + k] - (a[i] * b[j] - a[j] * b[i]);
  }
}

// The twist about the axis is split off, and leaves the tilt.
void qd_read_attitude(const qd_study *s, const qd_attitude *attitude, const double *columns, double *point) {
  double whole[4], tilt[4], axis[3], length = qd_vec_norm(3, point + axis_slot(s, attitude));
  for (int k = 0; k < 3; k++) axis[k] = length > 0 ? point[axis_slot(s, attitude) + k] / length : 0;
  divide_quaternions(columns, point + qd_slot(s, QD_STATE, attitude->base), whole);
  double twist[4] = {whole[0]};
  qd_vec_add(3, qd_vec_dot(3, whole + 1, axis), axis, twist + 1);
  divide_quaternions(whole, twist, tilt);
  double spin = copysign(qd_vec_norm(3, columns + 4), qd_vec_dot(3, columns + 4, axis));
  for (int k = 0; k < 3; k++) {
    point[qd_slot(s, QD_COORD, attitude->coord + k)] = 4 * tilt[1 + k] / (qd_vec_norm(4, tilt) + tilt[0]);
    point[qd_slot(s, QD_VELOCITY, attitude->coord + k)] = spin * axis[k];
  }
}

// ---- Small turns ----
//
// Away from its start, a change du of a rotation's coordinates is the small turn G du, with G = d omega/d u'.
// So du = T turn with T = 1/G, and by virtual work T' takes the equations along.

// The rows of the inverse are the cross products of the columns, over the determinant.
static void find_inverse(qd_study *s, const qd_operating_point *op, const qd_attitude *attitude,
                         double inverse[9]) {
  qd_graph *g = s->graph;
  qd_vector columns[3];
  for (int k = 0; k < 3; k++) {
    columns[k].size = 3;
    qd_forward(g, attitude->omega.at, 3, &(qd_expr){qd_var(g, QD_VELOCITY, attitude->coord + k)},
               &(qd_expr){QD_ONE}, 1, columns[k].at);
  }
  qd_expr entries[9];
  for (int k = 0; k < 9; k++) {
    qd_vector row = qd_cross(g, columns[(k / 3 + 1) % 3], columns[(k / 3 + 2) % 3]);
    entries[k] = qd_div(g, row.at[k % 3], qd_inner(g, row, columns[k / 3]));
  }
  qd_evaluate_at(g, &s->slots, entries, 9, op->point, inverse);
}

// Multiplies three numbers by T from the right. What cancels to rounding is zero.
static void turn(double *first, size_t stride, const double t[9]) {
  const double old[3] = {first[0], first[stride], first[2 * stride]};
  for (size_t k = 0; k < 3; k++) {
    double sum = 0, size = 0;
    for (size_t i = 0; i < 3; i++) {
      sum += old[i] * t[3 * i + k];
      size += fabs(old[i] * t[3 * i + k]);
    }
    first[k * stride] = fabs(sum) < qd_term_rounding * size ? 0 : sum;
  }
}

static void turn_columns(qd_matrix a, int first, const double t[9]) {
  for (int i = 0; i < a.rows; i++) turn(qd_row_of(a, i) + first, 1, t);
}

static void turn_both(qd_matrix a, int first, const double t[9]) {
  turn_columns(a, first, t);
  for (int j = 0; j < a.columns; j++) turn(qd_row_of(a, first) + j, (size_t)a.columns, t);
}

void qd_use_small_turns(qd_study *s, const qd_operating_point *op, qd_linearized *l) {
  for (int i = 0; i < s->model->attitudes.count; i++) {
    const qd_attitude *attitude = &s->model->attitudes.at[i];
    double t[9];
    find_inverse(s, op, attitude, t);
    for (int k = 0; k < 3; k++) turn_both(l->p[k], attitude->coord, t);
    turn_columns(l->input, attitude->coord, t);
    turn_columns(l->output, attitude->coord, t);
    for (int k = 0; k < 9; k++) t[k] = fabs(t[k]);
    turn_both(l->sizes, attitude->coord, t);
  }
}
