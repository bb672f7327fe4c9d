// Periodic motion by shooting: the unknowns are the state at one or more nodes of the period, and the runs
// between them must join up.
//
//   shooter.c      the model, compiled; its unknowns, and the value of its parameter
//   shifts.c       what a motion may gain in a period
//   segment.c      a run between two times
//   shooting.c     the equations and their Jacobian
//   centring.c     where a friction that never slips is taken to be stuck
//   nodes.c        where the nodes lie, and the scales
//   multipliers.c  the eigenvalues of the monodromy matrix
//   settle.c       first guesses, from a run
//   search.c       the first orbit, or why there is none
//   measure.c      the results over one period
//   periodic.c     the public calls, and the branch
//   json.c
#pragma once

#include "core/base/text.h"
#include "core/linalg/lapack.h"
#include "runtime/simulate/resume.h"
#include "runtime/simulate/variations/variations.h"
#include "studies/continuation/range.h"
#include "studies/periodic/shifts.h"

enum { QD_MOST_NODES = 32, QD_MOST_UNKNOWNS = 700 }; // the second limits only the number of nodes

typedef enum {
  QD_MOVING_UNKNOWN,
  QD_HELD_UNKNOWN,   // a state that only events change
  QD_FLAG,           // one that they set to constants, so that nothing has a derivative by it
  QD_TOGGLE,         // one that they only turn over, or count with
  QD_CONSTANT_STATE, // one that nothing changes
  QD_IGNORED,        // a pivot of the shifts, or an integral that is only a result
} qd_variable_role;

typedef QD_LIST(double) qd_times;

// What runs have shown since it was cleared.
typedef struct {
  double *low, *high;    // [n]
  qd_times switches;     // the times of the transitions
  unsigned char *states; // [interactions + switches + events] what each has done
  int64_t steps;
  // A step at more than `brisk` times a variable's scale per time counts as a transition, unless they are
  // NULL.
  const double *scales;
  double brisk, *before;
} qd_sighting;

typedef struct {
  qd_arena *arena;
  qdot_messages *messages;
  qdot_periodic_options options;
  qd_followed followed; // its input is -1 if none is
  const qd_model *model;
  const qdot_program *program;
  qdot_sim *sim;
  qd_variations *variations;
  qd_shifts *shifts;
  qd_family family;
  const qd_lapack *lapack; // once it has been needed

  bool is_driven; // its period is given
  int n;          // the driving variables
  qd_variable_role *roles;
  qd_ints unknowns;
  int n_constrained; // the directions that constraints remove, or -1 before they are counted
  bool has_constants;
  qd_ints dampers; // the frictions along a line, if a branch is to be followed
  bool centres;    // those that stay stuck; it does from when that begins

  double value, *params; // the present ones
  double *origin;        // [n_y] the start
  double *peak, *swing;  // [n] the largest size and swing of each variable in any motion so far
  double least_period;   // that a search may try
  double first_period;
  bool began_at_rest;

  qd_sighting seen;
  int64_t most_steps;     // of one run
  qdot_messages *trouble; // why the last run failed
  QD_LIST(qdot_event) events;
  bool logs;
  double progress;
  qd_checkpoint checkpoint;
  double *y, *arrival, *rate; // [n_y] room
} qd_shooter;

// A station's data. Its unknowns are those of each node, the period unless that is given, and the parameter.
typedef struct {
  int n_nodes;
  double phase[QD_MOST_NODES + 1]; // of each node, in periods; the last is the first plus 1
  double period;
  bool is_crowded; // a transition is near a node
  bool has_stuck;  // a damper does not slip
  uint64_t regime;
} qd_nodes;

typedef struct {
  qd_nodes *nodes;
  double *gain;         // [n] over one period
  double *size;         // [n] that errors are measured against; 0 where there is none yet
  double *peak, *swing; // [n] of the last run: the largest size, and the range less the net change
  double *flow;         // [n] the change of the first node along the orbit, less that of the gain
  double *base;         // [nodes][n] the values of what is no unknown
  double *arrivals;     // [nodes][n] where the run before each node ended
  char *blocks;         // [nodes] the run's state there, for its modes
} qd_orbit_view;

// ---- shooter.c ----

qdot_status qd_shooter_open(qd_shooter *s, const qdot_model *loaded);
void qd_shooter_set_value(qd_shooter *s, double value);
// Of a driven model, at the present value.
double qd_given_period(const qd_shooter *s);
// Whether the clocks tick a whole number of times in a period.
bool qd_clocks_fit(const qd_shooter *s, double period);
// Notes a status that ends all work. Returns whether it is QDOT_OK.
bool qd_goes_well(qd_shooter *s, qdot_status status);
bool qd_keep_going(qd_shooter *s);
// The first error of the last run, or NULL.
const char *qd_last_trouble(const qd_shooter *s);

// ---- segment.c ----

