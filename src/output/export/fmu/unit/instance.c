// Values that are set wait until an output is read or a step is taken, so that they change together.
//
// A step that ends on a clock's tick takes that tick, so that its outputs are those of `qdot run`. If an
// input then changes, the run goes back to just before the tick, and takes it again with the new value.
#include "output/export/fmu/unit/instance.h"

#include "core/base/text.h"
#include "output/export/fmu/unit/resources.h"
#include "output/export/fmu/variables.h"
#include "runtime/simulate/sim.h"

#include <stdlib.h>
#include <string.h>

// A tick belongs to the end of a step if it is within both these shares, of the time and of the step: an
// importer that adds up its steps gathers rounding.
static const double same_time = 1e-9, same_step = 1e-4;
static const double endless = 1e15; // the duration, where no stop time is given

// What changes from call to call, beside the run and the values.
typedef struct {
  double start, stop, tolerance;
  double time; // the importer's
  bool is_initialized, has_stepped;
  bool has_news;            // values have been set that the run has not seen
  qd_snapshot *before_tick; // of the run, if the last step ended on a tick
} course;

struct qd_fmu {
  qd_arena *arena;
  qd_fmi_log log;
  qdot_messages *messages;
  qd_fmu_resources resources;
  int n_params, n_variables;
  double *values; // [n_params]
  double *row;    // the columns
  int *changed;   // [n_params] the inputs, or the params that have been set
  double *news;   // [n_params]

  const qdot_model
      *model; // the resources', or one in `variant` for values that give another structure or layout
  qd_arena *variant;
  qdot_program *program;
  qdot_sim *sim;
  int n_builds; // of those three
  course now;
};

struct qd_fmu_state {
  const qd_fmu *unit;
  int build;
  course now;
  qd_snapshot *run; // NULL if there was none yet
  double values[];
};

// ---- Messages ----

static qd_fmi_status conclude(qd_fmu *u, qdot_status status) {
  int count = qdot_messages_count(u->messages);
  for (int i = 0; i < count && u->log.logger; i++) {
    char text[2000];
    const qdot_message *message = qdot_messages_at(u->messages, i);
    qdot_message_format(message, false, text, sizeof text);
    text[strlen(text) - 1] = '\0';
    u->log.report(&u->log, message->severity == QDOT_ERROR ? QD_FMI_ERROR : QD_FMI_WARNING, text);
  }
  if (count > 0) qdot_messages_clear(u->messages);
  return status != QDOT_OK ? QD_FMI_ERROR : count > 0 ? QD_FMI_WARNING : QD_FMI_OK;
}

#define FAIL(u, ...) (qd_error((u)->messages, QD_NOWHERE, __VA_ARGS__), conclude(u, QDOT_BAD_ARGUMENT))

qd_fmi_status qd_fmu_refuse(qd_fmu *u, const char *what) {
  return u ? FAIL(u, "this FMU does not support %s", what) : QD_FMI_ERROR;
}

// ---- The run ----

static const qdot_input *param_of(const qd_fmu *u, int i) {
  return &qdot_model_describe(u->resources.model)->inputs[i];
}

static bool is_settable(const qd_fmu *u, int param) {
  return u->resources.roles[1 + param] == QD_FMU_PARAMETER || u->resources.roles[1 + param] == QD_FMU_INPUT;
}

static void forget_tick(qd_fmu *u) {
  free(u->now.before_tick);
  u->now.before_tick = NULL;
}

static void discard_run(qd_fmu *u) {
  forget_tick(u);
  qdot_sim_free(u->sim);
  qdot_program_free(u->program);
  qd_arena_free(u->variant);
  u->sim = NULL;
  u->program = NULL;
  u->variant = NULL;
  u->n_builds++;
  u->now.has_news = true;
}

// The settable params whose values are not those of a model.
static qd_changes changes_from(qd_fmu *u, const qdot_model *model) {
  qd_changes changes = {0, u->changed, u->news};
  for (int i = 0; i < u->n_params; i++) {
    if (!is_settable(u, i) || u->values[i] == qdot_model_describe(model)->inputs[i].value) continue;
    u->changed[changes.count] = i;
    u->news[changes.count++] = u->values[i];
  }
  return changes;
}

