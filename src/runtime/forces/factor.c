// The Delassus operator W = J M^-1 J' of the held rows, scaled to a unit diagonal and factored by islands.
//
// A pivot is the square of a row's distance from those before it. Where that cancels, it is measured again
// from what is left of the row itself, which is as exact as an orthogonal factorization. A redundant row is
// left out, and with its combination of the others is a self-stress: forces that balance each other.
//
// At a singular position two branches of the motion cross, and a pivot passes through zero. Close to it the
// row would magnify rounding without bound. So what is left of it is frozen, and the motion goes straight on.
#include "core/linalg/pack.h"
#include "core/linalg/vector.h"
#include "runtime/forces/numerical.h"

enum { ALWAYS_HELD = 2000, HELD_A_COORDINATE = 4, MOST_ENTRIES = 1 << 24 };

typedef struct {
  int row;           // the model's, or -1 for what stands in for a singular one
  qd_row_role *role; //
  const double *reference;
  qd_sparse j, response; // its row of J, and M^-1 times that
  double scale;          // gives it the length 1
} held_row;

// Of length 1 in the rows' own units, and at right angles to the others.
typedef struct {
  int first, end;
  double *weights; // by position, from `first` on
} self_stress;

struct qd_factor {
  int count, most;
  held_row *listed, *rows; // as they come; by position
  qd_row_role frozen_role;
  qd_ordering ordering;
  qd_skyline w;
  int *indices;
  double *values;
  size_t n_entries, most_entries;

  int n_stresses;
  self_stress *stresses;
  double *stress_room;
  size_t stress_used;

  double *combination, *change, *force; // by position
  double *left, *left_response;         // [n] zero between uses
  unsigned mode_count;
  bool by_weight, has_frozen, is_valid;
};

// The room for the largest islands that the interactions could form.
static size_t room_for_islands(const qdot_program *program, qd_ordering *o, const qd_inertia *inertia,
                               int most) {
  qd_ordering_begin(o, inertia->n_blocks);
  for (const qd_interaction *own = program->interactions.at;
       own < program->interactions.at + program->interactions.count; own++) {
    for (int e = 0; e < program->templates.at[own->template].n_columns; e++)
      qd_ordering_add(o, inertia->block_of[own->columns[e]]);
    qd_ordering_end_clique(o);
  }
  qd_ordering_transpose(o);
  qd_ordering_solve(o);
  size_t room =
      program->generic ? QD_MOST_SINGULAR * qd_skyline_room(1) + (size_t)most * 4 * QD_MOST_SINGULAR : 0;
  for (int island = 0; island < o->n_islands; island++) {
    int rows = 0;
    for (int at = o->island[island]; at < o->island[island + 1]; at++)
      rows += program->interactions.at[o->unknown[at]].size;
    room += qd_skyline_room(rows < most ? rows : most);
  }
  return room;
}

qd_factor *qd_factor_create(qd_arena *arena, const qdot_program *program, const qd_inertia *inertia) {
  int n = program->n, most = n * HELD_A_COORDINATE > ALWAYS_HELD ? n * HELD_A_COORDINATE : ALWAYS_HELD;
  int n_frozen = program->generic ? QD_MOST_SINGULAR : 0, members = n_frozen * n;
  most = (program->n_rows < most ? program->n_rows : most) + n_frozen;
  size_t entries = 2 * (size_t)members;
  for (const qd_interaction *own = program->interactions.at;
       own < program->interactions.at + program->interactions.count; own++) {
    int n_columns = program->templates.at[own->template].n_columns;
    members += own->size * n_columns;
    entries += (size_t)(own->size * qd_inertia_reach(inertia, n_columns, own->columns));
  }
  qd_factor *f = QD_NEW(arena, qd_factor, 1);
  *f = (qd_factor){.most = most,
                   .listed = QD_NEW(arena, held_row, most),
                   .rows = QD_NEW(arena, held_row, most),
                   .ordering = qd_ordering_create(arena, n, program->n_rows + n_frozen, members),
                   .most_entries = entries < MOST_ENTRIES ? entries : MOST_ENTRIES,
                   .stresses = QD_NEW(arena, self_stress, most),
                   .combination = qd_skyline_vector(arena, most),
                   .change = qd_skyline_vector(arena, most),
                   .force = QD_NEW(arena, double, most),
                   .left = QD_NEW(arena, double, n),
                   .left_response = QD_NEW(arena, double, n)};
  f->indices = QD_NEW(arena, int, f->most_entries);
  f->values = QD_NEW(arena, double, f->most_entries);
  f->w = qd_skyline_create(arena, most, room_for_islands(program, &f->ordering, inertia, most));
  f->stress_room = QD_NEW(arena, double, f->w.capacity);
  return f;
}

