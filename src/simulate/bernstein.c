#include "simulate/bernstein.h"

#include <math.h>

enum { MAX_DEPTH = 48 };

const double qd_nodes[QD_NODES] = {0.0, 0.038060233744356624, 0.14644660940672624, 0.30865828381745514,
                                   0.5, 0.6913417161825449,   0.8535533905932737,  0.9619397662556434,
                                   1.0};

// The inner coefficients from the values less the first: part of the inverse of C(8, k) x^k (1 - x)^(8 - k)
// at the nodes.
static const double from_values[QD_DEGREE - 1][QD_DEGREE] = {
    {6.568535592272045, -1.7071067811865475, 0.8099572022108875, -0.5, 0.3616156730429224,
     -0.2928932188134525, 0.259891532474145, -0.125},
    {-18.25275486114713, 14.22828282092095, -7.581239029125371, 4.857142857142857, -3.570028757024018,
     2.914574321936191, -2.5959773527034806, 1.25},
    {25.51152560426028, -25.112909700267398, 23.09799209414256, -17.071428571428573, 13.306068923678326,
     -11.172804585446888, 10.084413377918832, -4.875},
    {-20.91764997160261, 22.4, -24.7966357426831, 27.2, -24.7966357426831, 22.4, -20.91764997160261,
     10.214285714285714},
    {10.084413377918832, -11.172804585446888, 13.306068923678326, -17.071428571428573, 23.09799209414256,
     -25.112909700267398, 25.51152560426028, -12.767857142857142},
    {-2.5959773527034806, 2.914574321936191, -3.570028757024018, 4.857142857142857, -7.581239029125371,
     14.22828282092095, -18.25275486114713, 9.75},
    {0.259891532474145, -0.2928932188134525, 0.3616156730429224, -0.5, 0.8099572022108875,
     -1.7071067811865475, 6.568535592272045, -4.375},
};

qd_bernstein qd_bernstein_fit(const double values[QD_NODES], double *error) {
  qd_bernstein p = {{[0] = values[0], [QD_DEGREE] = values[QD_DEGREE]}};
  double rise[QD_DEGREE], seventh = 0, eighth = 0; // the last two Chebyshev coefficients
  for (int i = 0; i < QD_DEGREE; i++) {
    rise[i] = values[i + 1] - values[0];
    double term = (i % 2 ? rise[i] : -rise[i]) * (i == QD_DEGREE - 1 ? 0.5 : 1) / QD_DEGREE;
    eighth += term;
    seventh += 2 * term * (2 * qd_nodes[i + 1] - 1);
  }
  for (int k = 1; k < QD_DEGREE; k++) {
    double sum = 0;
    for (int i = 0; i < QD_DEGREE; i++) sum += from_values[k - 1][i] * rise[i];
    p.b[k] = values[0] + sum;
  }
  *error = fabs(eighth) + 0.1 * fabs(seventh);
  return p;
}

QD_VECTORIZED void qd_bernstein_fit_lanes(const qd_pack values[QD_NODES], qd_pack coefficients[QD_NODES],
                                          qd_pack *error) {
  qd_pack rise[QD_DEGREE], seventh = {0}, eighth = {0};
#pragma GCC unroll 8
  for (int i = 0; i < QD_DEGREE; i++) {
    rise[i] = values[i + 1] - values[0];
    qd_pack term = (i % 2 ? rise[i] : -rise[i]) * ((i == QD_DEGREE - 1 ? 0.5 : 1) / QD_DEGREE);
    eighth += term;
    seventh += term * (2 * (2 * qd_nodes[i + 1] - 1));
  }
  coefficients[0] = values[0];
  coefficients[QD_DEGREE] = values[QD_DEGREE];
  for (int k = 1; k < QD_DEGREE; k++) {
    qd_pack sum = {0};
#pragma GCC unroll 8
    for (int i = 0; i < QD_DEGREE; i++) sum += from_values[k - 1][i] * rise[i];
    coefficients[k] = values[0] + sum;
  }
  *error = qd_pack_abs(eighth) + 0.1 * qd_pack_abs(seventh);
}

