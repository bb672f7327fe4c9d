#include "core/expr/enclosure.h"

#include <math.h>

// A function is a spike where its size, or a step's slope, grows by more than this within the stretch. A root
// turns a corner where its argument changes by more than the second factor.
static const double spike_factor = 32, corner_factor = 4;
static const double gentle_power = 4; // no higher power can hide a peak from the samples of a step

struct qd_enclosure_step {
  qd_node node; // its arguments are places in the work array
  double constant;
  const qd_table *table;
};

static qd_sharpness sharpness_of_power(double power, bool is_norm) {
  if (power > gentle_power || power < (is_norm ? -1 : 0) || isnan(power)) return QD_SPIKE;
  return is_norm || power != floor(power) ? QD_CORNER : QD_SMOOTH;
}

qd_sharpness qd_sharpness_of(const qd_graph *g, qd_expr e) {
  qd_node node = qd_node_of(g, e);
  if (!(node.uses & QD_VARYING)) return QD_SMOOTH;
  switch (node.op) {
  case QD_OP_DIV: return qd_has(g, node.arg[1], QD_VARYING) ? QD_SPIKE : QD_SMOOTH;
  case QD_OP_POW:
  case QD_OP_NORM: {
    const qd_constant *power = qd_constant_of(g, node.arg[1]);
    return sharpness_of_power(power ? power->value : NAN, node.op == QD_OP_NORM);
  }
  case QD_OP_TAN:
  case QD_OP_ATAN:
  case QD_OP_TANH:
  case QD_OP_EXP:
  case QD_OP_LOG: return QD_SPIKE;
  case QD_OP_SQRT:
  case QD_OP_ASIN:
  case QD_OP_ACOS:
  case QD_OP_ATAN2: return QD_CORNER;
  default: return QD_SMOOTH;
  }
}

qd_enclosure qd_enclosure_compile(qd_arena *arena, qd_graph *g, const qd_expr *roots, int count) {
  qd_arena *scratch = qd_arena_child(arena);
  qd_path path = qd_trace(g, scratch, roots, count, QD_EVERYTHING);
  int *place = QD_NEW(scratch, int, path.count), *results = QD_NEW(arena, int, count), n_variables = 0;
  for (int i = 0; i < path.count; i++)
    if (qd_node_of(g, path.nodes[i]).op == QD_OP_VAR) place[i] = n_variables++;
  qd_node *variables = QD_NEW(arena, qd_node, n_variables);
  struct qd_enclosure_step *steps = QD_NEW(arena, struct qd_enclosure_step, path.count - n_variables);
  for (int i = 0, size = n_variables; i < path.count; i++) {
    qd_node node = qd_node_of(g, path.nodes[i]);
    if (node.op == QD_OP_VAR) {
      variables[place[i]] = node;
      continue;
    }
    struct qd_enclosure_step *step = &steps[(place[i] = size++) - n_variables];
    step->constant = node.op == QD_OP_CONST ? qd_constant_of(g, path.nodes[i])->value : M_PI;
    step->table = node.op == QD_OP_TABLE ? g->tables.at[node.index] : NULL;
    if (node.op == QD_OP_TABLE) node.index = node.arg[1] != QD_NONE; // whether it is held on a piece
    for (int k = 0; k < 3; k++)
      node.arg[k] = (qd_expr)(path.args[i][k] < 0 ? place[i] : place[path.args[i][k]]);
    step->node = node;
  }
  for (int i = 0; i < count; i++) results[i] = place[path.roots[i]];
  qd_arena_free(scratch);
  return (qd_enclosure){n_variables, path.count, variables, results, count, steps};
}

// ---- Plain intervals ----

typedef struct {
  double low, high;
} interval;

static const interval everything = {-INFINITY, INFINITY};

static inline double lesser(double a, double b) { return a < b ? a : b; }
static inline double greater(double a, double b) { return a > b ? a : b; }
static inline interval hull(double a, double b) { return a < b ? (interval){a, b} : (interval){b, a}; }
static inline interval extent(const qd_range *r) { return (interval){qd_range_least(*r), qd_range_most(*r)}; }

