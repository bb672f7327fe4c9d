// qdot_describe man|bash|zsh|fish: prints the manual page or a shell's completions, from the commands'
// tables.
#include "framework.h"

#include <ctype.h>
#include <string.h>

typedef void (*option_printer)(const cli_command *command, const cli_option *option);

static void print_options(const cli_command *command, const cli_option *options, option_printer print) {
  for (const cli_option *option = options; option && option->name; option++) print(command, option);
}

static void print_all_options(const cli_command *command, option_printer print) {
  print_options(command, command->options, print);
  if (command->takes_where) print_options(command, cli_where_options, print);
  if (!command->needs_no_model) print_options(command, cli_common_options, print);
}

// Each character of `special` is replaced by the string at its place in `replacements`.
static void put_escaped(const char *text, const char *special, const char *const *replacements) {
  for (; *text; text++) {
    const char *found = strchr(special, *text);
    if (found)
      fputs(replacements[found - special], stdout);
    else
      putchar(*text);
  }
}

// Values such as "c|python" are a list of words.
static bool has_choices(const cli_option *option) {
  return option->value && islower((unsigned char)option->value[0]) && strchr(option->value, '|');
}

static bool takes_file(const cli_option *option) { return option->value && strstr(option->value, "FILE"); }
static void put_choices(const cli_option *option) { put_escaped(option->value, "|", (const char *[]){" "}); }

// ---- The manual page ----

static void put_roff(const char *text) {
  fputs("\\&", stdout);
  put_escaped(text, "\\-'`^~\n", (const char *[]){"\\e", "\\-", "\\(aq", "\\(ga", "\\(ha", "\\(ti", "\n\\&"});
}

static void man_option(const cli_command *command, const cli_option *option) {
  (void)command;
  fputs(".TP\n\\fB", stdout);
  put_roff(option->name);
  fputs("\\fR \\fI", stdout);
  put_roff(option->value ? option->value : "");
  fputs("\\fR\n", stdout);
  put_roff(option->help);
  puts(option->repeats ? "; repeatable" : "");
}

static void man_command(const cli_command *command) {
  printf(".SS qdot %s%s ", command->name, command->needs_no_model ? "" : " MODEL");
  put_roff(command->arguments ? command->arguments : "");
  printf("%s\n%c", command->takes_where ? " [WHERE]" : "", toupper((unsigned char)command->summary[0]));
  put_roff(command->summary + 1);
  puts(".");
  put_roff(command->description ? command->description : "");
  putchar('\n');
  print_options(command, command->options, man_option);
  puts(".PP\n.EX");
  put_roff(command->examples);
  puts("\n.EE");
}

static void print_man(void) {
  printf(".TH QDOT 1 \"\" \"qdot %s\"\n", qdot_version());
  puts(".SH NAME\nqdot \\- derive and simulate Lagrangian mechanics, with exact dry friction\n"
       ".SH SYNOPSIS\n.B qdot\n.I COMMAND MODEL\n.RI [ ARGUMENTS ]\n"
       ".SH DESCRIPTION\n.I MODEL\nis a .qdot file of coordinates and energies, or of bodies and forces;\n"
       "\\- is standard input.\nValues are SI unless a unit is named.\n"
       "Results go to standard output, and warnings, errors and progress to standard error.\n"
       ".SH COMMANDS");
  for (const cli_command *const *command = cli_commands; *command; command++) man_command(*command);
  puts(".SH OPTIONS\nEvery command that reads a model takes these.");
  print_options(NULL, cli_common_options, man_option);
  puts(".SS WHERE\nWithout one of these, expressions are taken at the start.");
  print_options(NULL, cli_where_options, man_option);
  puts(".SH EXIT STATUS\n.TP\n0\nDone.\n.TP\n1\nThe model or the data is wrong.\n"
       ".TP\n2\nThe command line is wrong.\n.TP\n3\nNo solution was reached.\n"
       ".SH ENVIRONMENT\n.TP\n.B NO_COLOR\nTurns colour off.\n"
       ".SH SEE ALSO\nThe model language and the rest of the manual are in\n.I share/doc/qdot/README.md\n"
       "under the installation's prefix.");
}

// ---- Completions ----

static void bash_name(const cli_command *command, const cli_option *option) {
  (void)command;
  printf("%s ", option->name);
}

