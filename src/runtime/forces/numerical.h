// What the files of the numerical solution share, and what a run asks of it besides a solution.
#pragma once

#include "core/linalg/ordering.h"
#include "core/linalg/skyline.h"
#include "runtime/forces/solver.h"

// ---- inertia.c ----

// M is block diagonal. A block that is singular or indefinite is factored as if it were its coordinates'
// weights, and massless.c makes up for that.
typedef struct {
  int n_blocks;
  int *block_of; // [n]
  bool is_diagonal;
  bool by_weight;    // every block is taken so, which is metric enough for the drift of a step
  qd_ints irregular; // the coordinates of such blocks
  bool *is_irregular;
  unsigned mode_count; // of the factors
  qd_ordering ordering;
  qd_skyline factors;
  double *work;
} qd_inertia;

qd_inertia qd_inertia_create(qd_arena *arena, const qdot_program *program);
// At the solver's state. It returns f, or NULL if a term is undefined.
const double *qd_inertia_terms(qd_solver *solver);
// After that. False if too many coordinates are irregular.
bool qd_inertia_factor(qd_solver *solver);
void qd_inertia_solve(qd_solver *solver, double *x);
// The inverse times a row, into arrays with room for qd_inertia_reach entries.
qd_sparse qd_inertia_response(qd_solver *solver, qd_sparse row, int *index, double *value);
int qd_inertia_reach(const qd_inertia *inertia, int n_columns, const int *columns);
// Row i of a listed M, after qd_inertia_terms.
qd_sparse qd_mass_row(const qd_solver *solver, int i);

// ---- factor.c ----

typedef struct qd_factor qd_factor;

typedef struct {
  int n_redundant, n_singular;
  double least_pivot;     // in the basis
  double largest_dropped; // out of it
  bool *is_indeterminate; // [rows] it is held, and statics cannot tell its force
  bool *is_unknown;       // [rows] nor the total of its pair of shapes
} qd_rank;

typedef enum {
  QD_KEEP_BASIS,
  QD_CHOOSE_BASIS,  // gives the rows their roles anew
  QD_MEASURE_BASIS, // only to learn how far the rows that are left out are from it
} qd_basis;

qd_factor *qd_factor_create(qd_arena *arena, const qdot_program *program, const qd_inertia *inertia);
// Factors W = J M^-1 J' for the held rows at the solver's state, after qd_inertia_factor unless it goes by
// weight.
qd_solve_result qd_factor_rows(qd_solver *solver, qd_basis basis);
// Adds to x the response to the forces that bring J x + bias to zero on the held rows. Those forces are the
// nearest to their references, and go into `force`. `bias` and `force` are by rows, and either may be NULL.
void qd_factor_solve(qd_solver *solver, const double *bias, double *x, double *force);
// A displacement whose rate on each held row is that row's force less its reference. On a row that the held
// rows lock, it gives the force that this one would take with them.
void qd_factor_share(qd_solver *solver, double *displacement);
// Spreads the accelerations of redundant rows that contradict the others over all that they contradict. By
// rows.
void qd_factor_spread(qd_solver *solver, double *accel);

// ---- coupled.c ----

typedef struct qd_coupled qd_coupled;

qd_coupled *qd_coupled_create(qd_arena *arena, const qdot_program *program);
// Lists the unknowns of the present mode, and returns their number.
int qd_coupled_list(qd_solver *solver);
// Newton's method from the values last found, around qd_solve_mode.
qd_solve_result qd_coupled_solve(qd_solver *solver);
// The force that a friction's law gives it while it is not held.
void qd_sliding_force(qd_solver *solver, int interaction, double force[3]);
bool qd_is_coupled(const qd_solver *solver, int interaction);

// ---- massless.c ----

typedef struct qd_massless qd_massless;

int qd_most_irregular(const qdot_program *program);
qd_massless *qd_massless_create(qd_arena *arena, const qdot_program *program);
// After qd_factor_rows: finds the true inertia of the irregular coordinates, and the directions that have
// none.
void qd_massless_factor(qd_solver *solver);
// Corrects the accelerations and forces for that.
void qd_massless_correct(qd_solver *solver, const double *f);
// The same for a move onto the held rows, which then leaves to what has no inertia all that it can.
void qd_massless_ease(qd_solver *solver, double *x);
// The velocities and accelerations of the directions without inertia.
qd_solve_result qd_massless_solve(qd_solver *solver);

// ---- solve.c ----

struct qd_numerical {
  qd_inertia inertia;
  qd_factor *factor;
  qd_rank rank;
  qd_coupled *coupled;
  qd_massless *massless;
  const double *free_force; // [n] f
  double *f;                // [n] with the sliding forces
  double *bias;             // [rows]
  double *scratch;          // [n]
};

struct qd_numerical *qd_numerical_create(qd_arena *arena, const qdot_program *program);

typedef enum { QD_NEW_FORCES, QD_NEW_VELOCITIES, QD_NEW_STATE } qd_novelty;

// One solve with the coupled forces as they stand, doing again only what has become new since the last.
qd_solve_result qd_solve_mode(qd_solver *solver, qd_novelty novelty);
// The same, leaving at zero the accelerations that inertia and rows do not determine.
qd_solve_result qd_solve_inertial(qd_solver *solver, qd_novelty novelty);
// Factors the held rows at the solver's state for a projection: by weight, unless it is to be `exact`.
qd_solve_result qd_solver_factor(qd_solver *solver, bool exact, qd_basis basis);

// ---- solver.c ----

// After a change of the solver's own state, or of a surface's share.
void qd_solver_state_changed(qd_solver *solver);

// ---- templates.c: each at the last state ----

struct qd_templates *qd_templates_create(qd_arena *arena, const qdot_program *program);
void qd_solver_run_template(qd_solver *solver, int interaction, double *out);
void qd_solver_run_sizes(qd_solver *solver, int interaction);
// Fills a group's places in the output of one of the three kernels that have such.
void qd_solver_run_group(qd_solver *solver, int index, qd_kernel_id id, double *out);

// ---- guards.c ----

// Those that are awake, at the last solution.
void qd_solver_guard_interactions(qd_solver *solver, double *guards);
