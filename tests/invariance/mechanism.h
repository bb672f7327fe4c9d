// Random mechanisms, the ways to write one as a model, and its motion.
#pragma once

#include "core/base/text.h"

enum { MAX_LINKS = 3, MAX_COMMON_LOADS = 5, MAX_LOADS = 7, GROUND = -1 };

typedef enum {
  PENDULUM, // a particle at a fixed distance from its parent
  ROD,      // a body, hinged to its parent at one end
  FLYER,    // a particle on a spring
  SLIDER,   // a particle on a rough, straight rail
  BEAD,     // a particle on a rough hoop
  WHEEL,    // a plane body that rolls on an incline
  N_LINK_KINDS
} link_kind;

// Its tip carries its children and its loads.
typedef struct {
  link_kind kind;
  int parent;       // an earlier link, or the ground
  double anchor[3]; // on the ground
  double shaking;   // the anchor's amplitude
  double mass, length, tilt, mu, mu_s;
  double q[3], rate[3];                  // the start, in its joint's coordinates
  double centre[3], velocity[3], tip[3]; // the same in space
} link;

typedef enum {
  SPRING,
  DAMPER,
  DRAG,
  WIND,
  DRIVE,
  SQUARE_WAVE,
  BUFFER, // a spring that only pushes
  BRAKE,  // dry friction with a fixed limit, on the tip's travel along x
  FLOOR,
  ROUGH_FLOOR,
  TIE, // a rigid bar to the ground, which closes a loop
  // The rarer kinds follow.
  MAXWELL,     // a spring in series with a damper
  JENKINS,     // a spring in series with a massless slider
  PLANE_BRAKE, // dry friction against any motion of the tip
  BELT,
  STRIBECK, // a limit that falls with the speed
  ROOT_DRAG,
  BUOYANCY,
  SHAKING_FLOOR,
  RELAY, // events switch a force on and off as the tip passes two levels
  N_LOAD_KINDS
} load_kind;

typedef struct {
  load_kind kind;
  int on, other; // links; the other may be the ground
  double anchor[3];
  double strength, shape; // of order 1, and from 0 to 1
} load;

typedef struct {
  int size; // 2 in the plane, 3 in space
  int n_links, n_loads;
  link links[MAX_LINKS];
  load loads[MAX_LOADS];
} mechanism;

// The choices that must not change the motion. All zero is parts on joint coordinates, in SI units.
typedef struct {
  bool cartesian; // with constraints for joints
  bool energies;  // instead of parts
  bool params;    // a param for each number
  enum { SI, MIXED_UNITS, NO_UNITS } units;
  int decades[3];   // by which lengths, masses and times are scaled
  uint64_t shuffle; // the seed of the statements' order, or 0
} wording;

// The readings of each link, then those of the whole. They are outputs, scaled to be the same in any wording.
enum { LINK_READINGS = 3, MAX_READINGS = LINK_READINGS * MAX_LINKS + 3, MAX_COLUMNS = 3 * MAX_READINGS };
enum { DURATION = 2, N_TIMES = 5 };

typedef struct {
  const char *text;
  double time_scale;
  const char *readings[MAX_READINGS]; // the last is the error of the energy ledger
  int n_readings;
} model_text;

typedef struct {
  const char *failure; // or NULL
  bool has_stepped;    // so that it is only of first order
  int n_columns;
  double rows[N_TIMES][MAX_COLUMNS]; // evenly spaced, from the start to the end
} motion;

typedef struct {
  bool interpret;
  const char *setting; // or NULL
  double asked;        // the duration that the run is told of, in the plain wording; or 0
} run_options;

enum { FIRST_RARE_SEED = 1000 }; // from which on a mechanism has loads of the rarer kinds too
mechanism random_mechanism(qd_arena *arena, uint64_t seed);
// The param `weight`, 1 as written, multiplies gravity.
model_text write_model(qd_arena *arena, const mechanism *m, wording how);
motion run_model(qd_arena *arena, const model_text *text, run_options options);
// The largest difference, relative where a value is above 1: of two rows, and of all those of two motions.
double distance(const double *a, const double *b, int count);
double separation(const motion *a, const motion *b);
