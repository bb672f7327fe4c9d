// The search for one unknown. Its range is scanned, and every change between two samples is then located: a
// root, the edge of a condition or of the trials that succeed, or a dip. None of that needs smoothness.
#include "studies/solve/inverse.h"

#include "core/linalg/bracket.h"

#include <math.h>

enum { INTERVALS = 32, MOST_STEPS = 200, DEEPEST = 4 };

// As parts of the unknown's size. A smooth minimum is flat, so its place is known less well than a root's.
static const double root_width = 4e-16, edge_width = 1e-11, minimum_width = 1e-8;

typedef struct {
  double x;
  bool is_valid, is_feasible;              // feasible: it meets all but the equality
  double margin, sides;                    // of the equality; the size of its sides
  double cost, miss;                       // without an objective, the cost is the distance from the guess
  bool has_searched_gap, has_searched_dip; // up to the next sample; around this one
} sample;

typedef struct {
  qd_inverse *p;
  const qd_sought *sought;
  const qd_goal *equality; // or NULL
  QD_LIST(sample) samples; // by rising x
  QD_LIST(sample) roots;
  double rounding;    // a margin within this is zero; see find_rounding
  bool is_on_plateau; // only trials whose margin is exactly zero are feasible
  sample best;        // the feasible trial of least cost
} line;

static sample try_at(line *l, double x) {
  sample s = {x, .is_valid = qd_try(l->p, &x)};
  if (!s.is_valid) return s;
  s.margin = l->equality ? qd_margin(l->p, l->equality) : 0;
  if (fabs(s.margin) <= l->rounding) s.margin = 0;
  if (l->equality) s.sides = fabs(l->p->row[l->equality->column]);
  s.is_feasible = qd_meets_inequalities(l->p) && (!l->is_on_plateau || s.margin == 0);
  s.cost = l->p->objective < 0 ? fabs(x - l->sought->guess) : qd_cost(l->p);
  s.miss = qd_miss(l->p);
  if (s.is_feasible && (!l->best.is_feasible || s.cost < l->best.cost)) l->best = s;
  return s;
}

static void insert(line *l, sample s) {
  int at = 0;
  while (at < l->samples.count && l->samples.at[at].x < s.x) at++;
  if (at < l->samples.count && l->samples.at[at].x == s.x) return;
  QD_PUSH(l->p->arena, l->samples, s);
  for (int i = l->samples.count - 1; i > at; i--) l->samples.at[i] = l->samples.at[i - 1];
  l->samples.at[at] = s;
  if (at > 0) l->samples.at[at - 1].has_searched_gap = false;
}

static void scan_at(line *l, double x) {
  if (x >= l->sought->low && x <= l->sought->high) insert(l, try_at(l, x));
}

// Near zero, the size is a small part of the scale.
static double size_at(const line *l, double x) { return fmax(fabs(x), 1e-6 * l->sought->scale); }
static bool are_within(const line *l, double width, double a, double b) {
  return fabs(a - b) <= width * size_at(l, a);
}

// ---- Dips ----

typedef double (*height)(const sample *s, double sign);

static double margin_height(const sample *s, double sign) {
  return s->is_valid ? sign * s->margin : INFINITY;
}
static double cost_height(const sample *s, double sign) { return s->is_feasible ? sign * s->cost : INFINITY; }
static double miss_height(const sample *s, double sign) {
  return s->is_feasible ? -1 : s->is_valid ? sign * s->miss : INFINITY;
}

