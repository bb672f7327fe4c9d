// A point's formula is taken apart one coordinate at a time. With p' for its derivative by a coordinate q:
//
//   p'' = 0       it slides on a straight guide, which passes through p - q p';
//   p''' = -p'    it swings on an arm about p + p'';
//   otherwise     it follows a curve.
//
// An angle that is given in time, as a driven crank's is, counts as a coordinate once no other is left.
// The point that remains is taken apart in turn, until it is fixed or belongs to a body.
#include <math.h>
#include <string.h>

#include "core/expr/walk.h"
#include "output/report/scene/scene.h"

enum { LONGEST_CHAIN = 8, MOST_TRIED = 4 };

// In order of preference. A slide whose direction turns is taken before the swing that turns it.
typedef enum { TURNING_SLIDE, RIGID_SWING, FIXED_SLIDE, STRETCHING_SWING, CURVE, NO_JOINT } joint_kind;

typedef struct {
  joint_kind kind;
  int coordinate; // -1 if it is driven
  qd_vector point, tangent, base;
} joint;

void qd_add_body_point(qd_scene *s, int body, qd_vector point) {
  json_t *points = json_object_get(s->actors[body].json, "points");
  if (s->actors[body].rigid) qd_append(s->r, points, qd_json_point(s->r, point));
}

// The highest body below `body` in which the point is fixed, and the direction too if one is given.
static int find_carrier(qd_scene *s, qd_vector point, const qd_vector *direction, int body) {
  int n_moves = qd_coordinates_in(s, point.at, 3).count;
  bool stays = n_moves == 0 && qd_stays(s, point.at, 3);
  for (int i = 0; i < s->n_detailed && (direction || !stays); i++) {
    const qd_actor *other = &s->actors[s->by_rank[i]];
    if (body >= 0 && other->rank >= s->actors[body].rank) continue;
    if (!other->rigid && (stays || other->moves.count != n_moves)) continue;
    if (!qd_turns_with(s, other, qd_minus(s->g, point, other->position))) continue;
    if (!direction || qd_turns_with(s, other, *direction)) return s->by_rank[i];
  }
  return -1;
}

// A point that a rotation carries is centred on its mean over no turn and the three half turns.
static joint ball_joint(qd_scene *s, qd_vector point, const qd_attitude *attitude) {
  joint j = {RIGID_SWING, attitude->coord, point, QD_ORIGIN, QD_ORIGIN};
  for (int turn = 0; turn < 4; turn++) {
    qd_expr from[7], to[7];
    for (int k = 0; k < 7; k++) {
      from[k] = k < 4 ? qd_var(s->g, QD_STATE, attitude->base + k)
                      : qd_var(s->g, QD_COORD, attitude->coord + k - 4);
      to[k] = k == turn ? QD_ONE : QD_ZERO;
    }
    qd_vector turned = point;
    qd_substitute(s->g, turned.at, 3, from, to, 7);
    j.base = qd_plus_times(s->g, j.base, qd_ratio(s->g, 1, 4), turned);
  }
  return j;
}

static joint classify(qd_scene *s, qd_vector point, int q, int body) {
  qd_graph *g = s->g;
  if (qd_attitude_of(s->r->model, q)) return ball_joint(s, point, qd_attitude_of(s->r->model, q));
  joint j = {CURVE, q, point, qd_by_coordinate(g, point, q), point};
  qd_vector second = qd_by_coordinate(g, j.tangent, q);
  if (qd_vanishes(s, second.at, 3)) {
    j.base = qd_plus_times(g, point, qd_neg(g, qd_var(g, QD_COORD, q)), j.tangent);
    // Cartesian coordinates are slides too, but ones with nothing to hold the guide.
    bool held = qd_coordinates_in(s, j.base.at, 3).count == 0 || find_carrier(s, j.base, NULL, body) >= 0;
    if (!qd_stays(s, j.tangent.at, 3))
      j.kind = TURNING_SLIDE;
    else
      j.kind = held ? FIXED_SLIDE : NO_JOINT;
  } else if (qd_vanishes(s, qd_plus(g, qd_by_coordinate(g, second, q), j.tangent).at, 3)) {
    qd_expr radius_squared = qd_inner(g, second, second);
    j.base = qd_plus(g, point, second);
    j.kind = qd_stays(s, &radius_squared, 1) ? RIGID_SWING : STRETCHING_SWING;
  }
  return j;
}

