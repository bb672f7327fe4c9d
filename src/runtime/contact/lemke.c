// Lemke's method from any start, in the form of Katzenelson (1965) and Chien and Kuh (1976): head for the
// solution of the present piece; where that leads over its edge, change the one state that the edge names,
// and go on into the next piece, away from its solution if need be. A start in general position takes the
// place of the lexicographic rule. From a start with every contact open the path ends in a solution whenever
// the biases do no work on a self-stress (Anitescu and Potra 1997).
//
// A pivot changes the matrix M + H stiffness G by rank one, and costs one sparse solve.
#include "runtime/contact/lemke.h"

#include "core/base/random.h"
#include "core/linalg/pack.h"
#include "core/linalg/vector.h"

enum { MOST_UPDATES = 32 };

// An edge of the present piece: own * w[row] + limit * load >= 0 inside it.
typedef struct {
  int row;
  double own, limit;
} edge;

// The inverse is followed by x += factor * (change of the edge's value along x) * direction.
struct qd_lemke_update {
  edge edge;
  double factor;
  qd_pack *direction;
};

qd_lemke qd_lemke_create(qd_arena *arena, qd_contact_limits limits) {
  qd_lemke l = {.mass = QD_NEW(arena, qd_block_vector, limits.n),
                .rows = QD_NEW(arena, qd_lemke_row, limits.rows + 1) + 1,
                .matrix = qd_block_lu_create(arena, limits.n),
                .w = QD_NEW(arena, double, limits.rows + 1) + 1,
                .target = QD_NEW(arena, double, limits.rows + 1) + 1,
                .updates = QD_NEW(arena, struct qd_lemke_update, MOST_UPDATES)};
  l.rows[-1].state = QD_HELD; // the load of the rows that have none
  l.w[-1] = l.target[-1] = 1;
  qd_pack **vectors[] = {&l.f, &l.x, &l.step, &l.residual};
  for (int i = 0; i < QD_COUNT(vectors); i++) *vectors[i] = QD_NEW(arena, qd_pack, limits.n);
  for (int i = 0; i < MOST_UPDATES; i++) l.updates[i].direction = QD_NEW(arena, qd_pack, limits.n);
  return l;
}

QD_INLINE bool acts(const qd_lemke *l, const qd_lemke_row *row) {
  return l->rows[row->load].state == QD_HELD;
}

QD_INLINE double load_of(const qd_lemke_row *row, const double *w) { return w[row->load]; }

QD_INLINE double limit_of(const qd_lemke_row *row) { return row->state == QD_FORWARD ? row->low : row->high; }

QD_INLINE double force_of(const qd_lemke *l, const double *w, int i) {
  const qd_lemke_row *row = &l->rows[i];
  return !acts(l, row) ? 0 : row->state == QD_HELD ? w[i] : limit_of(row) * load_of(row, w);
}

double qd_lemke_force(const qd_lemke *l, const double *w, int i) { return force_of(l, w, i); }

QD_INLINE double edge_value(const qd_lemke *l, edge e, const double *w) {
  return e.own * w[e.row] + e.limit * load_of(&l->rows[e.row], w);
}

// How that changes with a change of x.
QD_INLINE double edge_change(const qd_lemke *l, edge e, const qd_pack *change) {
  const qd_lemke_row *row = &l->rows[e.row];
  double sum = e.own * row->stiffness * qd_block_dot(row->g, change);
  if (row->load >= 0)
    sum += e.limit * l->rows[row->load].stiffness * qd_block_dot(l->rows[row->load].g, change);
  return -sum;
}

// ---- The equations of the present piece ----

static bool factor(qd_lemke *l) {
  qd_block_lu_clear(&l->matrix);
  for (int i = 0; i < l->matrix.n; i++) qd_block_lu_add_row(&l->matrix, l->matrix.slot[i], l->mass[i]);
  for (const qd_lemke_row *row = l->rows; row < l->rows + l->n_rows; row++) {
    if (!acts(l, row)) continue;
    if (row->state == QD_HELD)
      qd_block_lu_add_product(&l->matrix, row->stiffness, row->h, row->g);
    else if (row->load >= 0)
      qd_block_lu_add_product(&l->matrix, limit_of(row) * l->rows[row->load].stiffness, row->h,
                              l->rows[row->load].g);
  }
  l->n_updates = 0;
  l->work += 32 * l->matrix.cost + 100 * l->n_rows;
  return l->is_factored = qd_block_lu_factor(&l->matrix);
}

