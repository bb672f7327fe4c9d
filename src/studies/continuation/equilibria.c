// Branches of equilibria. The unknowns are those of a balance at rest, the force of every row, and the
// parameter. A contact is closed where its force outweighs its gap, so that one set of equations holds on
// both sides of its opening. Friction that does not slide is left out.
#include "studies/continuation/range.h"

#include "studies/balance/equilibrate.h"
#include "studies/balance/spectrum.h"
#include "studies/balance/stability.h"
#include "studies/balance/start_values.h"

#include <stdlib.h>

enum { USUAL_POINTS = 200, MOST_BRANCHES = 200 };
static const double converged = 1e-12, same_place = 1e-4, least_pivot = 1e-10;

typedef struct {
  qd_study *study;
  const qdot_branch_options *options;
  qd_followed followed;
  qd_family family;
  qd_balance_problem *problem;
  qd_operating_point op;
  qd_ints slots;        // of the unknowns
  int *column;          // [slots of a point]
  qd_ints constants;    // the slots of the states that have no rate
  double *by_parameter; // [slots of a point] its derivative
  double *sizes, *jacobian;
  bool *wraps;
  double *low, *high; // [coordinates] of all the searches
  double progress;

  double seeds[3]; // the values at which equilibria are searched for
  int n_seeds;
  qd_descriptions known; // the points of the branches so far at those
  QD_LIST(qdot_equilibrium_branch) branches;
  QD_LIST(qd_special) special;
} follower;

static double force_scale(const qd_study *s, int row) { return s->energy / s->travel[row]; }

static void choose_rows(follower *f) {
  const qd_study *s = f->study;
  qd_function *all = &f->problem->f;
  uint8_t *rows = f->op.rows;
  qd_function_evaluate(all, f->op.point);
  for (int i = 0; i < s->n_rows; i++) {
    double press = f->op.point[qd_slot(s, QD_FORCE, i)] / force_scale(s, i),
           gap = all->values[s->first.position + i] / s->travel[i];
    qd_row_kind kind = s->model->rows.at[i].kind;
    rows[i] = kind == QD_ROW_CONSTRAINT || (kind == QD_ROW_CONTACT && press >= gap - converged) ? QD_ROW_HELD
                                                                                                : QD_ROW_IDLE;
  }
  for (int k = 0; k < s->model->frictions.count; k++) {
    const qd_friction *friction = &s->model->frictions.at[k];
    bool slides = false;
    for (int i = s->first.rate + friction->first_row, r = 0; r < friction->n_rows; r++, i++)
      slides |= fabs(all->values[i]) > qd_balanced_error * all->sizes[i];
    if (slides &&
        (friction->contact < 0 || rows[s->model->contacts.at[friction->contact].row] == QD_ROW_HELD))
      memset(rows + friction->first_row, QD_ROW_SLIDING, (size_t)friction->n_rows);
  }
}

static void place(follower *f, const qd_station *at) {
  for (int k = 0; k < at->n; k++) f->op.point[f->slots.at[k]] = at->x[k];
  qd_follow_sought(f->study, &f->constants, f->op.point);
  choose_rows(f);
  qd_write_system(f->problem, &f->op, false);
}

// The constants follow the parameter through the assembly of the start, so their slopes are differences.
static const double *direction_of_parameter(follower *f, const qd_station *at) {
  int slot = f->slots.at[at->n - 1];
  double step = qd_first_offset * fmax(fabs(qd_value_at(at)), qd_first_offset * at->scale[at->n - 1]);
  double *ahead = f->by_parameter, *behind = f->problem->before.point;
  ahead[slot] = qd_value_at(at) + step;
  behind[slot] = qd_value_at(at) - step;
  qd_follow_sought(f->study, &f->constants, ahead);
  qd_follow_sought(f->study, &f->constants, behind);
  QD_EACH(own, f->constants) ahead[*own] = (ahead[*own] - behind[*own]) / (2 * step);
  ahead[slot] = 1;
  return ahead;
}

