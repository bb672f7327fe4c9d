// Gathering the expressions that a run needs, and no others.
#include "compiler/dynamics/system.h"

#include "compiler/mechanics/identity.h"
#include "core/base/text.h"
#include "core/expr/derivative.h"
#include "language/model/balls.h"

#include <math.h>

typedef struct {
  qd_system *system;
  qd_slots slots;
  qd_exprs constants; // which need no rewriting
} gathering;

qd_expr *qd_system_copy(const qd_system *system, const qd_expr *from, int count) {
  qd_expr *copy = QD_NEW(system->arena, qd_expr, count);
  for (int i = 0; i < count; i++) copy[i] = from[i];
  return copy;
}

qd_expr *qd_system_variables(const qd_system *system, qd_kind kind, int first, int count) {
  qd_expr *variables = QD_NEW(system->arena, qd_expr, count);
  for (int i = 0; i < count; i++) variables[i] = qd_var(system->g, kind, first + i);
  return variables;
}

void qd_system_write_out_pairs(qd_system *s) {
  qd_expr unknown = qd_real(s->g, NAN);
  qd_write_out_pairs(s->equations->model);
  for (int k = 0; k < s->n_rows; k++) {
    const qd_row *row = &s->model->rows.at[k];
    if (s->rate[k] != unknown) continue;
    s->position[k] = row->position == QD_NONE ? QD_ZERO : row->position;
    s->rate[k] = row->rate;
  }
  qd_set_zero(s->g, s->rate, s->n_rows, QD_SHIFTS);
}

qd_expr *qd_system_residuals(qd_system *s) {
  qd_system_write_out_pairs(s);
  qd_expr *residuals = qd_system_copy(s, s->residual, s->n), *pushes = QD_NEW(s->arena, qd_expr, s->n);
  qd_exprs rates = {0}, forces = {0};
  for (int k = 0; k < s->n_rows && s->equations->lacks_shapes; k++) {
    if (!s->model->rows.at[k].pair) continue;
    QD_PUSH(s->arena, rates, s->rate[k]);
    QD_PUSH(s->arena, forces, qd_var(s->g, QD_FORCE, k));
  }
  if (rates.count == 0) return residuals;
  qd_reverse(s->g, rates.at, forces.at, rates.count, QD_VELOCITY, s->n, pushes);
  for (int j = 0; j < s->n; j++) residuals[j] = qd_sub(s->g, residuals[j], pushes[j]);
  return residuals;
}

static qd_expr known_rate(void *context, qd_expr old, const qd_expr arg[3]) {
  const qd_system *s = context;
  qd_node variable = qd_node_of(s->g, arg[0]);
  if (qd_node_of(s->g, old).op != QD_OP_RATE || variable.op != QD_OP_VAR) return QD_NONE;
  if (variable.kind == QD_STATE) return s->other_rates[variable.index];
  return variable.kind == QD_INTEGRAL ? s->other_rates[s->model->states.count + variable.index] : QD_NONE;
}

qd_expr qd_system_rate(qd_system *s, qd_expr e) {
  e = qd_time_derivative(s->g, e);
  if (qd_has(s->g, e, QD_HAS_RATE)) qd_rewrite(s->g, &e, 1, QD_HAS_RATE, known_rate, s);
  return e;
}

static void keep(gathering *in, qd_expr *place, qd_expr value, const char *label, qd_span span) {
  *place = value;
  QD_PUSH(in->system->arena, in->slots, (qd_slot){place, label, span});
}

static void keep_for_part(gathering *in, qd_expr *place, qd_expr value, int part) {
  const qd_part *owner = &in->system->model->parts.at[part];
  *place = value;
  if (qd_has(in->system->g, value, ~QD_BIT(QD_PARAM)))
    keep(in, place, value, owner->label, owner->span);
  else if (qd_has(in->system->g, value, QD_BIT(QD_PARAM)))
    QD_PUSH(in->system->arena, in->constants, value);
}