QD_INLINE void add_packs(const qd_lemke *l, double factor, const qd_pack *x, qd_pack *y) {
  for (int i = 0, n = l->matrix.n_blocks; i < n; i++) y[i] += factor * x[i];
}

QD_INLINE void solve(qd_lemke *l, qd_pack *x) {
  qd_block_lu_solve(&l->matrix, x);
  for (const struct qd_lemke_update *u = l->updates; u < l->updates + l->n_updates; u++)
    add_packs(l, u->factor * edge_change(l, u->edge, x), u->direction, x);
  l->work += 32 * l->matrix.start[l->matrix.n_blocks] + l->matrix.n * (8 + l->n_updates) + 20 * l->n_rows;
}

QD_INLINE bool is_finite(const qd_lemke *l) {
  return qd_vec_finite(QD_WIDTH * l->matrix.n_blocks, (const double *)l->x);
}

QD_INLINE void move_target(qd_lemke *l, double factor, const qd_pack *change) {
  add_packs(l, factor, change, l->x);
  for (int i = 0; i < l->n_rows; i++)
    l->target[i] -= factor * l->rows[i].stiffness * qd_block_dot(l->rows[i].g, change);
}

// Newton's step. The trial forces move with x, and are not worked out from it again, where they would cancel.
QD_VECTORIZED static void refine_target(qd_lemke *l) {
  memcpy(l->residual, l->f, (size_t)l->matrix.n_blocks * sizeof *l->f);
  for (int i = 0; i < l->matrix.n; i++)
    ((double *)l->residual)[l->matrix.slot[i]] -= qd_block_dot(l->mass[i], l->x);
  for (int i = 0; i < l->n_rows; i++) qd_block_add(force_of(l, l->target, i), l->rows[i].h, l->residual);
  solve(l, l->residual);
  move_target(l, 1, l->residual);
}

QD_VECTORIZED static bool find_target(qd_lemke *l) {
  if (!l->is_factored && !factor(l)) return false;
  for (int i = 0; i < l->n_rows; i++)
    l->target[i] = l->rows[i].offset - l->rows[i].stiffness * qd_block_dot(l->rows[i].g, l->x);
  refine_target(l);
  return is_finite(l);
}

// ---- The path ----

typedef struct {
  edge edge;
  double distance; // in steps from w to the target
} crossing;

// Rounding may leave the target just outside a piece whose edge it lies on.
QD_INLINE void test_edge(const qd_lemke *l, edge e, double sense, crossing *first) {
  double here = edge_value(l, e, l->w), there = edge_value(l, e, l->target), fall = sense * (here - there);
  if (__builtin_expect(here < first->distance * fall, 0) && fall > 0 &&
      (sense < 0 || there < -l->rows[e.row].noise))
    *first = (crossing){e, qd_max(here, 0) / fall};
}

// The states are too mixed for branches. An edge that a piece lacks is zero, or is undefined where its limit
// is infinite, and so is never crossed.
QD_INLINE crossing first_crossing(const qd_lemke *l, double sense) {
  static const double inward[3][3][2] = {
      [QD_HELD] = {[QD_HELD] = {1, -1}, [QD_FORWARD] = {-1, 0}, [QD_BACKWARD] = {0, 1}}};
  crossing first = {.edge.row = -1, .distance = sense > 0 ? 1 : INFINITY};
  for (int i = 0; i < l->n_rows; i++) {
    const qd_lemke_row *row = &l->rows[i];
    const double *own = inward[l->rows[row->load].state][row->state];
    test_edge(l, (edge){i, own[0], -own[0] * row->low}, sense, &first);
    test_edge(l, (edge){i, own[1], -own[1] * row->high}, sense, &first);
  }
  return first;
}

