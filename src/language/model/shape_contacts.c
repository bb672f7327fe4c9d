// Contacts between shapes, particles and surfaces: one primitive contact for each point at which they can
// touch.
#include "language/model/touch.h"

#include <math.h>
#include <string.h>

enum { ON, AGAINST, RESTITUTION, MU, MU_S };
enum { POINT_EFFORT = 20, N_DRAWS = 3 };
static const double rounding = 1e-10;  // of the sizes and places of a pair
static const double least_slip = 1e-6; // of the same, for a unit velocity

static const qd_uses undriven =
    QD_BIT(QD_PARAM) | QD_BIT(QD_COORD) | QD_BIT(QD_VELOCITY) | QD_SHIFTS | QD_HAS_KINK;

static const qd_key keys[] = {
    {"on", "side of a contact", QD_QUANTITY | QD_PART, .uses = QD_ANY_VAR},
    {"against", "side of a contact", QD_QUANTITY | QD_PART, .uses = QD_ANY_VAR},
    {"restitution", "restitution", QD_SCALAR, QD_LAWS, &qd_pure, .stage = 1},
    {"mu", "friction coefficient", QD_SCALAR, .uses = QD_LAWS},
    {"mu_s", "static coefficient", QD_SCALAR, .uses = QD_LAWS},
};

typedef struct {
  qd_item *awaited;          // the next item whose first stage the contact for all pairs needs
  int end;                   // of its contacts, which begin at the item's `index`
  bool is_rough, has_warned; // of an overlap
  qd_expr unknown;           // NaN
  qd_touches touches, held;  // of the pair at hand: the points that can part, and those that slide and cannot
  const qd_guided *guided;
  QD_LIST(const qd_solid *) sides; // two for each of its contacts
} points;

static points *points_of(const qd_item *item) { return item->own; }
static bool is_for_all_pairs(const qd_item *item) { return !qd_given(item, ON) && !qd_given(item, AGAINST); }

// ---- Lowering a point ----

// Its rows are NaN so far. `pair` is as in qd_row.
static qd_contact *add_point(qd_builder *b, qd_item *item, const qd_solid *const sides[2], int slip_size,
                             int pair) {
  qd_model *model = b->model;
  points *own = points_of(item);
  qd_vector unknown = {slip_size, {own->unknown, own->unknown, own->unknown}};
  qd_contact contact = {item->part, model->rows.count, -1,
                        QD_ZERO,    item->index,       .sides = {sides[0]->item->part, sides[1]->item->part}};
  for (int side = 0; side < 2; side++) QD_PUSH(b->arena, own->sides, sides[side]);
  qd_value rate = qd_number(own->unknown, qd_metres_per_second),
           slip = qd_quantity(unknown, qd_metres_per_second);
  qd_expr load = qd_add_row(b, item, QD_ROW_CONTACT, own->unknown, &rate);
  if (own->is_rough) {
    contact.friction = qd_add_friction(b, item, &slip);
    model->frictions.at[contact.friction].load = load;
    model->frictions.at[contact.friction].contact = model->contacts.count;
  }
  for (int row = contact.row; row < model->rows.count; row++) {
    model->rows.at[row].pair = pair;
    model->rows.at[row].is_undriven = sides[0]->body && sides[1]->body;
  }
  QD_PUSH(model->row_arena, model->contacts, contact);
  return &model->contacts.at[model->contacts.count - 1];
}

static void add_points(qd_builder *b, qd_item *item) {
  const qd_touches *touches = &points_of(item)->touches;
  int pair = b->model->contacts.count + 1, first = b->model->rows.count;
  for (const qd_touch *touch = touches->at; touch != touches->at + touches->count; touch++)
    qd_write_point(b->model, add_point(b, item, touch->sides, qd_slip_size(b->graph, touch->normal), pair),
                   touch);
  for (int row = first; row < b->model->rows.count; row++)
    b->model->rows.at[row].is_undriven &= !qd_has(b->graph, b->model->rows.at[row].rate, ~undriven);
}

// A solid, and its place among the model's balls or -1.
typedef struct {
  const qd_solid *solid;
  int ball;
} candidate;

