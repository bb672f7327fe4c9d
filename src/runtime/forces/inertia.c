// M is listed, or else its inverse is a kernel. A model without rows that has neither takes its direct
// accelerations for f, and 1 for M.
#include "core/linalg/vector.h"
#include "runtime/forces/numerical.h"

static int block_size(const qd_inertia *inertia, int block) {
  return inertia->ordering.island[block + 1] - inertia->ordering.island[block];
}

qd_inertia qd_inertia_create(qd_arena *arena, const qdot_program *program) {
  int n = program->n, n_entries = program->mass_start ? program->mass_start[n] : n;
  qd_inertia inertia = {.block_of = QD_NEW(arena, int, n),
                        .irregular.at = QD_NEW(arena, int, n),
                        .is_irregular = QD_NEW(arena, bool, n),
                        .ordering = qd_ordering_create(arena, n, n_entries, 2 * n_entries),
                        .work = qd_skyline_vector(arena, n)};
  qd_ordering *o = &inertia.ordering;
  qd_ordering_begin(o, n);
  for (int i = 0; i < n; i++) {
    for (int e = program->mass_start ? program->mass_start[i] : 0;
         program->mass_start && e < program->mass_start[i + 1]; e++) {
      qd_ordering_add(o, i);
      qd_ordering_add(o, program->mass_columns[e]);
      qd_ordering_end_clique(o);
    }
    if (!program->mass_start) qd_ordering_add(o, i);
  }
  if (!program->mass_start) qd_ordering_end_clique(o);
  qd_ordering_solve(o);
  inertia.n_blocks = o->n_islands;
  inertia.is_diagonal = o->n_islands == n;
  size_t room = 0;
  for (int block = 0; block < o->n_islands; block++) {
    room += qd_skyline_room(block_size(&inertia, block));
    for (int at = o->island[block]; at < o->island[block + 1]; at++) inertia.block_of[o->unknown[at]] = block;
  }
  if (!program->mass_start) return inertia;
  inertia.factors = qd_skyline_create(arena, n, room);
  qd_skyline_shape(&inertia.factors, n, o->first, 0);
  return inertia;
}

const double *qd_inertia_terms(qd_solver *solver) {
  const qdot_program *program = solver->program;
  bool has_terms = program->kernels[QD_K_TERMS];
  const double *terms =
      has_terms ? qd_solver_run(solver, QD_K_TERMS) : qd_solver_run(solver, QD_K_RATE) + program->n;
  return qd_vec_finite(program->n + (program->mass_start ? program->mass_start[program->n] : 0), terms)
             ? terms
             : NULL;
}

qd_sparse qd_mass_row(const qd_solver *solver, int i) {
  const qdot_program *program = solver->program;
  int start = program->mass_start[i];
  return (qd_sparse){program->mass_start[i + 1] - start, program->mass_columns + start,
                     solver->outputs[QD_K_TERMS] + program->n + start};
}

static bool factor_block(qd_solver *solver, qd_inertia *inertia, int block) {
  const qd_ordering *o = &inertia->ordering;
  bool may_be_irregular =
      inertia->irregular.count + block_size(inertia, block) <= qd_most_irregular(solver->program);
  for (int at = o->island[block]; at < o->island[block + 1]; at++) {
    double pivot = qd_skyline_eliminate(&inertia->factors, at);
    if (!(pivot > (may_be_irregular ? qd_sound_inertia : qd_least_inertia) * solver->weight[o->unknown[at]]))
      return false;
    inertia->factors.inverse[at] = 1 / pivot;
  }
  return true;
}

