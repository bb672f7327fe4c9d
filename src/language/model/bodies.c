// Particles and rigid bodies.
#include "language/model/builder.h"

#include <string.h>

enum { MASS, AT, EXHAUST, INERTIA, ANGLE, ORIENTATION, SHAPE }; // a particle has the first three

static const qd_measure moment_of_inertia = QD_MEASURE(2, 1, 0);

static const qd_key particle_keys[] = {
    {"mass", "mass", QD_SCALAR, QD_PLACES | QD_HISTORY, &qd_kilograms, .stage = 1, .required = true},
    {"at", "position", QD_VECTOR | QD_NUMBER, QD_PLACES, &qd_metres, .required = true},
    {"exhaust", "exhaust velocity", QD_QUANTITY, QD_LAWS, &qd_metres_per_second, .stage = 1},
};

static const qd_key body_keys[] = {
    {"mass", "mass", QD_SCALAR, QD_PLACES | QD_HISTORY, &qd_kilograms, .stage = 1},
    {"at", "position", QD_POINT, QD_PLACES, .measure = &qd_metres},
    {"exhaust", "exhaust velocity", QD_QUANTITY, QD_LAWS, &qd_metres_per_second, .stage = 1},
    {"inertia", "inertia", QD_ARRAY, QD_PLACES | QD_HISTORY, &moment_of_inertia, .stage = 1},
    {"angle", "angle", QD_SCALAR, QD_PLACES, .measure = &qd_radians},
    {"orientation", "orientation", QD_ROTATION, .uses = QD_PLACES},
    {.name = "shape"},
};

static qd_body *body_of(const qd_builder *b, const qd_item *item) {
  return &b->model->bodies.at[item->index];
}
static int dimensions_of(const qd_body *body) { return body->angle != QD_NONE ? 2 : 3; }

static void number_body(qd_builder *b, qd_item *item) {
  item->index = qd_part_of(b, item)->body = b->model->bodies.count;
  QD_PUSH(b->model->arena, b->model->bodies, (qd_body){.part = item->part, .mass = QD_ZERO});
}

// ---- Where it is ----

static bool place(qd_builder *b, qd_item *item) {
  qd_vector position = qd_vector_of(qd_get(item, AT));
  for (int axis = 0; axis < position.size; axis++)
    position.at[axis] =
        qd_add(b->graph, position.at[axis], qd_var(b->graph, QD_SHIFT, 3 * item->index + axis));
  body_of(b, item)->position = position;
  item->value = qd_quantity(position, qd_metres);
  item->value.owner = item;
  return true;
}

static void bind_shape(qd_builder *b, qd_item *item) { qd_bind_shape(b, item, SHAPE); }

// A shape that only stands in the way, such as a peg or a bench, needs no angle.
static bool is_scenery(const qd_builder *b, const qd_item *item) {
  return !qd_given(item, ANGLE) && !qd_given(item, MASS) && !qd_given(item, INERTIA) &&
         qd_given(item, SHAPE) && qd_given(item, AT) && qd_get(item, AT)->size > 1 &&
         !(qd_uses_of(b->graph, qd_get(item, AT)) & QD_BIT(QD_COORD));
}

static bool place_body(qd_builder *b, qd_item *item) {
  qd_body *body = body_of(b, item);
  if (qd_given(item, ORIENTATION)) {
    const qd_value *orientation = qd_get(item, ORIENTATION);
    if (!qd_excludes(b, item, ANGLE, "beside `orientation`")) return false;
    memcpy(body->orientation, orientation->rotation->matrix, sizeof body->orientation);
    memcpy(body->omega.at, orientation->rotation->omega_in_space, sizeof body->omega.at);
    body->omega.size = 3;
    qd_require_smooth(b, body->orientation, 9, orientation->span);
  } else if (is_scenery(b, item) && qd_get(item, AT)->size == 3) {
    for (int k = 0; k < 9; k++) body->orientation[k] = k % 4 == 0 ? QD_ONE : QD_ZERO;
    body->omega = qd_zero_vector(3);
  } else if (is_scenery(b, item)) {
    body->angle = QD_ZERO;
    body->omega = qd_zero_vector(1);
  } else {
    if (!qd_needs(b, item, ANGLE, "in the plane, or `orientation` in space")) return false;
    body->angle = qd_get(item, ANGLE)->at[0];
    body->omega = qd_rate_of(b, qd_single(body->angle), qd_get(item, ANGLE)->span);
  }
  if (qd_given(item, SHAPE) && !qd_read_shape(b, item, SHAPE, dimensions_of(body), &body->shape))
    return false;
  if (!qd_given(item, AT)) return true;
  const char *what =
      body->angle != QD_NONE ? "position of a body with an `angle`" : "position of a body in space";
  return qd_check_size(b, qd_get(item, AT), dimensions_of(body), what) && place(b, item);
}

