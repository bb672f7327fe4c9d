// A model with its names resolved, its units checked and its parts lowered to a few primitives.
//
// A body's name stands for its position plus a shift (QD_SHIFT), so expressions here contain shifts; the
// mechanics stage differentiates by them to find reactions, and then sets them to zero. Results that need
// the whole model are QD_RESULT variables, which that stage fills in too. An index of -1 means none.
#pragma once

#include "core/base/message.h"
#include "core/expr/graph.h"
#include "core/units/units.h"

typedef struct {
  int size; // 1 for a scalar, 2 or 3; 0 for none
  qd_expr at[3];
} qd_vector;

// ---- Declarations ----

// A number that a setting can replace.
typedef struct {
  const char *name; // "k", "q[2]", "x'"
  qd_dim dim;
  const char *unit;    // in SI; "" if it has none. An angle's is "rad" in a model with units
  qd_expr value;       // in parameters alone; QD_NONE for a parameter without one
  bool guess;          // a start value that assembly may move
  bool structural;     // a parameter that shaped the model
  qd_span span;        // its declaration
  qd_span value_span;  // its value, in the model's text or a setting's; no place if left out
  const char *written; // the unit that the value ends in ("deg"), or ""
  double factor;       // that unit, in SI
  bool is_internal;    // to a rotation or a cord, so that no setting can replace it
} qd_input;

typedef struct {
  qd_input position, velocity;
} qd_coord;

typedef struct {
  qd_input start;
  qd_expr rate;      // QD_ZERO if only events change it
  bool is_hidden;    // a part or a rotation keeps it, and results leave it out
  qd_expr assembled; // if not QD_NONE: its start, in terms of the coordinates once they are assembled
} qd_state;

// A rotation coordinate is three coordinates that turn a base orientation, which is held in hidden states.
// A hidden event moves the base up before they near their singular position.
// In a model built for a derivation, the base is the nine entries of a matrix, by rows, and the turn is about
// its own axes and right to second order only: enough for the equations where the turn is zero.
typedef struct {
  const char *name;
  int coord, base; // the first of the three, and of the four states of the base's quaternion
  qd_expr quaternion[4];
  qd_vector omega;
  qd_expr is_overturned; // without that event: they are near their singular position
} qd_attitude;

// A name for an expression; derivations and reports use it.
typedef struct {
  const char *name;
  qd_vector value;
} qd_let;

// ---- Parts ----

typedef enum {
  QD_PART_ENERGY, // a kinetic, potential, lagrangian or dissipation statement
  QD_PART_GRAVITY,
  QD_PART_PARTICLE,
  QD_PART_BODY,
  QD_PART_FORCE,
  QD_PART_TORQUE,
  QD_PART_SPRING,
  QD_PART_DAMPER,
  QD_PART_DRAG,
  QD_PART_BUOYANCY,
  QD_PART_FRICTION,
  QD_PART_CONSTRAINT,
  QD_PART_CONTACT,
  QD_PART_EVENT,
  QD_PART_ATTITUDE, // owns the hidden event of a rotation coordinate
  QD_PART_SURFACE,  // `from` is a point of it, and `to` its unit normal
} qd_part_kind;

// Every primitive names the part that it came from.
typedef struct {
  qd_part_kind kind;
  const char *word;  // the statement's first word
  const char *name;  // "" if it has none
  const char *label; // for messages: its name, or "spring (line 7)"
  qd_span span;
  int line;
  int body;           // the body that it is, or acts `on`
  qd_vector from, to; // a spring's ends, or a constraint's sides; else `from` is what it acts `on`
  qd_expr stretch;    // of a spring or damper
  qd_vector force;    // its .force, or a contact's .normal
  int acts_on;        // of a contact between two shapes that it names: the part that is `on`; else -1
  qd_expr load;       // of a contact that the coordinates keep closed, which is lowered to a friction
  qd_vector belt;     // a surface's `velocity`
  qd_expr reynolds;   // of a drag
} qd_part;