// Terms and forces are in the residuals already. They come first so that their kinks get their names.
static void name_kinks(gathering *in) {
  qd_system *s = in->system;
  for (int i = 0; i < s->model->terms.count; i++) {
    const qd_term *term = &s->model->terms.at[i];
    if (qd_has(s->g, term->value, QD_HAS_KINK))
      keep_for_part(in, QD_NEW(s->arena, qd_expr, 1), term->value, term->part);
  }
  for (int i = 0; i < s->model->forces.count; i++) {
    const qd_force *force = &s->model->forces.at[i];
    for (int k = 0; k < force->value.size; k++)
      if (qd_has(s->g, force->value.at[k], QD_HAS_KINK))
        keep_for_part(in, QD_NEW(s->arena, qd_expr, 1), force->value.at[k], force->part);
  }
}

// Whether each load changes with the variables of a kind. Its derivative is tested, since other terms could
// swamp the change in its value.
static void find_dependence(qd_system *s, qd_probe *probe, qd_exprs loads, qd_kind kind, int n,
                            bool *depends) {
  const qd_expr *variables = qd_system_variables(s, kind, 0, n);
  qd_expr *change = QD_NEW(s->arena, qd_expr, loads.count);
  bool *is_zero = QD_NEW(s->arena, bool, loads.count);
  qd_forward(s->g, loads.at, loads.count, variables, variables, n, change);
  qd_probe_zero(probe, change, loads.count, is_zero);
  for (int i = 0; i < loads.count; i++) depends[i] |= !is_zero[i];
}

static bool may_be_coupled(const qd_system *s, int friction) {
  return s->model->frictions.at[friction].contact < 0 &&
         qd_has(s->g, s->model->frictions.at[friction].load, QD_SOLVED_FOR);
}

// A worked-out load contains the accelerations even where, as on a straight guide, they cancel.
static void find_coupled_loads(qd_system *s) {
  qd_exprs loads = {0};
  for (int i = 0; i < s->model->frictions.count; i++)
    for (int way = 0; way < QD_N_WAYS && may_be_coupled(s, i); way++)
      QD_PUSH(s->arena, loads, s->frictions[i].limits.load[way]);
  if (loads.count == 0) return;
  bool *depends = QD_NEW(s->arena, bool, loads.count);
  qd_probe *probe = qd_probe_create(s->arena, s->model);
  find_dependence(s, probe, loads, QD_ACCEL, s->n, depends);
  find_dependence(s, probe, loads, QD_FORCE, s->n_rows, depends);
  qd_set_zero(s->g, loads.at, loads.count, QD_SOLVED_FOR);
  for (int i = 0, at = 0; i < s->model->frictions.count; i++) {
    qd_friction_terms *terms = &s->frictions[i];
    if (!may_be_coupled(s, i)) continue;
    for (int way = 0; way < QD_N_WAYS; way++)
      if (depends[at] || depends[at + 1])
        terms->loads[way] = terms->limits.load[way];
      else
        terms->limits.load[way] = loads.at[at + way];
    at += QD_N_WAYS;
  }
}

static void gather_frictions(gathering *in) {
  qd_system *s = in->system;
  s->frictions = QD_NEW(s->arena, qd_friction_terms, s->model->frictions.count);
  for (int i = 0; i < s->model->frictions.count; i++)
    s->frictions[i].limits = qd_friction_limits_of(s->equations, i);
  find_coupled_loads(s);
  for (int i = 0; i < s->model->frictions.count; i++) {
    const qd_friction *friction = &s->model->frictions.at[i];
    qd_friction_limits *limits = &s->frictions[i].limits;
    for (int way = 0; way < QD_N_WAYS; way++) {
      keep_for_part(in, &limits->mu[way], limits->mu[way], friction->part);
      keep_for_part(in, &limits->mu_s[way], limits->mu_s[way], friction->part);
      if (friction->contact < 0)
        keep_for_part(in, &limits->load[way], qd_abs(s->g, limits->load[way]), friction->part);
    }
  }
}

