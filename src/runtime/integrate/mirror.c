// The Gauss points lie in mirror pairs, c[7 - i] = 1 - c[i]. So the rates and the stages split into even and
// odd parts, k[j] ± k[7 - j], and each table into four blocks of 4 by 4. Two of the four have rank 1 or
// vanish, which halves the products. With ' for the mirror image and b for the weights, that follows from
//
//   L_j(c_i) + L_j'(c_i') = b_j,    M_j(c_i) - M_j'(c_i') = b_j (c_i - c_j).
#include "runtime/integrate/mirror.h"

#ifdef __wasm__

#include "runtime/integrate/gauss.h"

#include <stddef.h>

#define EVEN 1
#define ODD (-1)

// What the part `from` of rate j adds to the part `to` of stage i.
#define ENTRY(T, to, from, j, i) \
  ((T[j][i] + (to)*T[j][7 - (i)] + (from) * (T[7 - (j)][i] + (to)*T[7 - (j)][7 - (i)])) / 4)
#define TWO_STAGES(T, to, from, j, i) \
  { ENTRY(T, to, from, j, i), ENTRY(T, to, from, j, (i) + 1) }
#define BLOCK_ROW(T, to, from, j) \
  { TWO_STAGES(T, to, from, j, 0), TWO_STAGES(T, to, from, j, 2) }
#define BLOCK(T, to, from)                                                           \
  {                                                                                  \
    BLOCK_ROW(T, to, from, 0), BLOCK_ROW(T, to, from, 1), BLOCK_ROW(T, to, from, 2), \
        BLOCK_ROW(T, to, from, 3)                                                    \
  }
// Of a block that is the same for every stage.
#define TWO_RATES(T, from, j) \
  { ENTRY(T, EVEN, from, j, 0), ENTRY(T, EVEN, from, (j) + 1, 0) }
#define STAGE(T, i)                                                                  \
  {                                                                                  \
    {T[0][i], T[1][i]}, {T[2][i], T[3][i]}, {T[4][i], T[5][i]}, { T[6][i], T[7][i] } \
  }

typedef struct {
  qd_pair once_even[4][2], once_odd[4][2];   // of the odd rates, and of the even ones
  qd_pair twice_even[4][2], twice_odd[4][2]; // of the even rates, and of the odd ones
  qd_pair once_mean[2], twice_mean[2];       // of the even rates, and of the odd ones
  qd_pair off_middle[2], half;               // c - 1/2
  qd_pair last_stages[2][4];                 // the weights of all rates in the last stage of each part
} blocks;

static const blocks table = {
    .once_even = BLOCK(qd_gauss_once, EVEN, ODD),
    .once_odd = BLOCK(qd_gauss_once, ODD, EVEN),
    .twice_even = BLOCK(qd_gauss_twice, EVEN, EVEN),
    .twice_odd = BLOCK(qd_gauss_twice, ODD, ODD),
    .once_mean = {TWO_RATES(qd_gauss_once, EVEN, 0), TWO_RATES(qd_gauss_once, EVEN, 2)},
    .twice_mean = {TWO_RATES(qd_gauss_twice, ODD, 0), TWO_RATES(qd_gauss_twice, ODD, 2)},
    .off_middle = {{qd_gauss_points[0] - 0.5, qd_gauss_points[1] - 0.5},
                   {qd_gauss_points[2] - 0.5, qd_gauss_points[3] - 0.5}},
    .half = {0.5, 0.5},
    .last_stages = {STAGE(qd_gauss_once, 3), STAGE(qd_gauss_once, 7)},
};

QD_INLINE qd_pair reversed(qd_pair x) { return (qd_pair){x[1], x[0]}; }

// In both places.
QD_INLINE qd_pair dot(const qd_pair a[2], const qd_pair b[2]) {
  qd_pair sums = a[0] * b[0] + a[1] * b[1];
  return sums + reversed(sums);
}

QD_INLINE qd_pair combine(const qd_pair block[4][2], int pair, const qd_pair k[2]) {
  return (k[0][0] * block[0][pair] + k[0][1] * block[1][pair]) +
         (k[1][0] * block[2][pair] + k[1][1] * block[3][pair]);
}

