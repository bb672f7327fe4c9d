// Drives a sim from its start to its end, and keeps the summary. The program's row is the run's columns
// followed by the ledger.
#include "qdot.h"

#include "core/base/text.h"
#include "core/platform/clock.h"
#include "language/model/model.h"
#include "runtime/simulate/resume.h"
#include "runtime/simulate/verify.h"
#include "studies/run/json.h"
#include "studies/run/schedule.h"
#include "studies/run/session.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_ROWS = 1000 };
static const double MAX_ROWS = 1e12;

struct qdot_run {
  qd_arena *arena;
  const qdot_model *model;
  qdot_run_options options;
  qdot_messages *messages; // of the call in progress
  qd_session session;
  qd_schedule schedule;
  double skip; // the time of the first row
  double *start, *row, *next_row;
  QD_LIST(qdot_event) events;
  const qdot_event *new_event;
  bool lost_an_event;
  qd_verifier *verifier; // if asked for
  double stepped;
  const char *json;
  qdot_run_info info;
};

const char *qdot_ledger_entry_name(qdot_ledger_entry entry) {
  static const char *const names[QDOT_LEDGER_SIZE] = {"kinetic",    "potential", "total",
                                                      "dissipated", "supplied",  "error"};
  return names[entry];
}

static qdot_status push_event(void *context) {
  qdot_run *run = context;
  QD_PUSH(run->arena, run->events, *run->new_event);
  return QDOT_OK;
}

// It has a try of its own, since an escape must not jump over the sim that calls it.
static void record_event(void *context, const qdot_event *event) {
  qdot_run *run = context;
  run->new_event = event;
  if (qd_arena_try(run->arena, run->messages, push_event, run) != QDOT_OK) run->lost_an_event = true;
}

static qdot_status plan_rows(qdot_run *run) {
  double duration =
      run->options.duration != 0 ? run->options.duration : qdot_model_describe(run->model)->duration;
  qdot_status status = qd_skipped_time(run->model, duration, &run->skip, run->messages);
  if (status != QDOT_OK) return status;
  double every = run->options.every != 0 ? run->options.every : (duration - run->skip) / DEFAULT_ROWS;
  if (!(duration > 0 && every > 0 && isfinite(duration) && isfinite(every))) {
    qd_error(run->messages, QD_NOWHERE, "a run's duration and the time between its rows must be above zero");
    return QDOT_BAD_ARGUMENT;
  }
  if (duration / every > MAX_ROWS) {
    qd_error(run->messages, QD_NOWHERE, "a row every %g s for %g s would be %.3g rows", every, duration,
             duration / every);
    return QDOT_BAD_ARGUMENT;
  }
  run->schedule = qd_schedule_make(every, duration);
  return QDOT_OK;
}

static qdot_request make_request(qdot_run *run) {
  int count = run->options.n_expressions;
  const char **expressions = QD_NEW(run->arena, const char *, count + QDOT_LEDGER_SIZE);
  for (int i = 0; i < count; i++) expressions[i] = run->options.expressions[i];
  for (qdot_ledger_entry entry = 0; entry < QDOT_LEDGER_SIZE; entry++)
    expressions[count++] = qd_format(run->arena, "energy.%s", qdot_ledger_entry_name(entry));
  return (qdot_request){.trajectory = true, .expressions = expressions, .n_expressions = count};
}

static qdot_status compile(void *context) {
  qdot_run *run = context;
  double started = qd_clock();
  qdot_status status = plan_rows(run);
  if (status != QDOT_OK) return status;

  qdot_request request = make_request(run);
  qdot_sim_options options = qdot_sim_defaults();
  options.tolerance = run->options.tolerance;
  options.duration = run->schedule.duration;
  options.progress = run->options.progress;
  options.on_event = record_event;
  options.event_context = run;
  status = qd_session_open(run->arena, run->model, &request, options, &run->session, run->messages);
  if (status != QDOT_OK) return status;

  qd_sim_warn_at_finish(run->session.sim);
  int width = run->session.n_columns, n_columns = width - QDOT_LEDGER_SIZE;
  if (qd_model_solver(run->model).verify) {
    run->verifier = qd_verifier_create(run->arena, run->session.sim);
    run->verifier->n_judged = n_columns;
  }
  run->start = QD_NEW(run->arena, double, width);
  run->row = QD_NEW(run->arena, double, width);
  run->next_row = QD_NEW(run->arena, double, width);
  run->info = (qdot_run_info){
      .columns = run->session.columns,
      .n_columns = n_columns,
      .energy_unit = run->session.columns[n_columns + QDOT_LEDGER_TOTAL].unit,
      .native = qdot_program_is_native(run->session.program),
      .setup_seconds = run->options.load_seconds + qd_clock() - started,
  };
  return QDOT_OK;
}

qdot_status qdot_run_create(const qdot_model *model, const qdot_run_options *options, qdot_run **run,
                            qdot_messages *messages) {
  qdot_run *made = *run = calloc(1, sizeof **run);
  if (!made) return QDOT_NO_MEMORY;
  *made = (qdot_run){.model = model, .options = *options, .messages = messages};
  qdot_status status = qd_arena_construct(&made->arena, messages, compile, made);
  if (status == QDOT_OK) return status;
  free(made);
  *run = NULL;
  return status;
}

