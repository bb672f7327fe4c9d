#include "core/base/json.h"

#include <math.h>
#include <stdlib.h>

json_t *qd_json_number(double value) {
  return isfinite(value) ? json_real(value + 0.0) : json_null(); // adding zero turns -0 into 0
}

json_t *qd_json_append(json_t *array, json_t *item) {
  if (json_array_append_new(array, item) == 0) return array;
  json_decref(array);
  return NULL;
}

json_t *qd_json_set(json_t *object, const char *key, json_t *value) {
  if (json_object_set_new(object, key, value) == 0) return object;
  json_decref(object);
  return NULL;
}

char *qd_json_text(json_t *document) {
  char *text = qd_json_dump(document, 0);
  json_decref(document);
  return text;
}

const char *qd_json_keep(qd_arena *arena, json_t *document) {
  char *text = qd_json_text(document);
  if (!text) qd_arena_escape(arena, QDOT_NO_MEMORY);
  qd_arena_defer(arena, free, text);
  return text;
}
