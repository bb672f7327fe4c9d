// Accelerations and forces for one state in one mode. The program's direct kernels serve where they can be
// trusted. Any other mode is solved numerically, at a cost that follows what touches.
//
//   solver.c    the state, the mode, and running kernels
//   templates.c the kernels of interactions, and of groups of switches
//   guards.c    the interactions' guards
//   solve.c     the numerical solution, in outline
//   inertia.c   the factors of M
//   factor.c    the factors of the held rows' Delassus operator, and its rank
//   coupled.c   sliding forces and sliding modes, which must be found together with the accelerations
//   massless.c  directions without inertia
//   sizes.c     the size of the terms behind each result
//   problem.c   the same equations as a problem for the contact solver
#pragma once

#include "compiler/dynamics/program.h"
#include "core/linalg/sparse.h"
#include "runtime/contact/law.h"
#include "runtime/forces/tolerances.h"

typedef enum {
  QD_SOLVED,
  QD_UNDEFINED,  // some value is not finite
  QD_UNBALANCED, // a force acts on `culprit`, a coordinate, and nothing can answer it
  QD_NO_LOAD,    // no force fits `culprit`, a sliding friction whose load it changes; or, if that is -1, a
                 // surface
  QD_TOO_LARGE,  // more rows are held together than there is room for
} qd_solve_result;

// Which of the held rows are solved for. This is judged only on the constraints: within a step the state is
// off them, and redundant rows would look independent.
typedef enum {
  QD_ROW_BASIC,
  QD_ROW_REDUNDANT,     // a combination of the basic rows before it
  QD_ROW_FAR_REDUNDANT, // or of any
  QD_ROW_SINGULAR,      // nearly so, at a singular position
} qd_row_role;

// The mode of one interaction.
typedef struct {
  qd_law_state state;
  bool acts;        // false for a friction that is smooth, or whose contact is open; it is worked out
  bool is_smooth;   // the friction of a contact has a coefficient of 0
  bool is_free;     // its gap and that gap's rate, or its slip, are zero: its state is open to choice
  bool is_static;   // a friction that is not held pushes with its static limit
  bool is_locked;   // it is not held, but other rows keep it from moving
  bool is_emerging; // a plane slip from rest, whose force opposes its acceleration
  bool is_pending;  // it is held, but does not count as closed or stuck yet, as during its last bounces
  qd_row_role role[3];
  double way[3];       // a unit vector along a plane slip
  double reference[3]; // redundant forces are the nearest to these; 0 unless the least were not found
} qd_mode;

// Closed, or stuck.
static inline bool qd_is_still(const qd_mode *mode) {
  return mode->is_locked || (mode->acts && mode->state == QD_HELD);
}

// A switch on whose surface the motion may slide. Switches on one surface follow one leader, whose share of
// the upper side gives the convex combination (Filippov 1988).
typedef struct {
  int index;
  int leader;         // its place in the list
  int order;          // of the derivative of the leader's argument that jumps: 1 or 2
  double pieces[2];   // below and above the leader's surface
  double level;       // its argument on the surface
  qd_law_state state; // the leader's: held while it slides, and forward for above
  double share;
} qd_surface;

// What the solver reads of a run's lasting state.
typedef struct {
  double *frame;
  qd_mode *modes;       // [interactions]
  qd_surface *surfaces; // [the program's]
  int *n_surfaces;
  double *weight;   // [n] the largest inertia so far, or a typical one: never 0
  double *singular; // [QD_MOST_SINGULAR][n] what stands in for each singular row
} qd_solver_state;

enum { QD_MOST_SINGULAR = 8 };

typedef struct {
  qd_row_sizes terms;
  double mobility;     // its acceleration for a unit force, were M diagonal
  double accel, force; // the size of the terms behind them
} qd_interaction_sizes;

