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

// The candidate that `name` is most likely a slip for, or NULL if none is near.
QDOT_API const char *qdot_suggest(const char *name, const char *const *candidates, int count);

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

typedef enum {
  QDOT_METHOD_AUTO,   // events; time steps take over, with a warning, where those cannot finish
  QDOT_METHOD_EVENTS, // locates every switch, to the tolerance
  QDOT_METHOD_STEPS,  // Moreau-Jean time stepping, of first order at switches
} qdot_method;

// Set `size` to the size of this struct, which later versions may lengthen. Zero is each field's default.
typedef struct {
  size_t size;
  qdot_method method;
  double step; // of time stepping; by default it follows the motion
  // qdot_eval, runs and sweeps repeat their work more accurately, give each result's error, and warn if it is
  // large.
  bool verify;
} qdot_solver_options;

// The same model, to be simulated so by every call that runs it or a copy of it. It shares the memory of
// `base`.
QDOT_API qdot_status qdot_model_with_solver(const qdot_model *base, const qdot_solver_options *options,
                                            qdot_model **model, qdot_messages *messages);

// Set `size` to the size of this struct, which later versions may lengthen. The times are expressions in the
// params, such as "200*T", and follow them through a sweep or a search; NULL is none.
typedef struct {
  size_t size;
  const char *end;  // takes the place of a `t` of 0 in the options of qdot_eval, a sweep or qdot_solve
  const char *skip; // highest, lowest, mean, rms and integral start there, and so do a run's rows and figure
  bool from_equilibrium; // the same three calls start each run at its nearest equilibrium
  // A condition or an event's name: runs and sweeps give a row only each time that it turns true or fires.
  const char *rows_at;
} qdot_timing;

// The same model with this timing, which its copies keep. It shares the memory of `base`.
QDOT_API qdot_status qdot_model_with_timing(const qdot_model *base, const qdot_timing *timing,
                                            qdot_model **model, qdot_messages *messages);
// As qdot_quantity_parse, but the text may use the model's params. The model may be NULL.
QDOT_API qdot_status qdot_model_quantity(const qdot_model *model, const char *text, const char *like,
                                         const char *what, double *value, qdot_messages *messages);

// A number that a setting can replace.
typedef enum { QDOT_PARAMETER, QDOT_COORDINATE, QDOT_VELOCITY, QDOT_STATE } qdot_input_kind;

