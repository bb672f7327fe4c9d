// All equilibria in a range: Newton's method from starts that fill it evenly.
#include "core/base/random.h"
#include "studies/balance/clusters.h"
#include "studies/balance/reach.h"

#include <stdlib.h>

enum {
  STARTS_ON_A_LINE = 1000,
  MOST_STARTS = 4000,
  FEWEST_STARTS = 4,
  MOST_JUMPS = 32,
  STEPS_TO_THE_EDGE = 48
};
static const double MOST_EFFORT = 1e9; // operations: about a second

typedef struct {
  const qdot_search_range *at;
  int count;
} question;

typedef struct {
  qd_study *study;
  qd_balance_problem *problem;
  double *low, *high; // [coordinates]
  qdot_range_origin *origins;
  bool *wraps;   // the range is one whole turn
  double *steps; // of the sequence of starts
  int starts;
  bool meets_edge, is_cut; // some band or continuum: of a range that was chosen, and of one that was given
} search;

static double *position_of(const qd_study *s, const qd_operating_point *op) {
  return op->point + qd_slot(s, QD_COORD, 0);
}

static qdot_status read_range(search *h, const qdot_search_range *range) {
  qd_study *s = h->study;
  int input = qdot_model_find_input(s->loaded, range->coordinate, s->messages),
      j = input - s->model->params.count;
  if (input < 0) return QDOT_BAD_ARGUMENT;
  const char *fault = NULL;
  if (j < 0 || j >= s->n)
    fault = "it is not a coordinate";
  else if (h->origins[j] == QDOT_RANGE_GIVEN)
    fault = "it has two ranges";
  else if (!(range->low < range->high && isfinite(range->high - range->low)))
    fault = "its range must rise from LOW to HIGH";
  if (fault) {
    qd_error(s->messages, QD_NOWHERE, "cannot search in '%s': %s", range->coordinate, fault);
    return QDOT_BAD_ARGUMENT;
  }
  h->low[j] = range->low;
  h->high[j] = range->high;
  h->origins[j] = QDOT_RANGE_GIVEN;
  h->wraps[j] = false;
  return QDOT_OK;
}

static qdot_status choose_ranges(search *h, const question *ranges) {
  qd_study *s = h->study;
  h->low = QD_NEW(s->arena, double, s->n);
  h->high = QD_NEW(s->arena, double, s->n);
  h->origins = QD_NEW(s->arena, qdot_range_origin, s->n);
  h->wraps = qd_find_periodic(s);
  for (int j = 0; j < s->n; j++) {
    h->high[j] = h->wraps[j] ? M_PI : pow(10, ceil(log10(fmax(10, 5 * s->scale[qd_slot(s, QD_COORD, j)]))));
    h->low[j] = -h->high[j];
    h->origins[j] = h->wraps[j] ? QDOT_RANGE_TURN : QDOT_RANGE_DEFAULT;
  }
  qdot_status status = QDOT_OK;
  for (int k = 0; k < ranges->count && status == QDOT_OK; k++) status = read_range(h, &ranges->at[k]);
  return status;
}

// The first starts are the model's own, zero and two corners, unless those would put shapes in one place. A
// default range may be far wider than the model, so there every other start stays within a smaller distance
// of the model's start.
static void place_start(const search *h, int index, qd_operating_point *op) {
  const qd_study *s = h->study;
  if (index > 0 && qd_has_shapes(s->model)) index += 3;
  uint64_t seed = (uint64_t)index;
  qd_place_at_start(h->problem, op);
  double *q = position_of(s, op), zoom = qd_random(&seed, 0, 1);
  for (int j = 0; j < s->n && index > 0; j++) {
    if (h->problem->moves[j]) continue;
    double fraction = index == 2 || index == 3 ? index - 2 : fmod(0.5 + index * h->steps[j], 1);
    double scale = s->scale[qd_slot(s, QD_COORD, j)];
    if (index == 1)
      q[j] = 0;
    else if (h->origins[j] == QDOT_RANGE_DEFAULT && index > 3 && index % 2)
      q[j] += (2 * fraction - 1) * scale * pow(h->high[j] / scale, zoom);
    else
      q[j] = h->low[j] + fraction * (h->high[j] - h->low[j]);
  }
  for (int k = 0; k < s->n_states && index > 1; k++)
    if (h->problem->balanced[k])
      op->point[qd_slot(s, QD_STATE, k)] += s->scale[qd_slot(s, QD_STATE, k)] * qd_random(&seed, -8, 8);
  qd_guess_active_set(h->problem, op, index > 3 ? &seed : NULL);
}

