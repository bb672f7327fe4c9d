// Powers, abs, sign and exp. Each is taken factor by factor, so that l*sqrt(x'^2) and abs(l*x') agree.
#include "compiler/algebra/poly.h"

#include <math.h>
#include <stdlib.h>

enum { HELD_POWER = 3 * QD_STEPS }; // from here on a sum is not multiplied out: k3*(x1 - x2)^3

static bool is_whole(int64_t power) { return power % QD_STEPS == 0; }
static bool is_odd(int64_t power) { return (power / QD_STEPS) % 2 != 0; }

static const qd_monomial *times(qd_algebra *a, const qd_monomial *m, qd_atom *atom, int64_t power) {
  return qd_monomial_times(a, m, qd_monomial_of(a, atom, power), 1);
}

// x^own abs(x)^size sign(x)^sign
typedef struct {
  int64_t own, size, sign;
} signed_power;

// Only the degree and whether it is odd matter.
static signed_power simplest(signed_power x) {
  int64_t degree = x.own + x.size;
  bool changes_sign = is_odd(x.own) != is_odd(x.sign);
  if (!is_whole(degree)) {
    if (!changes_sign) return (signed_power){0, degree, 0};
    return degree > QD_STEPS ? (signed_power){QD_STEPS, degree - QD_STEPS, 0}
                             : (signed_power){0, degree, QD_STEPS};
  }
  if (is_odd(degree) == changes_sign) return (signed_power){degree, 0, 0};
  if (degree == 0) return (signed_power){0, 0, QD_STEPS};
  int64_t size = degree > 0 ? QD_STEPS : -QD_STEPS;
  return (signed_power){degree - size, size, 0};
}

static bool has_kink(const qd_poly *p) {
  for (const qd_poly_term *term = p->at; term != p->at + p->count; term++) {
    if (term->wave && has_kink(term->wave->arg[0])) return true;
    for (int k = 0; k < term->monomial->count; k++) {
      const qd_atom *atom = term->monomial->at[k].atom;
      if (atom->op >= QD_OP_ABS) return true;
      for (int i = 0; i < 3 && atom->arg[i]; i++)
        if (has_kink(atom->arg[i])) return true;
    }
  }
  return false;
}

// Whether it may be zero for more than an instant, as a parameter, max(x, 0) and x + abs(x) may.
static bool may_stay_zero(const qd_poly *p) { return !(p->uses & QD_VARYING) || has_kink(p); }

// Applies the rule for abs(x) and sign(x) to a monomial. What it leaves of x goes to `extra`.
static bool reduce_sign(qd_algebra *a, const qd_monomial **m, const qd_poly *x, const qd_poly **extra) {
  qd_atom *own = x->at[0].wave ? NULL : qd_lone_atom(x);
  qd_atom *size = qd_atom_of(a, QD_OP_ABS, x), *sign = qd_atom_of(a, QD_OP_SIGN, x);
  signed_power old = {own ? qd_power_in(*m, own) : 0, qd_power_in(*m, size), qd_power_in(*m, sign)};
  if (!is_whole(old.own) || !is_whole(old.sign)) return false;
  if (old.own + old.size == 0 && old.sign > QD_STEPS && may_stay_zero(x)) return false; // sign(x)^2 is not 1
  signed_power new = simplest(old);
  if ((new.size == old.size &&new.sign == old.sign) || (!own && new.own < 0)) return false;
  *m = times(a, times(a, *m, size, new.size - old.size), sign, new.sign - old.sign);
  if (own)
    *m = times(a, *m, own, new.own - old.own);
  else
    *extra = qd_poly_raise(a, x, new.own / QD_STEPS);
  return true;
}

