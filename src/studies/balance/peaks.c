// Peaks are bracketed on a grid that is dense around each mode, and located as roots of the gain's slope.
#include "studies/balance/transfer.h"

#include "core/linalg/bracket.h"

#include <float.h>
#include <stdlib.h>

enum { BACKGROUND_POINTS = 400, MAX_ITERATIONS = 100 };

typedef struct {
  double omega, gain, slope;
  double pole; // the undamped resonance just above this point, or 0
} sample;

typedef struct {
  qd_transfer *transfer;
  qd_arena *arena;
  QD_LIST(sample) grid;
} scan;

static sample sample_at(const scan *c, double omega) {
  sample point = {.omega = omega};
  point.gain = cabs(qd_transfer_at(c->transfer, omega, &point.slope));
  return point;
}

static void add_point(scan *c, double omega) {
  if (!(omega > 0)) return;
  sample point = sample_at(c, omega);
  if (isfinite(point.gain)) QD_PUSH(c->arena, c->grid, point);
}

// An undamped mode resonates only if the input drives it and the measure sees it. The gain then goes as
// 1/distance, so its slope beside the pole is as large as that allows.
static void add_undamped(scan *c, double omega) {
  sample below = sample_at(c, omega * (1 - qd_beside_pole)),
         above = sample_at(c, omega * (1 + qd_beside_pole));
  if (below.slope * qd_beside_pole < qd_pole_slope || above.slope * qd_beside_pole > -qd_pole_slope) return;
  below.pole = omega;
  QD_PUSH(c->arena, c->grid, below);
  QD_PUSH(c->arena, c->grid, above);
}

static int by_omega(const void *a, const void *b) {
  double x = ((const sample *)a)->omega, y = ((const sample *)b)->omega;
  return (x > y) - (x < y);
}

// The grid reaches past the range, since a peak's flanks may.
static void lay_grid(scan *c, const qd_spectrum *spectrum, double low, double high) {
  static const double widths[] = {-8, -3, -1.1, -0.4, 0.01, 0.4, 1.1, 3, 8};
  double least = low > 0 ? low : high, greatest = high, previous = 0;
  for (int k = 0; k < spectrum->modes.count; k++) {
    double complex value = spectrum->modes.at[k].value;
    if (value == 0) continue;
    least = fmin(least, cabs(value));
    greatest = fmax(greatest, cabs(value));
    bool repeats = fabs(cimag(value) - previous) < 4 * qd_beside_pole * previous;
    if (creal(value) == 0 && !repeats) add_undamped(c, previous = cimag(value));
    for (int i = 0; i < QD_COUNT(widths) && creal(value) != 0 && cimag(value) > 0; i++)
      add_point(c, cimag(value) + widths[i] * fabs(creal(value)));
  }
  for (int i = 0; i < BACKGROUND_POINTS; i++)
    add_point(c, least / 101 * pow(1e4 * greatest / least, i / (BACKGROUND_POINTS - 1.0)));
  if (c->grid.count > 1) qsort(c->grid.at, (size_t)c->grid.count, sizeof(sample), by_omega);
}

// The slope or, for a level that is not 0, how far the gain is above it.
static double excess(sample point, double level) { return level == 0 ? point.slope : point.gain - level; }

static sample find_root(const scan *c, sample a, sample b, double level) {
  qd_bracket bracket =
      qd_bracket_open((qd_ordinate){a.omega, excess(a, level)}, (qd_ordinate){b.omega, excess(b, level)});
  double least = 2 * DBL_EPSILON * a.omega;
  for (int k = 0;
       k < MAX_ITERATIONS && bracket.latest.f != 0 && fabs(bracket.latest.x - bracket.other.x) > 2 * least;
       k++) {
    a = sample_at(c, qd_bracket_next(&bracket, least));
    qd_bracket_narrow(&bracket, (qd_ordinate){a.omega, excess(a, level)});
  }
  return a;
}

// Where the power has fallen to half, walking away from a peak; NAN if it never does.
static double half_power(const scan *c, sample peak, int from, int step) {
  double level = peak.gain / M_SQRT2;
  sample inner = peak;
  for (int i = from; i >= 0 && i < c->grid.count; i += step) {
    sample outer = c->grid.at[i];

    if (outer.gain < level) return find_root(c, inner, outer, level).omega;
    inner = outer;
  }
  return NAN;
}

static qdot_peak locate(const scan *c, int rising, int falling) {
  double pole = c->grid.at[rising].pole;
  if (pole > 0) return (qdot_peak){pole, INFINITY, pole, pole};
  sample top = find_root(c, c->grid.at[rising], c->grid.at[falling], 0);
  return (qdot_peak){top.omega, top.gain, half_power(c, top, rising, -1), half_power(c, top, falling, 1)};
}

qd_peaks qd_find_peaks(qd_transfer *transfer, qd_arena *arena, const qd_spectrum *spectrum, double low,
                       double high) {
  scan c = {.transfer = transfer, .arena = arena};
  qd_peaks peaks = {0};
  if (high == 0) return peaks;
  lay_grid(&c, spectrum, low, high);
  int rising = -1;
  for (int i = 0; i < c.grid.count; i++) {
    if (c.grid.at[i].slope > qd_flat_gain && (rising < 0 || c.grid.at[rising].pole == 0)) rising = i;
    if (rising < 0 || !(c.grid.at[i].slope < -qd_flat_gain)) continue;
    if (c.grid.at[i].omega >= low && c.grid.at[rising].omega <= high) {
      qdot_peak peak = locate(&c, rising, i);
      if (peak.omega >= low && peak.omega <= high) QD_PUSH(arena, peaks, peak);
    }
    rising = -1;
  }
  return peaks;
}
