// Rotation coordinates in a balance. Each is a turn u from a base, and the part of u along the axis of its
// start spin is a plain angle; see language/model/attitudes.c.
#pragma once

#include "studies/balance/linear.h"

// Whether a state is a component of such an axis.
bool qd_is_spin_axis(const qd_model *model, int state);
// Takes the axis from each rotation of the start that does not move, so that half a turn is not singular.
void qd_forget_spins(qd_study *study, const bool *moves);
// Makes each rotation's present orientation its base, and its start spin its axis again.
void qd_move_bases(qd_study *study, double *point);
// Sets a rotation's turn, but for the angle about its axis, and its spin, from its columns in a trajectory.
void qd_read_attitude(const qd_study *study, const qd_attitude *attitude, const double *columns,
                      double *point);
// Restates a linearization for small turns of each rotation about the axes that it maps into.
void qd_use_small_turns(qd_study *study, const qd_operating_point *op, qd_linearized *linear);
