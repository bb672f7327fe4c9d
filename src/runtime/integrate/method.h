// The stepper's private state, and the parts that share it. Every array is padded with zeros to whole
// vectors.
#pragma once

#include "core/linalg/pack.h"
#include "runtime/integrate/stepper.h"
#include "runtime/integrate/tableau.h"

enum { QD_DENSE_TERMS = 3 + QD_DENSE_ROWS, QD_MOST_DENSE_TERMS = 9 }; // of DOP853, and of collocation

#define QD_LEAST_FLOOR 1e-280

// What each variable's error is held to: tolerance * max(scale, floor) + step * noise.
typedef struct {
  double tolerance;
  double *own;   // [n] each variable's share of that
  double *floor; // above the least floor only while the variable is emerging from zero
  double *noise;
  double *birth; // when an emerging variable left zero; NAN for the others
  double *group_scale;
  int n_groups, n_emerging;
  bool noisy;
} qd_accuracy;

typedef struct {
  qd_pack *k;               // [QD_STAGES][n_packs]
  qd_pack *before, *after;  // the state at both ends of the step
  qd_pack *stage;           // the argument of the latest stage
  qd_pack *error5, *error3; // per unit of time
  qd_pack *dense;           // [n_packs][QD_MOST_DENSE_TERMS]
  qd_pack *weight;          // the step over each variable's allowed error
  int mixed_pack;           // that holds both positions and velocities, or -1
  bool has_dense;
  double h;         // the next step
  double h_limited; // the latest one that the error decided, to restart with
  double h_taken;
  double h_stable; // the longest step that stability allows, or infinite while that does not matter
  int rejections;
} qd_explicit;

// A variable's terms are QD_PACK apart.
static inline double *qd_dense_terms_of(const qd_explicit *rk, size_t variable) {
  return (double *)rk->dense + variable / QD_PACK * QD_PACK * QD_MOST_DENSE_TERMS + variable % QD_PACK;
}

typedef struct {
  // False if it cannot take the step; the stepper is then unchanged. `frame` is that of the straight rate.
  bool (*step)(qd_stepper *stepper, const double *frame, double t_limit);
  void (*make_dense_output)(qd_stepper *stepper); // in the explicit method's arrays
} qd_collocation_code;

extern const qd_collocation_code qd_collocation4, qd_collocation8;

typedef struct {
  const qd_collocation_code *code; // or NULL
  qd_routine routine;
  double *k, *stages;                // [8 n] in packs of the processor's width
  double *weight, *end_rate;         // [n]
  double *start_defect, *end_defect; // [n] the rate less the slope of k's polynomial
  double h_known;                    // the step that k is of, or 0
  bool is_behind;                    // that step was accepted
  bool has_true_defects;             // which help to predict the next one
  bool took_last_step;               // since the last restart
  bool is_held_back;                 // by slow convergence, and not by its error
} qd_collocation;

// When to change methods.
typedef struct {
  bool stiff;
  bool looks_stiff;   // the last explicit step
  int64_t next_probe; // of df/dy, as a count of steps
  int probe_interval;
  int suspicion, patience; // twice the probes that found stiffness less the others, and the probes it takes
  int steps;               // stiff steps since the change
  double t_review, cost;   // the time and the stiff method's cost at the last review
  int64_t collocate_from;  // a count of steps
  int64_t next_collocated_probe; // a count of collocated steps
  int rest;                      // the explicit steps after collocation has failed
  double t_restart, stretch;     // the last restart, and the running mean of the time between two
  bool paid;                     // at the last review
} qd_choice;

typedef struct qd_stiff qd_stiff;

typedef struct qd_method {
  qd_ode ode;
  int n_packs, n_driving_packs;
  double t_start, span;
  int crawl; // how long the steps have been too short ever to finish the run
  qd_accuracy accuracy;
  qd_explicit rk;
  qd_collocation collocation;
  qd_choice choice;
  qd_stiff *stiff;
} qd_method;

