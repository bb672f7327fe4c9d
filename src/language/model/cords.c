// Cords. Each run of spans between pulleys that grip is a contact, whose gap is its slack and whose force is
// its tension. A cord that can slip is one such run, with a friction at each pulley.
#include "language/model/cord.h"

#include <math.h>
#include <string.h>

enum { FROM, VIA, TO, LENGTH, TURNS, RESTITUTION, MU, MU_S, N_KEYS };

static const double rounding = 1e-12; // of the terms behind a value

// The stops become further fields, in order; a `wound` one has two.
static const qd_key keys[] = {
    {.name = "from", .required = true},
    {.name = "via", .repeats = true},
    {.name = "to", .required = true},
    {"length", "length", QD_SCALAR, QD_PLACES, .measure = &qd_metres},
    {"turns", "number of turns", QD_SCALAR, QD_CONSTANTS, .measure = &qd_pure},
    {"restitution", "restitution", QD_SCALAR, QD_LAWS, .measure = &qd_pure},
    {"mu", "friction coefficient", QD_SCALAR, .uses = QD_LAWS},
    {"mu_s", "static coefficient", QD_SCALAR, .uses = QD_LAWS},
};
static const qd_key point_key = {NULL, "point of a cord", QD_POINT | QD_NUMBER, QD_PLACES,
                                 .measure = &qd_metres};
static const qd_key radius_key = {NULL, "radius", QD_SCALAR, QD_CONSTANTS, .measure = &qd_metres};

typedef struct {
  QD_LIST(qd_stop) stops;
  qd_reach *spans;
  qd_expr *tensions; // of each span
  int end;           // of its contacts, which begin at the item's `index`
  qd_expr is_stuck;
} cord;

// ---- Its stops ----

static void bind_stop(qd_builder *b, qd_item *item, const qd_pair *pair) {
  const qd_syntax *node = pair->value, *function = node->kind == QD_SYNTAX_CALL ? node->operands : NULL;
  bool is_wound = function && function->kind == QD_SYNTAX_NAME && strcmp(function->text, "wound") == 0;
  if (is_wound &&
      (!function->next->next || function->next->next->next || strcmp(pair->key, keys[VIA].name) == 0)) {
    qd_complain(b->problems, node->span, "an end of a cord can be wound, as in `from = wound(BODY, r)`");
    item->stages_sound = -1;
    return;
  }
  QD_PUSH(b->arena, item->fields, (qd_field){&point_key, pair, is_wound ? function->next : node, NULL});
  if (is_wound) QD_PUSH(b->arena, item->fields, (qd_field){&radius_key, pair, function->next->next, NULL});
}

static void bind_stops(qd_builder *b, qd_item *item) {
  for (int key = FROM; key <= TO; key++)
    for (const qd_pair *pair = item->statement->pairs; pair; pair = pair->next)
      if (strcmp(pair->key, keys[key].name) == 0) bind_stop(b, item, pair);
}

static bool is_round(const qd_body *body) {
  return body->angle != QD_NONE && body->shape.kind >= QD_SHAPE_DISC && body->shape.kind <= QD_SHAPE_SPHERE;
}

// The body that a point is written through; of several, the last.
static int carrier_of(qd_builder *b, const qd_value *point) {
  qd_entries shifts = qd_gradient(b->graph, b->arena, point->at[0], QD_SHIFT);
  int body = qd_body_named(point);
  if (body < 0 && shifts.count > 0) body = shifts.at[shifts.count - 1].index / 3;
  return body < 0 ? -1 : b->model->bodies.at[body].part;
}

static bool read_stop(qd_builder *b, const qd_item *item, int field, int size, qd_stop *stop) {
  qd_value *point = qd_get(item, field);
  if (!qd_check_size(b, point, size, point_key.noun)) return false;
  *stop = (qd_stop){qd_vector_of(point), QD_ZERO, QD_ZERO, .part = carrier_of(b, point), .span = point->span};
  const qd_body *body = point->owner && point->owner->rules == &qd_body_rules
                            ? &b->model->bodies.at[point->owner->index]
                            : NULL;
  bool is_wound = field + 1 < item->fields.count && item->fields.at[field + 1].key == &radius_key;
  stop->is_pulley = body && strcmp(item->fields.at[field].pair->key, keys[VIA].name) == 0;
  if (!is_wound && !stop->is_pulley) return true;
  if (!body || (is_wound ? body->angle == QD_NONE : !is_round(body))) {
    if (is_wound)
      qd_complain(b->problems, point->span, "a cord is wound on a body in the plane, and this is none");
    else if (qd_complain(b->problems, point->span,
                         "a pulley is a body in the plane with a round `shape`, and this is none"))
      qd_suggest(b->problems, "give it `shape = disc(r)`; an eyelet is a point, such as `%s.point(0, 0)`",
                 point->owner->name);
    return false;
  }
  if (stop->is_pulley && !qd_given(item, MU) && !qd_has(b->graph, body->angle, QD_VARYING) &&
      qd_caution(b->problems, point->span,
                 "%s cannot turn and the cord cannot slip on it, so it holds the cord fast",
                 qd_mention(b, point->owner)))
    qd_suggest(b->problems, "for an ideal pulley or a smooth peg, give the cord `mu = 0`; or give the body a "
                            "coordinate as its `angle`");
  stop->angle = body->angle;
  stop->radius = is_wound ? qd_get(item, field + 1)->at[0] : body->shape.size[0];
  if (field == N_KEYS) stop->radius = qd_neg(b->graph, stop->radius);
  return true;
}

