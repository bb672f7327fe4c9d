// Surfaces: lines in the plane, and planes in space.
#include "language/model/touch.h"

enum { THROUGH, NORMAL, VELOCITY, SPIN };

static const qd_measure angular_velocity = {.dim = {{0, 0, -QD_DIM_STEPS}}, .angle = 1};

static const qd_key keys[] = {
    {"through", "point of a surface", QD_POINT, QD_PLACES, &qd_metres, .required = true},
    {"normal", "normal", QD_VECTOR, QD_PLACES, .required = true},
    {"velocity", "velocity", QD_POINT, QD_MOTION, .measure = &qd_metres_per_second},
    {"spin", "spin", QD_SCALAR, QD_MOTION, .measure = &angular_velocity},
};

// It turns with its normal n at the rate n x n'.
static bool define_surface(qd_builder *b, qd_item *item) {
  qd_graph *g = b->graph;
  qd_value *through = qd_get(item, THROUGH), *normal = qd_get(item, NORMAL), *belt = qd_get(item, VELOCITY);
  if (!qd_check_size(b, through, normal->size, "point") ||
      (belt && !qd_check_size(b, belt, normal->size, "velocity")) ||
      (normal->size == 2 && !qd_excludes(b, item, SPIN, "in the plane")))
    return false;
  qd_value size = qd_number(qd_dot(g, normal->size, normal->at, normal->at), qd_pure);
  size.span = normal->span;
  qd_require_positive(b, &size, "the normal of this surface is zero");
  qd_solid *solid = item->own = QD_NEW(b->arena, qd_solid, 1);
  *solid = (qd_solid){item, QD_SOLID_SURFACE, qd_vector_of(through),
                      .normal = qd_direction(g, qd_vector_of(normal))};
  solid->velocity = qd_rate_of(b, solid->centre, through->span);
  if (belt) solid->velocity = qd_resultant(g, solid->velocity, qd_vector_of(belt));
  solid->omega = qd_cross(g, solid->normal, qd_rate_of(b, solid->normal, normal->span));
  if (qd_given(item, SPIN))
    solid->omega = qd_resultant(g, solid->omega, qd_scaled(g, qd_get(item, SPIN)->at[0], solid->normal));
  qd_part_of(b, item)->from = solid->centre;
  qd_part_of(b, item)->to = solid->normal;
  if (belt) qd_part_of(b, item)->belt = qd_vector_of(belt);
  return true;
}

const qd_rules qd_surface_rules = {QD_KEYS(keys), QD_IS_PART(QD_PART_SURFACE), .name_stages = 1,
                                   .stages = {define_surface}};

// A contact that names no part is for all pairs, or has a `gap` that the surface may only illustrate.
static bool may_use(const qd_item *contact, const qd_item *surface) {
  bool names_any = false;
  for (int key = 0; key < contact->rules->n_keys; key++) {
    const qd_value *value = contact->rules->keys[key].types & QD_PART ? qd_get(contact, key) : NULL;
    if (value && value->owner == surface) return true;
    names_any |= value && value->owner;
  }
  return !names_any;
}

void qd_check_surfaces(qd_builder *b) {
  QD_LIST(const qd_item *) contacts = {0};
  for (const qd_item *item = b->items; item; item = item->next)
    if (item->statement->word == QD_WORD_CONTACT) QD_PUSH(b->arena, contacts, item);
  for (const qd_item *item = b->items; item && b->model->bodies.count > 0; item = item->next) {
    bool is_unused = item->rules == &qd_surface_rules;
    for (int i = 0; i < contacts.count && is_unused; i++) is_unused = !may_use(contacts.at[i], item);
    if (is_unused && qd_caution(b->problems, item->statement->span,
                                "no contact uses this surface, so bodies pass through it"))
      qd_suggest(b->problems, "add `contact:` for a smooth one, or `contact: mu = 0.5` for a rough one");
  }
}