// ---- Its inertia ----

// Lagrange's equations give (m v)' = F + (v^2/2 + g . r) dm/dq, and these forces make that m v' = F + m' u.
static bool add_thrust(qd_builder *b, const qd_item *item, qd_vector v) {
  qd_graph *g = b->graph;
  qd_body *body = body_of(b, item);
  qd_value *exhaust = qd_get(item, EXHAUST);
  if (!qd_needs(b, item, MASS, "with `exhaust`") || !qd_check_size(b, exhaust, v.size, "exhaust velocity"))
    return false;
  body->exhaust = qd_vector_of(exhaust);
  qd_vector flow = qd_rate_of(b, qd_single(body->mass), qd_get(item, MASS)->span);
  if (qd_has(g, body->mass, QD_BIT(QD_COORD))) {
    qd_expr fall = qd_dot(g, b->model->gravity.size, b->model->gravity.at, body->position.at);
    qd_expr per_mass = qd_add(g, qd_half(g, qd_dot(g, v.size, v.at, v.at)), fall);
    qd_add_force(b, item, qd_single(qd_neg(g, per_mass)), flow, QD_SUPPLIES);
  }
  qd_add_force(b, item, qd_scaled(g, flow.at[0], qd_resultant(g, v, body->exhaust)), v, QD_SUPPLIES);
  return true;
}

static bool changes_with_time(qd_builder *b, qd_expr mass) {
  if (qd_has(b->graph, mass, QD_BIT(QD_TIME) | QD_BIT(QD_INTEGRAL))) return true;
  qd_exprs walk = qd_walk(b->graph, b->arena, &mass, 1, QD_BIT(QD_STATE));
  for (int i = 0; i < walk.count; i++) {
    qd_node node = qd_node_of(b->graph, walk.at[i]);
    if (node.op == QD_OP_VAR && b->model->states.at[node.index].rate != QD_ZERO) return true;
  }
  return false;
}

void qd_check_changing_masses(qd_builder *b) {
  for (const qd_item *item = b->items; item; item = item->next) {
    if (item->rules != &qd_particle_rules && item->rules != &qd_body_rules) continue;
    if (!qd_given(item, AT) || qd_given(item, EXHAUST) ||
        !qd_has(b->graph, body_of(b, item)->mass, QD_VARYING) ||
        !changes_with_time(b, body_of(b, item)->mass))
      continue;
    if (qd_caution(b->problems, qd_get(item, MASS)->span,
                   "this mass changes and has no `exhaust`, so what leaves or joins is taken to be at rest "
                   "in the fixed frame"))
      qd_suggest(b->problems,
                 "give its velocity relative to the body: `exhaust = 0` if it drops off, or `exhaust = -%s'` "
                 "if it is at rest",
                 *item->name ? item->name : "NAME");
  }
}