QD_INLINE qd_pair weigh(const qd_pair weights[4], const qd_pair *early_k, const qd_pair *late_k) {
  return (early_k[0] * weights[0] + early_k[1] * weights[1]) +
         (late_k[0] * weights[2] + late_k[1] * weights[3]);
}

// An error of the rates adds up along the step, so the last stage of each part moves the most.
void qd_integrate_last_stages(const qd_stepper *stepper, double h, double moved[2]) {
  const blocks *t = qd_in_memory(&table);
  const qd_ode *ode = &stepper->method->ode;
  const qd_collocation *own = &stepper->method->collocation;
  ptrdiff_t first = ode->n_positions;
  const double *y = stepper->y + first, *end = stepper->y + ode->n_driving, *weight = own->weight + first;
  // A variable has two pairs in each part.
  const qd_pair *early_k = (const qd_pair *)own->k + 2 * first, *late_k = early_k + 2 * (ptrdiff_t)ode->n;
  double *early = (double *)own->stages + 4 * first + 3, *late = early + 4 * (ptrdiff_t)ode->n;
  qd_pair furthest = {0};
  for (; y < end; y++, weight++, early_k += 2, late_k += 2, early += 4, late += 4) {
    qd_pair a = weigh(t->last_stages[0], early_k, late_k), b = weigh(t->last_stages[1], early_k, late_k);
    qd_pair value = *y + h * ((qd_pair){a[0], b[0]} + (qd_pair){a[1], b[1]});
    furthest = qd_pair_max(*weight * qd_pair_abs(value - (qd_pair){*early, *late}), furthest);
    *early = value[0];
    *late = value[1];
  }
  moved[0] = furthest[0];
  moved[1] = furthest[1];
}

// For the variables from `first` up to `end`: to their own stages, to those of their positions, or to both.
QD_INLINE void integrate(const qd_stepper *stepper, double h, ptrdiff_t first, ptrdiff_t end, bool once,
                         bool twice) {
  const blocks *t = qd_in_memory(&table);
  const qd_collocation *own = &stepper->method->collocation;
  ptrdiff_t n = stepper->method->ode.n, n_positions = stepper->method->ode.n_positions;
  const qd_pair *early_k = (const qd_pair *)own->k + 2 * first, *late_k = early_k + 2 * n;
  qd_pair *early = (qd_pair *)own->stages + 2 * first, *late = early + 2 * n;
  for (const double *y = stepper->y + first, *last = stepper->y + end; y < last;
       early_k += 2, late_k += 2, early += 2, late += 2, y++) {
    qd_pair image[2] = {reversed(late_k[1]), reversed(late_k[0])};
    qd_pair even_k[2] = {h * (early_k[0] + image[0]), h * (early_k[1] + image[1])};
    qd_pair odd_k[2] = {h * (early_k[0] - image[0]), h * (early_k[1] - image[1])};
    double start = *y;
    qd_pair middle = start + dot(even_k, t->once_mean);
    for (int pair = 0; pair < 2 && once; pair++) {
      qd_pair even = middle + combine(t->once_even, pair, odd_k), odd = combine(t->once_odd, pair, even_k);
      early[pair] = even + odd;
      late[1 - pair] = reversed(even - odd);
    }
    if (!twice) continue;

    double position = y[-n_positions];
    qd_pair mean = start * t->half + dot(odd_k, t->twice_mean);
    for (int pair = 0; pair < 2; pair++) {
      qd_pair even = position + h * (mean + combine(t->twice_even, pair, even_k));
      qd_pair odd = h * (middle * t->off_middle[pair] + combine(t->twice_odd, pair, odd_k));
      (early - 2 * n_positions)[pair] = even + odd;
      (late - 2 * n_positions)[1 - pair] = reversed(even - odd);
    }
  }
}

void qd_integrate_mirrored(const qd_stepper *stepper, double h) {
  const qd_ode *ode = &stepper->method->ode;
  ptrdiff_t n_positions = ode->n_positions;
  if (ode->ignores_velocities)
    integrate(stepper, h, n_positions, 2 * n_positions, false, true);
  else
    integrate(stepper, h, n_positions, 2 * n_positions, true, true);
  integrate(stepper, h, 2 * n_positions, ode->n_driving, true, false);
}

#endif
