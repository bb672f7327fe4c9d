// Between two solutions, the places where the regime changes, where a multiplier or an eigenvalue changes
// its stability, and where the branch turns. Each is the root of a test along the arc, which may jump there.
#include "studies/continuation/continuation.h"

#include "core/linalg/vector.h"

enum { MOST_TRIALS = 80 };
static const double narrow = 2e-8;  // the length of a bracket that is done
static const double rough = 1e-5;   // and of one that is worth a warning
static const double settled = 1e-9; // a test that has fallen to this share of its first bracket is 0

typedef struct {
  enum { REGIME, MARGIN, COUNT, TURN, VALUE } kind;
  int index;    // of the multiplier or eigenvalue
  double value; // of the parameter
  uint64_t regime;
} test;

typedef struct {
  qd_station *end[2];
  double least; // the least size that the test has had within it
} bracket;

static double margin_of(const qd_family *family, const qd_station *s, int index) {
  if (index >= s->n_values) return -INFINITY;
  return family->has_multipliers ? cabs(s->values[index]) - 1 : creal(s->values[index]);
}

static double apply(const qd_family *family, test t, const qd_station *s) {
  switch (t.kind) {
  case REGIME: return s->regime == t.regime ? -1 : 1;
  case MARGIN: return margin_of(family, s, t.index);
  case COUNT: return s->n_unstable > t.index ? 1 : -1;
  case TURN: return s->tangent[s->n - 1];
  default: return qd_value_at(s) - t.value;
  }
}

// The guess is Hermite's cubic, where the tangents lie along the chord.
static qd_station *solve_between(qd_family *family, const qd_station *a, const qd_station *b, double u) {
  qd_station *s = qd_station_copy(family, u < 0.5 ? a : b);
  qd_arena *scratch = qd_arena_child(family->arena);
  double *chord = QD_NEW(scratch, double, s->n), length = qd_distance_at(s, a->x, b->x);
  for (int i = 0; i < s->n; i++) chord[i] = b->x[i] - a->x[i];
  bool is_smooth = fmin(qd_inner_at(s, chord, a->tangent), qd_inner_at(s, chord, b->tangent)) > 0.95 * length;
  for (int i = 0; i < s->n; i++) {
    double bend = (1 - u) * (length * a->tangent[i] - chord[i]) - u * (length * b->tangent[i] - chord[i]);
    s->x[i] = a->x[i] + u * (chord[i] + (is_smooth ? (1 - u) * bend : 0));
  }
  bool is_found = qd_correct(family, &s, chord, false) &&
                  qd_distance_at(s, s->x, a->x) < 8 * length + narrow &&
                  qd_find_tangent(family, s, length > rough ? chord : (u < 0.5 ? a : b)->tangent);
  qd_arena_free(scratch);
  if (!is_found) qd_station_free(s);
  return is_found ? s : NULL;
}

// The Illinois method, which bisects where the test gives only a side. It returns the end nearer to the root.
static int close_in(qd_family *family, test t, bracket *b, bool *is_rough) {
  double f[2] = {apply(family, t, b->end[0]), apply(family, t, b->end[1])}, weight[2] = {1, 1};
  double small = settled * fabs(f[1] - f[0]), retreat = 0;
  bool has_values = t.kind != REGIME && t.kind != COUNT && isfinite(small);
  for (int trial = 0, last = -1; trial < MOST_TRIALS && family->failure == QDOT_OK; trial++) {
    double length = qd_distance_at(b->end[0], b->end[0]->x, b->end[1]->x);
    if (length <= narrow || (has_values && fmin(fabs(f[0]), fabs(f[1])) <= small)) break;
    double u = retreat > 0 ? retreat
               : has_values && trial < MOST_TRIALS / 8
                   ? weight[0] * f[0] / (weight[0] * f[0] - weight[1] * f[1])
                   : 0.5;
    qd_station *s = solve_between(family, b->end[0], b->end[1], u);
    if (!s && retreat > 0.5) {
      *is_rough |= length > rough;
      break;
    }
    retreat = s ? 0 : retreat + 0.3;
    if (!s) continue;
    double value = apply(family, t, s);
    b->least = fmin(b->least, fabs(value));
    int side = (value > 0) == (f[1] > 0);
    qd_station_free(b->end[side]);
    b->end[side] = s;
    f[side] = value;
    weight[side] = 1;
    if (side == last) weight[!side] /= 2;
    last = side;
  }
  return fabs(f[1]) < fabs(f[0]);
}

bool qd_is_tamer(const qd_family *family, const qd_station *a, const qd_station *b) {
  return family->has_multipliers && margin_of(family, a, 0) + 2 > 4 * (margin_of(family, b, 0) + 2);
}

// Newton's method would not find the points so near a graze. They are as good as the tangent is straight.
qd_station *qd_find_edge(qd_family *family, const qd_station *from, double reach) {
  qd_station *edge = qd_station_copy(family, from);
  for (double inside = 0, outside = reach, along = reach; fabs(outside - inside) > narrow && edge;) {
    qd_station *s = qd_station_copy(family, from);
    qd_vec_add(s->n, along, from->tangent, s->x);
    bool is_inside = family->evaluate(family->context, s, true) && family->assess(family->context, s) &&
                     s->regime == from->regime;
    qd_station_free(is_inside ? edge : s);
    if (is_inside) edge = along == reach ? NULL : s;
    if (!edge) qd_station_free(s);
    *(is_inside ? &inside : &outside) = along;
    along = (inside + outside) / 2;
  }
  return edge;
}