static bool define_translation(qd_builder *b, qd_item *item) {
  qd_graph *g = b->graph;
  qd_body *body = body_of(b, item);
  item->energy = QD_ZERO;
  body->mass = qd_scalar_or(item, MASS, QD_ZERO);
  qd_forbid_negative(b, item, MASS);
  if (!qd_given(item, AT)) return qd_excludes(b, item, EXHAUST, "without `at`");
  const qd_value *at = qd_get(item, AT);
  if (!qd_given(item, MASS) && (qd_uses_of(g, at) & QD_BIT(QD_COORD)) &&
      qd_caution(b->problems, item->statement->span, "this body moves, but has no `mass`"))
    qd_suggest(b->problems, "if it is massless, write `mass = 0`");
  qd_vector v = qd_rate_of(b, body->position, at->span);
  item->energy = qd_half(g, qd_mul(g, body->mass, qd_dot(g, v.size, v.at, v.at)));
  qd_add_term(b, item, QD_TERM_KINETIC, item->energy);
  return qd_check_under_gravity(b, at) && (!qd_given(item, EXHAUST) || add_thrust(b, item, v));
}

// The rows of the symmetric tensor.
static void spread_tensor(const qd_expr entries[6], qd_expr tensor[9]) {
  static const int places[9] = {0, 3, 4, 3, 1, 5, 4, 5, 2};
  for (int k = 0; k < 9; k++) tensor[k] = entries[places[k]];
}

// With its diagonal not negative, a tensor gives no negative energy if its other principal minors are not
// negative.
static void watch_tensor(qd_builder *b, const qd_item *item, const qd_expr tensor[9]) {
  qd_graph *g = b->graph;
  qd_vector rows[3];
  for (size_t i = 0; i < 3; i++)
    rows[i] = (qd_vector){3, {tensor[3 * i], tensor[3 * i + 1], tensor[3 * i + 2]}};
  qd_expr trace = qd_add(g, qd_add(g, tensor[0], tensor[4]), tensor[8]);
  qd_expr rounding = qd_mul(g, qd_real(g, 1e-12), qd_mul(g, trace, trace));
  for (int i = 0; i < 4; i++) {
    qd_vector cofactors = qd_cross(g, rows[(i + 1) % 3], rows[(i + 2) % 3]);
    qd_expr minor = i < 3 ? cofactors.at[i] : qd_dot(g, 3, rows[0].at, cofactors.at);
    qd_expr bound = i < 3 ? rounding : qd_mul(g, rounding, trace);
    qd_watch(b, (qd_limit){QD_LIMIT_ERROR, qd_neg(g, minor), bound, .span = qd_get(item, INERTIA)->span},
             "the inertia of %s is negative about some axis", qd_mention(b, item));
  }
}

static bool turns(const qd_body *body) {
  bool any = false;
  for (int k = 0; k < body->omega.size; k++) any |= body->omega.at[k] != QD_ZERO;
  return any;
}

static bool read_inertia(qd_builder *b, qd_item *item) {
  qd_body *body = body_of(b, item);
  qd_value *inertia = qd_get(item, INERTIA);
  if (!inertia && qd_given(item, SHAPE) && turns(body)) {
    qd_shape_inertia(b, item, &body->shape, dimensions_of(body), body->inertia);
    for (int k = 0; k < 6; k++) body->inertia[k] = qd_mul(b->graph, body->mass, body->inertia[k]);
    return qd_needs(b, item, MASS, "for the inertia of its shape, or else `inertia`");
  }
  if (!inertia) {
    for (int k = 0; k < 6; k++) body->inertia[k] = QD_ZERO;
    if (turns(body) && !b->model->without_inertia.source) b->model->without_inertia = item->statement->span;
    return true;
  }
  if (body->angle != QD_NONE && !qd_check_size(b, inertia, 1, "inertia of a plane body")) return false;
  if (body->angle == QD_NONE && inertia->size < 3 && !qd_is_bare_zero(inertia)) {
    if (qd_complain(b->problems, inertia->span, "the inertia of a body in space has 3 or 6 entries"))
      qd_suggest(b->problems, "write (xx, yy, zz), or (xx, yy, zz, xy, xz, yz)");
    return false;
  }
  for (int k = 0; k < 6; k++) body->inertia[k] = k < inertia->size ? inertia->at[k] : QD_ZERO;
  qd_forbid_negative(b, item, INERTIA);
  return true;
}

