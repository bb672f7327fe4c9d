// Friction in a plane is linearized about its last force (Josephy 1979). Along that force it is friction on a
// line. Across it, a slip of speed s turns the force as the compliance s / limit would.
#include "core/base/random.h"
#include "core/linalg/vector.h"
#include "runtime/contact/island.h"

static const double inset = 1e-3; // how far inside its piece a path starts, as a share of the island's forces

static void couple(qd_island *is, qd_sparse a, qd_sparse b) {
  qd_block_lu_couple(&is->lemke->matrix, is->solver->position, a, b);
}

bool qd_island_order(qd_island *is) {
  const qd_contact_problem *p = is->problem;
  qd_block_lu_begin(&is->lemke->matrix, is->n);
  for (const int *j = is->unknowns; j < is->unknowns + is->n; j++)
    if (p->mass[*j].count != 1 || p->mass[*j].index[0] != *j)
      couple(is, (qd_sparse){1, j, NULL}, p->mass[*j]);
  QD_EACH_LAW(k, is) {
    const qd_law *law = &p->laws[k];
    const qd_contact_row *own = &p->rows[law->row];
    couple(is, own->h, own->g);
    if (law->load >= 0) couple(is, own->h, p->rows[p->laws[law->load].row].g);
  }
  return qd_block_lu_order(&is->lemke->matrix);
}

QD_INLINE qd_block_vector by_blocks(qd_island *is, qd_sparse a) {
  qd_contact_solver *s = is->solver;
  qd_block_vector packed = {0, s->room.block + s->room.count, s->room.value + s->room.count};
  for (int i = 0; i < a.count; i++) {
    int slot = is->lemke->matrix.slot[s->position[a.index[i]]], block = slot / QD_WIDTH,
        *at = &s->place[block];
    if (*at >= packed.count || packed.block[*at] != block) {
      packed.block[ *at = packed.count++] = block;
      packed.value[*at] = (qd_pack){0};
    }
    ((double *)&packed.value[*at])[slot % QD_WIDTH] += a.value[i];
  }
  s->room.count += packed.count;
  return packed;
}

// Orthonormal axes, of which the first lies along v: the reflection that swaps it with the first unit vector.
static void set_axes(int size, const double *v, double axes[3][3]) {
  double normal[3] = {0}, length = qd_vec_norm(size, v), sign = v[0] < 0 ? -1 : 1;
  for (int i = 0; i < size; i++) normal[i] = (length > 0 ? v[i] / length : 0) + sign * (i == 0);
  double factor = 2 / qd_vec_dot(size, normal, normal);
  for (int i = 0; i < size; i++)
    for (int j = 0; j < size; j++) axes[i][j] = -sign * ((i == j) - factor * normal[i] * normal[j]);
}

static qd_block_vector combine(qd_island *is, const qd_law *law, const double *axis, bool of_forces) {
  const qd_contact_row *rows = &is->problem->rows[law->row];
  qd_sparse sum = of_forces ? rows->h : rows->g;
  qd_vec_zero(sum.count, is->solver->combined);
  for (int r = 0; r < law->size; r++)
    qd_vec_add(sum.count, axis[r], of_forces ? rows[r].h.value : rows[r].g.value, is->solver->combined);
  sum.value = is->solver->combined;
  return by_blocks(is, sum);
}

static void set_compliance(qd_lemke_row *row, double proximal, double force, double bias, double own) {
  row->stiffness = 1 / (proximal + own);
  row->offset = (proximal * force - bias) * row->stiffness;
}

static void linearize_plane(qd_island *is, int k, qd_lemke_row *rows) {
  const qd_law *law = &is->problem->laws[k];
  const double *force = is->solution->force + law->row;
  double(*axes)[3] = is->solver->axes[k], rate[3], bias[3], trial[3] = {0},
  mobility = is->solver->mobility[k];
  for (int r = 0; r < law->size; r++) {
    rate[r] = qd_island_rate(is, law->row + r);
    bias[r] = is->problem->rows[law->row + r].bias;
    trial[r] = force[r] - rate[r] / mobility;
  }
  set_axes(law->size, trial, axes);
  double limit = law->forward * qd_island_load(is, law),
         beyond = qd_max(qd_vec_norm(law->size, trial) - limit, 0);
  double turning = beyond > 0 ? mobility * beyond / qd_max(limit, inset * beyond) : 0;
  for (int r = 0; r < law->size; r++) {
    rows[r].g = combine(is, law, axes[r], false);
    rows[r].h = combine(is, law, axes[r], true);
    rows[r].state = r == 0 && beyond > 0 ? QD_BACKWARD : QD_HELD;
    double along = is->lemke->w[rows + r - is->lemke->rows] = qd_vec_dot(law->size, axes[r], force);
    set_compliance(&rows[r], is->compliance * mobility, along, qd_vec_dot(law->size, axes[r], bias),
                   r > 0 ? turning : 0);
  }
}

