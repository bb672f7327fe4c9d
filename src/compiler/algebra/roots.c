// The real roots of one equation. It must be of degree two at most in one power of the unknown, or of one
// function of it that can be inverted; or else a sin + b cos + c.
#include "compiler/algebra/poly.h"

#include <math.h>
#include <stdlib.h>

enum { DEEPEST = 6, MOST_PERIODS = 24, LONGEST_ROOT = 250 };

typedef struct {
  qd_algebra *algebra;
  qd_expr unknown;
  qd_polys roots;
  bool repeats;
} search;

static void solve(search *s, const qd_poly *p, int depth);

static const qd_poly *number(qd_algebra *a, int numerator, int denominator) {
  return qd_poly_number(a, qd_fraction(numerator, denominator));
}
static const qd_poly *negated(qd_algebra *a, const qd_poly *p) { return qd_poly_scale(a, p, qd_whole(-1)); }
static const qd_poly *over(qd_algebra *a, const qd_poly *x, const qd_poly *y) {
  qd_poly_term content = qd_take_content(a, &x, true); // a sum does not divide fractions
  x = qd_cancel(a, qd_poly_mul(a, x, qd_poly_power(a, y, number(a, -1, 1))));
  return qd_cancel(a, qd_poly_mul(a, x, qd_poly_of_term(a, content)));
}
static const qd_poly *call(qd_algebra *a, qd_op op, const qd_poly *x) {
  return qd_poly_atom(a, qd_atom_of(a, op, x), QD_STEPS);
}
static bool is_negative(qd_algebra *a, const qd_poly *p) { return qd_poly_sign(a, p) == number(a, -1, 1); }

static void add_once(qd_algebra *a, qd_polys *list, const qd_poly *p) {
  for (int i = 0; i < list->count; i++)
    if (list->at[i] == p) return;
  QD_PUSH(a->arena, *list, p);
}

// ---- Quadratics ----

// Either of the two.
static const qd_poly *square_root(qd_algebra *a, const qd_poly *p) {
  const qd_poly *rest = p;
  qd_poly_term content = qd_take_content(a, &rest, true);
  const qd_poly *exact = qd_exact_square_root(a, rest), *half = number(a, 1, 2);
  if (!exact) return qd_poly_power(a, p, half);
  return qd_poly_mul(a, exact, qd_poly_power(a, qd_poly_of_term(a, content), half));
}

// Of c[0] + c[1] y + c[2] y^2, rising where that can be told.
static qd_polys quadratic_roots(qd_algebra *a, const qd_poly *const c[3]) {
  qd_polys roots = {0};
  if (c[2]->count == 0) {
    QD_PUSH(a->arena, roots, over(a, negated(a, c[0]), c[1]));
    return roots;
  }
  const qd_poly *product = qd_poly_scale(a, qd_poly_mul(a, c[0], c[2]), qd_whole(4));
  const qd_poly *discriminant = qd_cancel(a, qd_poly_add(a, qd_poly_mul(a, c[1], c[1]), product, -1));
  if (is_negative(a, discriminant)) return roots;
  const qd_poly *root = square_root(a, discriminant), *below = qd_poly_scale(a, c[2], qd_whole(2));
  if (is_negative(a, over(a, root, below))) root = negated(a, root);
  for (int sign = -1; sign <= 1; sign += 2)
    add_once(a, &roots, over(a, qd_poly_add(a, negated(a, c[1]), root, sign), below));
  return roots;
}

// Adds the real values of x for which x^power is y.
static void add_radicals(qd_algebra *a, const qd_poly *y, int64_t power, qd_polys *values) {
  const qd_poly *exponent = qd_poly_number(a, qd_fraction(QD_STEPS, power));
  bool is_whole = power % QD_STEPS == 0, is_even = power % (2 * (int64_t)QD_STEPS) == 0;
  if (power == QD_STEPS) {
    add_once(a, values, y);
  } else if (is_whole && !is_even) {
    add_once(a, values, qd_poly_mul(a, qd_poly_sign(a, y), qd_poly_power(a, qd_poly_abs(a, y), exponent)));
  } else if (!is_negative(a, y)) {
    const qd_poly *size = qd_poly_power(a, y, exponent);
    if (is_even) add_once(a, values, negated(a, size));
    add_once(a, values, size);
  }
}

static int64_t gcd(int64_t x, int64_t y) { return y == 0 ? llabs(x) : gcd(y, x % y); }