// The whole turns that bring an angle into (-pi, pi].
static double turns_into_range(double angle) {
  return -2 * M_PI * ceil((angle - qd_same_value - M_PI) / (2 * M_PI));
}

static bool is_in_range(const search *h, const qd_operating_point *op) {
  const double *q = position_of(h->study, op);
  for (int j = 0; j < h->study->n; j++) {
    double slack = qd_balanced_error * (h->high[j] - h->low[j]);
    if (!h->wraps[j] && (q[j] < h->low[j] - slack || q[j] > h->high[j] + slack)) return false;
  }
  return true;
}

static bool bring_into_range(const search *h, qd_operating_point *op) {
  double *q = position_of(h->study, op);
  for (int j = 0; j < h->study->n; j++)
    if (h->wraps[j]) q[j] += turns_into_range(q[j]);
  return is_in_range(h, op);
}

static int compare_positions(const qd_study *s, const double *a, const double *b, double slack) {
  for (int j = 0; j < s->n; j++)
    if (fabs(a[j] - b[j]) > slack * s->scale[qd_slot(s, QD_COORD, j)]) return a[j] < b[j] ? -1 : 1;
  return 0;
}

static int compare_points(const void *a, const void *b, void *study) {
  return compare_positions(study, position_of(study, a), position_of(study, b), qd_same_value);
}

static int compare_equilibria(const void *a, const void *b, void *study) {
  return compare_positions(study, ((const qdot_equilibrium *)a)->position,
                           ((const qdot_equilibrium *)b)->position, qd_same_value);
}

static qd_operating_points collect(search *h, int divisor) {
  qd_study *s = h->study;
  bool is_costly = s->model->frictions.count + s->model->contacts.count > 0;
  int most = s->n == 1 || is_costly ? STARTS_ON_A_LINE : MOST_STARTS;
  h->steps = QD_NEW(s->work, double, s->n);
  qd_even_steps(s->n, h->steps);
  qd_operating_points ops = {0};
  qd_operating_point op = qd_operating_point_create(s);
  h->starts = 0;
  while (h->starts < FEWEST_STARTS ||
         (h->starts < most / divisor && h->problem->effort < MOST_EFFORT / divisor)) {
    if (h->starts > 0 || h->problem->off_jump)
      h->problem->most_effort = h->problem->effort + MOST_EFFORT / FEWEST_STARTS;
    place_start(h, h->starts++, &op);
    bool is_found = qd_equilibrate(h->problem, &op, NULL);
    h->problem->most_effort = INFINITY;
    if (!is_found || !bring_into_range(h, &op)) continue;
    QD_PUSH(s->work, ops, op);
    op = qd_operating_point_create(s);
  }
  // Newton's method finds no long chain from any start, but the model's own may sink to it.
  qd_place_at_start(h->problem, &op);
  if (ops.count == 0 && !h->problem->off_jump && qd_sink(h->problem, &op, NULL) && bring_into_range(h, &op))
    QD_PUSH(s->work, ops, op);
  if (ops.count > 1) qsort_r(ops.at, (size_t)ops.count, sizeof op, compare_points, s);
  return ops;
}

static bool lies_within(const qd_study *s, const qd_operating_point *op, const double *low,
                        const double *high) {
  for (int j = 0; j < s->n; j++) {
    double slack = qd_same_flat_root * (high[j] - low[j]) + qd_same_value * s->scale[qd_slot(s, QD_COORD, j)],
           q = position_of(s, op)[j];
    if (q < low[j] - slack || q > high[j] + slack) return false;
  }
  return true;
}

