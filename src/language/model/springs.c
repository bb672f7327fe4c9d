// Springs and dampers.
#include "language/model/builder.h"

enum { STRETCH, FROM, TO }; // the first keys of both

// On a line the ends keep the order that they start in, so that the distance is smooth where they meet.
static qd_expr distance(qd_builder *b, qd_vector from, qd_vector to) {
  qd_vector span = qd_difference(b->graph, to, from);
  if (span.size > 1) return qd_length(b->graph, span);
  double start = 0;
  bool is_reversed =
      qd_known_value(b, qd_at_start(b, span.at[0]), &start) && qd_start_value(b, span.at[0]) < 0;
  return is_reversed ? qd_neg(b->graph, span.at[0]) : span.at[0];
}

// The stretch as it is given, or else the distance between the ends.
static bool measure_stretch(qd_builder *b, qd_item *item) {
  qd_part *part = qd_part_of(b, item);
  if (qd_given(item, STRETCH)) {
    part->stretch = qd_get(item, STRETCH)->at[0];
    item->motion = qd_get(item, STRETCH)->measure;
    if (!qd_excludes(b, item, FROM, "beside `stretch`") || !qd_excludes(b, item, TO, "beside `stretch`"))
      return false;
  } else {
    if (!qd_given(item, FROM) && !qd_given(item, TO))
      return qd_needs(b, item, STRETCH, "or else `from` and `to`");
    if (!qd_needs(b, item, FROM, "with `to`") || !qd_needs(b, item, TO, "with `from`")) return false;
    if (!qd_match_values(b, qd_get(item, FROM), qd_get(item, TO), "join")) return false;
    part->from = qd_vector_of(qd_get(item, FROM));
    part->to = qd_vector_of(qd_get(item, TO));
    part->stretch = distance(b, part->from, part->to);
    item->motion = qd_get(item, TO)->measure;
  }
  item->force = qd_measure_div(qd_joules, item->motion);
  return true;
}

static qd_vector stretch_rate(qd_builder *b, const qd_item *item) {
  qd_span span = qd_get(item, qd_given(item, STRETCH) ? STRETCH : TO)->span;
  return qd_rate_of(b, qd_single(qd_part_of(b, item)->stretch), span);
}

// `.force` is the tension, which pulls against the stretch.
static void add_tension(qd_builder *b, const qd_item *item, qd_expr tension, qd_vector relative) {
  qd_add_force(b, item, qd_single(qd_neg(b->graph, tension)), stretch_rate(b, item), relative);
  qd_part_of(b, item)->force = qd_single(tension);
}

static qd_value stretch(qd_builder *b, qd_item *item, qd_span span) {
  (void)span;
  return qd_number(qd_part_of(b, item)->stretch, item->motion);
}

// ---- Springs ----

enum { LENGTH = TO + 1, K, K3, ELASTIC_LIMIT };

static const qd_key spring_keys[] = {
    {"stretch", "stretch", QD_SCALAR, .uses = QD_PLACES},
    {"from", "end", QD_POINT | QD_NUMBER, .uses = QD_PLACES},
    {"to", "end", QD_POINT | QD_NUMBER, .uses = QD_PLACES},
    {"length", "natural length", QD_SCALAR, .uses = QD_PLACES},
    {"k", "stiffness", QD_SCALAR, QD_LAWS, .stage = 1},
    {"k3", "cubic stiffness", QD_SCALAR, QD_LAWS, .stage = 1},
    {"elastic_limit", "elastic limit", QD_SCALAR, QD_LAWS, .stage = 1},
};

static bool measure_spring(qd_builder *b, qd_item *item) {
  if (!measure_stretch(b, item)) return false;
  if (qd_given(item, STRETCH))
    return qd_excludes(b, item, LENGTH, "beside `stretch`, which is measured from it");
  if (!qd_needs(b, item, LENGTH, "with `from` and `to`: its natural length, which may be 0")) return false;
  qd_forbid_negative(b, item, LENGTH);
  qd_part *part = qd_part_of(b, item);
  part->stretch = qd_sub(b->graph, part->stretch, qd_get(item, LENGTH)->at[0]);
  return qd_key_measures(b, item, LENGTH, item->motion);
}

