#include "runtime/contact/problems.h"

#include "core/base/random.h"
#include "core/linalg/dense.h"
#include "core/linalg/vector.h"

enum { SMALL = 32, SWEEPS = 20000 };

typedef struct {
  qd_arena *arena;
  problem_kind kind;
  uint64_t seed;
  test_problem *t;
  qd_law *laws;
  qd_contact_row *rows;
} maker;

static const int *random_columns(maker *m) {
  int *index = QD_NEW(m->arena, int, m->kind.reach);
  int first = (int)(qd_random_bits(&m->seed) % (uint64_t)(m->kind.n - m->kind.reach + 1));
  for (int i = 0; i < m->kind.reach; i++) index[i] = first + i;
  return index;
}

static int add_law(maker *m, qd_law law, const int *index) {
  law.row = m->t->n_rows;
  for (int r = 0; r < law.size; r++) {
    double *value = QD_NEW(m->arena, double, m->kind.reach);
    for (int i = 0; i < m->kind.reach; i++) value[i] = qd_random(&m->seed, -1, 1);
    qd_sparse row = {m->kind.reach, index, value};
    m->rows[m->t->n_rows++] =
        (qd_contact_row){row, row, m->kind.is_resting ? 0 : qd_random(&m->seed, -1, 1), 0};
  }
  m->laws[m->t->problem.n_laws] = law;
  return m->t->problem.n_laws++;
}

test_problem random_problem(qd_arena *arena, problem_kind kind, uint64_t seed) {
  int most = kind.n_joints + 4 * (kind.n_contacts + kind.n_brakes), size = kind.slip_size;
  test_problem t = {.limits = {kind.n, most, kind.n + 2 * most * kind.reach}};
  maker m = {arena, kind, seed, &t, QD_NEW(arena, qd_law, most), QD_NEW(arena, qd_contact_row, most)};
  qd_sparse *mass = QD_NEW(arena, qd_sparse, kind.n);
  double *f = QD_NEW(arena, double, kind.n), *inertia = QD_NEW(arena, double, kind.n);
  int *index = QD_NEW(arena, int, kind.n);
  for (int j = 0; j < kind.n; j++) {
    index[j] = j;
    inertia[j] = qd_random(&m.seed, 0.3, 3);
    f[j] = qd_random(&m.seed, -2, 2);
    mass[j] = (qd_sparse){1, index + j, inertia + j};
  }
  t.problem = (qd_contact_problem){kind.n, 0, mass, f, inertia, m.laws, m.rows, 0};
  for (int i = 0; i < kind.n_joints; i++)
    add_law(&m, (qd_law){QD_LAW_BILATERAL, .size = 1, .load = -1}, random_columns(&m));
  for (int i = 0; i < kind.n_contacts; i++) {
    const int *columns = random_columns(&m);
    int load = add_law(&m, (qd_law){QD_LAW_UNILATERAL, .size = 1, .load = -1}, columns);
    double mu = qd_random(&m.seed, 0, kind.most_mu);
    if (mu > 0) add_law(&m, (qd_law){QD_LAW_FRICTION, 0, size, load, mu, mu}, columns);
  }
  for (int i = 0; i < kind.n_brakes; i++) {
    double forward = qd_random(&m.seed, 0.1, 2), backward = size > 1 ? forward : qd_random(&m.seed, 0.1, 2);
    add_law(&m, (qd_law){QD_LAW_FRICTION, 0, size, -1, forward, backward}, random_columns(&m));
  }
  return t;
}

qd_contact_solution cold_start(qd_arena *arena, const test_problem *t) {
  qd_contact_solution s = {.x = QD_NEW(arena, double, t->problem.n),
                           .force = QD_NEW(arena, double, t->n_rows),
                           .state = QD_NEW(arena, qd_law_state, t->problem.n_laws)};
  for (int k = 0; k < t->problem.n_laws; k++) s.state[k] = QD_FORWARD;
  return s;
}

static double rate_of(const qd_contact_problem *p, int row, const double *x) {
  return qd_sparse_dot(p->rows[row].g, x) + p->rows[row].bias;
}

static double load_of(const qd_contact_problem *p, const qd_law *law, const double *force) {
  return law->load < 0 ? 1 : force[p->laws[law->load].row];
}

// Friction is within its limits, and takes out as much power as they allow.
static double law_breach(const qd_contact_problem *p, const qd_law *law, const double *x,
                         const double *force) {
  double rate[3] = {0}, own = force[law->row], load = load_of(p, law, force);
  for (int r = 0; r < law->size; r++) rate[r] = rate_of(p, law->row + r, x);
  if (law->kind == QD_LAW_BILATERAL) return fabs(rate[0]);
  if (law->kind == QD_LAW_UNILATERAL) return fabs(fmin(rate[0], own));
  double most = load * (law->size > 1 || rate[0] > 0 ? law->forward : law->backward);
  double unused = most * qd_vec_norm(law->size, rate) + qd_vec_dot(law->size, rate, force + law->row);
  double excess = law->size > 1 ? qd_vec_norm(law->size, force + law->row) - most
                                : fmax(own - load * law->backward, -own - load * law->forward);
  return fmax(excess, unused) / (1 + fabs(load));
}

