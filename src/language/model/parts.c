// What all parts share: their entry in the model, and the primitives that they are lowered to.
#include "language/model/builder.h"

#include <string.h>

// "spring (line 7)", or "spring (line 7, i = 3)" within a loop.
static const char *label_of(qd_builder *b, const qd_item *item) {
  enum { MAX_COUNTERS = 3, LONGEST_COUNTER = 20 };
  const qd_scope *counters[MAX_COUNTERS];
  int count = 0;
  for (const qd_scope *scope = item->scope; scope && count < MAX_COUNTERS; scope = scope->outer)
    if (!scope->instance && strnlen(scope->name, LONGEST_COUNTER) < LONGEST_COUNTER)
      counters[count++] = scope;
  qd_text *label = &b->spelling;
  label->length = 0;
  qd_text_put(label, qd_words[item->statement->word]);
  qd_text_put(label, " (line");
  qd_put_integer(label, ' ', item->statement->line);
  while (count-- > 0) {
    qd_text_put(label, ", ");
    qd_text_put(label, counters[count]->name);
    qd_text_put(label, " =");
    qd_put_integer(label, ' ', counters[count]->value);
  }
  const qd_item *instance = qd_instance_of(b, item->scope);
  if (instance) qd_text_printf(label, ", in %s", instance->name);
  qd_text_put(label, ")");
  return qd_copy(b->model->arena, label->bytes, label->length);
}

void qd_add_part(qd_builder *b, qd_item *item) {
  qd_model *model = b->model;
  const qd_statement *s = item->statement;

  item->part = model->parts.count;
  QD_PUSH(model->arena, model->parts,
          (qd_part){
              .kind = item->rules->part_kind,
              .word = qd_words[s->word],
              .name = item->name,
              .label = *item->name ? item->name : label_of(b, item),
              .span = s->span,
              .line = s->line,
              .acts_on = -1,
              .body = -1,
          });
}

const char *qd_label_of(const qd_builder *b, const qd_item *item) {
  return *item->name ? item->name : qd_part_of(b, item)->label;
}

const char *qd_mention(qd_builder *b, const qd_item *item) {
  return *item->name ? qd_format(b->arena, "`%s`", item->name) : qd_part_of(b, item)->label;
}

int qd_body_named(const qd_value *value) {
  const qd_item *owner = value->owner;
  bool is_body = owner && (owner->rules == &qd_particle_rules || owner->rules == &qd_body_rules);
  return is_body && value->type != QD_FUNCTION ? owner->index : -1;
}

void qd_act_on(qd_builder *b, qd_item *item, const qd_value *on) {
  qd_part *part = qd_part_of(b, item);
  part->body = qd_body_named(on);
  part->from = qd_vector_of(on);
  item->motion = on->measure;
  item->force = qd_measure_div(qd_joules, on->measure);
}

void qd_add_term(qd_builder *b, const qd_item *item, qd_term_kind kind, qd_expr value) {
  QD_PUSH(b->model->arena, b->model->terms, (qd_term){kind, value, item->part, -1, item->statement->span});
}

void qd_add_force(qd_builder *b, const qd_item *item, qd_vector value, qd_vector rate, qd_vector relative) {
  qd_part_of(b, item)->force = value;
  QD_PUSH(b->model->arena, b->model->forces, (qd_force){item->part, value, rate, relative});
}

static void add_row(qd_builder *b, const qd_item *item, qd_row_kind kind, qd_expr position,
                    const qd_value *rate) {
  qd_dim dim = qd_dim_in_model(b, qd_measure_mul(rate->measure, qd_seconds));
  QD_PUSH(b->model->row_arena, b->model->rows, (qd_row){kind, item->part, position, rate->at[0], .dim = dim});
}

qd_expr qd_add_row(qd_builder *b, const qd_item *item, qd_row_kind kind, qd_expr position,
                   const qd_value *rate) {
  add_row(b, item, kind, position, rate);
  return qd_var(b->graph, QD_FORCE, b->model->rows.count - 1);
}

int qd_add_friction(qd_builder *b, const qd_item *item, const qd_value *slip) {
  qd_model *model = b->model;
  QD_PUSH(model->row_arena, model->frictions,
          (qd_friction){
              .part = item->part,
              .first_row = model->rows.count,
              .n_rows = slip->size,
              .load = QD_ONE,
              .contact = -1,
              .body = -1,
              .along = -1,
          });
  for (int i = 0; i < slip->size; i++) {
    qd_value rate = qd_number(slip->at[i], slip->measure);
    add_row(b, item, QD_ROW_FRICTION, QD_NONE, &rate);
  }
  return model->frictions.count - 1;
}

qd_vector qd_friction_force(qd_builder *b, int friction) {
  const qd_friction *f = &b->model->frictions.at[friction];
  qd_vector force = {.size = f->n_rows};
  for (int i = 0; i < f->n_rows; i++) force.at[i] = qd_var(b->graph, QD_FORCE, f->first_row + i);
  return force;
}
