// A program that knows only the installed header. It prints x at t = 1, 2, ... 5.
#include <qdot.h>
#include <stdio.h>

int main(int argc, char **argv) {
  const char *expression = "x";
  const qdot_request request = {.expressions = &expression, .n_expressions = 1};
  const qdot_sim_options options = qdot_sim_defaults();
  qdot_model *model = NULL;
  qdot_program *program = NULL;
  qdot_sim *sim = NULL;
  bool failed = argc != 2 || qdot_model_load(argv[1], NULL, 0, &model, NULL) ||
                qdot_program_create(model, &request, &program, NULL) ||
                qdot_sim_create(program, &options, &sim, NULL) || qdot_sim_start(sim, NULL);
  for (int t = 1; t <= 5 && !failed; t++) {
    double x = 0;
    failed = qdot_sim_advance(sim, t, NULL) || qdot_sim_read(sim, &x, NULL);
    printf("%.17g\n", x);
  }
  qdot_sim_free(sim);
  qdot_program_free(program);
  qdot_model_free(model);
  return failed;
}
