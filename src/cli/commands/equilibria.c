#include "branch.h"

#include <math.h>
#include <string.h>

static const cli_option options[] = {
    {"--in", "COORD=LOW:HIGH", "the range to search; a periodic coordinate's is one turn by default", true},
    {"--follow", "NAME=LOW:HIGH", "trace their branches over this range of a param", false},
    {"-o", "FILE", "with --follow: write the branches as .csv, .json, .svg, .png or .pdf", false},
    {0},
};

static void free_equilibria(void *equilibria) { qdot_equilibria_free(equilibria); }

static qdot_status read_range(cli_context *cli, const char *text, qdot_search_range *range) {
  const char *equals = strchr(text, '=');
  if (!equals) return cli_fail(cli, QDOT_BAD_ARGUMENT, "--in needs COORD=LOW:HIGH, not '%s'", text);
  range->coordinate = cli_format(cli, "%.*s", (int)(equals - text), text);
  int input = qdot_model_find_input(cli->model, range->coordinate, cli->messages);
  if (input < 0) return QDOT_BAD_ARGUMENT;
  const char *unit = qdot_model_describe(cli->model)->inputs[input].unit;
  return cli_range(cli, "--in", equals + 1, unit[0] ? unit : NULL, &range->low, &range->high, NULL);
}

static void print_equilibrium(cli_context *cli, const qdot_equilibria *all, int index) {
  static const char *const kinds[] = {
      [QDOT_ISOLATED] = "Equilibrium", [QDOT_BAND] = "Band", [QDOT_CONTINUUM] = "Continuum"};
  const qdot_equilibrium *e = &all->at[index];
  cli_heading(cli, "%s %d: %s", kinds[e->kind], index + 1, qdot_stability_name(e->stability));
  cli_table *table = cli_table_create(cli, "lrll");
  for (int j = 0; j < all->coordinates.count; j++) {
    const char *low = isinf(e->low[j]) ? "below the range" : cli_number(cli, e->low[j]);
    const char *high = isinf(e->high[j]) ? "above the range" : cli_number(cli, e->high[j]);
    const char *extent = strcmp(low, high) == 0 ? "" : cli_format(cli, "from %s to %s", low, high);
    cli_table_row(table, "%s\t%s\t%s\t%s", all->coordinates.names[j], cli_number(cli, e->position[j]),
                  all->coordinates.units[j], extent);
  }
  cli_variable_rows(cli, table, &all->states, e->state_values);
  cli_table_print(table);
  printf("  %s\n", e->reason);
}

static void print_ranges(cli_context *cli, const qdot_equilibria *all) {
  static const char *const origins[] = {[QDOT_RANGE_GIVEN] = "",
                                        [QDOT_RANGE_TURN] = "one turn",
                                        [QDOT_RANGE_DEFAULT] = "by default; --in changes it"};
  cli_heading(cli, all->count ? "Range" : "No equilibrium was found in the range");
  cli_table *table = cli_table_create(cli, "lrll");
  for (int j = 0; j < all->coordinates.count; j++)
    cli_table_row(table, "%s\t%s to %s\t%s\t%s", all->coordinates.names[j], cli_number(cli, all->low[j]),
                  cli_number(cli, all->high[j]), all->coordinates.units[j], origins[all->origins[j]]);
  cli_table_print(table);
}

// ---- Branches ----

static void free_branches(void *branches) { qdot_branches_free(branches); }

static void print_branch(cli_context *cli, const qdot_branches *all, int index) {
  const qdot_equilibrium_branch *branch = &all->at[index];
  int n = all->coordinates.count;
  cli_branch_row *rows = cli_alloc(cli, (size_t)branch->n_points, sizeof *rows);
  qdot_column *columns = cli_alloc(cli, (size_t)n + 1, sizeof *columns);
  for (int j = 0; j < n; j++)
    columns[j] = (qdot_column){all->coordinates.names[j], all->coordinates.units[j], -1};
  for (int k = 0; k < branch->n_points; k++) {
    const qdot_branch_point *point = &branch->points[k];
    rows[k] = (cli_branch_row){point->value, point->position, qdot_stability_name(point->stability),
                               point->special};
  }
  cli_heading(cli, "Branch %d", index + 1);
  cli_print_branch(cli, &(cli_branch){{all->parameter, all->unit, -1},
                                      columns,
                                      n,
                                      rows,
                                      branch->n_points,
                                      all->special,
                                      all->n_special,
                                      branch->ends});
}

