// The complementarity problem at an instant, by principal pivoting: solve in a trial mode, change the rows
// whose law is broken, and repeat. All are changed at once while that helps (Judice and Pires 1994), then
// only the first (Murty 1974), and friction's cycles are broken by a fresh guess after each spell of trials.
// Each trial costs one solve.
#include "simulate/sim.h"

#include "base/random.h"
#include "linalg/vector.h"

enum { BLOCK_TRIES = 3, SPELL = 12, SPELLS = 60 };
static const double significant = 1e-12, contradictory = 1e-9; // shares of a value's size

// A row that the search has found at its limit is there only to the search's accuracy, and is on its way out.
static double tolerance_to_return(bool is_at_limit) { return is_at_limit ? 1e-6 : significant; }

typedef enum {
  NO_CHANGE,
  OPEN,
  CLOSE,
  STICK,
  SLIDE_WITH_ACCEL, // other rows make it slip
  GIVE_WAY,
} change;

double qd_slip_speed(const qdot_sim *sim, int friction) {
  const qd_slip *slip = &sim->program->slips[friction];
  double rate[3];
  for (int k = 0; k < slip->count; k++) rate[k] = sim->solver->rows[slip->row[k]].rate;
  return qd_vec_norm(slip->count, rate);
}

// Rounding, or what the forces would undo in less time than a step can take.
double qd_rate_resolution(const qdot_sim *sim, int row) {
  const qd_row_sizes *size = &sim->solver->row_sizes[row];
  double accel =
      sim->solver->is_impulsive ? 0 : fmax(size->accel, 1e-2 * sim->busiest_force * sqrt(size->mobility));
  return QD_ROUNDING * fmax(size->rate, sim->struck_speed * sqrt(size->mobility)) +
         8 * qd_time_resolution(sim->info.t) * accel;
}

double qd_slip_resolution(const qdot_sim *sim, int friction) {
  const qd_slip *slip = &sim->program->slips[friction];
  double size = 0, resolution = 0;
  for (int k = 0; k < slip->count; k++) {
    size = fmax(size, sim->solver->row_sizes[slip->row[k]].rate);
    resolution = fmax(resolution, qd_rate_resolution(sim, slip->row[k]));
  }
  return resolution +
         (slip->count > 1 ? 10 * sim->options.tolerance * fmax(size, sim->frictions[friction].top_speed) : 0);
}

bool qd_friction_acts(const qdot_sim *sim, int friction) {
  int contact = sim->model->frictions.at[friction].contact;
  if (contact < 0) return true;
  bool is_smooth = sim->program->slips[friction].has_fixed_mu && sim->solver->limits[friction].mu_s == 0;
  return sim->contacts[contact].mode == QD_CONTACT_CLOSED && !is_smooth;
}

void qd_friction_slide(qdot_sim *sim, int friction, double direction) {
  sim->frictions[friction].mode = QD_FRICTION_SLIDING;
  sim->frictions[friction].direction = direction > 0 ? 1 : -1;
}

static void apply_friction(qdot_sim *sim, int i) {
  qd_solver *solver = sim->solver;
  const qd_friction_state *state = &sim->frictions[i];
  const qd_slip *slip = &sim->program->slips[i];
  bool is_stuck = state->mode == QD_FRICTION_STUCK, pushes = !is_stuck && state->mode != QD_FRICTION_OFF;
  solver->emerging[i] = pushes && slip->count > 1 && state->is_at_rest;
  solver->firm[i] = pushes && state->is_at_rest && !state->is_broken;
  double direction = !pushes || solver->emerging[i] ? 0 : slip->count > 1 ? 1 : state->direction;
  for (int k = 0; k < slip->count; k++) {
    solver->held[slip->row[k]] = is_stuck;
    solver->direction[slip->row[k]] = direction;
  }
  qd_solver_variables(solver, QD_STUCK)[i] = is_stuck || state->mode == QD_FRICTION_SATURATED;
}

