// The expression graph: scalar nodes, hash-consed, so that equal expressions are equal handles. A node's
// arguments have smaller handles than it has. Nothing is ever expanded, and no walk recurses.
#pragma once

#include "core/base/arena.h"
#include "core/expr/table.h"

typedef uint32_t qd_expr;
typedef QD_LIST(qd_expr) qd_exprs;

enum { QD_NONE, QD_ZERO, QD_ONE }; // QD_NONE is no expression

// X(NAME, number of arguments, name in the model language)
#define QD_OPS(X)                                                                               \
  X(CONST, 0, "")                                                                               \
  X(PI, 0, "pi")                                                                                \
  X(VAR, 0, "")                                                                                 \
  X(RATE, 1, "'") /* of a variable whose time derivative the graph does not know */             \
  X(NEG, 1, "-")                                                                                \
  X(ADD, 2, "+")                                                                                \
  X(SUB, 2, "-")                                                                                \
  X(MUL, 2, "*")                                                                                \
  X(DIV, 2, "/")                                                                                \
  X(POW, 2, "^")                                                                                \
  X(SQRT, 1, "sqrt")                                                                            \
  X(NORM, 2, "") /* sqrt(a)^b for a sum of squares a; 0 at a = 0, even for b < 0 */             \
  X(SIN, 1, "sin")                                                                              \
  X(COS, 1, "cos")                                                                              \
  X(TAN, 1, "tan")                                                                              \
  X(ASIN, 1, "asin")                                                                            \
  X(ACOS, 1, "acos")                                                                            \
  X(ATAN, 1, "atan")                                                                            \
  X(ATAN2, 2, "atan2")                                                                          \
  X(SINH, 1, "sinh")                                                                            \
  X(COSH, 1, "cosh")                                                                            \
  X(TANH, 1, "tanh")                                                                            \
  X(EXP, 1, "exp")                                                                              \
  X(LOG, 1, "log")                                                                              \
  X(ABS, 1, "abs")                                                                              \
  X(SIGN, 1, "sign")                                                                            \
  X(FLOOR, 1, "floor")                                                                          \
  X(MIN, 2, "min")                                                                              \
  X(MAX, 2, "max")                                                                              \
  X(LESS, 2, "<") /* conditions are 0 or 1 */                                                   \
  X(AT_MOST, 2, "<=")                                                                           \
  X(EQUAL, 2, "==")                                                                             \
  X(AND, 2, "and")                                                                              \
  X(OR, 2, "or")                                                                                \
  X(NOT, 1, "not")                                                                              \
  X(SELECT, 3, "if") /* b if a is not 0, else c; what the other branch holds does not matter */ \
  X(TABLE, 2, "")    /* a table's derivative at a, on piece b; b is QD_NONE for the piece that holds a */

typedef enum {
#define X(name, arity, text) QD_OP_##name,
  QD_OPS(X)
#undef X
      QD_N_OPS
} qd_op;

// What a variable's index counts is given beside its kind.
typedef enum {
  QD_TIME,        // 0
  QD_PARAM,       // parameters
  QD_COORD,       // coordinates
  QD_VELOCITY,    //
  QD_ACCEL,       //
  QD_STATE,       // first-order states
  QD_SHIFT,       // 3 * body + axis: the virtual translation that releases a body from its guide
  QD_SHIFT_RATE,  //
  QD_SHIFT_ACCEL, //
  QD_FORCE,       // rows: the force of a constraint, a contact or a friction
  QD_RESULT,      // results that need the whole model, which the mechanics stage fills in
  QD_INTEGRAL,    // integrals over the run
  QD_EXTREME,     // highest and lowest values of the run
  QD_STUCK,       // frictions: 0 or 1
  QD_CLOSED,      // contacts: 0 or 1
  QD_IMPACTS,     // contacts: a count
  QD_FIRED,       // events: a count
  QD_START,       // 0: the total energy at the start
  QD_MODAL,       // results of a linearization, which only the studies of balance know
  QD_MODE,        // numbers that stay constant between switches
  QD_LOCAL,       // free for a stage's own unknowns
  QD_N_KINDS
} qd_kind;

// A set of kinds, as bits, with two more for what else a node contains.
typedef uint32_t qd_uses;
#define QD_BIT(kind) ((qd_uses)1 << (kind))
#define QD_ANY_VAR (QD_BIT(QD_N_KINDS) - 1)
#define QD_HAS_KINK \
  QD_BIT(QD_N_KINDS) // abs, sign, floor, min, max, a comparison or a table that varies in time
#define QD_HAS_RATE QD_BIT(QD_N_KINDS + 1)
#define QD_VARYING (QD_ANY_VAR & ~QD_BIT(QD_PARAM) & ~QD_BIT(QD_MODE))
#define QD_SHIFTS (QD_BIT(QD_SHIFT) | QD_BIT(QD_SHIFT_RATE) | QD_BIT(QD_SHIFT_ACCEL))

typedef struct {
  uint8_t op;
  uint8_t kind;   // VAR: a qd_kind. TABLE: the order of the derivative
  uint32_t index; // VAR: the variable. CONST: the constant. TABLE: the table
  qd_uses uses;
  qd_expr arg[3];
} qd_node;

typedef struct {
  double value;
  int64_t numerator, denominator; // in lowest terms; the denominator is 0 if only the value is known
} qd_constant;

