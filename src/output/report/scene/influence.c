// A generalized force as forces and moments on bodies. What was written with a body's name acts on that body,
// as the derivative by its shift tells. What was written with coordinates alone is given to the lowest body
// that each coordinate moves, as the least force with the same virtual work.
#include <math.h>

#include "core/expr/walk.h"
#include "output/report/scene/scene.h"

static void add_gradient(qd_scene *s, qd_entries *entries, qd_expr weight, qd_expr e, qd_kind kind,
                         bool by_time) {
  qd_entries gradient = qd_gradient(s->g, s->r->arena, e, kind);
  for (int i = 0; i < gradient.count; i++) {
    qd_entry entry = gradient.at[i];
    if (by_time) entry.value = qd_neg(s->g, qd_time_derivative(s->g, entry.value));
    entry.value = qd_mul(s->g, weight, entry.value);
    qd_resolve(s->r->equations, &entry.value, 1);
    if (!qd_has(s->g, entry.value, QD_HAS_RATE)) QD_PUSH(s->r->arena, *entries, entry);
  }
}

// Returns whether the force was placed at points.
static bool place(qd_scene *s, qd_load *load, qd_expr weight, qd_expr rate) {
  qd_entries gradient = {0};
  add_gradient(s, &gradient, QD_ONE, rate, QD_VELOCITY, false);
  bool is_curved = false;
  for (int i = 0; i < gradient.count; i++) {
    const qd_constant *factor = qd_constant_of(s->g, gradient.at[i].value);
    load->has_lever |= !factor || fabs(factor->value) != 1;
    is_curved |= qd_has(s->g, gradient.at[i].value, QD_BIT(QD_COORD));
  }
  load->is_curved |= is_curved && load->friction < 0;
  if (!is_curved || load->friction >= 0 || qd_has(s->g, rate, QD_SHIFTS)) return false;
  qd_influences ends = qd_find_ends(s, &gradient);
  for (int i = 0; i < ends.count; i++) {
    ends.at[i].force = qd_resolved(s, qd_times(s->g, weight, ends.at[i].force));
    QD_PUSH(s->r->arena, load->placed, ends.at[i]);
  }
  return ends.count > 0;
}

void qd_load_by_rate(qd_scene *s, qd_load *load, qd_expr weight, qd_expr rate) {
  if (place(s, load, weight, rate)) return;
  add_gradient(s, &load->by_shift, weight, rate, QD_SHIFT_RATE, false);
  add_gradient(s, &load->by_coordinate, weight, rate, QD_VELOCITY, false);
}

void qd_load_by_energy(qd_scene *s, qd_load *load, qd_expr weight, qd_expr energy) {
  load->is_curved = load->has_lever = true;
  add_gradient(s, &load->by_shift, weight, energy, QD_SHIFT, false);
  add_gradient(s, &load->by_shift, weight, energy, QD_SHIFT_RATE, true);
  add_gradient(s, &load->by_coordinate, weight, energy, QD_COORD, false);
  add_gradient(s, &load->by_coordinate, weight, energy, QD_VELOCITY, true);
}

typedef struct {
  qd_scene *s;
  qd_influence *on; // [bodies]
  qd_entries left;  // the generalized forces not yet accounted for, one entry a coordinate
  int guided, along;
  bool has_lever;
} sharing;

static qd_expr *left_on(sharing *h, int coordinate) {
  for (int i = 0; i < h->left.count; i++)
    if (h->left.at[i].index == coordinate) return &h->left.at[i].value;
  QD_PUSH(h->s->r->arena, h->left, (qd_entry){coordinate, QD_ZERO});
  return &h->left.at[h->left.count - 1].value;
}

static void account_for(sharing *h, int body, qd_vector force) {
  qd_graph *g = h->s->g;
  const qd_actor *actor = &h->s->actors[body];
  h->on[body].has_force = true;
  for (int m = 0; m < actor->moves.count; m++) {
    qd_expr work = qd_inner(g, force, qd_by_coordinate(g, actor->position, actor->moves.at[m]));
    qd_expr *left = left_on(h, actor->moves.at[m]);
    *left = qd_sub(g, *left, work);
  }
}

