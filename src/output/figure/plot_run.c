// The figure of a run.
#include <math.h>
#include <string.h>

#include "core/base/text.h"
#include "output/figure/recording.h"
#include "output/figure/rubbing.h"
#include "output/figure/section_plot.h"
#include "output/figure/subject.h"
#include "runtime/simulate/compile.h"
#include "studies/run/session.h"

enum {
  MOST_NUMBERS = 4000000, // in the recording
  MOST_FRAMES = 100000,
  MOST_PANELS = 6, // more quantities than this share a panel for each unit
  MOST_VARIANTS = 32,
  MOST_SHADED = 3,   // frictions
  MOST_MARKED = 100, // events; more would hide the curves
};

typedef struct {
  qd_arena *arena;
  const qdot_model *loaded;
  const qdot_plot_options *options;
  qdot_messages *messages;

  double skip;
  qd_subject subject;
  qd_recording recording;
  qd_rubbings shaded;
  int first_stuck; // the column of the first of those
  QD_LIST(qdot_mark) marks;
  QD_LIST(qdot_panel) panels;
} plotter;

static const qd_column *column_at(const plotter *p, int column) {
  return &p->subject.model->columns.at[column];
}

// ---- Marks ----

static void shade_stuck(plotter *p, int index) {
  const qd_rubbing *rubbing = &p->shaded.at[index];
  bool has_name = *rubbing->part->name || rubbing->is_pair;
  const char *label = has_name ? qd_format(p->arena, "%s stuck", rubbing->label) : "stuck";
  qdot_curve stuck = qd_history_curve(p->arena, &p->recording, p->first_stuck + index);
  size_t first = 0;
  for (size_t i = 0; i < stuck.count; i++) {
    if (stuck.y[i] == 0) first = i + 1;
    bool ends = i + 1 == stuck.count || stuck.y[i + 1] == 0;
    if (ends && first < i && stuck.x[i] > p->skip)
      QD_PUSH(p->arena, p->marks, (qdot_mark){label, fmax(stuck.x[first], p->skip), stuck.x[i]});
  }
}

static void mark_events(plotter *p) {
  for (int e = 0; e < p->recording.events.count; e++) {
    qdot_event event = p->recording.events.at[e].first;
    bool shown_by_shading = event.kind == QDOT_STICK || event.kind == QDOT_SLIP;
    const char *label = event.kind == QDOT_EVENT ? event.part : qdot_event_kind_name(event.kind);
    if (!shown_by_shading && event.t >= p->skip)
      QD_PUSH(p->arena, p->marks, (qdot_mark){label, event.t, event.t});
  }
}

// ---- Panels ----

static qdot_curve from_skip(const plotter *p, qdot_curve curve, const double *times) {
  size_t first = 0;
  while (first + 1 < curve.count && times[first] < p->skip) first++;
  return (qdot_curve){
      .x = curve.x + first, .y = curve.y + first, .count = curve.count - first, .points = curve.points};
}

static qdot_curve curve_of(plotter *p, int x, int y) {
  if (column_at(p, x)->value == column_at(p, 0)->value && column_at(p, x)->factor == 1) {
    qdot_curve curve = qd_history_curve(p->arena, &p->recording, y);
    return from_skip(p, curve, curve.x);
  }
  const qd_history *histories = p->recording.histories;
  qdot_curve curve = {.x = histories[x].values.at,
                      .y = histories[y].values.at,
                      .count = (size_t)p->recording.times.count,
                      .points = !p->recording.resolved};
  return from_skip(p, curve, p->recording.times.at);
}

