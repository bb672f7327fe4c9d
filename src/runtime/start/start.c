// Parameters and start values, as the model defines them or as they have been replaced.
#include "core/expr/walk.h"
#include "core/linalg/vector.h"
#include "runtime/start/plan.h"

const qd_kernel *qd_start_kernel(qd_arena *arena, const qd_model *model, qd_expr *roots, int count,
                                 int offset) {
  int n = model->coords.count;
  qd_layout layout = {.of = {[QD_PARAM] = {QD_FRAME, 0},
                             [QD_COORD] = {QD_IN, 0},
                             [QD_VELOCITY] = {QD_IN, n},
                             [QD_STATE] = {QD_IN, 2 * n}}};
  qd_uses known = QD_BIT(QD_PARAM) | QD_BIT(QD_COORD) | QD_BIT(QD_VELOCITY) | QD_BIT(QD_STATE);
  qd_set_zero(model->graph, roots, count, QD_ANY_VAR & ~known);
  qd_output *outputs = QD_NEW(arena, qd_output, count);
  for (int i = 0; i < count; i++) outputs[i] = (qd_output){roots[i], {QD_OUT, offset + i}};
  qd_kernel_spec spec = {.layout = &layout, .outputs = outputs, .n_outputs = count, .interpret = true};
  return qd_kernel_compile(arena, model->graph, &spec);
}

// Notes what an input's value is made of. Returns the last parameter that it uses, or -1.
static int inspect_input(qd_arena *scratch, qd_start_plan *plan, int input) {
  qd_graph *g = plan->model->graph;
  qd_expr value = qd_model_input(plan->model, input)->value;
  const qd_constant *number = value == QD_NONE ? NULL : qd_constant_of(g, value);
  plan->numbers[input] = number ? number->value : NAN;
  plan->symbolic[input] = value == QD_NONE;
  if (value == QD_NONE || number) return -1;
  int last = -1;
  qd_exprs walk = qd_walk(g, scratch, &value, 1, QD_BIT(QD_PARAM));
  for (int i = 0; i < walk.count; i++) {
    qd_node node = qd_node_of(g, walk.at[i]);
    if (node.op != QD_OP_VAR) continue;
    if (plan->symbolic[node.index]) plan->symbolic[input] = true;
    if ((int)node.index > last) last = (int)node.index;
  }
  return last;
}

static void add_batch(qd_arena *arena, qd_start_plan *plan, int first, int end) {
  qd_input_group batch = {.first = first, .end = end};
  qd_expr *values = QD_NEW(arena, qd_expr, end - first);
  bool plain = true;
  for (int i = first; i < end; i++) {
    qd_expr value = qd_model_input(plan->model, i)->value;
    plain = plain && (value == QD_NONE || !isnan(plan->numbers[i]));
    values[i - first] = value == QD_NONE ? qd_real(plan->model->graph, NAN) : value;
  }
  if (!plain) batch.kernel = qd_start_kernel(arena, plan->model, values, end - first, first);
  QD_PUSH(arena, plan->batches, batch);
}

// The start values are the last batch.
static void plan_values(qd_arena *arena, qd_start_plan *plan) {
  qd_arena *scratch = qd_arena_child(arena);
  int n_params = plan->model->params.count, first = 0;
  plan->numbers = QD_NEW(arena, double, plan->n_inputs);
  plan->symbolic = QD_NEW(arena, bool, plan->n_inputs);
  for (int i = 0; i < plan->n_inputs; i++) {
    if (inspect_input(scratch, plan, i) < first || i >= n_params) continue;
    add_batch(arena, plan, first, i);
    first = i;
  }
  add_batch(arena, plan, first, n_params);
  add_batch(arena, plan, n_params, plan->n_inputs);
  qd_arena_free(scratch);
}

