// A span between circles of signed radii r1 and r2, with d from the first centre to the second and D = r2 -
// r1, has the length L = sqrt(d^2 - D^2) and the direction t = (L d - D perp(d))/d^2. With its heading a and
// the bodies' angles, its ends part at the rate of L + r2 (angle2 - a) - r1 (angle1 - a).
#include "language/model/cord.h"

#include <math.h>

enum { MAX_PULLEYS = 16, N_DRAWS = 4 };
static const double rounding = 1e-11;

// ---- Which side of each pulley ----

typedef struct {
  double centre[3], radius, heading; // the heading is that of the span that leaves it
  bool is_pulley;
} circle;

static double arc_at(const circle *c) {
  double arc = remainder((c->radius > 0 ? 1 : -1) * (c->heading - c[-1].heading) - M_PI, 2 * M_PI) + M_PI;
  return arc > 2 * M_PI - sqrt(rounding) ? arc - 2 * M_PI : arc;
}

// INFINITY if two stops are too near for such a span.
static double path_length(circle *c, int count) {
  double length = 0;
  for (int i = 0; i + 1 < count; i++) {
    double x = c[i + 1].centre[0] - c[i].centre[0], y = c[i + 1].centre[1] - c[i].centre[1];
    double step = c[i + 1].radius - c[i].radius, span = sqrt(x * x + y * y - step * step);
    if (isnan(span)) return INFINITY;
    c[i].heading = atan2(y, x) - atan2(step, span);
    length += span + (c[i].is_pulley ? fabs(c[i].radius) * arc_at(&c[i]) : 0);
  }
  return length;
}

static double try_senses(circle *c, int count, unsigned senses) {
  for (int i = 0; i < count; i++) {
    if (!c[i].is_pulley) continue;
    c[i].radius = copysign(c[i].radius, senses & 1U ? -1 : 1);
    senses >>= 1U;
  }
  return path_length(c, count);
}

static bool choose_senses(qd_builder *b, const qd_item *item, circle *c, int count) {
  int n_pulleys = 0;
  for (int i = 0; i < count; i++) n_pulleys += c[i].is_pulley;
  qd_span span = item->statement->span;
  if (n_pulleys > MAX_PULLEYS) {
    qd_complain(b->problems, span, "a cord can pass at most 16 pulleys");
    return false;
  }
  qd_count_effort(b, (int64_t)count << (unsigned)n_pulleys, span);
  double shortest = INFINITY, next = INFINITY;
  unsigned best = 0;
  for (unsigned senses = 0; senses < 1U << (unsigned)n_pulleys; senses++) {
    double length = try_senses(c, count, senses);
    next = fmin(next, fmax(length, shortest));
    if (length < shortest) best = senses;
    shortest = fmin(shortest, length);
  }
  try_senses(c, count, best);
  if (isinf(shortest))
    qd_complain(b->problems, span,
                "%s has no path at the start: one of its points lies within a pulley or a drum",
                qd_mention(b, item));
  else if (next - shortest > rounding * shortest)
    return true;
  else if (qd_complain(b->problems, span,
                       "%s could pass a pulley on either side, as both ways are equally long",
                       qd_mention(b, item)))
    qd_suggest(b->problems,
               "put each end on the side where the cord leaves the pulley, as at (-r, y) and (r, y)");
  return false;
}

// ---- The spans ----

// Whether a direction is the same at the start and at the draws before `end`.
static bool stays(qd_builder *b, qd_vector direction, int end) {
  double first[3] = {0}, values[3] = {0};
  qd_sample(b, direction.at, direction.size, 0, first);
  for (int draw = 1; draw < end; draw++) {
    qd_sample(b, direction.at, direction.size, draw, values);
    for (int k = 0; k < 3; k++)
      if (!(fabs(values[k] - first[k]) < rounding)) return false;
  }
  return true;
}

