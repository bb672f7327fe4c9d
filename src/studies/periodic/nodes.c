// Nodes keep clear of transitions and of fast phases, where the state would jump across them as the orbit
// changes. An orbit gets more of them when it is so unstable that one run would lose it.
#include "studies/periodic/shooting.h"

static const double most_growth = 1e3, usual_growth = 50; // of a disturbance between two nodes
static const double forgotten = 1e-4; // a variable's size is at least this share of its largest so far
static const double step_share = 4; // a scale over a swing, so that the longest step changes that by a tenth

void qd_floor_sizes(const qd_shooter *s, const double *own, double share, double *sizes) {
  const double *weights = s->sim->root_weights;
  int n = s->program->n;
  double largest[2] = {0, 0};
  for (int i = 0; i < 2 * n; i++)
    if (s->roles[i] != QD_IGNORED) largest[i >= n] = qd_max(own[i] * weights[i], largest[i >= n]);
  for (int i = 0; i < s->n; i++) {
    double size = i < 2 * n ? qd_max(share * largest[i >= n] / weights[i], own[i]) : own[i];
    sizes[i] = size > 0 ? size : 1;
  }
}

double qd_liveliness(const qd_shooter *s, const double *swing, const double *peak) {
  double *size = s->rate, *most = s->arrival, share = 0;
  for (int i = 0; i < s->n; i++) size[i] = fmax(peak[i], forgotten * s->peak[i]);
  qd_floor_sizes(s, size, qd_shared_rounding, size);
  qd_floor_sizes(s, s->swing, qd_shared_rounding, most);
  QD_EACH(i, s->unknowns)
  if (swing[*i] > 100 * s->options.tolerance * size[*i]) share = fmax(share, swing[*i] / most[*i]);
  return share;
}

// A small vibration about a large offset, or rest, would make the equations look singular.
static void match_velocities(const qd_shooter *s, qd_orbit_view orbit, double *amplitude) {
  static const double most_ratio = 300;
  double omega = 2 * M_PI / orbit.nodes->period;
  for (int j = 0, n = s->program->n; j < n; j++) {
    if (s->roles[j] == QD_IGNORED) continue;
    if (orbit.swing[n + j] <= qd_noticeable * omega * orbit.size[j])
      amplitude[n + j] = fmax(amplitude[n + j], omega * amplitude[j]);
    else
      amplitude[j] = fmin(amplitude[j], fmax(most_ratio * amplitude[n + j] / omega, orbit.swing[j] / 2));
  }
}

// A motion that is not driven must not step over its own death, so its scale shrinks with it.
void qd_orbit_rescale(qd_shooter *s, qd_station *at, bool remembers) {
  static const double of_size = 0.03, of_record = 0.02, of_like = 0.1;
  qd_orbit_view orbit = qd_orbit_of(s, at);
  int m = s->unknowns.count, count = orbit.nodes->n_nodes * m;
  double *amplitude = s->arrival;
  for (int i = 0; i < s->n; i++) {
    if (remembers) s->peak[i] = fmax(s->peak[i], orbit.peak[i]);
    if (remembers) s->swing[i] = fmax(s->swing[i], orbit.swing[i]);
    orbit.size[i] = fmax(orbit.peak[i], forgotten * s->peak[i]);
    amplitude[i] = s->is_driven
                       ? fmax(fmax(orbit.swing[i] / 2, of_size * orbit.size[i]), of_record * s->swing[i])
                       : fmax(orbit.swing[i] / 2, forgotten * orbit.size[i]);
    amplitude[i] = fmax(amplitude[i], of_like * fabs(orbit.gain[i]));
    if (s->began_at_rest) amplitude[i] = fmax(amplitude[i], s->peak[i]);
  }
  if (s->is_driven) match_velocities(s, orbit, amplitude);
  qd_floor_sizes(s, amplitude, of_like, amplitude);
  for (int k = 0; k < count; k++)
    at->row_scale[k] = at->scale[k] = step_share * sqrt(count) * amplitude[s->unknowns.at[k % m]];
  if (s->is_driven) return;
  at->scale[count] = step_share * orbit.nodes->period;
  at->row_scale[count] = 1;
}

// The phases of the transitions from 0 to 1. A guess that does not close yet is run a little further.
// The first node may be where a graze is about to appear; with `shuns_node` it counts as a transition.
static bool scan(qd_shooter *s, const qd_station *at, bool shuns_node) {
  static const double overrun = 0.1;
  const qd_nodes *nodes = qd_orbit_of(s, at).nodes;
  qd_sighting_open(s, at);
  for (int node = 0; node < nodes->n_nodes; node++)
    if (!qd_begin_at_node(s, at, node) || !qd_segment_run(s, nodes->phase[node + 1] * nodes->period))
      return false;
  if (nodes->n_nodes == 1) qd_segment_run(s, (nodes->phase[1] + overrun) * nodes->period);
  qd_times *times = &s->seen.switches;
  if (shuns_node) QD_PUSH(s->arena, *times, nodes->phase[0] * nodes->period);
  for (int k = 0; k < times->count; k++) times->at[k] = fmod(times->at[k] / nodes->period, 1);
  qd_vec_sort(times->count, times->at);
  return true;
}

