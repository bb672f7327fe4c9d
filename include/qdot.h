// libqdot: a compiler and simulator for Lagrangian mechanics with friction.
//
//   text --qdot_model_load--> model --qdot_program_create--> program --qdot_sim_create--> sim
//
// Models and programs are immutable and may be shared between threads. A sim and a message list belong to
// one thread at a time. Free an object before the one it was made from; every qdot_*_free accepts NULL.
// Values are SI unless a unit is named beside them. The library never prints or exits.
#ifndef QDOT_H
#define QDOT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define QDOT_API __attribute__((visibility("default")))

QDOT_API const char *qdot_version(void);

// ---- Statuses and messages ----

// The first four are the command's exit statuses.
typedef enum {
  QDOT_OK = 0,
  QDOT_BAD_MODEL = 1,    // the model or the data is wrong, or past a limit
  QDOT_BAD_ARGUMENT = 2, // the call is wrong
  QDOT_NO_SOLUTION = 3,  // blow-up, singular inertia, no convergence, a condition never met
  QDOT_NO_MEMORY = 4,
  QDOT_CANCELLED = 5, // a progress callback asked to stop
} qdot_status;

typedef enum { QDOT_WARNING, QDOT_ERROR } qdot_severity;

typedef struct {
  qdot_severity severity;
  const char *text;        // the cause
  const char *hint;        // a suggested fix, or NULL
  const char *file;        // NULL if the message has no place
  int line, column, width; // from 1, in characters
  const char *source_line; // cut short if it is very long
  int source_column;       // the place in source_line
} qdot_message;

// Calls add their errors and warnings to a list; pass NULL to drop them. A repeated message is kept once.
typedef struct qdot_messages qdot_messages;

QDOT_API qdot_messages *qdot_messages_create(void); // NULL when out of memory
QDOT_API void qdot_messages_free(qdot_messages *messages);
QDOT_API void qdot_messages_clear(qdot_messages *messages);
QDOT_API int qdot_messages_count(const qdot_messages *messages);
QDOT_API const qdot_message *qdot_messages_at(const qdot_messages *messages, int index);

// Writes "FILE:LINE:COLUMN: error: ...", the marked line and the hint. Returns the length, as snprintf does.
QDOT_API size_t qdot_message_format(const qdot_message *message, bool colour, char *buffer, size_t size);

// Long calls report now and then how far they are, from 0 to 1. Returning false cancels the call.
typedef struct {
  bool (*report)(void *context, double fraction);
  void *context;
} qdot_progress;

// ---- Numbers ----

enum { QDOT_NUMBER_SIZE = 32 };

// Writes up to 15 digits, or 17 where it takes more to read back exactly, in any locale. Returns the length.
QDOT_API int qdot_number_format(double value, char buffer[QDOT_NUMBER_SIZE]);

// Reads "2.5", "10 ms" or "pi/2" into SI. With `like` (a unit such as "s"), a value that has a unit must
// have that dimension. `what` names the value in messages.
QDOT_API qdot_status qdot_quantity_parse(const char *text, const char *like, const char *what, double *value,
                                         qdot_messages *messages);

// ---- Models ----

typedef struct qdot_model qdot_model;

// Each setting is "NAME=VALUE", and replaces a parameter or a start value. Tables are found beside `path`.
QDOT_API qdot_status qdot_model_load(const char *path, const char *const *settings, int n_settings,
                                     qdot_model **model, qdot_messages *messages);
// The same from memory; `path` names the text in messages.
QDOT_API qdot_status qdot_model_parse(const char *path, const char *text, size_t length,
                                      const char *const *settings, int n_settings, qdot_model **model,
                                      qdot_messages *messages);
// A copy of a model with further settings.
QDOT_API qdot_status qdot_model_with(const qdot_model *base, const char *const *settings, int n_settings,
                                     qdot_model **model, qdot_messages *messages);
QDOT_API void qdot_model_free(qdot_model *model);

// A number that a setting can replace.
typedef enum { QDOT_PARAMETER, QDOT_COORDINATE, QDOT_VELOCITY, QDOT_STATE } qdot_input_kind;

typedef struct {
  qdot_input_kind kind;
  const char *name; // "k", "q[2]", "x'"
  const char *unit; // the SI unit; "" if it has none
  double value;     // before assembly; NAN for a parameter that has no value
  bool structural;  // it shapes the model (a loop bound), so only a setting can change it
} qdot_input;

typedef struct {
  const char *kind; // "particle", "spring", ...
  const char *name; // "" if it has none
  int line;
} qdot_part;

