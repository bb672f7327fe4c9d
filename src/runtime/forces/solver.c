#include "core/linalg/vector.h"
#include "runtime/forces/numerical.h"

// Up to this many sliding surfaces, every combination of their sides is weighed (Dieci and Lopez 2011).
// Beyond, their jumps are taken to add.
enum { MOST_MULTIPLIED = 4 };

struct qd_kernels {
  qd_routine routines[QD_N_KERNELS];
  int lengths[QD_N_KERNELS];
  unsigned frame_count, refreshed[QD_N_KERNELS];

  double t, *given; // the last state, as it was given
  bool is_as_given; // nothing has been nudged or solved for in the solver's own y
  bool is_solved;
  double *first_corner, *corner;
  int *work_place; // [parts] in y, or -1
  int heat_place, supply_place;
};

static int output_length(const qdot_program *program, qd_kernel_id id) {
  int length = id == QD_K_MASSLESS      ? program->massless.end
               : id == QD_K_GUARDS      ? program->guards.interactions
               : id == QD_K_OTHER_SIZES ? program->sizes.end
               : id == QD_K_SURFACES    ? QD_SURFACE_LENGTH * program->surfaces.count
                                        : 0;
  for (int i = 0; i < program->outputs[id].count; i++) {
    qd_place place = program->outputs[id].at[i].place;
    if (place.bank == QD_OUT && place.offset >= length) length = place.offset + 1;
  }
  return length;
}

static void find_ledger(qd_arena *arena, const qdot_program *program, struct qd_kernels *k) {
  k->heat_place = k->supply_place = -1;
  k->work_place = QD_NEW(arena, int, program->model->parts.count);
  for (int part = 0; part < program->model->parts.count; part++) k->work_place[part] = -1;
  for (int i = 0; i < program->integrals.count; i++) {
    const qd_integral *integral = &program->model->integrals.at[program->integrals.at[i]];
    if (integral->kind == QD_INTEGRAL_WORK) k->work_place[integral->part] = program->first_integral + i;
    if (integral->kind == QD_INTEGRAL_DISSIPATED) k->heat_place = program->first_integral + i;
    if (integral->kind == QD_INTEGRAL_SUPPLIED) k->supply_place = program->first_integral + i;
  }
}

static struct qd_kernels *bind_kernels(qd_arena *arena, qd_solver *solver) {
  const qdot_program *program = solver->program;
  struct qd_kernels *k = QD_NEW(arena, struct qd_kernels, 1);
  int longest = 0, most_inputs = 0;
  for (int id = 0; id < QD_N_KERNELS; id++) {
    if (program->kernels[id]) k->routines[id] = qd_routine_create(arena, program->kernels[id], solver->frame);
    solver->outputs[id] = QD_NEW(arena, double, k->lengths[id] = output_length(program, id));
    if (k->lengths[id] > longest) longest = k->lengths[id];
  }
  for (int i = 0; i < program->templates.count; i++)
    if (program->templates.at[i].n_inputs > most_inputs) most_inputs = program->templates.at[i].n_inputs;
  longest = program->surfaces.count > 0
                ? longest + 3 * most_inputs + (int)(sizeof(qd_row_values) / sizeof(double))
                : 0;
  k->first_corner = QD_NEW(arena, double, longest);
  k->corner = QD_NEW(arena, double, longest);
  k->given = QD_NEW(arena, double, program->n_y);
  find_ledger(arena, program, k);
  return k;
}

