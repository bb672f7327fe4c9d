// A load that depends on the solution is linearized, and becomes an unknown of its own. Its positive and its
// negative part are the forces of two unilateral laws, and the friction acts once under each.
//
// Where M is not listed, the equations are multiplied by its inverse.
#include "runtime/forces/problem.h"

#include "core/linalg/pack.h"
#include "core/linalg/vector.h"
#include "runtime/forces/numerical.h"

enum { LINEARIZATIONS = 12, MOST_ENTRIES = 1 << 23, LAWS_A_LOADED_FRICTION = 4 };

struct qd_problem_room {
  qd_contact_solver *contact;
  qd_contact_limits limits;
  qd_contact_problem posed;
  qd_contact_solution solution;
  qd_sparse *mass;
  double *f, *inertia;
  qd_law *laws;
  qd_contact_row *rows;
  int n_rows, *owner; // [laws] their interaction
  int *first_law;     // [interactions in the problem]
  int *indices, n_entries;
  double *values, *zeros;
  int *diagonal;       // [n] 0, 1, 2, ...
  double **load_slope; // [rows] where H has the loads' entries, or NULL
};

static int n_columns_of(const qdot_program *program, const qd_interaction *own) {
  return program->templates.at[own->template].n_columns;
}

static qd_contact_limits limits_for(const qd_solver *solver, int n, int n_entries) {
  const qdot_program *program = solver->program;
  int n_loads = program->loads.count, rows = program->n_rows + 2 * n_loads;
  int64_t entries = n_entries > 0 ? n_entries : program->mass_start ? program->mass_start[n] : n;
  for (const qd_interaction *own = program->interactions.at;
       own < program->interactions.at + program->interactions.count; own++) {
    int copies = own->load[QD_FORWARDS] >= 0 ? LAWS_A_LOADED_FRICTION : 1;
    rows += (copies - 1) * own->size;
    entries +=
        copies * own->size * (2 * n_columns_of(program, own) + n_loads + (program->mass_start ? 0 : n));
  }
  for (int l = 0; l < n_loads; l++) entries += program->loads.at[l].accels.count + 6;
  return (qd_contact_limits){n + n_loads, rows, entries < MOST_ENTRIES ? (int)entries : MOST_ENTRIES};
}

qd_problem_room *qd_problem_room_create(qd_arena *arena, const qd_solver *solver, int n, int n_entries) {
  const qdot_program *program = solver->program;
  qd_contact_limits limits = limits_for(solver, n, n_entries);
  int n_own = program->loads.count > 0 || !program->mass_start ? limits.entries : 0;
  qd_problem_room *room = QD_NEW(arena, qd_problem_room, 1);
  *room = (qd_problem_room){.contact = qd_contact_create(arena, limits),
                            .limits = limits,
                            .solution = {.x = QD_NEW(arena, double, limits.n),
                                         .force = QD_NEW(arena, double, limits.rows),
                                         .state = QD_NEW(arena, qd_law_state, limits.rows)},
                            .mass = QD_NEW(arena, qd_sparse, limits.n),
                            .f = QD_NEW(arena, double, limits.n),
                            .inertia = QD_NEW(arena, double, limits.n),
                            .laws = QD_NEW(arena, qd_law, limits.rows),
                            .rows = QD_NEW(arena, qd_contact_row, limits.rows),
                            .owner = QD_NEW(arena, int, limits.rows),
                            .first_law = QD_NEW(arena, int, program->interactions.count + 1),
                            .indices = QD_NEW(arena, int, n_own),
                            .values = QD_NEW(arena, double, n_own),
                            .zeros = QD_NEW(arena, double, limits.n),
                            .diagonal = QD_NEW(arena, int, limits.n),
                            .load_slope =
                                QD_NEW(arena, double *, program->loads.count > 0 ? program->n_rows : 0)};
  for (int j = 0; j < limits.n; j++) room->diagonal[j] = j;
  return room;
}

typedef struct {
  qd_solver *solver;
  const qdot_program *program;
  const qd_problem *problem;
  qd_problem_room *room;
  int n_loads;
} builder;

static const double signs[] = {-1, 1};

static int add_law(builder *b, qd_law law, int owner, qd_law_state state) {
  qd_problem_room *room = b->room;
  law.row = room->n_rows;
  room->owner[room->posed.n_laws] = owner;
  room->solution.state[room->posed.n_laws] = state;
  room->laws[room->posed.n_laws] = law;
  return room->posed.n_laws++;
}

static void add_row(qd_problem_room *room, qd_contact_row row, double force) {
  room->solution.force[room->n_rows] = force;
  room->rows[room->n_rows++] = row;
}

