// The steady motion that the start leads to. Steady motions are solved for from many places, and those that
// are unstable are dropped. Only if several remain is the model run, just far enough to tell them apart.
#include "runtime/simulate/sim.h"
#include "studies/balance/attitudes.h"
#include "studies/balance/equilibrate.h"
#include "studies/balance/spectrum.h"

enum { RESTARTS = 64, MAX_STAGES = 40, MAX_STEPS = 200000 };

typedef struct {
  qd_balance_problem *problem;
  qd_study *study;
  const bool *periodic;
  const double *start;
  QD_LIST(const double *) unstable;
  qd_operating_point *best; // the nearest to the start that is not unstable
  bool found, several;
  double slowest; // the least rate at which a disturbance of those decays
} search;

// Where the model has no eigenvalues, as without masses, nothing speaks against a motion.
static bool may_last(search *h, const qd_operating_point *op) {
  qd_study *s = h->study;
  for (int k = 0; k < h->unstable.count; k++)
    if (qd_scaled_distance(h->problem, h->periodic, h->unstable.at[k], op->point) < qd_same_motion)
      return false;
  qd_arena *scratch = qd_arena_child(s->work);
  const qd_linearized *linear = qd_linearize_at(s, scratch, op, NULL);
  qd_spectrum spectrum = {0};
  if (linear) qd_find_spectrum(s, scratch, linear, &spectrum, NULL);
  bool grows = false;
  for (int k = 0; k < spectrum.modes.count; k++) {
    double decay = -creal(spectrum.modes.at[k].value);
    grows = grows || qd_grows(&spectrum.modes.at[k]);
    if (decay > qd_growing * cabs(spectrum.modes.at[spectrum.modes.count - 1].value))
      h->slowest = fmin(h->slowest, decay);
  }
  qd_arena_free(scratch);
  if (grows) QD_PUSH(s->work, h->unstable, qd_point_copy(s, s->work, op->point));
  return !grows;
}

static double from_start(const search *h, const qd_operating_point *op) {
  return qd_scaled_distance(h->problem, h->periodic, op->point, h->start);
}

static void consider(search *h, const qd_operating_point *op) {
  bool known =
      h->found && qd_scaled_distance(h->problem, h->periodic, h->best->point, op->point) < qd_same_motion;
  if (known || !may_last(h, op)) return;
  h->several = h->found;
  if (!h->found || from_start(h, op) < from_start(h, h->best)) qd_operating_point_copy(h->study, op, h->best);
  h->found = true;
}

static void release_program(void *program) { qdot_program_free(program); }
static void release_sim(void *sim) { qdot_sim_free(sim); }

// A run from the study's start, whose rows begin with t, each coordinate and its velocity, and the states.
static qdot_sim *start_run(qd_study *s, qd_arena *arena, int *n_columns) {
  qdot_program *program = NULL;
  qdot_sim *sim = NULL;
  qdot_sim_options options = qdot_sim_defaults();
  options.tolerance = qd_scouting_tolerance;
  if (qdot_program_create(s->loaded, &(qdot_request){.trajectory = true}, &program, NULL) == QDOT_OK)
    qdot_sim_create(program, &options, &sim, NULL);
  qd_arena_defer(arena, release_program, program);
  qd_arena_defer(arena, release_sim, sim);
  if (!sim) return NULL;
  const qdot_column *columns = NULL;
  *n_columns = qdot_program_columns(program, &columns);
  int n_params = s->model->params.count;
  for (int i = 0; i < n_params; i++)
    if (isfinite(s->origin[qd_slot(s, QD_PARAM, i)]))
      qd_sim_set(sim, i, s->origin[qd_slot(s, QD_PARAM, i)], NULL);
  for (int j = 0; j < 2 * s->n; j++) qd_sim_set(sim, n_params + j, s->origin[qd_slot(s, QD_COORD, j)], NULL);
  for (int k = 0; k < s->n_states; k++)
    if (!qd_is_spin_axis(s->model, k))
      qd_sim_set(sim, n_params + 2 * s->n + k, s->origin[qd_slot(s, QD_STATE, k)], NULL);
  return qdot_sim_start(sim, NULL) == QDOT_OK ? sim : NULL;
}

static bool run_until(qdot_sim *sim, double t) {
  for (qdot_sim_info info = qdot_sim_describe(sim); info.t < t; info = qdot_sim_describe(sim))
    if (info.stopped || info.steps + info.events > MAX_STEPS || qdot_sim_step(sim, t, NULL) != QDOT_OK)
      return false;
  return true;
}

// Takes a row of the run back to t = 0 along its motion.
static void read_row(const search *h, const double *row, qd_operating_point *op) {
  const qd_study *s = h->study;
  qd_place_at_start(h->problem, op);
  for (int j = 0; j < s->n; j++) {
    const qd_attitude *attitude = qd_attitude_of(s->model, j);
    const double *at = &row[qd_trajectory_column(s->model, QD_COORD, j)];
    if (attitude && attitude->coord == j) qd_read_attitude(s, attitude, at, op->point);
    if (attitude) continue;
    double velocity = h->problem->moves[j] ? at[1] : 0;
    op->point[qd_slot(s, QD_COORD, j)] = at[0] - velocity * row[0];
    op->point[qd_slot(s, QD_VELOCITY, j)] = velocity;
  }
  for (int k = 0; k < s->n_states; k++)
    if (h->problem->balanced[k])
      op->point[qd_slot(s, QD_STATE, k)] = row[qd_trajectory_column(s->model, QD_STATE, k)];
}

