#include "language/data/table.h"

#include "core/base/text.h"
#include "language/data/curve.h"
#include "language/data/header.h"
#include "language/data/sheet.h"
#include "language/data/source.h"
#include "language/syntax/files.h"

#include <math.h>
#include <string.h>

typedef struct {
  double *x, *y;
  int *lines;
  int count;
} points;

static qd_sheet_series series_for(const qd_sheet *sheet, const qd_table_column *column, int index) {
  const qd_heading *headings = NULL;
  qd_sheet_headings(sheet, &headings);
  bool takes_usual = index >= 0 && !column->unit && !*headings[index].unit;
  return (qd_sheet_series){
      .column = index, .given = takes_usual ? column->usual_unit : column->unit, .span = column->span};
}

// By default x is the first column and y the second, unless a step gives x.
static bool choose_columns(qd_sheet *sheet, const qd_table_statement *statement, qd_sheet_series series[2],
                           qdot_messages *messages) {
  const qd_table_column *x = &statement->x, *y = &statement->y;
  int index = statement->step != 0   ? qd_sheet_count_rows(sheet, statement->step, statement->step_unit)
              : x->column            ? qd_sheet_find(sheet, x->column, x->span, messages)
              : statement->x_is_time ? qd_sheet_find_time(sheet, messages)
              : qd_sheet_added_column(sheet) >= 0 ? qd_sheet_added_column(sheet)
                                                  : 0;
  const char *usual = index >= 0 && index == qd_sheet_added_column(sheet) ? "1" : "2";
  series[0] = series_for(sheet, x, index);
  series[1] = series_for(sheet, y, qd_sheet_find(sheet, y->column ? y->column : usual, y->span, messages));
  return series[0].column >= 0 && series[1].column >= 0;
}

// An angle without a unit that goes past a turn, but not past two turns' worth of degrees.
static void warn_of_degrees(qd_arena *arena, const qd_sheet *sheet, const qd_sheet_series *series, int n_rows,
                            qdot_messages *messages) {
  const qd_heading *headings = NULL;
  qd_sheet_headings(sheet, &headings);
  const char *name = qd_header_fold(arena, headings[series->column].name);
  bool is_angle = strstr(name, "angle") || strstr(" theta phi alpha θ φ α ", qd_format(arena, " %s ", name));
  double largest = 0;
  for (int row = 0; row < n_rows; row++) largest = fmax(largest, fabs(series->values[row]));
  if (series->has_unit || !is_angle || largest < 2.1 * M_PI || largest > 720) return;
  qd_warning(messages, series->span, "the column `%s` has no unit and is read as radians, but it reaches %g",
             headings[series->column].name, largest);
  qd_hint(messages, "say which it is, with `-> deg` or `-> rad`");
}

static void drop_incomplete(points *p, const qd_table_statement *statement, qdot_messages *messages) {
  int kept = 0, first_dropped = 0;
  for (int i = 0; i < p->count; i++) {
    if (isnan(p->x[i]) || isnan(p->y[i])) {
      if (!first_dropped) first_dropped = p->lines[i];
      continue;
    }
    p->x[kept] = p->x[i];
    p->y[kept] = p->y[i];
    p->lines[kept++] = p->lines[i];
  }
  if (kept < p->count)
    qd_warning(messages, statement->file_span,
               "table `%s` leaves out %d row%s with an empty cell, from line %d", statement->name,
               p->count - kept, p->count - kept == 1 ? "" : "s", first_dropped);
  p->count = kept;
}

static void reverse(double *values, int count) {
  for (int i = 0, k = count - 1; i < k; i++, k--) {
    double value = values[i];
    values[i] = values[k];
    values[k] = value;
  }
}

// Rows in falling order are turned round. Any other order is more likely a loop than a function.
static bool put_in_order(points *p, const qd_sheet *sheet, int column, qdot_messages *messages) {
  bool rising = p->x[p->count - 1] >= p->x[0];
  for (int i = 1; i < p->count; i++) {
    if (rising ? p->x[i] > p->x[i - 1] : p->x[i] < p->x[i - 1]) continue;
    qd_sheet_error(sheet, p->lines[i], column, messages,
                   "a table's x must %s from row to row, but here it %s", rising ? "rise" : "fall",
                   p->x[i] == p->x[i - 1] ? "repeats" : "turns back");
    qd_hint(messages, "sort the rows, and keep one for each x");
    return false;
  }
  if (!rising) {
    reverse(p->x, p->count);
    reverse(p->y, p->count);
  }
  return true;
}

static bool is_finite(const qd_table *table) {
  for (int i = 0; i < table->n_pieces + 2; i++)
    for (int power = 0; power < 4; power++)
      if (!isfinite(table->cubics[i][power])) return false;
  return isfinite(table->knots[table->n_pieces] - table->knots[0]);
}

static bool load(qd_arena *arena, qd_arena *scratch, const qd_table_statement *statement,
                 qd_loaded_table *loaded, qdot_messages *messages) {
  const char *path = qd_path_beside(scratch, statement->model_path, statement->file);
  qd_sheet *sheet = qd_sheet_open(scratch, path, statement->file_span, messages);
  if (!sheet) return false;
  qd_sheet_series series[2];
  qd_sheet_rows rows;
  if (!choose_columns(sheet, statement, series, messages) ||
      !qd_sheet_read(sheet, series, 2, &rows, messages))
    return false;
  for (int i = 0; i < 2; i++) warn_of_degrees(scratch, sheet, &series[i], rows.count, messages);
  for (int row = 0; row < rows.count; row++) series[0].values[row] -= statement->origin;

  points p = {series[0].values, series[1].values, rows.lines, rows.count};
  drop_incomplete(&p, statement, messages);
  if (p.count < 2) {
    qd_error(messages, statement->file_span, "table `%s` needs at least two rows", statement->name);
    return false;
  }
  if (!put_in_order(&p, sheet, series[0].column, messages)) return false;

  qd_table *table = QD_NEW(arena, qd_table, 1);
  *table = qd_curve_through(arena, p.x, p.y, p.count, statement->curve, statement->outside);
  table->name = qd_copy(arena, statement->name, strlen(statement->name));
  if (!is_finite(table)) {
    qd_error(messages, statement->file_span, "table `%s` is too steep: its slopes overflow", statement->name);
    return false;
  }
  *loaded = (qd_loaded_table){
      .table = table,
      .x = {series[0].unit.dim, series[0].has_unit},
      .y = {series[1].unit.dim, series[1].has_unit},
      .file = qd_copy(arena, path, qd_source_file_length(scratch, path)),
      .curve = statement->curve,
  };
  if (statement->y.unit)
    loaded->given_y = memcpy(QD_NEW(arena, qd_unit, 1), statement->y.unit, sizeof(qd_unit));
  return true;
}

bool qd_table_load(qd_arena *arena, const qd_table_statement *statement, qd_loaded_table *loaded,
                   qdot_messages *messages) {
  qd_arena *scratch = qd_arena_child(arena);
  bool ok = load(arena, scratch, statement, loaded, messages);
  qd_arena_free(scratch);
  return ok;
}
