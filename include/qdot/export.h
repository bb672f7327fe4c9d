// A model as source code that runs without qdot.
#ifndef QDOT_EXPORT_H
#define QDOT_EXPORT_H

#include "qdot.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { QDOT_C, QDOT_PYTHON } qdot_language;

typedef struct {
  qdot_language language;
  double tolerance; // of the exported integrator; 0 for the default
} qdot_export_options;

// A whole program, to release with free(). Each part that cannot be exported is an error that names it.
QDOT_API qdot_status qdot_export(const qdot_model *model, const qdot_export_options *options, char **code,
                                 qdot_messages *messages);

#ifdef __cplusplus
}
#endif

#endif