static void judge_row(qd_station *at, int row, double size, const double *slopes, bool with_jacobian) {
  double reach = 0;
  for (int k = 0; k < at->n; k++) reach = fmax(reach, fabs(slopes[k]) * at->scale[k]);
  if (with_jacobian) qd_vec_copy(at->n, slopes, QD_ROW(at->jacobian, row, at->n));
  if (with_jacobian && reach > 0) at->row_scale[row] = reach;
  if (at->residual[row] != 0)
    at->error = fmax(at->error, fabs(at->residual[row]) / (converged * (size + reach / 100)));
}

// Each of the problem's roots has a row, and after them each force has one for being 0.
static bool evaluate(void *context, qd_station *at, bool with_jacobian) {
  follower *f = context;
  qd_balance_problem *p = f->problem;
  const qd_study *s = f->study;
  const qdot_progress *progress = &f->options->progress;
  if (progress->report && !progress->report(progress->context, f->progress))
    f->family.failure = QDOT_CANCELLED;
  place(f, at);
  qd_function_evaluate(&p->f, f->op.point);
  qd_vec_zero(at->rows, at->residual);
  QD_EACH(root, p->equations) at->residual[*root] = p->f.values[*root];
  qd_vec_copy(p->f.count, p->f.sizes, f->sizes);
  for (int k = 0; k < at->n; k++) {
    if (k + 1 < at->n)
      qd_function_partial(&p->f, f->slots.at[k]);
    else
      qd_function_along(&p->f, direction_of_parameter(f, at));
    QD_EACH(root, p->equations) QD_ROW(f->jacobian, *root, at->n)[k] = p->f.values[*root];
  }
  if (with_jacobian) qd_vec_zero(at->rows * at->n, at->jacobian);
  at->error = 0;
  QD_EACH(root, p->equations)
  judge_row(at, *root, f->sizes[*root], QD_ROW(f->jacobian, *root, at->n), with_jacobian);
  double *slopes = f->jacobian;
  for (int i = 0; i < s->n_rows; i++) {
    if (f->op.rows[i] != QD_ROW_IDLE) continue;
    int column = f->column[qd_slot(s, QD_FORCE, i)];
    qd_vec_zero(at->n, slopes);
    slopes[column] = 1;
    at->residual[p->f.count + i] = at->x[column];
    judge_row(at, p->f.count + i, 0, slopes, with_jacobian);
  }
  return true;
}

static int by_falling_growth(const void *a, const void *b) {
  double x = creal(*(const double complex *)a), y = creal(*(const double complex *)b);
  return (x < y) - (x > y);
}

static bool assess(void *context, qd_station *at) {
  follower *f = context;
  qd_study *s = f->study;
  place(f, at);
  qd_arena *scratch = qd_arena_child(s->work);
  const qd_linearized *linear = qd_linearize_at(s, scratch, &f->op, NULL);
  qd_spectrum spectrum = {0};
  bool is_found = linear && qd_find_spectrum(s, scratch, linear, &spectrum, NULL) == QDOT_OK;
  at->n_values = at->n_unstable = 0;
  for (int k = 0; is_found && k < spectrum.modes.count; k++)
    for (int copy = 0; copy <= (cimag(spectrum.modes.at[k].value) != 0) && at->n_values < 2 * at->n; copy++) {
      at->values[at->n_values++] = spectrum.modes.at[k].value;
      at->n_unstable += qd_grows(&spectrum.modes.at[k]);
    }
  qsort(at->values, (size_t)at->n_values, sizeof *at->values, by_falling_growth);
  at->regime = 0;
  for (int i = 0; i < s->n_rows; i++) at->regime = at->regime * 1000003 + f->op.rows[i];
  qd_arena_free(scratch);
  return true;
}