// The values of an atom that make p zero. p has no negative power of it.
static qd_polys values_of(qd_algebra *a, const qd_poly *p, qd_atom *atom) {
  int64_t lowest = INT64_MAX, step = 0;
  for (int i = 0; i < p->count; i++)
    if (qd_power_in(p->at[i].monomial, atom) < lowest) lowest = qd_power_in(p->at[i].monomial, atom);
  for (int i = 0; i < p->count; i++) step = gcd(step, qd_power_in(p->at[i].monomial, atom) - lowest);
  qd_polys values = {0};
  if (p->count > 0 && lowest > 0) QD_PUSH(a->arena, values, a->zero);
  if (step == 0) return values;
  const qd_poly *c[3] = {a->zero, a->zero, a->zero};
  for (int i = 0; i < p->count; i++) {
    qd_poly_term term = p->at[i];
    int64_t power = qd_power_in(term.monomial, atom), degree = (power - lowest) / step;
    if (degree > 2) qd_abandon(a);
    term.monomial = qd_monomial_times(a, term.monomial, qd_monomial_of(a, atom, power), -1);
    c[degree] = qd_poly_add(a, c[degree], qd_poly_of_term(a, term), 1);
  }
  qd_polys powers = quadratic_roots(a, c);
  for (int i = 0; i < powers.count; i++) add_radicals(a, powers.at[i], step, &values);
  return values;
}

// ---- Sines and cosines ----

static const qd_poly *half_turn(qd_algebra *a) { return qd_poly_of(a, qd_pi(a->graph)); }

// asin, acos or atan. NULL outside its domain.
static const qd_poly *inverse_of(qd_algebra *a, qd_op op, const qd_poly *x) {
  static const struct {
    qd_op op;
    double value;
    int twelfths; // of a half turn
  } known[] = {{QD_OP_ASIN, 0, 0},   {QD_OP_ASIN, 0.5, 2}, {QD_OP_ASIN, 1, 6}, {QD_OP_ACOS, 0, 6},
               {QD_OP_ACOS, 0.5, 4}, {QD_OP_ACOS, 1, 0},   {QD_OP_ATAN, 0, 0}, {QD_OP_ATAN, 1, 3}};
  const qd_constant *value = qd_number_in(x);
  if (op != QD_OP_ATAN && value && fabs(value->value) > 1) return NULL;
  bool is_negated = x->count > 0;
  for (int i = 0; i < x->count; i++) is_negated &= x->at[i].number.value < 0;
  if (is_negated) {
    const qd_poly *opposite = negated(a, inverse_of(a, op, negated(a, x)));
    return op == QD_OP_ACOS ? qd_poly_add(a, half_turn(a), opposite, 1) : opposite;
  }
  for (int i = 0; value && i < QD_COUNT(known); i++)
    if (known[i].op == op && known[i].value == value->value)
      return qd_poly_scale(a, half_turn(a), qd_fraction(known[i].twelfths, 12));
  return call(a, op, x);
}

// An equation as a polynomial in the sine and the cosine of one angle.
typedef struct {
  const qd_poly *angle;
  qd_atom *sine, *cosine;
  qd_polys angles; // that solve it
} waves;

static void add_angles(qd_algebra *a, waves *w, const qd_poly *p, qd_atom *atom) {
  qd_polys values = values_of(a, p, atom);
  for (int i = 0; i < values.count; i++) {
    const qd_poly *angle = inverse_of(a, atom == w->sine ? QD_OP_ASIN : QD_OP_ACOS, values.at[i]);
    if (!angle) continue;
    add_once(a, &w->angles, angle);
    if (atom == w->sine)
      add_once(a, &w->angles, qd_poly_add(a, half_turn(a), angle, -1));
    else if (angle != half_turn(a))
      add_once(a, &w->angles, negated(a, angle));
  }
}

// p = parts[0] + odd parts[1], by odd^2 = 1 - even^2.
static void split(qd_algebra *a, const qd_poly *p, qd_atom *odd, qd_atom *even, const qd_poly *parts[2]) {
  const qd_poly *square = qd_poly_add(a, a->one, qd_poly_atom(a, even, 2 * (int64_t)QD_STEPS), -1);
  parts[0] = parts[1] = a->zero;
  for (int i = 0; i < p->count; i++) {
    qd_poly_term term = p->at[i];
    int64_t power = qd_power_in(term.monomial, odd), degree = power / QD_STEPS;
    term.monomial = qd_monomial_times(a, term.monomial, qd_monomial_of(a, odd, power), -1);
    const qd_poly *reduced = qd_poly_mul(a, qd_poly_of_term(a, term), qd_poly_raise(a, square, degree / 2));
    parts[degree % 2] = qd_poly_add(a, parts[degree % 2], reduced, 1);
  }
}

