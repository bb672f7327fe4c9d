// The root nearest to a guess: find any root, then slide along the set of roots by Newton's method on the
// distance. Its Hessian there is I + the sum of multiplier * the Hessian of each equation.
#include "core/base/random.h"
#include "core/linalg/roots_state.h"
#include "core/linalg/vector.h"

#include <float.h>

enum { MAX_SLIDES = 60, MAX_HALVINGS = 12 };
static const double DIFFERENCE = 1e-7;      // the step of a difference, as a share of the scale
static const double LEAST_CURVATURE = 1e-6; // the distance curves upward if each pivot > this
static const double PENALTY = 1e6;          // leaving the roots costs this * the greatest curvature

static double distance(const qd_roots *r, const qd_nonlinear_system *s, const double *x) {
  double sum = 0;
  for (int j = 0; j < s->measured; j++) sum += (x[j] - r->guess[j]) * (x[j] - r->guess[j]);
  return sqrt(sum);
}

static double scaled_length(const qd_nonlinear_system *s, int count, const double *step) {
  double largest = 0;
  for (int j = 0; j < count; j++) largest = fmax(largest, fabs(step[j]) / s->scale[j]);
  return largest;
}

// Directions along the roots, in the unknowns' own units and orthonormal in the distance. Returns how many.
static int find_tangents(qd_roots *r, const qd_nonlinear_system *s) {
  int n = s->columns, count = 0;
  int nullity = n - qd_roots_factor(r, QD_SINGULAR_PIVOT);
  qd_orthogonal_null(r->factors, r->tangents);
  for (int k = 0; k < nullity; k++) {
    double *tangent = QD_ROW(r->tangents, count, n);
    for (int j = 0; j < n; j++) tangent[j] = QD_ROW(r->tangents, k, n)[j] * s->scale[j];
    qd_vec_orthogonalize(n, s->measured, count, r->tangents, tangent);
    if (scaled_length(s, s->measured, tangent) < QD_SINGULAR_PIVOT) continue;
    qd_vec_scale(n, 1 / qd_vec_norm(s->measured, tangent), tangent);
    count++;
  }
  return count;
}

// offset + J' multipliers = 0, as nearly as can be, once the Jacobian is factored.
static void find_multipliers(qd_roots *r, const qd_nonlinear_system *s) {
  for (int j = 0; j < s->columns; j++) r->step[j] = -r->offset[j] * s->scale[j];
  qd_orthogonal_solve_transposed(r->factors, r->step, r->multipliers);
}

const double *qd_roots_multipliers(qd_roots *r, const qd_nonlinear_system *s, const double *target,
                                   const double *x) {
  for (int j = 0; j < s->columns; j++) r->offset[j] = j < s->measured ? x[j] - target[j] : 0;
  qd_roots_measure(r, s, x);
  qd_roots_factor(r, QD_SINGULAR_PIVOT);
  find_multipliers(r, s);
  return r->multipliers;
}

// r->step = the Hessian of multipliers . values, times the way from x to r->moved, over h. Its errors only
// slow the convergence.
static void differentiate_gradient(qd_roots *r, const qd_nonlinear_system *s, double h) {
  qd_roots_try(r, s, r->moved);
  qd_vec_zero(s->columns, r->step);
  for (int i = 0; i < s->rows; i++) {
    qd_sparse_add(r->multipliers[i] / h, qd_sparse_row(&r->trial.jacobian, i), r->step);
    qd_sparse_add(-r->multipliers[i] / h, qd_sparse_row(&r->at.jacobian, i), r->step);
  }
  for (int j = 0; j < s->columns; j++) r->step[j] /= s->scale[j];
}

// The Hessian along the tangents.
static void find_curvature(qd_roots *r, const qd_nonlinear_system *s, const double *x, int count) {
  int n = s->columns;
  find_multipliers(r, s);
  for (int k = 0; k < count; k++) {
    const double *tangent = QD_ROW(r->tangents, k, n);
    double h = DIFFERENCE / scaled_length(s, n, tangent);
    for (int j = 0; j < n; j++) r->moved[j] = x[j] + h * tangent[j];
    differentiate_gradient(r, s, h);
    for (int l = 0; l <= k; l++)
      QD_ROW(r->curvature, k, count)[l] = (k == l) + qd_vec_dot(n, r->step, QD_ROW(r->tangents, l, n));
  }
}

// ---- The same without a basis of tangents, which would be dense, for a sparse Jacobian of full rank ----

