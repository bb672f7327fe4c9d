// What every study of balance starts from: a model's equations as one list, its start, and its scales.
#pragma once

#include "compiler/mechanics/limits.h"
#include "core/base/text.h"
#include "core/linalg/lapack.h"
#include "qdot.h"
#include "runtime/start/start.h"
#include "studies/balance/function.h"
#include "studies/balance/tolerances.h"

// A shaken parameter gains u0 + u1 t + u2 t^2/2 + u3 t^3/6, and these are the last parameters.
enum { QD_N_SHAKES = 4 };

// The list of equations begins with Lagrange's, one for each coordinate. These are where the rest begin.
typedef struct {
  int state;       // [states] each one's rate
  int position;    // [rows] the constraint or the gap; zero for a row that has none
  int rate;        // [rows]
  int sliding;     // [rows] the force less what sliding gives; zero but for frictions
  int overload;    // [rows] the force less the nearest that its law allows; limits.h fills it in
  int coefficient; // [frictions][ways] the static one, or 0 if that is negative
  int limit;       // [frictions][ways] that times the size of the load
  int excess;      // [frictions] by how much the force passes its nearest limit; limits.h fills it in
  int extra;       // a study's own
} qd_blocks;

typedef struct {
  // Set by the caller.
  const qdot_model *loaded;
  const qdot_request *request; // its columns follow the equations if `measures`
  bool measures, frictionless;
  bool is_static; // it needs no inertia
  bool moving;    // the sought parameters are to keep up the start velocities
  qd_ints shaken; // the parameters that vary in time
  qdot_messages *messages;

  // Set by qd_study_open.
  qd_arena *arena;
  qd_model *model;
  qd_graph *graph;
  qd_equations *equations;
  qd_start *start;
  qd_friction_limits *limits; // [frictions]
  qd_point_layout slots;
  bool stable; // unstable equilibria are passed over
  int n, n_states, n_rows;
  qd_ints sought; // parameters that are unknowns; the caller may add to them before qd_study_begin

  // Set by qd_study_begin, for the present values of the inputs.
  qd_arena *work;
  double *origin; // the assembled start, as a point
  qd_exprs roots; // the equations
  qd_blocks first;
  bool *has_position; // [rows] also true of a constraint on velocities with constant coefficients
  bool *angle;        // [coordinates]
  qd_ints variables;  // the slots that `all` has derivatives by
  qd_function all;    // the roots
  double *scale;      // [slots] a large change
  double *travel;     // [rows] a large change of each one's position
  double energy;      // a large amount of work
  QD_LIST(const char *) notes;
  bool has_told_of_spread;
  const qd_lapack *lapack; // once it has been needed
} qd_study;

qdot_status qd_study_open(qd_study *study, qd_arena *arena);
// May be called again after inputs have changed; what was in `work` is then lost.
qdot_status qd_study_begin(qd_study *study);
// Whether every parameter that the roots use has a value now. It reports those that have none.
bool qd_study_has_values(qd_study *study, const qd_expr *roots, int count);
void qd_study_find_scales(qd_study *study);
// Writes out the parameters that are defined through a sought one, so that they follow it.
void qd_expand_dependents(qd_study *study, qd_expr *roots, int n_roots);
// Whether an event changes a coordinate, a velocity, or a state that the equations read.
bool qd_events_act(qd_study *study);

static inline int qd_slot(const qd_study *study, qd_kind kind, int index) {
  return study->slots.first[kind] + index;
}
double *qd_point_copy(const qd_study *study, qd_arena *arena, const double *point);
// Moves each coordinate, velocity and state that has a rate at random, by up to `reach` of its scale.
void qd_point_scatter(const qd_study *study, double *point, double reach, uint64_t *seed);
const qd_part *qd_row_part(const qd_study *study, int row);
bool qd_has_shapes(const qd_model *model);         // that may touch
const qd_lapack *qd_study_lapack(qd_study *study); // NULL after an error

void qd_note(qd_study *study, const char *sentence);
// A warning that is also a note, so that the result carries it.
void qd_caveat(qd_study *study, qd_span span, const char *sentence);
// "a, b and c"; a long list is cut short.
const char *qd_join_names(qd_arena *arena, const char *const *names, int count);

// ---- Results that outlive the study ----

// Opens the study, and calls `solve`, which returns a result made by qd_result_create. The result owns the
// study's arena.
typedef qdot_status (*qd_study_task)(qd_study *study, const void *question, void **result);
qdot_status qd_study_run(qd_study *study, qd_study_task solve, const void *question, void **result);
void *qd_result_create(qd_study *study, size_t size);
void qd_result_free(void *result);

const char *qd_keep(const qd_study *study, const char *text);
qdot_variables qd_variables_of(const qd_study *study, qd_kind kind); // QD_COORD or QD_STATE
qdot_notes qd_notes_of(const qd_study *study);
