// Redundant rows make W singular, so each problem gives every row a little compliance about its last force:
// the proximal point method (Rockafellar 1976). The compliance vanishes from the result as the forces settle.
//
// There are three ways to the first solution, each dearer and surer than the last: a short path from the warm
// start; a continuation from soft contacts; and a path from a start with every contact open.
#include "core/linalg/vector.h"
#include "runtime/contact/island.h"

#include <limits.h>

// Compliances are shares of a row's mobility. An iteration leaves compliance / (compliance + eigenvalue of W)
// of the error, and a solve loses DBL_EPSILON / compliance of its precision.
static const double usual_compliance = 1e-7, least_compliance = 1e-13, most_compliance = 1e-3;
static const double soft_compliance = 4e-2, stiffening = 0.2, softening = 4;
static const double stalled = 0.05; // a smaller change of the error is none

enum { MOST_ITERATIONS = 40, MOST_RESTARTS = 4, MOST_SOFT_ITERATIONS = 200 };
enum { COLD_PIVOTS = 64, COLD_PIVOTS_A_ROW = 20, FEW_CHANGES = 12, FEW_PIVOTS = 8 };

// A path from a warm start may wander from fold to fold, or run in a circle. The first is worth following
// while it costs less than a continuation, and one that only improves a tolerable solution while it costs
// little.
static const qd_path_limits first_path = {150, 24, 50}, next_path = {150, 24, INT_MAX},
                            improving_path = {32, 8, INT_MAX};

static void forget_forces(qd_island *is) {
  for (int i = 0; i < is->n; i++) is->solution->x[is->unknowns[i]] = 0;
  QD_EACH_LAW(k, is) qd_vec_zero(is->problem->laws[k].size, is->solution->force + is->problem->laws[k].row);
}

static void forget_start(qd_island *is) {
  forget_forces(is);
  QD_EACH_LAW(k, is)
  is->solution->state[k] = is->problem->laws[k].kind == QD_LAW_BILATERAL ? QD_HELD : QD_FORWARD;
}

static void copy_solution(qd_island *is, bool to_best) {
  qd_contact_solver *s = is->solver;
  qd_contact_solution best = {.x = s->best_x, .force = s->best_force, .state = s->best_state};
  const qd_contact_solution *from = to_best ? is->solution : &best, *to = to_best ? &best : is->solution;
  for (int i = 0; i < is->n; i++) to->x[is->unknowns[i]] = from->x[is->unknowns[i]];
  QD_EACH_LAW(k, is) {
    const qd_law *law = &is->problem->laws[k];
    to->state[k] = from->state[k];
    for (int row = law->row; row < law->row + law->size; row++) to->force[row] = from->force[row];
  }
}

// Takes the end of a path as the solution, and keeps it if it is clearly the best: where the error has
// stalled, a self-stress grows instead. Returns its error.
static double assess(qd_island *is) {
  qd_island_take(is);
  double error = qd_island_error(is);
  if (error < (1 - stalled) * is->error) {
    copy_solution(is, true);
    is->is_from_path = true;
    is->error = error;
  }
  return error;
}

static bool is_good_enough(const qd_island *is) {
  return is->error <= qd_max(qd_contact_acceptable, is->problem->tolerable);
}

static qd_path_limits path_limits(const qd_island *is, bool is_first, bool is_cold) {
  if (is_good_enough(is)) return improving_path;
  if (is_cold) return (qd_path_limits){COLD_PIVOTS + COLD_PIVOTS_A_ROW * is->lemke->n_rows, INT_MAX, INT_MAX};
  return is_first ? first_path : next_path;
}

