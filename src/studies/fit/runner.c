// Runs the model at trial values. It is compiled once, unless an unknown shapes it, as a drag's exponent
// does, or changes its layout.
#include "core/base/text.h"
#include "runtime/simulate/sim.h"
#include "studies/fit/problem.h"

#include <math.h>
#include <string.h>

// A trial may take this many evaluations, or this many times those of a reasonable run.
enum { FREE_EVALUATIONS = 200000, WORK_RATIO = 50 };

// One experiment's simulation.
typedef struct {
  qd_runner *runner;
  const qd_experiment *experiment;
  qdot_sim_options options;
  const qdot_model *model; // the experiment's, or a variant for other values
  qd_arena *variant;       // holds that
  qdot_program *program;
  qdot_sim *sim;
  double *trial;  // [n]: the unknowns' values in the run at hand
  double *latest; // [n]: the unknowns' values in the run that gave its rows in `values`
  int n_latest_rows;
  int64_t budget; // 0 until a run has been accepted
} rig;

struct qd_runner {
  qdot_request request;
  rig *rigs;
  double *values; // [rows][matches]

  qdot_progress progress;
  double fraction;
  bool cancelled;
  int64_t runs;
};

static void release(void *resource) {
  rig *r = resource;
  qdot_sim_free(r->sim);
  qdot_program_free(r->program);
  r->sim = NULL;
  r->program = NULL;
}

static bool is_wanted(qd_runner *r) {
  if (r->progress.report && !r->progress.report(r->progress.context, r->fraction)) r->cancelled = true;
  return !r->cancelled;
}

static bool is_within_budget(const rig *r) {
  return r->budget == 0 || qdot_sim_describe(r->sim).evaluations <= r->budget;
}

static bool may_go_on(void *context, double fraction) {
  (void)fraction;
  const rig *r = context;
  return is_wanted(r->runner) && is_within_budget(r);
}

static qdot_status compile(rig *r, const qdot_model *model, qdot_messages *messages) {
  r->model = model;
  qdot_status status = qdot_program_create(model, &r->runner->request, &r->program, messages);
  return status == QDOT_OK ? qdot_sim_create(r->program, &r->options, &r->sim, messages) : status;
}

qdot_status qd_runner_create(qd_fit_problem *p, qdot_messages *messages) {
  const qd_measured *data = &p->data;
  qd_runner *runner = p->runner = QD_NEW(p->arena, qd_runner, 1);
  runner->request = p->request;
  runner->progress = p->progress;
  runner->values = qd_alloc(p->arena, (size_t)data->n_rows, (size_t)data->n_matches * sizeof(double));
  runner->rigs = QD_NEW(p->arena, rig, data->n_experiments);
  qdot_status status = QDOT_OK;
  for (int e = 0; e < data->n_experiments && status == QDOT_OK; e++) {
    rig *r = &runner->rigs[e];
    const qdot_fit_file *file = &data->experiments[e].file;
    *r = (rig){runner, &data->experiments[e], qdot_sim_defaults(), .trial = QD_NEW(p->arena, double, p->n),
               .latest = QD_NEW(p->arena, double, p->n)};
    qd_arena_defer(p->arena, release, r);
    r->options.tolerance = p->tolerance;
    r->options.duration = data->times[file->first_row + file->rows - 1] - file->start;
    r->options.progress = (qdot_progress){may_go_on, r};
    status = compile(r, r->experiment->model, messages);
  }
  return status;
}

void qd_runner_set_tolerance(qd_fit_problem *p, double tolerance) {
  p->tolerance = tolerance;
  for (rig *r = p->runner->rigs; r < p->runner->rigs + p->data.n_experiments; r++) {
    r->options.tolerance = tolerance;
    r->budget = r->n_latest_rows = 0;
    if (!r->sim) continue;
    qdot_sim_free(r->sim);
    r->sim = NULL;
    qdot_status status = qdot_sim_create(r->program, &r->options, &r->sim, NULL);
    if (status != QDOT_OK) qd_arena_escape(p->arena, status);
  }
}

static bool shapes(const qd_fit_problem *p, const rig *r, int j) {
  return r->experiment->inputs[j] >= 0 && p->unknowns[j].declared->structural;
}

static bool serves(const qd_fit_problem *p, const rig *r, qd_changes changes) {
  if (!r->sim) return false;
  for (int j = 0; j < p->n; j++)
    if (shapes(p, r, j) && r->trial[j] != qdot_model_describe(r->model)->inputs[changes.inputs[j]].value)
      return false;
  return qd_model_keeps_layout(r->model, changes);
}

