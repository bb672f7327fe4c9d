// From equations to kernels.
#include "compiler/dynamics/system.h"

#include "compiler/mechanics/ledger.h"
#include "core/expr/derivative.h"
#include "language/model/balls.h"

enum { FEW_CONTACTS = 16 };

void qd_system_output(qd_system *system, qd_kernel_id id, int offset, const qd_expr *values, int count) {
  for (int i = 0; i < count; i++)
    QD_PUSH(system->arena, system->program->outputs[id], (qd_output){values[i], {QD_OUT, offset + i}});
}

int qd_system_constant(qd_system *system, qd_expr value) {
  qdot_program *program = system->program;
  QD_PUSH(system->arena, program->outputs[QD_K_CONSTANTS],
          (qd_output){value, {QD_FRAME, program->frame_end}});
  return program->frame_end++;
}

static void place_variables(qdot_program *program) {
  int n_rows = program->n_rows, held = 2 * program->switches.count;
  program->first_integral = 2 * program->n + program->model->states.count;
  program->n_y = program->first_integral + program->integrals.count;
  program->modes =
      (qd_modes_at){0, held, held + n_rows, held + 2 * n_rows, held + 3 * n_rows, held + 4 * n_rows};
  qd_locals_at *at = &program->locals;
  at->accel_size = at->is_finite + 1;
  at->force_size = at->accel_size + program->n;
  at->direction = at->force_size + n_rows;
  at->push = at->direction + 1 + program->n_y;
  at->end = at->push + program->n;
}

static void lay_out(qdot_program *program) {
  const qd_model *model = program->model;
  place_variables(program);
  const int in_frame[QD_N_KINDS] = {
      [QD_TIME] = 1,
      [QD_PARAM] = model->params.count,
      [QD_ACCEL] = program->n,
      [QD_FORCE] = program->n_rows,
      [QD_EXTREME] = program->extremes.count,
      [QD_STUCK] = model->frictions.count,
      [QD_CLOSED] = model->contacts.count,
      [QD_IMPACTS] = model->contacts.count,
      [QD_FIRED] = model->events.count,
      [QD_START] = 1,
      [QD_MODAL] = model->modal.count,
      [QD_MODE] = program->modes.end,
  };
  for (int kind = 0; kind < QD_LOCAL; kind++) {
    program->layout.of[kind] = (qd_place){QD_FRAME, program->frame_size};
    program->frame_size += in_frame[kind];
  }
  program->trusted = program->frame_size++;
  program->layout.of[QD_LOCAL] = (qd_place){QD_FRAME, program->frame_size};
  program->frame_end = program->frame_size + program->locals.end;
  program->layout.of[QD_COORD] = (qd_place){QD_IN, 0};
  program->layout.of[QD_VELOCITY] = (qd_place){QD_IN, program->n};
  program->layout.of[QD_STATE] = (qd_place){QD_IN, 2 * program->n};
  program->layout.of[QD_INTEGRAL] = (qd_place){QD_IN, program->first_integral};
}

// A run adds the work of the contacts that are closed, so that those that are open cost nothing.
static void leave_contacts_out_of_ledger(qd_system *s) {
  qd_exprs forces = {0}, zeros = {0};
  for (int k = 0; k < s->n_rows; k++) {
    if (s->model->parts.at[s->model->rows.at[k].part].kind != QD_PART_CONTACT ||
        qd_row_is_deferred(s->model, k))
      continue;
    QD_PUSH(s->arena, forces, qd_var(s->g, QD_FORCE, k));
    QD_PUSH(s->arena, zeros, QD_ZERO);
  }
  int count = s->program->integrals.count;
  qd_expr *rates = s->other_rates + s->model->states.count, *without = qd_system_copy(s, rates, count);
  qd_substitute(s->g, without, count, forces.at, zeros.at, forces.count);
  for (int i = 0; i < count; i++)
    if (s->model->integrals.at[s->program->integrals.at[i]].kind != QD_INTEGRAL_PLAIN) rates[i] = without[i];
}

static void form_continuous(qd_system *s) {
  int count = s->program->continuous.count + 1;
  qd_expr *values = QD_NEW(s->arena, qd_expr, 2 * count);
  values[0] = s->energy;
  for (int i = 1; i < count; i++) values[i] = s->program->continuous.at[i - 1].value;
  bool may_jump = count > 1 || qd_has(s->g, s->energy, QD_BIT(QD_MODE) | QD_HAS_KINK);
  if (may_jump) qd_term_size(s->g, values, count, values + count);
  s->program->may_jump = may_jump;
  qd_system_output(s, QD_K_CONTINUOUS, 0, values, may_jump ? 2 * count : 1);
}

