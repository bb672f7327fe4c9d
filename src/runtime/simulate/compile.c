#include "runtime/simulate/compile.h"

#include "compiler/dynamics/variational.h"
#include "runtime/start/start.h"

qdot_program *qd_program_compile(qd_equations *equations, bool interpret, qdot_messages *messages) {
  qdot_program *program = qd_dynamics_compile(equations, interpret, messages);
  if (program) program->start = qd_start_compile(equations->model->arena, equations);
  if (program && equations->model->modal.count > 0) qd_variational_compile(program, equations, NULL);
  return program;
}

typedef struct {
  qd_arena *arena;
  const qdot_model *model;
  const qdot_request *request;
  qdot_messages *messages;
  qdot_program *program;
} creation;

static qdot_status create(void *context) {
  creation *c = context;
  qd_model *model = qd_model_build_for_run(c->arena, c->model, c->request, c->messages);
  qd_equations *equations = model ? qd_equations_form_for_run(model, c->messages) : NULL;
  if (equations) c->program = qd_program_compile(equations, c->request && c->request->interpret, c->messages);
  if (!c->program) return QDOT_BAD_MODEL;
  c->program->own_arena = c->arena;
  return QDOT_OK;
}

qdot_status qdot_program_create(const qdot_model *model, const qdot_request *request, qdot_program **program,
                                qdot_messages *messages) {
  creation c = {NULL, model, request, messages, NULL};
  qdot_status status = qd_arena_construct(&c.arena, messages, create, &c);
  *program = status == QDOT_OK ? c.program : NULL;
  return status;
}

void qdot_program_free(qdot_program *program) {
  if (program) qd_arena_free(program->own_arena);
}

int qdot_program_columns(const qdot_program *program, const qdot_column **columns) {
  if (columns) *columns = program->columns;
  return program->model->columns.count;
}

bool qdot_program_is_native(const qdot_program *program) {
  return qd_kernel_is_native(program->kernels[program->replays ? QD_K_RATE : QD_K_CONTINUOUS]);
}