enum { QD_SMALL_INTS = 64 };

typedef struct {
  qd_arena *arena;
  QD_LIST(qd_node) nodes;
  QD_LIST(qd_constant) constants;
  QD_LIST(const qd_table *) tables;
  qd_exprs slots;                   // the hash table
  qd_expr small[2 * QD_SMALL_INTS]; // the whole numbers around zero, once made
  qd_exprs rates;                   // each node's time derivative, once known
  qd_exprs pending;                 // the nodes whose time derivative is being worked out
  qd_exprs visits;                  // when each node was last walked
  qd_exprs found;                   // by the latest walk
  qd_exprs places;                  // each node's position in the latest walk
  uint32_t last_visit;              //
} qd_graph;

// In an arena of its own.
qd_graph *qd_graph_create(qd_arena *parent);

typedef struct {
  int nodes, constants, tables;
} qd_graph_mark;

static inline qd_graph_mark qd_graph_now(const qd_graph *g) {
  return (qd_graph_mark){g->nodes.count, g->constants.count, g->tables.count};
}
// Forgets all that has been added since the mark.
void qd_graph_rewind(qd_graph *g, qd_graph_mark mark);

// Extends a list with zeros until it has an entry for every node.
void qd_graph_cover(qd_graph *g, qd_exprs *list);

// By value, since adding a node may move the others.
static inline qd_node qd_node_of(const qd_graph *g, qd_expr e) { return g->nodes.at[e]; }
static inline bool qd_has(const qd_graph *g, qd_expr e, qd_uses uses) { return g->nodes.at[e].uses & uses; }
// Whether a node chooses between cases by the parameters alone, as `max(0, k)` and `mode == 1` do.
static inline bool qd_is_fixed_choice(qd_node node) {
  return node.op >= QD_OP_ABS && node.op <= QD_OP_EQUAL && node.uses == QD_BIT(QD_PARAM);
}
int qd_op_arity(qd_op op);
const char *qd_op_name(qd_op op);

qd_expr qd_ratio(qd_graph *g, int64_t numerator, int64_t denominator);
qd_expr qd_int(qd_graph *g, int64_t value);
qd_expr qd_real(qd_graph *g, double value); // exact if it is a small whole number
qd_expr qd_pi(qd_graph *g);
qd_expr qd_var(qd_graph *g, qd_kind kind, int index);
// The constant that a node is, or NULL. The pointer lasts until the next node is made.
static inline const qd_constant *qd_constant_of(const qd_graph *g, qd_expr e) {
  return g->nodes.at[e].op == QD_OP_CONST ? &g->constants.at[g->nodes.at[e].index] : NULL;
}

// Any operator but a leaf or a table; unused arguments are QD_NONE. Fractions are folded exactly, and
// identities such as x*1, x*0, x - x and sqrt(x^2 + y^2) -> NORM are applied; sin(1) and pi stay as they are.
qd_expr qd_apply(qd_graph *g, qd_op op, qd_expr a, qd_expr b, qd_expr c);
// The node just as it is given, for the constructors.
qd_expr qd_intern(qd_graph *g, qd_node node);
// `node` with other arguments.
qd_expr qd_rebuild(qd_graph *g, qd_node node, const qd_expr arg[3]);

int qd_graph_add_table(qd_graph *g, const qd_table *table);
qd_expr qd_lookup(qd_graph *g, int table, int order, qd_expr x, qd_expr piece);

static inline qd_expr qd_unary(qd_graph *g, qd_op op, qd_expr a) {
  return qd_apply(g, op, a, QD_NONE, QD_NONE);
}
static inline qd_expr qd_binary(qd_graph *g, qd_op op, qd_expr a, qd_expr b) {
  return qd_apply(g, op, a, b, QD_NONE);
}
static inline qd_expr qd_neg(qd_graph *g, qd_expr a) { return qd_unary(g, QD_OP_NEG, a); }
static inline qd_expr qd_abs(qd_graph *g, qd_expr a) { return qd_unary(g, QD_OP_ABS, a); }
static inline qd_expr qd_add(qd_graph *g, qd_expr a, qd_expr b) { return qd_binary(g, QD_OP_ADD, a, b); }
static inline qd_expr qd_sub(qd_graph *g, qd_expr a, qd_expr b) { return qd_binary(g, QD_OP_SUB, a, b); }
static inline qd_expr qd_mul(qd_graph *g, qd_expr a, qd_expr b) { return qd_binary(g, QD_OP_MUL, a, b); }
static inline qd_expr qd_div(qd_graph *g, qd_expr a, qd_expr b) { return qd_binary(g, QD_OP_DIV, a, b); }
static inline qd_expr qd_pow(qd_graph *g, qd_expr a, qd_expr b) { return qd_binary(g, QD_OP_POW, a, b); }
static inline qd_expr qd_select(qd_graph *g, qd_expr condition, qd_expr a, qd_expr b) {
  return qd_apply(g, QD_OP_SELECT, condition, a, b);
}

qd_expr qd_dot(qd_graph *g, int n, const qd_expr *a, const qd_expr *b);
// |v|^power, which is 0 at v = 0 for any power but 0; unit(v) is v times the power -1.
qd_expr qd_norm(qd_graph *g, int n, const qd_expr *v, qd_expr power);
