// Finds each interaction's template, and compiles those that are new.
#include "compiler/dynamics/listing.h"
#include "core/expr/derivative.h"
#include "language/model/balls.h"

#include <stddef.h>

enum {
  POSITION,
  RESTITUTION,
  MU,
  MU_S = MU + QD_N_WAYS,
  RATE = MU_S + QD_N_WAYS,
  ACCEL = RATE + 3,
  N_ROOTS = ACCEL + 3
};
enum { HEADER = offsetof(qd_row_values, jacobian) / sizeof(double) };

// Where a state moves a row, its acceleration needs the model's rate of that state.
static void gather_roots(qd_system *s, const qd_interaction *own, qd_expr roots[N_ROOTS]) {
  roots[POSITION] = s->position[own->row[0]];
  if (own->kind == QD_ROW_CONTACT) roots[RESTITUTION] = s->restitutions[own->index];
  for (int way = 0; way < QD_N_WAYS && own->kind == QD_ROW_FRICTION; way++) {
    const qd_friction_limits *limits = &s->frictions[own->index].limits;
    roots[MU + way] = qd_has_solved_load(own) ? limits->mu[way] : qd_system_limit(s, own->index, way, false);
    roots[MU_S + way] =
        qd_has_solved_load(own) ? limits->mu_s[way] : qd_system_limit(s, own->index, way, true);
  }
  for (int r = 0; r < own->size; r++) {
    roots[RATE + r] = s->rate[own->row[r]];
    if (qd_has(s->g, roots[RATE + r], QD_BIT(QD_STATE) | QD_BIT(QD_INTEGRAL)))
      roots[ACCEL + r] = qd_system_rate(s, roots[RATE + r]);
  }
}

// The contact that an interaction is or belongs to, if that is deferred; else NULL.
static const qd_contact *deferred_contact(const qd_model *model, const qd_interaction *own) {
  if (own->kind != QD_ROW_CONTACT && !own->is_of_contact) return NULL;
  const qd_contact *contact =
      &model->contacts.at[own->is_of_contact ? model->frictions.at[own->index].contact : own->index];
  return contact->is_deferred ? contact : NULL;
}

// The kinds of its balls stand for a deferred pair's rows. Their inputs come first, as qd_generic_rows has
// them.
static void list_balls(qd_listing *l, const qd_contact *contact, qd_expr roots[N_ROOTS]) {
  for (int side = 0; side < 2; side++) {
    const qd_ball *ball = &l->s->model->balls.at[contact->balls[side]];
    for (int i = 0; i < ball->coords.count; i++) qd_listing_input(l, QD_COORD, ball->coords.at[i]);
    for (int i = 0; i < ball->states.count; i++) qd_listing_input(l, QD_STATE, ball->states.at[i]);
    qd_listing_constant(l, l->s->radii[contact->balls[side]]);
    l->list.at[0].arg[side] = 1 + (uint32_t)ball->kind;
  }
  roots[POSITION] = roots[RATE] = roots[RATE + 1] = roots[RATE + 2] = QD_NONE;
}

static void put_in_balls(const qd_listing *l, const qd_interaction *own, qd_expr roots[N_ROOTS]) {
  const qd_contact *contact = deferred_contact(l->s->model, own);
  if (!contact) return;
  qd_point_rows rows = qd_generic_rows(l->s->model, contact);
  roots[POSITION] = own->is_of_contact ? QD_ZERO : rows.gap;
  for (int r = 0; r < own->size; r++) roots[RATE + r] = own->is_of_contact ? rows.slip.at[r] : rows.gap_rate;
  int n = l->sources[QD_COORD].count; // their states do not move
  qd_forward(l->g, roots + RATE, own->size, qd_system_variables(l->s, QD_COORD, 0, n),
             qd_system_variables(l->s, QD_VELOCITY, 0, n), n, roots + ACCEL);
}