static qdot_status choose_model(void *context) {
  qd_fmu *u = context;
  qd_changes changes = changes_from(u, u->model = u->resources.model);
  bool serves = qd_model_keeps_layout(u->model, changes);
  for (int i = 0; i < changes.count; i++) serves &= !param_of(u, changes.inputs[i])->structural;
  if (serves) return QDOT_OK;
  u->variant = qd_arena_child(u->arena);
  return qd_model_with_values(u->variant, u->resources.model, changes, &u->model, u->messages);
}

static qdot_status build(qd_fmu *u) {
  discard_run(u);
  QD_TRY(qd_arena_try(u->arena, u->messages, choose_model, u));
  const qdot_model *model = u->model;
  QD_TRY(qdot_program_create(model, &(qdot_request){.trajectory = true}, &u->program, u->messages));
  const qdot_column *columns = NULL;
  if (qdot_model_describe(model)->n_parameters != u->n_params ||
      u->n_params + qdot_program_columns(u->program, &columns) != u->n_variables) {
    qd_error(u->messages, QD_NOWHERE,
             "these parameters would change the FMU's variables; export it again with --set");
    return QDOT_BAD_ARGUMENT;
  }
  qdot_sim_options options = {.tolerance = u->now.tolerance,
                              .duration = fmin(u->now.stop - u->now.start, endless)};
  return qdot_sim_create(u->program, &options, &u->sim, u->messages);
}

// Until the first step, the run starts again, so that start values follow and a tick at 0 sees the inputs.
static qdot_status start_again(qd_fmu *u) {
  if (!u->sim || !qd_model_keeps_layout(u->model, changes_from(u, u->model))) QD_TRY(build(u));
  for (int i = 0; i < u->n_params; i++)
    if (is_settable(u, i) && !param_of(u, i)->structural)
      QD_TRY(qd_sim_set(u->sim, i, u->values[i], u->messages));
  return qdot_sim_start(u->sim, u->messages);
}

static qdot_status change_inputs(qd_fmu *u) {
  qdot_sim *sim = u->sim;
  if (u->now.before_tick && qd_arena_restore(sim->arena, u->now.before_tick))
    sim->run->info.t = sim->stretch.next_clock;
  int count = 0;
  for (int i = 0; i < u->n_params; i++) {
    if (u->resources.roles[1 + i] != QD_FMU_INPUT) continue;
    u->changed[count] = i;
    u->news[count++] = u->values[i];
  }
  return sim->run->info.stopped ? QDOT_OK
                                : qd_sim_change_together(sim, count, u->changed, u->news, u->messages);
}

static qdot_status catch_up(qd_fmu *u) {
  if (u->now.has_news) QD_TRY(u->now.has_stepped ? change_inputs(u) : start_again(u));
  u->now.has_news = false;
  return QDOT_OK;
}

static qdot_status advance(qd_fmu *u, double t, double length) {
  qdot_sim *sim = u->sim;
  double slack = fmin(same_time * t, same_step * length);
  forget_tick(u);
  if (sim->model->events.count > 0 && strchr(u->resources.roles, QD_FMU_INPUT) && t - slack > qd_now(sim)) {
    QD_TRY(qdot_sim_advance(sim, t - slack, u->messages));
    if (sim->stretch.next_clock <= t + slack && sim->stretch.end == sim->stretch.next_clock &&
        !sim->run->info.stopped) {
      t = sim->stretch.next_clock;
      u->now.before_tick = qd_arena_snapshot(sim->arena);
      if (!u->now.before_tick) return QDOT_NO_MEMORY;
    }
  }
  return qdot_sim_advance(sim, fmax(t, qd_now(sim)), u->messages);
}

// ---- Life ----

// "file:///a%20b" and "file:/a%20b" are "/a b".
static const char *path_of(qd_arena *arena, const char *location) {
  if (strncmp(location, "file:", 5) != 0) return location;
  location += 5;
  if (strncmp(location, "//", 2) == 0) location += 2 + strcspn(location + 2, "/");
  char *path = qd_copy(arena, location, strlen(location)), *end = path;
  for (const char *at = location; *at; at++) {
    bool is_escape = at[0] == '%' && strspn(at + 1, "0123456789abcdefABCDEF") >= 2;
    *end++ = (char)(is_escape ? strtol((char[]){at[1], at[2], 0}, NULL, 16) : *at);
    if (is_escape) at += 2;
  }
  *end = '\0';
  return path;
}