void qd_modes_apply(qdot_sim *sim) {
  qd_solver *solver = sim->solver;
  for (int c = 0; c < sim->model->contacts.count; c++) {
    const qd_contact_state *state = &sim->contacts[c];
    solver->held[sim->model->contacts.at[c].row] = state->mode == QD_CONTACT_CLOSED;
    qd_solver_variables(solver, QD_CLOSED)[c] =
        state->mode != QD_CONTACT_OPEN && !(sim->info.t < state->closes_at);
  }
  for (int i = 0; i < sim->model->frictions.count; i++) apply_friction(sim, i);
  int n_pinned = sim->n_held = 0;
  for (int k = 0; k < sim->program->n_rows; k++) {
    sim->n_held += solver->held[k] != 0;
    n_pinned += solver->held[k] != 0 && sim->program->row_is_pin[k];
  }
  solver->is_locked = sim->n_held == sim->program->n && n_pinned < sim->n_held && !sim->program->has_drift;
  solver->prefer_dense = !sim->program->kernels[QD_K_RATE] ||
                         (solver->dense && (sim->is_redundant || !sim->has_regular_inertia));
  qd_solver_mode_changed(solver);
}

// One solve serves all rows, so each has a share of the rounding of the busiest. In an impact, what is finite
// counts as zero.
qd_row_sizes qd_row_sizes_of(const qdot_sim *sim, int row) {
  qd_row_sizes size = sim->solver->row_sizes[row];
  if (sim->busiest > 0 && size.mobility > 0) {
    size.accel = fmax(size.accel, 1e-2 * sim->busiest * sqrt(size.mobility));
    size.force = fmax(size.force, size.accel / size.mobility);
  }
  if (sim->solver->is_impulsive) {
    size.accel = fmax(size.accel, QD_FINITE);
    size.force = fmax(size.force, QD_FINITE);
  }
  return size;
}

static bool depends(const qdot_sim *sim, int row) {
  return sim->solver->dense_report.is_used && sim->solver->dense_report.depends[row];
}

// Only redundant rows can be held and yet accelerate.
static bool may_contradict(const qdot_sim *sim, int row) {
  return sim->solver->dense_report.is_used && sim->solver->dense_report.is_redundant[row];
}

// What has no inertia takes on a velocity at once, and is judged by that.
static bool has_massless(const qdot_sim *sim) {
  const qd_dense_report *report = &sim->solver->dense_report;
  return report->is_used && report->n_massless > 0 && !sim->solver->is_impulsive;
}

static change judge_contact(const qdot_sim *sim, int c) {
  const qd_solver *solver = sim->solver;
  int row = sim->model->contacts.at[c].row;
  double accel = solver->rows[row].accel, wanted = solver->force[row] + solver->excess[row];
  qd_row_sizes size = qd_row_sizes_of(sim, row);
  if (sim->contacts[c].mode == QD_CONTACT_CLOSED) {
    if (may_contradict(sim, row) && fabs(accel) > contradictory * size.accel)
      return accel > 0 ? OPEN : NO_CHANGE;
    // Among redundant forces, it may yet push once its friction is down to the limit.
    int i = sim->model->contacts.at[c].friction;
    if (may_contradict(sim, row) && i >= 0 && sim->changes[sim->model->contacts.count + i] == GIVE_WAY)
      return NO_CHANGE;
    return wanted < -significant * size.force ? OPEN : NO_CHANGE;
  }
  if (!sim->contacts[c].is_touching) return NO_CHANGE;
  double rate = solver->rows[row].rate;
  if (has_massless(sim) &&
      fabs(rate) > qd_gap_rate_resolution(sim, c) + 1e-6 * size.accel * solver->last_step)
    return rate < 0 ? CLOSE : NO_CHANGE;
  if (accel > contradictory * size.accel) return NO_CHANGE;
  if (depends(sim, row) && accel > -contradictory * size.accel)
    return !sim->any_forces_will_do && wanted > contradictory * size.force ? CLOSE : NO_CHANGE;
  return accel < -tolerance_to_return(sim->contacts[c].is_at_limit) * size.accel ? CLOSE : NO_CHANGE;
}

typedef struct {
  double force, wanted; // sizes; the second with the excess
  double accel, onward; // of the slip: its size, and its part in the direction of sliding
  double speed_onward;  //
  double force_size, accel_size;
  bool depends, may_contradict;
} slip_view;