static bool reduce_base(qd_algebra *a, const qd_monomial **m, qd_atom_power factor, const qd_poly **extra) {
  const qd_poly *base = factor.atom->arg[0];
  const qd_constant *number = qd_number_in(base);
  bool is_held = factor.power < 0 || (factor.power >= HELD_POWER && base->count > 1);
  if (!is_whole(factor.power) || (is_held && !number)) return false;
  *m = times(a, *m, factor.atom, -factor.power);
  if (factor.power < 0) base = qd_poly_number(a, qd_over(qd_whole(1), *number));
  *extra = qd_poly_raise(a, base, llabs(factor.power) / QD_STEPS);
  return true;
}

static qd_atom *entry(qd_algebra *a, int rotation, int row, int column) {
  return qd_symbol_atom(a, qd_var(a->graph, QD_STATE, rotation + 3 * row + column));
}

// A rotation's columns are orthonormal: R_xi R_xj = delta_ij - R_yi R_yj - R_zi R_zj.
static bool reduce_rotation(qd_algebra *a, const qd_monomial **m, int rotation, const qd_poly **extra) {
  int columns[2], found = 0;
  for (int k = 0; k < 3; k++)
    for (int64_t left = qd_power_in(*m, entry(a, rotation, 0, k)); left >= QD_STEPS && found < 2;
         left -= QD_STEPS)
      columns[found++] = k;
  if (found < 2) return false;
  for (int k = 0; k < 2; k++) *m = times(a, *m, entry(a, rotation, 0, columns[k]), -QD_STEPS);
  *extra = columns[0] == columns[1] ? a->one : a->zero;
  for (int row = 1; row < 3; row++) {
    const qd_monomial *pair = a->unit;
    for (int k = 0; k < 2; k++) pair = times(a, pair, entry(a, rotation, row, columns[k]), QD_STEPS);
    *extra = qd_poly_add(a, *extra, qd_poly_of_term(a, (qd_poly_term){qd_whole(1), pair, NULL}), -1);
  }
  return true;
}

void qd_push_reduced(qd_algebra *a, qd_poly_term term) {
  const qd_poly *extra = a->one;
  bool changed = false;
  for (int i = 0; i < a->rotations.count && !changed; i++)
    changed = reduce_rotation(a, &term.monomial, a->rotations.at[i], &extra);
  for (int k = 0; k < term.monomial->count && !changed; k++) {
    qd_atom_power factor = term.monomial->at[k];
    if (factor.atom->op == QD_OP_BASE) changed = reduce_base(a, &term.monomial, factor, &extra);
    if (factor.atom->op == QD_OP_ABS || factor.atom->op == QD_OP_SIGN)
      changed = reduce_sign(a, &term.monomial, factor.atom->arg[0], &extra);
  }
  if (!changed)
    qd_push(a, term);
  else if (extra == a->one)
    qd_push_reduced(a, term);
  else
    qd_push_all(a, qd_poly_mul(a, qd_poly_of_term(a, term), extra), qd_whole(1));
}

// The atom that stands for a factor.
static qd_atom *base_of(qd_algebra *a, const qd_poly *p) {
  qd_atom *atom = p->count == 1 && !p->at[0].wave ? qd_lone_atom(p) : NULL;
  if (atom) return atom;
  ((qd_poly *)p)->is_base = true;
  return qd_atom_of(a, QD_OP_BASE, p);
}

static qd_constant number_power(qd_algebra *a, qd_constant number, int64_t n) {
  qd_spend(a, llabs(n));
  qd_constant power = qd_whole(1);
  for (int64_t i = 0; i < llabs(n); i++) power = n > 0 ? qd_times(power, number) : qd_over(power, number);
  return power;
}

qd_poly_term qd_held(qd_algebra *a, const qd_poly *p, int64_t n) {
  qd_factored f = qd_factorize(a, p);
  qd_poly_term term = {f.number, a->unit, NULL};
  for (int i = 0; i < f.factors.count; i++) {
    qd_poly_factor factor = f.factors.at[i];
    const qd_poly *opposite = qd_poly_scale(a, factor.poly, qd_whole(-1));
    if (opposite->is_base && !factor.poly->is_base && is_whole(factor.power)) {
      factor.poly = opposite;
      if (is_odd(factor.power)) term.number = qd_negative(term.number);
    }
    term.monomial = times(a, term.monomial, base_of(a, factor.poly), factor.power * n);
  }
  term.number = number_power(a, term.number, n);
  return term;
}

