// The exact linearization about an operating point. A small motion w exp(s t) obeys
//
//   (P0 + s P1 + s^2 P2) w = 0,   w = (coordinates, states that have a rate, forces of the locked rows).
//
// Rows are Lagrange's equations, the states' rates and the locked rows. Sliding friction is folded in.
#pragma once

#include "studies/balance/problem.h"

typedef struct {
  int n, size;
  qd_ints states, locked; // which of the model's states and rows; redundant rows are left out
  qd_matrix p[3];
  qd_matrix sizes; // of the terms behind P0

  // Shaken parameter i, as u, adds the sum of s^k input[4 i + k] u to the equations. The study's measure m,
  // in its unit, changes by the sum of s^k (output[3 m + k] . w + direct[m][4 i + k] u). With none shaken,
  // there is room for one.
  qd_matrix input, output, direct;

  bool redundant;
  bool rates_only_rub; // the rates of the shaken parameters appear in the law of sliding friction alone
  bool slides;         // some friction does
  bool kinked; // the forces or their slopes differ on the two sides of the point, or those are infinite
  bool jumps;  // the forces do
  bool drifts; // the forces change as time goes on at the operating point's velocities
  bool varies; // and so do their slopes
} qd_linearized;

// NULL after an error, which is reported to `messages`.
qd_linearized *qd_linearize_at(qd_study *study, qd_arena *arena, const qd_operating_point *op,
                               qdot_messages *messages);

// Units of time, of each equation and of each unknown in which the entries are about 1.
typedef struct {
  double omega, *row, *column;
} qd_pencil_scaling;

qd_pencil_scaling qd_scale_pencil(qd_arena *arena, const qd_linearized *linear);
// The factor of (s/omega)^power in those units.
qd_matrix qd_scaled_coefficient(qd_arena *arena, qd_matrix p, int power, const qd_pencil_scaling *units);

// The near null space of P0, each row measured against its terms: rows of length 1 in the scaled coordinates
// and states.
qd_matrix qd_soft_directions(const qd_study *study, qd_arena *arena, const qd_linearized *linear,
                             double threshold);

// Whether the coordinates' block of a matrix is symmetric within rounding.
bool qd_is_symmetric(qd_matrix a, int n);

// Refuses a measure that does not follow from the present state.
qdot_status qd_check_measures(const qd_study *study);
// Warns of what a linearization does not describe.
void qd_warn_of_linearization(qd_study *study, const qd_operating_point *op, const qd_linearized *linear,
                              bool is_balanced);
// Reaches the operating point that `how` asks for, and linearizes there. It notes what that assumes.
qdot_status qd_linearize_as(qd_study *study, const qdot_linearization *how, qd_operating_point *op,
                            qd_linearized **linear);