typedef enum {
  QD_SHAPE_NONE,
  QD_SHAPE_DISC,
  QD_SHAPE_RING,
  QD_SHAPE_SPHERE,
  QD_SHAPE_BOX,
  QD_SHAPE_ROD,
  QD_SHAPE_POLYGON,
  QD_SHAPE_CYLINDER,
} qd_shape_kind;

typedef struct {
  qd_shape_kind kind;
  qd_expr size[3];            // its arguments, but for a polygon; then zeros
  QD_LIST(qd_vector) corners; // in the body's axes; in the plane, counter-clockwise
} qd_outline;

// The material point of a body that is passing through a point.
typedef struct {
  qd_vector point, velocity;
} qd_passing;

// A particle or a rigid body. Its energies are among the terms.
typedef struct {
  int part;
  qd_vector position; // `at` plus its own shift; size 0 for a rotor without one
  qd_expr mass;
  qd_expr angle;          // of a plane body, else QD_NONE
  qd_expr orientation[9]; // of a spatial body, by rows, else QD_NONE
  qd_expr inertia[6];     // xx, yy, zz, xy, xz, yz; a plane body's is the first
  qd_vector omega;        // in fixed axes
  qd_vector exhaust;      // size 0 if it has none

  qd_outline shape;
  QD_LIST(qd_vector) points;   // the position of each BODY.point(...) in use
  QD_LIST(qd_passing) passing; // each BODY.velocity(...) in the model's parts
} qd_body;

// ---- Primitives ----

typedef enum { QD_TERM_KINETIC, QD_TERM_POTENTIAL, QD_TERM_LAGRANGIAN, QD_TERM_DISSIPATION } qd_term_kind;

typedef struct {
  qd_term_kind kind;
  qd_expr value;
  int part;
  int body; // for a body's weight, whose part is the gravity
  qd_span span;
} qd_term;

// Its generalized force is value . d rate/dq'.
typedef struct {
  int part;
  qd_vector value;
  qd_vector rate; // of what it acts on, linear in the velocities
  // For a damper or a drag, the velocity relative to the fluid; it makes the heat -value . relative.
  // Size 0 for a force that supplies energy.
  qd_vector relative;
} qd_force;

typedef enum { QD_ROW_CONSTRAINT, QD_ROW_CONTACT, QD_ROW_FRICTION } qd_row_kind;

// Row i has the force QD_FORCE i, whose generalized force is that times d rate/dq'.
typedef struct {
  qd_row_kind kind;
  int part;
  qd_expr position; // LEFT - RIGHT or the gap; QD_NONE for a row on velocities
  qd_expr rate;     // d/dt of the position, a velocity constraint or a slip: linear in the velocities
  qd_dim dim;       // of the position, or of the rate times a time
  int pair;         // between shapes: 1 + the first contact of the same two; else 0
  bool is_undriven; // its rate is known to be a sum of multiples of the velocities
} qd_row;

// Sliding, its rows' force is -mu |load| slip/|slip|; it stays stuck while that is at most mu_s |load|.
// A fixed limit is a mu with the load QD_ONE.
typedef struct {
  int part;
  int first_row, n_rows; // the components of its slip
  qd_expr mu, mu_s;
  qd_expr load; // of either sign; it may contain accelerations, forces and results
  int contact;  // the contact that it belongs to, whose force is its load
  int body;     // `on`: this body's reaction includes the friction
  int along;    // the coordinate that traces its guide
  bool load_worked_out, slip_worked_out;
} qd_friction;

typedef struct {
  int part;
  int row;
  int friction;
  qd_expr restitution;
  int tally; // the first contact of its part, which counts the impacts of all
  // Between shapes, where `normal` has a size, it is one of the points at which a pair can touch.
  int sides[2];            // the parts: the one that `normal` points to, and the other
  qd_vector point, normal; //
  qd_vector tangents[3];   // along which its friction's rows push the first side
  bool is_deferred;        // those and its rows are not written out yet; see balls.h
  int balls[2];            // its sides then
} qd_contact;

