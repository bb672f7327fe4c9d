#include "language/model/touch.h"

#include <math.h>

// A corner meets the face that lies farthest from it. Where it meets another corner, as in a stack of equal
// boxes, two faces tie; so the face is chosen for a point that lies this share of the way to its body's
// middle.
static const double inset = 3e-8;
// The sine of the tilt below which a cylinder stands on its end, and the number of points that then carry it.
static const double flat = 1e-5;
enum { RIM_POINTS = 16 };

typedef struct {
  qd_builder *b;
  qd_graph *g;
  bool exact;
  qd_touches *touches;
} lister;

// A point of one solid, or the centre of one that is round.
typedef struct {
  const qd_solid *of;
  qd_vector at;
  qd_expr radius;
} tip;

static qd_touch touch_of(qd_graph *g, tip t, const qd_solid *other, qd_expr distance, qd_vector normal,
                         qd_expr radius) {
  return (qd_touch){{t.of, other},
                    qd_sub(g, distance, t.radius),
                    qd_difference(g, t.at, qd_scaled(g, t.radius, normal)),
                    normal,
                    {t.of->kind <= QD_SOLID_ROUND ? t.radius : QD_NONE, radius}};
}

static void add(const lister *l, tip t, const qd_solid *other, qd_expr distance, qd_vector normal) {
  QD_PUSH(l->b->arena, *l->touches, touch_of(l->g, t, other, distance, normal, QD_NONE));
}

// ---- Solids ----

static const qd_outline *shape_of(const qd_solid *solid) { return &solid->body->shape; }

static int n_tips(const qd_solid *solid) {
  return solid->kind == QD_SOLID_CORNERED ? shape_of(solid)->corners.count : 1;
}

static qd_vector place_of(qd_graph *g, const qd_solid *solid, qd_vector own) {
  return qd_resultant(g, solid->centre, qd_to_fixed_axes(g, solid->body, own));
}

static qd_vector seen_from(qd_graph *g, const qd_solid *solid, qd_vector point) {
  return qd_to_body_axes(g, solid->body, qd_difference(g, point, solid->centre));
}

static tip tip_of(qd_graph *g, const qd_solid *solid, int i) {
  if (solid->kind != QD_SOLID_CORNERED) return (tip){solid, solid->centre, solid->radius};
  return (tip){solid, place_of(g, solid, shape_of(solid)->corners.at[i]), QD_ZERO};
}

static qd_vector middle_of(qd_graph *g, const qd_solid *solid) {
  if (shape_of(solid)->kind != QD_SHAPE_POLYGON) return solid->centre;
  qd_vector sum = qd_zero_vector(2);
  for (int i = 0; i < n_tips(solid); i++) sum = qd_resultant(g, sum, shape_of(solid)->corners.at[i]);
  return place_of(g, solid, qd_scaled(g, qd_ratio(g, 1, n_tips(solid)), sum));
}

const qd_solid *qd_solid_of(qd_builder *b, qd_item *item) {
  if (item->rules == &qd_surface_rules) return item->own;
  if (item->rules != &qd_particle_rules && item->rules != &qd_body_rules) return NULL;
  const qd_body *body = &b->model->bodies.at[item->index];
  const qd_outline *shape = &body->shape;
  bool is_particle = item->rules == &qd_particle_rules;
  if (item->own || body->position.size < 2 || (!is_particle && shape->kind == QD_SHAPE_NONE))
    return item->own;
  qd_solid *solid = item->own = QD_NEW(b->arena, qd_solid, 1);
  *solid = (qd_solid){item, .centre = body->position, .body = body,
                      .radius = is_particle ? QD_ZERO : shape->size[0]};
  solid->kind = is_particle                        ? QD_SOLID_PARTICLE
                : shape->corners.count > 0         ? QD_SOLID_CORNERED
                : shape->kind == QD_SHAPE_CYLINDER ? QD_SOLID_CYLINDER
                                                   : QD_SOLID_ROUND;
  solid->velocity = qd_rate_of(b, body->position, item->statement->span);
  solid->omega = is_particle ? qd_zero_vector(body->position.size == 2 ? 1 : 3) : body->omega;
  qd_sample(b, solid->centre.at, solid->centre.size, 0, solid->start);
  if (!is_particle && shape->corners.count == 0)
    solid->size = qd_start_value(b, qd_add(b->graph, shape->size[0], shape->size[1]));
  for (int i = 0; i < shape->corners.count; i++)
    solid->size = fmax(solid->size, qd_start_value(b, qd_length(b->graph, shape->corners.at[i])));
  return solid;
}