// ---- W ----

static bool add_row(qd_solver *solver, qd_factor *f, held_row row, double usual_mobility) {
  const qd_inertia *inertia = &solver->numerical->inertia;
  if (f->count == f->most ||
      f->n_entries + (size_t)qd_inertia_reach(inertia, row.j.count, row.j.index) > f->most_entries)
    return false;
  row.response = qd_inertia_response(solver, row.j, f->indices + f->n_entries, f->values + f->n_entries);
  f->n_entries += (size_t)row.response.count;
  qd_sparse_add(1, row.response, f->left);
  double mobility = qd_max(qd_sparse_dot(row.j, f->left), usual_mobility);
  qd_sparse_clear(row.response, f->left);
  row.scale = mobility > 0 ? 1 / sqrt(mobility) : 1;
  f->listed[f->count++] = row;
  for (int e = 0; e < row.j.count; e++)
    qd_ordering_add(&f->ordering, inertia->by_weight ? row.j.index[e] : inertia->block_of[row.j.index[e]]);
  qd_ordering_end_clique(&f->ordering);
  return true;
}

static bool add_frozen_row(qd_solver *solver, qd_factor *f, const double *frozen) {
  int *index = f->indices + f->n_entries, count = 0;
  double *value = f->values + f->n_entries;
  for (int j = 0; j < solver->program->n && f->n_entries < f->most_entries; j++) {
    if (frozen[j] == 0) continue;
    index[count] = j;
    value[count++] = frozen[j];
    f->n_entries++;
  }
  f->frozen_role = QD_ROW_BASIC;
  return add_row(solver, f, (held_row){-1, &f->frozen_role, .j = {count, index, value}}, 0);
}

static bool list_rows(qd_solver *solver, qd_factor *f, bool with_frozen) {
  const qdot_program *program = solver->program;
  const double *usual = qd_solver_variables(solver, QD_MODE) + program->modes.mobility;
  int n_singular = 0;
  f->count = 0;
  f->has_frozen = with_frozen;
  f->n_entries = 0;
  qd_ordering_begin(&f->ordering, program->n);
  for (const int *i = solver->active.at; i < solver->active.at + solver->active.count; i++) {
    const qd_interaction *own = &program->interactions.at[*i];
    qd_mode *mode = &solver->modes[*i];
    if (solver->holds_only_positions && !own->has_position) continue;
    for (int r = 0; r < own->size && mode->state == QD_HELD; r++) {
      held_row row = {own->row[r], &mode->role[r], &mode->reference[r],
                      .j = qd_jacobian_row(program, *i, qd_solver_rows(solver, *i), r)};
      if (!add_row(solver, f, row, usual[row.row])) return false;
      n_singular += mode->role[r] == QD_ROW_SINGULAR;
    }
  }
  for (int k = 0; k < n_singular && k < QD_MOST_SINGULAR && with_frozen; k++)
    if (!add_frozen_row(solver, f, QD_ROW(solver->singular, k, program->n))) return false;
  qd_ordering_transpose(&f->ordering);
  qd_ordering_solve(&f->ordering);
  for (int at = 0; at < f->count; at++) f->rows[at] = f->listed[f->ordering.unknown[at]];
  return qd_skyline_shape(&f->w, f->count, f->ordering.first, 0);
}

static void form_operator(qd_solver *solver, qd_factor *f) {
  for (int i = 0; i < f->count; i++) {
    const held_row *row = &f->rows[i];
    qd_sparse_add(row->scale, row->response, f->left);
    for (int k = f->ordering.first[i]; k <= i; k++)
      *qd_skyline_entry(&f->w, k, i) = *qd_skyline_entry(&f->w, i, k) =
          f->rows[k].scale * qd_sparse_dot(f->rows[k].j, f->left);
    qd_sparse_clear(row->response, f->left);
    solver->work += 400 + (i - f->ordering.first[i]) * (i - f->ordering.first[i] + 10);
  }
}

// ---- Rank ----

typedef struct {
  int row, first, end; // the weights of the other rows are in `combination`, from `first` up to `end`
} dependence;

static dependence on_rows_before(qd_factor *f, int i) {
  return (dependence){i, qd_skyline_combination(&f->w, i, qd_least_weight, f->combination), i};
}

