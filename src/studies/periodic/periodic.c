// The public calls: the first orbit, and the branch through it.
#include "studies/periodic/shooting.h"

#include <stdlib.h>

enum { MOST_SAMPLES = 1000000, USUAL_POINTS = 60 };

typedef struct {
  qdot_periodic periodic; // first, so that its address is this one's
  qd_arena *arena;
} owned_periodic;

typedef struct {
  qd_shooter shooter;
  const qdot_model *model;
  double where;
  owned_periodic *result;
} job;

// ---- The family of orbits ----

static const char *ending(void *shooter, const qd_station *at, bool has_stalled) {
  static const double dying = 1e-3, sideways = 0.05, longer = 2;
  const qd_shooter *s = shooter;
  qd_orbit_view orbit = qd_orbit_of(s, at);
  double liveliness = qd_liveliness(s, orbit.swing, orbit.peak);
  bool is_steep = fabs(at->tangent[at->n - 1]) < sideways * at->scale[at->n - 1];
  if (!s->is_driven && liveliness < dying && is_steep)
    return "the orbit shrinks into an equilibrium or a steady motion there, as at a Hopf point";
  if (liveliness == 0 && !s->began_at_rest) return "the motion comes to rest there";
  if (!has_stalled) return NULL;
  return !s->is_driven && orbit.nodes->period > longer * s->first_period
             ? "the period grows without bound there, as the orbit runs into an equilibrium"
             : "the motion keeps changing there while the param does not, as at an undamped resonance";
}

static const char *obstacle(void *shooter, const qd_station *at) {
  qd_shooter *s = shooter;
  const char *trouble = qd_last_trouble(s);
  if (trouble) return qd_format(s->arena, "a run beyond it fails: %s", trouble);
  if (!s->is_driven && qd_orbit_of(s, at).nodes->period > 2 * s->first_period)
    return qd_format(s->arena, "its period has grown to %.4g, as when an orbit runs into an equilibrium",
                     qd_orbit_of(s, at).nodes->period);
  return s->program->guards.end > s->program->extremes.count
             ? "no orbit lies just beyond, as where it grazes a contact or an event, or the motion jumps"
             : "the search does not converge beyond it";
}

static bool is_same(void *shooter, const qd_station *a, const qd_station *b) {
  static const double same = 1e-5;
  qd_shooter *s = shooter;
  double period = qd_orbit_of(s, a).nodes->period, *size = QD_NEW(s->arena, double, s->n);
  bool is = fabs(period - qd_orbit_of(s, b).nodes->period) <= same * period;
  for (int k = 0; k < a->n_values; k++)
    is &= cabs(a->values[k] - b->values[k]) <= sqrt(same) * fmax(cabs(a->values[0]), 1);
  if (!is || !s->is_driven) return is;
  qd_floor_sizes(s, qd_orbit_of(s, a).size, qd_shared_rounding, size);
  int n = s->program->n;
  double *change = QD_NEW(s->arena, double, s->n), *shift = QD_NEW(s->arena, double, s->n);
  qd_orbit_measure(s, a, (qd_measurement){.state = change});
  qd_orbit_measure(s, b, (qd_measurement){.state = shift});
  for (int i = 0; i < s->n; i++) change[i] = i < 2 * n ? change[i] - shift[i] : 0;
  is = qd_shifts_explain(s->shifts, 0, change, size, shift);
  for (int i = 0; i < 2 * n; i++) is &= fabs(change[i] - shift[i]) <= same * size[i];
  return is;
}

static qdot_orbit *measure_whole(qd_shooter *s, const qd_station *at, qd_measurement wanted) {
  wanted.is_whole = true;
  qdot_orbit *orbit = qd_orbit_measure(s, at, wanted);
  if (!orbit && s->family.failure == QDOT_OK) s->family.failure = QDOT_NO_SOLUTION;
  if (orbit && !qd_orbit_is_smooth(s, at) && s->family.failure == QDOT_OK) {
    qd_warning(s->messages, QD_NOWHERE,
               "the orbit grazes a switch, or passes several at once, so its multipliers hold only for "
               "disturbances to one side");
    qd_hint(s->messages, "a long run from near it shows whether it is stable");
  }
  return orbit;
}