typedef struct {
  qd_fmu *unit;
  const char *location, *token;
} creation;

static qdot_status load(void *context) {
  const creation *c = context;
  qd_fmu *u = c->unit;
  u->log.instance_name = qd_format(u->arena, "%s", u->log.instance_name ? u->log.instance_name : "");
  QD_TRY(qd_fmu_resources_load(u->arena, path_of(u->arena, c->location ? c->location : ""), &u->resources,
                               u->messages));
  u->n_params = qdot_model_describe(u->resources.model)->n_parameters;
  u->n_variables = (int)strlen(u->resources.roles);
  if (!c->token || strcmp(c->token, u->resources.token) != 0 || u->n_variables <= u->n_params) {
    qd_error(u->messages, QD_NOWHERE, "the FMU's description and its resources do not belong together");
    return QDOT_BAD_ARGUMENT;
  }
  u->values = QD_NEW(u->arena, double, u->n_params);
  u->news = QD_NEW(u->arena, double, u->n_params);
  u->changed = QD_NEW(u->arena, int, u->n_params);
  u->row = QD_NEW(u->arena, double, u->n_variables - u->n_params);
  return QDOT_OK;
}

qd_fmu *qd_fmu_create(const char *resources, const char *token, qd_fmi_log log) {
  qd_fmu *u = calloc(1, sizeof *u);
  if (!u) return NULL;
  *u = (qd_fmu){.arena = qd_arena_create(), .log = log, .messages = qdot_messages_create()};
  creation c = {u, resources, token};
  if (u->arena && u->messages && conclude(u, qd_arena_try(u->arena, u->messages, load, &c)) != QD_FMI_ERROR) {
    qd_fmu_reset(u);
    return u;
  }
  qd_fmu_free(u);
  return NULL;
}

void qd_fmu_free(qd_fmu *u) {
  if (!u) return;
  discard_run(u);
  qd_arena_free(u->arena);
  qdot_messages_free(u->messages);
  free(u);
}

qd_fmi_status qd_fmu_reset(qd_fmu *u) {
  discard_run(u);
  u->now = (course){.stop = INFINITY, .tolerance = u->resources.tolerance, .has_news = true};
  for (int i = 0; i < u->n_params; i++) u->values[i] = param_of(u, i)->value;
  return QD_FMI_OK;
}

// An importer's usual tolerance is far looser than qdot's, and is meant for its own solver.
qd_fmi_status qd_fmu_set_up(qd_fmu *u, double tolerance, double start, double stop) {
  if (u->now.is_initialized || !isfinite(start) || !(stop >= start))
    return FAIL(u, "an experiment is set up once, with a stop time that is not before its start");
  discard_run(u);
  u->now.time = u->now.start = start;
  u->now.stop = stop;
  if (tolerance > 0) u->now.tolerance = fmin(u->now.tolerance, tolerance);
  return QD_FMI_OK;
}

qd_fmi_status qd_fmu_initialize(qd_fmu *u) {
  qdot_status status = catch_up(u);
  u->now.is_initialized = status == QDOT_OK;
  return conclude(u, status);
}

qd_fmi_status qd_fmu_terminate(qd_fmu *u) {
  if (u->sim && u->now.has_stepped) qdot_sim_finish(u->sim, u->messages);
  return conclude(u, QDOT_OK);
}

// ---- Values and steps ----

qd_fmi_status qd_fmu_get(qd_fmu *u, const unsigned *references, size_t count, double *values) {
  qdot_status status = QDOT_OK;
  bool has_row = false;
  for (size_t i = 0; i < count && status == QDOT_OK; i++) {
    if (references[i] >= (unsigned)u->n_variables) return FAIL(u, "there is no variable %u", references[i]);
    int index = (int)references[i] - 1;
    if (index < 0 || (index < u->n_params && is_settable(u, index))) {
      values[i] = index < 0 ? u->now.time : u->values[index];
      continue;
    }
    status = catch_up(u);
    if (status == QDOT_OK && !has_row) status = qdot_sim_read(u->sim, u->row, u->messages);
    has_row = true;
    if (status == QDOT_OK)
      values[i] = index < u->n_params ? qd_solver_variables(u->sim->solver, QD_PARAM)[index]
                                      : u->row[index - u->n_params + 1];
  }
  return conclude(u, status);
}

