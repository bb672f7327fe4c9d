// The figure of a fit: for each match, the data under the fitted curve, and the residuals below.
#include "core/base/text.h"
#include "qdot.h"

typedef struct {
  qd_arena *arena;
  const qdot_fit *fit;
  qdot_figure_format format;
  qdot_document *document;
  qdot_messages *messages;
} plot_call;

// (values - less)/factor; `less` may be NULL.
static const double *converted(qd_arena *arena, const double *values, const double *less, size_t count,
                               double factor) {
  double *result = QD_NEW(arena, double, count);
  for (size_t i = 0; i < count; i++) result[i] = (values[i] - (less ? less[i] : 0)) / factor;
  return result;
}

// In the column's own unit.
static void lay_out(qd_arena *arena, const qdot_fit *fit, const qdot_fit_series *series,
                    qdot_panel panels[2]) {
  size_t rows = (size_t)fit->rows, points = (size_t)fit->n_curve_points;
  const double *data = converted(arena, series->measured, NULL, rows, series->column_factor);
  const double *curve = converted(arena, series->curve, NULL, points, series->column_factor);
  const double *residuals = converted(arena, series->measured, series->fitted, rows, series->column_factor);
  QD_LIST(qdot_curve) above = {0}, below = {0};
  bool is_alone = !qdot_fit_file_at(fit, 1);
  const qdot_fit_file *file = NULL;
  for (int i = 0; (file = qdot_fit_file_at(fit, i)); i++) {
    qdot_curve dots = {.x = fit->times + file->first_row, .count = (size_t)file->rows, .points = true};
    dots.y = residuals + file->first_row;
    QD_PUSH(arena, below, dots);
    dots.label = is_alone ? "data" : file->data;
    dots.y = data + file->first_row;
    QD_PUSH(arena, above, dots);
  }
  for (int i = 0; (file = qdot_fit_file_at(fit, i)); i++)
    QD_PUSH(arena, above,
            (qdot_curve){is_alone ? "fit" : qd_format(arena, "fit #%d", i + 1),
                         fit->curve_times + file->first_curve_point, curve + file->first_curve_point,
                         (size_t)file->n_curve_points, false});

  const char *unit = *series->column_unit ? series->column_unit : series->unit;
  qdot_axis time = {.label = "t", .unit = "s"};
  panels[0] = (qdot_panel){.x = time,
                           .y = {.label = series->expression, .unit = unit},
                           .curves = above.at,
                           .n_curves = above.count};
  panels[1] = (qdot_panel){
      .x = time, .y = {.label = "residual", .unit = unit}, .curves = below.at, .n_curves = below.count};
}

static qdot_status plot(void *context) {
  const plot_call *call = context;
  int n_panels = 2 * call->fit->n_series;
  qdot_panel *panels = QD_NEW(call->arena, qdot_panel, n_panels);
  for (int i = 0; i < n_panels; i += 2)
    lay_out(call->arena, call->fit, &call->fit->series[i / 2], panels + i);
  qdot_figure figure = {.title = qdot_fit_file_at(call->fit, 1) ? NULL : call->fit->data,
                        .panels = panels,
                        .n_panels = n_panels};
  return qdot_figure_render(&figure, call->format, call->document, call->messages);
}

qdot_status qdot_fit_plot(const qdot_fit *fit, qdot_figure_format format, qdot_document *document,
                          qdot_messages *messages) {
  *document = (qdot_document){0};
  plot_call call = {NULL, fit, format, document, messages};
  return qd_arena_borrow(&call.arena, messages, plot, &call);
}
