// Numbers and the units that follow them.
#include "language/syntax/parser.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Whole numbers up to this are doubles, so that a fraction of them is rounded correctly.
static const int64_t MAX_EXACT = (int64_t)1 << 53;

static void find_fraction(const char *text, qd_literal *literal) {
  int64_t numerator = 0, denominator = 1;
  bool negative = *text == '-', after_point = false;
  for (text += negative; *text && *text != 'e'; text++) {
    if (*text == '.') {
      after_point = true;
      continue;
    }
    numerator = 10 * numerator + (*text - '0');
    if (after_point) denominator *= 10;
    if (numerator > MAX_EXACT || denominator > MAX_EXACT) return;
  }
  long exponent = *text && numerator != 0 ? strtol(text + 1, NULL, 10) : 0;
  for (; exponent > 0 && numerator <= MAX_EXACT; exponent--) numerator *= 10;
  for (; exponent < 0 && denominator <= MAX_EXACT; exponent++) denominator *= 10;
  if (numerator > MAX_EXACT || denominator > MAX_EXACT) return;
  literal->numerator = negative ? -numerator : numerator;
  literal->denominator = denominator;
}

static qd_literal *read_literal(qd_parser *p, qd_token token) {
  qd_literal *literal = QD_NEW(p->arena, qd_literal, 1);
  literal->value = qd_number_parse(token.text, NULL);
  literal->in_model = p->in_model;
  find_fraction(token.text, literal);
  if (isinf(literal->value))
    qd_fail(p, qd_token_span(p, token), "this number is too large", "the largest is about 1.8e308");
  return literal;
}

// ---- Units ----

typedef struct {
  qd_parser *parser;
  const qd_token *number; // NULL after an arrow
  uint32_t start;
  uint32_t sound_end; // of the factors that are units
  qd_text text;
} unit_reader;

static void copy_token(unit_reader *r) { qd_text_put(&r->text, qd_take(r->parser).text); }

static bool copy_if(unit_reader *r, qd_token_kind kind) {
  if (r->parser->token.kind != kind) return false;
  copy_token(r);
  return true;
}

static bool is_unit_name(qd_token_kind kind) {
  return kind == QD_TOKEN_NAME || kind == QD_TOKEN_IN || kind == QD_TOKEN_DEGREE;
}

static bool is_known_unit(qd_parser *p, qd_token token) {
  qd_unit unit;
  qd_unit_error error;
  return is_unit_name(token.kind) && qd_unit_parse(p->arena, token.text, strlen(token.text), &unit, &error);
}

static bool ends_term(qd_token_kind kind, qd_token_kind before) {
  if (kind == QD_TOKEN_MINUS) return before != QD_TOKEN_POWER;
  return kind == QD_TOKEN_CLOSE || kind == QD_TOKEN_CLOSE_INDEX || kind == QD_TOKEN_PLUS ||
         (kind >= QD_TOKEN_COMMA && kind <= QD_TOKEN_UNEQUAL);
}

static bool is_implied_product(qd_token_kind before, qd_token_kind kind) {
  bool is_after_operand = before < QD_TOKEN_IF && before != QD_TOKEN_OPEN && before != QD_TOKEN_OPEN_INDEX &&
                          before != QD_TOKEN_DOT;
  return is_after_operand && (kind == QD_TOKEN_NAME || kind == QD_TOKEN_NUMBER || kind == QD_TOKEN_IF ||
                              (kind == QD_TOKEN_OPEN && before != QD_TOKEN_NAME));
}

// Whether the next token is a unit, and not such a name as in `m'`, `s[1]` or `m.x`.
static bool comes_unit(qd_parser *p, qd_lexer ahead) {
  if (!is_known_unit(p, qd_lex(&ahead))) return false;
  qd_token_kind next = qd_lex(&ahead).kind;
  return next < QD_TOKEN_PRIME || next > QD_TOKEN_OPEN_INDEX || next == QD_TOKEN_CLOSE;
}

