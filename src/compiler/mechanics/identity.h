// Structural questions about expressions, decided by their values at seeded random points near the model's
// start. Parameters vary too (but for structural ones), so an answer holds for all values that keep the
// model's layout. Values count
// as equal within the rounding of their terms, so no answer depends on units.
#pragma once

#include "language/model/model.h"

typedef struct qd_probe qd_probe;

qd_probe *qd_probe_create(qd_arena *arena, const qd_model *model);

// All of these cost the size of the graph under the expressions, once for all of them.
void qd_probe_zero(qd_probe *probe, const qd_expr *roots, int count, bool *is_zero);
// Whether each value changes with the variables of the given kinds.
void qd_probe_depends(qd_probe *probe, const qd_expr *roots, int count, qd_uses kinds, bool *depends);
// Whether any value changes with one variable.
bool qd_probe_depends_on(qd_probe *probe, const qd_expr *roots, int count, qd_expr var);
// Whether all values repeat when a variable grows by `period`.
bool qd_probe_periodic(qd_probe *probe, const qd_expr *roots, int count, qd_expr var, double period);
bool qd_probe_is_zero(qd_probe *probe, qd_expr e);

// The values at one of the points. Each `draw` moves the variables of the given kinds, and no others.
void qd_probe_sample(qd_probe *probe, const qd_expr *roots, int count, qd_uses kinds, int draw,
                     double *values);
// The value of an expression in the parameters as they are now; NAN if it needs anything else.
double qd_probe_constant(qd_probe *probe, qd_expr e);
