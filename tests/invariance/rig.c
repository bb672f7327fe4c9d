#include "invariance/rig.h"

#include "core/base/random.h"

#include <math.h>

// Each unit has a point `c`, to which springs are tied, and a number `spin`. As a component it has these
// arguments. By hand they are params, and `@` in a name stands for the unit's number.
static const struct {
  const char *name;
  double low, high;
} arguments[] = {{"m", 0.8, 1.5}, {"r", 0.15, 0.3}, {"l", 3, 4},  {"a", -0.6, 0.6},
                 {"u", -1, 1},    {"v", -1, 1},     {"w", -4, 4}, {"e", 0, 0.6}};

typedef struct {
  const char *name, *parts, *by_hand;
} unit;

static const unit disc = {
    "rolling_disc",
    "coord p = (o, 0.7), p' = (side*u, v)\n"
    "coord phi = 0, phi' = side*w\n"
    "body c: mass = m, shape = disc(r), at = p, angle = phi\n"
    "let spin = phi'\n",

    "coord x@ = o@, x@' = side*u@, y@ = 0.7, y@' = v@, phi@ = 0, phi@' = side*w@\n"
    "let c@ = (x@, y@)\n"
    "let spin@ = phi@'\n"
    "lagrangian m@*(x@'^2 + y@'^2 + r@^2*phi@'^2/2)/2 + m@*dot(g, c@)\n"
    "contact: gap = dot(c@, n) - r@, slip = cross(c@', n) + r@*phi@', mu = mu, restitution = bounce\n"};

static const unit crate = {
    "crate",
    "coord p = (o, 0.9), p' = (side*u, v)\n"
    "coord phi = side*a, phi' = side*w\n"
    "body c: mass = m, shape = box(3*r, 2*r), at = p, angle = phi\n"
    "contact: on = c, against = floor, mu = mu\n"
    "let spin = phi'\n",

    "coord x@ = o@, x@' = side*u@, y@ = 0.9, y@' = v@, phi@ = side*a@, phi@' = side*w@\n"
    "let c@ = (x@, y@)\n"
    "let spin@ = phi@'\n"
    "lagrangian m@*(x@'^2 + y@'^2 + 13/12*r@^2*phi@'^2)/2 + m@*dot(g, c@)\n"
    "for i in 0..1\n for k in 0..1\n"
    "  let corner@[i, k] = c@ + r@*(3*(i - 1/2)*(cos(phi@), sin(phi@)) + (2*k - 1)*(-sin(phi@), cos(phi@)))\n"
    "  contact: gap = dot(corner@[i, k], n), slip = cross(corner@[i, k]', n), mu = mu\n"
    " end\nend\n"};

// From the top of the pulley to the bob, the cord has an arc and a tangent.
static const unit swinging_atwood = {
    "swinging_atwood",
    "coord p = (o + side*(r + abs(a)), -l), p' = (side*u, v)\n"
    "coord h = -l, h' = 0, phi = 0, phi' = 0\n"
    "particle c: mass = m, at = p\n"
    "particle counter: mass = 1.1, at = (o - side*r, h)\n"
    "body wheel: mass = 2, shape = disc(r), at = (o, 0), angle = phi\n"
    "cord: from = counter, via = wheel, to = c, restitution = e\n"
    "let spin = phi'\n",

    "coord x@ = r@ + abs(a@), x@' = u@, y@ = -l@, y@' = v@, h@ = -l@, phi@\n"
    "let c@ = (o@ + side*x@, y@)\n"
    "let spin@ = side*phi@'\n"
    "lagrangian (m@*(x@'^2 + y@'^2) + 1.1*h@'^2 + r@^2*phi@'^2)/2 + (m@*y@ + 1.1*h@)*g.y\n"
    "let path@(x, y) = sqrt(x^2 + y^2 - r@^2) - r@*(atan2(x, -y) + acos(r@/sqrt(x^2 + y^2)))\n"
    "contact: gap = path@(r@ + abs(a@), -l@) - path@(x@, y@) - r@*phi@, restitution = e@\n"
    "contact: gap = h@ + l@ + r@*phi@, restitution = e@\n"};

