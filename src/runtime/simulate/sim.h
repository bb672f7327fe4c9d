// A run: smooth stretches, each in one mode, between the transitions at which the mode is found anew. Where
// those cannot be followed, time steps take over.
//
//   compile.c     a program for runs
//   sim.c         the public calls on a run
//   advance.c     the loop over the integrator's steps
//   enclose.c     interval bounds over a step: what it could have missed
//   nearby.c      the contacts that are near enough to be looked at
//   search.c      the first instant in a step at which a guard leaves its bounds
//   transition.c  all that happens at such an instant, in order
//   pieces.c      which side of each kink applies
//   surfaces.c    sliding along a switch
//   impact.c      jumps of the velocities
//   modes.c       which contacts are closed and which frictions stick: the guess, and the log
//   decide.c      the same: the contact problem
//   errors.c      what counts as zero
//   guards.c      the bounds within which a mode lasts
//   planes.c      the beginning and the end of a slip in a plane
//   project.c     back onto the constraints
//   rank.c        redundant rows and singular positions
//   events.c      the model's own events
//   stepping/     time steps, and the choice between them and events
//   checks.c      what a run watches about its own accuracy
//   verify.c      repeating it more accurately
//   doubts.c      the warnings of those checks
//   resume.c      going on from a saved state, and from a marked instant
//   variations/   how the run changes with its start and its parameters
//   failure.c     why a run cannot go on
#pragma once

#include "core/linalg/pack.h"
#include "core/linalg/vector.h"
#include "runtime/forces/problem.h"
#include "runtime/integrate/stepper.h"
#include "runtime/simulate/state.h"
#include "runtime/simulate/transition.h"

typedef struct {
  double low, high; // infinite where it is not watched
  double start;     // its value when the mode began, which rounding may have put just outside
  double allowance; // how far outside counts as inside, beyond rounding
} qd_bounds;

// The present lies in a stretch of the last step.
typedef struct {
  double end;
  enum { QD_END_SETTLED, QD_END_STEP, QD_END_SWITCH } kind;
  double longest_step; // for the next one only
  double next_clock;
  double *y_before, *rate_before; // [n_y] where the step began, if it may have to be looked over
  double *guards;                 // [guards] at the end
  qd_bounds *bounds;              // [guards]
  qd_ints watched;                // those with a bound
} qd_stretch;

typedef struct qdot_sim {
  qd_arena *arena;
  const qdot_program *program;
  const qd_model *model;
  qdot_sim_options options;
  qdot_messages *messages; // of the call in progress
  enum { QD_SIM_IDLE, QD_SIM_RUNNING, QD_SIM_FAILED } phase;
  qdot_status failure;
  bool warns_at_finish; // of time steps, with their whole stretch; otherwise as they take over
  bool pauses;          // it stops at each marked instant
  bool is_in_batch;     // whose lanes take its steps
  qd_impasse impasse;   // set beside QDOT_NO_SOLUTION, in place of a message
  double step_share;    // of the time step that would be taken
  struct {
    int count, *inputs;
    double *values;
  } settings;     // from qdot_sim_set, by input; -1 for one that is not set
  double horizon; // no step passes it

  qd_run_state state;
  qd_run_scalars *run; // the state's
  qd_transition transition;
  qd_stretch stretch;

  struct qd_variations *variations; // that are carried along; NULL in a plain run

  // Workspace.
  struct qd_start *start;
  qd_solver *solver;
  qd_stepper *stepper;
  qd_problem_room *problem_room; // NULL without contacts and frictions
  struct qd_search *search;
  struct qd_decision *decision;
  struct qd_enclosures *enclosures;
  bool encloses;            // each step
  struct qd_nearby *nearby; // NULL where all contacts are always awake
  struct qd_surfaces *surfaces;
  struct qd_moreau *moreau;                 // made on first use
  double *scratch, *present, *root_weights; // [n_y]
  double *change, *row_scratch;             // [n]; [rows]
  double *before;                           // values that are compared across a change
} qdot_sim;

static inline double qd_now(const qdot_sim *sim) { return sim->run->info.t; }

