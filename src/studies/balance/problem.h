// Balance as a system of equations, which changes with the state of each contact and friction.
#pragma once

#include "core/linalg/roots.h"
#include "runtime/contact/law.h"
#include "studies/balance/sparsity.h"
#include "studies/balance/study.h"

typedef enum {
  QD_AIM_REST,   // positions and states; only what a constraint drives has a velocity
  QD_AIM_STEADY, // also the velocities along the model's symmetries
  QD_AIM_HOLD,   // the sought parameters and the states, at the start position
  QD_AIM_MOMENT, // the accelerations, at the start state
} qd_aim;

typedef enum {
  QD_ROW_IDLE,     // an open contact, or friction without a limit: no force
  QD_ROW_HELD,     // a constraint, a closed contact or stuck friction: any force
  QD_ROW_AT_LIMIT, // stuck friction with its greatest force
  QD_ROW_SLIDING,
} qd_row_state;

typedef struct {
  double *point;
  uint8_t *rows; // [rows] each a qd_row_state
} qd_operating_point;

// What the derivatives of a friction's excess and overload need of their values.
typedef struct {
  int way;
  double outward[3]; // the unit normal to the limit of that way
  bool is_beyond;
  double kept;                      // the limit over the size of the force
  double mu, normal;                // at the nearest point of a contact's cone
  double by_normal, by_size, by_mu; // the derivatives of that normal force
} qd_limit_slopes;

typedef struct qd_balance_problem {
  qd_study *study;
  qd_aim aim;
  qd_exprs jumps;                      // at rest: the surfaces on which a force may jump
  struct qd_balance_problem *off_jump; // for a problem on one of those, the one that it was made from
  bool keeps_velocities;               // those of the start
  bool frozen;                         // it depends on the time, which is held at 0
  bool *moves;                         // [coordinates] whether each velocity is unknown
  qd_ints free;         // the slots of the unknowns, but for forces: coordinates first, then states
  qd_ints followers;    // those of them that are start values, and follow the sought parameters
  bool *balanced;       // [states] whether each one's rate must vanish
  bool *keeps_rate;     // [rows] whether a held row's rate is an equation
  qd_function f;        // the study's roots with known velocities put in, then further conditions
  int first_condition;  // where those begin; the rows' accelerations come before them, if the start moves
  int first_pin;        // where the slip of each row since the start follows those
  qd_sparsity sparsity; // of f, by all that may be unknown
  qd_roots *solver;
  int n_laws; // contacts and frictions
  qd_law_trial *laws;
  int *law_of_contact, *law_of_friction;
  qd_limit_slopes *limit_slopes; // [frictions]
  bool pinned;                   // stuck friction must not have slipped since the start
  const double *anchor;          // a point that springs tie the coordinates to, or NULL
  double regularization;         // their stiffness, as work over the scales

  double cost, effort; // the size of the code, and how much of it has been run
  double most_effort;  // past this, the search for the states of the laws gives up
  bool within_limits;  // the limits of held contacts and friction are equations too

  // The system last written.
  qd_nonlinear_system system;
  qd_operating_point *op;
  bool position_is_fixed, has_limits;
  qd_ints equations, unknowns;
  int *equation_of, *unknown_of; // [roots], [slots] the place in those, or -1
  double *direction;             // [slots] zero between uses
  double *x, *target, *kept, *scale;
  bool *angle;
  qd_operating_point before, feasible; // room for qd_equilibrate
} qd_balance_problem;

// NULL after an error.
qd_balance_problem *qd_balance_problem_create(qd_study *study, qd_aim aim);

// The same at rest, on one of its jumps.
qd_balance_problem *qd_balance_problem_on_jump(qd_balance_problem *problem, int index);

qd_operating_point qd_operating_point_create(const qd_study *study);
void qd_operating_point_copy(const qd_study *study, const qd_operating_point *from, qd_operating_point *to);
// Of any row's force over its travel.
double qd_greatest_work(const qd_study *study, const qd_operating_point *op);
// The start, with the velocities that the aim leaves it.
void qd_place_at_start(const qd_balance_problem *problem, qd_operating_point *op);

// Sets up problem->system and problem->x for an operating point: in all its unknowns, or in its forces alone.
void qd_write_system(qd_balance_problem *problem, qd_operating_point *op, bool forces_only);
// Sets problem->target to the unknowns of a point.
void qd_set_target(qd_balance_problem *problem, const double *point);
// Copies problem->x into the operating point.
void qd_store_unknowns(qd_balance_problem *problem);
// Says what is furthest from balance in an operating point, as an error that begins with `failure`.
void qd_report_unbalanced(qd_balance_problem *problem, qd_operating_point *op, const char *failure);
// Which forces of a balanced operating point could be others.
bool *qd_find_indeterminate(qd_balance_problem *problem, const qd_operating_point *op);
