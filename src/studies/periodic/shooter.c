#include "studies/periodic/shooting.h"

#include "compiler/dynamics/variational.h"
#include "core/expr/derivative.h"
#include "runtime/simulate/compile.h"
#include "runtime/start/start.h"

enum { MOST_VARIABLES = 600, MOST_STEPS = 300000 };

bool qd_goes_well(qd_shooter *s, qdot_status status) {
  if (status == QDOT_CANCELLED || status == QDOT_NO_MEMORY) s->family.failure = status;
  return status == QDOT_OK;
}

bool qd_keep_going(qd_shooter *s) {
  const qdot_progress *progress = &s->options.progress;
  if (s->family.failure == QDOT_OK && progress->report && !progress->report(progress->context, s->progress))
    s->family.failure = QDOT_CANCELLED;
  return s->family.failure == QDOT_OK;
}

const char *qd_last_trouble(const qd_shooter *s) {
  for (int i = 0; i < qdot_messages_count(s->trouble); i++)
    if (qdot_messages_at(s->trouble, i)->severity == QDOT_ERROR) return qdot_messages_at(s->trouble, i)->text;
  return NULL;
}

// Constant states, such as a cord's length, follow the parameter as they do at a start.
void qd_shooter_set_value(qd_shooter *s, double value) {
  if (s->followed.input < 0 || value == s->value) return;
  s->value = value;
  qd_start_set(s->sim->start, s->followed.input, value);
  qd_start_params(s->sim->start, s->params);
  if (s->shifts) qd_shifts_set_params(s->shifts, s->params);
  if (s->has_constants) qd_start_assemble(s->sim->start, s->params, s->origin, NULL);
}

static double value_of(const qd_shooter *s, qd_expr e) {
  double value = 0;
  qd_evaluate(s->model->graph, &e, 1, &(qd_point){.of[QD_PARAM] = s->params}, &value);
  return value;
}

double qd_given_period(const qd_shooter *s) { return value_of(s, s->model->period); }

static bool is_acting_clock(const qd_event *event) {
  return event->period != QD_NONE && (event->assignments.count > 0 || event->marks);
}

bool qd_clocks_fit(const qd_shooter *s, double period) {
  for (int i = 0; i < s->model->events.count; i++) {
    double ticks =
        is_acting_clock(&s->model->events.at[i]) ? period / value_of(s, s->model->events.at[i].period) : 1;
    if (!(fabs(ticks - round(ticks)) <= qd_last_bits * ticks)) return false;
  }
  return true;
}

// ---- Compiling ----

static qdot_status refuse(const qd_shooter *s, qd_span span, const char *text, const char *hint) {
  qd_error(s->messages, span, "%s", text);
  if (hint) qd_hint(s->messages, "%s", hint);
  return QDOT_BAD_ARGUMENT;
}

static qdot_status check_model(const qd_shooter *s, const qd_model *model) {
  if (model->solver.method == QDOT_METHOD_STEPS)
    return refuse(s, QD_NOWHERE,
                  "a periodic motion needs every switch located, so it cannot be found with time steps",
                  NULL);
  int count = 2 * model->coords.count + model->states.count;
  if (count <= MOST_VARIABLES) return QDOT_OK;
  qd_error(s->messages, QD_NOWHERE,
           "periodic motion is limited to %d coordinates, velocities and states; this model has %d",
           MOST_VARIABLES, count);
  return QDOT_BAD_MODEL;
}

// The state repeats only if each rotation keeps its base. The event that would move it ends the run instead.
static qdot_status hold_bases(const qd_shooter *s, qd_model *model) {
  for (qd_event *event = model->events.at; event != model->events.at + model->events.count; event++)
    for (int k = 0; k < event->assignments.count; k++) {
      qd_node target = qd_node_of(model->graph, event->assignments.at[k].target);
      const qd_attitude *attitude = target.kind == QD_COORD ? qd_attitude_of(model, (int)target.index) : NULL;
      if (!attitude) continue;
      if (!event->is_hidden) {
        refuse(s, model->parts.at[event->part].span,
               "a periodic motion cannot be found where an event assigns a rotation coordinate",
               "write the orientation with angles, as in rotz(a)*rotx(b)*rotz(c)");
        return QDOT_BAD_MODEL;
      }
      *event = (qd_event){event->part, attitude->is_overturned, .stops = true};
    }
  return QDOT_OK;
}

