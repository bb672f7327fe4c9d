// The values of expressions at and near the start, which settle such things as the side that a cord passes
// on.
#include "language/model/builder.h"

#include "core/base/random.h"
#include "core/expr/walk.h"

#include <math.h>

enum { N_DRAWS = 4 };
static const double reach = 1e-3;

struct qd_sampler {
  int first_state; // among the inputs; only states can be added without moving others
  QD_LIST(double) inputs[N_DRAWS];
};

static const double *change_of(const qd_builder *b, int input) {
  for (int i = 0; i < b->sampled_with.count; i++)
    if (b->sampled_with.inputs[i] == input) return &b->sampled_with.values[i];
  return NULL;
}

// Each input follows from those before it.
static const double *draw_inputs(qd_builder *b, int draw) {
  const qd_model *model = b->model;
  int n_params = model->params.count, first_state = n_params + 2 * model->coords.count;
  if (!b->sampler || b->sampler->first_state != first_state) {
    b->sampler = QD_NEW(b->arena, struct qd_sampler, 1);
    b->sampler->first_state = first_state;
  }
  __typeof__(*b->sampler->inputs) *drawn = &b->sampler->inputs[draw];
  for (int i = drawn->count; i < qd_model_n_inputs(model); i++) {
    qd_count_effort(b, 1, QD_NOWHERE);
    QD_PUSH(b->arena, *drawn, 0);
    double *values = drawn->at;
    const qd_input *input = qd_model_input(model, i);
    uint64_t seed = qd_mix((uint64_t)i + 1);
    double noise = qd_random(&seed, 0.5, 1) * (i % 3 == 0 ? -1 : 1) * (draw == 2 ? -reach : reach);
    const qd_constant *constant = input->value == QD_NONE ? NULL : qd_constant_of(b->graph, input->value);
    const double *change = change_of(b, i);
    if (change)
      values[i] = *change;
    else if (input->value == QD_NONE)
      values[i] = qd_random(&seed, 0.1, 0.11);
    else if (constant)
      values[i] = constant->value;
    else
      qd_evaluate(b->graph, &input->value, 1, &(qd_point){.of[QD_PARAM] = values}, &values[i]);
    bool is_free = (change || !qd_has(b->graph, input->value, QD_CONSTANTS)) && !input->structural;
    if (i < n_params ? draw == 3 && is_free : draw > 0)
      values[i] += noise * (values[i] != 0 ? fabs(values[i]) : 1);
  }
  static const double none = 0;
  return drawn->at ? drawn->at : &none;
}

void qd_sample(qd_builder *b, const qd_expr *roots, int count, int draw, double *values) {
  const qd_model *model = b->model;
  const double *inputs = draw_inputs(b, draw), time = draw * reach;
  for (int i = 0; i < count && b->loading; i++) QD_PUSH(b->arena, b->sampled, roots[i]);
  const double *coords = inputs + model->params.count;
  qd_point point = {.of = {[QD_TIME] = &time,
                           [QD_PARAM] = inputs,
                           [QD_COORD] = coords,
                           [QD_STATE] = coords + 2 * (size_t)model->coords.count}};
  qd_evaluate(b->graph, roots, count, &point, values);
}

double qd_start_value(qd_builder *b, qd_expr e) {
  double value = 0;
  qd_sample(b, &e, 1, 0, &value);
  return value;
}

// The compiler looks at the case that a choice among params takes, and at the power of a velocity.
void qd_sample_cases(qd_builder *b) {
  for (qd_expr e = QD_ONE, end = (qd_expr)b->graph->nodes.count; e < end; e++) {
    qd_node node = qd_node_of(b->graph, e);
    bool is_power = (node.op == QD_OP_POW || node.op == QD_OP_NORM) &&
                    qd_has(b->graph, node.arg[0], QD_SPEEDS) &&
                    qd_node_of(b->graph, node.arg[1]).uses == QD_CONSTANTS;
    if (!is_power && !qd_is_fixed_choice(node)) continue;
    if (b->loading) {
      QD_PUSH(b->arena, b->sampled, is_power ? node.arg[1] : e);
      continue;
    }
    double first = is_power ? 0 : qd_start_value(b, node.arg[0]),
           second = node.arg[1] == QD_NONE ? 0 : qd_start_value(b, node.arg[1]);
    double taken = is_power                 ? second
                   : node.op == QD_OP_FLOOR ? floor(first)
                                            : (first > second) - (first < second);
    QD_PUSH(b->model->arena, b->model->cases, qd_real(b->graph, taken));
  }
}

bool *qd_sampled_inputs(qd_builder *b, qd_arena *arena) {
  const qd_model *model = b->model;
  bool *is_sampled = QD_NEW(arena, bool, qd_model_n_inputs(model));
  int n_params = model->params.count;
  const int first[QD_N_KINDS] = {[QD_COORD] = n_params, [QD_STATE] = n_params + 2 * model->coords.count};
  const qd_uses kinds = QD_BIT(QD_PARAM) | QD_BIT(QD_COORD) | QD_BIT(QD_STATE);
  while (b->sampled.count > 0) {
    qd_exprs reached = qd_reach_from(b->graph, b->sampled.at, b->sampled.count, kinds);
    b->sampled.count = 0;
    for (int i = 0; i < reached.count; i++) {
      qd_node node = qd_node_of(b->graph, reached.at[i]);
      int input = first[node.kind] + (int)node.index;
      if (node.op != QD_OP_VAR || is_sampled[input]) continue;
      is_sampled[input] = true;
      QD_PUSH(b->arena, b->sampled, qd_model_input(model, input)->value);
    }
  }
  return is_sampled;
}