// What is wound counts from the direction of the cord.
static const unit yo_yo = {
    "yo_yo",
    "coord p = (o + side*a, -l), p' = (side*u, v)\n"
    "coord phi = 0, phi' = side*w\n"
    "body c: mass = m, shape = ring(2*r), at = p, angle = phi\n"
    "cord: from = (o, 0), to = wound(c, side*r), restitution = e\n"
    "let spin = phi'\n",

    "coord x@ = a@, x@' = u@, y@ = -l@, y@' = v@, phi@ = 0, phi@' = w@\n"
    "let c@ = (o@ + side*x@, y@)\n"
    "let spin@ = side*phi@'\n"
    "lagrangian m@*(x@'^2 + y@'^2 + 4*r@^2*phi@'^2)/2 + m@*y@*g.y\n"
    "let path@(x, y) = sqrt(x^2 + y^2 - r@^2) - r@*(atan2(x, -y) - asin(r@/sqrt(x^2 + y^2)))\n"
    "contact: gap = path@(a@, -l@) - path@(x@, y@) - r@*phi@, restitution = e@\n"};

static const unit tether = {
    "tether",
    "coord p = (o + a, -l, r), p' = (u, v, w)\n"
    "coord h = -2*l, h' = 0\n"
    "particle c: mass = m, at = p\n"
    "particle counter: mass = 1, at = (o, h, 0)\n"
    "cord: from = c, via = (o, 0, 0), to = counter, length = 3*l + 0.2, restitution = e\n"
    "let spin = h'\n",

    "coord x@ = a@, x@' = u@, y@ = -l@, y@' = v@, z@ = r@, z@' = w@, h@ = -2*l@\n"
    "let c@ = (o@ + x@, y@, z@)\n"
    "let spin@ = h@'\n"
    "lagrangian (m@*dot(c@', c@') + h@'^2)/2 + (m@*y@ + h@)*g.y\n"
    "contact: gap = 3*l@ + 0.2 + h@ - sqrt(x@^2 + y@^2 + z@^2), restitution = e@\n"};

// By hand, a sphere needs only its angular velocity.
static const unit ball = {
    "ball",
    "coord p = (o, 0.7, 0), p' = (u, v, a)\n"
    "coord R = rotx(a), R.omega = (w, u, -2*w)\n"
    "body c: mass = m, shape = sphere(r), at = p, orientation = R\n"
    "contact: on = c, against = floor, mu = mu, restitution = e\n"
    "let spin = R.omega.z\n",

    "coord x@ = o@, x@' = u@, y@ = 0.7, y@' = v@, z@ = 0, z@' = a@\n"
    "coord i@ = 0, i@' = w@, j@ = 0, j@' = u@, k@ = 0, k@' = -2*w@\n"
    "let c@ = (x@, y@, z@)\n"
    "let spin@ = k@'\n"
    "lagrangian m@*(dot(c@', c@') + 0.4*r@^2*(i@'^2 + j@'^2 + k@'^2))/2 + m@*dot(g, c@)\n"
    "let slip@ = c@' - r@*cross((i@', j@', k@'), n)\n"
    "contact: gap = dot(c@, n) - r@, slip = (cross(slip@, n).z, slip@.z), mu = mu, restitution = e@\n"};

// By hand it has a unit quaternion (s, q), and in its own axes omega = 2 (s q' - s' q - q x q').
static const unit top = {
    "top",
    "coord R = rotx(4*a), R.omega = rotx(4*a)*(u, 3*w, v)\n"
    "body c: mass = m, shape = box(3*r, 1, 2*r), at = (o, 0, 0) + R*(0, r, 0), orientation = R\n"
    "let spin = (transpose(R)*R.omega).x\n",

    "let s0@ = cos(2*a@)\n"
    "let q0@ = (sin(2*a@), 0, 0)\n"
    "let half@ = (u@, 3*w@, v@)/2\n"
    "let rate@ = s0@*half@ + cross(q0@, half@)\n"
    "coord s@ = s0@, s@' = -dot(q0@, half@)\n"
    "coord i@ = q0@.x, i@' = rate@.x, j@ = 0, j@' = rate@.y, k@ = 0, k@' = rate@.z\n"
    "let q@ = (i@, j@, k@)\n"
    "constraint: s@^2 + dot(q@, q@) = 1\n"
    "let omega@ = 2*(s@*q@' - s@'*q@ - cross(q@, q@'))\n"
    "let c@ = (o@, 0, 0) + r@*(2*(i@*j@ - s@*k@), 1 - 2*(i@^2 + k@^2), 2*(j@*k@ + s@*i@))\n"
    "let spin@ = omega@.x\n"
    "kinetic m@*((1 + 4*r@^2)*omega@.x^2 + 13*r@^2*omega@.y^2 + (1 + 9*r@^2)*omega@.z^2)/24\n"
    "lagrangian m@*dot(c@', c@')/2 + m@*dot(g, c@)\n"};

