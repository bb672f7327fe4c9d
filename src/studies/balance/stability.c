#include "studies/balance/stability.h"

#include "core/linalg/dense.h"
#include "studies/balance/active_set.h"
#include "studies/balance/displace.h"
#include "studies/balance/spectrum.h"
#include "studies/balance/spread.h"

typedef struct {
  qd_balance_problem *problem;
  qd_study *study;
  qd_arena *arena;
  const qd_operating_point *op;
  const qd_linearized *linear;
  qd_matrix free; // the directions that are not locked, orthonormal in the scaled coordinates

  int n_degenerate; // soft directions in which the stiffness does vanish
  qd_sides sides;   // of the last of them
  int n_shifts;     // those of them along which nothing ever changes
  bool neutral;
  bool has_spectrum;
  qd_spectrum spectrum;
} assessment;

bool qd_has_stuck_friction(const qd_study *s, const qd_operating_point *op) {
  for (int k = 0; k < s->model->frictions.count; k++)
    if (op->point[qd_slot(s, QD_STUCK, k)] != 0) return true;
  return false;
}

// A constraint on velocities that is not one on positions in disguise.
static bool rolls(const qd_study *s) {
  for (int i = 0; i < s->n_rows; i++)
    if (s->model->rows.at[i].kind == QD_ROW_CONSTRAINT && !s->has_position[i]) return true;
  return false;
}

// A contact that touches without pressing, or friction at its limit, holds on one side only.
static const qd_part *marginal_part(assessment *j) {
  qd_study *s = j->study;
  qd_read_laws(j->problem, j->op);
  for (int k = 0; k < s->model->frictions.count; k++) {
    const qd_law_trial *law = &j->problem->laws[j->problem->law_of_friction[k]];
    if (law->is_free &&
        qd_friction_margin(law->size, law->force, law->forward, law->backward) <= law->force_error)
      return qd_row_part(s, s->model->frictions.at[k].first_row);
  }
  qd_function_evaluate(&s->all, j->op->point);
  for (int i = 0; i < s->n_rows; i++) {
    int force = qd_slot(s, QD_FORCE, i);
    bool touches = fabs(s->all.values[s->first.position + i]) <= qd_small_force * s->travel[i];
    bool presses = j->op->point[force] > qd_small_force * s->scale[force];
    if (j->op->rows[i] == QD_ROW_AT_LIMIT ||
        (s->model->rows.at[i].kind == QD_ROW_CONTACT && touches && !presses))
      return qd_row_part(s, i);
  }
  return NULL;
}

static const double *lengths(const qd_study *s) { return s->scale + qd_slot(s, QD_COORD, 0); }

static qd_matrix free_directions(const assessment *j) {
  const qd_linearized *l = j->linear;
  int first = l->n + l->states.count;
  qd_matrix locked = qd_block(j->arena, l->p[0], first, l->locked.count, 0, l->n);
  qd_matrix_scale(locked, NULL, lengths(j->study));
  qd_normalize_rows(locked);
  return qd_null_space(j->arena, locked, qd_balanced_error);
}

// Whether any move along a direction, in the scaled coordinates, leaves all the equations as they are.
static bool is_shift(const assessment *j, const double *direction) {
  static const double lengths_tried[] = {0.7, -1.9, 23, -61};
  qd_study *s = j->study;
  uint64_t seed = 11;
  for (int k = 0; k < QD_COUNT(lengths_tried); k++) {
    double *point = qd_point_copy(s, j->arena, j->op->point),
           *before = QD_NEW(j->arena, double, s->all.count);
    qd_point_scatter(s, point, 0.5, &seed);
    qd_function_evaluate(&s->all, point);
    qd_vec_copy(s->all.count, s->all.values, before);
    for (int i = 0; i < s->n; i++)
      point[qd_slot(s, QD_COORD, i)] += lengths_tried[k] * direction[i] * lengths(s)[i];
    qd_function_evaluate(&s->all, point);
    for (int i = 0; i < s->first.sliding; i++)
      if (!(fabs(s->all.values[i] - before[i]) <= qd_same_value * s->all.sizes[i])) return false;
  }
  return true;
}

