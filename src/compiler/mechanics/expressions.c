#include "compiler/mechanics/expressions.h"

#include "core/expr/walk.h"

#include <string.h>

typedef struct {
  const qd_graph *graph;
  qd_arena *arena;
  qd_places places;
} collector;

void qd_places_add(qd_places *places, qd_arena *arena, qd_expr *at, int count) {
  for (int i = 0; i < count; i++)
    if (at[i] > QD_ONE) QD_PUSH(arena, *places, &at[i]);
}

static void scalar(collector *c, qd_expr *at) {
  if (qd_has(c->graph, *at, QD_SHIFTS | QD_BIT(QD_RESULT) | QD_HAS_RATE))
    qd_places_add(&c->places, c->arena, at, 1);
}

static void vector(collector *c, qd_vector *v) {
  for (int k = 0; k < v->size; k++) scalar(c, &v->at[k]);
}

static void collect_parts(collector *c, qd_model *model) {
  for (int i = 0; i < model->parts.count; i++) {
    qd_part *part = &model->parts.at[i];
    vector(c, &part->from);
    vector(c, &part->to);
    scalar(c, &part->stretch);
    vector(c, &part->force);
    scalar(c, &part->load);
    scalar(c, &part->reynolds);
  }
  for (int i = 0; i < model->bodies.count; i++) {
    qd_body *body = &model->bodies.at[i];
    vector(c, &body->position);
    scalar(c, &body->mass);
    scalar(c, &body->angle);
    qd_places_add(&c->places, c->arena, body->orientation, QD_COUNT(body->orientation));
    qd_places_add(&c->places, c->arena, body->inertia, QD_COUNT(body->inertia));
    vector(c, &body->omega);
  }
  vector(c, &model->gravity);
}

static void collect_primitives(collector *c, qd_model *model) {
  for (int i = 0; i < model->terms.count; i++) scalar(c, &model->terms.at[i].value);
  for (int i = 0; i < model->forces.count; i++) {
    vector(c, &model->forces.at[i].value);
    vector(c, &model->forces.at[i].rate);
    vector(c, &model->forces.at[i].relative);
  }
  for (int i = 0; i < model->rows.count; i++) {
    scalar(c, &model->rows.at[i].position);
    scalar(c, &model->rows.at[i].rate);
  }
  for (int i = 0; i < model->frictions.count; i++) {
    scalar(c, &model->frictions.at[i].mu);
    scalar(c, &model->frictions.at[i].mu_s);
    scalar(c, &model->frictions.at[i].load);
  }
  for (int i = 0; i < model->contacts.count; i++) scalar(c, &model->contacts.at[i].restitution);
  for (int i = 0; i < model->events.count; i++) {
    qd_event *event = &model->events.at[i];
    scalar(c, &event->when);
    scalar(c, &event->period);
    for (int k = 0; k < event->assignments.count; k++) scalar(c, &event->assignments.at[k].value);
  }
}

static void collect_results(collector *c, qd_model *model) {
  for (int i = 0; i < model->integrals.count; i++) scalar(c, &model->integrals.at[i].rate);
  for (int i = 0; i < model->extremes.count; i++) scalar(c, &model->extremes.at[i].value);
  for (int i = 0; i < model->limits.count; i++) {
    scalar(c, &model->limits.at[i].value);
    scalar(c, &model->limits.at[i].bound);
  }
  for (int i = 0; i < model->smooth.count; i++) scalar(c, &model->smooth.at[i].value);
  for (int i = 0; i < model->columns.count; i++) scalar(c, &model->columns.at[i].value);
  scalar(c, &model->until);
}

qd_places qd_model_places(qd_model *model, qd_arena *arena) {
  collector c = {model->graph, .arena = arena};
  for (int i = 0; i < model->states.count; i++) scalar(&c, &model->states.at[i].rate);
  for (int i = 0; i < model->lets.count; i++) vector(&c, &model->lets.at[i].value);
  collect_parts(&c, model);
  collect_primitives(&c, model);
  collect_results(&c, model);
  return c.places;
}

qd_expr *qd_places_read(const qd_places *places, qd_arena *arena) {
  qd_expr *values = QD_NEW(arena, qd_expr, places->count);
  for (int i = 0; i < places->count; i++) values[i] = *places->at[i];
  return values;
}

void qd_places_write(const qd_places *places, const qd_expr *values) {
  for (int i = 0; i < places->count; i++) *places->at[i] = values[i];
}

void qd_remove_shifts(qd_model *model, qd_model *snapshot) {
  qd_arena *scratch = qd_arena_child(model->arena);
  qd_places places = qd_model_places(model, scratch),
            more = snapshot ? qd_model_places(snapshot, scratch) : (qd_places){0};
  for (int i = 0; i < more.count; i++) QD_PUSH(scratch, places, more.at[i]);
  qd_expr *values = qd_places_read(&places, scratch);
  qd_set_zero(model->graph, values, places.count, QD_SHIFTS);
  qd_places_write(&places, values);
  qd_arena_free(scratch);
}

static void *duplicate(qd_arena *arena, const void *items, int count, size_t size) {
  void *copy = qd_alloc(arena, count, size);
  return count > 0 ? memcpy(copy, items, count * size) : copy;
}

#define DETACH(arena, list) \
  ((list).at = duplicate(arena, (list).at, (list).count, sizeof *(list).at), (list).capacity = (list).count)

qd_model *qd_model_snapshot(const qd_model *model) {
  qd_model *copy = duplicate(model->arena, model, 1, sizeof *model);
  DETACH(model->arena, copy->lets);
  DETACH(model->arena, copy->parts);
  DETACH(model->arena, copy->bodies);
  DETACH(model->arena, copy->terms);
  DETACH(model->arena, copy->forces);
  DETACH(model->arena, copy->rows);
  DETACH(model->arena, copy->frictions);
  return copy;
}