static void add_panel(plotter *p, int x, const int *ys, int n, const char *y_name) {
  qdot_curve *curves = QD_NEW(p->arena, qdot_curve, n);
  for (int i = 0; i < n; i++) {
    curves[i] = curve_of(p, x, ys[i]);
    if (n > 1) curves[i].label = column_at(p, ys[i])->name;
  }
  bool against_time = strcmp(column_at(p, x)->name, "t") == 0 && column_at(p, x)->factor == 1;
  qdot_panel panel = {
      .x = {column_at(p, x)->name, column_at(p, x)->unit, false},
      .y = {y_name, column_at(p, ys[0])->unit, false},
      .curves = curves,
      .n_curves = n,
      .marks = p->marks.at,
      .n_marks = against_time ? p->marks.count : 0,
  };
  QD_PUSH(p->arena, p->panels, panel);
}

static void add_asked_panels(plotter *p) {
  for (int i = 0; i < p->subject.options.n_plots; i++) {
    const qd_plot_pair *pair = &p->subject.pairs[i];
    int ys[3] = {pair->first_y, pair->first_y + 1, pair->first_y + 2};
    add_panel(p, pair->x, ys, pair->n_y, pair->y_name);
  }
}

// Outputs are kept apart from the variables.
static void add_panels_by_unit(plotter *p, const qd_ints *columns) {
  const qd_model *model = p->subject.model;
  int first_output = qd_trajectory_column(model, QD_STATE, qd_model_n_written_states(model));
  bool *drawn = QD_NEW(p->arena, bool, columns->count);
  for (int i = 0; i < columns->count; i++) {
    if (drawn[i]) continue;
    const qd_column *first = column_at(p, columns->at[i]);
    qd_ints group = {0};
    for (int j = i; j < columns->count; j++) {
      bool is_alike = (columns->at[j] < first_output) == (columns->at[i] < first_output);
      if (!is_alike || strcmp(column_at(p, columns->at[j])->unit, first->unit) != 0) continue;
      QD_PUSH(p->arena, group, columns->at[j]);
      drawn[j] = true;
    }
    const char *last = column_at(p, group.at[group.count - 1])->name;
    const char *name = group.count > 1 ? qd_format(p->arena, "%s … %s", first->name, last) : first->name;
    add_panel(p, 0, group.at, group.count, name);
  }
}

// Velocities are drawn while there is room for them.
static void add_usual_panels(plotter *p) {
  bool with_velocities = p->subject.n_trajectory - 1 <= MOST_PANELS - 2;
  qd_ints columns = {0};
  for (int c = 1; c < p->subject.n_trajectory; c++) {
    if (with_velocities || !column_at(p, c)->is_velocity) QD_PUSH(p->arena, columns, c);
  }
  if (columns.count > MOST_PANELS) {
    add_panels_by_unit(p, &columns);
    return;
  }
  for (int i = 0; i < columns.count; i++)
    add_panel(p, 0, &columns.at[i], 1, column_at(p, columns.at[i])->name);
}

static qdot_status lay_out(plotter *p) {
  for (int i = 0; i < p->shaded.count; i++) shade_stuck(p, i);
  if (p->recording.events.count <= MOST_MARKED) mark_events(p);
  if (p->subject.options.n_plots > 0)
    add_asked_panels(p);
  else
    add_usual_panels(p);
  if (p->panels.count == 0) {
    qd_error(p->messages, QD_NOWHERE,
             "there is nothing to draw: the model has no coordinate, state or output");
    return QDOT_BAD_MODEL;
  }
  return QDOT_OK;
}

// A run that fails leaves panels too, as far as it got.
static qdot_status record(plotter *p) {
  qdot_status status = qd_subject_build(p->arena, p->loaded, p->options, NULL, 0, &p->subject, p->messages);
  if (status == QDOT_OK)
    status = qd_skipped_time(p->loaded, p->subject.options.duration, &p->skip, p->messages);
  if (status != QDOT_OK) return status;
  qd_model *model = p->subject.model;
  qd_equations *equations = qd_equations_form(model, p->messages);
  if (!equations) return QDOT_BAD_MODEL;
  p->shaded = qd_list_rubbings(model, MOST_SHADED + 1);
  if (p->shaded.count > MOST_SHADED) p->shaded.count = 0;
  p->first_stuck = model->columns.count;
  for (int i = 0; i < p->shaded.count; i++) qd_add_column(model, "stuck", p->shaded.at[i].stuck);
  const qdot_program *program = qd_program_compile(equations, false, p->messages);
  if (!program) return QDOT_BAD_MODEL;

  int frames = MOST_NUMBERS / model->columns.count;
  if (frames > MOST_FRAMES) frames = MOST_FRAMES;
  qdot_status run = qd_record(p->arena, program, &p->subject.options, frames, &p->recording, p->messages);
  if (!qd_worth_drawing(&p->recording, run)) return run;
  status = lay_out(p);
  return status == QDOT_OK ? run : status;
}

