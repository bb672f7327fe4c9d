// Working out what a mechanism looks like, and what acts on each body, from the model's formulas alone.
#pragma once

#include "output/report/reporter.h"
#include "output/report/scene/vector.h"

// Bodies past this number are drawn without their links and forces.
enum { QD_MOST_DETAILED = 100 };

// How a body is held to its path.
typedef enum { QD_LOOSE, QD_FIXED, QD_ON_LINK, QD_ON_GUIDE, QD_ROLLING, QD_LEANING } qd_holding;

// The derivative of a body's position along `axis` by the shift 3 * body + axis of one that it names.
typedef struct {
  int axis, shift;
  qd_expr value;
} qd_tie;

typedef struct {
  qd_vector position;
  qd_expr angle;         // QD_ZERO unless it is a plane body
  bool rigid;            // not a particle
  qd_vector axes[3];     // its own
  qd_ints moves, turns;  // the coordinates that its position and its orientation depend on
  qd_ints freedoms, own; // both together; and of those, the ones that it does not have from what it hangs on
  QD_LIST(qd_tie) ties;
  int64_t rank; // higher than that of any body that carries it

  int parent; // the body that carries it, or -1
  qd_holding holding;
  qd_vector hinge;   // where it is held
  qd_vector joint;   // where its parent takes that force; size 0 if it only names the parent
  qd_vector tangent; // of its guide
  bool slides;       // its guide is straight
  const char *walls[2];
  qd_vector ends[2], normals[2]; // where it leans

  int drum;      // the body that a cord ties it to, which the model only implies; or -1
  qd_vector rim; // where that cord leaves the drum
  int partner;   // a body that shares one of its own coordinates, or -1
  json_t *json;
} qd_actor;

// A fixed, curved guide: the path of `track` as one coordinate varies.
typedef struct {
  qd_vector track;
  int coordinate;
  json_t *json;
} qd_rail;

typedef struct {
  qd_reporter *r;
  qd_graph *g;
  qd_actor *actors; // [bodies]
  int n_detailed;
  bool is_spatial;
  int *by_rank;      // [n_detailed] falling
  int *owners;       // [coordinates] the lowest body that each one moves, or -1
  qd_vector *pivots; // [coordinates] what an angle swings about; size 0 for any other coordinate
  QD_LIST(qd_rail) rails;
  json_t *json;
} qd_scene;

qd_scene *qd_describe_scene(qd_reporter *r);
// A body's entry in the page's list, with nothing in it but its names.
json_t *qd_add_body_json(qd_scene *s, const char *name, const char *label);
// Adds what needs the run.
void qd_finish_scene(qd_scene *s);
// By coordinate, whether it swings a link or is the angle of a body.
const bool *qd_scene_angles(qd_scene *s);

// ---- Questions, answered at random points (geometry.c) ----

const bool *qd_find_zeros(qd_scene *s, const qd_expr *roots, int count);
bool qd_vanishes(qd_scene *s, const qd_expr *roots, int count);
bool qd_differs_from_zero(qd_scene *s, qd_vector v);
bool qd_stays(qd_scene *s, const qd_expr *roots, int count); // whatever the time and the state
// The coordinates that the values truly depend on, rising.
qd_ints qd_coordinates_in(qd_scene *s, const qd_expr *roots, int count);
// Whether a vector is constant in a body's own axes.
bool qd_turns_with(qd_scene *s, const qd_actor *actor, qd_vector direction);
qd_vector qd_resolved(qd_scene *s, qd_vector v);

// What its name suggests: "bar", "disc", "ball", "bead", "block" or "" (likeness.c).
const char *qd_likeness(const qd_model *model, int body);

// ---- Links and guides (linkage.c) ----

// Follows a point back to the ground or to a body that carries it. `body` is the one at that point, or -1.
void qd_trace_linkage(qd_scene *s, qd_vector point, int body);
// Tells the page of a point that belongs to a body's shape.
void qd_add_body_point(qd_scene *s, int body, qd_vector point);
void qd_add_link(qd_scene *s, qd_vector from, qd_vector to, int body, bool grounded);
// Finds each body's own coordinates, its drum and its partner (couplings.c).
void qd_find_couplings(qd_scene *s);
// Stands bodies in for the coordinates of a model that has none, if they look like a mechanism's (sketch.c).
void qd_sketch(qd_scene *s);

// ---- From generalized forces to forces on bodies (influence.c) ----

typedef struct {
  int body;
  qd_vector force;
  qd_expr moment; // about its centre, for a plane body
  bool has_force;
  qd_vector unnamed; // the part of the force that was written with coordinates, not with the body's name
  qd_vector at;      // where the force acts; size 0 if the moment is all that tells
  bool is_on_rim;    // it is the opposite of a force on another body, as a cord's on a drum is
  bool is_guess;     // other forces would do the same work, and leave others for the body's supports
} qd_influence;
typedef QD_LIST(qd_influence) qd_influences;

// Generalized forces, by shift and by coordinate. An index may repeat.
typedef struct {
  qd_entries by_shift, by_coordinate;
  qd_influences placed; // forces whose points were found from the coordinates
  int friction;         // whose guide decides the body that it acts on, or -1
  bool is_curved;       // what it works through is not linear in the coordinates
  bool has_lever;       // nor a plain sum or difference of them
} qd_load;

// The forces of 1 behind a rate with this gradient by the velocities; none if it is not of that form
// (ends.c).
qd_influences qd_find_ends(qd_scene *s, const qd_entries *gradient);

// Adds weight * d rate/d velocities.
void qd_load_by_rate(qd_scene *s, qd_load *load, qd_expr weight, qd_expr rate);
// Adds weight * (d/d position - d/dt d/d velocity) of an energy.
void qd_load_by_energy(qd_scene *s, qd_load *load, qd_expr weight, qd_expr energy);
qd_influences qd_influences_of(qd_scene *s, const qd_load *load);
// The same for a force of 1 through a rate.
qd_influences qd_influences_of_rate(qd_scene *s, qd_expr rate, int friction);
// Where a part touches a body: at one of the body's points that it names, or as its rows' moments tell.
qd_vector qd_point_of_action(qd_scene *s, int part, const qd_influence *on);
// A row with the names that it was written with.
const qd_row *qd_written_row(const qd_scene *s, int row);

// ---- Parts ----

void qd_describe_connections(qd_scene *s); // springs, dampers, constraints and contacts
// Where a spring or a bond touches a body, and the direction in which its force of 1 acts there.
void qd_add_grip(qd_scene *s, json_t *connection, int body, qd_vector at, qd_vector direction);
void qd_add_pin(qd_scene *s, qd_vector at, bool grounded);
void qd_describe_free_bodies(qd_scene *s);

// ---- What the model draws itself (outlines.c) ----

void qd_describe_shape(qd_scene *s, json_t *body, const qd_outline *shape);
void qd_describe_surfaces_and_cords(qd_scene *s);
// A straight piece of cord, with the bodies at its ends or -1.
void qd_add_span(qd_scene *s, qd_vector from, qd_vector to, qd_expr slack, const int bodies[2]);
// Whether a row belongs to a contact between shapes or to a cord.
bool qd_is_outlined(const qd_model *model, int row);