typedef struct {
  const struct qd_solid *solid;
  int part;
  qd_ints coords; // its centre's, and then those by which it turns
  qd_ints states; // the hidden ones of its rotation
  qd_expr radius;
  qd_vector omega; // with the variables numbered by their places in those lists
  int kind;        // the first ball with the same `omega`
} qd_ball;

// A straight span of a cord.
typedef struct {
  int part, row; // the row is that of its slack
  qd_vector from, to;
  qd_expr tension;
  int parts[2]; // the bodies at its ends, or -1
  int sense;    // in which the cord goes on round a pulley: 1 or -1
} qd_strand;

typedef struct {
  qd_expr target; // a QD_COORD, QD_VELOCITY or QD_STATE variable
  qd_expr value;
} qd_assignment;

typedef struct {
  int part;
  qd_expr when, period; // one is QD_NONE
  QD_LIST(qd_assignment) assignments;
  bool stops;
  bool is_hidden; // it changes only how the motion is described, and fires whenever its condition holds
  bool marks;     // the request wants to see the run each time that it fires
  bool is_silent; // it is there only for that
} qd_event;

// ---- Results ----

typedef enum {
  QD_RESULT_MOMENTUM,      // index: a coordinate
  QD_RESULT_FORCE,         //
  QD_RESULT_INERTIA_FORCE, //
  QD_RESULT_REACTION,      // index: 3 * body + axis
  QD_RESULT_POWER,         // index: a part
  QD_RESULT_KINETIC,       // of the whole system, as are those below
  QD_RESULT_POTENTIAL,
  QD_RESULT_TOTAL,
  QD_RESULT_HEAT_RATE,
  QD_RESULT_SUPPLY_RATE,
  QD_RESULT_PART_FORCE, // index: 3 * part + axis; for a force that depends on velocities, and so may stick
  QD_RESULT_PARTIAL,    // the derivative `of` an expression with energies or momenta `by` a variable
} qd_result_kind;

typedef struct {
  qd_result_kind kind;
  int index;
  qd_span span; // its first use
  qd_expr of, by;
} qd_result;

// Impacts and events add to all but the plain kind at an instant.
typedef enum {
  QD_INTEGRAL_PLAIN,
  QD_INTEGRAL_WORK,
  QD_INTEGRAL_DISSIPATED,
  QD_INTEGRAL_SUPPLIED
} qd_integral_kind;

typedef struct {
  qd_integral_kind kind;
  int part; // whose work it is
  qd_expr rate;
} qd_integral;

typedef struct {
  qd_expr value;
  bool highest;
} qd_extreme;

typedef enum { QD_MODAL_GROWTH, QD_MODAL_OMEGA, QD_MODAL_DAMPING, QD_MODAL_LYAPUNOV } qd_modal_kind;

typedef struct {
  qd_modal_kind kind;
  int mode; // from 0
  qd_span span;
} qd_modal;

typedef enum {
  QD_LIMIT_ERROR,   // the run ends with an error when the value passes the bound: a negative mass
  QD_LIMIT_WARNING, // a warning when it does: an elastic limit
  QD_LIMIT_REACH,   // a warning at the end if it never did
} qd_limit_kind;

// A condition value <= bound that runs watch. The message gets the time added, where time matters.
typedef struct {
  qd_limit_kind kind;
  qd_expr value, bound;
  qd_span span;
  const char *text, *hint;
} qd_limit;

// An expression whose time derivative is in use, and which therefore must not jump.
typedef struct {
  qd_expr value;
  qd_span span;
} qd_smooth;