// The lowest point between a and b, where m is lower than both, or the first that is below `enough`. It takes
// the vertex of the parabola through the three, and golden sections where that does not halve the bracket.
static sample lowest(line *l, height h, double sign, sample a, sample m, sample b, double enough) {
  static const double golden = 0.3819660112501051;
  double widths[2] = {INFINITY, INFINITY};
  for (int step = 0; step < MOST_STEPS && h(&m, sign) >= enough; step++) {
    double least = minimum_width * size_at(l, m.x), left = m.x - a.x, right = b.x - m.x;
    if (left + right <= 4 * least) break;
    double rise_a = h(&a, sign) - h(&m, sign), rise_b = h(&b, sign) - h(&m, sign);
    double move = (right * right * rise_a - left * left * rise_b) / (2 * (right * rise_a + left * rise_b));
    double longer = right > left ? right : -left;
    if (!isfinite(move) || left + right > widths[step % 2] / 2)
      move = copysign(fmin(golden * fabs(longer), 4 * fmin(left, right) + least), longer);
    if (fabs(move) < least || move > right - least || move < least - left) move = copysign(least, longer);
    widths[step % 2] = left + right;
    sample next = try_at(l, m.x + move);
    bool is_lower = h(&next, sign) < h(&m, sign);
    *((move > 0) == is_lower ? &a : &b) = is_lower ? m : next;
    if (is_lower) m = next;
  }
  return m;
}

// Whether a sample is below its neighbours by more than the error of a trial.
static bool is_dip(const line *l, height h, double sign, int i) {
  const sample *s = &l->samples.at[i];
  double own = h(s, sign), before = i > 0 ? h(s - 1, sign) : INFINITY,
         after = i + 1 < l->samples.count ? h(s + 1, sign) : INFINITY;
  return !s->has_searched_dip && isfinite(own) && own <= fmin(before, after) &&
         fmax(before, after) - own > l->p->precision * fabs(own);
}

// At the end of the samples, or beside one that is outside, a dip is there only if the way inwards falls.
static sample search_dip(line *l, height h, double sign, int i, double enough) {
  static const double nudge = 1e-4;
  l->samples.at[i].has_searched_dip = true;
  sample m = l->samples.at[i], a = l->samples.at[i - (i > 0)],
         b = l->samples.at[i + (i + 1 < l->samples.count)];
  if (!isfinite(h(&a, sign))) a = m;
  if (!isfinite(h(&b, sign))) b = m;
  if (a.x == b.x) return m;
  if (a.x == m.x || b.x == m.x) {
    sample inside = try_at(l, m.x + nudge * (a.x + b.x - 2 * m.x));
    if (!(h(&inside, sign) < h(&m, sign))) return m;
    m = inside;
  }
  return lowest(l, h, sign, a, m, b, enough);
}

// ---- Roots ----

static void add_root(line *l, sample root) {
  static const double same = 1e-7;
  for (int i = 0; i < l->roots.count; i++)
    if (are_within(l, same, root.x, l->roots.at[i].x)) return;
  if (root.is_feasible) QD_PUSH(l->p->arena, l->roots, root);
}

static bool straddle(sample a, sample b) { return a.is_valid && b.is_valid && a.margin * b.margin < 0; }
static void search_gap(line *l, sample a, sample b, int depth);

// A bracket that closes with its margin still large holds a jump or a pole.
static void close_bracket(line *l, sample a, sample b, int depth) {
  double size = fmax(fabs(a.margin), fabs(b.margin)), least = 0;
  qd_bracket bracket = qd_bracket_open((qd_ordinate){a.x, a.margin}, (qd_ordinate){b.x, b.margin});
  for (int step = 0; step < MOST_STEPS; step++) {
    sample next = try_at(l, qd_bracket_next(&bracket, least));
    if (!next.is_valid) {
      search_gap(l, a, next, depth + 1);
      search_gap(l, next, b, depth + 1);
      return;
    }
    if (qd_bracket_narrow(&bracket, (qd_ordinate){next.x, next.margin})) b = a;
    a = next;
    least = root_width * size_at(l, a.x);
    if (2 * least > fabs(b.x - a.x) || fabs(a.margin) <= 1e-14 * size) break;
  }
  sample root = fabs(a.margin) < fabs(b.margin) ? a : b;
  if (fabs(root.margin) <= sqrt(l->p->precision) * size) add_root(l, root);
}

