// Holding each kink on one smooth piece, so that the integrator keeps its order up to the switch.
#include "compiler/dynamics/system.h"

#include "core/expr/derivative.h"

#include <string.h>

typedef struct {
  qd_system *system;
  qd_graph *g;
  qd_arena *scratch;
  bool may_add;
  qd_path path;
  int at;           // the node being lowered
  int *slot_of;     // [path] the first slot that contains each node
  qd_expr *image;   // [path]
  bool *is_fragile; // [path] it contains a function that is undefined past some edge
  bool *moves;      // [path] it can change between two instants
  const qd_slot *slots;
  qd_exprs latest; // by argument: its latest switch, counted from 1
  qd_ints earlier; // by switch: the one before it with the same argument
} lowering;

static int find_switch(lowering *l, qd_switch wanted) {
  qdot_program *program = l->system->program;
  qd_graph_cover(l->g, &l->latest);
  for (int i = (int)l->latest.at[wanted.argument] - 1; i >= 0; i = l->earlier.at[i])
    if (program->switches.at[i].kind == wanted.kind && program->switches.at[i].table == wanted.table)
      return i;
  if (!l->may_add) return -1;
  wanted.group = -1;
  wanted.label = l->slots[l->slot_of[l->at]].label;
  wanted.span = l->slots[l->slot_of[l->at]].span;
  QD_PUSH(l->scratch, l->earlier, (int)l->latest.at[wanted.argument] - 1);
  QD_PUSH(l->system->arena, program->switches, wanted);
  l->latest.at[wanted.argument] = program->switches.count;
  return program->switches.count - 1;
}

static qd_expr piece_of(const lowering *l, int index, bool touching) {
  return qd_var(l->g, QD_MODE, l->system->program->modes.pieces + 2 * index + touching);
}

typedef struct {
  qd_expr sign, touching; // QD_NONE if there is no switch
} side;

// The sign of a - b, which shares its switch with that of b - a.
static side side_of(lowering *l, qd_expr a, qd_expr b) {
  bool flipped = a < b;
  qd_expr difference = flipped ? qd_sub(l->g, b, a) : qd_sub(l->g, a, b);
  if (qd_node_of(l->g, difference).op == QD_OP_NEG) {
    difference = qd_neg(l->g, difference);
    flipped = !flipped;
  }
  int index = find_switch(l, (qd_switch){.kind = QD_SWITCH_SIGN, .argument = difference});
  if (index < 0) return (side){QD_NONE, QD_NONE};
  qd_expr sign = piece_of(l, index, false);
  return (side){flipped ? qd_neg(l->g, sign) : sign, piece_of(l, index, true)};
}

static qd_expr lower_sided(lowering *l, qd_op op, qd_expr a, qd_expr b) {
  qd_graph *g = l->g;
  side s = side_of(l, a, b == QD_NONE ? QD_ZERO : b);
  if (s.sign == QD_NONE) return QD_NONE;
  qd_expr is_below = qd_binary(g, QD_OP_LESS, s.sign, QD_ZERO);
  qd_expr is_zero = qd_binary(g, QD_OP_EQUAL, s.sign, QD_ZERO); // within rounding or drift, of either sign
  switch (op) {
  case QD_OP_ABS: return qd_select(g, is_zero, qd_abs(g, a), qd_mul(g, s.sign, a));
  case QD_OP_SIGN: return s.sign;
  case QD_OP_MIN: return qd_select(g, is_below, a, b);
  case QD_OP_MAX: return qd_select(g, qd_binary(g, QD_OP_LESS, QD_ZERO, s.sign), a, b);
  case QD_OP_LESS: return is_below;
  default: return qd_binary(g, QD_OP_OR, qd_binary(g, op, s.sign, QD_ZERO), s.touching);
  }
}

static qd_expr lower_kink(lowering *l, qd_node node, const qd_expr arg[3]) {
  if (node.op != QD_OP_FLOOR && node.op != QD_OP_TABLE) return lower_sided(l, node.op, arg[0], arg[1]);
  bool is_table = node.op == QD_OP_TABLE;
  int index = find_switch(l, (qd_switch){.kind = is_table ? QD_SWITCH_TABLE : QD_SWITCH_FLOOR,
                                         .argument = arg[0],
                                         .table = is_table ? l->g->tables.at[node.index] : NULL});
  if (index < 0) return QD_NONE;
  qd_expr piece = piece_of(l, index, false);
  return is_table ? qd_lookup(l->g, (int)node.index, node.kind, arg[0], piece) : piece;
}

static bool is_kink(qd_op op) { return (op >= QD_OP_ABS && op <= QD_OP_EQUAL) || op == QD_OP_TABLE; }