// Returns whether the edge of the regime was found from one end.
static bool move_to_edge(qd_family *family, bracket *b) {
  int side = qd_is_tamer(family, b->end[0], b->end[1]);
  double reach = 2 * qd_distance_at(b->end[0], b->end[0]->x, b->end[1]->x);
  qd_station *edge = reach < sqrt(rough) ? qd_find_edge(family, b->end[side], side ? -reach : reach) : NULL;
  if (!edge) return false;
  qd_station_free(b->end[side]);
  b->end[side] = edge;
  return true;
}

static bracket open_bracket(qd_family *family, const qd_station *a, const qd_station *b) {
  return (bracket){{qd_station_copy(family, a), qd_station_copy(family, b)}, INFINITY};
}

static void free_bracket(bracket b) {
  qd_station_free(b.end[0]);
  qd_station_free(b.end[1]);
}

static void add(qd_family *family, qd_specials *list, const qd_station *at, qdot_special_kind kind) {
  if (list->count < QD_MOST_SPECIAL)
    list->at[list->count++] = (qd_found_special){qd_station_copy(family, at), kind};
}

static bool turns_between(const qd_station *a, const qd_station *b) {
  return a->tangent[a->n - 1] * b->tangent[b->n - 1] < 0;
}

// A neutral multiplier or eigenvalue beside the one that crosses would hide its margin.
static test test_for(const qd_family *family, const qd_station *stable, int index) {
  double neutral = family->has_multipliers    ? family->neutral
                   : index < stable->n_values ? family->neutral * cabs(stable->values[index])
                                              : 0;
  return (test){margin_of(family, stable, index) < -neutral ? MARGIN : COUNT, .index = index};
}

// A turn at which no real value crosses is the tip of a pitchfork, seen from its side.
static void find_crossings(qd_family *family, const qd_station *a, const qd_station *b, bool at_corner,
                           qd_specials *list) {
  int gains = b->n_unstable > a->n_unstable;
  const qd_station *stable = gains ? a : b, *unstable = gains ? b : a;
  bool turns = turns_between(a, b);
  for (int k = stable->n_unstable; k < unstable->n_unstable; k++) {
    bracket ends = open_bracket(family, a, b);
    test t = test_for(family, stable, k);
    int near = at_corner ? qd_is_tamer(family, a, b) : close_in(family, t, &ends, &list->is_rough);
    bool is_at_root =
        t.kind == MARGIN && fabs(apply(family, t, ends.end[near])) < rough * fabs(apply(family, t, unstable));
    double complex value = ends.end[is_at_root ? near : gains]->values[k];
    qdot_special_kind kind = cimag(value) != 0 ? (family->has_multipliers ? QDOT_TORUS : QDOT_HOPF)
                             : family->has_multipliers && creal(value) < 0 ? QDOT_PERIOD_DOUBLING
                             : turns                                       ? QDOT_FOLD
                                                                           : QDOT_BRANCH;
    add(family, list, ends.end[near], kind);
    turns &= kind != QDOT_FOLD;
    k += cimag(value) != 0;
    free_bracket(ends);
  }
  if (!turns) return;
  bracket ends = open_bracket(family, a, b);
  int near =
      at_corner ? qd_is_tamer(family, a, b) : close_in(family, (test){.kind = TURN}, &ends, &list->is_rough);
  // At the tip itself any direction is a tangent, so the way there has to show that it is no corner.
  bool is_smooth = !at_corner && fmin(ends.least, fabs(ends.end[near]->tangent[a->n - 1])) <
                                     sqrt(rough) * a->scale[a->n - 1];
  add(family, list, ends.end[near], is_smooth ? QDOT_BRANCH : QDOT_FOLD);
  free_bracket(ends);
}

static void put_in_order(const qd_station *a, qd_specials *list) {
  for (int i = 1; i < list->count; i++)
    for (int k = i;
         k > 0 && qd_distance_at(a, a->x, list->at[k].at->x) < qd_distance_at(a, a->x, list->at[k - 1].at->x);
         k--) {
      qd_found_special later = list->at[k - 1];
      list->at[k - 1] = list->at[k];
      list->at[k] = later;
    }
}

qd_specials qd_find_special(qd_family *family, const qd_station *a, const qd_station *b, bool at_corner) {
  qd_specials list = {0};
  if (a->regime == b->regime && a->n_unstable == b->n_unstable && !turns_between(a, b)) return list;
  qd_station *from = qd_station_copy(family, a);
  while (from->regime != b->regime && list.count < QD_MOST_SPECIAL / 2 && family->failure == QDOT_OK) {
    bracket ends = open_bracket(family, from, b);
    bool is_rough = false;
    if (!at_corner) close_in(family, (test){REGIME, .regime = from->regime}, &ends, &is_rough);
    list.is_rough |= is_rough && !move_to_edge(family, &ends);
    find_crossings(family, from, ends.end[0], false, &list);
    add(family, &list, ends.end[qd_is_tamer(family, ends.end[0], ends.end[1])], QDOT_EVENTS);
    find_crossings(family, ends.end[0], ends.end[1], true, &list);
    qd_station_free(from);
    qd_station_free(ends.end[0]);
    from = ends.end[1];
  }
  find_crossings(family, from, b, at_corner, &list);
  qd_station_free(from);
  put_in_order(a, &list);
  return list;
}

qd_station *qd_find_value(qd_family *family, const qd_station *a, const qd_station *b, double value) {
  bracket ends = open_bracket(family, a, b);
  bool is_rough = false;
  int near = close_in(family, (test){VALUE, .value = value}, &ends, &is_rough);
  qd_station *s = ends.end[near];
  qd_station_free(ends.end[!near]);
  s->x[s->n - 1] = value;
  if (qd_correct(family, &s, NULL, false)) return s;
  qd_station_free(s);
  return NULL;
}
