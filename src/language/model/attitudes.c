// Rotation coordinates. The three coordinates u turn a base orientation B:
//
//   R = C(p) E(s n) B,   s = n . u,   p = u - s n.
//
// E turns by the angle s about n, which is the axis of spin when the base was set, or zero. C has the
// modified Rodrigues parameters p/4, which are regular up to a whole turn (Schaub and Junkins, Analytical
// Mechanics of Space Systems, 3.7). At u = 0, u' is the angular velocity; and along a steady spin a change of
// u is a small turn about the fixed axes, so that its linear equations have constant coefficients.
#include "language/model/builder.h"

#include <string.h>

// The base moves up when p, or s, passes these.
enum { LARGEST_TILT = 2, LARGEST_SPIN = 16 };

typedef struct {
  qd_expr w;
  qd_vector v;
} quaternion;

// The indices of what a rotation coordinate has added to the model.
typedef struct {
  int attitude, first_axis_state;
} indices;

static quaternion product(qd_graph *g, quaternion a, quaternion b) {
  qd_vector mixed = qd_resultant(g, qd_scaled(g, a.w, b.v), qd_scaled(g, b.w, a.v));
  return (quaternion){qd_sub(g, qd_mul(g, a.w, b.w), qd_inner(g, a.v, b.v)),
                      qd_resultant(g, mixed, qd_cross(g, a.v, b.v))};
}

// x + 2 w v x x + 2 v x (v x x)
static qd_vector turned(qd_graph *g, quaternion q, qd_vector x) {
  qd_vector twice = qd_scaled(g, qd_int(g, 2), qd_cross(g, q.v, x));
  return qd_resultant(g, x, qd_resultant(g, qd_scaled(g, q.w, twice), qd_cross(g, q.v, twice)));
}

// Each row of this symmetric matrix is a multiple of the quaternion; the largest is taken (Shepperd 1978).
static void quaternion_of(qd_graph *g, const qd_expr m[9], qd_expr q[4]) {
  qd_expr rows[4][4], trace = qd_add(g, qd_add(g, m[0], m[4]), m[8]);
  rows[0][0] = qd_add(g, QD_ONE, trace);
  for (size_t i = 0; i < 3; i++) {
    size_t j = (i + 1) % 3, k = (i + 2) % 3;
    rows[0][1 + i] = rows[1 + i][0] = qd_sub(g, m[3 * k + j], m[3 * j + k]);
    rows[1 + j][1 + k] = rows[1 + k][1 + j] = qd_add(g, m[3 * k + j], m[3 * j + k]);
    rows[1 + i][1 + i] = qd_add(g, qd_sub(g, QD_ONE, trace), qd_add(g, m[4 * i], m[4 * i]));
  }
  memcpy(q, rows[0], sizeof rows[0]);
  qd_expr largest = rows[0][0];
  for (int i = 1; i < 4; i++) {
    qd_expr is_larger = qd_binary(g, QD_OP_LESS, largest, rows[i][i]);
    for (int k = 0; k < 4; k++) q[k] = qd_select(g, is_larger, rows[i][k], q[k]);
    largest = qd_binary(g, QD_OP_MAX, largest, rows[i][i]);
  }
  qd_expr scale = qd_norm(g, 4, q, qd_int(g, -1));
  scale = qd_select(g, qd_binary(g, QD_OP_LESS, q[0], QD_ZERO), qd_neg(g, scale), scale);
  for (int k = 0; k < 4; k++) q[k] = qd_mul(g, scale, q[k]);
}

static const qd_rotation *rotation_of(qd_builder *b, quaternion q, qd_vector omega) {
  qd_graph *g = b->graph;
  qd_rotation *r = QD_NEW(b->arena, qd_rotation, 1);
  for (int k = 0; k < 3; k++) {
    qd_vector axis = {3, {QD_ZERO, QD_ZERO, QD_ZERO}};
    axis.at[k] = QD_ONE;
    axis = turned(g, q, axis);
    for (int row = 0; row < 3; row++) r->matrix[3 * row + k] = axis.at[row];
    r->omega_in_space[k] = omega.at[k];
    r->omega_in_body[k] = qd_inner(g, axis, omega);
  }
  return r;
}

typedef struct {
  qd_vector u, axis;
  qd_expr base[4];
  qd_expr is_far, is_overturned; // from the base
  quaternion q;
  qd_vector omega;
} chart;

