#include "studies/periodic/shooting.h"

enum { STILL = 1, FORWARDS = 2, BACKWARDS = 4, HAPPENED = 8 };

void qd_sighting_clear(qd_shooter *s) {
  for (int i = 0; i < s->n; i++) s->seen.high[i] = -(s->seen.low[i] = INFINITY);
  s->seen.switches.count = 0;
  s->seen.steps = 0;
  s->seen.scales = NULL;
  int count = s->program->interactions.count + s->program->switches.count + s->model->events.count;
  memset(s->seen.states, 0, (size_t)count);
}

void qd_sighting_open(qd_shooter *s, const qd_station *at) {
  static const double brisk = 6; // four times the speed of a harmonic motion
  const qd_nodes *nodes = qd_orbit_of(s, at).nodes;
  qd_sighting_clear(s);
  s->seen.scales = s->is_driven ? NULL : at->scale;
  s->seen.brisk = brisk / nodes->period / sqrt(nodes->n_nodes * s->unknowns.count);
}

static void sight_modes(qd_shooter *s) {
  const qdot_program *program = s->program;
  const qd_solver *solver = s->sim->solver;
  unsigned char *states = s->seen.states;
  for (int i = 0; i < program->interactions.count; i++) {
    const qd_interaction *own = &program->interactions.at[i];
    const qd_mode *mode = &solver->modes[i];
    if (own->kind == QD_ROW_CONTACT && qd_solver_variables(solver, QD_IMPACTS)[own->index] > 0)
      states[i] |= HAPPENED;
    if (own->kind == QD_ROW_CONTACT || mode->acts)
      states[i] |= qd_is_still(mode) ? STILL : mode->state == QD_FORWARD ? FORWARDS : BACKWARDS;
  }
  states += program->interactions.count;
  for (int k = 0; k < *solver->n_surfaces; k++) states[solver->surfaces[k].index] = STILL;
  states += program->switches.count;
  for (int e = 0; e < s->model->events.count; e++)
    if (qd_solver_variables(solver, QD_FIRED)[e] > 0) states[e] = HAPPENED;
}

void qd_sight(qd_shooter *s, bool has_moved) {
  qd_stepper_interpolate(s->sim->stepper, qd_now(s->sim), s->y);
  for (int i = 0; i < s->n; i++) {
    s->seen.low[i] = qd_min(s->seen.low[i], s->y[i]);
    s->seen.high[i] = qd_max(s->seen.high[i], s->y[i]);
  }
  if (has_moved) sight_modes(s);
}

// A friction that slips one way without getting anywhere is only at the edge of where it can stay.
qd_stay qd_stay_seen(const qd_shooter *s, int i, bool drifts) {
  const qd_interaction *own = &s->program->interactions.at[i];
  unsigned state = s->seen.states[i], ways = state & (FORWARDS | BACKWARDS);
  if (own->kind != QD_ROW_FRICTION || !(state & STILL) || ways == (FORWARDS | BACKWARDS)) return QD_SLIPS;
  bool may_creep =
      own->size > 1 || own->is_of_contact || drifts || s->program->templates.at[own->template].has_drift;
  return !ways ? QD_STAYS : may_creep ? QD_SLIPS : QD_STAYS_AT_EDGE;
}

uint64_t qd_regime_seen(const qd_shooter *s, bool drifts) {
  int count = s->program->interactions.count;
  uint64_t hash = 0;
  for (int i = 0; i < count + s->program->switches.count + s->model->events.count; i++) {
    unsigned state = s->seen.states[i], ways = state & (FORWARDS | BACKWARDS);
    if (i < count && (state & STILL)) state &= ~(unsigned)HAPPENED; // a contact that closes may chatter first
    hash = hash * 1000003 + (state & ~ways) + (ways && qd_stay_seen(s, i, drifts) == QD_SLIPS ? FORWARDS : 0);
  }
  return hash;
}

bool qd_segment_begin(qd_shooter *s, const qd_resumption *from) {
  qdot_messages_clear(s->trouble);
  s->sim->messages = s->trouble;
  if (!qd_keep_going(s) || !qd_goes_well(s, qd_sim_resume(s->sim, from))) return false;
  qd_sight(s, false);
  return true;
}

static bool was_brisk(const qd_shooter *s, double before) {
  double span = qd_now(s->sim) - before, *y = s->seen.before;
  if (!s->seen.scales || !(span > 0)) return false;
  qd_stepper_interpolate(s->sim->stepper, before, y);
  for (int j = 0; j < s->unknowns.count; j++)
    if (fabs(s->y[s->unknowns.at[j]] - y[s->unknowns.at[j]]) > s->seen.brisk * s->seen.scales[j] * span)
      return true;
  return false;
}

static void report_end(const qd_shooter *s) {
  for (int e = 0; e < s->model->events.count; e++) {
    const qd_part *part = &s->model->parts.at[s->model->events.at[e].part];
    if (part->kind != QD_PART_ATTITUDE || qd_solver_variables(s->sim->solver, QD_FIRED)[e] == 0) continue;
    qd_error(s->trouble, QD_NOWHERE,
             "`%s` turns over at %s, and may go round only about the axis of its start spin", part->label,
             qd_when(s->sim).text);
    return;
  }
  qd_error(s->trouble, QD_NOWHERE, "a `stop` event ends the run at %s", qd_when(s->sim).text);
}

bool qd_segment_step(qd_shooter *s, double t) {
  qdot_sim *sim = s->sim;
  double before = qd_now(sim);
  qd_sim_take_mark(sim);
  if (sim->run->has_ended)
    report_end(s);
  else if (++s->seen.steps > s->most_steps)
    qd_error(s->trouble, QD_NOWHERE, "one period takes more than %lld steps", (long long)s->most_steps);
  if (sim->run->has_ended || s->seen.steps > s->most_steps || !qd_goes_well(s, qd_sim_approach(sim, t)))
    return false;
  qd_sight(s, qd_now(sim) > before + qd_same_instant * before);
  if (qd_sim_is_before_switch(sim) || was_brisk(s, before)) QD_PUSH(s->arena, s->seen.switches, qd_now(sim));
  return true;
}

double qd_just_before(const qd_shooter *s, double t) {
  return s->program->switches.count + s->model->events.count > 0 ? t - qd_rounding * t : t;
}

bool qd_segment_run(qd_shooter *s, double t) {
  for (t = qd_just_before(s, t); qd_now(s->sim) < t;)
    if (!qd_segment_step(s, t)) return false;
  qd_sim_present_state(s->sim, s->y);
  return true;
}
