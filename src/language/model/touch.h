// Where two shapes can touch: the points, each with its gap and its normal.
#pragma once

#include "language/model/balls.h"
#include "language/model/builder.h"

// In a pair, the one that comes first here is measured against the other.
typedef enum {
  QD_SOLID_PARTICLE,
  QD_SOLID_ROUND,
  QD_SOLID_CORNERED,
  QD_SOLID_CYLINDER,
  QD_SOLID_SURFACE
} qd_solid_kind;

// A particle, a body with a shape, or a surface.
typedef struct qd_solid {
  const qd_item *item;
  qd_solid_kind kind;
  qd_vector centre, velocity, omega;
  qd_vector shift, shift_rate; // what those two lack of the body's shifts, or of the size 0
  qd_vector normal;            // of a surface
  const qd_body *body;
  qd_expr radius;        // of what is round
  double start[3], size; // its centre at the start, and how far it reaches from there
} qd_solid;

typedef struct {
  const qd_solid *sides[2]; // the normal points from the second to the first
  qd_expr gap;
  qd_vector point, normal;
  qd_expr radii[2]; // of a side whose centre lies on the normal, else QD_NONE; negative if it is hollow
} qd_touch;

typedef QD_LIST(qd_touch) qd_touches;

// NULL if the item is none. Its first stage must be sound.
const qd_solid *qd_solid_of(qd_builder *b, qd_item *item);
// Adds the points of a pair; false if there is no formula for it. Beside a corner a gap may be less than the
// distance, unless it is to be `exact`.
bool qd_list_touches(qd_builder *b, const qd_solid *one, const qd_solid *other, bool exact,
                     qd_touches *touches);
// The one point of two that are round, and outside each other.
qd_touch qd_touch_of_rounds(qd_graph *g, const qd_solid *one, const qd_solid *other);
// Whether no coordinate moves it.
bool qd_is_fixed(const qd_graph *g, const qd_solid *solid);
// Whether two bodies start so far within each other that their gaps do not show it.
bool qd_start_crossed(qd_builder *b, const qd_solid *one, const qd_solid *other, double rounding);

// ---- touch_slip.c ----

// Of the first side on the second, along the tangents that it fills in.
qd_vector qd_slip_at(qd_graph *g, const qd_touch *touch, qd_vector *tangents);
bool qd_can_slip(qd_builder *b, const qd_touch *touch, double tolerance); // as a hinge cannot
qd_point_rows qd_rows_at(qd_graph *g, const qd_touch *touch, bool is_rough, qd_vector *tangents);
// How many rows that slip has.
int qd_slip_size(const qd_graph *g, qd_vector normal);
// Fills in a contact whose rows are in the model.
void qd_write_point(qd_model *model, qd_contact *contact, const qd_touch *touch);
// A reaction needs only the first order of a row in the shifts, which lies along the row's direction.
qd_expr qd_with_shifts(qd_graph *g, qd_expr row, qd_vector direction, qd_vector one, qd_vector other);

// ---- balls.c ----

// Its place among the model's balls, or -1 if it is none. `is_taken` marks the coordinates of those before.
int qd_add_ball(qd_builder *b, const qd_solid *solid, bool *is_taken);

// ---- guided.c ----

// The contact of a pair whose coordinates keep it touching, as `at = (x, r)` keeps a disc on a floor.
typedef struct {
  qd_expr normal_force;
  qd_vector normal, friction; // towards `on`, and on it
  int friction_index;         // -1 if it is smooth
} qd_guided;

// `touches` are the points that stay closed. NULL if their force does not follow from one body's reaction.
const qd_guided *qd_guide(qd_builder *b, qd_item *item, const qd_solid *on, const qd_solid *against,
                          const qd_touches *touches, bool is_rough);