static void probe_soft_directions(assessment *j) {
  bool at_kink = j->linear->kinked && j->free.rows == 1 && j->linear->states.count == 0;
  qd_matrix soft = at_kink ? j->free : qd_soft_directions(j->study, j->arena, j->linear, qd_soft);
  if (soft.rows && !at_kink) qd_warn_of_spread(j->study, j->op->point);
  bool can_hold = !qd_has_stuck_friction(j->study, j->op) && !rolls(j->study);
  for (int k = 0; k < soft.rows; k++) {
    qd_sides sides =
        can_hold ? qd_probe_sides(j->problem, j->arena, j->op, qd_row_of(soft, k)) : QD_SIDES_UNKNOWN;
    if (sides == QD_SIDES_LINEAR) continue;
    j->n_degenerate++;
    j->n_shifts += !rolls(j->study) && is_shift(j, qd_row_of(soft, k));
    j->sides = sides;
    j->neutral = j->neutral || sides == QD_SIDES_FLAT;
  }
}

// The fastest mode that grows, leaving out those that only a flat root's rounding sets apart from zero.
static const qd_eigenmode *growing_mode(const assessment *j) {
  const qd_eigenmode *fastest = NULL;
  int doubtful = j->n_degenerate * (qd_matrix_largest(j->linear->p[1]) == 0 ? 2 : 1) - j->spectrum.n_zero;
  for (int k = 0; k < j->spectrum.modes.count; k++) {
    const qd_eigenmode *mode = &j->spectrum.modes.at[k];
    if (mode->value != 0 && doubtful > 0) {
      doubtful -= cimag(mode->value) > 0 ? 2 : 1;
      continue;
    }
    if (qd_grows(mode) && (!fastest || creal(mode->value) > creal(fastest->value))) fastest = mode;
  }
  return fastest;
}

static bool all_decay(const assessment *j) {
  for (int k = 0; k < j->spectrum.modes.count; k++)
    if (!(creal(j->spectrum.modes.at[k].value) < 0)) return false;
  return j->spectrum.modes.count > 0 && j->n_degenerate == 0;
}

// In how many free directions the potential curves down; the degenerate ones are left out.
static int count_descents(assessment *j) {
  const qd_linearized *l = j->linear;
  qd_matrix basis = qd_block(j->arena, j->free, 0, j->free.rows, 0, l->n);
  qd_matrix_scale(basis, NULL, lengths(j->study));
  qd_matrix curvature = qd_project(j->arena, basis, qd_block(j->arena, l->p[0], 0, l->n, 0, l->n), basis);
  double *units = QD_NEW(j->arena, double, basis.rows), *values = QD_NEW(j->arena, double, basis.rows);
  for (int k = 0; k < basis.rows; k++) {
    double own = fabs(qd_row_of(curvature, k)[k]);
    units[k] = j->n_degenerate == 0 && own > 0 ? 1 / sqrt(own) : 1;
  }
  qd_matrix_scale(curvature, units, units);
  if (!qd_symmetric_eigen(qd_study_lapack(j->study), j->arena, curvature, values)) return -1;
  for (int dropped = 0; dropped < j->n_degenerate && dropped < basis.rows; dropped++) {
    int least = 0;
    for (int k = 0; k < basis.rows; k++)
      if (fabs(values[k]) < fabs(values[least])) least = k;
    values[least] = INFINITY;
  }
  int count = 0;
  for (int k = 0; k < basis.rows; k++) count += values[k] < 0;
  return count;
}

static qd_stability_verdict verdict(qdot_stability stability, const char *reason) {
  return (qd_stability_verdict){.stability = stability, .reason = reason};
}

static qd_stability_verdict explain_growth(const assessment *j, const qd_eigenmode *mode, int descents) {
  qd_arena *work = j->study->work;
  double rate = creal(mode->value), omega = cimag(mode->value);
  bool gyroscopic = !qd_is_symmetric(j->linear->p[1], j->linear->n);
  const char *cause = "";
  if (descents > 0) cause = "the potential has no minimum here: ";
  if (descents > 0 && gyroscopic)
    cause = "the potential has no minimum here, and gyroscopic forces do not make up for that: ";
  if (descents < 0 && omega > 0)
    cause = qd_is_symmetric(j->linear->p[0], j->linear->n) ? "energy is fed in: " : "flutter: ";
  if (omega == 0)
    return verdict(QDOT_UNSTABLE, qd_format(work, "%sa disturbance grows as exp(%.4g t)", cause, rate));
  return verdict(QDOT_UNSTABLE,
                 qd_format(work, "%san oscillation at %.4g rad/s grows as exp(%.4g t)", cause, omega, rate));
}

