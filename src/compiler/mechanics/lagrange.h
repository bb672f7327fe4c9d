// The left side of Lagrange's equations, by reverse sweeps over all terms together.
#pragma once

#include "language/model/model.h"

// What goes into it.
typedef enum {
  QD_OF_INERTIA = 1,
  QD_OF_APPLIED = 2,     // potentials, forces, dissipation and friction parts
  QD_OF_CONSTRAINTS = 4, // and contacts
  QD_OF_EVERYTHING = 7,
  QD_BUT_FOR_SHAPES = 8, // leaves out the rows of contacts between shapes
} qd_share;

// out[j] = d/dt dL/du' + growth dL/du' - dL/du + dD/du' - Q - sum of force * d rate/du', where u is variable
// j of the kind QD_COORD or QD_SHIFT.
void qd_lagrange(const qd_model *model, qd_expr growth, qd_share share, qd_kind kind, int n, qd_expr *out);

// Whether a body's mass and inertia are constant.
bool qd_body_is_rigid(const qd_model *model, int body);
// The sum of the terms of one kind.
qd_expr qd_terms_sum(const qd_model *model, qd_term_kind kind);
qd_expr qd_lagrangian(const qd_model *model);
// The potentials, less what the `lagrangian` terms come to at rest.
qd_expr qd_potential(const qd_model *model);