bool qd_inertia_factor(qd_solver *solver) {
  const qdot_program *program = solver->program;
  qd_inertia *inertia = &solver->numerical->inertia;
  const qd_ordering *o = &inertia->ordering;
  inertia->by_weight = false;
  if (!program->mass_start || (program->has_fixed_mass && inertia->mode_count == solver->mode_count))
    return true;
  if (inertia->factors.size > inertia->factors.capacity) return false;
  qd_skyline_clear(&inertia->factors);
  for (int i = 0; i < program->n; i++) {
    qd_sparse row = qd_mass_row(solver, i);
    for (int e = 0; e < row.count; e++)
      *qd_skyline_entry(&inertia->factors, o->position[i], o->position[row.index[e]]) = row.value[e];
  }
  inertia->irregular.count = 0;
  for (int block = 0; block < o->n_islands; block++) {
    inertia->is_irregular[block] = !factor_block(solver, inertia, block);
    for (int at = o->island[block]; at < o->island[block + 1] && inertia->is_irregular[block]; at++)
      inertia->irregular.at[inertia->irregular.count++] = o->unknown[at];
  }
  solver->work += (int64_t)inertia->factors.size;
  if (inertia->irregular.count > qd_most_irregular(program)) return false;
  inertia->mode_count = solver->mode_count;
  return true;
}

// In the work vector, which is by positions.
static void solve_block(qd_solver *solver, qd_inertia *inertia, int block) {
  const qdot_program *program = solver->program;
  const qd_ordering *o = &inertia->ordering;
  int begin = o->island[block], end = o->island[block + 1];
  if (inertia->by_weight || inertia->is_irregular[block]) {
    for (int at = begin; at < end; at++) inertia->work[at] /= solver->weight[o->unknown[at]];
  } else if (program->kernels[QD_K_RESPONSE]) {
    double *push = qd_solver_variables(solver, QD_LOCAL) + program->locals.push;
    for (int at = begin; at < end; at++) push[o->unknown[at]] = inertia->work[at];
    const double *response = qd_solver_run(solver, QD_K_RESPONSE);
    for (int at = begin; at < end; at++) inertia->work[at] = response[o->unknown[at]];
  } else if (end - begin == 1 && program->mass_start) {
    inertia->work[begin] *= inertia->factors.inverse[begin];
  } else if (program->mass_start) {
    qd_skyline_solve(&inertia->factors, begin, end, inertia->work);
  }
}

void qd_inertia_solve(qd_solver *solver, double *x) {
  qd_inertia *inertia = &solver->numerical->inertia;
  const qd_ordering *o = &inertia->ordering;
  for (int at = 0; at < o->n; at++) inertia->work[at] = x[o->unknown[at]];
  for (int block = 0; block < o->n_islands; block++) solve_block(solver, inertia, block);
  for (int at = 0; at < o->n; at++) {
    x[o->unknown[at]] = inertia->work[at];
    inertia->work[at] = 0;
  }
}

static bool is_first_of_block(const qd_inertia *inertia, const int *columns, int e) {
  for (int k = e - 1; k >= 0 && block_size(inertia, inertia->block_of[columns[e]]) > 1; k--)
    if (inertia->block_of[columns[k]] == inertia->block_of[columns[e]]) return false;
  return true;
}

int qd_inertia_reach(const qd_inertia *inertia, int n_columns, const int *columns) {
  int reach = 0;
  for (int e = 0; e < n_columns; e++)
    if (is_first_of_block(inertia, columns, e)) reach += block_size(inertia, inertia->block_of[columns[e]]);
  return reach;
}

qd_sparse qd_inertia_response(qd_solver *solver, qd_sparse row, int *index, double *value) {
  qd_inertia *inertia = &solver->numerical->inertia;
  const qd_ordering *o = &inertia->ordering;
  if (inertia->by_weight || (inertia->is_diagonal && solver->program->mass_start)) {
    for (int e = 0; e < row.count; e++) {
      int j = row.index[e];
      bool by_weight = inertia->by_weight || inertia->is_irregular[inertia->block_of[j]];
      value[e] =
          row.value[e] * (by_weight ? 1 / solver->weight[j] : inertia->factors.inverse[o->position[j]]);
    }
    return (qd_sparse){row.count, row.index, value};
  }
  int count = 0;
  for (int e = 0; e < row.count; e++) inertia->work[o->position[row.index[e]]] = row.value[e];
  for (int e = 0; e < row.count; e++) {
    int block = inertia->block_of[row.index[e]];
    if (!is_first_of_block(inertia, row.index, e)) continue;
    solve_block(solver, inertia, block);
    for (int at = o->island[block]; at < o->island[block + 1]; at++, count++) {
      index[count] = o->unknown[at];
      value[count] = inertia->work[at];
      inertia->work[at] = 0;
    }
  }
  return (qd_sparse){count, index, value};
}
