// Contacts: a gap that cannot close further, with impacts and friction.
#include "language/model/builder.h"

enum { GAP, RESTITUTION, SLIP, MU, MU_S };

static const qd_key keys[] = {
    {"gap", "gap", QD_SCALAR, QD_PLACES, .required = true},
    {"restitution", "restitution", QD_SCALAR, QD_LAWS, &qd_pure, .stage = 1},
    {"slip", "slip", QD_QUANTITY, .uses = QD_MOTION},
    {"mu", "friction coefficient", QD_SCALAR, QD_LAWS, .stage = 1},
    {"mu_s", "static coefficient", QD_SCALAR, QD_LAWS, .stage = 1},
};

static qd_contact *contact_of(const qd_builder *b, const qd_item *item) {
  return &b->model->contacts.at[item->index];
}

static qd_measure friction_measure(const qd_item *item) {
  return qd_measure_div(qd_watts, qd_get(item, SLIP)->measure);
}

static void number_contact(qd_builder *b, qd_item *item) {
  item->index = b->model->contacts.count;
  QD_PUSH(b->model->row_arena, b->model->contacts,
          (qd_contact){.part = item->part, .friction = -1, .tally = item->index});
}

static bool check_gap(qd_builder *b, const qd_value *gap) {
  if (gap->type == QD_CONDITION) {
    if (qd_complain(b->problems, gap->span, "a gap is a distance that stays 0 or more, not a condition"))
      qd_suggest(b->problems, "for a >= b, write `gap = a - b`");
    return false;
  }
  if (qd_has(b->graph, gap->at[0], QD_BIT(QD_COORD))) return true;
  qd_complain(b->problems, gap->span, "this gap involves no coordinate");
  return false;
}

static bool define_gap(qd_builder *b, qd_item *item) {
  const qd_value *gap = qd_get(item, GAP);
  if (!check_gap(b, gap)) return false;
  contact_of(b, item)->row = b->model->rows.count;
  qd_value rate = qd_rate_value(b, gap);
  qd_expr normal = qd_add_row(b, item, QD_ROW_CONTACT, gap->at[0], &rate);
  qd_part_of(b, item)->force = qd_single(normal);
  item->force = qd_measure_div(qd_joules, gap->measure);
  if (!qd_given(item, SLIP) && !qd_given(item, MU) && !qd_given(item, MU_S)) return true;
  if (!qd_needs(b, item, SLIP, "for its friction: the velocity of sliding") ||
      !qd_needs(b, item, MU, "for its friction") || !qd_check_slip(b, qd_get(item, SLIP)))
    return false;
  int friction = qd_add_friction(b, item, qd_get(item, SLIP));
  b->model->frictions.at[friction].load = normal;
  b->model->frictions.at[friction].contact = item->index;
  contact_of(b, item)->friction = friction;
  return true;
}

qd_expr qd_read_restitution(qd_builder *b, const qd_item *item, int key) {
  if (!qd_given(item, key)) return QD_ZERO;
  const qd_value *restitution = qd_get(item, key);
  qd_forbid_negative(b, item, key);
  qd_watch(b, (qd_limit){QD_LIMIT_ERROR, restitution->at[0], QD_ONE, .span = restitution->span},
           "the restitution of %s is more than 1, so an impact would make energy", qd_mention(b, item));
  return restitution->at[0];
}

static bool define_coefficients(qd_builder *b, qd_item *item) {
  qd_contact *contact = contact_of(b, item);
  contact->restitution = qd_read_restitution(b, item, RESTITUTION);
  return contact->friction < 0 || qd_set_coefficients(b, item, contact->friction, MU,
                                                      qd_measure_div(friction_measure(item), item->force));
}

// ---- Results ----

static qd_value lacks_friction(qd_builder *b, const qd_item *item, qd_span span) {
  return qd_lacks(b, item, span, "friction: give it `slip` and `mu`");
}

static qd_value friction(qd_builder *b, qd_item *item, qd_span span) {
  int index = contact_of(b, item)->friction;
  return index < 0 ? lacks_friction(b, item, span)
                   : qd_quantity(qd_friction_force(b, index), friction_measure(item));
}

static qd_value stuck(qd_builder *b, qd_item *item, qd_span span) {
  int index = contact_of(b, item)->friction;
  return index < 0 ? lacks_friction(b, item, span) : qd_condition(qd_var(b->graph, QD_STUCK, index));
}

static qd_value gap(qd_builder *b, qd_item *item, qd_span span) {
  (void)span;
  return qd_number(b->model->rows.at[contact_of(b, item)->row].position, qd_get(item, GAP)->measure);
}

static qd_value closed(qd_builder *b, qd_item *item, qd_span span) {
  (void)span;
  return qd_condition(qd_var(b->graph, QD_CLOSED, item->index));
}

static qd_value impacts(qd_builder *b, qd_item *item, qd_span span) {
  (void)span;
  return qd_number(qd_var(b->graph, QD_IMPACTS, item->index), qd_pure);
}

static const qd_member members[] = {
    {"normal", 1, qd_force_result},
    {"friction", 1, friction},
    {"gap", 1, gap},
    {"closed", 0, closed},
    {"stuck", 1, stuck},
    {"impacts", 0, impacts},
    QD_WORK_MEMBERS,
    {0},
};

const qd_rules qd_contact_rules = {
    QD_KEYS(keys),        QD_IS_PART(QD_PART_CONTACT),
    .members = members,   .number = number_contact,
    .keeps_fields = true, .stages = {define_gap, define_coefficients},
};
