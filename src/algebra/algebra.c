#include "algebra/poly.h"

#include "expr/walk.h"

// In terms handled. The whole allows about half a second.
enum { FORMULA_BUDGET = 600000, TOTAL_BUDGET = 3000000, LONGEST_FORMULA = 1500 };

qd_algebra *qd_algebra_create(qd_graph *g, qd_arena *arena, const double *params, const uint8_t *ranks) {
  qd_algebra *a = QD_NEW(arena, qd_algebra, 1);
  *a = (qd_algebra){
      g, arena, .params = params, .ranks = ranks, .budget = FORMULA_BUDGET, .total_budget = TOTAL_BUDGET};
  a->unit = qd_monomial_of(a, NULL, 0);
  a->zero = qd_poly_number(a, qd_whole(0));
  a->one = qd_poly_number(a, qd_whole(1));
  return a;
}

bool qd_algebra_used_values(const qd_algebra *algebra) { return algebra->used_values; }
bool qd_algebra_took_positive(const qd_algebra *algebra) { return algebra->took_positive; }

void qd_abandon(qd_algebra *a) { qd_arena_escape(a->arena, QDOT_CANCELLED); }

void qd_spend(qd_algebra *a, int64_t work) {
  if (work > a->budget) qd_abandon(a);
  a->budget -= work;
}

typedef struct {
  qd_algebra *algebra;
  void (*work)(qd_algebra *, void *);
  void *context;
} job;

static qdot_status run_job(void *context) {
  const job *j = context;
  j->work(j->algebra, j->context);
  return QDOT_OK;
}

bool qd_attempt(qd_algebra *a, void (*work)(qd_algebra *, void *), void *context) {
  int64_t allowed = a->total_budget < FORMULA_BUDGET ? a->total_budget : FORMULA_BUDGET;
  if (allowed < 100) return false;
  a->budget = allowed;
  a->stack.count = 0;
  qdot_status status = qd_arena_try(a->arena, NULL, run_job, &(job){a, work, context});
  a->total_budget -= allowed - a->budget;
  if (status == QDOT_NO_MEMORY) qd_arena_escape(a->arena, status);
  return status == QDOT_OK;
}

typedef struct {
  qd_expr e;
  qd_form form;
  const qd_formula *formula;
} shaping;

static void shape(qd_algebra *a, void *context) {
  shaping *s = context;
  const qd_poly *p = qd_poly_of(a, s->e);
  s->formula = qd_shape_poly(a, p, s->form == QD_COLLECTED ? QD_COLLECTED : QD_SHORTEST);
  if (s->form != QD_FACTORED || p->count < 2) return;
  const qd_formula *factored = qd_shape_poly(a, qd_product_of(a, s->e), QD_COLLECTED);
  if (factored->size < s->formula->size) s->formula = factored;
}

const qd_formula *qd_shape(qd_algebra *algebra, qd_expr e, qd_form form) {
  shaping s = {e, form, NULL};
  return qd_attempt(algebra, shape, &s) && s.formula->size <= LONGEST_FORMULA ? s.formula : NULL;
}

static int count_operations(qd_graph *g, const qd_expr *roots, int count) {
  qd_arena *scratch = qd_arena_child(g->arena);
  int operations = qd_walk(g, scratch, roots, count, QD_ANY_VAR).count;
  qd_arena_free(scratch);
  return operations;
}

void qd_tidy(qd_graph *g, qd_expr *roots, int count) {
  qd_arena *scratch = qd_arena_child(g->arena);
  qd_algebra *algebra = qd_algebra_create(g, scratch, NULL, NULL);
  for (int i = 0; i < count; i++) {
    const qd_formula *formula = qd_shape(algebra, roots[i], QD_COLLECTED);
    qd_expr tidied = formula ? qd_formula_expr(g, formula) : roots[i];
    if (formula && count_operations(g, &tidied, 1) <= count_operations(g, &roots[i], 1)) roots[i] = tidied;
  }
  qd_arena_free(scratch);
}
