// A sweep's statistics, as a table or as JSON.
#include "sweep.h"

#include <inttypes.h>
#include <math.h>

static const char *cells(cli_context *cli, const double *values, int count) {
  const char *text = "";
  for (int i = 0; i < count; i++)
    text = cli_format(cli, "%s\t%s", text, isfinite(values[i]) ? cli_number(cli, values[i]) : "-");
  return text;
}

qdot_status cli_sweep_print_summary(cli_context *cli, const qdot_sweep_info *info, qdot_summary *summary) {
  if (cli->json) return cli_print_json(cli, cli_own(cli, qdot_summary_json(summary)));
  const qdot_summary_info *found = qdot_summary_describe(summary);
  const char *failed = cli_format(cli, ", less the %" PRId64 " that failed", found->n_failed);
  cli_heading(cli, "%" PRId64 " run%s%s", found->n_runs, found->n_runs == 1 ? "" : "s",
              found->n_failed > 0 ? failed : "");
  cli_table *table = cli_table_create(cli, "llrrrrrrrrr");
  cli_table_header(table, "\t\tmean\tsd\tmin\t5%%\t25%%\tmedian\t75%%\t95%%\tmax");
  for (int i = 0; i < info->n_columns; i++) {
    const qdot_statistics *s = &found->columns[i];
    cli_table_row(table, "%s\t%s%s%s%s", info->columns[i].name, info->columns[i].unit,
                  cells(cli, (double[]){s->mean, s->sd, s->min}, 3),
                  cells(cli, s->quantiles, QDOT_N_QUANTILES), cells(cli, &s->max, 1));
  }
  cli_table_print(table);
  if (found->rank_error > 0)
    printf("\nEach quantile's rank is within %.3f%% of the runs.\n", ceil(1e5 * found->rank_error) / 1e3);
  else
    puts("\nThe quantiles are exact for these runs.");
  return QDOT_OK;
}