// 1 or -1 where a factor never has the other sign (nor, if `strictly`, is zero); else 0.
static int known_sign(qd_algebra *a, const qd_poly *p, bool strictly) {
  qd_value_range range = qd_range_of(a, p);
  if (strictly) return (range.low > 0) - (range.high < 0);
  return range.low >= 0 ? 1 : -(range.high <= 0);
}

static const qd_poly *oriented(qd_algebra *a, const qd_poly *p, int sign) {
  return qd_poly_scale(a, p, qd_whole(sign));
}

// The sign that turns a sum as the model has it, or else gives it a positive first term.
static int usual_sign(qd_algebra *a, const qd_poly *p) {
  if (p->is_hint || oriented(a, p, -1)->is_hint) return p->is_hint ? 1 : -1;
  return p->at[0].number.value > 0 ? 1 : -1;
}

static const qd_poly *factor_size(qd_algebra *a, const qd_poly *factor, int64_t power) {
  int sign = known_sign(a, factor, false);
  if (sign != 0) return qd_poly_atom(a, base_of(a, oriented(a, factor, sign)), power);
  return qd_poly_atom(a, qd_atom_of(a, QD_OP_ABS, oriented(a, factor, usual_sign(a, factor))), power);
}

const qd_poly *qd_poly_abs(qd_algebra *a, const qd_poly *p) {
  int sign = known_sign(a, p, false);
  if (sign != 0) return oriented(a, p, sign);
  qd_factored f = qd_factorize(a, p);
  const qd_poly *size = qd_poly_number(a, qd_magnitude(f.number));
  for (int i = 0; i < f.factors.count; i++) {
    qd_poly_factor factor = f.factors.at[i];
    size = qd_poly_mul(a, size,
                       is_whole(factor.power) ? factor_size(a, factor.poly, factor.power)
                                              : qd_poly_atom(a, base_of(a, factor.poly), factor.power));
  }
  return size;
}

const qd_poly *qd_poly_sign(qd_algebra *a, const qd_poly *p) {
  int sign = known_sign(a, p, true);
  if (sign != 0 || p->count == 0) return qd_poly_number(a, qd_whole(sign));
  qd_factored f = qd_factorize(a, p);
  const qd_poly *result = qd_poly_number(a, qd_whole(f.number.value > 0 ? 1 : -1));
  for (int i = 0; i < f.factors.count; i++) {
    const qd_poly *factor = f.factors.at[i].poly;
    sign =
        is_whole(f.factors.at[i].power) && is_odd(f.factors.at[i].power) ? known_sign(a, factor, false) : 1;
    if (sign != 0 && may_stay_zero(factor) && known_sign(a, factor, true) == 0)
      return qd_poly_atom(a, qd_atom_of(a, QD_OP_SIGN, p), QD_STEPS);
    if (sign == 0) {
      sign = usual_sign(a, factor);
      result = qd_poly_mul(a, result,
                           qd_poly_atom(a, qd_atom_of(a, QD_OP_SIGN, oriented(a, factor, sign)), QD_STEPS));
    }
    result = oriented(a, result, sign);
  }
  return result;
}