static inline const qd_interaction *qd_interaction_of(const qdot_sim *sim, int i) {
  return &sim->program->interactions.at[i];
}

static inline int qd_fired(const qdot_sim *sim, int interaction, int which) {
  return sim->transition.fired[qd_guard_of(sim->program, interaction, which)];
}

// The time from which results and rows count.
static inline double qd_skipped(qdot_sim *sim) {
  return sim->program->kernels[QD_K_SKIP] ? qd_solver_run(sim->solver, QD_K_SKIP)[0] : 0;
}

// How far the integration may take a value of some size from where the constraints keep it.
static inline double qd_drift(const qdot_sim *sim, double size) {
  return qd_drift_factor * qd_max(sim->options.tolerance, qd_least_tolerance) * size;
}

// The smallest difference that counts between two times near t.
static inline double qd_time_resolution(double t) { return qd_time_grain * t; }

// ---- sim.c ----

// qdot_sim_set for a caller that looks after the layout itself.
qdot_status qd_sim_set(qdot_sim *sim, int input, double value, qdot_messages *messages);
// qdot_sim_change for several inputs, with one transition.
qdot_status qd_sim_change_together(qdot_sim *sim, int count, const int *inputs, const double *values,
                                   qdot_messages *messages);
// Forgets the last run. `span` is a time that is long for the system.
void qd_sim_reset(qdot_sim *sim, double t, double span);
// Makes the first transition of a run, from the state's y.
qdot_status qd_sim_begin(qdot_sim *sim);
void qd_sim_present_state(qdot_sim *sim, double *y);
void qd_sim_log(qdot_sim *sim, qdot_event_kind kind, const char *label);
void qd_sim_conclude_checks(qdot_sim *sim);
// Tells the caller how far the run is, now and then.
qdot_status qd_sim_report_progress(const qdot_sim *sim, int64_t steps);

// ---- advance.c: a step in two halves, for a caller that takes the steps of several runs at once ----

// Moves the present on towards t. Sets *limit to the time that the integrator's next step must not pass, or
// to NAN if the run has arrived or stopped. With `one_step`, it has arrived once the time has moved.
qdot_status qd_sim_plan_step(qdot_sim *sim, double t, bool one_step, double *limit);
qdot_status qd_sim_examine_step(qdot_sim *sim, qd_step_result result);
// Whether those two have nothing to do but search the guards, while this mode lasts and no clock strikes.
bool qd_sim_is_plain(const qdot_sim *sim, double limit);
// A transition at the present time, from the state's y, after which the integrator starts afresh.
qdot_status qd_sim_switch(qdot_sim *sim);
// Passes a status on, unless time steps can take over from an impasse.
qdot_status qd_sim_recover(qdot_sim *sim, qdot_status status);
// Warns if the dissipation feeds energy in at a state of the present time.
void qd_sim_check_heat(qdot_sim *sim, const double *y);

// ---- enclose.c ----

struct qd_enclosures *qd_enclosures_create(qd_arena *arena, const qdot_program *program);
bool qd_needs_enclosures(const qdot_sim *sim);
// The ranges of t and then y over the last step. It lasts until a piece of the step is enclosed.
const qd_range *qd_enclose_step(qdot_sim *sim);
// After that: whether a force could have acted unseen between its samples.
bool qd_step_may_miss_force(qdot_sim *sim);
// The same for a step of this length from the state's y, at its present velocities.
bool qd_may_miss_force_ahead(qdot_sim *sim, double h);
// After qd_enclose_step: lists the guards that could pass their bounds unseen, and returns whether there are
// any.
bool qd_step_may_miss_crossing(qdot_sim *sim);
bool qd_piece_may_miss_crossing(qdot_sim *sim, double from, double to);
// A contact's gap for such ranges.
qd_range qd_enclose_gap(qdot_sim *sim, int contact, const qd_range *ranges, bool ends);

// ---- nearby.c ----

