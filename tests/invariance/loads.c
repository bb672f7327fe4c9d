// Each kind of load, as a part or as an energy.
#include "invariance/writer.h"

#include <math.h>

static const char *other_end(writer *w, const load *l) {
  return l->other == GROUND ? vector(w, l->anchor, LENGTH) : qd_format(w->arena, "p[%d]", l->other);
}

void write_spring(writer *w, const char *from, const char *to, double length, double k, double k3) {
  const char *rest = quantity(w, length, LENGTH), *linear = quantity(w, k, STIFFNESS);
  const char *cubic = quantity(w, k3, POWERS(-2, 1, -2));
  const char *stretch = qd_format(w->arena, "(norm(%s - %s) - %s)", to, from, rest);
  if (w->how.energies)
    say(w, "potential %s*%s^2/2 + %s*%s^4/4", linear, stretch, cubic, stretch);
  else
    say(w, "spring: from = %s, to = %s, length = %s, k = %s, k3 = %s", from, to, rest, linear, cubic);
}

static void write_damper(writer *w, const load *l, const char *tip) {
  const char *c = quantity(w, l->strength, POWERS(0, 1, -1));
  if (w->how.energies)
    say(w, "dissipation %s*norm(%s - %s)'^2/2", c, tip, other_end(w, l));
  else
    say(w, "damper: from = %s, to = %s, c = %s", other_end(w, l), tip, c);
}

static void write_drag(writer *w, const load *l, const char *tip) {
  int n = 1 + (int)(3 * l->shape);
  const char *c = quantity(w, l->strength / 4, POWERS(1 - n, 1, n - 2));
  if (l->kind == WIND)
    say(w, "drag: on = %s, c = %s, n = %d, flow = %s", tip, c, n, vector(w, l->anchor, SPEED));
  else if (w->how.energies)
    say(w, "dissipation %s*norm(%s')^%d/%d", c, tip, n + 1, n + 1);
  else
    say(w, "drag: on = %s, c = %s, n = %d", tip, c, n);
}

static void write_drive(writer *w, const load *l, const char *tip) {
  const char *value = qd_format(w->arena, "%s(sin(%s*t + %g))*%s", l->kind == SQUARE_WAVE ? "sign" : "",
                                quantity(w, 3 * l->strength, RATE), l->shape, vector(w, l->anchor, FORCE));
  if (w->how.energies && l->kind == DRIVE)
    say(w, "potential -dot(%s, %s)", value, tip);
  else
    say(w, "force: on = %s, value = %s", tip, value);
}

// The tip's height above a level that is a little below its start.
static const char *gap(writer *w, const load *l, const char *tip) {
  double level = round(100 * w->m->links[l->on].tip[1] - 10 * l->strength) / 100;
  return qd_format(w->arena, "(%s.y - %s)", tip, quantity(w, level, LENGTH));
}

static void write_buffer(writer *w, const load *l, const char *tip) {
  const char *k = quantity(w, 200 * l->strength, STIFFNESS), *height = gap(w, l, tip);
  if (w->how.energies)
    say(w, "potential if(%s < 0, %s*%s^2/2, 0)", height, k, height);
  else
    say(w, "spring: stretch = min(%s, 0), k = %s", height, k);
}

static void write_brake(writer *w, const load *l, const char *tip) {
  const char *limit = quantity(w, 2 * l->strength, FORCE);
  if (w->how.energies)
    say(w, "dissipation %s*abs(%s'.x)", limit, tip);
  else
    say(w, "friction: slip = %s'.x, limit = %s", tip, limit);
}

static void write_floor(writer *w, const load *l, const char *tip) {
  const char *contact = qd_format(w->arena, "contact: gap = %s, restitution = %g", gap(w, l, tip),
                                  l->shape < 0.3 ? 0 : l->shape);
  if (l->kind == FLOOR)
    say(w, "%s", contact);
  else if (w->m->size == 2)
    say(w, "%s, slip = %s'.x, mu = %g", contact, tip, l->strength / 5);
  else
    say(w, "%s, slip = (%s'.x, %s'.z), mu = %g", contact, tip, tip, l->strength / 5);
}

static void write_tie(writer *w, const load *l, const char *tip) {
  double length = 0;
  for (int k = 0; k < w->m->size; k++) length = hypot(length, w->m->links[l->on].tip[k] - l->anchor[k]);
  say(w, "constraint: norm(%s - %s) = %s", tip, vector(w, l->anchor, LENGTH), quantity(w, length, LENGTH));
}