// A swing by the argument of a cosine that has the time in it and no coordinate.
static joint driven_joint(qd_scene *s, qd_vector point) {
  qd_graph *g = s->g;
  qd_exprs walk = qd_walk(g, s->r->arena, point.at, 3, QD_BIT(QD_TIME));
  qd_expr stand_in = qd_var(g, QD_COORD, 0);
  for (int i = walk.count - 1; i >= 0 && s->r->model->coords.count > 0; i--) {
    qd_node node = qd_node_of(g, walk.at[i]);
    if (node.op != QD_OP_COS || qd_has(g, node.arg[0], QD_BIT(QD_COORD))) continue;
    qd_vector turned = point;
    qd_substitute(g, turned.at, 3, (qd_expr[]){node.arg[0], stand_in}, (qd_expr[]){stand_in, QD_ZERO}, 2);
    joint j = classify(s, turned, 0, -1);
    if (j.kind != RIGID_SWING) continue;
    qd_substitute(g, j.base.at, 3, &stand_in, &node.arg[0], 1);
    qd_substitute(g, j.tangent.at, 3, &stand_in, &node.arg[0], 1);
    return (joint){RIGID_SWING, -1, point, j.tangent, j.base};
  }
  return (joint){.kind = NO_JOINT};
}

// Among equals, the coordinate that was declared last is the outermost.
static joint outermost_joint(qd_scene *s, qd_vector point, const qd_ints *coordinates, int body) {
  joint best = coordinates->count == 0 ? driven_joint(s, point) : (joint){.kind = NO_JOINT};
  for (int i = coordinates->count - 1; i >= 0 && i >= coordinates->count - MOST_TRIED; i--) {
    joint j = classify(s, point, coordinates->at[i], body);
    if (j.kind < best.kind) best = j;
  }
  return best;
}

// ---- Telling the page ----

static const qd_friction *friction_along(const qd_scene *s, int body, int coordinate) {
  const qd_model *model = s->r->model;
  for (int f = 0; body >= 0 && f < model->frictions.count; f++)
    if (model->frictions.at[f].body == body && model->frictions.at[f].along == coordinate)
      return &model->frictions.at[f];
  return NULL;
}

// The formulas of a pendulum and of a bead on a hoop are the same, so only friction or the name can tell.
static bool is_threaded(const qd_scene *s, int body, int coordinate) {
  if (body < 0 || coordinate < 0) return false;
  return strcmp(qd_likeness(s->r->model, body), "bead") == 0 || friction_along(s, body, coordinate);
}

// A plane body rolls if the point that is at rest as the coordinate varies stays on a circle about its
// centre, or on a line along one of its axes; a point that stays where it is in the body is a hinge.
static bool find_rolling_point(qd_scene *s, const qd_actor *actor, const joint *j, qd_vector *point) {
  qd_graph *g = s->g;
  if (actor->angle == QD_ZERO || !qd_ints_have(&actor->turns, j->coordinate)) return false;
  qd_expr turning = qd_partial(g, actor->angle, qd_var(g, QD_COORD, j->coordinate));
  if (!qd_stays(s, &turning, 1)) return false;
  qd_vector arm = qd_times(g, qd_div(g, QD_ONE, turning), qd_quarter_turn(g, j->tangent));
  if (qd_turns_with(s, actor, arm)) return false;
  *point = qd_plus(g, actor->position, arm);
  qd_expr measures[] = {qd_inner(g, arm, arm), qd_inner(g, arm, actor->axes[0]),
                        qd_inner(g, arm, actor->axes[1])};
  return qd_stays(s, measures, 1) || qd_stays(s, measures + 1, 1) || qd_stays(s, measures + 2, 1);
}

// The speed of a guide's own surface: the slip of a body at rest, reversed.
static void put_belt_speed(qd_scene *s, json_t *guide, const qd_friction *friction) {
  qd_expr slip = s->r->model->rows.at[friction->first_row].rate;
  qd_set_zero(s->g, &slip, 1, QD_BIT(QD_VELOCITY));
  if (!qd_vanishes(s, &slip, 1)) qd_put_series(s->r, guide, "beltSpeed", qd_neg(s->g, slip));
}

static json_t *add_guide(qd_scene *s, const char *shape, const joint *j, qd_vector track, int body) {
  qd_reporter *r = s->r;
  const qd_friction *friction = friction_along(s, body, j->coordinate);
  json_t *guide = qd_append(r, json_object_get(s->json, "guides"),
                            json_pack("{sssisb}", "shape", shape, "body", body, "rough", friction != NULL));
  qd_put(r, guide, "point", qd_json_point(r, track));
  qd_put(r, guide, "base", qd_json_point(r, j->base));
  qd_put(r, guide, "tangent", qd_json_point(r, j->tangent));
  if (friction) put_belt_speed(s, guide, friction);
  return guide;
}