// After all the rows have been factored.
static dependence on_all_rows(qd_factor *f, int i) {
  int island = 0;
  while (f->ordering.island[island + 1] <= i) island++;
  dependence d = {i, f->ordering.island[island], f->ordering.island[island + 1]};
  qd_sparse_add(f->rows[i].scale, f->rows[i].response, f->left);
  for (int k = d.first; k < d.end; k++)
    f->combination[k] = f->rows[k].scale * qd_sparse_dot(f->rows[k].j, f->left);
  qd_sparse_clear(f->rows[i].response, f->left);
  qd_skyline_solve(&f->w, d.first, d.end, f->combination);
  for (int k = d.first; k < d.end; k++)
    if (fabs(f->combination[k]) <= qd_least_weight) f->combination[k] = 0;
  return d;
}

static double weight_in(const qd_factor *f, dependence d, int k) {
  return f->rows[k].scale * (k == d.row ? 1 : -f->combination[k]);
}

static int end_of(dependence d) { return d.end > d.row ? d.end : d.row + 1; }

// The length of what is left of the row. That goes into `kept` too, unless it is NULL.
static double distance_of(qd_factor *f, dependence d, int n, double *kept) {
  double square = 0;
  for (int k = d.first; k < end_of(d); k++) {
    if (weight_in(f, d, k) == 0) continue;
    qd_sparse_add(weight_in(f, d, k), f->rows[k].j, f->left);
    qd_sparse_add(weight_in(f, d, k), f->rows[k].response, f->left_response);
  }
  if (kept) qd_vec_copy(n, f->left, kept);
  for (int k = d.first; k < end_of(d); k++)
    for (int e = 0; e < f->rows[k].response.count && weight_in(f, d, k) != 0; e++) {
      int j = f->rows[k].response.index[e];
      square += f->left[j] * f->left_response[j];
      f->left[j] = f->left_response[j] = 0;
    }
  return sqrt(fabs(square));
}

// Over the length of its weights, that is about the least singular value, which rounding does not magnify.
static double singular_value(const qd_factor *f, dependence d, double distance) {
  const double *weights = f->combination + d.first;
  return distance / sqrt(1 + qd_vec_dot(d.end - d.first, weights, weights));
}

static void forget(qd_factor *f, dependence d) { qd_vec_zero(d.end - d.first, f->combination + d.first); }

static double overlap_of(const self_stress *a, const double *by_position, int first, int end) {
  first = a->first > first ? a->first : first;
  end = a->end < end ? a->end : end;
  return end > first ? qd_vec_dot(end - first, a->weights + first - a->first, by_position + first) : 0;
}

// A stress within one pair of shapes only shifts its load from point to point.
static void mark_stressed(qd_solver *solver, const qd_factor *f, const double *stress, int first, int end) {
  qd_rank *rank = &solver->numerical->rank;
  int pair = -1;
  for (int pass = 0; pass < 2; pass++)
    for (int k = first; k < end; k++) {
      int row = f->rows[k].row;
      if (row < 0 || !(fabs(stress[k]) > qd_violation * f->rows[k].scale)) continue;
      int own = solver->program->model->rows.at[row].pair;
      pair = pair < 0 || pair == own ? own : 0;
      rank->is_indeterminate[row] = true;
      rank->is_unknown[row] |= pass > 0 && pair == 0;
    }
}

static void add_stress(qd_solver *solver, qd_factor *f, dependence d) {
  double *stress = f->change;
  int first = d.first, end = end_of(d);
  qd_vec_zero(f->count, stress);
  for (int k = first; k < end; k++) stress[k] = weight_in(f, d, k);
  mark_stressed(solver, f, stress, first, end);
  for (int pass = 0; pass < 2; pass++) // Gram-Schmidt needs two
    for (const self_stress *other = f->stresses; other < f->stresses + f->n_stresses; other++) {
      double overlap = overlap_of(other, stress, first, end);
      if (overlap == 0) continue;
      qd_vec_add(other->end - other->first, -overlap, other->weights, stress + other->first);
      first = other->first < first ? other->first : first;
      end = other->end > end ? other->end : end;
      solver->work += 2 * (other->end - other->first);
    }
  double length = qd_vec_norm(end - first, stress + first);
  self_stress *own = &f->stresses[f->n_stresses++];
  *own = (self_stress){first, end, f->stress_room + f->stress_used};
  for (int k = first; k < end; k++) f->stress_room[f->stress_used++] = length > 0 ? stress[k] / length : 0;
}

// A first pass puts off the weak rows, for stronger ones may make them redundant.
typedef enum { KEEP_ROLES, PUT_OFF_WEAK, TAKE_WEAK } pass_kind;

