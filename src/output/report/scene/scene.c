// The bodies of the scene, and the order in which its other parts are found.
#include "output/report/scene/scene.h"

#include <math.h>

static void find_axes(qd_scene *s, qd_actor *actor, const qd_body *body) {
  qd_graph *g = s->g;
  bool spatial = body->orientation[0] != QD_NONE;
  actor->rigid = spatial || body->angle != QD_NONE;
  actor->angle = body->angle == QD_NONE ? QD_ZERO : body->angle;
  qd_vector x_axis = {3, {QD_ONE, QD_ZERO, QD_ZERO}};
  if (body->angle != QD_NONE)
    x_axis =
        (qd_vector){3, {qd_unary(g, QD_OP_COS, body->angle), qd_unary(g, QD_OP_SIN, body->angle), QD_ZERO}};
  actor->axes[0] = x_axis;
  actor->axes[1] = qd_quarter_turn(g, x_axis);
  actor->axes[2] = (qd_vector){3, {QD_ZERO, QD_ZERO, QD_ONE}};
  for (int entry = 0; spatial && entry < 9; entry++)
    actor->axes[entry % 3].at[entry / 3] = body->orientation[entry];
}

static void find_dependences(qd_scene *s, int b) {
  qd_actor *actor = &s->actors[b];
  const qd_body *body = &s->r->model->bodies.at[b];
  actor->moves = qd_coordinates_in(s, actor->position.at, 3);
  bool spatial = body->orientation[0] != QD_NONE;
  actor->turns =
      spatial ? qd_coordinates_in(s, body->orientation, 9) : qd_coordinates_in(s, &actor->angle, 1);

  for (int i = 0; i < actor->moves.count; i++) QD_PUSH(s->r->arena, actor->freedoms, actor->moves.at[i]);
  for (int i = 0; i < actor->turns.count; i++)
    if (!qd_ints_have(&actor->moves, actor->turns.at[i]))
      QD_PUSH(s->r->arena, actor->freedoms, actor->turns.at[i]);

  if (actor->rigid && qd_stays(s, actor->position.at, 3)) {
    bool turns = !qd_stays(s, actor->axes[0].at, 3) || !qd_stays(s, actor->axes[1].at, 3);
    qd_put(s->r, actor->json, turns ? "pinned" : "fixed", json_true());
  }

  qd_vector named = s->r->written->bodies.at[b].position;
  for (int axis = 0; axis < named.size; axis++) {
    qd_entries gradient = qd_gradient(s->g, s->r->arena, named.at[axis], QD_SHIFT);
    for (int e = 0; e < gradient.count; e++) {
      qd_tie tie = {axis, gradient.at[e].index, gradient.at[e].value};
      qd_resolve(s->r->equations, &tie.value, 1);
      if (tie.shift / 3 != b) QD_PUSH(s->r->arena, actor->ties, tie);
    }
  }
}

// What is carried depends on more coordinates than its carrier does, or names it. Among equals, a rigid body
// carries a particle, one that turns with fewer coordinates another, and an earlier body a later one.
static void rank_bodies(qd_scene *s) {
  for (int b = 0; b < s->n_detailed; b++) {
    qd_actor *actor = &s->actors[b];
    int depth = actor->moves.count + actor->ties.count;
    int turns = actor->rigid ? actor->turns.count : s->r->model->coords.count + 1;
    actor->rank = ((int64_t)depth * (s->r->model->coords.count + 2) + turns) * QD_MOST_DETAILED + b;
    int place = b;
    for (; place > 0 && s->actors[s->by_rank[place - 1]].rank < actor->rank; place--)
      s->by_rank[place] = s->by_rank[place - 1];
    s->by_rank[place] = b;
  }
  for (int q = 0; q < s->r->model->coords.count; q++) s->owners[q] = -1;
  for (int i = 0; i < s->n_detailed; i++) {
    const qd_ints *moves = &s->actors[s->by_rank[i]].moves;
    for (int m = 0; m < moves->count; m++) s->owners[moves->at[m]] = s->by_rank[i];
  }
}

