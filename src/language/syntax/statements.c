// Statements, and finding the next one after an error.
#include "language/syntax/parser.h"

#include <string.h>

const char *const qd_words[QD_N_WORDS] = {
#define X(name, text) text,
    QD_WORDS(X)
#undef X
};

// QD_N_WORDS if the token starts no statement.
static qd_word word_of(qd_token token) {
  int word = 0;
  while (word < QD_N_WRITTEN_WORDS &&
         (token.kind == QD_TOKEN_STRING || strcmp(token.text, qd_words[word]) != 0))
    word++;
  return word < QD_N_WRITTEN_WORDS ? (qd_word)word : QD_N_WORDS;
}

static qd_pair *new_pair(qd_parser *p, const char *key, const qd_syntax *value) {
  qd_pair *pair = QD_NEW(p->arena, qd_pair, 1);
  *pair = (qd_pair){.key = key, .key_span = value->span, .value = value};
  return pair;
}

static void parse_declared_name(qd_parser *p, qd_statement *s) {
  s->name = qd_parse_new_name(p, true);
  s->span = qd_span_since(p, s->span.start);
}

// ---- Declarations ----

// Each name after a comma becomes a statement of its own.
static qd_statement *add_sibling(qd_parser *p, qd_statement *s) {
  s->next = QD_NEW(p->arena, qd_statement, 1);
  *s->next = (qd_statement){s->word, s->line, .span = qd_token_span(p, p->token)};
  return s->next;
}

static void parse_params(qd_parser *p, qd_statement *s) {
  for (;; s = add_sibling(p, s)) {
    parse_declared_name(p, s);
    if (!qd_at_line_end(p) && p->token.kind != QD_TOKEN_COMMA) {
      qd_require(p, QD_TOKEN_ASSIGN, "`=`");
      s->pairs = new_pair(p, "value", qd_parse_expression(p));
    }
    if (p->token.kind != QD_TOKEN_COMMA || qd_peek(p).kind == QD_TOKEN_NUMBER) return;
    qd_take(p);
  }
}

static bool same_tokens(qd_arena *arena, qd_span a, qd_span b) {
  qd_lexer left = {.arena = arena, .source = a.source, .at = a.start};
  qd_lexer right = {.arena = arena, .source = b.source, .at = b.start};
  while (left.at < a.end && right.at < b.end)
    if (strcmp(qd_lex(&left).text, qd_lex(&right).text) != 0) return false;
  return left.at >= a.end && right.at >= b.end;
}

// `= VALUE` or `~ VALUE`
static qd_pair *parse_start(qd_parser *p, const char *key) {
  bool guess = qd_accept(p, QD_TOKEN_GUESS);
  if (!guess) qd_require(p, QD_TOKEN_ASSIGN, "`=` or `~`");
  qd_pair *pair = new_pair(p, key, qd_parse_expression(p));
  pair->guess = guess;
  return pair;
}

static bool at_rate(const qd_parser *p, const qd_statement *s) {
  return p->token.kind == QD_TOKEN_PRIME ||
         (s->word == QD_WORD_COORD && p->token.kind == QD_TOKEN_DOT && strcmp(qd_peek(p).text, "omega") == 0);
}

static void parse_rate(qd_parser *p, qd_statement *s) {
  s->has_omega = qd_accept(p, QD_TOKEN_DOT);
  qd_take(p);
  *(s->pairs ? &s->pairs->next : &s->pairs) = parse_start(p, "rate");
}

// Coordinates or states: `x = 1, x' = 2, y = 3`, where either half of each may be left out.
static void parse_variables(qd_parser *p, qd_statement *s) {
  parse_declared_name(p, s);
  for (bool has_rate = false; !p->failed;) {
    if (at_rate(p, s)) {
      parse_rate(p, s);
      has_rate = true;
    } else if (!qd_at_line_end(p) && p->token.kind != QD_TOKEN_COMMA) {
      s->pairs = parse_start(p, "value");
    }
    if (p->token.kind != QD_TOKEN_COMMA || qd_peek(p).kind == QD_TOKEN_NUMBER) return;
    qd_take(p);
    qd_syntax *name = qd_parse_new_name(p, true);
    bool is_same = same_tokens(p->arena, s->name->span, name->span);
    if (p->failed || (is_same && at_rate(p, s) && !has_rate)) continue;
    if (is_same || at_rate(p, s)) {
      const char *last = qd_span_text(p->arena, s->name->span);
      qd_fail(p, name->span,
              qd_format(p->arena,
                        has_rate ? "expected a name other than `%s` after the comma, and its value"
                                 : "expected `%s'` after the comma",
                        last),
              "a rate follows the name that it belongs to, as in `x = 1, x' = 2, y = 3`");
      return;
    }
    s = add_sibling(p, s);
    s->name = name;
    s->span = name->span;
    has_rate = false;
  }
}

