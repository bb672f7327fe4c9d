// Branches of orbits and of equilibria, with their stable parts solid, their unstable parts dashed and their
// special points marked; and one period of an orbit.
#include "output/figure/panel.h"

#include <math.h>
#include <string.h>

enum { MOST_PANELS = 8, N_KINDS = QDOT_EVENTS + 1, N_CURVES = 2 + N_KINDS };

typedef struct {
  double value;
  const double *heights; // one for each panel
  bool is_stable, is_special, ends;
} branch_point;

typedef struct {
  qd_arena *arena;
  const void *source;
  qdot_figure_format format;
  qdot_document *document;
  qdot_messages *messages;

  qdot_axis x, y[MOST_PANELS];
  int n_panels;
  QD_LIST(branch_point) points;
  QD_LIST(qdot_special) special; // whose `point` counts through all branches
} drawing;

typedef struct {
  QD_LIST(double) x, y;
} trace;

static void add_point(const drawing *d, trace *to, int index, int panel) {
  QD_PUSH(d->arena, to->x, index < 0 ? NAN : d->points.at[index].value);
  QD_PUSH(d->arena, to->y, index < 0 ? NAN : d->points.at[index].heights[panel]);
}

// A special point belongs to both of its sides.
static void trace_lines(const drawing *d, int panel, trace lines[2]) {
  for (int k = 0, last = -1; k + 1 < d->points.count; k++) {
    const branch_point *from = &d->points.at[k], *to = from + 1;
    int line = !(from->is_special ? to : from)->is_stable;
    if (from->ends || line != last) last = -1;
    if (from->ends) continue;
    if (last < 0) add_point(d, &lines[line], -1, panel);
    if (last < 0) add_point(d, &lines[line], k, panel);
    add_point(d, &lines[last = line], k + 1, panel);
  }
}

static qdot_status draw(drawing *d) {
  static const qd_curve_style styles[N_CURVES] = {
      {0, false, QD_DOT},      {0, true, QD_DOT},      {1, false, QD_CIRCLE},  {2, false, QD_SQUARE},
      {3, false, QD_TRIANGLE}, {4, false, QD_DIAMOND}, {4, false, QD_DIAMOND}, {6, false, QD_CROSS}};
  qdot_panel panels[MOST_PANELS];
  for (int p = 0; p < d->n_panels; p++) {
    trace traces[N_CURVES] = {0};
    trace_lines(d, p, traces);
    for (int k = 0; k < d->special.count; k++)
      add_point(d, &traces[2 + d->special.at[k].kind], d->special.at[k].point, p);
    qdot_curve *curves = QD_NEW(d->arena, qdot_curve, N_CURVES);
    for (int c = 0; c < N_CURVES; c++) {
      const char *label = c == 0   ? "stable"
                          : c == 1 ? "unstable"
                                   : qdot_special_kind_name((qdot_special_kind)(c - 2));
      curves[c] = (qdot_curve){traces[c].x.count > 0 && p == 0 ? label : NULL, traces[c].x.at, traces[c].y.at,
                               (size_t)traces[c].x.count, c >= 2};
    }
    panels[p] = (qdot_panel){d->x, d->y[p], curves, .n_curves = N_CURVES};
  }
  return qd_figure_render_styled(&(qdot_figure){NULL, panels, d->n_panels}, styles, d->format, d->document,
                                 d->messages);
}

// ---- Orbits ----

static qdot_axis axis_of(const qdot_column *column) { return (qdot_axis){column->name, column->unit, false}; }

static qdot_curve sampled(const drawing *d, const qdot_periodic *p, int x, int y) {
  double *values = QD_NEW(d->arena, double, 2 * p->n_samples);
  for (int k = 0; k < p->n_samples; k++) {
    values[k] = p->samples[k * p->n_sample_columns + x];
    values[p->n_samples + k] = p->samples[k * p->n_sample_columns + y];
  }
  return (qdot_curve){NULL, values, values + p->n_samples, (size_t)p->n_samples, false};
}

