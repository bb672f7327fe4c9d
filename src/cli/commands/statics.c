#include "balance.h"

#include <math.h>

static const cli_option options[] = {
    {"--find", "PARAM", "solve for this parameter, so that the start is held; it may end in '-> UNIT'", true},
    {"--moving", NULL, "with --find: keep the start velocities, and leave the start free of acceleration",
     false},
    CLI_STABLE_OPTION,
    {0},
};

static void free_statics(void *statics) { qdot_statics_free(statics); }

static const char *found_text(cli_context *cli, const qdot_found *found) {
  if (found->min == found->max) return cli_number(cli, found->value);
  if (isinf(found->max)) return cli_format(cli, "%s or more", cli_number(cli, found->min));
  if (isinf(found->min)) return cli_format(cli, "%s or less", cli_number(cli, found->max));
  return cli_format(cli, "%s to %s", cli_number(cli, found->min), cli_number(cli, found->max));
}

static void print_found(cli_context *cli, const qdot_statics *statics) {
  cli_heading(cli, "Found");
  cli_table *table = cli_table_create(cli, "lrll");
  for (int k = 0; k < statics->n_found; k++) {
    const qdot_found *found = &statics->found[k];
    const char *remark = cli_format(cli, "what follows is for %s", cli_number(cli, found->value));
    cli_table_row(table, "%s\t%s\t%s\t%s", found->name, found_text(cli, found), found->unit,
                  found->min == found->max ? "" : remark);
  }
  cli_table_print(table);
}

static void print_results(cli_context *cli, const qdot_statics *statics) {
  const qdot_column *columns = NULL;
  const double *values = NULL;
  int count = qdot_statics_results(statics, &columns, &values);
  if (count == 0) return;
  cli_heading(cli, "Results");
  cli_table *table = cli_table_create(cli, "lrl");
  for (int i = 0; i < count; i++)
    cli_table_row(table, "%s\t%s\t%s", columns[i].name, cli_number(cli, values[i]), columns[i].unit);
  cli_table_print(table);
}

static void print_reactions(cli_context *cli, const qdot_statics *statics) {
  cli_heading(cli, "Reactions");
  cli_table *table = cli_table_create(cli, "lrll");
  for (int k = 0; k < statics->n_reactions; k++) {
    const qdot_reaction *reaction = &statics->reactions[k];
    const char *force = cli_number(cli, reaction->force[0]);
    for (int i = 1; i < reaction->size; i++)
      force = cli_format(cli, "%s, %s", force, cli_number(cli, reaction->force[i]));
    if (reaction->size > 1) force = cli_format(cli, "(%s)", force);
    const char *remark = reaction->state;
    if (reaction->indeterminate) remark = cli_format(cli, "%s%sindeterminate", remark, remark[0] ? ", " : "");
    cli_table_row(table, "%s\t%s\t%s\t%s", reaction->part, force, reaction->unit, remark);
  }
  cli_table_print(table);
}

static qdot_status run(cli_context *cli) {
  cli_strings find = cli_values(cli, "--find");
  qdot_statics_options wanted = {.size = sizeof wanted,
                                 .find = find.at,
                                 .n_find = find.count,
                                 .moving = cli_has(cli, "--moving"),
                                 .expressions = cli->arguments.at,
                                 .n_expressions = cli->arguments.count};
  if (wanted.moving && find.count == 0)
    return cli_fail(cli, QDOT_BAD_ARGUMENT,
                    "--moving goes with --find; 'eval --steady' finds a steady motion");
  if (cli_has(cli, "--stable") && find.count > 0)
    return cli_fail(cli, QDOT_BAD_ARGUMENT, "--find keeps the start position, so it takes no --stable");
  qdot_statics *statics = NULL;
  CLI_TRY(qdot_statics_find(cli->model, &wanted, &statics, cli->messages));
  cli_defer(cli, free_statics, statics);
  cli_print_messages(cli);
  if (cli->json) return cli_print_json(cli, cli_own(cli, qdot_statics_json(statics)));
  if (statics->n_found) print_found(cli, statics);
  print_results(cli, statics);
  cli_heading(cli, wanted.moving ? "Position" : "Equilibrium");
  cli_table *table = cli_table_create(cli, "lrl");
  cli_variable_rows(cli, table, &statics->coordinates, statics->position);
  cli_variable_rows(cli, table, &statics->states, statics->state_values);
  cli_table_print(table);
  if (statics->n_reactions) print_reactions(cli, statics);
  cli_print_notes(cli, &statics->notes);
  return QDOT_OK;
}

const cli_command cli_command_statics = {
    .name = "statics",
    .summary = "find the nearest equilibrium and its reactions, or the force that holds the start",
    .description = "No masses are needed. With dry friction, --find gives the range of values that hold.\n",
    .examples = "qdot statics three_hinged_frame.qdot\n"
                "qdot statics held_crate.qdot --find F\n",
    .arguments = "[EXPR...]",
    .max_arguments = CLI_ANY_NUMBER,
    .options = options,
    .run = run,
};
