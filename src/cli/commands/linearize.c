#include "balance.h"

#include <string.h>

// Past this many entries in x, u or y, the matrices are left to --json.
enum { MOST_SHOWN = 16 };

static const cli_option options[] = {
    {"--input", "PARAM", "an input is this parameter", true},
    {"--force", "COORD", "an input is a generalized force on this coordinate", true},
    {"--measure", "EXPR", "an output (default: all of x)", true},
    {"--every", "DT", "give the sampled form, with the inputs held between samples", false},
    {"-o", "FILE", "write .json, or .m for Octave and MATLAB", false},
    CLI_LINEARIZATION_OPTIONS,
    {0},
};

static void free_system(void *system) { qdot_state_space_free(system); }

static qdot_status read_inputs(cli_context *cli, qdot_linearize_options *wanted) {
  const char **names = cli_alloc(cli, (size_t)cli->n_given, sizeof *names);
  wanted->inputs = names;
  for (int k = 0; k < cli->n_given; k++) {
    const char *name = NULL, *option = cli_given_at(cli, k, &name);
    bool is_force = strcmp(option, "--force") == 0;
    if (!is_force && strcmp(option, "--input") != 0) continue;
    int index = qdot_model_find_input(cli->model, name, cli->messages);
    if (index < 0) return QDOT_BAD_ARGUMENT;
    if (qdot_model_describe(cli->model)->inputs[index].kind != (is_force ? QDOT_COORDINATE : QDOT_PARAMETER))
      return cli_fail(cli, QDOT_BAD_ARGUMENT,
                      "'%s' is not a %s; --input takes a parameter, and --force a coordinate", name,
                      is_force ? "coordinate" : "parameter");
    names[wanted->n_inputs++] = name;
  }
  return QDOT_OK;
}

static void print_matrix(cli_context *cli, const char *title, const qdot_variables *rows,
                         const qdot_variables *columns, const double *entries) {
  if (rows->count && columns->count) cli_print_matrix(cli, title, rows, columns, entries);
}

static void print_signals(cli_context *cli, const char *title, const qdot_variables *signals,
                          const double *values) {
  if (signals->count == 0) return;
  cli_heading(cli, "%s", title);
  cli_table *table = cli_table_create(cli, "lrl");
  cli_variable_rows(cli, table, signals, values);
  cli_table_print(table);
}

static void print_system(cli_context *cli, const qdot_state_space *s, bool has_measures) {
  if (s->every > 0)
    printf("x[k+1] = A x[k] + B u[k], y[k] = C x[k] + D u[k], every %s s\n", cli_number(cli, s->every));
  else
    puts("x' = A x + B u, y = C x + D u");
  bool is_small = s->x.count <= MOST_SHOWN && s->u.count <= MOST_SHOWN && s->y.count <= MOST_SHOWN;
  if (is_small) {
    print_matrix(cli, "A", &s->x, &s->x, s->a);
    print_matrix(cli, "B", &s->x, &s->u, s->b);
    if (has_measures) print_matrix(cli, "C", &s->y, &s->x, s->c);
    if (has_measures) print_matrix(cli, "D", &s->y, &s->u, s->d);
  }
  if (s->n_poles) cli_heading(cli, "Poles");
  for (int k = 0; k < s->n_poles; k++) printf("  %s\n", cli_complex(cli, s->poles[k][0], s->poles[k][1]));
  if (is_small) {
    print_signals(cli, "x is the deviation from", &s->x, s->x0);
    print_signals(cli, "u is the deviation from", &s->u, s->u0);
    if (has_measures) print_signals(cli, "y is the deviation from", &s->y, s->y0);
  }
  const char *remark = !is_small ? "the matrices are in --json and in -o FILE.m"
                                 : "the output y is x: C is the identity, and D is 0";
  if (!is_small || !has_measures) cli_print_notes(cli, &(qdot_notes){1, &remark});
  cli_print_notes(cli, &s->notes);
}

static qdot_status write_file(cli_context *cli, const qdot_state_space *system, cli_output *output) {
  if (output->kind == CLI_JSON)
    return cli_output_json(cli, output, cli_own(cli, qdot_state_space_json(system)));
  const char *script = cli_own(cli, qdot_state_space_script(system));
  if (!script) return cli_fail(cli, QDOT_NO_MEMORY, "out of memory");
  fputs(script, output->file);
  return cli_output_close(cli, output, QDOT_OK);
}

static qdot_status run(cli_context *cli) {
  cli_strings measures = cli_values(cli, "--measure");
  qdot_linearize_options wanted = {
      .size = sizeof wanted, .measures = measures.at, .n_measures = measures.count};
  CLI_TRY(cli_linearization(cli, &wanted.how));
  CLI_TRY(read_inputs(cli, &wanted));
  CLI_TRY(cli_positive(cli, "--every", "s", &wanted.every));
  cli_output *output = NULL;
  CLI_TRY(cli_output_choose(cli, cli_value(cli, "-o"), (const char *[]){"json", "m", NULL}, &output));

  qdot_state_space *system = NULL;
  CLI_TRY(qdot_linearize(cli->model, &wanted, &system, cli->messages));
  cli_defer(cli, free_system, system);
  cli_print_messages(cli);
  if (output) CLI_TRY(write_file(cli, system, output));
  if (output && output->is_standard_output) return QDOT_OK;
  if (cli->json) return cli_print_json(cli, cli_own(cli, qdot_state_space_json(system)));
  print_system(cli, system, measures.count > 0);
  return QDOT_OK;
}

const cli_command cli_command_linearize = {
    .name = "linearize",
    .summary = "print the state-space form x' = A x + B u, y = C x + D u",
    .description = "It linearizes where 'modes' would. Inputs and measures keep the order given.\n",
    .examples = "qdot linearize absorber.qdot --force x --measure x\n"
                "qdot linearize pendulum.qdot --force theta --every 10ms -o plant.m\n",
    .options = options,
    .run = run,
};
