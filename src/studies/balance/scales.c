// What counts as a large change of each variable. It is read off the equations, so that no solver or test of
// this stage depends on the model's units. An angle's is 1.
#include "core/base/random.h"
#include "studies/balance/study.h"

enum {
  LEAST_POWER = -100,
  GREATEST_POWER = 100,
  POWER_STEP = 2,
  WIDEST_SPREAD = 34,
  MOST_WIDENED = 300,
  SOFT_TRIED = 4
};

typedef struct {
  qd_study *study;
  double *base;           // the start at rest, with its angles away from their special values
  double *values, *sizes; // of the equations there
  double *moved;
  bool *shown; // [equations] whether each one has changed
} scale_search;

// The least move of some variables, along a direction or else at random, that changes an equation by a fair
// part of its terms. The greatest over the equations is taken, leaving out those that hold the variables
// through rounding alone. 0 if none changes.
static double find_large_change(scale_search *p, const qd_ints *slots, const double *direction) {
  qd_study *s = p->study;
  int count = s->first.rate, least = 0, greatest = 0;
  bool found = false;
  memset(p->shown, 0, (size_t)count * sizeof *p->shown);
  qd_vec_copy(s->slots.size, p->base, p->moved);
  for (int power = LEAST_POWER; power <= (found ? least + WIDEST_SPREAD : GREATEST_POWER);
       power += POWER_STEP) {
    uint64_t seed = 1;
    for (int k = 0; k < slots->count; k++)
      p->moved[slots->at[k]] =
          p->base[slots->at[k]] + ldexp(direction ? direction[k] : qd_random(&seed, 0.5, 1), power);
    qd_function_evaluate(&s->all, p->moved);
    for (int i = 0; i < count; i++) {
      double change = fabs(s->all.values[i] - p->values[i]);
      if (p->shown[i] || !(p->sizes[i] > 0 && change > p->sizes[i] / 4 &&
                           change > (direction ? qd_slope_rounding : qd_same_value) * s->all.sizes[i]))
        continue;
      p->shown[i] = true;
      if (power == LEAST_POWER) continue; // a jump
      if (!found) least = power;
      greatest = power;
      found = true;
    }
  }
  return found ? ldexp(1, greatest) : 0;
}

static void scale_together(scale_search *p, const qd_ints *slots) {
  qd_study *s = p->study;
  double scale = find_large_change(p, slots, NULL);
  for (int k = 0; k < slots->count; k++) scale = fmax(scale, fabs(s->origin[slots->at[k]]) / 4);
  for (int k = 0; k < slots->count; k++) s->scale[slots->at[k]] = scale > 0 ? scale : 1;
}

static bool alike(const qd_study *s, qd_kind kind, int i, int j) {
  const qd_model *model = s->model;
  if (kind == QD_STATE)
    return i == j ||
           (model->has_units && qd_dim_equal(model->states.at[i].start.dim, model->states.at[j].start.dim));
  return s->angle[i] == s->angle[j] &&
         qd_dim_equal(model->coords.at[i].position.dim, model->coords.at[j].position.dim);
}

// Variables of one dimension share a scale.
static void scale_kind(scale_search *p, qd_kind kind) {
  qd_study *s = p->study;
  for (int i = 0; i < s->slots.count[kind]; i++) {
    if (s->scale[qd_slot(s, kind, i)] > 0) continue;
    qd_ints slots = {0};
    for (int j = i; j < s->slots.count[kind]; j++)
      if (alike(s, kind, i, j)) QD_PUSH(s->work, slots, qd_slot(s, kind, j));
    scale_together(p, &slots);
  }
}

// A random move stretches the stiffest spring. Where the loads move the model along a direction that is
// far softer, that direction gives the lengths their scale.
static void widen_along_soft(scale_search *p) {
  qd_study *s = p->study;
  qd_ints slots = {0};
  for (int j = 0; j < s->n; j++)
    if (!s->angle[j]) QD_PUSH(s->work, slots, qd_slot(s, QD_COORD, j));
  if (slots.count < 2 || slots.count > MOST_WIDENED) return;
  qd_matrix k = qd_function_jacobian(&s->all, s->work, p->base, &slots, NULL);
  k = qd_block(s->work, k, 0, s->first.rate, 0, slots.count);
  double *unit = QD_NEW(s->work, double, slots.count), widest = 1;
  for (int j = 0; j < slots.count; j++) unit[j] = s->scale[slots.at[j]];
  qd_matrix_scale(k, NULL, unit);
  qd_normalize_rows(k);
  if (!qd_matrix_finite(k)) return;
  qd_matrix soft = qd_null_space(s->work, k, qd_far_softer);
  if (soft.rows == 0) return;
  qd_matrix neutral =
      qd_project(s->work, qd_null_space(s->work, k, qd_last_digits), qd_identity(s->work, k.columns), soft);
  soft = qd_product(s->work, qd_null_space(s->work, neutral, 0.5), soft);
  qd_matrix_drop(soft, qd_same_value); // far enough along a direction, its rounding would change anything
  qd_matrix_scale(soft, NULL, unit);
  for (int i = 0; i < soft.rows && i < SOFT_TRIED; i++)
    widest = fmax(widest, find_large_change(p, &slots, qd_row_of(soft, i)));
  for (int j = 0; j < slots.count; j++) s->scale[slots.at[j]] *= widest;
}