static void list_interaction(qd_listing *l, const qd_interaction *own) {
  qd_expr roots[N_ROOTS] = {0};
  gather_roots(l->s, own, roots);
  qd_listing_begin(l);
  l->list.at[0].kind = own->kind;
  const qd_contact *deferred = deferred_contact(l->s->model, own);
  if (deferred) list_balls(l, deferred, roots);
  for (int i = 0; i < N_ROOTS; i++) qd_listing_add(l, roots[i]);
}

// Those of y come first.
static const qd_kind input_kinds[] = {QD_COORD, QD_VELOCITY, QD_STATE, QD_INTEGRAL, QD_TIME,
                                      QD_PARAM, QD_EXTREME,  QD_STUCK, QD_CLOSED,   QD_IMPACTS,
                                      QD_FIRED, QD_START,    QD_MODE};

static const qd_ints *sources_of(const qd_listing *l, qd_kind kind) {
  return &l->sources[kind == QD_VELOCITY ? QD_COORD : kind];
}

static qd_ints add_jacobian(qd_listing *l, int size, const qd_expr *rates, qd_template *template,
                            qd_exprs *values) {
  int n = l->sources[QD_COORD].count;
  qd_expr *rows = QD_NEW(l->scratch, qd_expr, 3 * n);
  for (int r = 0; r < size; r++) qd_reverse(l->g, &rates[r], NULL, 1, QD_VELOCITY, n, &rows[r * n]);
  qd_ints columns = {0};
  for (int j = 0; j < n; j++)
    if (rows[j] > QD_ZERO || rows[n + j] > QD_ZERO || rows[2 * n + j] > QD_ZERO)
      QD_PUSH(l->scratch, columns, j);
  for (int r = 0; r < size; r++)
    for (int i = 0; i < columns.count; i++) {
      QD_PUSH(l->scratch, *values, rows[r * n + columns.at[i]]);
      template->is_curved |= qd_has(l->g, rows[r * n + columns.at[i]], QD_MOVING);
    }
  template->n_columns = columns.count;
  return columns;
}

static qd_expr largest_size(qd_graph *g, const qd_expr *values, int count) {
  qd_expr sizes[2 * QD_N_WAYS], largest = QD_ZERO;
  qd_term_size(g, values, count, sizes);
  for (int i = 0; i < count; i++) largest = i == 0 ? sizes[i] : qd_binary(g, QD_OP_MAX, largest, sizes[i]);
  return largest;
}

static void enclose_gap(const qd_listing *l, const qd_layout *layout, qd_expr gap, qd_template *template) {
  template->gap = qd_enclosure_compile(l->s->arena, l->g, &gap, 1);
  int *inputs = QD_NEW(l->s->arena, int, template->gap.n_variables);
  for (int i = 0; i < template->gap.n_variables; i++)
    inputs[i] = layout->of[template->gap.variables[i].kind].offset + (int)template->gap.variables[i].index;
  template->gap_inputs = inputs;
  qd_exprs walk = qd_walk(l->g, l->scratch, &gap, 1, QD_MOVING);
  for (int i = 0; i < walk.count; i++)
    template->gap_is_cornered |= qd_sharpness_of(l->g, walk.at[i]) != QD_SMOOTH;
}