void qd_sighting_clear(qd_shooter *s);
// The same, for runs of a station that are to show where its nodes should be.
void qd_sighting_open(qd_shooter *s, const qd_station *at);
// Adds the present state, and the mode that has led to it, to the sighting. The state is left in s->y.
void qd_sight(qd_shooter *s, bool has_moved);
bool qd_segment_begin(qd_shooter *s, const qd_resumption *from);
// One call of qd_sim_approach. It fails if the run has stopped for good, or takes too many steps.
bool qd_segment_step(qd_shooter *s, double t);
// On to just before the time t, where s->y gets the state.
bool qd_segment_run(qd_shooter *s, double t);
// So that a tick or a jump at the end of a period belongs to the next.
double qd_just_before(const qd_shooter *s, double t);
// In a motion that `drifts`, a friction may get somewhere by slipping one way.
uint64_t qd_regime_seen(const qd_shooter *s, bool drifts);
typedef enum { QD_SLIPS, QD_STAYS_AT_EDGE, QD_STAYS } qd_stay;
qd_stay qd_stay_seen(const qd_shooter *s, int interaction, bool drifts);

// ---- centring.c ----

typedef struct qd_centring qd_centring;

qd_centring *qd_centring_create(qd_shooter *s, qd_arena *arena, qd_station *at);
// Takes a run with variations from a node on, to the last sample before the next.
bool qd_centring_sample(qd_centring *centring, int node, double period_slope);
// Writes the station's soft conditions.
void qd_centring_finish(qd_centring *centring, bool drifts);

// ---- shooting.c ----

qd_station *qd_orbit_create(qd_shooter *s, int n_nodes);
qd_orbit_view qd_orbit_of(const qd_shooter *s, const qd_station *at);
// The unknown that a column of the variations from a node belongs to.
int qd_unknown_of(const qd_shooter *s, const qd_station *at, int node, int column);
// How the period changes along such a column.
double qd_period_slope(const qd_shooter *s, int column, double by_parameter);
void qd_node_state(const qd_shooter *s, const qd_station *at, int node, double *y);
void qd_set_node(const qd_shooter *s, qd_station *at, int node, const double *y, const void *block);
void qd_orbit_shift(const qd_shooter *s, qd_station *at, double factor, const double *shift);
// Sets the parameter, and starts a run at a node.
bool qd_begin_at_node(qd_shooter *s, const qd_station *at, int node);
bool qd_shoot(void *shooter, qd_station *at, bool with_jacobian);
// Whether differences of whole runs bear the Jacobian out.
bool qd_orbit_is_smooth(qd_shooter *s, const qd_station *at);

// ---- nodes.c ----

// Each variable's size, with a floor from its like; 1 where nothing gives one.
void qd_floor_sizes(const qd_shooter *s, const double *own, double share, double *sizes);
// From the station's last run. With `remembers`, the shooter's records take it in.
void qd_orbit_rescale(qd_shooter *s, qd_station *at, bool remembers);
// The same motion with this many nodes, clear of its transitions; not yet evaluated. NULL if a run fails.
qd_station *qd_orbit_rearrange(qd_shooter *s, const qd_station *old, int n_nodes);
// How many nodes an orbit with its multipliers should have.
int qd_nodes_wanted(const qd_shooter *s, const qd_station *at);
qd_station *qd_orbit_revise(void *shooter, qd_station *at, bool is_stuck);
// Its largest swing, as a share of the largest so far; 0 at rest and in a steady motion.
double qd_liveliness(const qd_shooter *s, const double *swing, const double *peak);

// ---- multipliers.c ----

bool qd_orbit_assess(void *shooter, qd_station *at);

// ---- settle.c ----

enum { QD_MOST_RETURNS = 3 };

// A state on a run, and the times after which the run comes back near it.
typedef struct {
  qd_checkpoint from;
  int count;
  double after[QD_MOST_RETURNS], miss[QD_MOST_RETURNS]; // as a share of how far it goes
  double lap;                                           // the time between two crossings of the section, or 0
  int n_marks;                                          // crossings in the whole run
  bool is_at_rest;                                      // or in a steady motion
  bool has_failed;
} qd_returns;

typedef struct qd_lookout qd_lookout;

qd_lookout *qd_lookout_create(qd_shooter *s);
// Starts the run from the model's start, again if need be.
qdot_status qd_lookout_start(qd_lookout *lookout, qdot_messages *messages);
// Lets it go on for so many steps or, if it is driven, periods. What it comes back to is its state where this
// begins. With `is_rough` it need not come as near.
const qd_returns *qd_lookout_run(qd_lookout *lookout, int64_t length, bool is_rough);
// Around other uses of the sim. The first returns the work of the run so far, in steps of a small model.
double qd_lookout_pause(qd_lookout *lookout);
bool qd_lookout_go_on(qd_lookout *lookout);
// In a driven run: after how many periods the latest states repeat, or 0.
int qd_lookout_repeats(const qd_lookout *lookout);

// ---- search.c ----

qdot_status qd_find_first_orbit(qd_shooter *s, qd_station **orbit);

// ---- measure.c ----

typedef struct {
  bool is_whole; // with events and warnings
  int n_samples;
  double *samples; // [n_samples][columns of the program]
  double *state;   // [n] gets the driving variables at the start, unless it is NULL
} qd_measurement;

// NULL after an error, unless it is not `is_whole`: its values are then NAN.
qdot_orbit *qd_orbit_measure(qd_shooter *s, const qd_station *at, qd_measurement wanted);
qdot_variables qd_start_variables(const qd_shooter *s);
// The number of the program's columns that come before those of the expressions.
int qd_leading_columns(const qd_shooter *s);

// ---- json.c ----

const char *qd_periodic_json(qd_arena *arena, const qdot_periodic *periodic,
                             const qdot_periodic_options *options);
