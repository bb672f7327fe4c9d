// A model's layout is what its build has decided from the start values: which shapes touch and from which
// side, how a cord passes its pulleys, and the order of a spring's ends on a line; and the cases that its
// params choose, by which the compiler goes. Other values keep it if a build that samples them gives the same
// primitives.
#include "core/base/random.h"
#include "core/expr/walk.h"
#include "language/model/builder.h"

#include <stdatomic.h>
#include <string.h>

// The gap of a cord holds the start's headings as numbers, so its senses stand for it where only decisions
// count.
static qd_exprs primitives_of(const qd_model *model, qd_arena *arena, bool decisions_only) {
  qd_exprs all = {0};
  bool *is_left_out = QD_NEW(arena, bool, model->parts.count);
  for (int i = 0; i < model->strands.count && decisions_only; i++) {
    is_left_out[model->strands.at[i].part] = true;
    QD_PUSH(arena, all, qd_int(model->graph, model->strands.at[i].sense));
  }
  for (int i = 0; i < model->cases.count; i++) QD_PUSH(arena, all, model->cases.at[i]);
  for (int i = 0; i < model->parts.count; i++) QD_PUSH(arena, all, model->parts.at[i].stretch);
  for (int i = 0; i < model->terms.count; i++) QD_PUSH(arena, all, model->terms.at[i].value);
  for (int i = 0; i < model->rows.count; i++) {
    const qd_row *row = &model->rows.at[i];
    if (!is_left_out[row->part]) QD_PUSH(arena, all, row->position != QD_NONE ? row->position : row->rate);
  }
  return all;
}

// It does not depend on the order in which the nodes were made.
static uint64_t hash_of(qd_graph *g, qd_arena *arena, qd_exprs roots) {
  qd_path path = qd_trace(g, arena, roots.at, roots.count, QD_EVERYTHING);
  uint64_t *hashes = QD_NEW(arena, uint64_t, path.count + 1) + 1; // so that position -1 can be read
  for (int i = 0; i < path.count; i++) {
    qd_node node = qd_node_of(g, path.nodes[i]);
    uint64_t hash = (uint64_t)node.index << 8U | node.kind;
    if (node.op == QD_OP_CONST) memcpy(&hash, &qd_constant_of(g, path.nodes[i])->value, sizeof hash);
    hash = qd_mix(qd_mix(hash) + node.op + 1);
    bool commutes = node.op == QD_OP_ADD || node.op == QD_OP_MUL;
    for (int k = 0; k < 3; k++) hash += qd_mix(hashes[path.args[i][k]] + (commutes ? 0 : k));
    hashes[i] = qd_mix(hash);
  }
  uint64_t hash = 0;
  for (int i = 0; i < roots.count; i++) hash = qd_mix(hash + hashes[path.roots[i]] + 1);
  return hash;
}

typedef struct {
  qd_arena *arena;
  const qdot_model *loaded;
  qd_changes changes;
  bool decisions_only;
  uint64_t hash;
} trial;

static qdot_status try_layout(void *context) {
  trial *t = context;
  const qd_model *model = qd_model_build_sampling(t->arena, t->loaded, t->changes);
  if (!model) return QDOT_OK;
  t->hash = hash_of(model->graph, t->arena, primitives_of(model, t->arena, t->decisions_only));
  for (int i = 0; i < model->contacts.count; i++) {
    const qd_contact *own = &model->contacts.at[i];
    if (own->is_deferred) t->hash = qd_mix(qd_mix(t->hash + own->sides[0]) + own->sides[1]);
  }
  return QDOT_OK;
}

// 0 if the model cannot be built.
static uint64_t layout_of(const qdot_model *loaded, qd_changes changes, bool decisions_only) {
  trial t = {.loaded = loaded, .changes = changes, .decisions_only = decisions_only};
  qd_arena_borrow(&t.arena, NULL, try_layout, &t);
  return t.hash;
}

bool qd_model_keeps_layout(const qdot_model *loaded, qd_changes changes) {
  bool matters = false;
  for (int i = 0; i < changes.count; i++) {
    int input = changes.inputs[i];
    matters |=
        input >= 0 && loaded->is_sampled[input] && changes.values[i] != loaded->info.inputs[input].value;
  }
  if (!matters) return true;
  if (!atomic_load(loaded->layout)) atomic_store(loaded->layout, layout_of(loaded, (qd_changes){0}, false));
  uint64_t own = atomic_load(loaded->layout);
  return own && layout_of(loaded, changes, false) == own;
}

// A study may add params to its build, so inputs are counted as the loaded model has them.
static bool is_sampled_guess(const qd_model *model, int coordinate) {
  const qdot_model *loaded = model->loaded;
  return model->coords.at[coordinate].position.guess &&
         loaded->is_sampled[loaded->info.n_parameters + coordinate];
}

bool qd_layout_rests_on_guesses(const qd_model *model) {
  for (int j = 0; j < model->coords.count; j++)
    if (is_sampled_guess(model, j)) return true;
  return false;
}

bool qd_layout_holds_at(const qd_model *model, const double *coordinates) {
  const qdot_model *loaded = model->loaded;
  int *inputs = QD_NEW(model->arena, int, model->coords.count);
  for (int j = 0; j < model->coords.count; j++)
    inputs[j] = is_sampled_guess(model, j) ? loaded->info.n_parameters + j : -1;
  return layout_of(loaded, (qd_changes){model->coords.count, inputs, coordinates}, true) ==
         layout_of(loaded, (qd_changes){0}, true);
}
