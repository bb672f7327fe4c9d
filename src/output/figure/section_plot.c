#include "output/figure/section_plot.h"

#include "compiler/mechanics/angles.h"
#include "output/figure/subject.h"
#include "runtime/simulate/compile.h"
#include "runtime/simulate/resume.h"

enum { MOST_DEFAULT_PANELS = 3, MOST_VALUES = 20000000 };

typedef QD_LIST(double) numbers;

static void free_sim(void *sim) { qdot_sim_free(sim); }

// Whether a whole turn of a coordinate leaves the equations as they are, at an arbitrary position.
static bool repeats(qd_arena *arena, const qd_equations *equations, int coordinate) {
  const qd_model *model = equations->model;
  int n = equations->n;
  double *q = QD_NEW(arena, double, 3 * n), *before = q + n, *after = before + n;
  qd_point point = {.of = {[QD_PARAM] = qd_model_param_values(model, arena), [QD_COORD] = q}};
  for (int j = 0; j < n; j++) q[j] = 1 / (M_E + j);
  qd_evaluate(model->graph, equations->residual, n, &point, before);
  q[coordinate] += 2 * M_PI;
  qd_evaluate(model->graph, equations->residual, n, &point, after);
  qd_vec_add(n, -1, before, after);
  return qd_vec_largest(n, after) <= qd_noticeable * qd_vec_largest(n, before);
}

// An angle that goes round is drawn within one turn.
static void wrap_angles(qd_arena *arena, const qd_subject *subject, const qd_equations *equations,
                        numbers *columns) {
  const qd_model *model = subject->model;
  const bool *is_angle = qd_find_angles(arena, model, equations->residual, equations->n);
  for (int c = 0; c < subject->n_trajectory && columns->count > 0; c++) {
    qd_node node = qd_node_of(model->graph, model->columns.at[c].value);
    if (node.op != QD_OP_VAR || node.kind != QD_COORD || !is_angle[node.index]) continue;
    double turn = 2 * M_PI / model->columns.at[c].factor, *angles = columns[c].at, reach = 0;
    for (int k = 0; k < columns->count; k++) reach = fmax(reach, fabs(angles[k] - angles[0]));
    if (reach < turn || !repeats(arena, equations, (int)node.index)) continue;
    for (int k = 0; k < columns->count; k++) angles[k] = remainder(angles[k], turn);
  }
}

// Adds each instant's row to the columns.
static qdot_status gather(qd_arena *arena, const qd_subject *subject, numbers *columns,
                          qdot_messages *messages) {
  qd_equations *equations = qd_equations_form(subject->model, messages);
  const qdot_program *program = equations ? qd_program_compile(equations, false, messages) : NULL;
  if (!program) return QDOT_BAD_MODEL;
  qdot_sim_options options = qdot_sim_defaults();
  if (subject->options.tolerance != 0) options.tolerance = subject->options.tolerance;
  options.duration = subject->options.duration;
  options.progress = subject->options.progress;
  qdot_sim *sim = NULL;
  QD_TRY(qdot_sim_create(program, &options, &sim, messages));
  qd_arena_defer(arena, free_sim, sim);
  sim->pauses = sim->warns_at_finish = true;
  int count = subject->model->columns.count;
  double *row = QD_NEW(arena, double, count);
  QD_TRY(qdot_sim_start(sim, messages));
  for (bool is_marked = true; columns->count < MOST_VALUES / count;) {
    QD_TRY(qd_sim_advance_to_mark(sim, options.duration, &is_marked, messages));
    if (!is_marked) wrap_angles(arena, subject, equations, columns);
    if (!is_marked) return QDOT_OK;
    QD_TRY(qdot_sim_read(sim, row, messages));
    for (int c = 0; c < count; c++) QD_PUSH(arena, columns[c], row[c]);
  }
  qd_error(messages, QD_NOWHERE, "there are too many rows to draw; write them as .csv");
  return QDOT_BAD_ARGUMENT;
}

static qdot_panel panel_of(qd_arena *arena, const qd_model *model, const numbers *columns,
                           qd_plot_pair pair) {
  const qd_column *x = &model->columns.at[pair.x], *y = &model->columns.at[pair.first_y];
  qdot_curve *curves = QD_NEW(arena, qdot_curve, pair.n_y);
  for (int i = 0; i < pair.n_y; i++)
    curves[i] = (qdot_curve){pair.n_y > 1 ? y[i].name : NULL, columns[pair.x].at,
                             columns[pair.first_y + i].at, (size_t)columns->count, true};
  return (qdot_panel){{x->name, x->unit, false}, {pair.y_name, y->unit, false}, curves, .n_curves = pair.n_y};
}

// A rotation's angular velocities are drawn against one another.
static bool is_quaternion(const qd_model *model, int column) {
  for (int i = 0; i < model->attitudes.count; i++)
    if (model->columns.at[column].value == model->attitudes.at[i].quaternion[3]) return true;
  return false;
}

qdot_status qd_plot_section(qd_arena *arena, const qdot_model *model, const qdot_plot_options *options,
                            qdot_figure_format format, qdot_document *document, qdot_messages *messages) {
  qd_subject subject;
  QD_TRY(qd_subject_build(arena, model, options, NULL, 0, &subject, messages));
  const qd_model *built = subject.model;
  numbers *columns = QD_NEW(arena, numbers, built->columns.count);
  QD_TRY(gather(arena, &subject, columns, messages));
  QD_LIST(qdot_panel) panels = {0};
  for (int p = 0; p < subject.options.n_plots; p++)
    QD_PUSH(arena, panels, panel_of(arena, built, columns, subject.pairs[p]));
  for (int c = 2;
       c < subject.n_trajectory && subject.options.n_plots == 0 && panels.count < MOST_DEFAULT_PANELS; c++)
    if (built->columns.at[c].is_velocity && !is_quaternion(built, c - 1))
      QD_PUSH(arena, panels,
              panel_of(arena, built, columns, (qd_plot_pair){c - 1, c, 1, built->columns.at[c].name}));
  return qdot_figure_render(&(qdot_figure){NULL, panels.at, panels.count}, format, document, messages);
}