// omega . I omega / 2, in the body's axes
static qd_expr rotational_energy(qd_builder *b, const qd_item *item) {
  qd_graph *g = b->graph;
  const qd_body *body = body_of(b, item);
  if (body->angle != QD_NONE)
    return qd_half(g, qd_mul(g, body->inertia[0], qd_mul(g, body->omega.at[0], body->omega.at[0])));
  if (!qd_given(item, ORIENTATION)) return QD_ZERO;
  qd_expr tensor[9];
  spread_tensor(body->inertia, tensor);
  if (qd_given(item, INERTIA) && qd_get(item, INERTIA)->size == 6) watch_tensor(b, item, tensor);
  const qd_expr *omega = qd_get(item, ORIENTATION)->rotation->omega_in_body;
  return qd_half(g, qd_dot(g, 3, omega, qd_rotate(g, tensor, omega).at));
}

// I omega in fixed axes, for six entries of I.
static qd_vector spin_of(qd_builder *b, const qd_item *item, const qd_expr inertia[6]) {
  const qd_body *body = body_of(b, item);
  if (!qd_given(item, ORIENTATION)) return qd_scaled(b->graph, inertia[0], body->omega);
  qd_expr tensor[9];
  spread_tensor(inertia, tensor);
  qd_vector own = qd_rotate(b->graph, tensor, qd_get(item, ORIENTATION)->rotation->omega_in_body);
  return qd_rotate(b->graph, body->orientation, own.at);
}

// The exhaust takes its own angular momentum with it.
static void shed_spin(qd_builder *b, const qd_item *item) {
  const qd_body *body = body_of(b, item);
  qd_expr rates[6];
  for (int k = 0; k < 6; k++) rates[k] = qd_time_derivative(b->graph, body->inertia[k]);
  QD_PUSH(b->model->arena, b->model->forces,
          (qd_force){item->part, spin_of(b, item, rates), body->omega, QD_SUPPLIES});
}

static bool define_body(qd_builder *b, qd_item *item) {
  if (!define_translation(b, item) || !read_inertia(b, item)) return false;
  if (qd_given(item, EXHAUST)) shed_spin(b, item);
  qd_expr spin = rotational_energy(b, item);
  qd_add_term(b, item, QD_TERM_KINETIC, spin);
  item->energy = qd_add(b->graph, item->energy, spin);
  return true;
}

// ---- Its points ----

qd_vector qd_to_body_axes(qd_graph *g, const qd_body *body, qd_vector v) {
  qd_body inverse = {.angle = body->angle == QD_NONE ? QD_NONE : qd_neg(g, body->angle)};
  for (int k = 0; k < 9; k++) inverse.orientation[k] = body->orientation[3 * (k % 3) + k / 3];
  return qd_to_fixed_axes(g, &inverse, v);
}

qd_vector qd_to_fixed_axes(qd_graph *g, const qd_body *body, qd_vector v) {
  if (body->angle == QD_NONE) return qd_rotate(g, body->orientation, v.at);
  qd_vector along = qd_scaled(g, qd_unary(g, QD_OP_COS, body->angle), v);
  return qd_resultant(g, along, qd_scaled(g, qd_unary(g, QD_OP_SIN, body->angle), qd_perpendicular(g, v)));
}

static qd_value point_at(qd_builder *b, const qd_call *call) {
  qd_body *body = body_of(b, call->owner);
  qd_vector offset = {.size = dimensions_of(body)};
  if (call->count != offset.size) {
    qd_complain(b->problems, call->node->span, "a point of `%s` has %d components", call->owner->name,
                offset.size);
    return QD_FAULT;
  }
  for (int i = 0; i < offset.size; i++) {
    if (!qd_check_measure(b, &call->arguments[i], qd_metres, "component")) return QD_FAULT;
    offset.at[i] = call->arguments[i].at[0];
  }
  qd_vector point = qd_resultant(b->graph, body->position, qd_to_fixed_axes(b->graph, body, offset));
  int index = 0;
  const uint32_t key[4] = {QD_ENTRY_POINT, point.at[0], point.at[1], point.at[2]};
  bool in_model = b->defining->rules;
  if (in_model && qd_is_new_entry(b, key, body->points.count, &index))
    QD_PUSH(b->model->arena, body->points, point);
  return qd_quantity(point, qd_metres);
}

