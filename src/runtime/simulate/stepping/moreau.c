#include "runtime/simulate/stepping/moreau.h"

#include "runtime/forces/numerical.h"

// A force that jumps may never settle on one side, so the pieces follow only the first iterations.
enum { MOST_ITERATIONS = 30, FOLLOWING_ITERATIONS = 3, PROJECTIONS = 4, ERROR_MARGIN = 100 };
static const double good_progress = 0.1; // a matrix is kept while an iteration leaves this share of the error

static bool needs_projection(const qdot_program *program) {
  bool needs = false;
  for (const qd_interaction *own = program->interactions.at;
       own < program->interactions.at + program->interactions.count; own++)
    needs |= own->kind == QD_ROW_CONSTRAINT || program->templates.at[own->template].is_driven;
  return needs;
}

qd_moreau *qd_moreau_create(qd_arena *arena, qdot_sim *sim) {
  const qdot_program *program = sim->program;
  int n = program->n, entries = qd_midpoint_entries(program);
  qd_moreau *m = QD_NEW(arena, qd_moreau, 1);
  *m = (qd_moreau){.rule = qd_midpoint_create(arena, sim->solver),
                   .projects = needs_projection(program),
                   .pull = QD_NEW(arena, double, n),
                   .last_force = QD_NEW(arena, double, n),
                   .bias = QD_NEW(arena, double, program->n_rows),
                   .force_before = QD_NEW(arena, double, program->n_rows),
                   .rows_before.at = QD_NEW(arena, int, program->n_rows),
                   .taking_part.at = QD_NEW(arena, int, program->interactions.count),
                   .touching.at = QD_NEW(arena, int, program->interactions.count),
                   .laws = QD_NEW(arena, qd_step_law, program->interactions.count),
                   .ranges = QD_NEW(arena, qd_range, 1 + program->n_y),
                   .weights = QD_NEW(arena, qd_sparse, n)};
  m->room = entries == 0 && sim->problem_room
                ? sim->problem_room
                : qd_problem_room_create(arena, sim->solver, m->rule.count, entries);
  m->watches_guards = program->extremes.count > 0;
  for (int guard = program->guards.limits; guard < program->guards.extremes; guard++)
    m->watches_guards |= program->guard_moves[guard] || program->model->events.count > 0;
  double **states[] = {&m->y_before, &m->y_after, &m->rate_before, &m->base, &m->ahead};
  for (int i = 0; i < QD_COUNT(states); i++) *states[i] = QD_NEW(arena, double, program->n_y);
  int *diagonal = QD_NEW(arena, int, n);
  for (int j = 0; j < n; j++) {
    diagonal[j] = j;
    m->weights[j] = (qd_sparse){1, diagonal + j, sim->solver->weight + j};
  }
  return m;
}

// ---- Positions ----

void qd_moreau_project(qdot_sim *sim, double t, double *y) {
  qd_project_positions(sim, t, y, PROJECTIONS);
  qd_project_velocities(sim, t, y, PROJECTIONS);
}

static double present_gap(qdot_sim *sim, int i) { return qd_solver_rows(sim->solver, i)->position; }

// Along the rows of the solver's state.
static bool part(qdot_sim *sim, double (*gap_of)(qdot_sim *, int), double *y) {
  qd_moreau *m = sim->moreau;
  qd_solver *solver = sim->solver;
  bool overlaps = false;
  m->touching.count = 0;
  QD_EACH(i, solver->awake) {
    const qd_interaction *own = qd_interaction_of(sim, *i);
    if (own->kind == QD_ROW_FRICTION || !own->has_position) continue;
    double gap = own->kind == QD_ROW_CONTACT ? gap_of(sim, *i) : 0;
    overlaps = overlaps || (gap < -qd_redundant_slack * solver->sizes[*i].terms.position &&
                            gap < -qd_redundant_slack * qd_gap_size(sim, *i));
    sim->row_scratch[own->row[0]] = gap;
    m->touching.at[m->touching.count++] = *i;
  }
  if (!overlaps || !qd_inertia_terms(solver) || (!sim->program->mass_start && !qd_inertia_factor(solver)))
    return false;
  qd_vec_zero(sim->program->n, sim->change);
  qd_problem problem = {
      sim->program->n,         m->weights,      .interactions = m->touching, .bias = sim->row_scratch,
      .is_frictionless = true, .x = sim->change};
  if (qd_problem_solve(solver, m->room, &problem).error > qd_step_error) return false;
  qd_vec_add(sim->program->n, 1, sim->change, y);
  return true;
}