struct qd_nearby *qd_nearby_create(qd_arena *arena, const qdot_program *program);
// Makes sure that every contact that could close within these ranges of t and y is awake. Switches wake at
// the state that is given. Returns whether the list has changed.
bool qd_nearby_cover(qdot_sim *sim, const qd_range *ranges, double t, const double *y);
// The same for one state, after anything has jumped.
void qd_nearby_restart(qdot_sim *sim, double t, const double *y);

// ---- search.c ----

struct qd_search *qd_search_create(qd_arena *arena, const qdot_program *program);
// Sets the stretch, and the guards that fire at its end, for the last step. False where a guard is undefined.
bool qd_search_step(qdot_sim *sim, bool may_miss);

// ---- transition.c ----

qd_transition qd_transition_create(qd_arena *arena, const qdot_program *program);
void qd_fire(qdot_sim *sim, int guard, int side);
void qd_forget_fired(qdot_sim *sim);
// Finds the mode for the state's y at the present time.
qdot_status qd_transition_make(qdot_sim *sim);
// Only that: the state is left as it is, and nothing fires.
qdot_status qd_transition_find_forces(qdot_sim *sim);
// Takes the extremes of the run from the stretch's guards.
void qd_keep_records(qdot_sim *sim);
// Checks the limits and takes the extremes at the solver's state.
qdot_status qd_guards_review(qdot_sim *sim);
double qd_energy_at(qdot_sim *sim, const double *y);
// Adds to the heat or to the energy supplied, at an instant.
void qd_book(qdot_sim *sim, qd_integral_kind kind, double amount);
// After a jump of the coordinates. Only constraints pull them back; contacts simply open.
void qd_restore_constraints(qdot_sim *sim);
// Fails where an event or the start has bodies overlap. The interactions have been measured.
qdot_status qd_check_gaps(qdot_sim *sim);

// ---- pieces.c ----

void qd_piece_bounds(const qd_switch *own, double piece, double *low, double *high);
// How far an argument may be from a bound and count as on it.
double qd_switch_error(const qdot_sim *sim, int index);
void qd_set_piece(qdot_sim *sim, int index, double to);
// Moves the switches that have fired to their next piece, and any other to the piece that its argument is in.
qdot_status qd_pieces_cross(qdot_sim *sim);
// The second half of that, at the solver's state. Arguments that contain forces wait until those
// `are_solved`. Returns whether any piece changed.
bool qd_pieces_follow(qdot_sim *sim, bool are_solved);
// Around a jump of the state: an argument that it changes takes the piece that it then is in, however near a
// bound, unless the change is less than the uncertainty of the instant's time makes.
void qd_pieces_before_jump(qdot_sim *sim);
void qd_pieces_after_jump(qdot_sim *sim);
// For arguments at zero: takes back a crossing that an impact has undone, or sets the sign to 0 if `at_rest`.
bool qd_pieces_revise(qdot_sim *sim, bool at_rest);
void qd_pieces_set_touching(qdot_sim *sim, bool on);
void qd_pieces_bound(qdot_sim *sim);
// Around a time step. The pieces that it has tried do not count as crossed.
void qd_pieces_keep(qdot_sim *sim);
void qd_pieces_take_back(qdot_sim *sim);
// After a change of the solver's list of groups: their switches wake at this state, and those of the others
// sleep.
void qd_pieces_follow_groups(qdot_sim *sim, double t, const double *y);
// For a switch that has left the piece `from` somewhere between two states, of which the second is the
// present: ends the run if anything jumped there that must not, as qd_pieces_cross does.
qdot_status qd_pieces_check_passage(qdot_sim *sim, int index, double from, double t_before,
                                    const double *y_before);

// ---- surfaces.c ----

struct qd_surfaces *qd_surfaces_create(qd_arena *arena, const qdot_program *program);
// Before a decision: lets go of the surfaces that the state has been moved off, or whose share has reached a
// bound.
void qd_surfaces_classify(qdot_sim *sim);
// After one: gives a switch whose argument is on a bound the side that the motion takes, or has the motion
// slide along it. Returns whether one has changed, and the decision has to be made again.
bool qd_surfaces_examine(qdot_sim *sim);
// Adds a switch and all that lie on its surface to the solver's list, as sliding. `upper` is its piece above
// that.
qd_surface *qd_surfaces_add(qdot_sim *sim, int index, double upper, const double *arguments);
// Takes those out that no longer slide.
void qd_surfaces_release(qdot_sim *sim);
void qd_surfaces_log(qdot_sim *sim);
// Moves y back onto the surfaces, along their jumps. Returns whether it changed.
bool qd_surfaces_project(qdot_sim *sim, double t, double *y);
const qd_surface *qd_surface_of(const qdot_sim *sim, int index);

