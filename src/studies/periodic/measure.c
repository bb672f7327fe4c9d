// An orbit's results come from one more run, over exactly one period from t = 0. That begins at a multiple of
// the given period, or just before the section, or else at the first node.
#include "studies/periodic/shooting.h"

#include "runtime/start/start.h"

static const double same_lap = 1e-5; // of the period: a crossing this near to its end is the one that ends it

typedef struct {
  qd_shooter *s;
  const qd_station *at;
  qd_orbit_view orbit;
  qd_arena *scratch;
  qd_measurement wanted;
  double *size, *row;
  double origin; // the phase at the run's t = 0
  int n_sampled, n_events, n_crossings;
} lap;

// The part of a change that no shift explains.
static bool leave_unexplained(const lap *l, double dt, double *change) {
  double *shift = QD_NEW(l->scratch, double, l->s->n);
  bool is_explained = qd_shifts_explain(l->s->shifts, dt, change, l->size, shift);
  qd_vec_add(l->s->n, -1, shift, change);
  return is_explained;
}

// The time of the first node after the present, if there are several.
static double next_node(const lap *l, int *node) {
  const qd_nodes *nodes = l->orbit.nodes;
  double phase = l->origin + qd_now(l->s->sim) / nodes->period + same_lap, least = INFINITY;
  for (int k = 0; k < nodes->n_nodes && nodes->n_nodes > 1; k++) {
    double ahead = nodes->phase[k] + ceil(phase - nodes->phase[k]);
    if (ahead < least) *node = k;
    least = fmin(least, ahead);
  }
  return (least - l->origin) * nodes->period;
}

// A very unstable orbit is kept on its course at each node.
static bool keep_on_course(const lap *l, int node) {
  qd_shooter *s = l->s;
  double *error = QD_NEW(l->scratch, double, s->n);
  qd_node_state(s, l->at, node, error);
  qd_sim_present_state(s->sim, s->y);
  for (int i = 0; i < s->n; i++) error[i] = s->y[i] - error[i];
  if (!leave_unexplained(l, qd_now(s->sim) - l->orbit.nodes->phase[node] * l->orbit.nodes->period, error))
    return true;
  QD_EACH(i, s->unknowns)
  if (s->roles[*i] == QD_MOVING_UNKNOWN) s->y[*i] -= error[*i];
  return qd_goes_well(s, qd_sim_correct(s->sim, s->y));
}

static bool read_row(const lap *l, double *row) {
  return qdot_sim_read(l->s->sim, row, l->s->trouble) == QDOT_OK;
}

static bool take_samples(lap *l) {
  qdot_sim *sim = l->s->sim;
  double now = qd_now(sim);
  bool is_read = true;
  for (; l->n_sampled < l->wanted.n_samples - 1 && is_read; l->n_sampled++) {
    double t = l->orbit.nodes->period * l->n_sampled / (l->wanted.n_samples - 1);
    if (t >= now) break;
    sim->run->info.t = t;
    is_read = read_row(l, QD_ROW(l->wanted.samples, l->n_sampled, sim->model->columns.count));
    sim->run->info.t = now;
  }
  return is_read;
}

// On to `end`, or to the first crossing of the section after the time `first`. The checkpoint, the row and
// the count of events are those from before anything happened at that instant.
static bool travel(lap *l, double first, double end, bool is_measured, bool *has_crossed) {
  qd_shooter *s = l->s;
  qdot_sim *sim = s->sim;
  int node = 0;
  double stop = next_node(l, &node), instant = -INFINITY, period = l->orbit.nodes->period;
  for (*has_crossed = false;;) {
    double now = qd_now(sim);
    if ((now >= end || now >= first) && now > instant + qd_same_instant * period) {
      instant = now;
      qd_checkpoint_take(&s->checkpoint, sim);
      l->n_events = s->events.count;
      if (is_measured && !read_row(l, l->row)) return false;
    }
    if (now >= end) return true;
    if (now >= stop && !keep_on_course(l, node)) return false;
    if (now >= stop) stop = next_node(l, &node);
    if (!qd_segment_step(s, fmin(stop, end)) || (is_measured && !take_samples(l))) return false;
    l->n_crossings += sim->run->is_marked && qd_now(sim) > same_lap * period;
    if (sim->run->is_marked && qd_now(sim) >= first) return *has_crossed = true;
  }
}