static void defer_point(qd_builder *b, qd_item *item, candidate one, candidate other) {
  if (one.solid->kind > other.solid->kind) {
    defer_point(b, item, other, one);
    return;
  }
  const qd_solid *sides[] = {one.solid, other.solid};
  qd_contact *contact =
      add_point(b, item, sides, qd_slip_size(b->graph, one.solid->centre), b->model->contacts.count + 1);
  contact->normal.size = one.solid->centre.size;
  contact->is_deferred = true;
  contact->balls[0] = one.ball;
  contact->balls[1] = other.ball;
}

// ---- A pair ----

typedef struct {
  bool overlaps;
  bool crosses;   // and its gaps do not show that
  bool is_joined; // one point touches, however the two move
} start_of_pair;

static bool is_rod(const qd_solid *solid) { return solid->body && solid->body->shape.kind == QD_SHAPE_ROD; }

// Rods that meet end to end are hinged, if only by a constraint.
static bool meet_at_ends(qd_builder *b, const qd_touches *touches, double tolerance) {
  for (int i = 0; i < touches->count; i++)
    for (int k = 0; k < i; k++) {
      const qd_touch *one = &touches->at[i], *other = &touches->at[k];
      if (is_rod(one->sides[0]) && is_rod(one->sides[1]) &&
          qd_start_value(b, qd_length(b->graph, qd_difference(b->graph, one->point, other->point))) <=
              tolerance)
        return true;
    }
  return false;
}

static double scale_of(const qd_solid *one, const qd_solid *other) {
  double scale = one->size + other->size;
  for (int k = 0; k < 3; k++) scale += fabs(one->start[k]) + fabs(other->start[k]);
  return scale;
}

static bool start_near(const qd_solid *one, const qd_solid *other) {
  double apart = 0, reach = one->size + other->size + rounding * scale_of(one, other);
  for (int k = 0; k < 3; k++) apart += (one->start[k] - other->start[k]) * (one->start[k] - other->start[k]);
  return !one->body || !other->body || apart <= reach * reach;
}

// Leaves out the points whose gap no motion changes.
static start_of_pair examine(qd_builder *b, const qd_solid *one, const qd_solid *other, points *own) {
  qd_touches *touches = &own->touches;
  double scale = scale_of(one, other), tolerance = rounding * scale;
  bool is_near = start_near(one, other);
  own->held.count = 0;
  start_of_pair start = {.crosses = is_near && qd_start_crossed(b, one, other, tolerance),
                         .is_joined = is_near && meet_at_ends(b, touches, tolerance)};
  int kept = 0;
  for (int i = 0; i < touches->count; i++) {
    double gap = is_near ? qd_start_value(b, touches->at[i].gap) : INFINITY;
    bool stays = fabs(gap) <= tolerance;
    for (int draw = 1; draw < N_DRAWS && stays; draw++) {
      double moved = 0;
      qd_sample(b, &touches->at[i].gap, 1, draw, &moved);
      stays = fabs(moved) <= tolerance;
    }
    start.overlaps |= gap < -tolerance;
    start.is_joined |= stays;
    if (stays && qd_can_slip(b, &touches->at[i], least_slip * fmin(scale, 1)))
      QD_PUSH(b->arena, own->held, touches->at[i]);
    if (!stays && qd_has(b->graph, touches->at[i].gap, QD_BIT(QD_COORD)))
      touches->at[kept++] = touches->at[i];
  }
  touches->count = kept;
  return start;
}

static const char *describe(qd_builder *b, const qd_solid *solid) {
  qd_shape_kind shape = solid->body ? solid->body->shape.kind : QD_SHAPE_NONE;
  return qd_format(b->arena, "the %s %s",
                   shape ? qd_shape_name(shape) : qd_words[solid->item->statement->word],
                   qd_mention(b, solid->item));
}

// False after an error.
static bool list_pair(qd_builder *b, qd_item *item, const qd_solid *one, const qd_solid *other) {
  qd_touches *touches = &points_of(item)->touches;
  qd_span span = item->statement->span;
  touches->count = 0;
  if (one->centre.size != other->centre.size) {
    qd_complain(b->problems, span, "%s and %s are not both in the plane, or both in space", describe(b, one),
                describe(b, other));
    return false;
  }
  if (qd_list_touches(b, one, other, false, touches)) {
    qd_count_effort(b, (int64_t)POINT_EFFORT * touches->count, span);
    return true;
  }
  if (qd_complain(b->problems, span, "in space, %s cannot touch %s", describe(b, one), describe(b, other)))
    qd_suggest(
        b->problems,
        "there, any shape can touch a surface, and a sphere or a particle can touch a sphere or a box");
  return false;
}