qd_solver *qd_solver_create(qd_arena *arena, const qdot_program *program, qd_solver_state state) {
  qd_solver *solver = QD_NEW(arena, qd_solver, 1);
  int count = program->interactions.count;
  *solver = (qd_solver){.program = program,
                        .frame = state.frame,
                        .weight = state.weight,
                        .singular = state.singular,
                        .modes = state.modes,
                        .surfaces = state.surfaces,
                        .n_surfaces = state.n_surfaces,
                        .awake.at = QD_NEW(arena, int, count),
                        .active.at = QD_NEW(arena, int, count),
                        .switches.at = QD_NEW(arena, int, program->switches.count),
                        .switch_groups.at = QD_NEW(arena, int, program->switch_groups.count),
                        .nudged.at = QD_NEW(arena, int, program->surfaces.count),
                        .y = QD_NEW(arena, double, program->n_y),
                        .rate = QD_NEW(arena, double, 3 * program->n_y),
                        .rows = QD_NEW(arena, double, program->n_values),
                        .evaluated_at = QD_NEW(arena, unsigned, count),
                        .imbalance = QD_NEW(arena, double, program->n),
                        .sizes = QD_NEW(arena, qd_interaction_sizes, count)};
  solver->pieces = qd_solver_variables(solver, QD_MODE) + program->modes.pieces;
  solver->accel = qd_solver_variables(solver, QD_ACCEL);
  solver->force = qd_solver_variables(solver, QD_FORCE);
  solver->accel_size = qd_solver_variables(solver, QD_LOCAL) + program->locals.accel_size;
  solver->kernels = bind_kernels(arena, solver);
  solver->templates = qd_templates_create(arena, program);
  solver->numerical = qd_numerical_create(arena, program);
  return solver;
}

void qd_solver_reset(qd_solver *solver) {
  const qdot_program *program = solver->program;
  qd_vec_zero(program->frame_end, solver->frame);
  qd_vec_zero(program->n, solver->weight);
  solver->frame[program->trusted] = 1;
  solver->awake.count = program->interactions.count;
  for (int i = 0; i < program->interactions.count; i++) {
    solver->modes[i] =
        (qd_mode){.state = program->interactions.at[i].kind == QD_ROW_CONSTRAINT ? QD_HELD : QD_FORWARD};
    solver->awake.at[i] = i;
    solver->sizes[i] = (qd_interaction_sizes){0};
  }
  solver->switches.count = program->switches.count;
  for (int i = 0; i < program->switches.count; i++) solver->switches.at[i] = i;
  solver->switch_groups.count = program->switch_groups.count;
  for (int i = 0; i < program->switch_groups.count; i++) solver->switch_groups.at[i] = i;
  *solver->n_surfaces = solver->nudged.count = solver->active.count = solver->n_massless = 0;
  solver->jumps = NULL;
  solver->is_deciding = solver->must_be_numerical = solver->is_near_singular = solver->was_numerical = false;
  solver->result = QD_SOLVED;
  solver->work = 0;
  solver->last_step = 0;
}

static void measure_generic_rows(qd_solver *solver) {
  const qdot_program *program = solver->program;
  double *mobility = qd_solver_variables(solver, QD_MODE) + program->modes.mobility;
  qd_solver_move(solver, *qd_solver_variables(solver, QD_TIME), program->generic);
  const double *inertia = qd_solver_run(solver, QD_K_SIZES) + program->n;
  for (int i = 0; i < program->interactions.count; i++) {
    const qd_interaction *own = &program->interactions.at[i];
    for (int r = 0; r < own->size && program->templates.at[own->template].is_curved; r++) {
      qd_sparse row = qd_jacobian_row(program, i, qd_solver_rows(solver, i), r);
      double sum = 0;
      for (int e = 0; e < row.count; e++)
        sum += row.value[e] * row.value[e] /
               (inertia[row.index[e]] > 0 ? inertia : program->typical_inertia)[row.index[e]];
      mobility[own->row[r]] = isfinite(sum) ? sum : 0;
    }
  }
}