// The states are normalized here, so that R is a rotation whatever their values.
static void map_chart(qd_builder *b, chart *c, qd_span span) {
  qd_graph *g = b->graph;
  qd_expr scale = qd_norm(g, 4, c->base, qd_int(g, -1)), two = qd_int(g, 2);
  quaternion base = {qd_mul(g, scale, c->base[0]),
                     qd_scaled(g, scale, (qd_vector){3, {c->base[1], c->base[2], c->base[3]}})};
  qd_vector n = qd_direction(g, c->axis);
  qd_expr s = qd_inner(g, n, c->u);
  qd_vector p = qd_difference(g, c->u, qd_scaled(g, s, n)), rate = qd_rate_of(b, p, span);
  qd_vector sigma = qd_scaled(g, qd_ratio(g, 1, 4), p);
  qd_expr square = qd_inner(g, sigma, sigma), shrink = qd_div(g, QD_ONE, qd_add(g, QD_ONE, square));
  quaternion tilt = {qd_mul(g, shrink, qd_sub(g, QD_ONE, square)),
                     qd_scaled(g, qd_mul(g, two, shrink), sigma)};
  quaternion spin = {qd_unary(g, QD_OP_COS, qd_half(g, s)),
                     qd_scaled(g, qd_unary(g, QD_OP_SIN, qd_half(g, s)), n)};
  c->q = product(g, tilt, product(g, spin, base));

  // ((1 - sigma^2) p' + 2 sigma x p' + 2 sigma (sigma . p'))/(1 + sigma^2)^2 + C n s'
  qd_vector tilting = qd_resultant(g, qd_scaled(g, tilt.w, rate), qd_cross(g, tilt.v, rate));
  tilting = qd_resultant(g, tilting, qd_scaled(g, qd_inner(g, sigma, rate), tilt.v));
  c->omega = qd_resultant(g, qd_scaled(g, shrink, tilting),
                          qd_scaled(g, qd_time_derivative(g, s), turned(g, tilt, n)));
  qd_expr reach = qd_add(g, qd_div(g, qd_inner(g, p, p), qd_int(g, (int64_t)LARGEST_TILT * LARGEST_TILT)),
                         qd_div(g, qd_mul(g, s, s), qd_int(g, (int64_t)LARGEST_SPIN * LARGEST_SPIN)));
  c->is_far = qd_binary(g, QD_OP_LESS, QD_ONE, reach);
  // sigma^2 is 1 at half a turn, which is singular if there is an axis, and infinite at a whole turn.
  qd_expr most = qd_sub(g, qd_int(g, 9), qd_mul(g, qd_ratio(g, 41, 5), qd_inner(g, n, n)));
  c->is_overturned = qd_binary(g, QD_OP_LESS, most, square);
}

void qd_reset_attitude(qd_builder *b, const qd_attitude *attitude, const qd_rotation *rotation,
                       qd_vector omega, qd_event *event) {
  qd_graph *g = b->graph;
  qd_expr base[4];
  memcpy(base, attitude->quaternion, sizeof base);
  if (rotation) quaternion_of(g, rotation->matrix, base);
  for (int k = 0; k < 4; k++)
    QD_PUSH(b->model->arena, event->assignments,
            (qd_assignment){qd_var(g, QD_STATE, attitude->base + k), base[k]});
  for (int k = 0; k < 3; k++) {
    const qd_assignment changes[] = {{qd_var(g, QD_STATE, attitude->base + 4 + k), omega.at[k]},
                                     {qd_var(g, QD_COORD, attitude->coord + k), QD_ZERO},
                                     {qd_var(g, QD_VELOCITY, attitude->coord + k), omega.at[k]}};
    for (int i = 0; i < QD_COUNT(changes); i++) QD_PUSH(b->model->arena, event->assignments, changes[i]);
  }
}

static void add_retraction(qd_builder *b, const qd_item *item, const chart *c) {
  qd_model *model = b->model;
  const qd_statement *s = item->statement;
  qd_event event = {model->parts.count, c->is_far, .is_hidden = true};
  QD_PUSH(
      model->arena, model->parts,
      (qd_part){QD_PART_ATTITUDE, qd_words[s->word], item->name, item->name, s->span, s->line, .body = -1});
  const qd_attitude *attitude = &model->attitudes.at[model->attitudes.count - 1];
  qd_reset_attitude(b, attitude, NULL, attitude->omega, &event);
  QD_PUSH(model->arena, model->events, event);
}

// R = B (1 + [u] + [u]^2/2), and in its own axes omega = u' - u x u'/2.
static bool define_small_turn(qd_builder *b, qd_item *item, const qd_rotation *start) {
  qd_model *model = b->model;
  qd_graph *g = b->graph;
  qd_attitude attitude = {item->name, model->coords.count, model->states.count, .omega.size = 3};
  indices *own = item->own = QD_NEW(b->arena, indices, 1);
  own->attitude = model->attitudes.count;
  item->index = attitude.coord;
  qd_vector u = {.size = 3};
  for (int k = 0; k < 3; k++)
    u.at[k] = qd_var(g, QD_COORD,
                     qd_add_coord(b, item, qd_format(model->arena, "%s.turn%d", item->name, k + 1),
                                  qd_format(model->arena, "%s.omega%d", item->name, k + 1)));
  qd_vector rate = qd_rate_of(b, u, item->statement->span), half = qd_scaled(g, qd_ratio(g, 1, 2), u);
  qd_vector omega = qd_difference(g, rate, qd_cross(g, half, rate));
  qd_rotation *r = QD_NEW(b->arena, qd_rotation, 1);
  for (int i = 0; i < 3; i++) {
    qd_vector row = {.size = 3};
    for (int k = 0; k < 3; k++)
      row.at[k] = qd_add_hidden_state(b, item, qd_format(b->arena, "%c%c", "xyz"[i], "xyz"[k]),
                                      start->matrix[3 * i + k], qd_pure);
    qd_vector change = qd_cross(g, row, u);
    row = qd_resultant(g, row, qd_resultant(g, change, qd_cross(g, change, half)));
    for (int k = 0; k < 3; k++) r->matrix[3 * i + k] = row.at[k];
    r->omega_in_body[i] = omega.at[i];
    r->omega_in_space[i] = attitude.omega.at[i] = qd_inner(g, row, omega);
  }
  quaternion_of(g, r->matrix, attitude.quaternion);
  QD_PUSH(model->arena, model->attitudes, attitude);
  item->value = (qd_value){.type = QD_ROTATION, .owner = item, .rotation = r};
  return true;
}