static void *describe(void *shooter, const qd_station *at, bool is_asked_for) {
  qd_shooter *s = shooter;
  s->progress += (1 - s->progress) / USUAL_POINTS;
  return is_asked_for ? measure_whole(s, at, (qd_measurement){0})
                      : qd_orbit_measure(s, at, (qd_measurement){0});
}

// ---- The branch ----

static int by_first_result(const void *a, const void *b, void *has_results) {
  const qdot_orbit *x = *(const qdot_orbit *const *)a, *y = *(const qdot_orbit *const *)b;
  double first = *(bool *)has_results ? x->values[0] : x->start[0],
         second = *(bool *)has_results ? y->values[0] : y->start[0];
  return (first > second) - (first < second);
}

static void list_branch(const qd_shooter *s, qd_branch *branch, qdot_periodic *result) {
  for (int k = 0; k < branch->special.count; k++)
    ((qdot_orbit *)branch->special.at[k].description)->special = true;
  int count = qd_sort_special(branch->special.at, branch->special.count, branch->high - branch->low);
  qdot_special *special = QD_NEW(s->arena, qdot_special, count);
  for (int k = 0; k < count; k++) {
    special[k] = (qdot_special){branch->special.at[k].kind, .value = branch->special.at[k].value};
    while (branch->points.at[special[k].point] != branch->special.at[k].description) special[k].point++;
  }
  bool has_results = result->n_columns > 0;
  if (branch->answers.count > 1)
    qsort_r(branch->answers.at, (size_t)branch->answers.count, sizeof(void *), by_first_result, &has_results);
  result->parameter = s->followed.name;
  result->unit = s->followed.unit;
  result->n_points = branch->points.count;
  result->points = (const qdot_orbit *const *)branch->points.at;
  result->n_special = count;
  result->special = special;
  result->n_solutions = branch->answers.count;
  result->solutions = (const qdot_orbit *const *)branch->answers.at;
  memcpy(result->ends, branch->ends, sizeof result->ends);
}

static void warn_of_family(const qd_shooter *s, const qd_station *at) {
  bool is_neutral = false;
  for (int k = 0; k < at->n_values; k++) is_neutral |= cabs(at->values[k] - 1) <= 100 * s->family.neutral;
  if (!is_neutral || s->is_driven || qd_orbit_of(s, at).nodes->has_stuck) return;
  qd_warning(s->messages, QD_NOWHERE,
             "the orbit has a multiplier of 1: it is one of a family, as when energy is conserved, and the "
             "branch may drift within that");
  qd_hint(s->messages, "for the period at each amplitude, sweep the start and give `t` --until it is back");
}

// From a value outside the range, the branch is followed into it if it leads there.
static qdot_status follow(job *j, qd_station *first, qdot_periodic *result) {
  qd_shooter *s = &j->shooter;
  warn_of_family(s, first);
  s->centres = true;
  qd_station *centred = qd_station_copy(&s->family, first);
  centred->has_jacobian = false;
  if (qd_orbit_of(s, first).nodes->has_stuck && qd_correct(&s->family, &centred, NULL, true)) first = centred;
  double inside = fmin(fmax(s->followed.value, s->followed.low), s->followed.high);
  if (inside != s->followed.value && !(first = qd_trace_to(&s->family, first, inside))) {
    QD_TRY(s->family.failure);
    qd_error(s->messages, QD_NOWHERE,
             "the branch through the orbit at %s = %.7g does not lead into the range", s->followed.name,
             s->followed.value);
    qd_hint(s->messages, "begin within the range, with --set %s=VALUE, or widen it", s->followed.name);
    return QDOT_NO_SOLUTION;
  }
  qd_branch branch = {s->followed.low, s->followed.high, &j->where, .n_asked = s->options.where != NULL};
  qd_trace_branch(&s->family, first, &branch);
  QD_TRY(s->family.failure);
  qd_warn_of_branch(&s->followed, &branch, s->messages);
  list_branch(s, &branch, result);
  return QDOT_OK;
}