static qdot_status start(qd_fit_problem *p, rig *r, const double *x, qdot_messages *messages) {
  for (int j = 0; j < p->n; j++) r->trial[j] = qd_unknown_value(p, x, j);
  qd_changes changes = {p->n, r->experiment->inputs, r->trial};
  if (!serves(p, r, changes)) {
    release(r);
    qd_arena_free(r->variant);
    r->variant = qd_arena_child(p->arena);
    const qdot_model *model = NULL;
    QD_TRY(qd_model_with_values(r->variant, r->experiment->model, changes, &model, messages));
    QD_TRY(compile(r, model, messages));
  }
  for (int j = 0; j < p->n; j++)
    if (changes.inputs[j] >= 0 && !shapes(p, r, j))
      QD_TRY(qd_sim_set(r->sim, changes.inputs[j], r->trial[j], messages));
  return qdot_sim_start(r->sim, messages);
}

bool qd_run(qd_fit_problem *p, int experiment, const double *x, const double *times, int n_times,
            double *values, qdot_messages *messages) {
  enum { ROWS_BETWEEN_CHECKS = 32 };
  rig *r = &p->runner->rigs[experiment];
  p->runner->runs++;
  r->n_latest_rows = 0;
  qdot_status status = is_wanted(p->runner) ? start(p, r, x, messages) : QDOT_CANCELLED;
  for (int i = 0; i < n_times && status == QDOT_OK; i++, values += p->data.n_matches) {
    status = qdot_sim_advance(r->sim, times[i] - r->experiment->file.start, messages);
    if (status == QDOT_OK) status = qdot_sim_read(r->sim, values, messages);
    for (int k = 0; k < p->data.n_matches; k++) values[k] *= p->data.matches[k].result->factor;
    if (i % ROWS_BETWEEN_CHECKS == 0 && !is_within_budget(r)) return false;
  }
  if (p->runner->cancelled) qd_arena_escape(p->arena, QDOT_CANCELLED);
  if (status == QDOT_NO_MEMORY) qd_arena_escape(p->arena, status);
  return status == QDOT_OK;
}

// Runs an experiment through its rows among the first of the order, unless nothing has changed for it.
static bool update(qd_fit_problem *p, int experiment, const double *x, int n_rows, qdot_messages *messages) {
  rig *r = &p->runner->rigs[experiment];
  const qdot_fit_file *file = &r->experiment->file;
  int own_rows = 0;
  for (int k = n_rows - 1; k >= 0 && own_rows == 0; k--)
    if (p->data.order[k] >= file->first_row && p->data.order[k] < file->first_row + file->rows)
      own_rows = p->data.order[k] - file->first_row + 1;
  bool is_current = own_rows == r->n_latest_rows;
  for (int j = 0; j < p->n; j++) {
    is_current &= r->experiment->inputs[j] < 0 || r->latest[j] == qd_unknown_value(p, x, j);
    r->latest[j] = qd_unknown_value(p, x, j);
  }
  double *values = p->runner->values + (size_t)file->first_row * (size_t)p->data.n_matches;
  if (!is_current && !qd_run(p, experiment, x, p->data.times + file->first_row, own_rows, values, messages))
    return false;
  r->n_latest_rows = own_rows;
  return true;
}

bool qd_residuals(qd_fit_problem *p, const double *x, int n_rows, double *residuals,
                  qdot_messages *messages) {
  const qd_measured *data = &p->data;
  for (int e = 0; e < data->n_experiments; e++)
    if (!update(p, e, x, n_rows, messages)) return false;
  double *next = residuals;
  for (const int *row = data->order; row < data->order + n_rows; row++) {
    const double *value = p->runner->values + (size_t)*row * (size_t)data->n_matches;
    for (const qd_match *match = data->matches; match < data->matches + data->n_matches; match++, value++)
      if (!isnan(match->measured[*row])) *next++ = (*value - match->measured[*row]) * match->weight;
  }
  for (double *r = residuals; r < next && p->outlier_size > 0; r++)
    *r = p->outlier_size * asinh(*r / p->outlier_size);
  return isfinite(qd_rms(residuals, data->first_residual[n_rows]));
}

void qd_runner_accept(qd_fit_problem *p) {
  for (rig *r = p->runner->rigs; r < p->runner->rigs + p->data.n_experiments; r++) {
    int64_t budget = r->sim ? FREE_EVALUATIONS + WORK_RATIO * qdot_sim_describe(r->sim).evaluations : 0;
    if (budget > r->budget) r->budget = budget;
  }
}

void qd_runner_progress(qd_fit_problem *p, double fraction) {
  p->runner->fraction = fmax(p->runner->fraction, fraction);
}

void qd_runner_finish(qd_fit_problem *p, int experiment, qdot_messages *messages) {
  const rig *r = &p->runner->rigs[experiment];
  qdot_sim_info info = qdot_sim_describe(r->sim);
  qdot_sim_finish(r->sim, messages);
  if (!info.stopped || info.t >= r->options.duration) return;
  qd_warning(messages, QD_NOWHERE,
             "an event stops the run at %g s, and later rows are compared with its last state",
             r->experiment->file.start + info.t);
  qd_hint(messages, "leave them out with --between");
}

int64_t qd_runner_count(const qd_fit_problem *p) { return p->runner->runs; }
