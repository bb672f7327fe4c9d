#include "cli.h"
#include "qdot.h"

#include <math.h>
#include <string.h>

static const cli_option options[] = {
    {"--free", "NAME[=LOW:HIGH]", "a parameter or a start value to fit; the model's value is the first guess",
     true},
    {"--each", "NAME[=LOW:HIGH]", "one to fit once a file, as NAME#1, NAME#2", true},
    {"--match", "EXPR=COLUMN", "compare an expression with a column; EXPR -> UNIT gives the column's unit",
     true},
    {"--input", "TABLE=COLUMN", "take a table from this column of each file", true},
    {"--time", "COLUMN", "the column of times, or step=DT (default: the one named t or time, else the first)",
     false},
    {"--between", "T0:T1", "use only the rows between these times of the file", false},
    {"-o", "FILE", "write the fitted model (.qdot), or a plot (.svg, .png or .pdf)", false},
    {0},
};

// ---- For people ----

// A value as far as its error's second digit.
static const char *to_its_error(cli_context *cli, double value, double error) {
  double digits = error > 0 && value != 0 ? floor(log10(fabs(value))) - floor(log10(error)) + 2 : 6;
  return cli_format(cli, "%.*g", (int)fmin(fmax(digits, 3), 10), value);
}

static void print_parameters(cli_context *cli, const qdot_fit *fit) {
  cli_heading(cli, "Fitted values");
  cli_table *table = cli_table_create(cli, "lrrll");
  cli_table_header(table, "\tvalue\tstd. error\t\t95%% interval");
  for (const qdot_fit_parameter *p = fit->parameters; p < fit->parameters + fit->n_parameters; p++) {
    double unit = p->written_factor, error = p->standard_error / unit;
    const char *value = to_its_error(cli, p->value / unit, error);
    if (p->determined)
      cli_table_row(table, "%s\t%s\t%.2g\t%s\t%s to %s", p->name, value, error, p->written_unit,
                    to_its_error(cli, p->low / unit, error), to_its_error(cli, p->high / unit, error));
    else
      cli_table_row(table, "%s\t%s\t\t%s\t%s", p->name, value, p->written_unit,
                    cli_styled(cli, CLI_YELLOW, "not determined"));
  }
  for (const qdot_fit_combination *c = fit->combinations; c < fit->combinations + fit->n_combinations; c++)
    cli_table_row(table, "%s\t%s\t%.2g\t%s\t", c->formula, to_its_error(cli, c->value, c->standard_error),
                  c->standard_error, c->unit);
  cli_table_print(table);
}

// The lower triangle, among the values that are determined.
static void print_correlations(cli_context *cli, const qdot_fit *fit) {
  int *shown = cli_alloc(cli, (size_t)fit->n_parameters, sizeof *shown), count = 0;
  for (int j = 0; j < fit->n_parameters; j++)
    if (fit->parameters[j].determined) shown[count++] = j;
  if (count < 2) return;

  char *alignment = memset(cli_alloc(cli, (size_t)count + 1, 1), 'r', (size_t)count);
  alignment[0] = 'l';
  cli_heading(cli, "Correlations");
  cli_table *table = cli_table_create(cli, alignment);
  const char *header = "";
  for (int k = 0; k < count - 1; k++)
    header = cli_format(cli, "%s\t%s", header, fit->parameters[shown[k]].name);
  cli_table_header(table, "%s", header);
  for (int j = 1; j < count; j++) {
    const char *row = fit->parameters[shown[j]].name;
    for (int k = 0; k < j; k++)
      row = cli_format(cli, "%s\t%.3f", row, fit->correlations[shown[j] * fit->n_parameters + shown[k]]);
    cli_table_row(table, "%s", row);
  }
  cli_table_print(table);
}

static void print_residuals(cli_context *cli, const qdot_fit *fit, const qdot_fit_file *file) {
  const char *name = qdot_fit_file_at(fit, 1) ? cli_format(cli, " of %s", file->data) : "";
  cli_heading(cli, "Residuals over %d rows%s, from %g s to %g s", file->rows, name,
              fit->times[file->first_row], fit->times[file->first_row + file->rows - 1]);
  cli_table *table = cli_table_create(cli, "llrl");
  cli_table_header(table, "\tcolumn\trms\t");
  for (const qdot_fit_series *s = fit->series; s < fit->series + fit->n_series; s++)
    cli_table_row(table, "%s\t%d%s%s\t%.4g\t%s", s->expression, s->column, *s->header ? ", " : "", s->header,
                  file->rms[s - fit->series] / s->column_factor, *s->column_unit ? s->column_unit : s->unit);
  cli_table_print(table);
}

