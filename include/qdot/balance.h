// Balance: statics, equilibria and their stability, modes and the frequency response.
//
// A result owns all that it points to. Arrays by coordinate follow the model's order. Each qdot_*_json
// returns text to release with free(), or NULL when out of memory.
#ifndef QDOT_BALANCE_H
#define QDOT_BALANCE_H

#include "qdot.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  int count;
  const char *const *names;
  const char *const *units; // SI; "" for none
} qdot_variables;

// Sentences on what a result assumes, such as friction taken as locked.
typedef struct {
  int count;
  const char *const *at;
} qdot_notes;

// ---- Expressions at an equilibrium or in a steady motion ----

typedef enum {
  QDOT_AT_EQUILIBRIUM, // the one nearest to the start
  QDOT_AT_STEADY,      // the steady motion that the start leads to
  QDOT_AT_START,       // for modes only: the start state, which should be a steady motion
} qdot_balance_kind;

// It belongs to one thread at a time, and must be freed before its model.
typedef struct qdot_balance qdot_balance;

// The request gives the columns, as for a program; it has no `until`. No masses are needed.
QDOT_API qdot_status qdot_balance_create(const qdot_model *model, const qdot_request *request,
                                         qdot_balance_kind kind, qdot_balance **balance,
                                         qdot_messages *messages);
QDOT_API void qdot_balance_free(qdot_balance *balance);
QDOT_API int qdot_balance_columns(const qdot_balance *balance, const qdot_column **columns);
// Replaces an input for later solves, as qdot_sim_set does.
QDOT_API qdot_status qdot_balance_set(qdot_balance *balance, int input, double value,
                                      qdot_messages *messages);
QDOT_API qdot_status qdot_balance_solve(qdot_balance *balance, double *row, qdot_messages *messages);

// A copy of a model whose coordinates and states start at the nearest equilibrium. Start velocities stay.
QDOT_API qdot_status qdot_model_at_equilibrium(const qdot_model *model, qdot_model **moved,
                                               qdot_messages *messages);

// ---- Statics ----

// The force of a constraint, a contact (normal to it) or a friction.
typedef struct {
  const char *part; // its name, or "constraint (line 7)"; a contact's friction is "NAME.friction"
  const char *unit;
  const char *state; // "" for a constraint, else "open", "closed", "stuck", "at its limit" or "sliding"
  int size;
  double force[3];
  bool indeterminate; // statics does not determine it; this is from the set with the least sum of squares
} qdot_reaction;

typedef struct {
  const char *name, *unit;
  double value;
  double min, max; // equal to the value unless friction or a contact leaves a range; infinite for no bound
} qdot_found;

typedef struct {
  qdot_variables coordinates, states;
  const double *position, *state_values;
  int n_reactions;
  const qdot_reaction *reactions;
  int n_found;
  const qdot_found *found;
  qdot_notes notes;
} qdot_statics;

// The nearest equilibrium or, with parameters to `find`, their values that hold the start position.
QDOT_API qdot_status qdot_statics_solve(const qdot_model *model, const char *const *find, int n_find,
                                        qdot_statics **statics, qdot_messages *messages);
QDOT_API char *qdot_statics_json(const qdot_statics *statics);
QDOT_API void qdot_statics_free(qdot_statics *statics);

// ---- Equilibria ----

typedef enum { QDOT_UNDECIDED, QDOT_UNSTABLE, QDOT_STABLE, QDOT_ASYMPTOTICALLY_STABLE } qdot_stability;

QDOT_API const char *qdot_stability_name(qdot_stability stability);

typedef enum {
  QDOT_ISOLATED,
  QDOT_BAND,      // a range in which dry friction holds
  QDOT_CONTINUUM, // neighbouring positions balance too
} qdot_equilibrium_kind;

typedef struct {
  qdot_equilibrium_kind kind;
  const double *position, *state_values;
  const double *low, *high; // by coordinate: how far a band or a continuum was seen to reach
  qdot_stability stability;
  const char *reason;
} qdot_equilibrium;