static void write_cells(FILE *file, const qdot_variables *variables, const double *values) {
  for (int i = 0; i < variables->count; i++) {
    if (values)
      cli_csv_number(file, values[i]);
    else
      cli_csv_header(file, variables->names[i], variables->units[i]);
    putc(',', file);
  }
}

static void write_branches(const qdot_branches *all, FILE *file) {
  qdot_variables parameter = {1, &all->parameter, &all->unit};
  fputs("branch,", file);
  write_cells(file, &parameter, NULL);
  write_cells(file, &all->coordinates, NULL);
  write_cells(file, &all->states, NULL);
  fputs("stability\n", file);
  for (int b = 0; b < all->count; b++)
    for (const qdot_branch_point *point = all->at[b].points; point < all->at[b].points + all->at[b].n_points;
         point++) {
      fprintf(file, "%d,", b + 1);
      write_cells(file, &parameter, &point->value);
      write_cells(file, &all->coordinates, point->position);
      write_cells(file, &all->states, point->state_values);
      fprintf(file, "%s\n", qdot_stability_name(point->stability));
    }
}

static qdot_status write_file(cli_context *cli, const qdot_branches *all, cli_output *output) {
  if (output->kind == CLI_JSON) return cli_output_json(cli, output, all->json);
  qdot_document figure = {0};
  if (output->kind == CLI_FIGURE) CLI_TRY(qdot_branches_plot(all, output->format, &figure, cli->messages));
  if (output->kind == CLI_CSV) write_branches(all, output->file);
  return cli_output_document(cli, output, &figure, QDOT_OK);
}

static qdot_status follow(cli_context *cli, const qdot_search_range *ranges, int n_ranges) {
  cli_output *output = NULL;
  CLI_TRY(cli_output_choose(cli, cli_value(cli, "-o"), cli_usual_endings, &output));
  qdot_branch_options wanted = {sizeof wanted, cli_value(cli, "--follow"), ranges, n_ranges, cli_progress()};
  qdot_branches *all = NULL;
  CLI_TRY(qdot_equilibria_follow(cli->model, &wanted, &all, cli->messages));
  cli_defer(cli, free_branches, all);
  cli_print_messages(cli);
  for (int b = 0; b < all->count; b++) cli_note_ends(cli, all->parameter, all->at[b].ends);
  if (output) CLI_TRY(write_file(cli, all, output));
  if (output && output->is_standard_output) return QDOT_OK;
  if (cli->json) return cli_print_json(cli, all->json);
  if (all->count == 0) cli_heading(cli, "No equilibrium was found in the range");
  for (int b = 0; b < all->count; b++) print_branch(cli, all, b);
  cli_print_notes(cli, &all->notes);
  return QDOT_OK;
}

static qdot_status run(cli_context *cli) {
  cli_strings texts = cli_values(cli, "--in");
  qdot_search_range *ranges = cli_alloc(cli, (size_t)texts.count, sizeof *ranges);
  for (int k = 0; k < texts.count; k++) CLI_TRY(read_range(cli, texts.at[k], &ranges[k]));
  if (cli_has(cli, "--follow")) return follow(cli, ranges, texts.count);
  if (cli_has(cli, "-o"))
    return cli_fail(cli, QDOT_BAD_ARGUMENT, "-o writes branches, so it goes with --follow");
  qdot_equilibria *all = NULL;
  CLI_TRY(qdot_equilibria_find(cli->model, ranges, texts.count, &all, cli->messages));
  cli_defer(cli, free_equilibria, all);
  cli_print_messages(cli);
  if (cli->json) return cli_print_json(cli, cli_own(cli, qdot_equilibria_json(all)));
  for (int k = 0; k < all->count; k++) print_equilibrium(cli, all, k);
  print_ranges(cli, all);
  cli_print_notes(cli, &all->notes);
  return QDOT_OK;
}

const cli_command cli_command_equilibria = {
    .name = "equilibria",
    .summary = "list the equilibria in a range, with their stability",
    .examples = "qdot equilibria turning_hoop.qdot\n"
                "qdot equilibria incline.qdot --in s=-1:1\n"
                "qdot equilibria brake_squeal.qdot --follow mu=0:1\n",
    .options = options,
    .run = run,
};