// Between a valid sample and one that is outside, a root may lie close to the edge, or on it.
static void search_gap(line *l, sample a, sample b, int depth) {
  if (depth > DEEPEST || (!a.is_valid && !b.is_valid)) return;
  if (straddle(a, b)) close_bracket(l, a, b, depth);
  if (a.is_valid && b.is_valid) return;
  sample inside = a.is_valid ? a : b, outside = a.is_valid ? b : a;
  while (!are_within(l, edge_width, inside.x, outside.x)) {
    sample middle = try_at(l, (inside.x + outside.x) / 2);
    if (middle.is_valid && middle.margin == 0 && inside.margin != 0) add_root(l, middle);
    if (straddle(inside, middle)) close_bracket(l, inside, middle, depth + 1);
    *(middle.is_valid ? &inside : &outside) = middle;
  }
  if (inside.margin != 0 && fabs(inside.margin) <= l->p->precision * inside.sides) add_root(l, inside);
}

// A margin that dips towards zero may touch it, or cross it twice.
static void search_touch(line *l, int i) {
  sample m = l->samples.at[i], a = l->samples.at[i - (i > 0)],
         b = l->samples.at[i + (i + 1 < l->samples.count)];
  double sign = m.margin < 0 ? -1 : 1;
  if (!m.is_valid || m.margin == 0 || !is_dip(l, margin_height, sign, i)) return;
  sample low = search_dip(l, margin_height, sign, i, 0);
  if (straddle(a, low)) close_bracket(l, a, low, 0);
  if (straddle(low, b)) close_bracket(l, low, b, 0);
  double size = fmax(fabs(a.margin), fabs(b.margin));
  if (!straddle(m, low) && fabs(low.margin) <= l->p->precision * size) add_root(l, low);
}

// A result that rests at zero, as the least normal force does once a contact opens, does so to rounding and
// with either sign. That shows as two margins in a row that are nothing beside the two that lead up to them.
static void find_rounding(line *l) {
  static const double nothing = 1e-13;
  for (int i = 0; i + 3 < l->samples.count && l->rounding == 0; i++) {
    const sample *s = &l->samples.at[i];
    if (!s[0].is_valid || !s[1].is_valid || !s[2].is_valid || !s[3].is_valid) continue;
    double a = fmax(fabs(s[0].margin), fabs(s[1].margin)), b = fmax(fabs(s[2].margin), fabs(s[3].margin));
    if (fmin(a, b) <= nothing * fmax(a, b)) l->rounding = nothing * fmax(a, b);
  }
  for (int i = 0; i < l->samples.count; i++)
    if (fabs(l->samples.at[i].margin) <= l->rounding) l->samples.at[i].margin = 0;
  for (int i = 0; i < l->roots.count; i++)
    if (fabs(l->roots.at[i].margin) <= l->rounding) l->roots.at[i].margin = 0;
}

// Without a range only the nearest root is wanted. Trials near an edge, as of a length of zero, can be slow.
static bool is_beyond_a_root(const line *l, const sample *a, const sample *b) {
  double guess = l->sought->guess, distance = fmax(a->x - guess, guess - b->x);
  for (int i = 0; i < l->roots.count && !l->sought->has_range && l->p->objective < 0; i++)
    if (fabs(l->roots.at[i].x - guess) <= distance) return true;
  return false;
}

static void find_roots(line *l) {
  find_rounding(l);
  for (sample *s = l->samples.at; s + 1 < l->samples.at + l->samples.count; s++) {
    if (s->has_searched_gap || !straddle(s[0], s[1])) continue;
    close_bracket(l, s[0], s[1], 0);
    s->has_searched_gap = true;
  }
  for (int i = 0; i < l->samples.count; i++) {
    sample *s = &l->samples.at[i];
    if (s->is_valid && s->margin == 0) add_root(l, *s);
    if (i + 1 < l->samples.count && !s->has_searched_gap && !is_beyond_a_root(l, s, s + 1))
      search_gap(l, s[0], s[1], 0);
    s->has_searched_gap = true;
    bool is_open_end = !l->sought->has_range && (i == 0 || i + 1 == l->samples.count);
    if (!is_open_end) search_touch(l, i);
  }
}

