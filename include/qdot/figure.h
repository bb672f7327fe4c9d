// Figures for papers, as SVG, PNG or PDF. They are drawn with cairo, which is loaded on first use.
#ifndef QDOT_FIGURE_H
#define QDOT_FIGURE_H

#include "qdot.h"

#ifdef __cplusplus
extern "C" {
#endif

// The contents of a file. A zero byte follows the last one.
typedef struct {
  char *bytes;
  size_t length;
} qdot_document;

// Frees the bytes, and leaves the document empty.
QDOT_API void qdot_document_free(qdot_document *document);

typedef enum { QDOT_SVG, QDOT_PNG, QDOT_PDF } qdot_figure_format;

// The format that a path's ending names, in any letter case. False if it names none.
QDOT_API bool qdot_figure_format_of(const char *path, qdot_figure_format *format);

// ---- Figures of any numbers ----

// Any text of a figure may be NULL. A value that is not finite, or not positive on a logarithmic axis,
// leaves a gap.
typedef struct {
  const char *label, *unit; // shown as "label [unit]"
  bool log;
} qdot_axis;

typedef struct {
  const char *label; // for the legend
  const double *x, *y;
  size_t count;
  bool points; // dots, not a line
} qdot_curve;

// A shaded stretch of the x axis or, if its ends are equal, a vertical line. The legend has each label once.
typedef struct {
  const char *label;
  double from, to;
} qdot_mark;

typedef struct {
  qdot_axis colour;
  int n_x, n_y;
  const double *x, *y;  // the cells' centres, rising or falling
  const double *values; // [n_x][n_y]
} qdot_heat_map;

typedef struct {
  qdot_axis x, y;
  const qdot_curve *curves;
  int n_curves;
  const qdot_mark *marks;
  int n_marks;
  const qdot_heat_map *heat_map; // or NULL
} qdot_panel;

// Panels are stacked. Neighbours whose x axes have the same label and unit share that axis.
typedef struct {
  const char *title;
  const qdot_panel *panels;
  int n_panels;
} qdot_figure;

QDOT_API qdot_status qdot_figure_render(const qdot_figure *figure, qdot_figure_format format,
                                        qdot_document *document, qdot_messages *messages);

// ---- The figure of a run ----

typedef struct {
  double duration;  // 0 for the model's
  double tolerance; // 0 for the default
  // Each is "X,Y": two expressions, either with "-> UNIT". With none, the coordinates, states and outputs
  // are drawn against time.
  const char *const *plots;
  int n_plots;
  qdot_progress progress;
} qdot_plot_options;

// Runs a model and draws it, with stuck periods shaded and events marked. With QDOT_NO_SOLUTION the
// document, unless it is empty, shows the run as far as it got.
QDOT_API qdot_status qdot_plot_run(const qdot_model *model, const qdot_plot_options *options,
                                   qdot_figure_format format, qdot_document *document,
                                   qdot_messages *messages);

#ifdef __cplusplus
}
#endif

#endif
