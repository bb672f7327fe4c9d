// Storing each node once, and the leaves.
#include "core/expr/graph.h"

#include "core/base/random.h"

#include <math.h>
#include <string.h>

enum { MAX_NODES = 8000000 }; // keeps a model that explodes well under 1 GB

static const struct {
  int arity;
  const char *name;
} operators[] = {
#define X(name, arity, text) {arity, text},
    QD_OPS(X)
#undef X
};

int qd_op_arity(qd_op op) { return operators[op].arity; }
const char *qd_op_name(qd_op op) { return operators[op].name; }

static inline uint32_t hash_of(const qd_graph *g, const qd_node *node) {
  if (node->op == QD_OP_CONST) {
    uint64_t bits = 0;
    memcpy(&bits, &g->constants.at[node->index].value, sizeof bits);
    return (uint32_t)qd_mix(bits);
  }
  uint64_t head = node->op | (uint64_t)node->kind << 8 | (uint64_t)(node->index ^ node->arg[2]) << 16;
  return (uint32_t)qd_mix(head * 0x9e3779b97f4a7c15U + (node->arg[0] | (uint64_t)node->arg[1] << 32));
}

static inline bool same_node(const qd_graph *g, const qd_node *a, const qd_node *b) {
  if (a->op != b->op) return false;
  if (a->op == QD_OP_CONST) {
    const qd_constant *x = &g->constants.at[a->index], *y = &g->constants.at[b->index];
    bool same_value = x->value == y->value || (isnan(x->value) && isnan(y->value));
    return same_value && x->numerator == y->numerator && x->denominator == y->denominator;
  }
  return a->arg[0] == b->arg[0] && a->arg[1] == b->arg[1] && a->arg[2] == b->arg[2] && a->kind == b->kind &&
         a->index == b->index;
}

// A slot holds a node's number and, above it, some bits of its hash, so that a probe seldom reads another
// node.
enum { NUMBER_BITS = 23, NUMBER_MASK = (1 << NUMBER_BITS) - 1 };
_Static_assert((int)MAX_NODES <= NUMBER_MASK, "a node's number must fit its slot");

static qd_expr tag_of(uint32_t hash) {
  return (qd_expr)((hash * 0x9e3779b9U) >> (NUMBER_BITS + 1) << NUMBER_BITS);
}

static bool settles(const qd_graph *g, qd_expr slot, const qd_node *node, uint32_t hash) {
  return slot == QD_NONE ||
         ((slot & ~NUMBER_MASK) == tag_of(hash) && same_node(g, &g->nodes.at[slot & NUMBER_MASK], node));
}

// The slot that holds the node, or the empty one where it belongs. The first few that are tried lie in a
// cache line that goes with its newest argument, since nodes that are made together mostly have such
// arguments.
static inline qd_expr *find_slot(const qd_graph *g, const qd_node *node, uint32_t hash) {
  enum { LINE = 16, NEAR_TRIES = 8 };
  uint32_t mask = (uint32_t)g->slots.count - 1, newest = 0;
  for (int k = 0; k < 3; k++)
    if ((uint32_t)node->arg[k] > newest) newest = (uint32_t)node->arg[k];
  for (uint32_t k = 0; k < NEAR_TRIES && newest > 0; k++) {
    qd_expr *slot = &g->slots.at[(2 * newest / LINE * LINE + (hash + k) % LINE) & mask];
    if (settles(g, *slot, node, hash)) return slot;
  }
  for (uint32_t at = hash;; at++)
    if (settles(g, g->slots.at[at & mask], node, hash)) return &g->slots.at[at & mask];
}

static void resize_table(qd_graph *g, int size) {

  g->slots.at = qd_grow(g->arena, g->slots.at, g->slots.count, size, sizeof(qd_expr));
  memset(g->slots.at, 0, g->slots.count * sizeof(qd_expr));
  g->slots.count = size;
  for (int e = QD_ZERO; e < g->nodes.count; e++) {

    uint32_t hash = hash_of(g, &g->nodes.at[e]);
    *find_slot(g, &g->nodes.at[e], hash) = (qd_expr)e | tag_of(hash);
  }
}

static qd_uses uses_of(const qd_graph *g, const qd_node *node) {
  if (node->op == QD_OP_VAR) return QD_BIT(node->kind);
  qd_uses uses =
      g->nodes.at[node->arg[0]].uses | g->nodes.at[node->arg[1]].uses | g->nodes.at[node->arg[2]].uses;
  if (node->op == QD_OP_RATE) return uses | QD_HAS_RATE;
  bool is_kink = (node->op >= QD_OP_ABS && node->op <= QD_OP_EQUAL) ||
                 (node->op == QD_OP_TABLE && node->arg[1] == QD_NONE);
  return is_kink && (uses & QD_VARYING) ? uses | QD_HAS_KINK : uses;
}

