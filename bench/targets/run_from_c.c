// run_from_c MODEL SETTING COUNT: the least time of COUNT runs, each compiled, solved and kept as rows, and
// the last value of the first coordinate.
#include "qdot.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int main(int argc, char **argv) {
  qdot_model *model = NULL;
  if (argc != 4 || qdot_model_load(argv[1], (const char *[]){argv[2]}, 1, &model, NULL)) return 1;
  double best = INFINITY, result = NAN;
  for (long left = strtol(argv[3], NULL, 10); left > 0; left--) {
    double started = seconds();
    qdot_run *run = NULL;
    qdot_rows rows = {0};
    if (qdot_run_create(model, &(qdot_run_options){0}, &run, NULL) || qdot_run_collect(run, &rows, NULL))
      return 1;
    result = rows.values[(rows.count - 1) * rows.n_columns + 1];
    qdot_rows_free(&rows);
    qdot_run_free(run);
    best = fmin(best, seconds() - started);
  }
  printf("%.9g %.17g\n", best, result);
  qdot_model_free(model);
  return 0;
}