// Whether a run comes to stay by one of the steady motions, which then becomes the best.
static bool follow(search *h, qd_arena *arena) {
  qd_study *s = h->study;
  int n_columns = 0;
  qdot_sim *sim = start_run(s, arena, &n_columns);
  double *row = QD_NEW(arena, double, n_columns), *previous = qd_point_copy(s, arena, h->start);
  double t = isfinite(h->slowest) ? 1 / h->slowest : s->scale[qd_slot(s, QD_TIME, 0)] / 10;
  qd_operating_point op = qd_operating_point_create(s);
  for (int stage = 0; sim && stage < MAX_STAGES; stage++) {
    if (!run_until(sim, t * pow(1.5, stage)) || qdot_sim_read(sim, row, NULL) != QDOT_OK) return false;
    read_row(h, row, &op);
    const double *reached = qd_point_copy(s, arena, op.point);
    qd_guess_active_set(h->problem, &op, NULL);
    if (!qd_equilibrate(h->problem, &op, reached)) continue;
    bool stays = qd_scaled_distance(h->problem, h->periodic, op.point, previous) < qd_same_motion;
    qd_vec_copy(s->slots.size, op.point, previous);
    if (!stays || qd_scaled_distance(h->problem, h->periodic, op.point, reached) > qd_nearby ||
        !may_last(h, &op))
      continue;
    qd_operating_point_copy(s, &op, h->best);
    return true;
  }
  return false;
}

// Brings the operating point as near to the start as it can come without changing the motion.
static void choose_place(search *h) {
  qd_operating_point moved = qd_operating_point_create(h->study);
  qd_operating_point_copy(h->study, h->best, &moved);
  double *target = qd_point_copy(h->study, h->study->work, h->best->point);
  for (int j = 0; j < h->study->n; j++) {
    int slot = qd_slot(h->study, QD_COORD, j);
    if (h->problem->moves[j]) target[slot] = h->start[slot];
  }
  if (qd_equilibrate(h->problem, &moved, target) &&
      qd_scaled_distance(h->problem, h->periodic, moved.point, target) < qd_same_motion)
    qd_operating_point_copy(h->study, &moved, h->best);
}

static bool is_the_start(const search *h, const qd_operating_point *op) {
  const qd_study *s = h->study;
  for (int j = 0; j < s->n; j++) {
    int slot = qd_slot(s, QD_VELOCITY, j);
    if (!h->problem->moves[j] && fabs(s->origin[slot]) > qd_same_motion * s->scale[slot]) return false;
  }
  return from_start(h, op) < qd_same_motion;
}

static qdot_status report_failure(search *h, qd_operating_point *first) {
  if (h->unstable.count == 0) {
    qd_report_unbalanced(h->problem, first, "no steady motion was found");
    if (h->study->model->attitudes.count > 0)
      qd_hint(h->study->messages,
              "a rotation coordinate can spin steadily only about the axis of its start `.omega`");
  } else {
    qd_error(h->study->messages, QD_NOWHERE,
             "the start leads to no steady motion: all that were found are unstable");
    qd_hint(h->study->messages, "'qdot run' shows what it does instead");
  }
  return QDOT_NO_SOLUTION;
}

// A rotation coordinate turns steadily only about the axis of its start spin, and only if that changes no
// force.
static void warn_of_spins(const qd_balance_problem *p) {
  qd_study *s = p->study;
  for (int i = 0; i < s->model->attitudes.count; i++) {
    const qd_attitude *a = &s->model->attitudes.at[i];
    if (memchr(p->moves + a->coord, true, 3) ||
        qd_vec_largest(3, s->origin + qd_slot(s, QD_VELOCITY, a->coord)) == 0)
      continue;
    qd_caveat(s, s->model->coords.at[a->coord].position.span,
              qd_format(s->work,
                        "the spin of '%s' is left out, since its inertia or its forces change as it turns",
                        a->name));
    qd_hint(s->messages, "for a precession, write the orientation with angles; for an uneven body, use 'qdot "
                         "periodic --here --period T'");
  }
}

qdot_status qd_find_steady_motion(qd_balance_problem *p, qd_operating_point *op) {
  qd_study *s = p->study;
  warn_of_spins(p);
  qd_operating_point first = qd_operating_point_create(s), trial = qd_operating_point_create(s);
  qd_place_at_start(p, &first);
  search h = {.problem = p,
              .study = s,
              .periodic = qd_find_periodic(s),
              .start = qd_point_copy(s, s->work, first.point),
              .best = op,
              .slowest = INFINITY};
  qd_guess_active_set(p, &first, NULL);
  if (qd_equilibrate(p, &first, h.start)) {
    qd_operating_point_copy(s, &first, op);
    if (!s->stable && is_the_start(&h, &first)) return QDOT_OK;
    consider(&h, &first);
  }
  for (int attempt = 0; attempt < qd_affordable_solves(p, RESTARTS) && !h.several; attempt++) {
    qd_place_at_random(p, &trial, attempt);
    if (qd_equilibrate(p, &trial, NULL)) consider(&h, &trial);
  }
  if (!h.found) return report_failure(&h, &first);
  qd_arena *scratch = qd_arena_child(s->work);
  if (h.several && !follow(&h, scratch))
    qd_warning(s->messages, QD_NOWHERE,
               "there are several steady motions, and a run settles on none; this one is near the start");
  qd_arena_free(scratch);
  choose_place(&h);
  return QDOT_OK;
}
