// An interaction's formulas are listed node by node, with a numbered input in place of each variable and of
// each part that depends on the parameters alone. Equal lists are one template, and only that is
// differentiated.
#include "compiler/dynamics/system.h"
#include "core/base/map.h"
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
enum { FIXED = QD_BIT(QD_PARAM), HEADER = offsetof(qd_row_values, jacobian) / sizeof(double) };

// A node of the list. An input is a QD_OP_VAR, and a literal keeps its handle in `index`.
typedef struct {
  uint32_t op, kind, index, arg[3];
} entry;

typedef struct {
  qd_system *s;
  qd_graph *g;
  qd_arena *scratch;
  qd_map known;
  QD_LIST(qd_ints) columns; // of each template: the inputs that are its columns
  qd_exprs constant_at;     // by node: its place in the frame, or 0

  // The interaction in hand.
  uint32_t stamp;
  qd_exprs stamps, entry_of; // by node
  qd_exprs pending;
  QD_LIST(entry) list;
  qd_ints sources[QD_N_KINDS]; // each input's variable; a coordinate and its velocity share one
  int *input_of;               // [n] by coordinate; it may be stale
} lister;

static int input_for(lister *l, qd_kind kind, int source) {
  bool has_twin = kind == QD_COORD || kind == QD_VELOCITY;
  qd_ints *sources = &l->sources[has_twin ? QD_COORD : kind];
  int input = has_twin ? l->input_of[source] : sources->count;
  if (input < sources->count && sources->at[input] == source) return input;
  if (has_twin) l->input_of[source] = sources->count;
  QD_PUSH(l->scratch, *sources, source);
  return sources->count - 1;
}

// Its place among the parameters, as if the frame's constants were more of them.
static int constant_for(lister *l, qd_expr e) {
  const qdot_program *program = l->s->program;
  qd_node node = qd_node_of(l->g, e);
  if (node.op == QD_OP_VAR) return (int)node.index;
  if (l->constant_at.at[e] == 0) l->constant_at.at[e] = (qd_expr)qd_system_constant(l->s, e);
  return (int)l->constant_at.at[e] - program->layout.of[QD_PARAM].offset;
}

static bool is_listed(const lister *l, qd_expr e) { return e == QD_NONE || l->stamps.at[e] == l->stamp; }

static bool is_literal_power(const lister *l, qd_node node, int k) {
  return k == 1 && (node.op == QD_OP_POW || node.op == QD_OP_NORM) && qd_constant_of(l->g, node.arg[1]);
}

static uint32_t add_entry(lister *l, entry e) {
  QD_PUSH(l->scratch, l->list, e);
  return (uint32_t)l->list.count - 1;
}

static entry leaf_entry(lister *l, qd_expr e) {
  qd_node node = qd_node_of(l->g, e);
  if (e <= QD_ONE) return (entry){QD_OP_CONST, .index = e};
  if (!(node.uses & QD_ANY_VAR & ~FIXED))
    return (entry){QD_OP_VAR, QD_PARAM, (uint32_t)input_for(l, QD_PARAM, constant_for(l, e)), {0}};
  if (node.kind == QD_ACCEL) return (entry){QD_OP_CONST, .index = QD_ZERO};
  return (entry){QD_OP_VAR, node.kind, (uint32_t)input_for(l, node.kind, (int)node.index), {0}};
}

