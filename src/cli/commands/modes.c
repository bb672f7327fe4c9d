#include "balance.h"

// Past this many coordinates and states, shapes and matrices are left to --json.
enum { MOST_SHOWN = 12 };

static const cli_option options[] = {CLI_LINEARIZATION_OPTIONS, {0}};

static void free_modes(void *modes) { qdot_modes_free(modes); }

static void print_state(cli_context *cli, const qdot_modes *modes) {
  const qdot_variables *coordinates = &modes->coordinates;
  cli_heading(cli, "Linearized at");
  cli_table *table = cli_table_create(cli, "lrl");
  cli_variable_rows(cli, table, coordinates, modes->position);
  for (int j = 0; j < coordinates->count; j++)
    if (modes->velocity[j] != 0)
      cli_table_row(table, "%s'\t%s\t%s%s", coordinates->names[j], cli_number(cli, modes->velocity[j]),
                    coordinates->units[j], coordinates->units[j][0] ? "/s" : "");
  cli_variable_rows(cli, table, &modes->states, modes->state_values);
  cli_table_print(table);
}

static void print_modes(cli_context *cli, const qdot_modes *modes) {
  cli_heading(cli, "Modes");
  cli_table *table = cli_table_create(cli, "rrrrrrr");
  cli_table_header(
      table, "\tomega [rad/s]\tfrequency [Hz]\tperiod [s]\tdamping ratio\ttime constant [s]\teigenvalue");
  for (int k = 0; k < modes->count; k++) {
    const qdot_mode *mode = &modes->at[k];
    cli_table_row(table, "%d\t%s\t%s\t%s\t%s\t%s\t%s", k + 1, cli_number(cli, mode->omega),
                  cli_number(cli, mode->frequency),
                  mode->omega > 0 ? cli_number(cli, 1 / mode->frequency) : "-",
                  cli_number(cli, mode->damping), mode->real < 0 ? cli_number(cli, -1 / mode->real) : "-",
                  cli_complex(cli, mode->real, mode->imaginary));
  }
  cli_table_print(table);
}

static void print_shapes(cli_context *cli, const qdot_modes *modes) {
  int n = modes->coordinates.count;
  cli_heading(cli, "Shapes");
  cli_table *table = cli_grid_create(cli, modes->count);
  const char *header = "";
  for (int k = 0; k < modes->count; k++) header = cli_format(cli, "%s\t%d", header, k + 1);
  cli_table_header(table, "%s", header);
  for (int j = 0; j < n + modes->states.count; j++) {
    const char *row = j < n ? modes->coordinates.names[j] : modes->states.names[j - n];
    for (int k = 0; k < modes->count; k++)
      row = cli_format(cli, "%s\t%s", row,
                       cli_complex(cli, modes->at[k].shape[j], modes->at[k].shape_imaginary[j]));
    cli_table_row(table, "%s", row);
  }
  cli_table_print(table);
}

static void print_matrix(cli_context *cli, const char *title, const qdot_variables *coordinates,
                         const double *entries) {
  for (int i = 0; i < coordinates->count * coordinates->count; i++) {
    if (entries[i] == 0) continue;
    cli_print_matrix(cli, title, coordinates, NULL, entries);
    return;
  }
}

static qdot_status run(cli_context *cli) {
  qdot_linearization how;
  qdot_modes *modes = NULL;
  CLI_TRY(cli_linearization(cli, &how));
  CLI_TRY(qdot_modes_find(cli->model, &how, &modes, cli->messages));
  cli_defer(cli, free_modes, modes);
  cli_print_messages(cli);
  if (cli->json) return cli_print_json(cli, cli_own(cli, qdot_modes_json(modes)));
  if (modes->count) print_modes(cli, modes);
  if (modes->coordinates.count + modes->states.count <= MOST_SHOWN) {
    if (modes->count) print_shapes(cli, modes);
    print_state(cli, modes);
    const qdot_matrices *all = qdot_modes_with_states(modes);
    print_matrix(cli, "Mass matrix M", &all->variables, all->mass);
    print_matrix(cli, "Damping matrix C", &all->variables, all->damping);
    print_matrix(cli, "Stiffness matrix K", &all->variables, all->stiffness);
  } else {
    cli_print_notes(cli, &(qdot_notes){1, (const char *[]){"the shapes and the matrices are in --json"}});
  }
  cli_print_notes(cli, &modes->notes);
  return QDOT_OK;
}

const cli_command cli_command_modes = {
    .name = "modes",
    .summary = "linearize, and print the frequencies, damping ratios and shapes",
    .description = "By default it linearizes at the equilibrium nearest to the start.\n",
    .examples = "qdot modes absorber.qdot\n"
                "qdot modes bicycle.qdot --here --set v=5\n"
                "qdot modes skydiver.qdot --steady\n",
    .options = options,
    .run = run,
};
