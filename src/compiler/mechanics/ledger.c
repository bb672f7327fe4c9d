#include "compiler/mechanics/ledger.h"

#include "compiler/mechanics/lagrange.h"
#include "compiler/mechanics/speeds.h"
#include "compiler/mechanics/summands.h"
#include "core/expr/derivative.h"
#include "language/model/balls.h"

#define DRIVERS (QD_BIT(QD_TIME) | QD_BIT(QD_STATE) | QD_BIT(QD_INTEGRAL) | QD_HAS_RATE)

static qd_vector scalar(qd_expr e) { return (qd_vector){1, {e}}; }

// The rates with the coordinates at rest: what a guide, a belt or a drive adds to them.
static qd_expr *offsets_of(qd_graph *g, qd_arena *arena, const qd_expr *rates, int count) {
  qd_expr *offsets = QD_NEW(arena, qd_expr, count);
  for (int i = 0; i < count; i++) offsets[i] = rates[i];
  qd_set_zero(g, offsets, count, QD_VELOCITIES);
  return offsets;
}

// Where D has kinks its summands are kept apart, so that a*abs(v) is friction and b*abs(v)^3 is not.
static qd_entries slopes_of(qd_graph *g, qd_arena *arena, qd_expr cut) {
  if (!qd_has(g, cut, QD_HAS_KINK)) return qd_gradient(g, arena, cut, QD_LOCAL);
  qd_summands summands = qd_summands_of(g, arena, cut, QD_BIT(QD_LOCAL));
  qd_entries slopes = {0};
  for (int i = 0; i < summands.count; i++) {
    qd_entries own = qd_gradient(g, arena, qd_mul(g, summands.at[i].weight, summands.at[i].node), QD_LOCAL);
    for (int e = 0; e < own.count; e++) QD_PUSH(arena, slopes, own.at[e]);
  }
  return slopes;
}

int *qd_dissipation_to_forces(qd_model *model) {
  qd_graph *g = model->graph;
  qd_arena *scratch = qd_arena_child(model->arena);
  qd_expr *cut = QD_NEW(scratch, qd_expr, model->terms.count);
  for (int i = 0; i < model->terms.count; i++)
    cut[i] = model->terms.at[i].kind == QD_TERM_DISSIPATION ? model->terms.at[i].value : QD_ZERO;
  qd_speeds speeds = qd_speeds_cut(g, scratch, cut, model->terms.count);
  qd_expr *rates = QD_NEW(scratch, qd_expr, speeds.count);
  for (int k = 0; k < speeds.count; k++) rates[k] = speeds.at[k].value;
  const qd_expr *offsets = offsets_of(g, scratch, rates, speeds.count);

  qd_ints origins = {0};
  qd_exprs slopes = {0};
  int first = model->forces.count;
  for (int f = 0; f < first; f++) QD_PUSH(model->arena, origins, -1);
  for (int i = 0; i < model->terms.count; i++) {
    qd_term *term = &model->terms.at[i];
    if (term->kind != QD_TERM_DISSIPATION) continue;
    qd_entries gradient = slopes_of(g, scratch, cut[i]);
    for (int e = 0; e < gradient.count; e++) {
      int k = gradient.at[e].index;
      qd_expr relative = speeds.at[k].is_relative ? rates[k] : qd_sub(g, rates[k], offsets[k]);
      QD_PUSH(model->arena, model->forces,
              (qd_force){.part = term->part, .rate = scalar(rates[k]), .relative = scalar(relative)});
      QD_PUSH(model->arena, origins, i);
      QD_PUSH(scratch, slopes, gradient.at[e].value);
    }
    term->value = QD_ZERO;
  }
  qd_speeds_restore(g, &speeds, slopes.at, slopes.count);
  for (int e = 0; e < slopes.count; e++) model->forces.at[first + e].value = scalar(qd_neg(g, slopes.at[e]));
  qd_arena_free(scratch);
  return origins.at;
}

// q' . dL/dq'
static qd_expr twice_kinetic(const qd_equations *equations) {
  qd_graph *g = equations->model->graph;
  qd_expr sum = QD_ZERO;
  for (int j = 0; j < equations->n; j++)
    sum = qd_add(g, sum, qd_mul(g, qd_var(g, QD_VELOCITY, j), equations->momentum[j]));
  return sum;
}

