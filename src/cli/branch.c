#include "branch.h"

#include <math.h>
#include <string.h>

enum { MOST_COLUMNS = 6 };

// A point that is listed once may lie on several branches.
static const char *kinds_at(cli_context *cli, const cli_branch *branch, const cli_branch_row *row) {
  double nearest = INFINITY, same = 1e-6 * fabs(row->value);
  const char *kinds = "";
  for (int k = 0; k < branch->n_special; k++)
    nearest = fmin(nearest, fabs(branch->special[k].value - row->value));
  for (int k = 0; k < branch->n_special; k++)
    if (fabs(branch->special[k].value - row->value) <= nearest + same)
      kinds = cli_format(cli, "%s%s%s", kinds, *kinds ? ", " : "",
                         qdot_special_kind_name(branch->special[k].kind));
  return kinds;
}

void cli_print_branch(cli_context *cli, const cli_branch *branch) {
  static const char *const ends[] = {"end of the range", "closes", "ends", "lost"};
  int shown = branch->n_columns < MOST_COLUMNS ? branch->n_columns : MOST_COLUMNS, last = branch->n_rows - 1;
  cli_table *table = cli_table_create(cli, cli_format(cli, "l%.*sl", shown + 1, "rrrrrrrr"));
  const char *header = cli_title(cli, branch->parameter.name, branch->parameter.unit), *before = "";
  for (int c = 0; c < shown; c++)
    header =
        cli_format(cli, "%s\t%s", header, cli_title(cli, branch->columns[c].name, branch->columns[c].unit));
  cli_table_header(table, "\t%s\tfrom there on", header);
  for (int k = 0; k <= last; k++) {
    const cli_branch_row *row = &branch->rows[k];
    const char *kind = k == 0 || k == last ? ends[branch->ends[k > 0].kind]
                       : row->is_special   ? kinds_at(cli, branch, row)
                                           : "";
    const char *onward = k == last ? "" : row[row->is_special].stability;
    bool is_repeated = k > 0 && k < last && row->is_special && row[1].is_special &&
                       fabs(row[1].value - row->value) <= 1e-6 * fabs(row->value);
    if (is_repeated || (!*kind && strcmp(onward, before) == 0)) continue;
    before = onward;
    const char *cells = cli_number(cli, row->value);
    for (int c = 0; c < shown; c++) cells = cli_format(cli, "%s\t%s", cells, cli_number(cli, row->values[c]));
    cli_table_row(table, "%s\t%s\t%s", kind, cells, onward);
  }
  cli_table_print(table);
}

void cli_note_ends(cli_context *cli, const char *parameter, const qdot_branch_end ends[2]) {
  for (int k = 0; k < 2; k++)
    if (ends[k].kind == QDOT_END_NATURAL)
      cli_note(cli, "a branch ends at %s = %s: %s", parameter, cli_number(cli, ends[k].value),
               ends[k].reason);
}
