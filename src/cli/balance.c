#include "balance.h"

#include <ctype.h>
#include <stdlib.h>

qdot_status cli_linearization(cli_context *cli, qdot_linearization *how) {
  bool here = cli_has(cli, "--here"), steady = cli_has(cli, "--steady");
  if (here && steady) return cli_fail(cli, QDOT_BAD_ARGUMENT, "give --here or --steady, not both");
  *how = (qdot_linearization){.frictionless = cli_has(cli, "--frictionless")};
  if (here || steady) how->about = here ? QDOT_AT_START : QDOT_AT_STEADY;
  return QDOT_OK;
}

qdot_status cli_print_owned_json(cli_context *cli, char *json) {
  cli_defer(cli, free, json);
  return cli_print_json(cli, json);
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