// s sin(u) + c cos(u) + rest = hypot(s, c) cos(u - atan2(s, c)) + rest
static void solve_linear_waves(qd_algebra *a, waves *w, const qd_poly *p) {
  const qd_poly *parts[2], *others[2];
  split(a, p, w->sine, w->cosine, parts);
  split(a, parts[0], w->cosine, w->sine, others);
  const qd_poly *s = parts[1], *c = others[1], *rest = others[0];
  if ((s->uses | c->uses | rest->uses) & QD_BIT(QD_MODE)) qd_abandon(a);
  if (rest->count == 0) {
    const qd_poly *angle = inverse_of(a, QD_OP_ATAN, over(a, negated(a, c), s));
    add_once(a, &w->angles, angle);
    add_once(a, &w->angles, qd_poly_add(a, angle, half_turn(a), 1));
    return;
  }
  const qd_poly *ratio = over(a, s, c), *phase = inverse_of(a, QD_OP_ATAN, ratio);
  const qd_poly *secant =
      qd_poly_power(a, qd_poly_add(a, a->one, qd_poly_mul(a, ratio, ratio), 1), number(a, 1, 2));
  const qd_poly *spread = inverse_of(a, QD_OP_ACOS, over(a, negated(a, rest), qd_poly_mul(a, c, secant)));
  for (int sign = -1; sign <= 1 && spread; sign += 2)
    add_once(a, &w->angles, qd_poly_add(a, phase, spread, sign));
}

// The part of an angle that holds the unknown.
static const qd_poly *moving_part(const search *s, const qd_poly *angle) {
  qd_algebra *a = s->algebra;
  const qd_poly *part = a->zero;
  for (int i = 0; i < angle->count; i++) {
    const qd_poly *term = qd_poly_of_term(a, angle->at[i]);
    if (qd_poly_holds(term, s->unknown)) part = qd_poly_add(a, part, term, 1);
  }
  return part;
}

// The angle that all are, or else the largest of which their moving parts are whole multiples.
static const qd_poly *common_angle(const search *s, const qd_poly *p) {
  qd_algebra *a = s->algebra;
  const qd_poly *common = NULL;
  for (int i = 0; i < p->count; i++) {
    if (!p->at[i].wave || !qd_atom_holds(p->at[i].wave, s->unknown)) continue;
    const qd_poly *angle = p->at[i].wave->arg[0];
    if (!common || common == angle) {
      common = angle;
      continue;
    }
    common = moving_part(s, common);
    const qd_constant *ratio = qd_number_in(over(a, moving_part(s, angle), common));
    if (!ratio || ratio->denominator == 0) qd_abandon(a);
    common = qd_poly_scale(a, common, qd_fraction(1, ratio->denominator));
  }
  return common;
}

// sin(k u + r) or cos(k u + r), by turning through u again and again.
static const qd_poly *in_powers(const search *s, const waves *w, const qd_atom *wave) {
  enum { HIGHEST_MULTIPLE = 6 };
  qd_algebra *a = s->algebra;
  const qd_constant *k = qd_number_in(over(a, moving_part(s, wave->arg[0]), moving_part(s, w->angle)));
  if (!k || fabs(k->value) > HIGHEST_MULTIPLE) qd_abandon(a);
  const qd_poly *rest = qd_poly_add(a, wave->arg[0], qd_poly_scale(a, w->angle, *k), -1);
  const qd_poly *sine = qd_poly_wave(a, QD_OP_SIN, rest), *cosine = qd_poly_wave(a, QD_OP_COS, rest);
  const qd_poly *y = qd_poly_atom(a, w->sine, QD_STEPS), *x = qd_poly_atom(a, w->cosine, QD_STEPS);
  if (k->value < 0) y = negated(a, y);
  for (int i = 0; i < llabs(k->numerator); i++) {
    const qd_poly *next = qd_poly_add(a, qd_poly_mul(a, sine, x), qd_poly_mul(a, cosine, y), 1);
    cosine = qd_poly_add(a, qd_poly_mul(a, cosine, x), qd_poly_mul(a, sine, y), -1);
    sine = next;
  }
  return wave->op == QD_OP_SIN ? sine : cosine;
}