// Makes v a tangent by adding J' r->multipliers, in the unknowns' own units.
static void project(qd_roots *r, const qd_nonlinear_system *s, double *v) {
  for (int j = 0; j < s->columns; j++) r->step[j] = v[j] / s->scale[j];
  for (int i = 0; i < s->rows; i++)
    r->multipliers[i] = -qd_sparse_dot(qd_sparse_row(&r->at.jacobian, i), r->step);
  qd_gram_solve(&r->of_rows, r->multipliers);
  for (int j = 0; j < s->columns; j++)
    v[j] += qd_sparse_dot(qd_sparse_row(&r->transpose, j), r->multipliers) / s->scale[j];
}

// The whole Hessian has the pattern of J' J. Unknowns that are further apart than the band is wide move
// together. Returns its largest entry.
static double write_hessian(qd_roots *r, const qd_nonlinear_system *s, const double *x) {
  const qd_ordering *o = &r->of_columns.ordering;
  int n = s->columns, reach = 0;
  for (int at = 0; at < n; at++) reach = at - o->first[at] > reach ? at - o->first[at] : reach;
  double largest = 1;
  for (int group = 0, width = 2 * reach + 1; group < width && group < n; group++) {
    qd_vec_copy(n, x, r->moved);
    for (int at = group; at < n; at += width)
      r->moved[o->unknown[at]] += DIFFERENCE * s->scale[o->unknown[at]];
    differentiate_gradient(r, s, DIFFERENCE);
    for (int at = group; at < n; at += width)
      for (int other = o->first[at]; other <= at; other++) {
        double entry = (other == at) + r->step[o->unknown[other]] / s->scale[o->unknown[at]];
        *qd_skyline_entry(&r->of_columns.matrix, at, other) = entry;
        *qd_skyline_entry(&r->of_columns.matrix, other, at) = entry;
        largest = fmax(largest, fabs(entry));
      }
  }
  return largest;
}

// It is positive definite along the roots just if it is so altogether once leaving them costs enough
// (Finsler).
static bool plan_sparse_slide(qd_roots *r, const qd_nonlinear_system *s, const double *x) {
  qd_vec_copy(s->columns, r->offset, r->advance);
  project(r, s, r->advance);
  double penalty = PENALTY * write_hessian(r, s, x);
  qd_vec_scale(s->columns, -1, r->advance);
  project(r, s, r->advance); // the normal equations leave a little of a long offset
  for (int i = 0; i < s->rows; i++) {
    qd_sparse row = qd_sparse_row(&r->at.jacobian, i);
    for (int k = 0; k < row.count; k++) r->step[k] = row.value[k] / s->scale[row.index[k]];
    row.value = r->step;
    qd_gram_add(&r->of_columns, penalty / qd_vec_dot(row.count, row.value, row.value), row);
  }
  if (!qd_gram_factor(&r->of_columns, LEAST_CURVATURE, 0)) return false;
  qd_gram_solve(&r->of_columns, r->advance);
  project(r, s, r->advance);
  return true;
}

// A right-hand side at random shows a singular direction that the pivots hide.
static bool has_full_rank(qd_roots *r, const qd_nonlinear_system *s) {
  uint64_t seed = 1;
  for (int i = 0; i < s->rows; i++) r->multipliers[i] = qd_random(&seed, -1, 1);
  return qd_roots_solve_regular(r, r->multipliers, r->step);
}

// ---- Sliding ----

// Sets r->advance to the next step along the roots. Returns whether the distance curves upward there.
static bool plan_slide(qd_roots *r, const qd_nonlinear_system *s, const double *x) {
  int n = s->columns;
  qd_vec_zero(n, r->advance);
  for (int j = 0; j < n; j++) r->offset[j] = j < s->measured ? x[j] - r->guess[j] : 0;
  qd_roots_measure(r, s, x);
  bool is_regular = qd_is_sparse(&r->at.jacobian) && has_full_rank(r, s);
  if (is_regular && s->rows >= n) return true;
  if (is_regular && s->measured == n && qd_roots_factor_rows(r, s->scale) &&
      qd_gram_begin(&r->of_columns, &r->at.jacobian))
    return plan_sparse_slide(r, s, x);
  int count = find_tangents(r, s);
  if (count == 0) return true;
  double *amounts = r->newton;
  for (int k = 0; k < count; k++) amounts[k] = -qd_vec_dot(n, r->offset, QD_ROW(r->tangents, k, n));
  if (!s->is_linear) find_curvature(r, s, x, count);
  bool convex = s->is_linear || qd_cholesky_factor(count, r->curvature, LEAST_CURVATURE);
  if (convex && !s->is_linear) qd_cholesky_solve(count, r->curvature, amounts);
  for (int k = 0; k < count; k++) qd_vec_add(n, amounts[k], QD_ROW(r->tangents, k, n), r->advance);
  return convex;
}

