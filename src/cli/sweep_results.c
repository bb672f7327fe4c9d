// Sends a sweep's rows where they were asked for: to a file or standard output, a summary and a figure.
#include "sweep.h"

#include <inttypes.h>
#include <string.h>

static const int64_t most_drawn_values = 20000000;

// How many runs failed or drew a warning, and the first of them.
typedef struct {
  int64_t count;
  const char *first;
} mishaps;

typedef struct {
  cli_context *cli;
  const qdot_sweep_info *info;
  cli_file_kind kind;
  cli_output *output;   // or NULL
  cli_journal *journal; // or NULL
  FILE *rows;           // or NULL
  double *table;        // for a figure, or NULL
  int64_t n_rows, room; // so far; in each column of the table
  bool by_marks;
  qdot_summary *summary;
  mishaps failures, warnings;
  qdot_progress progress;
} results;

static void note_mishap(const results *r, mishaps *seen, const qdot_sweep_row *row) {
  if (seen->count++ > 0) return;
  const char *inputs = "";
  for (int i = 0; i < r->info->n_varied; i++) {
    const qdot_column *column = &r->info->columns[i];
    inputs = cli_format(r->cli, "%s%s%s = %s", inputs, i > 0 ? ", " : "", column->name,
                        cli_amount(r->cli, row->values[i], column->unit));
  }
  seen->first = cli_format(r->cli, "the first, with %s: %s", inputs, row->message);
}

static void widen_table(results *r, int64_t room) {
  double *table = cli_alloc(r->cli, room * r->info->n_columns, sizeof *table);
  for (int i = 0; r->table && i < r->info->n_columns; i++)
    memcpy(table + i * room, r->table + i * r->room, r->n_rows * sizeof *table);
  r->table = table;
  r->room = room;
}

static bool take_row(void *context, const qdot_sweep_row *row) {
  results *r = context;
  if (row->message) note_mishap(r, row->failed ? &r->failures : &r->warnings, row);
  if (r->summary) qdot_summary_add(r->summary, row);
  if (r->table && r->n_rows == r->room) widen_table(r, 2 * r->room);
  for (int i = 0; r->table && i < r->info->n_columns; i++) r->table[i * r->room + r->n_rows] = row->values[i];
  r->n_rows++;
  if (!r->rows) return true;
  if (r->kind == CLI_JSON)
    cli_sweep_json_row(r->rows, r->info, row, r->n_rows == 1);
  else
    cli_sweep_csv_row(r->rows, r->info, row);
  return !ferror(r->rows);
}

// Flushing here lets a reader follow a slow sweep, and leaves little to lose if it is killed.
static bool report_progress(void *context, double fraction) {
  const results *r = context;
  if (r->rows && fflush(r->rows) != 0) return false;
  return r->progress.report(r->progress.context, fraction);
}

static qdot_status open_figure(results *r) {
  if (r->info->n_runs > most_drawn_values / r->info->n_columns)
    return cli_fail(r->cli, QDOT_BAD_ARGUMENT, "%" PRId64 " runs are too many to draw; write them as .csv",
                    r->info->n_runs);
  widen_table(r, r->info->n_runs);
  return QDOT_OK;
}

