#include "cli.h"
#include "qdot.h"

#include <string.h>

// MODEL.html, in the working directory.
static const char *default_path(cli_context *cli) {
  const char *path = qdot_model_describe(cli->model)->path;
  const char *slash = strrchr(path, '/');
  const char *name = slash ? slash + 1 : path;
  const char *ending = strrchr(name, '.');
  if (!ending || ending == name) return "report.html";
  return cli_format(cli, "%.*s.html", (int)(ending - name), name);
}

static qdot_status run(cli_context *cli) {

  if (cli->json)
    return cli_fail(cli, QDOT_BAD_ARGUMENT, "a report is a page, and has no --json; `qdot run` has");
  cli_strings plots = cli_values(cli, "--plot");
  qdot_plot_options options = {.tolerance = cli->tolerance, .plots = plots.at, .n_plots = plots.count};
  CLI_TRY(cli_positive(cli, "--for", "s", &options.duration));

  const char *path = cli_has(cli, "-o") ? cli_value(cli, "-o") : default_path(cli);

  cli_output *output = NULL;
  CLI_TRY(cli_output_choose(cli, path, (const char *[]){"html", "htm", NULL}, &output));

  options.progress = cli_progress();
  qdot_document page = {0};
  qdot_status status = qdot_report(cli->model, &options, &page, cli->messages);
  CLI_TRY(cli_output_document(cli, output, &page, status));
  if (!output->is_standard_output) printf("Wrote %s\n", path);
  return QDOT_OK;
}

static const cli_option report_options[] = {
    {"-o", "FILE.html", "the page to write (default: the model's name with .html, in this folder)", false},
    {"--for", "T", "the duration (default: the model's)", false},
    {"--plot", "X,Y", "a further plot, of one expression against another", true},
    {0},
};

const cli_command cli_command_report = {
    .name = "report",
    .summary = "write one page with the animation, free-body diagrams, plots and derivation",
    .description = "The page is self-contained, and works offline in any browser.\n",
    .examples = "qdot report incline.qdot\n"
                "qdot report wedge.qdot --for 0.5s --plot t,face.load -o lecture.html\n",
    .options = report_options,
    .run = run,
};
