#include "studies/derive/derivation.h"

#include "compiler/mechanics/expressions.h"
#include "core/expr/walk.h"

#include <string.h>

typedef struct {
  const qdot_model *loaded;
  qdot_derive_request asked;
  qd_finished *finished;
  qd_arena *arena;
  qdot_messages *messages;
} job;

typedef QD_LIST(const char *) texts;

static void add_texts(qd_arena *arena, texts *list, const char *const *more, int count) {
  for (int i = 0; i < count; i++) QD_PUSH(arena, *list, more[i]);
}

// The request has the expressions, the assumptions, the unknowns, and each name of the point with its value.
static qd_model *build(const job *j) {
  texts all = {0};
  add_texts(j->arena, &all, j->asked.options.expressions, j->asked.options.n_expressions);
  add_texts(j->arena, &all, j->asked.options.assumptions, j->asked.options.n_assumptions);
  add_texts(j->arena, &all, j->asked.find, j->asked.n_find);
  for (int i = 0; i < j->asked.n_about; i++) {
    const char *text = j->asked.about[i], *equals = strchr(text, '=');
    if (!equals) {
      qd_error(j->messages, QD_NOWHERE, "a point is given as NAME = VALUE, and `%s` has no `=`", text);
      qd_arena_escape(j->arena, QDOT_BAD_ARGUMENT);
    }
    QD_PUSH(j->arena, all, qd_copy(j->arena, text, (size_t)(equals - text)));
    QD_PUSH(j->arena, all, equals + 1 + (equals[1] == '='));
  }
  qdot_request request = {.expressions = all.at, .n_expressions = all.count};
  return qd_model_build_with_units(j->arena, j->loaded, &request, j->messages);
}

// Those of `count` expressions, from `*next` on.
static qd_columns next_columns(const qd_model *model, int *next, int count) {
  int first = 0, end = 0;
  for (; end < model->columns.count && model->columns.at[end].expression < *next + count; end++)
    first += model->columns.at[end].expression < *next;
  *next += count;
  return first == end ? (qd_columns){0} : (qd_columns){&model->columns.at[first], &model->columns.at[end]};
}

static void sort_columns(qd_derivation *d) {
  int next = d->options.n_expressions;
  d->assumptions = next_columns(d->model, &next, d->options.n_assumptions);
  d->sought = next_columns(d->model, &next, d->asked.n_find);
  d->about = next_columns(d->model, &next, 2 * d->asked.n_about);
  if (d->asked.n_about == 0 || d->about.end - d->about.at == 2 * (ptrdiff_t)d->asked.n_about) return;
  qd_error(d->messages, QD_NOWHERE, "the names and values of a point are scalars, not vectors");
  qd_refuse(d, QDOT_BAD_ARGUMENT, NULL);
}

static qd_model *without_shifts(const qd_model *model) {
  qd_model *copy = qd_model_snapshot(model);
  qd_remove_shifts(copy, NULL);
  return copy;
}

static void set_rank(const qd_model *model, const qd_exprs *roots, uint8_t rank, uint8_t *ranks) {
  qd_exprs walk = qd_walk(model->graph, model->arena, roots->at, roots->count, QD_BIT(QD_PARAM));
  for (int i = 0; i < walk.count; i++)
    if (qd_node_of(model->graph, walk.at[i]).op == QD_OP_VAR)
      ranks[qd_node_of(model->graph, walk.at[i]).index] = rank;
}