static void add_rail(qd_scene *s, const joint *j, qd_vector track, int body) {
  bool fixed = qd_coordinates_in(s, track.at, 3).count == 1 &&
               !qd_probe_depends_on(s->r->probe, track.at, 3, qd_var(s->g, QD_TIME, 0));
  if (!fixed) return;
  json_t *path = qd_put(s->r, add_guide(s, "curve", j, track, body), "path", json_array());
  QD_PUSH(s->r->arena, s->rails, (qd_rail){track, j->coordinate, path});
}

void qd_add_link(qd_scene *s, qd_vector from, qd_vector to, int body, bool grounded) {
  qd_reporter *r = s->r;
  json_t *link = qd_append(r, json_object_get(s->json, "links"),
                           json_pack("{sisb}", "body", body, "grounded", grounded));
  qd_put(r, link, "from", qd_json_point(r, from));
  qd_put(r, link, "to", qd_json_point(r, to));
}

// A bar whose centre swings about a corner as fast as it turns the other way has its ends on the two lines
// that meet there, as a ladder has. Each line is the other's normal.
static bool add_leaning(qd_scene *s, const joint *j, int body) {
  qd_reporter *r = s->r;
  qd_graph *g = s->g;
  qd_actor *actor = &s->actors[body];
  qd_shape_kind shape = r->model->bodies.at[body].shape.kind;
  if (j->kind != RIGID_SWING || actor->angle == QD_ZERO || actor->freedoms.count != 1 ||
      !qd_stays(s, j->base.at, 3) || (shape != QD_SHAPE_NONE && shape != QD_SHAPE_ROD))
    return false;
  qd_vector arm = qd_minus(g, j->point, j->base);
  qd_expr q = qd_var(g, QD_COORD, j->coordinate), half = qd_norm(g, 3, arm.at, QD_ONE);
  qd_vector misfit = qd_plus_times(g, j->tangent, qd_partial(g, actor->angle, q), qd_quarter_turn(g, arm));
  if (qd_differs_from_zero(s, misfit)) return false;
  for (int end = 0; end < 2; end++) {
    actor->ends[end] = qd_plus_times(g, j->point, end ? qd_neg(g, half) : half, actor->axes[0]);
    actor->normals[!end] = qd_minus(g, actor->ends[end], j->base);
    qd_substitute(g, actor->normals[!end].at, 3, &q, &r->model->coords.at[j->coordinate].position.value, 1);
  }
  // At the start an end may be in the corner, where it shows no direction.
  for (int end = 0; end < 2; end++) {
    qd_vector other = actor->normals[!end], *own = &actor->normals[end];
    if (qd_probe_constant(r->probe, qd_sub(g, qd_inner(g, *own, *own),
                                           qd_mul(g, qd_real(g, 1e-12), qd_inner(g, other, other)))) < 0)
      *own = qd_quarter_turn(g, other);
    bool is_floor = fabs(qd_probe_constant(r->probe, qd_div(g, own->at[0], own->at[1]))) < 1;
    actor->walls[end] = is_floor ? "floor" : "wall";
    json_t *bond = qd_append(r, json_object_get(s->json, "bonds"),
                             json_pack("{sssss[]}", "kind", "contact", "name", actor->walls[end], "grips"));
    qd_put_series(r, bond, "gap", QD_ZERO);
    qd_add_grip(s, bond, body, actor->ends[end], *own);
  }
  return true;
}

// Returns how the joint holds `body`, which is -1 unless the joint is the body's own.
static qd_holding add_joint(qd_scene *s, const joint *j, int body, bool grounded) {
  if (body >= 0 && j->coordinate >= 0 && add_leaning(s, j, body)) return QD_LEANING;
  qd_vector track = j->point;
  bool rolls = body >= 0 && find_rolling_point(s, &s->actors[body], j, &track);
  if (!rolls) track = j->point;
  bool swings = j->kind == RIGID_SWING || j->kind == STRETCHING_SWING;
  if (swings && j->coordinate >= 0) s->pivots[j->coordinate] = j->base;
  if (body >= 0) {
    s->actors[body].tangent = j->tangent;
    s->actors[body].hinge = track;
    s->actors[body].slides = j->kind == FIXED_SLIDE;
  }
  if (rolls) qd_put(s->r, s->actors[body].json, "rollsAt", qd_json_point(s->r, track));

  if (j->kind == TURNING_SLIDE || j->kind == FIXED_SLIDE) {
    qd_put(s->r, add_guide(s, "line", j, track, body), "grounded", json_boolean(grounded));
  } else if (rolls || !swings) {
    if (rolls || body < 0 || !s->actors[body].rigid || is_threaded(s, body, j->coordinate))
      add_rail(s, j, track, body);
  } else if (j->kind == RIGID_SWING && is_threaded(s, body, j->coordinate) &&
             !qd_attitude_of(s->r->model, j->coordinate)) {
    add_guide(s, "hoop", j, track, body);
  } else {
    qd_add_link(s, j->base, j->point, body, grounded);
    if (body >= 0 && s->actors[body].rigid) s->actors[body].hinge = j->base;
    if (body >= 0) qd_add_body_point(s, body, j->base);
    return QD_ON_LINK;
  }
  return rolls ? QD_ROLLING : QD_ON_GUIDE;
}

