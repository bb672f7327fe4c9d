// What holds each body: whatever its loads and its inertia leave, shared out among its supports.
#include "output/report/scene/diagrams.h"

// m a = F + m' u. With no exhaust, what leaves or joins is at rest, so u = -v, and it leaves its spin behind.
static bool add_inertia(qd_diagrams *d, int b) {
  qd_graph *g = d->s->g;
  const qd_body *body = &d->s->r->model->bodies.at[b];
  const qd_actor *actor = &d->s->actors[b];
  qd_cause inertia = {.kind = "inertia"};
  if (actor->angle != QD_ZERO) {
    qd_expr omega = qd_time_derivative(g, actor->angle);
    qd_expr moment = body->exhaust.size > 0 ? qd_mul(g, body->inertia[0], qd_time_derivative(g, omega))
                                            : qd_time_derivative(g, qd_mul(g, body->inertia[0], omega));
    qd_add_couple(d, b, inertia, qd_neg(g, moment));
  }
  qd_vector v = qd_by_time(g, actor->position);
  qd_vector u = body->exhaust.size > 0 ? qd_in_space(body->exhaust) : qd_minus(g, QD_ORIGIN, v);
  qd_vector thrust = qd_resolved(d->s, qd_times(g, qd_time_derivative(g, body->mass), u));
  qd_vector force = qd_resolved(d->s, qd_times(g, qd_neg(g, body->mass), qd_by_time(g, v)));
  for (int k = 0; k < 3; k++)
    if (qd_has(g, force.at[k], QD_HAS_RATE) || qd_has(g, thrust.at[k], QD_HAS_RATE)) return false;
  qd_add_arrow(d, b, (qd_cause){.kind = "thrust"}, thrust, actor->position);
  qd_add_arrow(d, b, inertia, force, actor->position);
  return true;
}

// Between two bodies on straight guides it is taken for a cord along the guides. A particle that has no guide
// needs only the sum.
static const char *doubt_of_coupling(const qd_scene *s, const qd_actor *actor) {
  if (actor->partner < 0) return NULL;
  const qd_actor *partner = &s->actors[actor->partner];
  bool both_slide = actor->slides && partner->slides && actor->turns.count + partner->turns.count == 0;
  if (both_slide || (actor->turns.count == 0 && actor->holding != QD_ON_GUIDE)) return NULL;
  return qd_format(s->r->arena,
                   "the model ties `%s` to `%s` by a shared coordinate, and does not say what joins them",
                   qd_body_label(s, (int)(actor - s->actors)), qd_body_label(s, actor->partner));
}

// The opposite of a force on a body. A carrier that is only named takes it in the directions in which it
// moves the body.
static void pass_on(qd_diagrams *d, int b, qd_cause cause, qd_vector force) {
  const qd_actor *actor = &d->s->actors[b];
  if (actor->parent < 0) return;
  const qd_actor *parent = &d->s->actors[actor->parent];
  qd_vector passed = actor->joint.size > 0 ? force : QD_ORIGIN;
  for (int t = 0; t < actor->ties.count; t++) {
    qd_tie tie = actor->ties.at[t];
    if (tie.shift / 3 == actor->parent) passed.at[tie.axis] = force.at[tie.axis];
  }
  cause.from = qd_body_label(d->s, b);
  bool is_guided = actor->holding == QD_ON_GUIDE || actor->holding == QD_ROLLING;
  qd_vector at = is_guided ? actor->hinge : actor->joint;
  if (actor->joint.size == 0 || !(parent->rigid || is_guided)) at = parent->position;
  const qd_arrow *arrow = qd_add_arrow(d, actor->parent, cause, qd_minus(d->s->g, QD_ORIGIN, passed), at);
  if (arrow && cause.doubt) d->of[actor->parent].doubt = cause.doubt;
}

static qd_vector component_along(qd_graph *g, qd_vector v, qd_vector direction) {
  return qd_times(g, qd_inner(g, v, direction), qd_reciprocal(g, direction));
}