json_t *qd_add_body_json(qd_scene *s, const char *name, const char *label) {
  return qd_append(s->r, json_object_get(s->json, "bodies"),
                   json_pack("{sssss[]s[]s[]s[]s[]}", "name", name, "label", label, "points", "forces",
                             "couples", "partners", "levers"));
}

static void describe_body(qd_scene *s, int b) {
  qd_reporter *r = s->r;
  const qd_body *body = &r->model->bodies.at[b];
  const qd_part *part = &r->model->parts.at[body->part];
  qd_actor *actor = &s->actors[b];
  *actor = (qd_actor){.position = qd_in_space(body->position), .parent = -1, .drum = -1, .partner = -1};
  actor->hinge = actor->position;
  find_axes(s, actor, body);

  json_t *json = qd_add_body_json(s, part->name, part->label);
  actor->json = json;
  qd_put(r, json, "likeness", json_string(qd_likeness(r->model, b)));
  qd_put(r, json, "position", qd_json_point(r, actor->position));
  qd_put_series(r, json, "mass", body->mass);
  if (!actor->rigid) return;
  qd_describe_shape(s, json, &body->shape);
  json_t *axes = qd_put(r, json, "axes", json_array());
  for (int k = 0; k < 3; k++) qd_append(r, axes, qd_json_point(r, actor->axes[k]));
  qd_vector inertia = {3, {body->inertia[0], body->inertia[1], body->inertia[2]}};
  qd_put(r, json, "inertia", qd_json_point(r, inertia));
  for (int p = 0; p < body->points.count; p++) qd_add_body_point(s, b, qd_resolved(s, body->points.at[p]));
}

// A body that its geometry gives no carrier may still name one.
static void settle_parent(qd_scene *s, qd_actor *actor) {
  for (int t = 0; actor->joint.size == 0 && t < actor->ties.count; t++) {
    int named = actor->ties.at[t].shift / 3;
    if (named >= s->n_detailed || s->actors[named].rank > actor->rank) continue;
    if (actor->parent < 0 || s->actors[named].rank > s->actors[actor->parent].rank) actor->parent = named;
  }
  if (actor->parent >= 0) qd_put(s->r, actor->json, "parent", json_integer(actor->parent));
}

static bool is_spatial(const qd_model *model) {
  for (int p = 0; model->bodies.count == 0 && p < model->parts.count; p++)
    if (model->parts.at[p].from.size == 3) return true;
  for (int b = 0; b < model->bodies.count; b++)
    if (model->bodies.at[b].position.size == 3 || model->bodies.at[b].orientation[0] != QD_NONE) return true;
  return false;
}

qd_scene *qd_describe_scene(qd_reporter *r) {
  const qd_model *model = r->model;
  int n = model->bodies.count;
  qd_scene *s = QD_NEW(r->arena, qd_scene, 1);
  *s = (qd_scene){
      .r = r,
      .g = r->g,
      .actors = QD_NEW(r->arena, qd_actor, n),
      .n_detailed = n < QD_MOST_DETAILED ? n : QD_MOST_DETAILED,
      .is_spatial = is_spatial(model),
      .by_rank = QD_NEW(r->arena, int, n),
      .owners = QD_NEW(r->arena, int, model->coords.count),
      .pivots = QD_NEW(r->arena, qd_vector, model->coords.count),
  };
  s->json =
      qd_put(r, r->root, "scene",
             json_pack("{sbs[]s[]s[]s[]s[]s[]s[]s[]s[]s[]}", "spatial", s->is_spatial, "bodies", "links",
                       "guides", "springs", "torsions", "bonds", "pins", "loads", "surfaces", "spans"));
  qd_put(r, s->json, "gravity", qd_json_point(r, model->gravity));
  for (int b = 0; b < n; b++) describe_body(s, b);

  for (int b = 0; b < s->n_detailed; b++) find_dependences(s, b);
  rank_bodies(s);
  for (int b = 0; b < s->n_detailed; b++) qd_trace_linkage(s, s->actors[b].position, b);
  for (int b = 0; b < s->n_detailed; b++) settle_parent(s, &s->actors[b]);
  qd_find_couplings(s);
  qd_describe_connections(s);
  qd_describe_surfaces_and_cords(s);
  if (n > 0)
    qd_describe_free_bodies(s);
  else if (json_array_size(json_object_get(s->json, "links")) == 0)
    qd_sketch(s);
  return s;
}