// The product that begins at `start`, as it should be written: with a `*` between neighbours and, if its
// numbers `have_units`, brackets around each with its unit. NULL if it is too long to show.
static const char *mended_term(qd_parser *p, uint32_t start, bool have_units) {
  enum { MAX_TOKENS = 60 };
  qd_lexer lexer = {.arena = p->arena, .source = p->lexer.source, .at = start};
  qd_text text = {.arena = p->arena};
  qd_token_kind before = QD_TOKEN_TIMES;
  int in_unit = 0; // its tokens so far, with the number
  for (int depth = 0, count = 0;; count++) {
    bool is_unit = comes_unit(p, lexer);
    qd_token token = qd_lex(&lexer);
    if (token.kind <= QD_TOKEN_STRAY || (depth == 0 && ends_term(token.kind, before))) break;
    if (count == MAX_TOKENS) return NULL;
    depth += (token.kind == QD_TOKEN_OPEN || token.kind == QD_TOKEN_OPEN_INDEX) -
             (token.kind == QD_TOKEN_CLOSE || token.kind == QD_TOKEN_CLOSE_INDEX);
    bool joins = token.kind == QD_TOKEN_TIMES || token.kind == QD_TOKEN_OVER;
    bool is_implied = in_unit != 1 && is_implied_product(before, token.kind);
    if (in_unit && (joins ? !comes_unit(p, lexer) : is_implied ? !is_unit : ends_term(token.kind, before))) {
      qd_text_put(&text, ")");
      in_unit = 0;
    }
    bool opens = have_units && !in_unit && token.kind == QD_TOKEN_NUMBER && before != QD_TOKEN_POWER &&
                 comes_unit(p, lexer);
    bool lacks_number = have_units && !in_unit && is_unit && before == QD_TOKEN_CLOSE; // as in (0, -10) m/s
    qd_text_printf(&text, opens ? "%s(%s " : "%s%s",
                   lacks_number ? "*(1 "
                   : is_implied ? "*"
                                : "",
                   qd_span_text(p->arena, qd_token_span(p, token)));
    in_unit += lacks_number;
    in_unit += opens || in_unit;
    before = token.kind;
  }
  if (in_unit) qd_text_put(&text, ")");
  return qd_text_string(&text);
}

// `2 m x` may be meant as `(2 m)*x` or as `2*m*x`; but no model calls something `kg/m^3`.
static const char *mended_product(qd_parser *p, bool is_unit) {
  const char *with_units = mended_term(p, p->term, true), *without = mended_term(p, p->term, false);
  if (!without) return "write `*` between factors, and brackets around a number with its unit";
  if (is_unit || strcmp(with_units, without) == 0) return qd_format(p->arena, "write `%s`", with_units);
  return qd_format(p->arena, "write `%s` for a unit, or `%s` for the model's own names", with_units, without);
}

const char *qd_mend_product(qd_parser *p) { return mended_product(p, false); }

static const char *mended_unit(const unit_reader *r) {
  const char *unit =
      qd_span_text(r->parser->arena, (qd_span){r->parser->lexer.source, r->start, r->sound_end});
  return mended_product(r->parser, r->parser->token.kind == QD_TOKEN_NUMBER || strchr(unit, '/'));
}