// What follows an option is one of its choices, any file, or nothing that can be completed.
static void bash_value(const cli_command *command, const cli_option *option) {
  if (!option->value || takes_file(option)) return;
  printf("    %s:%s) words='", command->name, option->name);
  if (has_choices(option)) put_choices(option);
  puts("'; compopt +o default ;;");
}

static void print_bash(void) {
  puts("_qdot() {\n  local word=$2 words='' command=${COMP_WORDS[1]} place=$3\n"
       "  [[ $word == -* ]] && place=option\n  ((COMP_CWORD == 1)) && command='' place=''\n"
       "  case $command:$place in");
  fputs("    :) words='", stdout);
  for (const cli_command *const *command = cli_commands; *command; command++) printf("%s ", (*command)->name);
  puts("--help --version' ;;\n    examples:examples) words=$(\"$1\" examples | awk '/^ +[a-z]/ { print $1 "
       "}') ;;");
  for (const cli_command *const *command = cli_commands; *command; command++) {
    printf("    %s:option) words='", (*command)->name);
    print_all_options(*command, bash_name);
    puts("--help' ;;");
    print_all_options(*command, bash_value);
  }
  puts("  esac\n  mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n}\n"
       "complete -o default -F _qdot qdot");
}

static void put_zsh(const char *text) {
  put_escaped(text, "'[]:\\", (const char *[]){"'\\''", "\\[", "\\]", "\\:", "\\\\"});
}

static void zsh_option(const cli_command *command, const cli_option *option) {
  (void)command;
  printf("      '%s%s[", option->repeats ? "*" : "", option->name);
  put_zsh(option->help);
  putchar(']');
  if (option->value) {
    putchar(':');
    put_zsh(option->value);
    fputs(takes_file(option) ? ":_files" : has_choices(option) ? ":(" : ": ", stdout);
  }
  if (has_choices(option)) {
    put_choices(option);
    putchar(')');
  }
  puts("' \\");
}

static void print_zsh(void) {
  puts("#compdef qdot\n\nif ((CURRENT == 2)); then\n  local -a subcommands=(");
  for (const cli_command *const *command = cli_commands; *command; command++) {
    printf("    '%s:", (*command)->name);
    put_zsh((*command)->summary);
    puts("'");
  }
  puts("  )\n  _describe command subcommands\n  return\nfi\n\nshift words\n((CURRENT--))\ncase $words[1] in");
  for (const cli_command *const *command = cli_commands; *command; command++) {
    printf("  %s)\n    _arguments \\\n", (*command)->name);
    print_all_options(*command, zsh_option);
    printf("      '--help[explain this command]'%s ;;\n",
           (*command)->needs_no_model ? "" : " '1:model:_files -g \"*.qdot(-.)\"' '*:argument:_files'");
  }
  puts("esac");
}

static void put_fish_description(const char *text) {
  fputs(" -d '", stdout);
  put_escaped(text, "'\\", (const char *[]){"\\'", "\\\\"});
  puts("'");
}

static void fish_option(const cli_command *command, const cli_option *option) {
  bool is_long = option->name[1] == '-';
  printf("complete -c qdot -n '__fish_seen_subcommand_from %s' %s %s", command->name, is_long ? "-l" : "-s",
         option->name + 1 + is_long);
  if (option->value) fputs(takes_file(option) ? " -r" : " -x", stdout);
  if (has_choices(option)) {
    fputs(" -a '", stdout);
    put_choices(option);
    putchar('\'');
  }
  put_fish_description(option->help);
}

static void print_fish(void) {
  for (const cli_command *const *command = cli_commands; *command; command++) {
    printf("complete -c qdot -f -n __fish_use_subcommand -a %s", (*command)->name);
    put_fish_description((*command)->summary);
    print_all_options(*command, fish_option);
  }
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*print)(void);
  } kinds[] = {{"man", print_man}, {"bash", print_bash}, {"zsh", print_zsh}, {"fish", print_fish}};
  for (int i = 0; argc == 2 && i < CLI_COUNT(kinds); i++) {
    if (strcmp(argv[1], kinds[i].name) != 0) continue;
    kinds[i].print();
    return fflush(stdout) != 0;
  }
  fputs("usage: qdot_describe man|bash|zsh|fish\n", stderr);
  return 2;
}