// The followed parameter, and those that it defines.
static bool *find_varying(const qd_shooter *s) {
  const qd_model *model = s->model;
  bool *varies = QD_NEW(s->arena, bool, model->params.count);
  for (int i = s->followed.input; i >= 0 && i < model->params.count; i++) {
    varies[i] = i == s->followed.input;
    qd_exprs walk = qd_walk(model->graph, s->arena, &model->params.at[i].value, 1, QD_BIT(QD_PARAM));
    for (int k = 0; k < walk.count; k++) {
      qd_node node = qd_node_of(model->graph, walk.at[k]);
      varies[i] |= node.op == QD_OP_VAR && varies[node.index];
    }
  }
  return varies;
}

static bool has_slope(const qd_shooter *s, qd_expr value, const bool *varies) {
  qd_graph *g = s->model->graph;
  qd_exprs walk = qd_walk(g, s->arena, &value, 1, QD_ANY_VAR);
  for (int k = 0; k < walk.count; k++) {
    qd_node node = qd_node_of(g, walk.at[k]);
    if (node.op == QD_OP_VAR && (node.kind != QD_PARAM || varies[node.index]) &&
        qd_partial(g, value, walk.at[k]) != QD_ZERO)
      return true;
  }
  return false;
}

static qd_variable_role role_of_state(const qd_shooter *s, int index, const bool *varies) {
  const qd_model *model = s->model;
  qd_expr state = qd_var(model->graph, QD_STATE, index);
  qd_variable_role role = model->states.at[index].rate != QD_ZERO ? QD_MOVING_UNKNOWN : QD_CONSTANT_STATE;
  for (int e = 0; e < model->events.count; e++)
    for (int k = 0; k < model->events.at[e].assignments.count; k++) {
      qd_assignment own = model->events.at[e].assignments.at[k];
      if (own.target != state) continue;
      qd_expr slope = qd_partial(model->graph, own.value, state), rest = own.value;
      const qd_constant *factor = qd_constant_of(model->graph, slope);
      bool keeps_size = factor && fabs(factor->value) == 1;
      qd_substitute(model->graph, &rest, 1, &state, &(qd_expr){QD_ZERO}, 1);
      qd_variable_role wanted = !has_slope(s, own.value, varies)            ? QD_FLAG
                                : keeps_size && !has_slope(s, rest, varies) ? QD_TOGGLE
                                                                            : QD_HELD_UNKNOWN;
      if (wanted < role) role = wanted;
    }
  return role;
}

static void choose_unknowns(qd_shooter *s, const bool *varies) {
  s->roles = QD_NEW(s->arena, qd_variable_role, s->n);
  for (int i = 2 * s->program->n; i < s->n; i++)
    s->roles[i] = !s->shifts->is_read[i]           ? QD_IGNORED
                  : i < s->program->first_integral ? role_of_state(s, i - 2 * s->program->n, varies)
                                                   : QD_MOVING_UNKNOWN;
  for (int i = 0; i < s->program->interactions.count && s->followed.input >= 0; i++)
    if (s->program->interactions.at[i].kind == QD_ROW_FRICTION && s->program->interactions.at[i].size == 1)
      QD_PUSH(s->arena, s->dampers, i);
  QD_EACH(pivot, s->shifts->pivots) s->roles[*pivot] = QD_IGNORED;
  for (int i = 0; i < s->n; i++) {
    if (s->roles[i] <= QD_FLAG) QD_PUSH(s->arena, s->unknowns, i);
    s->has_constants |= s->roles[i] == QD_CONSTANT_STATE;
  }
}

