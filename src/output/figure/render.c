// Laying a figure out: its panels, axes, legends and title. Lengths are in points.
#include <math.h>
#include <string.h>

#include "output/figure/document.h"
#include "output/figure/panel.h"

static const double page_width = 460, margin = 10, gap = 4, tick_length = 3, bar_width = 10;
static const double small_text = 8, large_text = 9, line_height = 13;
static const qd_colour frame_colour = 0x57606a, grid_colour = 0xe4e7eb;
enum { MOST_PANELS = 64, MOST_KEYS = 12, KEYS_A_ROW = 4 };

typedef struct {
  qd_plot plot;
  qd_keys keys;
  bool shares_x; // with the panel below, which labels it
} framed;

typedef struct {
  qd_arena *arena;
  const qdot_figure *figure;
  qdot_figure_format format;
  qdot_document *document;
  qdot_messages *messages;
  framed *frames;
  const qd_curve_style *styles;
} layout;

static bool same_text(const char *a, const char *b) { return strcmp(a ? a : "", b ? b : "") == 0; }

static bool same_axis(const qdot_axis *a, const qdot_axis *b) {
  return a->log == b->log && same_text(a->label, b->label) && same_text(a->unit, b->unit);
}

static const char *axis_title(qd_arena *arena, const qdot_axis *axis) {
  const char *label = axis->label ? axis->label : "";
  return axis->unit && *axis->unit ? qd_format(arena, "%s [%s]", label, axis->unit) : label;
}

// ---- Scales and places ----

static bool same_keys(const qd_keys *a, const qd_keys *b) {
  if (a->count != b->count) return false;
  for (int k = 0; k < a->count; k++)
    if (!same_text(a->at[k].label, b->at[k].label) || a->at[k].colour != b->at[k].colour) return false;
  return true;
}

// A shared x scale grows on its way down the panels, and is then handed back up.
static void measure(layout *l) {
  const qdot_panel *panels = l->figure->panels;
  int n = l->figure->n_panels;
  for (int p = 0; p < n; p++) {
    framed *f = &l->frames[p];
    f->shares_x = p + 1 < n && same_axis(&panels[p].x, &panels[p + 1].x);
    f->plot = (qd_plot){
        .arena = l->arena, .panel = &panels[p], .y = qd_scale_empty(panels[p].y.log), .styles = l->styles};
    f->plot.x = p > 0 && f[-1].shares_x ? f[-1].plot.x : qd_scale_empty(panels[p].x.log);
    qd_plot_measure(&f->plot);
    f->keys = qd_plot_keys(&f->plot);
  }
  for (int p = n - 1; p >= 0; p--) {
    framed *f = &l->frames[p];
    bool fills_frame = panels[p].heat_map != NULL;
    if (f->shares_x)
      f->plot.x = f[1].plot.x;
    else
      qd_scale_pad(&f->plot.x, fills_frame ? 0 : 0.02);
    qd_scale_pad(&f->plot.y, fills_frame ? 0 : 0.06);
    if (f->keys.count > MOST_KEYS || (p > 0 && same_keys(&f->keys, &f[-1].keys))) f->keys.count = 0;
  }
}

static int legend_rows(const framed *f) { return (f->keys.count + KEYS_A_ROW - 1) / KEYS_A_ROW; }

// Returns the page's height.
static double stack(layout *l) {
  int n = l->figure->n_panels;
  double height = fmax(95, 270 / sqrt(n) - 15);
  double y = margin + (l->figure->title ? 1.5 * line_height : 0);
  for (int p = 0; p < n; p++) {
    framed *f = &l->frames[p];
    f->plot.box.top = y + legend_rows(f) * line_height;
    f->plot.box.bottom = f->plot.box.top + height;
    y = f->plot.box.bottom + margin + (f->shares_x ? 0 : 2 * line_height);
  }
  return y;
}

static qd_ticks upright_ticks(const qd_plot *plot, const qd_scale *scale) {
  return qd_scale_ticks(plot->arena, scale, (int)fmax(6, (plot->box.bottom - plot->box.top) / 28));
}