// A body's shift also moves those that name it, so their forces are taken from its own.
static void share_named(sharing *h, const qd_entries *by_shift) {
  qd_scene *s = h->s;
  for (int e = 0; e < by_shift->count; e++) {
    qd_entry entry = by_shift->at[e];
    qd_expr *component = &h->on[entry.index / 3].force.at[entry.index % 3];
    *component = qd_add(s->g, *component, entry.value);
  }
  for (int i = 0; i < s->n_detailed; i++) {
    int body = s->by_rank[i];
    qd_vector force = h->on[body].force;
    if (!qd_differs_from_zero(s, force)) {
      h->on[body].force = QD_ORIGIN;
      continue;
    }
    account_for(h, body, force);
    for (int t = 0; t < s->actors[body].ties.count; t++) {
      qd_tie tie = s->actors[body].ties.at[t];
      qd_expr *component = &h->on[tie.shift / 3].force.at[tie.shift % 3];
      *component = qd_sub(s->g, *component, qd_mul(s->g, tie.value, force.at[tie.axis]));
    }
  }
}

static void drop_vanishing(sharing *h) {
  qd_exprs values = {0};
  for (int i = 0; i < h->left.count; i++) QD_PUSH(h->s->r->arena, values, h->left.at[i].value);
  const bool *is_zero = qd_find_zeros(h->s, values.at, values.count);
  h->left.count = 0;
  for (int i = 0; i < values.count; i++)
    if (!is_zero[i]) h->left.at[h->left.count++] = h->left.at[i];
}

static qd_expr turning_rate(qd_scene *s, int body, int coordinate) {
  return qd_partial(s->g, s->actors[body].angle, qd_var(s->g, QD_COORD, coordinate));
}

// What is left on a coordinate is a moment on a body if the coordinate is that body's angle, or if the body
// was named and turns with it.
static int find_turned(sharing *h, int coordinate) {
  qd_scene *s = h->s;
  int found = -1;
  for (int i = 0; i < s->n_detailed; i++) {
    int body = s->by_rank[i];
    if (!qd_ints_have(&s->actors[body].turns, coordinate)) continue;
    if (h->on[body].has_force) return body;
    if (s->is_spatial && !h->has_lever && s->pivots[coordinate].size > 0) return body;
    const qd_constant *rate = qd_constant_of(s->g, turning_rate(s, body, coordinate));
    if (s->owners[coordinate] < 0 || (rate && fabs(rate->value) == 1 && coordinate != h->along)) found = body;
  }
  return found;
}

static bool pushes(sharing *h, int body, int coordinate) {
  int owner = coordinate == h->along ? h->guided : h->s->owners[coordinate];
  return owner == body && find_turned(h, coordinate) < 0;
}

// The least force whose work through each of the body's own coordinates is what is left on it, by
// Gram-Schmidt on the directions in which they move it.
static qd_vector least_force(sharing *h, int body) {
  qd_scene *s = h->s;
  const qd_actor *actor = &s->actors[body];
  qd_vector force = QD_ORIGIN;
  qd_vector basis[3];
  int rank = 0;
  for (int m = 0; m < actor->moves.count && rank < 3; m++) {
    int q = actor->moves.at[m];
    if (!pushes(h, body, q)) continue;
    qd_vector direction = qd_by_coordinate(s->g, actor->position, q);
    qd_vector fresh = direction;
    for (int k = 0; k < rank; k++) {
      qd_expr shared = qd_inner(s->g, direction, qd_reciprocal(s->g, basis[k]));
      fresh = qd_plus_times(s->g, fresh, qd_neg(s->g, shared), basis[k]);
    }
    if (!qd_differs_from_zero(s, fresh)) continue;
    basis[rank++] = fresh;
    qd_expr missing = qd_sub(s->g, *left_on(h, q), qd_inner(s->g, force, direction));
    force = qd_plus_times(s->g, force, missing, qd_reciprocal(s->g, fresh));
  }
  return force;
}

static bool is_pushed(sharing *h, int body) {
  for (int i = 0; i < h->left.count; i++) {
    int q = h->left.at[i].index;
    if (h->left.at[i].value != QD_ZERO && pushes(h, body, q)) return true;
  }
  return false;
}

// A moment also works through the other coordinates that turn its body, such as the joints before it in a
// chain.
static void share_moment(sharing *h, int body) {
  qd_scene *s = h->s;
  const qd_actor *actor = &s->actors[body];
  qd_influence *on = &h->on[body];
  for (int i = 0; i < h->left.count && on->moment == QD_ZERO; i++) {
    qd_entry entry = h->left.at[i];
    if (entry.value == QD_ZERO || find_turned(h, entry.index) != body) continue;
    qd_vector direction = qd_by_coordinate(s->g, actor->position, entry.index);
    qd_expr work = qd_sub(s->g, entry.value, qd_inner(s->g, on->unnamed, direction));
    qd_expr rate = turning_rate(s, body, entry.index);
    on->moment = qd_mul(s->g, qd_mul(s->g, work, rate), qd_norm(s->g, 1, &rate, qd_int(s->g, -2)));
  }
  for (int i = 0; i < actor->turns.count && on->moment != QD_ZERO && !on->has_force; i++) {
    qd_expr *left = left_on(h, actor->turns.at[i]);
    *left = qd_sub(s->g, *left, qd_mul(s->g, on->moment, turning_rate(s, body, actor->turns.at[i])));
  }
}

