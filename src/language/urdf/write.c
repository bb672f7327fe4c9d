// A robot as a model: for each link, the joint that carries it, its frame and its body.
#include "language/urdf/robot.h"

#include <math.h>
#include <string.h>

typedef struct {
  qd_arena *arena;
  qd_text text;
  qd_map taken;
} writer;

#define PUT(w, ...) qd_text_printf(&(w)->text, __VA_ARGS__)

static const char *number(const writer *w, double value) {
  return qd_format(w->arena, "%s", qd_digits(value + 0.0).text);
}

static const char *name_after(writer *w, const char *name, const char *role) {
  return qd_robot_name(w->arena, &w->taken, qd_format(w->arena, "%s_%s", name, role));
}

// ---- Formulas. NULL is no offset, or no turn ----

static const char *joined(const writer *w, const char *left, const char *op, const char *right) {
  return left && right ? qd_format(w->arena, "%s%s%s", left, op, right) : left ? left : right;
}

static const char *tuple(const writer *w, const double *values, int count, const char *unit) {
  const char *list = NULL;
  for (int k = 0; k < count; k++)
    list = joined(w, list, ", ", joined(w, number(w, values[k]), " ", values[k] != 0 ? unit : NULL));
  return qd_format(w->arena, "(%s)", list);
}

static const char *moved(const writer *w, const char *origin, const char *axes, const double xyz[3]) {
  bool is_zero = xyz[0] == 0 && xyz[1] == 0 && xyz[2] == 0;
  return is_zero ? origin : joined(w, origin, " + ", joined(w, axes, "*", tuple(w, xyz, 3, "m")));
}

// Roll, pitch and yaw turn about the fixed x, y and z, in that order.
static const char *turned(const writer *w, const char *axes, const double rpy[3]) {
  for (int k = 2; k >= 0; k--)
    if (rpy[k] != 0)
      axes = joined(w, axes, "*", qd_format(w->arena, "rot%c(%s rad)", "xyz"[k], number(w, rpy[k])));
  return axes;
}

static const char *turn_about(const writer *w, const double axis[3], const char *angle) {
  for (int k = 0; k < 3; k++)
    if (axis[(k + 1) % 3] == 0 && axis[(k + 2) % 3] == 0)
      return qd_format(w->arena, "rot%c(%s%s)", "xyz"[k], axis[k] < 0 ? "-" : "", angle);
  return qd_format(w->arena, "rotation(%s, %s)", tuple(w, axis, 3, NULL), angle);
}

// ---- Joints ----

static const char *unit_of(const qd_urdf_joint *joint) {
  return joint->kind == QD_URDF_PRISMATIC ? "m" : "rad";
}

static double start_of(const qd_urdf_joint *joint) {
  return joint->has_limits ? fmin(fmax(0, joint->lower), joint->upper) : 0;
}

// " + 1.5 rad", or "" for 0.
static const char *plus(const writer *w, double value, const qd_urdf_joint *joint) {
  return value == 0 ? ""
                    : qd_format(w->arena, " %c %s %s", value < 0 ? '-' : '+', number(w, fabs(value)),
                                unit_of(joint));
}

// Whether the limits of the joint that it mimics keep it at or beyond a value, on the side of `sign`.
static bool is_implied(const qd_urdf_joint *joint, double limit, int sign) {
  const qd_urdf_joint *leader = joint->leader;
  if (!leader || !leader->has_limits || leader->leader) return false;
  return sign * (joint->multiplier * leader->lower + joint->offset - limit) >= 0 &&
         sign * (joint->multiplier * leader->upper + joint->offset - limit) >= 0;
}

static void write_limits(writer *w, const qd_urdf_joint *joint) {
  const char *q = joint->coordinate, *unit = unit_of(joint);
  if (joint->lower == joint->upper) {
    PUT(w, "constraint %s: %s = %s %s   # its two limits are equal\n", name_after(w, q, "limits"), q,
        number(w, joint->lower), unit);
    return;
  }
  if (!is_implied(joint, joint->lower, 1))
    PUT(w, "contact %s: gap = %s%s\n", name_after(w, q, "lower"), q, plus(w, -joint->lower, joint));
  if (!is_implied(joint, joint->upper, -1))
    PUT(w, "contact %s: gap = %s %s - %s\n", name_after(w, q, "upper"), number(w, joint->upper), unit, q);
}

static void write_mimic(writer *w, const qd_urdf_joint *joint) {
  const char *factor = joint->multiplier == 1 ? NULL : number(w, joint->multiplier);
  if (strcmp(unit_of(joint), unit_of(joint->leader)) != 0)
    factor = qd_format(w->arena, "(%s %s/%s)", number(w, joint->multiplier), unit_of(joint),
                       unit_of(joint->leader));
  PUT(w, "constraint %s: %s = %s%s\n", name_after(w, joint->coordinate, "mimic"), joint->coordinate,
      joined(w, factor, "*", joint->leader->coordinate), plus(w, joint->offset, joint));
}

