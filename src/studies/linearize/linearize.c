// The state-space form of a model, continuous or sampled.
#include "studies/balance/spectrum.h"
#include "studies/linearize/descriptor.h"

typedef struct {
  qdot_linearize_options options;
  qd_drive *drives;
  int *inputs; // of the loaded model
} question;

static qdot_status refuse(qdot_messages *messages, const char *reason) {
  qd_error(messages, QD_NOWHERE, "%s", reason);
  return QDOT_BAD_ARGUMENT;
}

static qdot_status read_inputs(qd_study *s, qd_arena *arena, question *q) {
  const qdot_model_info *info = qdot_model_describe(s->loaded);
  q->drives = QD_NEW(arena, qd_drive, q->options.n_inputs);
  q->inputs = QD_NEW(arena, int, q->options.n_inputs);
  for (int k = 0; k < q->options.n_inputs; k++) {
    int index = q->inputs[k] = qdot_model_find_input(s->loaded, q->options.inputs[k], s->messages);
    if (index < 0) return QDOT_BAD_ARGUMENT;
    const qdot_input *input = &info->inputs[index];
    const char *fault = input->kind > QDOT_COORDINATE ? "it is neither a parameter nor a coordinate"
                        : input->structural           ? "it shapes the model"
                                                      : NULL;
    for (int i = 0; i < k; i++)
      if (q->inputs[i] == index) fault = "it is named twice";
    if (fault) {
      qd_error(s->messages, QD_NOWHERE, "'%s' cannot be an input: %s", input->name, fault);
      return QDOT_BAD_ARGUMENT;
    }
    bool is_force = input->kind == QDOT_COORDINATE;
    q->drives[k] = (qd_drive){is_force, is_force ? index - info->n_parameters : s->shaken.count};
    if (!is_force) QD_PUSH(arena, s->shaken, index);
  }
  return QDOT_OK;
}

typedef struct {
  const char **names, **units;
  double *values;
} signals;

static signals create_signals(qd_study *s, int count, qdot_variables *variables, const double **values) {
  signals list = {QD_NEW(s->arena, const char *, count), QD_NEW(s->arena, const char *, count),
                  QD_NEW(s->arena, double, count)};
  *variables = (qdot_variables){count, list.names, list.units};
  *values = list.values;
  return list;
}

static void name_state(qd_study *s, const qd_operating_point *op, const qd_ints *slots,
                       qdot_state_space *result) {
  signals x = create_signals(s, slots->count, &result->x, &result->x0);
  for (int k = 0; k < slots->count; k++) {
    qd_node variable = qd_node_of(s->graph, qd_slot_var(s->graph, &s->slots, slots->at[k]));
    const qd_input *input = variable.kind == QD_STATE   ? &s->model->states.at[variable.index].start
                            : variable.kind == QD_COORD ? &s->model->coords.at[variable.index].position
                                                        : &s->model->coords.at[variable.index].velocity;
    x.names[k] = qd_keep(s, input->name);
    x.units[k] = qd_keep(s, input->unit);
    x.values[k] = op->point[slots->at[k]] + 0.0;
  }
}

static void name_inputs(qd_study *s, const qd_operating_point *op, const question *q,
                        qdot_state_space *result) {
  signals u = create_signals(s, q->options.n_inputs, &result->u, &result->u0);
  for (int k = 0; k < q->options.n_inputs; k++) {
    bool is_force = q->drives[k].is_force;
    const qd_input *input =
        is_force ? &s->model->coords.at[q->drives[k].index].position : &s->model->params.at[q->inputs[k]];
    u.names[k] = qd_format(s->arena, "%s%s", is_force ? "force on " : "", input->name);
    u.units[k] = qd_keep(s, is_force ? qd_force_unit(s->model, input->dim) : input->unit);
    u.values[k] = is_force ? 0 : op->point[qd_slot(s, QD_PARAM, q->inputs[k])];
  }
}

static void name_measures(qd_study *s, const qd_operating_point *op, qdot_state_space *result) {
  signals y = create_signals(s, s->model->columns.count, &result->y, &result->y0);
  qd_function_evaluate(&s->all, op->point);
  for (int k = 0; k < result->y.count; k++) {
    const qd_column *column = &s->model->columns.at[k];
    y.names[k] = qd_keep(s, column->name);
    y.units[k] = qd_keep(s, column->unit);
    y.values[k] = s->all.values[s->first.extra + k] / column->factor + 0.0;
  }
}

static void point_out_inputs(qd_study *s, const qd_linearized *linear, const qd_realization *r,
                             const qdot_variables *u) {
  for (int k = 0; k < u->count; k++) {
    bool acts = qd_matrix_largest(qd_block(s->work, r->b, 0, r->b.rows, k, 1)) > 0 ||
                qd_matrix_largest(qd_block(s->work, r->d, 0, r->d.rows, k, 1)) > 0;
    if (r->needs_rate[k] && linear->rates_only_rub) {
      qd_note(s, qd_format(s->work, "the effect of the rate of '%s' on sliding friction is left out",
                           u->names[k]));
    } else if (r->needs_rate[k]) {
      qd_caveat(
          s, QD_NOWHERE,
          qd_format(s->work,
                    "the rate of '%s' acts too, and is left out, so B and D hold only for slow changes of it",
                    u->names[k]));
      qd_hint(s->messages, "make it a state, and its rate the input; 'qdot response' includes the rate");
    } else if (!acts) {
      qd_note(s, qd_format(s->work, "to first order, '%s' has no effect", u->names[k]));
    }
  }
}