static qd_stability_verdict by_potential(const assessment *j, int descents) {
  if (descents > 0 && qd_is_symmetric(j->linear->p[1], j->linear->n))
    return verdict(QDOT_UNSTABLE, "the potential has no minimum here");
  if (descents > 0)
    return verdict(QDOT_UNDECIDED,
                   "the potential has no minimum, but gyroscopic forces keep small motions from "
                   "growing; damping would undo that");
  if (j->n_degenerate == 0 && qd_has_stuck_friction(j->study, j->op))
    return verdict(QDOT_STABLE,
                   j->free.rows
                       ? "friction holds it, and what is free is at a strict minimum of the potential"
                       : "friction holds it");
  if (j->free.rows == 0)
    return verdict(QDOT_STABLE, "its constraints and contacts hold it in every direction");
  if (j->n_degenerate == 0)
    return verdict(QDOT_STABLE, "a strict minimum of the potential (Lagrange-Dirichlet)");
  if (j->n_degenerate == 1 && j->sides == QD_SIDES_RESTORING)
    return verdict(QDOT_STABLE, "a strict minimum of the potential: its second derivative decides nothing, "
                                "but it rises on both sides");
  if (j->free.rows == 1 && j->sides == QD_SIDES_REPELLING)
    return verdict(QDOT_UNSTABLE,
                   "the potential's second derivative decides nothing, but it falls on at least one side");
  return verdict(QDOT_UNDECIDED,
                 "the stiffness vanishes in some direction, so the linearization decides nothing");
}

// The number of directions in which the potential curves down, or -1 if there is no potential.
static int examine_potential(assessment *j) {
  qd_matrix free = qd_block(j->arena, j->free, 0, j->free.rows, 0, j->free.columns);
  qd_matrix_scale(free, NULL, lengths(j->study));
  bool conservative = j->linear->states.count == 0 && qd_is_conservative(j->study, j->arena, j->op, free);
  return conservative ? count_descents(j) : -1;
}

static qd_stability_verdict decide(assessment *j) {
  qd_study *s = j->study;
  if (qd_events_act(s)) return verdict(QDOT_UNDECIDED, "events act on the motion, and they are left out");
  if (j->linear->varies)
    return verdict(QDOT_UNDECIDED, "the linearization changes with time, so its eigenvalues decide nothing");
  const qd_part *marginal = marginal_part(j);
  if (marginal)
    return verdict(QDOT_UNDECIDED, qd_format(s->work, "'%s' is on the point of letting go", marginal->label));
  if (j->linear->jumps && (j->free.rows > 1 || j->linear->states.count))
    return verdict(QDOT_UNDECIDED, "a force or a rate jumps here");
  if (j->linear->kinked && j->free.rows > 1) return verdict(QDOT_UNDECIDED, "a force has a kink here");
  int descents = examine_potential(j);
  const qd_eigenmode *growing = j->linear->kinked ? NULL : growing_mode(j);
  if (growing) return explain_growth(j, growing, descents);
  // The energy bounds a drift only if that has inertia, and so eigenvalues.
  if (descents == 0 && j->has_spectrum && j->n_shifts > 0 && j->n_shifts == j->n_degenerate &&
      j->n_shifts < j->free.rows)
    return verdict(QDOT_STABLE, "a strict minimum of the potential, but for a drift that changes no force");
  if (j->neutral && descents <= 0)
    return verdict(QDOT_UNDECIDED, "neutral: the positions next to it balance too");
  if (rolls(s))
    return verdict(QDOT_UNDECIDED,
                   "no small motion grows, but with constraints on velocities that decides nothing");
  if (all_decay(j) && descents <= 0) {
    if (qd_has_stuck_friction(s, j->op))
      return verdict(QDOT_STABLE, "friction holds it, and all other small motions die out");
    return verdict(QDOT_ASYMPTOTICALLY_STABLE,
                   descents == 0
                       ? "a strict minimum of the potential, and damping makes every small motion die out"
                       : "every eigenvalue has a negative real part");
  }
  if (descents >= 0) return by_potential(j, descents);
  return verdict(QDOT_UNDECIDED,
                 j->has_spectrum
                     ? "no eigenvalue has a positive real part, not all have a negative one, and the forces "
                       "have no potential"
                     : "the forces have no potential, and there is no inertia to give eigenvalues");
}

