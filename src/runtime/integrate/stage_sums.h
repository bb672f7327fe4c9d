// Collocation's stages, as sums over their rates. They lie in the lanes of one pack, or of an early and a
// late one.
#pragma once

#include "runtime/integrate/gauss.h"
#include "runtime/integrate/method.h"

enum { PARTS = QD_GAUSS / QD_WIDTH };
enum { EARLY, LATE };

typedef double qd_four __attribute__((vector_size(4 * sizeof(double))));
enum { SLOPE_AT_START, SLOPE_AT_END, ONCE, TWICE };

// The weights of the last step's rates, and of its defects, in the guess at this step's.
typedef struct {
  _Alignas(qd_pack) double of_rate[QD_GAUSS][QD_GAUSS];
  qd_pack of_start[PARTS], of_end[PARTS];
} prediction;

typedef struct {
  qd_stepper *stepper;
  qd_collocation *own;
  int n, n_positions, n_driving;
  qd_pack *k, *stages; // [PARTS][n]
} workspace;

QD_INLINE double stage_rate(workspace w, int i, int j) {
  return ((const double *)(w.k + j / QD_WIDTH * w.n + i))[j % QD_WIDTH];
}

QD_INLINE qd_pack part_of(const double *row, ptrdiff_t part) { return qd_pack_load(row + part * QD_WIDTH); }

// The sum of k[j] rows[j], by halves to shorten the chain.
QD_INLINE qd_pack combine(const double rows[QD_GAUSS][QD_GAUSS], ptrdiff_t part, const double k[QD_GAUSS]) {
  qd_pack even = k[0] * part_of(rows[0], part), odd = k[1] * part_of(rows[1], part);
#pragma GCC unroll 4
  for (int j = 2; j < QD_GAUSS; j += 2) {
    even += k[j] * part_of(rows[j], part);
    odd += k[j + 1] * part_of(rows[j + 1], part);
  }
  return even + odd;
}

QD_INLINE void read_rates(workspace w, int i, double less, double k[QD_GAUSS]) {
#pragma GCC unroll 8
  for (int j = 0; j < QD_GAUSS; j++) k[j] = stage_rate(w, i, j) - less;
}

#if QD_WIDTH == 4

typedef double stage_row[QD_GAUSS]; // the weights of all rates in one stage

typedef struct {
  qd_pair at[QD_GAUSS / 2];
} paired_rates;

QD_INLINE paired_rates pair_rates(const qd_pack *early, const qd_pack *late) {
  const qd_pair *first = (const qd_pair *)early, *second = (const qd_pair *)late;
  return (paired_rates){{first[0], first[1], second[0], second[1]}};
}

// The sums of two stages.
QD_INLINE qd_pair weigh(paired_rates k, const stage_row first, const stage_row second) {
  const qd_pair *u = (const qd_pair *)first, *v = (const qd_pair *)second;
  qd_pair a = (k.at[0] * u[0] + k.at[1] * u[1]) + (k.at[2] * u[2] + k.at[3] * u[3]);
  qd_pair b = (k.at[0] * v[0] + k.at[1] * v[1]) + (k.at[2] * v[2] + k.at[3] * v[3]);
  return (qd_pair){a[0], b[0]} + (qd_pair){a[1], b[1]};
}

// How far the rates would move each part now, over the allowances. An error of theirs adds up along the step,
// so the last stage of a part moves the most.
QD_INLINE qd_pair measure_moves(workspace w, double h) {
  const stage_row *rows = qd_in_memory(qd_gauss_once_columns);
  const double *y = w.stepper->y, *weight = w.own->weight;
  qd_pair furthest = {0};
  for (int i = w.n_positions; i < w.n_driving; i++) {
    qd_pair value = y[i] + h * weigh(pair_rates(w.k + i, w.k + w.n + i), rows[EARLY], rows[LATE]);
    qd_pair used = {w.stages[i][3], w.stages[w.n + i][3]};
    furthest = qd_pair_max(weight[i] * qd_pair_abs(value - used), furthest);
  }
  return furthest;
}

#endif

#ifdef __wasm__

// WebAssembly's hosts load all of a sum's terms before they add any, and have registers for those of one pair
// of stages only. So these are the functions below, a pair at a time.

#define COLUMN(T, i) \
  { T[0][i], T[1][i], T[2][i], T[3][i], T[4][i], T[5][i], T[6][i], T[7][i] }
#define TRANSPOSE(T)                                                                                  \
  {                                                                                                   \
    COLUMN(T, 0), COLUMN(T, 1), COLUMN(T, 2), COLUMN(T, 3), COLUMN(T, 4), COLUMN(T, 5), COLUMN(T, 6), \
        COLUMN(T, 7)                                                                                  \
  }

static const stage_row once_by_stage[QD_GAUSS] = TRANSPOSE(qd_gauss_once);
static const stage_row twice_by_stage[QD_GAUSS] = TRANSPOSE(qd_gauss_twice);

