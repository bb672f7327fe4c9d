#include "cli.h"
#include "qdot.h"

#include <math.h>

static void free_checked(void *checked) { qdot_checked_free(checked); }

static const char *counted(cli_context *cli, int count, const char *noun) {
  return cli_format(cli, "%d %s%s", count, noun, count == 1 ? "" : "s");
}

static void print_freedom(cli_context *cli, const qdot_model_info *model, const qdot_checked *checked) {
  printf("%s has %s of freedom", model->path, counted(cli, checked->dof, "degree"));
  if (checked->n_constraints > 0)
    printf(": %s and %s", counted(cli, model->n_coordinates, "coordinate"),
           counted(cli, checked->n_constraints, "constraint equation"));
  if (checked->n_redundant > 0) printf(", %d of them redundant", checked->n_redundant);
  puts(".");
}

static cli_table *start_section(cli_context *cli, const char *heading, const char *alignment) {
  putchar('\n');
  cli_heading(cli, "%s", heading);
  return cli_table_create(cli, alignment);
}

static const char *input_cells(cli_context *cli, const qdot_input *input) {
  const char *value = isnan(input->value) ? "no value" : cli_number(cli, input->value);
  return cli_format(cli, "%s\t%s\t%s", input->name, value, input->unit);
}

static void print_inputs(cli_context *cli, const char *heading, const qdot_input *inputs, int count) {
  while (count > 0 && inputs[count - 1].internal) count--; // such states come last
  if (count == 0) return;
  cli_table *table = start_section(cli, heading, "lrl");
  for (int i = 0; i < count; i++) cli_table_row(table, "%s", input_cells(cli, &inputs[i]));
  cli_table_print(table);
}

static void print_coordinates(cli_context *cli, const char *heading, const qdot_input *coordinates,
                              int count) {
  if (count == 0) return;
  cli_table *table = start_section(cli, heading, "lrllrl");
  for (int i = 0; i < count; i++)
    cli_table_row(table, "%s\t%s", input_cells(cli, &coordinates[i]),
                  input_cells(cli, &coordinates[count + i]));
  cli_table_print(table);
}

static void print_parts(cli_context *cli, const qdot_model_info *model) {
  if (model->n_parts == 0) return;
  cli_table *table = start_section(cli, "Parts", "lll");
  for (const qdot_part *part = model->parts; part < model->parts + model->n_parts; part++)
    cli_table_row(table, "%s\t%s\t%s", part->kind, part->name,
                  cli_styled(cli, CLI_DIM, cli_format(cli, "line %d", part->line)));
  cli_table_print(table);
}

static void print_loads(cli_context *cli, const qdot_checked *checked) {
  if (checked->n_loads == 0) return;
  putchar('\n');
  cli_heading(cli, "What enters each friction's load");
  for (const qdot_load *load = checked->loads; load < checked->loads + checked->n_loads; load++) {
    printf("  %s: %s", load->friction, load->n_sources > 0 ? load->sources[0] : "nothing");
    for (int i = 1; i < load->n_sources; i++) printf(", %s", load->sources[i]);
    putchar('\n');
  }
}

static qdot_status check(cli_context *cli) {
  qdot_checked *checked = NULL;
  CLI_TRY(qdot_check(cli->model, &checked, cli->messages));
  cli_defer(cli, free_checked, checked);
  cli_print_messages(cli);
  if (cli->json) return cli_print_json(cli, cli_own(cli, qdot_checked_json(cli->model, checked)));

  const qdot_model_info *model = qdot_model_describe(cli->model);
  const qdot_input *coordinates = model->inputs + model->n_parameters;
  const char *start =
      checked->n_constraints > 0 ? "Coordinates, before assembly" : "Coordinates, at the start";
  print_freedom(cli, model, checked);
  print_inputs(cli, "Parameters", model->inputs, model->n_parameters);
  print_coordinates(cli, start, coordinates, model->n_coordinates);
  print_inputs(cli, "States, at the start", coordinates + 2 * model->n_coordinates, model->n_states);
  print_parts(cli, model);
  print_loads(cli, checked);
  return QDOT_OK;
}

const cli_command cli_command_check = {
    .name = "check",
    .summary = "check a model, and list its degrees of freedom, parameters and parts",
    .examples = "qdot check wedge.qdot\n"
                "qdot check crank_slider.qdot --json\n",
    .run = check,
};
