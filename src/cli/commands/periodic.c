#include "branch.h"

#include <math.h>

enum { SAMPLES = 1000, MOST_EVENTS = 20, MOST_MULTIPLIERS = 12 };

static void free_periodic(void *periodic) { qdot_periodic_free(periodic); }

static double largest_multiplier(const qdot_orbit *orbit) {
  return orbit->n_multipliers > 0 ? hypot(orbit->multipliers[0][0], orbit->multipliers[0][1]) : 0;
}

static const char *seconds(const cli_context *cli) {
  return qdot_model_describe(cli->model)->has_units ? "s" : "";
}

// ---- For people ----

static void print_multipliers(cli_context *cli, const qdot_orbit *orbit) {
  if (orbit->n_multipliers > 0) cli_heading(cli, "Multipliers");
  cli_table *table = cli_table_create(cli, "ll");
  for (int k = 0; k < orbit->n_multipliers && k < MOST_MULTIPLIERS; k++) {
    const double *value = orbit->multipliers[k];
    cli_table_row(table, "%s\t%s", cli_complex(cli, value[0], value[1]),
                  value[1] != 0 ? cli_format(cli, "of size %s", cli_number(cli, hypot(value[0], value[1])))
                                : "");
  }
  cli_table_print(table);
  if (orbit->n_multipliers > MOST_MULTIPLIERS)
    printf("  and %d smaller ones\n", orbit->n_multipliers - MOST_MULTIPLIERS);
}

static void print_events(cli_context *cli, const qdot_orbit *orbit) {
  if (orbit->n_events > 0) cli_heading(cli, "Events");
  cli_table *table = cli_table_create(cli, "rlll");
  for (int k = 0; k < orbit->n_events && k < MOST_EVENTS; k++)
    cli_table_row(table, "%s\t%s\t%s\t%s", cli_number(cli, orbit->events[k].t), seconds(cli),
                  orbit->events[k].part, qdot_event_kind_name(orbit->events[k].kind));
  cli_table_print(table);
  if (orbit->n_events > MOST_EVENTS) printf("  and %d more\n", orbit->n_events - MOST_EVENTS);
}

static void print_orbit(cli_context *cli, const qdot_periodic *p, const qdot_orbit *orbit,
                        const char *title) {
  cli_heading(cli, "%s: %s", title, orbit->stable ? "stable" : "unstable");
  cli_table *table = cli_table_create(cli, "lrl");
  cli_table_row(table, "period\t%s\t%s", cli_number(cli, orbit->period), seconds(cli));
  for (int c = 0; c < p->n_columns; c++)
    cli_table_row(table, "%s\t%s\t%s", p->columns[c].name, cli_number(cli, orbit->values[c]),
                  p->columns[c].unit);
  cli_table_print(table);
  cli_heading(cli, "Start");
  table = cli_table_create(cli, "lrl");
  cli_variable_rows(cli, table, &p->variables, orbit->start);
  cli_table_print(table);
  print_multipliers(cli, orbit);
  print_events(cli, orbit);
}

static void print_branch(cli_context *cli, const qdot_periodic *p) {
  cli_branch_row *rows = cli_alloc(cli, (size_t)p->n_points, sizeof *rows);
  qdot_column *columns = cli_alloc(cli, (size_t)p->n_columns + 1, sizeof *columns);
  columns[0] = (qdot_column){"period", .unit = seconds(cli)};
  for (int c = 0; c < p->n_columns; c++) columns[c + 1] = p->columns[c];
  for (int k = 0; k < p->n_points; k++) {
    double *values = cli_alloc(cli, (size_t)p->n_columns + 1, sizeof *values);
    values[0] = p->points[k]->period;
    for (int c = 0; c < p->n_columns; c++) values[c + 1] = p->points[k]->values[c];
    rows[k] = (cli_branch_row){p->points[k]->value, values, p->points[k]->stable ? "stable" : "unstable",
                               p->points[k]->special};
  }
  cli_heading(cli, "Branch");
  cli_print_branch(cli, &(cli_branch){{p->parameter, .unit = p->unit},
                                      columns,
                                      p->n_columns + 1,
                                      rows,
                                      p->n_points,
                                      p->special,
                                      p->n_special,
                                      p->ends});
  for (int k = 0; k < p->n_solutions; k++)
    print_orbit(
        cli, p, p->solutions[k],
        cli_format(cli, "Orbit %d at %s = %s", k + 1, p->parameter, cli_number(cli, p->solutions[k]->value)));
}

// ---- Into a file ----