static bool read_stops(qd_builder *b, const qd_item *item, cord *own) {
  int size = 1;
  for (int i = N_KEYS; i < item->fields.count; i++)
    if (qd_get(item, i)->size > size) size = qd_get(item, i)->size;
  for (int i = N_KEYS; i < item->fields.count; i++) {
    qd_stop stop;
    if (item->fields.at[i].key == &radius_key) continue;
    if (!read_stop(b, item, i, size, &stop)) return false;
    QD_PUSH(b->arena, own->stops, stop);
  }
  return true;
}

// ---- Its slack ----

// The value that an expression has once the start is assembled.
static qd_expr kept_from_start(qd_builder *b, const qd_item *item, int run, qd_expr value) {
  qd_set_zero(b->graph, &value, 1, QD_SHIFTS);
  if (!qd_has(b->graph, value, QD_VARYING)) return value;
  qd_expr state =
      qd_add_hidden_state(b, item, qd_format(b->arena, "span%d", run + 1), qd_at_start(b, value), qd_metres);
  b->model->states.at[b->model->states.count - 1].assembled = value;
  return state;
}

static qd_expr path_length(qd_graph *g, const cord *own, qd_expr turns) {
  qd_expr length = QD_ZERO;
  for (int i = 0; i + 1 < own->stops.count; i++) {
    const qd_stop *stop = &own->stops.at[i];
    length = qd_add(g, length, own->spans[i].length);
    if (stop->is_pulley)
      length = qd_add(
          g, length, qd_mul(g, qd_mul(g, qd_int(g, stop->sense), stop->radius), qd_add(g, stop->arc, turns)));
  }
  return length;
}

static bool ends_run(const qd_item *item, const cord *own, int span) {
  return span + 2 == own->stops.count || (own->stops.at[span + 1].is_pulley && !qd_given(item, MU));
}

// A run that no motion stretches has no tension that could be found.
static bool check_stretch(qd_builder *b, const qd_item *item, qd_expr stretch, int span, int n_runs) {
  qd_entries slopes = qd_gradient(b->graph, b->arena, stretch, QD_COORD);
  for (int i = 0; i < slopes.count; i++) {
    qd_expr slope[2] = {slopes.at[i].value};
    qd_term_size(b->graph, slope, 1, &slope[1]);
    double values[2];
    qd_sample(b, slope, 2, 1, values);
    if (!(fabs(values[0]) <= rounding * values[1])) return true;
  }
  if (qd_complain(b->problems, item->statement->span, "no coordinate stretches span %d of %s", span + 1,
                  qd_mention(b, item)))
    qd_suggest(
        b->problems, "%s",
        slopes.count == 0 && n_runs > 1
            ? "a cord does not slip on its pulleys unless it has a `mu`, which may be 0"
            : "the coordinates keep its length already: give each end coordinates of its own, or leave "
              "the cord out and read a body's `.reaction`");
  return false;
}