// Depth first. Entry 0 stands for none.
static uint32_t list_root(lister *l, qd_expr root) {
  if (!is_listed(l, root)) QD_PUSH(l->scratch, l->pending, root);
  while (l->pending.count > 0) {
    qd_expr e = l->pending.at[l->pending.count - 1];
    qd_node node = qd_node_of(l->g, e);
    bool is_leaf = node.op == QD_OP_VAR || !(node.uses & QD_ANY_VAR & ~FIXED);
    int k = 0;
    while (!is_leaf && k < 3 && (is_listed(l, node.arg[k]) || is_literal_power(l, node, k))) k++;
    if (!is_leaf && k < 3) {
      QD_PUSH(l->scratch, l->pending, node.arg[k]);
      continue;
    }
    entry own = is_leaf ? leaf_entry(l, e) : (entry){node.op, node.kind, node.index, {0}};
    for (k = 0; k < 3 && !is_leaf; k++)
      own.arg[k] = is_literal_power(l, node, k) ? add_entry(l, (entry){QD_OP_CONST, .index = node.arg[k]})
                                                : l->entry_of.at[node.arg[k]];
    l->entry_of.at[e] = add_entry(l, own);
    l->stamps.at[e] = l->stamp;
    l->pending.count--;
  }
  return l->entry_of.at[root];
}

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
static void list_balls(lister *l, const qd_contact *contact, qd_expr roots[N_ROOTS]) {
  for (int side = 0; side < 2; side++) {
    const qd_ball *ball = &l->s->model->balls.at[contact->balls[side]];
    for (int i = 0; i < ball->coords.count; i++) input_for(l, QD_COORD, ball->coords.at[i]);
    for (int i = 0; i < ball->states.count; i++) input_for(l, QD_STATE, ball->states.at[i]);
    input_for(l, QD_PARAM, constant_for(l, l->s->radii[contact->balls[side]]));
    l->list.at[0].arg[side] = 1 + (uint32_t)ball->kind;
  }
  roots[POSITION] = roots[RATE] = roots[RATE + 1] = roots[RATE + 2] = QD_NONE;
}

static void put_in_balls(const lister *l, const qd_interaction *own, qd_expr roots[N_ROOTS]) {
  const qd_contact *contact = deferred_contact(l->s->model, own);
  if (!contact) return;
  qd_point_rows rows = qd_generic_rows(l->s->model, contact);
  roots[POSITION] = own->is_of_contact ? QD_ZERO : rows.gap;
  for (int r = 0; r < own->size; r++) roots[RATE + r] = own->is_of_contact ? rows.slip.at[r] : rows.gap_rate;
  int n = l->sources[QD_COORD].count; // their states do not move
  qd_forward(l->g, roots + RATE, own->size, qd_system_variables(l->s, QD_COORD, 0, n),
             qd_system_variables(l->s, QD_VELOCITY, 0, n), n, roots + ACCEL);
}

// The list ends with its roots.
static void list_interaction(lister *l, const qd_interaction *own) {
  qd_expr roots[N_ROOTS] = {0};
  gather_roots(l->s, own, roots);
  qd_graph_cover(l->g, &l->stamps);
  qd_graph_cover(l->g, &l->entry_of);
  qd_graph_cover(l->g, &l->constant_at);
  l->stamp++;
  l->list.count = 0;
  for (int kind = 0; kind < QD_N_KINDS; kind++) l->sources[kind].count = 0;
  add_entry(l, (entry){.kind = own->kind});
  const qd_contact *deferred = deferred_contact(l->s->model, own);
  if (deferred) list_balls(l, deferred, roots);
  for (int i = 0; i < N_ROOTS; i++) roots[i] = roots[i] == QD_NONE ? 0 : list_root(l, roots[i]);
  for (int i = 0; i < N_ROOTS; i++) add_entry(l, (entry){.index = roots[i]});
}

static void rebuild(const lister *l, qd_expr roots[N_ROOTS]) {
  int count = l->list.count - N_ROOTS;
  qd_expr *image = QD_NEW(l->scratch, qd_expr, count);
  for (int i = 1; i < count; i++) {
    entry e = l->list.at[i];
    qd_node node = {.op = (uint8_t)e.op, .kind = (uint8_t)e.kind, .index = e.index};
    image[i] = e.op == QD_OP_CONST ? e.index
               : e.op == QD_OP_VAR
                   ? qd_var(l->g, e.kind, (int)e.index)
                   : qd_rebuild(l->g, node, (qd_expr[]){image[e.arg[0]], image[e.arg[1]], image[e.arg[2]]});
  }
  for (int i = 0; i < N_ROOTS; i++) roots[i] = image[l->list.at[count + i].index];
}