// ---- impact.c ----

// Makes the velocities jump if a contact is being struck or a constraint broken.
qdot_status qd_impact(qdot_sim *sim, bool *happened);
// The points of one part that are struck together count once. `last` starts at -1 in each instant.
void qd_count_impact(qdot_sim *sim, int interaction, int *last);

// ---- modes.c ----

// Finds from the state what is at rest or touching, and makes a first guess at the mode.
void qd_modes_classify(qdot_sim *sim);
void qd_modes_remember(qdot_sim *sim);
// Whether a row has come to be held since.
bool qd_modes_has_held(const qdot_sim *sim);
// Logs how the mode differs from the one remembered.
void qd_modes_log(qdot_sim *sim);

// ---- decide.c ----

struct qd_decision *qd_decision_create(qd_arena *arena, const qdot_program *program);
// Changes the states of what is free until every law holds, for the accelerations or for the solver's impact.
// It leaves the solver with the solution.
qdot_status qd_decide(qdot_sim *sim);

// ---- errors.c ----

// Sets the transition's error bounds, once the solver has been measured.
void qd_bound_errors(qdot_sim *sim);
// The largest coordinate so far, in the metric of the inertia.
double qd_largest_coordinate(const qdot_sim *sim);
// That of its terms, now or at the largest coordinates so far.
double qd_gap_size(qdot_sim *sim, int i);
bool qd_gap_is_zero(qdot_sim *sim, int contact);
double qd_slip_speed(qdot_sim *sim, int friction);
double qd_slip_error(qdot_sim *sim, int i);
// Whether one of an interaction's coordinates has no inertia.
bool qd_lacks_inertia(const qdot_sim *sim, int interaction);

// ---- guards.c ----

// The size of the terms behind a guard, when the solver was last measured.
double qd_guard_size(const qdot_sim *sim, int guard);
// For a new mode, after a solve.
void qd_guards_bound(qdot_sim *sim);
// After the list of contacts that are awake has changed in a step.
bool qd_guards_wake(qdot_sim *sim);

// ---- planes.c ----

// After a solve: limits the next step where a plane slip is stopping. Returns whether one needs a transition.
bool qd_planes_follow(qdot_sim *sim);
// The one that turns fastest of those that limit the steps, or -1.
int qd_planes_stiffest(qdot_sim *sim, double step);

// ---- project.c ----

// Moves y onto the held rows, and balances what has no inertia. Each returns whether y changed. In a
// transition, the move is the least in the metric of M.
bool qd_project_state(qdot_sim *sim, double t, double *y, int iterations);
// The same for a state from outside the run, and onto the surfaces that it slides along too.
void qd_place_on_rows(qdot_sim *sim, double t, double *y);
bool qd_project_massless(qdot_sim *sim, double t, double *y, int iterations);
bool qd_project_positions(qdot_sim *sim, double t, double *y, int iterations);
bool qd_project_velocities(qdot_sim *sim, double t, double *y, int iterations);
// After a step, from the stepper's state to y: a correction far beyond the tolerance ends the run.
qdot_status qd_check_projection(qdot_sim *sim);

// x + change, or exactly 0 where the two cancel.
static inline double qd_corrected(double x, double change) {
  return fabs(x + change) <= qd_law_slack * fabs(change) ? 0 : x + change;
}

// ---- rank.c ----

