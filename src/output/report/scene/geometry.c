#include <stdlib.h>

#include "output/report/scene/scene.h"

// What has a kink may be zero at every point tried and yet not everywhere, as is the pull of a slack cord.
const bool *qd_find_zeros(qd_scene *s, const qd_expr *roots, int count) {
  bool *is_zero = QD_NEW(s->r->arena, bool, count);
  if (count > 0) qd_probe_zero(s->r->probe, roots, count, is_zero);
  for (int i = 0; i < count; i++) is_zero[i] &= !qd_has(s->g, roots[i], QD_HAS_KINK);
  return is_zero;
}

bool qd_vanishes(qd_scene *s, const qd_expr *roots, int count) {
  const bool *is_zero = qd_find_zeros(s, roots, count);
  for (int i = 0; i < count; i++)
    if (!is_zero[i]) return false;
  return true;
}

bool qd_stays(qd_scene *s, const qd_expr *roots, int count) {
  bool *depends = QD_NEW(s->r->arena, bool, count);
  qd_probe_depends(s->r->probe, roots, count, QD_BIT(QD_TIME) | QD_BIT(QD_COORD) | QD_BIT(QD_STATE), depends);
  for (int i = 0; i < count; i++)
    if (depends[i]) return false;
  return true;
}

static int compare_ints(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

qd_ints qd_coordinates_in(qd_scene *s, const qd_expr *roots, int count) {
  qd_arena *arena = s->r->arena;
  qd_ints indices = {0};
  qd_exprs partials = {0};
  for (int i = 0; i < count; i++) {
    qd_entries gradient = qd_gradient(s->g, arena, roots[i], QD_COORD);
    for (int e = 0; e < gradient.count; e++) {
      QD_PUSH(arena, indices, gradient.at[e].index);
      QD_PUSH(arena, partials, gradient.at[e].value);
    }
  }
  qd_ints found = {0};
  const bool *is_zero = qd_find_zeros(s, partials.at, partials.count);
  for (int i = 0; i < indices.count; i++)
    if (!is_zero[i] && !qd_ints_have(&found, indices.at[i])) QD_PUSH(arena, found, indices.at[i]);
  if (found.count > 1) qsort(found.at, (size_t)found.count, sizeof *found.at, compare_ints);
  return found;
}

bool qd_turns_with(qd_scene *s, const qd_actor *actor, qd_vector direction) {
  qd_expr local[3];
  for (int k = 0; k < 3; k++) local[k] = qd_inner(s->g, actor->axes[k], direction);
  return qd_stays(s, local, 3);
}

qd_vector qd_resolved(qd_scene *s, qd_vector v) {
  v = qd_in_space(v);
  qd_resolve(s->r->equations, v.at, 3);
  return v;
}

bool qd_differs_from_zero(qd_scene *s, qd_vector v) {
  bool plainly_zero = v.at[0] == QD_ZERO && v.at[1] == QD_ZERO && v.at[2] == QD_ZERO;
  return !plainly_zero && !qd_vanishes(s, v.at, 3);
}
