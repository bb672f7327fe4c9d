// A sweep's figure, with a panel for each expression: a curve or a family of curves, a heat map, a histogram
// of random samples, or dots.
#include "sweep.h"

#include <math.h>

enum { MOST_CURVES = 8, MOST_BINS = 60 };

typedef struct {
  cli_context *cli;
  const qdot_sweep_info *info;
  const double *table;
} drawing;

static const double *column_of(const drawing *d, int column) { return d->table + column * d->info->n_runs; }

// A list that goes by equal ratios, as one from :log does.
static bool is_geometric(const qdot_variation *v) {
  bool is_so = v->kind == QDOT_VARY_LIST && v->count > 2 && v->values[0] > 0 && v->values[1] > 0;
  for (int64_t i = 2; is_so && i < v->count; i++)
    is_so = fabs(v->values[i] / v->values[i - 1] * v->values[0] / v->values[1] - 1) < 1e-9;
  return is_so;
}

// Only values that rise or fall all the way are joined by a line.
static bool is_in_order(const qdot_variation *v) {
  bool is_so = v->kind == QDOT_VARY_GRID || v->kind == QDOT_VARY_LIST;
  for (int64_t i = 2; is_so && v->kind == QDOT_VARY_LIST && i < v->count; i++)
    is_so = (v->values[i] > v->values[i - 1]) == (v->values[1] > v->values[0]);
  return is_so;
}

static qdot_axis axis_of(const drawing *d, int column) {
  return (qdot_axis){d->info->columns[column].name, d->info->columns[column].unit,
                     column < d->info->n_varied && is_geometric(&d->info->variations[column])};
}

static qdot_panel one_curve(const drawing *d, qdot_axis x, qdot_axis y, qdot_curve curve) {
  qdot_curve *curves = cli_alloc(d->cli, 1, sizeof *curves);
  *curves = curve;
  return (qdot_panel){.x = x, .y = y, .curves = curves, .n_curves = 1};
}

static qdot_panel against(const drawing *d, int input, int column, bool points) {
  qdot_curve curve = {.x = column_of(d, input),
                      .y = column_of(d, column),
                      .count = (size_t)d->info->n_runs,
                      .points = points};
  return one_curve(d, axis_of(d, input), axis_of(d, column), curve);
}

// A curve along the second input for each value of the first.
static qdot_panel family(const drawing *d, int column) {
  int n_curves = (int)d->info->variations[0].count;
  size_t length = (size_t)d->info->variations[1].count;
  qdot_curve *curves = cli_alloc(d->cli, n_curves, sizeof *curves);
  const qdot_column *first = &d->info->columns[0];
  for (int i = 0; i < n_curves; i++) {
    const char *value = cli_amount(d->cli, column_of(d, 0)[i * length], first->unit);
    curves[i] = (qdot_curve){.label = cli_format(d->cli, "%s = %s", first->name, value),
                             .x = column_of(d, 1),
                             .y = column_of(d, column) + i * length,
                             .count = length,
                             .points = !is_in_order(&d->info->variations[1])};
  }
  return (qdot_panel){.x = axis_of(d, 1), .y = axis_of(d, column), .curves = curves, .n_curves = n_curves};
}

static qdot_panel heat_map(const drawing *d, int column) {
  qdot_heat_map *map = cli_alloc(d->cli, 1, sizeof *map);
  *map = (qdot_heat_map){.colour = axis_of(d, column),
                         .n_x = (int)d->info->variations[0].count,
                         .n_y = (int)d->info->variations[1].count,
                         .y = column_of(d, 1),
                         .values = column_of(d, column)};
  double *x = cli_alloc(d->cli, map->n_x, sizeof *x);
  for (int i = 0; i < map->n_x; i++) x[i] = column_of(d, 0)[i * map->n_y];
  map->x = x;
  return (qdot_panel){.x = axis_of(d, 0), .y = axis_of(d, 1), .heat_map = map};
}

static qdot_panel histogram(const drawing *d, int column) {
  const double *values = column_of(d, column);
  double low = NAN;
  double high = NAN;
  for (int64_t run = 0; run < d->info->n_runs; run++) {
    low = fmin(low, values[run]);
    high = fmax(high, values[run]);
  }
  int n_bins = (int)fmin(ceil(sqrt((double)d->info->n_runs)), MOST_BINS);
  double width = (high - low) / n_bins;
  // The outline has two corners on each edge between bins: points 2k + 1 and 2k + 2 are the top of bin k.
  size_t count = 2 * (size_t)n_bins + 2;
  double *x = cli_alloc(d->cli, count, sizeof *x);
  double *y = cli_alloc(d->cli, count, sizeof *y);
  for (int edge = 0; edge <= n_bins; edge++) x[2 * edge] = x[2 * edge + 1] = low + edge * width;
  for (int64_t run = 0; run < d->info->n_runs; run++) {
    if (isnan(values[run])) continue;
    int bin = (int)fmin((values[run] - low) / width, n_bins - 1);
    y[2 * bin + 2] = ++y[2 * bin + 1];
  }
  return one_curve(d, axis_of(d, column), (qdot_axis){.label = "runs"},
                   (qdot_curve){.x = x, .y = y, .count = count});
}

static qdot_panel panel_of(const drawing *d, int column) {
  const qdot_sweep_info *info = d->info;
  int n_axes = 0;
  int last_ordered = -1;
  for (int i = 0; i < info->n_varied; i++) {
    qdot_variation_kind kind = info->variations[i].kind;
    bool is_axis = kind == QDOT_VARY_GRID || kind == QDOT_VARY_LIST;
    n_axes += is_axis;
    if (is_axis || (kind == QDOT_VARY_CASES && last_ordered < 0)) last_ordered = i;
  }
  if (last_ordered < 0) return histogram(d, column);
  if (info->n_varied == 2 && n_axes == 2)
    return info->variations[0].count <= MOST_CURVES ? family(d, column) : heat_map(d, column);
  return against(d, last_ordered, column, info->n_varied > 1 || !is_in_order(&info->variations[0]));
}

qdot_status cli_sweep_draw(cli_context *cli, const qdot_sweep_info *info, const double *table, bool by_marks,
                           qdot_figure_format format, qdot_document *document) {
  drawing d = {cli, info, table};
  int n_panels = info->n_columns - info->n_varied;
  qdot_panel *panels = cli_alloc(cli, n_panels, sizeof *panels);
  for (int i = 0; i < n_panels; i++)
    panels[i] = by_marks ? against(&d, info->n_varied - 1, info->n_varied + i, true)
                         : panel_of(&d, info->n_varied + i);
  return qdot_figure_render(&(qdot_figure){.panels = panels, .n_panels = n_panels}, format, document,
                            cli->messages);
}