static double widest_label(const qd_plot *plot, const qd_ticks *ticks) {
  double widest = 0;
  for (int i = 0; i < ticks->count; i++)
    if (ticks->at[i].label)
      widest = fmax(widest, qd_canvas_text_width(plot->canvas, ticks->at[i].label, small_text));
  return widest;
}

// The room that an upright axis's ticks, numbers and title take.
static double axis_width(const qd_plot *plot, const qd_scale *scale) {
  qd_ticks ticks = upright_ticks(plot, scale);
  return tick_length + widest_label(plot, &ticks) + 2 * gap + line_height;
}

static void align(layout *l, qd_canvas *canvas) {
  double left = 0;
  double right = margin;
  for (int p = 0; p < l->figure->n_panels; p++) {
    qd_plot *plot = &l->frames[p].plot;
    plot->canvas = canvas;
    left = fmax(left, axis_width(plot, &plot->y));
    if (plot->panel->heat_map) right = fmax(right, margin + bar_width + axis_width(plot, &plot->colour));
  }
  for (int p = 0; p < l->figure->n_panels; p++) {
    l->frames[p].plot.box.left = margin + left;
    l->frames[p].plot.box.right = page_width - margin - right;
  }
}

// ---- Drawing ----

static void draw_rule(qd_canvas *canvas, qd_box ends, qd_colour colour) {
  qd_canvas_move(canvas, ends.left, ends.top);
  qd_canvas_line(canvas, ends.right, ends.bottom);
  qd_canvas_stroke(canvas, colour, 0.5);
}

// Text that is too long for its room is set smaller.
static void draw_fitted(qd_canvas *canvas, double x, double y, const char *text, qd_lettering lettering,
                        double room) {
  double width = qd_canvas_text_width(canvas, text, lettering.size);
  if (width > room) lettering.size *= room / width;
  qd_canvas_text(canvas, x, y, text, lettering);
}

static void draw_x_axis(const framed *f) {
  const qd_plot *plot = &f->plot;
  qd_box box = plot->box;
  double width = box.right - box.left;
  qd_ticks ticks = qd_scale_ticks(plot->arena, &plot->x, 10);
  int most = (int)(width / (widest_label(plot, &ticks) + 3 * gap));
  if (most < 10) ticks = qd_scale_ticks(plot->arena, &plot->x, most > 2 ? most : 2);

  for (int i = 0; i < ticks.count; i++) {
    const char *label = ticks.at[i].label;
    double x = box.left + ticks.at[i].fraction * width;
    double end = box.bottom + (label ? tick_length : tick_length / 2);
    draw_rule(plot->canvas, (qd_box){x, box.top, x, box.bottom}, grid_colour);
    draw_rule(plot->canvas, (qd_box){x, box.bottom, x, end}, frame_colour);
    if (label && !f->shares_x)
      qd_canvas_text(plot->canvas, x, end + line_height / 2, label, (qd_lettering){small_text, 0.5, false});
  }
  if (f->shares_x) return;
  draw_fitted(plot->canvas, box.left + width / 2, box.bottom + 1.8 * line_height,
              axis_title(plot->arena, &plot->panel->x), (qd_lettering){large_text, 0.5, false}, width);
}

// An upright axis at x. `side` is -1 to label it on its left, and 1 on its right.
static void draw_upright_axis(const qd_plot *plot, const qd_scale *scale, const qdot_axis *axis, double x,
                              double side) {
  double height = plot->box.bottom - plot->box.top;
  qd_ticks ticks = upright_ticks(plot, scale);
  for (int i = 0; i < ticks.count; i++) {
    const char *label = ticks.at[i].label;
    double y = plot->box.bottom - ticks.at[i].fraction * height;
    double end = x + side * (label ? tick_length : tick_length / 2);
    draw_rule(plot->canvas, (qd_box){x, y, end, y}, frame_colour);
    if (!label) continue;
    if (side < 0) draw_rule(plot->canvas, (qd_box){x, y, plot->box.right, y}, grid_colour);
    qd_canvas_text(plot->canvas, end + side * gap / 2, y, label, (qd_lettering){small_text, side < 0, false});
  }
  double edge = side < 0 ? margin : page_width - margin;
  draw_fitted(plot->canvas, edge - side * line_height / 2, plot->box.top + height / 2,
              axis_title(plot->arena, axis), (qd_lettering){large_text, 0.5, true}, height + margin);
}

