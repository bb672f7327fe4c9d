// --help, for the program and for each command.
#include "framework.h"

#include <string.h>

static void print_examples(cli_context *cli, const char *lines) {
  cli_heading(cli, "Examples");
  while (*lines) {
    int length = (int)strcspn(lines, "\n");
    printf("  %.*s\n", length, lines);
    lines += length + (lines[length] == '\n');
  }
}

static void print_options(cli_context *cli, const char *heading, const cli_option *options) {
  cli_heading(cli, "%s", heading);
  cli_table *table = cli_table_create(cli, "ll");
  for (const cli_option *option = options; option->name; option++) {
    const char *form = option->value ? cli_format(cli, "%s %s", option->name, option->value) : option->name;
    cli_table_row(table, "%s\t%s%s", cli_styled(cli, CLI_CYAN, form), option->help,
                  option->repeats ? "; repeatable" : "");
  }
  cli_table_print(table);
  putchar('\n');
}

void cli_print_overview(cli_context *cli, const cli_command *const *commands) {
  puts("qdot derives and simulates Lagrangian mechanics, with exact dry friction.\n\n"
       "usage: qdot COMMAND MODEL [ARGUMENTS]\n");
  cli_heading(cli, "Commands");
  cli_table *table = cli_table_create(cli, "ll");
  for (; *commands; commands++)
    cli_table_row(table, "%s\t%s", cli_styled(cli, CLI_CYAN, (*commands)->name), (*commands)->summary);
  cli_table_print(table);
  putchar('\n');
  print_options(cli, "Options of every command", cli_common_options);
  print_examples(cli, "qdot examples pendulum > pendulum.qdot\n"
                      "qdot run pendulum.qdot\n"
                      "qdot derive pendulum.qdot\n");
  puts("\nMODEL is a .qdot file, or - for standard input. 'qdot COMMAND --help' says more about a command,\n"
       "and 'qdot --version' gives the version.\n"
       "Exit status: 0 done, 1 wrong model or data, 2 wrong command line, 3 no solution reached.");
}

const char *cli_usage(cli_context *cli) {
  const cli_command *command = cli->command;
  const char *arguments = command->arguments ? cli_format(cli, " %s", command->arguments) : "";
  return cli_format(cli, "qdot %s%s%s%s [OPTIONS]", command->name, command->needs_no_model ? "" : " MODEL",
                    arguments, command->takes_where ? " [WHERE]" : "");
}

void cli_print_help(cli_context *cli) {
  const cli_command *command = cli->command;
  printf("qdot %s: %s\n\nusage: %s\n\n", command->name, command->summary, cli_usage(cli));
  if (command->description) puts(command->description);
  if (command->options) print_options(cli, "Options", command->options);
  if (command->takes_where) print_options(cli, "WHERE (default: at the start)", cli_where_options);
  if (!command->needs_no_model) print_options(cli, "Options of every command", cli_common_options);
  print_examples(cli, command->examples);
}