// Raised to the same degree.
qd_bernstein qd_bernstein_derivative(const qd_bernstein *p) {
  qd_bernstein d;
  for (int k = 0; k <= QD_DEGREE; k++)
    d.b[k] = (k > 0 ? k * (p->b[k] - p->b[k - 1]) : 0) +
             (k < QD_DEGREE ? (QD_DEGREE - k) * (p->b[k + 1] - p->b[k]) : 0);
  return d;
}

qd_bernstein qd_bernstein_negated(const qd_bernstein *p) {
  qd_bernstein q;
  for (int k = 0; k <= QD_DEGREE; k++) q.b[k] = -p->b[k];
  return q;
}

// De Casteljau's algorithm.
double qd_bernstein_value(const qd_bernstein *p, double x, double *slope) {
  qd_bernstein q = *p;
#pragma GCC unroll 8
  for (int last = QD_DEGREE; last > 1; last--)
#pragma GCC unroll 8
    for (int k = 0; k < last; k++) q.b[k] += x * (q.b[k + 1] - q.b[k]);
  *slope = QD_DEGREE * (q.b[1] - q.b[0]);
  return q.b[0] + x * (q.b[1] - q.b[0]);
}

static void split(const qd_bernstein *p, double x, qd_bernstein *left, qd_bernstein *right) {
  *right = *p;
  for (int last = QD_DEGREE; last >= 0; last--) {
    left->b[QD_DEGREE - last] = right->b[0];
    for (int k = 0; k < last; k++) right->b[k] += x * (right->b[k + 1] - right->b[k]);
  }
}

double qd_bernstein_least(const qd_bernstein *p) {
  double least = p->b[0];
  for (int k = 1; k <= QD_DEGREE; k++) least = p->b[k] < least ? p->b[k] : least;
  return least;
}

bool qd_bernstein_falls_once(const qd_bernstein *p, double level) {
  int k = 1;
  while (k <= QD_DEGREE && p->b[k] >= level) k++;
  if (k > QD_DEGREE) return false;
  while (k <= QD_DEGREE && p->b[k] < level) k++;
  return p->b[0] > level && k > QD_DEGREE;
}

// Newton's method, from where the coefficients cross, kept inside a bracket.
static double only_root(const qd_bernstein *p, double level) {
  int k = 0;
  while (p->b[k + 1] >= level) k++;
  double low = 0, high = 1, x = (k + (p->b[k] - level) / (p->b[k] - p->b[k + 1])) / QD_DEGREE;
  for (int iteration = 0; iteration < 2 * MAX_DEPTH; iteration++) {
    double slope = 0, excess = qd_bernstein_value(p, x, &slope) - level, next = x - excess / slope;
    if (fabs(next - x) <= 1e-8 * x && next >= low && next <= high) return next;
    *(excess < 0 ? &high : &low) = x;
    x = next > low && next < high ? next : (low + high) / 2;
  }
  return x;
}

static double first_below(const qd_bernstein *p, double level, int depth) {
  if (p->b[0] < level) return 0;
  if (!(qd_bernstein_least(p) < level)) return -1;
  if (qd_bernstein_falls_once(p, level)) return only_root(p, level);
  if (depth == MAX_DEPTH) return p->b[QD_DEGREE] < level ? 1 : -1;
  qd_bernstein halves[2];
  split(p, 0.5, &halves[0], &halves[1]);
  for (int half = 0; half < 2; half++) {
    double x = first_below(&halves[half], level, depth + 1);
    if (x >= 0) return (half + x) / 2;
  }
  return -1;
}

double qd_bernstein_first_below(const qd_bernstein *p, double level, double from) {
  if (from == 0) return first_below(p, level, 0);
  qd_bernstein left, right;
  split(p, from, &left, &right);
  double x = first_below(&right, level, 0);
  return x < 0 ? -1 : from + x * (1 - from);
}

double qd_bernstein_last_above(const qd_bernstein *p, double level, double to) {
  qd_bernstein left, right, mirrored;
  split(p, to, &left, &right);
  for (int k = 0; k <= QD_DEGREE; k++) mirrored.b[k] = -left.b[QD_DEGREE - k];
  double x = first_below(&mirrored, -level, 0);
  return x < 0 ? -1 : to * (1 - x);
}