// Leaves the start in the checkpoint.
static bool find_start(lap *l, bool *is_at_section) {
  qd_shooter *s = l->s;
  const qd_nodes *nodes = l->orbit.nodes;
  double phase = nodes->phase[0], period = nodes->period;
  int node = 0;
  while (s->is_driven && node + 1 < nodes->n_nodes && nodes->phase[node + 1] <= ceil(phase)) node++;
  qd_sighting_clear(s);
  if (!qd_begin_at_node(s, l->at, node)) return false;
  if (s->is_driven) return travel(l, INFINITY, qd_just_before(s, ceil(phase) * period), false, is_at_section);
  if (s->options.section && !travel(l, 0, (phase + 1 + same_lap) * period, false, is_at_section))
    return false;
  if (*is_at_section) return true;
  return qd_begin_at_node(s, l->at, 0) && travel(l, INFINITY, 0, false, is_at_section);
}

// The start has the columns of a trajectory, after its t.
static int place_in_start(const qd_shooter *s, qd_kind kind, int index) {
  return qd_trajectory_column(s->model, kind, index) - 1;
}
static int size_of_start(const qd_shooter *s) {
  return place_in_start(s, QD_STATE, qd_model_n_written_states(s->model));
}

static void write_start(const lap *l, const double *state, double *start) {
  const qd_shooter *s = l->s;
  const qd_model *model = s->model;
  int n = s->program->n;
  double *y = QD_NEW(l->scratch, double, s->n);
  for (int i = 0; i < s->n; i++)
    y[i] = fabs(state[i]) <= s->options.tolerance * l->size[i] / 100 ? 0 : state[i];
  if (l->wanted.state) qd_vec_copy(s->n, y, l->wanted.state);
  qd_point point = {.of = {[QD_COORD] = y, [QD_VELOCITY] = y + n, [QD_STATE] = y + 2 * (size_t)n}};
  for (int j = 0; j < n; j++) {
    const qd_attitude *attitude = qd_attitude_of(model, j);
    double *own = start + place_in_start(s, QD_COORD, j);
    if (attitude) {
      qd_evaluate(model->graph, attitude->quaternion, 4, &point, own);
      qd_evaluate(model->graph, attitude->omega.at, 3, &point, own + 4);
      j += 2;
    } else {
      own[0] = y[j];
      own[1] = y[n + j];
    }
  }
  qd_vec_copy(qd_model_n_written_states(model), point.of[QD_STATE], start + place_in_start(s, QD_STATE, 0));
}

// To the time 0, with what is free or gains as near as it may be to its value at the model's start.
static void shift_back(const lap *l, const double *from, double *y) {
  const qd_shooter *s = l->s;
  double *away = QD_NEW(l->scratch, double, s->n), *shift = QD_NEW(l->scratch, double, s->n);
  for (int i = 0; i < s->n; i++) y[i] = away[i] = from[i] - s->origin[i];
  qd_shifts_reduce(s->shifts, away);
  for (int i = 0; i < s->n; i++) {
    y[i] = away[i] == y[i] ? from[i] : s->origin[i] + away[i];
    away[i] *= l->orbit.gain[i] != 0;
  }
  qd_shifts_explain(s->shifts, l->origin * l->orbit.nodes->period, away, l->size, shift);
  for (int i = 0; i < s->n; i++) y[i] = s->shifts->is_read[i] ? y[i] - shift[i] : 0;
}

static bool run_lap(lap *l, double *start, bool *is_at_section) {
  qd_shooter *s = l->s;
  if (!find_start(l, is_at_section)) return false;
  const qd_checkpoint *from = &s->checkpoint;
  double period = l->orbit.nodes->period, *y = QD_NEW(l->scratch, double, s->n);
  l->origin = s->is_driven ? round(from->t / period) : from->t / period;
  shift_back(l, from->y, y);
  write_start(l, y, start);
  if (s->model->columns.count == 0 && !l->wanted.is_whole) return true;
  qd_start_set(s->sim->start, s->model->params.count - 1, period);
  qd_sighting_clear(s);
  s->logs = l->wanted.is_whole;
  l->n_crossings = 0;
  qd_resumption resumption = {0,   8 * period, y, l->orbit.size, from->block, *is_at_section ? from : NULL,
                              true};
  bool has_ended = false;
  return qd_segment_begin(s, &resumption) &&
         (*is_at_section ? travel(l, (1 - same_lap) * period, (1 + same_lap) * period, true, &has_ended)
                         : travel(l, INFINITY, qd_just_before(s, period), true, &has_ended));
}