static void fail_in_unit(unit_reader *r, const qd_unit_error *error) {
  qd_parser *p = r->parser;
  if (p->failed) return;
  if (!error && (!r->number || qd_at_line_end(p))) {
    qd_fail_expecting(p, "a unit");
    return;
  }
  qd_span span = qd_token_span(p, p->token);
  const char *found = qd_span_text(p->arena, span);
  if (!r->number) {
    qd_fail(p, span, error->text, error->hint);
  } else if (r->sound_end > r->start) {
    qd_fail(p, span,
            qd_format(p->arena,
                      "`%s` is not part of a unit, but a unit takes in every `*`, `/` and `^` after it",
                      found),
            mended_unit(r));
  } else {
    const char *product = qd_format(p->arena, "to multiply, %s", qd_mend_product(p));
    qd_token next = qd_peek(p);
    if (strcmp(found, "x") == 0 && strcmp(next.text, "10") == 0)
      product = "a power of ten is written as in `5e4` or `5×10^4`";
    else if (error && error->hint && next.kind != QD_TOKEN_NAME)
      product = qd_format(p->arena, "%s (%s)", error->hint, product);
    qd_fail(p, span, qd_format(p->arena, "`%s` follows a number, but is not a unit", found), product);
  }
}

// ², ^2, ^-1 or ^(1/2)
static void read_exponent(unit_reader *r) {
  if (r->parser->token.kind == QD_TOKEN_SUPERSCRIPT) {
    qd_text_put(&r->text, "^");
    copy_token(r);
    return;
  }
  if (!copy_if(r, QD_TOKEN_POWER)) return;
  bool bracketed = copy_if(r, QD_TOKEN_OPEN);
  if (!copy_if(r, QD_TOKEN_MINUS)) qd_accept(r->parser, QD_TOKEN_PLUS);
  bool sound = copy_if(r, QD_TOKEN_NUMBER);
  if (sound && bracketed && copy_if(r, QD_TOKEN_OVER)) sound = copy_if(r, QD_TOKEN_NUMBER);
  if (sound && bracketed) sound = copy_if(r, QD_TOKEN_CLOSE);
  if (!sound) fail_in_unit(r, NULL);
}

static void read_unit_name(unit_reader *r) {
  qd_token token = r->parser->token;
  qd_unit unit;
  qd_unit_error error;
  bool is_one = !r->number && token.kind == QD_TOKEN_NUMBER && strcmp(token.text, "1") == 0;
  bool is_per_cent = !r->number && strcmp(token.text, "%") == 0;
  if (!is_one && !is_per_cent && !is_unit_name(token.kind))
    fail_in_unit(r, NULL);
  else if (!is_one && !qd_unit_parse(r->parser->arena, token.text, strlen(token.text), &unit, &error))
    fail_in_unit(r, &error);
  copy_token(r);
}

static void read_factors(unit_reader *r) {
  int depth = 0;
  do {
    while (copy_if(r, QD_TOKEN_OPEN)) depth++;
    read_unit_name(r);
    if (depth == 0 && r->sound_end == r->start) r->sound_end = r->parser->previous.end;
    read_exponent(r);
    for (; depth > 0 && copy_if(r, QD_TOKEN_CLOSE); depth--) read_exponent(r);
    // In `0.5 m*s'` the prime shows that `s` was not meant as a unit.
    qd_token_kind next = r->parser->token.kind;
    if (next == QD_TOKEN_PRIME || next == QD_TOKEN_DOUBLE_PRIME || next == QD_TOKEN_OPEN_INDEX)
      fail_in_unit(r, NULL);
    if (depth == 0) r->sound_end = r->parser->previous.end;
  } while (copy_if(r, QD_TOKEN_TIMES) || copy_if(r, QD_TOKEN_OVER));
  if (depth > 0) fail_in_unit(r, NULL);
}

static const qd_written_unit *read_unit(qd_parser *p, const qd_token *number) {
  uint32_t start = p->token.start;
  unit_reader reader = {p, number, start, start, {.arena = p->arena}};
  read_factors(&reader);
  qd_written_unit *written = QD_NEW(p->arena, qd_written_unit, 1);
  written->text = qd_text_string(&reader.text);
  written->span = qd_span_since(p, start);
  qd_unit_error error;
  if (!p->failed && !qd_unit_parse(p->arena, written->text, reader.text.length, &written->unit, &error))
    qd_fail(p, written->span, error.text, error.hint);
  return written;
}

