// Runs the kernels that interactions share, and those that groups of switches do.
#include "runtime/forces/numerical.h"

enum { ARGUMENTS, SIZES, SURFACES, GROUP_KERNELS };

struct qd_templates {
  qd_routine *values, *sizes;               // [templates]
  qd_routine (*of_switches)[GROUP_KERNELS]; // [switch templates]
  double *inputs, *group_values;
};

static qd_routine bind(qd_arena *arena, const qd_kernel *kernel) {
  qd_routine routine = qd_routine_create(arena, kernel, NULL);
  qd_routine_prepare(&routine);
  return routine;
}

struct qd_templates *qd_templates_create(qd_arena *arena, const qdot_program *program) {
  struct qd_templates *t = QD_NEW(arena, struct qd_templates, 1);
  int most_inputs = 0, most_switches = 0;
  t->values = QD_NEW(arena, qd_routine, program->templates.count);
  t->sizes = QD_NEW(arena, qd_routine, program->templates.count);
  for (int i = 0; i < program->templates.count; i++) {
    const qd_template *template = &program->templates.at[i];
    t->values[i] = bind(arena, template->values);
    t->sizes[i] = bind(arena, template->sizes);
    if (template->n_inputs > most_inputs) most_inputs = template->n_inputs;
  }
  t->of_switches = qd_alloc(arena, (size_t)program->switch_templates.count, sizeof *t->of_switches);
  for (int i = 0; i < program->switch_templates.count; i++) {
    const qd_switch_template *template = &program->switch_templates.at[i];
    t->of_switches[i][ARGUMENTS] = bind(arena, template->arguments);
    t->of_switches[i][SIZES] = bind(arena, template->sizes);
    t->of_switches[i][SURFACES] = bind(arena, template->surfaces);
    if (template->n_inputs > most_inputs) most_inputs = template->n_inputs;
    if (template->n_switches > most_switches) most_switches = template->n_switches;
  }
  t->inputs = QD_NEW(arena, double, most_inputs);
  t->group_values = (double *)QD_NEW(arena, qd_surface_values, most_switches);
  return t;
}

static const double *gather(qd_solver *solver, const int *places, int n_from_state, int count) {
  double *inputs = solver->templates->inputs;
  for (int i = 0; i < n_from_state; i++) inputs[i] = solver->y[places[i]];
  for (int i = n_from_state; i < count; i++) inputs[i] = solver->frame[places[i]];
  return inputs;
}

static void run_one_of(qd_solver *solver, const qd_routine *routines, int interaction, double *out) {
  const qd_interaction *own = &solver->program->interactions.at[interaction];
  const qd_template *template = &solver->program->templates.at[own->template];
  qd_routine_run(&routines[own->template],
                 gather(solver, own->inputs, template->n_from_state, template->n_inputs), out);
}

void qd_solver_run_template(qd_solver *solver, int interaction, double *out) {
  run_one_of(solver, solver->templates->values, interaction, out);
}

void qd_solver_run_sizes(qd_solver *solver, int interaction) {
  run_one_of(solver, solver->templates->sizes, interaction, (double *)&solver->sizes[interaction].terms);
}

void qd_solver_run_group(qd_solver *solver, int index, qd_kernel_id id, double *out) {
  const qdot_program *program = solver->program;
  const qd_switch_group *group = &program->switch_groups.at[index];
  const qd_switch_template *template = &program->switch_templates.at[group->template];
  int which = id == QD_K_GUARDS ? ARGUMENTS : id == QD_K_SURFACES ? SURFACES : SIZES;
  double *values = solver->templates->group_values;
  qd_routine_run(&solver->templates->of_switches[group->template][which],
                 gather(solver, group->inputs, template->n_from_state, template->n_inputs), values);
  for (int k = 0; k < template->n_switches; k++) {
    int i = group->switches[k];
    if (which != SURFACES)
      out[(which == SIZES ? program->sizes.guards : 0) + i] = values[k];
    else if (program->switches.at[i].surface >= 0)
      ((qd_surface_values *)out)[program->switches.at[i].surface] = ((const qd_surface_values *)values)[k];
  }
}

void qd_solver_read_group(qd_solver *solver, int group) {
  qd_solver_run_group(solver, group, QD_K_GUARDS, solver->outputs[QD_K_GUARDS]);
  qd_solver_run_group(solver, group, QD_K_OTHER_SIZES, solver->outputs[QD_K_OTHER_SIZES]);
}