static slip_view view_slip(const qdot_sim *sim, int i) {
  const qd_solver *solver = sim->solver;
  const qd_slip *slip = &sim->program->slips[i];
  double force[3], wanted[3], accel[3], rate[3], way[3] = {sim->frictions[i].direction};
  slip_view view = {.depends = true};
  for (int k = 0; k < slip->count; k++) {
    int row = slip->row[k];
    force[k] = solver->force[row];
    wanted[k] = force[k] + solver->excess[row];
    accel[k] = solver->rows[row].accel;
    rate[k] = solver->rows[row].rate;
    view.force_size = fmax(view.force_size, qd_row_sizes_of(sim, row).force);
    view.accel_size = fmax(view.accel_size, qd_row_sizes_of(sim, row).accel);
    view.depends &= depends(sim, row);
    view.may_contradict |= may_contradict(sim, row);
  }
  view.force = qd_vec_norm(slip->count, force);
  for (int k = 0; k < slip->count && slip->count > 1; k++)
    way[k] = view.force > 0 ? -force[k] / view.force : 0;
  view.wanted = -qd_vec_dot(slip->count, way, wanted);
  view.accel = qd_vec_norm(slip->count, accel);
  view.onward = qd_vec_dot(slip->count, way, accel);
  view.speed_onward = qd_vec_dot(slip->count, way, rate);
  return view;
}

static bool is_saturated(const slip_view *view) {
  return view->depends && view->accel <= contradictory * view->accel_size;
}

static change judge_friction(const qdot_sim *sim, int i) {
  const qd_friction_state *state = &sim->frictions[i];
  const qd_solver *solver = sim->solver;
  if (state->mode == QD_FRICTION_OFF || (!state->is_at_rest && !has_massless(sim))) return NO_CHANGE;
  slip_view view = view_slip(sim, i);
  if (!state->is_at_rest) return view.speed_onward < -qd_slip_resolution(sim, i) ? STICK : NO_CHANGE;
  double limit = solver->limits[i].firm;
  if (state->mode == QD_FRICTION_STUCK) {
    if (view.may_contradict && view.accel > contradictory * view.accel_size) return SLIDE_WITH_ACCEL;
    // A massless slider comes to rest with its force still at the limit, to the accuracy of its balance.
    return view.force >
                   fmax(limit, 0) +
                       (solver->row_sizes[sim->program->slips[i].row[0]].mobility == 0 ? 1e-7 : significant) *
                           view.force_size
               ? GIVE_WAY
               : NO_CHANGE;
  }
  if (is_saturated(&view))
    return !sim->any_forces_will_do && view.wanted < limit - contradictory * view.force_size ? STICK
                                                                                             : NO_CHANGE;
  bool is_moving = has_massless(sim) && fabs(view.speed_onward) > 1e3 * qd_slip_resolution(sim, i);
  return (is_moving ? view.speed_onward < 0
                    : view.onward < -tolerance_to_return(state->is_at_limit) * view.accel_size)
             ? STICK
             : NO_CHANGE;
}

static change judge(const qdot_sim *sim, int item) {
  int n_contacts = sim->model->contacts.count;
  return item < n_contacts ? judge_contact(sim, item) : judge_friction(sim, item - n_contacts);
}

// It slides the way that its slip accelerates, or else against the force that it had.
static void start_sliding(qdot_sim *sim, int i, bool with_accel) {
  qd_solver *solver = sim->solver;
  const qd_slip *slip = &sim->program->slips[i];
  int first = slip->row[0];
  qd_friction_slide(sim, i, with_accel ? solver->rows[first].accel : -solver->force[first]);
  for (int k = 0; k < slip->count; k++)
    solver->given[slip->row[k]] = with_accel ? 0 : solver->force[slip->row[k]];
}

// A contact that closes first tries sliding the way that it was going while open; the next time, sticking.
static void set_contact(qdot_sim *sim, int c, bool closed) {
  sim->contacts[c].mode = closed ? QD_CONTACT_CLOSED : QD_CONTACT_OPEN;
  int i = sim->model->contacts.at[c].friction;
  if (i < 0) return;
  slip_view view = view_slip(sim, i);
  if (!qd_friction_acts(sim, i))
    sim->frictions[i].mode = QD_FRICTION_OFF;
  else if (!sim->frictions[i].is_at_rest)
    qd_friction_slide(sim, i, sim->solver->rows[sim->program->slips[i].row[0]].rate);
  else if (sim->frictions[i].closings++ % 2 == 0 && view.accel > contradictory * view.accel_size)
    start_sliding(sim, i, true);
  else
    sim->frictions[i].mode = QD_FRICTION_STUCK;
}