// v + omega x (P - r)
static qd_value velocity_at(qd_builder *b, const qd_call *call) {
  qd_graph *g = b->graph;
  qd_body *body = body_of(b, call->owner);
  qd_value *point = call->arguments;
  if (!qd_check_size(b, point, dimensions_of(body), "point") ||
      !qd_check_measure(b, point, qd_metres, "point"))
    return QD_FAULT;
  qd_vector arm = qd_difference(g, qd_vector_of(point), body->position);
  qd_vector turning = arm.size == 2 ? qd_scaled(g, body->omega.at[0], qd_perpendicular(g, arm))
                                    : qd_cross(g, body->omega, arm);
  qd_vector velocity = qd_resultant(g, qd_rate_of(b, body->position, qd_get(call->owner, AT)->span), turning);
  if (b->defining->rules)
    QD_PUSH(b->model->arena, body->passing, (qd_passing){qd_vector_of(point), velocity});
  return qd_quantity(velocity, qd_metres_per_second);
}

// ---- Its results ----

static qd_value lacks_position(qd_builder *b, const qd_item *item, qd_span span) {
  return qd_lacks(b, item, span, "position: give it `at`");
}

static qd_value point(qd_builder *b, qd_item *item, qd_span span) {
  static const qd_builtin function = {"point", point_at, 2, 3, QD_SCALAR, 0};
  return qd_given(item, AT) ? qd_function_value(&function, item) : lacks_position(b, item, span);
}

static qd_value velocity(qd_builder *b, qd_item *item, qd_span span) {
  static const qd_builtin function = {"velocity", velocity_at, 1, 1, QD_QUANTITY, 0};
  return qd_given(item, AT) ? qd_function_value(&function, item) : lacks_position(b, item, span);
}

static qd_value reaction(qd_builder *b, qd_item *item, qd_span span) {
  if (!qd_given(item, AT)) return lacks_position(b, item, span);
  return qd_quantity(qd_result_vector(b, QD_RESULT_REACTION, item->index, item->value.size, span),
                     qd_newtons);
}

static qd_value omega(qd_builder *b, qd_item *item, qd_span span) {
  (void)span;
  return qd_quantity(body_of(b, item)->omega, qd_measure_div(qd_radians, qd_seconds));
}

static qd_value momentum(qd_builder *b, qd_item *item, qd_span span) {
  if (!qd_given(item, AT)) return lacks_position(b, item, span);
  const qd_body *body = body_of(b, item);
  return qd_quantity(qd_scaled(b->graph, body->mass, qd_rate_of(b, body->position, span)),
                     qd_measure_mul(qd_kilograms, qd_metres_per_second));
}

static qd_value angular_momentum(qd_builder *b, qd_item *item, qd_span span) {
  (void)span;
  return qd_quantity(spin_of(b, item, body_of(b, item)->inertia),
                     qd_measure_div(moment_of_inertia, qd_seconds));
}

static const qd_member particle_members[] = {
    {"momentum", 2, momentum}, {"reaction", 1, reaction}, {"kinetic", 2, qd_energy_result}, {0}};

static const qd_member body_members[] = {
    {"reaction", 1, reaction},
    {"kinetic", 2, qd_energy_result},
    {"point", 1, point},
    {"velocity", 1, velocity},
    {"omega", 1, omega},
    {"momentum", 2, momentum},
    {"angular_momentum", 2, angular_momentum},
    {0},
};

const qd_rules qd_particle_rules = {
    QD_KEYS(particle_keys),
    QD_IS_PART(QD_PART_PARTICLE),
    .members = particle_members,
    .name_stages = 1,
    .number = number_body,
    .keeps_fields = true,
    .stages = {place, define_translation},
};

const qd_rules qd_body_rules = {
    QD_KEYS(body_keys),      QD_IS_PART(QD_PART_BODY),
    .members = body_members, .name_stages = 1,
    .number = number_body,   .keeps_fields = true,
    .bind = bind_shape,      .stages = {place_body, define_body},
};
