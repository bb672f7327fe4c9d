// A loaded model: all that it takes to build it again.
#pragma once

#include "language/model/model.h"
#include "language/syntax/tree.h"

typedef struct {
  qd_source source;
  const qd_pair *pair;
  bool is_checked; // it is a study's own, or has given its warnings in the model that this one is a copy of
} qd_setting;

typedef QD_LIST(const char *) qd_strings;

struct qdot_model {
  qd_arena *arena;
  qd_source source;
  qd_tree tree;
  int n_settings;
  qd_setting *settings;
  qd_map last_setting;          // name -> qd_setting
  QD_LIST(qd_table_swap) swaps; // the last of a name counts
  qd_map tables;                // name -> qd_loaded_table
  qd_strings files;             // included, and of the tables
  qd_strings outputs;
  qd_map inputs; // name -> qdot_input
  qdot_model_info info;
  // The first build, until a study takes it over. It is just what building again would give.
  _Atomic(struct qd_builder *) *first_build;
  const bool *is_sampled;    // [n_inputs]: the layout was decided with a look at its value
  _Atomic(uint64_t) *layout; // its hash, or 0 until that is needed
  qdot_timing timing;
  qdot_solver_options solver;
  qdot_balance_options balance;
};

// The first build, which looks at every statement, and fills in the tables, files, outputs and description.
// False after errors.
bool qd_model_check(qdot_model *loading, qd_problems *problems);
// A build whose samples see other values. NULL after errors, which are not reported.
qd_model *qd_model_build_sampling(qd_arena *arena, const qdot_model *loaded, qd_changes changes);
void qd_model_describe(qdot_model *loaded, const qd_model *model);
// Evaluates an expression in numbers and a model's params. `loaded` and `like` may be NULL. False after
// errors.
bool qd_constant_evaluate(qd_arena *arena, const qdot_model *loaded, const qd_syntax *expression,
                          const qd_dim *like, double *result, qd_problems *problems);

bool qd_declares_table(const qd_tree *tree, const char *name);
void qd_report_no_input(qd_problems *problems, qd_span span, const char *name, qd_strings inputs);
void qd_report_internal(qd_problems *problems, qd_span span, const char *name);
// A copy that lives as long as the model.
const char *qd_model_keep(qdot_model *loading, const char *text);
// A source with its own copy of the text.
qd_source qd_source_copy(qd_arena *arena, const char *name, const char *text);