// ---- The call ----

static qdot_status read_options(job *j) {
  qd_shooter *s = &j->shooter;
  qdot_periodic_options *options = &s->options;
  const char *fault = options->period && options->section
                          ? "give --period for a driven model or --section for any other, not both"
                      : options->where && !options->follow
                          ? "--where is a value of the param that is followed, so it goes with --follow"
                      : options->samples < 0 || options->samples > MOST_SAMPLES
                          ? "an orbit takes up to a million samples"
                          : NULL;
  if (fault) qd_error(s->messages, QD_NOWHERE, "%s", fault);
  if (fault) return QDOT_BAD_ARGUMENT;
  if (options->tolerance == 0) options->tolerance = qdot_sim_defaults().tolerance;
  s->followed.input = -1;
  if (options->follow)
    QD_TRY(qd_followed_read(s->arena, j->model, options->follow, &s->followed, s->messages));
  if (!options->where) return QDOT_OK;
  const char *unit = qdot_model_describe(j->model)->has_units ? s->followed.unit : NULL;
  QD_TRY(qdot_model_quantity(j->model, options->where, unit, "--where", &j->where, s->messages));
  if (j->where >= s->followed.low && j->where <= s->followed.high) return QDOT_OK;
  qd_error(s->messages, QD_NOWHERE, "--where %s lies outside the range that is followed", options->where);
  return QDOT_BAD_ARGUMENT;
}

static qdot_status find(void *context) {
  job *j = context;
  qd_shooter *s = &j->shooter;
  QD_TRY(read_options(j));
  double neutral = fmin(1e3 * fmax(s->options.tolerance, qdot_sim_defaults().tolerance), 1e-3);
  s->family =
      (qd_family){s->arena,        s,      true,     neutral, neutral, QDOT_OK, qd_shoot, qd_orbit_assess,
                  qd_orbit_revise, ending, obstacle, is_same, describe};
  QD_TRY(qd_shooter_open(s, j->model));
  qd_station *first = NULL;
  QD_TRY(qd_find_first_orbit(s, &first));

  j->result = QD_NEW(s->arena, owned_periodic, 1);
  j->result->arena = s->arena;
  qdot_periodic *result = &j->result->periodic;
  int width = s->model->columns.count, leading = qd_leading_columns(s),
      n_samples = s->options.samples + (s->options.samples > 0);
  double *samples = QD_NEW(s->arena, double, (size_t)n_samples *(size_t)width);
  *result =
      (qdot_periodic){qd_start_variables(s),
                      width - leading,
                      s->program->columns + leading,
                      measure_whole(s, first, (qd_measurement){.n_samples = n_samples, .samples = samples}),
                      n_samples,
                      width,
                      s->program->columns,
                      .samples = samples};
  QD_TRY(s->family.failure);
  if (s->options.follow) QD_TRY(follow(j, first, result));
  result->json = qd_periodic_json(s->arena, result, &s->options);
  return QDOT_OK;
}

qdot_status qdot_periodic_find(const qdot_model *model, const qdot_periodic_options *options,
                               qdot_periodic **periodic, qdot_messages *messages) {
  job j = {{.messages = messages}, .model = model};
  memcpy(&j.shooter.options, options, options->size < sizeof *options ? options->size : sizeof *options);
  qdot_status status = qd_arena_construct(&j.shooter.arena, messages, find, &j);
  *periodic = status == QDOT_OK ? &j.result->periodic : NULL;
  return status;
}

void qdot_periodic_free(qdot_periodic *periodic) {
  if (periodic) qd_arena_free(((owned_periodic *)periodic)->arena);
}
