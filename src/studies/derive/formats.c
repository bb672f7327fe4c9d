// A derivation as text, LaTeX, Markdown or a SymPy script.
#include "studies/derive/derivation.h"

#include <stdlib.h>
#include <string.h>

enum { PARAGRAPH_WIDTH = 100 };

static void put_wrapped(qd_text *out, const char *text) {
  qd_text_put(out, " ");
  for (int used = 1; *text; text += strspn(text, " ")) {
    const char *word = qd_copy(out->arena, text, strcspn(text, " "));
    if (used > 1 && used + 1 + qd_text_width(word) > PARAGRAPH_WIDTH) {
      qd_text_put(out, "\n ");
      used = 1;
    }
    qd_text_printf(out, " %s", word);
    used += 1 + qd_text_width(word);
    text += strlen(word);
  }
  qd_text_put(out, "\n");
}

static void put_indented(qd_text *out, const char *text) {
  while (*text) {
    size_t length = strcspn(text, "\n");
    qd_text_printf(out, "    %.*s\n", (int)length, text);
    text += length + (text[length] == '\n');
  }
}

static void write_text(qd_text *out, const qdot_derivation *derivation) {
  for (int s = 0; s < derivation->n_sections; s++) {
    const qdot_section *section = &derivation->sections[s];
    qd_text_printf(out, s > 0 ? "\n%s\n" : "%s\n", section->title);
    for (int b = 0; b < section->n_blocks; b++)
      (section->blocks[b].latex ? put_indented : put_wrapped)(out, section->blocks[b].text);
  }
}

static void put_markdown_text(qd_text *out, const char *text) {
  for (; *text; text++) qd_text_printf(out, strchr("\\`*_[]<>$#|&~", *text) ? "\\%c" : "%c", *text);
}

// How a format marks up a title and a formula.
typedef struct {
  void (*put_text)(qd_text *, const char *);
  const char *before_title, *after_title, *formula;
} markup;

static void write_sections(qd_text *out, const qdot_derivation *derivation, markup m) {
  for (int s = 0; s < derivation->n_sections; s++) {
    const qdot_section *section = &derivation->sections[s];
    qd_text_printf(out, s > 0 ? "\n%s" : "%s", m.before_title);
    m.put_text(out, section->title);
    qd_text_put(out, m.after_title);
    for (const qdot_block *block = section->blocks; block != section->blocks + section->n_blocks; block++) {
      if (block->latex) {
        qd_text_printf(out, m.formula, block->latex);
        continue;
      }
      qd_text_put(out, "\n");
      m.put_text(out, block->text);
      qd_text_put(out, "\n");
    }
  }
}

static void write_latex(qd_text *out, const qdot_derivation *derivation) {
  qd_text body = {.arena = out->arena}, characters = {.arena = out->arena};
  write_sections(&body, derivation, (markup){qd_put_latex_text, "\\section*{", "}\n", "\\[ %s \\]\n"});
  qd_put_latex_characters(&characters, qd_text_string(&body));
  qd_text_put(out,
              "\\documentclass[fleqn]{article}\n\\usepackage{amsmath}\n\\usepackage[margin=2cm]{geometry}\n"
              "\\setlength{\\parindent}{0pt}\n");
  if (characters.length > 0)
    qd_text_printf(out, "\\ifdefined\\DeclareUnicodeCharacter\n%s\\fi\n", characters.bytes);
  qd_text_printf(out, "\\begin{document}\n\n%s\n\\end{document}\n", qd_text_string(&body));
}

static void put_python_string(qd_text *out, const char *text) {
  qd_text_put(out, "\"");
  for (const unsigned char *c = (const unsigned char *)text; *c; c++)
    qd_text_printf(out, *c < ' ' || *c == '"' || *c == '\\' ? "\\x%02x" : "%c", *c);
  qd_text_put(out, "\"");
}

static void put_dictionary(qd_text *out, const char *comment, const char *name, qdot_formulas formulas) {
  if (formulas.count == 0) return;
  qd_text_printf(out, "\n# %s\n%s = {\n", comment, name);
  for (int i = 0; i < formulas.count; i++) {
    qd_text_put(out, "    ");
    put_python_string(out, formulas.at[i].name);
    qd_text_printf(out, ": %s,\n", formulas.at[i].formula.sympy);
  }
  qd_text_put(out, "}\n");
}

static void put_lists(qd_text *out, const char *comment, const char *name, qdot_formulas formulas) {
  if (formulas.count == 0) return;
  qd_text_printf(out, "\n# %s\n%s = {}\n", comment, name);
  for (int i = 0; i < formulas.count; i++) {
    qd_text_printf(out, "%s.setdefault(", name);
    put_python_string(out, formulas.at[i].name);
    qd_text_printf(out, ", []).append(%s)\n", formulas.at[i].formula.sympy);
  }
}