// The first coordinates against the time, and then the first in its phase plane.
static qdot_status draw_period(const drawing *d, const qdot_periodic *p) {
  enum { MOST_COORDINATES = 4 };
  if (p->n_samples == 0) {
    qd_error(d->messages, QD_NOWHERE, "an orbit needs samples to be drawn");
    return QDOT_BAD_ARGUMENT;
  }
  qdot_panel panels[MOST_COORDINATES + 1];
  qdot_curve curves[MOST_COORDINATES + 1];
  int count = 0;
  for (int c = 1; c <= p->variables.count && count < MOST_COORDINATES; c++) {
    if (strchr(p->sample_columns[c].name, '\'')) continue;
    curves[count] = sampled(d, p, 0, c);
    panels[count] = (qdot_panel){axis_of(p->sample_columns), axis_of(p->sample_columns + c), &curves[count],
                                 .n_curves = 1};
    count++;
  }
  if (p->variables.count > 1) {
    curves[count] = sampled(d, p, 1, 2);
    panels[count] = (qdot_panel){axis_of(p->sample_columns + 1), axis_of(p->sample_columns + 2),
                                 &curves[count], .n_curves = 1};
    count++;
  }
  qd_curve_style style = {0, !p->orbit->stable, QD_DOT};
  return qd_figure_render_styled(&(qdot_figure){NULL, panels, count}, &style, d->format, d->document,
                                 d->messages);
}

static qdot_status draw_orbits(void *context) {
  drawing *d = context;
  const qdot_periodic *p = d->source;
  if (!p->parameter) return draw_period(d, p);
  d->x = (qdot_axis){p->parameter, p->unit, false};
  for (; d->n_panels < p->n_columns && d->n_panels < MOST_PANELS; d->n_panels++)
    d->y[d->n_panels] = axis_of(&p->columns[d->n_panels]);
  if (p->n_columns == 0) d->y[d->n_panels++].label = "period";
  for (int k = 0; k < p->n_points; k++) {
    const qdot_orbit *orbit = p->points[k];
    QD_PUSH(d->arena, d->points,
            (branch_point){orbit->value, p->n_columns > 0 ? orbit->values : &orbit->period, orbit->stable,
                           orbit->special, false});
  }
  for (int k = 0; k < p->n_special; k++) QD_PUSH(d->arena, d->special, p->special[k]);
  return draw(d);
}

// ---- Equilibria ----

static qdot_status draw_equilibria(void *context) {
  drawing *d = context;
  const qdot_branches *all = d->source;
  const qdot_variables *shown = all->coordinates.count > 0 ? &all->coordinates : &all->states;
  d->x = (qdot_axis){all->parameter, all->unit, false};
  for (; d->n_panels < shown->count && d->n_panels < MOST_PANELS; d->n_panels++)
    d->y[d->n_panels] = (qdot_axis){shown->names[d->n_panels], shown->units[d->n_panels], false};
  for (int b = 0; b < all->count; b++) {
    for (int k = 0; k < all->n_special; k++)
      if (all->special[k].branch == b)
        QD_PUSH(d->arena, d->special,
                (qdot_special){all->special[k].kind, .point = d->points.count + all->special[k].point});
    for (int k = 0; k < all->at[b].n_points; k++) {
      const qdot_branch_point *point = &all->at[b].points[k];
      QD_PUSH(d->arena, d->points,
              (branch_point){point->value, shown == &all->states ? point->state_values : point->position,
                             point->stability != QDOT_UNSTABLE, point->special,
                             k + 1 == all->at[b].n_points});
    }
  }
  return draw(d);
}

static qdot_status plot(drawing d, qdot_status (*work)(void *)) {
  *d.document = (qdot_document){0};
  return qd_arena_borrow(&d.arena, d.messages, work, &d);
}

qdot_status qdot_periodic_plot(const qdot_periodic *periodic, qdot_figure_format format,
                               qdot_document *document, qdot_messages *messages) {
  return plot((drawing){NULL, periodic, format, document, .messages = messages}, draw_orbits);
}

qdot_status qdot_branches_plot(const qdot_branches *branches, qdot_figure_format format,
                               qdot_document *document, qdot_messages *messages) {
  return plot((drawing){NULL, branches, format, document, .messages = messages}, draw_equilibria);
}
