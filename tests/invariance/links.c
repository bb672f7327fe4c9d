// Each kind of link, on its joint's coordinates `q[i, k]` or on Cartesian ones `x[i, k]` with constraints.
#include "invariance/writer.h"

// A fixed, right-handed frame whose first axis is tilted; in space it is turned about y as well.
static const char *axis(writer *w, const link *l, int k) {
  if (w->m->size == 2)
    return qd_format(w->arena, k == 0 ? "(cos(%g), sin(%g))" : "(-sin(%g), cos(%g))", l->tilt, l->tilt);
  return qd_format(w->arena, "(roty(0.4)*rotz(%g)*(%d, %d, %d))", l->tilt, k == 0, k == 1, k == 2);
}

static void write_base(writer *w, int i, const link *l) {
  if (l->parent != GROUND)
    say(w, "let base[%d] = p[%d]", i, l->parent);
  else if (l->shaking == 0)
    say(w, "let base[%d] = %s", i, vector(w, l->anchor, LENGTH));
  else
    say(w, "let base[%d] = %s + %s*sin(%s*t)*%s", i, vector(w, l->anchor, LENGTH),
        quantity(w, l->shaking, LENGTH), quantity(w, 4, RATE), axis(w, l, 0));
}

static void write_joint(writer *w, int i, int count, int lengths) {
  const link *l = &w->m->links[i];
  for (int k = 0; k < count; k++)
    say(w, "coord q[%d, %d] = %s, q[%d, %d]' = %s", i, k, quantity(w, l->q[k], POWERS(lengths)), i, k,
        quantity(w, l->rate[k], POWERS(lengths, 0, -1)));
}

// Returns the position.
static const char *write_cartesian(writer *w, int i) {
  const link *l = &w->m->links[i];
  qd_text at = {.arena = w->arena};
  for (int k = 0; k < w->m->size; k++) {
    say(w, "coord x[%d, %d] = %s, x[%d, %d]' = %s", i, k, quantity(w, l->centre[k], LENGTH), i, k,
        quantity(w, l->velocity[k], SPEED));
    qd_text_printf(&at, "%sx[%d, %d]", k ? ", " : "(", i, k);
  }
  return qd_format(w->arena, "%s)", qd_text_string(&at));
}

static void write_translation(writer *w, int i, const char *at) {
  const char *mass = quantity(w, w->m->links[i].mass, MASS);
  say(w, "let b[%d] = %s", i, at);
  say(w, "kinetic %s*dot(b[%d]', b[%d]')/2", mass, i, i);
  say(w, "potential -%s*dot(g, b[%d])", mass, i);
}

static void write_particle(writer *w, int i, const char *at) {
  if (w->how.energies)
    write_translation(w, i, at);
  else
    say(w, "particle b[%d]: mass = %s, at = %s", i, quantity(w, w->m->links[i].mass, MASS), at);
  say(w, "let p[%d] = b[%d]", i, i);
}

// A vector along the x axis of a link that has turned by its joint's angles.
static const char *arm(writer *w, int i, double length) {
  const char *size = quantity(w, length, LENGTH);
  if (w->m->size == 2) return qd_format(w->arena, "%s*(cos(q[%d, 0]), sin(q[%d, 0]))", size, i, i);
  return qd_format(w->arena, "%s*(rotz(q[%d, 0])*roty(q[%d, 1])*(1, 0, 0))", size, i, i);
}

// The body's angular velocity in its own axes, from the rates of its yaw, pitch and roll.
static void write_spin(writer *w, int i, const char *inertia) {
  say(w,
      "let spin[%d](a, b, c) = (c' - a'*sin(b), b'*cos(c) + a'*cos(b)*sin(c), a'*cos(b)*cos(c) - b'*sin(c))",
      i);
  say(w, "let w[%d] = spin[%d](q[%d, 0], q[%d, 1], q[%d, 2])", i, i, i, i, i);
  say(w, "kinetic %s*(0.5*w[%d].x^2 + 0.8*w[%d].y^2 + w[%d].z^2 + 0.2*w[%d].x*w[%d].y)/2", inertia, i, i, i,
      i, i);
}

// Its tip is half its length from its centre.
static void write_body(writer *w, int i, const char *at) {
  const link *l = &w->m->links[i];
  const char *inertia = quantity(w, l->mass / 8, POWERS(2, 1, 0));
  if (w->how.energies) {
    write_translation(w, i, at);
    if (w->m->size == 2)
      say(w, "kinetic %s*q[%d, 0]'^2/2", inertia, i);
    else
      write_spin(w, i, inertia);
    say(w, "let p[%d] = b[%d] + %s", i, i, arm(w, i, l->length / 2));
    return;
  }
  const char *mass = quantity(w, l->mass, MASS);
  if (w->m->size == 2)
    say(w, "body b[%d]: mass = %s, at = %s, inertia = %s, angle = q[%d, 0]", i, mass, at, inertia, i);
  else
    say(w,
        "body b[%d]: mass = %s, at = %s, inertia = %s*(0.5, 0.8, 1, 0.1, 0, 0), "
        "orientation = rotz(q[%d, 0])*roty(q[%d, 1])*rotx(q[%d, 2])",
        i, mass, at, inertia, i, i, i);
  say(w, "let p[%d] = b[%d].point%s", i, i, vector(w, (double[]){l->length / 2, 0, 0}, LENGTH));
}

