// The variational equations, dY/dt = df/dy Y + df/dp dp, along the dense output of the run's last step. They
// have a stepper of their own, since they may need shorter steps than the run, as about a state of rest.
// In a direct mode their right side is compiled from the graph. In any other it is a slope.
#include "runtime/simulate/variations/variations.h"

enum { LOOSER = 100 }; // than the run's tolerance, so that they usually take the run's own steps
enum { MOST_STEPS = 1 << 14, MOST_BRIEF_STEPS = 64 }; // within one of the run's
enum { MOST_COUPLED = 64 };                           // variables, for a dense pattern
static const double loosest = 1e-4;
static const double brief = 1e-3; // of a long step

static bool rate_of(qdot_sim *sim, double t, const double *y, double *rate) {
  return qd_solver_rate(sim->solver, t, y, rate);
}

static void load_frame(qdot_sim *sim) {
  qd_variations *v = sim->variations;
  qd_pack_spread(sim->program->frame_size, sim->solver->frame, (qd_pack *)v->routine.frame);
  qd_routine_prepare(&v->routine);
  v->mode_count = sim->solver->mode_count;
}

QD_VECTORIZED static bool vary_directly(qdot_sim *sim, double t, const double *columns, double *rates) {
  qd_variations *v = sim->variations;
  int n = v->n, n_y = sim->program->n_y, last = v->count - 1;
  qd_pack *params = v->in + n_y + n, poison = {0};
  *(qd_pack *)v->routine.frame = qd_splat(t); // QD_TIME comes first
  qd_pack_spread(n_y, v->y, v->in);
  for (int pack = 0; pack <= last / QD_WIDTH; pack++) {
    bool is_last = pack == last / QD_WIDTH;
    for (int k = 0; k < sim->model->params.count && v->params && (pack == 0 || is_last); k++)
      params[k][last % QD_WIDTH] = is_last ? v->params[k] : 0;
    const qd_pack *from = (const qd_pack *)QD_ROW(columns, pack, n * QD_WIDTH);
    qd_pack *to = (qd_pack *)QD_ROW(rates, pack, n * QD_WIDTH);
    for (int i = 0; i < n; i++)
      ((volatile qd_pack *)v->in)[n_y + i] = from[i]; // too few for a call of memcpy
    qd_routine_run(&v->routine, (const double *)v->in, (double *)v->out);
    for (int i = 0; i < n; i++) poison += 0 * (to[i] = v->out[i]);
  }
  return v->out[n][0] != 0 && qd_pack_sum(poison) == 0;
}

static bool vary_by_slopes(qdot_sim *sim, double t, const double *columns, double *rates) {
  qd_variations *v = sim->variations;
  qd_vec_zero(qd_packs_for(v->count) * QD_WIDTH * v->n, rates);
  for (int c = 0; c < v->count; c++) {
    ptrdiff_t first = qd_variation(v, c, 0) - (double *)v->at;
    for (int i = 0; i < v->n; i++) v->change[i] = columns[first + QD_WIDTH * i];
    qd_direction direction = {0, v->change, c == v->count - 1 ? v->params : NULL};
    const double *slope = qd_slope(sim, rate_of, v->n, t, v->y, direction);
    if (!slope) return false;
    for (int i = 0; i < v->n; i++) rates[first + QD_WIDTH * i] = slope[i];
  }
  return true;
}

static bool is_direct(const qdot_sim *sim) {
  return sim->variations->routine.code && sim->solver->is_direct && sim->solver->nudged.count == 0;
}

static bool vary(void *context, double t, const double *columns, double *rates) {
  qdot_sim *sim = context;
  qd_stepper_interpolate(sim->stepper, t, sim->variations->y);
  return (is_direct(sim) && vary_directly(sim, t, columns, rates)) || vary_by_slopes(sim, t, columns, rates);
}

// For the stiff method: no column touches another.
static void find_pattern(qd_arena *arena, const qdot_program *program, qd_ode *ode) {
  int n = program->n_driving, *row_start = QD_NEW(arena, int, ode->n + 1);
  if (!program->row_start && n > MOST_COUPLED) return;
  qd_ints columns = {0};
  for (int row = 0; row < ode->n; row++) {
    int i = row / QD_WIDTH % n, first = row - QD_WIDTH * i;
    int from = program->row_start ? program->row_start[i] : 0,
        to = program->row_start ? program->row_start[i + 1] : n;
    for (int e = from; e < to; e++)
      QD_PUSH(arena, columns, first + QD_WIDTH * (program->row_start ? program->row_columns[e] : e));
    row_start[row + 1] = columns.count;
  }
  ode->row_start = row_start;
  ode->columns = columns.at;
}

