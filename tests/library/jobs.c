#include "library/jobs.h"

#include "qdot.h"

#include <stdlib.h>
#include <string.h>

static const char *const just_x[] = {"x"};

static double last_value(const qdot_rows *rows, int column) {
  return rows->values[(rows->count - 1) * rows->n_columns + column];
}

static qdot_status final_x(const qdot_model *model, double *result, qdot_messages *messages) {
  qdot_run *run = NULL;
  qdot_rows rows = {0};
  qdot_status status = qdot_run_create(model, &(qdot_run_options){.every = 1}, &run, messages);
  if (status == QDOT_OK) status = qdot_run_collect(run, &rows, messages);
  if (status == QDOT_OK && !qdot_run_json(run)) status = QDOT_NO_MEMORY;
  if (status == QDOT_OK) *result = last_value(&rows, 1);
  qdot_rows_free(&rows);
  qdot_run_free(run);
  return status;
}

static qdot_status last_of_sweep(const qdot_model *model, double *result, qdot_messages *messages) {
  const qdot_variation k = {.name = "k", .kind = QDOT_VARY_GRID, .a = 1, .b = 4, .count = 6};
  const qdot_sweep_options options = {
      .expressions = just_x, .n_expressions = 1, .variations = &k, .n_variations = 1, .t = 1};
  qdot_sweep *sweep = NULL;
  qdot_rows rows = {0};
  qdot_status status = qdot_sweep_create(model, &options, &sweep, messages);
  if (status == QDOT_OK) status = qdot_sweep_collect(sweep, 1, (qdot_progress){0}, &rows, messages);
  if (status == QDOT_OK) *result = last_value(&rows, 1);
  qdot_rows_free(&rows);
  qdot_sweep_free(sweep);
  return status;
}

static qdot_status lowest_omega(const qdot_model *model, double *result, qdot_messages *messages) {
  qdot_modes *modes = NULL;
  qdot_status status = qdot_modes_find(model, &(qdot_linearization){0}, &modes, messages);
  if (status != QDOT_OK) return status;
  *result = modes->at[0].omega;
  char *json = qdot_modes_json(modes);
  status = json ? QDOT_OK : QDOT_NO_MEMORY;
  free(json);
  qdot_modes_free(modes);
  return status;
}

static qdot_status linear_stiffness(const qdot_model *model, double *result, qdot_messages *messages) {
  qdot_state_space *system = NULL;
  qdot_linearize_options options = {.size = sizeof options, .inputs = (const char *[]){"x"}, .n_inputs = 1};
  qdot_status status = qdot_linearize(model, &options, &system, messages);
  if (status != QDOT_OK) return status;
  *result = -system->a[2];
  char *json = qdot_state_space_json(system), *script = qdot_state_space_script(system);
  status = json && script ? QDOT_OK : QDOT_NO_MEMORY;
  free(json);
  free(script);
  qdot_state_space_free(system);
  return status;
}

static qdot_status exports_switches(const qdot_model *model, double *result, qdot_messages *messages) {
  char *code = NULL;
  qdot_status status = qdot_export(model, &(qdot_export_options){0}, &code, messages);
  if (status == QDOT_OK) *result = strstr(code, "switching_functions") != NULL;
  free(code);
  return status;
}

// The file holds x = cos(2.1 t).
static qdot_status fitted_stiffness(const qdot_model *model, double *result, qdot_messages *messages) {
  qdot_fit_options options = qdot_fit_defaults();
  options.data = "tests/library/swing.csv";
  options.free = (const char *[]){"k"};
  options.matches = (const char *[]){"x=x"};
  options.n_free = options.n_matches = 1;
  qdot_fit *fit = NULL;
  qdot_status status = qdot_fit_run(model, &options, &fit, messages);
  if (status == QDOT_OK) *result = fit->parameters[0].value;
  qdot_fit_free(fit);
  return status;
}