// The discs of a heap touch one another; the units of the others are only tied by springs.
static const struct {
  bool is_heap, is_spatial;
  const unit *units[3];
} scenes[] = {{true, false, {&disc, &disc, &disc}},
              {false, false, {&crate, &swinging_atwood, &yo_yo}},
              {false, true, {&tether, &ball, &top}}};

static void put_numbered(qd_text *text, const char *lines, int number) {
  for (const char *c = lines; *c; c++) qd_text_append(text, *c == '@' ? &"0123456789"[number] : c, 1);
}

static void write_component(qd_text *text, const unit *u) {
  qd_text_printf(text, "component %s(o", u->name);
  for (int k = 0; k < QD_COUNT(arguments); k++) qd_text_printf(text, ", %s", arguments[k].name);
  qd_text_printf(text, ")\n%send\n", u->parts);
}

static void write_unit(qd_text *text, const unit *u, int i, uint64_t *seed, bool by_hand) {
  if (by_hand)
    qd_text_printf(text, "param o%d = side*%d*0.65", i, i - 1);
  else
    qd_text_printf(text, "%s unit%d: o = side*%d*0.65", u->name, i, i - 1);
  for (int k = 0; k < QD_COUNT(arguments); k++) {
    double value = round(100 * qd_random(seed, arguments[k].low, arguments[k].high)) / 100;
    qd_text_printf(text, ", %s%.*s = %g", arguments[k].name, by_hand, &"0123456789"[i], value);
  }
  qd_text_put(text, "\n");
  put_numbered(text, by_hand ? u->by_hand : "let c@ = unit@.c\nlet spin@ = unit@.spin\n", i);
}

static void write_pair_of_discs(qd_text *text, int i, int k) {
  qd_text_printf(text, "contact: gap = norm(c%d - c%d) - r%d - r%d, mu = mu, restitution = bounce,\n", i, k,
                 i, k);
  qd_text_printf(text, "  slip = cross(c%d' - c%d', unit(c%d - c%d)) + r%d*spin%d + r%d*spin%d\n", i, k, i, k,
                 i, i, k, k);
}

model_text write_rig(qd_arena *arena, uint64_t seed, bool by_hand) {
  const __typeof__(*scenes) *scene = &scenes[seed % QD_COUNT(scenes)];
  const char *z = scene->is_spatial ? ", 0" : "";
  qd_text text = {.arena = arena};
  qd_text_printf(&text, "param side = 1, weight = 1, mu = %.2f", qd_random(&seed, 0.1, 0.6));
  qd_text_printf(&text, ", bounce = %.2f", qd_random(&seed, 0, 0.6));
  qd_text_printf(&text, ", tilt = side*%.2f\n", qd_random(&seed, -0.3, 0.3));
  qd_text_printf(&text, "let g = (0, -3*weight%s)\nlet n = (sin(tilt), cos(tilt)%s)\n", z, z);
  if (!by_hand) {
    qd_text_printf(&text, "gravity g\nsurface floor: through = (0, 0%s), normal = n\n", z);
    for (int k = 0; k < (scene->is_heap ? 1 : 3); k++) write_component(&text, scene->units[k]);
    if (scene->is_heap) qd_text_put(&text, "contact: mu = mu, restitution = bounce\n");
  }
  model_text model = {.time_scale = 1};
  for (int i = 0; i < MAX_LINKS; i++) {
    write_unit(&text, scene->units[qd_random_bits(&seed) % 3], i, &seed, by_hand);
    if (i > 0)
      qd_text_printf(&text, "potential %g*dot(c%d - c%d, c%d - c%d)\n", scene->is_heap ? 1 : 0.05, i, i - 1,
                     i, i - 1);
    for (int k = 0; k < i && by_hand && scene->is_heap; k++) write_pair_of_discs(&text, i, k);
    model.readings[model.n_readings++] = qd_format(arena, "c%d", i);
    model.readings[model.n_readings++] = qd_format(arena, "c%d'", i);
    model.readings[model.n_readings++] = qd_format(arena, "spin%d", i);
  }
  model.readings[model.n_readings++] = "energy.dissipated";
  model.readings[model.n_readings++] = "energy.error";
  model.text = qd_text_string(&text);
  return model;
}
