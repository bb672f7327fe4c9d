// The rate of the gap, and the slip, at a point where two shapes touch.
#include "language/model/touch.h"

#include <math.h>

// Between two centres it is n . (v0 - v1), which is much shorter than the derivative of their distance.
qd_expr qd_gap_rate(qd_graph *g, const qd_touch *touch) {
  for (int side = 0; side < 2; side++)
    if (touch->radii[side] == QD_NONE || qd_has(g, touch->radii[side], QD_VARYING))
      return qd_time_derivative(g, touch->gap);
  return qd_inner(g, touch->normal, qd_difference(g, touch->sides[0]->velocity, touch->sides[1]->velocity));
}

// The velocity of a side's material at the point, in space.
static qd_vector velocity_at(qd_graph *g, const qd_touch *touch, int side) {
  const qd_solid *solid = touch->sides[side];
  qd_expr radius = touch->radii[side];
  qd_vector arm = radius == QD_NONE ? qd_difference(g, touch->point, solid->centre)
                                    : qd_scaled(g, side == 0 ? qd_neg(g, radius) : radius, touch->normal);
  return qd_resultant(g, solid->velocity, qd_cross(g, solid->omega, arm));
}

// In the plane: t . (v0 - v1) + omega0 r0 + omega1 r1, where each r is the centre's distance from the
// tangent.
static qd_vector slip_in_plane(qd_graph *g, const qd_touch *touch, qd_vector *tangents) {
  tangents[0] = (qd_vector){2, {touch->normal.at[1], qd_neg(g, touch->normal.at[0])}};
  qd_expr slip =
      qd_inner(g, tangents[0], qd_difference(g, touch->sides[0]->velocity, touch->sides[1]->velocity));
  for (int side = 0; side < 2; side++) {
    const qd_solid *solid = touch->sides[side];
    qd_expr radius = touch->radii[side];
    if (solid->omega.at[0] == QD_ZERO) continue;
    if (radius == QD_NONE)
      radius = qd_inner(g, touch->normal,
                        side == 0 ? qd_difference(g, solid->centre, touch->point)
                                  : qd_difference(g, touch->point, solid->centre));
    slip = qd_add(g, slip, qd_mul(g, radius, solid->omega.at[0]));
  }
  return qd_single(slip);
}

// No two tangents follow a normal all round a sphere, so one that turns has three: the axes, less their
// normal parts.
static qd_vector slip_in_space(qd_graph *g, const qd_touch *touch, qd_vector *tangents) {
  qd_vector n = touch->normal, slip = {.size = 2};
  for (int k = 0; k < 3; k++) {
    if (qd_has(g, n.at[k], QD_VARYING)) slip.size = 3;
    tangents[k] = qd_scaled(g, qd_neg(g, n.at[k]), n);
    tangents[k].at[k] = qd_add(g, QD_ONE, tangents[k].at[k]);
  }
  if (slip.size == 2) {
    qd_expr is_along_x = qd_binary(g, QD_OP_LESS, qd_half(g, QD_ONE), qd_mul(g, n.at[0], n.at[0]));
    for (int k = 0; k < 3; k++)
      tangents[0].at[k] = qd_select(g, is_along_x, tangents[1].at[k], tangents[0].at[k]);
    tangents[0] = qd_direction(g, tangents[0]);
    tangents[1] = qd_cross(g, n, tangents[0]);
  }
  qd_vector relative = qd_difference(g, velocity_at(g, touch, 0), velocity_at(g, touch, 1));
  for (int k = 0; k < slip.size; k++) slip.at[k] = qd_inner(g, tangents[k], relative);
  return slip;
}

qd_vector qd_slip_at(qd_graph *g, const qd_touch *touch, qd_vector *tangents) {
  return (touch->normal.size == 2 ? slip_in_plane : slip_in_space)(g, touch, tangents);
}

bool qd_can_slip(qd_builder *b, const qd_touch *touch, double tolerance) {
  qd_vector tangents[3], slip = qd_slip_at(b->graph, touch, tangents);
  for (int k = 0; k < slip.size; k++) {
    qd_entries slopes = qd_gradient(b->graph, b->arena, slip.at[k], QD_VELOCITY);
    for (int i = 0; i < slopes.count; i++) {
      double slope = 0;
      qd_sample(b, &slopes.at[i].value, 1, 1, &slope);
      if (fabs(slope) > tolerance) return true;
    }
  }
  return false;
}
