// Errors, warnings and notes on standard error.
#include "framework.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool cli_wants_colour(FILE *stream) {
  const char *no_colour = getenv("NO_COLOR");
  const char *terminal = getenv("TERM");
  if ((no_colour && *no_colour) || (terminal && strcmp(terminal, "dumb") == 0)) return false;
  return isatty(fileno(stream));
}

static void print_line(const char *text) {
  size_t length = strlen(text);
  fprintf(stderr, "%s%s", text, length && text[length - 1] == '\n' ? "" : "\n");
}

static void print_message(cli_context *cli, const qdot_message *message) {
  bool colour = cli_wants_colour(stderr);
  size_t size = qdot_message_format(message, colour, NULL, 0) + 1;
  char *text = cli_alloc(cli, size, 1);
  qdot_message_format(message, colour, text, size);
  print_line(text);
}

void cli_print_messages(cli_context *cli) {
  cli_erase_progress();
  int count = cli->messages ? qdot_messages_count(cli->messages) : 0;
  while (cli->n_messages_printed < count)
    print_message(cli, qdot_messages_at(cli->messages, cli->n_messages_printed++));
}

static void report(cli_context *cli, qdot_severity severity, const char *text) {
  cli_print_messages(cli);
  print_message(cli, &(qdot_message){.severity = severity, .text = text});
}

qdot_status cli_fail(cli_context *cli, qdot_status status, const char *format, ...) {
  va_list values;
  va_start(values, format);
  report(cli, QDOT_ERROR, cli_vformat(cli, format, values));
  va_end(values);
  return status;
}

void cli_warn(cli_context *cli, const char *format, ...) {
  va_list values;
  va_start(values, format);
  report(cli, QDOT_WARNING, cli_vformat(cli, format, values));
  va_end(values);
}

void cli_note(cli_context *cli, const char *format, ...) {
  cli_print_messages(cli);
  va_list values;
  va_start(values, format);
  fprintf(stderr, "note: %s\n", cli_vformat(cli, format, values));
  va_end(values);
}