// Products are written as mu*m*g*l, whatever the order of the declarations. A later role wins.
static const uint8_t *rank_params(const qd_model *model) {
  qd_exprs roles[QD_N_RANKS] = {0};
  for (int i = 0; i < model->frictions.count; i++) {
    const qd_friction *friction = &model->frictions.at[i];
    if (friction->load != QD_ONE) QD_PUSH(model->arena, roles[QD_RANK_FRICTION], friction->mu);
    if (friction->load != QD_ONE) QD_PUSH(model->arena, roles[QD_RANK_FRICTION], friction->mu_s);
  }
  for (int b = 0; b < model->bodies.count; b++) {
    QD_PUSH(model->arena, roles[QD_RANK_MASS], model->bodies.at[b].mass);
    QD_PUSH(model->arena, roles[QD_RANK_GEOMETRY], model->bodies.at[b].angle);
    for (int k = 0; k < 3; k++)
      QD_PUSH(model->arena, roles[QD_RANK_GEOMETRY], model->bodies.at[b].position.at[k]);
  }
  for (int k = 0; k < model->gravity.size; k++)
    QD_PUSH(model->arena, roles[QD_RANK_GRAVITY], model->gravity.at[k]);
  qd_exprs tilted =
      qd_walk(model->graph, model->arena, model->gravity.at, model->gravity.size, QD_BIT(QD_PARAM));
  for (int i = 0; i < tilted.count; i++) {
    qd_node node = qd_node_of(model->graph, tilted.at[i]);
    if (node.op == QD_OP_SIN || node.op == QD_OP_COS)
      QD_PUSH(model->arena, roles[QD_RANK_GEOMETRY], node.arg[0]);
  }
  uint8_t *ranks =
      memset(QD_NEW(model->arena, uint8_t, model->params.count), QD_RANK_OTHER, model->params.count);
  for (int rank = 0; rank < QD_N_RANKS; rank++) set_rank(model, &roles[rank], rank, ranks);
  return ranks;
}

// Naming these may name further ones.
static void write_definitions(qd_derivation *d) {
  qd_page *page = &d->page;
  for (int i = 0; i < d->names->of_run.count; i++) {
    qd_expr symbol = d->names->of_run.at[i];
    qd_node node = qd_node_of(d->graph, symbol);
    if (i == 0) qd_section(page, "Quantities of the run");
    if (node.kind == QD_INTEGRAL) {
      qd_expr rate = qd_replaced(d, &d->sliding, d->model->integrals.at[node.index].rate);
      qd_show(page, "% = #", qd_time_rate(d, qd_symbol(page, symbol)), qd_readable(d, rate, QD_SHORTEST));
    } else {
      const qd_extreme *extreme = &d->model->extremes.at[node.index];
      qd_show(page, extreme->highest ? "% = {the highest so far of }#" : "% = {the lowest so far of }#",
              qd_symbol(page, symbol), qd_readable(d, extreme->value, QD_SHORTEST));
    }
  }
}

static void write_pieces(qd_derivation *d) {
  qd_formulas pieces = qd_algebra_pieces(d->algebra);
  if (pieces.count == 0) return;
  qd_section(&d->page, "Named pieces");
  qd_say(&d->page,
         "Written out, these formulas would be too long to read. Each piece uses only those before it.");
  qd_named list = {0};
  for (int i = 0; i < pieces.count; i++) {
    const qdot_formula *name = qd_piece_name(d->names, i);
    qdot_formula value = qd_print_all(d->names, pieces.at[i]);
    qd_add_named(d, &list, name->model, value);
    qd_show(&d->page, "% = %", (qd_math){name->text, name->latex}, (qd_math){value.text, value.latex});
  }
  d->result->pieces = qd_listed(list);
}

static void write_questions(qd_derivation *d) {
  if (d->options.n_expressions > 0) qd_write_expressions(d);
  if (d->asked.n_about > 0) qd_write_linear(d);
  if (d->asked.n_find > 0) qd_write_found(d);
  if (d->asked.hamiltonian) qd_write_hamiltonian(d);
}

// Questions are answered in place of the equations, or after a worked solution.
static void write_sections(qd_derivation *d) {
  bool is_muted = d->page.is_muted, has_large_answer = false;
  bool has_questions =
      d->options.n_expressions + d->asked.n_about + d->asked.n_find > 0 || d->asked.hamiltonian;
  qd_prepare_integrals(d);
  if (has_questions && !d->options.steps) {
    int pieces = qd_algebra_pieces(d->algebra).count;
    write_questions(d);
    has_large_answer = qd_algebra_pieces(d->algebra).count > pieces;
    write_definitions(d);
    d->page.is_muted = true;
  }
  if (d->options.steps) {
    qd_write_kinematics(d);
    qd_write_energies(d);
    qd_write_virtual_work(d);
    qd_write_derivatives(d);
    qd_write_normal_forces(d);
    qd_write_frictions(d);
  }
  qd_write_equations(d);
  if (!d->options.steps) qd_write_frictions(d);
  if (d->options.solved) qd_write_solved(d);
  qd_write_forces(d);
  qd_write_integrals(d);
  if (d->options.steps) write_questions(d);
  write_definitions(d);
  if (has_large_answer) d->page.is_muted = is_muted;
  write_pieces(d);
  d->page.is_muted = is_muted;
  qd_write_assumptions(d);
}

