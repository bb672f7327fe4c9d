// A body that its coordinates keep on another has no gap to open. The normal force is then its reaction along
// the normal, and the contact is a friction with that load.
#include "language/model/touch.h"

#include <math.h>

static const double parallel = 1e-9;
static const double slight_pull = 1e-6; // of the weight and the reaction
static const double slight_gap = 1e-7;  // of the terms behind it
static const char free_it[] =
    "to let it leave, free it across the contact, as in `coord p = (0 m, 1 m)` and `at = p`";

static qd_vector normal_towards(qd_graph *g, const qd_touch *touch, const qd_solid *side) {
  return touch->sides[0] == side ? touch->normal : qd_scaled(g, qd_int(g, -1), touch->normal);
}

// Whether all the points have one normal and one slip.
static bool act_as_one(qd_builder *b, const qd_touches *touches, const qd_solid *side) {
  qd_graph *g = b->graph;
  qd_vector first = normal_towards(g, touches->at, side);
  for (int i = 1; i < touches->count; i++) {
    qd_vector misfit = qd_difference(g, first, normal_towards(g, &touches->at[i], side));
    if (!(qd_start_value(b, qd_length(g, misfit)) < parallel)) return false;
  }
  qd_vector spin = qd_difference(g, touches->at->sides[0]->omega, touches->at->sides[1]->omega);
  return touches->count == 1 || spin.size == 1 || qd_inner(g, spin, spin) == QD_ZERO;
}

// A base that moves bears the force only if the rider's position is written through its name.
static bool is_borne(qd_builder *b, const qd_solid *rider, const qd_solid *base) {
  if (!rider->body) return false;
  if (qd_is_fixed(b->graph, base)) return true;
  qd_entries shifts = qd_gradient(b->graph, b->arena, rider->centre.at[0], QD_SHIFT);
  for (int i = 0; i < shifts.count && base->body; i++)
    if (shifts.at[i].index == 3 * base->item->index) return true;
  return false;
}

// The last coordinate that moves the rider over its base, or else turns it.
static int guide_of(qd_builder *b, const qd_solid *rider, const qd_solid *base, qd_vector slip) {
  qd_graph *g = b->graph;
  qd_vector rates[] = {qd_difference(g, rider->velocity, base->velocity), slip};
  for (int k = 0; k < QD_COUNT(rates); k++) {
    qd_entries slopes = qd_gradient(g, b->arena, qd_inner(g, rates[k], rates[k]), QD_VELOCITY);
    if (slopes.count > 0) return slopes.at[slopes.count - 1].index;
  }
  return -1;
}

static void add_friction(qd_builder *b, qd_item *item, const qd_touch *touch, const qd_solid *rider,
                         const qd_solid *on, qd_guided *guided) {
  qd_graph *g = b->graph;
  qd_vector tangents[3], slip = qd_slip_at(g, touch, tangents);
  qd_value rate = qd_quantity(slip, qd_metres_per_second);
  guided->friction_index = qd_add_friction(b, item, &rate);
  qd_friction *friction = &b->model->frictions.at[guided->friction_index];
  friction->load = guided->normal_force;
  friction->load_worked_out = true;
  friction->body = rider->item->index;
  friction->along = guide_of(b, rider, touch->sides[touch->sides[0] == rider], slip);
  qd_vector force = qd_part_of(b, item)->force = qd_friction_force(b, guided->friction_index);
  for (int k = 0; k < force.size; k++)
    guided->friction = (touch->sides[0] == on ? qd_resultant : qd_difference)(
        g, guided->friction, qd_scaled(g, force.at[k], tangents[k]));
}

static void watch_pull(qd_builder *b, const qd_item *item, const qd_solid *rider, qd_vector reaction,
                       qd_expr normal_force) {
  qd_graph *g = b->graph;
  qd_expr size = qd_length(g, reaction);
  if (b->model->gravity.size > 0)
    size = qd_add(g, size, qd_mul(g, rider->body->mass, qd_length(g, b->model->gravity)));
  qd_limit limit = {QD_LIMIT_WARNING, qd_neg(g, normal_force), qd_mul(g, qd_real(g, slight_pull), size),
                    item->statement->span, .hint = free_it};
  qd_watch(b, limit, "%s pulls: the coordinates of %s hold it on, where it would lift off",
           qd_mention(b, item), qd_mention(b, rider->item));
}

// That the coordinates keep the pair touching has been seen only near the start, and not past an edge or a
// bump.
static void watch_gap(qd_builder *b, const qd_item *item, const qd_touches *touches) {
  qd_graph *g = b->graph;
  const qd_solid *const *sides = touches->at->sides;
  qd_expr least = qd_abs(g, touches->at->gap), sizes = QD_ZERO;
  for (int i = 1; i < touches->count; i++)
    least = qd_binary(g, QD_OP_MIN, least, qd_abs(g, touches->at[i].gap));
  qd_set_zero(g, &least, 1, QD_SHIFTS);
  qd_term_size(g, &touches->at->gap, 1, &sizes);
  qd_limit limit = {QD_LIMIT_WARNING, least, qd_mul(g, qd_real(g, slight_gap), sizes), item->statement->span,
                    .hint = free_it};
  qd_watch(b, limit, "%s goes on acting where the coordinates no longer keep %s and %s touching",
           qd_mention(b, item), qd_mention(b, sides[0]->item), qd_mention(b, sides[1]->item));
}

const qd_guided *qd_guide(qd_builder *b, qd_item *item, const qd_solid *on, const qd_solid *against,
                          const qd_touches *touches, bool is_rough) {
  qd_graph *g = b->graph;
  const qd_solid *rider = !qd_is_fixed(g, on) && is_borne(b, on, against) ? on
                          : is_borne(b, against, on)                      ? against
                                                                          : NULL;
  int unused = 0;
  if (!rider || !act_as_one(b, touches, on) ||
      !qd_is_new_entry(b, (uint32_t[4]){QD_ENTRY_GUIDED, (uint32_t)rider->item->index}, 0, &unused))
    return NULL;
  int size = rider->centre.size;
  qd_vector reaction =
      qd_result_vector(b, QD_RESULT_REACTION, rider->item->index, size, item->statement->span);
  qd_guided *guided = QD_NEW(b->arena, qd_guided, 1);
  *guided = (qd_guided){qd_inner(g, normal_towards(g, touches->at, rider), reaction),
                        normal_towards(g, touches->at, on), qd_zero_vector(size), -1};
  qd_part *part = qd_part_of(b, item);
  part->kind = QD_PART_FRICTION;
  part->body = rider->item->index;
  part->from = rider->centre;
  part->load = guided->normal_force;
  if (is_rough) add_friction(b, item, touches->at, rider, on, guided);
  watch_pull(b, item, rider, reaction, guided->normal_force);
  watch_gap(b, item, touches);
  return guided;
}
