#include "studies/derive/page.h"

#include "core/base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { TEXT_WIDTH = 100, LATEX_WIDTH = 72 }; // both in the terminal's cells

void qd_section(qd_page *page, const char *title) {
  if (page->is_muted) return;
  QD_PUSH(page->names->arena, page->sections, (qdot_section){.title = title});
  memset(&page->blocks, 0, sizeof page->blocks);
}

static void add_block(qd_page *page, qdot_block block) {
  QD_PUSH(page->names->arena, page->blocks, block);
  qdot_section *section = &page->sections.at[page->sections.count - 1];
  *section = (qdot_section){section->title, page->blocks.count, page->blocks.at};
}

void qd_say(qd_page *page, const char *format, ...) {
  if (page->is_muted) return;
  va_list args;
  va_start(args, format);
  const char *text = qd_format_list(page->names->arena, format, args);
  va_end(args);
  add_block(page, (qdot_block){text, NULL});
}

// The stretches of a line, between which it may be broken.
typedef struct {
  qd_text text, latex;
} stretch;
typedef QD_LIST(stretch) stretches;

static void allow_break(qd_arena *arena, stretches *line) {
  QD_PUSH(arena, *line, (stretch){{.arena = arena}, {.arena = arena}});
}

static void add(stretches *line, const char *text, const char *latex) {
  qd_text_put(&line->at[line->count - 1].text, text);
  qd_text_put(&line->at[line->count - 1].latex, latex);
}

static void add_sum(qd_names *names, stretches *line, const qd_formula *f) {

  const char **text = qd_print_terms(names, f, QD_TEXT), **latex = qd_print_terms(names, f, QD_LATEX);
  for (int i = 0; i < f->count; i++) {
    if (i > 0) allow_break(names->arena, line);
    add(line, text[i], latex[i]);
  }
}

// Whether it is symbols times a sum that may need breaking.
static bool ends_in_long_sum(const qd_formula *f) {
  enum { LONGEST_UNBROKEN = 24 };
  if (f->kind != QD_FORMULA_PRODUCT || f->count < 2 || f->number.value != 1) return false;
  for (int i = 0; i + 1 < f->count; i++)
    if (f->items[i]->kind != QD_FORMULA_SYMBOL) return false;
  return f->items[f->count - 1]->kind == QD_FORMULA_SUM && f->size > LONGEST_UNBROKEN;
}

static void add_formula(qd_names *names, stretches *line, const qd_formula *f) {
  if (f->kind == QD_FORMULA_SUM) {
    add_sum(names, line, f);
  } else if (ends_in_long_sum(f)) {
    add_formula(names, line, qd_formula_product(names->arena, f->number, f->items, f->count - 1));
    add(line, " (", " \\bigl(");
    add_sum(names, line, f->items[f->count - 1]);
    add(line, ")", "\\bigr)");
  } else {
    add(line, qd_print(names, f, QD_TEXT), qd_print(names, f, QD_LATEX));
  }
}

// Returns the length of what it took from the pattern.
static size_t add_literal(qd_arena *arena, stretches *line, const char *pattern) {
  static const qd_math signs[] = {
      {"∂", "\\partial "}, {"δ", "\\delta "}, {"·", "\\cdot "},    {"×", "\\times "},     {"≤", "\\le "},
      {"≥", "\\ge "},      {"−", "-"},        {"²", "^{2}"},       {"½", "\\frac{1}{2}"}, {"Σ", "\\sum "},
      {"  ", "\\quad "},   {"*", "^{*}"},     {"d", "\\mathrm{d}"}};
  if (*pattern == '{') {
    const char *words = qd_copy(arena, pattern + 1, strcspn(pattern, "}") - 1);
    add(line, words, qd_format(arena, "\\text{%s}", words));
    return strlen(words) + 2;
  }
  if (strncmp(pattern, " = ", 3) == 0 && pattern[3] != '0') allow_break(arena, line);
  if (strncmp(pattern, "  {", 3) == 0) allow_break(arena, line);
  for (int i = 0; i < QD_COUNT(signs); i++) {
    if (strncmp(pattern, signs[i].text, strlen(signs[i].text)) != 0) continue;
    add(line, signs[i].text, signs[i].latex);
    return strlen(signs[i].text);
  }
  add(line, (char[]){*pattern, '\0'}, (char[]){*pattern, '\0'});
  return 1;
}