static void parse_arguments(qd_parser *p, qd_statement *s) {
  qd_map seen = {0};
  qd_syntax *last = NULL;
  do {
    qd_syntax *name = qd_parse_new_name(p, false);
    void **slot = qd_map_slot(p->arena, &seen, name->text, strlen(name->text));
    if (*slot) qd_fail(p, name->span, "two arguments have this name", NULL);
    *slot = name;
    if (last)
      last->next = name;
    else
      s->arguments = name;
    last = name;
  } while (qd_accept(p, QD_TOKEN_COMMA));
  qd_require(p, QD_TOKEN_CLOSE, "`)`");
}

static void parse_definition(qd_parser *p, qd_statement *s) {
  parse_declared_name(p, s);
  if (s->word == QD_WORD_LET && qd_accept(p, QD_TOKEN_OPEN)) parse_arguments(p, s);
  if (s->word == QD_WORD_OUTPUT && p->token.kind != QD_TOKEN_ASSIGN) {
    s->name = NULL;
    qd_fail(p, s->span, "an output needs a name of its own", "write `output NAME = EXPR`");
  }
  qd_require(p, QD_TOKEN_ASSIGN, "`=`");
  s->pairs = new_pair(p, "value", qd_parse_expression(p));
  if (s->word == QD_WORD_OUTPUT) s->pairs->unit = qd_parse_conversion(p);
}

// A word and an expression.
static void parse_phrase(qd_parser *p, qd_statement *s) {
  bool is_named = p->token.kind == QD_TOKEN_NAME && qd_peek(p).kind == QD_TOKEN_ASSIGN;
  if (is_named || p->token.kind == QD_TOKEN_ASSIGN || p->token.kind == QD_TOKEN_COLON)
    qd_fail(p, qd_token_span(p, p->token),
            qd_format(p->arena, "`%s` is followed directly by its value", qd_words[s->word]),
            qd_format(p->arena, "write `%s EXPR`", qd_words[s->word]));
  bool had_units = p->has_units;
  s->pairs = new_pair(p, "value", qd_parse_expression(p));
  if (s->word == QD_WORD_SIMULATE) p->has_units = had_units;
}

static void parse_loop_head(qd_parser *p, qd_statement *s) {
  s->name = qd_parse_new_name(p, false);
  const qd_syntax *bounds = qd_parse_range(p);
  s->span = qd_span_since(p, s->span.start);
  s->pairs = new_pair(p, "first", bounds);
  s->pairs->next = new_pair(p, "last", bounds->next);
}

// ---- Parts ----

// At the colon of what needs no keys.
static void end_line_unless_key_follows(qd_parser *p) {
  qd_lexer ahead = p->lexer, line = p->lexer;
  line.line_goes_on = false;
  bool has_keys = qd_lex(&ahead).kind == QD_TOKEN_NAME;
  has_keys &= qd_lex(&ahead).kind == QD_TOKEN_ASSIGN;
  if (!has_keys && qd_lex(&line).kind <= QD_TOKEN_NEWLINE) p->lexer.line_goes_on = false;
}

static void parse_part_head(qd_parser *p, qd_statement *s) {
  const char *word = qd_words[s->word];
  bool at_key = p->token.kind == QD_TOKEN_NAME && qd_peek(p).kind == QD_TOKEN_ASSIGN;
  if (!at_key && (p->token.kind != QD_TOKEN_COLON || s->word == QD_WORD_TABLE)) parse_declared_name(p, s);
  if (p->token.kind == QD_TOKEN_COLON && s->word == QD_WORD_CONTACT) end_line_unless_key_follows(p);
  if (qd_accept(p, QD_TOKEN_COLON)) return;
  if (s->word == QD_WORD_CONSTRAINT) s->name = NULL;
  qd_fail(p, s->span, qd_format(p->arena, "expected a colon after `%s` and its name", word),
          qd_format(p->arena, "write `%s NAME: ...`, or `%s: ...` without a name", word, word));
}

static void parse_keys(qd_parser *p, qd_statement *s) {
  qd_pair **last = &s->pairs;
  p->in_keys = true;
  do {
    qd_token key = qd_require(p, QD_TOKEN_NAME, "`key = value`");
    qd_require(p, QD_TOKEN_ASSIGN, "`=` after the key");
    *last = new_pair(p, key.text, qd_parse_expression(p));
    (*last)->key_span = qd_token_span(p, key);
    if (s->word == QD_WORD_TABLE) (*last)->unit = qd_parse_conversion(p);
    last = &(*last)->next;
  } while (qd_accept(p, QD_TOKEN_COMMA) && p->token.kind != QD_TOKEN_THEN);
  p->in_keys = false;
}