void qdot_run_free(qdot_run *run) {
  if (run) qd_arena_free(run->arena);
  free(run);
}

// Reads into the spare row, so that a failure leaves the last good one.
static qdot_status read_row(qdot_run *run, qdot_messages *messages) {
  double *row = run->next_row;
  qdot_status status = qdot_sim_read(run->session.sim, row, messages);
  if (status != QDOT_OK) return status;
  run->next_row = run->row;
  run->row = row;
  return QDOT_OK;
}

static qdot_status hand_over(const qdot_run *run, const qdot_row_sink *sink) {
  return !sink || sink->take(sink->context, run->row) ? QDOT_OK : QDOT_CANCELLED;
}

static qdot_status move_towards(qdot_run *run, double t, bool one_step) {
  qdot_sim *sim = run->session.sim;
  qdot_status status =
      one_step ? qdot_sim_step(sim, t, run->messages) : qdot_sim_advance(sim, t, run->messages);
  if (run->lost_an_event) return QDOT_NO_MEMORY;
  if (status == QDOT_OK) return read_row(run, run->messages);
  if (status == QDOT_NO_SOLUTION) read_row(run, NULL);
  return status;
}

static qdot_status travel(qdot_run *run, const qdot_row_sink *sink) {
  const double end = run->schedule.duration;
  qdot_status status = run->skip > 0 ? move_towards(run, run->skip, false) : QDOT_OK;
  if (status == QDOT_OK) status = hand_over(run, sink);
  qdot_sim_info now = qdot_sim_describe(run->session.sim);
  for (int64_t row = qd_schedule_row_after(&run->schedule, run->skip);
       status == QDOT_OK && now.t < end && !now.stopped;) {
    double t = sink ? qd_schedule_time(&run->schedule, row) : end;
    status = move_towards(run, t, sink && sink->at_steps);
    if (status == QDOT_OK) status = hand_over(run, sink);
    now = qdot_sim_describe(run->session.sim);
    if (now.t >= t) row++;
  }
  return status;
}

static qdot_status travel_by_marks(qdot_run *run, const qdot_row_sink *sink) {
  for (bool is_marked = true; is_marked;) {
    qdot_status status =
        qd_sim_advance_to_mark(run->session.sim, run->schedule.duration, &is_marked, run->messages);
    if (run->lost_an_event) return QDOT_NO_MEMORY;
    if (status == QDOT_NO_SOLUTION) read_row(run, NULL);
    if (status == QDOT_OK) status = read_row(run, run->messages);
    if (status == QDOT_OK && is_marked) status = hand_over(run, sink);
    if (status != QDOT_OK) return status;
  }
  return QDOT_OK;
}

qdot_status qdot_run_solve(qdot_run *run, const qdot_row_sink *sink, qdot_messages *messages) {
  double started = qd_clock();
  qdot_run_info *info = &run->info;
  info->start = info->final = NULL;
  run->messages = messages;
  run->events.count = 0;
  run->lost_an_event = false;
  bool by_marks = run->session.sim->pauses = qd_model_timing(run->model).rows_at;
  qdot_status status = qdot_sim_start(run->session.sim, messages);
  if (status == QDOT_OK) status = read_row(run, messages);
  if (status != QDOT_OK) return status;
  memcpy(run->start, run->row, run->session.n_columns * sizeof *run->row);

  status = by_marks ? travel_by_marks(run, sink) : travel(run, sink);
  run->session.sim->pauses = false;
  if (status == QDOT_OK) qdot_sim_finish(run->session.sim, messages);
  info->start = run->start;
  info->final = run->row;
  info->start_energy = run->start + info->n_columns;
  info->final_energy = run->row + info->n_columns;
  info->events = run->events.at;
  info->n_events = run->events.count;
  info->complete = status == QDOT_OK;
  info->sim = qdot_sim_describe(run->session.sim);
  info->solve_seconds = qd_clock() - started;
  run->stepped = qdot_sim_stepped(run->session.sim);
  if (status == QDOT_OK && run->verifier)
    status = qd_verify(run->verifier, run->schedule.duration, run->row, true, messages);
  return status;
}

const qdot_run_info *qdot_run_describe(const qdot_run *run) { return &run->info; }

double qdot_run_stepped(const qdot_run *run) { return run->stepped; }

const double *qdot_run_errors(const qdot_run *run) {
  return run->verifier && run->info.complete ? run->verifier->errors : NULL;
}

double qdot_run_parting(const qdot_run *run) { return qdot_run_errors(run) ? run->verifier->parting : NAN; }

static qdot_status make_json(void *context) {
  qdot_run *run = context;
  run->json = qd_run_json(run->arena, run);
  return QDOT_OK;
}

const char *qdot_run_json(qdot_run *run) {
  return run->info.final && qd_arena_try(run->arena, NULL, make_json, run) == QDOT_OK ? run->json : NULL;
}
