// What can be said of a model before it runs. It needs no inertia, and no values for its parameters.
#ifndef QDOT_CHECK_H
#define QDOT_CHECK_H

#include "qdot.h"

#ifdef __cplusplus
extern "C" {
#endif

// A friction whose load is worked out. Parts go by their names, or as "spring (line 7)".
typedef struct {
  const char *friction;
  int n_sources;
  const char *const *sources; // the parts that enter the load
} qdot_load;

typedef struct {
  int dof;           // the coordinates less the independent constraints, those on velocities included
  int n_constraints; // each component counts
  int n_redundant;   // those of them that follow from the others
  int n_loads;
  const qdot_load *loads;
} qdot_checked;

// Forms the equations, which gives their warnings, and assembles the start. The result owns what it points
// to.
QDOT_API qdot_status qdot_check(const qdot_model *model, qdot_checked **checked, qdot_messages *messages);
// What `qdot check --json` prints, to release with free(); NULL when out of memory.
QDOT_API char *qdot_checked_json(const qdot_model *model, const qdot_checked *checked);
QDOT_API void qdot_checked_free(qdot_checked *checked);

#ifdef __cplusplus
}
#endif

#endif
