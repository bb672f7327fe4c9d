// The public calls on a run.
#include "runtime/simulate/sim.h"

#include "runtime/forces/numerical.h"
#include "runtime/simulate/variations/variations.h"
#include "runtime/simulate/verify.h"
#include "runtime/start/start.h"

enum { STEPS_PER_REPORT = 64 };
enum { NO_GROUP, COORDINATES, VELOCITIES, ENERGIES };

const char *qdot_event_kind_name(qdot_event_kind kind) {
  static const char *const names[] = {"stick", "slip",  "reverse", "impact", "close",
                                      "open",  "event", "slide",   "leave"};
  return names[kind];
}

qdot_sim_options qdot_sim_defaults(void) { return (qdot_sim_options){.tolerance = 1e-10}; }

static bool ignores_velocities(const qdot_program *program) {
  const qd_outputs *rates = &program->outputs[QD_K_RATE];
  for (const qd_output *own = rates->at; own != rates->at + rates->count; own++) {
    bool is_of_position = own->place.bank == QD_OUT && own->place.offset < program->n;
    if (!is_of_position && qd_has(program->model->graph, own->value, QD_BIT(QD_VELOCITY))) return false;
  }
  return true;
}

static qd_stepper *create_stepper(qdot_sim *sim) {
  const qdot_program *program = sim->program;
  int *group = QD_NEW(sim->arena, int, program->n_y);
  for (int i = 0; i < 2 * program->n; i++) group[i] = i < program->n ? COORDINATES : VELOCITIES;
  for (int i = 0; i < program->integrals.count; i++)
    if (sim->model->integrals.at[program->integrals.at[i]].kind != QD_INTEGRAL_PLAIN)
      group[program->first_integral + i] = ENERGIES;
  qd_ode ode = {.n = program->n_y,
                .n_driving = program->n_driving,
                .context = sim->solver,
                .rate = qd_solver_rate,
                .straight_rate = qd_solver_straight_rate,
                .trusted = program->trusted,
                .rate_lanes = program->rate_lanes,
                .frame_size = program->frame_size,
                .n_positions = program->n,
                .ignores_velocities = ignores_velocities(program),
                .noise = qd_solver_noise,
                .group = group,
                .weight = sim->root_weights,
                .row_start = program->row_start,
                .columns = program->row_columns};
  return qd_stepper_create(sim->arena, &ode, sim->options.tolerance);
}

typedef struct {
  qd_arena *arena;
  const qdot_program *program;
  qdot_sim_options options;
  qdot_sim *sim;
} creation;

static qdot_status allocate(void *context) {
  creation *c = context;
  qd_arena *arena = c->arena;
  const qdot_program *program = c->program;
  qdot_sim *sim = c->sim = QD_NEW(arena, qdot_sim, 1);
  *sim = (qdot_sim){.arena = arena,
                    .program = program,
                    .model = program->model,
                    .options = c->options,
                    .step_share = 1,
                    .settings = {0, QD_NEW(arena, int, qd_model_n_inputs(program->model)),
                                 QD_NEW(arena, double, qd_model_n_inputs(program->model))},
                    .state = qd_run_state_create(arena, program),
                    .transition = qd_transition_create(arena, program),
                    .stretch = {.y_before = QD_NEW(arena, double, program->n_y),
                                .rate_before = QD_NEW(arena, double, program->n_y),
                                .guards = QD_NEW(arena, double, program->guards.end),
                                .bounds = QD_NEW(arena, qd_bounds, program->guards.end),
                                .watched.at = QD_NEW(arena, int, program->guards.end)},
                    .start = qd_start_create(arena, program->start),
                    .search = qd_search_create(arena, program),
                    .decision = qd_decision_create(arena, program),
                    .enclosures = qd_enclosures_create(arena, program),
                    .nearby = qd_nearby_create(arena, program),
                    .surfaces = qd_surfaces_create(arena, program),
                    .scratch = QD_NEW(arena, double, program->n_y),
                    .present = QD_NEW(arena, double, program->n_y),
                    .root_weights = QD_NEW(arena, double, program->n_y),
                    .change = QD_NEW(arena, double, program->n),
                    .row_scratch = QD_NEW(arena, double, program->n_rows),
                    .before =
                        QD_NEW(arena, double, program->switches.count + 2 * (program->continuous.count + 1))};
  sim->run = sim->state.run;
  sim->solver = qd_solver_create(arena, program, sim->state.solver);
  sim->stepper = create_stepper(sim);
  sim->encloses = qd_needs_enclosures(sim);
  if (sim->model->contacts.count + sim->model->frictions.count > 0)
    sim->problem_room = qd_problem_room_create(arena, sim->solver, program->n, 0);
  if (sim->model->modal.count > 0) sim->variations = qd_lyapunov_create(sim);
  return QDOT_OK;
}