// A parameter that happens to be 0 must not hide what it multiplies, if it is to be followed.
static qdot_status find_shifts(qd_shooter *s, const qd_equations *equations) {
  static const double somewhere = 0.618;
  const qd_followed *followed = &s->followed;
  qd_start_params(s->sim->start, s->params);
  QD_TRY(qd_start_assemble(s->sim->start, s->params, s->origin, s->messages));
  qd_shooter_set_value(s, followed->low + somewhere * (followed->high - followed->low));
  s->shifts = qd_shifts_create(s->arena, s->program, equations, s->params, s->origin, s->messages);
  if (!s->shifts) return QDOT_BAD_MODEL;
  qd_shooter_set_value(s, followed->value);
  bool is_driven = s->shifts->uses_time;
  for (int i = 0; i < s->model->events.count; i++) is_driven |= is_acting_clock(&s->model->events.at[i]);
  if (is_driven && !s->is_driven)
    return refuse(s, QD_NOWHERE, "this model depends on the time, so the period of its motion must be given",
                  "give that of the drive, as in --period \"2*pi/w\", or a multiple of it");
  if (!is_driven && s->is_driven && !s->options.here)
    return refuse(s, QD_NOWHERE, "nothing drives this model with the time, so its period cannot be given",
                  "leave --period out, and it is found");
  return QDOT_OK;
}

static bool report_progress(void *shooter, double fraction) {
  (void)fraction;
  return qd_keep_going(shooter);
}

// An escape from here leaves the sim in disorder, but ends all work with it.
static void record_event(void *shooter, const qdot_event *event) {
  qd_shooter *s = shooter;
  QD_PUSH(s->arena, s->seen.switches, event->t);
  if (s->logs) QD_PUSH(s->arena, s->events, *event);
}

static void free_sim(void *sim) { qdot_sim_free(sim); }
static void free_messages(void *messages) { qdot_messages_free(messages); }

static qdot_status make_room(qd_shooter *s) {
  const qdot_program *program = s->program;
  qdot_sim_options options = {s->options.tolerance, 0, record_event, s, {report_progress, s}};
  QD_TRY(qdot_sim_create(program, &options, &s->sim, s->messages));
  qd_arena_defer(s->arena, free_sim, s->sim);
  s->sim->pauses = s->sim->warns_at_finish = true;
  if (!(s->trouble = qdot_messages_create())) qd_arena_escape(s->arena, QDOT_NO_MEMORY);
  qd_arena_defer(s->arena, free_messages, s->trouble);
  s->n = program->n_driving;
  s->n_constrained = -1;
  s->most_steps = MOST_STEPS;
  s->value = s->followed.value;
  s->params = QD_NEW(s->arena, double, s->model->params.count);
  double **vectors[] = {&s->origin, &s->peak,     &s->swing,     &s->y,          &s->arrival,
                        &s->rate,   &s->seen.low, &s->seen.high, &s->seen.before};
  for (int i = 0; i < QD_COUNT(vectors); i++) *vectors[i] = QD_NEW(s->arena, double, program->n_y);
  s->seen.states = QD_NEW(s->arena, unsigned char,
                          program->interactions.count + program->switches.count + s->model->events.count);
  s->checkpoint = qd_checkpoint_create(s->arena, s->sim);
  return QDOT_OK;
}

qdot_status qd_shooter_open(qd_shooter *s, const qdot_model *loaded) {
  const qdot_periodic_options *options = &s->options;
  qdot_request request = {options->samples > 0, options->expressions,
                          .n_expressions = options->n_expressions};
  qd_model *model =
      qd_model_build_periodic(s->arena, loaded, &request, options->period, options->section, s->messages);
  if (!model) return QDOT_BAD_MODEL;
  QD_TRY(check_model(s, model));
  QD_TRY(hold_bases(s, model));
  model->solver.method = QDOT_METHOD_EVENTS;
  qd_equations *equations = qd_equations_form(model, s->messages);
  qdot_program *program = equations ? qd_program_compile(equations, false, s->messages) : NULL;
  if (!program || (options->period && !qd_model_require_values(model, &model->period, 1, s->messages)))
    return QDOT_BAD_MODEL;
  s->model = model;
  s->program = program;
  s->is_driven = options->period;
  const bool *varies = find_varying(s);
  qd_variational_compile(program, equations, varies);
  QD_TRY(make_room(s));
  QD_TRY(find_shifts(s, equations));
  choose_unknowns(s, varies);
  s->variations =
      qd_variations_create(s->arena, s->sim, s->unknowns.count + !s->is_driven + (s->followed.input >= 0));
  return QDOT_OK;
}