qd_expr qd_intern(qd_graph *g, qd_node node) {
  uint32_t hash = hash_of(g, &node);
  qd_expr *slot = find_slot(g, &node, hash);
  if (*slot != QD_NONE) return *slot & NUMBER_MASK;
  if (g->nodes.count >= MAX_NODES)
    qd_arena_refuse(g->arena, "the model is too large: its equations take over 8,000,000 operations");
  node.uses = uses_of(g, &node);
  QD_PUSH(g->arena, g->nodes, node);
  qd_expr e = g->nodes.count - 1;
  *slot = e | tag_of(hash);
  if (2 * g->nodes.count > g->slots.count) resize_table(g, 4 * g->slots.count);
  return e;
}

static qd_expr constant(qd_graph *g, qd_constant value) {
  QD_PUSH(g->arena, g->constants, value);
  uint32_t index = g->constants.count - 1;
  qd_expr e = qd_intern(g, (qd_node){.op = QD_OP_CONST, .index = index});
  if (g->nodes.at[e].index != index) g->constants.count--;
  return e;
}

qd_graph *qd_graph_create(qd_arena *parent) {
  qd_arena *arena = qd_arena_child(parent);
  qd_graph *g = QD_NEW(arena, qd_graph, 1);
  g->arena = arena;
  QD_PUSH(arena, g->nodes, (qd_node){.op = QD_N_OPS}); // QD_NONE
  resize_table(g, 1024);
  qd_int(g, 0);
  qd_int(g, 1);
  return g;
}

// Taking the newest node out of the hash table leaves it as it was before that came.
void qd_graph_rewind(qd_graph *g, qd_graph_mark mark) {
  while (g->nodes.count > mark.nodes) {
    const qd_node *last = &g->nodes.at[--g->nodes.count];
    *find_slot(g, last, hash_of(g, last)) = QD_NONE;
    if (g->nodes.count < g->rates.count) g->rates.at[g->nodes.count] = QD_NONE;
  }
  g->constants.count = mark.constants;
  g->tables.count = mark.tables;
  for (int i = 0; i < QD_COUNT(g->small); i++)
    if ((int)g->small[i] >= mark.nodes) g->small[i] = QD_NONE;
  for (int e = 0; e < g->rates.count; e++)
    if ((int)g->rates.at[e] >= mark.nodes) g->rates.at[e] = QD_NONE;
}

qd_expr qd_ratio(qd_graph *g, int64_t numerator, int64_t denominator) {
  if (denominator == 0 || numerator == INT64_MIN || denominator == INT64_MIN)
    return constant(g, (qd_constant){.value = (double)numerator / (double)denominator});
  if (denominator == 1) return qd_int(g, numerator);
  int64_t divisor = denominator;
  for (int64_t rest = numerator; rest != 0;) {
    int64_t next = divisor % rest;
    divisor = rest;
    rest = next;
  }
  if ((divisor < 0) != (denominator < 0)) divisor = -divisor;
  numerator /= divisor;
  denominator /= divisor;
  // Dividing in doubles rounds once where both are exact in them.
  bool both_exact = fabs((double)numerator) < 0x1p53 && (double)denominator < 0x1p53;
  double value = both_exact ? (double)numerator / (double)denominator
                            : (double)((long double)numerator / (long double)denominator);
  return constant(g, (qd_constant){value, numerator, denominator});
}

qd_expr qd_int(qd_graph *g, int64_t value) {
  qd_constant whole = {(double)value, value == INT64_MIN ? 0 : value, value != INT64_MIN};
  if (value < -QD_SMALL_INTS || value >= QD_SMALL_INTS) return constant(g, whole);
  qd_expr *known = &g->small[value + QD_SMALL_INTS];
  if (*known == QD_NONE) *known = constant(g, whole);
  return *known;
}

qd_expr qd_real(qd_graph *g, double value) {
  if (fabs(value) < 0x1p53 && value == floor(value)) return qd_int(g, (int64_t)value);
  return constant(g, (qd_constant){.value = isnan(value) ? NAN : value});
}

qd_expr qd_pi(qd_graph *g) { return qd_intern(g, (qd_node){.op = QD_OP_PI}); }

qd_expr qd_var(qd_graph *g, qd_kind kind, int index) {
  return qd_intern(g, (qd_node){.op = QD_OP_VAR, .kind = kind, .index = index});
}

int qd_graph_add_table(qd_graph *g, const qd_table *table) {
  QD_PUSH(g->arena, g->tables, table);
  return g->tables.count - 1;
}

qd_expr qd_lookup(qd_graph *g, int table, int order, qd_expr x, qd_expr piece) {
  if (order > 3) return QD_ZERO;
  return qd_intern(g, (qd_node){.op = QD_OP_TABLE, .kind = order, .index = table, .arg = {x, piece}});
}

void qd_graph_cover(qd_graph *g, qd_exprs *list) {
  if (list->count >= g->nodes.count) return;
  list->at = qd_grow(g->arena, list->at, list->count, g->nodes.capacity, sizeof(qd_expr));
  list->count = g->nodes.capacity;
}