// x = cos(sqrt(k) t) is zero at t = 1 for k = (pi/2)^2.
static qdot_status solved_stiffness(const qdot_model *model, double *result, qdot_messages *messages) {
  const qdot_solve_options options = {
      sizeof options, {.t = 1}, (const char *[]){"k=1:5"}, 1, (const char *[]){"x == 0"}, .n_conditions = 1};
  qdot_solution *solution = NULL;
  qdot_status status = qdot_solve(model, &options, &solution, messages);
  if (status == QDOT_OK) *result = solution->found[0].value;
  qdot_solution_free(solution);
  return status;
}

static qdot_status last_of_branch(const qdot_model *model, double *result, qdot_messages *messages) {
  const qdot_periodic_options options = {
      sizeof options, (const char *[]){"highest(x)"}, 1, "2*pi", .follow = "k=4:5", .tolerance = 1e-9};
  qdot_periodic *periodic = NULL;
  qdot_status status = qdot_periodic_find(model, &options, &periodic, messages);
  if (status == QDOT_OK) *result = periodic->points[periodic->n_points - 1]->values[0];
  qdot_periodic_free(periodic);
  return status;
}

static qdot_status derives_the_force(const qdot_model *model, double *result, qdot_messages *messages) {
  qdot_derivation *derivation = NULL;
  qdot_status status = qdot_derive(model, &(qdot_derive_options){.steps = true}, &derivation, messages);
  if (status != QDOT_OK) return status;
  *result = strcmp(derivation->forces.at[0].formula.model, "-k*x") == 0;
  char *json = qdot_derivation_write(derivation, QDOT_DERIVE_JSON);
  status = json ? QDOT_OK : QDOT_NO_MEMORY;
  free(json);
  qdot_derivation_free(derivation);
  return status;
}

static qdot_status reports_a_whole_page(const qdot_model *model, double *result, qdot_messages *messages) {
  qdot_document page = {0};
  qdot_status status = qdot_report(model, &(qdot_plot_options){.duration = 1}, &page, messages);
  if (status == QDOT_OK) *result = strstr(page.bytes, "</html>") != NULL;
  qdot_document_free(&page);
  return status;
}

#define SPRING "param k = 4\ncoord x = 1\nkinetic x'^2/2\npotential k*x^2/2\n"
#define COULOMB SPRING "dissipation 0.6*abs(x')\nsimulate 6"
#define BALL \
  "coord x = 1\nkinetic x'^2/2\npotential 10*x\ncontact: gap = x - 0.5, restitution = 0.5\nsimulate 2"
#define LEVER SPRING "coord y\nkinetic 3*y'^2/2\nconstraint: y = x\nsimulate 2"
#define STIFF SPRING "dissipation 40000*x'^2/2\nsimulate 10"

const job jobs[] = {
    {"friction", COULOMB, final_x, -0.1},              // each half swing loses 0.3
    {"contact", BALL, final_x, 0.5},                   //
    {"constraint", LEVER, final_x, -0.416146836547},   // cos(t)
    {"stiff", STIFF, final_x, 0.999000502328},         // (1 + k/c^2) exp(-(k/c + k^2/c^3) t)
    {"sweep", SPRING, last_of_sweep, -0.416146836547}, // cos(2)
    {"modes", SPRING, lowest_omega, 2},
    {"linearize", SPRING, linear_stiffness, 4},
    {"fit", SPRING, fitted_stiffness, 2.1 * 2.1},
    {"solve", SPRING, solved_stiffness, 2.467401100272}, // (pi/2)^2
    {"periodic", SPRING "dissipation 3*x'^2/2\nforce: on = x, value = cos(t)", last_of_branch,
     0.2}, // 1/|4 + 3i|
    {"derive", SPRING, derives_the_force, 1},
    {"report", COULOMB, reports_a_whole_page, 1},
    {"export", COULOMB, exports_switches, 1},
};
const int n_jobs = sizeof jobs / sizeof jobs[0];

qdot_status load_job(const job *task, qdot_model **model, qdot_messages *messages) {
  return qdot_model_parse(task->name, task->model, strlen(task->model), NULL, 0, model, messages);
}