static void plan_assembled_states(qd_arena *arena, qd_start_plan *plan) {
  const qd_model *model = plan->model;
  qd_exprs values = {0};
  for (int k = 0; k < model->states.count; k++)
    if (model->states.at[k].assembled != QD_NONE) QD_PUSH(arena, values, model->states.at[k].assembled);
  if (values.count > 0) plan->assembled = qd_start_kernel(arena, model, values.at, values.count, 0);
}

static void plan_warnings(qd_arena *arena, qd_start_plan *plan) {
  const qd_model *model = plan->model;
  qd_exprs values = {0};
  for (int i = 0; i < model->start_warnings.count; i++)
    QD_PUSH(arena, values, model->start_warnings.at[i].value);
  if (values.count > 0) plan->warnings = qd_start_kernel(arena, model, values.at, values.count, 0);
}

// The layout is decided before assembly.
static bool has_misleading_guesses(qd_arena *arena, const qd_start_plan *plan) {
  if (plan->groups.count == 0 || !qd_layout_rests_on_guesses(plan->model)) return false;
  qd_arena *scratch = qd_arena_child(arena);
  qd_start *start = qd_start_create(scratch, plan);
  double *params = QD_NEW(scratch, double, plan->n_inputs), *y = params + plan->model->params.count;
  qd_start_params(start, params);
  bool misleads = qd_start_assemble(start, params, y, NULL) == QDOT_OK && !qd_layout_holds_at(plan->model, y);
  qd_arena_free(scratch);
  return misleads;
}

const qd_start_plan *qd_start_compile(qd_arena *arena, qd_equations *equations) {
  qd_start_plan *plan = QD_NEW(arena, qd_start_plan, 1);
  plan->model = equations->model;
  plan->n_inputs = qd_model_n_inputs(plan->model);
  plan_values(arena, plan);
  plan_assembled_states(arena, plan);
  plan_warnings(arena, plan);
  qd_plan_groups(arena, equations, plan);
  plan->has_misleading_guesses = has_misleading_guesses(arena, plan);
  return plan;
}

static qd_routine bind(qd_arena *arena, const qd_kernel *kernel, double *frame) {
  if (!kernel) return (qd_routine){0};
  qd_routine routine = qd_routine_create(arena, kernel, frame);
  qd_routine_prepare(&routine);
  return routine;
}

qd_start *qd_start_create(qd_arena *arena, const qd_start_plan *plan) {
  qd_start *start = QD_NEW(arena, qd_start, 1);
  start->plan = plan;
  start->params = QD_NEW(arena, double, plan->model->params.count);
  start->replacements = QD_NEW(arena, double, plan->n_inputs);
  start->replaced = QD_NEW(arena, bool, plan->n_inputs);
  start->computed = QD_NEW(arena, double, plan->n_inputs);
  start->batches = QD_NEW(arena, qd_routine, plan->batches.count);
  for (int i = 0; i < plan->batches.count; i++)
    start->batches[i] = bind(arena, plan->batches.at[i].kernel, start->params);
  start->assembled = bind(arena, plan->assembled, start->params);
  start->warnings = bind(arena, plan->warnings, start->params);
  start->warning_holds = QD_NEW(arena, double, plan->model->start_warnings.count);
  if (plan->groups.count == 0) return start;

  start->trial = QD_NEW(arena, double, plan->n_inputs);
  start->groups = QD_NEW(arena, qd_routine, plan->groups.count);
  start->biases = QD_NEW(arena, qd_routine, plan->groups.count);
  for (int i = 0; i < plan->groups.count; i++) {
    start->groups[i] = bind(arena, plan->groups.at[i].kernel, start->params);
    start->biases[i] = bind(arena, plan->groups.at[i].bias, start->params);
  }
  start->assembly = qd_assembly_create(arena, plan);
  return start;
}

void qd_start_set(qd_start *start, int input, double value) {
  start->replaced[input] = true;
  start->replacements[input] = value;
}

void qd_start_loosen(qd_start *start) { start->loose = true; }