static qd_row_role role_for(const qd_solver *solver, double distance, double least, pass_kind pass,
                            qd_row_role role) {
  // The order of the rows depends on the metric, so what made this one redundant may now come after it.
  if (pass == KEEP_ROLES && role == QD_ROW_REDUNDANT && least > qd_least_pivot) return QD_ROW_FAR_REDUNDANT;
  if (pass == KEEP_ROLES || (pass == TAKE_WEAK && role == QD_ROW_FAR_REDUNDANT)) return role;
  if (least <= qd_least_pivot) return QD_ROW_REDUNDANT;
  double enough = pass == PUT_OFF_WEAK ? qd_strong_pivot : solver->is_near_singular ? qd_singular_pivot : 0;
  return distance > enough ? QD_ROW_BASIC : QD_ROW_SINGULAR;
}

static void factor_in_order(qd_solver *solver, qd_factor *f, pass_kind pass) {
  qd_rank *rank = &solver->numerical->rank;
  *rank =
      (qd_rank){.least_pivot = 1, .is_indeterminate = rank->is_indeterminate, .is_unknown = rank->is_unknown};
  f->n_stresses = 0;
  f->stress_used = 0;
  for (int i = 0; i < f->count; i++)
    if (f->rows[i].row >= 0)
      rank->is_indeterminate[f->rows[i].row] = rank->is_unknown[f->rows[i].row] = false;
  qd_skyline_clear(&f->w);
  form_operator(solver, f);
  for (int i = 0; i < f->count; i++) {
    qd_row_role *role = f->rows[i].role;
    double distance = sqrt(qd_max(qd_skyline_eliminate(&f->w, i), 0));
    dependence d = {i, i, i};
    if (distance < qd_strong_pivot || (pass == KEEP_ROLES && *role == QD_ROW_REDUNDANT)) {
      d = on_rows_before(f, i);
      distance = distance_of(f, d, 0, NULL);
    }
    double least = singular_value(f, d, distance);
    *role = role_for(solver, distance, least, pass, *role);
    // Rows that are redundant beside each other leave the same remainder to be frozen.
    bool is_basic = *role == QD_ROW_BASIC && (f->rows[i].row >= 0 || distance >= qd_strong_pivot);
    f->w.inverse[i] = is_basic && distance > 0 ? 1 / (distance * distance) : 0;
    if (is_basic) rank->least_pivot = qd_min(distance, rank->least_pivot);
    if (*role == QD_ROW_REDUNDANT) {
      rank->largest_dropped = qd_max(least, rank->largest_dropped);
      add_stress(solver, f, d);
    }
    forget(f, d);
  }
}

// The rows that were left out, but not for those before them.
static void review_the_rest(qd_solver *solver, qd_factor *f, pass_kind pass) {
  qd_rank *rank = &solver->numerical->rank;
  int n = solver->program->n;
  for (int i = 0; i < f->count; i++) {
    qd_row_role *role = f->rows[i].role;
    if (*role == QD_ROW_BASIC || *role == QD_ROW_REDUNDANT || (*role == QD_ROW_SINGULAR && f->has_frozen)) {
      rank->n_singular += *role == QD_ROW_SINGULAR;
      continue;
    }
    dependence d = on_all_rows(f, i);
    bool freezes = pass == TAKE_WEAK && *role == QD_ROW_SINGULAR && rank->n_singular < QD_MOST_SINGULAR &&
                   solver->singular;
    double distance = distance_of(f, d, n, freezes ? QD_ROW(solver->singular, rank->n_singular, n) : NULL);
    if (pass != KEEP_ROLES && singular_value(f, d, distance) <= qd_least_pivot) *role = QD_ROW_FAR_REDUNDANT;
    if (*role == QD_ROW_FAR_REDUNDANT) add_stress(solver, f, d);
    rank->n_singular += *role == QD_ROW_SINGULAR;
    rank->largest_dropped = qd_max(distance, rank->largest_dropped);
    solver->work += (d.end - d.first) * 50;
    forget(f, d);
  }
  rank->n_redundant = f->n_stresses;
}

static void factor_pass(qd_solver *solver, qd_factor *f, pass_kind pass) {
  factor_in_order(solver, f, pass);
  review_the_rest(solver, f, pass);
}

static bool choose_roles(qd_solver *solver, qd_factor *f) {
  qd_rank *rank = &solver->numerical->rank;
  factor_pass(solver, f, PUT_OFF_WEAK);
  if (rank->n_singular > 0) factor_pass(solver, f, TAKE_WEAK);
  if (rank->n_singular == 0) return true;
  qd_rank chosen = *rank;
  if (!list_rows(solver, f, true)) return false;
  factor_pass(solver, f, KEEP_ROLES);
  rank->largest_dropped = chosen.largest_dropped;
  return true;
}

