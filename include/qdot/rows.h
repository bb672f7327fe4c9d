// The rows of a run or a sweep, kept in memory: for callers that want an array instead of a callback.
#ifndef QDOT_ROWS_H
#define QDOT_ROWS_H

#include "qdot/run.h"
#include "qdot/sweep.h"

#ifdef __cplusplus
extern "C" {
#endif

// Start with all zero. After a failure it holds the rows so far.
typedef struct {
  int64_t count, capacity;
  int n_columns;
  double *values; // [count][n_columns]
  // Of a sweep only, by row; as in qdot_sweep_row.
  bool *failed;
  char **messages;
} qdot_rows;

QDOT_API qdot_status qdot_run_collect(qdot_run *run, qdot_rows *rows, qdot_messages *messages);
QDOT_API qdot_status qdot_sweep_collect(qdot_sweep *sweep, int threads, qdot_progress progress,
                                        qdot_rows *rows, qdot_messages *messages);
// Frees the arrays, and leaves the rows empty.
QDOT_API void qdot_rows_free(qdot_rows *rows);

#ifdef __cplusplus
}
#endif

#endif