// An impact on a pile changes hundreds of states, and the path between rigid contacts is long and full of
// folds. Among soft ones, changing every wrong state at once soon comes near (Hintermueller, Ito and Kunisch
// 2002), and short paths then follow the solution while they stiffen. After a path that fails they soften
// again.
static bool continue_from_soft(qd_island *is) {
  double goal = is->compliance;
  bool is_near = false;
  is->compliance = soft_compliance;
  qd_island_pose(is);
  for (int iteration = 0; iteration < MOST_SOFT_ITERATIONS; iteration++) {
    if (!is_near) {
      int changes = qd_lemke_pivot_all(is->lemke);
      if (changes < 0) break;
      qd_island_take(is);
      is_near = changes <= FEW_CHANGES;
      if (is_near) is->compliance *= stiffening;
      qd_island_recentre(is, is_near);
      continue;
    }
    qd_island_start_path(is);
    int pivots = qd_lemke_solve(is->lemke, path_limits(is, false, false));
    if (pivots < 0 && is_good_enough(is)) break;
    if (pivots < 0) {
      is->compliance = qd_min(softening * is->compliance, soft_compliance);
      is_near = is->compliance < soft_compliance;
      qd_island_pose(is);
      continue;
    }
    if (is->compliance == goal) return true;
    assess(is);
    is->compliance =
        qd_max(is->compliance * (pivots > FEW_PIVOTS ? stiffening : stiffening * stiffening), goal);
    qd_island_recentre(is, true);
  }
  is->compliance = goal;
  return false;
}

// In a convex problem, an error that stays while the compliance vanishes drives a self-stress on which the
// biases do work. By Farkas's lemma there is then no solution.
static qd_contact_status iterate(qd_island *is) {
  double last = INFINITY;
  is->compliance = usual_compliance;
  qd_island_pose(is);
  qd_island_start_path(is);
  for (int iteration = 0, restarts = 0; iteration < MOST_ITERATIONS && restarts <= MOST_RESTARTS;
       iteration++) {
    bool is_found = qd_lemke_solve(is->lemke, path_limits(is, iteration == 0, restarts > 0)) >= 0;
    if (!is_found && restarts == 0 && !is_good_enough(is)) is_found = continue_from_soft(is);
    if (!is_found) {
      if (is_good_enough(is)) break;
      if (restarts++ > 0) is->compliance = qd_min(100 * is->compliance, most_compliance);
      forget_start(is);
      qd_island_pose(is);
      qd_island_start_path(is);
      last = INFINITY;
      continue;
    }
    double error = assess(is);
    if (error <= qd_contact_converged) return QD_CONTACT_SOLVED;
    bool is_slow = error > last / 10;
    if (is_slow && is->error <= qd_contact_acceptable) break;
    bool is_stalled = fabs(error - last) < stalled * error;
    if (is_stalled && is->compliance == least_compliance)
      return is->is_convex && !is->has_planes ? QD_CONTACT_INFEASIBLE : QD_CONTACT_GAVE_UP;
    bool may_stiffen = is->compliance > least_compliance && (is->has_planes ? is_stalled : is_slow);
    if (may_stiffen) is->compliance = qd_max(is->compliance / 100, least_compliance);
    qd_island_recentre(is, may_stiffen);
    if (may_stiffen || is->has_planes) qd_island_start_path(is);
    last = error;
  }
  return QD_CONTACT_GAVE_UP;
}

qd_contact_status qd_island_solve(qd_island *is) {
  if (is->scale < sqrt(DBL_MIN)) { // nothing drives it
    forget_forces(is);
    return QD_CONTACT_SOLVED;
  }
  is->error = qd_island_error(is);
  if (is->error <= qd_contact_converged) return QD_CONTACT_SOLVED;
  if (!qd_island_order(is)) return QD_CONTACT_GAVE_UP;
  copy_solution(is, true);
  qd_contact_status status = iterate(is);
  if (status == QD_CONTACT_SOLVED) return status;
  int culprit = is->culprit;
  copy_solution(is, false);
  is->culprit = culprit;
  return is->error <= qd_contact_acceptable ? QD_CONTACT_SOLVED : status;
}