double breach(const test_problem *t, const double *x, const double *force) {
  const qd_contact_problem *p = &t->problem;
  double worst = 0, size = 1 + qd_vec_largest(t->n_rows, force);
  for (int j = 0; j < p->n; j++) {
    double rest = p->f[j] - p->inertia[j] * x[j];
    for (int row = 0; row < t->n_rows; row++) {
      int at = j - p->rows[row].h.index[0];
      if (at >= 0 && at < p->rows[row].h.count) rest += p->rows[row].h.value[at] * force[row];
    }
    worst = fmax(worst, fabs(rest));
  }
  for (int k = 0; k < p->n_laws; k++) worst = fmax(worst, law_breach(p, &p->laws[k], x, force));
  return worst / size;
}

// The unknowns are x and then the forces. Digit k of the set, in base 3, is the state of law k.
static bool solve_set(const test_problem *t, int set, double *z) {
  const qd_contact_problem *p = &t->problem;
  int n = p->n, size = n + t->n_rows, pivots[SMALL];
  double a[SMALL * SMALL] = {0};
  for (int j = 0; j < n; j++) {
    a[j * size + j] = p->inertia[j];
    z[j] = p->f[j];
  }
  for (int k = 0; k < p->n_laws; k++, set /= 3) {
    const qd_law *law = &p->laws[k];
    const qd_contact_row *row = &p->rows[law->row];
    int i = n + law->row, state = set % 3;
    if (state > (int)law->kind) return false;
    for (int e = 0; e < row->g.count; e++) {
      a[row->h.index[e] * size + i] = -row->h.value[e];
      if (state == QD_HELD) a[i * size + row->g.index[e]] = row->g.value[e];
    }
    double limit = state == QD_FORWARD ? -law->forward : law->backward;
    z[i] = state == QD_HELD ? -row->bias : law->load < 0 ? limit : 0;
    if (state != QD_HELD) a[i * size + i] = 1;
    if (state != QD_HELD && law->load >= 0) a[i * size + n + p->laws[law->load].row] = -limit;
  }
  if (qd_lu_factor(size, a, pivots) == 0) return false;
  qd_lu_solve(size, a, pivots, z);
  return qd_vec_largest(size, z) < 1e6;
}

int enumerate(const test_problem *t, const double *x, double *distance) {
  int n_sets = 1, count = 0;
  for (int k = 0; k < t->problem.n_laws; k++) n_sets *= 3;
  *distance = INFINITY;
  for (int set = 0; set < n_sets; set++) {
    double z[SMALL];
    if (!solve_set(t, set, z) || breach(t, z, z + t->problem.n) > 1e-11) continue;
    count++;
    qd_vec_add(t->problem.n, -1, x, z);
    *distance = fmin(*distance, qd_vec_largest(t->problem.n, z));
  }
  return count;
}

static double relax_law(const qd_contact_problem *p, const qd_law *law, double *x, double *force) {
  double trial[3], mobility = 0, load = load_of(p, law, force), change = 0;
  for (int r = 0; r < law->size; r++) {
    qd_sparse g = p->rows[law->row + r].g;
    for (int e = 0; e < g.count; e++) mobility += g.value[e] * g.value[e] / p->inertia[g.index[e]];
  }
  for (int r = 0; r < law->size; r++) trial[r] = force[law->row + r] - rate_of(p, law->row + r, x) / mobility;
  double length = qd_vec_norm(law->size, trial);
  if (law->kind == QD_LAW_UNILATERAL) trial[0] = fmax(trial[0], 0);
  if (law->kind == QD_LAW_FRICTION && law->size == 1)
    trial[0] = fmin(fmax(trial[0], -load * law->forward), load * law->backward);
  if (law->size > 1 && length > load * law->forward)
    qd_vec_scale(law->size, load * law->forward / length, trial);
  for (int r = 0; r < law->size; r++) {
    qd_sparse h = p->rows[law->row + r].h;
    double more = trial[r] - force[law->row + r];
    for (int e = 0; e < h.count; e++) x[h.index[e]] += more * h.value[e] / p->inertia[h.index[e]];
    force[law->row + r] = trial[r];
    change = fmax(change, fabs(more));
  }
  return change;
}

bool relax(qd_arena *arena, const test_problem *t, double *x) {
  const qd_contact_problem *p = &t->problem;
  double *force = QD_NEW(arena, double, t->n_rows);
  for (int j = 0; j < p->n; j++) x[j] = p->f[j] / p->inertia[j];
  for (int sweep = 0; sweep < SWEEPS; sweep++) {
    double change = 0;
    for (int k = 0; k < p->n_laws; k++) change = fmax(change, relax_law(p, &p->laws[k], x, force));
    if (change < 1e-12) return true;
  }
  return false;
}
