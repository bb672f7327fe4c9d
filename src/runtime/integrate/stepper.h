// One adaptive step at a time of y' = f(t, y), with dense output: DOP853, collocation in long smooth
// stretches, or CVODE while the problem is stiff.
#pragma once

#include "compiler/kernel/kernel.h"
#include "core/linalg/pack.h"

typedef struct {
  int n;
  int n_driving; // f depends on the first n_driving variables alone; the others are plain integrals
  void *context;
  // False, or values that are not finite, make the stepper try a shorter step.
  bool (*rate)(void *context, double t, const double *y, double *rate);
  // A faster way to the rate during the next step, or NULL; so may be the function. The routine reads t from
  // the start of its frame, and leaves a 0 at `trusted` there if `rate` has to be asked after all.
  const qd_routine *(*straight_rate)(void *context);
  int trusted;
  // The same kernel for the processor's lanes, or NULL; and the size of its frame.
  const qd_kernel *rate_lanes;
  int frame_size;
  int n_positions;         // the rates of the first this many variables are the next this many
  bool ignores_velocities; // no rate but those of the positions depends on one
  // The rounding error of each rate: no step is held to less than this allows. It costs several rates, so
  // it is asked for only when steps are rejected.
  void (*noise)(void *context, double t, const double *y, double *noise);
  // Variables of one group are comparable as weight * |y|, which gives a scale to one that is still growing
  // out of zero. Group 0 is none. Both are [n], or NULL; the weights may change at a restart.
  const int *group;
  const double *weight;
  // Where df/dy may be non-zero among the driving variables, by compressed rows; NULL if anywhere.
  const int *row_start, *columns;
} qd_ode;

typedef enum {
  QD_STEP_DONE,
  QD_STEP_VANISHED,  // the step shrank to the rounding of t: a blow-up or a singularity
  QD_STEP_UNDEFINED, // f has no finite value here, or just ahead
  QD_STEP_NO_MEMORY, // for the stiff method
} qd_step_result;

typedef struct {
  double t_before, t; // the last step
  double *y;          // [n] at t
  double *rate;       // [n] f(t, y)
  double *scale;      // [n] the largest |y| so far, which the tolerance is relative to
  int culprit;        // after a failure, the variable at fault
  bool was_stiff;
  bool may_collocate; // which takes longer steps
  int64_t steps, evaluations;
  int64_t collocated; // of the steps
  double longest;     // of the steps to come
  int64_t pause_at;   // lanes hand the run back to its caller at this count of steps
  struct qd_method *method;
} qd_stepper;

// A measure of how much has happened: about the steps that DOP853 alone would have taken.
static inline int64_t qd_stepper_fine_steps(const qd_stepper *stepper) {
  return stepper->steps + 2 * stepper->collocated;
}

// All memory is taken here, but for the stiff method's, which is taken once, between two steps.
qd_stepper *qd_stepper_create(qd_arena *arena, const qd_ode *ode, double tolerance);

// Before a reset.
void qd_stepper_set_tolerance(qd_stepper *stepper, double tolerance);
// Holds one variable to a share of the tolerance, until the next reset.
void qd_stepper_set_share(qd_stepper *stepper, int variable, double share);
// The rounding in a variable's rate; 0 while that does not matter.
double qd_stepper_noise(const qd_stepper *stepper, int variable);

// Forgets all earlier runs, for one from the time t. `span` is a time that is long for the system.
void qd_stepper_reset(qd_stepper *stepper, double t, double span);
// Goes on from the start or from a switch, where f or y may have jumped. Scales and the step size are
// remembered.
void qd_stepper_restart(qd_stepper *stepper, double t, const double *y);
// Goes back to where the last step began, for a shorter one.
void qd_stepper_take_back(qd_stepper *stepper, const double *y_before);
// After a restart: tries this step first, where the caller knows better than the last mode did.
void qd_stepper_propose(qd_stepper *stepper, double h);
// Replaces y at the end of the last step by a value within the tolerance of it (a projection). The next step
// starts there; the last one can no longer be interpolated.
void qd_stepper_correct(qd_stepper *stepper, const double *y);

// Takes one accepted step. It never passes t_limit, and ends on it exactly if it gets there. The last call of
// f is at the new t and y. After a failure, t and y are as before, and nothing can be interpolated.
qd_step_result qd_stepper_step(qd_stepper *stepper, double t_limit);
// The solution at a time in the last step, to the tolerance. The first call in a step may evaluate f.
void qd_stepper_interpolate(qd_stepper *stepper, double t, double *y);
enum { QD_TIME_PACKS = 2 };
// The same at several times at once, into y[QD_TIME_PACKS][n]. False if the present method cannot do it.
bool qd_stepper_interpolate_packs(qd_stepper *stepper, const qd_pack t[QD_TIME_PACKS], qd_pack *y);