// Takes as much of r->advance as ends nearer. So small a step that the distance cannot show it is trusted.
static bool take_slide(qd_roots *r, const qd_nonlinear_system *s, double *x, double length) {
  double before = distance(r, s, x), fraction = 1;
  for (int k = 0; k < MAX_HALVINGS; k++) {
    for (int j = 0; j < s->columns; j++) r->slid[j] = x[j] + fraction * r->advance[j];
    if (qd_roots_solve(r, s, r->slid) && (length < 1e-6 || distance(r, s, r->slid) < before)) {
      qd_vec_copy(s->columns, r->slid, x);
      return true;
    }
    fraction = fmin(fraction / 3, 1 / length);
  }
  return false;
}

// Returns whether it ended at a strict local minimum of the distance.
static bool slide(qd_roots *r, const qd_nonlinear_system *s, double *x) {
  double previous = INFINITY;
  for (int k = 0; k < MAX_SLIDES; k++) {
    if (distance(r, s, x) == 0) return true;
    bool convex = plan_slide(r, s, x);
    double length = scaled_length(s, s->measured, r->advance);
    if (length < 2 * DBL_EPSILON || (length < 1e-9 && length > previous / 2)) return convex;
    if (!take_slide(r, s, x, length)) return false;
    if (s->is_linear && k > 0) return true; // the second step has refined the first
    previous = length;
  }
  return false;
}

// Takes whole turns off the angles, where that leaves a root.
static void unwind(qd_roots *r, const qd_nonlinear_system *s, double *x) {
  for (int j = 0; s->angle && j < s->measured; j++) {
    double turns = round((x[j] - r->guess[j]) / (2 * M_PI)), kept = x[j];
    if (!s->angle[j] || turns == 0) continue;
    x[j] -= 2 * M_PI * turns;
    if (qd_roots_measure(r, s, x)->error > s->tolerance) x[j] = kept;
  }
}

// Between roots that are equally near, the one with the greater leading unknown wins, so that a sweep does
// not hop between mirror images.
static bool is_better(const qd_roots *r, const qd_nonlinear_system *s, const double *x) {
  double gain = 1 - distance(r, s, x) / distance(r, s, r->best);
  if (fabs(gain) > 1e-10) return gain > 0;
  for (int j = 0; j < s->measured; j++)
    if (fabs(x[j] - r->best[j]) > 1e-5 * s->scale[j]) return x[j] > r->best[j];
  return false;
}

// Restarts come in mirrored pairs, ever further from the guess.
static void scatter(const qd_roots *r, const qd_nonlinear_system *s, int attempt, double *x) {
  static const double reaches[] = {0.3, 1, 2, 3, 1, 3, 2, 10};
  uint64_t seed = (uint64_t)(attempt / 2);
  double reach = reaches[attempt / 2 % QD_COUNT(reaches)] * (attempt % 2 ? -1 : 1);
  qd_vec_copy(s->columns, r->guess, x);
  for (int j = 0; j < s->measured; j++) x[j] += reach * s->scale[j] * qd_random(&seed, -1, 1);
}

bool qd_roots_toward(qd_roots *r, const qd_nonlinear_system *s, const double *target, double *x) {
  qd_vec_copy(s->columns, target, r->guess);
  if (!qd_roots_solve(r, s, x)) return false;
  unwind(r, s, x);
  if (!r->is_isolated) slide(r, s, x);
  return true;
}

bool qd_roots_nearest(qd_roots *r, const qd_nonlinear_system *s, int tries, double *x) {
  qd_vec_copy(s->columns, x, r->guess);
  bool found = qd_roots_solve(r, s, x);
  double least_error = r->at.error;
  if (found) {
    bool direct = r->direct;
    unwind(r, s, x);
    if (slide(r, s, x) && direct) return true;
  }
  qd_vec_copy(s->columns, x, r->best);
  for (int attempt = 0; attempt < tries && s->measured > 0; attempt++) {
    scatter(r, s, attempt, x);
    if (qd_roots_solve(r, s, x)) {
      unwind(r, s, x);
      slide(r, s, x);
      if (!found || is_better(r, s, x)) qd_vec_copy(s->columns, x, r->best);
      found = true;
    } else if (!found && isinf(least_error)) {
      least_error = r->at.error;
      qd_vec_copy(s->columns, x, r->best);
    }
  }
  qd_vec_copy(s->columns, r->best, x);
  return found;
}