static inline interval size_of(interval a) {
  return (interval){greater(greater(a.low, -a.high), 0), greater(-a.low, a.high)};
}

static inline interval product(interval a, interval b) {
  interval p = hull(a.low * b.low, a.low * b.high), q = hull(a.high * b.low, a.high * b.high);
  return isnan(p.low + p.high + q.low + q.high) ? everything
                                                : (interval){lesser(p.low, q.low), greater(p.high, q.high)};
}

static interval reciprocal(interval a) {
  return a.low > 0 || a.high < 0 ? hull(1 / a.low, 1 / a.high) : everything;
}

static interval image(double (*monotonic)(double), interval a) {
  return hull(monotonic(a.low), monotonic(a.high));
}

static interval clipped(interval a, double low, double high) {
  return (interval){lesser(greater(a.low, low), high), lesser(greater(a.high, low), high)};
}

// The cosine has its extremes at the multiples of pi.
static interval cosine(interval a) {
  if (!(a.high - a.low < 2 * M_PI)) return (interval){-1, 1};
  interval r = image(cos, a);
  for (int k = 0; k < 2; k++) {
    double multiple = ceil(a.low / M_PI) + k;
    if (multiple * M_PI <= a.high)
      *(fmod(multiple, 2) == 0 ? &r.high : &r.low) = fmod(multiple, 2) == 0 ? 1 : -1;
  }
  return r;
}

static interval power(interval base, interval exponent) {
  double p = exponent.low;
  if (p != exponent.high) return image(exp, product(exponent, image(log, clipped(base, 0, INFINITY))));
  if (p == 0.5) return image(sqrt, clipped(base, 0, INFINITY));
  if (fabs(fmod(p, 2)) == 1)
    return p < 0 && base.low <= 0 && base.high >= 0 ? everything : hull(pow(base.low, p), pow(base.high, p));
  base = p == floor(p) ? size_of(base) : clipped(base, 0, INFINITY);
  return hull(pow(base.low, p), pow(base.high, p));
}

static interval angle(interval y, interval x) {
  if (x.low <= 0 && y.low <= 0 && y.high >= 0) return (interval){-M_PI, M_PI};
  interval p = hull(atan2(y.low, x.low), atan2(y.low, x.high)),
           q = hull(atan2(y.high, x.low), atan2(y.high, x.high));
  return (interval){lesser(p.low, q.low), greater(p.high, q.high)};
}

// Taylor's formula about the middle.
static interval cubic(const struct qd_enclosure_step *step, interval x, interval piece) {
  if (!step->node.index)
    piece = (interval){qd_table_piece(step->table, x.low), qd_table_piece(step->table, x.high)};
  if (piece.low != piece.high) return everything;
  double half = (x.high - x.low) / 2, radius = 0;
  for (int order = 3; order > 0; order--)
    radius = (radius + fabs(qd_table_value(step->table, step->node.kind + order, x.low + half, piece.low))) *
             half / order;
  double middle = qd_table_value(step->table, step->node.kind, x.low + half, piece.low);
  return (interval){middle - radius, middle + radius};
}

static interval truth(bool is_sure, bool is_possible) { return (interval){is_sure, is_possible}; }
static bool may_hold(interval a) { return a.low != 0 || a.high != 0; }
static bool must_hold(interval a) { return a.low > 0 || a.high < 0; }

