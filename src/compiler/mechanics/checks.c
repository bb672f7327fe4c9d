#include "compiler/mechanics/checks.h"

#include "compiler/mechanics/speeds.h"
#include "core/expr/derivative.h"

#define SOLVED (QD_BIT(QD_ACCEL) | QD_BIT(QD_SHIFT_ACCEL) | QD_BIT(QD_FORCE))

// The rates through which forces and rows work, and the part of each.
typedef struct {
  qd_exprs values;
  qd_ints parts;
} rates;

static rates list_rates(const qd_model *model, qd_arena *arena) {
  rates list = {0};
  for (int i = 0; i < model->forces.count; i++) {
    for (int k = 0; k < model->forces.at[i].rate.size; k++) {
      QD_PUSH(arena, list.values, model->forces.at[i].rate.at[k]);
      QD_PUSH(arena, list.parts, model->forces.at[i].part);
    }
  }
  for (int i = 0; i < model->rows.count; i++) {
    if (model->rows.at[i].is_undriven) continue;
    QD_PUSH(arena, list.values, model->rows.at[i].rate);
    QD_PUSH(arena, list.parts, model->rows.at[i].part);
  }
  return list;
}

static bool has_constant_slopes(const qd_equations *equations, qd_arena *arena, qd_expr rate) {
  qd_entries slopes = qd_gradient(equations->model->graph, arena, rate, QD_VELOCITY);
  bool depends = false;
  for (int i = 0; i < slopes.count && !depends; i++)
    qd_probe_depends(equations->probe, &slopes.at[i].value, 1, QD_BIT(QD_VELOCITY), &depends);
  return !depends;
}

static void report_rate(qdot_messages *messages, const qd_part *part) {
  if (part->kind == QD_PART_CONSTRAINT) {
    qd_error(messages, part->span, "%s must be on positions, or linear in the velocities", part->label);
  } else if (part->kind == QD_PART_FRICTION) {
    qd_error(messages, part->span, "the slip of %s must be linear in the velocities", part->label);
    qd_hint(messages, "give the slip with its sign, or as a vector: friction takes its size itself");
  } else {
    qd_error(messages, part->span,
             "%s must act through a position, or a rate that is linear in the velocities", part->label);
  }
}

bool qd_check_form(const qd_equations *equations, qdot_messages *messages) {
  const qd_model *model = equations->model;
  qd_graph *g = model->graph;
  bool is_good = true;
  for (int i = 0; i < model->terms.count; i++) {
    const qd_term *term = &model->terms.at[i];
    if (!qd_has(g, term->value, SOLVED | QD_BIT(QD_RESULT))) continue;
    qd_error(messages, term->span,
             "%s may depend on positions, velocities and time, but not on accelerations or results",
             term->kind == QD_TERM_DISSIPATION ? "a dissipation function" : "an energy");
    is_good = false;
  }
  qd_arena *scratch = qd_arena_child(model->arena);
  rates list = list_rates(model, scratch);
  qd_degree *degrees = QD_NEW(scratch, qd_degree, list.values.count);
  qd_degrees(g, list.values.at, list.values.count, degrees);
  for (int i = 0; i < list.values.count; i++) {
    qd_expr rate = list.values.at[i];
    bool is_linear = degrees[i] != QD_NONLINEAR || has_constant_slopes(equations, scratch, rate);
    if (is_linear && !qd_has(g, rate, SOLVED | QD_BIT(QD_RESULT))) continue;
    report_rate(messages, &model->parts.at[list.parts.at[i]]);
    is_good = false;
  }
  qd_arena_free(scratch);
  return is_good;
}

// A state moves a guide as time would, so its rate must not answer to the motion at once.
static bool check_driver(qd_equations *equations, qd_arena *arena, qd_expr e, int part,
                         qdot_messages *messages) {
  const qd_model *model = equations->written;
  qd_graph *g = model->graph;
  qd_exprs walk = qd_walk(g, arena, &e, 1, QD_HAS_RATE);
  for (int i = 0; i < walk.count; i++) {
    qd_node node = qd_node_of(g, walk.at[i]), state = qd_node_of(g, node.arg[0]);
    if (node.op != QD_OP_RATE || state.op != QD_OP_VAR || state.kind != QD_STATE) continue;
    qd_expr acceleration = qd_time_derivative(g, walk.at[i]);
    qd_resolve(equations, &acceleration, 1);
    if (!qd_has(g, acceleration, SOLVED)) continue;
    const char *name = model->states.at[state.index].start.name;
    qd_error(messages, model->parts.at[part].span,
             "%s moves with the state %s, whose rate depends on velocities, accelerations or forces",
             model->parts.at[part].label, name);
    qd_hint(messages, "make %s a coordinate, and give its rate as a constraint", name);
    return false;
  }
  return true;
}

static bool check_force(qd_equations *equations, qd_vector value, int part, qdot_messages *messages) {
  const qd_model *model = equations->written;
  bool is_fed_back = false;
  for (int k = 0; k < value.size; k++) {
    if (qd_has(model->graph, value.at[k], QD_BIT(QD_RESULT) | QD_HAS_RATE))
      qd_resolve(equations, &value.at[k], 1);
    is_fed_back |= qd_has(model->graph, value.at[k], SOLVED);
  }
  if (!is_fed_back) return true;
  qd_error(messages, model->parts.at[part].span,
           "%s depends on accelerations, or on the forces of constraints, contacts or friction",
           model->parts.at[part].label);
  qd_hint(messages, "write inertia as kinetic energy, and a force that follows a load as friction");
  return false;
}

bool qd_check_feedback(qd_equations *equations, qdot_messages *messages) {
  const qd_model *model = equations->written;
  qd_arena *scratch = qd_arena_child(model->arena);
  bool is_good = true;
  for (int i = 0; i < model->terms.count; i++) {
    const qd_term *term = &model->terms.at[i];
    if (term->kind == QD_TERM_DISSIPATION)
      is_good &= check_force(equations, (qd_vector){1, {term->value}}, term->part, messages);
    else
      is_good &= check_driver(equations, scratch, term->value, term->part, messages);
  }
  for (int i = 0; i < model->rows.count; i++)
    is_good &= check_driver(equations, scratch, model->rows.at[i].rate, model->rows.at[i].part, messages);
  for (int i = 0; i < model->forces.count; i++)
    is_good &= check_force(equations, model->forces.at[i].value, model->forces.at[i].part, messages);
  qd_arena_free(scratch);
  return is_good;
}
