// Balls: particles, discs and spheres that move by coordinates of their own. All pairs of two kinds of ball
// have the same formulas but for their variables, and a pile has far more pairs than ever touch. So the rows
// of such a pair are deferred: they are NaN until qd_write_out_pairs, and a run compiles one pair of each
// kind.
#pragma once

#include "language/model/model.h"

// The rows of a point at which two shapes touch.
typedef struct {
  qd_expr gap, gap_rate;
  qd_vector slip; // of the size 0 if it is smooth
} qd_point_rows;

static inline bool qd_row_is_deferred(const qd_model *model, int row) {
  int pair = model->rows.at[row].pair;
  return pair > 0 && model->contacts.at[pair - 1].is_deferred;
}

// Those of a deferred contact, in which the coordinates and states are numbered as the first ball lists them
// and then the second, and the radii are the parameters 0 and 1.
qd_point_rows qd_generic_rows(const qd_model *model, const qd_contact *contact);
// Fills in every deferred contact and its rows, with their shifts.
void qd_write_out_pairs(qd_model *model);