// The factors that cannot be negative come out of a root; the others stay under it together.
static const qd_poly *root(qd_algebra *a, const qd_poly *p, qd_constant exponent) {
  qd_factored f = qd_factorize(a, p);
  qd_constant number = qd_take_root(&f.number, (int)exponent.denominator);
  const qd_poly *outside = qd_poly_number(a, number_power(a, number, exponent.numerator));
  const qd_poly *inside = qd_poly_number(a, f.number);
  for (int i = 0; i < f.factors.count; i++) {
    qd_poly_factor factor = f.factors.at[i];
    const qd_poly *halved = exponent.denominator == 2 ? qd_exact_square_root(a, factor.poly) : NULL;
    if (halved) factor = (qd_poly_factor){halved, 2 * factor.power};
    int64_t scaled = factor.power * exponent.numerator;
    bool is_even = is_whole(factor.power) && !is_odd(factor.power);
    if (scaled % exponent.denominator == 0 && (is_even || known_sign(a, factor.poly, false) > 0))
      outside = qd_poly_mul(a, outside, factor_size(a, factor.poly, scaled / exponent.denominator));
    else
      inside = qd_poly_mul(a, inside, qd_poly_atom(a, base_of(a, factor.poly), factor.power));
  }
  if (inside == a->one) return outside;
  return qd_poly_mul(
      a, outside,
      qd_poly_atom(a, base_of(a, inside), exponent.numerator * (QD_STEPS / exponent.denominator)));
}

static bool fits_in_steps(qd_constant exponent) {
  return exponent.denominator != 0 && QD_STEPS % exponent.denominator == 0 && fabs(exponent.value) <= 64;
}

static const qd_poly *numeric_power(qd_algebra *a, const qd_poly *base, qd_constant exponent) {
  if (exponent.denominator > 1) return root(a, base, exponent);
  int64_t n = exponent.numerator;
  if (n >= 0 && n * QD_STEPS < HELD_POWER) return qd_poly_raise(a, base, n);
  int mark = a->stack.count;
  qd_push_reduced(a, qd_held(a, base, n));
  return qd_finish(a, mark);
}

const qd_poly *qd_poly_power(qd_algebra *a, const qd_poly *base, const qd_poly *exponent) {
  const qd_constant *number = qd_number_in(exponent);
  if (base->count == 0 && number && number->value < 0) qd_abandon(a);
  if (base == a->one || (base->count == 0 && number && number->value > 0)) return base;
  if (number && fits_in_steps(*number)) return numeric_power(a, base, *number);
  return qd_poly_atom(a, qd_function_atom(a, QD_OP_POW, QD_NONE, (const qd_poly *[3]){base, exponent}),
                      QD_STEPS);
}

const qd_poly *qd_poly_log(qd_algebra *a, const qd_poly *p) {
  bool is_exponential = p->count == 1 && p->at[0].number.value == 1 && !p->at[0].wave;
  const qd_poly *exponent = a->zero;
  for (int k = 0; is_exponential && k < p->at[0].monomial->count; k++) {
    qd_atom_power factor = p->at[0].monomial->at[k];
    is_exponential = factor.atom->op == QD_OP_EXP;
    if (is_exponential)
      exponent = qd_poly_add(a, exponent,
                             qd_poly_scale(a, factor.atom->arg[0], qd_fraction(factor.power, QD_STEPS)), 1);
  }
  return is_exponential ? exponent : qd_poly_atom(a, qd_atom_of(a, QD_OP_LOG, p), QD_STEPS);
}

// exp(2 x - y) = exp(x)^2/exp(y)
const qd_poly *qd_poly_exp(qd_algebra *a, const qd_poly *p) {
  const qd_monomial *product = a->unit;
  for (int i = 0; i < p->count; i++) {
    qd_poly_term term = p->at[i];
    qd_constant power = fits_in_steps(term.number) ? term.number : qd_whole(term.number.value > 0 ? 1 : -1);
    term.number = qd_over(term.number, power);
    qd_atom *atom = qd_atom_of(a, QD_OP_EXP, qd_poly_of_term(a, term));
    product = times(a, product, atom, power.numerator * (QD_STEPS / power.denominator));
  }
  return qd_poly_of_term(a, (qd_poly_term){qd_whole(1), product, NULL});
}
