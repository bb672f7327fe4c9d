#include "runtime/simulate/verify.h"

#include "core/base/text.h"
#include "runtime/simulate/sim.h"

enum { SAMPLES = QD_N_SAMPLES, TIGHTER = 100, FINER = 4 };
static const double finest_tolerance = 1e-15; // below it, the repeat is looser instead
static const double agreement = 1e-3;         // three digits
static const double least_size =
    1e-4; // a value that passes through zero is judged against this share of its peak
static const double vanishing = 0.3; // a column whose peak falls to this share in the repeat is truly zero

int64_t qd_sim_fine_steps(const qdot_sim *sim) {
  return qdot_sim_describe(sim).steps - sim->stepper->steps + qd_stepper_fine_steps(sim->stepper);
}

qd_verifier *qd_verifier_create(qd_arena *arena, qdot_sim *sim) {
  int count = sim->model->columns.count;
  qd_verifier *v = QD_NEW(arena, qd_verifier, 1);
  *v = (qd_verifier){.sim = sim,
                     .n_columns = count,
                     .n_judged = count,
                     .samples = QD_NEW(arena, double, (SAMPLES + 1) * count)};
  double **vectors[] = {&v->errors, &v->row, &v->peaks, &v->first_peaks};
  for (int i = 0; i < QD_COUNT(vectors); i++) *vectors[i] = QD_NEW(arena, double, count);
  return v;
}

static void set_accuracy(qdot_sim *sim, double tolerance, double step_share) {
  sim->options.tolerance = tolerance;
  sim->step_share = step_share;
  qd_stepper_set_tolerance(sim->stepper, tolerance);
}

// A row that cannot be read is all NAN.
static qdot_status read_at(qd_verifier *v, double t, double *row, double *peaks) {
  QD_TRY(qdot_sim_advance(v->sim, t, NULL));
  bool is_read = qdot_sim_read(v->sim, row, NULL) == QDOT_OK;
  for (int c = 0; c < v->n_columns; c++) {
    if (!is_read) row[c] = NAN;
    peaks[c] = fmax(peaks[c], fabs(row[c]));
  }
  return QDOT_OK;
}

static double sample_time(double end, int k) { return end * k / SAMPLES; }

// The last sample is the run's own end, which a condition may have moved.
static qdot_status repeat(qd_verifier *v, double end, double horizon) {
  qd_vec_zero(v->n_columns, v->peaks);
  QD_TRY(qdot_sim_start(v->sim, NULL));
  for (int k = 0; k <= SAMPLES; k++)
    QD_TRY(read_at(v, k < SAMPLES ? sample_time(end, k) : horizon, QD_ROW(v->samples, k, v->n_columns),
                   v->peaks));
  return QDOT_OK;
}

// Moves y by the errors that the tolerance allows beside the largest kinetic energy, in irregular
// proportions.
static void perturb(qdot_sim *sim, double *y) {
  const qdot_program *program = sim->program;
  const double *rates = sim->solver->outputs[QD_K_OTHER_SIZES] + program->sizes.rates;
  double energy = qd_peak_energy(sim), t = qd_now(sim);
  for (int j = 0; j < program->n; j++) {
    double speed = qd_drift(sim, sqrt(2 * energy / sim->solver->weight[j])) * (2 + sin(j));
    y[j] += speed * t;
    y[program->n + j] += speed;
  }
  for (int i = 0; i < program->integrals.count; i++) {
    int place = program->first_integral + i;
    bool is_work = sim->model->integrals.at[program->integrals.at[i]].kind != QD_INTEGRAL_PLAIN;
    y[place] += qd_drift(sim, t * rates[place - 2 * program->n] + (is_work ? energy : 0)) * (2 + sin(i));
  }
}

static const double *columns_at(qdot_sim *sim, const double *y) {
  qd_solver_move(sim->solver, qd_now(sim), y);
  if (sim->run->method.is_stepping || qd_solver_solve(sim->solver, qd_now(sim), y))
    qd_solver_measure(sim->solver);
  return qd_solver_run(sim->solver, QD_K_COLUMNS);
}

// What is no more than the error of its terms has no digits to lose: the ledger's error, a closed gap, or a
// motion that symmetry rules out.
static void leave_out_zeros(qd_verifier *v) {
  qdot_sim *sim = v->sim;
  qd_vec_copy(v->n_columns, columns_at(sim, sim->scratch), v->row);
  perturb(sim, sim->scratch);
  const double *moved = columns_at(sim, sim->scratch);
  const double *terms = sim->solver->outputs[QD_K_OTHER_SIZES] + sim->program->sizes.columns;
  for (int c = 0; c < v->n_columns; c++) {
    double noise = qd_drift(sim, terms[c]) + fabs(moved[c] - v->row[c]);
    if (c >= v->n_judged || v->peaks[c] * sim->model->columns.at[c].factor <= noise) v->peaks[c] = INFINITY;
  }
}