// Those of y come first.
static const qd_kind input_kinds[] = {QD_COORD, QD_VELOCITY, QD_STATE, QD_INTEGRAL, QD_TIME,
                                      QD_PARAM, QD_EXTREME,  QD_STUCK, QD_CLOSED,   QD_IMPACTS,
                                      QD_FIRED, QD_START,    QD_MODE};

static const qd_ints *sources_of(const lister *l, qd_kind kind) {
  return &l->sources[kind == QD_VELOCITY ? QD_COORD : kind];
}

static const qd_kernel *compile(const lister *l, const qd_layout *layout, qd_exprs values) {
  qd_outputs outputs = {0};
  for (int i = 0; i < values.count; i++) QD_PUSH(l->scratch, outputs, (qd_output){values.at[i], {QD_OUT, i}});
  qd_kernel_spec spec = {layout, outputs.at, outputs.count, .interpret = l->s->program->interpret,
                         .exact = true};
  return qd_kernel_compile(l->s->arena, l->g, &spec);
}

static qd_ints add_jacobian(lister *l, int size, const qd_expr *rates, qd_template *template,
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

static void enclose_gap(const lister *l, const qd_layout *layout, qd_expr gap, qd_template *template) {
  template->gap = qd_enclosure_compile(l->s->arena, l->g, &gap, 1);
  int *inputs = QD_NEW(l->s->arena, int, template->gap.n_variables);
  for (int i = 0; i < template->gap.n_variables; i++)
    inputs[i] = layout->of[template->gap.variables[i].kind].offset + (int)template->gap.variables[i].index;
  template->gap_inputs = inputs;
  qd_exprs walk = qd_walk(l->g, l->scratch, &gap, 1, QD_MOVING);
  for (int i = 0; i < walk.count; i++)
    template->gap_is_cornered |= qd_sharpness_of(l->g, walk.at[i]) != QD_SMOOTH;
}

static void add_template(lister *l, const qd_interaction *own) {
  qd_graph *g = l->g;
  qd_expr roots[N_ROOTS], bias[3] = {0}, drift[3] = {0};
  rebuild(l, roots);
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
  QD_PUSH(l->scratch, l->columns, add_jacobian(l, own->size, roots + RATE, &template, &values));
  template.values = compile(l, &layout, values);

  qd_expr sizes[] = {largest_size(g, roots + POSITION, 1), largest_size(g, roots + RATE, own->size),
                     largest_size(g, bias, own->size),
                     largest_size(g, roots + MU_S, own->kind == QD_ROW_FRICTION ? QD_N_WAYS : 0)};
  template.sizes = compile(l, &layout, (qd_exprs){sizes, QD_COUNT(sizes), 0});
  if (own->kind == QD_ROW_CONTACT) enclose_gap(l, &layout, roots[POSITION], &template);
  QD_PUSH(l->s->arena, l->s->program->templates, template);
}

static void bind(lister *l, qd_interaction *own) {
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
  for (int i = 0; i < template->n_columns; i++)
    inputs[i] = l->sources[QD_COORD].at[l->columns.at[own->template].at[i]];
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
  lister l = {.s = s, .g = s->g, .scratch = qd_arena_child(s->arena)};
  l.input_of = QD_NEW(l.scratch, int, s->n);
  for (int i = 0; i < s->program->interactions.count; i++) {
    qd_interaction *own = &s->program->interactions.at[i];
    list_interaction(&l, own);
    qd_interaction **first =
        (qd_interaction **)qd_map_slot(l.scratch, &l.known, l.list.at, l.list.count * sizeof(entry));
    own->template = *first ? (*first)->template : s->program->templates.count;
    if (!*first) add_template(&l, *first = own);
    bind(&l, own);
  }
  qd_arena_free(l.scratch);
}