static bool never_touch(const qd_solid *one, const qd_solid *other) {
  return one == other ||
         (one->kind == other->kind && (one->kind == QD_SOLID_PARTICLE || one->kind == QD_SOLID_SURFACE));
}

// Whether a contact has named the pair before.
static bool is_named(qd_builder *b, const qd_solid *one, const qd_solid *other, bool names_it) {
  uint32_t p = (uint32_t)one->item->part, q = (uint32_t)other->item->part;
  const uint32_t key[4] = {QD_ENTRY_PAIR, p < q ? p : q, p < q ? q : p};
  int index = 0;
  return names_it ? !qd_is_new_entry(b, key, 0, &index) : qd_map_get(&b->entries, key, sizeof key) != NULL;
}

static const qd_solid *side_of(qd_builder *b, const qd_item *item, int key) {
  const qd_value *value = qd_get(item, key);
  const qd_solid *solid = value->owner ? qd_solid_of(b, value->owner) : NULL;
  if (solid) return solid;
  if (qd_body_named(value) < 0)
    qd_complain(b->problems, value->span, "`%s` takes the name of a particle, a body or a surface",
                keys[key].name);
  else
    qd_complain(b->problems, value->span, "%s needs %s to touch anything", qd_mention(b, value->owner),
                value->size < 2 ? "an `at` in the plane or in space" : "a `shape`");
  return NULL;
}

// Or one is round, so that its angle is of no account.
static bool keep_their_angle(qd_graph *g, const qd_solid *one, const qd_solid *other) {
  if (one->kind <= QD_SOLID_ROUND || other->kind <= QD_SOLID_ROUND) return true;
  qd_vector spin = qd_difference(g, one->omega, other->omega);
  return qd_inner(g, spin, spin) == QD_ZERO;
}

static bool add_named_pair(qd_builder *b, qd_item *item) {
  if (!qd_needs(b, item, ON, "with `against`") || !qd_needs(b, item, AGAINST, "with `on`")) return false;
  const qd_solid *one = side_of(b, item, ON), *other = side_of(b, item, AGAINST);
  if (!one || !other) return false;
  points *own = points_of(item);
  const char *fault = never_touch(one, other)         ? "can never touch"
                      : is_named(b, one, other, true) ? "have a contact already"
                                                      : NULL;
  if (!fault && !list_pair(b, item, one, other)) return false;
  if (!fault) {
    start_of_pair start = examine(b, one, other, own);
    bool is_held = start.is_joined && (own->touches.count == 0 || keep_their_angle(b->graph, one, other));
    if (is_held && own->held.count > 0 && !start.overlaps)
      own->guided = qd_guide(b, item, one, other, &own->held, own->is_rough);
    if (own->guided) return true;
    fault = start.crosses && !start.overlaps                            ? "overlap at the start"
            : own->touches.count == 0 || is_held || own->held.count > 0 ? "cannot move towards each other"
                                                                        : NULL;
  }
  if (fault) {
    if (qd_complain(b->problems, item->statement->span, "%s cannot act: %s and %s %s", qd_mention(b, item),
                    describe(b, one), describe(b, other), fault) &&
        strstr(fault, "towards"))
      qd_suggest(b->problems, "a contact finds the normal force from a freedom across it, as in `coord p = "
                              "(0 m, 1 m)` and `at = p`");
    return false;
  }
  qd_part_of(b, item)->acts_on = one->item->part;
  add_points(b, item);
  return true;
}

// ---- All other pairs ----

static void warn_of_held(qd_builder *b, const qd_item *item, const qd_solid *one, const qd_solid *other) {
  if (qd_caution(
          b->problems, item->statement->span,
          "this contact leaves out the friction between %s and %s, whose coordinates keep them touching",
          describe(b, one), describe(b, other)))
    qd_suggest(b->problems, "give them a contact of their own, with `on` and `against`");
}