static qd_expr is_defined(qd_graph *g, qd_expr e) { return qd_binary(g, QD_OP_EQUAL, e, e); }

// A step runs a little past a switch, where the branch that is held may be undefined, as in
// if(x > 0, x^1.5, 0). The other branch then stands in for it.
static qd_expr lower_guarded(const lowering *l, qd_expr true_condition, const qd_expr arg[3]) {
  qd_graph *g = l->g;
  qd_expr branch[3] = {QD_NONE, arg[1], arg[2]};
  for (int k = 1; k < 3; k++) {
    int at = l->path.args[l->at][k];
    if (at < 0 || !l->is_fragile[at]) continue;
    l->system->program->has_fragile_pieces = true;
    qd_expr applies = k == 1 ? true_condition : qd_unary(g, QD_OP_NOT, true_condition);
    branch[k] = qd_select(g, qd_binary(g, QD_OP_OR, applies, is_defined(g, arg[k])), arg[k], arg[3 - k]);
  }
  return qd_select(g, arg[0], branch[1], branch[2]);
}

// What changes only at an instant needs no switch, so its kinks are worked out exactly as they are written.
static bool is_continuous(const qd_system *s, qd_node variable) {
  if (variable.kind == QD_STATE) return s->model->states.at[variable.index].rate != QD_ZERO;
  return variable.uses & (QD_MOVING | QD_SOLVED_FOR | QD_BIT(QD_EXTREME));
}

static qd_expr lower_node(lowering *l) {
  qd_graph *g = l->g;
  qd_expr old = l->path.nodes[l->at], arg[3];
  qd_node node = qd_node_of(g, old);
  bool is_edge = qd_has_edge(g, node) && qd_has(g, node.arg[0], QD_VARYING);
  l->is_fragile[l->at] = is_edge;
  for (int k = 0; k < 3; k++) {
    int at = l->path.args[l->at][k];
    arg[k] = at < 0 ? node.arg[k] : l->image[at];
    l->is_fragile[l->at] |= at >= 0 && l->is_fragile[at];
    l->moves[l->at] |= at >= 0 && l->moves[at];
  }
  l->moves[l->at] |= node.op == QD_OP_VAR && is_continuous(l->system, node);
  qd_expr lowered = is_kink(node.op) && l->moves[l->at] ? lower_kink(l, node, arg) : QD_NONE;
  if (lowered != QD_NONE) return lowered;
  if (memcmp(arg, node.arg, sizeof arg) == 0) return old;
  if (node.op == QD_OP_SELECT) return lower_guarded(l, node.arg[0], arg);
  lowered = qd_rebuild(g, node, arg);
  l->system->program->has_fragile_pieces |= is_edge;
  return is_edge ? qd_select(g, is_defined(g, lowered), lowered, old) : lowered; // as in abs(v)^1.5
}

static void lower_slots(lowering *l, const qd_slot *slots, int count) {
  qd_expr *roots = QD_NEW(l->scratch, qd_expr, count);
  for (int i = 0; i < count; i++)
    roots[i] = qd_has(l->g, *slots[i].expr, QD_HAS_KINK) ? *slots[i].expr : QD_NONE;
  l->path = qd_trace(l->g, l->scratch, roots, count, QD_VARYING);
  l->slots = slots;
  l->image = QD_NEW(l->scratch, qd_expr, l->path.count);
  l->is_fragile = QD_NEW(l->scratch, bool, l->path.count);
  l->moves = QD_NEW(l->scratch, bool, l->path.count);
  l->slot_of = QD_NEW(l->scratch, int, l->path.count);

  for (int at = 0; at < l->path.count; at++) l->slot_of[at] = count - 1;
  for (int i = count - 1; i >= 0; i--)
    if (l->path.roots[i] >= 0) l->slot_of[l->path.roots[i]] = i;
  for (int at = l->path.count - 1; at >= 0; at--)
    for (int k = 0; k < 3; k++) {
      int arg = l->path.args[at][k];
      if (arg >= 0 && l->slot_of[at] < l->slot_of[arg]) l->slot_of[arg] = l->slot_of[at];
    }

  for (l->at = 0; l->at < l->path.count; l->at++) l->image[l->at] = lower_node(l);
  for (int i = 0; i < count; i++)
    if (l->path.roots[i] >= 0) *slots[i].expr = l->image[l->path.roots[i]];
}

void qd_switches_lower(qd_system *system, qd_slots slots, int n_guarded) {
  lowering l = {.system = system, .g = system->g, .scratch = qd_arena_child(system->arena), .may_add = true};
  lower_slots(&l, slots.at, n_guarded);
  l.may_add = false;
  lower_slots(&l, slots.at + n_guarded, slots.count - n_guarded);
  qd_arena_free(l.scratch);
}