// A band is shown by its point that needs no friction, or else by its middle; a continuum by its point
// nearest to the start.
static qd_operating_point representative(const search *h, const qd_cluster *cluster, const double *low,
                                         const double *high) {
  qd_study *s = h->study;
  qd_operating_point op = qd_operating_point_create(s), member = cluster->members.at[0];
  bool is_band = qd_has_stuck_friction(s, &member);
  double *target = qd_point_copy(s, s->work, member.point);
  for (int j = 0; j < s->n; j++)
    target[qd_slot(s, QD_COORD, j)] = is_band ? (low[j] + high[j]) / 2 : s->origin[qd_slot(s, QD_COORD, j)];
  for (int j = 0; j < s->n && !is_band; j++) {
    double *aim = &target[qd_slot(s, QD_COORD, j)];
    double middle = (low[j] + high[j]) / 2;
    if (s->angle[j]) *aim = fmin(fmax(middle + remainder(*aim - middle, 2 * M_PI), low[j]), high[j]);
  }
  for (int k = 0; k < cluster->members.count; k++)
    if (qd_distance(h->problem, cluster->members.at[k].point, target) <
        qd_distance(h->problem, member.point, target))
      member = cluster->members.at[k];
  qd_operating_point_copy(s, &member, &op);
  if (is_band && qd_equilibrate_without_friction(h->problem, &op) && lies_within(s, &op, low, high))
    return op;
  qd_operating_point_copy(s, &member, &op);
  qd_guess_active_set(h->problem, &op, NULL);
  return qd_equilibrate(h->problem, &op, target) && lies_within(s, &op, low, high) ? op : member;
}

// Whether balance can be followed out of the range, from the member that is furthest along a coordinate. The
// first steps are short, so that they do not leap from a true end to the next band.
static bool leaves_range(const search *h, const qd_cluster *cluster, int j, double width) {
  double step = qd_first_offset * width;
  qd_study *s = h->study;
  const qd_operating_point *last = &cluster->members.at[0];
  for (int k = 0; k < cluster->members.count; k++)
    if (step * position_of(s, &cluster->members.at[k])[j] > step * position_of(s, last)[j])
      last = &cluster->members.at[k];
  qd_operating_point op = qd_operating_point_create(s), target = qd_operating_point_create(s);
  qd_operating_point_copy(s, last, &op);
  for (int k = 0; k < STEPS_TO_THE_EDGE; k++) {
    double from = position_of(s, &op)[j];
    qd_operating_point_copy(s, &op, &target);
    position_of(s, &target)[j] += step;
    qd_guess_active_set(h->problem, &op, NULL);
    if (!qd_equilibrate(h->problem, &op, target.point) ||
        !((position_of(s, &op)[j] - from) / step > qd_same_flat_root))
      return false;
    if (!is_in_range(h, &op)) return true;
    if (step / width < qd_far_offset) step *= 2;
  }
  return false;
}

static void open_ends(search *h, const qd_cluster *cluster, double *low, double *high) {
  for (int j = 0; j < h->study->n; j++) {
    double width = high[j] - low[j];
    if (h->wraps[j] || width <= qd_same_root * h->study->scale[qd_slot(h->study, QD_COORD, j)]) continue;
    bool is_given = h->origins[j] == QDOT_RANGE_GIVEN;
    bool is_below = leaves_range(h, cluster, j, -width), is_above = leaves_range(h, cluster, j, width);
    if (is_below) low[j] = is_given ? h->low[j] : -INFINITY;
    if (is_above) high[j] = is_given ? h->high[j] : INFINITY;
    *(is_given ? &h->is_cut : &h->meets_edge) |= is_below || is_above;
  }
}

