// Derivatives as new nodes of the graph. Jumps count as flat: they are located in time instead.
#pragma once

#include "core/expr/walk.h"

// The chain rule through argument k of e: `change` times that partial derivative. It is 0, and not 0 times a
// value that may not be finite, in a branch of an `if` that is not taken.
qd_expr qd_chain(qd_graph *g, qd_expr e, int k, qd_expr change);

// d/dt: coordinates and shifts go to their rates and accelerations; parameters, flags and counts are
// constant; any other variable x gives the node RATE(x), which becomes d/dt of whatever replaces x.
qd_expr qd_time_derivative(qd_graph *g, qd_expr e);

// Forward mode: out[i] = sum over j of d roots[i]/d vars[j] * direction[j]. `out` may be `roots`.
void qd_forward(qd_graph *g, const qd_expr *roots, int count, const qd_expr *vars, const qd_expr *direction,
                int n, qd_expr *out);
qd_expr qd_partial(qd_graph *g, qd_expr e, qd_expr var);

// Reverse mode: out[j] = sum over i of weights[i] * d roots[i]/d (variable j of `kind`), for j < n. The
// weights are not differentiated; NULL means ones.
void qd_reverse(qd_graph *g, const qd_expr *roots, const qd_expr *weights, int count, qd_kind kind, int n,
                qd_expr *out);

// The same sweep along a path with `count` roots: the derivative by each of its nodes.
qd_expr *qd_adjoints(qd_graph *g, qd_arena *arena, const qd_path *path, const qd_expr *weights, int count);

typedef struct {
  int index;
  qd_expr value;
} qd_entry;
typedef QD_LIST(qd_entry) qd_entries;

// The partial derivatives of e by the variables of one kind that it contains, by rising index.
qd_entries qd_gradient(qd_graph *g, qd_arena *arena, qd_expr e, qd_kind kind);

// Whether a function is undefined past some value of its argument, as a root is.
bool qd_has_edge(const qd_graph *g, qd_node node);

// The size of the terms behind each value: its rounding error is about DBL_EPSILON times this. It tells
// "zero within rounding" without regard to units. `out` may be `roots`.
void qd_term_size(qd_graph *g, const qd_expr *roots, int count, qd_expr *out);
// The size of such a node is the largest of its value and of each argument's size times the slope by it.
static inline bool qd_size_needs_slopes(qd_op op) {
  return (op < QD_OP_NEG || op > QD_OP_MUL) && op != QD_OP_ABS && op != QD_OP_MIN && op != QD_OP_MAX &&
         op != QD_OP_SELECT;
}
qd_expr qd_size_slope(qd_graph *g, qd_expr e, int k); // QD_NONE if argument k does not count
// As qd_term_size, where known[kind], if not NULL, holds the sizes behind the variables of that kind.
void qd_term_size_given(qd_graph *g, const qd_expr *roots, int count, const qd_expr *const known[QD_N_KINDS],
                        qd_expr *out);