qd_fmi_status qd_fmu_set(qd_fmu *u, const unsigned *references, size_t count, const double *values) {
  for (size_t i = 0; i < count; i++) {
    int index = references[i] <= (unsigned)u->n_params ? (int)references[i] - 1 : -1;
    if (index < 0 || !is_settable(u, index))
      return FAIL(u, "the variable %u is no parameter or input", references[i]);
    const qdot_input *param = param_of(u, index);
    if (values[i] == u->values[index]) continue;
    if (!isfinite(values[i])) return FAIL(u, "`%s` must be finite", param->name);
    if (u->now.is_initialized && u->resources.roles[1 + index] != QD_FMU_INPUT)
      return FAIL(u, "`%s` is fixed once the FMU is initialized; to change it, export it with --input",
                  param->name);
    if (param->structural) discard_run(u);
    u->values[index] = values[i];
    u->now.has_news = true;
  }
  return QD_FMI_OK;
}

qd_fmi_status qd_fmu_step(qd_fmu *u, double from, double length) {
  if (!u->now.is_initialized) return FAIL(u, "a step needs the FMU to be initialized");
  if (!(length >= 0 && fabs(from - u->now.time) <= same_time * fabs(from) + same_step * length) &&
      !qd_fmu_has_stopped(u))
    return FAIL(u, "the FMU is at %.15g, so it cannot step from %.15g by %g", u->now.time, from, length);
  qdot_status status = catch_up(u);
  if (status != QDOT_OK || length == 0) return conclude(u, status);
  u->now.has_stepped = true;
  status = advance(u, from + length - u->now.start, length);
  u->now.time = status == QDOT_OK && !qd_fmu_has_stopped(u) ? from + length : u->now.start + qd_now(u->sim);
  return conclude(u, status);
}

double qd_fmu_time(const qd_fmu *u) { return u->now.time; }
bool qd_fmu_has_stopped(const qd_fmu *u) { return u->sim && u->sim->run->info.stopped; }

// ---- Saved states ----

qd_fmi_status qd_fmu_free_state(qd_fmu_state **state) {
  if (!state || !*state) return QD_FMI_OK;
  free((*state)->run);
  free((*state)->now.before_tick);
  free(*state);
  *state = NULL;
  return QD_FMI_OK;
}

qd_fmi_status qd_fmu_save(qd_fmu *u, qd_fmu_state **state) {
  qd_fmu_state *saved = malloc(sizeof *saved + (size_t)u->n_params * sizeof(double));
  if (!saved) return FAIL(u, "out of memory");
  *saved =
      (qd_fmu_state){u, u->n_builds, u->now, u->now.has_stepped ? qd_arena_snapshot(u->sim->arena) : NULL};
  memcpy(saved->values, u->values, (size_t)u->n_params * sizeof(double));
  if (u->now.before_tick) saved->now.before_tick = qd_snapshot_copy(u->now.before_tick);
  if ((u->now.has_stepped && !saved->run) || (u->now.before_tick && !saved->now.before_tick)) {
    qd_fmu_free_state(&saved);
    return FAIL(u, "out of memory");
  }
  qd_fmu_free_state(state);
  *state = saved;
  return QD_FMI_OK;
}

// A state from before the first step needs no run, since that starts again from the values.
qd_fmi_status qd_fmu_restore(qd_fmu *u, const qd_fmu_state *state) {
  bool is_same_run = state && state->unit == u && state->build == u->n_builds;
  if (!state || state->unit != u || (state->run && !is_same_run))
    return FAIL(u, "a state can be restored only to the instance that saved it, and not after a reset");
  qd_snapshot *before_tick = state->now.before_tick ? qd_snapshot_copy(state->now.before_tick) : NULL;
  if ((state->now.before_tick && !before_tick) ||
      (state->run && !qd_arena_restore(u->sim->arena, state->run))) {
    free(before_tick);
    return FAIL(u, "the state cannot be restored");
  }
  if (!is_same_run) discard_run(u);
  forget_tick(u);
  u->now = state->now;
  u->now.before_tick = before_tick;
  u->now.has_news |= !state->run;
  memcpy(u->values, state->values, (size_t)u->n_params * sizeof(double));
  return QD_FMI_OK;
}