static void gather_rows(gathering *in) {
  qd_system *s = in->system;
  s->position = QD_NEW(s->arena, qd_expr, s->n_rows);
  s->rate = QD_NEW(s->arena, qd_expr, s->n_rows);
  for (int k = 0; k < s->n_rows; k++) {
    const qd_row *row = &s->model->rows.at[k];
    keep_for_part(in, &s->position[k], row->position == QD_NONE ? QD_ZERO : row->position, row->part);
    keep_for_part(in, &s->rate[k], row->rate, row->part);
  }
  s->radii = QD_NEW(s->arena, qd_expr, s->model->balls.count);
  for (int i = 0; i < s->model->balls.count; i++)
    keep_for_part(in, &s->radii[i], s->model->balls.at[i].radius, s->model->balls.at[i].part);
  s->restitutions = QD_NEW(s->arena, qd_expr, s->model->contacts.count);
  for (int i = 0; i < s->model->contacts.count; i++)
    keep_for_part(in, &s->restitutions[i], s->model->contacts.at[i].restitution,
                  s->model->contacts.at[i].part);
}

static void gather_events(gathering *in) {
  qd_system *s = in->system;
  int n_events = s->model->events.count;
  s->conditions =
      (qd_exprs){QD_NEW(s->arena, qd_expr, n_events + 1), n_events + (s->model->until != QD_NONE), 0};
  for (int i = 0; i < n_events; i++) {
    const qd_event *event = &s->model->events.at[i];
    keep_for_part(in, &s->conditions.at[i], event->when != QD_NONE ? event->when : event->period,
                  event->part);
  }
  if (s->model->until != QD_NONE)
    keep(in, &s->conditions.at[n_events], s->model->until, "the condition to stop at", QD_NOWHERE);
}

static void gather_checks(gathering *in) {
  qd_system *s = in->system;
  const qd_model *model = s->model;
  s->limits = QD_NEW(s->arena, qd_expr, model->limits.count);
  for (int i = 0; i < model->limits.count; i++) {
    const qd_limit *limit = &model->limits.at[i];
    keep(in, &s->limits[i], qd_sub(s->g, limit->value, limit->bound), "a limit", limit->span);
  }
  s->heat = QD_NEW(s->arena, qd_expr, model->terms.count);
  for (int i = 0; i < model->terms.count; i++) {
    qd_expr heat = s->equations->term_heat[i];
    if (heat == QD_NONE || heat == QD_ZERO) continue;
    keep_for_part(in, &s->heat[s->program->heat_terms.count], heat, model->terms.at[i].part);
    QD_PUSH(s->arena, s->program->heat_terms, i);
  }
}

static void gather_motion(gathering *in) {
  qd_system *s = in->system;
  const qd_model *model = s->model;
  s->other_rates = QD_NEW(s->arena, qd_expr, model->states.count + model->integrals.count);
  for (int i = 0; i < model->states.count; i++) {
    const qd_state *state = &model->states.at[i];
    keep(in, &s->other_rates[i], state->rate, qd_format(s->arena, "the rate of %s", state->start.name),
         state->start.span);
  }
  s->momentum = QD_NEW(s->arena, qd_expr, s->n);
  s->residual = QD_NEW(s->arena, qd_expr, s->n);
  for (int j = 0; j < s->n; j++) {
    const qd_input *coordinate = &model->coords.at[j].position;
    keep(in, &s->residual[j], s->equations->residual[j], coordinate->name, coordinate->span);
    keep(in, &s->momentum[j], s->equations->momentum[j], coordinate->name, coordinate->span);
  }
  keep(in, &s->lagrangian, s->equations->lagrangian, "the Lagrangian", QD_NOWHERE);
  keep(in, &s->energy, s->equations->energy, "the energy", QD_NOWHERE);
}

// A gap may jump and a slip may turn a corner: the contact then opens or is struck.
static bool *find_contact_rows(const qd_system *s) {
  bool *is_of_contact = QD_NEW(s->arena, bool, s->model->smooth.count > 0 ? s->g->nodes.count : 0);
  for (int k = 0; k < s->n_rows && s->model->smooth.count > 0; k++) {
    const qd_row *row = &s->model->rows.at[k];
    if (s->model->parts.at[row->part].kind == QD_PART_CONTACT)
      is_of_contact[row->position] = is_of_contact[row->rate] = true;
  }
  return is_of_contact;
}

