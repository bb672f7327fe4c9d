// What `qdot check --json` prints.
#include "core/base/json.h"
#include "qdot.h"

static json_t *inputs(const qdot_input *first, int count) {
  json_t *object = json_object();
  for (const qdot_input *input = first; input < first + count; input++)
    if (input->kind != QDOT_STATE || !input->internal)
      object = qd_json_set(object, input->name,
                           json_pack("{so ss}", "value", qd_json_number(input->value), "unit", input->unit));
  return object;
}

static json_t *names(const char *const *list, int count) {
  json_t *array = json_array();
  for (int i = 0; i < count; i++) array = qd_json_append(array, json_string(list[i]));
  return array;
}

static json_t *parts(const qdot_model_info *model) {
  json_t *array = json_array();
  for (const qdot_part *part = model->parts; part < model->parts + model->n_parts; part++)
    array = qd_json_append(
        array, json_pack("{ss ss si}", "kind", part->kind, "name", part->name, "line", part->line));
  return array;
}

static json_t *loads(const qdot_checked *checked) {
  json_t *array = json_array();
  for (int i = 0; i < checked->n_loads; i++) {
    const qdot_load *load = &checked->loads[i];
    array = qd_json_append(array, json_pack("{ss so}", "friction", load->friction, "sources",
                                            names(load->sources, load->n_sources)));
  }
  return array;
}

char *qdot_checked_json(const qdot_model *model, const qdot_checked *checked) {
  const qdot_model_info *info = qdot_model_describe(model);
  const qdot_input *coordinates = info->inputs + info->n_parameters;
  const qdot_input *velocities = coordinates + info->n_coordinates;
  json_t *document = json_pack("{si si si sf}", "dof", checked->dof, "constraints", checked->n_constraints,
                               "redundant", checked->n_redundant, "duration", info->duration);
  document = qd_json_set(document, "parameters", inputs(info->inputs, info->n_parameters));
  document = qd_json_set(document, "coordinates", inputs(coordinates, info->n_coordinates));
  document = qd_json_set(document, "velocities", inputs(velocities, info->n_coordinates));
  document = qd_json_set(document, "states", inputs(velocities + info->n_coordinates, info->n_states));
  document = qd_json_set(document, "outputs", names(info->outputs, info->n_outputs));
  document = qd_json_set(document, "parts", parts(info));
  return qd_json_text(qd_json_set(document, "loads", loads(checked)));
}