qdot_status qdot_sim_create(const qdot_program *program, const qdot_sim_options *options, qdot_sim **sim,
                            qdot_messages *messages) {
  *sim = NULL;
  creation c = {.program = program, .options = options ? *options : qdot_sim_defaults()};
  if (!(c.options.tolerance >= 1e-16 && c.options.tolerance < 1) || !(c.options.duration >= 0) ||
      isinf(c.options.duration)) {
    qd_error(messages, QD_NOWHERE,
             "the tolerance must lie between 1e-16 and 1, and the duration must be finite and not negative");
    return QDOT_BAD_ARGUMENT;
  }
  QD_TRY(qd_arena_construct(&c.arena, messages, allocate, &c));
  *sim = c.sim;
  return QDOT_OK;
}

void qdot_sim_free(qdot_sim *sim) {
  if (sim) qd_arena_free(sim->arena);
}

qdot_sim_info qdot_sim_describe(const qdot_sim *sim) {
  qdot_sim_info info = sim->run->info;
  info.stiff = sim->stepper->was_stiff;
  info.steps = sim->stepper->steps + sim->run->method.n_steps;
  info.evaluations += sim->stepper->evaluations;
  return info;
}

void qd_sim_warn_at_finish(qdot_sim *sim) { sim->warns_at_finish = true; }

double qdot_sim_stepped(const qdot_sim *sim) {
  const qd_method_state *method = &sim->run->method;
  return method->stepped + (method->is_stepping ? qd_now(sim) - method->since : 0);
}

void qd_sim_log(qdot_sim *sim, qdot_event_kind kind, const char *label) {
  if (sim->transition.is_start && kind != QDOT_IMPACT && kind != QDOT_SLIDE) return;
  // The points of one contact switch together.
  qdot_event event = {qd_now(sim), kind, label}, *last = &sim->run->last_event;
  if (kind != QDOT_EVENT && last->t == event.t && last->kind == kind && last->part == label) return;
  *last = event;
  sim->run->info.events++;
  if (sim->options.on_event) sim->options.on_event(sim->options.event_context, &event);
}

qdot_status qd_sim_report_progress(const qdot_sim *sim, int64_t steps) {
  const qdot_progress *progress = &sim->options.progress;
  bool is_due = progress->report && steps % STEPS_PER_REPORT == 0;
  return is_due && !progress->report(progress->context, qd_now(sim) / sim->horizon) ? QDOT_CANCELLED
                                                                                    : QDOT_OK;
}

// A failure is final until the next start.
static qdot_status conclude(qdot_sim *sim, qdot_status status) {
  if (status == QDOT_OK || status == QDOT_CANCELLED) return status;
  qd_method_report(sim);
  sim->phase = QD_SIM_FAILED;
  return sim->failure = status;
}

static qdot_status enter(qdot_sim *sim, qdot_messages *messages) {
  sim->messages = messages;
  if (sim->phase == QD_SIM_RUNNING) return QDOT_OK;
  qd_error(messages, QD_NOWHERE,
           sim->phase == QD_SIM_FAILED ? "this run has failed, and must be started again"
                                       : "this run has not been started");
  return sim->phase == QD_SIM_FAILED ? sim->failure : QDOT_BAD_ARGUMENT;
}

