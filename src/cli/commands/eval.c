#include "cli.h"
#include "qdot.h"

static void free_evaluation(void *evaluation) { qdot_evaluation_free(evaluation); }

// One line for each expression, which a vector's components share.
static void print_values(const qdot_column *columns, const double *values, int count) {
  for (int i = 0; i < count; i++) {
    char digits[QDOT_NUMBER_SIZE];
    qdot_number_format(values[i], digits);
    bool line_goes_on = i + 1 < count && columns[i + 1].expression == columns[i].expression;
    printf("%s%c", digits, line_goes_on ? ' ' : '\n');
  }
}

static qdot_status eval(cli_context *cli) {
  static const qdot_eval_place places[] = {
      [CLI_EQUILIBRIUM] = QDOT_EVAL_EQUILIBRIUM, [CLI_STEADY] = QDOT_EVAL_STEADY};
  qdot_eval_options options = {
      .expressions = cli->arguments.at,
      .n_expressions = cli->arguments.count,
      .place = places[cli->where.kind],
      .until = cli->where.until,
      .t = cli->where.t,
      .tolerance = cli->tolerance,
      .progress = cli_progress(),
  };
  qdot_evaluation *evaluation = NULL;
  CLI_TRY(qdot_eval(cli->model, &options, &evaluation, cli->messages));
  cli_defer(cli, free_evaluation, evaluation);
  cli_print_messages(cli);
  if (cli->json) return cli_print_json(cli, evaluation->json);
  print_values(evaluation->columns, evaluation->values, evaluation->n_columns);
  return QDOT_OK;
}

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
    .takes_where = true,
    .run = eval,
};