static bool check_stiffness(qd_builder *b, const qd_item *item) {
  if (!qd_given(item, K3) && !qd_needs(b, item, K, "")) return false;
  qd_measure stiffness = qd_measure_div(item->force, item->motion);
  bool sound = qd_key_measures(b, item, K, stiffness);
  sound &=
      qd_key_measures(b, item, K3, qd_measure_div(stiffness, qd_measure_mul(item->motion, item->motion)));
  return qd_key_measures(b, item, ELASTIC_LIMIT, item->motion) && sound;
}

// The potential k e^2/2 has the slope k e only while k stays the same as the spring moves.
static bool changes_with_motion(qd_graph *g, qd_expr k) {
  return qd_has(g, k, QD_SPEEDS) || qd_has(g, qd_time_derivative(g, k), QD_SPEEDS);
}

static bool define_spring(qd_builder *b, qd_item *item) {
  if (!check_stiffness(b, item)) return false;
  qd_graph *g = b->graph;
  qd_expr k = qd_scalar_or(item, K, QD_ZERO), k3 = qd_scalar_or(item, K3, QD_ZERO);
  qd_expr e = qd_part_of(b, item)->stretch, square = qd_mul(g, e, e);
  qd_expr tension = qd_mul(g, qd_add(g, k, qd_mul(g, k3, square)), e);
  if (changes_with_motion(g, k) || changes_with_motion(g, k3)) {
    add_tension(b, item, tension, QD_SUPPLIES);
  } else {
    item->energy = qd_half(g, qd_mul(g, k, square));
    if (k3 != QD_ZERO)
      item->energy =
          qd_add(g, item->energy, qd_div(g, qd_mul(g, k3, qd_mul(g, square, square)), qd_int(g, 4)));
    qd_add_term(b, item, QD_TERM_POTENTIAL, item->energy);
    qd_part_of(b, item)->force = qd_single(tension);
  }
  const qd_value *limit = qd_get(item, ELASTIC_LIMIT);
  if (limit)
    qd_watch(b, (qd_limit){QD_LIMIT_WARNING, qd_abs(g, e), limit->at[0], .span = limit->span},
             "%s passes its elastic limit", qd_mention(b, item));
  return true;
}

static const qd_member spring_members[] = {{"force", 2, qd_force_result},
                                           {"stretch", 1, stretch},
                                           {"energy", 2, qd_energy_result},
                                           QD_WORK_MEMBERS,
                                           {0}};

const qd_rules qd_spring_rules = {
    QD_KEYS(spring_keys),
    QD_IS_PART(QD_PART_SPRING),
    .members = spring_members,
    .stages = {measure_spring, define_spring},
};

// ---- Dampers ----

enum { C = TO + 1 };

static const qd_key damper_keys[] = {
    {"stretch", "stretch", QD_SCALAR, .uses = QD_PLACES},
    {"from", "end", QD_POINT | QD_NUMBER, .uses = QD_PLACES},
    {"to", "end", QD_POINT | QD_NUMBER, .uses = QD_PLACES},
    {"c", "damping coefficient", QD_SCALAR, QD_LAWS, .stage = 1, .required = true},
};

static bool define_damper(qd_builder *b, qd_item *item) {
  qd_vector rate = stretch_rate(b, item);
  add_tension(b, item, qd_mul(b->graph, qd_get(item, C)->at[0], rate.at[0]), rate);
  return qd_key_measures(b, item, C, qd_measure_div(item->force, qd_measure_div(item->motion, qd_seconds)));
}

static const qd_member damper_members[] = {
    {"force", 2, qd_force_result}, {"stretch", 1, stretch}, QD_WORK_MEMBERS, {0}};

const qd_rules qd_damper_rules = {
    QD_KEYS(damper_keys),
    QD_IS_PART(QD_PART_DAMPER),
    .members = damper_members,
    .stages = {measure_stretch, define_damper},
};
