#include "cli.h"
#include "qdot.h"

#include <stdlib.h>
#include <string.h>

static const cli_option options[] = {
    {"--to", "c|python", "the language; FILE.c and FILE.py imply it", false},
    {"-o", "FILE", "write the code to a file", false},
    {0},
};

static qdot_status choose_language(cli_context *cli, const char *path, int *language) {
  const char *extension = strrchr(path, '.');
  *language = -1;
  if (extension && strcmp(extension, ".c") == 0) *language = QDOT_C;
  if (extension && strcmp(extension, ".py") == 0) *language = QDOT_PYTHON;
  CLI_TRY(
      cli_choice(cli, "--to", (const char *[]){[QDOT_C] = "c", [QDOT_PYTHON] = "python", NULL}, language));
  if (*language >= 0) return QDOT_OK;
  return cli_fail(cli, QDOT_BAD_ARGUMENT, "export needs a language: `--to c` or `--to python`");
}

static qdot_status run(cli_context *cli) {
  if (cli->json) return cli_fail(cli, QDOT_BAD_ARGUMENT, "export writes code, so it takes no --json");
  const char *path = cli_has(cli, "-o") ? cli_value(cli, "-o") : "-";
  qdot_export_options wanted = {.tolerance = cli->tolerance};
  int language = 0;
  CLI_TRY(choose_language(cli, path, &language));
  wanted.language = language;
  char *code = NULL;
  CLI_TRY(qdot_export(cli->model, &wanted, &code, cli->messages));
  cli_defer(cli, free, code);
  return cli_output_write(cli, path, code, strlen(code));
}

const cli_command cli_command_export = {
    .name = "export",
    .summary = "write the model as C or Python that runs without qdot",
    .description =
        "The code has the parameters, start values, mass matrix and right-hand side, and a main that\n"
        "prints the trajectory. Constraints and dry friction come with it; contacts and events cannot.\n",
    .examples = "qdot export pendulum.qdot --to c -o pendulum.c\n"
                "qdot export belt.qdot --to python -o belt.py\n",
    .options = options,
    .run = run,
};