// Whether a vector is linear in all that varies, so that samples near the start show what it does anywhere.
static bool is_affine(qd_builder *b, qd_vector v) {
  static const qd_kind kinds[] = {QD_TIME, QD_COORD, QD_STATE};
  for (int k = 0; k < v.size; k++) {
    if (qd_has(b->graph, v.at[k], QD_HAS_KINK)) return false;
    for (int kind = 0; kind < QD_COUNT(kinds); kind++) {
      qd_entries slopes = qd_gradient(b->graph, b->arena, v.at[k], kinds[kind]);
      for (int i = 0; i < slopes.count; i++)
        if (qd_has(b->graph, slopes.at[i].value, QD_VARYING)) return false;
    }
  }
  return true;
}

// A span that keeps its direction has a stretch that is linear, as in a textbook. Returns that direction in
// its shortest form, or one of size 0: an axis, or else the way that a coordinate moves its ends apart.
static qd_vector fixed_direction(qd_builder *b, qd_vector direction, qd_vector apart) {
  qd_graph *g = b->graph;
  double values[3] = {0};
  qd_sample(b, direction.at, direction.size, 0, values);
  qd_vector simple = qd_zero_vector(direction.size);
  for (int k = 0; k < direction.size; k++) simple.at[k] = qd_real(g, round(values[k]));
  qd_entries slopes = qd_gradient(g, b->arena, qd_inner(g, apart, apart), QD_COORD);
  for (int tried = 0; tried < 2; tried++) {
    qd_vector misfit = qd_difference(g, simple, direction);
    if (fabs(qd_start_value(b, qd_length(g, misfit))) < rounding && stays(b, misfit, N_DRAWS))
      return apart.size == 1 || is_affine(b, qd_cross(g, simple, apart)) ? simple : (qd_vector){0};
    if (slopes.count == 0) break;
    qd_forward(g, apart.at, apart.size, &(qd_expr){qd_var(g, QD_COORD, slopes.at[0].index)},
               &(qd_expr){QD_ONE}, 1, simple.at);
    if (qd_has(g, qd_inner(g, simple, simple), QD_VARYING)) break;
    simple = qd_direction(g, simple);
    if (qd_start_value(b, qd_inner(g, simple, direction)) < 0) simple = qd_scaled(g, qd_int(g, -1), simple);
  }
  return (qd_vector){0};
}

static void watch(qd_builder *b, const qd_item *item, qd_expr value, double bound, const char *text,
                  int span) {
  qd_watch(b, (qd_limit){QD_LIMIT_ERROR, value, qd_real(b->graph, bound), .span = item->statement->span},
           "span %d of %s %s", span + 1, qd_mention(b, item), text);
}

static qd_vector bearing(qd_graph *g, qd_expr angle) {
  return (qd_vector){2, {qd_unary(g, QD_OP_COS, angle), qd_unary(g, QD_OP_SIN, angle)}};
}

// The angle from one direction to another, up to half a turn.
static qd_expr angle_between(qd_graph *g, qd_vector from, qd_vector to) {
  return qd_binary(g, QD_OP_ATAN2, qd_cross(g, from, to).at[0], qd_inner(g, from, to));
}

// A span may swing round and round, so it is measured from a state that follows it by quarter turns.
static qd_expr swing_of(qd_builder *b, const qd_item *item, int i, qd_vector direction, double heading) {
  qd_graph *g = b->graph;
  qd_expr start = qd_real(g, heading),
          mark = qd_add_hidden_state(b, item, qd_format(b->arena, "heading%d", i + 1), start, qd_radians);
  qd_expr now = qd_add(g, mark, angle_between(g, bearing(g, mark), direction));
  qd_event event = {item->part, qd_binary(g, QD_OP_LESS, qd_inner(g, bearing(g, mark), direction), QD_ZERO),
                    .is_hidden = true};
  QD_PUSH(b->model->arena, event.assignments, (qd_assignment){mark, now});
  QD_PUSH(b->model->arena, b->model->events, event);
  return qd_sub(g, now, start);
}

