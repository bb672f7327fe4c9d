// Removing velocities from results, by first integrals and their values at the start.
#include "studies/derive/derivation.h"

#include "core/expr/derivative.h"

#include <string.h>

static void check_start(qd_derivation *d, const qd_replacements *start) {
  for (int i = 0; i < d->model->rows.count; i++) {
    const qd_row *row = &d->model->rows.at[i];
    for (int k = row->position == QD_NONE; k < 2 && d->is_held[i]; k++) {
      qd_expr miss =
          qd_replaced(d, &d->known[QD_OF_PARAMS_ALONE], qd_replaced(d, start, k ? row->rate : row->position));
      if (qd_is_zero_at_values(d, miss)) continue;
      qd_error(d->messages, d->model->parts.at[row->part].span,
               "the start %s do not keep to %s, so the integrals have no start value in symbols",
               k ? "velocities" : "positions", d->model->parts.at[row->part].label);
      qd_refuse(d, QDOT_BAD_MODEL, "write start values that do");
    }
  }
}

// A coordinate without inertia goes at once to where its forces balance, whatever its start value.
static void check_inertia(qd_derivation *d) {
  for (int j = 0; j < d->n; j++) {
    bool is_free = qd_is_zero(d, d->equations->momentum[j]);
    for (int i = 0; i < d->model->rows.count && is_free; i++)
      is_free = !d->is_held[i] || !qd_holds(d, d->model->rows.at[i].rate, qd_var(d->graph, QD_VELOCITY, j));
    if (!is_free) continue;
    qd_error(d->messages, d->model->coords.at[j].position.span,
             "`%s` has no inertia, so its start value is not known in symbols", qd_coord_name(d, j));
    qd_refuse(d, QDOT_BAD_MODEL, NULL);
  }
}

// A start value that is only a guess gives way to a closed contact or a stuck slip.
static qd_replacements start_values(qd_derivation *d) {
  qd_replacements start = {0}, following = {0};
  qd_replace(d, &start, qd_var(d->graph, QD_TIME, 0), QD_ZERO);
  for (int i = 0; i < 2 * d->n + d->model->states.count; i++) {
    const qd_input *input = qd_model_input(d->model, d->model->params.count + i);
    qd_expr variable = i < 2 * d->n ? qd_var(d->graph, QD_COORD + i / d->n, i % d->n)
                                    : qd_var(d->graph, QD_STATE, i - 2 * d->n);
    qd_expr known = qd_replaced(d, &d->known[QD_LASTING], variable);
    if (input->guess && known != variable)
      qd_replace(d, &following, variable, known);
    else
      qd_replace(d, &start, variable, input->value);
  }
  for (int i = 0; i < following.from.count; i++)
    qd_replace(d, &start, following.from.at[i], qd_replaced(d, &start, following.to.at[i]));
  check_start(d, &start);
  check_inertia(d);
  return start;
}

// The integral less its start value.
static qd_expr change_of(qd_derivation *d, qd_expr integral, const qd_replacements *start) {
  integral = qd_replaced(d, &d->known[QD_LASTING], integral);
  qd_expr change = qd_sub(d->graph, qd_replaced(d, &d->assumed, integral),
                          qd_replaced(d, &d->known[QD_OF_PARAMS_ALONE], qd_replaced(d, start, integral)));
  return qd_tidied(d, qd_replaced(d, &d->by_momenta, change));
}

static int coordinate_of(qd_derivation *d, const char *name) {
  for (int j = 0; j < d->n; j++)
    if (strcmp(name, qd_format(d->arena, "%s.momentum", qd_coord_name(d, j))) == 0) return j;
  qd_error(d->messages, QD_NOWHERE, "`%s` names no integral", name);
  qd_refuse(d, QDOT_BAD_ARGUMENT, "give `energy`, or COORD.momentum for a cyclic coordinate");
}

static void use_momentum(qd_derivation *d, const char *name, const qd_momentum_law *laws,
                         const qd_replacements *start) {
  int j = coordinate_of(d, name);
  if (!laws[j].is_conserved || qd_model_n_written_events(d->model) > 0 || qd_attitude_of(d->model, j)) {
    qd_error(d->messages, QD_NOWHERE, "%s is no integral of the motion: %s", name,
             laws[j].is_conserved   ? "an event may change it"
             : laws[j].is_ignorable ? "a force acts on that coordinate"
                                    : "the Lagrangian depends on that coordinate");
    qd_refuse(d, QDOT_BAD_MODEL, NULL);
  }
  qd_expr change = change_of(d, laws[j].momentum, start);
  for (int k = 0; k < d->n; k++) { // its own velocity, unless that is gone already
    qd_expr velocity = qd_var(d->graph, QD_VELOCITY, (j + k) % d->n);
    qd_expr slope = qd_tidied(d, qd_partial(d->graph, change, velocity));
    if (slope == QD_ZERO || qd_holds(d, slope, velocity)) continue;
    qd_replace(d, &d->by_momenta, velocity, qd_linear_root(d, change, velocity, slope));
    return;
  }
  if (change == QD_ZERO) return;
  qd_error(d->messages, QD_NOWHERE, "%s is linear in no velocity, so it cannot remove one", name);
  qd_refuse(d, QDOT_NO_SOLUTION, NULL);
}