bool qd_is_fixed(const qd_graph *g, const qd_solid *solid) {
  qd_uses uses = 0;
  for (int k = 0; k < 3; k++)
    uses |= qd_node_of(g, solid->velocity.at[k]).uses | qd_node_of(g, solid->omega.at[k]).uses;
  return !(uses & QD_BIT(QD_VELOCITY));
}

// Whether a point that starts on a thin wall, `height` along its normal, is on that side: at 0, the upper
// one.
static bool starts_above(const lister *l, qd_expr height, qd_vector normal, double size) {
  double start = qd_start_value(l->b, height);
  qd_vector gravity = l->b->model->gravity;
  if (fabs(start) > inset * size || gravity.size != normal.size) return start >= -inset * size;
  return qd_start_value(l->b, qd_inner(l->g, gravity, normal)) <= 0;
}

// ---- Against a surface ----

static void against_surface(const lister *l, tip t, const qd_solid *surface, qd_expr lift) {
  qd_expr height = qd_inner(l->g, surface->normal, qd_difference(l->g, t.at, surface->centre));
  add(l, t, surface, qd_add(l->g, height, lift), surface->normal);
}

// A rim's lowest point is r s below its centre, where s is the sine of the tilt; but it has none when it lies
// flat. So s is rounded off to (s^2 - e)/sqrt(s^2 + e), with e = flat^4/(s^2 + flat^2), which lifts that
// point clear, and fixed points take over. These are lifted by r s^2 in turn, so that a rolling rim does not
// graze the surface with them.
static void rim_against_surface(const lister *l, const qd_solid *cylinder, qd_expr z,
                                const qd_solid *surface) {
  qd_graph *g = l->g;
  qd_vector n = qd_to_body_axes(g, cylinder->body, surface->normal);
  qd_expr r = cylinder->radius, square = qd_dot(g, 2, n.at, n.at), edge = qd_real(g, flat * flat);
  qd_expr least = qd_div(g, qd_mul(g, edge, edge), qd_add(g, square, edge));
  qd_expr scale = qd_div(g, r, qd_unary(g, QD_OP_SQRT, qd_add(g, square, least)));
  qd_vector lowest = {3, {qd_neg(g, qd_mul(g, scale, n.at[0])), qd_neg(g, qd_mul(g, scale, n.at[1])), z}};
  against_surface(l, (tip){cylinder, place_of(g, cylinder, lowest), QD_ZERO}, surface,
                  qd_mul(g, scale, least));
  for (int i = 0; i < RIM_POINTS; i++) {
    double angle = 2 * M_PI * i / RIM_POINTS;
    qd_vector own = {3, {qd_mul(g, r, qd_real(g, cos(angle))), qd_mul(g, r, qd_real(g, sin(angle))), z}};
    against_surface(l, (tip){cylinder, place_of(g, cylinder, own), QD_ZERO}, surface, qd_mul(g, r, square));
  }
}

// ---- Against what is round ----

static bool starts_within_ring(const lister *l, const qd_solid *solid, const qd_solid *ring) {
  if (shape_of(ring)->kind != QD_SHAPE_RING || solid->size >= ring->size) return false;
  qd_vector inwards = qd_difference(l->g, ring->centre, middle_of(l->g, solid));
  if (hypot(solid->start[0] - ring->start[0], solid->start[1] - ring->start[1]) > 2 * ring->size)
    return false;
  return starts_above(l, qd_sub(l->g, ring->radius, qd_length(l->g, inwards)), inwards, ring->size);
}