// Runs as at first again, beside the samples. It takes a second pass to know which columns are only error.
static qdot_status find_parting(qd_verifier *v, double end) {
  qd_vec_zero(v->n_columns, v->first_peaks);
  if (!v->known) QD_TRY(qdot_sim_start(v->sim, NULL));
  for (int k = 0; k < SAMPLES; k++) {
    double *sample = QD_ROW(v->samples, k, v->n_columns);
    if (!v->known) QD_TRY(read_at(v, sample_time(end, k), v->row, v->first_peaks));
    const double *first = v->known ? QD_ROW(v->known, k, v->n_columns) : v->row;
    for (int c = 0; c < v->n_columns; c++) {
      sample[c] = fabs(sample[c] - first[c]);
      v->first_peaks[c] = fmax(v->first_peaks[c], fabs(first[c]));
    }
  }
  for (int c = 0; c < v->n_columns; c++)
    if (v->peaks[c] < vanishing * v->first_peaks[c]) v->peaks[c] = INFINITY;
  // A jump that the runs take at slightly different times may fall on one sample, but not on two.
  for (int k = SAMPLES - 2; k >= 0; k--) {
    const double *now = QD_ROW(v->samples, k, v->n_columns), *next = now + v->n_columns;
    for (int c = 0; c < v->n_columns; c++)
      if (qd_min(now[c], next[c]) > agreement * v->peaks[c] && now[c] > 0) v->parting = sample_time(end, k);
  }
  return QDOT_OK;
}

// The column that agrees least at the end, if that is in fewer than three digits; else -1.
static int worst_column(const qd_verifier *v, const double *row, double *share) {
  int worst = -1;
  *share = agreement;
  for (int c = 0; c < v->n_columns; c++) {
    double own = v->errors[c] / fmax(fabs(row[c]), least_size * v->peaks[c]);
    if (!(own > *share)) continue;
    worst = c;
    *share = own;
  }
  return worst;
}

static void warn(const qd_verifier *v, const double *row, bool whole_run, qdot_messages *messages) {
  const char *unit = v->sim->model->has_units ? " s" : "";
  char parting[64] = "";
  double share = 0;
  int worst = worst_column(v, row, &share), digits = (int)fmax(floor(-log10(share)), 0);
  if (worst < 0 && !(whole_run && isfinite(v->parting))) return;
  if (isfinite(v->parting))
    (void)qd_print_into(parting, sizeof parting, "; the two runs part at about t = %.4g%s", v->parting, unit);
  if (worst >= 0)
    qd_warning(messages, QD_NOWHERE, "a more accurate run agrees on %s in %s (it differs by %.2g)%s",
               v->sim->model->columns.at[worst].name,
               digits == 0   ? "no digit"
               : digits == 1 ? "only one digit"
                             : "only two digits",
               v->errors[worst], parting);
  else
    qd_warning(messages, QD_NOWHERE, "a more accurate run ends alike, but differs on the way%s", parting);
  qd_hint(messages, qdot_sim_stepped(v->sim) > 0
                        ? "try a shorter --step; if the time of parting hardly moves, the motion is chaotic"
                        : "try a tighter --tol; if the time of parting hardly moves, the motion is chaotic");
}

static qdot_status compare(qd_verifier *v, double horizon, const double *row, bool whole_run,
                           qdot_messages *messages) {
  qdot_sim *sim = v->sim;
  double end = qd_now(sim), tolerance = sim->options.tolerance, unused = 0;
  bool was_met = sim->run->info.until_met;
  set_accuracy(sim, tolerance / TIGHTER >= finest_tolerance ? tolerance / TIGHTER : tolerance * FINER,
               1.0 / FINER);
  qdot_status status = repeat(v, end, horizon);
  if (status == QDOT_OK) leave_out_zeros(v);
  bool has_ended_alike = status == QDOT_OK && sim->run->info.until_met == was_met;
  double reached = qd_now(sim);
  set_accuracy(sim, tolerance, 1);
  if (status != QDOT_OK && status != QDOT_NO_SOLUTION) return status;
  for (int c = 0; c < v->n_columns; c++)
    v->errors[c] = has_ended_alike ? fabs(row[c] - QD_ROW(v->samples, SAMPLES, v->n_columns)[c]) : NAN;
  if (!has_ended_alike) {
    qd_warning(messages, QD_NOWHERE, "a more accurate run does not agree: it %s t = %.6g%s",
               status == QDOT_OK ? "has not met the condition by" : "fails at", reached,
               sim->model->has_units ? " s" : "");
    return QDOT_OK;
  }
  if (whole_run || worst_column(v, row, &unused) >= 0) QD_TRY(find_parting(v, end));
  warn(v, row, whole_run, messages);
  return QDOT_OK;
}

qdot_status qd_verify(qd_verifier *v, double horizon, const double *row, bool whole_run,
                      qdot_messages *messages) {
  qdot_sim *sim = v->sim;
  qdot_sim_options options = sim->options;
  sim->options.on_event = NULL;
  v->parting = NAN;
  qdot_status status = compare(v, horizon, row, whole_run, messages);
  sim->options = options;
  sim->messages = messages;
  return status;
}