QD_INLINE void centre_line(qd_island *is, int k) {
  int row = is->problem->laws[k].row;
  set_compliance(&is->lemke->rows[is->solver->lemke_row[k]], is->compliance * is->solver->mobility[k],
                 is->solution->force[row], is->problem->rows[row].bias, is->problem->rows[row].compliance);
}

QD_INLINE void add_law(qd_island *is, int k) {
  const qd_law *law = &is->problem->laws[k];
  const qd_contact_row *own = &is->problem->rows[law->row];
  qd_lemke *l = is->lemke;
  int first = is->solver->lemke_row[k] = l->n_rows,
      load = law->load < 0 ? -1 : is->solver->lemke_row[law->load];
  bool is_friction = law->kind == QD_LAW_FRICTION;
  for (int r = 0; r < law->size; r++) {
    qd_lemke_row *row = &l->rows[l->n_rows++];
    row->low = is_friction ? -law->forward : law->kind == QD_LAW_UNILATERAL ? 0 : -INFINITY;
    row->high = is_friction ? law->backward : INFINITY;
    row->noise = qd_contact_converged / 4 * is->scale / is->solver->root_mobility[k];
    row->state = law->kind == QD_LAW_BILATERAL ? QD_HELD : is->solution->state[k];
    row->load = load;
    row->next = load < 0 ? -1 : l->rows[load].next;
    if (load >= 0) l->rows[load].next = first + r;
  }
  if (law->size > 1) {
    linearize_plane(is, k, &l->rows[first]);
    return;
  }
  qd_block_vector g = l->rows[first].g = by_blocks(is, own->g);
  l->rows[first].h = own->h.value == own->g.value ? g : by_blocks(is, own->h);
  l->w[first] = is->solution->force[law->row];
  centre_line(is, k);
}

static void start_path(qd_island *is, int k) {
  qd_lemke *l = is->lemke;
  double typical = (is->scale > 0 ? is->scale : 1) / is->solver->root_mobility[k];
  for (int i = is->solver->lemke_row[k]; i < is->solver->lemke_row[k] + is->problem->laws[k].size; i++) {
    const qd_lemke_row *row = &l->rows[i];
    double share = inset * qd_random(&is->seed, 0.5, 1.5),
           load = row->load < 0 ? 1 : qd_max(l->w[row->load], 0);
    if (row->state == QD_HELD && load > 0) {
      double inside = share * qd_min(typical, (row->high - row->low) * load);
      l->w[i] = qd_min(qd_max(l->w[i], row->low * load + inside), row->high * load - inside);
      continue;
    }
    double now = row->offset - row->stiffness * qd_block_dot(row->g, l->x);
    double outside = share * typical * (1 + is->solver->mobility[k] * row->stiffness);
    if (row->state == QD_FORWARD || (load == 0 && now < 0))
      l->w[i] = qd_min(now, row->low * load) - outside;
    else
      l->w[i] = qd_max(now, row->high * load) + outside;
  }
}

QD_VECTORIZED void qd_island_pose(qd_island *is) {
  qd_lemke *l = is->lemke;
  double *f = (double *)l->f, *x = (double *)l->x;
  is->solver->room.count = l->n_rows = 0;
  l->is_factored = false;
  qd_vec_zero(QD_WIDTH * l->matrix.n_blocks, f);
  qd_vec_zero(QD_WIDTH * l->matrix.n_blocks, x);
  for (int i = 0; i < is->n; i++) {
    l->mass[i] = by_blocks(is, is->problem->mass[is->unknowns[i]]);
    f[l->matrix.slot[i]] = is->problem->f[is->unknowns[i]];
    x[l->matrix.slot[i]] = is->solution->x[is->unknowns[i]];
  }
  QD_EACH_LAW(k, is) add_law(is, k);
}

void qd_island_recentre(qd_island *is, bool is_compliance_new) {
  if (is->has_planes) {
    qd_island_pose(is);
    return;
  }
  QD_EACH_LAW(k, is) centre_line(is, k);
  is->lemke->is_factored &= !is_compliance_new;
}

void qd_island_start_path(qd_island *is) { QD_EACH_LAW(k, is) start_path(is, k); }

void qd_island_take(qd_island *is) {
  const qd_lemke *l = is->lemke;
  for (int i = 0; i < is->n; i++)
    is->solution->x[is->unknowns[i]] = ((const double *)l->x)[l->matrix.slot[i]];
  QD_EACH_LAW(k, is) {
    const qd_law *law = &is->problem->laws[k];
    int first = is->solver->lemke_row[k];
    double *force = is->solution->force + law->row;
    is->solution->state[k] = l->rows[first].state;
    force[0] = qd_lemke_force(l, l->w, first);
    if (law->size == 1) continue;
    qd_vec_zero(law->size, force);
    for (int r = 0; r < law->size; r++) {
      qd_vec_add(law->size, qd_lemke_force(l, l->w, first + r), is->solver->axes[k][r], force);
      if (l->rows[first + r].state != QD_HELD) is->solution->state[k] = QD_FORWARD;
    }
  }
}