static void solve_waves(search *s, const qd_poly *p, const qd_poly *angle, int depth) {
  qd_algebra *a = s->algebra;
  // No model's expression holds a mode, so two of them can stand for the sine and the cosine.
  waves w = {angle, qd_symbol_atom(a, qd_var(a->graph, QD_MODE, 0)),
             .cosine = qd_symbol_atom(a, qd_var(a->graph, QD_MODE, 1))};
  const qd_poly *sum = a->zero;
  for (int i = 0; i < p->count; i++) {
    qd_poly_term term = p->at[i];
    bool moves = term.wave && qd_atom_holds(term.wave, s->unknown);
    const qd_poly *wave = moves ? in_powers(s, &w, term.wave) : a->one;
    if (moves) term.wave = NULL;
    sum = qd_poly_add(a, sum, qd_poly_mul(a, qd_poly_of_term(a, term), wave), 1);
  }
  bool is_solved = false;
  for (int k = 0; k < 2 && !is_solved; k++) {
    qd_atom *odd = k ? w.cosine : w.sine, *even = k ? w.sine : w.cosine;
    const qd_poly *parts[2];
    split(a, sum, odd, even, parts);
    is_solved = parts[0]->count == 0 || parts[1]->count == 0;
    if (parts[0]->count == 0) add_angles(a, &w, qd_poly_atom(a, odd, QD_STEPS), odd);
    if (is_solved) add_angles(a, &w, parts[parts[0]->count == 0], even);
  }
  if (!is_solved) solve_linear_waves(a, &w, sum);
  s->repeats = true;
  // sin(2 x) has its roots twice in a turn of x.
  double multiple = fabs(moving_part(s, angle)->at[0].number.value);
  int turns = multiple <= MOST_PERIODS ? (int)ceil(multiple) : 1;
  for (int turn = 0; turn < turns; turn++)
    for (int i = 0; i < w.angles.count; i++)
      solve(s, qd_poly_add(a, qd_poly_add(a, angle, w.angles.at[i], -1), half_turn(a), -2 * turn), depth + 1);
}

// ---- Other functions ----

static void invert(search *s, const qd_atom *atom, const qd_poly *value, int depth) {
  qd_algebra *a = s->algebra;
  const qd_poly *x = atom->arg[0];
  if (atom->op == QD_OP_VAR) {
    add_once(a, &s->roots, value);
  } else if (atom->op == QD_OP_BASE) {
    solve(s, qd_poly_add(a, x, value, -1), depth + 1);
  } else if (atom->op == QD_OP_LOG) {
    solve(s, qd_poly_add(a, x, qd_poly_exp(a, value), -1), depth + 1);
  } else if (atom->op == QD_OP_ABS) {
    for (int sign = -1; sign <= 1 && !is_negative(a, value); sign += 2)
      solve(s, qd_poly_add(a, x, value, -sign), depth + 1);
  } else if (atom->op == QD_OP_EXP) {
    if (value->count == 0 || is_negative(a, value)) return;
    solve(s, qd_poly_add(a, x, qd_poly_log(a, value), -1), depth + 1);
  } else if (atom->op == QD_OP_POW && !qd_poly_holds(atom->arg[1], s->unknown) &&
             qd_range_of(a, x).low >= 0) {
    solve(s, qd_poly_add(a, x, qd_poly_power(a, value, over(a, a->one, atom->arg[1])), -1), depth + 1);
  } else {
    qd_abandon(a);
  }
}

static void solve(search *s, const qd_poly *p, int depth) {
  qd_algebra *a = s->algebra;
  if (depth > DEEPEST) qd_abandon(a);
  p = qd_cancel(a, p);
  const qd_monomial *common = qd_take_content(a, &p, true).monomial;
  for (int k = 0; k < common->count; k++)
    if (common->at[k].power > 0 && qd_atom_holds(common->at[k].atom, s->unknown))
      invert(s, common->at[k].atom, a->zero, depth);
  qd_atom *only = NULL;
  for (int i = 0; i < p->count; i++) {
    for (int k = 0; k < p->at[i].monomial->count; k++) {
      qd_atom *atom = p->at[i].monomial->at[k].atom;
      if (atom == only || !qd_atom_holds(atom, s->unknown)) continue;
      if (only) qd_abandon(a);
      only = atom;
    }
  }
  const qd_poly *angle = common_angle(s, p);
  if (angle && only) qd_abandon(a);
  if (angle) solve_waves(s, p, angle, depth);
  qd_polys values = only ? values_of(a, p, only) : (qd_polys){0};
  for (int i = 0; i < values.count; i++) invert(s, only, values.at[i], depth);
}

typedef struct {
  qd_expr equation, unknown;
  qd_exact_roots *roots;
} job;

static void find_roots(qd_algebra *a, void *context) {
  const job *j = context;
  search s = {a, .unknown = j->unknown};
  solve(&s, qd_poly_of(a, j->equation), 0);
  j->roots->repeats = s.repeats;
  for (int i = 0; i < s.roots.count; i++) {
    const qd_formula *root = qd_shape_poly(a, s.roots.at[i], QD_SHORTEST);
    if (root->size > LONGEST_ROOT) qd_abandon(a);
    QD_PUSH(a->arena, j->roots->values, qd_formula_expr(a->graph, root));
  }
}

bool qd_solve_for(qd_algebra *algebra, qd_expr equation, qd_expr unknown, qd_exact_roots *roots) {
  *roots = (qd_exact_roots){0};
  return qd_attempt(algebra, find_roots, &(job){equation, unknown, roots});
}