// Velocities that are left out stay 0, though whoever gives one of a taut cord's may expect the rest to
// follow.
static void check_start_velocities(qd_builder *b, const qd_item *item, qd_expr gap, qd_expr rate) {
  static const double noticeable = 1e-9; // of the terms behind a value
  qd_graph *g = b->graph;
  if (qd_has(g, rate, QD_HAS_RATE)) return;
  qd_entries slopes = qd_gradient(g, b->arena, rate, QD_VELOCITY);
  qd_expr idle = QD_ZERO, all = QD_ZERO, speed = QD_ZERO, share = qd_real(g, noticeable);
  for (int i = 0; i < slopes.count; i++) {
    qd_expr velocity = qd_var(g, QD_VELOCITY, slopes.at[i].index), slope = qd_abs(g, slopes.at[i].value);
    all = qd_add(g, all, slope);
    speed = qd_add(g, speed, qd_abs(g, velocity));
    if (b->model->coords.at[slopes.at[i].index].velocity.guess)
      idle = qd_add(g, idle, qd_mul(g, slope, qd_binary(g, QD_OP_EQUAL, velocity, QD_ZERO)));
  }
  if (idle == QD_ZERO) return;
  qd_expr is_taut = qd_binary(g, QD_OP_AT_MOST, gap, qd_mul(g, share, qd_scalar_or(item, LENGTH, QD_ZERO)));
  qd_expr strays = qd_binary(g, QD_OP_LESS, qd_mul(g, share, qd_mul(g, all, speed)), qd_abs(g, rate));
  qd_expr holds = qd_binary(g, QD_OP_AND, qd_binary(g, QD_OP_LESS, qd_mul(g, share, all), idle), strays);
  holds = qd_binary(g, QD_OP_AND, holds, qd_binary(g, QD_OP_LESS, QD_ZERO, speed));
  if (qd_given(item, LENGTH)) holds = qd_binary(g, QD_OP_AND, holds, is_taut);
  const char *text = qd_format(
      b->model->arena, "%s snaps or goes slack at the start, since the velocities that are left out are 0",
      qd_mention(b, item));
  QD_PUSH(
      b->model->arena, b->model->start_warnings,
      (qd_limit){
          QD_LIMIT_WARNING, holds, .span = item->statement->span, .text = text,
          .hint =
              "a cord does not set start velocities: give all of them, with 0 for what is to start at rest"});
}

// The runs share what `length` has over the path.
static bool add_runs(qd_builder *b, qd_item *item, cord *own, qd_expr turns) {
  qd_graph *g = b->graph;
  int n_spans = own->stops.count - 1, n_runs = 0;
  for (int i = 0; i < n_spans; i++) n_runs += ends_run(item, own, i);
  qd_expr share = qd_ratio(g, qd_given(item, LENGTH), n_runs),
          restitution = qd_read_restitution(b, item, RESTITUTION);
  qd_expr length = qd_mul(g, share, qd_scalar_or(item, LENGTH, QD_ZERO)),
          path = qd_mul(g, share, path_length(g, own, turns));
  qd_expr stretch = QD_ZERO;
  for (int i = 0, first = 0; i < n_spans; i++) {
    stretch = qd_add(g, stretch, own->spans[i].stretch);
    if (!ends_run(item, own, i)) continue;
    if (!check_stretch(b, item, stretch, i, n_runs)) return false;
    qd_expr gap =
        qd_sub(g, qd_add(g, length, kept_from_start(b, item, first, qd_sub(g, stretch, path))), stretch);
    qd_value rate = qd_number(qd_time_derivative(g, gap), qd_metres_per_second);
    check_start_velocities(b, item, gap, rate.at[0]);
    QD_PUSH(b->model->row_arena, b->model->contacts,
            (qd_contact){item->part, b->model->rows.count, -1, restitution, .tally = item->index});
    for (qd_expr tension = qd_add_row(b, item, QD_ROW_CONTACT, gap, &rate); first <= i; first++) {
      own->tensions[first] = tension;
      own->spans[first].row = b->model->rows.count - 1;
    }
    stretch = QD_ZERO;
  }
  return true;
}

// ---- Slipping ----

// Euler's law, T2/T1 <= exp(mu a), is |T2 - T1| <= tanh(mu a/2) (T1 + T2). The contact's force is the mean of
// the tensions at the first pulley, so that its friction has that load; at the others, the load is solved
// for.
static bool add_friction(qd_builder *b, qd_item *item, cord *own, int stop, qd_expr turns) {
  qd_graph *g = b->graph;
  int n_spans = own->stops.count - 1;
  qd_contact *contact = &b->model->contacts.at[item->index];
  bool is_first = contact->friction < 0;
  qd_expr before = is_first ? qd_ratio(g, -1, 2) : QD_ZERO, after = qd_add(g, before, QD_ONE),
          passed = QD_ZERO;
  for (int i = 0; i < n_spans; i++)
    passed = qd_add(g, passed, qd_mul(g, i < stop ? before : after, own->spans[i].stretch));
  qd_value slip = qd_number(qd_time_derivative(g, passed), qd_metres_per_second);
  int index = qd_add_friction(b, item, &slip);
  qd_expr force = qd_friction_force(b, index).at[0];
  for (int i = 0; i < n_spans; i++)
    own->tensions[i] = qd_sub(g, own->tensions[i], qd_mul(g, i < stop ? before : after, force));
  if (!qd_set_coefficients(b, item, index, MU, qd_pure)) return false;
  qd_friction *friction = &b->model->frictions.at[index];
  qd_expr half_arc = qd_half(g, qd_add(g, own->stops.at[stop].arc, turns)), two = qd_int(g, 2);
  friction->mu = qd_mul(g, two, qd_unary(g, QD_OP_TANH, qd_mul(g, friction->mu, half_arc)));
  friction->mu_s = qd_mul(g, two, qd_unary(g, QD_OP_TANH, qd_mul(g, friction->mu_s, half_arc)));
  friction->load = is_first ? qd_var(g, QD_FORCE, contact->row)
                            : qd_half(g, qd_add(g, own->tensions[stop - 1], own->tensions[stop]));
  if (is_first) {
    friction->contact = item->index;
    contact->friction = index;
  }
  own->is_stuck = is_first ? qd_var(g, QD_STUCK, index)
                           : qd_binary(g, QD_OP_AND, own->is_stuck, qd_var(g, QD_STUCK, index));
  return true;
}

