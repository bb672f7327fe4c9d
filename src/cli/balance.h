// What statics, equilibria, modes and response share.
#pragma once

#include "cli.h"
#include "qdot.h"

#define CLI_LINEARIZATION_OPTIONS                                                               \
  {"--here", NULL, "linearize at the start state, a steady motion", false},                     \
      {"--steady", NULL, "linearize at the steady motion that the start leads to", false}, {    \
    "--frictionless", NULL, "leave dry friction out; otherwise it is locked where stuck", false \
  }

qdot_status cli_linearization(cli_context *cli, qdot_linearization *how);

// Prints the library's JSON, and frees it.
qdot_status cli_print_owned_json(cli_context *cli, char *json);
// A row of name, value and unit for each variable.
void cli_variable_rows(cli_context *cli, cli_table *table, const qdot_variables *variables,
                       const double *values);
void cli_print_notes(cli_context *cli, const qdot_notes *notes);
