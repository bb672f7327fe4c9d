// Closing in on a root of one variable by Chandrupatla's method (1997): inverse quadratic interpolation where
// that is monotonic, and else bisection. The caller evaluates the function, and decides when to stop.
#pragma once

#include <math.h>
#include <stdbool.h>

typedef struct {
  double x, f;
} qd_ordinate;

// The signs differ at `latest` and `other`.
typedef struct {
  qd_ordinate latest, other;
  double part; // of the way from the first to the second, where the root seems to be
} qd_bracket;

static inline qd_bracket qd_bracket_open(qd_ordinate a, qd_ordinate b) { return (qd_bracket){a, b, 0.5}; }

// Where to look next: at least `margin` from both ends, which must be more than twice that apart.
static inline double qd_bracket_next(const qd_bracket *b, double margin) {
  double way = b->other.x - b->latest.x, least = margin / fabs(way);
  return b->latest.x + way * fmin(fmax(b->part, least), 1 - least);
}

// Returns whether the latest end has become the other one.
static inline bool qd_bracket_narrow(qd_bracket *bracket, qd_ordinate a) {
  bool crosses = (a.f < 0) != (bracket->latest.f < 0);
  qd_ordinate b = crosses ? bracket->latest : bracket->other, c = crosses ? bracket->other : bracket->latest;
  double xi = (a.x - b.x) / (c.x - b.x), phi = (a.f - b.f) / (c.f - b.f);
  *bracket = qd_bracket_open(a, b);
  if (phi * phi < xi && (1 - phi) * (1 - phi) < 1 - xi)
    bracket->part = a.f / (b.f - a.f) * c.f / (b.f - c.f) +
                    (c.x - a.x) / (b.x - a.x) * a.f / (c.f - a.f) * b.f / (c.f - b.f);
  return crosses;
}