static bool is_written_as_lagrangian(const qd_model *model) {
  for (int i = 0; i < model->terms.count; i++)
    if (model->terms.at[i].kind == QD_TERM_LAGRANGIAN) return true;
  return false;
}

qd_expr qd_total_energy(const qd_equations *equations) {
  const qd_model *model = equations->model;
  if (is_written_as_lagrangian(model))
    return qd_sub(model->graph, twice_kinetic(equations), equations->lagrangian);
  return qd_add(model->graph, qd_terms_sum(model, QD_TERM_KINETIC), qd_terms_sum(model, QD_TERM_POTENTIAL));
}

// These act on a point, and work as it moves, whatever moves it. The others work through the coordinates.
static bool acts_on_a_point(qd_part_kind kind) {
  return kind == QD_PART_FORCE || kind == QD_PART_TORQUE || kind == QD_PART_DRAG || kind == QD_PART_BUOYANCY;
}

// One component of a force, or one row.
typedef struct {
  int part;
  qd_expr value, rate;
  qd_expr relative; // it makes the heat -value * relative
  bool is_held;     // its rate is zero whenever it acts
  bool is_undriven; // as in qd_row
  bool is_on_point;
} action;
typedef QD_LIST(action) actions;

static actions list_actions(const qd_model *model, qd_arena *arena) {
  actions list = {0};
  for (int i = 0; i < model->forces.count; i++) {
    const qd_force *force = &model->forces.at[i];
    for (int k = 0; k < force->value.size; k++) {
      qd_expr relative = force->relative.size > 0 ? force->relative.at[k] : QD_ZERO;
      QD_PUSH(arena, list,
              (action){force->part, force->value.at[k], force->rate.at[k], relative,
                       .is_on_point = acts_on_a_point(model->parts.at[force->part].kind)});
    }
  }
  for (int i = 0; i < model->rows.count; i++) {
    const qd_row *row = &model->rows.at[i];
    if (qd_row_is_deferred(model, i)) continue; // only a run has these, and it books their work itself
    bool is_held = row->kind != QD_ROW_FRICTION;
    qd_expr value = qd_var(model->graph, QD_FORCE, i);
    QD_PUSH(arena, list,
            (action){row->part, value, row->rate, is_held ? QD_ZERO : row->rate, is_held, row->is_undriven,
                     false});
  }
  return list;
}

// For each action, the part of its rate that comes from the coordinates: q' . d rate/dq'.
static qd_expr *own_rates(qd_graph *g, qd_arena *arena, const actions *list, bool less_relative) {
  qd_expr *rates = QD_NEW(arena, qd_expr, list->count);
  for (int i = 0; i < list->count; i++) rates[i] = list->at[i].is_undriven ? QD_ZERO : list->at[i].rate;
  const qd_expr *offsets = offsets_of(g, arena, rates, list->count);
  for (int i = 0; i < list->count; i++) {
    qd_expr rate = list->at[i].is_held ? QD_ZERO : list->at[i].rate;
    rates[i] = qd_sub(g, less_relative ? qd_sub(g, rate, list->at[i].relative) : rate, offsets[i]);
  }
  return rates;
}

static qd_expr *zeros(const qd_model *model) {
  qd_expr *values = QD_NEW(model->arena, qd_expr, model->parts.count);
  for (int p = 0; p < model->parts.count; p++) values[p] = QD_ZERO;
  return values;
}

qd_expr *qd_heat_rates(const qd_model *applied) {
  qd_graph *g = applied->graph;
  qd_arena *scratch = qd_arena_child(applied->arena);
  qd_expr *heat = zeros(applied);
  actions list = list_actions(applied, scratch);
  for (const action *a = list.at; a != list.at + list.count; a++)
    heat[a->part] = qd_sub(g, heat[a->part], qd_mul(g, a->value, a->relative));
  qd_arena_free(scratch);
  return heat;
}

static void add_potential_powers(const qd_model *model, qd_arena *arena, qd_expr *power) {
  qd_graph *g = model->graph;
  int count = model->terms.count;
  qd_expr *rates = QD_NEW(arena, qd_expr, count);
  for (int i = 0; i < count; i++) {
    const qd_term *term = &model->terms.at[i];
    rates[i] = term->kind == QD_TERM_POTENTIAL ? qd_time_derivative(g, term->value) : QD_ZERO;
  }
  const qd_expr *offsets = offsets_of(g, arena, rates, count);
  for (int i = 0; i < count; i++) {
    int part = model->terms.at[i].part;
    bool is_whole = acts_on_a_point(model->parts.at[part].kind);
    power[part] = qd_sub(g, power[part], is_whole ? rates[i] : qd_sub(g, rates[i], offsets[i]));
  }
}

