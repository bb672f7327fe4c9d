#include "run.h"
#include "qdot.h"
#include "sweep.h"

#include <string.h>

enum { MAX_DEFAULT_CHARTS = 3 };

typedef struct {
  cli_chart **at;
  int count;
} chart_list;

static void free_run(void *run) { qdot_run_free(run); }

static qdot_status create_run(cli_context *cli, const qdot_run_options *options, qdot_run **run) {
  CLI_TRY(qdot_run_create(cli->model, options, run, cli->messages));
  cli_defer(cli, free_run, *run);
  cli_print_messages(cli);
  return QDOT_OK;
}

// Also for a run that failed, as far as it got.
static qdot_status print_result(cli_context *cli, qdot_run *run, chart_list charts, qdot_status status) {
  const qdot_run_info *info = qdot_run_describe(run);
  if (!info->final || (status != QDOT_OK && status != QDOT_NO_SOLUTION)) return status;
  if (cli->json) {
    CLI_TRY(cli_print_json(cli, qdot_run_json(run)));
    return status;
  }
  for (int i = 0; i < charts.count; i++) cli_chart_print(cli, charts.at[i]);
  cli_print_run_summary(cli, run);
  return status;
}

// ---- In the terminal ----

static qdot_status request_plots(cli_context *cli, cli_strings plots, qdot_run_options *options) {
  const char **expressions = cli_alloc(cli, 2 * (size_t)plots.count, sizeof *expressions);
  for (int i = 0; i < plots.count; i++) {
    const char *pair = plots.at[i], *comma = cli_outer_comma(pair);
    if (!comma || cli_outer_comma(comma + 1))
      return cli_fail(cli, QDOT_BAD_ARGUMENT, "--plot needs two expressions X,Y, as in t,x; not '%s'", pair);
    expressions[2 * i] = cli_format(cli, "%.*s", (int)(comma - pair), pair);
    expressions[2 * i + 1] = comma + 1 + strspn(comma + 1, " ");
  }
  options->expressions = expressions;
  options->n_expressions = 2 * plots.count;
  return QDOT_OK;
}

static qdot_status requested_charts(cli_context *cli, const qdot_run_info *run,
                                    const qdot_run_options *options, chart_list *charts) {
  for (int i = 1; i < run->n_columns; i++) {
    int expression = run->columns[i].expression;
    if (expression >= 0 && expression == run->columns[i - 1].expression)
      return cli_fail(cli, QDOT_BAD_ARGUMENT, "--plot needs numbers, but '%s' is a vector; take its .x or .y",
                      options->expressions[expression]);
  }
  for (int x = run->n_columns - options->n_expressions; x < run->n_columns; x += 2)
    charts->at[charts->count++] = cli_chart_create(cli, run->columns, x, x + 1);
  return QDOT_OK;
}

static bool is_of_output(const qdot_column *column, const char *output) {
  size_t length = strlen(output);
  return strncmp(column->name, output, length) == 0 && strchr(".", column->name[length]);
}

// The first outputs; in a model without any, the first coordinates and states.
static void default_charts(cli_context *cli, const qdot_run_info *run, chart_list *charts) {
  const qdot_model_info *model = qdot_model_describe(cli->model);
  int c = 1;
  while (model->n_outputs > 0 && c < run->n_columns && !is_of_output(&run->columns[c], model->outputs[0]))
    c++;
  for (; c < run->n_columns && charts->count < MAX_DEFAULT_CHARTS; c++)
    if (!strchr(run->columns[c].name, '\''))
      charts->at[charts->count++] = cli_chart_create(cli, run->columns, 0, c);
}

static bool add_to_charts(void *context, const double *row) {
  const chart_list *charts = context;
  for (int i = 0; i < charts->count; i++) cli_chart_add(charts->at[i], row);
  return !cli_cancelled();
}

static qdot_status run_in_terminal(cli_context *cli, qdot_run_options options) {
  cli_strings plots = cli_values(cli, "--plot");
  CLI_TRY(request_plots(cli, plots, &options));
  options.every = 0; // a plot needs no more rows, and must not have fewer
  qdot_run *run = NULL;
  CLI_TRY(create_run(cli, &options, &run));

  chart_list charts = {.at = cli_alloc(cli, plots.count + MAX_DEFAULT_CHARTS, sizeof *charts.at)};
  if (plots.count > 0) CLI_TRY(requested_charts(cli, qdot_run_describe(run), &options, &charts));
  if (plots.count == 0) default_charts(cli, qdot_run_describe(run), &charts);
  qdot_row_sink sink = {.take = add_to_charts, .context = &charts, .at_steps = true};
  return print_result(cli, run, charts, qdot_run_solve(run, &sink, cli->messages));
}

static qdot_status run_for_summary(cli_context *cli, const qdot_run_options *options) {
  qdot_run *run = NULL;
  CLI_TRY(create_run(cli, options, &run));
  return print_result(cli, run, (chart_list){0}, qdot_run_solve(run, NULL, cli->messages));
}