static void pose_motion(builder *b) {
  const qd_problem *problem = b->problem;
  qd_problem_room *room = b->room;
  for (int j = 0; j < problem->n; j++) {
    room->mass[j] = problem->mass            ? problem->mass[j]
                    : b->program->mass_start ? qd_mass_row(b->solver, j)
                                             : (qd_sparse){1, room->diagonal + j, b->solver->weight + j};
    room->f[j] = problem->f ? problem->f[j] : 0;
    room->inertia[j] = (problem->inertia ? problem->inertia : b->solver->weight)[j];
    room->solution.x[j] = problem->x[j];
  }
  if (b->program->mass_start || problem->mass) return;
  qd_inertia_solve(b->solver, room->f);
  for (int j = 0; j < problem->n; j++) room->f[j] *= b->solver->weight[j];
}

static const double *slopes_of(const builder *b, int load) {
  return b->solver->outputs[QD_K_LOAD_SLOPES] + b->program->loads.at[load].slopes;
}

// The unknown is the load over a mass, so that it is like an acceleration. Its laws are the first, two by
// two.
static void pose_load(builder *b, int l) {
  const qd_coupled_load *load = &b->program->loads.at[l];
  qd_problem_room *room = b->room;
  const double *slopes = slopes_of(b, l);
  double value = ((const qd_load_values *)b->solver->outputs[QD_K_LOADS])[l].value, mass = 0;
  int j = b->problem->n + l, *index = room->indices + room->n_entries;
  double *entries = room->values + room->n_entries;
  room->f[j] = value;
  for (int e = 0; e < load->accels.count; e++) {
    index[e] = load->accels.at[e];
    entries[e] = -slopes[e];
    room->f[j] -= slopes[e] * b->solver->accel[index[e]];
  }
  for (int e = 0; e < load->forces.count; e++)
    room->f[j] -= slopes[load->accels.count + e] * b->solver->force[load->forces.at[e]];
  for (const int *i = b->problem->interactions.at;
       i < b->problem->interactions.at + b->problem->interactions.count; i++)
    if (b->program->interactions.at[*i].load[QD_FORWARDS] == l ||
        b->program->interactions.at[*i].load[QD_BACKWARDS] == l)
      mass = 1 / b->solver->sizes[*i].mobility;
  mass = isnormal(mass) ? mass : 1;
  index[load->accels.count] = j;
  room->inertia[j] = entries[load->accels.count] = mass;
  room->mass[j] = (qd_sparse){load->accels.count + 1, index, entries};
  room->n_entries += load->accels.count + 1;
  room->solution.x[j] = value / mass;
  for (int k = 0; k < 2; k++) {
    double part = qd_max(-signs[k] * value, 0);
    add_law(b, (qd_law){QD_LAW_UNILATERAL, .size = 1, .load = -1}, -1, part > 0 ? QD_HELD : QD_FORWARD);
    add_row(room,
            (qd_contact_row){
                {1, room->diagonal + j, signs + k}, {1, room->diagonal + j, room->zeros}, 0, 1 / mass},
            part);
  }
}

// The columns of H for an interaction's rows, which all have the same indices.
static void find_columns(builder *b, int i, qd_sparse h[3]) {
  const qd_interaction *own = &b->program->interactions.at[i];
  qd_problem_room *room = b->room;
  for (int r = 0; r < own->size; r++) {
    h[r] = qd_jacobian_row(b->program, i, qd_solver_rows(b->solver, i), r);
    if (b->n_loads == 0 && b->program->mass_start) continue;
    int *index = room->indices + room->n_entries;
    double *value = room->values + room->n_entries;
    qd_sparse column = b->program->mass_start ? h[r] : qd_inertia_response(b->solver, h[r], index, value);
    for (int e = 0; e < column.count; e++) {
      index[e] = column.index[e];
      value[e] = column.value[e] * (b->program->mass_start ? 1 : b->solver->weight[index[e]]);
    }
    for (int l = 0; l < b->n_loads; l++) index[column.count + l] = b->problem->n + l;
    if (b->n_loads > 0) qd_vec_zero(b->n_loads, room->load_slope[own->row[r]] = value + column.count);
    h[r] = (qd_sparse){column.count + b->n_loads, index, value};
    room->n_entries += h[r].count;
  }
}