// The phase between two others that is furthest from any transition.
static double clearest(const qd_times *switches, double from, double to) {
  double best = (from + to) / 2, widest = 0;
  for (int lap = -2; lap <= 2; lap++)
    for (int k = 0; k < switches->count; k++) {
      double a = lap + switches->at[k],
             b = lap + (k + 1 < switches->count ? switches->at[k + 1] : 1 + switches->at[0]);
      double phase = fmin(fmax((a + b) / 2, from), to), room = fmin(phase - a, b - phase);
      if (room > widest) best = phase;
      widest = fmax(widest, room);
    }
  return best;
}

// From the last old node before it. `lap` is the number of periods from the old nodes' times to the new.
static bool place_node(qd_shooter *s, const qd_station *old, qd_station *at, int node) {
  qd_orbit_view from = qd_orbit_of(s, old);
  double phase = qd_orbit_of(s, at).nodes->phase[node], lap = floor(phase - from.nodes->phase[0]);
  int before = 0;
  while (before + 1 < from.nodes->n_nodes && from.nodes->phase[before + 1] <= phase - lap) before++;
  qd_sighting_clear(s);
  if (!qd_begin_at_node(s, old, before) || !qd_segment_run(s, (phase - lap) * from.nodes->period))
    return false;
  qd_vec_add(s->n, lap, from.gain, s->y);
  qd_set_node(s, at, node, s->y, s->sim->state.block);
  return true;
}

// Otherwise a change of the period would move the first node's time, and with it a moving frame.
static void begin_at_zero(qd_shooter *s, qd_station *at) {
  qd_orbit_view orbit = qd_orbit_of(s, at);
  double first = orbit.nodes->phase[0], *shift = s->arrival;
  qd_vec_zero(s->n, shift);
  if (!qd_shifts_adjust(s->shifts, first * orbit.nodes->period, shift)) return;
  qd_orbit_shift(s, at, -1, shift);
  for (int node = 0; node <= orbit.nodes->n_nodes; node++) orbit.nodes->phase[node] -= first;
}

static qd_station *rearrange(qd_shooter *s, const qd_station *old, int n_nodes, bool shuns_node) {
  static const double leeway = 0.3; // of the time between two nodes
  if (!scan(s, old, shuns_node)) return NULL;
  qd_orbit_view from = qd_orbit_of(s, old);
  qd_station *at = qd_orbit_create(s, n_nodes);
  qd_orbit_view to = qd_orbit_of(s, at);
  double first =
      s->seen.switches.count > 0 ? fmod(clearest(&s->seen.switches, 0, 1), 1) : from.nodes->phase[0];
  for (int node = 0; node <= n_nodes; node++)
    to.nodes->phase[node] = node % n_nodes == 0
                                ? first + (node > 0)
                                : clearest(&s->seen.switches, first + (node - leeway) / n_nodes,
                                           first + (node + leeway) / n_nodes);
  to.nodes->period = from.nodes->period;
  if (!s->is_driven) at->x[at->n - 2] = to.nodes->period;
  qd_vec_copy(4 * s->n, from.gain, to.gain); // with the sizes, peaks and swings
  qd_orbit_rescale(s, at, false);
  for (int node = 0; node < n_nodes; node++) {
    if (place_node(s, old, at, node)) continue;
    qd_station_free(at);
    return NULL;
  }
  if (!s->is_driven) begin_at_zero(s, at);
  return at;
}

qd_station *qd_orbit_rearrange(qd_shooter *s, const qd_station *old, int n_nodes) {
  return rearrange(s, old, n_nodes, false);
}

int qd_nodes_wanted(const qd_shooter *s, const qd_station *at) {
  int count = qd_orbit_of(s, at).nodes->n_nodes;
  double growth = at->n_values > 0 ? log(fmax(cabs(at->values[0]), 1)) : 0;
  double wanted = growth <= log(most_growth) ? 1 : ceil(growth / log(usual_growth));
  if (growth <= count * log(most_growth) && count <= 2 * wanted) return count;
  return (int)fmin(fmin(wanted, QD_MOST_NODES), fmax(QD_MOST_UNKNOWNS / (s->unknowns.count + 1.0), 1));
}

qd_station *qd_orbit_revise(void *shooter, qd_station *at, bool is_stuck) {
  qd_shooter *s = shooter;
  const qd_nodes *nodes = qd_orbit_of(s, at).nodes;
  qd_orbit_rescale(s, at, true);
  int wanted = qd_nodes_wanted(s, at);
  qd_station *other =
      is_stuck || nodes->is_crowded || wanted != nodes->n_nodes ? rearrange(s, at, wanted, is_stuck) : NULL;
  if (!other || qd_correct(&s->family, &other, NULL, false)) return other;
  qd_station_free(other);
  return NULL;
}