// The joint between the two has a coordinate without inertia.
static void write_series(writer *w, int i, const load *l, const char *tip) {
  const char *start = quantity(w, w->m->links[l->on].tip[0], LENGTH), *k = quantity(w, 20, STIFFNESS);
  const char *c = quantity(w, 3 * l->strength, POWERS(0, 1, -1));
  say(w, "coord z[%d] = %s", i, start);
  if (l->kind == JENKINS)
    say(w, "friction: slip = z[%d]', limit = %s", i, quantity(w, 2 * l->strength, FORCE));
  else if (w->how.energies)
    say(w, "dissipation %s*z[%d]'^2/2", c, i);
  else
    say(w, "damper: stretch = z[%d], c = %s", i, c);
  say(w, "spring: stretch = %s.x - z[%d], k = %s", tip, i, k);
}

static void write_plane_brake(writer *w, const load *l, const char *tip) {
  const char *limit = quantity(w, 4 * l->strength, FORCE);
  if (w->how.energies)
    say(w, "dissipation %s*norm(%s')", limit, tip);
  else
    say(w, "friction: slip = %s', limit = %s", tip, limit);
}

static void write_belt(writer *w, const load *l, const char *tip) {
  const char *slip = qd_format(w->arena, "%s'.x - %s", tip, quantity(w, l->shape, SPEED));
  const char *limit = quantity(w, 4 * l->strength, FORCE);
  if (l->kind == STRIBECK)
    say(w, "friction: slip = %s, limit = %s*(1 + exp(-((%s)/%s)^2))/2, limit_s = %s", slip, limit, slip,
        quantity(w, 0.3, SPEED), limit);
  else if (w->how.energies)
    say(w, "force: on = %s.x, value = -%s*sign(%s)", tip, limit, slip);
  else
    say(w, "friction: slip = %s, limit = %s", slip, limit);
}

static void write_root_drag(writer *w, const load *l, const char *tip) {
  const char *power = quantity(w, l->strength, POWERS(2, 1, -3)), *speed = quantity(w, 1, SPEED);
  if (w->how.energies)
    say(w, "dissipation %s*(norm(%s')/%s)^1.5/1.5", power, tip, speed);
  else
    say(w, "drag: on = %s, c = %s/%s^1.5, n = 0.5", tip, power, speed);
}

static void write_buoyancy(writer *w, const load *l) {
  const char *volume = quantity(w, l->strength / 4, POWERS(3, 0, 0)),
             *density = quantity(w, 1, POWERS(-3, 1, 0));
  if (w->how.energies) {
    say(w, "potential %s*%s*dot(g, b[%d])", volume, density, l->on);
    say(w, "kinetic %g*%s*%s*dot(b[%d]', b[%d]')/2", l->shape, volume, density, l->on, l->on);
  } else {
    say(w, "buoyancy: on = b[%d], volume = %s, fluid_density = %s, added_mass_ratio = %g", l->on, volume,
        density, l->shape);
  }
}

static void write_shaking_floor(writer *w, const load *l, const char *tip) {
  say(w, "contact: gap = %s + %s*sin(%s*t), restitution = %g", gap(w, l, tip), quantity(w, 0.03, LENGTH),
      quantity(w, 8 * l->strength, RATE), l->shape / 2);
}

static void write_relay(writer *w, int i, const load *l, const char *tip) {
  say(w, "state z[%d] = 0", i);
  say(w, "event: when = %s < 0 then z[%d] = 1", gap(w, l, tip), i);
  say(w, "event: when = %s > %s then z[%d] = 0", gap(w, l, tip), quantity(w, 0.04, LENGTH), i);
  say(w, "force: on = %s.y, value = z[%d]*%s", tip, i, quantity(w, 25 * l->strength, FORCE));
}

void write_load(writer *w, int i) {
  const load *l = &w->m->loads[i];
  const char *tip = qd_format(w->arena, "p[%d]", l->on);
  switch (l->kind) {
  case SPRING: write_spring(w, other_end(w, l), tip, 1 + l->shape, 5 * l->strength, l->shape); break;
  case DAMPER: write_damper(w, l, tip); break;
  case DRAG:
  case WIND: write_drag(w, l, tip); break;
  case DRIVE:
  case SQUARE_WAVE: write_drive(w, l, tip); break;
  case BUFFER: write_buffer(w, l, tip); break;
  case BRAKE: write_brake(w, l, tip); break;
  case FLOOR:
  case ROUGH_FLOOR: write_floor(w, l, tip); break;
  case MAXWELL:
  case JENKINS: write_series(w, i, l, tip); break;
  case PLANE_BRAKE: write_plane_brake(w, l, tip); break;
  case BELT:
  case STRIBECK: write_belt(w, l, tip); break;
  case ROOT_DRAG: write_root_drag(w, l, tip); break;
  case BUOYANCY: write_buoyancy(w, l); break;
  case SHAKING_FLOOR: write_shaking_floor(w, l, tip); break;
  case RELAY: write_relay(w, i, l, tip); break;
  default: write_tie(w, l, tip);
  }
}
