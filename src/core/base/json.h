// Building JSON with jansson, without a check at each step. Each function takes over the values that it is
// given, and returns NULL if one of them is NULL or memory runs out.
#pragma once

#include "core/base/arena.h"

#include <jansson.h>

json_t *qd_json_number(double value); // null if it is not finite
json_t *qd_json_append(json_t *array, json_t *item);
json_t *qd_json_set(json_t *object, const char *key, json_t *value);
char *qd_json_text(json_t *document);                        // to release with free()
const char *qd_json_keep(qd_arena *arena, json_t *document); // the same, for as long as the arena

// jansson's own, but in any locale.
char *qd_json_dump(const json_t *document, size_t flags);
json_t *qd_json_load(const char *text, size_t length, size_t flags, json_error_t *error);