static void parse_equation(qd_parser *p, qd_statement *s) {
  s->pairs = new_pair(p, "left", qd_parse_expression(p));
  if (p->token.kind != QD_TOKEN_ASSIGN && s->pairs->value->kind == QD_SYNTAX_COMPARE)
    qd_fail(p, s->pairs->value->span, "a constraint is an equation, LEFT = RIGHT, with a single `=`",
            "a one-sided limit is a contact: `contact: gap = ...`");
  qd_require(p, QD_TOKEN_ASSIGN, "`=` and the constraint's right side");
  s->pairs->next = new_pair(p, "right", qd_parse_expression(p));
}

static bool accept_stop(qd_parser *p) {
  if (p->token.kind != QD_TOKEN_NAME || strcmp(p->token.text, "stop") != 0) return false;
  qd_token_kind next = qd_peek(p).kind;
  return (next == QD_TOKEN_COMMA || next == QD_TOKEN_NEWLINE || next == QD_TOKEN_EOF) &&
         qd_accept(p, QD_TOKEN_NAME);
}

static void parse_actions(qd_parser *p, qd_statement *s) {
  qd_pair **last = &s->assignments;
  do {
    if (accept_stop(p)) {
      s->stops = true;
      continue;
    }
    const qd_syntax *target = qd_parse_expression(p);
    qd_require(p, QD_TOKEN_ASSIGN, "`=` and the new value");
    *last = new_pair(p, NULL, qd_parse_expression(p));
    (*last)->target = target;
    last = &(*last)->next;
  } while (qd_accept(p, QD_TOKEN_COMMA));
}

static void parse_part(qd_parser *p, qd_statement *s) {
  parse_part_head(p, s);
  if (s->word == QD_WORD_CONSTRAINT)
    parse_equation(p, s);
  else if (s->word != QD_WORD_CONTACT || !qd_at_line_end(p))
    parse_keys(p, s);
  if (s->word == QD_WORD_EVENT && qd_accept(p, QD_TOKEN_THEN)) parse_actions(p, s);
}

static void parse_instance(qd_parser *p, qd_statement *s) {
  qd_token kind = qd_take(p);
  s->word = QD_WORD_INSTANCE;
  s->kind = kind.text;
  s->kind_end = kind.end;
  QD_PUSH(p->arena, p->reading->instances, s);
  if (p->token.kind != QD_TOKEN_COLON) parse_declared_name(p, s);
  if (p->token.kind != QD_TOKEN_COLON) return;
  end_line_unless_key_follows(p);
  qd_take(p);
  if (!qd_at_line_end(p)) parse_keys(p, s);
}

static void parse_include(qd_parser *p, qd_statement *s) {
  if (p->token.kind != QD_TOKEN_STRING) qd_fail_expecting(p, "a file's name in quotes");
  s->pairs = new_pair(p, "value", qd_parse_expression(p));
  if (s->pairs->value->kind != QD_SYNTAX_STRING)
    qd_fail(p, s->pairs->value->span, "`include` takes only a file's name", NULL);
  if (p->nesting > 0) qd_fail(p, s->span, "`include` cannot stand in a loop or a component", NULL);
}

// ---- Lines ----

const char *qd_hint_for_word(qd_arena *arena, const char *word, const char *const *known, int count) {
  static const char *const synonyms[][2] = {{"rope", "cord"},     {"string", "cord"},   {"cable", "cord"},
                                            {"wall", "surface"},  {"floor", "surface"}, {"plane", "surface"},
                                            {"mass", "particle"}, {"pulley", "body"}};
  const char *nearest = NULL;
  for (int i = 0; i < QD_COUNT(synonyms); i++)
    if (strcmp(word, synonyms[i][0]) == 0) nearest = synonyms[i][1];
  if (!nearest) nearest = qdot_suggest(word, known, count);
  for (int i = 0; i < count && !nearest; i++)
    if (strncmp(word, known[i], strlen(known[i])) == 0) nearest = known[i];
  if (nearest) return qd_format(arena, "did you mean `%s`?", nearest);
  return "a statement starts with a word such as param, coord, let, kinetic, potential, particle or spring";
}

