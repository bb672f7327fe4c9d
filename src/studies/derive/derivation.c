#include "studies/derive/derivation.h"

#include "core/expr/derivative.h"

#include <math.h>

qd_expr qd_replaced(qd_derivation *d, const qd_replacements *replacements, qd_expr e) {
  qd_uses kinds = 0;
  for (int i = 0; i < replacements->from.count; i++)
    kinds |= qd_node_of(d->graph, replacements->from.at[i]).uses;
  if (qd_has(d->graph, e, kinds))
    qd_substitute(d->graph, &e, 1, replacements->from.at, replacements->to.at, replacements->from.count);
  return e;
}

void qd_replace(qd_derivation *d, qd_replacements *replacements, qd_expr from, qd_expr to) {
  qd_substitute(d->graph, replacements->to.at, replacements->to.count, &from, &to, 1);
  QD_PUSH(d->arena, replacements->from, from);
  QD_PUSH(d->arena, replacements->to, to);
}

const qd_formula *qd_readable_given(qd_derivation *d, const qd_replacements *given, qd_expr e,
                                    qd_arrangement form) {
  qd_resolve(d->equations, &e, 1);
  e = qd_replaced(d, given, e);
  const qd_formula *formula = qd_shape(d->algebra, e, form);
  return formula ? formula : qd_in_pieces(d->algebra, e);
}

const qd_formula *qd_readable(qd_derivation *d, qd_expr e, qd_arrangement form) {
  return qd_readable_given(d, &d->assumed, e, form);
}

qd_expr qd_tidied(qd_derivation *d, qd_expr e) {
  const qd_formula *formula = e == QD_ZERO ? NULL : qd_shape(d->algebra, e, QD_COLLECTED);
  return formula ? qd_formula_expr(d->graph, formula) : e;
}

int qd_known_sign(qd_derivation *d, qd_expr e) {
  for (int sign = -1; sign <= 1; sign += 2)
    if (qd_tidied(d, qd_binary(d->graph, QD_OP_LESS, QD_ZERO, qd_mul(d->graph, qd_int(d->graph, sign), e))) ==
        QD_ONE)
      return sign;
  return 0;
}

bool qd_holds(qd_derivation *d, qd_expr e, qd_expr variable) {
  qd_arena *scratch = qd_arena_child(d->arena);
  qd_exprs walk = qd_walk(d->graph, scratch, &e, 1, qd_node_of(d->graph, variable).uses);
  bool holds = qd_walk_find(&walk, variable) >= 0;
  qd_arena_free(scratch);
  return holds;
}

qd_expr qd_linear_root(qd_derivation *d, qd_expr e, qd_expr variable, qd_expr slope) {
  qd_substitute(d->graph, &e, 1, &variable, &(qd_expr){QD_ZERO}, 1);
  return qd_neg(d->graph, qd_div(d->graph, e, slope));
}

qd_expr qd_in_unit_of(qd_derivation *d, qd_expr variable, qd_expr value) {
  qd_node node = qd_node_of(d->graph, variable);
  if (qd_has(d->graph, value, QD_ANY_VAR) || node.kind < QD_PARAM || node.kind > QD_VELOCITY) return value;
  int first = node.kind == QD_PARAM ? 0 : d->model->params.count + (node.kind - QD_COORD) * d->n;
  qd_dim dim = qd_model_input(d->model, first + (int)node.index)->dim;
  return d->model->has_units ? qd_mul(d->graph, value, qd_base_units(d->model, dim)) : value;
}

qdot_formula qd_equate(qd_derivation *d, const qd_formula *left, const qd_formula *right) {
  qdot_formula x = qd_print_all(d->names, left), y = qd_print_all(d->names, right);
  return (qdot_formula){qd_format(d->arena, "%s = %s", x.model, y.model),
                        qd_format(d->arena, "%s = %s", x.text, y.text),
                        qd_format(d->arena, "%s = %s", x.latex, y.latex),
                        qd_format(d->arena, "sp.Eq(%s, %s, evaluate=False)", x.sympy, y.sympy)};
}

void qd_refuse(qd_derivation *d, qdot_status status, const char *hint) {
  if (hint) qd_hint(d->messages, "%s", hint);
  qd_arena_escape(d->arena, status);
}

qd_math qd_readable_vector(qd_derivation *d, qd_vector v) {
  qdot_formula printed = qd_print_vector(d, v);
  return (qd_math){printed.text, printed.latex};
}

qdot_formula qd_print_vector(qd_derivation *d, qd_vector v) {
  qdot_formula parts[3];
  qd_math looks[3];
  qd_text model = {.arena = d->arena}, sympy = {.arena = d->arena};
  for (int k = 0; k < v.size; k++) {
    parts[k] = qd_print_all(d->names, qd_readable(d, v.at[k], QD_FACTORED));
    looks[k] = (qd_math){parts[k].text, parts[k].latex};
    qd_text_printf(&model, k > 0 ? ", %s" : "%s", parts[k].model);
    qd_text_printf(&sympy, k > 0 ? ", %s" : "%s", parts[k].sympy);
  }
  if (v.size == 1) return parts[0];
  qd_math look = qd_tuple(&d->page, looks, v.size);
  return (qdot_formula){qd_format(d->arena, "(%s)", qd_text_string(&model)), look.text, look.latex,
                        qd_format(d->arena, "sp.Matrix([%s])", qd_text_string(&sympy))};
}

// Sampling could miss a pulse or a kink, so the algebra has to agree about those. And only the algebra knows
// that a rotation's matrix is orthogonal.
void qd_are_zero(qd_derivation *d, const qd_expr *roots, int count, bool *is_zero) {
  qd_probe_zero(d->equations->probe, roots, count, is_zero);
  for (int i = 0; i < count; i++) {
    bool is_doubtful = is_zero[i] ? qd_has(d->graph, roots[i], QD_BIT(QD_TIME) | QD_HAS_KINK)
                                  : d->model->attitudes.count > 0;
    if (!is_doubtful) continue;
    const qd_formula *formula = qd_shape(d->algebra, roots[i], QD_COLLECTED);
    is_zero[i] = formula && qd_formula_is_zero(formula);
  }
}

bool qd_is_zero(qd_derivation *d, qd_expr e) {
  bool is_zero = false;
  qd_are_zero(d, &e, 1, &is_zero);
  return is_zero;
}

bool qd_is_zero_at_values(qd_derivation *d, qd_expr e) {
  static const double rounding = 1e-9; // of the size of its terms
  qd_expr size = QD_NONE;
  qd_term_size(d->graph, &e, 1, &size);
  qd_probe *probe = d->equations->probe;
  return qd_is_zero(d, e) || fabs(qd_probe_constant(probe, e)) <= rounding * qd_probe_constant(probe, size);
}

void qd_add_named(qd_derivation *d, qd_named *list, const char *name, qdot_formula formula) {
  QD_PUSH(d->arena, *list, (qdot_named_formula){name, formula});
}

const char *qd_coord_name(const qd_derivation *d, int j) { return d->model->coords.at[j].position.name; }

qd_math qd_coord_symbol(qd_derivation *d, qd_kind kind, int j) {
  return qd_symbol(&d->page, qd_var(d->graph, kind, j));
}

qd_math qd_time_rate(qd_derivation *d, qd_math of) {
  return qd_quotient(&d->page, qd_join(&d->page, "d%", of), qd_join(&d->page, "dt"));
}

void qd_show_with_unit(qd_derivation *d, qd_math name, const qd_formula *value, const char *unit) {
  qd_show(&d->page, *unit ? "% = #    [%]" : "% = #", name, value, qd_verbatim(d->arena, unit));
}
