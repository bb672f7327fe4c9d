// Finds collocation's stages: a guess from the last step, and then fixed-point iteration.
#pragma once

#include "runtime/integrate/stage_sums.h"

#include <float.h>

enum { MOST_ITERATIONS = 16 };

static const double iteration_share = 0.06; // of the allowed error, that the iteration may leave
static const double most_growth = 2;        // of the step; the last polynomial predicts no further

// The first guess at the stages' rates: the polynomial through those of the last step, carried on. True
// defects make it pass through the rates at both ends too. What it misses goes as `shape`, the product of the
// distances to all of its points.
QD_INLINE void predict(workspace w, double h, qd_pack shape[PARTS]) {
  const qd_collocation *own = w.own;
  const double *points = qd_in_memory(qd_gauss_points), *barycentric = qd_in_memory(qd_gauss_barycentric);
  for (int part = 0; part < PARTS; part++) shape[part] = part_of(points, part);
  if (!(h <= most_growth * 1.02 * own->h_known)) {
    for (int i = w.n_positions; i < w.n_driving; i++)
      for (int part = 0; part < PARTS; part++) w.k[part * w.n + i] = qd_splat(w.stepper->rate[i]);
    return;
  }
  prediction p;
  for (ptrdiff_t part = 0; part < PARTS; part++) {
    qd_pack x = (own->is_behind ? 1.0 : 0.0) + h / own->h_known * part_of(points, part);
    qd_pack left[QD_GAUSS] = {qd_splat(1)}, right = left[0];
#pragma GCC unroll 8
    for (int j = 1; j < QD_GAUSS; j++) left[j] = left[j - 1] * (x - points[j - 1]);
#pragma GCC unroll 8
    for (int j = QD_GAUSS - 1; j >= 0; j--) {
      ((qd_pack *)p.of_rate[j])[part] = left[j] * (right * barycentric[j]);
      right *= x - points[j];
    }
    qd_pack legendre = (own->has_true_defects ? qd_gauss_leading : 0) * right;
    p.of_end[part] = legendre * x;
    p.of_start[part] = legendre - p.of_end[part];
    if (!own->is_behind) continue;
    if (own->has_true_defects) right *= x * shape[part];
    shape[part] = right;
  }
  apply_prediction(w, &p);
}

// False if the straight rate does not hold there.
QD_INLINE bool evaluate(workspace w, double h, ptrdiff_t part) {
  const qd_routine *routine = &w.own->routine;
  qd_pack *frame = (qd_pack *)routine->frame;
  frame[0] = w.stepper->t + h * part_of(qd_gauss_points, part);
  qd_routine_run(routine, (const double *)(w.stages + part * w.n), (double *)(w.k + part * w.n));
  w.stepper->evaluations += QD_WIDTH;
  return !qd_mask_bits(frame[w.stepper->method->ode.trusted] == 0);
}

QD_INLINE double negligible_move(workspace w) {
  return qd_max(0.1 * iteration_share, 16 * DBL_EPSILON / w.stepper->method->accuracy.tolerance);
}

// With the ratio r = moved/last, a move leaves r/(1 - r) of itself.
QD_INLINE bool leaves_little(double move, double moved, double last) {
  return move * moved <= iteration_share * (last - moved);
}

#if QD_WIDTH == 8

// Returns the number of iterations, or 0 if they do not converge.
QD_INLINE int iterate(workspace w, double h) {
  qd_pack shape;
  predict(w, h, &shape);
  double negligible = negligible_move(w), last = 0;
  for (int count = 0; count <= MOST_ITERATIONS; count++) {
    double moved = qd_pack_largest(integrate(w, h, 0));
    if (count > 0 && moved <= negligible) return count;
    if (count > 2 && leaves_little(moved, moved, last)) return count;
    if ((count > 3 && moved > last) || !evaluate(w, h, 0)) break;
    last = moved;
  }
  return 0;
}

#else

// Evaluates the early stages, and improves the guess at the late rates by what the last two of them missed:
// over its shape, the miss is nearly linear in time.
QD_INLINE bool evaluate_and_predict(workspace w, double h, const qd_pack shape[PARTS]) {
  const double *c = qd_gauss_points;
  qd_pack *late = w.k + w.n, *guess = w.stages + w.n; // which are not yet in use
  for (int i = w.n_positions; i < w.n_driving; i++) guess[i] = w.k[i];
  if (!evaluate(w, h, EARLY)) return false;
  qd_pack beyond = (part_of(c, LATE) - c[3]) / (c[3] - c[2]);
  qd_pack of_third = -beyond * shape[LATE] * (1 / shape[EARLY][2]),
          of_fourth = (1 + beyond) * shape[LATE] * (1 / shape[EARLY][3]);
  for (int i = w.n_positions; i < w.n_driving; i++) {
    qd_pack miss = w.k[i] - guess[i];
    late[i] += miss[2] * of_third + miss[3] * of_fourth;
  }
  return true;
}

// The same with the stages in two parts, of which each uses the other's latest rates (Gauss-Seidel). The
// early ones are predicted far better, and settle an iteration sooner.
QD_INLINE int iterate(workspace w, double h) {
  qd_pack shape[PARTS];
  predict(w, h, shape);
  double negligible = negligible_move(w), last = 0;
  bool has_settled = false;
  for (int count = 1; count <= MOST_ITERATIONS; count++) {
    for (int part = has_settled ? LATE : EARLY; part < PARTS; part++) {
      integrate(w, h, part);
      if (!(count == 1 && part == EARLY ? evaluate_and_predict(w, h, shape) : evaluate(w, h, part))) return 0;
    }
    qd_pair moves = measure_moves(w, h);
    double moved = moves[LATE], larger = qd_max(moves[EARLY], moved);
    if (larger <= negligible) return count;
    if (count > 2 && leaves_little(larger, moved, last)) return count;
    if (count > 3 && moved > last) break;
    has_settled = count > 1 && leaves_little(2 * moves[EARLY], moved, last);
    last = moved;
  }
  return 0;
}

#endif
