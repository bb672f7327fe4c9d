// Several unknowns from as many equalities: Levenberg-Marquardt (cminpack) from the guess, and from further
// starts until one arrives. Its variables are the unknowns' distances from the start, in units of their
// scales.
#include "studies/solve/inverse.h"

#include "core/linalg/matrix.h"
#include "core/linalg/minpack.h"

#include <math.h>

enum { STARTS_EACH = 16, RIVALS_EACH = 2, TRIALS_EACH = 30 }; // for each unknown

typedef struct {
  qd_inverse *p;
  const qd_goal *goals[QD_MOST_SOUGHT];
  double start[QD_MOST_SOUGHT];
  double *jacobian, *slopes; // [n][n] by columns: lmder's, and a copy of the latest
  qd_minpack minpack;
} equations;

// Beyond a bound, the trial is run on it. Returns whether none was passed.
static bool place(const equations *e, const double *u, double *x) {
  bool is_inside = true;
  for (int j = 0; j < e->p->n; j++) {
    const qd_sought *s = &e->p->sought[j];
    double free = e->start[j] + u[j] * s->scale;
    x[j] = fmin(fmax(free, s->low), s->high);
    is_inside &= x[j] == free;
  }
  return is_inside;
}

static bool margins_at(const equations *e, const double *u, double *margins) {
  double x[QD_MOST_SOUGHT];
  if (!place(e, u, x) || !qd_try(e->p, x)) return false;
  for (int i = 0; i < e->p->n; i++) margins[i] = qd_margin(e->p, e->goals[i]) / e->goals[i]->scale;
  return true;
}

// One-sided differences, to whichever side is inside.
static bool find_slopes(const equations *e, const double *u, const double *margins) {
  int n = e->p->n;
  double moved[QD_MOST_SOUGHT];
  qd_vec_copy(n, u, moved);
  for (int j = 0; j < n; j++) {
    double *column = &e->slopes[(size_t)j * n];
    double size = fmax(fabs(e->start[j] / e->p->sought[j].scale + u[j]), 1e-2),
           step = sqrt(e->p->precision) * size / 10;
    moved[j] = u[j] + step;
    if (!margins_at(e, moved, column)) {
      moved[j] = u[j] + (step = -step);
      if (!margins_at(e, moved, column)) return false;
    }
    for (int i = 0; i < n; i++) column[i] = (column[i] - margins[i]) / step;
    moved[j] = u[j];
  }
  return true;
}

static int on_request(void *context, int m, int n, const double *u, double *margins, double *jacobian,
                      int stride, int request) {
  (void)stride;
  const equations *e = context;
  if (request == 1 && !margins_at(e, u, margins))
    for (int i = 0; i < m; i++) margins[i] = 1e100; // lmder then tries a shorter step
  if (request == 2 && !find_slopes(e, u, margins)) return -1;
  if (request == 2) qd_vec_copy(m * n, e->slopes, jacobian);
  return e->p->failure == QDOT_OK ? 0 : -1;
}

// A margin is zero within the error of its sides, or of the unknowns.
static bool is_root(const equations *e, const double *x) {
  const qd_inverse *p = e->p;
  for (int i = 0; i < p->n; i++) {
    const qd_goal *goal = e->goals[i];
    double size = fmax(fabs(p->row[goal->column]), fabs(p->row[goal->column + 1]));
    for (int j = 0; j < p->n; j++)
      size += fabs(e->slopes[j * p->n + i]) * goal->scale * fmax(fabs(x[j]) / p->sought[j].scale, 1e-2);
    if (!(fabs(qd_margin(p, goal)) <= 10 * p->precision * size)) return false;
  }
  return qd_meets_inequalities(p);
}

static bool descend(equations *e, double *x) {
  qd_inverse *p = e->p;
  int n = p->n, n_trials, n_jacobians, order[QD_MOST_SOUGHT];
  double u[QD_MOST_SOUGHT] = {0}, ones[QD_MOST_SOUGHT], margins[QD_MOST_SOUGHT], work[5][QD_MOST_SOUGHT];
  qd_vec_copy(n, x, e->start);
  if (!qd_try(p, x)) return false;
  for (int j = 0; j < n; j++) ones[j] = 1;
  for (int i = 0; i < n * n; i++) e->slopes[i] = 0;
  static const double least_gain = 1e-8, least_step = 1e-13, first_radius = 0.5;
  e->minpack.lmder(on_request, e, n, n, u, margins, e->jacobian, n, least_gain, least_step, 0,
                   TRIALS_EACH * n, ones, 2, first_radius, 0, &n_trials, &n_jacobians, order, work[0],
                   work[1], work[2], work[3], work[4]);
  place(e, u, x);
  return qd_try(p, x) && is_root(e, x);
}

static double distance_of(const qd_inverse *p, const double *x) {
  double distance = 0;
  for (int j = 0; j < p->n; j++) distance = hypot(distance, (x[j] - p->sought[j].guess) / p->sought[j].scale);
  return distance;
}

// An unknown whose effect the earlier ones can undo is not determined.
static void warn_if_undetermined(equations *e, const double *x) {
  qd_inverse *p = e->p;
  int n = p->n;
  double u[QD_MOST_SOUGHT] = {0}, margins[QD_MOST_SOUGHT], *slopes = e->slopes;
  qd_vec_copy(n, x, e->start);
  if (!margins_at(e, u, margins) || !find_slopes(e, u, margins)) return;
  qd_normalize_columns(p->arena, (qd_matrix){n, n, slopes});
  for (int j = 0; j < n; j++) {
    double *column = QD_ROW(slopes, j, n), before = qd_vec_norm(n, column);
    qd_vec_orthogonalize(n, n, j, slopes, column);
    double after = qd_vec_norm(n, column);
    if (after <= sqrt(p->precision) * before) {
      qd_warning(p->messages, QD_NOWHERE,
                 "the conditions do not determine `%s` here: other values meet them as well",
                 p->sought[j].name);
      return;
    }
    for (int i = 0; i < n; i++) column[i] /= after;
  }
}

qd_search_end qd_search_root(qd_inverse *p, double *x) {
  int n = p->n;
  equations e = {p, .jacobian = QD_NEW(p->arena, double, n *n), .slopes = QD_NEW(p->arena, double, n *n)};
  if (!qd_minpack_load(&e.minpack, p->messages)) p->failure = QDOT_BAD_MODEL;
  for (int i = 0, next = 0; i < p->goals.count; i++)
    if (p->goals.at[i].relation == QD_IS_EQUAL) e.goals[next++] = &p->goals.at[i];
  double nearest = INFINITY, start[QD_MOST_SOUGHT];
  for (int k = 0, rivals = 0; k <= STARTS_EACH * n && rivals < RIVALS_EACH * n && p->failure == QDOT_OK;
       k++) {
    qd_spread_point(p, k, start);
    // Once there is a root, a nearer one is sought from starts that are nearer than it.
    double part = k == 0 ? 0 : fmin(1, nearest / distance_of(p, start));
    for (int j = 0; j < n; j++) start[j] = p->sought[j].guess + part * (start[j] - p->sought[j].guess);
    rivals += isfinite(nearest);
    if (!descend(&e, start) || distance_of(p, start) >= nearest * (1 - sqrt(p->precision))) continue;
    nearest = distance_of(p, start);
    qd_vec_copy(n, start, x);
  }
  if (isinf(nearest)) return QD_NOT_FOUND;
  warn_if_undetermined(&e, x);
  return QD_FOUND;
}