static interval bound(const struct qd_enclosure_step *step, interval a, interval b) {
  switch (step->node.op) {
  case QD_OP_DIV: return product(a, reciprocal(b));
  case QD_OP_POW: return power(a, b);
  case QD_OP_SQRT: return power(a, (interval){0.5, 0.5});
  case QD_OP_NORM: {
    interval r = power(clipped(a, 0, INFINITY), (interval){b.low / 2, b.high / 2});
    return (interval){a.low > 0 ? r.low : 0, a.high > 0 ? r.high : 0};
  }
  case QD_OP_SIN: return cosine((interval){a.low - M_PI_2, a.high - M_PI_2});
  case QD_OP_COS: return cosine(a);
  case QD_OP_TAN: return must_hold(cosine(a)) ? image(tan, a) : everything;
  case QD_OP_ASIN: return image(asin, clipped(a, -1, 1));
  case QD_OP_ACOS: return image(acos, clipped(a, -1, 1));
  case QD_OP_ATAN: return image(atan, a);
  case QD_OP_ATAN2: return angle(a, b);
  case QD_OP_SINH: return image(sinh, a);
  case QD_OP_COSH: return image(cosh, size_of(a));
  case QD_OP_TANH: return image(tanh, a);
  case QD_OP_EXP: return image(exp, a);
  case QD_OP_LOG: return image(log, clipped(a, 0, INFINITY));
  case QD_OP_ABS: return size_of(a);
  case QD_OP_SIGN: return (interval){(a.low > 0) - (a.low < 0), (a.high > 0) - (a.high < 0)};
  case QD_OP_FLOOR: return image(floor, a);
  case QD_OP_MIN: return (interval){lesser(a.low, b.low), lesser(a.high, b.high)};
  case QD_OP_MAX: return (interval){greater(a.low, b.low), greater(a.high, b.high)};
  case QD_OP_LESS: return truth(a.high < b.low, a.low < b.high);
  case QD_OP_AT_MOST: return truth(a.high <= b.low, a.low <= b.high);
  case QD_OP_EQUAL: return truth(a.low == b.high && a.high == b.low, a.low <= b.high && b.low <= a.high);
  case QD_OP_AND: return truth(must_hold(a) && must_hold(b), may_hold(a) && may_hold(b));
  case QD_OP_OR: return truth(must_hold(a) || must_hold(b), may_hold(a) || may_hold(b));
  case QD_OP_NOT: return truth(!may_hold(a), !must_hold(a));
  case QD_OP_TABLE: return cubic(step, a, b);
  default: return everything;
  }
}

// ---- What samples would miss ----

// Nothing is said of an argument that could be anything: whatever made it so has said it. One that only
// overflows is not such.
static bool spans(interval a, double factor) {
  interval size = size_of(a);
  return (isfinite(size.high) || size.low > 0) && size.high > factor * size.low;
}

static bool peaks(double most, double first, double last) {
  return most > spike_factor * greater(fabs(first), fabs(last));
}

static double step_slope(qd_op op, double u) {
  return op == QD_OP_ATAN ? 1 / (1 + u * u) : exp(-2 * fabs(u));
}

static unsigned own_sharpness(qd_op op, const qd_range *a, const qd_range *b, const qd_range *r) {
  interval u = extent(a);
  if (!isfinite(u.high - u.low) && op != QD_OP_DIV) return QD_SMOOTH;
  switch (op) {
  case QD_OP_DIV: return spans(extent(b), spike_factor) * QD_SPIKE;
  case QD_OP_LOG: return spans(u, spike_factor) * QD_SPIKE;
  case QD_OP_TAN: return spans(cosine(u), spike_factor) * QD_SPIKE;
  case QD_OP_EXP: return peaks(r->high, r->first, r->last) * QD_SPIKE;
  case QD_OP_ATAN:
  case QD_OP_TANH:
    return peaks(step_slope(op, size_of(u).low), step_slope(op, a->first), step_slope(op, a->last)) *
           QD_SPIKE;
  case QD_OP_POW:
  case QD_OP_NORM:
    switch (b->low == b->high ? sharpness_of_power(b->low, op == QD_OP_NORM) : QD_SPIKE) {
    case QD_SPIKE:
      return QD_SPIKE * (b->high < 0 ? spans(extent(r), spike_factor) || spans(u, spike_factor)
                                     : peaks(size_of(extent(r)).high, r->first, r->last));
    case QD_CORNER: return spans(u, corner_factor) * QD_CORNER;
    default: return QD_SMOOTH;
    }
  case QD_OP_SQRT: return spans(u, corner_factor) * QD_CORNER;
  case QD_OP_ASIN:
  case QD_OP_ACOS:
    return spans((interval){1 - size_of(u).high, 1 - size_of(u).low}, corner_factor) * QD_CORNER;
  case QD_OP_ATAN2: return (r->high - r->low > M_PI_2) * QD_CORNER;
  default: return QD_SMOOTH;
  }
}