typedef struct {
  const char *coordinate;
  double low, high;
} qdot_search_range;

typedef enum { QDOT_RANGE_GIVEN, QDOT_RANGE_TURN, QDOT_RANGE_DEFAULT } qdot_range_origin;

typedef struct {
  qdot_variables coordinates, states;
  int count;
  const qdot_equilibrium *at; // in rising order of the first coordinate
  const double *low, *high;   // by coordinate: the range that was searched
  const qdot_range_origin *origins;
  int starts;       // the number of points that the search started from
  qdot_notes notes; // the first says how the range was searched
} qdot_equilibria;

QDOT_API qdot_status qdot_equilibria_find(const qdot_model *model, const qdot_search_range *ranges,
                                          int n_ranges, qdot_equilibria **equilibria,
                                          qdot_messages *messages);
QDOT_API char *qdot_equilibria_json(const qdot_equilibria *equilibria);
QDOT_API void qdot_equilibria_free(qdot_equilibria *equilibria);

// ---- Modes ----

// All zero linearizes at the nearest equilibrium, with stuck friction locked.
typedef struct {
  qdot_balance_kind about;
  bool frictionless; // leave dry friction out
} qdot_linearization;

// Variable j moves as the real part of (shape[j] + i shape_imaginary[j]) exp((real + i imaginary) t).
typedef struct {
  double real, imaginary;                // the eigenvalue; of a conjugate pair, the upper one
  double omega, frequency, damping;      // its size in rad/s and in Hz, and -real/omega
  const double *shape, *shape_imaginary; // the coordinates, then the states; the largest entry is 1
} qdot_mode;

typedef struct {
  qdot_variables coordinates, states;
  const double *position, *velocity, *state_values;
  int count;
  const qdot_mode *at; // by rising omega
  int n_eigenvalues;
  const double (*eigenvalues)[2];
  // [coordinates][coordinates], by rows: M q'' + C q' + K q = the change in the forces of constraints and
  // states. K holds the stiffness that constraint forces give.
  const double *mass, *damping, *stiffness;
  qdot_notes notes;
} qdot_modes;

QDOT_API qdot_status qdot_modes_find(const qdot_model *model, const qdot_linearization *how,
                                     qdot_modes **modes, qdot_messages *messages);
QDOT_API char *qdot_modes_json(const qdot_modes *modes);
QDOT_API void qdot_modes_free(qdot_modes *modes);

// ---- Frequency response ----

typedef struct {
  qdot_linearization how;
  const char *force;   // the coordinate that a generalized force acts on, or NULL
  const char *input;   // or the parameter that is shaken
  const char *measure; // "EXPR" or "EXPR -> UNIT"
  // `count` evenly spaced points, in rad/s. With a count of 0 they are evenly spaced on a logarithmic axis,
  // from a decade below the lowest mode to a decade above the highest.
  double low, high;
  int count;
} qdot_response_options;

typedef struct {
  double omega, gain; // the gain is infinite at an undamped resonance
  double phase;       // in radians, in [-pi, pi); negative for a lag
} qdot_response_point;

typedef struct {
  double omega, gain; // the gain is infinite at an undamped resonance
  double low, high;   // where the power has fallen to half; NAN if it does not on that side
} qdot_peak;

typedef struct {
  const char *input, *measure;
  const char *unit; // of the gain
  int n_points;
  const qdot_response_point *points;
  int n_peaks;
  const qdot_peak *peaks;
  qdot_notes notes;
} qdot_response;

QDOT_API qdot_status qdot_response_find(const qdot_model *model, const qdot_response_options *options,
                                        qdot_response **response, qdot_messages *messages);
QDOT_API char *qdot_response_json(const qdot_response *response);
QDOT_API void qdot_response_free(qdot_response *response);

#ifdef __cplusplus
}
#endif

#endif
