// One island's linear complementarity problem, in which every row has some compliance. Private to this
// folder.
//
// A row's trial force is w = offset - stiffness * G x. Its force is w clamped between `low` and `high` times
// its load, so M x = f + H force is piecewise linear in x, with one piece for each active set.
#pragma once

#include "core/linalg/block_lu.h"
#include "runtime/contact/contact.h"

typedef struct {
  qd_block_vector g, h;
  double stiffness, offset;
  double low, high; // infinite for no limit
  double noise;     // of its force
  int load;         // the row whose force is its load, or -1 for a load of 1
  int next;         // the rows that one row loads form a list through this, from that row on
  qd_law_state state;
} qd_lemke_row;

typedef struct {
  int n_rows;
  qd_block_vector *mass; // [matrix.n] by rows
  qd_pack *f;
  qd_lemke_row *rows;
  qd_block_lu matrix; // ordered by the caller

  double *w;        // [rows] the present point, inside the piece that the states name
  qd_pack *x;       // the solution of that piece's equations, which may lie outside it
  double *target;   // [rows] its trial forces
  bool is_factored; // the caller clears it after changing anything but the offsets
  int64_t work;

  // The changes of the matrix since it was factored (Sherman and Morrison).
  int n_updates;
  struct qd_lemke_update *updates;
  qd_pack *step, *residual;
  struct qd_lemke_group *groups; // the rows again, a pack at a time
} qd_lemke;

// When to give a path up.
typedef struct {
  int pivots;
  int backward; // of those, the ones that lead away from the target, as beyond a fold
  int broken;   // states that the first target breaks
} qd_path_limits;

qd_lemke qd_lemke_create(qd_arena *arena, qd_contact_limits limits);
// Follows Lemke's path from w to a solution, which it leaves in x and w. Returns its pivots, or -1 if it goes
// off along a ray or passes a limit.
int qd_lemke_solve(qd_lemke *lemke, qd_path_limits most);
// Solves the present piece's equations, and changes every state that their solution breaks. It leaves in w
// the forces of that solution, brought within their limits. Returns the number of changes, or -1.
int qd_lemke_pivot_all(qd_lemke *lemke);
// A row's force for the trial forces w, in the present states.
double qd_lemke_force(const qd_lemke *l, const double *w, int i);