static qd_entries freedoms_of(qd_builder *b, const qd_solid *solid) {
  return qd_gradient(b->graph, b->arena, qd_inner(b->graph, solid->velocity, solid->velocity), QD_VELOCITY);
}

// Whether the two could be meant to overlap, as links that are hinged do. They cannot if one is free to go
// anywhere without the other, and no constraint could tie them.
static bool may_be_linked(qd_builder *b, const qd_solid *one, const qd_solid *other) {
  for (const qd_item *item = b->items; item; item = item->next)
    if (item->rules == &qd_constraint_rules) return true;
  qd_entries own = freedoms_of(b, one), others = freedoms_of(b, other);
  for (int i = 0; i < own.count; i++)
    for (int k = 0; k < others.count; k++)
      if (own.at[i].index == others.at[k].index) return true;
  return own.count < one->centre.size && others.count < other->centre.size;
}

static void warn_of_overlap(qd_builder *b, const qd_item *item, const qd_solid *one, const qd_solid *other) {
  if (qd_caution(b->problems, item->statement->span,
                 "this contact lets %s and %s pass through each other, because they overlap at the start",
                 describe(b, one), describe(b, other)))
    qd_suggest(b->problems, "start them apart, or just touching");
}

// Each pair's formulas would otherwise be built twice, with the shifts and then without.
static const qd_solid *set_shifts_apart(qd_builder *b, const qd_solid *whole) {
  if (!whole->body) return whole;
  qd_solid *solid = QD_NEW(b->arena, qd_solid, 1);
  *solid = *whole;
  qd_set_zero(b->graph, solid->centre.at, solid->centre.size, QD_SHIFTS);
  qd_set_zero(b->graph, solid->velocity.at, solid->velocity.size, QD_SHIFTS);
  solid->shift = qd_difference(b->graph, whole->centre, solid->centre);
  solid->shift_rate = qd_difference(b->graph, whole->velocity, solid->velocity);
  return solid;
}

// False after an error.
static bool add_other_pair(qd_builder *b, qd_item *item, candidate first, candidate second) {
  const qd_solid *one = first.solid, *other = second.solid;
  points *own = points_of(item);
  bool are_balls = first.ball >= 0 && second.ball >= 0 && one->centre.size == other->centre.size;
  if (are_balls && !start_near(one, other)) {
    qd_count_effort(b, POINT_EFFORT, item->statement->span);
    defer_point(b, item, first, second);
    return true;
  }
  if (!list_pair(b, item, one, other)) return false;
  start_of_pair start = examine(b, one, other, own);
  if (own->held.count > 0 && own->is_rough && !start.overlaps) warn_of_held(b, item, one, other);
  if ((start.overlaps || start.crosses) && !own->has_warned && !may_be_linked(b, one, other)) {
    warn_of_overlap(b, item, one, other);
    own->has_warned = true;
  }
  if (start.overlaps || start.crosses || (start.is_joined && one->body && other->body)) return true;
  if (are_balls)
    defer_point(b, item, first, second);
  else
    add_points(b, item);
  return true;
}

static bool add_other_pairs(qd_builder *b, qd_item *item) {
  qd_claim_only(b, &b->all_pairs, item);
  QD_LIST(candidate) candidates = {0};
  bool *is_taken = QD_NEW(b->arena, bool, b->model->coords.count), has_pairs = false;
  for (qd_item *each = b->items; each; each = each->next) {
    const qd_solid *solid = each->stages_sound > 0 ? qd_solid_of(b, each) : NULL;
    if (solid) solid = set_shifts_apart(b, solid);
    if (solid) QD_PUSH(b->arena, candidates, (candidate){solid, qd_add_ball(b, solid, is_taken)});
  }
  // Neighbours are usually declared near each other, so in this order those that touch lie close in memory.
  for (int apart = 1; apart < candidates.count; apart++)
    for (int k = 0, i = apart; i < candidates.count; k++, i++) {
      const qd_solid *one = candidates.at[k].solid, *other = candidates.at[i].solid;
      qd_count_effort(b, 1, item->statement->span);
      if (never_touch(one, other)) continue;
      has_pairs = true;
      if (is_named(b, one, other, false) || (qd_is_fixed(b->graph, one) && qd_is_fixed(b->graph, other)))
        continue;
      if (!add_other_pair(b, item, candidates.at[k], candidates.at[i])) return false;
    }
  if (!has_pairs && b->problems->n_errors == 0 &&
      qd_complain(b->problems, item->statement->span, "this contact needs `gap`, or shapes that can touch"))
    qd_suggest(b->problems, "give bodies a `shape`, or add a `surface`");
  return has_pairs;
}