// The angular velocity is given about the fixed axes.
static void start_small_turn(qd_builder *b, const qd_attitude *attitude) {
  qd_coord *coords = &b->model->coords.at[attitude->coord];
  qd_expr own[3] = {QD_ZERO, QD_ZERO, QD_ZERO};
  for (int i = 0; i < 9; i++)
    own[i % 3] = qd_add(
        b->graph, own[i % 3],
        qd_mul(b->graph, b->model->states.at[attitude->base + i].start.value, coords[i / 3].velocity.value));
  for (int k = 0; k < 3; k++) coords[k].velocity.value = own[k];
}

bool qd_define_attitude(qd_builder *b, qd_item *item, const qd_rotation *start, bool guess) {
  static const char *const base_names[] = {"w", "x", "y", "z"}, *const axis_names[] = {"axis.x", "axis.y",
                                                                                       "axis.z"};
  qd_model *model = b->model;
  model->is_spatial = true;
  if (b->keeps_units) return define_small_turn(b, item, start);
  chart c = {.u.size = 3, .axis.size = 3};
  quaternion_of(b->graph, start->matrix, c.base);
  for (int k = 0; k < 4; k++) c.base[k] = qd_add_hidden_state(b, item, base_names[k], c.base[k], qd_pure);
  indices *own = item->own = QD_NEW(b->arena, indices, 1);
  *own = (indices){model->attitudes.count, model->states.count};
  item->index = model->coords.count;
  for (int k = 0; k < 3; k++) {
    int j = qd_add_coord(b, item, qd_format(model->arena, "%s.turn.%c", item->name, "xyz"[k]),
                         qd_format(model->arena, "%s.omega.%c", item->name, "xyz"[k]));
    model->coords.at[j].position.unit = qd_unit_of(b, qd_radians);
    model->coords.at[j].position.guess = guess;
    model->coords.at[j].position.is_internal = true;
    c.u.at[k] = qd_var(b->graph, QD_COORD, j);
    c.axis.at[k] = qd_add_hidden_state(b, item, axis_names[k], QD_ZERO, qd_pure);
  }
  map_chart(b, &c, item->statement->span);
  QD_PUSH(model->arena, model->attitudes,
          (qd_attitude){item->name,
                        item->index,
                        own->first_axis_state - 4,
                        {c.q.w, c.q.v.at[0], c.q.v.at[1], c.q.v.at[2]},
                        c.omega,
                        c.is_overturned});
  add_retraction(b, item, &c);
  item->value = (qd_value){.type = QD_ROTATION, .owner = item, .rotation = rotation_of(b, c.q, c.omega)};
  return true;
}

bool qd_start_attitude(qd_builder *b, const qd_item *item) {
  const indices *own = item->own;
  if (b->keeps_units) {
    start_small_turn(b, &b->model->attitudes.at[own->attitude]);
    return true;
  }
  for (int k = 0; k < 3; k++) {
    const qd_coord *coord = &b->model->coords.at[item->index + k];
    b->model->states.at[own->first_axis_state + k].start.value = coord->velocity.value;
    if (!coord->position.guess || coord->velocity.guess || coord->velocity.value == QD_ZERO) continue;
    if (qd_complain(b->problems, coord->velocity.value_span,
                    "a rotation that is guessed cannot be given an angular velocity"))
      qd_suggest(b->problems, "give `%s` with `=`, or guess `%s.omega` too", item->name, item->name);
    return false;
  }
  return true;
}

const qd_attitude *qd_attitude_named(const qd_builder *b, const qd_value *value) {
  const qd_item *item = value->owner;
  if (value->type != QD_ROTATION || !item || item->rules != &qd_coord_rules) return NULL;
  return &b->model->attitudes.at[((const indices *)item->own)->attitude];
}

qd_value qd_attitude_member(const qd_builder *b, const qd_item *item, const char *part) {
  const qd_attitude *attitude = &b->model->attitudes.at[((const indices *)item->own)->attitude];
  if (strcmp(part, "omega") == 0) return qd_quantity(attitude->omega, qd_measure_div(qd_radians, qd_seconds));
  for (int k = 0; k < 4; k++)
    if (part[0] == "wxyz"[k] && !part[1]) return qd_number(attitude->quaternion[k], qd_pure);
  return QD_FAULT;
}