static qd_station *revise(void *context, qd_station *at, bool is_stuck) {
  (void)is_stuck;
  static const double of_position = 2, of_force = 20;
  const follower *f = context;
  const qd_study *s = f->study;
  for (int k = 0; k < at->n - 1; k++) {
    int row = f->slots.at[k] - qd_slot(s, QD_FORCE, 0);
    bool is_force = row >= 0 && row < s->n_rows;
    at->scale[k] =
        is_force ? of_force * fmax(force_scale(s, row), fabs(at->x[k]))
                 : of_position * fmax(s->scale[f->slots.at[k]], k < s->n && f->wraps[k] ? 0 : fabs(at->x[k]));
  }
  return NULL;
}

static const char *ending(void *context, const qd_station *at, bool has_stalled) {
  const follower *f = context;
  for (int j = 0; j < f->study->n; j++)
    if (at->x[j] < f->low[j] || at->x[j] > f->high[j])
      return qd_format(f->study->arena, "%s leaves the range that is searched",
                       f->study->model->coords.at[j].position.name);
  return has_stalled ? "the position or a force keeps changing there while the param does not" : NULL;
}

static const char *obstacle(void *context, const qd_station *at) {
  (void)context, (void)at;
  return "no equilibrium lies just beyond, as where a force jumps or a contact lets go";
}

static bool is_near(const follower *f, int j, double a, double b) {
  double apart = f->wraps[j] ? remainder(a - b, 2 * M_PI) : a - b;
  return fabs(apart) <= same_place * f->study->scale[qd_slot(f->study, QD_COORD, j)];
}

static bool is_same(void *context, const qd_station *a, const qd_station *b) {
  const follower *f = context;
  bool is = true;
  for (int k = 0; k < f->problem->free.count; k++)
    is &= k < f->study->n ? is_near(f, k, a->x[k], b->x[k])
                          : fabs(a->x[k] - b->x[k]) <= same_place * a->scale[k];
  return is;
}

static void *describe(void *context, const qd_station *at, bool is_asked_for) {
  (void)is_asked_for;
  follower *f = context;
  qd_study *s = f->study;
  f->progress += (1 - f->progress) / USUAL_POINTS;
  place(f, at);
  double *kept = QD_NEW(s->arena, double, s->n + s->n_states);
  for (int i = 0; i < s->n + s->n_states; i++) {
    int slot = i < s->n ? qd_slot(s, QD_COORD, i) : qd_slot(s, QD_STATE, i - s->n);
    kept[i] = fabs(f->op.point[slot]) < converged * s->scale[slot] ? 0 : f->op.point[slot];
  }
  qdot_branch_point *point = QD_NEW(s->arena, qdot_branch_point, 1);
  *point = (qdot_branch_point){
      qd_value_at(at), kept, kept + s->n,
      .stability = at->n_unstable > 0 ? QDOT_UNSTABLE : qd_assess_stability(f->problem, &f->op).stability};
  return point;
}

// ---- From the equilibria that are found to their branches ----

// A continuum's place along itself does not matter.
static bool is_known(const follower *f, const qd_station *at, const qdot_equilibrium *seed) {
  const qd_study *s = f->study;
  for (int k = 0; k < f->known.count; k++) {
    const qdot_branch_point *point = f->known.at[k];
    bool is = point->value == qd_value_at(at);
    for (int j = 0; j < s->n; j++)
      is &= is_near(f, j, point->position[j], at->x[j]) ||
            (seed->kind == QDOT_CONTINUUM && seed->high[j] > seed->low[j]);
    for (int i = s->n; i < f->problem->free.count; i++) {
      int state = f->slots.at[i] - qd_slot(s, QD_STATE, 0);
      is &= state < 0 || fabs(point->state_values[state] - at->x[i]) <= same_place * at->scale[i];
    }
    if (is) return true;
  }
  return false;
}