// A constraint with constant coefficients, such as rolling, removes a velocity as a momentum does. Returns
// the coordinates that it removes too.
static qd_replacements use_constraints(qd_derivation *d) {
  qd_replacements coordinates = {0};
  for (int i = 0; i < d->model->rows.count; i++) {
    const qd_row *row = &d->model->rows.at[i];
    if (row->kind != QD_ROW_CONSTRAINT) continue;
    qd_expr rate = qd_replaced(d, &d->by_momenta, qd_replaced(d, &d->known[QD_LASTING], row->rate));
    qd_entry slope = qd_linear_variable(d, rate, QD_VELOCITY);
    if (slope.index < 0 || qd_has(d->graph, slope.value, QD_VARYING)) continue;
    qd_expr velocity = qd_var(d->graph, QD_VELOCITY, slope.index),
            coord = qd_var(d->graph, QD_COORD, slope.index);
    qd_replace(d, &d->by_momenta, velocity, qd_linear_root(d, rate, velocity, slope.value));
    if (row->position == QD_NONE) continue;
    qd_expr position = qd_replaced(d, &coordinates, qd_replaced(d, &d->known[QD_LASTING], row->position));
    if (qd_tidied(d, qd_partial(d->graph, position, coord)) == slope.value)
      qd_replace(d, &coordinates, coord, qd_linear_root(d, position, coord, slope.value));
  }
  return coordinates;
}

void qd_prepare_integrals(qd_derivation *d) {
  if (d->asked.n_integrals == 0) return;
  qd_replacements start = start_values(d);
  const qd_momentum_law *laws = qd_momentum_laws(d);
  qd_replacements tied = use_constraints(d);
  bool uses_energy = false;
  for (int i = 0; i < d->asked.n_integrals; i++) {
    if (strcmp(d->asked.integrals[i], "energy") == 0)
      uses_energy = true;
    else
      use_momentum(d, d->asked.integrals[i], laws, &start);
  }
  if (!uses_energy) return;
  qd_energy_law law = qd_energy_law_of(d);
  if (law.jumps || law.integral == QD_NONE) {
    qd_error(d->messages, QD_NOWHERE, "the energy is no integral of the motion: %s",
             law.jumps ? "impacts, events or jumps may change it"
                       : "work is done that does not depend on the position alone");
    qd_refuse(d, QDOT_BAD_MODEL,
              d->model->contacts.count > 0
                  ? "assume of each contact that it is .closed or is not, and .stuck if it rolls"
              : d->model->frictions.count > 0
                  ? "for dry friction, assume a sign for its slip, or that it is .stuck"
                  : NULL);
  }
  d->energy_change = change_of(d, law.integral, &start);
  if (!qd_finds_by_integrals(d))
    d->energy_change = qd_replaced(d, &d->assumed, qd_replaced(d, &tied, d->energy_change));
}

// a v^2/2 + b v + c = 0 gives v = sign(v + b/a) sqrt(b^2/a^2 - 2 c/a) - b/a. The sign goes when v is squared.
static qd_expr by_energy(qd_derivation *d, qd_expr velocity) {
  qd_graph *g = d->graph;
  qd_expr slope = qd_partial(g, d->energy_change, velocity), a = qd_tidied(d, qd_partial(g, slope, velocity));
  if (a == QD_ZERO || qd_holds(d, a, velocity)) {
    qd_error(d->messages, QD_NOWHERE, "the energy is not quadratic in %s, so it cannot remove that",
             qd_name_of(d->names, velocity)->model);
    qd_refuse(d, QDOT_NO_SOLUTION, NULL);
  }
  qd_expr middle = qd_linear_root(d, slope, velocity, a);
  qd_expr rest = qd_linear_root(d, d->energy_change, velocity, a);
  qd_expr square = qd_tidied(d, qd_add(g, qd_mul(g, middle, middle), qd_mul(g, qd_int(g, 2), rest)));
  qd_expr sign = qd_unary(g, QD_OP_SIGN, qd_sub(g, velocity, middle));
  return qd_add(g, middle, qd_mul(g, sign, qd_unary(g, QD_OP_SQRT, square)));
}

qd_expr qd_using_integrals(qd_derivation *d, qd_expr e) {
  e = qd_tidied(d, qd_replaced(d, &d->by_momenta, qd_replaced(d, &d->assumed, e)));
  for (int j = 0; j < d->n && d->energy_change != QD_NONE; j++) {
    qd_expr velocity = qd_var(d->graph, QD_VELOCITY, j);
    if (!qd_holds(d, e, velocity) || !qd_holds(d, d->energy_change, velocity)) continue;
    qd_substitute(d->graph, &e, 1, &velocity, (qd_expr[]){by_energy(d, velocity)}, 1);
    break;
  }
  // What a cord keeps from the start is known in symbols too.
  for (int k = 0; k < d->model->states.count && d->asked.n_integrals > 0; k++) {
    const qd_state *state = &d->model->states.at[k];
    if (state->assembled != QD_NONE)
      qd_substitute(d->graph, &e, 1, (qd_expr[]){qd_var(d->graph, QD_STATE, k)}, &state->start.value, 1);
  }
  return e;
}