bool qd_moreau_part(qdot_sim *sim, double t, const double *at, double *y) {
  qd_solver_move(sim->solver, t, at);
  return part(sim, present_gap, y);
}

// Wakes the contacts that could close before the middle of the next step, at the velocities that z gives.
static void cover(qdot_sim *sim, bool with_z) {
  qd_moreau *m = sim->moreau;
  const qd_midpoint *rule = &m->rule;
  if (!sim->nearby) return;
  m->ranges[0] = qd_range_between(rule->t, rule->t + 2 * rule->h, 0);
  for (int i = 0; i < sim->program->n_y; i++) {
    double rate = i < rule->n ? rule->y[rule->n + i] + (with_z ? rule->h * rule->z[i] : 0)
                  : with_z && i < sim->program->first_integral ? rule->z[i - rule->n]
                                                               : 0;
    double ahead = i < rule->n ? rule->h / 2 * rule->y[rule->n + i] : 0;
    m->ranges[1 + i] = qd_range_between(rule->y[i], rule->y[i] + ahead + rule->h * rate, fabs(ahead));
  }
  if (!qd_nearby_cover(sim, m->ranges, rule->t + rule->h / 2, m->ahead)) return;
  qd_solver_move(sim->solver, rule->t + rule->h / 2, m->ahead);
  qd_solver_measure_terms(sim->solver);
}

static void move_ahead(qdot_sim *sim) {
  qd_moreau *m = sim->moreau;
  qd_solver_move(sim->solver, m->rule.t + m->rule.h / 2, m->ahead);
}

static void look_ahead(qdot_sim *sim) {
  qd_moreau *m = sim->moreau;
  qd_midpoint_ahead(&m->rule, m->ahead);
  if (m->projects) qd_moreau_project(sim, m->rule.t + m->rule.h / 2, m->ahead);
  move_ahead(sim);
}

// ---- Forces ----

static bool measure_pull(qdot_sim *sim) {
  const double *f = qd_inertia_terms(sim->solver);
  bool is_force = sim->program->kernels[QD_K_TERMS];
  for (int j = 0; j < sim->program->n && f; j++)
    sim->moreau->pull[j] = fabs(f[j]) / (is_force ? sim->solver->weight[j] : 1);
  return f;
}

static void put_back_forces(qdot_sim *sim) {
  const qd_moreau *m = sim->moreau;
  for (int k = 0; k < m->rows_before.count; k++)
    sim->solver->force[m->rows_before.at[k]] = m->force_before[k];
}

// A problem without a solution drives a self-stress without bound. From such a start, the next would keep it.
static void forget_attempt(qdot_sim *sim) {
  QD_EACH(i, sim->moreau->taking_part)
  for (int r = 0; r < qd_interaction_of(sim, *i)->size; r++)
    sim->solver->force[qd_interaction_of(sim, *i)->row[r]] = 0;
  put_back_forces(sim);
}

// Where there is no room to rebound, the impact is plastic and the contacts are wedged.
static bool solve_laws(qdot_sim *sim, qd_problem *problem) {
  qd_moreau *m = sim->moreau;
  qd_problem_result result = {0};
  move_ahead(sim);
  if (!sim->program->mass_start) qd_inertia_factor(sim->solver);
  for (int may_rebound = 1; may_rebound >= 0; may_rebound--) {
    qd_step_laws_pose(sim, may_rebound);
    problem->interactions = m->taking_part;
    result = qd_problem_solve(sim->solver, m->room, problem);
    m->error = result.error;
    if (result.error <= (may_rebound ? problem->tolerable : qd_step_error)) return true;
    forget_attempt(sim);
  }
  problem->is_frictionless = true;
  qd_problem_result smooth = qd_problem_solve(sim->solver, m->room, problem);
  bool is_jammed = smooth.status == QD_CONTACT_INFEASIBLE && smooth.culprit >= 0;
  int culprit = is_jammed ? smooth.culprit : result.culprit;
  qd_reach_impasse(sim, is_jammed ? QD_JAMMED : QD_GAVE_UP,
                   culprit < 0 ? -1 : qd_guard_of(sim->program, culprit, 0));
  return false;
}

