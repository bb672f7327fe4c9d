#include "balance.h"

#include <ctype.h>
#include <math.h>

qdot_status cli_linearization(cli_context *cli, qdot_linearization *how) {
  bool here = cli_has(cli, "--here"), steady = cli_has(cli, "--steady");
  if (here && steady) return cli_fail(cli, QDOT_BAD_ARGUMENT, "give --here or --steady, not both");
  if (here && cli_has(cli, "--stable"))
    return cli_fail(cli, QDOT_BAD_ARGUMENT, "give --here or --stable, not both");
  *how = (qdot_linearization){.frictionless = cli_has(cli, "--frictionless")};
  if (here || steady) how->about = here ? QDOT_AT_START : QDOT_AT_STEADY;
  return QDOT_OK;
}

void cli_variable_rows(cli_context *cli, cli_table *table, const qdot_variables *variables,
                       const double *values) {
  for (int i = 0; i < variables->count; i++)
    cli_table_row(table, "%s\t%s\t%s", variables->names[i], cli_number(cli, values[i]), variables->units[i]);
}

void cli_print_notes(cli_context *cli, const qdot_notes *notes) {
  if (notes->count) putchar('\n');
  for (int i = 0; i < notes->count; i++)
    puts(cli_styled(cli, CLI_DIM,
                    cli_format(cli, "%c%s.", toupper((unsigned char)notes->at[i][0]), notes->at[i] + 1)));
}

const char *cli_complex(cli_context *cli, double real, double imaginary) {
  if (imaginary == 0) return cli_number(cli, real);
  if (real == 0) return cli_format(cli, "%si", cli_number(cli, imaginary));
  return cli_format(cli, "%s %c %si", cli_number(cli, real), imaginary < 0 ? '-' : '+',
                    cli_number(cli, fabs(imaginary)));
}

cli_table *cli_grid_create(cli_context *cli, int count) {
  char *alignment = cli_alloc(cli, (size_t)count + 2, 1);
  for (int i = 0; i <= count; i++) alignment[i] = i ? 'r' : 'l';
  return cli_table_create(cli, alignment);
}

void cli_print_matrix(cli_context *cli, const char *title, const qdot_variables *rows,
                      const qdot_variables *columns, const double *entries) {
  int width = columns ? columns->count : rows->count;
  cli_heading(cli, "%s", title);
  cli_table *table = cli_grid_create(cli, width);
  const char *header = "";
  for (int j = 0; columns && j < width; j++) header = cli_format(cli, "%s\t%s", header, columns->names[j]);
  if (columns) cli_table_header(table, "%s", header);
  for (int i = 0; i < rows->count; i++) {
    const char *row = rows->names[i];
    for (int j = 0; j < width; j++) row = cli_format(cli, "%s\t%s", row, cli_number(cli, *entries++));
    cli_table_row(table, "%s", row);
  }
  cli_table_print(table);
}