qd_expr *qd_powers(const qd_model *applied) {
  qd_graph *g = applied->graph;
  qd_arena *scratch = qd_arena_child(applied->arena);
  qd_expr *power = zeros(applied);
  actions list = list_actions(applied, scratch);
  const qd_expr *own = own_rates(g, scratch, &list, false);
  for (int i = 0; i < list.count; i++) {
    const action *a = &list.at[i];
    power[a->part] = qd_add(g, power[a->part], qd_mul(g, a->value, a->is_on_point ? a->rate : own[i]));
  }
  add_potential_powers(applied, scratch, power);
  qd_arena_free(scratch);
  return power;
}

// d/dt with the coordinates and velocities held: through t, states and their rates.
static qd_expr explicit_rate(qd_graph *g, qd_arena *arena, qd_expr e) {
  qd_exprs walk = qd_walk(g, arena, &e, 1, DRIVERS), drivers = {0}, rates = {0};
  for (int i = 0; i < walk.count; i++) {
    qd_op op = qd_node_of(g, walk.at[i]).op;
    if (op != QD_OP_VAR && op != QD_OP_RATE) continue;
    QD_PUSH(arena, drivers, walk.at[i]);
    QD_PUSH(arena, rates, qd_time_derivative(g, walk.at[i]));
  }
  qd_forward(g, &e, 1, drivers.at, rates.at, drivers.count, &e);
  return e;
}

// Whether T is that of bodies that only the coordinates move.
static bool is_of_undriven_bodies(const qd_model *model) {
  for (const qd_term *term = model->terms.at; term != model->terms.at + model->terms.count; term++) {
    const qd_part *part = &model->parts.at[term->part];
    if (term->kind != QD_TERM_KINETIC) continue;
    if (part->kind != QD_PART_PARTICLE && part->kind != QD_PART_BODY) return false;
    const qd_body *body = &model->bodies.at[part->body];
    qd_expr places[] = {term->value, body->angle, body->position.at[0], body->position.at[1],
                        body->position.at[2]};
    for (int k = 0; k < QD_COUNT(places); k++)
      if (qd_has(model->graph, places[k], DRIVERS)) return false;
    for (int k = 0; k < QD_COUNT(body->orientation); k++)
      if (qd_has(model->graph, body->orientation[k], DRIVERS)) return false;
  }
  return true;
}

// T + V less the Jacobi integral, q' . dL/dq' - L. It is zero where T is of the second degree.
static qd_expr energy_beyond_jacobi(const qd_equations *equations, const qd_model *applied) {
  qd_graph *g = applied->graph;
  if (is_written_as_lagrangian(applied) || is_of_undriven_bodies(applied)) return QD_ZERO;
  qd_expr kinetic = qd_terms_sum(applied, QD_TERM_KINETIC);
  qd_set_zero(g, &kinetic, 1, QD_SHIFTS);
  qd_expr excess = qd_sub(g, qd_add(g, kinetic, kinetic), twice_kinetic(equations));
  // Sampling could miss a pulse or a kink, so those are kept untested.
  return !qd_has(g, excess, DRIVERS | QD_HAS_KINK) && qd_probe_is_zero(equations->probe, excess) ? QD_ZERO
                                                                                                 : excess;
}

// The Jacobi integral changes at the rate Q . q' - dL/dt - growth q' . dL/dq'.
qd_expr qd_supply_rate(const qd_equations *equations, const qd_model *applied) {
  qd_graph *g = applied->graph;
  qd_arena *scratch = qd_arena_child(applied->arena);
  qd_expr supply = qd_time_derivative(g, energy_beyond_jacobi(equations, applied));
  supply = qd_sub(g, supply, explicit_rate(g, scratch, qd_lagrangian(applied)));
  if (equations->growth != QD_ZERO)
    supply = qd_sub(g, supply, qd_mul(g, equations->growth, twice_kinetic(equations)));
  actions list = list_actions(applied, scratch);
  const qd_expr *rates = own_rates(g, scratch, &list, true);
  for (int i = 0; i < list.count; i++) supply = qd_add(g, supply, qd_mul(g, list.at[i].value, rates[i]));
  qd_arena_free(scratch);
  return supply;
}