qd_solve_result qd_factor_rows(qd_solver *solver, qd_basis basis) {
  qd_factor *f = solver->numerical->factor;
  bool by_weight = solver->numerical->inertia.by_weight;
  bool is_fixed =
      !solver->is_curved && (by_weight || solver->program->has_fixed_mass) && solver->n_sliding == 0;
  if (f->is_valid && is_fixed && f->mode_count == solver->mode_count && f->by_weight == by_weight &&
      basis == QD_KEEP_BASIS)
    return QD_SOLVED;
  f->mode_count = solver->mode_count;
  f->by_weight = by_weight;
  f->is_valid =
      list_rows(solver, f, basis == QD_KEEP_BASIS) && (basis != QD_CHOOSE_BASIS || choose_roles(solver, f));
  if (f->is_valid && basis != QD_CHOOSE_BASIS) factor_pass(solver, f, KEEP_ROLES);
  return f->is_valid ? QD_SOLVED : QD_TOO_LARGE;
}

// ---- Solving ----

// Each round starts from the rows' own rates, and not from W, so that x gains all the digits that a round can
// give.
void qd_factor_solve(qd_solver *solver, const double *bias, double *x, double *force) {
  qd_factor *f = solver->numerical->factor;
  int rounds = f->count <= 1 ? 1 : solver->numerical->rank.least_pivot > qd_strong_pivot ? 2 : 4;
  qd_vec_zero(f->count, f->force);
  for (int round = 0; round < rounds; round++) {
    for (int i = 0; i < f->count; i++) {
      const held_row *row = &f->rows[i];
      f->change[i] = -row->scale * (qd_sparse_dot(row->j, x) + (bias && row->row >= 0 ? bias[row->row] : 0));
    }
    qd_skyline_solve(&f->w, 0, f->count, f->change);
    for (int i = 0; i < f->count; i++) {
      f->force[i] += f->rows[i].scale * f->change[i];
      qd_sparse_add(f->rows[i].scale * f->change[i], f->rows[i].response, x);
    }
  }
  solver->work +=
      rounds * (2 * (int64_t)f->w.size + 8 * (int64_t)f->n_entries + 10 * solver->program->n + 100);
  if (!qd_vec_finite(f->count, f->change)) qd_vec_zero(f->count, f->change);
  if (!force) return;
  for (int i = 0; i < f->count && f->n_stresses > 0; i++)
    f->change[i] = f->force[i] - (f->rows[i].row < 0 ? 0 : *f->rows[i].reference);
  for (const self_stress *s = f->stresses; s < f->stresses + f->n_stresses; s++)
    qd_vec_add(s->end - s->first, -overlap_of(s, f->change, 0, f->count), s->weights, f->force + s->first);
  for (int i = 0; i < f->count; i++)
    if (f->rows[i].row >= 0) force[f->rows[i].row] = f->force[i];
}

void qd_factor_share(qd_solver *solver, double *displacement) {
  qd_factor *f = solver->numerical->factor;
  double *bias = solver->numerical->bias;
  for (const held_row *row = f->rows; row < f->rows + f->count; row++)
    if (row->row >= 0) bias[row->row] = *row->reference - solver->force[row->row];
  qd_vec_zero(solver->program->n, displacement);
  qd_factor_solve(solver, bias, displacement, NULL);
}

// The least spread, with each row at the length 1, that the self-stresses cannot tell from the accelerations.
// It is found by Kaczmarz's method.
void qd_factor_spread(qd_solver *solver, double *accel) {
  enum { SWEEPS = 4 };
  qd_factor *f = solver->numerical->factor;
  for (int i = 0; i < f->count; i++) f->change[i] = f->rows[i].row < 0 ? 0 : accel[f->rows[i].row];
  for (int sweep = 0; sweep < SWEEPS; sweep++)
    for (const self_stress *s = f->stresses; s < f->stresses + f->n_stresses; s++) {
      double square = 0, contradiction = overlap_of(s, f->change, 0, f->count);
      for (int k = s->first; k < s->end; k++) {
        f->force[k] = s->weights[k - s->first] / (f->rows[k].scale * f->rows[k].scale);
        square += f->force[k] * s->weights[k - s->first];
      }
      if (square > 0)
        qd_vec_add(s->end - s->first, -contradiction / square, f->force + s->first, f->change + s->first);
    }
  for (int i = 0; i < f->count; i++)
    if (f->rows[i].row >= 0) accel[f->rows[i].row] -= f->change[i];
}