static qdot_equilibrium describe(search *h, const qd_cluster *cluster) {
  qd_study *s = h->study;
  double *low = QD_NEW(s->arena, double, s->n), *high = QD_NEW(s->arena, double, s->n);
  bool extends = false;
  for (int j = 0; j < s->n; j++) {
    low[j] = high[j] = position_of(s, &cluster->members.at[0])[j];
    for (int k = 0; k < cluster->members.count; k++) {
      low[j] = fmin(low[j], position_of(s, &cluster->members.at[k])[j]);
      high[j] = fmax(high[j], position_of(s, &cluster->members.at[k])[j]);
    }
    extends = extends || high[j] - low[j] > qd_same_root * s->scale[qd_slot(s, QD_COORD, j)];
  }
  qd_operating_point op = extends ? representative(h, cluster, low, high) : cluster->members.at[0];
  qd_stability_verdict verdict = extends ? qd_assess_stability(h->problem, &op) : cluster->verdict;
  if (extends) open_ends(h, cluster, low, high);
  double *q = position_of(s, &op);
  for (int j = 0; j < s->n; j++) {
    double turns = h->wraps[j] ? turns_into_range(q[j]) : 0;
    bool goes_round = h->wraps[j] && high[j] - low[j] > qd_whole_range * 2 * M_PI;
    low[j] = goes_round ? -M_PI : fmin(low[j], q[j]) + turns;
    high[j] = goes_round ? M_PI : fmax(high[j], q[j]) + turns;
    q[j] += turns + 0.0;
  }
  qdot_equilibrium_kind spread = qd_has_stuck_friction(s, &op) ? QDOT_BAND : QDOT_CONTINUUM;
  return (qdot_equilibrium){.kind = extends ? spread : QDOT_ISOLATED,
                            .position = q,
                            .state_values = op.point + qd_slot(s, QD_STATE, 0),
                            .low = low,
                            .high = high,
                            .stability = verdict.stability,
                            .reason = verdict.reason};
}

typedef QD_LIST(qdot_equilibrium) equilibria_list;

// A point on a jump may balance with either side's force, or with sign(0), and so have been found already.
static bool is_listed(const search *h, const equilibria_list *list, int count, const qdot_equilibrium *e) {
  for (int k = 0; k < count; k++) {
    bool covers = true;
    for (int j = 0; j < h->study->n; j++) {
      double slack = qd_same_root * h->study->scale[qd_slot(h->study, QD_COORD, j)];
      covers = covers && e->low[j] >= list->at[k].low[j] - slack && e->high[j] <= list->at[k].high[j] + slack;
    }
    for (int i = 0; i < h->study->n_states; i++)
      covers = covers && fabs(e->state_values[i] - list->at[k].state_values[i]) <=
                             qd_same_root * h->study->scale[qd_slot(h->study, QD_STATE, i)];
    if (covers) return true;
  }
  return false;
}

static qdot_status add_found(search *h, const qd_operating_points *ops, equilibria_list *list) {
  qd_study *s = h->study;
  qd_clusters clusters = qd_find_clusters(h->problem, h->wraps, ops);
  int earlier = list->count;
  for (int k = 0; k < clusters.count; k++) {
    if (qd_check_limits(s, &clusters.at[k].members.at[0]) != QDOT_OK) return QDOT_BAD_MODEL;
    qdot_equilibrium found = describe(h, &clusters.at[k]);
    if (!is_listed(h, list, earlier, &found)) QD_PUSH(s->arena, *list, found);
  }
  return QDOT_OK;
}

// Its position, with each rotation's turn replaced by its quaternion. Returns the size of the turns.
static double find_pose(qd_study *s, const qdot_equilibrium *e, double *point, double *pose) {
  qd_vec_copy(s->n, e->position, point + qd_slot(s, QD_COORD, 0));
  qd_vec_copy(s->n, e->position, pose);
  double size = 0;
  for (int i = 0; i < s->model->attitudes.count; i++) {
    const qd_attitude *attitude = &s->model->attitudes.at[i];
    size += qd_vec_norm(3, pose + attitude->coord);
    qd_vec_zero(3, pose + attitude->coord);
    qd_evaluate_at(s->graph, &s->slots, attitude->quaternion, 4, point, pose + s->n + 4 * (size_t)i);
  }
  return size;
}

static bool is_same_pose(const qd_study *s, const double *a, const double *b) {
  for (size_t i = 0; i < (size_t)s->model->attitudes.count; i++)
    if (1 - fabs(qd_vec_dot(4, a + s->n + 4 * i, b + s->n + 4 * i)) > qd_same_root * qd_same_root)
      return false;
  return compare_positions(s, a, b, qd_same_root) == 0;
}