// ---- The figure ----

typedef struct {
  qd_arena *arena;
  const qdot_model *const *models;
  const char *const *labels; // NULL for a single run
  int count;
  const qdot_plot_options *options;
  qdot_figure_format format;
  qdot_document *document;
  qdot_messages *messages;
} figure_job;

// A panel with the curves of every variant. Their marks would hide one another.
static qdot_panel overlay(const figure_job *job, const plotter *variants, int index) {
  qdot_panel panel = variants->panels.at[index];
  QD_LIST(qdot_curve) curves = {0};
  for (int v = 0; v < job->count; v++) {
    const qdot_panel *own = &variants[v].panels.at[index];
    for (int i = 0; i < own->n_curves; i++) {
      qdot_curve curve = own->curves[i];
      curve.label =
          curve.label ? qd_format(job->arena, "%s, %s", curve.label, job->labels[v]) : job->labels[v];
      QD_PUSH(job->arena, curves, curve);
    }
  }
  return (qdot_panel){panel.x, panel.y, curves.at, .n_curves = curves.count};
}

static qdot_status plot(void *context) {
  const figure_job *job = context;
  if (job->count == 1 && qd_model_timing(job->models[0]).rows_at)
    return qd_plot_section(job->arena, job->models[0], job->options, job->format, job->document,
                           job->messages);
  plotter *variants = QD_NEW(job->arena, plotter, job->count);
  qdot_status outcome = QDOT_OK;
  for (int v = 0; v < job->count; v++) {
    variants[v] = (plotter){job->arena, job->models[v], job->options, .messages = job->messages};
    qdot_status status = record(&variants[v]);
    if (variants[v].panels.count == 0) return status;
    if (status != QDOT_OK) outcome = status;
    if (variants[v].panels.count == variants->panels.count) continue;
    qd_error(job->messages, QD_NOWHERE,
             "the variants have different columns; choose what to draw with --plot X,Y");
    return QDOT_BAD_ARGUMENT;
  }
  for (int i = 0; i < variants->panels.count && job->labels; i++)
    variants->panels.at[i] = overlay(job, variants, i);
  qdot_figure figure = {.panels = variants->panels.at, .n_panels = variants->panels.count};
  qdot_status status = qdot_figure_render(&figure, job->format, job->document, job->messages);
  return status == QDOT_OK ? outcome : status;
}

qdot_status qdot_plot_variants(const qdot_model *const *models, const char *const *labels, int count,
                               const qdot_plot_options *options, qdot_figure_format format,
                               qdot_document *document, qdot_messages *messages) {
  *document = (qdot_document){0};
  if (count < 1 || count > MOST_VARIANTS) {
    qd_error(messages, QD_NOWHERE, "a figure takes from 1 to %d variants, not %d", MOST_VARIANTS, count);
    return QDOT_BAD_ARGUMENT;
  }
  figure_job job = {NULL, models, labels, count, options, format, document, messages};
  return qd_arena_borrow(&job.arena, messages, plot, &job);
}

qdot_status qdot_plot_run(const qdot_model *model, const qdot_plot_options *options,
                          qdot_figure_format format, qdot_document *document, qdot_messages *messages) {
  return qdot_plot_variants(&model, NULL, 1, options, format, document, messages);
}
