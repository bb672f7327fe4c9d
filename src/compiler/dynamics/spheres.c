// Bounding spheres, by which the broad phase passes over most pairs of shapes without enclosing their gaps.
#include "compiler/dynamics/system.h"

#include "language/model/vector.h"

// A cylinder's is a little wide. A particle has no sizes.
static qd_expr radius_of(qd_graph *g, const qd_outline *shape) {
  if (shape->kind == QD_SHAPE_NONE) return QD_ZERO;
  qd_expr radius = shape->corners.count > 0 ? QD_ZERO : qd_add(g, shape->size[0], shape->size[1]);
  for (int i = 0; i < shape->corners.count; i++)
    radius = qd_binary(g, QD_OP_MAX, radius, qd_length(g, shape->corners.at[i]));
  return radius;
}

static qd_bounding_sphere sphere_of(qd_system *s, const qd_body *body) {
  if (body->shape.kind == QD_SHAPE_RING) return (qd_bounding_sphere){0}; // it also keeps bodies in
  qd_bounding_sphere sphere = {.size = body->position.size};
  for (int k = 0; k < sphere.size; k++) {
    qd_node node = qd_node_of(s->g, body->position.at[k]);
    if (node.op != QD_OP_VAR || node.kind != QD_COORD) return (qd_bounding_sphere){0};
    sphere.centre[k] = (int)node.index;
  }
  qd_expr radius = radius_of(s->g, &body->shape);
  if (qd_has(s->g, radius, QD_ANY_VAR & ~QD_BIT(QD_PARAM))) return (qd_bounding_sphere){0};
  sphere.radius = qd_system_constant(s, radius);
  return sphere;
}

void qd_system_form_spheres(qd_system *s) {
  qdot_program *program = s->program;
  const qd_model *model = s->model;
  bool *is_made = QD_NEW(s->arena, bool, model->bodies.count);
  program->spheres = QD_NEW(s->arena, qd_bounding_sphere, model->bodies.count);
  for (int i = 0; i < program->interactions.count; i++) {
    qd_interaction *own = &program->interactions.at[i];
    if (own->kind != QD_ROW_CONTACT || !model->rows.at[own->row[0]].pair) continue;
    int bodies[2], n_bounded = 0;
    for (int side = 0; side < 2; side++) {
      const qd_part *part = &model->parts.at[model->contacts.at[own->index].sides[side]];
      if (part->kind == QD_PART_SURFACE) continue;
      int body = bodies[side] = part->body;
      if (!is_made[body]) program->spheres[body] = sphere_of(s, &model->bodies.at[body]);
      is_made[body] = true;
      n_bounded += program->spheres[body].size > 0;
    }
    for (int side = 0; side < 2 && n_bounded == 2; side++) own->spheres[side] = bodies[side];
  }
}
