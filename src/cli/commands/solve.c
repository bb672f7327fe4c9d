#include "cli.h"
#include "qdot.h"

static void free_solution(void *solution) { qdot_solution_free(solution); }

static qdot_status solve(cli_context *cli) {
  const char *least = cli_value(cli, "--minimize"), *most = cli_value(cli, "--maximize");
  if (least && most) return cli_fail(cli, QDOT_BAD_ARGUMENT, "give --minimize or --maximize, not both");
  cli_strings find = cli_values(cli, "--find"), conditions = cli_values(cli, "--so-that");
  qdot_solve_options options = {.size = sizeof options,
                                .eval = cli_eval_options(cli),
                                .find = find.at,
                                .n_find = find.count,
                                .conditions = conditions.at,
                                .n_conditions = conditions.count,
                                .objective = least ? least : most,
                                .maximize = most != NULL};
  qdot_solution *solution = NULL;
  CLI_TRY(qdot_solve(cli->model, &options, &solution, cli->messages));
  cli_defer(cli, free_solution, solution);
  cli_print_messages(cli);
  if (cli->json) return cli_print_json(cli, solution->json);
  for (int j = 0; j < solution->n_found; j++) puts(cli_digits(cli, solution->found[j].value));
  cli_print_values(cli, solution->columns, solution->values, NULL, solution->n_columns);
  return QDOT_OK;
}

static const cli_option options[] = {
    {"--find", "NAME[=LOW:HIGH]", "a param or a start value to find, in SI unless '-> UNIT' follows", true},
    {"--so-that", "COND", "what is to hold; without an objective, one == for each name", true},
    {"--minimize", "EXPR", "make this least", false},
    {"--maximize", "EXPR", "make this greatest", false},
    {0},
};

const cli_command cli_command_solve = {
    .name = "solve",
    .summary = "find the params or start values that make something happen, or make it best",
    .description = "Each value that is found is printed on a line, and then each EXPR there. The model's "
                   "values are the\n"
                   "guess, and of several solutions the nearest is taken.\n",
    .examples = "qdot solve incline.qdot --find mu --so-that \"s == 0.2 m\" --until \"s' < 0\"\n"
                "qdot solve projectile.qdot x --find \"aim=0:90deg -> deg\" --maximize x --at 10s\n"
                "qdot solve incline.qdot --find mu=0:2 --minimize mu --so-that rub.stuck\n",
    .arguments = "[EXPR...]",
    .max_arguments = CLI_ANY_NUMBER,
    .options = options,
    .takes_where = true,
    .run = solve,
};
