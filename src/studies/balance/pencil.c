// The eigenvalues of any linearization, written as s E y = A y with y = (w, velocities).
//
// Constraints and missing inertia make E singular, and neutral directions make A so. Both give multiple
// eigenvalues, at infinity and at zero, which rounding would scatter among the true ones. So both are first
// removed by orthogonal transformations (the staircase algorithm, Van Dooren 1979).
#include "studies/balance/spectrum.h"

#include "core/linalg/dense.h"

enum { MAX_LOWERINGS = 24 };

typedef struct {
  qd_matrix e, a;
  qd_matrix basis; // each row is what one of the present unknowns is in y
} pencil;

// One step that splits off zero eigenvalues: in the basis (null, rest) the matrix is [0 coupling; 0 smaller].
typedef struct {
  qd_matrix null, rest, coupling;
} deflation;

typedef QD_LIST(deflation) deflations;

static pencil first_order(qd_eigenproblem *problem) {
  int n = problem->linear->n, size = problem->linear->size, order = size + n;
  pencil p = {qd_matrix_create(problem->arena, order, order), qd_matrix_create(problem->arena, order, order),
              qd_identity(problem->arena, order)};
  for (int i = 0; i < size; i++) {
    double *e = qd_row_of(p.e, i), *a = qd_row_of(p.a, i);
    qd_vec_copy(size - n, qd_row_of(problem->p[1], i) + n, e + n);
    qd_vec_copy(n, qd_row_of(problem->p[2], i), e + size);
    qd_vec_add(size, -1, qd_row_of(problem->p[0], i), a);
    qd_vec_add(n, -1, qd_row_of(problem->p[1], i), a + size);
    double largest = qd_vec_largest(order, e) > 0 ? qd_vec_largest(order, e) : qd_vec_largest(order, a);
    if (largest == 0) continue;
    qd_vec_scale(order, 1 / largest, e);
    qd_vec_scale(order, 1 / largest, a);
  }
  for (int j = 0; j < n; j++) qd_row_of(p.e, size + j)[j] = qd_row_of(p.a, size + j)[size + j] = 1;
  return p;
}

// Each combination of rows in which E vanishes is a condition on y. Imposing it may expose further ones.
static void remove_infinite(qd_arena *arena, pencil *p) {
  double rounding = qd_term_rounding * fmax(1, qd_matrix_largest(p->a));
  for (;;) {
    qd_matrix algebraic = qd_null_space(arena, qd_transpose(arena, p->e), qd_algebraic);
    if (algebraic.rows == 0 || !qd_matrix_finite(algebraic)) return;
    qd_matrix allowed = qd_null_space(arena, qd_product(arena, algebraic, p->a), rounding);
    qd_matrix differential = qd_complement(arena, algebraic);
    p->e = qd_project(arena, differential, p->e, allowed);
    p->a = qd_project(arena, differential, p->a, allowed);
    p->basis = qd_product(arena, allowed, p->basis);
  }
}

// With more unknowns than equations, any s has a solution. Returns the coordinate or state that it moves
// most.
static int find_undetermined(qd_eigenproblem *problem, pencil *p) {
  qd_vec_add(p->a.rows * p->a.columns, -0.7, p->e.at, p->a.at);
  qd_matrix motions = qd_product(problem->arena, qd_null_space(problem->arena, p->a, 0), p->basis);
  int worst = 0;
  for (int j = 0; j < problem->linear->n + problem->linear->states.count; j++)
    if (fabs(motions.at[j]) > fabs(motions.at[worst])) worst = j;
  return worst;
}

// Replaces A by inverse(E) A.
static bool make_explicit(qd_arena *arena, pencil *p) {
  int order = p->e.rows, *pivots = QD_NEW(arena, int, order);
  if (qd_lu_factor(order, p->e.at, pivots) == 0) return false;
  qd_matrix columns = qd_transpose(arena, p->a);
  for (int j = 0; j < order; j++) qd_lu_solve(order, p->e.at, pivots, qd_row_of(columns, j));
  p->a = qd_transpose(arena, columns);
  return qd_vec_finite(order * order, p->a.at) && qd_matrix_largest(p->a) <= qd_widest_range;
}

// Beside stiff modes, soft ones look like zeros. P0 tells how many directions are neutral, since each of its
// rows has its own measure.
static double zero_threshold(qd_eigenproblem *problem, qd_matrix a) {
  double rounding = fmax(problem->rounding, qd_zero_eigenvalue * qd_matrix_largest(a));
  int found = qd_null_space(problem->arena, a, rounding).rows;
  if (found == 0) return rounding;
  int neutral = qd_soft_directions(problem->study, problem->arena, problem->linear, qd_balanced_error).rows;
  for (int k = 0; k < MAX_LOWERINGS && found > neutral; k++) {
    int fewer = qd_null_space(problem->arena, a, rounding / 16).rows;
    if (fewer < neutral) break;
    found = fewer;
    rounding /= 16;
  }
  return rounding;
}