static const char *hint_for_unknown_word(qd_parser *p, qd_token first) {
  if (first.kind >= QD_TOKEN_COMMA)
    return qd_format(p->arena, "to go on from the line above, put the `%s` at its end", first.text);
  if (first.kind != QD_TOKEN_NAME) return NULL;
  static const char *const energies[][2] = {
      {"L", "lagrangian"}, {"T", "kinetic"}, {"V", "potential"}, {"U", "potential"}, {"D", "dissipation"}};
  for (int i = 0; i < QD_COUNT(energies); i++)
    if (strcmp(first.text, energies[i][0]) == 0)
      return qd_format(p->arena, "write `%s EXPR`, or `let %s = EXPR` to name it", energies[i][1],
                       first.text);
  if (p->token.kind == QD_TOKEN_ASSIGN)
    return qd_format(
        p->arena,
        "declare it with `param %s = ...` or `let %s = ...`; if it is a key, end the line above with a comma",
        first.text, first.text);
  return qd_hint_for_word(p->arena, first.text, qd_words, QD_N_WRITTEN_WORDS);
}

// Keeps the name that the line seems to declare, so that its uses are not reported as well.
static void parse_unknown(qd_parser *p, qd_statement *s) {
  if (p->token.kind == QD_TOKEN_STRAY) qd_fail_expecting(p, "a statement");
  qd_token first = qd_take(p);
  qd_token name = p->token.kind == QD_TOKEN_NAME ? p->token : first;
  qd_syntax *declared = qd_new_syntax(p, QD_SYNTAX_NAME, first.start, NULL);
  declared->text = name.text;
  s->word = QD_WORD_LET;
  s->name = declared;
  const char *text = first.kind == QD_TOKEN_END ? "this `end` has no `for` or `component`"
                                                : qd_format(p->arena, "a statement cannot start with `%s`",
                                                            qd_span_text(p->arena, s->span));
  qd_fail(p, s->span, text, hint_for_unknown_word(p, first));
}

static void parse_line(qd_parser *p, qd_statement *s) {
  if (s->word != QD_N_WORDS) qd_take(p);
  switch (s->word) {
  case QD_N_WORDS: (qd_at_instance(p) ? parse_instance : parse_unknown)(p, s); break;
  case QD_WORD_COMPONENT: qd_parse_component_head(p, s); break;
  case QD_WORD_INCLUDE: parse_include(p, s); break;
  case QD_WORD_PARAM: parse_params(p, s); break;
  case QD_WORD_COORD:
  case QD_WORD_STATE: parse_variables(p, s); break;
  case QD_WORD_LET:
  case QD_WORD_OUTPUT: parse_definition(p, s); break;
  case QD_WORD_FOR: parse_loop_head(p, s); break;
  case QD_WORD_SIMULATE:
  case QD_WORD_KINETIC:
  case QD_WORD_POTENTIAL:
  case QD_WORD_LAGRANGIAN:
  case QD_WORD_DISSIPATION:
  case QD_WORD_GRAVITY: parse_phrase(p, s); break;
  default: parse_part(p, s);
  }
  if (!qd_at_line_end(p)) qd_fail_expecting(p, "the end of the line");
}

// Whether a line looks like a new statement, and not like the rest of the one that failed. `goes_on` if the
// line before it ends in a comma or an operator.
static bool starts_statement(qd_parser *p, uint32_t line, bool goes_on) {
  uint32_t failure = p->failure.span.start;
  qd_lexer lexer = {.arena = p->arena, .source = p->lexer.source, .at = line};
  qd_token first = qd_lex(&lexer);
  if (first.kind == QD_TOKEN_END) return true;
  if (first.kind != QD_TOKEN_NAME && first.kind != QD_TOKEN_FOR) return false;
  qd_token_kind second = qd_lex(&lexer).kind;
  bool is_indented = first.start > line;
  if (line > failure && (!is_indented || second == QD_TOKEN_NAME) && !goes_on) return true;
  if (word_of(first) == QD_N_WORDS) return false;
  return second == QD_TOKEN_COLON || second == QD_TOKEN_MINUS || second == QD_TOKEN_NAME ||
         second == QD_TOKEN_NUMBER || second == QD_TOKEN_OPEN || second == QD_TOKEN_IF;
}

static uint32_t next_statement(qd_parser *p, uint32_t at) {
  const char *text = p->lexer.source->text;
  bool goes_on = false;
  do {
    qd_lexer lexer = {.arena = p->arena, .source = p->lexer.source, .at = at};
    at += (uint32_t)strcspn(text + at, "\r\n");
    for (qd_token token = qd_lex(&lexer); token.start < at; token = qd_lex(&lexer))
      goes_on = lexer.line_goes_on;
    at += (uint32_t)strspn(text + at, "\r\n");
  } while (text[at] && !starts_statement(p, at, goes_on));
  return at;
}