static bool find_forces(qdot_sim *sim) {
  qd_moreau *m = sim->moreau;
  qd_midpoint *rule = &m->rule;
  qd_problem problem = {rule->count, .f = sim->solver->outputs[QD_K_TERMS], .bias = m->bias, .x = rule->z,
                        .tolerable = qd_noticeable};
  double last = INFINITY, tolerance = qd_max(sim->options.tolerance, qd_least_tolerance);
  bool has_changed = true;
  for (int iteration = 0; iteration < MOST_ITERATIONS; iteration++) {
    sim->run->info.evaluations++;
    if (!rule->is_linear) {
      qd_midpoint_move(rule);
      bool has_switched = iteration < FOLLOWING_ITERATIONS && qd_pieces_follow(sim, true);
      m->has_switched |= has_switched;
      has_changed |= has_switched;
      if (!qd_midpoint_evaluate(rule)) return false;
      double error = iteration == 0 ? INFINITY : qd_midpoint_error(rule, sim->stepper->scale);
      bool is_slow = error > good_progress * last;
      if (!has_changed && (error <= tolerance || (is_slow && error <= qd_noticeable))) return true;
      if (!qd_midpoint_linearize(rule, is_slow && error > tolerance, sim->stepper->scale, &problem))
        return false;
      last = error;
    }
    if (!solve_laws(sim, &problem)) return false;
    cover(sim, true);
    has_changed = qd_step_laws_revise(sim);
    if (rule->is_linear && !has_changed) return true;
  }
  qd_reach_impasse(sim, QD_GAVE_UP, -1);
  return false;
}

// ---- The step ----

// What is at rest does not creep by the rounding of its forces, or by what the solver has left of its error.
static void drop_rounding(qdot_sim *sim) {
  qd_moreau *m = sim->moreau;
  int n = sim->program->n;
  double largest = 0, *v = m->base + n, share = qd_rounding + qd_min(ERROR_MARGIN * m->error, qd_noticeable);
  for (int j = 0; j < n; j++)
    largest = qd_max(sim->root_weights[j] * (fabs(v[j]) + m->rule.h * m->pull[j]), largest);
  QD_EACH(i, m->taking_part) {
    const qd_interaction *own = qd_interaction_of(sim, *i);
    if (sim->solver->modes[*i].state != QD_HELD ||
        (own->is_of_contact && sim->solver->modes[*i - 1].state != QD_HELD))
      continue;
    double size = qd_max(largest, m->rule.h * fabs(sim->solver->force[own->row[0]]) *
                                      sqrt(sim->solver->sizes[*i].mobility));
    for (const int *j = own->columns; j < own->columns + sim->program->templates.at[own->template].n_columns;
         j++) {
      if (fabs(m->y_after[n + *j]) * sim->root_weights[*j] > share * size) continue;
      m->y_after[n + *j] = 0;
      m->rule.z[*j] = -v[*j] / m->rule.h; // for the ledger
      if (v[*j] == 0) m->y_after[*j] = m->base[*j];
    }
  }
}

static void integrate(qdot_sim *sim) {
  qd_moreau *m = sim->moreau;
  int first = sim->program->first_integral, count = sim->program->n_y - first;
  qd_vec_copy(sim->program->n_y, m->base, m->y_after);
  qd_midpoint_end(&m->rule, m->y_after);
  drop_rounding(sim);
  move_ahead(sim);
  if (count > 0)
    qd_vec_copy(count, qd_solver_run(sim->solver, QD_K_OTHER_RATES) + first, m->rate_before + first);
  // Deep inside another body a corner would no longer know the face that it came through.
  bool passes = false;
  QD_EACH(i, m->taking_part) passes |= m->laws[*i].passes;
  m->has_impact |= passes && part(sim, qd_step_next_gap, m->y_after);
  qd_step_laws_end(sim, m->y_after);
  qd_solver_mode_changed(sim->solver);
  if (count == 0) return;
  qd_midpoint_move(&m->rule);
  qd_vec_add(count, m->rule.h, qd_solver_run(sim->solver, QD_K_OTHER_RATES) + first, m->y_after + first);
}

