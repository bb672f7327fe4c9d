// The public function that imports a robot.
#include "language/syntax/files.h"
#include "language/urdf/robot.h"

#include <string.h>

typedef struct {
  qd_arena *arena;
  const char *path, *urdf;
  size_t length;
  qdot_messages *messages;
  char *model;
} job;

static qdot_status import(void *context) {
  job *j = context;
  qd_source source = {.name = j->path ? j->path : "robot"};
  const char *fault = qd_source_read(j->arena, &source, j->urdf, j->length);
  if (fault) qd_arena_refuse(j->arena, fault);
  qd_robot robot = qd_robot_read(j->arena, &source, j->messages);
  qd_robot_connect(j->arena, &robot, j->messages);
  j->model = strdup(qd_robot_write(j->arena, &robot));
  return j->model ? QDOT_OK : QDOT_NO_MEMORY;
}

qdot_status qdot_import_urdf(const char *path, const char *urdf, size_t length, char **model,
                             qdot_messages *messages) {
  job j = {NULL, path, urdf, length, messages, NULL};
  qdot_status status = qd_arena_borrow(&j.arena, messages, import, &j);
  *model = j.model;
  return status;
}