// The last token before `end` of the statement that begins at `start`.
static qd_token last_token(qd_parser *p, uint32_t start, uint32_t end) {
  qd_lexer lexer = {.arena = p->arena, .source = p->lexer.source, .at = start};
  qd_token last = qd_lex(&lexer);
  for (qd_token next = qd_lex(&lexer); next.start < end; next = qd_lex(&lexer)) last = next;
  return last;
}

// A failure that lies in the next statement has its cause in this one, which was left unfinished.
static void recover(qd_parser *p, const qd_statement *s) {
  uint32_t next = next_statement(p, s->span.start);
  qd_token bracket = p->failure.bracket;
  bool ran_on = p->token.start >= next;
  if (ran_on && bracket.kind != QD_TOKEN_EOF && bracket.start < next) {
    qd_complain(p->problems, qd_token_span(p, bracket), "this `%s` is never closed", bracket.text);
  } else if (ran_on && p->failure.span.start >= next && p->lexer.source->text[next]) {
    qd_token last = last_token(p, s->span.start, next);
    qd_complain(p->problems, qd_token_span(p, last), "the line ends in `%s`, but nothing goes on from it",
                last.text);
  } else {
    qd_report_failure(p);
  }
  qd_parser_restart(p, next);
}

static qd_statement *parse_block(qd_parser *p, qd_statement *loop);

static qd_statement *parse_statement(qd_parser *p) {
  qd_statement *s = QD_NEW(p->arena, qd_statement, 1);
  s->word = word_of(p->token);
  s->span = qd_token_span(p, p->token);
  for (; p->counted < p->token.start; p->counted++) p->n_lines += p->lexer.source->text[p->counted] == '\n';
  s->line = p->n_lines + 1;
  parse_line(p, s);
  for (qd_statement *each = s; each; each = each->next) each->broken = p->failed;
  if (p->failed) recover(p, s);
  if (s->word == QD_WORD_INCLUDE) return s->broken ? NULL : qd_include(p, s);
  if (s->word == QD_WORD_FOR || s->word == QD_WORD_COMPONENT) {
    qd_nest(p);
    s->body = parse_block(p, s);
    p->nesting--;
  }
  return s;
}

static void parse_end(qd_parser *p, qd_statement *loop) {
  if (!qd_accept(p, QD_TOKEN_END)) {
    qd_complain(p->problems, loop->span, "this %s has no `end`",
                loop->word == QD_WORD_FOR ? "loop" : "component");
    loop->broken = true;
  } else if (!qd_at_line_end(p)) {
    qd_complain(p->problems, qd_token_span(p, p->token), "`end` stands alone on its line");
    while (!qd_at_line_end(p)) qd_take(p);
  }
}

// The statements up to a loop's `end`, or to the end of the text.
static qd_statement *parse_block(qd_parser *p, qd_statement *loop) {
  qd_statement *first = NULL, **last = &first;
  while (p->token.kind != QD_TOKEN_EOF && !(loop && p->token.kind == QD_TOKEN_END)) {
    if (qd_accept(p, QD_TOKEN_NEWLINE)) continue;
    if (++p->n_statements > QD_MAX_EXPANSION)
      qd_give_up(p->problems, qd_token_span(p, p->token), qd_too_large);
    for (*last = parse_statement(p); *last;) last = &(*last)->next;
  }
  if (loop) parse_end(p, loop);
  return first;
}

const char qd_too_large[] =
    "the model expands to more than 1,000,000 statements, sum terms and function calls, which is the limit";

qd_statement *qd_parse_file(qd_parser *outer, const qd_source *source) {
  qd_parser p;
  if (!qd_parser_start(&p, outer->arena, source, outer->problems)) return NULL;
  p.in_model = true;
  p.reading = outer->reading;
  p.n_statements = outer->n_statements;
  p.n_nodes = outer->n_nodes;
  qd_statement *statements = parse_block(&p, NULL);
  outer->n_statements = p.n_statements;
  outer->n_nodes = p.n_nodes;
  outer->has_units |= p.has_units;
  return statements;
}

void qd_parse_model(qd_arena *arena, const qd_source *source, const qd_tree *original, qd_tree *tree,
                    qd_problems *problems) {
  *tree = (qd_tree){.source = source};
  problems->includes = &tree->includes;
  qd_reading reading = {.tree = tree, .original = original};
  qd_parser whole = {.arena = arena, .reading = &reading, .problems = problems};
  tree->statements = qd_parse_file(&whole, source);
  tree->has_units = whole.has_units;
  tree->has_instances = reading.instances.count > 0;
  qd_find_components(&reading, problems);
}
