#include "examples.h"
#include "cli.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

// An example's first line is a comment that sums it up.
static const char *summary(cli_context *cli, const cli_example *example) {
  const char *text = example->text + strspn(example->text, "# ");
  return cli_format(cli, "%.*s", (int)strcspn(text, "\n"), text);
}

static qdot_status print_json(cli_context *cli, const cli_example *examples, int count) {
  json_t *list = json_array();
  for (const cli_example *example = examples; example < examples + count; example++) {
    json_t *item = json_pack("{ss ss ss}", "name", example->name, "summary", summary(cli, example), "text",
                             example->text);
    json_array_append_new(list, item);
  }
  json_t *document = json_pack("{so}", "examples", list);
  char *text = json_array_size(list) == (size_t)count ? json_dumps(document, 0) : NULL;
  json_decref(document);
  cli_defer(cli, free, text);
  return cli_print_json(cli, text);
}

static qdot_status list_examples(cli_context *cli) {
  if (cli->json) return print_json(cli, cli_examples, cli_n_examples);
  cli_table *table = cli_table_create(cli, "ll");
  for (const cli_example *example = cli_examples; example < cli_examples + cli_n_examples; example++)
    cli_table_row(table, "%s\t%s", cli_styled(cli, CLI_CYAN, example->name), summary(cli, example));
  cli_table_print(table);
  puts("\nTo run one: qdot examples pendulum | qdot run -");
  return QDOT_OK;
}

static qdot_status print_example(cli_context *cli, const char *name) {
  const char **names = cli_alloc(cli, cli_n_examples, sizeof *names);
  for (int i = 0; i < cli_n_examples; i++) {
    names[i] = cli_examples[i].name;
    if (strcmp(name, names[i]) != 0 && strcmp(name, cli_format(cli, "%s.qdot", names[i])) != 0) continue;
    if (cli->json) return print_json(cli, &cli_examples[i], 1);
    fputs(cli_examples[i].text, stdout);
    return QDOT_OK;
  }
  const char *advice = cli_suggestion(cli, name, names, cli_n_examples);
  return cli_fail(cli, QDOT_BAD_ARGUMENT, "there is no example '%s'%s", name,
                  *advice ? advice : "; 'qdot examples' lists them");
}

static qdot_status examples(cli_context *cli) {
  return cli->arguments.count == 0 ? list_examples(cli) : print_example(cli, cli->arguments.at[0]);
}

const cli_command cli_command_examples = {
    .name = "examples",
    .summary = "list the built-in examples, or print one",
    .examples = "qdot examples\n"
                "qdot examples belt > my_belt.qdot\n"
                "qdot examples bouncing_ball | qdot run -\n",
    .arguments = "[NAME]",
    .max_arguments = 1,
    .needs_no_model = true,
    .run = examples,
};