// ---- The chain ----

// Returns whether the point is fixed in a body, which then carries `body`.
static bool attach(qd_scene *s, qd_vector point, const qd_vector *direction, int body) {
  int carrier = find_carrier(s, point, direction, body);
  if (carrier < 0) return false;
  qd_add_body_point(s, carrier, point);
  if (body < 0) return true;
  s->actors[body].parent = carrier;
  s->actors[body].joint = point;
  return true;
}

// A joint's base, as the position of a body if it is one: the formula is shorter, and has no rounding.
static void simplify_base(qd_scene *s, joint *j, int body) {
  int carrier = find_carrier(s, j->base, NULL, body);
  qd_vector known = carrier >= 0 ? s->actors[carrier].position : QD_ORIGIN;
  for (int k = 0; k < 3; k++) {
    qd_expr difference = qd_sub(s->g, j->base.at[k], known.at[k]);
    if (qd_vanishes(s, &difference, 1)) j->base.at[k] = known.at[k];
  }
}

// The carrier of a joint also carries the direction of a slide, and in space the axis of a hinge. That tells
// a carrier that only turns about the joint from the ground.
static bool attach_joint(qd_scene *s, const joint *j, int body) {
  if (j->kind == CURVE) return false;
  if (j->kind == TURNING_SLIDE) {
    bool carried = attach(s, j->base, &j->tangent, body);
    if (carried && body >= 0) s->actors[body].joint = s->actors[body].position;
    return carried;
  }
  if (attach(s, j->base, NULL, body)) return true;
  if (!s->is_spatial || j->kind != RIGID_SWING) return false;
  qd_vector axis = qd_cross(s->g, qd_minus(s->g, j->point, j->base), j->tangent);
  return !qd_stays(s, axis.at, 3) && attach(s, j->base, &axis, body);
}

// A rigid body may turn about its centre, on an axle that another carries. One that rolls has its own guide.
static bool attach_centre(qd_scene *s, const joint *outermost, int body) {
  qd_actor *actor = &s->actors[body];
  qd_vector unused;
  if (outermost->kind != NO_JOINT && find_rolling_point(s, actor, outermost, &unused)) return false;
  int carrier = find_carrier(s, actor->position, NULL, body);
  if (carrier < 0 || (!s->actors[carrier].rigid && actor->ties.count == 0)) return false;
  actor->holding = QD_ON_LINK;
  return attach(s, actor->position, NULL, body);
}

void qd_trace_linkage(qd_scene *s, qd_vector point, int body) {
  qd_actor *actor = body >= 0 ? &s->actors[body] : NULL;
  if (actor && actor->moves.count == 0) actor->holding = QD_FIXED;
  if ((!actor || !actor->rigid) && attach(s, point, NULL, body)) {
    if (actor) actor->holding = QD_FIXED;
    return;
  }
  qd_ints coordinates = qd_coordinates_in(s, point.at, 3);
  joint j = outermost_joint(s, point, &coordinates, body);
  if (actor && actor->rigid && attach_centre(s, &j, body)) return;
  for (int depth = 0; depth < LONGEST_CHAIN && j.kind != NO_JOINT; depth++) {
    if (j.kind != CURVE) simplify_base(s, &j, body);
    bool carried = attach_joint(s, &j, body), ends = carried || j.kind == CURVE;
    coordinates = qd_coordinates_in(s, j.base.at, 3);
    joint next = ends ? (joint){.kind = NO_JOINT} : outermost_joint(s, j.base, &coordinates, body);
    bool grounded = coordinates.count == 0 && !carried && next.kind == NO_JOINT;
    qd_holding holding = add_joint(s, &j, depth == 0 ? body : -1, grounded);
    if (actor && depth == 0) actor->holding = holding;
    j = next;
  }
}
