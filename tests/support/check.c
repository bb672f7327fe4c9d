#include "support/check.h"

#include <math.h>
#include <stdlib.h>

void check_close(double got, double wanted, double tolerance, const char *what, const char *file, int line) {
  if (fabs(got - wanted) <= tolerance * fmax(1, fabs(wanted))) return;
  print_error("%s is %.17g, wanted %.17g within %g\n", what, got, wanted, tolerance);
  _fail(file, line);
}

int from_environment(const char *name, int fallback) {
  const char *text = getenv(name);
  return text ? (int)strtol(text, NULL, 10) : fallback;
}
