// A model compiled for simulation. Which rows are held, which way each friction slides and which side of each
// kink applies are data (the mode), so one set of kernels serves a whole run.
#pragma once

#include "compiler/dynamics/interaction.h"
#include "compiler/mechanics/equations.h"

// A kink or a jump, held on one of its smooth pieces until its argument is seen to leave it.
typedef enum {
  QD_SWITCH_SIGN, // pieces -1, 0 and 1
  QD_SWITCH_FLOOR,
  QD_SWITCH_TABLE,
} qd_switch_kind;

typedef struct {
  qd_switch_kind kind;
  qd_expr argument;
  const qd_table *table;
  bool shapes_rows;  // a gap, a slip or a constraint depends on it
  bool needs_forces; // its argument does
  int surface;       // its place in QD_K_SURFACES if it can change the motion that leads to it, or else -1
  int variable;      // one in y that its argument depends on, or -1
  int group;         // one that works it out, or -1 where the program's kernels do
  const char *label; // what it stands in
  qd_span span;
} qd_switch;

// The switches that only one contact between free shapes reads, or several such. They sleep while the shapes
// are far apart. As for interactions, groups of one form share a template, whose kernels give their places in
// QD_K_GUARDS, QD_K_OTHER_SIZES and QD_K_SURFACES.
typedef struct {
  int contact; // among the interactions
  int template;
  const int *inputs, *switches;
} qd_switch_group;

typedef struct {
  int n_inputs, n_from_state, n_switches;
  const qd_kernel *arguments, *sizes, *surfaces;
} qd_switch_template;

// The first two time derivatives of a switch's argument, and the sizes of their terms. The second is NAN
// where it would need the rates of accelerations. `slope` is the derivative along the frame's `direction`.
typedef struct {
  double rate[2], size[2], slope;
} qd_surface_values;

enum { QD_SURFACE_LENGTH = sizeof(qd_surface_values) / sizeof(double) };

typedef struct {
  qd_expr value;
  const char *label;
  qd_span span;
} qd_continuous;

// The load of a friction, where it depends on the accelerations or on other rows' forces.
typedef struct {
  qd_ints accels, forces; // those that it depends on
  int slopes;             // where its derivatives by them begin in QD_K_LOAD_SLOPES
} qd_coupled_load;

typedef struct {
  double size;  // with each kink held on its piece
  double value; // with its sign, and with kinks as they fall
} qd_load_values;

// Kernels read the state y = (q, q', states, integrals) and the frame. The first two are the direct ones:
// they solve for the accelerations and forces themselves, and leave in the frame whether that can be trusted.
// The others read them from the frame. What each writes is given beside it.
typedef enum {
  QD_K_RATE,        // y', and the rows' forces into the frame
  QD_K_ALL_GUARDS,  // the guards
  QD_K_REGULAR,     // whether M is regular
  QD_K_CONSTANTS,   // what the interactions read that depends on the parameters alone, into the frame
  QD_K_TERMS,       // f in M a = f + J' force, then the entries of M if it is listed
  QD_K_RESPONSE,    // where it is not: the inverse of M times the frame's `push`
  QD_K_LOADS,       // qd_load_values
  QD_K_LOAD_SLOPES, //
  QD_K_MASSLESS,    // qd_massless_at
  QD_K_OTHER_RATES, // y', from the states on. The ledger's lack the forces of contacts
  QD_K_GUARDS,      // the guards but for the interactions'
  QD_K_SURFACES,    // qd_surface_values
  QD_K_SIZES,       // the size of the terms of each coordinate's equation; then about the diagonal of M
  QD_K_OTHER_SIZES, // qd_sizes_at
  QD_K_CONDITIONS,  // each event's condition or period, then the request's condition
  QD_K_ASSIGNMENTS, // the events' new values, in order
  QD_K_CONTINUOUS,  // the total energy, then what must not jump; and the size of each
  QD_K_HEAT,        // the heat of each term of D that could be negative
  QD_K_SKIP,        // the time that the results skip
  QD_K_COLUMNS,     //
  QD_N_KERNELS
} qd_kernel_id;

// Offsets in a kernel's output. Matrices are by rows.
typedef struct {
  int damping, stiffness;                 // the residual's derivatives by q' and q
  int residual_rate, residual_accel, end; // and by time, with no jerk and constant forces
} qd_massless_at;

typedef struct {
  int guards, rates, heat, columns, end; // the columns are there only for a run that is to be verified
} qd_sizes_at;

// A mode lasts while each guard stays within its bounds. First comes each switch's argument.
typedef struct {
  int limits, extremes, interactions, end;
} qd_guards_at;

// Each interaction has these. The first is its gap or its slip; a contact's second is its force, and a
// friction's others are what its force lacks of either limit.
enum { QD_GUARD_MOTION, QD_GUARD_FORWARDS, QD_GUARD_BACKWARDS, QD_GUARDS_EACH };

