#include "cli.h"
#include "qdot.h"

static void free_evaluation(void *evaluation) { qdot_evaluation_free(evaluation); }

static qdot_status eval(cli_context *cli) {
  qdot_eval_options options = cli_eval_options(cli);
  qdot_evaluation *evaluation = NULL;
  CLI_TRY(qdot_eval(cli->model, &options, &evaluation, cli->messages));
  cli_defer(cli, free_evaluation, evaluation);
  cli_print_messages(cli);
  if (cli->json) return cli_print_json(cli, evaluation->json);
  cli_print_values(cli, evaluation->columns, evaluation->values, qdot_evaluation_errors(evaluation),
                   evaluation->n_columns);
  return QDOT_OK;
}

static const cli_option options[] = {CLI_VERIFY_OPTION, {0}};

const cli_command cli_command_eval = {
    .name = "eval",
    .summary = "print expressions at the start, at a time or when a condition is met",
    .description = "Each expression is printed on a line of its own, in SI unless it ends in '-> UNIT'.\n",
    .examples = "qdot eval pendulum.qdot \"theta''\"\n"
                "qdot eval pendulum.qdot \"theta -> deg\" energy.dissipated --at 2.5s\n"
                "qdot eval incline.qdot t s --until rub.stuck --set mu=0.3\n"
                "qdot eval skydiver.qdot \"y' -> km/h\" --steady\n",
    .arguments = "EXPR...",
    .min_arguments = 1,
    .max_arguments = CLI_ANY_NUMBER,
    .options = options,
    .takes_where = true,
    .run = eval,
};