// ---- Ranges ----

// (A + a s)(B + b s) = A B + (A b + B a) s + a b s^2, with the middles of A and B in the new slope.
static inline qd_range multiply(const qd_range *a, const qd_range *b) {
  if (a == b) {
    interval size = size_of(extent(a));
    return (qd_range){.low = size.low * size.low, .high = size.high * size.high};
  }
  interval r = product((interval){a->low, a->high}, (interval){b->low, b->high});
  if (a->slope == 0 && b->slope == 0) return (qd_range){.low = r.low, .high = r.high};
  double stray = ((a->high - a->low) * fabs(b->slope) + (b->high - b->low) * fabs(a->slope)) / 2;
  double square = a->slope * b->slope,
         slope = ((a->low + a->high) * b->slope + (b->low + b->high) * a->slope) / 2;
  return (qd_range){
      .low = r.low - stray + lesser(square, 0), .high = r.high + stray + greater(square, 0), .slope = slope};
}

static inline qd_range choose(const qd_range *condition, const qd_range *yes, const qd_range *no) {
  if (must_hold(extent(condition))) return *yes;
  if (!may_hold(extent(condition))) return *no;
  return (qd_range){.low = lesser(qd_range_least(*yes), qd_range_least(*no)),
                    .high = greater(qd_range_most(*yes), qd_range_most(*no)),
                    .first = condition->first != 0 ? yes->first : no->first,
                    .last = condition->last != 0 ? yes->last : no->last,
                    .sharpness = yes->sharpness | no->sharpness};
}

static inline qd_range operate(const struct qd_enclosure_step *step, const qd_range *a, const qd_range *b) {
  switch (step->node.op) {
  case QD_OP_NEG: return (qd_range){.low = -a->high, .high = -a->low, .slope = -a->slope};
  case QD_OP_ADD:
    return (qd_range){.low = a->low + b->low, .high = a->high + b->high, .slope = a->slope + b->slope};
  case QD_OP_SUB:
    return (qd_range){.low = a->low - b->high, .high = a->high - b->low, .slope = a->slope - b->slope};
  case QD_OP_MUL: return multiply(a, b);
  case QD_OP_DIV:
    if (b->low != b->high || b->slope != 0) break;
    return multiply(a, &(qd_range){.low = 1 / b->low, .high = 1 / b->low});
  default: break;
  }
  interval r = bound(step, extent(a), extent(b));
  return (qd_range){.low = r.low, .high = r.high};
}

static double value_at(const struct qd_enclosure_step *step, double a, double b) {
  if (!step->table) return qd_op_value(NULL, step->node, a, b, 0);
  return qd_table_value(step->table, step->node.kind, a,
                        step->node.index ? b : qd_table_piece(step->table, a));
}

void qd_enclosure_run(const qd_enclosure *e, bool ends, qd_range *work) {
  const struct qd_enclosure_step *step = e->steps;
  for (qd_range *out = work + e->n_variables; out < work + e->size; out++, step++) {
    qd_op op = step->node.op;
    const qd_range *a = &work[step->node.arg[0]], *b = &work[step->node.arg[1]];
    if (op == QD_OP_CONST || op == QD_OP_PI || op == QD_OP_SELECT) {
      *out = op == QD_OP_SELECT ? choose(a, b, &work[step->node.arg[2]]) : qd_range_point(step->constant);
      continue;
    }
    if (b == out) b = a;
    qd_range r = operate(step, a, b);
    if (!(r.low <= r.high && isfinite(r.slope))) r = (qd_range){.low = -INFINITY, .high = INFINITY};
    if (ends) {
      r.first = value_at(step, a->first, b->first);
      r.last = value_at(step, a->last, b->last);
      r.sharpness = a->sharpness | b->sharpness | (op > QD_OP_MUL ? own_sharpness(op, a, b, &r) : 0);
    }
    *out = r;
  }
}