typedef struct {
  const char *path, *text;
  bool has_units;
  double duration;
  int n_parameters, n_coordinates, n_states;
  int n_inputs;
  const qdot_input *inputs; // the parameters, coordinates, velocities and states, in this order
  int n_outputs;
  const char *const *outputs; // their names
  int n_parts;
  const qdot_part *parts;
  int n_files;
  const char *const *files; // the data files that its tables read
} qdot_model_info;

QDOT_API const qdot_model_info *qdot_model_describe(const qdot_model *model);
// The index of an input, or -1 with an error that suggests a name.
QDOT_API int qdot_model_find_input(const qdot_model *model, const char *name, qdot_messages *messages);

// ---- Programs: a model compiled with the expressions that will be read from its runs ----

typedef struct qdot_program qdot_program;

typedef struct {
  bool trajectory;                // lead with t, each coordinate and its velocity, each state and each output
  const char *const *expressions; // "EXPR" or "EXPR -> UNIT"
  int n_expressions;
  const char *until; // a condition that ends the run when it turns true, or NULL
  bool interpret;    // run on the tape, not on native code
} qdot_request;

// One number of a row. A vector takes a column for each component.
typedef struct {
  const char *name; // "x", "bob.y"
  const char *unit; // the unit that the value comes in; "" if it has none
  int expression;   // its index in the request, or -1 for a column of the trajectory
} qdot_column;

QDOT_API qdot_status qdot_program_create(const qdot_model *model, const qdot_request *request,
                                         qdot_program **program, qdot_messages *messages);
QDOT_API void qdot_program_free(qdot_program *program);
QDOT_API int qdot_program_columns(const qdot_program *program, const qdot_column **columns);
QDOT_API bool qdot_program_is_native(const qdot_program *program);

// ---- Runs ----

typedef struct qdot_sim qdot_sim;

typedef enum {
  QDOT_STICK,
  QDOT_SLIP,
  QDOT_REVERSE,
  QDOT_IMPACT,
  QDOT_CLOSE,
  QDOT_OPEN,
  QDOT_EVENT,
} qdot_event_kind;

typedef struct {
  double t;
  qdot_event_kind kind;
  const char *part; // lives as long as the program
} qdot_event;

QDOT_API const char *qdot_event_kind_name(qdot_event_kind kind);

typedef struct {
  double tolerance; // relative to each variable's own scale
  double duration;  // no step passes this time until a later one is asked for; 0 for the model's
  void (*on_event)(void *context, const qdot_event *event);
  void *event_context;
  qdot_progress progress;
} qdot_sim_options;

typedef struct {
  double t;
  bool stopped;   // by a `stop` event or by the request's condition
  bool until_met; // by the condition
  bool stiff;     // the stiff method has been used
  int64_t steps, evaluations, events;
} qdot_sim_info;

QDOT_API qdot_sim_options qdot_sim_defaults(void);
QDOT_API qdot_status qdot_sim_create(const qdot_program *program, const qdot_sim_options *options,
                                     qdot_sim **sim, qdot_messages *messages);
QDOT_API void qdot_sim_free(qdot_sim *sim);

// Replaces an input for later starts. Parameters and start values that are defined by it follow.
QDOT_API qdot_status qdot_sim_set(qdot_sim *sim, int input, double value, qdot_messages *messages);
// Assembles the start, and puts the run at t = 0. A sim may be started any number of times.
QDOT_API qdot_status qdot_sim_start(qdot_sim *sim, qdot_messages *messages);
// Changes a parameter, coordinate, velocity or state of a run in progress, at its present time.
QDOT_API qdot_status qdot_sim_change(qdot_sim *sim, int input, double value, qdot_messages *messages);
// Moves on to time t, or to where the run stops before it. Closely spaced times are interpolated, and cost
// no steps. After a failure the run rests at the last time that was reached.
QDOT_API qdot_status qdot_sim_advance(qdot_sim *sim, double t, qdot_messages *messages);
// Moves on towards t, but no further than the end of the integrator's step or the next switch.
QDOT_API qdot_status qdot_sim_step(qdot_sim *sim, double t, qdot_messages *messages);
// The program's columns at the present time. A value that is not finite is an error.
QDOT_API qdot_status qdot_sim_read(qdot_sim *sim, double *row, qdot_messages *messages);
// Adds the warnings that only a whole run can show, such as a drag law whose range was never reached.
QDOT_API void qdot_sim_finish(qdot_sim *sim, qdot_messages *messages);
QDOT_API qdot_sim_info qdot_sim_describe(const qdot_sim *sim);
// The right-hand side for another integrator: y is the coordinates, velocities and states, and `rate` gets
// their time derivatives. It ends the run in progress.
QDOT_API qdot_status qdot_sim_rate(qdot_sim *sim, double t, const double *y, double *rate,
                                   qdot_messages *messages);

#ifdef __cplusplus
}
#endif

#endif