static stretches expand(qd_names *names, const char *pattern, va_list args) {
  stretches line = {0};
  allow_break(names->arena, &line);
  while (*pattern) {
    if (*pattern == '%') {
      qd_math math = va_arg(args, qd_math);
      add(&line, math.text, math.latex);
      pattern++;
    } else if (*pattern == '#') {
      add_formula(names, &line, va_arg(args, const qd_formula *));
      pattern++;
    } else {
      pattern += add_literal(names->arena, &line, pattern);
    }
  }
  return line;
}

// Returns whether it broke the line.
static bool lay_out(const stretches *line, bool is_latex, int limit, qd_text *out) {
  bool is_broken = false;
  for (int i = 0, used = 0; i < line->count; i++) {
    int width = qd_text_width(qd_text_string(&line->at[i].text));
    if (used > limit / 8 && used + width > limit) {
      qd_text_put(out, is_latex ? " \\\\\n&\\qquad {}" : "\n   ");
      is_broken = true;
      used = 3;
    }
    qd_text_put(out, qd_text_string(is_latex ? &line->at[i].latex : &line->at[i].text));
    used += width;
  }
  return is_broken;
}

void qd_show(qd_page *page, const char *pattern, ...) {
  if (page->is_muted) return;
  qd_arena *arena = page->names->arena;
  va_list args;
  va_start(args, pattern);
  stretches line = expand(page->names, pattern, args);
  va_end(args);
  qd_text text = {.arena = arena}, latex = {.arena = arena};
  lay_out(&line, false, TEXT_WIDTH, &text);
  bool is_broken = lay_out(&line, true, LATEX_WIDTH, &latex);
  add_block(page,
            (qdot_block){qd_text_string(&text),
                         is_broken ? qd_format(arena, "\\begin{aligned}\n&%s\n\\end{aligned}", latex.bytes)
                                   : qd_text_string(&latex)});
}

qd_math qd_join(qd_page *page, const char *pattern, ...) {
  va_list args;
  va_start(args, pattern);
  stretches line = expand(page->names, pattern, args);
  va_end(args);
  qd_text text = {.arena = page->names->arena}, latex = {.arena = page->names->arena};
  lay_out(&line, false, INT32_MAX, &text);
  lay_out(&line, true, INT32_MAX, &latex);
  return (qd_math){qd_text_string(&text), qd_text_string(&latex)};
}

qd_math qd_symbol(qd_page *page, qd_expr symbol) {
  const qdot_formula *name = qd_name_of(page->names, symbol);
  return (qd_math){name->text, name->latex};
}

qd_math qd_quotient(qd_page *page, qd_math above, qd_math below) {
  qd_arena *arena = page->names->arena;
  return (qd_math){qd_format(arena, "%s/%s", above.text, below.text),
                   qd_format(arena, "\\frac{%s}{%s}", above.latex, below.latex)};
}

qd_math qd_tuple(qd_page *page, const qd_math *items, int count) {
  if (count == 1) return items[0];
  qd_text text = {.arena = page->names->arena}, latex = {.arena = page->names->arena};
  for (int i = 0; i < count; i++) {
    qd_text_printf(&text, "%s%s", i > 0 ? ", " : "(", items[i].text);
    qd_text_printf(&latex, "%s%s", i > 0 ? " \\\\ {}" : "\\begin{pmatrix} ", items[i].latex);
  }
  qd_text_put(&text, ")");
  qd_text_put(&latex, " \\end{pmatrix}");
  return (qd_math){text.bytes, latex.bytes};
}