// What has a kink and is differentiated: the model's list and the momenta.
static void gather_continuous(gathering *in) {
  qd_system *s = in->system;
  qdot_program *program = s->program;
  const bool *is_of_contact = find_contact_rows(s);
  for (int i = 0; i < s->model->smooth.count; i++)
    if (!is_of_contact[s->model->smooth.at[i].value])
      QD_PUSH(s->arena, program->continuous,
              (qd_continuous){s->model->smooth.at[i].value, "this expression", s->model->smooth.at[i].span});
  for (int j = 0; j < s->n; j++)
    if (qd_has(s->g, s->momentum[j], QD_HAS_KINK))
      QD_PUSH(s->arena, program->continuous,
              (qd_continuous){s->momentum[j], "this coordinate's momentum",
                              s->model->coords.at[j].position.span});
  for (int i = 0; i < program->continuous.count; i++) {
    qd_continuous *item = &program->continuous.at[i];
    keep(in, &item->value, item->value, item->label, item->span);
  }
}

static qd_expr *values_of(const gathering *in, int first) {
  qd_expr *values = QD_NEW(in->system->arena, qd_expr, in->slots.count - first);
  for (int i = first; i < in->slots.count; i++) values[i - first] = *in->slots.at[i].expr;
  return values;
}

// Finds the integrals and extremes under the slots from `first` on, and adds slots for them.
static void gather_records(gathering *in, int first, qd_expr *integral_of, qd_expr *extreme_of) {
  qd_system *s = in->system;
  qdot_program *program = s->program;
  qd_exprs walk = qd_walk(s->g, s->arena, values_of(in, first), in->slots.count - first,
                          QD_BIT(QD_INTEGRAL) | QD_BIT(QD_EXTREME));
  for (int at = 0; at < walk.count; at++) {
    qd_node node = qd_node_of(s->g, walk.at[at]);
    int i = (int)node.index;
    if (node.op != QD_OP_VAR) continue;
    if (node.kind == QD_INTEGRAL && integral_of[i] == QD_NONE) {
      integral_of[i] = qd_var(s->g, QD_INTEGRAL, program->integrals.count);
      keep(in, &s->other_rates[s->model->states.count + program->integrals.count],
           s->model->integrals.at[i].rate, "an integral", QD_NOWHERE);
      QD_PUSH(s->arena, program->integrals, i);
    } else if (node.kind == QD_EXTREME && extreme_of[i] == QD_NONE) {
      const qd_extreme *extreme = &s->model->extremes.at[i];
      extreme_of[i] = qd_var(s->g, QD_EXTREME, program->extremes.count);
      keep(in, &s->extremes[program->extremes.count],
           extreme->highest ? extreme->value : qd_neg(s->g, extreme->value), "an extreme", QD_NOWHERE);
      QD_PUSH(s->arena, program->extremes, i);
    }
  }
}

typedef struct {
  const qd_system *system;
  const qd_expr *integral_of, *extreme_of;
} renumbering;

// The frame holds each record up to the last step; within a step, the value itself may be past it.
static qd_expr renumber(void *context, qd_expr old, const qd_expr arg[3]) {
  (void)arg;
  const renumbering *r = context;
  qd_graph *g = r->system->g;
  qd_node node = qd_node_of(g, old);
  if (node.op != QD_OP_VAR) return QD_NONE;
  if (node.kind == QD_INTEGRAL) return r->integral_of[node.index];
  const qd_extreme *extreme = &r->system->model->extremes.at[node.index];
  qd_expr value = extreme->highest ? extreme->value : qd_neg(g, extreme->value);
  qd_rewrite(g, &value, 1, QD_BIT(QD_INTEGRAL) | QD_BIT(QD_EXTREME), renumber, context);
  qd_expr record = qd_binary(g, QD_OP_MAX, r->extreme_of[node.index], value);
  return extreme->highest ? record : qd_neg(g, record);
}