typedef struct qd_solver {
  const qdot_program *program;
  double *frame, *pieces, *weight, *singular;
  qd_mode *modes;
  qd_surface *surfaces;
  int *n_surfaces;

  // Call qd_solver_mode_changed after changing any of the mode, or anything else in the frame.
  qd_ints awake;             // the interactions that are looked at, in order; the others are open contacts
  qd_ints switches;          // those that are followed; the others sleep
  qd_ints switch_groups;     // that they come from
  qd_ints nudged;            // variables that are moved off 0, where the equations would be 0/0
  const double *jumps;       // in an impact, [rows] each one's rate plus its rebound; else NULL
  bool is_deciding;          // kinks in the loads fall as they will, and the basis is chosen at each solve
  bool holds_only_positions; // the numerical factorization leaves out the rows that have none
  bool must_be_numerical;    // rows are redundant, or the inertia is singular
  bool is_near_singular;     //

  // What follows from it.
  qd_ints active; // the interactions that have a force
  int n_held;     // rows
  int n_sliding;  // surfaces
  bool is_direct; // one call of a direct kernel solves it
  bool is_rigid;  // the held rows leave no freedom, so the accelerations are exactly zero and nothing creeps
  bool is_curved, may_drift, has_locked;
  unsigned mode_count;

  // The last solution. In an impact it is the jumps of the velocities, and the impulses.
  double *y;    // velocities without inertia are solved for, so this may differ from the state that was given
  double *rate; // [n_y]
  double *accel, *force;
  qd_solve_result result;
  int culprit;
  bool was_numerical;
  int n_massless;    // directions without inertia
  int undetermined;  // a coordinate that nothing at all determines, or -1
  double *imbalance; // [n] the move that would balance those without damping
  double load_pivot; // of the sliding forces' iteration; it falls to 0 at Painlevé's paradox
  int64_t work;      // of all numerical solutions, in multiplications

  double *outputs[QD_N_KERNELS];
  qd_interaction_sizes *sizes; // [interactions]
  double *accel_size;          // [n]
  double last_step;            // over which the accelerations' rounding gathers in the velocities

  double *rows;           // the interactions' qd_row_values
  unsigned *evaluated_at; // [interactions] the count of the state that those are for
  unsigned state_count;
  struct qd_kernels *kernels;
  struct qd_templates *templates;
  struct qd_numerical *numerical;
} qd_solver;

qd_solver *qd_solver_create(qd_arena *arena, const qdot_program *program, qd_solver_state state);

static inline double *qd_solver_variables(const qd_solver *solver, qd_kind kind) {
  return solver->frame + solver->program->layout.of[kind].offset;
}

// Forgets the last run. The constraints are left held, and all else awake but open.
void qd_solver_reset(qd_solver *solver);
void qd_solver_parameters_changed(qd_solver *solver);
void qd_solver_mode_changed(qd_solver *solver);

// Moves to a state without solving, for what does not depend on forces.
void qd_solver_move(qd_solver *solver, double t, const double *y);
// Leaves the accelerations and forces in the frame.
bool qd_solver_solve(qd_solver *solver, double t, const double *y);
// Runs a kernel at the last state, and returns its output. One that the program lacks does nothing. Along a
// sliding surface, the result is the combination of both sides.
const double *qd_solver_run(qd_solver *solver, qd_kernel_id id);
// The same, with each sliding switch exactly on its surface.
const double *qd_solver_run_on_surface(qd_solver *solver, qd_kernel_id id);
// Works out one group's arguments and their sizes at the last state, though it may be asleep.
void qd_solver_read_group(qd_solver *solver, int group);
// An interaction at the last state.
void qd_solver_evaluate(qd_solver *solver, int interaction);
static inline const qd_row_values *qd_solver_rows(qd_solver *solver, int interaction) {
  if (solver->evaluated_at[interaction] != solver->state_count) qd_solver_evaluate(solver, interaction);
  return (const qd_row_values *)(solver->rows + solver->program->interactions.at[interaction].values);
}
// The guards at a state, solving only as far as they need. Those of what is asleep are left.
bool qd_solver_guards(qd_solver *solver, double t, const double *y, double *guards);

static inline qd_sparse qd_jacobian_row(const qdot_program *program, int interaction,
                                        const qd_row_values *values, int r) {
  const qd_interaction *own = &program->interactions.at[interaction];
  int count = program->templates.at[own->template].n_columns;
  return (qd_sparse){count, own->columns, values->jacobian + r * count};
}

// In the last solution: a row's acceleration or, in an impact, its rate less its rebound.
double qd_solver_row_accel(qd_solver *solver, int interaction, int r);
// A friction's limit in the last solution. In an impact, one that is fixed counts as 0.
double qd_solver_limit(qd_solver *solver, int interaction, int way, bool is_static);
// Adds the power of an interaction's forces at these rates, times a duration, to the ledger's places in
// `sums`.
void qd_solver_book(const qd_solver *solver, int interaction, const double *rate, const double *drift,
                    double duration, double *sums);
// The place in y of one of the ledger's integrals, or -1. `part` matters for work alone.
int qd_solver_ledger_place(const qd_solver *solver, qd_integral_kind kind, int part);

// As qd_ode wants them: y' alone, its rounding error, and the kernel that gives y' in the present mode or
// NULL.
bool qd_solver_rate(void *context, double t, const double *y, double *rate);
void qd_solver_noise(void *context, double t, const double *y, double *noise);
const qd_routine *qd_solver_straight_rate(void *context);

// sizes.c: at the last state, the sizes of the terms, and from those and the last solution, the others.
void qd_solver_measure_terms(qd_solver *solver);
void qd_solver_measure_solution(qd_solver *solver);
// Both, and then QD_K_OTHER_SIZES.
void qd_solver_measure(qd_solver *solver);