static qd_touch against_round(qd_graph *g, tip t, const qd_solid *round, bool is_within) {
  qd_vector span = is_within ? qd_difference(g, round->centre, t.at) : qd_difference(g, t.at, round->centre);
  qd_expr distance = qd_sub(g, qd_length(g, span), round->radius);
  return touch_of(g, t, round, is_within ? qd_neg(g, distance) : distance, qd_direction(g, span),
                  is_within ? qd_neg(g, round->radius) : round->radius);
}

qd_touch qd_touch_of_rounds(qd_graph *g, const qd_solid *one, const qd_solid *other) {
  return against_round(g, tip_of(g, one, 0), other, false);
}

// ---- Against what has corners, in its own axes ----

typedef struct {
  qd_vector normal;
  qd_expr offset;
  qd_vector from, to; // of a polygon
} face;

static int n_faces(const qd_solid *solid) {
  return shape_of(solid)->kind == QD_SHAPE_POLYGON ? n_tips(solid) : 2 * solid->centre.size;
}

static face face_of(qd_graph *g, const qd_solid *solid, int i) {
  const qd_outline *shape = shape_of(solid);
  if (shape->kind == QD_SHAPE_POLYGON) {
    face f = {.from = shape->corners.at[i], .to = shape->corners.at[(i + 1) % shape->corners.count]};
    f.normal = qd_direction(g, qd_perpendicular(g, qd_difference(g, f.from, f.to)));
    f.offset = qd_inner(g, f.normal, f.from);
    return f;
  }
  face f = {qd_zero_vector(solid->centre.size), .offset = qd_half(g, shape->size[i / 2])};
  f.normal.at[i / 2] = qd_int(g, i % 2 ? -1 : 1);
  return f;
}

static qd_expr height_over(qd_graph *g, const face *f, qd_vector point) {
  return qd_sub(g, qd_inner(g, f->normal, point), f->offset);
}

static qd_vector choose(qd_graph *g, qd_expr condition, qd_vector yes, qd_vector no) {
  for (int k = 0; k < yes.size; k++) yes.at[k] = qd_select(g, condition, yes.at[k], no.at[k]);
  return yes;
}

// `thick` is a face that is moved out a little, or -1.
static face farthest_face(qd_graph *g, const qd_solid *solid, qd_vector point, int thick) {
  face best = face_of(g, solid, 0);
  for (int i = 1; i < n_faces(solid); i++) {
    face f = face_of(g, solid, i);
    if (i == thick) f.offset = qd_mul(g, qd_real(g, inset), shape_of(solid)->size[0]);
    qd_expr wins = qd_binary(g, QD_OP_LESS, height_over(g, &best, point), height_over(g, &f, point));
    best = (face){choose(g, wins, f.normal, best.normal), qd_select(g, wins, f.offset, best.offset),
                  choose(g, wins, f.from, best.from), choose(g, wins, f.to, best.to)};
  }
  return best;
}

static qd_expr clamp(qd_graph *g, qd_expr x, qd_expr low, qd_expr high) {
  return low == high ? low : qd_binary(g, QD_OP_MIN, qd_binary(g, QD_OP_MAX, x, low), high);
}

static qd_vector nearest_point(qd_graph *g, const qd_solid *solid, qd_vector point) {
  const qd_outline *shape = shape_of(solid);
  if (shape->kind == QD_SHAPE_POLYGON) {
    face f = farthest_face(g, solid, point, -1);
    qd_vector edge = qd_difference(g, f.to, f.from);
    qd_expr share = qd_div(g, qd_inner(g, edge, qd_difference(g, point, f.from)), qd_inner(g, edge, edge));
    return qd_resultant(g, f.from, qd_scaled(g, clamp(g, share, QD_ZERO, QD_ONE), edge));
  }
  for (int k = 0; k < point.size; k++)
    point.at[k] = clamp(g, point.at[k], qd_neg(g, qd_half(g, shape->size[k])), qd_half(g, shape->size[k]));
  return point;
}

// Between two things without thickness nothing tells the sides apart, so a rod gets a little on its far side.
static int thick_face(const lister *l, const qd_solid *solid, const qd_solid *rod) {
  bool is_thin = solid->kind == QD_SOLID_PARTICLE || shape_of(solid)->kind == QD_SHAPE_ROD;
  if (!is_thin || shape_of(rod)->kind != QD_SHAPE_ROD) return -1;
  qd_vector up = qd_to_fixed_axes(l->g, rod->body, (qd_vector){2, {QD_ZERO, QD_ONE}});
  return starts_above(l, seen_from(l->g, rod, solid->centre).at[1], up, rod->size) ? 3 : 2;
}