// ---- Into a file ----

static qdot_status write_rows(cli_context *cli, const qdot_run_options *options, cli_output *output) {
  qdot_run *run = NULL;
  CLI_TRY(create_run(cli, options, &run));
  qdot_status status = output->kind == CLI_CSV ? cli_run_to_csv(cli, run, output->file)
                                               : cli_run_to_json(cli, run, output->file);
  output->keeps_partial = qdot_run_describe(run)->final != NULL;
  status = cli_output_close(cli, output, status);
  return output->is_standard_output ? status : print_result(cli, run, (chart_list){0}, status);
}

static qdot_plot_options plot_options_of(cli_context *cli, const qdot_run_options *options) {
  cli_strings plots = cli_values(cli, "--plot");
  return (qdot_plot_options){options->duration, options->tolerance, plots.at, plots.count, options->progress};
}

static qdot_status write_picture(cli_context *cli, const qdot_run_options *options, cli_output *output) {
  bool is_report = output->kind != CLI_FIGURE;
  if (is_report && (cli_has(cli, "--skip") || cli_has(cli, "--rows-at")))
    return cli_fail(cli, QDOT_BAD_ARGUMENT,
                    "a report shows the whole run, so it takes no --skip or --rows-at");
  qdot_plot_options plot = plot_options_of(cli, options);
  qdot_document document = {0};
  qdot_status status = is_report ? qdot_report(cli->model, &plot, &document, cli->messages)
                                 : qdot_plot_run(cli->model, &plot, output->format, &document, cli->messages);
  status = cli_output_document(cli, output, &document, status);
  return status == QDOT_OK && !output->is_standard_output ? run_for_summary(cli, options) : status;
}

static qdot_status run_into_file(cli_context *cli, const qdot_run_options *options, const char *path) {
  static const char *const endings[] = {"csv", "json", "svg", "png", "pdf", "html", NULL};
  cli_output *output = NULL;
  CLI_TRY(cli_output_choose(cli, path, endings, &output));
  bool has_rows = output->kind == CLI_CSV || output->kind == CLI_JSON;
  if (has_rows && cli_has(cli, "--plot"))
    return cli_fail(cli, QDOT_BAD_ARGUMENT,
                    "--plot draws in the terminal, or into a .svg, .png, .pdf or .html file; "
                    "for a further column in '%s', add an `output` to the model",
                    path);

  return has_rows ? write_rows(cli, options, output) : write_picture(cli, options, output);
}

static qdot_status move_to_equilibrium(cli_context *cli) {
  if (!cli_has(cli, "--from-equilibrium")) return QDOT_OK;
  qdot_model *moved = NULL;
  CLI_TRY(qdot_model_at_equilibrium(cli->model, &moved, cli->messages));
  cli_use_model(cli, moved);
  return QDOT_OK;
}

// ---- Variants in one figure ----

static qdot_status use_variant(cli_context *cli, const qdot_variation *v, int64_t index, const char **label) {
  double part = v->count > 1 ? (double)index / (double)(v->count - 1) : 0;
  double value = v->values ? v->values[index] : v->a + part * (v->b - v->a);
  const char *unit =
      qdot_model_describe(cli->model)->inputs[qdot_model_find_input(cli->model, v->name, NULL)].unit;
  const char *setting = cli_format(cli, "%s=%s %s", v->name, cli_digits(cli, value), unit);
  *label = cli_format(cli, "%s = %.4g%s%s", v->name, value, *unit ? " " : "", unit);
  qdot_model *variant = NULL;
  CLI_TRY(qdot_model_with(cli->model, &setting, 1, &variant, cli->messages));
  cli_use_model(cli, variant);
  return move_to_equilibrium(cli);
}

static qdot_status overlay_variants(cli_context *cli, const qdot_plot_options *plot) {
  enum { MOST_VARIANTS = 32 };
  const char *path = cli_value(cli, "-o"), *labels[MOST_VARIANTS];
  qdot_figure_format format = QDOT_SVG;
  if (!path || !qdot_figure_format_of(path, &format) || cli->json)
    return cli_fail(cli, QDOT_BAD_ARGUMENT,
                    "--vary draws its runs into -o FILE.svg, .png or .pdf; `qdot sweep` gives their numbers");
  if (cli->solver.verify)
    return cli_fail(cli, QDOT_BAD_ARGUMENT, "--verify takes one run; `qdot sweep --verify` takes many");
  qdot_variation variation;
  CLI_TRY(cli_axis(cli, cli_value(cli, "--vary"), &variation));
  if (variation.count > MOST_VARIANTS)
    return cli_fail(cli, QDOT_BAD_ARGUMENT, "a figure takes at most %d variants", MOST_VARIANTS);
  const qdot_model *base = cli->model, *models[MOST_VARIANTS];
  for (int i = 0; i < variation.count; i++) {
    cli->model = base;
    CLI_TRY(use_variant(cli, &variation, i, &labels[i]));
    models[i] = cli->model;
  }
  cli_output *output = NULL;
  CLI_TRY(cli_output_open(cli, path, &output));
  qdot_document document = {0};
  qdot_status status =
      qdot_plot_variants(models, labels, (int)variation.count, plot, format, &document, cli->messages);
  return cli_output_document(cli, output, &document, status);
}