static void write_pendulum(writer *w, int i, const link *l) {
  if (w->how.cartesian) {
    write_particle(w, i, write_cartesian(w, i));
    say(w, "constraint: dot(b[%d] - base[%d], b[%d] - base[%d]) = %s^2", i, i, i, i,
        quantity(w, l->length, LENGTH));
    return;
  }
  write_joint(w, i, w->m->size - 1, 0);
  write_particle(w, i, qd_format(w->arena, "base[%d] + %s", i, arm(w, i, l->length)));
}

static void write_rod(writer *w, int i, const link *l) {
  write_joint(w, i, w->m->size == 2 ? 1 : 3, 0);
  const char *hinged = qd_format(w->arena, "base[%d] + %s", i, arm(w, i, l->length / 2));
  write_body(w, i, w->how.cartesian ? write_cartesian(w, i) : hinged);
  if (w->how.cartesian) say(w, "constraint: 2*b[%d] - p[%d] = base[%d]", i, i, i);
}

// Its joint's coordinates are measured from its parent, along tilted axes.
static void write_flyer(writer *w, int i, const link *l) {
  if (w->how.cartesian) {
    write_particle(w, i, write_cartesian(w, i));
  } else {
    write_joint(w, i, w->m->size, 1);
    qd_text at = {.arena = w->arena};
    for (int k = 0; k < w->m->size; k++) qd_text_printf(&at, "q[%d, %d]*%s + ", i, k, axis(w, l, k));
    write_particle(w, i, qd_format(w->arena, "%sbase[%d]", qd_text_string(&at), i));
  }
  write_spring(w, qd_format(w->arena, "base[%d]", i), qd_format(w->arena, "b[%d]", i), l->length, 15, 0);
}

// The rail's forces are the load. `across` is the distance from it in the plane of the first two axes.
static void write_rail(writer *w, int i, const link *l, const char *across, const char *tangent) {
  write_particle(w, i, write_cartesian(w, i));
  say(w, "constraint rail[%d]: %s = 0", i, across);
  const char *force = qd_format(w->arena, "rail[%d].force", i);
  if (w->m->size == 3) {
    say(w, "constraint side[%d]: dot(b[%d] - base[%d], %s) = 0", i, i, i, axis(w, l, 2));
    force = qd_format(w->arena, "norm((%s, side[%d].force))", force, i);
  }
  say(w, "friction: slip = dot(b[%d]', %s), load = %s, mu = %g, mu_s = %g", i, tangent, force, l->mu,
      l->mu_s);
}

static void write_guided(writer *w, int i, const link *l, const char *offset) {
  write_joint(w, i, 1, l->kind == SLIDER);
  write_particle(w, i, qd_format(w->arena, "base[%d] + %s", i, offset));
  say(w, "friction: on = b[%d], along = q[%d, 0], mu = %g, mu_s = %g", i, i, l->mu, l->mu_s);
}

static void write_slider(writer *w, int i, const link *l) {
  if (w->how.cartesian || w->how.energies)
    write_rail(w, i, l, qd_format(w->arena, "dot(b[%d] - base[%d], %s)", i, i, axis(w, l, 1)), axis(w, l, 0));
  else
    write_guided(w, i, l, qd_format(w->arena, "q[%d, 0]*%s", i, axis(w, l, 0)));
}

static void write_bead(writer *w, int i, const link *l) {
  const char *radius = quantity(w, l->length, LENGTH), *u = axis(w, l, 0), *v = axis(w, l, 1);
  if (!w->how.cartesian && !w->how.energies) {
    write_guided(w, i, l,
                 qd_format(w->arena, "%s*(cos(q[%d, 0])*%s + sin(q[%d, 0])*%s)", radius, i, u, i, v));
    return;
  }
  say(w, "let r[%d] = b[%d] - base[%d]", i, i, i);
  write_rail(w, i, l, qd_format(w->arena, "norm(r[%d]) - %s", i, radius),
             qd_format(w->arena, "(dot(r[%d], %s)*%s - dot(r[%d], %s)*%s)/%s", i, u, v, i, v, u, radius));
}

static void write_wheel(writer *w, int i, const link *l) {
  const char *radius = quantity(w, l->length, LENGTH), *along = axis(w, l, 0);
  write_joint(w, i, 1, 0);
  if (!w->how.cartesian) {
    write_body(w, i, qd_format(w->arena, "base[%d] - %s*q[%d, 0]*%s", i, radius, i, along));
    return;
  }
  write_body(w, i, write_cartesian(w, i));
  if (w->how.energies)
    say(w, "constraint: b[%d]' = -%s*q[%d, 0]'*%s", i, radius, i, along);
  else
    say(w, "constraint: b[%d].velocity(b[%d] - %s*%s) = 0", i, i, radius, axis(w, l, 1));
}

void write_link(writer *w, int i) {
  static void (*const writers[N_LINK_KINDS])(writer *, int, const link *) = {
      write_pendulum, write_rod, write_flyer, write_slider, write_bead, write_wheel};
  const link *l = &w->m->links[i];
  write_base(w, i, l);
  writers[l->kind](w, i, l);
}
