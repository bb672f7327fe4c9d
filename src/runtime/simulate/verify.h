// What a study may ask of a run beyond the public calls, to tell how far it can be trusted.
#pragma once

#include "core/base/arena.h"
#include "qdot.h"

// For a caller that ends each run with qdot_sim_finish. Warnings about a stretch of the run then wait until
// they can name all of it.
void qd_sim_warn_at_finish(qdot_sim *sim);

// Its steps, with those of collocation counted as the several short ones that they stand for.
int64_t qd_sim_fine_steps(const qdot_sim *sim);

enum { QD_N_SAMPLES = 256 }; // evenly spaced, at which two runs are compared

// Repeats a run with a hundredth of the tolerance and a quarter of the time step.
typedef struct {
  double *errors;      // [columns] the differences at the end; NAN if the repeat failed
  double parting;      // when a column first differs in its third digit, or NAN
  int n_judged;        // the first columns, whose disagreement draws a warning; at first all
  const double *known; // [QD_N_SAMPLES][columns] the first run's samples, if the caller has them

  qdot_sim *sim;
  int n_columns;
  double *samples, *row, *peaks, *first_peaks;
} qd_verifier;

// The sim's model must have `verify` among its solver's options.
qd_verifier *qd_verifier_create(qd_arena *arena, qdot_sim *sim);
// After a run that was asked to go to `horizon` and has ended with this row. It warns if the two disagree at
// the end or, for a `whole_run`, anywhere. The sim must be started again afterwards.
qdot_status qd_verify(qd_verifier *verifier, double horizon, const double *row, bool whole_run,
                      qdot_messages *messages);
