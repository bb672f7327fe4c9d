#include "language/syntax/problems.h"

#include "core/base/text.h"

#include <stdarg.h>
#include <stdlib.h>

enum { MAX_PROBLEMS = 100, MAX_EXCERPT = 60 };

static const char *with_trail(const qd_problems *problems, qd_span span, const char *message) {
  qd_text text = {.arena = problems->arena};
  qd_text_put(&text, message);
  if (problems->trace) problems->trace(problems->tracer, &text);
  for (const qd_included *file = qd_find_included(problems->includes, span.source); file;
       file = qd_find_included(problems->includes, file->site.source))
    qd_text_printf(&text, "; included at %s:%d", file->site.source->name, qd_span_line(file->site));
  return qd_text_string(&text);
}

static bool add(qd_problems *problems, qdot_severity severity, qd_span span, const char *format,
                va_list arguments) {
  const uintptr_t place[] = {severity, (uintptr_t)span.source, span.start, span.end};
  void **seen = qd_map_slot(problems->arena, &problems->places, place, sizeof place);
  if (*seen) return false;
  *seen = problems;
  if (severity == QDOT_ERROR && ++problems->n_errors > MAX_PROBLEMS)
    qd_give_up(problems, QD_NOWHERE, "there are more errors, which are not shown");
  const char *text = with_trail(problems, span, qd_format_list(problems->arena, format, arguments));
  QD_PUSH(problems->arena, problems->list, (qd_complaint){severity, span, text, NULL, problems->list.count});
  return true;
}

bool qd_complain(qd_problems *problems, qd_span span, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  bool is_new = add(problems, QDOT_ERROR, span, format, arguments);
  va_end(arguments);
  return is_new;
}

bool qd_caution(qd_problems *problems, qd_span span, const char *format, ...) {
  bool is_quiet = problems->quiet &&
                  (span.source == problems->quiet || qd_find_included(problems->includes, span.source));
  if (is_quiet || problems->list.count >= MAX_PROBLEMS) return false;
  va_list arguments;
  va_start(arguments, format);
  bool is_new = add(problems, QDOT_WARNING, span, format, arguments);
  va_end(arguments);
  return is_new;
}

void qd_suggest(qd_problems *problems, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  problems->list.at[problems->list.count - 1].hint = qd_format_list(problems->arena, format, arguments);
  va_end(arguments);
}

void qd_suggest_among(qd_problems *problems, const char *name, const char *const *candidates, int count,
                      const char *lead) {
  const char *nearest = qdot_suggest(name, candidates, count);
  if (nearest) {
    qd_suggest(problems, "did you mean `%s`?", nearest);
    return;
  }
  if (!lead || count == 0) return;
  qd_text list = {.arena = problems->arena};
  for (int i = 0; i < count; i++) qd_text_printf(&list, "%s%s", i > 0 ? ", " : "", candidates[i]);
  qd_suggest(problems, "%s %s", lead, qd_text_string(&list));
}

static int compare_places(const void *left, const void *right) {
  const qd_complaint *a = left, *b = right;
  if (a->span.start != b->span.start) return a->span.start < b->span.start ? -1 : 1;
  return a->order - b->order;
}

static void hand_on(qdot_messages *messages, const qd_complaint *problem) {
  if (problem->severity == QDOT_ERROR)
    qd_error(messages, problem->span, "%s", problem->text);
  else
    qd_warning(messages, problem->span, "%s", problem->text);
  if (problem->hint) qd_hint(messages, "%s", problem->hint);
}

// Source by source, in the order of their first problems.
void qd_problems_flush(qd_problems *problems) {
  qd_complaint *list = problems->list.at;
  int count = problems->list.count;
  QD_LIST(const qd_source *) sources = {0};
  for (int i = 0; i < count; i++) {
    int known = 0;
    while (known < sources.count && sources.at[known] != list[i].span.source) known++;
    if (known == sources.count) QD_PUSH(problems->arena, sources, list[i].span.source);
  }
  if (count > 1) qsort(list, (size_t)count, sizeof *list, compare_places);
  for (int s = 0; s < sources.count; s++)
    for (int i = 0; i < count; i++)
      if (list[i].span.source == sources.at[s]) hand_on(problems->messages, &list[i]);
  problems->list.count = 0;
}

void qd_give_up(qd_problems *problems, qd_span span, const char *reason) {
  qd_problems_flush(problems);
  qd_error(problems->messages, span, "%s", reason);
  qd_arena_escape(problems->arena, QDOT_BAD_MODEL);
}

static bool continues_character(char byte) { return ((unsigned char)byte & 0xC0U) == 0x80; }

const char *qd_span_text(qd_arena *arena, qd_span span) {
  const char *text = span.source->text + span.start;
  size_t whole = span.end - span.start, length = 0;
  while (length < whole && text[length] != '\n' && text[length] != '\r' &&
         (length < MAX_EXCERPT || continues_character(text[length])))
    length++;
  return qd_format(arena, "%.*s%s", (int)length, text, length < whole ? "..." : "");
}
