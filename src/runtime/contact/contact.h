// The contact problem: find x and the forces with
//
//   M x = f + H force,    rate = G x + bias + compliance * force,    and each law between force and rate.
//
// So the Delassus operator is W = G M^-1 H, which is never formed. x is an acceleration, or the change of the
// velocities in an impact, or a displacement. H is the transpose of G unless a force that follows another has
// been folded in. M need be neither symmetric nor regular, as long as the bilateral rows make up for it.
//
// This folder knows nothing of models or runs, and nothing allocates but qd_contact_create.
#pragma once

#include "core/base/arena.h"
#include "core/linalg/sparse.h"
#include "runtime/contact/law.h"

typedef enum {
  QD_CONTACT_SOLVED,
  QD_CONTACT_INFEASIBLE, // it is established that there is no solution
  QD_CONTACT_GAVE_UP,
} qd_contact_status;

// The rows of one law have the same indices.
typedef struct {
  qd_sparse g, h;
  double bias, compliance;
} qd_contact_row;

typedef struct {
  qd_law_kind kind;
  int row, size;
  int load;                 // the unilateral law, earlier in the list, whose force scales the limits; or -1
  double forward, backward; // the limits of friction, as in qd_law_trial
} qd_law;

typedef struct {
  int n, n_laws;
  const qd_sparse *mass; // [n] by rows
  const double *f;       // [n]
  const double *inertia; // [n] about the diagonal of M, but never zero: it makes rows comparable
  const qd_law *laws;
  const qd_contact_row *rows;
  double tolerable; // a solution with no more error is not given up for a cold start; or 0
} qd_contact_problem;

// It goes in as the warm start, which may be all zeros with every contact open. Of redundant forces, the
// solution has about the nearest to that start.
typedef struct {
  double *x;           // [n]
  double *force;       // [rows]
  qd_law_state *state; // [laws]
  // The worst breach of a law, as a share of the terms of its rate. If the search gave up, this tells how
  // good its best attempt is.
  double error;
  int culprit;  // the law with that breach
  int64_t work; // in multiplications, roughly; it is added to
} qd_contact_solution;

// The most that a problem may have.
typedef struct {
  int n, rows;
  int entries; // of M, G and H together
} qd_contact_limits;

typedef struct qd_contact_solver qd_contact_solver;

qd_contact_solver *qd_contact_create(qd_arena *arena, qd_contact_limits limits);
qd_contact_status qd_contact_solve(qd_contact_solver *solver, const qd_contact_problem *problem,
                                   qd_contact_solution *solution);
