#include "compiler/dynamics/listing.h"

enum { VARIES = QD_ANY_VAR & ~QD_BIT(QD_PARAM) };

qd_listing qd_listing_create(qd_system *s) {
  qd_listing l = {.s = s, .g = s->g, .scratch = qd_arena_child(s->arena)};
  l.input_of = QD_NEW(l.scratch, int, s->n);
  return l;
}

static uint32_t add_node(qd_listing *l, qd_listed_node node) {
  QD_PUSH(l->scratch, l->list, node);
  return (uint32_t)l->list.count - 1;
}

void qd_listing_begin(qd_listing *l) {
  qd_graph_cover(l->g, &l->stamps);
  qd_graph_cover(l->g, &l->entry_of);
  qd_graph_cover(l->g, &l->constant_at);
  l->stamp++;
  l->list.count = l->roots.count = 0;
  for (int kind = 0; kind < QD_N_KINDS; kind++) l->sources[kind].count = 0;
  add_node(l, (qd_listed_node){0});
}

int qd_listing_input(qd_listing *l, qd_kind kind, int source) {
  bool has_twin = kind == QD_COORD || kind == QD_VELOCITY;
  qd_ints *sources = &l->sources[has_twin ? QD_COORD : kind];
  int input = has_twin ? l->input_of[source] : sources->count;
  if (input < sources->count && sources->at[input] == source) return input;
  if (has_twin) l->input_of[source] = sources->count;
  QD_PUSH(l->scratch, *sources, source);
  return sources->count - 1;
}

// The frame's constants count as more parameters.
int qd_listing_constant(qd_listing *l, qd_expr e) {
  qd_node node = qd_node_of(l->g, e);
  if (node.op == QD_OP_VAR) return qd_listing_input(l, QD_PARAM, (int)node.index);
  if (l->constant_at.at[e] == 0) l->constant_at.at[e] = (qd_expr)qd_system_constant(l->s, e);
  return qd_listing_input(l, QD_PARAM, (int)l->constant_at.at[e] - l->s->program->layout.of[QD_PARAM].offset);
}

static bool is_listed(const qd_listing *l, qd_expr e) { return e == QD_NONE || l->stamps.at[e] == l->stamp; }

static bool is_literal_power(const qd_listing *l, qd_node node, int k) {
  return k == 1 && (node.op == QD_OP_POW || node.op == QD_OP_NORM) && qd_constant_of(l->g, node.arg[1]);
}

static qd_listed_node literal(qd_expr e) { return (qd_listed_node){QD_OP_CONST, .index = e}; }

static qd_listed_node leaf(qd_listing *l, qd_expr e) {
  qd_node node = qd_node_of(l->g, e);
  if (e <= QD_ONE) return literal(e);
  if (!(node.uses & VARIES))
    return (qd_listed_node){QD_OP_VAR, QD_PARAM, (uint32_t)qd_listing_constant(l, e), {0}};
  if (node.kind == QD_ACCEL) return literal(QD_ZERO);
  return (qd_listed_node){
      QD_OP_VAR, node.kind, (uint32_t)qd_listing_input(l, node.kind, (int)node.index), {0}};
}

// Depth first.
void qd_listing_add(qd_listing *l, qd_expr root) {
  if (!is_listed(l, root)) QD_PUSH(l->scratch, l->pending, root);
  while (l->pending.count > 0) {
    qd_expr e = l->pending.at[l->pending.count - 1];
    qd_node node = qd_node_of(l->g, e);
    bool is_leaf = node.op == QD_OP_VAR || !(node.uses & VARIES);
    int k = 0;
    while (!is_leaf && k < 3 && (is_listed(l, node.arg[k]) || is_literal_power(l, node, k))) k++;
    if (!is_leaf && k < 3) {
      QD_PUSH(l->scratch, l->pending, node.arg[k]);
      continue;
    }
    qd_listed_node own = is_leaf ? leaf(l, e) : (qd_listed_node){node.op, node.kind, node.index, {0}};
    for (k = 0; k < 3 && !is_leaf; k++)
      own.arg[k] =
          is_literal_power(l, node, k) ? add_node(l, literal(node.arg[k])) : l->entry_of.at[node.arg[k]];
    l->entry_of.at[e] = add_node(l, own);
    l->stamps.at[e] = l->stamp;
    l->pending.count--;
  }
  QD_PUSH(l->scratch, l->roots, (int)l->entry_of.at[root]);
}

int qd_listing_end(qd_listing *l, int next) {
  int count = l->list.count;
  for (int i = 0; i < l->roots.count; i++) add_node(l, (qd_listed_node){.index = (uint32_t)l->roots.at[i]});
  int **number = (int **)qd_map_slot(l->scratch, &l->known, l->list.at, l->list.count * sizeof *l->list.at);
  l->list.count = count;
  if (!*number) *(*number = QD_NEW(l->scratch, int, 1)) = next;
  return **number;
}

qd_expr *qd_listing_rebuild(const qd_listing *l) {
  qd_expr *image = QD_NEW(l->scratch, qd_expr, l->list.count),
          *roots = QD_NEW(l->scratch, qd_expr, l->roots.count);
  for (int i = 1; i < l->list.count; i++) {
    qd_listed_node e = l->list.at[i];
    qd_node node = {.op = (uint8_t)e.op, .kind = (uint8_t)e.kind, .index = e.index};
    image[i] = e.op == QD_OP_CONST ? e.index
               : e.op == QD_OP_VAR
                   ? qd_var(l->g, e.kind, (int)e.index)
                   : qd_rebuild(l->g, node, (qd_expr[]){image[e.arg[0]], image[e.arg[1]], image[e.arg[2]]});
  }
  for (int i = 0; i < l->roots.count; i++) roots[i] = image[l->roots.at[i]];
  return roots;
}

const qd_kernel *qd_listing_compile(const qd_listing *l, const qd_layout *layout, const qd_expr *values,
                                    int count) {
  qd_output *outputs = QD_NEW(l->scratch, qd_output, count);
  for (int i = 0; i < count; i++) outputs[i] = (qd_output){values[i], {QD_OUT, i}};
  qd_kernel_spec spec = {layout, outputs, count, .interpret = l->s->program->interpret, .exact = true};
  return qd_kernel_compile(l->s->arena, l->g, &spec);
}