static void wait_for_solids(qd_builder *b, qd_item *item) {
  if (!item->own) {
    item->own = QD_NEW(b->arena, points, 1);
    points_of(item)->awaited = is_for_all_pairs(item) ? b->items : NULL;
  }
  for (int depth = b->tasks.count; points_of(item)->awaited && b->tasks.count == depth;) {
    qd_item *other = points_of(item)->awaited;
    points_of(item)->awaited = other->next;
    const qd_rules *rules = other->rules;
    bool is_needed = rules == &qd_particle_rules || rules == &qd_body_rules || rules == &qd_surface_rules;
    for (const qd_pair *pair = other->statement->pairs; pair && rules == item->rules; pair = pair->next)
      is_needed |= strcmp(pair->key, keys[ON].name) == 0;
    if (is_needed) qd_waits_for(b, other, 1, item->statement->span);
  }
}

// ---- The stages ----

static bool define_points(qd_builder *b, qd_item *item) {
  if (qd_given(item, MU_S) && !qd_needs(b, item, MU, "with `mu_s`")) return false;
  points *own = points_of(item);
  own->is_rough = qd_scalar_or(item, MU, QD_ZERO) != QD_ZERO || qd_scalar_or(item, MU_S, QD_ZERO) != QD_ZERO;
  own->unknown = qd_real(b->graph, NAN);
  int first = b->model->frictions.count;
  item->index = b->model->contacts.count;
  bool sound = is_for_all_pairs(item) ? add_other_pairs(b, item) : add_named_pair(b, item);
  own->end = b->model->contacts.count;
  qd_friction *frictions = b->model->frictions.at;
  if (!sound || first == b->model->frictions.count) return sound;
  sound = qd_set_coefficients(b, item, first, MU, qd_pure);
  for (int i = first + 1; i < b->model->frictions.count; i++) {
    frictions[i].mu = frictions[first].mu;
    frictions[i].mu_s = frictions[first].mu_s;
  }
  return sound;
}

static bool define_restitution(qd_builder *b, qd_item *item) {
  qd_expr restitution = qd_read_restitution(b, item, RESTITUTION);
  for (int i = item->index; i < points_of(item)->end; i++) b->model->contacts.at[i].restitution = restitution;
  return true;
}

// ---- Results ----

static qd_value sum_of_forces(qd_builder *b, const qd_item *item, qd_span span, bool with_normals) {
  qd_graph *g = b->graph;
  if (is_for_all_pairs(item)) return qd_lacks(b, item, span, "such force, as it has no `on`");
  const qd_guided *guided = points_of(item)->guided;
  if (guided) {
    qd_vector normal = qd_scaled(g, with_normals ? guided->normal_force : QD_ZERO, guided->normal);
    return qd_quantity(qd_resultant(g, normal, guided->friction), qd_newtons);
  }
  qd_vector sum = qd_zero_vector(b->model->contacts.at[item->index].normal.size);
  for (int i = item->index; i < points_of(item)->end; i++) {
    const qd_contact *contact = &b->model->contacts.at[i];
    qd_vector force = qd_contact_force(b->model, contact, with_normals);
    sum = (contact->sides[0] == qd_part_of(b, item)->acts_on ? qd_resultant : qd_difference)(g, sum, force);
  }
  return qd_quantity(sum, qd_newtons);
}

static qd_value force(qd_builder *b, qd_item *item, qd_span span) {
  return sum_of_forces(b, item, span, true);
}
static qd_value friction(qd_builder *b, qd_item *item, qd_span span) {
  return sum_of_forces(b, item, span, false);
}

static qd_value normal(qd_builder *b, qd_item *item, qd_span span) {
  (void)span;
  qd_expr sum = points_of(item)->guided ? points_of(item)->guided->normal_force : QD_ZERO;
  for (int i = item->index; i < points_of(item)->end; i++)
    sum = qd_add(b->graph, sum, qd_var(b->graph, QD_FORCE, b->model->contacts.at[i].row));
  return qd_number(sum, qd_newtons);
}