// One number of a row of results.
typedef struct {
  const char *name, *unit; // as in qdot_column
  int expression;          //
  qd_expr value;           // in SI
  double factor;           // the unit in SI: the column shows value/factor
  qd_dim dim;
  qd_span span;
  bool is_velocity; // of a trajectory's coordinate
} qd_column;

typedef struct {
  qd_arena *arena;
  qd_arena *row_arena; // for the rows, frictions and contacts, which no output changes
  qd_graph *graph;
  const qd_source *source;
  const qdot_model *loaded;
  bool has_units;
  bool is_spatial; // a statement other than an output writes a vector of three components
  qd_expr duration;
  qdot_solver_options solver;

  QD_LIST(qd_input) params; // each after those that define it
  QD_LIST(qd_coord) coords;
  QD_LIST(qd_state) states;
  QD_LIST(qd_attitude) attitudes;
  QD_LIST(qd_let) lets;

  QD_LIST(qd_part) parts;
  QD_LIST(qd_body) bodies;
  QD_LIST(qd_ball) balls;
  qd_span without_inertia; // a body that turns and has none
  qd_vector gravity;

  QD_LIST(qd_term) terms;
  QD_LIST(qd_force) forces;
  QD_LIST(qd_row) rows;
  QD_LIST(qd_friction) frictions;
  QD_LIST(qd_contact) contacts;
  QD_LIST(qd_strand) strands;
  QD_LIST(qd_event) events;

  // These grow as expressions ask for them, and hold each entry once.
  QD_LIST(qd_result) results;
  QD_LIST(qd_integral) integrals;
  QD_LIST(qd_extreme) extremes;
  QD_LIST(qd_modal) modal;

  QD_LIST(qd_limit) limits;
  QD_LIST(qd_limit) start_warnings; // for an assembled start at which the `value` is not 0
  qd_exprs cases;            // that its params choose, as numbers; only in a build that samples other values
  QD_LIST(qd_smooth) smooth; // only those with a kink

  QD_LIST(qd_column) columns; // of the request
  qd_expr until;              // of the request, or QD_NONE
  qd_expr end, skip;          // of the timing, or QD_NONE
  qd_expr period;             // of a driven periodic motion, or QD_NONE
} qd_model;

// Builds a loaded model afresh in `arena`, on a graph of its own, with a request's expressions (or NULL).
// The warnings that loading gave are not repeated. Returns NULL after errors, which are QDOT_BAD_MODEL; a
// request that cannot be read at all escapes with QDOT_BAD_ARGUMENT.
qd_model *qd_model_build(qd_arena *arena, const qdot_model *loaded, const qdot_request *request,
                         qdot_messages *messages);
// The same with the pairs of balls left deferred, for qd_equations_form_for_run.
qd_model *qd_model_build_for_run(qd_arena *arena, const qdot_model *loaded, const qdot_request *request,
                                 qdot_messages *messages);
// The same as the first for a study of rest, in which a body needs no inertia.
qd_model *qd_model_build_at_rest(qd_arena *arena, const qdot_model *loaded, const qdot_request *request,
                                 qdot_messages *messages);

// The same for a study of balance, whose request may read modes. Each shaken parameter is made to vary, but
// in start values and other constants: it stands for itself plus u0 + u1 t + u2 t^2/2 + u3 t^3/6, and those
// that it defines follow. Its u0 to u3 are four more parameters, at the end, and 0.
qd_model *qd_model_build_for_balance(qd_arena *arena, const qdot_model *loaded, const qdot_request *request,
                                     const int *shaken, int n_shaken, qdot_messages *messages);

// The same for a periodic motion, with no timing. `period` is a time, and `section` a condition or an event's
// name, which marks the run; either may be NULL. The last parameter is added: it is to hold the period, for
// harmonic().
qd_model *qd_model_build_periodic(qd_arena *arena, const qdot_model *loaded, const qdot_request *request,
                                  const char *period, const char *section, qdot_messages *messages);