static qdot_status check_input(const qdot_sim *sim, int input, double value, qdot_messages *messages) {
  if (input < 0 || input >= qd_model_n_inputs(sim->model)) {
    qd_error(messages, QD_NOWHERE, "the model has no input number %d", input);
    return QDOT_BAD_ARGUMENT;
  }
  const qd_input *target = qd_model_input(sim->model, input);
  if (!target->structural && isfinite(value)) return QDOT_OK;
  qd_error(messages, target->span,
           target->structural ? "%s shapes the model, so only a setting can change it" : "%s must be finite",
           target->name);
  return QDOT_BAD_ARGUMENT;
}

qdot_status qd_sim_set(qdot_sim *sim, int input, double value, qdot_messages *messages) {
  QD_TRY(check_input(sim, input, value, messages));
  qd_start_set(sim->start, input, value);
  return QDOT_OK;
}

qdot_status qdot_sim_set(qdot_sim *sim, int input, double value, qdot_messages *messages) {
  QD_TRY(qd_sim_set(sim, input, value, messages));
  while (sim->settings.count <= input) sim->settings.inputs[sim->settings.count++] = -1;
  sim->settings.inputs[input] = input;
  sim->settings.values[input] = value;
  return QDOT_OK;
}

static void check_layout(const qdot_sim *sim) {
  qd_changes changes = {sim->settings.count, sim->settings.inputs, sim->settings.values};
  if (!sim->messages || changes.count == 0 || qd_model_keeps_layout(sim->model->loaded, changes)) return;
  qd_warning(sim->messages, QD_NOWHERE,
             "the values that have been set would change which shapes touch, a cord's way or the order of a "
             "spring's ends, but this run keeps those of the model");
  qd_hint(sim->messages, "give the values to qdot_model_with, and make a program of that model");
}

static void load_parameters(qdot_sim *sim) {
  qd_start_params(sim->start, qd_solver_variables(sim->solver, QD_PARAM));
  qd_solver_parameters_changed(sim->solver);
}

void qd_sim_reset(qdot_sim *sim, double t, double span) {
  const qdot_program *program = sim->program;
  memset(sim->state.block, 0, sim->state.size);
  sim->run->info.t = t;
  sim->horizon = sim->options.duration > 0 ? sim->options.duration : program->duration;
  sim->impasse.kind = QD_NO_IMPASSE;
  sim->transition.is_start = sim->transition.has_jumped = true;
  if (sim->variations) sim->variations->has_failed = true; // until they begin
  qd_forget_fired(sim);
  qd_stepper_reset(sim->stepper, t, span);
  qd_checks_reset(sim);
  qd_solver_reset(sim->solver);
  sim->solver->last_step = qd_first_step * span;
  for (int i = 0; i < program->extremes.count; i++)
    qd_solver_variables(sim->solver, QD_EXTREME)[i] = -INFINITY;
  for (int i = 0; i < program->switches.count; i++) {
    sim->state.switches[i].changed_at = -INFINITY;
    sim->transition.has_crossed[i] = false;
  }
  qd_events_reset(sim);
  load_parameters(sim);
}

qdot_status qd_sim_begin(qdot_sim *sim) {
  qdot_status status = qd_transition_make(sim);
  // Coordinates are comparable through the root of their inertia.
  int n = sim->program->n;
  for (int i = 0; i < sim->program->n_y; i++)
    sim->root_weights[i] = i < 2 * n ? sqrt(sim->solver->weight[i % n]) : 1;
  if (status == QDOT_OK) qd_stepper_restart(sim->stepper, qd_now(sim), sim->state.y);
  return status;
}

// The stepper knows only the model's own duration, so that no result depends on the one that is asked for.
static qdot_status start(qdot_sim *sim) {
  qd_sim_reset(sim, 0, sim->program->duration);
  QD_TRY(
      qd_start_assemble(sim->start, qd_solver_variables(sim->solver, QD_PARAM), sim->state.y, sim->messages));
  qdot_status status = qd_sim_begin(sim);
  if (sim->variations && status == QDOT_OK) qd_lyapunov_begin(sim);
  if (status == QDOT_OK && sim->model->solver.method == QDOT_METHOD_STEPS) return qd_method_begin_steps(sim);
  return qd_sim_recover(sim, status);
}