static qd_reach lay_span(qd_builder *b, const qd_item *item, const qd_stop *stops, int count, int i,
                         double heading) {
  qd_graph *g = b->graph;
  const qd_stop *from = &stops[i], *to = &stops[i + 1];
  qd_vector apart = qd_difference(g, to->centre, from->centre), direction = qd_direction(g, apart);
  qd_expr step = qd_sub(g, to->radius, from->radius), square = qd_inner(g, apart, apart),
          room = qd_sub(g, square, qd_mul(g, step, step));
  qd_reach span = {qd_length(g, apart), .heading = QD_ZERO, .from = from->centre, .to = to->centre};
  bool is_round = from->radius != QD_ZERO || to->radius != QD_ZERO;
  if (step != QD_ZERO) {
    span.length = qd_unary(g, QD_OP_SQRT, room);
    direction =
        qd_difference(g, qd_scaled(g, span.length, apart), qd_scaled(g, step, qd_perpendicular(g, apart)));
    direction = qd_scaled(g, qd_div(g, QD_ONE, square), direction);
  }
  qd_vector fixed = is_round || count > 2 ? fixed_direction(b, direction, apart) : (qd_vector){0};
  if (fixed.size > 0) {
    direction = fixed;
    span.length = qd_inner(g, fixed, apart);
    watch(b, item, qd_neg(g, span.length), 0, "has run out", i);
  } else if (is_round) {
    watch(b, item, qd_neg(g, room), -sqrt(rounding) * qd_start_value(b, room), "has run out", i);
  }
  if (is_round) {
    qd_vector left = qd_perpendicular(g, direction);
    if (fixed.size == 0)
      span.heading = swing_of(b, item, i, direction, heading);
    else if (!stays(b, fixed, N_DRAWS))
      span.heading = angle_between(g, bearing(g, qd_real(g, heading)), fixed);
    span.from = qd_difference(g, from->centre, qd_scaled(g, from->radius, left));
    span.to = qd_difference(g, to->centre, qd_scaled(g, to->radius, left));
  }
  qd_expr reeled = qd_sub(g, qd_mul(g, to->radius, to->angle), qd_mul(g, from->radius, from->angle));
  span.stretch =
      qd_add(g, qd_sub(g, span.length, fixed.size > 0 ? QD_ZERO : qd_mul(g, step, span.heading)), reeled);
  return span;
}

bool qd_lay_cord(qd_builder *b, const qd_item *item, qd_stop *stops, int count, qd_expr turns,
                 qd_reach *spans) {
  qd_graph *g = b->graph;
  circle *c = QD_NEW(b->arena, circle, count);
  for (int i = 0; i < count; i++) {
    qd_sample(b, stops[i].centre.at, stops[i].centre.size, 0, c[i].centre);
    c[i].radius = qd_start_value(b, stops[i].radius);
    c[i].is_pulley = stops[i].is_pulley;
  }
  if (!choose_senses(b, item, c, count)) return false;
  for (int i = 0; i < count; i++) {
    stops[i].sense = c[i].radius < 0 ? -1 : 1;
    if (stops[i].is_pulley) stops[i].radius = qd_mul(g, qd_int(g, stops[i].sense), stops[i].radius);
  }
  for (int i = 0; i + 1 < count; i++) spans[i] = lay_span(b, item, stops, count, i, c[i].heading);
  for (int i = 1; i + 1 < count; i++) {
    if (!stops[i].is_pulley) continue;
    double quarters = arc_at(&c[i]) / M_PI_2;
    qd_expr start = fabs(quarters - round(quarters)) < rounding
                        ? qd_mul(g, qd_ratio(g, lround(quarters), 2), qd_pi(g))
                        : qd_real(g, quarters * M_PI_2);
    stops[i].arc = qd_add(
        g, start, qd_mul(g, qd_int(g, stops[i].sense), qd_sub(g, spans[i].heading, spans[i - 1].heading)));
    qd_watch(b,
             (qd_limit){QD_LIMIT_ERROR, qd_neg(g, stops[i].arc), qd_add(g, turns, qd_real(g, sqrt(rounding))),
                        .span = stops[i].span},
             "%s lifts off this pulley", qd_mention(b, item));
  }
  return true;
}