static void compute_batch(qd_start *start, int index, double *values) {
  const qd_input_group *batch = &start->plan->batches.at[index];
  if (batch->kernel) qd_routine_run(&start->batches[index], start->params, start->computed);
  const double *defined = batch->kernel ? start->computed : start->plan->numbers;
  for (int i = batch->first; i < batch->end; i++)
    values[i - batch->first] = start->replaced[i] ? start->replacements[i] : defined[i];
}

void qd_start_params(qd_start *start, double *params) {
  const qd_start_plan *plan = start->plan;
  for (int i = 0; i < plan->batches.count - 1; i++)
    compute_batch(start, i, start->params + plan->batches.at[i].first);
  qd_vec_copy(plan->model->params.count, start->params, params);
}

// Names the first such input only, since the others may merely follow from it.
static bool check_finite(const qd_start *start, const double *y, qdot_messages *messages) {
  const qd_start_plan *plan = start->plan;
  int n_params = plan->model->params.count;
  for (int i = 0; i < plan->n_inputs; i++) {
    bool is_param = i < n_params;
    double value = is_param ? start->params[i] : y[i - n_params];
    if (isfinite(value) || (is_param && plan->symbolic[i] && !start->replaced[i] && isnan(value))) continue;
    const qd_input *input = qd_model_input(plan->model, i);
    qd_error(messages, input->value_span.source ? input->value_span : input->span, "the %s '%s' is %s",
             is_param ? "parameter" : "start value of", input->name, isnan(value) ? "undefined" : "infinite");
    qd_hint(messages, "look for a division by zero, an overflow, or a function outside its domain");
    return false;
  }
  return true;
}

static void start_assembled_states(qd_start *start, double *y) {
  const qd_model *model = start->plan->model;
  const double *value = start->computed;
  qd_routine_run(&start->assembled, y, start->computed);
  for (int k = 0, at = 2 * model->coords.count; k < model->states.count; k++, at++) {
    if (model->states.at[k].assembled == QD_NONE) continue;
    if (!start->replaced[model->params.count + at]) y[at] = *value;
    value++;
  }
}

static void give_warnings(qd_start *start, const double *y, qdot_messages *messages) {
  if (start->plan->has_misleading_guesses) {
    qd_warning(messages, QD_NOWHERE,
               "the constraints move the start far from its guesses, by which it was decided which "
               "shapes touch, how cords pass their pulleys and which way round springs lie");
    qd_hint(messages, "guess each coordinate roughly, as in `coord x ~ 2 m`");
  }
  if (start->plan->warnings) qd_routine_run(&start->warnings, y, start->warning_holds);
  for (int i = 0; i < start->plan->model->start_warnings.count; i++) {
    const qd_limit *warning = &start->plan->model->start_warnings.at[i];
    if (start->warning_holds[i] != 1) continue;
    qd_warning(messages, warning->span, "%s", warning->text);
    qd_hint(messages, "%s", warning->hint);
  }
}

qdot_status qd_start_assemble(qd_start *start, const double *params, double *y, qdot_messages *messages) {
  const qd_start_plan *plan = start->plan;
  qd_vec_copy(plan->model->params.count, params, start->params);
  compute_batch(start, plan->batches.count - 1, y);
  if (!check_finite(start, y, messages)) return QDOT_BAD_MODEL;
  qdot_status status = QDOT_OK;
  for (int i = 0; i < plan->groups.count; i++) {
    bool velocities_begin = i > 0 && plan->groups.at[i].kind != plan->groups.at[i - 1].kind;
    if (velocities_begin && status != QDOT_OK) break;
    qdot_status of_group = qd_assemble_group(start, i, y, messages);
    if (status == QDOT_OK) status = of_group;
  }
  if (plan->assembled) start_assembled_states(start, y);
  if (status == QDOT_OK) give_warnings(start, y, messages);
  return status;
}
