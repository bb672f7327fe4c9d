// Ctrl-C, a closed pipe and other signals. A job that reports its progress is asked to stop, so that it can
// keep its rows; any other ends at once. Either way no temporary file stays, and the shell sees the signal.
#include "framework.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

enum { MAX_TEMPORARIES = 8, SECONDS_TO_STOP = 2 };

static atomic_int received;
static atomic_bool can_cancel;
static _Atomic(const char *) temporaries[MAX_TEMPORARIES];

static void replace_temporary(const char *old, const char *new) {
  for (int i = 0; i < MAX_TEMPORARIES; i++) {
    if (temporaries[i] != old) continue;
    temporaries[i] = new;
    return;
  }
}

void cli_remove_on_abort(const char *path) { replace_temporary(NULL, path); }

void cli_keep_on_abort(const char *path) { replace_temporary(path, NULL); }

void cli_remove_temporaries(void) {
  for (int i = 0; i < MAX_TEMPORARIES; i++) {
    const char *path = temporaries[i];
    if (path) unlink(path);
  }
}

void cli_end_if_signalled(void) {
  if (!received) return;
  cli_remove_temporaries();
  signal(received, SIG_DFL);
  raise(received);
}

static void on_signal(int number) {
  int none = 0;
  bool is_first = atomic_compare_exchange_strong(&received, &none, number);
  if (!can_cancel || number == SIGALRM) cli_end_if_signalled();
  if (is_first) alarm(SECONDS_TO_STOP);
}

void cli_catch_signals(void) {
  static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGALRM};
  struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
  for (int i = 0; i < CLI_COUNT(numbers); i++) {
    struct sigaction inherited;
    sigaction(numbers[i], NULL, &inherited);
    if (inherited.sa_handler != SIG_IGN) sigaction(numbers[i], &action, NULL); // as under nohup
  }
  signal(SIGXFSZ, SIG_IGN); // past the limit on a file's size, the write fails as on a full disk
}

void cli_allow_cancelling(void) { can_cancel = true; }

bool cli_cancelled(void) { return received != 0; }