void qd_rank_check_inertia(qdot_sim *sim);
// Whether M is nearly singular at y, and not at a generic position. Only a model with curved rows has one.
bool qd_rank_loses_inertia(qdot_sim *sim, const double *y);
// Chooses the basis at the state's y. Sets *has_changed if the rank has.
qdot_status qd_rank_review(qdot_sim *sim, bool *has_changed);
// The share of the last step that it may take, where a row that is left out has come back to life within it;
// else 1.
double qd_rank_step_share(qdot_sim *sim);

// ---- events.c ----

double qd_events_next_clock(const qdot_sim *sim);
void qd_events_reset(qdot_sim *sim);
// Fires the events whose condition has turned true or whose clock has struck.
qdot_status qd_events_fire(qdot_sim *sim, bool *any_fired);
// Reports the limits that have been passed; before a solve, only those that do not need one.
qdot_status qd_limits_check(qdot_sim *sim, bool before_solving);

// ---- stepping/ ----

// These count the work of locating events, and may end in an impasse. The first comes after a transition at a
// guard.
qdot_status qd_method_count_transition(qdot_sim *sim, int guard);
qdot_status qd_method_count_step(qdot_sim *sim);
// Goes over to time steps, from the state's y.
qdot_status qd_method_begin_steps(qdot_sim *sim);
// Takes a time step, and sets the stretch.
qdot_status qd_method_step(qdot_sim *sim);
// At the end of that stretch: fires events, and goes back to locating them if the motion has calmed down.
qdot_status qd_method_end_step(qdot_sim *sim);
// The state at a time in that stretch.
void qd_steps_interpolate(qdot_sim *sim, double t, double *y);
// At the end of a run that `warns_at_finish`.
void qd_method_report(qdot_sim *sim);

// ---- checks.c ----

void qd_checks_reset(qdot_sim *sim);
// The sum of M_jj v_j^2 / 2, with each velocity at its largest so far.
double qd_peak_energy(const qdot_sim *sim);
// After a step of the integrator, once its count has reached `next_look`.
qdot_status qd_checks_look(qdot_sim *sim);
// Judges the run so far, at the present state.
void qd_checks_conclude(qdot_sim *sim, const double *y);
// Whether two angles turn about one axis where the integrator is. It marks them in `parts`.
bool qd_find_singular_angles(qdot_sim *sim, double *parts);

// ---- doubts.c: a run gives only the first of these warnings ----

void qd_warn_of_ledger(qdot_sim *sim, double error, double size, bool is_estimate);
void qd_warn_of_periods(qdot_sim *sim);
void qd_warn_of_vibration(qdot_sim *sim, int coordinate);
void qd_warn_of_regrowth(qdot_sim *sim, int variable);
void qd_warn_of_singular_angles(qdot_sim *sim, const double *parts);
// The same as an error, if that is why the integrator cannot go on.
bool qd_blame_singular_angles(qdot_sim *sim);

// ---- failure.c ----

// Each reports, or else notes an impasse, and returns the status to end with.
qdot_status qd_fail_to_solve(qdot_sim *sim);
qdot_status qd_fail_to_step(qdot_sim *sim, qd_step_result result);
qdot_status qd_fail_jam(qdot_sim *sim, int interaction);
qdot_status qd_fail_discontinuous(qdot_sim *sim, int interaction);
qdot_status qd_fail_undetermined(qdot_sim *sim, int coordinate);
qdot_status qd_fail_energy_jump(qdot_sim *sim, int index);
qdot_status qd_reach_impasse(qdot_sim *sim, qd_impasse_kind kind, int guard);
void qd_report_impasse(qdot_sim *sim);
void qd_warn_of_steps(qdot_sim *sim, const qd_takeover *takeover);
void qd_warn_of_redundancy(qdot_sim *sim);
void qd_warn_of_no_rebound(qdot_sim *sim, int contact);
void qd_warn_of_gain(qdot_sim *sim, int contact);
void qd_warn_of_heat(qdot_sim *sim);
// If nothing moves, or ever will: adds a hint that says why to the last message, and returns true.
bool qd_hint_at_rest(const qdot_sim *sim, qdot_messages *messages);

// "t = 1.25 s", for a message.
typedef struct {
  char text[48];
} qd_time_text;
qd_time_text qd_when(const qdot_sim *sim);
