// Output for people: colour, numbers, headings and aligned tables.
#include "framework.h"

#include <math.h>
#include <string.h>
#include <utf8proc.h>

typedef struct table_row {
  const char **cells;
  struct table_row *next;
} table_row;

struct cli_table {
  cli_context *cli;
  const char *alignment;
  int n_columns;
  int *widths;
  table_row *first, **end;
};

const char *cli_styled(cli_context *cli, cli_style style, const char *text) {
  static const int codes[] = {
      [CLI_BOLD] = 1, [CLI_DIM] = 2, [CLI_RED] = 31, [CLI_GREEN] = 32, [CLI_YELLOW] = 33, [CLI_CYAN] = 36};
  if (!cli->colour || style == CLI_PLAIN || !*text) return text;
  return cli_format(cli, "\033[%dm%s\033[0m", codes[style], text);
}

const char *cli_number(cli_context *cli, double value) {
  if (isnan(value)) return "undefined";
  return value == 0 ? "0" : cli_format(cli, "%.7g", value);
}

const char *cli_amount(cli_context *cli, double value, const char *unit) {
  return cli_format(cli, "%s%s%s", cli_number(cli, value), *unit ? " " : "", unit);
}

const char *cli_title(cli_context *cli, const char *name, const char *unit) {
  return *unit ? cli_format(cli, "%s [%s]", name, unit) : name;
}

int cli_width(const char *text) {
  int width = 0;
  while (*text) {
    if (*text == '\033' && strchr(text, 'm')) {
      text = strchr(text, 'm') + 1;
      continue;
    }
    utf8proc_int32_t character = 0;
    utf8proc_ssize_t length = utf8proc_iterate((const utf8proc_uint8_t *)text, -1, &character);
    width += length > 0 ? utf8proc_charwidth(character) : 1;
    text += length > 0 ? length : 1;
  }
  return width;
}

void cli_heading(cli_context *cli, const char *format, ...) {
  cli_erase_progress();
  va_list values;
  va_start(values, format);
  puts(cli_styled(cli, CLI_BOLD, cli_vformat(cli, format, values)));
  va_end(values);
}

cli_table *cli_table_create(cli_context *cli, const char *alignment) {
  cli_table *table = cli_alloc(cli, 1, sizeof *table);
  *table = (cli_table){.cli = cli, .alignment = alignment, .n_columns = (int)strlen(alignment)};
  table->widths = cli_alloc(cli, table->n_columns, sizeof *table->widths);
  table->end = &table->first;
  return table;
}

static void add_row(cli_table *table, cli_style style, char *text) {
  table_row *row = cli_alloc(table->cli, 1, sizeof *row);
  row->cells = cli_alloc(table->cli, table->n_columns, sizeof *row->cells);
  for (int i = 0; i < table->n_columns; i++) {
    row->cells[i] = text ? cli_styled(table->cli, style, strsep(&text, "\t")) : "";
    int width = cli_width(row->cells[i]);
    if (width > table->widths[i]) table->widths[i] = width;
  }
  *table->end = row;
  table->end = &row->next;
}

void cli_table_header(cli_table *table, const char *format, ...) {
  va_list values;
  va_start(values, format);
  add_row(table, CLI_DIM, cli_vformat(table->cli, format, values));
  va_end(values);
}

void cli_table_row(cli_table *table, const char *format, ...) {
  va_list values;
  va_start(values, format);
  add_row(table, CLI_PLAIN, cli_vformat(table->cli, format, values));
  va_end(values);
}

static void print_row(const cli_table *table, const table_row *row) {
  int spaces = 0; // held back, so that no line ends in them
  for (int i = 0; i < table->n_columns; i++) {
    int padding = table->widths[i] - cli_width(row->cells[i]);
    int before = table->alignment[i] == 'r' ? padding : 0;
    spaces += 2 + before;
    if (*row->cells[i]) {
      printf("%*s%s", spaces, "", row->cells[i]);
      spaces = 0;
    }
    spaces += padding - before;
  }
  putchar('\n');
}

void cli_table_print(const cli_table *table) {
  cli_erase_progress();
  for (const table_row *row = table->first; row; row = row->next) print_row(table, row);
}
