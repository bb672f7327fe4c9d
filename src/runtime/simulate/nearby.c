// The broad phase. A box is put around the time and the coordinates, a few steps wide, and each gap is
// enclosed over it. Contacts that cannot close within the box sleep until the run leaves it. A wider box
// around that one picks the contacts that are worth this test, as a Verlet list does. The switches of shapes
// whose bounding spheres stay apart in it sleep too.
#include "runtime/simulate/sim.h"

enum {
  STEPS_WIDE = 4,
  OUTER_WIDTH = 4, // in margins of the inner box
  OLD_AGE = 16,
  TOO_WIDE = 4,
  AWAKE_A_COORDINATE = 4,
  AWAKE_SHARE = 16
};

typedef struct {
  qd_range *ranges; // [1 + n_y]
  double margin;    // in the metric of the inertia
} box;

struct qd_nearby {
  box inner, outer;
  qd_ints near;    // the interactions that can act within the outer box
  qd_range *point; // [1 + n_y]
  bool *was_awake; // [interactions]
  bool *must_stay; // [switch groups]
  int age;         // of the inner box, in steps
};

struct qd_nearby *qd_nearby_create(qd_arena *arena, const qdot_program *program) {
  if (!program->has_broad_phase) return NULL;
  struct qd_nearby *nearby = QD_NEW(arena, struct qd_nearby, 1);
  nearby->inner.ranges = QD_NEW(arena, qd_range, 1 + program->n_y);
  nearby->outer.ranges = QD_NEW(arena, qd_range, 1 + program->n_y);
  nearby->near.at = QD_NEW(arena, int, program->interactions.count);
  nearby->point = QD_NEW(arena, qd_range, 1 + program->n_y);
  nearby->was_awake = QD_NEW(arena, bool, program->interactions.count);
  nearby->must_stay = QD_NEW(arena, bool, program->switch_groups.count);
  return nearby;
}

// No gap depends on velocities.
static bool is_in_gaps(const qdot_program *program, int i) {
  return i == 0 ? program->uses_time
                : i <= program->n ||
                      (i > 2 * program->n && i <= program->first_integral && program->rows_use_states);
}

static double width_of(qd_range range) { return qd_range_most(range) - qd_range_least(range); }

static bool holds(const qdot_program *program, const box *b, const qd_range *ranges) {
  for (int i = 0; i <= program->first_integral; i++)
    if (is_in_gaps(program, i) &&
        !(qd_range_least(ranges[i]) >= b->ranges[i].low && qd_range_most(ranges[i]) <= b->ranges[i].high))
      return false;
  return true;
}

static void put_around(const qdot_sim *sim, const qd_range *ranges, int steps, double margin, box *b) {
  for (int i = 0; i <= sim->program->n_y; i++) {
    bool is_coordinate = i > 0 && i <= sim->program->n;
    double more = !is_coordinate ? steps * width_of(ranges[i])
                  : margin > 0   ? margin / sim->root_weights[i - 1]
                                 : 0;
    more += qd_law_slack * fabs(ranges[i].high);
    b->ranges[i] =
        (qd_range){.low = qd_range_least(ranges[i]) - more, .high = qd_range_most(ranges[i]) + more};
  }
  b->margin = margin;
}

static bool are_spheres_apart(const qdot_sim *sim, const int bodies[2], const box *b) {
  const qd_bounding_sphere *one = &sim->program->spheres[bodies[0]],
                           *other = &sim->program->spheres[bodies[1]];
  double square = 0, reach = sim->solver->frame[one->radius] + sim->solver->frame[other->radius];
  for (int k = 0; k < one->size; k++) {
    const qd_range *p = &b->ranges[1 + one->centre[k]], *q = &b->ranges[1 + other->centre[k]];
    double apart = qd_max(qd_max(p->low - q->high, q->low - p->high), 0);
    square += apart * apart;
  }
  return square > (1 + qd_noticeable) * reach * reach;
}

static bool is_touching(const qdot_sim *sim, int contact) {
  const qd_mode *mode = &sim->solver->modes[contact];
  return mode->state == QD_HELD || mode->is_free || sim->state.interactions[contact].is_announced;
}

// A switch that has just taken its side must not wake on its bound again at the same instant.
static void list_switch_groups(qdot_sim *sim, double t, const double *y) {
  const qdot_program *program = sim->program;
  struct qd_nearby *nearby = sim->nearby;
  qd_ints *groups = &sim->solver->switch_groups;
  QD_EACH(i, sim->solver->switches) {
    bool is_fresh = !sim->transition.is_start && sim->state.switches[*i].changed_at >= qd_now(sim);
    if ((is_fresh || qd_surface_of(sim, *i)) && program->switches.at[*i].group >= 0)
      nearby->must_stay[program->switches.at[*i].group] = true;
  }
  groups->count = 0;
  for (int i = 0; i < program->switch_groups.count; i++) {
    int contact = program->switch_groups.at[i].contact;
    if (nearby->must_stay[i] || is_touching(sim, contact) ||
        !are_spheres_apart(sim, qd_interaction_of(sim, contact)->spheres, &nearby->outer))
      groups->at[groups->count++] = i;
    nearby->must_stay[i] = false;
  }
  qd_pieces_follow_groups(sim, t, y);
}

