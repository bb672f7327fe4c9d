// Formulas listed node by node, with a numbered input in place of each variable and of each part that depends
// on the parameters alone. Formulas with equal lists share one template, and only that is differentiated and
// compiled. Private to this stage.
#pragma once

#include "compiler/dynamics/system.h"
#include "core/base/map.h"

// A node of the list. An input is a QD_OP_VAR, and a literal keeps its handle in `index`.
typedef struct {
  uint32_t op, kind, index, arg[3];
} qd_listed_node;

typedef struct {
  qd_system *s;
  qd_graph *g;
  qd_arena *scratch;
  qd_map known;         // the lists so far
  qd_exprs constant_at; // by node: its place in the frame, or 0

  // The formulas in hand.
  uint32_t stamp;
  qd_exprs stamps, entry_of; // by node
  qd_exprs pending;
  QD_LIST(qd_listed_node) list; // the first stands for no formula, and is the caller's to tell lists apart by
  qd_ints roots;                // in that
  qd_ints sources[QD_N_KINDS];  // each input's variable; a coordinate and its velocity share one
  int *input_of;                // [n] by coordinate; it may be stale
} qd_listing;

// The caller frees its scratch.
qd_listing qd_listing_create(qd_system *s);
void qd_listing_begin(qd_listing *l);
int qd_listing_input(qd_listing *l, qd_kind kind, int source);
// The input for something that depends on the parameters alone.
int qd_listing_constant(qd_listing *l, qd_expr e);
// It may be QD_NONE. Accelerations count as 0.
void qd_listing_add(qd_listing *l, qd_expr root);
// Ends the list, and returns the number of its template: `next`, if it is the first of its kind.
int qd_listing_end(qd_listing *l, int next);
// The formulas again, in terms of the inputs.
qd_expr *qd_listing_rebuild(const qd_listing *l);
const qd_kernel *qd_listing_compile(const qd_listing *l, const qd_layout *layout, const qd_expr *values,
                                    int count);
