// The model's text with new values. Only the values are touched, so comments and layout stay as they were.
#include "core/base/text.h"
#include "language/model/places.h"
#include "studies/fit/result.h"

#include <stdlib.h>
#include <string.h>

enum { FITTED_DIGITS = 10, SETTING_DIGITS = 15 };

typedef struct {
  size_t start, end;
  int order;
  const char *text;
} edit;

typedef struct {
  qd_arena *arena;
  const qdot_model *loaded; // the text as it stands, without settings
  const qd_model *model;
  const qd_input_place *places;
  const char *text;
  QD_LIST(edit) edits;
} editor;

// In the unit that the model wrote it in.
static const char *value_text(const editor *e, const qd_input *input, double value, int digits) {
  bool written = *input->written;
  const char *unit = written ? input->written : input->unit;
  double number = qd_round_digits(written ? value / input->factor : value, digits);
  return qd_format(e->arena, "%s%s%s", qd_digits(number).text, *unit ? " " : "", unit);
}

static void add_edit(editor *e, size_t start, size_t end, int order, const char *text) {
  QD_PUSH(e->arena, e->edits, (edit){start, end, order, text});
}

static bool replace(editor *e, const char *name, double value, int digits, qdot_messages *messages) {
  int index = qdot_model_find_input(e->loaded, name, NULL);
  const qd_input_place *place = index < 0 ? NULL : &e->places[index];
  if (!place || place->obstacle) {
    qd_error(messages, QD_NOWHERE, "the value of `%s` cannot be written into the model, since %s", name,
             place ? place->obstacle : "a loop, a component or a vector declares it with others");
    qd_hint(messages, "write it as a number of its own in the model, or give its value with --set");
    return false;
  }
  if (place->guess_sign)
    add_edit(e, place->guess_sign, place->guess_sign + 1, index, "="); // a guess no longer
  const char *written = value_text(e, qd_model_input(e->model, index), value, digits);
  add_edit(e, place->start, place->end, index, qd_format(e->arena, "%s%s", place->lead, written));
  return true;
}

static int by_place(const void *left, const void *right) {
  const edit *a = left, *b = right;
  if (a->start != b->start) return a->start < b->start ? -1 : 1;
  return a->order - b->order;
}

static const char *edited_text(editor *e) {
  qd_text result = {.arena = e->arena};
  size_t done = 0;
  if (e->edits.count > 1) qsort(e->edits.at, (size_t)e->edits.count, sizeof(edit), by_place);
  for (int i = 0; i < e->edits.count; i++) {
    qd_text_append(&result, e->text + done, e->edits.at[i].start - done);
    qd_text_put(&result, e->edits.at[i].text);
    done = e->edits.at[i].end;
  }
  qd_text_put(&result, e->text + done);
  return qd_text_string(&result);
}

static bool is_free(const qd_fit_problem *p, int input) {
  for (int j = 0; j < p->n; j++)
    if (p->unknowns[j].input == input && p->unknowns[j].experiment < 0) return true;
  return false;
}

// A value that is neither in the model's text nor where the model without settings has it.
static bool comes_from_a_setting(const editor *e, const qd_model *model, int input) {
  const qd_input *set = qd_model_input(model, input);
  if (!set->value_span.source || set->value_span.source == model->source) return false;
  int index = qdot_model_find_input(e->loaded, set->name, NULL);
  const qd_source *plain = index < 0 ? NULL : qd_model_input(e->model, index)->value_span.source;
  return !plain || strcmp(plain->name, set->value_span.source->name) != 0;
}

qdot_status qd_solution_rewrite(const qd_solution *s, const char **text, qdot_messages *messages) {
  const qd_fit_problem *p = &s->problem;
  const qdot_model_info *info = qdot_model_describe(p->loaded);
  qdot_model *plain;
  qdot_status status = qd_model_without_settings(p->loaded, &plain, messages);
  if (status != QDOT_OK) return status;
  qd_own_model(p->arena, plain);
  editor e = {.arena = p->arena,
              .loaded = plain,
              .model = qd_model_build(p->arena, plain, NULL, messages),
              .text = info->text};
  if (!e.model) return QDOT_BAD_MODEL;
  e.places = qd_input_places(p->arena, e.model, qdot_model_describe(plain));

  bool ok = true;
  for (int j = 0; j < p->n; j++)
    if (p->unknowns[j].experiment < 0)
      ok &= replace(&e, s->fit.parameters[j].name, s->fit.parameters[j].value, FITTED_DIGITS, messages);
  for (int i = 0; i < info->n_inputs; i++)
    if (!is_free(p, i) && comes_from_a_setting(&e, p->model, i))
      ok &= replace(&e, info->inputs[i].name, info->inputs[i].value, SETTING_DIGITS, messages);
  if (!ok) return QDOT_BAD_MODEL;
  *text = edited_text(&e);
  return QDOT_OK;
}