static deflations remove_zeros(qd_arena *arena, qd_matrix *a, double rounding) {
  deflations steps = {0};
  for (;;) {
    deflation step = {.null = qd_null_space(arena, *a, rounding)};
    if (step.null.rows == 0 || !qd_matrix_finite(step.null)) return steps;
    step.rest = qd_complement(arena, step.null);
    step.coupling = qd_project(arena, step.null, *a, step.rest);
    *a = qd_project(arena, step.rest, *a, step.rest);
    QD_PUSH(arena, steps, step);
  }
}

// The two rows of `vector` are its real and imaginary parts. It gains the part coupling vector/value.
static qd_matrix inflate(qd_arena *arena, const deflation *step, double complex value, qd_matrix vector) {
  qd_matrix whole = qd_product(arena, vector, step->rest);
  for (int k = 0; k < step->null.rows; k++) {
    const double *coupling = qd_row_of(step->coupling, k);
    double complex amount = CMPLX(qd_vec_dot(vector.columns, coupling, qd_row_of(vector, 0)),
                                  qd_vec_dot(vector.columns, coupling, qd_row_of(vector, 1))) /
                            value;
    qd_vec_add(whole.columns, creal(amount), qd_row_of(step->null, k), qd_row_of(whole, 0));
    qd_vec_add(whole.columns, cimag(amount), qd_row_of(step->null, k), qd_row_of(whole, 1));
  }
  return whole;
}

// Gauss-Jordan elimination, so that each neutral direction has a coordinate to itself.
static void untangle(qd_matrix shapes, int count) {
  for (int k = 0; k < shapes.rows; k++) {
    double *shape = qd_row_of(shapes, k);
    int pivot = 0;
    for (int j = 0; j < count; j++)
      if (fabs(shape[j]) > fabs(shape[pivot])) pivot = j;
    for (int i = 0; i < shapes.rows && shape[pivot] != 0; i++)
      if (i != k)
        qd_vec_add(shapes.columns, -qd_row_of(shapes, i)[pivot] / shape[pivot], shape, qd_row_of(shapes, i));
  }
}

static void add_neutral_modes(qd_eigenproblem *problem, const deflations *steps, qd_matrix basis) {
  if (steps->count == 0) return;
  int count = problem->linear->n + problem->linear->states.count;
  qd_matrix shapes = qd_product(problem->arena, steps->at[0].null, basis);
  untangle(shapes, count);
  for (int k = 0; k < shapes.rows; k++) qd_add_mode(problem, 0, qd_row_of(shapes, k), NULL, count);
  for (int k = 0; k < steps->count; k++) problem->spectrum->n_zero += steps->at[k].null.rows;
}

bool qd_solve_general(qd_eigenproblem *problem) {
  qd_arena *arena = problem->arena;
  pencil p = first_order(problem);
  remove_infinite(arena, &p);
  if (p.e.columns > p.e.rows) {
    problem->undetermined = find_undetermined(problem, &p);
    return false;
  }
  if (p.e.columns < p.e.rows || !make_explicit(arena, &p)) return false;
  deflations steps = remove_zeros(arena, &p.a, zero_threshold(problem, p.a));
  add_neutral_modes(problem, &steps, p.basis);

  int order = p.a.rows;
  double *real = QD_NEW(arena, double, order), *imaginary = QD_NEW(arena, double, order), radius = 0;
  qd_matrix vectors;
  if (!qd_general_eigen(problem->lapack, arena, p.a, real, imaginary, &vectors)) return false;
  for (int k = 0; k < order; k++) radius = fmax(radius, hypot(real[k], imaginary[k]));
  for (int k = 0; k < order; k++) {
    if (imaginary[k] < 0) continue;
    bool is_undamped = imaginary[k] > 0 && fabs(real[k]) < qd_undamped * radius;
    double complex value = CMPLX(is_undamped ? 0 : real[k], imaginary[k]);
    qd_matrix vector = qd_matrix_create(arena, 2, order);
    qd_vec_copy(imaginary[k] > 0 ? 2 * order : order, qd_row_of(vectors, k), vector.at);
    for (int i = steps.count - 1; i >= 0; i--) vector = inflate(arena, &steps.at[i], value, vector);
    vector = qd_product(arena, vector, p.basis);
    qd_add_mode(problem, value, qd_row_of(vector, 0), qd_row_of(vector, 1), problem->linear->size);
  }
  return true;
}
