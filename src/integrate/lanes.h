// DOP853 for several runs of one system at once. Each lane of a pack is a run, with a stepper and a step size
// of its own, and takes the very steps that its stepper would take alone. The state stays in the lanes
// between steps; whatever is out of the ordinary is left to the stepper.
#pragma once

#include "integrate/pack.h"
#include "integrate/stepper.h"

// A lane whose rate is undefined gets NaN.
typedef void qd_lanes_rate(void *context, const qd_pack *t, const qd_pack *y, qd_pack *rate);

typedef enum {
  QD_LANE_EMPTY,
  QD_LANE_STEPPED,
  QD_LANE_RETRIES, // its step was rejected; the next attempt goes on with it
  QD_LANE_STOPPED, // it has not moved, and its stepper must take the next step
} qd_lane_outcome;

typedef struct qd_lanes qd_lanes;

// The steppers are all for the same system and tolerance.
qd_lanes *qd_lanes_create(qd_arena *arena, qd_stepper *const steppers[QD_WIDTH], qd_lanes_rate *rate,
                          void *context);
// Moves a stepper's state into its lane, to step towards t_limit. False if its next step is no ordinary one.
bool qd_lanes_enter(qd_lanes *lanes, int lane, double t_limit);
// Moves it back, with the last step's dense output if qd_lanes_interpolate has been called for that step.
void qd_lanes_leave(qd_lanes *lanes, int lane);

// Attempts a step in each lane that is occupied. The steppers' times and counts stay up to date.
void qd_lanes_step(qd_lanes *lanes, qd_lane_outcome outcomes[QD_WIDTH]);
// Each lane's time and state at a fraction of its last step. Those that have not stepped get nonsense.
void qd_lanes_interpolate(qd_lanes *lanes, double fraction, qd_pack *t, qd_pack *y);