static qdot_status open_output(results *r, const qdot_sweep *sweep, const qdot_sweep_sink *sink) {

  cli_context *cli = r->cli;
  const char *path = cli_value(cli, "-o");
  bool resume = cli_has(cli, "--resume");
  if (path || !r->summary) {
    CLI_TRY(cli_output_choose(cli, path ? path : "-", cli_usual_endings, &r->output));
    r->kind = r->output->kind;
    if (r->output->is_standard_output && r->summary)
      return cli_fail(cli, QDOT_BAD_ARGUMENT, "the rows and --summary cannot both go to standard output");
  }
  if (r->output && r->output->target && r->kind == CLI_CSV && !r->by_marks) {
    const char *target = r->output->target;
    cli_output_close(cli, r->output, QDOT_CANCELLED); // it has shown that the path may be written
    r->output = NULL;
    r->journal = cli_alloc(cli, 1, sizeof *r->journal);
    CLI_TRY(cli_journal_open(cli, target, sweep, resume, sink, r->journal));
    r->rows = r->journal->file;
    return QDOT_OK;
  }
  if (resume && r->by_marks)
    return cli_fail(cli, QDOT_BAD_ARGUMENT, "a sweep with --rows-at cannot be resumed");
  if (resume) return cli_fail(cli, QDOT_BAD_ARGUMENT, "--resume needs -o FILE.csv, the file to go on with");
  if (!r->output) return QDOT_OK;
  if (r->kind == CLI_FIGURE) return open_figure(r);
  r->rows = r->output->file;
  r->output->keeps_partial = true;
  (r->kind == CLI_JSON ? cli_sweep_json_header : cli_sweep_csv_header)(r->rows, r->info);
  return QDOT_OK;
}

static qdot_status write_figure(results *r) {

  qdot_document document = {0};
  qdot_sweep_info drawn = *r->info;
  if (r->by_marks) widen_table(r, drawn.n_runs = r->n_rows);
  CLI_TRY(cli_sweep_draw(r->cli, &drawn, r->table, r->by_marks, r->output->format, &document));
  return cli_output_document(r->cli, r->output, &document, QDOT_OK);
}

static qdot_status close_output(results *r, qdot_status status) {
  if (r->journal) return cli_journal_close(r->cli, r->journal, status);
  if (!r->output) return status;
  if (r->kind == CLI_JSON) cli_sweep_json_footer(r->rows);
  if (r->table && status == QDOT_OK) return write_figure(r);
  return cli_output_close(r->cli, r->output, status);
}

static qdot_status report_mishaps(const results *r) {
  int64_t runs = r->info->n_runs;
  if (r->rows) fflush(r->rows);
  if (r->warnings.count > 0)
    cli_warn(r->cli, "%" PRId64 " of %" PRId64 " runs drew a warning; %s", r->warnings.count, runs,
             r->warnings.first);
  if (r->by_marks && r->n_rows == 0)
    cli_warn(r->cli, "'%s' never came, so there are no rows", cli_value(r->cli, "--rows-at"));
  if (r->failures.count == runs)
    return cli_fail(r->cli, QDOT_NO_SOLUTION, "every run failed; %s", r->failures.first);
  if (r->failures.count > 0)
    cli_warn(r->cli, "%" PRId64 " of %" PRId64 " runs failed; %s", r->failures.count, runs,
             r->failures.first);
  return QDOT_OK;
}

static void free_summary(void *summary) { qdot_summary_free(summary); }

qdot_status cli_sweep_report(cli_context *cli, qdot_sweep *sweep, int threads, cli_sweep_runner *run) {
  results r = {.cli = cli, .info = qdot_sweep_describe(sweep), .by_marks = cli_has(cli, "--rows-at")};
  qdot_sweep_sink sink = {take_row, &r, threads, {report_progress, &r}};
  // With --json there is always an object to print, also when the rows go to a file.
  const char *path = cli_value(cli, "-o");
  if (cli_has(cli, "--summary") || (cli->json && path && strcmp(path, "-") != 0 && !r.by_marks)) {
    CLI_TRY(qdot_summary_create(sweep, &r.summary, cli->messages));
    cli_defer(cli, free_summary, r.summary);
  }
  CLI_TRY(open_output(&r, sweep, &sink));

  r.progress = cli_progress();
  int64_t first = r.journal ? r.journal->n_rows : 0;
  qdot_status status = run(sweep, first, r.info->n_runs - first, &sink, cli->messages);
  if (status == QDOT_OK) status = report_mishaps(&r);
  CLI_TRY(close_output(&r, status));
  return r.summary ? cli_sweep_print_summary(cli, r.info, r.summary) : QDOT_OK;
}
