// What the files of this stage share.
#pragma once

#include "compiler/kernel/kernel.h"
#include "core/linalg/dense.h"
#include "core/linalg/roots.h"
#include "runtime/start/start.h"

// Inputs [first, end), none of which is defined by another of them.
typedef struct {
  int first, end;
  const qd_kernel *kernel; // writes the value of input i to out[i]; NULL if all are plain numbers
} qd_input_group;

typedef struct {
  int row, column; // within the group
} qd_cell;

// Constraints that share coordinates, on positions or on velocities.
typedef struct {
  qd_kind kind; // QD_COORD or QD_VELOCITY
  qd_ints rows, coords;
  QD_LIST(qd_cell) cells;  // where the Jacobian is not zero
  const qd_kernel *kernel; // from y: the values, their term sizes, and the cells
  const qd_kernel *bias;   // for velocities: d/dt of the rows with no acceleration, and its term sizes
} qd_group;

struct qd_start_plan {
  const qd_model *model;
  int n_inputs;
  double *numbers; // [inputs] the value where it is a plain number, else NAN
  bool *symbolic;  // [inputs] it has no value, or follows from a parameter that has none
  QD_LIST(qd_input_group) batches;
  const qd_kernel *assembled; // from y: the states that start from the assembled coordinates; or NULL
  const qd_kernel *warnings;  // from y: the conditions of the model's warnings; or NULL
  bool has_misleading_guesses;

  QD_LIST(qd_group) groups; // those on positions first
  const bool *angle;        // [coordinates]
  int max_rows, max_coords, max_outputs;
};

// The group being solved, and room for the largest.
typedef struct {
  const qd_group *group;
  const qd_routine *routine, *bias;
  double *y;
  int n_unknowns;
  int *unknowns; // [unknowns] their places in y
  int *column;   // [the group's coordinates] its unknown, or -1
  double *x, *scale, *kept;
  bool *angle;
  double *outputs, *before;
  int n_branch;   // conditions that a singular position adds
  double *branch; // [n_branch][rows] the combinations of rows that vanish there
  double *matrix, *weights;
  qd_orthogonal *factors;
  qd_roots *roots;
} qd_assembly;

struct qd_start {
  const qd_start_plan *plan;
  double *params;       // the kernels' frame
  double *replacements; // [inputs]
  bool *replaced, loose;
  double *computed; // [inputs]
  double *trial;    // a copy of y
  qd_routine *batches, *groups, *biases, assembled, warnings;
  double *warning_holds;
  qd_assembly assembly;
};

// Parameters are in the frame and y is the input; the time and all else is zero.
const qd_kernel *qd_start_kernel(qd_arena *arena, const qd_model *model, qd_expr *roots, int count,
                                 int offset);
void qd_plan_groups(qd_arena *arena, qd_equations *equations, qd_start_plan *plan);

qd_assembly qd_assembly_create(qd_arena *arena, const qd_start_plan *plan);
// Moves the guesses in y to satisfy the constraints of group `index`.
qdot_status qd_assemble_group(qd_start *start, int index, double *y, qdot_messages *messages);

// Each writes a large change of every coordinate, or velocity, of the group being solved.
void qd_position_scales(qd_assembly *a, const bool *angle, double *scale);
void qd_velocity_scales(qd_assembly *a, const bool *angle, int n, double *scale);