// An equilibrium far from the start shows that lengths are larger than they seemed there.
static double *widened_scales(const qd_study *s, qd_arena *arena, const qd_operating_point *op) {
  double *scale = qd_point_copy(s, arena, s->scale), factor = 1;
  for (int slot = qd_slot(s, QD_COORD, 0), k = 0; k < s->n; k++, slot++)
    if (!s->angle[k]) factor = fmax(factor, fabs(op->point[slot]) / scale[slot] / 4);
  for (int k = 0; k < s->n; k++)
    if (!s->angle[k]) scale[qd_slot(s, QD_COORD, k)] *= factor;
  return scale;
}

static qd_stability_verdict assess(qd_balance_problem *p, const qd_operating_point *op) {
  qd_study *s = p->study;
  assessment j = {.problem = p, .study = s, .arena = qd_arena_child(s->work), .op = op};
  qd_stability_verdict result = verdict(QDOT_UNDECIDED, "the model has no linearization here");
  double *usual_scales = s->scale;
  s->scale = widened_scales(s, j.arena, op);
  j.linear = qd_linearize_at(s, j.arena, op, NULL);
  if (j.linear) {
    j.free = free_directions(&j);
    j.has_spectrum = qd_find_spectrum(s, j.arena, j.linear, &j.spectrum, NULL) == QDOT_OK;
    probe_soft_directions(&j);
    result = decide(&j);
    result.degenerate = j.n_degenerate > 0;
    result.neutral = j.neutral || rolls(s);
  }
  s->scale = usual_scales;
  qd_arena_free(j.arena);
  return result;
}

// On a jump it is neutral if the balance along the surface leaves it free.
qd_stability_verdict qd_assess_stability(qd_balance_problem *p, const qd_operating_point *op) {
  if (!p->off_jump) return assess(p, op);
  qd_stability_verdict result = assess(p->off_jump, op);
  qd_operating_point_copy(p->study, op, &p->before);
  qd_write_system(p, &p->before, false);
  qd_matrix slopes = qd_dense_of(p->study->work, &qd_roots_measure(p->solver, &p->system, p->x)->jacobian);
  qd_matrix free = qd_null_space(p->study->work, slopes, qd_dependent_row);
  result.neutral =
      qd_matrix_largest(qd_block(p->study->work, free, 0, free.rows, 0, p->free.count)) > qd_soft;
  result.degenerate = false;
  return result;
}

// Whether the symmetric part of a matrix, on the free directions, is positive definite once `shift` times its
// largest entry is added to the diagonal.
static bool is_definite(const assessment *j, qd_matrix p, double shift) {
  int n = j->linear->n, count = j->free.rows;
  qd_matrix basis = qd_block(j->arena, j->free, 0, count, 0, n);
  qd_matrix_scale(basis, NULL, lengths(j->study));
  qd_matrix a = qd_project(j->arena, basis, qd_block(j->arena, p, 0, n, 0, n), basis);
  shift *= qd_matrix_largest(a) > 0 ? qd_matrix_largest(a) : 1;
  qd_vec_add(count * count, 1, qd_transpose(j->arena, a).at, a.at);
  for (int k = 0; k < count; k++) qd_row_of(a, k)[k] += shift;
  return qd_cholesky_factor(count, a.at, shift > 0 ? 0 : qd_soft);
}

// With a symmetric K > 0 and damping that feeds no energy in, nothing grows (Kelvin, Tait and Chetaev). That
// decides most models without their eigenvalues, and so without loading LAPACK.
static bool is_plainly_stable(qd_study *s, const qd_operating_point *op) {
  assessment j = {.study = s, .arena = qd_arena_child(s->work), .op = op};
  const qd_linearized *l = j.linear = qd_linearize_at(s, j.arena, op, NULL);
  bool is_plain =
      l && l->states.count == 0 && !l->slides && !l->kinked && !rolls(s) && qd_is_symmetric(l->p[0], l->n);
  if (is_plain) j.free = free_directions(&j);
  is_plain = is_plain && is_definite(&j, l->p[0], 0) &&
             (qd_matrix_largest(l->p[1]) == 0 || is_definite(&j, l->p[1], qd_small_force));
  qd_arena_free(j.arena);
  return is_plain;
}

const char *qd_find_instability(qd_balance_problem *p, const qd_operating_point *op) {
  if (is_plainly_stable(p->study, op)) return NULL;
  qd_stability_verdict result = qd_assess_stability(p, op);
  return result.stability == QDOT_UNSTABLE ? result.reason : NULL;
}