static void against_corners(const lister *l, tip t, const qd_solid *solid) {
  qd_graph *g = l->g;
  qd_vector point = seen_from(g, solid, t.at), span = {0};
  if (t.radius != QD_ZERO || l->exact) span = qd_difference(g, point, nearest_point(g, solid, point));
  if (t.radius != QD_ZERO) {
    add(l, t, solid, qd_length(g, span), qd_to_fixed_axes(g, solid->body, qd_direction(g, span)));
    return;
  }
  qd_vector inwards = qd_difference(g, seen_from(g, solid, middle_of(g, t.of)), point);
  face f = farthest_face(g, solid, qd_resultant(g, point, qd_scaled(g, qd_real(g, inset), inwards)),
                         thick_face(l, t.of, solid));
  qd_expr height = height_over(g, &f, point);
  if (l->exact) height = qd_select(g, qd_binary(g, QD_OP_LESS, QD_ZERO, height), qd_length(g, span), height);
  add(l, t, solid, height, qd_to_fixed_axes(g, solid->body, f.normal));
}

// ---- Pairs ----

static void list_tips(const lister *l, const qd_solid *one, const qd_solid *other, bool is_within) {
  for (int i = 0; i < n_tips(one); i++) {
    tip t = tip_of(l->g, one, i);
    if (other->kind == QD_SOLID_SURFACE)
      against_surface(l, t, other, QD_ZERO);
    else if (other->kind == QD_SOLID_ROUND)
      QD_PUSH(l->b->arena, *l->touches, against_round(l->g, t, other, is_within));
    else
      against_corners(l, t, other);
  }
}

bool qd_list_touches(qd_builder *b, const qd_solid *one, const qd_solid *other, bool exact,
                     qd_touches *touches) {
  const lister l = {b, b->graph, exact, touches};
  if (one->kind > other->kind) return qd_list_touches(b, other, one, exact, touches);
  bool are_cornered = one->kind == QD_SOLID_CORNERED && other->kind == QD_SOLID_CORNERED;
  if (other->kind == QD_SOLID_CYLINDER || (are_cornered && one->centre.size == 3)) return false;
  if (one->kind == QD_SOLID_CYLINDER) {
    qd_expr z = qd_half(l.g, shape_of(one)->size[1]);
    rim_against_surface(&l, one, qd_neg(l.g, z), other);
    if (z != QD_ZERO) rim_against_surface(&l, one, z, other);
  } else if (other->kind != QD_SOLID_SURFACE && starts_within_ring(&l, other, one)) {
    list_tips(&l, other, one, true);
  } else {
    list_tips(&l, one, other, other->kind != QD_SOLID_SURFACE && starts_within_ring(&l, one, other));
    if (are_cornered) list_tips(&l, other, one, false);
  }
  return true;
}

// Whether all the tips of one solid lie on or beyond one face of the other.
static bool is_parted(qd_builder *b, const qd_solid *one, const qd_solid *other, double rounding) {
  qd_graph *g = b->graph;
  for (int k = 0; other->kind == QD_SOLID_CORNERED && k < n_faces(other); k++) {
    face f = face_of(g, other, k);
    double least = INFINITY;
    for (int i = 0; i < n_tips(one); i++)
      least = fmin(least, qd_start_value(b, height_over(g, &f, seen_from(g, other, tip_of(g, one, i).at))));
    if (least >= -rounding) return true;
  }
  return false;
}

bool qd_start_crossed(qd_builder *b, const qd_solid *one, const qd_solid *other, double rounding) {
  if (one->kind > other->kind) return qd_start_crossed(b, other, one, rounding);
  if (other->kind != QD_SOLID_CORNERED || shape_of(one)->kind == QD_SHAPE_RING) return false;
  return !is_parted(b, one, other, rounding) && !is_parted(b, other, one, rounding);
}