// ---- Optima ----

static void find_edges(line *l) {
  for (int i = 0; i + 1 < l->samples.count; i++) {
    sample a = l->samples.at[i], b = l->samples.at[i + 1];
    if (a.is_feasible == b.is_feasible) continue;
    sample inside = a.is_feasible ? a : b, outside = a.is_feasible ? b : a;
    while (!are_within(l, edge_width, inside.x, outside.x)) {
      sample middle = try_at(l, (inside.x + outside.x) / 2);
      *(middle.is_feasible ? &inside : &outside) = middle;
    }
    int count = l->samples.count;
    insert(l, inside);
    i += l->samples.count - count;
  }
}

static void find_optimum(line *l) {
  for (int i = 0; i < l->samples.count; i++) { // a narrow window of feasible values
    if (l->samples.at[i].is_feasible || !is_dip(l, miss_height, 1, i)) continue;
    sample low = search_dip(l, miss_height, 1, i, 0);
    if (low.is_feasible) insert(l, low);
  }
  find_edges(l);
  for (int i = 0; i < l->samples.count; i++)
    if (is_dip(l, cost_height, 1, i)) search_dip(l, cost_height, 1, i, -INFINITY);
}

static bool lies_on_plateau(line *l, sample root) {
  static const double aside = 1e-4;
  for (int side = -1; side <= 1 && root.margin == 0; side += 2) {
    double x = root.x + side * aside * size_at(l, root.x);
    sample near = x >= l->sought->low && x <= l->sought->high ? try_at(l, x) : (sample){0};
    if (near.is_valid && near.margin == 0) return true;
  }
  return false;
}

// "from 2 N to 5 N", around the best sample.
static const char *describe_stretch(const line *l) {
  const sample *first = l->samples.at, *last = first + l->samples.count - 1, *low = first;
  while (low != last && low[1].x <= l->best.x) low++;
  const sample *high = low;
  while (low != first && low[-1].is_feasible) low--;
  while (high != last && high[1].is_feasible) high++;
  return qd_format(l->p->arena, "from %s%s to %s%s", qd_sought_text(l->p, 0, low->x),
                   low == first ? " or less" : "", qd_sought_text(l->p, 0, high->x),
                   high == last ? " or more" : "");
}

// An equality such as `floor.impacts == 3` holds over whole stretches. Their best point stands for them all.
static void settle_plateaus(line *l) {
  int kept = 0;
  sample best = {0};
  for (int i = 0; i < l->roots.count; i++) {
    sample root = l->roots.at[i];
    if (!lies_on_plateau(l, root)) {
      l->roots.at[kept++] = root;
      continue;
    }
    insert(l, root);
    if (!best.is_feasible || root.cost < best.cost) best = root;
  }
  if (!best.is_feasible) return;
  l->is_on_plateau = true;
  l->best = best;
  for (int power = -2; power <= 2 && !l->sought->has_range && l->p->objective < 0; power++) // for its ends
    for (int side = -1; side <= 1; side += 2) scan_at(l, best.x + side * pow(4, power) * l->sought->scale);
  for (sample *s = l->samples.at; s != l->samples.at + l->samples.count; s++) {
    s->is_feasible &= s->margin == 0;
    s->has_searched_dip = !s->is_feasible;
  }
  find_optimum(l);
  l->roots.at[kept] = l->best;
  l->roots.count = kept + 1;
  if (l->p->objective >= 0 || !l->p->has_varied) return;
  qd_warning(l->p->messages, QD_NOWHERE, "`%s` holds for a whole stretch of `%s`, %s", l->equality->text,
             l->sought->name, describe_stretch(l));
  qd_hint(l->p->messages, "the point nearest to the guess is given; --minimize or --maximize gives an end");
}