// What people read takes the signs that a book would. Programs get formulas that hold for either sign,
// unless a question needs them settled.
static void write_all(qd_derivation *d) {
  qd_exprs positive = qd_signs_to_take(d);
  if (positive.count > 0 && d->asked.n_find + d->asked.n_integrals == 0) {
    qd_derivation general = *d;
    general.page.is_muted = true;
    general.options.steps = false;
    write_sections(&general);
    d->result = QD_NEW(d->arena, qdot_derivation, 1);
    d->answers = QD_NEW(d->arena, qdot_derived_answers, 1);
  }
  qd_take_signs(d, positive);
  write_sections(d);
}

static qdot_status derive(void *context) {
  job *j = context;
  qd_model *model = build(j);
  qd_equations *equations = model ? qd_equations_form(model, j->messages) : NULL;
  if (!equations) return QDOT_BAD_MODEL;
  j->finished = QD_NEW(j->arena, qd_finished, 1);
  qd_derivation d = {j->arena,
                     model->graph,
                     j->loaded,
                     j->asked.options,
                     equations,
                     model,
                     without_shifts(equations->written),
                     .n = equations->n,
                     .result = &j->finished->result,
                     .answers = &j->finished->answers,
                     .messages = j->messages,
                     .asked = j->asked,
                     .ranks = rank_params(model)};
  d.algebra = qd_algebra_create(model->graph, j->arena, qd_model_param_values(model, j->arena), d.ranks);
  qd_algebra_set_units(d.algebra, model->params.count - QD_N_BASES);
  for (int i = 0; i < model->attitudes.count; i++)
    qd_algebra_add_rotation(d.algebra, model->attitudes.at[i].base);
  d.page.names = d.names = qd_names_create(model, qdot_model_describe(j->loaded));
  sort_columns(&d);
  qd_assume(&d);
  qd_set_sliding(&d);
  qd_split_equations(&d);
  write_all(&d);

  j->finished->result.n_sections = d.page.sections.count;
  j->finished->result.sections = d.page.sections.at;
  j->finished->arena = j->arena;
  j->finished->symbols = qd_text_string(&d.names->sympy);
  j->finished->has_steps = j->asked.options.steps;
  j->finished->has_point = j->asked.n_about > 0;
  j->finished->has_tables = model->graph->tables.count > 0;
  return QDOT_OK;
}

qdot_status qdot_derive_with(const qdot_model *model, const qdot_derive_request *request,
                             qdot_derivation **derivation, qdot_messages *messages) {
  *derivation = NULL;
  job j = {model, .messages = messages};
  if (request) memcpy(&j.asked, request, request->size < sizeof j.asked ? request->size : sizeof j.asked);
  if (j.asked.n_integrals > 0 && j.asked.options.n_expressions + j.asked.n_find == 0) {
    qd_error(messages, QD_NOWHERE, "an integral removes a velocity from an expression, and none is given");
    return QDOT_BAD_ARGUMENT;
  }
  qdot_status status = qd_arena_construct(&j.arena, messages, derive, &j);
  if (status == QDOT_OK) *derivation = &j.finished->result;
  return status;
}

qdot_status qdot_derive(const qdot_model *model, const qdot_derive_options *options,
                        qdot_derivation **derivation, qdot_messages *messages) {
  qdot_derive_request request = {sizeof request, .options = options ? *options : (qdot_derive_options){0}};
  return qdot_derive_with(model, &request, derivation, messages);
}

const qdot_derived_answers *qdot_derivation_answers(const qdot_derivation *derivation) {
  return &((const qd_finished *)derivation)->answers;
}

void qdot_derivation_free(qdot_derivation *derivation) {
  if (derivation) qd_arena_free(((qd_finished *)derivation)->arena);
}
