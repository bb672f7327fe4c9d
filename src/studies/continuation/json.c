#include "studies/continuation/range.h"

#include "studies/balance/json.h"

json_t *qd_ends_json(const qdot_branch_end ends[2]) {
  json_t *list = json_array();
  for (int k = 0; k < 2; k++)
    list = qd_json_append(list, json_pack("{ss sf ss}", "kind", qdot_end_kind_name(ends[k].kind), "value",
                                          ends[k].value, "reason", ends[k].reason));
  return list;
}

static json_t *with_place(json_t *object, const qdot_branches *all, const qdot_branch_point *point) {
  object = qd_json_set(object, "value", qd_json_number(point->value));
  object = qd_json_set(object, "coordinates", qd_json_named(&all->coordinates, point->position));
  return qd_json_set(object, "states", qd_json_named(&all->states, point->state_values));
}

static json_t *branch_json(const qdot_branches *all, const qdot_equilibrium_branch *branch) {
  json_t *points = json_array();
  for (int k = 0; k < branch->n_points; k++) {
    json_t *point = with_place(json_object(), all, &branch->points[k]);
    points =
        qd_json_append(points, qd_json_set(point, "stability",
                                           json_string(qdot_stability_name(branch->points[k].stability))));
  }
  return qd_json_set(qd_json_set(json_object(), "points", points), "ends", qd_ends_json(branch->ends));
}

const char *qd_branches_json(qd_arena *arena, const qdot_branches *all) {
  json_t *branches = json_array(), *special = json_array();
  for (int k = 0; k < all->count; k++) branches = qd_json_append(branches, branch_json(all, &all->at[k]));
  for (int k = 0; k < all->n_special; k++) {
    const qdot_special *own = &all->special[k];
    json_t *object = json_pack("{ss si}", "kind", qdot_special_kind_name(own->kind), "branch", own->branch);
    special = qd_json_append(special, with_place(object, all, &all->at[own->branch].points[own->point]));
  }

  json_t *document = json_pack("{s{ss ss}}", "parameter", "name", all->parameter, "unit", all->unit);
  document = qd_json_set(qd_json_set(document, "branches", branches), "special", special);
  return qd_json_keep(arena,
                      qd_json_set(document, "notes", qd_json_strings(all->notes.count, all->notes.at)));
}
