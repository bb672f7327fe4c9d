// Lagrange's equations of a model, as expressions that are never expanded:
//
//   residual = d/dt dL/dq' - dL/dq + dD/dq' - Q - sum over rows of force * d rate/dq' = 0.
#pragma once

#include "compiler/mechanics/identity.h"

typedef struct {
  // Changed in place: dry friction that was written as abs, norm, sign or if has moved out of the terms and
  // forces into frictions and rows of its own, after the written ones; such a friction has the load QD_ONE,
  // and a mu that may turn negative (it then pushes, and cannot stick). Every expression in the model is
  // resolved, as by qd_resolve.
  qd_model *model;
  int n;                   // coordinates
  const qd_model *written; // as it was before, with its shifts, but divided by the factor
  qd_probe *probe;

  qd_expr factor;     // the factor in t alone that was divided out of L, or QD_ONE
  qd_expr growth;     // factor'/factor
  qd_expr lagrangian; // without the factor
  qd_expr *momentum;  // [n] dL/dq'; the mass matrix is its derivative by the velocities
  qd_expr *residual;  // [n] linear in QD_ACCEL and QD_FORCE; also in t, parameters, q, q' and states
  bool lacks_shapes;  // the residual has no forces of contacts between shapes

  qd_expr energy;     // energy.total
  qd_expr *heat;      // [parts] the rate at which each part makes heat
  qd_expr *term_heat; // [terms] the same for each term of D, which should not be negative; else QD_NONE

  struct qd_resolver *resolver;
} qd_equations;

// Works in the model's arena, at a cost linear in the size of its graph. Returns NULL after errors.
qd_equations *qd_equations_form(qd_model *model, qdot_messages *messages);
// The same for qd_dynamics_compile alone, which takes the forces of shapes from their rows. A pile has far
// more of those than act.
qd_equations *qd_equations_form_for_run(qd_model *model, qdot_messages *messages);

// Fills in results and the rates of states, and sets the shifts to zero, in place. A QD_OP_RATE that is
// left cannot be known.
void qd_resolve(qd_equations *equations, qd_expr *roots, int count);
// Any result, resolved, whether or not the model asked for it.
qd_expr qd_result_of(qd_equations *equations, qd_result_kind kind, int index);
// d/dt of a row's rate, which is linear in QD_ACCEL; and the same for all rows.
qd_expr qd_row_accel(qd_equations *equations, int row);
qd_expr *qd_row_accels(qd_equations *equations);
