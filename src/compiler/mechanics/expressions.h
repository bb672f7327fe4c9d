// Changing every expression of a model at once.
#pragma once

#include "language/model/model.h"

typedef QD_LIST(qd_expr *) qd_places;

// The address of each expression that may have shifts, results or rates of states to be resolved.
qd_places qd_model_places(qd_model *model, qd_arena *arena);
void qd_places_add(qd_places *places, qd_arena *arena, qd_expr *at, int count);
qd_expr *qd_places_read(const qd_places *places, qd_arena *arena);
void qd_places_write(const qd_places *places, const qd_expr *values);
void qd_remove_shifts(qd_model *model, qd_model *snapshot); // from both; the second may be NULL

// A copy whose parts, bodies, terms, forces, rows, frictions and lets do not change with the model's.
qd_model *qd_model_snapshot(const qd_model *model);
