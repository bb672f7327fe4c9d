// Each file's own model: with its settings, and with its columns as the tables that are inputs.
#include "core/base/text.h"
#include "language/data/table.h"
#include "studies/fit/problem.h"

#include <stdlib.h>
#include <string.h>

typedef QD_LIST(const char *) settings_list;

// Sorts each "NAME#2=VALUE" to its file, as "NAME=VALUE".
static bool sort_settings(qd_arena *arena, const qdot_experiments *given, settings_list *by_file,
                          qdot_messages *messages) {
  for (int i = 0; i < given->n_settings; i++) {
    const char *text = given->settings[i], *mark = text + strcspn(text, "#=");
    char *rest = NULL;
    long number = *mark == '#' ? strtol(mark + 1, &rest, 10) : 0;
    if (number < 1 || number > given->n_data) {
      qd_error(messages, QD_NOWHERE,
               "the setting `%s` needs the number of a file, from 1 to %d, as in NAME#1=VALUE", text,
               given->n_data);
      return false;
    }
    QD_PUSH(arena, by_file[number - 1], qd_format(arena, "%.*s%s", (int)(mark - text), text, rest));
  }
  return true;
}

// A row without a value at either end of the file does not end the run.
static qdot_status read_input(qd_fit_problem *p, const char *text, const qd_column_choice *time,
                              const qdot_fit_file *file, qd_table_swap *swap, qdot_messages *messages) {
  const char *equals = strchr(text, '=');
  swap->name = qd_copy(p->arena, text, strcspn(text, " ="));
  const qd_loaded_table *declared = qd_model_table(p->loaded, swap->name);
  if (!equals || !declared) {
    qd_error(messages, QD_NOWHERE, "the input `%s` is not TABLE=COLUMN, for a table of the model", text);
    return QDOT_BAD_ARGUMENT;
  }
  qd_column_choice column;
  if (!qd_column_choose(p->arena, p->loaded, equals + 1, &column, messages)) return QDOT_BAD_ARGUMENT;
  qd_table_statement statement = {
      .name = swap->name,
      .file = file->data,
      .x = {.column = time->column, .unit = time->unit},
      .y = {.column = column.column ? column.column : equals + 1,
            .unit = column.unit,
            .usual_unit = declared->given_y},
      .model_path = "",
      .step = time->step,
      .step_unit = "s",
      .x_is_time = true,
      .origin = file->start,
      .curve = declared->curve,
      .outside = QD_OUTSIDE_HOLD,
  };
  qd_loaded_table *table = QD_NEW(p->arena, qd_loaded_table, 1);
  swap->data = table;
  return qd_table_load(p->arena, &statement, table, messages) ? QDOT_OK : QDOT_BAD_MODEL;
}

static qdot_status make_model(qd_fit_problem *p, const qdot_fit_options *options,
                              const qdot_experiments *given, settings_list settings,
                              qd_experiment *experiment, qdot_messages *messages) {
  experiment->model = p->loaded;
  if (settings.count + given->n_inputs == 0) return QDOT_OK;
  qd_column_choice time;
  qd_column_choose(p->arena, p->loaded, options->time, &time, NULL);
  qd_table_swap *swaps = QD_NEW(p->arena, qd_table_swap, given->n_inputs);
  qdot_status status = QDOT_OK;
  for (int i = 0; i < given->n_inputs && status == QDOT_OK; i++)
    status = read_input(p, given->inputs[i], &time, &experiment->file, &swaps[i], messages);
  qdot_model *model = NULL;
  if (status == QDOT_OK)
    status = qd_model_with_tables(p->loaded, settings.at, settings.count, swaps, given->n_inputs, &model,
                                  messages);
  qd_own_model(p->arena, model);
  experiment->model = model;
  return status;
}

// One value cannot be both shared by all files and set for one.
static bool leaves_shared_alone(qd_arena *arena, const qdot_fit_options *options, settings_list settings,
                                qdot_messages *messages) {
  for (int i = 0; i < settings.count; i++) {
    const char *name = qd_copy(arena, settings.at[i], strcspn(settings.at[i], " ="));
    for (int j = 0; j < options->n_free; j++) {
      if (strcmp(name, qd_copy(arena, options->free[j], strcspn(options->free[j], " ="))) != 0) continue;
      qd_error(messages, QD_NOWHERE, "`%s` is fitted for all files, so it cannot be set for one", name);
      qd_hint(messages, "fit it with --each, for which that value is the guess");
      return false;
    }
  }
  return true;
}

qdot_status qd_experiments_load(qd_fit_problem *p, const qdot_fit_options *options,
                                const qdot_experiments *given, qdot_messages *messages) {
  settings_list *settings = QD_NEW(p->arena, settings_list, given->n_data);
  if (!sort_settings(p->arena, given, settings, messages)) return QDOT_BAD_ARGUMENT;
  p->has_own_settings = given->n_settings > 0;
  p->data.n_experiments = given->n_data;
  p->data.experiments = QD_NEW(p->arena, qd_experiment, given->n_data);
  for (int e = 0; e < given->n_data; e++) {
    qd_experiment *experiment = &p->data.experiments[e];
    if (!leaves_shared_alone(p->arena, options, settings[e], messages)) return QDOT_BAD_ARGUMENT;
    experiment->file.data = qd_copy(p->arena, given->data[e], strlen(given->data[e]));
    qdot_status status = qd_measured_read(p, options, &experiment->file, messages);
    if (status == QDOT_OK) status = make_model(p, options, given, settings[e], experiment, messages);
    if (status != QDOT_OK) return status;
  }
  qd_measured_order(p->arena, &p->data);
  return QDOT_OK;
}
