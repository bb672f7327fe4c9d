// A state-space form as JSON, and as a script for Octave and MATLAB.
#include "core/base/text.h"
#include "studies/balance/json.h"

#include <string.h>

static json_t *by_signal(json_t *x, json_t *u, json_t *y) {
  return json_pack("{so so so}", "x", x, "u", u, "y", y);
}

char *qdot_state_space_json(const qdot_state_space *s) {
  int n = s->x.count, m = s->u.count, p = s->y.count;
  json_t *document =
      json_pack("{so so so so}", "A", qd_json_matrix(n, n, s->a), "B", qd_json_matrix(n, m, s->b), "C",
                qd_json_matrix(p, n, s->c), "D", qd_json_matrix(p, m, s->d));
  document = qd_json_set(document, "x", qd_json_strings(n, s->x.names));
  document = qd_json_set(document, "u", qd_json_strings(m, s->u.names));
  document = qd_json_set(document, "y", qd_json_strings(p, s->y.names));
  document = qd_json_set(document, "poles", qd_json_matrix(s->n_poles, 2, s->poles[0]));
  document = qd_json_set(document, "every", s->every > 0 ? qd_json_number(s->every) : json_null());
  document = qd_json_set(document, "units",
                         by_signal(qd_json_strings(n, s->x.units), qd_json_strings(m, s->u.units),
                                   qd_json_strings(p, s->y.units)));
  document =
      qd_json_set(document, "about",
                  by_signal(qd_json_numbers(n, s->x0), qd_json_numbers(m, s->u0), qd_json_numbers(p, s->y0)));
  return qd_json_with_notes(document, &s->notes);
}

// Nothing in it can end a line, nor a string in single quotes.
static void put_text(qd_text *script, const char *text, bool is_quoted) {
  for (; *text; text++) {
    qd_text_append(script, (unsigned char)*text < ' ' ? " " : text, 1);
    if (is_quoted && *text == '\'') qd_text_put(script, "'");
  }
}

static void put_names(qd_text *script, const char *name, int count, const char *const *texts) {
  qd_text_printf(script, "%s = {", name);
  for (int i = 0; i < count; i++) {
    qd_text_put(script, i ? "; '" : "'");
    put_text(script, texts[i], true);
    qd_text_put(script, "'");
  }
  qd_text_put(script, "};\n");
}

static void put_matrix(qd_text *script, const char *name, int rows, int columns, const double *entries) {
  if (rows == 0 || columns == 0) {
    qd_text_printf(script, "%s = zeros(%d, %d);\n", name, rows, columns);
    return;
  }
  qd_text_printf(script, "%s = [", name);
  for (int i = 0; i < rows * columns; i++) {
    if (i > 0) qd_text_put(script, i % columns ? ", " : columns > 1 ? ";\n     " : "; ");
    qd_text_put(script, qd_digits(entries[i]).text);
  }
  qd_text_put(script, "];\n");
}

static void put_signals(qd_text *script, char letter, const qdot_variables *signals, const double *values) {
  put_names(script, qd_format(script->arena, "%c_names", letter), signals->count, signals->names);
  put_names(script, qd_format(script->arena, "%c_units", letter), signals->count, signals->units);
  put_matrix(script, qd_format(script->arena, "%c0", letter), signals->count, 1, values);
}

typedef struct {
  const qdot_state_space *system;
  qd_text script;
} job;

static qdot_status write_script(void *context) {
  const qdot_state_space *s = ((job *)context)->system;
  qd_text *script = &((job *)context)->script;
  qd_text_printf(script, "%% %s, in the deviations from x0, u0 and y0.\n",
                 s->every > 0 ? "x[k+1] = A x[k] + B u[k], y[k] = C x[k] + D u[k]"
                              : "x' = A x + B u, y = C x + D u");
  qd_text_put(script, "% With the control package or toolbox: sys = ss(A, B, C, D, Ts)\n");
  for (int k = 0; k < s->notes.count; k++) {
    qd_text_put(script, "% Note: ");
    put_text(script, s->notes.at[k], false);
    qd_text_put(script, ".\n");
  }
  put_matrix(script, "A", s->x.count, s->x.count, s->a);
  put_matrix(script, "B", s->x.count, s->u.count, s->b);
  put_matrix(script, "C", s->y.count, s->x.count, s->c);
  put_matrix(script, "D", s->y.count, s->u.count, s->d);
  put_matrix(script, "Ts", 1, 1, &s->every);
  put_matrix(script, "poles", s->n_poles, 2, s->poles[0]);
  qd_text_put(script, "poles = poles*[1; 1i];\n");
  put_signals(script, 'x', &s->x, s->x0);
  put_signals(script, 'u', &s->u, s->u0);
  put_signals(script, 'y', &s->y, s->y0);
  return QDOT_OK;
}

char *qdot_state_space_script(const qdot_state_space *system) {
  job j = {system, {.arena = qd_arena_create()}};
  if (!j.script.arena) return NULL;
  bool written = qd_arena_try(j.script.arena, NULL, write_script, &j) == QDOT_OK;
  char *text = written ? strdup(qd_text_string(&j.script)) : NULL;
  qd_arena_free(j.script.arena);
  return text;
}
