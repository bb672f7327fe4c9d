#include "language/model/touch.h"

// ---- Which solids are balls ----

static void add_coordinate(qd_arena *arena, qd_ints *coords, int j) {
  for (int i = 0; i < coords->count; i++)
    if (coords->at[i] == j) return;
  QD_PUSH(arena, *coords, j);
}

// Those of the centre come first. The list is empty unless each component of the centre is a coordinate.
static qd_ints coordinates_of(qd_builder *b, const qd_solid *solid) {
  qd_ints coords = {0};
  for (int k = 0; k < solid->centre.size; k++) {
    qd_node node = qd_node_of(b->graph, solid->centre.at[k]);
    if (node.op == QD_OP_VAR && node.kind == QD_COORD)
      add_coordinate(b->model->arena, &coords, (int)node.index);
  }
  if (coords.count < solid->centre.size) return (qd_ints){0};
  qd_exprs walk = qd_walk(b->graph, b->arena, solid->omega.at, solid->omega.size, QD_ANY_VAR);
  for (int i = 0; i < walk.count; i++) {
    qd_node node = qd_node_of(b->graph, walk.at[i]);
    if (node.op == QD_OP_VAR) add_coordinate(b->model->arena, &coords, (int)node.index);
  }
  return coords;
}

static bool may_be_ball(const qd_graph *g, const qd_solid *solid) {
  if (solid->kind > QD_SOLID_ROUND || solid->body->shape.kind == QD_SHAPE_RING) return false;
  for (int k = 0; k < solid->omega.size; k++)
    if (qd_has(g, solid->omega.at[k], ~(QD_BIT(QD_COORD) | QD_BIT(QD_VELOCITY)))) return false;
  return !qd_has(g, solid->radius, QD_VARYING);
}

// Gives the coordinate from[i], or i if there is no list, the number first + i.
static void renumber(qd_graph *g, qd_arena *arena, qd_vector *v, const int *from, int count, int first) {
  qd_exprs old = {0}, new = {0};
  for (int i = 0; i < 2 * count; i++) {
    qd_kind kind = i % 2 ? QD_VELOCITY : QD_COORD;
    QD_PUSH(arena, old, qd_var(g, kind, from ? from[i / 2] : i / 2));
    QD_PUSH(arena, new, qd_var(g, kind, first + i / 2));
  }
  qd_substitute(g, v->at, v->size, old.at, new.at, old.count);
}

int qd_add_ball(qd_builder *b, const qd_solid *solid, bool *is_taken) {
  qd_model *model = b->model;
  qd_ints coords = may_be_ball(b->graph, solid) ? coordinates_of(b, solid) : (qd_ints){0};
  for (int i = 0; i < coords.count; i++)
    if (is_taken[coords.at[i]]) return -1;
  if (coords.count == 0) return -1;
  for (int i = 0; i < coords.count; i++) is_taken[coords.at[i]] = true;
  qd_solid *lasting = QD_NEW(model->arena, qd_solid, 1);
  *lasting = *solid;
  lasting->item = NULL;
  qd_ball ball = {lasting, solid->item->part, coords, solid->radius, .omega = solid->omega};
  renumber(b->graph, b->arena, &ball.omega, coords.at, coords.count, 0);
  const uint32_t key[4] = {QD_ENTRY_BALL, ball.omega.at[0], ball.omega.at[1], ball.omega.at[2]};
  qd_is_new_entry(b, key, model->balls.count, &ball.kind);
  QD_PUSH(model->arena, model->balls, ball);
  return model->balls.count - 1;
}

// ---- Their rows ----

qd_point_rows qd_generic_rows(const qd_model *model, const qd_contact *contact) {
  qd_graph *g = model->graph;
  qd_solid sides[2];
  for (int side = 0, first = 0; side < 2; side++) {
    const qd_ball *ball = &model->balls.at[contact->balls[side]];
    qd_solid *own = &sides[side];
    *own = (qd_solid){.kind = QD_SOLID_ROUND, .omega = ball->omega, .radius = qd_var(g, QD_PARAM, side)};
    own->centre.size = own->velocity.size = ball->solid->centre.size;
    for (int k = 0; k < own->centre.size; k++) {
      own->centre.at[k] = qd_var(g, QD_COORD, first + k);
      own->velocity.at[k] = qd_var(g, QD_VELOCITY, first + k);
    }
    renumber(g, model->arena, &own->omega, NULL, ball->coords.count, first);
    first += ball->coords.count;
  }
  qd_touch touch = qd_touch_of_rounds(g, &sides[0], &sides[1]);
  qd_vector tangents[3];
  return qd_rows_at(g, &touch, contact->friction >= 0, tangents);
}

void qd_write_out_pairs(qd_model *model) {
  for (qd_contact *contact = model->contacts.at; contact != model->contacts.at + model->contacts.count;
       contact++) {
    if (!contact->is_deferred) continue;
    qd_touch touch = qd_touch_of_rounds(model->graph, model->balls.at[contact->balls[0]].solid,
                                        model->balls.at[contact->balls[1]].solid);
    qd_write_point(model, contact, &touch);
  }
}
