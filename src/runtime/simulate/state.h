// What a run carries from one instant to the next. It holds no pointers of its own, so a copy of it is the
// run.
#pragma once

#include "runtime/forces/solver.h"

typedef struct {
  double closes_at;  // of a contact: when the bounces that were too small to follow would have ended
  bool is_announced; // as closed
  double top_speed;  // of a plane slip: its scale
  double breakaway;  // when a slip last left rest
} qd_interaction_history;

typedef struct {
  bool was_true;
  double last_true, next_tick;
  double last_time, last_interval, longest_interval;
  int n_quickening; // intervals in a row, each shorter than the last
} qd_event_history;

typedef struct {
  double changed_at;
  double kept_piece; // from before a time step
  bool is_asleep;    // so that its piece is out of date
  bool is_announced; // as a surface that the motion slides along
} qd_switch_history;

// Why locating events cannot go on.
typedef enum {
  QD_NO_IMPASSE,
  QD_PARADOX,    // no forces keep the laws of friction: Painlevé's paradox
  QD_GAVE_UP,    // none were found
  QD_ENDLESS,    // switches come without the time moving on
  QD_TOO_DENSE,  // they come faster than they can be followed
  QD_STIFF_SLIP, // a slow slip in a plane turns faster than it can be followed
  QD_JAMMED,     // no motion keeps the constraints and contacts, even without friction
  QD_TOO_MANY,   // more rows or coordinates act together than there is room for
} qd_impasse_kind;

typedef struct {
  qd_impasse_kind kind;
  int guard; // of what is at fault, or -1
} qd_impasse;

// Stretches of time steps, for a warning. The last that is named stands for all that follow it.
typedef struct {
  qd_impasse cause;
  double from, to, step;
  int count;
} qd_takeover;

enum { QD_TAKEOVERS_NAMED = 3 };

// Which method is in use, and what tells when to change it.
typedef struct {
  bool is_stepping;
  double since, stepped; // when this stretch of time steps began; the time spent in earlier ones
  double step;
  int64_t n_steps;
  double top_accel, top_jerk; // of late, in the metric of the inertia
  int n_alike;                // time steps in a row of the present length
  int n_smooth;               // time steps in a row in which no force jumped
  int n_calm, patience;       // time steps in a row in which no mode changed; how many lead back to events

  qd_takeover takeovers[QD_TAKEOVERS_NAMED];
  int n_takeovers;

  double debt, debt_time; // the work of events beyond what time steps would have taken, and when
  int64_t work;           // the solver's, when it was last counted
  int n_charged_steps;    // that are still to count towards the last transition
  int64_t n_transitions;  // at guards
  double window_start;    // when the present count of them began
} qd_method_state;

typedef struct {
  int64_t next_look, last_review, last_concluded; // counts of steps
  int64_t events;                                 // at the last look
  double top_speed;                               // twice the largest kinetic energy that is known to be real
  double sampled_peak, swing; // the largest sum M_jj v_j^2 / 2 and change of the energy that were seen
  int64_t last_pace_steps, last_measured;
  double last_pace_time;
  bool is_blurred;      // rounding hides the steps' errors in a small vibration
  double top_frequency; // of that, since the last review
  double blur;          // the square of the share of it that rounding may have taken
  bool was_changed;     // by the caller
  bool has_warned;
} qd_check_state;

typedef struct {
  qdot_sim_info info;
  qd_check_state checks;
  qd_method_state method;
  int n_surfaces;
  int n_dropped; // rows that are left out of the basis
  bool has_regular_inertia;
  qdot_event last_event; // that was logged
  bool warned_of_redundancy, warned_of_heat, warned_of_gain;
  double step_cap;  // a limit on the steps that doubles with each, or 0
  double held_step; // the last step while every freedom was held
  double last_transition;
  bool is_marked, has_ended; // why it has stopped: at a marked instant, or for good
} qd_run_scalars;

// All of it lies in one block.
typedef struct {
  void *block;
  size_t size;
  qd_run_scalars *run;
  double *y; // at the last instant that was settled
  qd_solver_state solver;
  qd_interaction_history *interactions;
  qd_event_history *events; // [events + 1] the last is the request's condition
  qd_switch_history *switches;
  bool *limit_passed;
  double *top_rate;     // [n_driving]
  uint8_t *still_looks; // [n_driving] at which it changed by about the tolerance
  double *still_at;     // [n_driving]
  bool *is_blurred;     // [n]
  double *last_accel;   // [n]
} qd_run_state;

qd_run_state qd_run_state_create(qd_arena *arena, const qdot_program *program);
