// The rows of a point where two shapes touch: the rate of the gap, and the slip.
#include "language/model/touch.h"

#include <math.h>

// Between two centres it is n . (v0 - v1), which is much shorter than the derivative of their distance.
static qd_expr gap_rate(qd_graph *g, const qd_touch *touch) {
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
int qd_slip_size(const qd_graph *g, qd_vector normal) {
  bool turns = false;
  for (int k = 0; k < normal.size; k++) turns |= qd_has(g, normal.at[k], QD_VARYING);
  return normal.size == 2 ? 1 : 2 + turns;
}

static qd_vector slip_in_space(qd_graph *g, const qd_touch *touch, qd_vector *tangents) {
  qd_vector n = touch->normal, slip = {.size = qd_slip_size(g, n)};
  for (int k = 0; k < 3; k++) {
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

qd_point_rows qd_rows_at(qd_graph *g, const qd_touch *touch, bool is_rough, qd_vector *tangents) {
  qd_point_rows rows = {touch->gap, .gap_rate = gap_rate(g, touch)};
  if (is_rough) rows.slip = qd_slip_at(g, touch, tangents);
  return rows;
}

qd_expr qd_with_shifts(qd_graph *g, qd_expr row, qd_vector direction, qd_vector one, qd_vector other) {
  for (int k = 0; k < direction.size; k++) {
    qd_expr shift = qd_sub(g, one.size > 0 ? one.at[k] : QD_ZERO, other.size > 0 ? other.at[k] : QD_ZERO);
    row = qd_add(g, row, qd_mul(g, direction.at[k], shift));
  }
  return row;
}

void qd_write_point(qd_model *model, qd_contact *contact, const qd_touch *touch) {
  qd_graph *g = model->graph;
  qd_vector one = touch->sides[0]->shift_rate, other = touch->sides[1]->shift_rate;
  qd_point_rows own = qd_rows_at(g, touch, contact->friction >= 0, contact->tangents);
  qd_row *rows = &model->rows.at[contact->row];
  rows[0].position = own.gap;
  rows[0].rate = qd_with_shifts(g, own.gap_rate, touch->normal, one, other);
  for (int k = 0; k < own.slip.size; k++)
    rows[1 + k].rate = qd_with_shifts(g, own.slip.at[k], contact->tangents[k], one, other);
  contact->point = touch->point;
  contact->normal = touch->normal;
  contact->is_deferred = false;
}