typedef struct {
  qdot_input_kind kind;
  const char *name; // "k", "q[2]", "x'"
  const char *unit; // the SI unit; "" if it has none
  double value;     // before assembly; NAN for a parameter that has no value
  bool structural;  // it shapes the model (a loop bound), so only a setting can change it
  bool internal;    // a rotation or a cord keeps it, so it cannot be set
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
  QDOT_SLIDE, // along the surface of a switch
  QDOT_LEAVE,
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

// Replaces an input for later starts. Parameters and start values that are defined by it follow. Which shapes
// touch, a cord's way past its pulleys and the order of a spring's ends do not: a start warns if they
// would, and then needs qdot_model_with.
QDOT_API qdot_status qdot_sim_set(qdot_sim *sim, int input, double value, qdot_messages *messages);
// Assembles the start, and puts the run at t = 0. A sim may be started any number of times.
QDOT_API qdot_status qdot_sim_start(qdot_sim *sim, qdot_messages *messages);
// Changes a parameter, coordinate, velocity or state of a run in progress, at its present time. A parameter
// keeps that value at later starts; the others go back to their start values.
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
// The simulated time that has been spent in time stepping.
QDOT_API double qdot_sim_stepped(const qdot_sim *sim);
// The right-hand side for another integrator: y is the coordinates, velocities and states, and `rate` gets
// their time derivatives. It ends the run in progress.
QDOT_API qdot_status qdot_sim_rate(qdot_sim *sim, double t, const double *y, double *rate,
                                   qdot_messages *messages);

// ---- Checking a model ----
//
// What can be said of a model before it runs. It needs no inertia, and no values for its parameters.

// A friction whose load is worked out. Parts go by their names, or as "spring (line 7)".
typedef struct {
  const char *friction;
  int n_sources;
  const char *const *sources; // the parts that enter the load
} qdot_load;

typedef struct {
  int dof;           // the coordinates less the independent constraints, those on velocities included
  int n_constraints; // each component counts
  int n_redundant;   // those of them that follow from the others
  int n_loads;
  const qdot_load *loads;
} qdot_checked;

// Forms the equations, which gives their warnings, and assembles the start. The result owns what it points
// to.
QDOT_API qdot_status qdot_check(const qdot_model *model, qdot_checked **checked, qdot_messages *messages);
// What `qdot check --json` prints, to release with free(); NULL when out of memory.
QDOT_API char *qdot_checked_json(const qdot_model *model, const qdot_checked *checked);
QDOT_API void qdot_checked_free(qdot_checked *checked);

// ---- Whole runs ----
//
// A whole run in one call: its rows as they come, then its final state, events and energy ledger.

typedef struct qdot_run qdot_run;

// All zero is the model's own run.
typedef struct {
  double duration;                // 0 for the model's
  double every;                   // the time between rows; 0 for 1/1000 of the duration
  double tolerance;               // 0 for the default
  const char *const *expressions; // columns after those of the trajectory
  int n_expressions;
  double load_seconds; // spent on loading the model, to be counted as set-up
  qdot_progress progress;
} qdot_run_options;

// Takes a row at each multiple of `every`, and one where the run ends. Returning false cancels the run.
typedef struct {
  bool (*take)(void *context, const double *row);
  void *context;
  bool at_steps; // also a row after each step and switch, so that no swing falls between two rows
} qdot_row_sink;

typedef enum {
  QDOT_LEDGER_KINETIC,
  QDOT_LEDGER_POTENTIAL,
  QDOT_LEDGER_TOTAL,
  QDOT_LEDGER_DISSIPATED,
  QDOT_LEDGER_SUPPLIED,
  QDOT_LEDGER_ERROR,
  QDOT_LEDGER_SIZE,
} qdot_ledger_entry;

QDOT_API const char *qdot_ledger_entry_name(qdot_ledger_entry entry); // "kinetic", ...

typedef struct {
  const qdot_column *columns; // t, the rest of the trajectory, then the options' expressions
  int n_columns;
  const char *energy_unit;
  bool native;

  // What qdot_run_solve found. After a failure, `final` is the last row that could be read.
  const double *start, *final;               // [n_columns]; NULL if the run could not start
  const double *start_energy, *final_energy; // [QDOT_LEDGER_SIZE]
  const qdot_event *events;
  int n_events;
  bool complete; // it reached its duration or a `stop` event
  qdot_sim_info sim;
  double setup_seconds, solve_seconds;
} qdot_run_info;

// Compiles the model for the run.
QDOT_API qdot_status qdot_run_create(const qdot_model *model, const qdot_run_options *options, qdot_run **run,
                                     qdot_messages *messages);
QDOT_API void qdot_run_free(qdot_run *run);
// Runs from the start to the end, in memory that does not grow with the rows. `sink` may be NULL.
QDOT_API qdot_status qdot_run_solve(qdot_run *run, const qdot_row_sink *sink, qdot_messages *messages);
QDOT_API const qdot_run_info *qdot_run_describe(const qdot_run *run);
QDOT_API double qdot_run_stepped(const qdot_run *run); // as qdot_sim_stepped
// Of a complete run with `verify`, and else NULL: the estimated error of each final column, or NAN.
QDOT_API const double *qdot_run_errors(const qdot_run *run);
// When it and its more accurate repeat first differ in the third digit; NAN if they never do.
QDOT_API double qdot_run_parting(const qdot_run *run);
// What `qdot run --json` prints, for a run that has started. It lives as long as the run; NULL when out of
// memory.
QDOT_API const char *qdot_run_json(qdot_run *run);

// -- Expressions at one instant of a run, or in balance --

typedef enum {
  QDOT_EVAL_IN_RUN,      // at `t`, or at `until`
  QDOT_EVAL_EQUILIBRIUM, // the one nearest to the start
  QDOT_EVAL_STEADY,      // the steady motion that the start leads to
} qdot_eval_place;

typedef struct {
  const char *const *expressions; // "EXPR" or "EXPR -> UNIT"
  int n_expressions;
  qdot_eval_place place;
  const char *until; // a condition, or NULL
  double t;          // the time; with `until`, how long to wait for it, or 0 for the model's duration
  double tolerance;  // 0 for the default
  qdot_progress progress;
} qdot_eval_options;

typedef struct {
  double t; // 0 in balance
  const qdot_column *columns;
  const double *values;
  int n_columns;
  const char *json; // what `qdot eval --json` prints
} qdot_evaluation;

// A condition that is never met is QDOT_NO_SOLUTION.
QDOT_API qdot_status qdot_eval(const qdot_model *model, const qdot_eval_options *options,
                               qdot_evaluation **evaluation, qdot_messages *messages);
// In a run with `verify`, and else NULL: the estimated error of each value, or NAN.
QDOT_API const double *qdot_evaluation_errors(const qdot_evaluation *evaluation);
QDOT_API void qdot_evaluation_free(qdot_evaluation *evaluation);

// -- The inputs that make something happen --

// Set `size` to the size of this struct, which later versions may lengthen.
typedef struct {
  size_t size;
  qdot_eval_options eval;  // where all is taken, and further expressions to give at the solution
  const char *const *find; // "NAME", "NAME=LOW:HIGH", or either with "-> UNIT"
  int n_find;
  const char *const *conditions; // without an objective, they hold as many `==` as there are names
  int n_conditions;
  const char *objective; // "EXPR" or "EXPR -> UNIT", or NULL
  bool maximize;
} qdot_solve_options;

typedef struct {
  const char *name, *unit; // the unit that the value comes in
  double value;
  bool at_bound; // of an optimum
} qdot_solved;

// It owns all that it points to, and later versions may lengthen it.
typedef struct {
  int n_found;
  const qdot_solved *found;
  double objective; // NAN without one
  int n_others;
  const double *others; // the further solutions in the range of a single name, rising, in its unit
  double t;             // the evaluation at the solution, as in qdot_evaluation
  int n_columns;
  const qdot_column *columns;
  const double *values;
  int64_t trials;
  const char *json; // what `qdot solve --json` prints
} qdot_solution;

// The model's values are the guess. No solution is QDOT_NO_SOLUTION, with the nearest miss in the error. Free
// it before the model.
QDOT_API qdot_status qdot_solve(const qdot_model *model, const qdot_solve_options *options,
                                qdot_solution **solution, qdot_messages *messages);
QDOT_API void qdot_solution_free(qdot_solution *solution);

// ---- Figures ----
//
// Figures for papers, as SVG, PNG or PDF. They are drawn with cairo, which is loaded on first use.

// The contents of a file. A zero byte follows the last one.
typedef struct {
  char *bytes;
  size_t length;
} qdot_document;

// Frees the bytes, and leaves the document empty.
QDOT_API void qdot_document_free(qdot_document *document);

typedef enum { QDOT_SVG, QDOT_PNG, QDOT_PDF } qdot_figure_format;

// The format that a path's ending names, in any letter case. False if it names none.
QDOT_API bool qdot_figure_format_of(const char *path, qdot_figure_format *format);

// -- Figures of any numbers --

// Any text of a figure may be NULL. A value that is not finite, or not positive on a logarithmic axis,
// leaves a gap.
typedef struct {
  const char *label, *unit; // shown as "label [unit]"
  bool log;
} qdot_axis;

typedef struct {
  const char *label; // for the legend
  const double *x, *y;
  size_t count;
  bool points; // dots, not a line
} qdot_curve;

// A shaded stretch of the x axis or, if its ends are equal, a vertical line. The legend has each label once.
typedef struct {
  const char *label;
  double from, to;
} qdot_mark;

typedef struct {
  qdot_axis colour;
  int n_x, n_y;
  const double *x, *y;  // the cells' centres, rising or falling
  const double *values; // [n_x][n_y]
} qdot_heat_map;

typedef struct {
  qdot_axis x, y;
  const qdot_curve *curves;
  int n_curves;
  const qdot_mark *marks;
  int n_marks;
  const qdot_heat_map *heat_map; // or NULL
} qdot_panel;

// Panels are stacked. Neighbours whose x axes have the same label and unit share that axis.
typedef struct {
  const char *title;
  const qdot_panel *panels;
  int n_panels;
} qdot_figure;

QDOT_API qdot_status qdot_figure_render(const qdot_figure *figure, qdot_figure_format format,
                                        qdot_document *document, qdot_messages *messages);

// -- The figure of a run --

typedef struct {
  double duration;  // 0 for the model's
  double tolerance; // 0 for the default
  // Each is "X,Y": two expressions, either with "-> UNIT". With none, the coordinates, states and outputs
  // are drawn against time.
  const char *const *plots;
  int n_plots;
  qdot_progress progress;
} qdot_plot_options;

// Runs a model and draws it, with stuck periods shaded and events marked. With QDOT_NO_SOLUTION the
// document, unless it is empty, shows the run as far as it got.
QDOT_API qdot_status qdot_plot_run(const qdot_model *model, const qdot_plot_options *options,
                                   qdot_figure_format format, qdot_document *document,
                                   qdot_messages *messages);

// The same for variants of one model, drawn over one another. Each has a label for the legend.
QDOT_API qdot_status qdot_plot_variants(const qdot_model *const *models, const char *const *labels, int count,
                                        const qdot_plot_options *options, qdot_figure_format format,
                                        qdot_document *document, qdot_messages *messages);

// ---- Derivations ----
//
// Derivations: a model's equations, first integrals and results as formulas, with the steps that lead to
// them. Parameters stay symbols, and need no values.

// All zero asks for the equations of motion, the generalized forces and the first integrals.
typedef struct {
  const char *const *expressions; // results to give as formulas
  int n_expressions;
  const char *const *assumptions; // conditions such as "x' > 0", which resolve abs, sign and if
  int n_assumptions;
  bool steps;  // a worked solution
  bool solved; // the mass matrix and the accelerations too
} qdot_derive_options;

// One formula in each notation.
typedef struct {
  const char *model; // the model language
  const char *text;  // with Greek letters and dots
  const char *latex; // for math mode, with amsmath or KaTeX
  const char *sympy; // in the names that the SymPy script defines
} qdot_formula;

typedef struct {
  const char *name;
  qdot_formula formula;
} qdot_named_formula;

typedef struct {
  int count;
  const qdot_named_formula *at;
} qdot_formulas;

// A paragraph, or a displayed formula.
typedef struct {
  const char *text;  // plain text, which the reader must escape; a long formula has line breaks
  const char *latex; // NULL for a paragraph
} qdot_block;

typedef struct {
  const char *title;
  int n_blocks;
  const qdot_block *blocks;
} qdot_section;

// It owns all that it points to.
typedef struct {
  qdot_formulas equations;        // "LEFT = RIGHT" for each coordinate, with every friction part sliding
  qdot_formulas forces;           // the generalized force on each coordinate
  const char *const *force_units; // "" in a model without units
  qdot_formulas states;           // the rate of each
  qdot_formulas constraints;      // what each constraint holds at zero, and each contact's gap
  qdot_formulas frictions;        // NAME.slip, NAME.load, NAME.force while sliding, NAME.limit while stuck,
                                  // and NAME.holding, the force that keeps it stuck, where that is known
  qdot_formulas cyclic;           // the conserved momentum of each cyclic coordinate
  bool conserves_energy;
  qdot_formulas energy;      // "total", and whichever of "rate", "jacobi" and "integral" apply
  qdot_formulas mass;        // with `solved`: the mass matrix by rows, unless it is too large to read
  qdot_formulas solved;      // with `solved`: the accelerations and constraint forces that are readable
  qdot_formulas expressions; // one for each; a vector's is "(x, y)"
  qdot_formulas pieces;      // the names that a large model's formulas use, each after those in it

  // The same for people. With expressions and without steps, it shows only those.
  int n_sections;
  const qdot_section *sections;
} qdot_derivation;

QDOT_API qdot_status qdot_derive(const qdot_model *model, const qdot_derive_options *options,
                                 qdot_derivation **derivation, qdot_messages *messages);
QDOT_API void qdot_derivation_free(qdot_derivation *derivation);

// Set `size` to the size of this struct, which later versions may lengthen. Zero is each field's default.
typedef struct {
  size_t size;
  qdot_derive_options options;
  const char *const *about; // "NAME = VALUE": the point to linearize at, where all else is 0
  int n_about;
  const char *const *find; // unknowns of the equations with no acceleration
  int n_find;
  const char *const *integrals; // "energy" or "COORD.momentum": each removes a velocity from the expressions
  int n_integrals;
  bool hamiltonian;
} qdot_derive_request;

// It lives as long as its derivation, and later versions may lengthen it.
typedef struct {
  qdot_formulas linear_equations; // of each coordinate that constraints leave free, then of each state
  int n_freedoms;
  qdot_formulas mass, damping, stiffness; // [n_freedoms][n_freedoms], by rows
  qdot_formulas omega2;                   // undamped, for one or two freedoms
  qdot_formulas found;                    // each solution in turn, with a value for each unknown
  qdot_formulas provided;                 // what else must hold, named by the index of the solution
  qdot_formula hamiltonian;               // all NULL unless it was asked for
  qdot_formulas momenta, hamilton_equations;
  qdot_formulas taken; // the signs that `find` or `integrals` had to take; all formulas then rest on them
} qdot_derived_answers;

// qdot_derive, with further questions. An unknown without a closed form is QDOT_NO_SOLUTION.
QDOT_API qdot_status qdot_derive_with(const qdot_model *model, const qdot_derive_request *request,
                                      qdot_derivation **derivation, qdot_messages *messages);
QDOT_API const qdot_derived_answers *qdot_derivation_answers(const qdot_derivation *derivation);

typedef enum {
  QDOT_DERIVE_TEXT,
  QDOT_DERIVE_LATEX, // a whole document
  QDOT_DERIVE_MARKDOWN,
  QDOT_DERIVE_SYMPY, // a script; it defines dictionaries by name, such as `equations`, and prints when run
  QDOT_DERIVE_JSON,
} qdot_derive_format;

// Returns text to release with free(), or NULL when out of memory.
QDOT_API char *qdot_derivation_write(const qdot_derivation *derivation, qdot_derive_format format);

// ---- Statics, equilibria, modes and response ----
//
// Balance: statics, equilibria and their stability, modes and the frequency response.
//
// A result owns all that it points to. Arrays by coordinate follow the model's order. Each qdot_*_json
// returns text to release with free(), or NULL when out of memory.

typedef struct {
  int count;
  const char *const *names;
  const char *const *units; // SI; "" for none
} qdot_variables;

// Sentences on what a result assumes, such as friction taken as locked.
typedef struct {
  int count;
  const char *const *at;
} qdot_notes;

// -- Expressions at an equilibrium or in a steady motion --

typedef enum {
  QDOT_AT_EQUILIBRIUM, // the one nearest to the start
  QDOT_AT_STEADY,      // the steady motion that the start leads to
  QDOT_AT_START,       // for modes only: the start state, which should be a steady motion
} qdot_balance_kind;

// Set `size` to the size of this struct, which later versions may lengthen.
typedef struct {
  size_t size;
  bool stable; // pass over the equilibria and steady motions that are unstable
} qdot_balance_options;

// The same model, to be balanced so by every call that takes it or a copy of it. It shares the memory of
// `base`.
QDOT_API qdot_status qdot_model_with_balance(const qdot_model *base, const qdot_balance_options *options,
                                             qdot_model **model, qdot_messages *messages);

// It belongs to one thread at a time, and must be freed before its model.
typedef struct qdot_balance qdot_balance;

// The request gives the columns, as for a program; it has no `until`. No masses are needed.
QDOT_API qdot_status qdot_balance_create(const qdot_model *model, const qdot_request *request,
                                         qdot_balance_kind kind, qdot_balance **balance,
                                         qdot_messages *messages);
QDOT_API void qdot_balance_free(qdot_balance *balance);
QDOT_API int qdot_balance_columns(const qdot_balance *balance, const qdot_column **columns);
// Replaces an input for later solves, as qdot_sim_set does.
QDOT_API qdot_status qdot_balance_set(qdot_balance *balance, int input, double value,
                                      qdot_messages *messages);
QDOT_API qdot_status qdot_balance_solve(qdot_balance *balance, double *row, qdot_messages *messages);
// What the latest solve left out. They last until the next.
QDOT_API qdot_notes qdot_balance_notes(const qdot_balance *balance);

// A copy of a model whose coordinates and states start at the nearest equilibrium. Start velocities stay.
QDOT_API qdot_status qdot_model_at_equilibrium(const qdot_model *model, qdot_model **moved,
                                               qdot_messages *messages);

// -- Statics --

// The force of a constraint, a contact (normal to it) or a friction.
typedef struct {
  const char *part; // its name, or "constraint (line 7)"; a contact's friction is "NAME.friction"
  const char *unit;
  const char *state; // "" for a constraint, else "open", "closed", "stuck", "at its limit" or "sliding"
  int size;
  double force[3];
  bool indeterminate; // statics does not determine it; this is from the set with the least sum of squares
} qdot_reaction;

typedef struct {
  const char *name, *unit;
  double value;
  double min, max; // equal to the value unless friction or a contact leaves a range; infinite for no bound
} qdot_found;

typedef struct {
  qdot_variables coordinates, states;
  const double *position, *state_values;
  int n_reactions;
  const qdot_reaction *reactions;
  int n_found;
  const qdot_found *found;
  qdot_notes notes;
} qdot_statics;

// Set `size` to the size of this struct, which later versions may lengthen.
typedef struct {
  size_t size;
  const char *const *find; // "PARAM" or "PARAM -> UNIT"
  int n_find;
  bool moving; // keep the start velocities, and find what leaves the start free of acceleration
  const char *const *expressions; // further results: "EXPR" or "EXPR -> UNIT"
  int n_expressions;
} qdot_statics_options;

// The nearest equilibrium or, with parameters to find, their values that hold the start.
QDOT_API qdot_status qdot_statics_find(const qdot_model *model, const qdot_statics_options *options,
                                       qdot_statics **statics, qdot_messages *messages);
// The values of the options' expressions. Returns the number of columns.
QDOT_API int qdot_statics_results(const qdot_statics *statics, const qdot_column **columns,
                                  const double **values);
// qdot_statics_find with only `find`.
QDOT_API qdot_status qdot_statics_solve(const qdot_model *model, const char *const *find, int n_find,
                                        qdot_statics **statics, qdot_messages *messages);
QDOT_API char *qdot_statics_json(const qdot_statics *statics);
QDOT_API void qdot_statics_free(qdot_statics *statics);

// -- Equilibria --

typedef enum { QDOT_UNDECIDED, QDOT_UNSTABLE, QDOT_STABLE, QDOT_ASYMPTOTICALLY_STABLE } qdot_stability;

QDOT_API const char *qdot_stability_name(qdot_stability stability);

typedef enum {
  QDOT_ISOLATED,
  QDOT_BAND,      // a range in which dry friction holds
  QDOT_CONTINUUM, // neighbouring positions balance too
} qdot_equilibrium_kind;

typedef struct {
  qdot_equilibrium_kind kind;
  const double *position, *state_values;
  const double *low, *high; // by coordinate: how far it was seen to reach; infinite if past the range
  qdot_stability stability;
  const char *reason;
} qdot_equilibrium;

typedef struct {
  const char *coordinate;
  double low, high;
} qdot_search_range;

typedef enum { QDOT_RANGE_GIVEN, QDOT_RANGE_TURN, QDOT_RANGE_DEFAULT } qdot_range_origin;

typedef struct {
  qdot_variables coordinates, states;
  int count;
  const qdot_equilibrium *at; // in rising order of the first coordinate
  const double *low, *high;   // by coordinate: the range that was searched
  const qdot_range_origin *origins;
  int starts;       // the number of points that the search started from
  qdot_notes notes; // the first says how the range was searched
} qdot_equilibria;

QDOT_API qdot_status qdot_equilibria_find(const qdot_model *model, const qdot_search_range *ranges,
                                          int n_ranges, qdot_equilibria **equilibria,
                                          qdot_messages *messages);
QDOT_API char *qdot_equilibria_json(const qdot_equilibria *equilibria);
QDOT_API void qdot_equilibria_free(qdot_equilibria *equilibria);

// -- Modes --

// All zero linearizes at the nearest equilibrium, with stuck friction locked.
typedef struct {
  qdot_balance_kind about;
  bool frictionless; // leave dry friction out
} qdot_linearization;

// Variable j moves as the real part of (shape[j] + i shape_imaginary[j]) exp((real + i imaginary) t).
typedef struct {
  double real, imaginary;                // the eigenvalue; of a conjugate pair, the upper one
  double omega, frequency, damping;      // its size in rad/s and in Hz, and -real/omega
  const double *shape, *shape_imaginary; // the coordinates, then the states; the largest entry is 1
} qdot_mode;

typedef struct {
  qdot_variables coordinates, states;
  const double *position, *velocity, *state_values;
  int count;
  const qdot_mode *at; // by rising omega
  int n_eigenvalues;
  const double (*eigenvalues)[2];
  // [coordinates][coordinates], by rows: M q'' + C q' + K q = the change in the forces of constraints and
  // states. K holds the stiffness that constraint forces give.
  const double *mass, *damping, *stiffness;
  qdot_notes notes;
} qdot_modes;

QDOT_API qdot_status qdot_modes_find(const qdot_model *model, const qdot_linearization *how,
                                     qdot_modes **modes, qdot_messages *messages);
typedef struct {
  qdot_variables variables;
  const double *mass, *damping, *stiffness; // [variables][variables], by rows
} qdot_matrices;

// M, C and K over the coordinates and then the states that have a rate. The row of a state z is z' - rate.
QDOT_API const qdot_matrices *qdot_modes_with_states(const qdot_modes *modes);
QDOT_API char *qdot_modes_json(const qdot_modes *modes);
QDOT_API void qdot_modes_free(qdot_modes *modes);

// -- Frequency response --

typedef struct {
  qdot_linearization how;
  const char *force;   // the coordinate that a generalized force acts on, or NULL
  const char *input;   // or the parameter that is shaken
  const char *measure; // "EXPR" or "EXPR -> UNIT"
  // `count` evenly spaced points, in rad/s. With a count of 0 they are evenly spaced on a logarithmic axis,
  // from a decade below the lowest mode to a decade above the highest.
  double low, high;
  int count;
} qdot_response_options;

typedef struct {
  double omega, gain; // the gain is infinite at an undamped resonance
  double phase;       // in radians, in [-pi, pi); negative for a lag
} qdot_response_point;

typedef struct {
  double omega, gain; // the gain is infinite at an undamped resonance
  double low, high;   // where the power has fallen to half; NAN if it does not on that side
} qdot_peak;

typedef struct {
  const char *input, *measure;
  const char *unit; // of the gain
  int n_points;
  const qdot_response_point *points;
  int n_peaks;
  const qdot_peak *peaks;
  qdot_notes notes;
} qdot_response;

QDOT_API qdot_status qdot_response_find(const qdot_model *model, const qdot_response_options *options,
                                        qdot_response **response, qdot_messages *messages);
QDOT_API char *qdot_response_json(const qdot_response *response);
QDOT_API void qdot_response_free(qdot_response *response);

// -- The state-space form --

// Set `size` to the size of this struct, which later versions may lengthen.
typedef struct {
  size_t size;
  qdot_linearization how;
  const char *const *inputs; // each a parameter, or a coordinate for a generalized force on it
  int n_inputs;
  const char *const *measures; // "EXPR" or "EXPR -> UNIT"; with none, y is x
  int n_measures;
  double every; // the time between samples, over which the inputs are held; 0 for the continuous form
} qdot_linearize_options;

// x' = A x + B u or, if sampled, x[k+1] = A x[k] + B u[k]; and y = C x + D u. Later versions may lengthen it.
typedef struct {
  qdot_variables x, u, y; // x: the independent coordinates, their velocities, and the states that have a rate
  const double *x0, *u0, *y0;  // what they are the deviations from
  const double *a, *b, *c, *d; // by rows
  double every;
  int n_poles;
  const double (*poles)[2]; // the eigenvalues of A
  qdot_notes notes;
} qdot_state_space;

QDOT_API qdot_status qdot_linearize(const qdot_model *model, const qdot_linearize_options *options,
                                    qdot_state_space **result, qdot_messages *messages);
QDOT_API char *qdot_state_space_json(const qdot_state_space *system);
// A script for Octave and MATLAB, to release as the JSON is.
QDOT_API char *qdot_state_space_script(const qdot_state_space *system);
QDOT_API void qdot_state_space_free(qdot_state_space *system);

// ---- Branches and periodic motion ----
//
// A branch is the solutions of one family as a parameter changes.

typedef enum {
  QDOT_FOLD,            // the branch turns back
  QDOT_BRANCH,          // another branch crosses it
  QDOT_PERIOD_DOUBLING, // a multiplier passes -1
  QDOT_TORUS,           // a pair of multipliers leaves the unit circle
  QDOT_HOPF,            // a pair of an equilibrium's eigenvalues crosses the imaginary axis
  QDOT_EVENTS,          // sticking, slipping, a contact or an event first appears, or ends
} qdot_special_kind;

typedef struct {
  qdot_special_kind kind;
  double value;      // of the parameter
  int branch, point; // where it is among the points
} qdot_special;

typedef enum {
  QDOT_END_RANGE,   // it leaves the range
  QDOT_END_CLOSED,  // it closes on itself
  QDOT_END_NATURAL, // there is no more of it, as where the motion dies out
  QDOT_END_LOST,    // it could not be followed further; this draws a warning
} qdot_end_kind;

typedef struct {
  qdot_end_kind kind;
  double value;
  const char *reason;
} qdot_branch_end;

QDOT_API const char *qdot_special_kind_name(qdot_special_kind kind);
QDOT_API const char *qdot_end_kind_name(qdot_end_kind kind);

// -- Periodic motion --

// Set `size` to the size of this struct, which later versions may lengthen. Zero is each field's default.
typedef struct {
  size_t size;
  const char *const *expressions; // "EXPR" or "EXPR -> UNIT", taken over one period
  int n_expressions;
  const char *period;  // of a driven model, such as "2*pi/w"
  const char *section; // else, a condition or an event's name at which the orbit starts
  bool here;           // search from the start, and not from where a run settles
  const char *follow;  // "NAME=LOW:HIGH"
  const char *where;   // a value of that parameter at which every orbit of the branch is wanted
  int samples;         // the number of equal intervals in the first orbit's trajectory; 0 for none
  double tolerance;
  qdot_progress progress;
} qdot_periodic_options;

// Later versions may lengthen it.
typedef struct {
  double value; // of the parameter that is followed, or NAN
  double period;
  bool stable;
  const double *start;  // [variables]
  const double *values; // [n_columns]; along a branch, NAN for what is undefined
  int n_multipliers;
  const double (*multipliers)[2]; // by falling size
  int n_events;                   // of the first orbit and the solutions only
  const qdot_event *events;
  bool special; // a special point of the branch, whose stability is that of neither side
} qdot_orbit;

// It owns all that it points to, and later versions may lengthen it.
typedef struct {
  qdot_variables variables; // the coordinates, velocities and states, as in the columns of a run
  int n_columns;
  const qdot_column *columns;
  const qdot_orbit *orbit; // the first that was found

  int n_samples, n_sample_columns;
  const qdot_column *sample_columns; // those of a run, then the expressions
  const double *samples;             // [n_samples][n_sample_columns]

  const char *parameter, *unit; // NULL unless one is followed
  int n_points;
  const qdot_orbit *const *points; // along the branch
  int n_special;
  const qdot_special *special; // by rising value
  int n_solutions;
  const qdot_orbit *const *solutions; // at `where`, by rising first result
  qdot_branch_end ends[2];            // at the first point and at the last

  const char *json; // what `qdot periodic --json` prints
} qdot_periodic;

// A search that fails, as for a motion that comes to rest, is QDOT_NO_SOLUTION. Free it before the model.
QDOT_API qdot_status qdot_periodic_find(const qdot_model *model, const qdot_periodic_options *options,
                                        qdot_periodic **periodic, qdot_messages *messages);
QDOT_API void qdot_periodic_free(qdot_periodic *periodic);
// Draws each result along the branch or, without a branch, the samples.
QDOT_API qdot_status qdot_periodic_plot(const qdot_periodic *periodic, qdot_figure_format format,
                                        qdot_document *document, qdot_messages *messages);

// -- Branches of equilibria --

// Set `size` to the size of this struct, which later versions may lengthen.
typedef struct {
  size_t size;
  const char *follow; // "NAME=LOW:HIGH"
  const qdot_search_range *ranges;
  int n_ranges;
  qdot_progress progress;
} qdot_branch_options;

typedef struct {
  double value;
  const double *position, *state_values;
  qdot_stability stability;
  bool special; // so that its stability is that of neither side
} qdot_branch_point;

typedef struct {
  int n_points;
  const qdot_branch_point *points;
  qdot_branch_end ends[2];
} qdot_equilibrium_branch;

// It owns all that it points to, and later versions may lengthen it.
typedef struct {
  qdot_variables coordinates, states;
  const char *parameter, *unit;
  int count;
  const qdot_equilibrium_branch *at;
  int n_special;
  const qdot_special *special; // by rising value; those of one kind and value once
  qdot_notes notes;
  const char *json; // what `qdot equilibria --follow --json` prints
} qdot_branches;

// Follows every equilibrium that is found at the model's value and at both ends of the range.
QDOT_API qdot_status qdot_equilibria_follow(const qdot_model *model, const qdot_branch_options *options,
                                            qdot_branches **branches, qdot_messages *messages);
QDOT_API void qdot_branches_free(qdot_branches *branches);
QDOT_API qdot_status qdot_branches_plot(const qdot_branches *branches, qdot_figure_format format,
                                        qdot_document *document, qdot_messages *messages);

// ---- Sweeps ----
//
// Sweeps: the same expressions from many runs of a model, over grids, random samples or given cases.
//
// Runs are numbered from 0, and a run's row depends on its number alone: not on the threads, nor on which
// other runs are computed with it. So a sweep may be computed in parts, in any order and in other processes.

typedef enum {
  QDOT_VARY_GRID,    // `count` values, evenly spaced from a to b
  QDOT_VARY_LIST,    // the `count` given values, as an axis of the grid
  QDOT_VARY_CASES,   // the `count` given values, one for each case; all of this kind go in step
  QDOT_VARY_UNIFORM, // random, from a to b
  QDOT_VARY_NORMAL,  // random, with the mean a and the standard deviation b
} qdot_variation_kind;

typedef struct {
  const char *name; // a parameter or a start value
  qdot_variation_kind kind;
  double a, b;
  int64_t count;
  const double *values;
} qdot_variation;

typedef enum { QDOT_SWEEP_RUN, QDOT_SWEEP_EQUILIBRIUM, QDOT_SWEEP_STEADY } qdot_sweep_kind;

// The runs are every combination of a case, a point of the grid and a random sample, in this order; the last
// axis runs fastest. Each case and point gets the same samples.
typedef struct {
  const char *const *expressions; // "EXPR" or "EXPR -> UNIT"
  int n_expressions;
  const qdot_variation *variations;
  int n_variations;
  const char *cases; // a data file with a case in each row and an input in each column, or NULL
  int64_t samples;   // with random variations
  uint64_t seed;

  qdot_sweep_kind kind;
  const char *until; // a condition, or NULL
  double t;          // the time; with `until`, how long to wait for it, or 0 for the model's duration
  double tolerance;  // 0 for the default
} qdot_sweep_options;

typedef struct {
  int64_t n_runs;
  int n_varied, n_columns;
  const qdot_column *columns;       // the varied inputs, whose `expression` is -1, then the expressions
  const qdot_variation *variations; // [n_varied], those of the file of cases first
  uint64_t fingerprint;             // of all that decides the rows
} qdot_sweep_info;

typedef struct {
  int64_t run;
  const double *values; // [n_columns]; the expressions of a failed run are NAN
  bool failed;
  const char *message; // why it failed, or else its first warning, or NULL
} qdot_sweep_row;

// With the timing's `rows_at` a run gives any number of rows, and one more if it fails.
// Both callbacks are made on the calling thread. Rows come in order; returning false cancels the call.
typedef struct {
  bool (*take)(void *context, const qdot_sweep_row *row);
  void *context;
  int threads; // 0 for OMP_NUM_THREADS, or else every core
  qdot_progress progress;
} qdot_sweep_sink;

// It belongs to one thread at a time, and must be freed before its model.
typedef struct qdot_sweep qdot_sweep;

// Copies the options, and compiles the model.
QDOT_API qdot_status qdot_sweep_create(const qdot_model *model, const qdot_sweep_options *options,
                                       qdot_sweep **sweep, qdot_messages *messages);
QDOT_API void qdot_sweep_free(qdot_sweep *sweep);
QDOT_API const qdot_sweep_info *qdot_sweep_describe(const qdot_sweep *sweep);
// The [n_varied] inputs of a run.
QDOT_API void qdot_sweep_inputs(const qdot_sweep *sweep, int64_t run, double *values);
// Computes `count` runs from `first` on, in memory that does not grow with them. A run that fails is a row
// like any other, and no error.
QDOT_API qdot_status qdot_sweep_run(qdot_sweep *sweep, int64_t first, int64_t count,
                                    const qdot_sweep_sink *sink, qdot_messages *messages);

// -- Statistics of a sweep's rows --

enum { QDOT_N_QUANTILES = 5 };

typedef struct {
  double mean, sd, min, max;          // sd takes the variance over n - 1, and is NAN for a single run
  double quantiles[QDOT_N_QUANTILES]; // at the summary's levels
} qdot_statistics;

typedef struct {
  int64_t n_runs, n_failed;
  const double *levels; // 0.05, 0.25, 0.5, 0.75, 0.95
  // Each quantile is the true one of a level that is at most this far from its own; 0 if they are exact.
  double rank_error;
  const qdot_statistics *columns; // [n_columns], over the runs that did not fail; NAN if there is none
} qdot_summary_info;

// It must be freed before its sweep. Its memory grows with the logarithm of the number of rows.
typedef struct qdot_summary qdot_summary;

QDOT_API qdot_status qdot_summary_create(const qdot_sweep *sweep, qdot_summary **summary,
                                         qdot_messages *messages);
QDOT_API void qdot_summary_free(qdot_summary *summary);
// Takes no more rows than the sweep has.
QDOT_API void qdot_summary_add(qdot_summary *summary, const qdot_sweep_row *row);
// Of the rows so far; valid until the next call on the summary.
QDOT_API const qdot_summary_info *qdot_summary_describe(qdot_summary *summary);
// What `qdot sweep --summary --json` prints, to release with free(); NULL when out of memory.
QDOT_API char *qdot_summary_json(qdot_summary *summary);

// ---- Rows in memory ----
//
// The rows of a run or a sweep, kept in memory: for callers that want an array instead of a callback.

// Start with all zero. After a failure it holds the rows so far.
typedef struct {
  int64_t count, capacity;
  int n_columns;
  double *values; // [count][n_columns]
  // Of a sweep only, by row; as in qdot_sweep_row.
  bool *failed;
  char **messages;
} qdot_rows;

QDOT_API qdot_status qdot_run_collect(qdot_run *run, qdot_rows *rows, qdot_messages *messages);
QDOT_API qdot_status qdot_sweep_collect(qdot_sweep *sweep, int threads, qdot_progress progress,
                                        qdot_rows *rows, qdot_messages *messages);
// Frees the arrays, and leaves the rows empty.
QDOT_API void qdot_rows_free(qdot_rows *rows);

// ---- Fits ----
//
// Fitting parameters and start values to measurements, by least squares.

// A COLUMN is a number from 1 or a header's name; "COLUMN -> UNIT" gives it a unit.
typedef struct {
  const char *data;        // the path of a data file; "FILE#SHEET" chooses a workbook's sheet
  const char *const *free; // "NAME" or "NAME=LOW:HIGH"; the model's values are the first guess
  int n_free;
  const char *const *matches; // "EXPR=COLUMN" or "EXPR -> UNIT=COLUMN"
  int n_matches;
  const char *time; // a COLUMN or "step=DT"; NULL for the one named `t` or `time`, else the first
  double from, to;  // the rows used, by the file's own time in seconds; both ends are included
  double tolerance; // of the integration
  qdot_progress progress;
} qdot_fit_options;

typedef struct {
  const char *name, *unit; // the SI unit; "" if it has none
  double value;
  bool determined; // by the data, on its own. If not, the next three are NAN
  double standard_error;
  double low, high;         // the 95% interval
  bool at_bound;            // it would be unphysical beyond this value
  const char *written_unit; // the unit that the model writes it in, else `unit`
  double written_factor;    // that unit, in SI
} qdot_fit_parameter;

// What the data determine of parameters that they cannot tell apart.
typedef struct {
  const char *formula, *unit; // "b/m"
  double value, standard_error;
} qdot_fit_combination;

// One match. Times are the file's own, and values are SI.
typedef struct {
  const char *expression, *unit;
  int column;              // from 1
  const char *header;      // "" if it has none
  const char *column_unit; // what its numbers were taken to be in; "" for SI
  double column_factor;    // that unit, in SI
  const double *measured;  // [rows]; NAN where the cell is empty
  const double *fitted;    // [rows]
  const double *curve;     // [n_curve_points]
  double rms;              // of its residuals
  double autocorrelation;  // of each residual with the next
} qdot_fit_series;

typedef struct {
  const char *data;
  int rows, n_residuals;
  int empty_cells; // left out
  double rms;      // of all residuals
  double aic, bic; // information criteria: of two fits to the same rows, the lower is the better
  bool weighted;   // each column by its own scatter, since they differ in unit or in scatter
  int64_t runs;    // simulations that it took

  int n_parameters;
  const qdot_fit_parameter *parameters;
  const double *correlations; // [n_parameters][n_parameters]; NAN for one that is not determined
  int n_combinations;
  const qdot_fit_combination *combinations;

  int n_series;
  const qdot_fit_series *series;
  const double *times; // [rows]
  int n_curve_points;
  const double *curve_times; // evenly spaced, for drawing

  const char *json; // what `qdot fit --json` prints
} qdot_fit;

QDOT_API qdot_fit_options qdot_fit_defaults(void);
// A fit that cannot be trusted as it stands comes with warnings. Free it before the model.
QDOT_API qdot_status qdot_fit_run(const qdot_model *model, const qdot_fit_options *options, qdot_fit **fit,
                                  qdot_messages *messages);
QDOT_API void qdot_fit_free(qdot_fit *fit);

// Several experiments, a file each. Set `size` to the size of this struct, which later versions may lengthen.
typedef struct {
  size_t size;
  const char *const *data; // in place of the options' one file
  int n_data;
  const char *const *each; // like `free`, but fitted once a file, as "NAME#1", "NAME#2"
  int n_each;
  const char *const *settings; // "NAME#2=VALUE", for the second file alone
  int n_settings;
  const char *const
      *inputs; // "TABLE=COLUMN": that table is this column of each file, against the model's time
  int n_inputs;
} qdot_experiments;

// The fit's rows and curve points are those of one file after another.
QDOT_API qdot_status qdot_fit_experiments(const qdot_model *model, const qdot_fit_options *options,
                                          const qdot_experiments *experiments, qdot_fit **fit,
                                          qdot_messages *messages);

typedef struct {
  const char *data;
  double start; // the file's time at the model's t = 0
  int first_row, rows;
  int first_curve_point, n_curve_points;
  const double *rms; // [n_series]
} qdot_fit_file;

// The file of this number, from 0; NULL past the last.
QDOT_API const qdot_fit_file *qdot_fit_file_at(const qdot_fit *fit, int index);

// The model's text with the fitted values, and those of its settings, in place. It lives as long as the fit.
QDOT_API qdot_status qdot_fit_model_text(qdot_fit *fit, const char **text, qdot_messages *messages);
// Draws each match's data, fit and residual.
QDOT_API qdot_status qdot_fit_plot(const qdot_fit *fit, qdot_figure_format format, qdot_document *document,
                                   qdot_messages *messages);

// ---- Reports ----
//
// A model's report: one self-contained HTML page with its animation, diagrams, plots and mathematics.

// The options' plots are shown beside the usual ones. The page lists all that `messages` holds by the end,
// so pass the list that the model was loaded with. With QDOT_NO_SOLUTION the document, unless it is empty,
// shows the run as far as it got, and why it ended.
QDOT_API qdot_status qdot_report(const qdot_model *model, const qdot_plot_options *options,
                                 qdot_document *document, qdot_messages *messages);

// The JSON that the page draws, for the page's script of the same version; its layout may change. Without the
// mathematics it comes sooner: it has no derivation, equilibria or modes, fewer frames, and the run is not
// verified.
QDOT_API qdot_status qdot_report_data(const qdot_model *model, const qdot_plot_options *options,
                                      bool with_mathematics, qdot_document *document,
                                      qdot_messages *messages);

// ---- Robots ----

// The text of a model of a robot, to release with free(). It reads `length` bytes of `urdf` or, if that is
// NULL, the file at `path`, which otherwise only names the text in messages.
QDOT_API qdot_status qdot_import_urdf(const char *path, const char *urdf, size_t length, char **model,
                                      qdot_messages *messages);

// ---- Exported code ----
//
// A model as source code that runs without qdot.

typedef enum { QDOT_C, QDOT_PYTHON } qdot_language;

typedef struct {
  qdot_language language;
  double tolerance; // of the exported integrator; 0 for the default
} qdot_export_options;

// A whole program, to release with free(). Each part that cannot be exported is an error that names it.
QDOT_API qdot_status qdot_export(const qdot_model *model, const qdot_export_options *options, char **code,
                                 qdot_messages *messages);

// Set `size` to the size of this struct, which later versions may lengthen. Zero is each field's default.
typedef struct {
  size_t size;
  int version;               // of the FMI standard: 2, or by default 3
  const char *name;          // of the unit; by default that of the model's file
  const char *const *inputs; // the params that are its inputs
  int n_inputs;
  double tolerance;
} qdot_fmu_options;

// An FMI co-simulation unit that holds the model and a copy of this library, for this library's platform.
QDOT_API qdot_status qdot_export_fmu(const qdot_model *model, const qdot_fmu_options *options,
                                     qdot_document *document, qdot_messages *messages);

#ifdef __cplusplus
}
#endif

#endif