qdot_status qdot_sim_start(qdot_sim *sim, qdot_messages *messages) {
  sim->messages = messages;
  sim->phase = QD_SIM_RUNNING;
  check_layout(sim);
  return conclude(sim, start(sim));
}

static qdot_status advance(qdot_sim *sim, double t, bool one_step) {
  for (double limit = 0;;) {
    QD_TRY(qd_sim_plan_step(sim, t, one_step, &limit));
    if (isnan(limit)) return QDOT_OK;
    QD_TRY(qd_sim_examine_step(sim, qd_stepper_step(sim->stepper, limit)));
  }
}

void qd_sim_present_state(qdot_sim *sim, double *y) {
  bool is_settled = sim->stretch.kind == QD_END_SETTLED;
  if (sim->phase == QD_SIM_FAILED || (is_settled && sim->run->method.is_stepping)) {
    memmove(y, sim->state.y, (size_t)sim->program->n_y * sizeof *y);
  } else if (sim->run->method.is_stepping) {
    qd_steps_interpolate(sim, qd_now(sim), y);
  } else {
    qd_stepper_interpolate(sim->stepper, qd_now(sim), y);
    if (!is_settled) qd_project_state(sim, qd_now(sim), y, 1);
  }
}

void qd_sim_conclude_checks(qdot_sim *sim) {
  if (sim->phase != QD_SIM_RUNNING) return;
  qd_sim_present_state(sim, sim->present);
  qd_checks_conclude(sim, sim->present);
  sim->run->checks.last_concluded = sim->stepper->steps + sim->run->method.n_steps;
}

static qdot_status move_on(qdot_sim *sim, double t, bool one_step, qdot_messages *messages) {
  QD_TRY(enter(sim, messages));
  if (isfinite(t) && t >= qd_now(sim) - qd_time_resolution(qd_now(sim))) {
    QD_TRY(conclude(sim, advance(sim, fmax(t, qd_now(sim)), one_step)));
    int64_t steps = sim->stepper->steps + sim->run->method.n_steps;
    if (!sim->warns_at_finish && messages && steps >= sim->run->checks.last_concluded + STEPS_PER_REPORT)
      qd_sim_conclude_checks(sim);
    return QDOT_OK;
  }
  qd_error(messages, QD_NOWHERE, "a run cannot go from %s to t = %g", qd_when(sim).text, t);
  return QDOT_BAD_ARGUMENT;
}

qdot_status qdot_sim_advance(qdot_sim *sim, double t, qdot_messages *messages) {
  return move_on(sim, t, false, messages);
}
qdot_status qdot_sim_step(qdot_sim *sim, double t, qdot_messages *messages) {
  return move_on(sim, t, true, messages);
}

// In a time step the forces are its means, which are in the frame already.
static qdot_status find_forces(qdot_sim *sim) {
  qd_solver *solver = sim->solver;
  if (sim->run->method.is_stepping) {
    bool may_warn = solver->n_held > 1 && !sim->run->warned_of_redundancy;
    if (may_warn && qd_solver_factor(solver, false, QD_CHOOSE_BASIS) == QD_SOLVED) qd_warn_of_redundancy(sim);
    return QDOT_OK;
  }
  if (!qd_solver_solve(solver, qd_now(sim), sim->scratch)) {
    qdot_status status = qd_fail_to_solve(sim);
    if (sim->impasse.kind != QD_NO_IMPASSE) qd_report_impasse(sim);
    return status;
  }
  if (solver->was_numerical && solver->n_held > 0) qd_warn_of_redundancy(sim);
  return QDOT_OK;
}