static void write_coordinate(writer *w, const qd_urdf_joint *joint) {
  bool slides = joint->kind == QD_URDF_PRISMATIC;
  const char *q = joint->coordinate, *effort = slides ? "N" : "N*m";
  double start =
      joint->leader ? joint->multiplier * start_of(joint->leader) + joint->offset : start_of(joint);
  PUT(w, "coord %s %c %s %s\n", q, joint->leader ? '~' : '=', number(w, start), unit_of(joint));
  PUT(w, "param %s = 0 %s\n", joint->effort, effort);
  PUT(w, "%s %s: on = %s, value = %s\n", slides ? "force" : "torque", name_after(w, q, "drive"), q,
      joint->effort);
  if (joint->damping > 0)
    PUT(w, "damper %s: stretch = %s, c = %s %s\n", name_after(w, q, "damping"), q, number(w, joint->damping),
        slides ? "N*s/m" : "N*m*s");
  if (joint->friction > 0)
    PUT(w, "friction %s: slip = %s', limit = %s %s\n", name_after(w, q, "friction"), q,
        number(w, joint->friction), effort);
  if (joint->leader) write_mimic(w, joint);
  if (joint->has_limits) write_limits(w, joint);
}

// ---- Links ----

// A formula gets a name, unless it is the parent's.
static const char *define(writer *w, const qd_urdf_link *link, const char *role, const char *formula,
                          const char *inherited) {
  if (formula == inherited) return formula;
  const char *name = name_after(w, link->body, role);
  PUT(w, "let %s = %s\n", name, formula);
  return name;
}

static void write_frame(writer *w, qd_urdf_link *link) {
  const qd_urdf_joint *joint = link->joint;
  const qd_urdf_link *parent = joint->parent;
  const char *origin = moved(w, parent->origin, parent->axes, joint->origin.xyz),
             *axes = turned(w, parent->axes, joint->origin.rpy);
  const char *travel = NULL, *turn = NULL;
  if (joint->kind < QD_URDF_FIXED) write_coordinate(w, joint);
  if (joint->kind == QD_URDF_PRISMATIC)
    travel = joined(w, tuple(w, joint->axis, 3, NULL), "*", joint->coordinate);
  if (joint->kind < QD_URDF_PRISMATIC) turn = turn_about(w, joint->axis, joint->coordinate);
  if (joint->kind == QD_URDF_FLOATING) {
    travel = name_after(w, joint->coordinate, "position");
    turn = joint->coordinate;
    PUT(w, "coord %s = (0 m, 0 m, 0 m)\ncoord %s = rotx(0)\n", travel, turn);
  }
  if (travel) origin = joined(w, origin, " + ", joined(w, axes, "*", travel));
  link->origin = define(w, link, "origin", origin, parent->origin);
  link->axes = define(w, link, "axes", joined(w, axes, "*", turn), parent->axes);
}

static void write_body(writer *w, const qd_urdf_link *link) {
  const char *at = moved(w, link->origin, link->axes, link->centre.xyz),
             *axes = turned(w, link->axes, link->centre.rpy);
  bool is_diagonal = link->inertia[3] == 0 && link->inertia[4] == 0 && link->inertia[5] == 0;
  PUT(w, "body %s: mass = %s kg, at = %s, orientation = %s,\n  inertia = %s*(1 kg*m^2)\n", link->body,
      number(w, link->mass), at ? at : "(0, 0, 0)", axes ? axes : "rotx(0)",
      tuple(w, link->inertia, is_diagonal ? 3 : 6, NULL));
}

// Joints have the first choice of names, then their efforts, then the links.
static void choose_names(writer *w, const qd_robot *robot) {
  for (int pass = 0; pass < 2; pass++)
    for (int i = 0; i < robot->joints.count; i++) {
      qd_urdf_joint *joint = robot->joints.at[i];
      if (pass == 0 && joint->kind != QD_URDF_FIXED)
        joint->coordinate = qd_robot_name(w->arena, &w->taken, joint->name);
      if (pass == 1 && joint->kind < QD_URDF_FIXED)
        joint->effort = name_after(w, joint->coordinate, "effort");
    }
  for (int i = 0; i < robot->links.count; i++)
    robot->links.at[i]->body = qd_robot_name(w->arena, &w->taken, robot->links.at[i]->name);
}

const char *qd_robot_write(qd_arena *arena, qd_robot *robot) {
  writer w = {arena, .text.arena = arena};
  choose_names(&w, robot);
  PUT(&w, "# The robot %s, imported from URDF. Its root, %s, is fixed.\n",
      qd_robot_name(arena, &(qd_map){0}, robot->name ? robot->name : "robot"), robot->links.at[0]->body);
  if (robot->has_geometry) PUT(&w, "# Note: meshes and other geometry are left out, so nothing collides.\n");
  PUT(&w, "\ngravity (0, 0, -9.81 m/s^2)\n");
  for (int i = 0; i < robot->links.count; i++) {
    qd_urdf_link *link = robot->links.at[i];
    PUT(&w, "\n# %s", link->body);
    if (link->joint)
      PUT(&w, ", %s %s", link->joint->kind == QD_URDF_FIXED ? "fixed to" : "carried by",
          link->joint->parent->body);
    PUT(&w, "\n");
    if (link->joint) write_frame(&w, link);
    if (link->has_inertia) write_body(&w, link);
  }
  return qd_text_string(&w.text);
}