// Across the edge, H force gains a column times the edge's value.
QD_INLINE void change_state(qd_lemke *l, edge e, qd_pack *column) {
  qd_lemke_row *row = &l->rows[e.row];
  bool was_held = row->state == QD_HELD;
  double factor = was_held ? -e.own : e.own;
  row->state = !was_held ? QD_HELD : e.own > 0 ? QD_FORWARD : QD_BACKWARD;
  memset(column, 0, (size_t)l->matrix.n_blocks * sizeof *column);
  qd_block_add(factor, row->h, column);
  for (int i = row->load < 0 ? row->next : -1; i >= 0; i = l->rows[i].next) {
    qd_lemke_row *loaded = &l->rows[i];
    // Stuck friction reaches a limit before its load vanishes, unless rounding has it otherwise.
    l->is_factored &= !(was_held && loaded->state == QD_HELD);
    if (!was_held) loaded->state = l->w[i] < 0 ? QD_FORWARD : QD_BACKWARD;
    qd_block_add(factor * limit_of(loaded), loaded->h, column);
  }
}

QD_INLINE bool pivot(qd_lemke *l, edge e) {
  qd_pack *column = l->n_updates < MOST_UPDATES ? l->updates[l->n_updates].direction : l->step;
  change_state(l, e, column);
  if (l->n_updates == MOST_UPDATES) l->is_factored = false;
  if (!l->is_factored) return find_target(l);
  solve(l, column);
  double factor = 1 / (1 - edge_change(l, e, column));
  move_target(l, factor * edge_value(l, e, l->target), column);
  l->updates[l->n_updates++] = (struct qd_lemke_update){e, factor, column};
  return isfinite(factor);
}

QD_INLINE uint64_t hash_of_state(const qd_lemke *l, int i) {
  uint64_t hash = qd_mix(3 * (uint64_t)i + l->rows[i].state);
  for (int k = l->rows[i].load < 0 && l->rows[i].state == QD_HELD ? l->rows[i].next : -1; k >= 0;
       k = l->rows[k].next)
    hash += qd_mix(3 * (uint64_t)k + l->rows[k].state);
  return hash;
}

QD_VECTORIZED int qd_lemke_solve(qd_lemke *l, int most_pivots) {
  if (!find_target(l)) return -1;
  double sense = 1;
  bool is_refined = false;
  uint64_t piece = 0; // a hash of the changes, which is zero again where the path has run in a circle
  for (int pivots = 0; pivots <= most_pivots;) {
    crossing next = first_crossing(l, sense);
    if (next.edge.row < 0 && sense < 0) return -1;
    if (next.edge.row < 0 && is_refined) {
      qd_vec_copy(l->n_rows, l->target, l->w);
      return is_finite(l) ? pivots : -1;
    }
    is_refined = next.edge.row < 0;
    if (is_refined) {
      refine_target(l);
      continue;
    }
    for (int i = 0; i < l->n_rows; i++) l->w[i] += sense * next.distance * (l->target[i] - l->w[i]);
    piece -= hash_of_state(l, next.edge.row);
    if (!pivot(l, next.edge)) return -1;
    piece += hash_of_state(l, next.edge.row);
    if (piece == 0) return -1;
    pivots++;
    sense = edge_value(l, next.edge, l->target) <= l->rows[next.edge.row].noise ? 1 : -1;
  }
  return -1;
}

// ---- Block pivots ----

// A slip that turns round is held first, for it would otherwise swing from one limit to the other.
QD_INLINE qd_law_state next_state(const qd_lemke *l, const qd_lemke_row *row, double trial) {
  double load = load_of(row, l->target);
  if (load <= 0) return trial < 0 ? QD_FORWARD : QD_BACKWARD;
  qd_law_state state = trial <= row->low * load    ? QD_FORWARD
                       : trial >= row->high * load ? QD_BACKWARD
                                                   : QD_HELD;
  return state != row->state && row->state != QD_HELD && acts(l, row) ? QD_HELD : state;
}

// Loads come before their frictions, so going backwards finds them with their old states.
QD_VECTORIZED int qd_lemke_pivot_all(qd_lemke *l) {
  if (!find_target(l)) return -1;
  int changes = 0;
  for (int i = l->n_rows - 1; i >= 0; i--) {
    qd_lemke_row *row = &l->rows[i];
    bool acted = acts(l, row), will_act = load_of(row, l->target) > 0;
    double load = acted && will_act ? load_of(row, l->target) : 0, force = force_of(l, l->target, i);
    l->w[i] = load == 0 ? 0 : qd_min(qd_max(force, row->low * load), row->high * load);
    qd_law_state state = next_state(l, row, l->target[i]);
    changes += acted != will_act || (acted && state != row->state);
    row->state = state;
  }
  l->is_factored &= changes == 0;
  return changes;
}