// ---- Scans ----

// Evenly; more finely around the guess; and by equal ratios too where the range spans decades.
static void scan_range(line *l, int intervals) {
  const qd_sought *s = l->sought;
  for (int i = 0; i <= intervals; i++)
    scan_at(l, i == intervals ? s->high : s->low + s->scale * i / intervals);
  for (int i = 1; i < intervals && s->low > 0 && s->high > INTERVALS * s->low; i += 2)
    scan_at(l, s->low * pow(s->high / s->low, (double)i / intervals));
  for (int side = -1; side <= 1 && l->equality; side += 2)
    scan_at(l, s->guess + side * s->scale / (4 * intervals));
}

// Of two that are as good, such as the roots of a square, the greater.
static bool is_preferred(const line *l, const sample *a, const sample *b) {
  bool is_tie = fabs(a->cost - b->cost) <= l->p->precision * fabs(b->cost);
  return is_tie ? a->x > b->x : a->cost < b->cost;
}

static const sample *answer_of(const line *l) {
  const sample *best = !l->equality && l->best.is_feasible ? &l->best : NULL;
  for (int i = 0; i < l->roots.count; i++)
    if (!best || is_preferred(l, &l->roots.at[i], best)) best = &l->roots.at[i];
  return best;
}

// Outwards from the guess in growing steps, and towards zero by ratios, until the answer lies well inside.
static void scan_outwards(line *l) {
  static const double first = 0.02, growth = 1.5, margin = 4;
  const qd_sought *s = l->sought;
  for (int ring = 0; l->p->failure == QDOT_OK; ring++) {
    double reach = first * pow(growth, ring);
    if (reach > qd_farthest) return;
    for (int side = -1; side <= 1; side += 2) scan_at(l, s->guess + side * reach * s->scale);
    if (reach > 1) scan_at(l, s->guess / (1 + reach));
    if (l->equality) find_roots(l);
    const sample *answer = answer_of(l);
    if (!answer) continue;
    double distance = fabs(answer->x - s->guess) / s->scale;
    if (l->p->objective < 0 ? growth * growth * distance <= reach : margin * fmax(distance, 1) <= reach)
      return;
  }
}

qd_search_end qd_search_line(qd_inverse *p, double *x, qd_numbers *others) {
  line l = {p, .sought = &p->sought[0]};
  for (int i = 0; i < p->goals.count; i++)
    if (p->goals.at[i].relation == QD_IS_EQUAL) l.equality = &p->goals.at[i];
  scan_at(&l, l.sought->guess);
  if (!l.sought->has_range) scan_outwards(&l);
  // A finer scan follows one that found nothing.
  for (int intervals = INTERVALS; intervals <= 7 * INTERVALS; intervals *= 7) {
    if (l.sought->has_range) scan_range(&l, intervals);
    (l.equality ? find_roots : find_optimum)(&l);
    if (!l.sought->has_range || answer_of(&l)) break;
  }
  settle_plateaus(&l);
  const sample *answer = answer_of(&l);
  if (!answer) return QD_NOT_FOUND;
  *x = answer->x;
  for (int i = 0; i < l.roots.count && p->objective < 0 && l.sought->has_range; i++)
    if (&l.roots.at[i] != answer) QD_PUSH(p->arena, *others, l.roots.at[i].x);
  bool is_far = p->objective >= 0 && (!l.equality || l.is_on_plateau) && !l.sought->has_range &&
                fabs(*x - l.sought->guess) > qd_farthest / 4 * l.sought->scale;
  return is_far ? QD_UNBOUNDED : QD_FOUND;
}
