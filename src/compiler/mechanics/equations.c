#include "compiler/mechanics/equations.h"

#include "compiler/mechanics/checks.h"
#include "compiler/mechanics/dry.h"
#include "compiler/mechanics/expressions.h"
#include "compiler/mechanics/factor.h"
#include "compiler/mechanics/lagrange.h"
#include "compiler/mechanics/ledger.h"
#include "compiler/mechanics/loads.h"
#include "compiler/mechanics/resolver.h"
#include "core/expr/derivative.h"
#include "language/model/balls.h"

static void form_motion(qd_equations *equations) {
  const qd_model *model = equations->model;
  qd_graph *g = model->graph;
  equations->lagrangian = qd_lagrangian(model);
  equations->momentum = QD_NEW(model->arena, qd_expr, equations->n);
  equations->residual = QD_NEW(model->arena, qd_expr, equations->n);
  qd_share share = equations->lacks_shapes ? QD_OF_EVERYTHING | QD_BUT_FOR_SHAPES : QD_OF_EVERYTHING;
  qd_lagrange(model, equations->growth, share, QD_COORD, equations->n, equations->residual);
  qd_reverse(g, &equations->lagrangian, NULL, 1, QD_VELOCITY, equations->n, equations->momentum);
}

static void resolve_everything(qd_equations *equations) {
  qd_model *model = equations->model;
  qd_arena *scratch = qd_arena_child(model->arena);
  qd_places places = qd_model_places(model, scratch);
  qd_places_add(&places, scratch, &equations->lagrangian, 1);
  qd_places_add(&places, scratch, equations->momentum, equations->n);
  qd_places_add(&places, scratch, equations->residual, equations->n);
  qd_places_add(&places, scratch, &equations->energy, 1);
  qd_places_add(&places, scratch, equations->heat, model->parts.count);
  qd_expr *values = qd_places_read(&places, scratch);
  qd_resolve(equations, values, places.count);
  qd_places_write(&places, values);
  qd_arena_free(scratch);

  equations->term_heat = QD_NEW(model->arena, qd_expr, model->terms.count);
  for (int i = 0; i < model->terms.count; i++) {
    const qd_term *term = &model->terms.at[i];
    if (term->kind == QD_TERM_DISSIPATION) equations->term_heat[i] = equations->heat[term->part];
  }
}

static qd_equations *form(qd_model *model, bool lacks_shapes, qdot_messages *messages) {
  qd_equations *equations = QD_NEW(model->arena, qd_equations, 1);
  *equations = (qd_equations){model, model->coords.count, .probe = qd_probe_create(model->arena, model),
                              .lacks_shapes = lacks_shapes};
  if (!qd_check_form(equations, messages)) return NULL;
  qd_divide_out_factor(equations, messages);
  equations->written = qd_model_snapshot(model);

  qd_model *applied = qd_model_snapshot(model);
  const int *origins = qd_dissipation_to_forces(applied);
  qd_extract_dry_friction(equations, applied, origins);
  const qd_model *released = qd_model_snapshot(applied);
  qd_remove_shifts(model, applied);
  qd_warn_of_doubled_energy(equations, messages);
  form_motion(equations);
  equations->energy = qd_total_energy(equations);
  equations->heat = qd_heat_rates(applied);

  equations->resolver = qd_resolver_create(equations, applied, released);
  if (!qd_resolve_definitions(equations, messages) || !qd_check_feedback(equations, messages)) return NULL;
  resolve_everything(equations);
  qd_warn_of_forgotten_loads(equations, messages);
  return equations;
}

qd_equations *qd_equations_form(qd_model *model, qdot_messages *messages) {
  return form(model, false, messages);
}

static bool is_made_of_rows(qd_result_kind kind) {
  return kind == QD_RESULT_FORCE || kind == QD_RESULT_REACTION || kind == QD_RESULT_POWER ||
         kind == QD_RESULT_HEAT_RATE || kind == QD_RESULT_SUPPLY_RATE;
}

// Whether anything is worked out from the rows' formulas, but for the ledger, to which a run adds the work of
// the contacts that are closed.
static bool reads_rows(qd_model *model) {
  qd_arena *scratch = qd_arena_child(model->arena);
  qd_model others = *model;
  others.integrals.count = 0;
  qd_places places = qd_model_places(&others, scratch);
  for (int i = 0; i < model->integrals.count; i++) {
    qd_integral *own = &model->integrals.at[i];
    if (own->kind == QD_INTEGRAL_PLAIN) qd_places_add(&places, scratch, &own->rate, 1);
  }
  qd_exprs walk = qd_walk(model->graph, scratch, qd_places_read(&places, scratch), places.count,
                          QD_BIT(QD_RESULT) | QD_HAS_RATE);
  bool reads = false;
  for (int i = 0; i < walk.count; i++) {
    qd_node node = qd_node_of(model->graph, walk.at[i]);
    reads |= node.op == QD_OP_RATE
                 ? qd_has(model->graph, node.arg[0], QD_BIT(QD_INTEGRAL))
                 : node.op == QD_OP_VAR && is_made_of_rows(model->results.at[node.index].kind);
  }
  qd_arena_free(scratch);
  return reads;
}

// Derivatives of the motion need the whole residual.
qd_equations *qd_equations_form_for_run(qd_model *model, qdot_messages *messages) {
  bool is_differentiated = model->modal.count > 0;
  for (int i = 0; i < model->results.count; i++)
    is_differentiated |= model->results.at[i].kind == QD_RESULT_PARTIAL;
  if (model->balls.count > 0 && (is_differentiated || reads_rows(model))) qd_write_out_pairs(model);
  return form(model, !is_differentiated, messages);
}

qd_expr qd_row_accel(qd_equations *equations, int row) {
  qd_expr accel = qd_time_derivative(equations->model->graph, equations->model->rows.at[row].rate);
  if (qd_has(equations->model->graph, accel, QD_HAS_RATE)) qd_resolve(equations, &accel, 1);
  return accel;
}

qd_expr *qd_row_accels(qd_equations *equations) {
  qd_expr *accels = QD_NEW(equations->model->arena, qd_expr, equations->model->rows.count);
  for (int k = 0; k < equations->model->rows.count; k++) accels[k] = qd_row_accel(equations, k);
  return accels;
}