void qd_solver_parameters_changed(qd_solver *solver) {
  const qdot_program *program = solver->program;
  for (int id = 0; id < QD_N_KERNELS; id++)
    if (program->kernels[id]) qd_routine_prepare(&solver->kernels->routines[id]);
  qd_solver_run(solver, QD_K_CONSTANTS);
  qd_solver_state_changed(solver);
  for (int i = 0; i < program->interactions.count; i++) {
    const qd_interaction *own = &program->interactions.at[i];
    solver->modes[i].is_smooth =
        own->is_of_contact && own->has_fixed_mu && qd_solver_rows(solver, i)->mu_s[QD_FORWARDS] == 0;
  }
  if (program->generic) measure_generic_rows(solver);
  qd_solver_mode_changed(solver);
}

// ---- The mode ----

static void write_mode(qd_solver *solver, const qd_interaction *own, const qd_mode *mode) {
  const qd_modes_at *at = &solver->program->modes;
  double *variables = qd_solver_variables(solver, QD_MODE);
  bool is_held = mode->acts && mode->state == QD_HELD, slides = mode->acts && !is_held;
  for (int r = 0; r < own->size; r++) {
    variables[at->held + own->row[r]] = is_held;
    variables[at->direction + own->row[r]] = !slides                     ? 0
                                             : own->size > 1             ? mode->way[r]
                                             : mode->state == QD_FORWARD ? 1
                                                                         : -1;
    variables[at->is_static + own->row[r]] = mode->is_static;
    if (!mode->acts) solver->force[own->row[r]] = 0;
  }
  if (own->kind == QD_ROW_CONTACT)
    qd_solver_variables(solver, QD_CLOSED)[own->index] = (is_held || mode->is_locked) && !mode->is_pending;
  if (own->kind == QD_ROW_FRICTION)
    qd_solver_variables(solver, QD_STUCK)[own->index] =
        (is_held && !mode->is_pending) || (slides && mode->is_locked);
}

static void set_pieces(qd_solver *solver, int corner);

void qd_solver_mode_changed(qd_solver *solver) {
  const qdot_program *program = solver->program;
  int n_pinned = solver->n_held = solver->active.count = solver->n_sliding = 0;
  solver->is_curved = solver->has_locked = false;
  for (const int *i = solver->awake.at; i < solver->awake.at + solver->awake.count; i++) {
    const qd_interaction *own = &program->interactions.at[*i];
    qd_mode *mode = &solver->modes[*i];
    mode->acts = own->kind != QD_ROW_FRICTION
                     ? mode->state == QD_HELD
                     : !own->is_of_contact || (mode[-1].state == QD_HELD && !mode->is_smooth);
    write_mode(solver, own, mode);
    solver->has_locked |= mode->is_locked;
    if (mode->acts) solver->active.at[solver->active.count++] = *i;
    if (!mode->acts || mode->state != QD_HELD) continue;
    solver->n_held += own->size;
    n_pinned += own->is_pin;
    solver->is_curved |= program->templates.at[own->template].is_curved;
  }
  for (int i = 0; i < *solver->n_surfaces; i++)
    solver->n_sliding += solver->surfaces[i].leader == i && solver->surfaces[i].state == QD_HELD;
  if (*solver->n_surfaces > 0) set_pieces(solver, -1);
  qd_solver_variables(solver, QD_LOCAL)[program->locals.is_finite] = !solver->jumps;
  solver->may_drift = n_pinned < solver->n_held;
  solver->is_rigid = solver->n_held == program->n && solver->may_drift && !program->has_drift;
  solver->is_direct = qd_coupled_list(solver) == 0 && program->kernels[QD_K_RATE] &&
                      !solver->must_be_numerical && !solver->jumps;
  solver->mode_count++;
  solver->kernels->frame_count++;
  solver->kernels->is_solved = false;
  solver->state_count += program->rows_use_mode;
}

// ---- Kernels ----

void qd_solver_state_changed(qd_solver *solver) {
  solver->state_count++;
  solver->kernels->is_solved = solver->kernels->is_as_given = false;
}

