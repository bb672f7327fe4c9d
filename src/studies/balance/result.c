// What the results of all studies have in common: their memory, names, units and notes.
#include "studies/balance/study.h"

// A result follows this header, so that its address leads to its arena.
typedef struct {
  _Alignas(max_align_t) qd_arena *arena;
} header;

void *qd_result_create(qd_study *s, size_t size) {
  header *owner = qd_alloc(s->arena, 1, sizeof(header) + size);
  owner->arena = s->arena;
  return owner + 1;
}

void qd_result_free(void *result) {
  if (result) qd_arena_free(((header *)result - 1)->arena);
}

typedef struct {
  qd_study *study;
  qd_arena *arena;
  qd_study_task solve;
  const void *question;
  void *result;
} job;

static qdot_status do_job(void *context) {
  job *j = context;
  qdot_status status = qd_study_open(j->study, j->arena);
  return status == QDOT_OK ? j->solve(j->study, j->question, &j->result) : status;
}

qdot_status qd_study_run(qd_study *s, qd_study_task solve, const void *question, void **result) {
  job j = {.study = s, .solve = solve, .question = question};
  qdot_status status = qd_arena_construct(&j.arena, s->messages, do_job, &j);
  *result = status == QDOT_OK ? j.result : NULL;
  return status;
}

const char *qd_keep(const qd_study *s, const char *text) { return qd_copy(s->arena, text, strlen(text)); }

qdot_variables qd_variables_of(const qd_study *s, qd_kind kind) {
  int count = kind == QD_STATE ? qd_model_n_written_states(s->model) : s->slots.count[kind];
  const char **names = QD_NEW(s->arena, const char *, count), **units = QD_NEW(s->arena, const char *, count);
  for (int i = 0; i < count; i++) {
    const qd_input *input =
        kind == QD_COORD ? &s->model->coords.at[i].position : &s->model->states.at[i].start;
    names[i] = qd_keep(s, input->name);
    units[i] = qd_keep(s, input->unit);
  }
  return (qdot_variables){count, names, units};
}

void qd_note(qd_study *s, const char *sentence) {
  for (int k = 0; k < s->notes.count; k++)
    if (strcmp(s->notes.at[k], sentence) == 0) return;
  QD_PUSH(s->work, s->notes, sentence);
}

void qd_caveat(qd_study *s, qd_span span, const char *sentence) {
  qd_warning(s->messages, span, "%s", sentence);
  qd_note(s, sentence);
}

qdot_notes qd_notes_of(const qd_study *s) { return (qdot_notes){s->notes.count, s->notes.at}; }

const char *qd_join_names(qd_arena *arena, const char *const *names, int count) {
  enum { MOST = 8 };
  int shown = count > MOST ? MOST - 1 : count;
  qd_text text = {.arena = arena};
  for (int i = 0; i < shown; i++) {
    if (i > 0) qd_text_put(&text, i == count - 1 ? " and " : ", ");
    qd_text_put(&text, names[i]);
  }
  if (shown < count) qd_text_printf(&text, " and %d more", count - shown);
  return qd_text_string(&text);
}
