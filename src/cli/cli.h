// What a command is, and all that the framework does for one. A command is a file commands/NAME.c that
// defines `const cli_command cli_command_NAME`. The framework parses its arguments, loads the model and calls
// `run`; then it prints the messages, frees what was deferred and makes the exit status.
#pragma once

#include "qdot.h"

#include <stdio.h>

#define CLI_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))
#define CLI_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

// Returns from the calling function unless the call succeeds.
#define CLI_TRY(call)                     \
  do {                                    \
    qdot_status tried_ = (call);          \
    if (tried_ != QDOT_OK) return tried_; \
  } while (0)

typedef struct cli_context cli_context;

typedef struct {
  const char *name;  // "--every", "-o"
  const char *value; // "DT"; NULL for a flag
  const char *help;
  bool repeats;
} cli_option;

#define CLI_VERIFY_OPTION \
  { "--verify", NULL, "repeat the work more accurately, and give each result's error", false }
#define CLI_STABLE_OPTION \
  { "--stable", NULL, "take the nearest equilibrium that is not unstable", false }

enum { CLI_ANY_NUMBER = 1 << 30 };

typedef struct {
  const char *name;
  const char *summary;              // one line, in lower case
  const char *description;          // further lines for --help, each ending in a newline; or NULL
  const char *examples;             // command lines for --help, each ending in a newline
  const char *arguments;            // those after MODEL, as in "EXPR..."; or NULL
  int min_arguments, max_arguments; // after MODEL
  const cli_option *options;        // besides --set, --tol and --json; ends with {0}; or NULL
  bool takes_where;                 // --at, --until, --for, --equilibrium, --steady
  bool needs_no_model;
  bool takes_file_settings; // --set NAME#2=VALUE
  qdot_status (*run)(cli_context *cli);
} cli_command;

typedef enum { CLI_START, CLI_AT, CLI_UNTIL, CLI_EQUILIBRIUM, CLI_STEADY } cli_where_kind;

typedef struct {
  cli_where_kind kind;
  double t; // of --at, or of --for; 0 for the default, and for an expression, which the model's timing has
  const char *until; // the condition, or NULL
} cli_where;

typedef struct {
  const char *const *at;
  int count;
} cli_strings;

struct cli_context {
  const cli_command *command;
  const qdot_model *model;   // with the settings applied
  qdot_messages *messages;   // for every library call; printed when the command ends
  cli_strings arguments;     // after MODEL
  cli_strings settings;      // of --set
  cli_strings file_settings; // those of the form NAME#2=VALUE, which the model does not get
  cli_where where;
  qdot_solver_options solver; // the model has them already
  double tolerance;
  bool json;
  bool colour;         // on standard output
  double load_seconds; // spent reading the model

  // The framework's own.
  struct cli_given *given;
  int n_given;
  struct cli_deferred *deferred;
  struct cli_input *inputs;
  int n_messages_printed;
};

extern const cli_command *const cli_commands[]; // ends with NULL

// The whole program, for a list of commands that ends with NULL. Returns the exit status.
int cli_main(const cli_command *const *commands, int argc, char **argv);

// ---- Options. The readers leave their result alone when the option is absent. ----

bool cli_has(const cli_context *cli, const char *option);
const char *cli_value(const cli_context *cli, const char *option); // NULL if absent
cli_strings cli_values(cli_context *cli, const char *option);
// The name and the value of each of the cli->n_given options, in the order given.
const char *cli_given_at(const cli_context *cli, int index, const char **value);
// `like` is a unit of the right dimension, as for qdot_quantity_parse. A value may use the model's params.
qdot_status cli_quantity(cli_context *cli, const char *option, const char *like, double *value);
qdot_status cli_positive(cli_context *cli, const char *option, const char *like, double *value);
qdot_status cli_integer(cli_context *cli, const char *option, int64_t low, int64_t high, int64_t *value);
// `choices` ends with NULL.
qdot_status cli_choice(cli_context *cli, const char *option, const char *const *choices, int *index);
// Reads `text`, a part of an option's value, as LOW:HIGH, or as LOW:HIGH:N if `count` is not NULL.
qdot_status cli_range(cli_context *cli, const char *option, const char *text, const char *like, double *low,
                      double *high, int64_t *count);

const char *cli_outer_comma(const char *text); // the first outside parentheses and brackets, or NULL
// Reads NAME=LOW:HIGH:N, NAME=LOW:HIGH:N:log or NAME=A,B,C, a value of --vary.
qdot_status cli_axis(cli_context *cli, const char *text, qdot_variation *variation);
qdot_eval_options cli_eval_options(cli_context *cli); // the arguments, taken at WHERE

// ---- Memory, freed in reverse order when the command ends. Running out ends the program cleanly. ----

