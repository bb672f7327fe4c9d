// A small plot in Braille characters, each of which is a cell of 2 by 4 dots.
#include "run.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MARGIN = 13, COLUMNS = 64, TIME_LINES = 7, PLANE_LINES = 16, MAX_GROUPS = 8192 };

typedef struct {
  double x, y;
} point;

// What is kept of consecutive points. Against time, the extremes give the envelope of a fast swing.
typedef struct {
  point first, lowest, highest;
} group;

struct cli_chart {
  const qdot_column *columns;
  int x, y;
  bool is_dotted;
  point low, high; // the corners of all points
  int64_t n_points, group_size;
  int n_groups;
  group groups[MAX_GROUPS];
};

typedef struct {
  const cli_chart *chart;
  int lines;
  unsigned char cells[PLANE_LINES][COLUMNS];
} canvas;

cli_chart *cli_chart_create(cli_context *cli, const qdot_column *columns, int x, int y) {
  cli_chart *chart = cli_alloc(cli, 1, sizeof *chart);
  chart->columns = columns;
  chart->x = x;
  chart->y = y;
  chart->is_dotted = cli_has(cli, "--rows-at");
  chart->low = (point){INFINITY, INFINITY};
  chart->high = (point){-INFINITY, -INFINITY};
  chart->group_size = 1;
  return chart;
}

static group joined(group earlier, group later) {
  if (later.lowest.y < earlier.lowest.y) earlier.lowest = later.lowest;
  if (later.highest.y > earlier.highest.y) earlier.highest = later.highest;
  return earlier;
}

static void join_pairs(cli_chart *chart) {
  chart->n_groups /= 2;
  chart->group_size *= 2;
  for (int i = 0; i < chart->n_groups; i++)
    chart->groups[i] = joined(chart->groups[2 * i], chart->groups[2 * i + 1]);
}

void cli_chart_add(cli_chart *chart, const double *row) {
  point p = {row[chart->x], row[chart->y]};
  chart->low = (point){fmin(chart->low.x, p.x), fmin(chart->low.y, p.y)};
  chart->high = (point){fmax(chart->high.x, p.x), fmax(chart->high.y, p.y)};
  group single = {p, p, p};
  if (chart->n_points++ % chart->group_size != 0) {
    chart->groups[chart->n_groups - 1] = joined(chart->groups[chart->n_groups - 1], single);
    return;
  }
  if (chart->n_groups == MAX_GROUPS) join_pairs(chart);
  chart->groups[chart->n_groups++] = single;
}

// A value that varies by no more than rounding is drawn as a constant, in the middle.
static int dot_index(double value, double low, double high, int n_dots) {
  double half_range = high / 2 - low / 2; // halved, so that it cannot overflow
  if (half_range <= 1e-12 * fabs(high)) return n_dots / 2;
  return (int)lround((value / 2 - low / 2) / half_range * (n_dots - 1));
}

static void draw_line(canvas *page, point from, point to) {
  static const unsigned char bits[4][2] = {{0x40, 0x80}, {0x04, 0x20}, {0x02, 0x10}, {0x01, 0x08}}; // upwards
  point low = page->chart->low, high = page->chart->high;
  int x0 = dot_index(from.x, low.x, high.x, 2 * COLUMNS),
      y0 = dot_index(from.y, low.y, high.y, 4 * page->lines);
  int dx = dot_index(to.x, low.x, high.x, 2 * COLUMNS) - x0,
      dy = dot_index(to.y, low.y, high.y, 4 * page->lines) - y0;
  int steps = abs(dx) > abs(dy) ? abs(dx) : abs(dy);
  for (int i = 0; i <= steps; i++) {
    double share = steps ? (double)i / steps : 0;
    int x = x0 + (int)lround(share * dx), y = y0 + (int)lround(share * dy);
    page->cells[y / 4][x / 2] |= bits[y % 4][x % 2];
  }
}

static bool is_against_time(const cli_chart *chart) {
  return strcmp(chart->columns[chart->x].name, "t") == 0;
}

static void draw(canvas *page) {
  const cli_chart *chart = page->chart;
  bool is_continuous = !chart->is_dotted && (is_against_time(chart) || chart->group_size == 1);
  point pen = chart->groups[0].first;
  for (const group *g = chart->groups; g < chart->groups + chart->n_groups; g++) {
    draw_line(page, is_continuous ? pen : g->first, g->first);
    if (is_continuous) draw_line(page, g->lowest, g->highest);
    pen = g->first;
  }
}

static const char *braille(cli_context *cli, const unsigned char cells[COLUMNS]) {
  char *text = cli_alloc(cli, 3 * COLUMNS + 1, 1), *next = text, *end = text;
  for (int i = 0; i < COLUMNS; i++) {
    if (!cells[i]) {
      *next++ = ' ';
      continue;
    }
    *next++ = (char)0xe2; // U+2800 plus the dots, in UTF-8
    *next++ = (char)(0xa0 | cells[i] >> 6);
    *next++ = (char)(0x80 | (cells[i] & 0x3f));
    end = next;
  }
  *end = '\0';
  return text;
}

// One end of an axis, with digits enough to tell it from the other. What is only rounding shows as 0.
static const char *end_label(cli_context *cli, double end, double other_end) {
  double range = fabs(end - other_end);
  if (fabs(end) <= 1e-9 * range) return "0";
  return cli_format(cli, "%.*g", range > 1e-2 * fabs(end) ? 4 : 7, end);
}

void cli_chart_print(cli_context *cli, const cli_chart *chart) {
  if (chart->n_points == 0) return;
  canvas page = {.chart = chart, .lines = is_against_time(chart) ? TIME_LINES : PLANE_LINES};
  draw(&page);
  const qdot_column *x = &chart->columns[chart->x], *y = &chart->columns[chart->y];

  cli_heading(cli, "%s against %s", cli_title(cli, y->name, y->unit), cli_title(cli, x->name, x->unit));
  const char *labels[PLANE_LINES] = {end_label(cli, chart->low.y, chart->high.y)};
  labels[page.lines - 1] = end_label(cli, chart->high.y, chart->low.y);
  for (int line = page.lines - 1; line >= 0; line--)
    printf("%*s %s%s\n", MARGIN, labels[line] ? labels[line] : "", labels[line] ? "┤" : "│",
           cli_styled(cli, CLI_CYAN, braille(cli, page.cells[line])));
  const char *left = end_label(cli, chart->low.x, chart->high.x),
             *right = end_label(cli, chart->high.x, chart->low.x);
  printf("%*s  %s%*s\n\n", MARGIN, "", left, COLUMNS - (int)strlen(left), right);
}