static void keep_branch(follower *f, const qd_branch *branch) {
  qd_arena *arena = f->study->arena;
  qdot_branch_point *points = QD_NEW(arena, qdot_branch_point, branch->points.count);
  for (int k = 0; k < branch->points.count; k++) {
    points[k] = *(qdot_branch_point *)branch->points.at[k];
    for (int i = 0; i < branch->special.count; i++) {
      const qd_special *own = &branch->special.at[i];
      if (own->description != branch->points.at[k]) continue;
      qdot_special *special = QD_NEW(arena, qdot_special, 1);
      *special = (qdot_special){own->kind, own->value, f->branches.count, k};
      QD_PUSH(arena, f->special, (qd_special){own->kind, own->value, special});
      points[k].special = true;
    }
  }
  for (int k = 0; k < branch->answers.count; k++) QD_PUSH(arena, f->known, branch->answers.at[k]);
  QD_PUSH(arena, f->branches,
          (qdot_equilibrium_branch){branch->points.count, points, {branch->ends[0], branch->ends[1]}});
  qd_warn_of_branch(&f->followed, branch, f->study->messages);
}

static void follow_from(follower *f, const qdot_equilibrium *seed, double value) {
  qd_study *s = f->study;
  qd_station *at = qd_station_create(&f->family, f->problem->f.count + s->n_rows, 0, f->slots.count, 0);
  qd_place_at_start(f->problem, &f->op);
  qd_vec_copy(s->n, seed->position, f->op.point + qd_slot(s, QD_COORD, 0));
  qd_vec_copy(s->n_states, seed->state_values, f->op.point + qd_slot(s, QD_STATE, 0));
  for (int k = 0; k < at->n; k++) at->x[k] = k + 1 < at->n ? f->op.point[f->slots.at[k]] : value;
  for (int i = 0; i < at->rows; i++) at->row_scale[i] = 1;
  at->scale[at->n - 1] = f->followed.high - f->followed.low;
  revise(f, at, false);
  bool is_solved = qd_correct(&f->family, &at, NULL, true);
  for (int j = 0; j < s->n && is_solved; j++)
    is_solved = is_near(f, j, at->x[j], fmin(fmax(at->x[j], seed->low[j]), seed->high[j]));
  if (seed->kind == QDOT_BAND)
    qd_note(s, "friction at rest is left out: a band is followed by its point that needs none, with the "
               "stability that it would have without");
  if (!is_solved && f->family.failure == QDOT_OK)
    qd_caveat(s, QD_NOWHERE,
              "an equilibrium that friction or a jump of a force holds in place is not followed");
  if (is_solved && !is_known(f, at, seed)) {
    qd_branch branch = {f->followed.low, f->followed.high, f->seeds, .n_asked = f->n_seeds};
    qd_trace_branch(&f->family, at, &branch);
    keep_branch(f, &branch);
  }
  qd_station_free(at);
}

static void free_equilibria(void *equilibria) { qdot_equilibria_free(equilibria); }

static qdot_status search_at(follower *f, double value, qdot_equilibria **found) {
  qd_study *s = f->study;
  const qdot_model *model = NULL;
  QD_TRY(qd_model_with_values(s->work, s->loaded, (qd_changes){1, &f->followed.input, &value}, &model,
                              s->messages));
  QD_TRY(qdot_equilibria_find(model, f->options->ranges, f->options->n_ranges, found, s->messages));
  qd_arena_defer(s->work, free_equilibria, *found);
  for (int j = 0; j < s->n; j++) {
    bool goes_round = (*found)->origins[j] == QDOT_RANGE_TURN;
    f->low[j] = goes_round ? -INFINITY : fmin(f->low[j], (*found)->low[j]);
    f->high[j] = goes_round ? INFINITY : fmax(f->high[j], (*found)->high[j]);
  }
  return QDOT_OK;
}