// Many turns give one rotation, and the least stands for it.
static void drop_further_turns(qd_study *s, equilibria_list *list) {
  qd_matrix poses = qd_matrix_create(s->work, list->count, s->n + 4 * s->model->attitudes.count);
  double *point = qd_point_copy(s, s->work, s->origin), *sizes = QD_NEW(s->work, double, list->count);
  int kept = 0;
  for (int k = 0; k < list->count; k++) {
    const qdot_equilibrium e = list->at[k];
    double size = find_pose(s, &e, point, qd_row_of(poses, kept));
    int same = 0;
    while (same < kept && (e.kind != list->at[same].kind ||
                           !is_same_pose(s, qd_row_of(poses, same), qd_row_of(poses, kept))))
      same++;
    if (same < kept && size > sizes[same] * (1 + qd_same_root)) continue;
    list->at[same] = e;
    sizes[same] = size;
    kept += same == kept;
  }
  list->count = kept;
}

// First off the jumps of the forces, and then on each, with a share of the starts.
static qdot_status search_all(search *h, equilibria_list *list) {
  qd_study *s = h->study;
  qd_balance_problem *whole = h->problem;
  qd_operating_points ops = collect(h, 1);
  int starts = h->starts, n_jumps = whole->jumps.count;
  qd_note(s, qd_format(s->work,
                       "searched by Newton's method from %d starts spread over the range; that cannot prove "
                       "that there are no others",
                       starts));
  qdot_status status = add_found(h, &ops, list);
  for (int k = 0; k < n_jumps && k < MOST_JUMPS && status == QDOT_OK; k++) {
    h->problem = qd_balance_problem_on_jump(whole, k);
    ops = collect(h, 2 * n_jumps);
    status = add_found(h, &ops, list);
  }
  if (n_jumps > MOST_JUMPS)
    qd_note(s, qd_format(s->work, "the forces may jump on %d surfaces, of which %d were searched", n_jumps,
                         MOST_JUMPS));
  h->starts = starts;
  if (s->model->attitudes.count > 0) drop_further_turns(s, list);
  if (list->count > 1) qsort_r(list->at, (size_t)list->count, sizeof *list->at, compare_equilibria, s);
  return status;
}

static qdot_status solve(qd_study *s, const void *ranges, void **result) {
  search h = {.study = s};
  qdot_status status = qd_study_begin(s);
  if (status == QDOT_OK) status = choose_ranges(&h, ranges);
  if (status != QDOT_OK) return status;
  h.problem = qd_balance_problem_create(s, QD_AIM_REST);
  qd_warn_if_frozen(h.problem);
  equilibria_list list = {0};
  status = search_all(&h, &list);
  if (status != QDOT_OK) return status;
  qd_warn_of_events(s);
  if (h.meets_edge)
    qd_note(s, "a band or continuum that goes on past the range has no end there; --in widens the range");
  if (h.is_cut) qd_note(s, "a band or continuum goes on past the range that --in gave, and is cut off there");
  if (list.count > 1 && 10 * list.count > h.starts)
    qd_note(s, "so many were found for so few starts that others are likely; search a smaller range");

  qdot_equilibria *equilibria = *result = qd_result_create(s, sizeof *equilibria);
  *equilibria = (qdot_equilibria){.coordinates = qd_variables_of(s, QD_COORD),
                                  .states = qd_variables_of(s, QD_STATE),
                                  .count = list.count,
                                  .at = list.at,
                                  .low = h.low,
                                  .high = h.high,
                                  .origins = h.origins,
                                  .starts = h.starts,
                                  .notes = qd_notes_of(s)};
  return QDOT_OK;
}

qdot_status qdot_equilibria_find(const qdot_model *model, const qdot_search_range *ranges, int n_ranges,
                                 qdot_equilibria **equilibria, qdot_messages *messages) {
  qd_study study = {.loaded = model, .messages = messages};
  return qd_study_run(&study, solve, &(question){ranges, n_ranges}, (void **)equilibria);
}

void qdot_equilibria_free(qdot_equilibria *equilibria) { qd_result_free(equilibria); }

const char *qdot_stability_name(qdot_stability stability) {
  switch (stability) {
  case QDOT_UNSTABLE: return "unstable";
  case QDOT_STABLE: return "stable";
  case QDOT_ASYMPTOTICALLY_STABLE: return "asymptotically stable";
  default: return "undecided";
  }
}