// A contact's friction follows it, and goes with it.
static bool may_act(qdot_sim *sim, int i, const box *b, bool may_last_act) {
  const qd_interaction *own = qd_interaction_of(sim, i);
  if (own->kind != QD_ROW_CONTACT) return !own->is_of_contact || may_last_act;
  if (is_touching(sim, i)) return true;
  if (own->spheres[0] >= 0 && are_spheres_apart(sim, own->spheres, b)) return false;
  qd_range gap = qd_enclose_gap(sim, i, b->ranges, false);
  return qd_range_least(gap) <= qd_law_slack * sim->solver->sizes[i].terms.position;
}

static void make_outer_box(qdot_sim *sim, double margin, double t, const double *y) {
  struct qd_nearby *nearby = sim->nearby;
  put_around(sim, nearby->inner.ranges, OUTER_WIDTH / 2, margin, &nearby->outer);
  if (sim->program->switch_groups.count > 0) list_switch_groups(sim, t, y);
  nearby->near.count = 0;
  bool is_near = true;
  for (int i = 0; i < sim->program->interactions.count; i++)
    if ((is_near = may_act(sim, i, &nearby->outer, is_near))) nearby->near.at[nearby->near.count++] = i;
}

static void list_awake(qdot_sim *sim) {
  qd_solver *solver = sim->solver;
  bool *was_awake = sim->nearby->was_awake, is_awake = true;
  memset(was_awake, 0, (size_t)sim->program->interactions.count * sizeof *was_awake);
  QD_EACH(i, solver->awake) was_awake[*i] = true;
  solver->awake.count = 0;
  QD_EACH(i, sim->nearby->near) {
    if (!(is_awake = may_act(sim, *i, &sim->nearby->inner, is_awake))) continue;
    solver->awake.at[solver->awake.count++] = *i;
    if (!was_awake[*i]) sim->transition.modes_before[*i] = solver->modes[*i];
  }
  qd_solver_mode_changed(solver);
}

// So many are listed that they cost more than a new choice among the others would.
static bool is_crowded(const qdot_sim *sim, int listed, int among) {
  return listed > AWAKE_A_COORDINATE * sim->program->n + among / AWAKE_SHARE;
}

static bool are_many_awake(const qdot_sim *sim) {
  return is_crowded(sim, sim->solver->awake.count, sim->nearby->near.count);
}

static double margin_for(const qdot_sim *sim, const qd_range *ranges) {
  double margin = 0;
  for (int j = 0; j < sim->program->n; j++)
    margin = qd_max(width_of(ranges[1 + j]) * sim->root_weights[j], margin);
  return STEPS_WIDE * margin;
}

static void make_box(qdot_sim *sim, const qd_range *ranges, double margin, double t, const double *y) {
  struct qd_nearby *nearby = sim->nearby;
  put_around(sim, ranges, STEPS_WIDE, margin, &nearby->inner);
  nearby->age = 0;
  bool is_too_wide = nearby->outer.margin > TOO_WIDE * OUTER_WIDTH * margin &&
                     is_crowded(sim, nearby->near.count, sim->program->interactions.count);
  if (is_too_wide || !holds(sim->program, &nearby->outer, nearby->inner.ranges))
    make_outer_box(sim, qd_max(OUTER_WIDTH * margin, nearby->outer.margin / TOO_WIDE), t, y);
  list_awake(sim);
}

bool qd_nearby_cover(qdot_sim *sim, const qd_range *ranges, double t, const double *y) {
  struct qd_nearby *nearby = sim->nearby;
  if (!nearby) return false;
  bool is_inside = holds(sim->program, &nearby->inner, ranges);
  if (is_inside && ++nearby->age % OLD_AGE != 0 && !are_many_awake(sim)) return false;
  double margin = margin_for(sim, ranges), narrower = nearby->inner.margin / TOO_WIDE;
  if (is_inside && narrower <= margin) return false;
  make_box(sim, ranges, is_inside ? narrower * (margin > 0) : qd_max(margin, narrower), t, y);
  for (int narrowed = 0; narrowed < 2 && are_many_awake(sim); narrowed++)
    make_box(sim, ranges, nearby->inner.margin / TOO_WIDE, t, y);
  return true;
}

void qd_nearby_restart(qdot_sim *sim, double t, const double *y) {
  struct qd_nearby *nearby = sim->nearby;
  if (!nearby) return;
  for (int i = 0; i <= sim->program->n_y; i++) nearby->point[i] = qd_range_point(i == 0 ? t : y[i - 1]);
  put_around(sim, nearby->point, 0, 0, &nearby->inner);
  nearby->age = 0;
  make_outer_box(sim, 0, t, y);
  list_awake(sim);
}