// The same for formulas, in which a number keeps its unit: outside params, 2 kg is 2 times the parameter
// `kg`. The SI base units are the last QD_N_BASES parameters, and 1.
qd_model *qd_model_build_with_units(qd_arena *arena, const qdot_model *loaded, const qdot_request *request,
                                    qdot_messages *messages);
// The product of those parameters that has a dimension.
qd_expr qd_base_units(const qd_model *model, qd_dim dim);

// A table that is read from another file than its statement names, or is given ready made.
typedef struct {
  const char *name, *file;
  const struct qd_loaded_table *data; // it must outlive the model
} qd_table_swap;

// qdot_model_with, with such tables.
qdot_status qd_model_with_tables(const qdot_model *base, const char *const *settings, int n_settings,
                                 const qd_table_swap *swaps, int n_swaps, qdot_model **model,
                                 qdot_messages *messages);
// qdot_model_find_input, for a study that gives the input values in place of a setting.
int qd_model_find_settable(const qdot_model *loaded, const char *name, qdot_messages *messages);

// New values for some inputs, in SI. An input of -1 is passed over.
typedef struct {
  int count;
  const int *inputs;
  const double *values;
} qd_changes;

// Whether the model as it is built serves for these values too; see layout.c. It never escapes.
bool qd_model_keeps_layout(const qdot_model *loaded, qd_changes changes);
// Whether the layout has been decided with a look at a coordinate that is only guessed.
bool qd_layout_rests_on_guesses(const qd_model *model);
// Whether these coordinates, one for each, would have led to the same decisions.
bool qd_layout_holds_at(const qd_model *model, const double *coordinates);
// qdot_model_with, for a model that the arena then owns. One with another layout gives its own warnings.
qdot_status qd_model_with_values(qd_arena *arena, const qdot_model *base, qd_changes changes,
                                 const qdot_model **model, qdot_messages *messages);
// A copy with its values as the text has them.
qdot_status qd_model_without_settings(const qdot_model *base, qdot_model **model, qdot_messages *messages);
// Has the arena free a model, which may be NULL.
void qd_own_model(qd_arena *arena, qdot_model *model);
// NULL if the model has no table of this name.
const struct qd_loaded_table *qd_model_table(const qdot_model *loaded, const char *name);

qdot_solver_options qd_model_solver(const qdot_model *loaded);
qdot_balance_options qd_model_balance(const qdot_model *loaded);
qdot_timing qd_model_timing(const qdot_model *loaded);
// Its text, followed by that of the files that it includes.
const char *qd_model_whole_text(qd_arena *arena, const qdot_model *loaded);

// Inputs are numbered as in qdot_model_info.
int qd_model_n_inputs(const qd_model *model);
const qd_input *qd_model_input(const qd_model *model, int input);
// The column of a trajectory that has a written state or, but for a rotation's, a coordinate.
int qd_trajectory_column(const qd_model *model, qd_kind kind, int index);
// The rotation that a coordinate belongs to, or NULL.
const qd_attitude *qd_attitude_of(const qd_model *model, int coord);
// The force of a point between shapes on its first side: all of it, or only the friction.
qd_vector qd_contact_force(const qd_model *model, const qd_contact *contact, bool with_normal);
const char *qd_shape_name(qd_shape_kind kind);
// The hidden states and events come after these.
int qd_model_n_written_states(const qd_model *model);
int qd_model_n_written_events(const qd_model *model);
// The SI unit of the force that works on a quantity of some dimension; "" in a model without units.
const char *qd_force_unit(const qd_model *model, qd_dim moved);
// Each parameter's value, and after them the start values; NAN where there is none, or one follows from that.
double *qd_model_param_values(const qd_model *model, qd_arena *arena);

// Reports each parameter that the roots or the start values need and that has no value. Returns whether there
// is none.
bool qd_model_require_values(const qd_model *model, const qd_expr *roots, int count, qdot_messages *messages);