// For the variables from `first` up to `end`. Of those that no rate needs, only the last stage is kept, for
// measure_moves.
QD_INLINE void integrate_range(workspace w, double h, ptrdiff_t part, int first, int end, bool are_needed,
                               bool are_velocities) {
  const stage_row *once = qd_in_memory(once_by_stage + QD_WIDTH * part),
                  *twice = qd_in_memory(twice_by_stage + QD_WIDTH * part);
  const qd_pair *points = qd_in_memory(qd_gauss_points + QD_WIDTH * part);
  const qd_pack *early = w.k + first, *late = early + w.n;
  qd_pair *stage = (qd_pair *)(w.stages + part * w.n + first),
          *position = stage - 2 * (ptrdiff_t)w.n_positions;
  for (const double *y = w.stepper->y + first, *last = w.stepper->y + end; y < last;
       y++, early++, late++, stage += 2, position += 2) {
    paired_rates k = pair_rates(early, late);
    double start = *y;
    if (are_needed) stage[0] = start + h * weigh(k, once[0], once[1]);
    stage[1] = start + h * weigh(k, once[are_needed ? 2 : 3], once[3]);
    if (!are_velocities) continue;
    double place = y[-w.n_positions];
    position[0] = place + h * (start * points[0] + h * weigh(k, twice[0], twice[1]));
    position[1] = place + h * (start * points[1] + h * weigh(k, twice[2], twice[3]));
  }
}

QD_INLINE void integrate(workspace w, double h, ptrdiff_t part) {
  if (w.stepper->method->ode.ignores_velocities)
    integrate_range(w, h, part, w.n_positions, 2 * w.n_positions, false, true);
  else
    integrate_range(w, h, part, w.n_positions, 2 * w.n_positions, true, true);
  integrate_range(w, h, part, 2 * w.n_positions, w.n_driving, true, false);
}

QD_INLINE void apply_prediction(workspace w, const prediction *p) {
  stage_row by_stage[QD_GAUSS];
  for (int i = 0; i < QD_GAUSS; i += 2)
    for (int j = 0; j < QD_GAUSS; j += 2) {
      qd_pair a = *(const qd_pair *)&p->of_rate[j][i], b = *(const qd_pair *)&p->of_rate[j + 1][i];
      *(qd_pair *)&by_stage[i][j] = (qd_pair){a[0], b[0]};
      *(qd_pair *)&by_stage[i + 1][j] = (qd_pair){a[1], b[1]};
    }
  const stage_row *rows = qd_in_memory(by_stage);
  const qd_pair *of_start = qd_in_memory(p->of_start), *of_end = qd_in_memory(p->of_end);
  for (int i = w.n_positions; i < w.n_driving; i++) {
    qd_pack *parts[] = {w.k + i, w.k + w.n + i};
    paired_rates k = pair_rates(parts[EARLY], parts[LATE]);
    double start = w.own->start_defect[i], end = w.own->end_defect[i];
#pragma GCC unroll 4
    for (ptrdiff_t pair = 0; pair < QD_GAUSS / 2; pair++)
      ((qd_pair *)parts[pair / 2])[pair % 2] =
          weigh(k, rows[2 * pair], rows[2 * pair + 1]) + (start * of_start[pair] + end * of_end[pair]);
  }
}

QD_INLINE qd_four sum_to_ends(workspace w, int i) {
  static const stage_row ends[] = {COLUMN(qd_gauss_ends, 0), COLUMN(qd_gauss_ends, 1),
                                   COLUMN(qd_gauss_ends, 2), COLUMN(qd_gauss_ends, 3)};
  const stage_row *rows = qd_in_memory(ends);
  paired_rates k = pair_rates(w.k + i, w.k + w.n + i);
  return __builtin_shufflevector(weigh(k, rows[0], rows[1]), weigh(k, rows[2], rows[3]), 0, 1, 2, 3);
}

#else

// Integrates the rates to one part of the stages. Returns how far that moves them, over their allowances.
QD_INLINE qd_pack integrate(workspace w, double h, ptrdiff_t part) {
  const double *y = w.stepper->y;
  qd_pack *stages = w.stages + part * w.n, moved = {0};
  for (int i = w.n_positions; i < w.n_driving; i++) {
    double k[QD_GAUSS];
    read_rates(w, i, 0, k);
    if (i < 2 * w.n_positions)
      stages[i - w.n_positions] = y[i - w.n_positions] + h * (y[i] * part_of(qd_gauss_points, part) +
                                                              h * combine(qd_gauss_twice, part, k));
    qd_pack value = y[i] + h * combine(qd_gauss_once, part, k);
    moved = qd_pack_max(qd_pack_abs(value - stages[i]) * w.own->weight[i], moved);
    stages[i] = value;
  }
  return moved;
}

// Replaces the last step's rates by the guess.
QD_INLINE void apply_prediction(workspace w, const prediction *p) {
  for (int i = w.n_positions; i < w.n_driving; i++) {
    double k[QD_GAUSS], start = w.own->start_defect[i], end = w.own->end_defect[i];
    read_rates(w, i, 0, k);
#pragma GCC unroll 2
    for (int part = 0; part < PARTS; part++)
      w.k[part * w.n + i] =
          combine(p->of_rate, part, k) + (start * p->of_start[part] + end * p->of_end[part]);
  }
}

QD_INLINE qd_four sum_to_ends(workspace w, int i) {
  qd_four sums[2] = {0};
#pragma GCC unroll 8
  for (int j = 0; j < QD_GAUSS; j++) {
    const double *row = qd_gauss_ends[j];
    sums[j % 2] += stage_rate(w, i, j) * (qd_four){row[0], row[1], row[2], row[3]};
  }
  return sums[0] + sums[1];
}

#endif
