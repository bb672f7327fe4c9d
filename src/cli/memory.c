// Memory and text that last until the command ends.
#include "framework.h"

#include <stdlib.h>

struct cli_deferred {
  void (*release)(void *);
  void *resource;
  struct cli_deferred *earlier;
};

static _Noreturn void out_of_memory(void) {
  fputs("error: out of memory\n", stderr);
  cli_remove_temporaries();
  exit(CLI_FAILED);
}

void cli_defer(cli_context *cli, void (*release)(void *), void *resource) {
  struct cli_deferred *deferred = malloc(sizeof *deferred);
  if (!deferred) out_of_memory();
  *deferred = (struct cli_deferred){release, resource, cli->deferred};
  cli->deferred = deferred;
}

char *cli_own(cli_context *cli, char *text) {
  cli_defer(cli, free, text);
  return text;
}

void cli_release_all(cli_context *cli) {
  while (cli->deferred) {
    struct cli_deferred *deferred = cli->deferred;
    cli->deferred = deferred->earlier;
    deferred->release(deferred->resource);
    free(deferred);
  }
}

void *cli_alloc(cli_context *cli, size_t count, size_t size) {
  void *memory = calloc(count ? count : 1, size);
  if (!memory) out_of_memory();
  cli_defer(cli, free, memory);
  return memory;
}

char *cli_vformat(cli_context *cli, const char *format, va_list values) {
  char *text = NULL;
  if (vasprintf(&text, format, values) < 0) out_of_memory();
  return cli_own(cli, text);
}

char *cli_format(cli_context *cli, const char *format, ...) {
  va_list values;
  va_start(values, format);
  char *text = cli_vformat(cli, format, values);
  va_end(values);
  return text;
}

const char *cli_alternatives(cli_context *cli, const char *prefix, const char *const *words) {
  const char *text = cli_format(cli, "%s%s", prefix, words[0]);
  for (int i = 1; words[i]; i++)
    text = cli_format(cli, "%s%s%s%s", text, words[i + 1] ? ", " : " or ", prefix, words[i]);
  return text;
}