static void write_branch(const cli_context *cli, const qdot_periodic *p, FILE *file) {
  cli_csv_header(file, p->parameter, p->unit);
  putc(',', file);
  cli_csv_header(file, "period", seconds(cli));
  fputs(",stable,multiplier", file);
  for (int c = 0; c < p->n_columns; c++) {
    putc(',', file);
    cli_csv_header(file, p->columns[c].name, p->columns[c].unit);
  }
  putc('\n', file);
  for (int k = 0; k < p->n_points; k++) {
    const qdot_orbit *orbit = p->points[k];
    const double leading[] = {orbit->value, orbit->period, orbit->stable, largest_multiplier(orbit)};
    for (int c = 0; c < CLI_COUNT(leading) + p->n_columns; c++) {
      if (c > 0) putc(',', file);
      cli_csv_number(file, c < CLI_COUNT(leading) ? leading[c] : orbit->values[c - CLI_COUNT(leading)]);
    }
    putc('\n', file);
  }
}

static void write_samples(const qdot_periodic *p, FILE *file) {
  for (int k = -1; k < p->n_samples; k++)
    for (int c = 0; c < p->n_sample_columns; c++) {
      if (k < 0)
        cli_csv_header(file, p->sample_columns[c].name, p->sample_columns[c].unit);
      else
        cli_csv_number(file, p->samples[k * p->n_sample_columns + c]);
      putc(c + 1 < p->n_sample_columns ? ',' : '\n', file);
    }
}

static qdot_status write_file(cli_context *cli, const qdot_periodic *p, cli_output *output) {
  if (output->kind == CLI_JSON) return cli_output_json(cli, output, p->json);
  qdot_document figure = {0};
  if (output->kind == CLI_FIGURE) CLI_TRY(qdot_periodic_plot(p, output->format, &figure, cli->messages));
  if (output->kind == CLI_CSV && p->parameter) write_branch(cli, p, output->file);
  if (output->kind == CLI_CSV && !p->parameter) write_samples(p, output->file);
  return cli_output_document(cli, output, &figure, QDOT_OK);
}

static qdot_status periodic(cli_context *cli) {
  cli_output *output = NULL;
  CLI_TRY(cli_output_choose(cli, cli_value(cli, "-o"), cli_usual_endings, &output));
  qdot_periodic_options options = {sizeof options,
                                   cli->arguments.at,
                                   cli->arguments.count,
                                   cli_value(cli, "--period"),
                                   cli_value(cli, "--section"),
                                   cli_has(cli, "--here"),
                                   cli_value(cli, "--follow"),
                                   cli_value(cli, "--where"),
                                   .tolerance = cli->tolerance,
                                   .progress = cli_progress()};
  if (!options.follow && output && output->kind != CLI_JSON) options.samples = SAMPLES;
  const qdot_model_info *model = qdot_model_describe(cli->model);
  const char *amplitude = cli_format(cli, "highest(%s)", model->inputs[model->n_parameters].name);
  if (options.follow && output && output->kind == CLI_FIGURE && options.n_expressions == 0 && !cli->json) {
    options.expressions = &amplitude;
    options.n_expressions = 1;
  }
  qdot_periodic *p = NULL;
  CLI_TRY(qdot_periodic_find(cli->model, &options, &p, cli->messages));
  cli_defer(cli, free_periodic, p);
  cli_print_messages(cli);
  if (p->parameter) cli_note_ends(cli, p->parameter, p->ends);
  if (options.where && p->n_solutions == 0)
    cli_note(cli, "the branch has no orbit at %s = %s", p->parameter, options.where);
  if (output) CLI_TRY(write_file(cli, p, output));
  if (output && output->is_standard_output) return QDOT_OK;
  if (cli->json) return cli_print_json(cli, p->json);
  if (p->parameter)
    print_branch(cli, p);
  else
    print_orbit(cli, p, p->orbit, "Periodic motion");
  return QDOT_OK;
}

static const cli_option options[] = {
    {"--period", "T", "the period of a driven model, whose orbit starts at t = 0", false},
    {"--section", "COND", "without a drive: the orbit starts where this turns true, or this event fires",
     false},
    {"--here", NULL, "search from the start itself, and not from where a run settles", false},
    {"--follow", "NAME=LOW:HIGH", "trace the branch of orbits over this range of a param", false},
    {"--where", "VALUE", "with --follow: give every orbit of the branch at this value", false},
    {"-o", "FILE", "write the branch, or else one period, as .csv, .json, .svg, .png or .pdf", false},
    {0},
};

const cli_command cli_command_periodic = {
    .name = "periodic",
    .summary = "find a periodic motion and its stability, and follow it as a param changes",
    .description =
        "Each EXPR is taken over exactly one period, so highest(x) is an amplitude and harmonic(x, 1) the\n"
        "fundamental's. Unstable orbits are found too, through sticking, impacts and events.\n",
    .examples =
        "qdot periodic belt.qdot \"highest(x)\"\n"
        "qdot periodic duffing.qdot \"highest(x)\" --period \"2*pi/w\" --follow w=0.5:2.5 -o jump.svg\n"
        "qdot periodic walker.qdot --section heel --follow slope=0.005:0.017\n",
    .arguments = "[EXPR...]",
    .max_arguments = CLI_ANY_NUMBER,
    .options = options,
    .run = periodic,
};
