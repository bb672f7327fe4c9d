// A file of cases: each column that is headed by an input's name gives that input, and each row is a run.
#include "core/base/text.h"
#include "language/data/sheet.h"
#include "language/model/model.h"
#include "studies/sweep/design.h"

#include <math.h>
#include <string.h>

typedef struct {
  qd_arena *arena;
  const qdot_model *loaded;
  const qdot_model_info *model;
  const char *path;
  qd_sheet *sheet;
  qdot_messages *messages;
  QD_LIST(qd_sheet_series) series;
  qd_ints inputs;
} reader;

// The only input of this name, or -1.
static int input_named(const qdot_model_info *model, const char *name,
                       int (*compare)(const char *, const char *)) {
  int found = -1;
  for (int i = 0; i < model->n_inputs; i++) {
    if (compare(model->inputs[i].name, name) != 0) continue;
    if (found >= 0) return -1;
    found = i;
  }
  return found;
}

static void warn_of_unused(const reader *r, int column, const qd_heading *heading) {
  const char **names = QD_NEW(r->arena, const char *, r->model->n_inputs);
  for (int i = 0; i < r->model->n_inputs; i++) names[i] = r->model->inputs[i].name;
  qd_warning(r->messages, QD_NOWHERE, "column %d of %s is not used: `%s` is no parameter or start value",
             column + 1, r->path, heading->name);
  const char *nearest = qdot_suggest(heading->name, names, r->model->n_inputs);
  if (nearest) qd_hint(r->messages, "did you mean `%s`?", nearest);
}

static bool match_column(reader *r, int column, const qd_heading *heading) {
  int input = input_named(r->model, heading->header, strcmp);
  if (input >= 0) qd_sheet_keep_name(r->sheet, column); // `mu_s` is a parameter before it is `mu` in seconds
  if (input < 0) input = input_named(r->model, heading->name, strcmp);
  if (input < 0) input = input_named(r->model, heading->name, qd_compare_any_case);
  if (input < 0) {
    if (*heading->header) warn_of_unused(r, column, heading);
    return true;
  }
  if (qd_model_find_settable(r->loaded, r->model->inputs[input].name, r->messages) < 0) return false;
  for (int i = 0; i < r->inputs.count; i++) {
    if (r->inputs.at[i] != input) continue;
    qd_error(r->messages, QD_NOWHERE, "columns %d and %d of %s both give `%s`", r->series.at[i].column + 1,
             column + 1, r->path, r->model->inputs[input].name);
    return false;
  }
  QD_PUSH(r->arena, r->series, (qd_sheet_series){.column = column, .is_named_only = true});
  QD_PUSH(r->arena, r->inputs, input);
  return true;
}

static bool has_right_unit(const reader *r, const qd_sheet_series *series, const qdot_input *input) {
  if (!r->model->has_units || !series->has_unit) return true;
  qd_unit wanted = {0};
  qd_unit_error error;
  if (*input->unit) qd_unit_parse(r->arena, input->unit, strlen(input->unit), &wanted, &error);
  if (qd_dim_equal(wanted.dim, series->unit.dim)) return true;
  const char *found = qd_dim_unit(r->arena, series->unit.dim);
  qd_error(r->messages, QD_NOWHERE, "column %d of %s is in %s, but `%s` is in %s", series->column + 1,
           r->path, *found ? found : "plain numbers", input->name,
           *input->unit ? input->unit : "plain numbers");
  return false;
}

static bool is_full(const reader *r, const qd_sheet_series *series, const qd_sheet_rows *rows) {
  for (int row = 0; row < rows->count; row++) {
    if (isfinite(series->values[row])) continue;
    qd_sheet_error(r->sheet, rows->lines[row], series->column, r->messages, "this case has no value");
    return false;
  }
  return true;
}

bool qd_cases_read(qd_arena *arena, const qdot_model *model, const char *path, qd_design *design,
                   qdot_messages *messages) {
  reader r = {arena, model, qdot_model_describe(model), path, .messages = messages};
  r.sheet = qd_sheet_open(arena, path, QD_NOWHERE, messages);
  if (!r.sheet) return false;
  const qd_heading *headings = NULL;
  int n_headings = qd_sheet_headings(r.sheet, &headings);
  for (int column = 0; column < n_headings; column++)
    if (!match_column(&r, column, &headings[column])) return false;
  if (r.inputs.count == 0) {
    qd_error(messages, QD_NOWHERE, "no column of %s is headed by a parameter or a start value", path);
    qd_hint(messages, "the first row names what each column sets, as in `k [N/m], x'`");
    return false;
  }

  qd_sheet_rows rows;
  if (!qd_sheet_read(r.sheet, r.series.at, r.series.count, &rows, messages)) return false;
  if (rows.count == 0) qd_error(messages, QD_NOWHERE, "%s has no cases under its header", path);
  bool valid = rows.count > 0;
  for (int i = 0; i < r.inputs.count; i++) {
    const qd_sheet_series *series = &r.series.at[i];
    const qdot_input *input = &r.model->inputs[r.inputs.at[i]];
    valid &= has_right_unit(&r, series, input) && is_full(&r, series, &rows);
    QD_PUSH(arena, design->variations,
            (qdot_variation){
                .name = input->name, .kind = QDOT_VARY_CASES, .count = rows.count, .values = series->values});
    QD_PUSH(arena, design->inputs, r.inputs.at[i]);
  }
  return valid;
}
