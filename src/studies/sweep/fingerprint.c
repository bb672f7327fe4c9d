// A hash of all that decides a sweep's rows, by which parts of it that were computed apart are known to
// match.
#include "language/model/model.h"
#include "studies/sweep/hash.h"
#include "studies/sweep/sweep.h"

static uint64_t hash_tables(uint64_t hash, const qdot_sweep *sweep) {
  qd_arena *scratch = qd_arena_child(sweep->arena);
  const qd_model *model = qd_model_build_for_run(scratch, sweep->model, NULL, NULL);
  for (int i = 0; model && i < model->graph->tables.count; i++) {
    const qd_table *table = model->graph->tables.at[i];
    hash = qd_hash_bytes(hash, table->knots, (size_t)(table->n_pieces + 1) * sizeof *table->knots);
    hash = qd_hash_bytes(hash, table->cubics, (size_t)(table->n_pieces + 2) * sizeof *table->cubics);
  }
  qd_arena_free(scratch);
  return hash;
}

static uint64_t hash_variation(uint64_t hash, const qdot_variation *v) {
  const double numbers[] = {v->kind, v->a, v->b, (double)v->count};
  hash = qd_hash_bytes(qd_hash_text(hash, v->name), numbers, sizeof numbers);
  return v->values ? qd_hash_bytes(hash, v->values, (size_t)v->count * sizeof(double)) : hash;
}

uint64_t qd_sweep_fingerprint(const qdot_sweep *sweep) {
  const qdot_model_info *model = qdot_model_describe(sweep->model);
  const char *text = qd_model_whole_text(sweep->arena, sweep->model);
  uint64_t hash = qd_hash_text(qd_hash_text(sweep->design.seed, qdot_version()), text);
  for (int i = 0; i < model->n_inputs; i++) hash = qd_hash_number(hash, model->inputs[i].value);
  for (int i = 0; i < sweep->info.n_varied; i++) hash = hash_variation(hash, &sweep->info.variations[i]);
  for (int i = 0; i < sweep->request.n_expressions; i++)
    hash = qd_hash_text(hash, sweep->request.expressions[i]);
  const double numbers[] = {sweep->kind, sweep->t, sweep->tolerance};
  hash = qd_hash_bytes(qd_hash_text(hash, sweep->request.until), numbers, sizeof numbers);
  // An option that is not given adds nothing, so that rows from before it existed can be resumed.
  qdot_timing timing = qd_model_timing(sweep->model);
  if (timing.end || timing.skip || timing.from_equilibrium)
    hash = qd_hash_number(qd_hash_text(qd_hash_text(hash, timing.end), timing.skip), timing.from_equilibrium);
  if (timing.rows_at) hash = qd_hash_text(hash, timing.rows_at);
  qdot_solver_options solver = qd_model_solver(sweep->model);
  if (solver.method != QDOT_METHOD_AUTO || solver.step > 0)
    hash = qd_hash_number(qd_hash_number(hash, solver.method), solver.step);
  if (sweep->verify) hash = qd_hash_text(hash, "verify");
  if (qd_model_balance(sweep->model).stable) hash = qd_hash_text(hash, "stable");
  return strstr(text, "table") ? hash_tables(hash, sweep) : hash;
}