static void make_change(qdot_sim *sim, int item, change what) {
  int i = item - sim->model->contacts.count;
  if (what == OPEN || what == CLOSE) set_contact(sim, item, what == CLOSE);
  if (what == STICK) {
    sim->frictions[i].mode = QD_FRICTION_STUCK;
    sim->frictions[i].is_at_rest = true;
  }
  if (what == GIVE_WAY || what == SLIDE_WITH_ACCEL) {
    start_sliding(sim, i, what == SLIDE_WITH_ACCEL);
    // A force with a finite limit gives no impulse.
    if (sim->solver->is_impulsive && !sim->program->slips[i].is_coupled)
      sim->frictions[i].mode = QD_FRICTION_OFF;
  }
}

// Changes about four of the rows that may change.
static void change_by_chance(qdot_sim *sim) {
  int n_contacts = sim->model->contacts.count, n_items = n_contacts + sim->model->frictions.count, n_free = 0;
  for (int c = 0; c < n_contacts; c++) n_free += sim->contacts[c].is_touching;
  for (int i = 0; i < n_items - n_contacts; i++) n_free += sim->frictions[i].is_at_rest;
  for (int item = 0; item < n_items && n_free > 0; item++) {
    uint64_t bits = qd_random_bits(&sim->seed);
    int i = item - n_contacts;
    if ((bits >> 8) % n_free >= 4) continue;
    if (i < 0 && sim->contacts[item].is_touching) set_contact(sim, item, bits & 3);
    if (i < 0 || !sim->frictions[i].is_at_rest || sim->frictions[i].mode == QD_FRICTION_OFF) continue;
    qd_friction_slide(sim, i, bits & 1 ? 1 : -1);
    if (bits & 2) sim->frictions[i].mode = QD_FRICTION_STUCK;
  }
}

// Breakaway is decided with the static limits. What then slides drops to its kinetic one, which may free
// more.
static bool drop_to_kinetic(qdot_sim *sim) {
  bool matters = false;
  for (int i = 0; i < sim->model->frictions.count; i++) {
    qd_friction_state *state = &sim->frictions[i];
    if (state->mode != QD_FRICTION_SLIDING || !state->is_at_rest || state->is_broken) continue;
    slip_view view = view_slip(sim, i);
    state->is_broken = !is_saturated(&view);
    matters |= state->is_broken && sim->solver->limits[i].kinetic != sim->solver->limits[i].firm;
  }
  return matters;
}

// Names the rows that others keep at their boundary, and notes whether the mode needs the dense solver.
static void conclude(qdot_sim *sim) {
  const qd_dense_report *report = &sim->solver->dense_report;
  sim->is_redundant = report->is_used && report->rank < report->n_held;
  for (int c = 0; c < sim->model->contacts.count && report->is_used; c++) {
    int row = sim->model->contacts.at[c].row;
    bool is_still = fabs(sim->solver->rows[row].accel) <= contradictory * sim->solver->row_sizes[row].accel;
    if (sim->contacts[c].mode != QD_CONTACT_OPEN || !sim->contacts[c].is_touching || !depends(sim, row) ||
        !is_still)
      continue;
    sim->contacts[c].mode = QD_CONTACT_SLACK;
    sim->is_redundant = true;
  }
  for (int i = 0; i < sim->model->frictions.count && report->is_used; i++) {
    if (sim->frictions[i].mode != QD_FRICTION_SLIDING || !sim->frictions[i].is_at_rest) continue;
    slip_view view = view_slip(sim, i);
    if (!is_saturated(&view)) continue;
    sim->frictions[i].mode = QD_FRICTION_SATURATED;
    sim->frictions[i].is_broken = false;
    sim->is_redundant = true;
  }
  qd_modes_apply(sim);
}