qd_variations *qd_variations_create(qd_arena *arena, qdot_sim *sim, int count) {
  const qdot_program *program = sim->program;
  int n = program->n_driving, n_params = sim->model->params.count, packs = qd_packs_for(count);
  qd_variations *v = QD_NEW(arena, qd_variations, 1);
  *v = (qd_variations){n,
                       count,
                       QD_NEW(arena, qd_pack, packs * n),
                       .time = QD_NEW(arena, double, count),
                       .is_angle = program->is_angle,
                       .in = QD_NEW(arena, qd_pack, program->n_y + n + n_params),
                       .out = QD_NEW(arena, qd_pack, n + 1),
                       .kept_params = QD_NEW(arena, double, n_params),
                       .saltation = qd_saltation_create(arena, sim)};
  double **vectors[] = {&v->size, &v->y, &v->moved, &v->change, &v->ahead, &v->behind, &v->slope, &v->rate};
  for (int i = 0; i < QD_COUNT(vectors); i++)
    *vectors[i] = QD_NEW(arena, double, program->n_y + program->guards.end + sim->model->events.count);
  if (program->variational)
    v->routine =
        qd_routine_create(arena, program->variational, (double *)QD_NEW(arena, qd_pack, program->frame_size));
  qd_ode ode = {.n = packs * QD_WIDTH * n, .n_driving = packs * QD_WIDTH * n, .context = sim, .rate = vary};
  find_pattern(arena, program, &ode);
  v->stepper = qd_stepper_create(
      arena, &ode, qd_min(LOOSER * qd_max(sim->options.tolerance, qd_least_tolerance), loosest));
  return v;
}

void qd_variations_clear(qd_variations *v) {
  memset(v->at, 0, (size_t)(qd_packs_for(v->count) * v->n) * sizeof *v->at);
  qd_vec_zero(v->count, v->time);
}

void qd_variations_begin(qdot_sim *sim, double span) {
  qd_variations *v = sim->variations;
  v->t = qd_now(sim);
  v->has_failed = v->was_simultaneous = false;
  v->time_size = qd_step_share * span;
  qd_stepper_reset(v->stepper, v->t, span);
  qd_slopes_measure(sim);
  qd_saltation_project(sim, v->t, sim->state.y);
  v->has_failed |= !qd_solver_rate(sim->solver, v->t, sim->state.y, v->rate);
  for (int c = 0; c < v->count; c++)
    for (int i = 0; i < v->n; i++) *qd_variation(v, c, i) -= v->time[c] * v->rate[i];
  qd_vec_zero(v->count, v->time);
  v->last_transition = NAN;
  v->is_restarted = true;
}

// The errors of a column are measured against its present size.
static void restart(qdot_sim *sim) {
  qd_variations *v = sim->variations;
  qd_stepper_restart(v->stepper, v->t, (const double *)v->at);
  for (int c = 0; c < v->count; c++) {
    qd_direction direction = qd_column_direction(v, c);
    direction.t = 0;
    double size = qd_direction_size(sim, direction),
           *scale = v->stepper->scale + (qd_variation(v, c, 0) - (double *)v->at);
    for (int i = 0; i < v->n; i++) scale[QD_WIDTH * i] = size * v->size[i];
  }
  qd_stepper_propose(v->stepper, sim->solver->last_step);
  v->is_restarted = false;
}

// They are singular where a slip in a plane ends. What is left of so brief a step is passed over.
static void carry(qdot_sim *sim, double t) {
  qd_variations *v = sim->variations;
  if (v->has_failed || t <= v->t + qd_time_resolution(t)) return;
  qd_slopes_measure(sim);
  if (is_direct(sim) && (v->is_restarted || v->mode_count != sim->solver->mode_count)) load_frame(sim);
  if (v->is_restarted) restart(sim);
  bool is_brief = t - v->t < brief * v->time_size, is_stuck = false;
  for (int steps = 0; v->stepper->t < t && !is_stuck; steps++)
    is_stuck =
        steps == (is_brief ? MOST_BRIEF_STEPS : MOST_STEPS) || qd_stepper_step(v->stepper, t) != QD_STEP_DONE;
  v->has_failed = is_stuck && !is_brief;
  memcpy(v->at, v->stepper->y, (size_t)(qd_packs_for(v->count) * v->n) * sizeof *v->at);
}

void qd_variations_catch_up(qdot_sim *sim) {
  qd_variations *v = sim->variations;
  v->has_failed |= sim->run->method.is_stepping || sim->run->method.n_steps > 0;
  while (v->t < qd_now(sim)) {
    double t = v->t < v->skip ? qd_min(v->skip, qd_now(sim)) : qd_now(sim);
    v->is_restarted |= v->stepper->t != v->t;
    carry(sim, t);
    v->t = t;
    if (v->is_normalized && !v->has_failed) qd_lyapunov_normalize(sim);
  }
}