// With u held between samples, [A B; 0 I] is the exponential of [A B; 0 0] DT.
static void sample(qd_study *s, double every, qd_realization *r) {
  int n = r->a.rows, m = r->b.columns;
  qd_matrix whole = qd_matrix_create(s->work, n + m, n + m);
  for (int i = 0; i < n; i++) {
    qd_vec_add(n, every, qd_row_of(r->a, i), qd_row_of(whole, i));
    qd_vec_add(m, every, qd_row_of(r->b, i), qd_row_of(whole, i) + n);
  }
  whole = qd_exponential(s->work, whole);
  r->a = qd_block(s->arena, whole, 0, n, 0, n);
  r->b = qd_block(s->arena, whole, 0, n, n, m);
}

static void list_poles(qd_study *s, const qd_spectrum *spectrum, qdot_state_space *result) {
  double(*poles)[2] = qd_list_eigenvalues(s->arena, spectrum, &result->n_poles);
  for (int k = 0; k < result->n_poles && result->every > 0; k++) {
    double complex z = cexp(CMPLX(poles[k][0], poles[k][1]) * result->every);
    poles[k][0] = creal(z);
    poles[k][1] = cimag(z);
  }
  result->poles = (const double(*)[2])poles;
}

static qdot_status solve(qd_study *s, const void *asked, void **made) {
  const question *q = asked;
  qd_operating_point op;
  qd_linearized *linear = NULL;
  qd_spectrum spectrum;
  qd_realization r;
  qdot_status status = qd_check_measures(s);
  if (status == QDOT_OK) status = qd_linearize_as(s, &q->options.how, &op, &linear);
  if (status == QDOT_OK) status = qd_find_spectrum(s, s->work, linear, &spectrum, s->messages);
  if (status != QDOT_OK) return status;
  if (!qd_realize(s, linear, q->drives, q->options.n_inputs, &r)) {
    qd_error(s->messages, QD_NOWHERE, "there is no state-space form: the linearization is singular");
    return QDOT_NO_SOLUTION;
  }
  qdot_state_space *result = *made = qd_result_create(s, sizeof *result);
  result->every = q->options.every;
  name_state(s, &op, &r.slots, result);
  name_inputs(s, &op, q, result);
  name_measures(s, &op, result);
  point_out_inputs(s, linear, &r, &result->u);
  if (result->every > 0) sample(s, result->every, &r);
  if (!qd_matrix_finite(r.a) || !qd_matrix_finite(r.b) || !qd_matrix_finite(r.c) || !qd_matrix_finite(r.d)) {
    qd_error(s->messages, QD_NOWHERE, "the state-space form has entries that are too large for a number");
    if (result->every > 0) qd_hint(s->messages, "an unstable mode may grow too much between samples");
    return QDOT_NO_SOLUTION;
  }
  if (q->options.n_measures == 0) {
    result->y = result->x;
    result->y0 = result->x0;
    r.c = qd_identity(s->arena, r.a.rows);
    r.d = qd_matrix_create(s->arena, r.a.rows, r.b.columns);
  }
  if (r.a.rows == 0) qd_note(s, "x is empty: nothing that has inertia or damping is free to move");
  list_poles(s, &spectrum, result);
  result->a = r.a.at;
  result->b = r.b.at;
  result->c = r.c.at;
  result->d = r.d.at;
  result->notes = qd_notes_of(s);
  return QDOT_OK;
}

typedef struct {
  qd_study study;
  question question;
  qd_arena *arena;
  qdot_state_space **result;
} job;

static qdot_status do_job(void *context) {
  job *j = context;
  qdot_status status = read_inputs(&j->study, j->arena, &j->question);
  return status == QDOT_OK ? qd_study_run(&j->study, solve, &j->question, (void **)j->result) : status;
}

qdot_status qdot_linearize(const qdot_model *model, const qdot_linearize_options *given,
                           qdot_state_space **result, qdot_messages *messages) {
  qdot_linearize_options options = {0};
  memcpy(&options, given, given->size < sizeof options ? given->size : sizeof options);
  *result = NULL;
  if (given->size == 0) return refuse(messages, "the options of a linearization need their size");
  if (options.n_inputs < 0 || options.n_measures < 0)
    return refuse(messages, "a count in the options of a linearization is negative");
  if (!(options.every >= 0) || isinf(options.every))
    return refuse(messages, "the time between samples must be finite and above zero");
  qdot_request request = {.expressions = options.measures, .n_expressions = options.n_measures};
  job j = {.study = {.loaded = model,
                     .request = &request,
                     .measures = true,
                     .frictionless = options.how.frictionless,
                     .messages = messages},
           .question = {.options = options},
           .result = result};
  return qd_arena_borrow(&j.arena, messages, do_job, &j);
}

void qdot_state_space_free(qdot_state_space *system) { qd_result_free(system); }