static void pass_on_messages(const lap *l, bool is_at_section) {
  const qd_shooter *s = l->s;
  for (int i = 0; i < qdot_messages_count(s->trouble); i++)
    qd_message_copy(s->messages, qdot_messages_at(s->trouble, i));
  if (s->options.section && !is_at_section)
    qd_warning(s->messages, QD_NOWHERE,
               "`%s` never turns true on the orbit, which is given from another point", s->options.section);
  else if (is_at_section && l->n_crossings > 1)
    qd_warning(s->messages, QD_NOWHERE,
               "`%s` turns true %d times before the motion repeats; the period takes in all of them",
               s->options.section, l->n_crossings);
}

static qdot_orbit *describe(const qd_shooter *s, const qd_station *at) {
  qdot_orbit *orbit = QD_NEW(s->arena, qdot_orbit, 1);
  double(*multipliers)[2] = (double(*)[2])QD_NEW(s->arena, double, 2 * at->n_values);
  for (int k = 0; k < at->n_values; k++) {
    multipliers[k][0] = creal(at->values[k]) + 0.0;
    multipliers[k][1] = cimag(at->values[k]) + 0.0;
  }
  *orbit = (qdot_orbit){s->followed.input < 0 ? NAN : qd_value_at(at), qd_orbit_of(s, at).nodes->period,
                        at->n_unstable == 0, .n_multipliers = at->n_values, .multipliers = multipliers};
  return orbit;
}

qdot_orbit *qd_orbit_measure(qd_shooter *s, const qd_station *at, qd_measurement wanted) {
  int n_columns = s->model->columns.count, n_start = size_of_start(s);
  lap l = {s,
           at,
           qd_orbit_of(s, at),
           qd_arena_child(s->arena),
           wanted,
           .row = QD_NEW(s->arena, double, n_columns)};
  l.size = QD_NEW(l.scratch, double, s->n);
  qd_floor_sizes(s, l.orbit.size, qd_shared_rounding, l.size);
  qdot_orbit *orbit = describe(s, at);
  double *start = QD_NEW(s->arena, double, n_start);
  for (int i = 0; i < n_start; i++) start[i] = NAN;
  bool is_at_section = false;
  s->events = (__typeof__(s->events)){0};
  bool has_run = run_lap(&l, start, &is_at_section);
  s->logs = false;
  for (int c = 0; c < n_columns && !has_run; c++) l.row[c] = NAN;
  if (wanted.n_samples > 0)
    qd_vec_copy(n_columns, l.row, QD_ROW(wanted.samples, wanted.n_samples - 1, n_columns));
  if (wanted.is_whole) pass_on_messages(&l, is_at_section || !has_run);
  qd_arena_free(l.scratch);
  orbit->start = start;
  orbit->values = l.row + qd_leading_columns(s);
  orbit->events = s->events.at;
  orbit->n_events = wanted.is_whole && has_run ? l.n_events : 0;
  return has_run || !wanted.is_whole ? orbit : NULL;
}

int qd_leading_columns(const qd_shooter *s) {
  int count = 0;
  while (count < s->model->columns.count && s->model->columns.at[count].expression < 0) count++;
  return count;
}

qdot_variables qd_start_variables(const qd_shooter *s) {
  const qd_model *model = s->model;
  const char **names = QD_NEW(s->arena, const char *, size_of_start(s)),
             **units = QD_NEW(s->arena, const char *, size_of_start(s));
  int count = 0;
  for (int j = 0; j < model->coords.count; j++) {
    const qd_attitude *attitude = qd_attitude_of(model, j);
    const qd_coord *coord = &model->coords.at[j];
    for (int k = 0; k < (!attitude ? 1 : attitude->coord == j ? 4 : 0); k++) {
      names[count] =
          attitude ? qd_format(s->arena, "%s.%c", attitude->name, "wxyz"[k]) : coord->position.name;
      units[count++] = attitude ? "" : coord->position.unit;
    }
    names[count] = coord->velocity.name;
    units[count++] = coord->velocity.unit;
  }
  for (int k = 0; k < qd_model_n_written_states(model); k++) {
    names[count] = model->states.at[k].start.name;
    units[count++] = model->states.at[k].start.unit;
  }
  return (qdot_variables){count, names, units};
}
