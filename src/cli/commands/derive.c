#include "cli.h"
#include "qdot.h"

#include <string.h>

static const cli_option options[] = {
    {"--steps", NULL, "a worked solution, line by line", false},
    {"--solved", NULL, "the mass matrix and the accelerations too, where they stay readable", false},
    {"--assume", "COND", "take a condition as true, to resolve abs, sign and if", true},
    {"--about", "NAME=VALUE", "linearize there, with all else at 0: M, C, K and the frequencies", true},
    {"--find", "NAME", "solve the equations with no acceleration for this", true},
    {"--using", "INTEGRAL", "remove a velocity from each EXPR by energy or COORD.momentum", true},
    {"--hamiltonian", NULL, "the momenta, H and Hamilton's equations", false},
    {"--format", "KIND", "text (the default), latex, markdown or sympy", false},
    {0},
};

static void free_derivation(void *derivation) { qdot_derivation_free(derivation); }

// The titles are the lines that are not indented.
static void print_with_headings(cli_context *cli, char *text) {
  for (char *line = strsep(&text, "\n"); text; line = strsep(&text, "\n")) {
    if (*line == '\0' || *line == ' ')
      puts(line);
    else
      cli_heading(cli, "%s", line);
  }
}

static qdot_status run(cli_context *cli) {
  static const char *const formats[] = {[QDOT_DERIVE_TEXT] = "text",
                                        [QDOT_DERIVE_LATEX] = "latex",
                                        [QDOT_DERIVE_MARKDOWN] = "markdown",
                                        [QDOT_DERIVE_SYMPY] = "sympy",
                                        NULL};
  int format = cli->json ? QDOT_DERIVE_JSON : QDOT_DERIVE_TEXT;
  if (cli->json && cli_has(cli, "--format"))
    return cli_fail(cli, QDOT_BAD_ARGUMENT, "give --json or --format, not both");
  CLI_TRY(cli_choice(cli, "--format", formats, &format));

  cli_strings assumptions = cli_values(cli, "--assume"), about = cli_values(cli, "--about"),
              find = cli_values(cli, "--find"), integrals = cli_values(cli, "--using");
  qdot_derive_options basic = {cli->arguments.at, cli->arguments.count,    assumptions.at,
                               assumptions.count, cli_has(cli, "--steps"), cli_has(cli, "--solved")};
  qdot_derive_request asked = {sizeof asked, basic,           about.at,
                               about.count,  find.at,         find.count,
                               integrals.at, integrals.count, cli_has(cli, "--hamiltonian")};
  qdot_derivation *derivation = NULL;
  CLI_TRY(qdot_derive_with(cli->model, &asked, &derivation, cli->messages));
  cli_defer(cli, free_derivation, derivation);

  char *text = cli_own(cli, qdot_derivation_write(derivation, format));
  if (cli->json || !text) return cli_print_json(cli, text);
  if (format == QDOT_DERIVE_TEXT)
    print_with_headings(cli, text);
  else
    fputs(text, stdout);
  return QDOT_OK;
}

const cli_command cli_command_derive = {
    .name = "derive",
    .summary = "print the equations of motion, or any result as a formula",
    .description = "Parameters stay symbols, and need no values.\n",
    .examples = "qdot derive double_pendulum.qdot\n"
                "qdot derive drum_and_load.qdot --steps\n"
                "qdot derive incline.qdot rub.load \"s''\" --assume \"s' > 0\"\n"
                "qdot derive pendulum.qdot --about \"theta = 0\"\n"
                "qdot derive incline.qdot --find mu\n"
                "qdot derive pendulum.qdot --solved --format latex\n",
    .arguments = "[EXPR...]",
    .max_arguments = CLI_ANY_NUMBER,
    .options = options,
    .run = run,
};
