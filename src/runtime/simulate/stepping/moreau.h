// Moreau-Jean time stepping (Moreau 1988; Jean 1999). A step finds the mean forces that make the velocities
// at its end obey the laws, with the rows taken at its middle. It needs no instant of any switch.
//
//   method.c    when steps take over and hand back
//   length.c    how long they are
//   moreau.c    one step
//   midpoint.c  its smooth part
//   laws.c      its contacts and frictions
//   between.c   switches and events, at its end
#pragma once

#include "runtime/simulate/sim.h"
#include "runtime/simulate/stepping/midpoint.h"

typedef struct qd_moreau {
  qd_midpoint rule;
  qd_problem_room *room;
  bool projects;       // held rows are kept by projection, for they include constraints or move with the time
  bool watches_guards; // a limit or an extreme can change

  // The last step.
  double *y_before, *y_after;
  double *rate_before; // [n_y] of the integrals
  double error;        // of its contact problem
  bool has_impact;
  bool has_switched; // a piece changed on the way

  double *base, *ahead; // [n_y] the start without overlaps, and the middle that its velocities lead to
  double *pull;         // [n] the size of the accelerations that the smooth forces give
  double *last_force;   // [n] a step ago, for the jerk
  double *bias;         // [rows]
  qd_ints rows_before;  // those that acted before the step
  double *force_before; // [those]
  qd_ints taking_part, touching; // in the forces; in the parting of overlaps
  struct qd_step_law *laws;      // [interactions]
  qd_range *ranges;              // [1 + n_y]
  qd_sparse *weights;            // [n] as a diagonal matrix
} qd_moreau;

// What a step knows of a contact or a friction.
typedef struct qd_step_law {
  bool takes_part;
  bool has_given_way; // a friction has passed its static limit
  bool was_held;
  bool is_struck, rebounds;
  bool is_knocked;             // it is struck by what happens within the step
  bool has_impact, is_landing; // to be logged after this step; after the next
  bool passes, has_passed;     // it is let overlap in this step; it was in the last, and so must act now
  bool is_wedged;              // so that it cannot follow its curvature
  double leeway; // the rate at which a contact may still close in this step; negative for a rebound
} qd_step_law;

// ---- moreau.c ----

qd_moreau *qd_moreau_create(qd_arena *arena, qdot_sim *sim);
// From the state's y at the present time. After a failure that is as before, and an impasse or the solver
// says why.
bool qd_moreau_step(qdot_sim *sim, double h);
// Moves the coordinates of y the least that parts the bodies that overlap at `at`. Returns whether any did.
bool qd_moreau_part(qdot_sim *sim, double t, const double *at, double *y);
// The forces of what acts. The others are zero again once the modes are as they were.
void qd_moreau_keep_forces(qdot_sim *sim);
void qd_moreau_restore_forces(qdot_sim *sim);
// Projects y onto the held rows, in the metric of M.
void qd_moreau_project(qdot_sim *sim, double t, double *y);

// ---- length.c ----

double qd_step_length_first(qdot_sim *sim);
// Shortens a step that would pass over a switch of the time alone, or over a narrow peak of a force.
double qd_step_length_limit(qdot_sim *sim, double h);
// After a step.
void qd_step_length_adapt(qdot_sim *sim);

// ---- between.c: each sets *any if something happened ----

qdot_status qd_step_cross_switches(qdot_sim *sim, bool *any);
qdot_status qd_step_fire_events(qdot_sim *sim, bool *any);

// ---- laws.c: each at the solver's state, which is `ahead` ----

// What a contact's gap will be at the middle of the next step, after a solve.
double qd_step_next_gap(qdot_sim *sim, int i);
void qd_step_laws_begin(qdot_sim *sim);
// Lists what takes part, and sets the biases.
void qd_step_laws_pose(qdot_sim *sim, bool may_rebound);
// After a solve: adds the contacts that it would break, and changes between static and kinetic friction.
// Returns whether it must be done again.
bool qd_step_laws_revise(qdot_sim *sim);
// After the last one: sets what the log reads, and adds the work of the contacts to the ledger in y.
void qd_step_laws_end(qdot_sim *sim, double *y);
void qd_step_laws_log_impacts(qdot_sim *sim);
