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

enum { MOST_UPDATES = 24 };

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

// What every pivot reads of the rows. The last group is filled up with rows that have no entries and no
// edges.
struct qd_lemke_group {
  qd_pack stiffness;
  qd_pack own[2], limit[2]; // of the lower edge and of the upper one
  int load[QD_WIDTH];
};

// It starts on a pack, and can be read at -1.
static double *new_by_rows(qd_arena *arena, int rows) {
  return (double *)(QD_NEW(arena, qd_pack, qd_packs_for(rows) + 1) + 1);
}

qd_lemke qd_lemke_create(qd_arena *arena, qd_contact_limits limits) {
  qd_lemke l = {.mass = QD_NEW(arena, qd_block_vector, limits.n),
                .rows = QD_NEW(arena, qd_lemke_row, limits.rows + QD_WIDTH) + 1,
                .matrix = qd_block_lu_create(arena, limits.n),
                .w = new_by_rows(arena, limits.rows),
                .target = new_by_rows(arena, limits.rows),
                .groups = QD_NEW(arena, struct qd_lemke_group, qd_packs_for(limits.rows)),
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

// An edge that a piece lacks is zero, or is undefined where its limit is infinite, and so is never crossed.
QD_INLINE void set_edges(qd_lemke *l, int i) {
  static const double inward[3][3][2] = {
      [QD_HELD] = {[QD_HELD] = {1, -1}, [QD_FORWARD] = {-1, 0}, [QD_BACKWARD] = {0, 1}}};
  const qd_lemke_row *row = &l->rows[i];
  const double *own = inward[l->rows[row->load].state][row->state];
  struct qd_lemke_group *group = &l->groups[i / QD_WIDTH];
  for (int side = 0; side < 2; side++) {
    ((double *)&group->own[side])[i % QD_WIDTH] = own[side];
    ((double *)&group->limit[side])[i % QD_WIDTH] = -own[side] * (side ? row->high : row->low);
  }
}

QD_INLINE void form_groups(qd_lemke *l) {
  for (int i = l->n_rows; i % QD_WIDTH; i++) {
    l->rows[i] = (qd_lemke_row){.low = -INFINITY, .high = INFINITY, .load = -1};
    l->w[i] = l->target[i] = 0;
  }
  for (int i = 0; i < QD_WIDTH * qd_packs_for(l->n_rows); i++) {
    ((double *)&l->groups[i / QD_WIDTH].stiffness)[i % QD_WIDTH] = l->rows[i].stiffness;
    l->groups[i / QD_WIDTH].load[i % QD_WIDTH] = l->rows[i].load;
    set_edges(l, i);
  }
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
  qd_pack *target = (qd_pack *)l->target;
  const qd_lemke_row *row = l->rows;
  const struct qd_lemke_group *groups = l->groups;
  for (int k = 0, count = qd_packs_for(l->n_rows); k < count; k++, row += QD_WIDTH) {
    qd_pack terms[QD_WIDTH];
#pragma GCC unroll 4
    for (int lane = 0; lane < QD_WIDTH; lane++) qd_block_terms(row[lane].g, change, &terms[lane]);
    target[k] -= factor * groups[k].stiffness * qd_pack_sums(terms[0], terms[1], terms[2], terms[3]);
  }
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
  form_groups(l);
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
  if (here < first->distance * fall && fall > 0 && (sense < 0 || there < -l->rows[e.row].noise))
    *first = (crossing){e, qd_max(here, 0) / fall};
}

// Few groups have an edge that is nearer than the nearest so far.
QD_INLINE crossing first_crossing(const qd_lemke *l, double sense) {
  crossing first = {.edge.row = -1, .distance = sense > 0 ? 1 : INFINITY};
  const qd_pack *w = (const qd_pack *)l->w, *target = (const qd_pack *)l->target;
  for (int k = 0, count = qd_packs_for(l->n_rows); k < count; k++) {
    const struct qd_lemke_group *group = &l->groups[k];
    const int *at = group->load;
    qd_pack load = {l->w[at[0]], l->w[at[1]], l->w[at[2]], l->w[at[3]]};
    qd_pack target_load = {l->target[at[0]], l->target[at[1]], l->target[at[2]], l->target[at[3]]};
    qd_mask is_nearer = {0};
    for (int side = 0; side < 2; side++) {
      qd_pack here = group->own[side] * w[k] + group->limit[side] * load,
              there = group->own[side] * target[k] + group->limit[side] * target_load;
      is_nearer |= here < first.distance * sense * (here - there);
    }
    for (unsigned lanes = qd_mask_bits(is_nearer); __builtin_expect(lanes != 0, 0); lanes &= lanes - 1)
      for (int side = 0, lane = __builtin_ctz(lanes); side < 2; side++)
        test_edge(l, (edge){QD_WIDTH * k + lane, group->own[side][lane], group->limit[side][lane]}, sense,
                  &first);
  }
  return first;
}

QD_INLINE void advance(qd_lemke *l, double share) {
  qd_pack *w = (qd_pack *)l->w;
  const qd_pack *target = (const qd_pack *)l->target;
  for (int k = 0, count = qd_packs_for(l->n_rows); k < count; k++) w[k] += share * (target[k] - w[k]);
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
    set_edges(l, i);
  }
  set_edges(l, e.row);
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

QD_INLINE int count_broken(const qd_lemke *l) {
  int count = 0;
  for (int i = 0; i < l->n_rows; i++) {
    const qd_lemke_row *row = &l->rows[i];
    double load = load_of(row, l->target), above = l->target[i] - row->low * load,
           below = row->high * load - l->target[i];
    double margin = row->state == QD_HELD ? qd_min(above, below) : row->state == QD_FORWARD ? -above : -below;
    count += acts(l, row) && margin < -row->noise;
  }
  return count;
}

QD_VECTORIZED int qd_lemke_solve(qd_lemke *l, qd_path_limits most) {
  if (!find_target(l) || (most.broken < l->n_rows && count_broken(l) > most.broken)) return -1;
  double sense = 1;
  bool is_refined = false;
  uint64_t piece = 0; // a hash of the changes, which is zero again where the path has run in a circle
  for (int pivots = 0, backward = 0; pivots <= most.pivots && backward <= most.backward;) {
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
    advance(l, sense * next.distance);
    piece -= hash_of_state(l, next.edge.row);
    if (!pivot(l, next.edge)) return -1;
    piece += hash_of_state(l, next.edge.row);
    if (piece == 0) return -1;
    pivots++;
    backward += sense < 0;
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