// A rail reaches a little beyond what the run covered.
static void sample_rail(qd_scene *s, const qd_rail *rail) {
  enum { N_PIECES = 96 };
  qd_reporter *r = s->r;
  double low = 0;
  double high = 0;
  qd_coordinate_range(r, rail->coordinate, &low, &high);
  double margin = high > low ? (high - low) / 4 : fmax(fabs(low), 1) / 2;
  double *q = QD_NEW(r->arena, double, r->model->coords.count);
  for (int i = 0; i <= N_PIECES; i++) {
    q[rail->coordinate] = low - margin + (high - low + 2 * margin) * i / N_PIECES;
    double at[3];
    qd_evaluate_at_rest(r, rail->track.at, 3, q, at);
    if (isfinite(at[0] + at[1] + at[2])) qd_append(r, rail->json, json_pack("[fff]", at[0], at[1], at[2]));
  }
}

// How each coordinate moves and turns a body at the start, for dragging it.
static void put_levers(qd_scene *s, const qd_actor *actor, const double *start, const bool *is_angle) {
  qd_reporter *r = s->r;
  for (int i = 0; i < actor->moves.count + actor->turns.count; i++) {
    bool moves = i < actor->moves.count;
    int q = moves ? actor->moves.at[i] : actor->turns.at[i - actor->moves.count];
    if (qd_attitude_of(r->model, q) || (!moves && qd_ints_have(&actor->moves, q))) continue;
    qd_vector motion = qd_by_coordinate(s->g, actor->position, q);
    qd_expr rates[6] = {motion.at[0], motion.at[1], motion.at[2]};
    double v[6];
    for (int k = 0; k < 3; k++) // about axis k, the axis after it turns toward the one before
      rates[3 + k] =
          qd_inner(s->g, qd_by_coordinate(s->g, actor->axes[(k + 1) % 3], q), actor->axes[(k + 2) % 3]);
    qd_vector turning = QD_ORIGIN;
    for (int k = 0; k < 3; k++) turning = qd_plus_times(s->g, turning, rates[3 + k], actor->axes[k]);
    for (int k = 0; k < 3; k++) rates[3 + k] = turning.at[k];
    qd_evaluate_at_rest(r, rates, 6, start, v);
    if (!isfinite(v[0] + v[1] + v[2] + v[3] + v[4] + v[5] + start[q])) continue;
    qd_append(r, json_object_get(actor->json, "levers"),
              json_pack("{sssfsbs[fff]s[fff]}", "name", r->model->coords.at[q].position.name, "value",
                        start[q], "isAngle", is_angle[q], "moves", v[0], v[1], v[2], "turns", v[3], v[4],
                        v[5]));
  }
}

void qd_finish_scene(qd_scene *s) {
  enum { MOST_LEVERS = 12 }; // of a body that can be dragged
  const qd_model *model = s->r->model;
  double *start = QD_NEW(s->r->arena, double, model->coords.count);
  for (int q = 0; q < model->coords.count; q++)
    if (!qd_attitude_of(model, q))
      start[q] = s->r->recording.histories[qd_trajectory_column(model, QD_COORD, q)].values.at[0];
  const bool *is_angle = qd_scene_angles(s);
  for (int b = 0; b < s->n_detailed; b++)
    if (s->actors[b].moves.count <= MOST_LEVERS) put_levers(s, &s->actors[b], start, is_angle);
  for (int i = 0; i < s->rails.count; i++) sample_rail(s, &s->rails.at[i]);
}

const bool *qd_scene_angles(qd_scene *s) {
  bool *is_angle = QD_NEW(s->r->arena, bool, s->r->model->coords.count);
  for (int q = 0; q < s->r->model->coords.count; q++) is_angle[q] = s->pivots[q].size > 0;
  for (int b = 0; b < s->n_detailed; b++) {
    const qd_ints *turns = &s->actors[b].turns;
    for (int i = 0; i < turns->count; i++) is_angle[turns->at[i]] |= s->owners[turns->at[i]] < 0;
  }
  return is_angle;
}