// Offsets among the QD_MODE variables.
typedef struct {
  int pieces;    // [switches][2] the piece, and whether the argument is touching zero at this instant
  int held;      // [rows] 0 or 1
  int direction; // [rows] a unit vector along each slip that slides, else 0
  int is_static; // [rows] 1 where a friction that is not held pushes with its static limit
  int mobility;  // [rows] J M^-1 J' at a generic position, beside which a row may be vanishing
  int end;
} qd_modes_at;

// Offsets among the QD_LOCAL variables.
typedef struct {
  int is_finite;  // 1, or 0 in an impact, where what is finite drops out of the loads
  int accel_size; // [n] the size of the terms behind each acceleration
  int force_size; // [rows]
  int direction;  // [1 + n_y] of a change of t and y
  int push;       // [n]
  int end;
} qd_locals_at;

typedef struct qdot_program {
  qd_arena *own_arena; // NULL if it lives in its caller's
  const qd_model *model;
  const struct qd_start_plan *start;
  double duration;
  int n, n_rows, n_y, n_driving;
  int first_integral; // in y

  QD_LIST(qd_interaction) interactions;
  QD_LIST(qd_template) templates;
  qd_bounding_sphere *spheres; // [bodies] for the broad phase
  QD_LIST(qd_coupled_load) loads;
  QD_LIST(qd_switch) switches;
  QD_LIST(qd_switch_group) switch_groups;
  QD_LIST(qd_switch_template) switch_templates;
  qd_ints lasting_switches;  // those in no group
  qd_ints surfaces;          // the switches that have one
  qd_ints surface_variables; // their `variable`s, each once
  QD_LIST(qd_continuous) continuous;
  qd_ints integrals, extremes; // the model's that are in use
  qd_ints heat_terms;
  int n_values; // of all the interactions

  const int *mass_start, *mass_columns; // the entries of M by compressed rows; NULL if it is not listed
  const int *row_start, *row_columns;   // the pattern of dy'/dy, or NULL
  double *typical_inertia; // [n] at the start or, for want of any, that of what the coordinate is tied to
  double *generic;      // [n_y] a state near the start that is unlikely to be singular; NULL if no row can be
  const bool *is_angle; // [n] in a program with variations
  bool *guard_moves;    // [guards before the interactions'] it can change within a step
  qd_enclosure spikes;  // the functions in the equations of motion that could hide a force from a step
  qd_enclosure corners; // the guards in `cornered`, which could hide a crossing from their samples
  qd_ints cornered;

  bool guards_need_forces, columns_need_forces;
  bool has_broad_phase;    // it has many contacts, of which most may sleep
  bool has_fragile_pieces; // one that is held may be undefined beyond its switch
  bool may_jump;           // its energy has a kink, or something continuous has
  bool is_driven;          // its energy or its rows depend on time
  bool is_conservative;    // nothing changes its energy
  bool is_linear;          // its equations of motion are, so that no period depends on an amplitude
  bool uses_time;          // its equations of motion do
  bool has_fixed_mass, has_nonlinear_momenta, has_fixed_forces;
  bool has_drift, has_plane_slips, rows_use_states, rows_use_counts; // any of its rows
  bool rows_use_mode; // or anything else in the frame that changes

  qd_layout layout;
  int frame_size; // of the part that the direct kernels read
  int frame_end;  //
  int trusted;    // where they say so in the frame
  qd_modes_at modes;
  qd_locals_at locals;
  qd_guards_at guards;
  qd_massless_at massless;
  qd_sizes_at sizes;

  const qd_kernel *kernels[QD_N_KERNELS]; // NULL where the model has no need of one
  const qd_kernel *rate_lanes;            // in all of the processor's lanes, where that is cheap; or NULL
  const qd_kernel *guard_lanes;           // the guards at QD_LANES states, in a direct mode; or NULL
  const qd_kernel *variational;           // see variational.h; or NULL
  qd_outputs outputs[QD_N_KERNELS];
  bool interpret;
  bool replays; // the sizes and the energy, which a smooth run needs only at its ends
  qdot_column *columns;
} qdot_program;

// Compiles the equations with their model's columns and condition, in the model's arena. NULL after errors.
// The start is left to the caller.
qdot_program *qd_dynamics_compile(qd_equations *equations, bool interpret, qdot_messages *messages);
// One of its kernels again, for qd_kernel_most_lanes() runs. This adds to the program's graph, so it must
// come before the program is shared between threads.
const qd_kernel *qd_program_lanes(const qdot_program *program, qd_kernel_id id);

static inline int qd_guard_of(const qdot_program *program, int interaction, int which) {
  return program->guards.interactions + QD_GUARDS_EACH * interaction + which;
}