static double finite_or_zero(double x) { return isfinite(x) ? x : 0; }

// The most work that the terms of a force do over its coordinate's scale.
static double work_of_forces(qd_study *s, const double *point) {
  double work = 0;
  qd_function_evaluate(&s->all, point);
  for (int j = 0; j < s->n; j++)
    work = fmax(work, s->scale[qd_slot(s, QD_COORD, j)] * finite_or_zero(s->all.sizes[j]));
  return work;
}

// A force's scale does the work of the loads over its row's travel. Without loads at the start, those of an
// ordinary point serve.
static void scale_forces(scale_search *p) {
  qd_study *s = p->study;
  uint64_t seed = 3;
  qd_vec_copy(s->slots.size, p->base, p->moved);
  qd_point_scatter(s, p->moved, 0.5, &seed);
  for (int k = 0; k < s->sought.count; k++) {
    int slot = qd_slot(s, QD_PARAM, s->sought.at[k]);
    p->moved[slot] += s->scale[slot];
  }
  double at_start = work_of_forces(s, p->base), elsewhere = work_of_forces(s, p->moved);
  s->energy = at_start > qd_rounding_only * elsewhere ? at_start : elsewhere;
  if (s->energy == 0) s->energy = 1;
  const double *length = s->scale + qd_slot(s, QD_COORD, 0);
  for (int i = 0; i < s->n_rows; i++) {
    qd_function_partial(&s->all, qd_slot(s, QD_FORCE, i));
    for (int j = 0; j < s->n; j++) s->travel[i] += length[j] * finite_or_zero(fabs(s->all.values[j]));
    if (s->travel[i] == 0) s->travel[i] = 1;
    s->scale[qd_slot(s, QD_FORCE, i)] = s->energy / s->travel[i];
  }
}

void qd_study_find_scales(qd_study *s) {
  int count = s->first.rate;
  s->scale = QD_NEW(s->work, double, s->slots.size);
  s->travel = QD_NEW(s->work, double, s->n_rows);
  scale_search p = {.study = s,
                    .base = qd_point_copy(s, s->work, s->origin),
                    .values = QD_NEW(s->work, double, count),
                    .sizes = QD_NEW(s->work, double, count),
                    .moved = QD_NEW(s->work, double, s->slots.size),
                    .shown = QD_NEW(s->work, bool, count)};
  uint64_t seed = 2;
  for (int j = 0; j < s->n; j++) {
    p.base[qd_slot(s, QD_VELOCITY, j)] = 0;
    if (!s->angle[j]) continue;
    p.base[qd_slot(s, QD_COORD, j)] += qd_random(&seed, 0.3, 0.6);
    s->scale[qd_slot(s, QD_COORD, j)] = 1;
  }
  qd_function_evaluate(&s->all, p.base);
  qd_vec_copy(count, s->all.values, p.values);
  qd_vec_copy(count, s->all.sizes, p.sizes);
  static const qd_kind kinds[] = {QD_COORD, QD_VELOCITY, QD_ACCEL, QD_STATE};
  for (int k = 0; k < QD_COUNT(kinds); k++) scale_kind(&p, kinds[k]);
  widen_along_soft(&p);
  for (int k = 0; k < s->sought.count; k++) {
    int slot = qd_slot(s, QD_PARAM, s->sought.at[k]);
    scale_together(&p, &(qd_ints){&slot, 1, 1});
  }
  scale_forces(&p);
  s->scale[qd_slot(s, QD_MODE, 0)] = 1;
  double duration = qd_probe_constant(s->equations->probe, s->model->duration);
  s->scale[qd_slot(s, QD_TIME, 0)] = duration > 0 ? duration : 1;
}