// Each force between a body and the guide's carrier has an arrow on both, so that the pairs can be matched.
static void hold_on_guide(qd_diagrams *d, int b, qd_vector force, const char *doubt) {
  qd_scene *s = d->s;
  const qd_actor *actor = &s->actors[b];
  for (int i = 0; i < d->of[b].arrows.count; i++)
    pass_on(d, b, d->of[b].arrows.at[i].cause, d->of[b].arrows.at[i].unnamed);
  qd_vector along = component_along(s->g, force, actor->tangent), across = qd_minus(s->g, force, along);
  qd_cause normal = {"normal", .doubt = doubt};
  qd_add_arrow(d, b, normal, across, actor->hinge);
  pass_on(d, b, normal, across);
  if (actor->drum < 0) {
    qd_cause pull = {actor->holding == QD_ROLLING ? "rolling" : "link", .doubt = doubt};
    qd_add_arrow(d, b, pull, along, actor->hinge);
    if (actor->holding == QD_ROLLING || actor->partner < 0) pass_on(d, b, pull, along);
    return;
  }
  qd_cause cord = {"cord", .from = qd_body_label(s, actor->drum), .doubt = doubt_of_coupling(s, actor)};
  qd_add_arrow(d, b, cord, along, actor->position);
  cord.from = qd_body_label(s, b);
  qd_add_arrow(d, actor->drum, cord, qd_minus(s->g, QD_ORIGIN, along), actor->rim);
  if (cord.doubt) d->of[actor->drum].doubt = cord.doubt;
}

static void hold_by_joint(qd_diagrams *d, int b, qd_vector force, const char *doubt) {
  const qd_actor *actor = &d->s->actors[b];
  bool is_on_surface = d->s->is_spatial && actor->moves.count == 2 && actor->parent < 0 && actor->partner < 0;
  const char *kind = actor->holding != QD_LOOSE ? "support" : is_on_surface ? "normal" : "joints";
  bool is_hinged = actor->parent >= 0 || qd_stays(d->s, actor->hinge.at, 3);
  if (actor->holding == QD_ON_LINK && (is_hinged || !actor->rigid)) kind = actor->rigid ? "pivot" : "rod";
  qd_add_arrow(d, b, (qd_cause){kind, .doubt = doubt}, force, actor->hinge);
  for (int i = 0; i < d->of[b].arrows.count; i++)
    force = qd_plus(d->s->g, force, d->of[b].arrows.at[i].unnamed);
  pass_on(d, b, (qd_cause){"carried", .doubt = doubt}, force);
}

// A plane body that is free to turn needs no couple. One that is driven, held straight or coupled does.
static void add_holding_couple(qd_diagrams *d, int b, const char *doubt) {
  qd_scene *s = d->s;
  const qd_actor *actor = &s->actors[b];
  bool is_free = false;
  for (int i = 0; i < actor->own.count; i++) is_free |= qd_ints_have(&actor->turns, actor->own.at[i]);
  if (!actor->rigid || s->is_spatial || (is_free && actor->partner < 0)) return;
  qd_expr moment = QD_ZERO;
  for (int i = 0; i < d->of[b].arrows.count; i++) {
    const qd_arrow *arrow = &d->of[b].arrows.at[i];
    moment = qd_sub(s->g, moment,
                    arrow->force.size == 0 ? arrow->moment
                                           : qd_moment_about(s->g, actor->position, arrow->force, arrow->at));
  }
  bool is_driven = actor->turns.count == 0 && !qd_stays(s, &actor->angle, 1);
  qd_cause cause = {is_driven ? "drive" : is_free ? "coupling" : "support", .doubt = doubt};
  qd_add_couple(d, b, cause, moment);
  if (is_free || actor->parent < 0 || !s->actors[actor->parent].rigid) return;
  qd_add_couple(d, actor->parent, (qd_cause){"carried", .from = qd_body_label(s, b), .doubt = doubt},
                qd_neg(s->g, moment));
}

bool qd_add_reactions(qd_diagrams *d, int b) {
  qd_scene *s = d->s;
  const qd_actor *actor = &s->actors[b];
  if (!add_inertia(d, b)) return false;
  qd_vector force = QD_ORIGIN;
  for (int i = 0; i < d->of[b].arrows.count; i++)
    force = qd_minus(s->g, force, qd_in_space(d->of[b].arrows.at[i].force));
  const char *doubt = d->of[b].doubt ? d->of[b].doubt : doubt_of_coupling(s, actor);

  if (actor->holding == QD_ON_GUIDE || actor->holding == QD_ROLLING)
    hold_on_guide(d, b, force, doubt);
  else if (actor->holding == QD_LEANING)
    for (int end = 0; end < 2; end++)
      qd_add_arrow(d, b, (qd_cause){"normal", actor->walls[end], .doubt = doubt},
                   component_along(s->g, force, actor->normals[end]), actor->ends[end]);
  else
    hold_by_joint(d, b, force, doubt);
  add_holding_couple(d, b, doubt);
  return true;
}