// A force on a carried body has its opposite on the carrier, so it does no work on the carrier's coordinates.
static void share_unnamed(sharing *h) {
  qd_scene *s = h->s;
  for (int body = 0; body < s->n_detailed; body++)
    if (is_pushed(h, body)) h->on[body].unnamed = least_force(h, body);
  for (int i = 0; i < s->n_detailed; i++)
    if (s->actors[s->by_rank[i]].angle != QD_ZERO) share_moment(h, s->by_rank[i]);
}

// A load that pushes one body and only turns another, as a cord does a weight and its drum, is a force and
// its opposite on one line if that has the right moment.
static void pair_up(qd_scene *s, const qd_influence *pushed, qd_influence *turned) {
  if (!pushed->has_force || turned->has_force) return;
  qd_vector pull = qd_minus(s->g, QD_ORIGIN, pushed->force);
  qd_expr misfit =
      qd_sub(s->g, qd_add(s->g, turned->moment, pushed->moment),
             qd_moment_about(s->g, s->actors[turned->body].position, pull, s->actors[pushed->body].position));
  if (!qd_vanishes(s, &misfit, 1)) return;
  turned->force = pull;
  turned->has_force = turned->is_on_rim = true;
}

static bool is_guess(qd_scene *s, const qd_load *load, const qd_influence *on) {
  if (!on->has_force) return load->has_lever && s->actors[on->body].holding != QD_LOOSE;
  return load->is_curved && s->actors[on->body].holding != QD_LOOSE && qd_differs_from_zero(s, on->unnamed);
}

// The components of a vector constraint act at one point.
static void add_placed(qd_scene *s, qd_influences *influences, const qd_influence *placed) {
  for (int i = 0; i < influences->count; i++) {
    qd_influence *on = &influences->at[i];
    if (on->body != placed->body || on->at.size == 0 ||
        qd_differs_from_zero(s, qd_minus(s->g, on->at, placed->at)))
      continue;
    on->force = qd_plus(s->g, on->force, placed->force);
    return;
  }
  QD_PUSH(s->r->arena, *influences, *placed);
}

qd_influences qd_influences_of(qd_scene *s, const qd_load *load) {
  const qd_model *model = s->r->model;
  sharing h = {s, QD_NEW(s->r->arena, qd_influence, model->bodies.count), {0}, -1, -1, load->has_lever};
  for (int b = 0; b < model->bodies.count; b++)
    h.on[b] = (qd_influence){.body = b, .force = QD_ORIGIN, .moment = QD_ZERO, .unnamed = QD_ORIGIN};
  if (load->friction >= 0) {
    h.guided = model->frictions.at[load->friction].body;
    h.along = h.guided >= 0 ? model->frictions.at[load->friction].along : -1;
  }
  for (int e = 0; e < load->by_coordinate.count; e++) {
    qd_expr *left = left_on(&h, load->by_coordinate.at[e].index);
    *left = qd_add(s->g, *left, load->by_coordinate.at[e].value);
  }
  share_named(&h, &load->by_shift);
  drop_vanishing(&h);
  share_unnamed(&h);

  qd_influences influences = {0};
  for (int b = 0; b < s->n_detailed; b++) {
    qd_influence on = h.on[b];
    on.force = qd_plus(s->g, on.force, on.unnamed);
    on.has_force = qd_differs_from_zero(s, on.force);
    if (on.has_force || on.moment != QD_ZERO) QD_PUSH(s->r->arena, influences, on);
  }
  for (int i = 0; i < 2 && influences.count == 2; i++) pair_up(s, &influences.at[i], &influences.at[!i]);
  for (int i = 0; i < influences.count; i++) influences.at[i].is_guess = is_guess(s, load, &influences.at[i]);
  for (int i = 0; i < load->placed.count; i++) add_placed(s, &influences, &load->placed.at[i]);
  return influences;
}

qd_influences qd_influences_of_rate(qd_scene *s, qd_expr rate, int friction) {
  qd_load load = {.friction = friction};
  qd_load_by_rate(s, &load, QD_ONE, rate);
  return qd_influences_of(s, &load);
}

// ---- Points of action ----

const qd_row *qd_written_row(const qd_scene *s, int row) {
  return row < s->r->written->rows.count ? &s->r->written->rows.at[row] : &s->r->model->rows.at[row];
}