// A state that the equations cannot tell from the last keeps all that has been worked out.
void qd_solver_move(qd_solver *solver, double t, const double *y) {
  const qdot_program *program = solver->program;
  struct qd_kernels *k = solver->kernels;
  bool is_same = k->is_solved ? t == k->t || !program->uses_time
                              : t == k->t && k->is_as_given && solver->nudged.count == 0;
  is_same = is_same && memcmp(y, k->given, (size_t)program->n_driving * sizeof *y) == 0;
  k->t = *qd_solver_variables(solver, QD_TIME) = t;
  if (!is_same) qd_solver_state_changed(solver);
  int first = is_same ? program->n_driving : 0;
  k->is_as_given |= !is_same && solver->nudged.count == 0;
  if (first == program->n_y) return;
  qd_vec_copy(program->n_y - first, y + first, k->given + first);
  qd_vec_copy(program->n_y - first, y + first, solver->y + first);
  for (int i = 0; i < solver->nudged.count && first == 0; i++)
    if (solver->y[solver->nudged.at[i]] == 0) solver->y[solver->nudged.at[i]] = qd_off_surface;
}

static const qd_routine *fresh_routine(qd_solver *solver, qd_kernel_id id) {
  struct qd_kernels *k = solver->kernels;
  if (k->refreshed[id] != k->frame_count) qd_routine_refresh(&k->routines[id]);
  k->refreshed[id] = k->frame_count;
  return &k->routines[id];
}

// The corners are numbered by their sides or, where jumps add, by the one surface that has its upper side.
static int n_corners(const qd_solver *solver) {
  return solver->n_sliding <= MOST_MULTIPLIED ? 1 << solver->n_sliding : solver->n_sliding + 1;
}

static bool is_upper(const qd_solver *solver, int corner, int nth) {
  return solver->n_sliding <= MOST_MULTIPLIED ? corner >> nth & 1 : corner == nth + 1;
}

// Corner -1 is on the surfaces. A leader comes before its followers, and they follow it directly.
static void set_pieces(qd_solver *solver, int corner) {
  for (int i = 0, nth = -1; i < *solver->n_surfaces; i++) {
    const qd_surface *own = &solver->surfaces[i], *leader = &solver->surfaces[own->leader];
    nth += own == leader && own->state == QD_HELD;
    bool has_sign = solver->program->switches.at[own->index].kind == QD_SWITCH_SIGN;
    solver->pieces[2 * own->index] = leader->state != QD_HELD ? own->pieces[leader->state == QD_FORWARD]
                                     : corner >= 0            ? own->pieces[is_upper(solver, corner, nth)]
                                     : has_sign               ? 0
                                                              : fmax(own->pieces[0], own->pieces[1]);
  }
  solver->kernels->frame_count += *solver->n_surfaces > 0;
}

static double weight_of(const qd_solver *solver, int corner) {
  double weight = 1;
  for (int i = 0, nth = 0; i < *solver->n_surfaces; i++) {
    const qd_surface *own = &solver->surfaces[i];
    if (own->leader != i || own->state != QD_HELD) continue;
    bool upper = is_upper(solver, corner, nth++);
    weight *= upper ? own->share : solver->n_sliding <= MOST_MULTIPLIED ? 1 - own->share : 1;
  }
  return weight;
}

typedef void (*evaluator)(qd_solver *solver, int which, double *out);

// What is the same on all sides comes out exactly.
static void blend(qd_solver *solver, evaluator evaluate, int which, int length, double *out) {
  struct qd_kernels *k = solver->kernels;
  for (int corner = 0; corner < n_corners(solver); corner++) {
    set_pieces(solver, corner);
    qd_vec_zero(length, k->corner);
    evaluate(solver, which, k->corner);
    if (corner == 0) qd_vec_copy(length, k->corner, k->first_corner);
    if (corner == 0) qd_vec_copy(length, k->corner, out);
    double weight = weight_of(solver, corner);
    for (int i = 0; i < length; i++)
      if (k->corner[i] != k->first_corner[i]) out[i] += weight * (k->corner[i] - k->first_corner[i]);
  }
  set_pieces(solver, -1);
}