// Solves in the present mode, with each switch on the piece that the solution puts it on.
static bool try_mode(qdot_sim *sim) {
  qd_solver *solver = sim->solver;
  qd_modes_apply(sim);
  // A massless slider that starts beyond its limit slides to it before anything else happens.
  if (sim->phase == QD_SIM_STARTING && sim->model->frictions.count > 0 && !solver->is_impulsive)
    qd_project_massless(sim, sim->info.t, sim->y, 8);
  for (int round = 0;; round++) {
    if (!qd_solver_solve(solver, sim->info.t, sim->y)) return false;
    qd_solver_run(solver, QD_K_ROWS);
    qd_solver_run(solver, QD_K_SIZES);
    qd_vec_copy(sim->program->watches.end, qd_solver_run(solver, QD_K_WATCH), sim->watch);
    if (solver->dense_report.is_used && solver->dense_report.rank < solver->dense_report.n_held)
      sim->is_redundant = true;
    if (!qd_pieces_follow(sim, true)) return true;
    if (round > 8 + sim->program->switches.count) break;
  }
  solver->result = QD_NO_LOAD;
  solver->culprit = -1;
  return false;
}

static int part_of(const qdot_sim *sim, int item) {
  int i = item - sim->model->contacts.count;
  return i < 0 ? sim->model->contacts.at[item].part : sim->model->frictions.at[i].part;
}

// Closed contacts that contradict each other, with nothing left to give way.
static qdot_status check_crushing(qdot_sim *sim) {
  for (int c = 0; c < sim->model->contacts.count && sim->is_redundant; c++) {
    int row = sim->model->contacts.at[c].row;
    if (may_contradict(sim, row) && sim->solver->rows[row].accel < -1e-3 * qd_row_sizes_of(sim, row).accel)
      return qd_fail_jam(sim, row);
  }
  return QDOT_OK;
}

// Returns how many laws are broken, and the first of them.
static int judge_all(qdot_sim *sim, int n_items, int *first) {
  int count = 0;
  sim->busiest = 0;
  for (int k = 0; k < sim->program->n_rows && sim->n_held > 1; k++) {
    const qd_row_sizes *size = &sim->solver->row_sizes[k];
    if (sim->solver->held[k] != 0 && size->mobility > 0)
      sim->busiest = fmax(sim->busiest, size->accel / sqrt(size->mobility));
  }
  if (!sim->solver->is_impulsive) sim->busiest_force = sim->busiest;
  for (int item = n_items - 1; item >= 0; item--) {
    sim->changes[item] = judge(sim, item);
    count += sim->changes[item] != NO_CHANGE;
    if (sim->changes[item] != NO_CHANGE) *first = item;
  }
  return count;
}

qdot_status qd_modes_decide(qdot_sim *sim) {
  int n_items = sim->model->contacts.count + sim->model->frictions.count;
  int fewest = n_items + 1, block_tries = 0, culprit = -1, spell = SPELL + n_items;
  for (int i = 0; i < sim->model->frictions.count; i++) sim->frictions[i].closings = 0;
  for (int trial = 0; trial < SPELLS * spell; trial++) {
    sim->any_forces_will_do = trial >= 2 * spell;
    if (trial > 0 && trial % spell == 0) {
      (trial / spell % 3 == 0 ? change_by_chance : qd_modes_relax)(sim);
      fewest = n_items + 1;
    }
    if (!try_mode(sim)) {
      if (sim->solver->result == QD_UNDEFINED || n_items == 0) return qd_fail_to_solve(sim);
      change_by_chance(sim);
      continue;
    }
    int count = judge_all(sim, n_items, &culprit);
    if (count == 0 && drop_to_kinetic(sim)) continue;
    if (count == 0) {
      conclude(sim);
      return check_crushing(sim);
    }
    block_tries = count < fewest ? BLOCK_TRIES : block_tries - 1;
    fewest = count < fewest ? count : fewest;
    for (int item = block_tries > 0 ? n_items - 1 : culprit; item >= culprit; item--)
      make_change(sim, item, sim->changes[item]);
  }
  return culprit < 0 ? qd_fail_to_solve(sim) : qd_fail_paradox(sim, part_of(sim, culprit));
}
