// Names what the data determine of unknowns that they cannot tell apart.
//
// If the column of a dependent unknown k is the sum of w[j][k] times those of independent ones, then the data
// fix v[j] + sum of w[j][k] v[k], to first order. The same in logarithms is v[j] times the product of
// v[k]^(w[j][k] v[k]/v[j]). That form is chosen if its powers are simple and a run far along it bears it out.
#include "core/base/text.h"
#include "studies/fit/result.h"

#include <math.h>

static bool trades(const qd_solution *s, int j, int k) {
  return qd_linear_trades(s->linear, s->problem.n, j, k);
}

static double weight(const qd_solution *s, int j, int k) {
  return trades(s, j, k) ? s->linear->swept[j * s->problem.n + k] : 0;
}

// The power of k in j's product, as a multiple of 1/2; NAN if it is none.
static double power(const qd_solution *s, int j, int k) {
  if (!trades(s, j, k)) return 0;
  double exact = weight(s, j, k) * s->fit.parameters[k].value / s->fit.parameters[j].value;
  double simple = round(2 * exact) / 2;
  return simple != 0 && fabs(simple) <= 4 && fabs(exact - simple) < 2e-3 ? simple : NAN;
}

// Whether the fit stays as good when k grows by half, and the others keep their products.
static bool products_hold(qd_solution *s, int k) {
  const double factor = 1.5;
  qd_fit_problem *p = &s->problem;
  double *x = QD_NEW(p->arena, double, p->n), *residuals = QD_NEW(p->arena, double, p->data.n_residuals);
  for (int j = 0; j < p->n; j++) {
    if (isnan(power(s, j, k))) return false;
    x[j] = s->fit.parameters[j].value * (j == k ? factor : pow(factor, -power(s, j, k)));
  }
  for (int j = 0; j < p->n; j++)
    if (p->unknowns[j].above >= 0) x[j] -= x[p->unknowns[j].above];
  double before = sqrt(s->linear->squares / p->data.n_residuals);
  return qd_residuals(p, x, p->data.n_rows, residuals, NULL) &&
         fabs(qd_rms(residuals, p->data.n_residuals) - before) < 1e-6 * before + 1000 * p->tolerance;
}

static void put_number(qd_text *text, const char *before, double value, const char *after) {
  qd_text_printf(text, "%s%s%s", before, qd_digits(qd_round_digits(value, 4)).text, after);
}

static qdot_fit_combination as_product(const qd_solution *s, int j, double error) {
  const qd_fit_problem *p = &s->problem;
  qd_text formula = {.arena = p->arena};
  qd_text_put(&formula, s->fit.parameters[j].name);
  qd_dim dim = p->unknowns[j].declared->dim, raised;
  double others = 1;
  for (int i = 0; i < 2 * p->n; i++) { // the factors, and then the divisors
    int k = i % p->n;
    double exponent = power(s, j, k);
    if (exponent == 0 || (exponent > 0) != (i < p->n)) continue;
    qd_text_printf(&formula, "%s%s", exponent > 0 ? "*" : "/", s->fit.parameters[k].name);
    if (fabs(exponent) != 1) put_number(&formula, "^", fabs(exponent), "");
    if (qd_dim_pow(p->unknowns[k].declared->dim, exponent, &raised)) dim = qd_dim_mul(dim, raised);
    others *= pow(s->fit.parameters[k].value, exponent);
  }
  return (qdot_fit_combination){qd_text_string(&formula), qd_dim_unit(p->arena, dim),
                                s->fit.parameters[j].value * others, error * fabs(others)};
}

static qdot_fit_combination as_sum(const qd_solution *s, int j, double error) {
  qd_text formula = {.arena = s->problem.arena};
  qd_text_put(&formula, s->fit.parameters[j].name);
  double value = s->fit.parameters[j].value;
  for (int k = 0; k < s->problem.n; k++) {
    double factor = qd_round_digits(weight(s, j, k), 4);
    if (factor == 0) continue;
    qd_text_put(&formula, factor > 0 ? " + " : " - ");
    if (fabs(factor) != 1) put_number(&formula, "", fabs(factor), "*");
    qd_text_put(&formula, s->fit.parameters[k].name);
    value += factor * s->fit.parameters[k].value;
  }
  return (qdot_fit_combination){qd_text_string(&formula), s->fit.parameters[j].unit, value, error};
}

void qd_solution_combine(qd_solution *s) {
  int n = s->problem.n;
  bool *scales = QD_NEW(s->problem.arena, bool, n);
  for (int k = 0; k < n; k++) scales[k] = !s->linear->independent[k] && products_hold(s, k);

  qdot_fit_combination *combinations = QD_NEW(s->problem.arena, qdot_fit_combination, n);
  s->fit.combinations = combinations;
  for (int j = 0; j < n; j++) {
    if (!s->linear->independent[j] || s->fit.parameters[j].determined) continue;
    bool is_product = true;
    for (int k = 0; k < n; k++) is_product &= scales[k] || !trades(s, j, k);
    double error = sqrt(s->variance * s->linear->swept[j * n + j]);
    combinations[s->fit.n_combinations++] = is_product ? as_product(s, j, error) : as_sum(s, j, error);
  }
}