static void add_rows(builder *b, int i, const qd_sparse h[3], bool is_warm) {
  const qd_interaction *own = &b->program->interactions.at[i];
  const qd_row_values *values = qd_solver_rows(b->solver, i);
  const qd_mode *mode = &b->solver->modes[i];
  double speed = qd_vec_norm(own->size, values->rate);
  for (int r = 0; r < own->size; r++) {
    qd_contact_row row = {qd_jacobian_row(b->program, i, values, r), h[r], b->problem->bias[own->row[r]], 0};
    if (own->kind == QD_ROW_FRICTION && !mode->is_free) {
      row.g.value = b->room->zeros;
      row.bias = b->solver->sizes[i].accel * (own->size > 1               ? values->rate[r] / speed
                                              : mode->state == QD_FORWARD ? 1
                                                                          : -1);
    }
    add_row(b->room, row, is_warm ? b->solver->force[own->row[r]] : 0);
  }
}

// A fixed limit below zero pushes a slip on, and leaves a slip of zero alone. Returns its force on a row.
static double push_of(const builder *b, int i, int r) {
  const qd_interaction *own = &b->program->interactions.at[i];
  if (own->kind != QD_ROW_FRICTION || qd_has_solved_load(own) || b->solver->jumps) return 0;
  const qd_row_values *values = qd_solver_rows(b->solver, i);
  double mu = values->mu[own->size == 1 && values->rate[0] < 0 ? QD_BACKWARDS : QD_FORWARDS];
  return mu < 0 && values->rate[r] != 0 ? -mu * values->rate[r] / qd_vec_norm(own->size, values->rate) : 0;
}

static void add_friction(builder *b, int i, const qd_sparse h[3]) {
  const qd_interaction *own = &b->program->interactions.at[i];
  const qd_mode *mode = &b->solver->modes[i];
  const qd_row_values *values = qd_solver_rows(b->solver, i);
  const double *mu = mode->is_static ? values->mu_s : values->mu;
  qd_law law = {QD_LAW_FRICTION,
                0,
                own->size,
                own->is_of_contact ? b->room->posed.n_laws - 1 : -1,
                qd_max(mu[QD_FORWARDS], 0),
                qd_max(mu[QD_BACKWARDS], 0)};
  for (int r = 0; r < own->size; r++) qd_sparse_add(push_of(b, i, r), h[r], b->room->f);
  if (law.forward + law.backward == 0 || (b->solver->jumps && !qd_has_solved_load(own))) return;
  if (own->is_of_contact && (law.load < 0 || b->room->owner[law.load] != i - 1)) return;
  if (own->load[QD_FORWARDS] < 0) {
    add_law(b, law, i, mode->state);
    add_rows(b, i, h, true);
    return;
  }
  bool has_two_loads = own->load[QD_FORWARDS] != own->load[QD_BACKWARDS];
  for (int copy = 0; copy < (has_two_loads ? LAWS_A_LOADED_FRICTION : 2); copy++) {
    qd_law part = law;
    part.load = 2 * own->load[copy / 2] + copy % 2;
    if (has_two_loads) *(copy / 2 == QD_FORWARDS ? &part.backward : &part.forward) = 0;
    add_law(b, part, i, mode->state);
    add_rows(b, i, h, b->room->solution.state[part.load] == QD_HELD && !has_two_loads);
  }
}

static bool add_interaction(builder *b, int i) {
  const qd_interaction *own = &b->program->interactions.at[i];
  int width = own->size * (b->problem->n + b->n_loads);
  if (n_columns_of(b->program, own) == 0 || (own->kind == QD_ROW_FRICTION && b->problem->is_frictionless))
    return true;
  if (b->room->limits.entries == MOST_ENTRIES &&
      2 * (b->room->n_entries + width) * LAWS_A_LOADED_FRICTION > MOST_ENTRIES)
    return false;
  qd_sparse h[3];
  find_columns(b, i, h);
  if (own->kind == QD_ROW_FRICTION) {
    add_friction(b, i, h);
    return true;
  }
  qd_law_kind kind = own->kind == QD_ROW_CONTACT ? QD_LAW_UNILATERAL : QD_LAW_BILATERAL;
  bool is_warm = !b->problem->is_frictionless;
  add_law(b, (qd_law){kind, .size = 1, .load = -1}, i, is_warm ? b->solver->modes[i].state : QD_FORWARD);
  add_rows(b, i, h, is_warm);
  return true;
}

