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

typedef struct {
  qd_pair once_even[4][2], once_odd[4][2];   // of the odd rates, and of the even ones
  qd_pair twice_even[4][2], twice_odd[4][2]; // of the even rates, and of the odd ones
  qd_pair once_mean[2], twice_mean[2];       // of the even rates, and of the odd ones
  qd_pair off_middle[2], half;               // c - 1/2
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

// Returns how far the stages move.
QD_INLINE qd_pair replace(qd_pair *stages, qd_pair value) {
  qd_pair moved = qd_pair_abs(value - *stages);
  *stages = value;
  return moved;
}

void qd_integrate_mirrored(const qd_stepper *stepper, double h, double moved[2]) {
  const blocks *t = qd_in_memory(&table);
  const qd_ode *ode = &stepper->method->ode;
  const qd_collocation *own = &stepper->method->collocation;
  ptrdiff_t n_positions = ode->n_positions, count = ode->n_driving - n_positions;
  const double *y = stepper->y + n_positions, *weight = own->weight + n_positions;
  // A variable has two pairs in each part.
  const qd_pair *early_k = (const qd_pair *)own->k + 2 * n_positions,
                *late_k = early_k + 2 * (ptrdiff_t)ode->n;
  qd_pair *early = (qd_pair *)own->stages + 2 * n_positions, *late = early + 2 * (ptrdiff_t)ode->n,
          furthest = {0};
  for (ptrdiff_t i = 0; i < count; i++, early_k += 2, late_k += 2, early += 2, late += 2, y++, weight++) {
    qd_pair image[2] = {reversed(late_k[1]), reversed(late_k[0])};
    qd_pair even_k[2] = {h * (early_k[0] + image[0]), h * (early_k[1] + image[1])};
    qd_pair odd_k[2] = {h * (early_k[0] - image[0]), h * (early_k[1] - image[1])};
    double start = *y;
    qd_pair middle = start + dot(even_k, t->once_mean), early_moved[2], late_moved[2];
    for (int pair = 0; pair < 2; pair++) {
      qd_pair even = middle + combine(t->once_even, pair, odd_k), odd = combine(t->once_odd, pair, even_k);
      early_moved[pair] = replace(early + pair, even + odd);
      late_moved[pair] = replace(late + 1 - pair, reversed(even - odd));
    }
    qd_pair a = qd_pair_max(early_moved[0], early_moved[1]), b = qd_pair_max(late_moved[0], late_moved[1]);
    furthest = qd_pair_max(*weight * qd_pair_max((qd_pair){a[0], b[0]}, (qd_pair){a[1], b[1]}), furthest);
    if (i >= n_positions) continue;

    double position = y[-n_positions];
    qd_pair mean = start * t->half + dot(odd_k, t->twice_mean);
    for (int pair = 0; pair < 2; pair++) {
      qd_pair even = position + h * (mean + combine(t->twice_even, pair, even_k));
      qd_pair odd = h * (middle * t->off_middle[pair] + combine(t->twice_odd, pair, odd_k));
      (early - 2 * n_positions)[pair] = even + odd;
      (late - 2 * n_positions)[1 - pair] = reversed(even - odd);
    }
  }
  moved[0] = furthest[0];
  moved[1] = furthest[1];
}

#endif
