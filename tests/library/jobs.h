// Whole uses of the public API, for the tests that run them on many threads and with failing allocations.
#pragma once

#include "qdot.h"

// A job frees all that it makes, and on success gives a number with a closed form.
typedef struct {
  const char *name, *model;
  qdot_status (*run)(const qdot_model *model, double *result, qdot_messages *messages);
  double expected;
} job;

extern const job jobs[];
extern const int n_jobs;

qdot_status load_job(const job *task, qdot_model **model, qdot_messages *messages);