// The parameter is no unknown of the problem, so that stability is judged with it held.
static void prepare(follower *f) {
  qd_study *s = f->study;
  qd_balance_problem *p = f->problem = qd_balance_problem_create(s, QD_AIM_REST);
  p->free.count--;
  for (int k = 0; k < p->free.count; k++) QD_PUSH(s->work, f->slots, p->free.at[k]);
  qd_add_slots(s->work, &s->slots, QD_FORCE, &f->slots);
  QD_PUSH(s->work, f->slots, qd_slot(s, QD_PARAM, f->followed.input));
  f->column = QD_NEW(s->work, int, s->slots.size);
  for (int k = 0; k < f->slots.count; k++) f->column[f->slots.at[k]] = k;
  f->op = qd_operating_point_create(s);
  f->constants = qd_constant_slots(s);
  f->by_parameter = QD_NEW(s->work, double, s->slots.size);
  f->sizes = QD_NEW(s->work, double, p->f.count);
  f->jacobian = QD_NEW(s->work, double, (p->f.count + 1) * f->slots.count);
  f->wraps = qd_find_periodic(s);
  f->low = QD_NEW(s->work, double, s->n);
  f->high = QD_NEW(s->work, double, s->n);
  for (int j = 0; j < s->n; j++) f->high[j] = -(f->low[j] = INFINITY);
  f->family = (qd_family){s->work, f,      false,  least_pivot, qd_growing, QDOT_OK, evaluate,
                          assess,  revise, ending, obstacle,    is_same,    describe};
  const qd_followed *followed = &f->followed;
  if (followed->value > followed->low && followed->value < followed->high)
    f->seeds[f->n_seeds++] = followed->value;
  f->seeds[f->n_seeds++] = followed->low;
  f->seeds[f->n_seeds++] = followed->high;
}

static qdot_status solve(qd_study *s, const void *options, void **result) {
  follower f = {s, .options = options};
  QD_TRY(qd_followed_read(s->arena, s->loaded, f.options->follow ? f.options->follow : "", &f.followed,
                          s->messages));
  QD_PUSH(s->arena, s->sought, f.followed.input);
  QD_TRY(qd_study_begin(s));
  if (!qd_study_lapack(s)) return QDOT_BAD_MODEL;
  prepare(&f);
  qdot_equilibria *found[QD_COUNT(f.seeds)];
  for (int k = 0; k < f.n_seeds; k++) QD_TRY(search_at(&f, f.seeds[k], &found[k]));
  for (int k = 0; k < f.n_seeds; k++)
    for (int i = 0; i < found[k]->count && f.branches.count < MOST_BRANCHES && f.family.failure == QDOT_OK;
         i++)
      follow_from(&f, &found[k]->at[i], f.seeds[k]);
  QD_TRY(f.family.failure);
  if (f.branches.count == MOST_BRANCHES)
    qd_caveat(s, QD_NOWHERE, "there are more branches than are listed; search a smaller range");
  qd_note(s, "a branch that reaches neither the model's value nor an end of the range is not found");

  int count = qd_sort_special(f.special.at, f.special.count, f.followed.high - f.followed.low);
  qdot_special *special = QD_NEW(s->arena, qdot_special, count);
  for (int k = 0; k < count; k++) special[k] = *(qdot_special *)f.special.at[k].description;
  qdot_branches *all = *result = qd_result_create(s, sizeof *all);
  *all = (qdot_branches){qd_variables_of(s, QD_COORD),
                         qd_variables_of(s, QD_STATE),
                         f.followed.name,
                         f.followed.unit,
                         f.branches.count,
                         f.branches.at,
                         count,
                         special,
                         .notes = qd_notes_of(s)};
  all->json = qd_branches_json(s->arena, all);
  return QDOT_OK;
}

qdot_status qdot_equilibria_follow(const qdot_model *model, const qdot_branch_options *options,
                                   qdot_branches **branches, qdot_messages *messages) {
  qdot_branch_options own = {0};
  memcpy(&own, options, options->size < sizeof own ? options->size : sizeof own);
  qd_study study = {.loaded = model, .messages = messages};
  return qd_study_run(&study, solve, &own, (void **)branches);
}

void qdot_branches_free(qdot_branches *branches) { qd_result_free(branches); }
