// bench-plot: reads lines of LINKS, WHOLE SECONDS, SOLVE SECONDS and TOOL, parted by spaces and grouped by
// tool, and prints the chains' figure as SVG.
#include "qdot.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_POINTS = 256, LINE_SIZE = 128 };

int main(void) {
  static char lines[MOST_POINTS][LINE_SIZE];
  static double links[MOST_POINTS], whole[MOST_POINTS], solve[MOST_POINTS];
  static qdot_curve whole_curves[MOST_POINTS], solve_curves[MOST_POINTS];
  int n = 0;
  for (int i = 0; i < MOST_POINTS && fgets(lines[i], LINE_SIZE, stdin); i++) {
    char *rest = lines[i];
    links[i] = strtod(rest, &rest);
    whole[i] = strtod(rest, &rest);
    solve[i] = strtod(rest, &rest);
    const char *tool = rest + strspn(rest, " ");
    rest[strcspn(rest, "\n")] = '\0';
    if (n == 0 || strcmp(tool, whole_curves[n - 1].label) != 0) {
      whole_curves[n] = (qdot_curve){.label = tool, .x = &links[i], .y = &whole[i]};
      solve_curves[n++] = (qdot_curve){.label = tool, .x = &links[i], .y = &solve[i]};
    }
    solve_curves[n - 1].count = ++whole_curves[n - 1].count;
  }
  qdot_axis x = {.label = "links", .log = true};
  qdot_panel panels[] = {
      {.x = x, .y = {"from start to answer", "s", true}, .curves = whole_curves, .n_curves = n},
      {.x = x, .y = {"warm solve", "s", true}, .curves = solve_curves, .n_curves = n},
  };
  qdot_figure figure = {"A pendulum chain for 10 s, within 1e-8", panels, 2};
  qdot_document document;
  if (qdot_figure_render(&figure, QDOT_SVG, &document, NULL) != QDOT_OK) return 1;
  fwrite(document.bytes, 1, document.length, stdout);
  qdot_document_free(&document);
  return 0;
}