void *cli_alloc(cli_context *cli, size_t count, size_t size) __attribute__((returns_nonnull)); // zeroed
char *cli_format(cli_context *cli, const char *format, ...) CLI_PRINTF(2);
void cli_defer(cli_context *cli, void (*release)(void *), void *resource);
char *cli_own(cli_context *cli, char *text);             // from malloc, or NULL
void cli_use_model(cli_context *cli, qdot_model *model); // makes it the command's model, and owns it

// ---- Messages and progress, on standard error ----

// Prints an error after the library's messages so far, and returns `status`.
qdot_status cli_fail(cli_context *cli, qdot_status status, const char *format, ...) CLI_PRINTF(3);
void cli_warn(cli_context *cli, const char *format, ...) CLI_PRINTF(2);
void cli_note(cli_context *cli, const char *format, ...) CLI_PRINTF(2);
void cli_print_messages(cli_context *cli); // those not printed yet
// "; did you mean 'NAME'?", or "" if no candidate is near.
const char *cli_suggestion(cli_context *cli, const char *name, const char *const *candidates, int count);

// Shows progress on a terminal after a second, and cancels on Ctrl-C or a closed pipe. Until this has been
// called, those end the program at once. Report from one thread at a time.
qdot_progress cli_progress(void);
bool cli_cancelled(void);
double cli_clock(void); // seconds

// ---- Results for people, on standard output. A failed write is reported when the command ends. ----

typedef enum { CLI_PLAIN, CLI_BOLD, CLI_DIM, CLI_RED, CLI_GREEN, CLI_YELLOW, CLI_CYAN } cli_style;

const char *cli_styled(cli_context *cli, cli_style style, const char *text);
const char *cli_number(cli_context *cli, double value);                      // to 7 digits
const char *cli_amount(cli_context *cli, double value, const char *unit);    // "2.5 m"
const char *cli_title(cli_context *cli, const char *name, const char *unit); // "x [m]"
int cli_width(const char *text);                                             // in terminal cells
void cli_heading(cli_context *cli, const char *format, ...) CLI_PRINTF(2);

// An indented table. `alignment` has an `l` or an `r` for each column; tabs part the cells of a row.
typedef struct cli_table cli_table;

cli_table *cli_table_create(cli_context *cli, const char *alignment);
void cli_table_header(cli_table *table, const char *format, ...) CLI_PRINTF(2);
void cli_table_row(cli_table *table, const char *format, ...) CLI_PRINTF(2);
void cli_table_print(const cli_table *table);

// ---- Results for programs ----

const char *cli_digits(cli_context *cli, double value); // all that it takes to read it back
// One line for each expression, which a vector's components share. `errors` may be NULL.
void cli_print_values(cli_context *cli, const qdot_column *columns, const double *values,
                      const double *errors, int count);
// Prints JSON text from the library; NULL means that memory ran out.
qdot_status cli_print_json(cli_context *cli, const char *json);
// One cell, quoted where needed. Text that a spreadsheet would take for a formula gets a leading apostrophe.
void cli_csv_text(FILE *file, const char *text);
void cli_csv_header(FILE *file, const char *name, const char *unit); // "name [unit]", or "name"
void cli_csv_number(FILE *file, double value);                       // empty if not finite

// ---- Output files ----

typedef enum { CLI_CSV, CLI_JSON, CLI_FIGURE, CLI_OTHER } cli_file_kind;

// A file is written beside its target and renamed when complete, so a failure leaves an earlier one intact.
// "-", devices and pipes are written directly.
typedef struct {
  FILE *file;
  bool keeps_partial; // set it for rows: those of a failed or cancelled command go to FILE.partial
  cli_file_kind kind;
  qdot_figure_format format; // of a figure
  const char *path;
  const char *target, *temporary; // NULL when written directly
  bool is_standard_output;
} cli_output;

// Names a file that the command reads, which no output may replace. The model and its tables are named.
void cli_protect(cli_context *cli, const char *path);
// The endings of a command that writes rows, JSON or a figure.
extern const char *const cli_usual_endings[];
// Open before a long job, so that a bad path fails early. One that is never closed is discarded.
qdot_status cli_output_open(cli_context *cli, const char *path, cli_output **result);
// The same for a file whose kind is told by its ending, one of `endings` ("csv", ..., NULL). "-" and devices
// take the first, or JSON after --json. Without a path the result is NULL.
qdot_status cli_output_choose(cli_context *cli, const char *path, const char *const *endings,
                              cli_output **result);
// Keeps or discards the file, by the command's status so far. Returns that status, or that of a failed write.
// A writer that sees ferror(file) should stop and call this, which reports the cause.
qdot_status cli_output_close(cli_context *cli, cli_output *output, qdot_status status);
// These write and close. The first frees its document, which after a failure is kept as NAME.partial.ENDING.
qdot_status cli_output_document(cli_context *cli, cli_output *output, qdot_document *document,
                                qdot_status status);
qdot_status cli_output_json(cli_context *cli, cli_output *output, const char *json);
// Opens, writes and closes.
qdot_status cli_output_write(cli_context *cli, const char *path, const void *bytes, size_t length);