// These are only read at an instant, so a step need not end where they have a kink.
static void gather_readings(gathering *in) {
  qd_system *s = in->system;
  const qd_model *model = s->model;
  int n_assignments = 0;
  for (int i = 0; i < model->events.count; i++) n_assignments += model->events.at[i].assignments.count;
  s->assignments.at = QD_NEW(s->arena, qd_expr, n_assignments);
  for (const qd_event *event = model->events.at; event != model->events.at + model->events.count; event++)
    for (int k = 0; k < event->assignments.count; k++)
      keep_for_part(in, &s->assignments.at[s->assignments.count++], event->assignments.at[k].value,
                    event->part);
  s->columns = QD_NEW(s->arena, qd_expr, model->columns.count);
  for (int i = 0; i < model->columns.count; i++)
    keep(in, &s->columns[i], model->columns.at[i].value, model->columns.at[i].name,
         model->columns.at[i].span);
}

// Adds the readings' slots last, and returns the number before them.
static int gather_rest(gathering *in) {
  qd_system *s = in->system;
  const qd_model *model = s->model;
  int n_before = in->slots.count;
  gather_readings(in);
  int n_readings = in->slots.count - n_before;

  s->extremes = QD_NEW(s->arena, qd_expr, model->extremes.count);
  qd_expr *integral_of = QD_NEW(s->arena, qd_expr, model->integrals.count);
  qd_expr *extreme_of = QD_NEW(s->arena, qd_expr, model->extremes.count);
  for (int first = 0, last; first < in->slots.count; first = last) {
    last = in->slots.count;
    gather_records(in, first, integral_of, extreme_of);
  }
  qd_expr *values = values_of(in, 0);
  renumbering numbers = {s, integral_of, extreme_of};
  qd_rewrite(s->g, values, in->slots.count, QD_BIT(QD_INTEGRAL) | QD_BIT(QD_EXTREME), renumber, &numbers);
  for (int i = 0; i < model->frictions.count; i++)
    if (qd_has(s->g, s->frictions[i].loads[0], QD_SOLVED_FOR))
      qd_rewrite(s->g, s->frictions[i].loads, QD_N_WAYS, QD_BIT(QD_INTEGRAL) | QD_BIT(QD_EXTREME), renumber,
                 &numbers);
  qd_slots ordered = {0};
  for (int pass = 0; pass < 2; pass++)
    for (int i = 0; i < in->slots.count; i++) {
      *in->slots.at[i].expr = values[i];
      if ((i >= n_before && i < n_before + n_readings) == pass) QD_PUSH(s->arena, ordered, in->slots.at[i]);
    }
  in->slots = ordered;
  return ordered.count - n_readings;
}

static bool is_computable(const gathering *in, qdot_messages *messages) {
  const qd_system *s = in->system;
  qd_exprs all = in->constants;
  for (int i = 0; i < in->slots.count; i++) QD_PUSH(s->arena, all, *in->slots.at[i].expr);
  bool ok = qd_model_require_values(s->model, all.at, all.count, messages);
  for (int i = 0; i < in->slots.count; i++) {
    const qd_slot *slot = &in->slots.at[i];
    bool is_column = slot->expr >= s->columns && slot->expr < s->columns + s->model->columns.count;
    if (!is_column && qd_has(s->g, *slot->expr, QD_BIT(QD_MODAL))) {
      qd_error(messages, s->model->modal.at[0].span, "`lyapunov()` can only be read, and not be part of %s",
               slot->label);
      return false;
    }
    if (!qd_has(s->g, *slot->expr, QD_HAS_RATE)) continue;
    qd_error(messages, slot->span,
             "%s needs the rate of an acceleration or of a constraint's force, which is not known",
             slot->label);
    return false;
  }
  return ok;
}

bool qd_system_gather(qd_system *system, qdot_messages *messages) {
  gathering in = {.system = system};
  name_kinks(&in);
  gather_rows(&in);
  gather_frictions(&in);
  gather_events(&in);
  gather_motion(&in);
  gather_continuous(&in);
  gather_checks(&in);
  int n_guarded = gather_rest(&in);
  if (!is_computable(&in, messages)) return false;
  qd_switches_lower(system, in.slots, n_guarded);
  return true;
}