static bool pose(builder *b) {
  qd_problem_room *room = b->room;
  const qd_ints *list = &b->problem->interactions;
  room->posed = (qd_contact_problem){
      b->problem->n + b->n_loads, 0, room->mass, room->f, room->inertia, room->laws, room->rows,
      b->problem->tolerable};
  room->n_rows = room->n_entries = 0;
  pose_motion(b);
  for (int l = 0; l < b->n_loads; l++) pose_load(b, l);
  if (b->n_loads > 0) memset(room->load_slope, 0, (size_t)b->program->n_rows * sizeof *room->load_slope);
  for (int k = 0; k < list->count; k++) {
    room->first_law[k] = room->posed.n_laws;
    if (!add_interaction(b, list->at[k])) return false;
  }
  room->first_law[list->count] = room->posed.n_laws;
  for (int l = 0; l < b->n_loads; l++) {
    const qd_coupled_load *load = &b->program->loads.at[l];
    for (int e = 0; e < load->forces.count; e++)
      if (room->load_slope[load->forces.at[e]])
        room->load_slope[load->forces.at[e]][l] = slopes_of(b, l)[load->accels.count + e];
  }
  return true;
}

// A friction whose limits are zero goes wherever the others take it.
static qd_law_state state_without_force(const builder *b, int i) {
  const qd_interaction *own = &b->program->interactions.at[i];
  qd_law_trial law = {QD_LAW_FRICTION, own->size,
                      .rate_error = qd_redundant_slack * b->solver->sizes[i].accel};
  for (int r = 0; r < own->size; r++)
    law.rate[r] =
        b->problem->bias[own->row[r]] +
        qd_sparse_dot(qd_jacobian_row(b->program, i, qd_solver_rows(b->solver, i), r), b->problem->x);
  return qd_law_direction(&law);
}

// A friction that acts under several laws slides if one of them with a force does.
static void take_interaction(builder *b, int nth) {
  const qd_problem_room *room = b->room;
  int i = b->problem->interactions.at[nth];
  const qd_interaction *own = &b->program->interactions.at[i];
  qd_mode *mode = &b->solver->modes[i];
  for (int r = 0; r < own->size; r++) b->solver->force[own->row[r]] = push_of(b, i, r);
  if (own->kind == QD_ROW_FRICTION && mode->is_free && room->first_law[nth] == room->first_law[nth + 1])
    mode->state = state_without_force(b, i);
  for (int k = room->first_law[nth]; k < room->first_law[nth + 1]; k++) {
    const qd_law *law = &room->laws[k];
    const double *force = room->solution.force + law->row;
    if (mode->is_free && (law->load < 0 || room->solution.state[law->load] == QD_HELD) &&
        (k == room->first_law[nth] || qd_vec_norm(law->size, force) > 0 ||
         room->solution.state[k] == QD_HELD))
      mode->state = room->solution.state[k];
    for (int r = 0; r < own->size; r++) b->solver->force[own->row[r]] += force[r];
  }
}

// Whether the loads are what their linearizations gave.
static bool loads_agree(builder *b) {
  const qd_load_values *loads = (const qd_load_values *)qd_solver_run(b->solver, QD_K_LOADS);
  bool agree = true;
  for (int l = 0; l < b->n_loads; l++) {
    int j = b->problem->n + l;
    double linear = b->room->solution.x[j] * b->room->inertia[j];
    agree &= fabs(loads[l].value - linear) <= qd_law_slack * (fabs(linear) + fabs(b->room->f[j]));
  }
  return agree;
}

qd_problem_result qd_problem_solve(qd_solver *solver, qd_problem_room *room, const qd_problem *problem) {
  const qdot_program *program = solver->program;
  builder b = {solver, program, problem, room, problem->is_frictionless ? 0 : program->loads.count};
  qd_problem_result result = {QD_CONTACT_GAVE_UP, INFINITY, -1};
  if (b.n_loads > 0) qd_solver_run(solver, QD_K_LOADS);
  for (int round = 0; round < LINEARIZATIONS; round++) {
    if (b.n_loads > 0) qd_solver_run(solver, QD_K_LOAD_SLOPES);
    if (!pose(&b)) break;
    room->solution.work = 50 * room->n_rows;
    result.status = qd_contact_solve(room->contact, &room->posed, &room->solution);
    result.error = room->solution.error;
    result.culprit = room->solution.culprit < 0 ? -1 : room->owner[room->solution.culprit];
    solver->work += room->solution.work;
    qd_vec_copy(problem->n, room->solution.x, problem->x);
    if (problem->is_frictionless) break;
    qd_vec_copy(program->n, problem->x, solver->accel);
    for (int k = 0; k < problem->interactions.count; k++) take_interaction(&b, k);
    if (b.n_loads == 0 || loads_agree(&b)) break;
  }
  return result;
}

double qd_problem_force(const qd_problem_room *room, int nth) {
  return room->first_law[nth] < room->first_law[nth + 1]
             ? room->solution.force[room->laws[room->first_law[nth]].row]
             : 0;
}
