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
  default: write_tie(w, l, tip);
  }
}
