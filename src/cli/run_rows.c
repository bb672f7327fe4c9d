// A trajectory as CSV or JSON, written while it is computed.
#include "run.h"

typedef struct {
  FILE *file;
  int n_columns;
  bool started;
} row_writer;

static void write_numbers(const row_writer *writer, const double *row) {
  for (int i = 0; i < writer->n_columns; i++) {
    if (i > 0) putc_unlocked(',', writer->file);
    cli_csv_number(writer->file, row[i]);
  }
}

static bool write_csv_row(void *context, const double *row) {
  row_writer *writer = context;
  write_numbers(writer, row);
  putc_unlocked('\n', writer->file);
  return !ferror_unlocked(writer->file) && !cli_cancelled();
}

static bool write_json_row(void *context, const double *row) {
  row_writer *writer = context;
  fputs(writer->started ? ",\n[" : "{\"rows\": [\n[", writer->file);
  writer->started = true;
  write_numbers(writer, row);
  putc_unlocked(']', writer->file);
  return !ferror_unlocked(writer->file) && !cli_cancelled();
}

qdot_status cli_run_to_csv(cli_context *cli, qdot_run *run, FILE *file) {
  const qdot_run_info *info = qdot_run_describe(run);
  for (int i = 0; i < info->n_columns; i++) {
    cli_csv_header(file, info->columns[i].name, info->columns[i].unit);
    putc(i + 1 < info->n_columns ? ',' : '\n', file);
  }
  row_writer writer = {.file = file, .n_columns = info->n_columns};
  return qdot_run_solve(run, &(qdot_row_sink){.take = write_csv_row, .context = &writer}, cli->messages);
}

// The object is the summary's, with `rows` as its first member.
qdot_status cli_run_to_json(cli_context *cli, qdot_run *run, FILE *file) {
  row_writer writer = {.file = file, .n_columns = qdot_run_describe(run)->n_columns};
  qdot_status status =
      qdot_run_solve(run, &(qdot_row_sink){.take = write_json_row, .context = &writer}, cli->messages);
  if (!writer.started || ferror(file)) return status;
  const char *summary = qdot_run_json(run);
  if (!summary) return cli_fail(cli, QDOT_NO_MEMORY, "out of memory");
  fprintf(file, "\n],\n%s\n", summary + 1);
  return status;
}
