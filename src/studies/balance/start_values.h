// Start values that are written in the sought parameters, such as phi' = v/R, follow them. So do the
// states that have no rate, such as the length of a cord.
#pragma once

#include "studies/balance/study.h"

typedef struct {
  qd_ints slots;       // those values, and the guesses that constraints then determine
  qd_exprs conditions; // each value less its definition
} qd_followers;

// Velocities follow only if the study keeps them.
qd_followers qd_find_followers(qd_study *study);
// A coordinate's start, in terms of the sought parameters.
qd_expr qd_start_position(qd_study *study, int j);
// Those of the states that have no rate, for a model at rest.
qd_ints qd_constant_slots(qd_study *study);
// Sets some coordinates, velocities and states of a point to the start that its sought parameters give.
void qd_follow_sought(qd_study *study, const qd_ints *slots, double *point);
// Warns if a start velocity was given, but for the coordinates in `kept`.
void qd_warn_of_dropped_velocities(qd_study *study, const bool *kept);