static void print_criteria(cli_context *cli, const qdot_fit *fit) {
  cli_heading(cli, "Information criteria (lower is better)");
  cli_table *table = cli_table_create(cli, "lr");
  cli_table_row(table, "AIC\t%.1f", fit->aic);
  cli_table_row(table, "BIC\t%.1f", fit->bic);
  cli_table_print(table);
}

// ---- Files ----

static qdot_status write_output(cli_context *cli, qdot_fit *fit, cli_output *output) {
  qdot_document plot = {0};
  if (output->kind == CLI_FIGURE) {
    CLI_TRY(qdot_fit_plot(fit, output->format, &plot, cli->messages));
  } else {
    const char *text;
    CLI_TRY(qdot_fit_model_text(fit, &text, cli->messages));
    (void)fputs(text, output->file);
  }
  return cli_output_document(cli, output, &plot, QDOT_OK);
}

static qdot_status open_output(cli_context *cli, cli_output **output) {
  static const char *const endings[] = {"qdot", "svg", "png", "pdf", NULL};
  CLI_TRY(cli_output_choose(cli, cli_value(cli, "-o"), endings, output));
  if (cli->json && *output && (*output)->is_standard_output)
    return cli_fail(cli, QDOT_BAD_ARGUMENT, "--json and -o cannot both write to standard output");
  return QDOT_OK;
}

// ---- The command ----

static qdot_status read_options(cli_context *cli, qdot_fit_options *wanted) {
  cli_strings names = cli_values(cli, "--free"), matches = cli_values(cli, "--match");
  if (names.count == 0 && !cli_has(cli, "--each"))
    return cli_fail(cli, QDOT_BAD_ARGUMENT, "name what to fit with --free NAME");
  if (matches.count == 0)
    return cli_fail(cli, QDOT_BAD_ARGUMENT, "say what was measured with --match EXPR=COLUMN");
  *wanted = qdot_fit_defaults();
  wanted->free = names.at;
  wanted->n_free = names.count;
  wanted->matches = matches.at;
  wanted->n_matches = matches.count;
  wanted->time = cli_value(cli, "--time");
  wanted->tolerance = cli->tolerance;
  const char *between = cli_value(cli, "--between");
  return between ? cli_range(cli, "--between", between, "s", &wanted->from, &wanted->to, NULL) : QDOT_OK;
}

static void free_fit(void *fit) { qdot_fit_free(fit); }

static qdot_status run(cli_context *cli) {
  qdot_fit_options wanted = {0};
  cli_output *output = NULL;
  CLI_TRY(read_options(cli, &wanted));
  for (int i = 0; i < cli->arguments.count; i++) cli_protect(cli, cli->arguments.at[i]);
  CLI_TRY(open_output(cli, &output));

  qdot_fit *fit;
  wanted.progress = cli_progress();
  cli_strings each = cli_values(cli, "--each"), inputs = cli_values(cli, "--input");
  qdot_experiments experiments = {
      sizeof experiments, cli->arguments.at,     cli->arguments.count,     each.at,
      each.count,         cli->file_settings.at, cli->file_settings.count, inputs.at,
      inputs.count};
  CLI_TRY(qdot_fit_experiments(cli->model, &wanted, &experiments, &fit, cli->messages));
  cli_defer(cli, free_fit, fit);
  if (cli->json) {
    CLI_TRY(cli_print_json(cli, fit->json));
  } else if (!output || !output->is_standard_output) {
    print_parameters(cli, fit);
    print_correlations(cli, fit);
    for (int i = 0; qdot_fit_file_at(fit, i); i++) print_residuals(cli, fit, qdot_fit_file_at(fit, i));
    print_criteria(cli, fit);
  }
  return output ? write_output(cli, fit, output) : QDOT_OK;
}

const cli_command cli_command_fit = {
    .name = "fit",
    .summary = "fit parameters and start values to measurements",
    .description =
        "DATA is text as instruments and spreadsheets save it, a workbook or JSON. A COLUMN is a header's "
        "name\n"
        "or a number from 1. The model's t = 0 is the file's first time, or the start of --between.\n"
        "Several files share the --free values, and --set NAME#2=VALUE applies to the second alone.\n",
    .examples =
        "qdot fit coast_down.qdot coast_down.csv --free crr --free cd --free \"x'\" --match \"x'=speed\"\n"
        "qdot fit swing.qdot swing.csv --free l --free b --free theta --match theta=angle -o fit.svg\n",
    .arguments = "DATA...",
    .min_arguments = 1,
    .max_arguments = CLI_ANY_NUMBER,
    .takes_file_settings = true,
    .options = options,
    .run = run,
};