static void run_kernel(qd_solver *solver, int id, double *out) {
  if (solver->program->kernels[id]) qd_routine_run(fresh_routine(solver, id), solver->y, out);
  if (id != QD_K_GUARDS && id != QD_K_OTHER_SIZES && id != QD_K_SURFACES) return;
  QD_EACH(group, solver->switch_groups) qd_solver_run_group(solver, *group, id, out);
}

const double *qd_solver_run_on_surface(qd_solver *solver, qd_kernel_id id) {
  run_kernel(solver, id, solver->outputs[id]);
  return solver->outputs[id];
}

const double *qd_solver_run(qd_solver *solver, qd_kernel_id id) {
  if (solver->n_sliding == 0 || solver->kernels->lengths[id] == 0)
    return qd_solver_run_on_surface(solver, id);
  blend(solver, run_kernel, id, solver->kernels->lengths[id], solver->outputs[id]);
  return solver->outputs[id];
}

void qd_solver_evaluate(qd_solver *solver, int interaction) {
  const qdot_program *program = solver->program;
  const qd_interaction *own = &program->interactions.at[interaction];
  double *values = solver->rows + own->values;
  solver->evaluated_at[interaction] = solver->state_count;
  int end = interaction + 1 < program->interactions.count ? own[1].values : program->n_values;
  if (solver->n_sliding > 0)
    blend(solver, qd_solver_run_template, interaction, end - own->values, values);
  else
    qd_solver_run_template(solver, interaction, values);
}

// ---- Solutions ----

double qd_solver_row_accel(qd_solver *solver, int interaction, int r) {
  const qd_row_values *values = qd_solver_rows(solver, interaction);
  double bias =
      solver->jumps ? solver->jumps[solver->program->interactions.at[interaction].row[r]] : values->bias[r];
  return bias + qd_sparse_dot(qd_jacobian_row(solver->program, interaction, values, r), solver->accel);
}

// The caller has run QD_K_LOADS.
double qd_solver_limit(qd_solver *solver, int interaction, int way, bool is_static) {
  const qd_interaction *own = &solver->program->interactions.at[interaction];
  const qd_row_values *values = qd_solver_rows(solver, interaction);
  double mu = (is_static ? values->mu_s : values->mu)[way];
  if (own->is_of_contact) return mu * solver->force[own[-1].row[0]];
  if (own->load[way] < 0) return solver->jumps ? 0 : mu;
  const qd_load_values *load = (const qd_load_values *)solver->outputs[QD_K_LOADS] + own->load[way];
  return mu * (solver->is_deciding ? fabs(load->value) : load->size);
}

int qd_solver_ledger_place(const qd_solver *solver, qd_integral_kind kind, int part) {
  const struct qd_kernels *k = solver->kernels;
  return kind == QD_INTEGRAL_WORK         ? k->work_place[part]
         : kind == QD_INTEGRAL_DISSIPATED ? k->heat_place
                                          : k->supply_place;
}

// What a force does at its relative rate is heat, and at the drift of its surface is supplied.
void qd_solver_book(const qd_solver *solver, int interaction, const double *rate, const double *drift,
                    double duration, double *sums) {
  const qd_interaction *own = &solver->program->interactions.at[interaction];
  const struct qd_kernels *k = solver->kernels;
  for (int r = 0; r < own->size; r++) {
    double impulse = duration * solver->force[own->row[r]];
    if (k->work_place[own->part] >= 0) sums[k->work_place[own->part]] += impulse * (rate[r] - drift[r]);
    if (k->heat_place >= 0) sums[k->heat_place] -= impulse * rate[r];
    if (k->supply_place >= 0) sums[k->supply_place] -= impulse * drift[r];
  }
}

