// The settings that replace the values of params and the starts of coordinates and states.
#include "language/model/builder.h"

#include <string.h>

static const qd_setting *find_setting(const qd_builder *b, const char *name) {
  return qd_map_get(&b->loaded->last_setting, name, strlen(name));
}

// The item's type is not known yet, so this takes whatever could be meant for it.
void qd_bind_settings(qd_builder *b, qd_item *item) {
  static const char *const endings[] = {"",    "'",   ".x",     ".y",       ".z",       ".x'",
                                        ".y'", ".z'", ".omega", ".omega.x", ".omega.y", ".omega.z"};
  static const qd_key key = {NULL, "setting", QD_QUANTITY | QD_ROTATION, .uses = QD_CONSTANTS};
  for (int i = 0; i < QD_COUNT(endings) && b->loaded->n_settings > 0; i++) {
    b->spelling.length = 0;
    qd_text_put(&b->spelling, item->name);
    qd_text_put(&b->spelling, endings[i]);
    const qd_setting *setting = find_setting(b, qd_text_string(&b->spelling));
    if (setting) QD_PUSH(b->arena, item->fields, (qd_field){&key, setting->pair, setting->pair->value, NULL});
  }
}

const qd_field *qd_setting_of(qd_builder *b, const qd_item *item, const char *name) {
  for (int i = item->rules->n_keys; i < item->fields.count; i++) {
    if (strcmp(item->fields.at[i].pair->key, name) != 0) continue;
    b->settings_used[find_setting(b, name) - b->loaded->settings] = true;
    return &item->fields.at[i];
  }
  return NULL;
}

static void check_unit(qd_builder *b, const qd_field *setting, const qd_input *input, qd_measure measure) {
  qd_check_cycles(b, setting->value->span, setting->value->measure, measure);
  const qd_literal *literal = qd_plain_literal(setting->node);
  if (!literal || literal->unit || literal->value == 0 || input->factor == 1) return;
  const char *number = qd_span_text(b->arena, setting->node->span);
  const char *si = qd_dim_is_none(measure.dim) ? "rad" : input->unit;
  if (qd_caution(b->problems, setting->node->span, "a bare number is SI, so `%s` is now %s %s, and not %s %s",
                 input->name, number, si, number, input->written))
    qd_suggest(b->problems, "write the unit: %s=%s%s, or %s=%s%s", input->name, number, input->written,
               input->name, number, si);
}

bool qd_apply_settings(qd_builder *b, const qd_item *item, const char *whole, int axis, int size,
                       qd_measure measure, qd_input *input) {
  const qd_field *setting = qd_setting_of(b, item, whole), *own = qd_setting_of(b, item, input->name);
  if (own && (!setting || find_setting(b, input->name) >= find_setting(b, whole))) {
    setting = own;
    axis = 0;
    size = 1;
  }
  if (!setting) return true;
  const char *what = qd_format(b->arena, "value of `%s`", setting->pair->key);
  if (!qd_check_type(b, setting->value, size == 1 ? QD_SCALAR : QD_POINT, what) ||
      !qd_check_size(b, setting->value, size, what) || !qd_check_measure(b, setting->value, measure, what))
    return false;
  if (b->loading && !find_setting(b, setting->pair->key)->is_checked) check_unit(b, setting, input, measure);
  input->value = setting->value->at[axis];
  input->value_span = setting->node->span;
  input->guess = false;
  return true;
}

static void report_unused(qd_builder *b, const qd_pair *pair) {
  const qd_item *item = qd_find_item(b, qd_copy(b->arena, pair->key, strcspn(pair->key, "'")));
  if (item) {
    if (!qd_complain(b->problems, pair->key_span, "`%s` cannot be set", pair->key)) return;
    if (item->rules == &qd_table_rules)
      qd_suggest(b->problems, "only a table outside loops and components can be given another file");
    else
      qd_suggest(b->problems, "a setting replaces a param or a start value, and `%s` is the %s on line %d",
                 item->name, qd_words[item->statement->word], item->statement->line);
    return;
  }
  qd_strings names = {0};
  for (int i = 0; i < qd_model_n_inputs(b->model); i++) {
    const qd_input *input = qd_model_input(b->model, i);
    if (strcmp(input->name, pair->key) != 0) {
      QD_PUSH(b->arena, names, input->name);
      continue;
    }
    qd_report_internal(b->problems, pair->key_span, pair->key);
    return;
  }
  qd_report_no_input(b->problems, pair->key_span, pair->key, names);
}

void qd_check_settings(qd_builder *b) {
  for (int i = 0; i < b->loaded->n_settings; i++) {
    const qd_pair *pair = b->loaded->settings[i].pair;
    if (!b->settings_used[find_setting(b, pair->key) - b->loaded->settings]) report_unused(b, pair);
  }
}