// Returns the inputs that are its columns.
static qd_ints add_template(qd_listing *l, const qd_interaction *own) {
  qd_graph *g = l->g;
  qd_expr *roots = qd_listing_rebuild(l), bias[3] = {0}, drift[3] = {0};
  put_in_balls(l, own, roots);
  qd_template template = {0};
  qd_layout layout = {0};
  for (int i = 0; i < QD_COUNT(input_kinds); i++) {
    if (input_kinds[i] == QD_TIME) template.n_from_state = template.n_inputs;
    layout.of[input_kinds[i]] = (qd_place){QD_IN, template.n_inputs};
    template.n_inputs += sources_of(l, input_kinds[i])->count;
  }
  l->s->program->rows_use_mode |= template.n_inputs > layout.of[QD_EXTREME].offset;
  for (int r = 0; r < own->size; r++) {
    bias[r] = roots[ACCEL + r] != QD_NONE ? roots[ACCEL + r] : qd_time_derivative(g, roots[RATE + r]);
    drift[r] = roots[RATE + r];
    template.is_driven |= qd_has(g, drift[r], QD_BIT(QD_TIME) | QD_BIT(QD_INTEGRAL));
    template.uses_states |= qd_has(g, drift[r], QD_BIT(QD_STATE));
  }
  qd_set_zero(g, bias, own->size, QD_BIT(QD_ACCEL));
  qd_set_zero(g, drift, own->size, QD_BIT(QD_VELOCITY));
  qd_exprs values = {0};
  for (int i = 0; i < HEADER; i++)
    QD_PUSH(l->scratch, values, i < ACCEL ? roots[i] : i < N_ROOTS ? bias[i - ACCEL] : drift[i - N_ROOTS]);
  for (int r = 0; r < own->size; r++) template.has_drift |= drift[r] != QD_ZERO;
  qd_ints columns = add_jacobian(l, own->size, roots + RATE, &template, &values);
  template.values = qd_listing_compile(l, &layout, values.at, values.count);

  qd_expr sizes[] = {largest_size(g, roots + POSITION, 1), largest_size(g, roots + RATE, own->size),
                     largest_size(g, bias, own->size),
                     largest_size(g, roots + MU_S, own->kind == QD_ROW_FRICTION ? QD_N_WAYS : 0)};
  template.sizes = qd_listing_compile(l, &layout, sizes, QD_COUNT(sizes));
  if (own->kind == QD_ROW_CONTACT) enclose_gap(l, &layout, roots[POSITION], &template);
  QD_PUSH(l->s->arena, l->s->program->templates, template);
  return columns;
}

static void bind(qd_listing *l, qd_interaction *own, const qd_ints *columns) {
  qdot_program *program = l->s->program;
  qd_template *template = &program->templates.at[own->template];
  int *inputs = QD_NEW(l->s->arena, int, template->n_inputs + template->n_columns);
  own->inputs = inputs;
  for (int i = 0; i < QD_COUNT(input_kinds); i++) {
    const qd_ints *sources = sources_of(l, input_kinds[i]);
    for (int k = 0; k < sources->count; k++)
      *inputs++ = program->layout.of[input_kinds[i]].offset + sources->at[k];
  }
  own->columns = inputs;
  for (int i = 0; i < template->n_columns; i++) inputs[i] = l->sources[QD_COORD].at[columns->at[i]];
  own->values = program->n_values;
  program->n_values += HEADER + own->size * template->n_columns;
  own->is_pin = template->n_columns == 1 && own->size == 1 && !own->has_position &&
                !qd_has(l->g, l->s->rate[own->row[0]], QD_MOVING & ~QD_BIT(QD_VELOCITY));
  program->has_drift |= template->has_drift;
  program->rows_use_states |= template->uses_states;
  for (int k = 0; k < l->sources[QD_STATE].count && template->uses_states; k++)
    template->is_driven |= l->s->other_rates[l->sources[QD_STATE].at[k]] != QD_ZERO;
}

void qd_system_form_templates(qd_system *s) {
  qd_listing l = qd_listing_create(s);
  QD_LIST(qd_ints) columns = {0}; // of each template
  for (int i = 0; i < s->program->interactions.count; i++) {
    qd_interaction *own = &s->program->interactions.at[i];
    list_interaction(&l, own);
    own->template = qd_listing_end(&l, columns.count);
    if (own->template == columns.count) QD_PUSH(l.scratch, columns, add_template(&l, own));
    bind(&l, own, &columns.at[own->template]);
  }
  qd_arena_free(l.scratch);
}
