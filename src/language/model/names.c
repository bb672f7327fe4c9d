// Declaring names and looking them up.
#include "language/model/builder.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_CANDIDATES = 5000 }; // for a suggestion

static qd_family *find_family(const qd_builder *b, const char *name) {
  return qd_map_get(&b->families, name, strlen(name));
}

bool qd_is_family(const qd_builder *b, const char *name) { return find_family(b, name); }

static qd_family *add_family(qd_builder *b, const qd_statement *s, const char *name) {
  void **slot = qd_map_slot(b->arena, &b->families, name, strlen(name));
  if (*slot) return *slot;
  qd_family *family = QD_NEW(b->arena, qd_family, 1);
  family->statement = s;
  QD_PUSH(b->arena, b->family_names, name);
  *slot = family;
  return family;
}

void qd_collect_families(qd_builder *b, const qd_item *instance, const qd_statement *statements,
                         bool broken) {
  for (const qd_statement *s = statements; s; s = s->next) {
    qd_count_effort(b, 1, s->span);
    b->has_gravity |= s->word == QD_WORD_GRAVITY && (broken || s->broken);
    if (s->word == QD_WORD_FOR)
      qd_collect_families(b, instance, s->body, broken || s->broken);
    else if (s->name)
      add_family(b, s, qd_name_within(b, instance, s->name->text))->broken |= broken || s->broken;
  }
}

void qd_mark_broken(qd_builder *b, const char *family) { find_family(b, family)->broken = true; }

void qd_put_integer(qd_text *text, char before, int number) {
  char digits[16], *end = digits + sizeof digits, *start = end;
  for (int rest = abs(number); rest > 0 || start == end; rest /= 10) *--start = (char)('0' + rest % 10);
  if (number < 0) *--start = '-';
  *--start = before;
  qd_text_append(text, start, (size_t)(end - start));
}

const char *qd_spell(qd_builder *b, const qd_syntax *name, const qd_value *indices, int count) {
  qd_count_effort(b, (int64_t)strlen(name->text) / 32, name->span);
  if (count == 0) return name->text;
  b->spelling.length = 0;
  qd_text_put(&b->spelling, name->text);
  for (int i = 0; i < count; i++) {
    int index = 0;
    if (!qd_whole_number(b, &indices[i], "index", &index)) return NULL;
    qd_put_integer(&b->spelling, i == 0 ? '[' : ',', index);
  }
  qd_text_append(&b->spelling, "]", 1);
  return qd_text_string(&b->spelling);
}

void qd_declare(qd_builder *b, qd_item *item, const char *family_name, const char *name) {
  const qd_syntax *written = item->statement->name;
  item->name = qd_copy(b->model->arena, name, strlen(name));
  void **slot = qd_map_slot(b->arena, &b->names, name, strlen(name));
  const qd_item *earlier = *slot;
  if (!earlier) {
    *slot = item;
    qd_family *family = find_family(b, family_name);
    if (!family->example) family->example = item;
    return;
  }
  qd_mark_broken(b, family_name);
  if (!qd_complain(b->problems, written->span, "`%s` is declared twice", name)) return;
  if (earlier->statement == item->statement && item->scope->instance) return;
  if (earlier->statement->span.source != item->statement->span.source)
    qd_suggest(b->problems, "it is also the %s at %s:%d", qd_words[earlier->statement->word],
               earlier->statement->span.source->name, earlier->statement->line);
  else if (earlier->statement == item->statement)
    qd_suggest(b->problems, "each turn of the loop declares it; give it an index, as in `%s[%s]`",
               written->text, item->scope->name);
  else
    qd_suggest(b->problems, "it is also the %s on line %d, and all names share one namespace",
               qd_words[earlier->statement->word], earlier->statement->line);
}

qd_item *qd_find_item(const qd_builder *b, const char *name) {
  return qd_map_get(&b->names, name, strlen(name));
}

// ---- Unknown names ----

// Names from other languages and from habit.
static const char *hint_for_habit(const char *name) {
  static const char *const hints[][2] = {
      {"diff", "write x' for a time derivative, or partial(EXPR, x) for a partial one"},
      {"ln", "`log` is the natural logarithm"},
      {"log10", "write log(x)/log(10)"},
      {"pow", "write a^b"},
      {"e", "write exp(x) for a power of e"},
      {"g", "declare it: `param g = 9.81 m/s^2`"},
      {"time", "the time is `t`"},
      {"sum", "write sum(i in 1..n, EXPR)"},
      {"sgn", "did you mean `sign`?"},
      {"ceil", "write -floor(-x)"},
      {"round", "write floor(x + 1/2)"},
      {"true", "write 1"},
      {"false", "write 0"},
  };
  for (int i = 0; i < QD_COUNT(hints); i++)
    if (strcmp(name, hints[i][0]) == 0) return hints[i][1];
  return NULL;
}