static qd_value gap(qd_builder *b, qd_item *item, qd_span span) {
  if (points_of(item)->guided) return qd_number(QD_ZERO, qd_metres);
  qd_exprs gaps = {0};
  qd_touches touches = {0};
  if (is_for_all_pairs(item))
    for (int i = item->index; i < points_of(item)->end; i++) {
      const qd_contact *contact = &b->model->contacts.at[i];
      const qd_solid **sides = points_of(item)->sides.at + 2 * (i - item->index);
      qd_touch touch = {.gap = b->model->rows.at[contact->row].position, .normal = contact->normal};
      if (contact->is_deferred) touch = qd_touch_of_rounds(b->graph, sides[0], sides[1]);
      QD_PUSH(b->arena, gaps,
              qd_with_shifts(b->graph, touch.gap, touch.normal, sides[0]->shift, sides[1]->shift));
    }
  else
    qd_list_touches(b, side_of(b, item, ON), side_of(b, item, AGAINST), true, &touches);
  for (int i = 0; i < touches.count; i++) QD_PUSH(b->arena, gaps, touches.at[i].gap);
  if (gaps.count == 0) return qd_lacks(b, item, span, "gap, as no pair is left to it");
  for (int i = 1; i < gaps.count; i++) gaps.at[0] = qd_binary(b->graph, QD_OP_MIN, gaps.at[0], gaps.at[i]);
  return qd_number(gaps.at[0], qd_metres);
}

// Whether any point is closed, or is closed and `slips`.
static qd_expr any_point(qd_builder *b, const qd_item *item, bool slips) {
  qd_graph *g = b->graph;
  qd_expr any = QD_ZERO;
  for (int i = item->index; i < points_of(item)->end; i++) {
    qd_expr holds = qd_var(g, QD_CLOSED, i);
    if (slips)
      holds = qd_binary(g, QD_OP_AND, holds,
                        qd_unary(g, QD_OP_NOT, qd_var(g, QD_STUCK, b->model->contacts.at[i].friction)));
    any = any == QD_ZERO ? holds : qd_binary(g, QD_OP_OR, any, holds);
  }
  return any;
}

static qd_value closed(qd_builder *b, qd_item *item, qd_span span) {
  (void)span;
  const qd_guided *guided = points_of(item)->guided;
  if (!guided) return qd_condition(any_point(b, item, false));
  return qd_condition(
      qd_unary(b->graph, QD_OP_NOT, qd_binary(b->graph, QD_OP_LESS, guided->normal_force, QD_ZERO)));
}

static qd_value stuck(qd_builder *b, qd_item *item, qd_span span) {
  (void)span;
  qd_graph *g = b->graph;
  if (!points_of(item)->is_rough) return qd_condition(QD_ZERO);
  qd_expr is_rough = qd_binary(g, QD_OP_LESS, QD_ZERO, qd_get(item, qd_given(item, MU_S) ? MU_S : MU)->at[0]);
  const qd_guided *guided = points_of(item)->guided;
  qd_expr holds = guided ? qd_var(g, QD_STUCK, guided->friction_index)
                         : qd_binary(g, QD_OP_AND, any_point(b, item, false),
                                     qd_unary(g, QD_OP_NOT, any_point(b, item, true)));
  return qd_condition(is_rough == QD_ONE ? holds : qd_binary(g, QD_OP_AND, is_rough, holds));
}

static qd_value impacts(qd_builder *b, qd_item *item, qd_span span) {
  (void)span;
  return qd_number(points_of(item)->end > item->index ? qd_var(b->graph, QD_IMPACTS, item->index) : QD_ZERO,
                   qd_pure);
}

static const qd_member members[] = {
    {"force", 1, force},     {"normal", 1, normal}, {"friction", 1, friction},
    {"gap", 1, gap},         {"closed", 1, closed}, {"stuck", 1, stuck},
    {"impacts", 1, impacts}, QD_WORK_MEMBERS,       {0},
};

const qd_rules qd_shape_contact_rules = {
    QD_KEYS(keys),           QD_IS_PART(QD_PART_CONTACT), .members = members,
    .wait = wait_for_solids, .keeps_fields = true,        .stages = {define_points, define_restitution},
};
