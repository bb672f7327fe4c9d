// The progress line, shown on a terminal once a job has taken a second.
#include "framework.h"

#include <math.h>
#include <time.h>
#include <unistd.h>

static const double QUIET_SECONDS = 1, SECONDS_BETWEEN_UPDATES = 0.1;
enum { BAR_WIDTH = 30 };

static struct {
  bool on_terminal, hidden, shown;
  double start, next_update;
} line;

double cli_clock(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void print_time_left(double seconds) {
  if (seconds < 120)
    fprintf(stderr, "  %.0f s left", ceil(seconds));
  else if (seconds < 7200)
    fprintf(stderr, "  %.0f min left", seconds / 60);
  else
    fprintf(stderr, "  %.3g h left", seconds / 3600);
}

static void draw(double fraction, double elapsed) {
  char bar[BAR_WIDTH + 1] = {0};
  for (int i = 0; i < BAR_WIDTH; i++) bar[i] = i < fraction * BAR_WIDTH ? '#' : '.';
  fprintf(stderr, "\r[%s] %3.0f%%\033[K", bar, floor(100 * fraction));
  if (fraction > 0) print_time_left(elapsed * (1 - fraction) / fraction);
  line.shown = true;
}

static bool report(void *context, double fraction) {
  (void)context;
  double now = line.on_terminal && !line.hidden ? cli_clock() : 0;
  if (now >= line.next_update) {
    draw(fmin(fmax(fraction, 0), 1), now - line.start);
    line.next_update = now + SECONDS_BETWEEN_UPDATES;
  }
  return !cli_cancelled();
}

qdot_progress cli_progress(void) {
  cli_allow_cancelling();
  line.on_terminal = isatty(STDERR_FILENO);
  line.start = cli_clock();
  line.next_update = line.start + QUIET_SECONDS;
  return (qdot_progress){.report = report};
}

void cli_erase_progress(void) {
  if (line.shown) fputs("\r\033[K", stderr);
  line.shown = false;
}

void cli_hide_progress(void) {
  cli_erase_progress();
  line.hidden = true;
}
