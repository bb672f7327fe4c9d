#include "runtime/contact/contact.h"

#include "core/linalg/vector.h"
#include "runtime/contact/island.h"

qd_contact_solver *qd_contact_create(qd_arena *arena, qd_contact_limits limits) {
  qd_contact_solver *s = QD_NEW(arena, qd_contact_solver, 1);
  *s = (qd_contact_solver){
      .lemke = qd_lemke_create(arena, limits),
      .first_law = QD_NEW(arena, int, limits.n),
      .next_law = QD_NEW(arena, int, limits.rows),
      .root = QD_NEW(arena, int, limits.n),
      .start = QD_NEW(arena, int, limits.n + 1),
      .unknowns = QD_NEW(arena, int, limits.n),
      .position = QD_NEW(arena, int, limits.n),
      .lemke_row = QD_NEW(arena, int, limits.rows),
      .mobility = QD_NEW(arena, double, limits.rows),
      .root_mobility = QD_NEW(arena, double, limits.rows),
      .axes = qd_alloc(arena, (size_t)limits.rows, sizeof *s->axes),
      .room = {0, QD_NEW(arena, int, limits.entries), QD_NEW(arena, qd_pack, limits.entries)},
      .place = QD_NEW(arena, int, limits.n),
      .combined = QD_NEW(arena, double, limits.n),
      .best_x = QD_NEW(arena, double, limits.n),
      .best_force = QD_NEW(arena, double, limits.rows),
      .best_state = QD_NEW(arena, qd_law_state, limits.rows),
      .residual = QD_NEW(arena, double, limits.n),
      .residual_size = QD_NEW(arena, double, limits.n)};
  return s;
}

static int root_of(int *root, int j) {
  while (root[j] != j) j = root[j] = root[root[j]];
  return j;
}

static int join(int *root, int own, qd_sparse a) {
  own = root_of(root, own);
  for (int i = 0; i < a.count; i++) {
    int other = root_of(root, a.index[i]);
    if (other < own) own = root[own] = other;
    root[other] = own;
  }
  return own;
}

static void find_islands(qd_contact_solver *s, const qd_contact_problem *p) {
  for (int j = 0; j < p->n; j++) {
    s->root[j] = j;
    s->first_law[j] = -1;
  }
  for (int j = 0; j < p->n; j++) join(s->root, j, p->mass[j]);
  for (const qd_law *law = p->laws; law < p->laws + p->n_laws; law++) {
    const qd_contact_row *own = &p->rows[law->row];
    int root = join(s->root, (law->load < 0 ? own : &p->rows[p->laws[law->load].row])->g.index[0], own->g);
    if (own->h.index != own->g.index) join(s->root, root, own->h);
  }
  memset(s->start, 0, (size_t)(p->n + 1) * sizeof *s->start);
  for (int j = 0; j < p->n; j++) s->position[j] = s->start[(s->root[j] = s->root[s->root[j]]) + 1]++;
  for (int j = 0; j < p->n; j++) s->start[j + 1] += s->start[j];
  for (int j = 0; j < p->n; j++) s->unknowns[s->start[s->root[j]] + s->position[j]] = j;
  for (int k = p->n_laws - 1; k >= 0; k--) {
    int *first = &s->first_law[s->root[p->rows[p->laws[k].row].g.index[0]]];
    s->next_law[k] = *first;
    *first = k;
  }
}

static double mobility_of(const qd_contact_problem *p, const qd_law *law, bool by_forces) {
  double sum = 0;
  for (const qd_contact_row *row = &p->rows[law->row]; row < &p->rows[law->row + law->size]; row++) {
    qd_sparse a = by_forces ? row->h : row->g;
    for (int i = 0; i < a.count; i++) sum += a.value[i] * a.value[i] / p->inertia[a.index[i]];
  }
  return sum / law->size;
}

static void measure_island(qd_island *is) {
  const qd_contact_problem *p = is->problem;
  is->is_convex = true;
  for (int i = 0; i < is->n; i++)
    is->scale = qd_max(fabs(p->f[is->unknowns[i]]) / sqrt(p->inertia[is->unknowns[i]]), is->scale);
  QD_EACH_LAW(k, is) {
    const qd_law *law = &p->laws[k];
    const qd_contact_row *rows = &p->rows[law->row];
    double mobility = mobility_of(p, law, false);
    if (mobility == 0) mobility = mobility_of(p, law, true);
    is->solver->mobility[k] = mobility = mobility > 0 ? mobility : 1;
    double root = is->solver->root_mobility[k] = sqrt(mobility);
    // A contact that is far from closing says nothing of the forces.
    double bias = law->kind == QD_LAW_UNILATERAL ? -rows->bias : fabs(rows->bias);
    if (rows->compliance == 0) is->scale = qd_max(bias / root, is->scale);
    is->has_planes |= law->size > 1;
    is->is_convex &= law->load < 0 && rows->g.value == rows->h.value;
  }
}

qd_contact_status qd_contact_solve(qd_contact_solver *s, const qd_contact_problem *problem,
                                   qd_contact_solution *solution) {
  qd_contact_status status = QD_CONTACT_SOLVED;
  find_islands(s, problem);
  solution->error = 0;
  solution->culprit = -1;
  s->lemke.work = 0;
  for (int i = 0; i < problem->n; i++) {
    if (s->root[i] != i) continue;
    qd_island is = {.solver = s,
                    .problem = problem,
                    .solution = solution,
                    .lemke = &s->lemke,
                    .unknowns = s->unknowns + s->start[i],
                    .n = s->start[i + 1] - s->start[i],
                    .first_law = s->first_law[i],
                    .culprit = s->first_law[i]};
    measure_island(&is);
    qd_contact_status own = qd_island_solve(&is);
    if (own == QD_CONTACT_SOLVED && !is.is_from_path) qd_island_correct_states(&is);
    if (own != QD_CONTACT_SOLVED && status != QD_CONTACT_INFEASIBLE) status = own;
    if (is.error > solution->error) solution->culprit = is.culprit;
    solution->error = qd_max(is.error, solution->error);
  }
  solution->work += s->lemke.work;
  return status;
}