const qd_written_unit *qd_parse_conversion(qd_parser *p) {
  return qd_accept(p, QD_TOKEN_ARROW) ? read_unit(p, NULL) : NULL;
}

// ---- Numbers ----

static void fail_after_operator(qd_parser *p, const qd_syntax *number, qd_token token, const char *op) {
  const char *unit = qd_span_text(p->arena, number->literal->unit->span), *hint = NULL;
  const char *left = qd_span_text(p->arena, p->left);
  const char *rest = mended_term(p, number->literal->unit->span.start, false);
  if (*op == '/' && p->token.kind == QD_TOKEN_NAME && rest) // as in 1/2 m r^2
    hint = qd_format(p->arena, "there is no implicit multiplication: write `%s%s%s/%s`",
                     strcmp(left, "1") == 0 ? "" : left, strcmp(left, "1") == 0 ? "" : "*", rest, token.text);
  else
    hint = qd_format(p->arena,
                     "write `%s%s(%s %s)` if the unit belongs to the %s, or `%s%s%s*(1 %s)` if to the whole",
                     left, op, token.text, unit, token.text, left, op, token.text, unit);
  qd_fail(p, number->span,
          qd_format(p->arena, "a number with a unit directly after `%s` can be read two ways", op), hint);
}

// Makes one number of `5.00×10^4` or `10⁻³` where a unit follows.
static void take_power_of_ten(qd_parser *p, qd_token *number) {
  qd_lexer ahead = p->lexer;
  qd_token token = p->token;
  bool has_mantissa = token.kind == QD_TOKEN_TIMES;
  if (has_mantissa ? strchr(number->text, 'e') || strcmp(qd_lex(&ahead).text, "10") != 0
                   : strcmp(number->text, "10") != 0)
    return;
  if (has_mantissa) token = qd_lex(&ahead);
  bool is_negative = false;
  if (token.kind == QD_TOKEN_POWER) {
    token = qd_lex(&ahead);
    is_negative = token.kind == QD_TOKEN_MINUS;
    if (is_negative) token = qd_lex(&ahead);
    if (token.kind != QD_TOKEN_NUMBER || strpbrk(token.text, ".e")) return;
  } else if (token.kind != QD_TOKEN_SUPERSCRIPT) {
    return;
  }
  if (!is_known_unit(p, qd_lex(&ahead))) return;
  while (p->token.start <= token.start) qd_take(p);
  number->text =
      qd_format(p->arena, "%se%s%s", has_mantissa ? number->text : "1", is_negative ? "-" : "", token.text);
  number->end = token.end;
}

qd_syntax *qd_parse_number(qd_parser *p, qd_token_kind after) {
  qd_token token = qd_take(p);
  if (after != QD_TOKEN_POWER) take_power_of_ten(p, &token);
  qd_literal *literal = read_literal(p, token);
  // In `mass = 1 at = ...` a comma is missing.
  bool at_key = p->token.kind == QD_TOKEN_NAME && p->in_keys && qd_peek(p).kind == QD_TOKEN_ASSIGN;
  if (is_unit_name(p->token.kind) && !at_key) literal->unit = read_unit(p, &token);
  qd_syntax *node = qd_new_syntax(p, QD_SYNTAX_NUMBER, token.start, NULL);
  node->literal = literal;
  if (!literal->unit || p->failed) return node;
  if (after == QD_TOKEN_OVER || after == QD_TOKEN_POWER)
    fail_after_operator(p, node, token, after == QD_TOKEN_OVER ? "/" : "^");
  else if (!qd_dim_is_none(literal->unit->unit.dim))
    p->has_units = true;
  return node;
}

qd_syntax *qd_parse_superscript(qd_parser *p) {
  qd_token token = qd_take(p);
  qd_syntax *node = qd_new_syntax(p, QD_SYNTAX_NUMBER, token.start, NULL);
  node->literal = read_literal(p, token);
  return node;
}