static bool solve_directly(qd_solver *solver) {
  int n = solver->program->n;
  run_kernel(solver, QD_K_RATE, solver->rate);
  if (solver->is_rigid) qd_vec_zero(n, solver->rate + n);
  qd_vec_copy(n, solver->rate + n, solver->accel);
  solver->was_numerical = false;
  solver->n_massless = 0;
  solver->undetermined = -1;
  solver->result = QD_SOLVED;
  return solver->frame[solver->program->trusted] != 0 && qd_vec_finite(n, solver->accel);
}

static void complete_rate(qd_solver *solver) {
  const qdot_program *program = solver->program;
  int n = program->n;
  qd_vec_copy(n, solver->y + n, solver->rate);
  qd_vec_copy(n, solver->accel, solver->rate + n);
  if (program->n_y == 2 * n) return;
  qd_vec_copy(program->n_y - 2 * n, qd_solver_run(solver, QD_K_OTHER_RATES) + 2 * n, solver->rate + 2 * n);
  for (const int *i = solver->active.at;
       i < solver->active.at + solver->active.count && program->integrals.count > 0; i++) {
    const qd_interaction *own = &program->interactions.at[*i];
    if (program->model->parts.at[own->part].kind != QD_PART_CONTACT) continue;
    const qd_row_values *values = qd_solver_rows(solver, *i);
    qd_solver_book(solver, *i, own->kind == QD_ROW_FRICTION ? values->rate : &(double){0}, values->drift, 1,
                   solver->rate);
  }
}

bool qd_solver_solve(qd_solver *solver, double t, const double *y) {
  struct qd_kernels *k = solver->kernels;
  qd_solver_move(solver, t, y);
  if (k->is_solved) return true;
  if (!solver->is_direct || !solve_directly(solver)) {
    solver->was_numerical = true;
    solver->result = qd_coupled_solve(solver);
    if (solver->result != QD_SOLVED) return false;
    if (!solver->jumps) complete_rate(solver);
  }
  k->is_solved = true;
  return true;
}

const qd_routine *qd_solver_straight_rate(void *context) {
  qd_solver *solver = context;
  if (!solver->is_direct || solver->is_rigid || solver->nudged.count > 0) return NULL;
  solver->kernels->is_solved = false; // the kernel overwrites the forces
  return fresh_routine(solver, QD_K_RATE);
}

bool qd_solver_rate(void *context, double t, const double *y, double *rate) {
  qd_solver *solver = context;
  const qd_routine *straight = qd_solver_straight_rate(solver);
  if (straight) {
    solver->frame[0] = t; // QD_TIME comes first
    qd_routine_run(straight, y, rate);
    if (solver->frame[solver->program->trusted] != 0) return true;
  }
  if (!qd_solver_solve(solver, t, y)) return false;
  qd_vec_copy(solver->program->n_y, solver->rate, rate);
  return true;
}

bool qd_solver_guards(qd_solver *solver, double t, const double *y, double *guards) {
  const qdot_program *program = solver->program;
  if (solver->is_direct && program->kernels[QD_K_ALL_GUARDS] && solver->nudged.count == 0) {
    solver->frame[0] = t;
    solver->kernels->is_solved = false;
    qd_routine_run(fresh_routine(solver, QD_K_ALL_GUARDS), y, guards);
    if (solver->frame[program->trusted] != 0) return true;
  }
  if (!program->guards_need_forces && !program->kernels[QD_K_MASSLESS] && solver->n_sliding == 0)
    qd_solver_move(solver, t, y);
  else if (!qd_solver_solve(solver, t, y))
    return false;
  const double *values = qd_solver_run(solver, QD_K_GUARDS);
  QD_EACH(i, solver->switches) guards[*i] = values[*i];
  for (int i = program->guards.limits; i < program->guards.interactions; i++) guards[i] = values[i];
  for (int i = 0; i < *solver->n_surfaces; i++) guards[solver->surfaces[i].index] = solver->surfaces[i].share;
  qd_solver_guard_interactions(solver, guards);
  return true;
}