static bool define_cord(qd_builder *b, qd_item *item) {
  qd_graph *g = b->graph;
  cord *own = item->own = QD_NEW(b->arena, cord, 1);
  if (!read_stops(b, item, own) || (qd_given(item, MU_S) && !qd_needs(b, item, MU, "with `mu_s`")))
    return false;
  int count = own->stops.count;
  bool has_pulleys = false;
  for (int i = 0; i < count; i++) has_pulleys |= own->stops.at[i].is_pulley;
  if (!has_pulleys && (!qd_excludes(b, item, MU, "without a pulley: an eyelet is smooth") ||
                       !qd_excludes(b, item, TURNS, "without a pulley")))
    return false;
  qd_forbid_negative(b, item, TURNS);
  qd_expr turns = qd_mul(g, qd_scalar_or(item, TURNS, QD_ZERO), qd_mul(g, qd_int(g, 2), qd_pi(g)));
  own->spans = QD_NEW(b->arena, qd_reach, count);
  own->tensions = QD_NEW(b->model->arena, qd_expr, count);
  item->index = b->model->contacts.count;
  if (!qd_lay_cord(b, item, own->stops.at, count, turns, own->spans) || !add_runs(b, item, own, turns))
    return false;
  own->end = b->model->contacts.count;
  bool is_smooth = qd_scalar_or(item, MU, QD_ZERO) == QD_ZERO && qd_scalar_or(item, MU_S, QD_ZERO) == QD_ZERO;
  own->is_stuck = qd_given(item, MU) ? QD_ZERO : QD_ONE;
  for (int i = 0; i < count && !is_smooth; i++)
    if (own->stops.at[i].is_pulley && !add_friction(b, item, own, i, turns)) return false;
  for (int i = 0; i + 1 < count; i++)
    QD_PUSH(b->model->arena, b->model->strands,
            (qd_strand){item->part,
                        own->spans[i].row,
                        own->spans[i].from,
                        own->spans[i].to,
                        own->tensions[i],
                        {own->stops.at[i].part, own->stops.at[i + 1].part},
                        own->stops.at[i + 1].sense});
  return true;
}

// ---- Results ----

static qd_value tension_of_span(qd_builder *b, const qd_call *call) {
  const cord *own = call->owner->own;
  int span = 0, count = own->stops.count - 1;
  if (!qd_whole_number(b, call->arguments, "span", &span)) return QD_FAULT;
  if (span >= 1 && span <= count) return qd_number(own->tensions[span - 1], qd_newtons);
  qd_complain(b->problems, call->arguments->span, "`%s` has %d span%s, counted from 1", call->owner->name,
              count, count == 1 ? "" : "s");
  return QD_FAULT;
}

static qd_value tension(qd_builder *b, qd_item *item, qd_span span) {
  static const qd_builtin function = {"tension", tension_of_span, 1, 1, QD_SCALAR, 0};
  (void)b, (void)span;
  qd_value first = qd_number(((const cord *)item->own)->tensions[0], qd_newtons);
  first.owner = item;
  first.builtin = &function;
  return first;
}

static qd_value taut(qd_builder *b, qd_item *item, qd_span span) {
  (void)span;
  qd_expr all = qd_var(b->graph, QD_CLOSED, item->index);
  for (int i = item->index + 1; i < ((const cord *)item->own)->end; i++)
    all = qd_binary(b->graph, QD_OP_AND, all, qd_var(b->graph, QD_CLOSED, i));
  return qd_condition(all);
}

static qd_value stuck(qd_builder *b, qd_item *item, qd_span span) {
  (void)b, (void)span;
  return qd_condition(((const cord *)item->own)->is_stuck);
}

static const qd_member members[] = {
    {"tension", 1, tension}, {"taut", 1, taut}, {"stuck", 1, stuck}, QD_WORK_MEMBERS, {0}};

const qd_rules qd_cord_rules = {QD_KEYS(keys), QD_IS_PART(QD_PART_CONTACT), .members = members,
                                .bind = bind_stops, .stages = {define_cord}};
