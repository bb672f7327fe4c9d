// Pieces of the results' JSON. A number that is infinite or missing is null.
#pragma once

#include "core/base/json.h"
#include "qdot.h"

json_t *qd_json_numbers(int count, const double *values);
json_t *qd_json_strings(int count, const char *const *texts);
json_t *qd_json_matrix(int n_rows, int n, const double *entries); // a list of rows
json_t *qd_json_named(const qdot_variables *variables, const double *values);
// Adds `notes`, and returns the text, as qd_json_text does.
char *qd_json_with_notes(json_t *document, const qdot_notes *notes);