static void draw_legend(const framed *f) {
  const double sample_width = 14;
  const qd_plot *plot = &f->plot;
  int per_row = f->keys.count < KEYS_A_ROW ? f->keys.count : KEYS_A_ROW;
  double x = 0;
  for (int k = 0; k < f->keys.count; k++) {
    const qd_legend_entry *key = &f->keys.at[k];
    int rows_below = legend_rows(f) - 1 - k / per_row;
    double y = plot->box.top - (rows_below + 0.6) * line_height;
    double room = (plot->box.right - plot->box.left) / per_row - sample_width - 3 * gap;
    if (k % per_row == 0) x = plot->box.left;
    qd_key_draw(plot->canvas, key, (qd_box){x, y - gap, x + sample_width, y + gap});
    x += sample_width + gap;
    draw_fitted(plot->canvas, x, y, key->label, (qd_lettering){small_text, 0, false}, room);
    x += fmin(room, qd_canvas_text_width(plot->canvas, key->label, small_text)) + 2 * gap;
  }
}

static void draw_panel(const framed *f) {
  const qd_plot *plot = &f->plot;
  draw_x_axis(f);
  draw_upright_axis(plot, &plot->y, &plot->panel->y, plot->box.left, -1);
  if (plot->panel->heat_map) {
    qd_box bar = plot->box;
    bar.left = bar.right + margin;
    bar.right = bar.left + bar_width;
    qd_heat_map_draw(plot);
    qd_heat_map_draw_bar(plot->canvas, bar);
    draw_upright_axis(plot, &plot->colour, &plot->panel->heat_map->colour, bar.right, 1);
  }
  qd_plot_draw_marks(plot);
  qd_plot_draw_curves(plot);
  qd_canvas_rectangle(plot->canvas, plot->box);
  qd_canvas_stroke(plot->canvas, frame_colour, 0.6);
  draw_legend(f);
}

static qdot_status render(void *context) {
  layout *l = context;
  l->frames = QD_NEW(l->arena, framed, l->figure->n_panels);
  measure(l);
  qd_canvas *canvas = qd_canvas_create(l->arena, l->format, page_width, stack(l), l->messages);
  if (!canvas) return QDOT_BAD_MODEL;
  align(l, canvas);
  if (l->figure->title)
    draw_fitted(canvas, page_width / 2, margin + line_height / 2, l->figure->title,
                (qd_lettering){11, 0.5, false}, page_width - 2 * margin);
  for (int p = 0; p < l->figure->n_panels; p++) draw_panel(&l->frames[p]);
  const qd_text *file = qd_canvas_finish(canvas, l->messages);
  if (!file) return QDOT_BAD_MODEL;
  qd_document_set(l->document, file);
  return QDOT_OK;
}

qdot_status qdot_figure_render(const qdot_figure *figure, qdot_figure_format format, qdot_document *document,
                               qdot_messages *messages) {
  return qd_figure_render_styled(figure, NULL, format, document, messages);
}

qdot_status qd_figure_render_styled(const qdot_figure *figure, const qd_curve_style *styles,
                                    qdot_figure_format format, qdot_document *document,
                                    qdot_messages *messages) {
  *document = (qdot_document){0};
  if (figure->n_panels < 1 || figure->n_panels > MOST_PANELS) {
    qd_error(messages, QD_NOWHERE, "a figure has from 1 to %d panels, not %d", MOST_PANELS, figure->n_panels);
    return QDOT_BAD_ARGUMENT;
  }
  layout l = {NULL, figure, format, document, messages, NULL, styles};
  return qd_arena_borrow(&l.arena, messages, render, &l);
}
