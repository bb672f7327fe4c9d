// What statics, equilibria, modes, response and linearize share.
#pragma once

#include "cli.h"
#include "qdot.h"

#define CLI_LINEARIZATION_OPTIONS                                                               \
  CLI_STABLE_OPTION, {"--here", NULL, "linearize at the start state, a steady motion", false},  \
      {"--steady", NULL, "linearize at the steady motion that the start leads to", false}, {    \
    "--frictionless", NULL, "leave dry friction out; otherwise it is locked where stuck", false \
  }

qdot_status cli_linearization(cli_context *cli, qdot_linearization *how);

// A row of name, value and unit for each variable.
void cli_variable_rows(cli_context *cli, cli_table *table, const qdot_variables *variables,
                       const double *values);
void cli_print_notes(cli_context *cli, const qdot_notes *notes);
const char *cli_complex(cli_context *cli, double real, double imaginary);
// A table with a column of names, and `count` of numbers.
cli_table *cli_grid_create(cli_context *cli, int count);
// Without `columns` it is square, and has no header.
void cli_print_matrix(cli_context *cli, const char *title, const qdot_variables *rows,
                      const qdot_variables *columns, const double *entries);