qdot_status qdot_sim_read(qdot_sim *sim, double *row, qdot_messages *messages) {
  sim->messages = messages;
  if (sim->phase == QD_SIM_IDLE) return enter(sim, messages);
  qd_solver *solver = sim->solver;
  if (sim->model->modal.count > 0) QD_TRY(qd_lyapunov_read(sim));
  qd_sim_present_state(sim, sim->scratch);
  qd_solver_move(solver, qd_now(sim), sim->scratch);
  if (sim->program->columns_need_forces) QD_TRY(find_forces(sim));
  const double *values = qd_solver_run(solver, QD_K_COLUMNS);
  for (int i = 0; i < sim->model->columns.count; i++) {
    const qd_column *column = &sim->model->columns.at[i];
    bool is_nudge = solver->nudged.count > 0 && fabs(values[i]) < sqrt(qd_off_surface);
    row[i] = is_nudge ? 0 : values[i] / column->factor;
    if (isfinite(row[i])) continue;
    qd_error(messages, column->span, "%s is undefined or infinite at %s", column->name, qd_when(sim).text);
    return QDOT_NO_SOLUTION;
  }
  return QDOT_OK;
}

qdot_status qdot_sim_change(qdot_sim *sim, int input, double value, qdot_messages *messages) {
  QD_TRY(check_input(sim, input, value, messages));
  if (qd_model_input(sim->model, input)->is_internal) {
    qd_error(messages, QD_NOWHERE, "`%s` cannot be changed by itself",
             qd_model_input(sim->model, input)->name);
    qd_hint(messages, "an event can assign a whole rotation, and a param can give a cord's length");
    return QDOT_BAD_ARGUMENT;
  }
  return qd_sim_change_together(sim, 1, &input, &value, messages);
}

qdot_status qd_sim_change_together(qdot_sim *sim, int count, const int *inputs, const double *values,
                                   qdot_messages *messages) {
  QD_TRY(enter(sim, messages));
  for (int i = 0; i < count; i++) QD_TRY(check_input(sim, inputs[i], values[i], messages));
  double *y = sim->state.y;
  if (sim->variations) qd_variations_catch_up(sim);
  qd_sim_present_state(sim, y);
  bool is_stepping = sim->run->method.is_stepping;
  if (!is_stepping && qd_solver_guards(sim->solver, qd_now(sim), y, sim->stretch.guards))
    qd_keep_records(sim);
  qd_forget_fired(sim);
  sim->transition.guard = -1;
  sim->run->checks.was_changed = true;
  double energy_before = qd_energy_at(sim, y);
  qd_pieces_before_jump(sim);
  int n_params = sim->model->params.count;
  bool sets_params = false;
  for (int i = 0; i < count; i++) {
    sets_params |= inputs[i] < n_params;
    if (inputs[i] < n_params)
      qd_start_set(sim->start, inputs[i], values[i]);
    else
      y[inputs[i] - n_params] = values[i];
  }
  if (sets_params) load_parameters(sim);
  qd_pieces_after_jump(sim);
  qd_book(sim, QD_INTEGRAL_SUPPLIED, qd_energy_at(sim, y) - energy_before);
  sim->transition.has_jumped = true;
  return conclude(sim, qd_sim_recover(sim, is_stepping ? qd_method_end_step(sim) : qd_sim_switch(sim)));
}

qdot_status qdot_sim_rate(qdot_sim *sim, double t, const double *y, double *rate, qdot_messages *messages) {
  const char *lacked = sim->model->attitudes.count > 0 ? "a rotation coordinate"
                       : sim->program->n_driving > sim->program->first_integral
                           ? "an integral that drives the motion"
                           : NULL;
  if (lacked) {
    qd_error(messages, QD_NOWHERE, "a right-hand side in t and y alone cannot follow %s", lacked);
    qd_hint(messages, "write an orientation with angles, and an integral as a `state`");
    return QDOT_BAD_ARGUMENT;
  }
  sim->messages = messages;
  qd_sim_reset(sim, t, sim->program->duration);
  qd_vec_copy(sim->program->first_integral, y, sim->state.y);
  qdot_status status = qd_transition_find_forces(sim);
  if (sim->impasse.kind != QD_NO_IMPASSE) qd_report_impasse(sim);
  if (status == QDOT_OK) qd_vec_copy(sim->program->first_integral, sim->solver->rate, rate);
  sim->phase = QD_SIM_IDLE;
  return status;
}