QD_INLINE void qd_rate_or_nan(const qd_ode *ode, double t, const double *y, double *rate) {
  if (!ode->rate(ode->context, t, y, rate)) rate[0] = __builtin_nan("");
}

// The same, and counts the call.
QD_INLINE void qd_count_rate(qd_stepper *stepper, double t, const double *y, double *rate) {
  stepper->evaluations++;
  qd_rate_or_nan(&stepper->method->ode, t, y, rate);
}

// The first value that is not finite, or -1.
static inline int qd_find_undefined(const double *values, int count) {
  for (int i = 0; i < count; i++)
    if (!__builtin_isfinite(values[i])) return i;
  return -1;
}

// The length of the run as far as it is known.
QD_INLINE double qd_run_length(const qd_stepper *stepper) {
  return qd_max(stepper->method->span, stepper->t - stepper->method->t_start);
}

// A state at rest shows no error, so its steps would grow past all that the forces do.
QD_INLINE double qd_longest_step(const qd_stepper *stepper) {
  return qd_min(qd_max(stepper->method->span / 32, (stepper->t - stepper->method->t_start) / 8),
                stepper->longest);
}

static inline double *qd_padded_array(qd_arena *arena, const qd_method *method) {
  return (double *)QD_NEW(arena, qd_pack, method->n_packs);
}

// ---- accuracy.c ----

void qd_accuracy_create(qd_arena *arena, qd_method *method);
void qd_accuracy_reset(qd_method *method);
// Sets the floors for a step from the stepper's time to t, where it reaches y at the given rate.
void qd_accuracy_set_floors(qd_stepper *stepper, double t, const double *y, const double *rate);
// After a step: variables whose growth has slowed down are held to their own size from now on.
void qd_accuracy_settle(qd_stepper *stepper);
void qd_accuracy_measure_noise(qd_method *method, double t, const double *y);
// Measures it again, and forgets it once it is under what every variable is allowed anyway.
void qd_accuracy_review_noise(qd_stepper *stepper);
void qd_accuracy_forget_noise(qd_method *method);

// ---- dop853.c ----

void qd_explicit_create(qd_arena *arena, qd_method *method);
qd_step_result qd_explicit_step(qd_stepper *stepper, double t_limit);
void qd_explicit_interpolate(qd_stepper *stepper, double t, double *y);
void qd_explicit_interpolate_packs(qd_stepper *stepper, const qd_pack t[QD_TIME_PACKS], qd_pack *y);

// ---- stiff.c ----

qd_stiff *qd_stiff_create(qd_arena *arena, qd_stepper *stepper);
// Takes over at the stepper's state. False if there is no memory.
bool qd_stiff_begin(qd_stiff *stiff);
// False if it cannot go on; the stepper is then unchanged.
bool qd_stiff_step(qd_stiff *stiff, double t_limit);
void qd_stiff_interpolate(qd_stiff *stiff, double t, double *y);
// Call before the stepper's state is replaced by y.
void qd_stiff_correct(qd_stiff *stiff, const double *y);
// The work since it took over, in evaluations of f.
double qd_stiff_cost(const qd_stiff *stiff);
// The least work that makes it worth trying, likewise.
double qd_stiff_entry_cost(const qd_stiff *stiff);

// ---- choice.c ----

void qd_choice_reset(qd_method *method);
static inline bool qd_choice_is_due(const qd_stepper *stepper) {
  const qd_method *method = stepper->method;
  bool is_in_doubt = method->choice.looks_stiff || method->rk.h_stable < __builtin_inf();
  return method->choice.stiff ||
         (is_in_doubt && !method->collocation.took_last_step && stepper->steps >= method->choice.next_probe);
}
// Between two steps, changes methods if the other one would be faster. False if there is no memory.
bool qd_choice_review(qd_stepper *stepper);
void qd_choice_leave_stiff(qd_stepper *stepper);
void qd_choice_note_restart(qd_stepper *stepper, double t);
// Takes the step by collocation, if that is likely to be faster and it succeeds.
bool qd_choice_collocate(qd_stepper *stepper, double t_limit);