static void form_other_kernels(qd_system *s) {
  qdot_program *program = s->program;
  qd_system_output(s, QD_K_OTHER_RATES, 2 * s->n, s->other_rates, program->n_y - 2 * s->n);
  qd_system_output(s, QD_K_CONDITIONS, 0, s->conditions.at, s->conditions.count);
  qd_system_output(s, QD_K_ASSIGNMENTS, 0, s->assignments.at, s->assignments.count);
  qd_system_output(s, QD_K_HEAT, 0, s->heat, program->heat_terms.count);
  qd_system_output(s, QD_K_COLUMNS, 0, s->columns, s->model->columns.count);
  if (s->model->skip != QD_NONE) qd_system_output(s, QD_K_SKIP, 0, &s->model->skip, 1);
  form_continuous(s);
  program->columns = QD_NEW(s->arena, qdot_column, s->model->columns.count);
  for (int i = 0; i < s->model->columns.count; i++) {
    const qd_column *column = &s->model->columns.at[i];
    program->columns[i] = (qdot_column){column->name, column->unit, column->expression};
    program->columns_need_forces |= qd_has(s->g, s->columns[i], QD_BIT(QD_ACCEL) | QD_BIT(QD_FORCE));
  }
}

static const qd_kernel *compile(const qdot_program *program, qd_kernel_id id, int width,
                                const qd_kernel **in_lanes) {
  if (program->outputs[id].count == 0) return NULL;
  qd_kernel_spec spec = {
      .layout = &program->layout,
      .outputs = program->outputs[id].at,
      .n_outputs = program->outputs[id].count,
      .fixed = QD_BIT(QD_PARAM),
      .slow = QD_BIT(QD_MODE) | QD_BIT(QD_STUCK) | QD_BIT(QD_CLOSED) | QD_BIT(QD_IMPACTS) | QD_BIT(QD_FIRED),
      .interpret = program->interpret || id == QD_K_CONSTANTS,
      .lanes = width > 1,
      .wide = width == QD_WIDE_LANES,
      .exact = id == QD_K_COLUMNS || id == QD_K_ASSIGNMENTS || id == QD_K_CONSTANTS,
  };
  if (program->replays && width == 1 && (id == QD_K_SIZES || id == QD_K_CONTINUOUS))
    return qd_kernel_replay(program->model->arena, program->model->graph, &spec,
                            id == QD_K_SIZES ? program->n : 0);
  return qd_kernel_compile_both(program->model->arena, program->model->graph, &spec, in_lanes);
}

const qd_kernel *qd_program_lanes(const qdot_program *program, qd_kernel_id id) {
  return compile(program, id, qd_kernel_most_lanes(), NULL);
}

static void form_free_motion(qd_system *s) {
  qdot_program *program = s->program;
  s->unloaded = qd_system_copy(s, s->residual, s->n);
  qd_set_zero(s->g, s->unloaded, s->n, QD_BIT(QD_FORCE));
  s->f = qd_system_copy(s, s->unloaded, s->n);
  qd_set_zero(s->g, s->f, s->n, QD_BIT(QD_ACCEL));
  qd_uses forces = 0;
  for (int j = 0; j < s->n; j++) {
    s->f[j] = qd_neg(s->g, s->f[j]);
    forces |= qd_node_of(s->g, s->unloaded[j]).uses;
  }
  program->has_fixed_forces = !(forces & QD_IN_STATE);

  qd_uses motion = forces;
  for (int k = 0; k < s->n_rows; k++)
    motion |= qd_node_of(s->g, s->rate[k]).uses | qd_node_of(s->g, s->position[k]).uses;
  for (int i = 0; i < s->model->frictions.count; i++)
    for (int way = 0; way < QD_N_WAYS; way++) {
      const qd_friction_limits *own = &s->frictions[i].limits;
      motion |= qd_node_of(s->g, own->mu[way]).uses | qd_node_of(s->g, own->mu_s[way]).uses |
                qd_node_of(s->g, own->load[way]).uses;
    }
  for (int i = 0; i < program->n_y - 2 * s->n; i++) motion |= qd_node_of(s->g, s->other_rates[i]).uses;
  program->n_driving = motion & QD_BIT(QD_INTEGRAL) ? program->n_y : program->first_integral;
  program->uses_time = motion & QD_BIT(QD_TIME);
}

// Each node that holds the state is a sum or a multiple.
static bool is_linear(const qd_system *s) {
  if (s->n_rows + s->program->switches.count > 0) return false;
  qd_arena *scratch = qd_arena_child(s->arena);
  qd_exprs walk = qd_walk(s->g, scratch, s->residual, s->n, QD_IN_STATE);
  bool is = true;
  for (int i = 0; i < walk.count && is; i++) {
    qd_node node = qd_node_of(s->g, walk.at[i]);
    bool is_first_fixed = !qd_has(s->g, node.arg[0], QD_VARYING),
         is_second_fixed = !qd_has(s->g, node.arg[1], QD_VARYING);
    is = node.op == QD_OP_MUL   ? is_first_fixed || is_second_fixed
         : node.op == QD_OP_DIV ? is_second_fixed
                                : node.op <= QD_OP_SUB;
  }
  qd_arena_free(scratch);
  return is;
}