static void suggest_name(qd_builder *b, const char *name) {
  qd_strings candidates = {0};
  for (int i = 0; i < b->family_names.count && i < MAX_CANDIDATES; i++)
    QD_PUSH(b->arena, candidates, b->family_names.at[i]);
  for (const qd_builtin *builtin = qd_builtins; builtin->name; builtin++)
    QD_PUSH(b->arena, candidates, builtin->name);
  QD_PUSH(b->arena, candidates, "energy");
  QD_PUSH(b->arena, candidates, "pi");
  qd_unit unit;
  qd_unit_error error;
  const char *habit = hint_for_habit(name), *nearest = qdot_suggest(name, candidates.at, candidates.count);
  if (habit)
    qd_suggest(b->problems, "%s", habit);
  else if (nearest)
    qd_suggest(b->problems, "did you mean `%s`?", nearest);
  else if (strlen(name) > 1 && qd_unit_parse(b->arena, name, strlen(name), &unit, &error))
    qd_suggest(b->problems, "a unit follows a number, as in (1 %s)", name);
}

static void suggest_relative(qd_builder *b, const qd_syntax *name, const qd_family *family) {
  int line = family->statement->line;
  if (!family->statement->name->operands)
    qd_suggest(b->problems, "`%s` is declared on line %d, %s", name->text, line,
               family->example ? "without an index" : "in a loop that has no turns");
  else if (!name->operands && family->example)
    qd_suggest(b->problems, "it takes an index, as in `%s`", family->example->name);
  else
    qd_suggest(b->problems, "line %d declares `%s`; check the index against the bounds of its loop", line,
               qd_span_text(b->arena, family->statement->name->span));
}

static void report_unknown(qd_builder *b, const qd_syntax *name, const char *spelling) {
  const qd_family *family = find_family(b, name->text);
  if (family && family->broken) return;
  if (!qd_complain(b->problems, name->span, "`%s` is not declared", spelling)) return;
  if (family)
    suggest_relative(b, name, family);
  else
    suggest_name(b, name->text);
}

// ---- Values ----

static qd_value builtin_value(qd_builder *b, const char *name) {
  if (strcmp(name, "t") == 0) return qd_number(qd_var(b->graph, QD_TIME, 0), qd_seconds);
  if (strcmp(name, "pi") == 0) return qd_number(qd_pi(b->graph), (qd_measure){.has_pi = true});
  if (strcmp(name, "energy") == 0 && !b->expanding) return (qd_value){.type = QD_PART};
  const qd_builtin *builtin = qd_find_builtin(name);
  return builtin ? qd_function_value(builtin, NULL) : QD_FAULT;
}

static bool can_shape_model(const qd_item *item) {
  qd_word word = item->statement->word;
  return word == QD_WORD_PARAM || word == QD_WORD_LET || word == QD_WORD_TABLE || word == QD_WORD_INSTANCE ||
         word == QD_WORD_ARGUMENT;
}

qd_value qd_name_value(qd_builder *b, const qd_syntax *name, const qd_value *indices, int count) {
  const char *spelling = qd_spell(b, name, indices, count);
  if (!spelling) return QD_FAULT;
  qd_item *item = qd_find_item(b, spelling);
  if (!item) {
    const qd_family *family = find_family(b, name->text);
    bool is_hidden = family && !family->statement->name->operands;
    qd_value builtin = is_hidden ? QD_FAULT : builtin_value(b, spelling);
    if (builtin.type != QD_FAULTY) return builtin;
    b->postponed = b->tentative && family;
    if (!b->postponed) report_unknown(b, name, spelling);
    return QD_FAULT;
  }
  if (b->wants_constant && !can_shape_model(item)) {
    b->postponed = true;
    return QD_FAULT;
  }
  if (b->expanding && !can_shape_model(item)) {
    qd_complain(b->problems, name->span, "a loop bound or an index cannot depend on the %s `%s`",
                qd_words[item->statement->word], item->name);
    return QD_FAULT;
  }
  if (b->problems->n_errors > 0 && find_family(b, name->text)->broken) return QD_FAULT;
  return qd_waits_for(b, item, item->rules->name_stages, name->span) ? QD_FAULT : item->value;
}