static void free_sweep(void *sweep) { qdot_sweep_free(sweep); }

// A bifurcation diagram is a sweep of each plot's Y, or else of the first column after t.
static qdot_status sweep_marks(cli_context *cli, qdot_run_options options) {
  cli_strings plots = cli_values(cli, "--plot");
  CLI_TRY(request_plots(cli, plots, &options));
  const char **heights = cli_alloc(cli, (size_t)plots.count + 1, sizeof *heights);
  if (plots.count == 0) {
    qdot_run *run = NULL;
    CLI_TRY(create_run(cli, &options, &run));
    heights[0] = qdot_run_describe(run)->columns[qdot_run_describe(run)->n_columns > 1].name;
  }
  for (int i = 0; i < plots.count; i++) heights[i] = options.expressions[2 * i + 1];
  qdot_variation variation;
  CLI_TRY(cli_axis(cli, cli_value(cli, "--vary"), &variation));
  qdot_sweep_options wanted = {heights,
                               plots.count > 0 ? plots.count : 1,
                               &variation,
                               1,
                               .t = options.duration,
                               .tolerance = options.tolerance};
  qdot_sweep *sweep = NULL;
  CLI_TRY(qdot_sweep_create(cli->model, &wanted, &sweep, cli->messages));
  cli_defer(cli, free_sweep, sweep);
  return cli_sweep_report(cli, sweep, 0, qdot_sweep_run);
}

static qdot_status run(cli_context *cli) {
  qdot_run_options options = {.tolerance = cli->tolerance, .load_seconds = cli->load_seconds};
  CLI_TRY(cli_positive(cli, "--for", "s", &options.duration));
  CLI_TRY(cli_positive(cli, "--every", "s", &options.every));
  if (cli_has(cli, "--stable") && !cli_has(cli, "--from-equilibrium"))
    return cli_fail(cli, QDOT_BAD_ARGUMENT, "--stable goes with --from-equilibrium");
  bool by_marks = cli_has(cli, "--rows-at");
  if (by_marks && cli_has(cli, "--every"))
    return cli_fail(cli, QDOT_BAD_ARGUMENT, "give --every or --rows-at, not both");
  if (!cli_has(cli, "--vary") || by_marks) CLI_TRY(move_to_equilibrium(cli));
  if (cli_has(cli, "--vary") && by_marks) return sweep_marks(cli, options);
  options.progress = cli_progress();
  qdot_plot_options plot = plot_options_of(cli, &options);
  if (cli_has(cli, "--vary")) return overlay_variants(cli, &plot);

  const char *path = cli_value(cli, "-o");
  if (path) return run_into_file(cli, &options, path);
  if (cli->json && cli_has(cli, "--plot"))
    return cli_fail(cli, QDOT_BAD_ARGUMENT,
                    "with --json, --plot needs a file to draw into, as in -o plot.svg");
  return cli->json ? run_for_summary(cli, &options) : run_in_terminal(cli, options);
}

static const cli_option run_options[] = {
    {"--for", "T", "the duration (default: the model's)", false},
    {"--every", "DT", "the time between the rows of -o (default: 1/1000 of the duration)", false},
    {"--rows-at", "COND", "rows only where this turns true, or this event fires", false},
    {"--from-equilibrium", NULL, "start at the nearest equilibrium, with the model's start velocities",
     false},
    CLI_STABLE_OPTION,
    {"--skip", "T", "the rows, the plots, highest, lowest, mean, rms and integral start at T", false},
    CLI_VERIFY_OPTION,
    {"--vary", "NAME=A,B,C", "draw a run for each value into one figure; also LOW:HIGH:N[:log]", false},
    {"--plot", "X,Y", "plot one expression against another", true},
    {"-o", "FILE", "write a .csv, .json, .svg, .png, .pdf or .html file; - is CSV on standard output", false},
    {0},
};

const cli_command cli_command_run = {
    .name = "run",
    .summary = "simulate, and show the final state, the events and the energy ledger",
    .examples = "qdot run pendulum.qdot\n"
                "qdot run pendulum.qdot --set theta=170deg --for 20s --every 10ms -o swing.csv\n"
                "qdot run belt.qdot --plot \"x,x'\"\n"
                "qdot run incline.qdot --plot t,s --plot t,rub.force -o incline.svg\n",
    .options = run_options,
    .run = run,
};
