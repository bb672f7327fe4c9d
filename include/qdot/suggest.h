// Suggestions for misspelt names, as the library makes them in its own messages.
#ifndef QDOT_SUGGEST_H
#define QDOT_SUGGEST_H

#include "qdot.h"

// The candidate that `name` is most likely a slip for, or NULL if none is near.
QDOT_API const char *qdot_suggest(const char *name, const char *const *candidates, int count);

#endif