// The heat of an impact is the energy that it takes, beyond what is supplied.
static void book_impact(qdot_sim *sim, double t, double *y) {
  qd_moreau *m = sim->moreau;
  qd_solver *solver = sim->solver;
  int heat = qd_solver_ledger_place(solver, QD_INTEGRAL_DISSIPATED, -1);
  int supply = qd_solver_ledger_place(solver, QD_INTEGRAL_SUPPLIED, -1);
  if (heat < 0 || supply < 0) return;
  qd_solver_move(solver, m->rule.t, m->y_before);
  double before = qd_solver_run(solver, QD_K_CONTINUOUS)[0];
  qd_solver_move(solver, t, y);
  double gain = qd_solver_run(solver, QD_K_CONTINUOUS)[0] - before;
  y[heat] = m->y_before[heat] + y[supply] - m->y_before[supply] - gain;
}

void qd_moreau_keep_forces(qdot_sim *sim) {
  qd_moreau *m = sim->moreau;
  m->rows_before.count = 0;
  QD_EACH(i, sim->solver->active)
  for (int r = 0; r < qd_interaction_of(sim, *i)->size; r++) {
    int row = qd_interaction_of(sim, *i)->row[r];
    m->force_before[m->rows_before.count] = sim->solver->force[row];
    m->rows_before.at[m->rows_before.count++] = row;
  }
}

void qd_moreau_restore_forces(qdot_sim *sim) {
  put_back_forces(sim);
  qd_solver_mode_changed(sim->solver);
}

static void take_back(qdot_sim *sim) {
  qd_moreau *m = sim->moreau;
  QD_EACH(i, sim->solver->awake) sim->solver->modes[*i] = sim->transition.modes_before[*i];
  qd_pieces_take_back(sim);
  qd_vec_zero(m->rule.count, m->rule.z);
  m->rule.matrix_step = 0;
  qd_moreau_restore_forces(sim);
}

static void begin(qdot_sim *sim, double h) {
  qd_moreau *m = sim->moreau;
  qd_solver *solver = sim->solver;
  qd_modes_remember(sim);
  qd_vec_copy(sim->program->n_y, sim->state.y, m->y_before);
  qd_vec_copy(sim->program->n_y, sim->state.y, m->base);
  qd_moreau_keep_forces(sim);
  qd_pieces_keep(sim);
  if (m->has_impact && !m->rule.is_linear) qd_vec_zero(m->rule.count, m->rule.z);
  qd_midpoint_begin(&m->rule, qd_now(sim), h, m->base);
  look_ahead(sim);
  cover(sim, false);
  m->has_switched = qd_pieces_follow(sim, true);
  qd_solver_measure_terms(solver);
  m->has_impact = qd_moreau_part(sim, qd_now(sim) + h / 2, m->ahead, m->base);
  if (m->has_impact) look_ahead(sim);
}

bool qd_moreau_step(qdot_sim *sim, double h) {
  qd_moreau *m = sim->moreau;
  begin(sim, h);
  bool is_defined = measure_pull(sim);
  if (is_defined) qd_step_laws_begin(sim);
  if (!is_defined || !find_forces(sim)) {
    take_back(sim);
    return false;
  }
  qd_solver_mode_changed(sim->solver);
  integrate(sim);
  if (m->projects) qd_moreau_project(sim, m->rule.t + h, m->y_after);
  m->has_impact |= m->has_switched && sim->program->kernels[QD_K_MASSLESS];
  if (m->has_impact) book_impact(sim, m->rule.t + h, m->y_after);
  qd_vec_copy(sim->program->n_y, m->y_after, sim->state.y);
  sim->transition.has_jumped = false;
  return true;
}

// The velocities change at a steady rate, and the coordinates and the integrals as that implies.
void qd_steps_interpolate(qdot_sim *sim, double t, double *y) {
  const qd_moreau *m = sim->moreau;
  const double *first = m->y_before, *last = m->y_after;
  int n = sim->program->n;
  double h = m->rule.h, s = (t - m->rule.t) / h;
  for (int i = 0; i < sim->program->n_y; i++) {
    double rise = last[i] - first[i];
    double bend = i < n ? (1 - m->rule.theta[i]) * h * (last[n + i] - first[n + i])
                  : i >= sim->program->first_integral ? rise - h * m->rate_before[i]
                                                      : 0;
    y[i] = first[i] + s * (rise + (s - 1) * bend);
  }
  if (m->projects) qd_moreau_project(sim, t, y);
  if (qd_moreau_part(sim, t, y, y) || m->has_impact) book_impact(sim, t, y);
}
