// Output for programs: JSON and the cells of CSV.
#include "framework.h"

#include <math.h>
#include <string.h>

qdot_status cli_print_json(cli_context *cli, const char *json) {
  if (!json) return cli_fail(cli, QDOT_NO_MEMORY, "out of memory");
  cli_erase_progress();
  puts(json);
  return QDOT_OK;
}

static void put_quoted(FILE *file, const char *text) {
  for (; *text; text++) {
    if (*text == '"') putc('"', file);
    putc(*text, file);
  }
}

void cli_csv_header(FILE *file, const char *name, const char *unit) {
  static const char *const separators = ",;\t\"\r\n";
  bool needs_quotes = strpbrk(name, separators) || strpbrk(unit, separators);
  char first = name[strspn(name, " ")];
  if (needs_quotes) putc('"', file);
  if (first && strchr("=+-@\t\r", first)) putc('\'', file);
  put_quoted(file, name);
  if (*unit) {
    fputs(" [", file);
    put_quoted(file, unit);
    putc(']', file);
  }
  if (needs_quotes) putc('"', file);
}

void cli_csv_text(FILE *file, const char *text) { cli_csv_header(file, text, ""); }

void cli_csv_number(FILE *file, double value) {
  if (!isfinite(value)) return;
  char digits[QDOT_NUMBER_SIZE];
  fwrite_unlocked(digits, 1, qdot_number_format(value, digits), file);
}

const char *cli_digits(cli_context *cli, double value) {
  char *digits = cli_alloc(cli, QDOT_NUMBER_SIZE, 1);
  qdot_number_format(value, digits);
  return digits;
}

void cli_print_values(cli_context *cli, const qdot_column *columns, const double *values,
                      const double *errors, int count) {
  for (int i = 0; i < count; i++) {
    bool line_goes_on = i + 1 < count && columns[i + 1].expression == columns[i].expression;
    fputs(cli_digits(cli, values[i]), stdout);
    if (errors) printf(" +/- %.2g%s", errors[i], line_goes_on ? " " : "");
    putchar(line_goes_on ? ' ' : '\n');
  }
}
