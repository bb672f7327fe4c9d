// Checks a model as far as its values and masses allow, without running it.
#include "compiler/mechanics/loads.h"
#include "core/base/random.h"
#include "core/base/text.h"
#include "runtime/start/start.h"
#include "studies/run/session.h"

typedef struct {
  qdot_checked checked;
  qd_arena *arena;
  const qdot_model *loaded;
  qdot_messages *messages;
} checker;

static const char *label_of(qd_arena *arena, const qd_model *model, int part) {
  return qd_format(arena, "%s", model->parts.at[part].label);
}

static void list_loads(checker *c, const qd_equations *equations) {
  const qd_model *model = equations->model;
  qdot_load *loads = QD_NEW(c->arena, qdot_load, model->frictions.count);
  for (int k = 0; k < model->frictions.count; k++) {
    if (!model->frictions.at[k].load_worked_out) continue;
    qd_ints parts = qd_load_sources(equations, c->arena, k);
    const char **sources = QD_NEW(c->arena, const char *, parts.count);
    for (int i = 0; i < parts.count; i++) sources[i] = label_of(c->arena, model, parts.at[i]);
    loads[c->checked.n_loads++] =
        (qdot_load){label_of(c->arena, model, model->frictions.at[k].part), parts.count, sources};
  }
  c->checked.loads = loads;
}

// Gives generic values to the parameters that have none. Returns whether there are any.
static bool invent_values(qd_start *start, const qd_model *model, uint64_t seed) {
  bool any = false;
  for (int i = 0; i < model->params.count; i++) {
    if (model->params.at[i].value != QD_NONE) continue;
    qd_start_set(start, i, qd_random(&seed, 0.5, 1));
    any = true;
  }
  return any;
}

// Invented values may not fit the start values, which then all count as guesses, nor one another.
static qdot_status count_independent(checker *c, qd_arena *scratch, qd_equations *equations, int *count) {
  enum { INVENTIONS = 8 };
  const qd_model *model = equations->model;
  qd_start *start = qd_start_create(scratch, qd_start_compile(scratch, equations));
  double *params = QD_NEW(scratch, double, qd_model_n_inputs(model)), *y = params + model->params.count;
  for (int attempt = 0; attempt < INVENTIONS; attempt++) {
    bool invented = invent_values(start, model, (uint64_t)attempt);
    if (invented) qd_start_loosen(start);
    qd_start_params(start, params);
    qdot_status status = qd_start_assemble(start, params, y, invented ? NULL : c->messages);
    if (status == QDOT_OK) break;
    if (!invented) return status;
  }
  *count = qd_start_count_constraints(start, y);
  return QDOT_OK;
}

static void free_messages(void *messages) { qdot_messages_free(messages); }

static bool has_kinetic_energy(const qd_model *model) {
  for (int i = 0; i < model->terms.count; i++) {
    const qd_term *term = &model->terms.at[i];
    if (term->kind != QD_TERM_DISSIPATION && qd_has(model->graph, term->value, QD_BIT(QD_VELOCITY)))
      return true;
  }
  return false;
}

// Passes on what a run has against the start, such as an overlap. That there can be no run, for want of a
// value or a mass, is no fault.
static qdot_status try_start(const checker *c, qd_arena *scratch) {
  qdot_messages *found = qdot_messages_create();
  if (!found) qd_arena_escape(scratch, QDOT_NO_MEMORY);
  qd_arena_defer(scratch, free_messages, found);
  qd_session session;
  qdot_status status = qd_session_open(scratch, c->loaded, &(qdot_request){.interpret = true},
                                       (qdot_sim_options){0}, &session, NULL);
  if (status == QDOT_NO_MEMORY) qd_arena_escape(scratch, status);
  if (status != QDOT_OK) return QDOT_OK;
  status = qdot_sim_start(session.sim, found);
  if (status == QDOT_NO_SOLUTION) return QDOT_OK;
  for (int i = 0; i < qdot_messages_count(found); i++)
    qd_message_copy(c->messages, qdot_messages_at(found, i));
  return status;
}

static qdot_status check(checker *c) {
  qd_arena *scratch = qd_arena_child(c->arena);
  qd_model *model = qd_model_build_at_rest(scratch, c->loaded, NULL, c->messages);
  qd_equations *equations = model ? qd_equations_form(model, c->messages) : NULL;
  if (!equations) return QDOT_BAD_MODEL;
  int independent = 0;
  qdot_status status = count_independent(c, scratch, equations, &independent);
  for (int i = 0; i < model->rows.count; i++)
    c->checked.n_constraints += model->rows.at[i].kind == QD_ROW_CONSTRAINT;
  c->checked.dof = model->coords.count - independent;
  c->checked.n_redundant = c->checked.n_constraints - independent;
  list_loads(c, equations);
  if (status == QDOT_OK && has_kinetic_energy(model)) status = try_start(c, scratch);
  qd_arena_free(scratch);
  return status;
}

static qdot_status create(void *context) {
  checker **c = context, *kept = QD_NEW((*c)->arena, checker, 1);
  *kept = **c;
  *c = kept;
  return check(kept);
}

qdot_status qdot_check(const qdot_model *model, qdot_checked **checked, qdot_messages *messages) {
  checker request = {.loaded = model, .messages = messages}, *c = &request;
  qdot_status status = qd_arena_construct(&request.arena, messages, create, (void *)&c);
  *checked = status == QDOT_OK ? &c->checked : NULL;
  return status;
}

void qdot_checked_free(qdot_checked *checked) {
  if (checked) qd_arena_free(((checker *)checked)->arena);
}