static bool is_conservative(const qd_system *s) {
  const qd_equations *equations = s->equations;
  const qd_model *model = s->model;
  bool is = !s->program->is_driven &&
            model->frictions.count + model->contacts.count + s->program->surfaces.count == 0 &&
            !qd_has(s->g, s->energy, QD_BIT(QD_STATE));
  for (int i = 0; i < model->events.count; i++) is &= model->events.at[i].assignments.count == 0;
  for (int p = 0; p < model->parts.count; p++) is &= equations->heat[p] == QD_ZERO;
  qd_expr supply = is ? qd_supply_rate(equations, model) : QD_ONE;
  return supply == QD_ZERO;
}

// The residuals must be linear in the accelerations through M alone.
static bool check_state_rates(const qd_system *s, qdot_messages *messages) {
  for (int i = 0; i < s->model->states.count; i++) {
    if (!qd_has(s->g, s->other_rates[i], QD_BIT(QD_ACCEL) | QD_BIT(QD_FORCE))) continue;
    qd_exprs roots = {qd_system_copy(s, s->momentum, s->n), s->n, 0};
    for (int k = 0; k < s->n_rows; k++) QD_PUSH(s->arena, roots, s->rate[k]);
    qd_exprs walk = qd_walk(s->g, s->arena, roots.at, roots.count, QD_BIT(QD_STATE));
    if (qd_walk_find(&walk, qd_var(s->g, QD_STATE, i)) < 0) continue;
    const qd_input *state = &s->model->states.at[i].start;
    qd_error(messages, state->span,
             "the rate of %s depends on accelerations or forces, so %s cannot also be part of an inertia, a "
             "slip or a constraint",
             state->name, state->name);
    return false;
  }
  return true;
}

static bool find_duration(qdot_program *program, qdot_messages *messages) {
  const qd_model *model = program->model;
  if (!qd_model_require_values(model, &model->duration, 1, messages)) return false;
  qd_point point = {.of[QD_PARAM] = qd_model_param_values(model, model->arena)};
  qd_evaluate(model->graph, &model->duration, 1, &point, &program->duration);
  return true;
}

// Nothing interrupts its run, and compiling takes long enough to matter.
static bool is_large_and_smooth(const qdot_program *program) {
  enum { LARGE = 3000 }; // nodes
  const qd_model *model = program->model;
  return model->graph->nodes.count >= LARGE &&
         program->n_rows + program->switches.count + model->events.count == 0 &&
         program->outputs[QD_K_RATE].count > 0 && program->outputs[QD_K_MASSLESS].count == 0 &&
         model->solver.method != QDOT_METHOD_STEPS;
}

static void compile_kernels(qdot_program *program) {
  enum { MOST_COLLOCATED = 512 }; // variables; the lanes of more would not fit in the cache
  for (int id = 0; id < QD_N_KERNELS; id++)
    program->kernels[id] = compile(
        program, id, 1, id == QD_K_RATE && program->n_y <= MOST_COLLOCATED ? &program->rate_lanes : NULL);
  if (program->kernels[QD_K_RATE])
    program->guard_lanes =
        compile(program, program->guards_need_forces ? QD_K_ALL_GUARDS : QD_K_GUARDS, QD_LANES, NULL);
}

qdot_program *qd_dynamics_compile(qd_equations *equations, bool interpret, qdot_messages *messages) {
  const qd_model *model = equations->model;
  qdot_program *program = QD_NEW(model->arena, qdot_program, 1);
  *program =
      (qdot_program){.model = model, .n = equations->n, .n_rows = model->rows.count, .interpret = interpret};
  qd_system s = {
      program, equations, model, model->graph, model->arena, .n = program->n, .n_rows = program->n_rows};
  qd_drop_void_rows(equations);
  qd_make_slips_tangent(equations);
  if (!qd_system_gather(&s, messages)) return NULL;
  lay_out(program);
  if (!check_state_rates(&s, messages) || !find_duration(program, messages)) return NULL;

  form_free_motion(&s);
  qd_system_form_interactions(&s);
  qd_system_form_templates(&s);
  qd_system_form_guards(&s);
  qd_system_form_direct(&s);
  if (!qd_system_form_terms(&s, messages)) return NULL;
  for (int j = 0; j < s.n; j++)
    program->has_nonlinear_momenta |= qd_has(s.g, s.solution.inertia[j], QD_BIT(QD_VELOCITY));
  program->is_driven = program->has_drift || qd_has(s.g, s.energy, QD_BIT(QD_TIME)) ||
                       qd_has(s.g, s.lagrangian, QD_BIT(QD_TIME));
  program->is_conservative = is_conservative(&s);
  program->is_linear = is_linear(&s);
  leave_contacts_out_of_ledger(&s);
  program->replays = is_large_and_smooth(program);
  program->has_broad_phase = program->outputs[QD_K_RATE].count == 0 && model->contacts.count > FEW_CONTACTS;
  form_other_kernels(&s);
  if (program->has_broad_phase) {
    qd_system_form_spheres(&s);
    qd_system_form_switch_groups(&s);
  }
  qd_system_output_guards(&s);
  qd_system_form_sizes(&s);
  compile_kernels(program);
  return program;
}
