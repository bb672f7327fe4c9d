// The search for the least sum of squares, among the many local minima of a long record.
#pragma once

#include "fit/problem.h"

// Sets the matches' weights, and marks the unknowns that are held. Returns whether the columns are weighted
// each by its own scatter, through `weighted`.
qdot_status qd_search(qd_problem *p, double *x, bool *weighted, qdot_messages *messages);
