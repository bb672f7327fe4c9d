// What `periodic` and `equilibria --follow` share.
#pragma once

#include "balance.h"

typedef struct {
  double value;
  const double *values; // [n_columns]
  const char *stability;
  bool is_special;
} cli_branch_row;

typedef struct {
  qdot_column parameter;
  const qdot_column *columns;
  int n_columns;
  const cli_branch_row *rows;
  int n_rows;
  const qdot_special *special; // of all branches
  int n_special;
  const qdot_branch_end *ends;
} cli_branch;

// A table of its ends and special points, with the stability between them.
void cli_print_branch(cli_context *cli, const cli_branch *branch);
// Tells of the ends at which there is no more of a branch.
void cli_note_ends(cli_context *cli, const char *parameter, const qdot_branch_end ends[2]);