// Returns the name of the dictionary that the script should print, or NULL.
static const char *put_answers(qd_text *out, const qd_finished *finished) {
  const qdot_derived_answers *a = &finished->answers;
  const char *last = NULL;
  put_dictionary(out, "The signs that are taken.", "taken", a->taken);
  if (finished->has_point) {
    qd_text_printf(out, "\n%s = {}\n", last = "linear");
    put_dictionary(out, "In the deviations from the point.", "linear[\"equations\"]", a->linear_equations);
    put_dictionary(out, "By row and column.", "linear[\"M\"]", a->mass);
    put_dictionary(out, "The damping.", "linear[\"C\"]", a->damping);
    put_dictionary(out, "The stiffness.", "linear[\"K\"]", a->stiffness);
    put_dictionary(out, "The squares of the undamped frequencies.", "linear[\"omega2\"]", a->omega2);
  }
  put_lists(out, "The solutions with no acceleration.", "found", a->found);
  put_lists(out, "What else must hold, by the index of the solution.", "provided", a->provided);
  if (a->found.count > 0) last = "found";
  if (!a->hamiltonian.sympy) return last;
  qd_text_printf(out, "\nhamiltonian = {\"H\": %s}\n", a->hamiltonian.sympy);
  put_dictionary(out, "The momentum of each coordinate.", "hamiltonian[\"momenta\"]", a->momenta);
  put_dictionary(out, "Hamilton's equations.", "hamiltonian[\"equations\"]", a->hamilton_equations);
  return "hamiltonian";
}

static void write_sympy(qd_text *out, const qd_finished *finished) {
  const qdot_derivation *d = &finished->result;
  qd_text_put(out, "\"\"\"Equations of motion, derived by qdot.\"\"\"\n\nimport sympy as sp\n\nt = "
                   "sp.Symbol(\"t\")\n");
  if (finished->has_tables) qd_text_put(out, "dummy = sp.Dummy(real=True)\n");
  qd_text_put(out, finished->symbols);
  put_dictionary(out, "What the symbols of these names stand for, each in terms of those before it.",
                 "pieces", d->pieces);
  put_dictionary(out, "Lagrange's equation for each coordinate.", "equations", d->equations);
  if (d->equations.count == 0) qd_text_put(out, "\nequations = {}\n");
  put_dictionary(out, "The rate of each state.", "states", d->states);
  put_dictionary(out, "What each multiplier keeps at zero, or a contact's force keeps from turning negative.",
                 "constraints", d->constraints);
  put_dictionary(out, "Dry friction.", "frictions", d->frictions);
  put_dictionary(out, "The generalized force on each coordinate.", "forces", d->forces);
  put_dictionary(out, "The conserved momentum of each cyclic coordinate.", "momenta", d->cyclic);
  put_dictionary(out, d->conserves_energy ? "Energy, which is conserved." : "Energy.", "energy", d->energy);
  put_dictionary(out, "By row and column.", "mass_matrix", d->mass);
  put_dictionary(out, "The accelerations and multipliers.", "solved", d->solved);
  put_dictionary(out, "The results that were asked for.", "expressions", d->expressions);
  const char *answer = put_answers(out, finished);
  qd_text_printf(
      out, "\nif __name__ == \"__main__\":\n    for item in %s.items():\n        print(*item, sep=\": \")\n",
      d->expressions.count > 0 ? "expressions"
      : answer                 ? answer
                               : "equations");
}

typedef struct {
  const qd_finished *finished;
  qdot_derive_format format;
  qd_text out;
  char *text;
} writing;

static qdot_status write_format(void *context) {
  writing *w = context;
  const qdot_derivation *derivation = &w->finished->result;
  switch (w->format) {
  case QDOT_DERIVE_LATEX: write_latex(&w->out, derivation); break;
  case QDOT_DERIVE_MARKDOWN:
    write_sections(&w->out, derivation, (markup){put_markdown_text, "## ", "\n", "\n$$\n%s\n$$\n"});
    break;
  case QDOT_DERIVE_SYMPY: write_sympy(&w->out, w->finished); break;
  default: write_text(&w->out, derivation);
  }
  w->text = strdup(qd_text_string(&w->out));
  return QDOT_OK;
}

char *qdot_derivation_write(const qdot_derivation *derivation, qdot_derive_format format) {
  const qd_finished *finished = (const qd_finished *)derivation;
  if (format == QDOT_DERIVE_JSON) return qd_derivation_json(finished);
  writing w = {finished, .format = format};
  qd_arena_borrow(&w.out.arena, NULL, write_format, &w);
  return w.text;
}
