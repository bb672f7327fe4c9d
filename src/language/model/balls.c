#include "language/model/touch.h"

// ---- Which solids are balls ----

static void add_once(qd_arena *arena, qd_ints *list, int index) {
  if (!qd_ints_have(list, index)) QD_PUSH(arena, *list, index);
}

// False unless each component of the centre is a coordinate, and nothing else turns it but coordinates.
static bool list_variables(qd_builder *b, const qd_solid *solid, qd_ball *ball) {
  qd_model *model = b->model;
  for (int k = 0; k < solid->centre.size; k++) {
    qd_node node = qd_node_of(b->graph, solid->centre.at[k]);
    if (node.op == QD_OP_VAR && node.kind == QD_COORD) add_once(model->arena, &ball->coords, (int)node.index);
  }
  if (ball->coords.count < solid->centre.size) return false;
  qd_exprs walk = qd_walk(b->graph, b->arena, solid->omega.at, solid->omega.size, QD_ANY_VAR);
  for (int i = 0; i < walk.count; i++) {
    qd_node node = qd_node_of(b->graph, walk.at[i]);
    if (node.uses & (QD_HAS_KINK | QD_HAS_RATE)) return false;
    if (node.op != QD_OP_VAR) continue;
    bool is_hidden = node.kind == QD_STATE && model->states.at[node.index].is_hidden &&
                     model->states.at[node.index].rate == QD_ZERO;
    if (node.kind != QD_COORD && node.kind != QD_VELOCITY && !is_hidden) return false;
    add_once(model->arena, is_hidden ? &ball->states : &ball->coords, (int)node.index);
  }
  return true;
}

// Numbers a ball's variables from `first` on, by kind. They are its own in `omega`, or else numbered from 0.
static void renumber(const qd_model *model, const qd_ball *ball, bool are_own, const int first[2],
                     qd_vector *omega) {
  static const qd_kind kinds[] = {QD_COORD, QD_VELOCITY, QD_STATE};
  qd_exprs from = {0}, to = {0};
  for (int k = 0; k < QD_COUNT(kinds); k++) {
    const qd_ints *own = kinds[k] == QD_STATE ? &ball->states : &ball->coords;
    for (int i = 0; i < own->count; i++) {
      QD_PUSH(model->arena, from, qd_var(model->graph, kinds[k], are_own ? own->at[i] : i));
      QD_PUSH(model->arena, to, qd_var(model->graph, kinds[k], first[kinds[k] == QD_STATE] + i));
    }
  }
  qd_substitute(model->graph, omega->at, omega->size, from.at, to.at, from.count);
}

int qd_add_ball(qd_builder *b, const qd_solid *solid, bool *is_taken) {
  qd_model *model = b->model;
  qd_ball ball = {.part = solid->item->part, .radius = solid->radius, .omega = solid->omega};
  if (solid->kind > QD_SOLID_ROUND || solid->body->shape.kind == QD_SHAPE_RING ||
      qd_has(b->graph, solid->radius, QD_VARYING) || !list_variables(b, solid, &ball))
    return -1;
  for (int i = 0; i < ball.coords.count; i++)
    if (is_taken[ball.coords.at[i]]) return -1;
  for (int i = 0; i < ball.coords.count; i++) is_taken[ball.coords.at[i]] = true;
  qd_solid *lasting = QD_NEW(model->arena, qd_solid, 1);
  *lasting = *solid;
  lasting->item = NULL;
  ball.solid = lasting;
  renumber(model, &ball, true, (int[]){0, 0}, &ball.omega);
  const uint32_t key[4] = {QD_ENTRY_BALL, ball.omega.at[0], ball.omega.at[1], ball.omega.at[2]};
  qd_is_new_entry(b, key, model->balls.count, &ball.kind);
  QD_PUSH(model->arena, model->balls, ball);
  return model->balls.count - 1;
}

// ---- Their rows ----

qd_point_rows qd_generic_rows(const qd_model *model, const qd_contact *contact) {
  qd_graph *g = model->graph;
  qd_solid sides[2];
  int first[2] = {0}; // coordinate and state
  for (int side = 0; side < 2; side++) {
    const qd_ball *ball = &model->balls.at[contact->balls[side]];
    qd_solid *own = &sides[side];
    *own = (qd_solid){.kind = QD_SOLID_ROUND, .omega = ball->omega, .radius = qd_var(g, QD_PARAM, side)};
    own->centre.size = own->velocity.size = ball->solid->centre.size;
    for (int k = 0; k < own->centre.size; k++) {
      own->centre.at[k] = qd_var(g, QD_COORD, first[0] + k);
      own->velocity.at[k] = qd_var(g, QD_VELOCITY, first[0] + k);
    }
    renumber(model, ball, false, first, &own->omega);
    first[0] += ball->coords.count;
    first[1] += ball->states.count;
  }
  qd_touch touch = qd_touch_of_rounds(g, &sides[0], &sides[1]);
  qd_vector tangents[3];
  return qd_rows_at(g, &touch, contact->friction >= 0, tangents);
}

void qd_write_out_pairs(qd_model *model) {
  for (int i = 0; i < model->contacts.count; i++) {
    qd_contact *contact = &model->contacts.at[i];
    if (!contact->is_deferred) continue;
    qd_touch touch = qd_touch_of_rounds(model->graph, model->balls.at[contact->balls[0]].solid,
                                        model->balls.at[contact->balls[1]].solid);
    qd_write_point(model, contact, &touch);
  }
}
