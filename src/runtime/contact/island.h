// An island: unknowns and laws that are coupled to no others, and are solved apart. Private to this folder.
//
//   contact.c  finds the islands
//   iterate.c  solves one, by a short series of linear complementarity problems (lemke.h)
//   linear.c   poses each of those
//   breach.c   measures how well the laws are kept
#pragma once

#include "runtime/contact/contact.h"
#include "runtime/contact/lemke.h"

#include <float.h>

static const double qd_contact_converged = 32 * DBL_EPSILON; // of the terms of a rate
static const double qd_contact_acceptable = 1e-9;            // for an error that has stopped falling

struct qd_contact_solver {
  qd_lemke lemke;
  int *root;                 // [n] towards the least unknown of its island
  int *first_law, *next_law; // each island's laws, as a list from its root
  int *start, *unknowns;     // [n + 1], [n] each island's unknowns, from the start of its root
  int *position;             // [n] in its island
  int *lemke_row;            // [laws] its first
  double *mobility;          // [laws] about G M^-1 G'
  double *root_mobility;
  double (*axes)[3][3];        // [laws] of a friction in a plane, by rows
  qd_block_vector room;        // for the island's rows
  int *place;                  // [blocks] in the row that is being packed
  double *combined;            // [n]
  double *best_x, *best_force; // of the iterations so far
  qd_law_state *best_state;
  double *residual, *residual_size; // [n]
};

typedef struct {
  qd_contact_solver *solver;
  const qd_contact_problem *problem;
  qd_contact_solution *solution;
  qd_lemke *lemke;
  const int *unknowns; // [n]
  int n, first_law;
  bool has_planes, is_convex;
  double scale;      // of the forces, times the root of their rows' mobility
  double compliance; // as a share of a row's mobility
  double error;      // of the best solution so far
  bool is_from_path; // that solution is, and not the start
  uint64_t seed;
  int culprit;
} qd_island;

#define QD_EACH_LAW(k, is) for (int k = (is)->first_law; k >= 0; k = (is)->solver->next_law[k])

// ---- iterate.c ----

qd_contact_status qd_island_solve(qd_island *is);

// ---- linear.c ----

// False if there is no room for the factors.
bool qd_island_order(qd_island *is);
// About the solution as it stands, and with its states.
void qd_island_pose(qd_island *is);
// The same after qd_island_take, in less time. The caller says whether the compliance has changed.
void qd_island_recentre(qd_island *is, bool is_compliance_new);
// Moves to a random point well inside the piece that the states name, from which a path may start.
void qd_island_start_path(qd_island *is);
// Makes the linear problem's point the solution.
void qd_island_take(qd_island *is);

// ---- breach.c ----

double qd_island_rate(const qd_island *is, int row);
double qd_island_load(const qd_island *is, const qd_law *law);
// As in qd_contact_solution. It sets the culprit.
double qd_island_error(qd_island *is);
// A start may keep the laws although its states are wrong, as where friction without a load is said to stick.
void qd_island_correct_states(qd_island *is);