// The point whose velocity a part's rows hold, as a wheel's on the ground.
static bool find_moving_point(qd_scene *s, int part, int body, qd_vector *point) {
  const qd_model *written = s->r->written;
  qd_exprs roots = {0};
  for (int i = 0; i < written->rows.count; i++)
    if (written->rows.at[i].part == part && written->rows.at[i].position == QD_NONE)
      QD_PUSH(s->r->arena, roots, written->rows.at[i].rate);
  qd_exprs walk = qd_walk(s->g, s->r->arena, roots.at, roots.count, QD_BIT(QD_SHIFT_RATE));
  for (int p = 0; p < written->bodies.at[body].passing.count; p++) {
    const qd_passing *passing = &written->bodies.at[body].passing.at[p];
    for (int k = 0; k < passing->velocity.size; k++) {
      if (qd_walk_find(&walk, passing->velocity.at[k]) < 0) continue;
      *point = passing->point;
      return true;
    }
  }
  return false;
}

// Of the body's points in the part's formulas, the one whose own formula is the latest node, since the
// centre's is inside all of them.
static bool find_named_point(qd_scene *s, int part, int body, qd_vector *point) {
  const qd_model *written = s->r->written;
  qd_exprs roots = {0};
  for (int k = 0; k < written->parts.at[part].from.size; k++)
    QD_PUSH(s->r->arena, roots, written->parts.at[part].from.at[k]);
  QD_PUSH(s->r->arena, roots, written->parts.at[part].stretch);
  for (int i = 0; i < written->rows.count; i++)
    if (written->rows.at[i].part == part) QD_PUSH(s->r->arena, roots, written->rows.at[i].position);
  qd_exprs walk = qd_walk(s->g, s->r->arena, roots.at, roots.count, QD_BIT(QD_SHIFT));

  qd_expr latest = QD_NONE;
  for (int p = 0; p < written->bodies.at[body].points.count; p++) {
    qd_vector candidate = written->bodies.at[body].points.at[p];
    for (int k = 0; k < candidate.size; k++) {
      if (candidate.at[k] <= latest || qd_walk_find(&walk, candidate.at[k]) < 0) continue;
      latest = candidate.at[k];
      *point = candidate;
    }
  }
  return latest != QD_NONE;
}

// A force f with the moment m about the centre acts at -m J f/|f|^2 from it, J being a quarter turn.
static qd_vector offset_of(qd_scene *s, qd_expr rate, int body) {
  qd_influences influences = qd_influences_of_rate(s, rate, -1);
  for (int i = 0; i < influences.count; i++) {
    qd_influence on = influences.at[i];
    if (on.body != body) continue;
    qd_expr moment =
        on.at.size > 0 ? qd_moment_about(s->g, s->actors[body].position, on.force, on.at) : on.moment;
    return qd_times(s->g, qd_neg(s->g, moment), qd_quarter_turn(s->g, qd_reciprocal(s->g, on.force)));
  }
  return QD_ORIGIN;
}

// A height above the ground, on a body that also has a rolling point, is that point's.
static bool find_grounded_point(qd_scene *s, int part, int body, qd_vector *point) {
  const qd_model *written = s->r->written;
  for (int row = 0; row < written->rows.count; row++)
    for (int p = 0; written->rows.at[row].part == part && p < written->bodies.at[body].passing.count; p++) {
      qd_vector candidate = written->bodies.at[body].passing.at[p].point;
      for (int k = 0; k < candidate.size; k++) {
        if (candidate.at[k] != written->rows.at[row].position) continue;
        *point = candidate;
        return true;
      }
    }
  return false;
}

// The rows of a contact are at right angles, so their offsets add up to the point where their lines cross.
qd_vector qd_point_of_action(qd_scene *s, int part, const qd_influence *on) {
  const qd_model *written = s->r->written, *model = s->r->model;
  qd_vector point = s->actors[on->body].position;
  if (on->at.size > 0) return on->at;
  if (!s->actors[on->body].rigid) return point;
  if (find_moving_point(s, part, on->body, &point) || find_grounded_point(s, part, on->body, &point) ||
      find_named_point(s, part, on->body, &point))
    return qd_resolved(s, point);
  if (written->parts.at[part].stretch != QD_NONE)
    return qd_plus(s->g, point,
                   offset_of(s, qd_time_derivative(s->g, written->parts.at[part].stretch), on->body));
  for (int row = 0; row < model->rows.count; row++)
    if (model->rows.at[row].part == part)
      point = qd_plus(s->g, point, offset_of(s, qd_written_row(s, row)->rate, on->body));
  return point;
}
