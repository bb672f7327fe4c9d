// Expressions, by precedence climbing.
#include "language/syntax/parser.h"

#include <string.h>

// Each level of parentheses may hold a few operators that wait for their right side.
enum { MAX_RECURSION = 6000 };
enum { MAX_NAME = 1000 }; // keeps each look-up quick

typedef enum {
  NONE,
  DISJUNCTION,
  CONJUNCTION,
  NEGATION,
  COMPARISON,
  TERMS,
  FACTORS,
  SIGNED,
  POWER
} precedence;

static qd_syntax *parse_from(qd_parser *p, precedence lowest, qd_token_kind after);

static precedence precedence_of(qd_token_kind kind) {
  switch (kind) {
  case QD_TOKEN_OR: return DISJUNCTION;
  case QD_TOKEN_AND: return CONJUNCTION;
  case QD_TOKEN_PLUS:
  case QD_TOKEN_MINUS: return TERMS;
  case QD_TOKEN_TIMES:
  case QD_TOKEN_OVER: return FACTORS;
  case QD_TOKEN_POWER: return POWER;
  default: return kind >= QD_TOKEN_LESS && kind <= QD_TOKEN_UNEQUAL ? COMPARISON : NONE;
  }
}

// ---- Brackets ----

// Returns the bracket that was innermost before.
static qd_token open_bracket(qd_parser *p, qd_token_kind kind) {
  qd_token outer = p->bracket;
  p->bracket = qd_require(p, kind, "`(`");
  qd_nest(p);
  return outer;
}

static void close_bracket(qd_parser *p, const qd_token *outer) {
  if (p->bracket.kind == QD_TOKEN_OPEN_INDEX)
    qd_require(p, QD_TOKEN_CLOSE_INDEX, "`]`");
  else
    qd_require(p, QD_TOKEN_CLOSE, "`)`");
  p->bracket = *outer;
  p->nesting--;
}

static qd_syntax *parse_list(qd_parser *p, qd_token_kind bracket) {
  qd_token outer = open_bracket(p, bracket);
  qd_syntax *first = qd_parse_expression(p);
  for (qd_syntax *last = first; qd_accept(p, QD_TOKEN_COMMA); last = last->next)
    last->next = qd_parse_expression(p);
  close_bracket(p, &outer);
  return first;
}

// ---- Names ----

// With its indices.
static qd_syntax *parse_name(qd_parser *p) {
  qd_token name = qd_require(p, QD_TOKEN_NAME, "a name");
  if (name.end - name.start > MAX_NAME)
    qd_fail(p, qd_token_span(p, name), "this name is longer than 1,000 bytes", NULL);
  qd_syntax *indices = p->token.kind == QD_TOKEN_OPEN_INDEX ? parse_list(p, QD_TOKEN_OPEN_INDEX) : NULL;
  qd_syntax *node = qd_new_syntax(p, QD_SYNTAX_NAME, name.start, indices);
  node->text = name.text;
  return node;
}

static bool is_reserved(qd_token token) {
  static const char *const reserved[] = {"t",  "pi", "energy", "and", "or",  "not",
                                         "if", "in", "for",    "end", "then"};
  for (int i = 0; i < QD_COUNT(reserved); i++)
    if (token.kind != QD_TOKEN_STRING && strcmp(token.text, reserved[i]) == 0) return true;
  return false;
}

qd_syntax *qd_parse_new_name(qd_parser *p, bool with_indices) {
  if (is_reserved(p->token))
    qd_fail(p, qd_token_span(p, p->token),
            qd_format(p->arena, "`%s` is reserved, and cannot be declared", p->token.text),
            "choose another name");
  qd_syntax *name = parse_name(p);
  if (name->operands && !with_indices) qd_fail(p, name->span, "this name is local, and takes no index", NULL);
  return name;
}

qd_syntax *qd_parse_range(qd_parser *p) {
  qd_require(p, QD_TOKEN_IN, "`in`, as in `i in 1..n`,");
  qd_syntax *first = qd_parse_expression(p);
  qd_require(p, QD_TOKEN_RANGE, "`..`, as in `i in 1..n`,");
  first->next = qd_parse_expression(p);
  return first;
}

// ---- Operands ----

static qd_syntax *parse_parentheses(qd_parser *p) {
  uint32_t start = p->token.start;
  qd_syntax *first = parse_list(p, QD_TOKEN_OPEN);
  if (first->next) return qd_new_syntax(p, QD_SYNTAX_TUPLE, start, first);
  first->span = qd_span_since(p, start);
  first->in_parentheses = true;
  return first;
}

static qd_syntax *parse_if(qd_parser *p) {
  uint32_t start = qd_take(p).start;
  qd_syntax *node = qd_new_syntax(p, QD_SYNTAX_IF, start, parse_list(p, QD_TOKEN_OPEN));
  const qd_syntax *then = node->operands->next;
  if (!then || !then->next || then->next->next)
    qd_fail(p, node->span, "`if` takes three arguments", "write if(CONDITION, a, b)");
  return node;
}

static bool at_sum(const qd_parser *p) {
  if (strcmp(p->token.text, "sum") != 0) return false;
  qd_lexer ahead = p->lexer;
  if (qd_lex(&ahead).kind != QD_TOKEN_OPEN) return false;
  if (qd_lex(&ahead).kind != QD_TOKEN_NAME) return false;
  return qd_lex(&ahead).kind == QD_TOKEN_IN;
}

static qd_syntax *parse_sum(qd_parser *p) {
  uint32_t start = qd_take(p).start;
  qd_token outer = open_bracket(p, QD_TOKEN_OPEN);
  const char *variable = qd_parse_new_name(p, false)->text;
  qd_syntax *bounds = qd_parse_range(p);
  qd_require(p, QD_TOKEN_COMMA, "a comma and the term to add up");
  bounds->next->next = qd_parse_expression(p);
  close_bracket(p, &outer);
  qd_syntax *node = qd_new_syntax(p, QD_SYNTAX_SUM, start, bounds);
  node->text = variable;
  return node;
}

static qd_syntax *parse_string(qd_parser *p) {
  qd_token token = qd_require(p, QD_TOKEN_STRING, "a value");
  qd_syntax *node = qd_new_syntax(p, QD_SYNTAX_STRING, token.start, NULL);
  node->text = token.text;
  return node;
}

static qd_syntax *parse_primary(qd_parser *p, qd_token_kind after) {
  switch (p->token.kind) {
  case QD_TOKEN_NUMBER: return qd_parse_number(p, after);
  case QD_TOKEN_NAME: return at_sum(p) ? parse_sum(p) : parse_name(p);
  case QD_TOKEN_OPEN: return parse_parentheses(p);
  case QD_TOKEN_IF: return parse_if(p);
  default: return parse_string(p);
  }
}

static qd_syntax *wrap(qd_parser *p, qd_syntax_kind kind, qd_syntax *operand) {
  return qd_new_syntax(p, kind, operand->span.start, operand);
}

static qd_syntax *join(qd_parser *p, qd_token_kind op, qd_syntax *left, qd_syntax *right) {
  left->next = right;
  qd_syntax *node = wrap(p, QD_SYNTAX_BINARY, left);
  node->op = op;
  return node;
}

static qd_syntax *parse_member(qd_parser *p, qd_syntax *operand) {
  const char *name = qd_require(p, QD_TOKEN_NAME, "a component or a result after the dot").text;
  if (p->token.kind == QD_TOKEN_OPEN_INDEX) operand->next = parse_list(p, QD_TOKEN_OPEN_INDEX);
  qd_syntax *node = wrap(p, QD_SYNTAX_MEMBER, operand);
  node->text = name;
  return node;
}

static bool can_be_called(const qd_syntax *node) {
  return !node->in_parentheses && (node->kind == QD_SYNTAX_NAME || node->kind == QD_SYNTAX_MEMBER);
}

static qd_syntax *parse_postfix(qd_parser *p, qd_syntax *node) {
  for (;;) {
    if (qd_accept(p, QD_TOKEN_PRIME)) {
      node = wrap(p, QD_SYNTAX_PRIME, node);
    } else if (qd_accept(p, QD_TOKEN_DOUBLE_PRIME)) {
      node = wrap(p, QD_SYNTAX_PRIME, wrap(p, QD_SYNTAX_PRIME, node));
    } else if (qd_accept(p, QD_TOKEN_DOT)) {
      node = parse_member(p, node);
    } else if (p->token.kind == QD_TOKEN_SUPERSCRIPT) {
      node = join(p, QD_TOKEN_POWER, node, qd_parse_superscript(p));
    } else if (p->token.kind == QD_TOKEN_OPEN && can_be_called(node)) {
      if (qd_peek(p).kind == QD_TOKEN_CLOSE) {
        qd_token outer = open_bracket(p, QD_TOKEN_OPEN);
        close_bracket(p, &outer);
      } else {
        node->next = parse_list(p, QD_TOKEN_OPEN);
      }
      node = wrap(p, QD_SYNTAX_CALL, node);
    } else {
      qd_fail_if_juxtaposed(p);
      return node;
    }
  }
}

// ---- Operators ----

static qd_syntax *parse_operand(qd_parser *p, precedence lowest, qd_token_kind after) {
  qd_token_kind op = p->token.kind;
  bool negates = op == QD_TOKEN_NOT && lowest <= NEGATION;
  if (!negates && op != QD_TOKEN_MINUS && op != QD_TOKEN_PLUS)
    return parse_postfix(p, parse_primary(p, after));
  uint32_t start = qd_take(p).start;
  qd_syntax *node =
      qd_new_syntax(p, QD_SYNTAX_UNARY, start, parse_from(p, negates ? NEGATION : SIGNED, after));
  node->op = op;
  return node;
}

static qd_syntax *parse_comparisons(qd_parser *p, qd_syntax *first) {
  for (qd_syntax *last = first; precedence_of(p->token.kind) == COMPARISON; last = last->next) {
    qd_token_kind relation = qd_take(p).kind;
    last->next = parse_from(p, TERMS, relation);
    last->next->relation = relation;
  }
  return wrap(p, QD_SYNTAX_COMPARE, first);
}

// An expression whose operators bind at least as tightly as `lowest`; `after` is the operator before it.
static qd_syntax *parse_from(qd_parser *p, precedence lowest, qd_token_kind after) {
  if (++p->recursion > MAX_RECURSION)
    qd_give_up(p->problems, qd_token_span(p, p->token), "operators are nested too deeply, past the limit");
  uint32_t outer_term = p->term;
  if (after != QD_TOKEN_TIMES && after != QD_TOKEN_OVER && after != QD_TOKEN_POWER) p->term = p->token.start;
  qd_syntax *left = parse_operand(p, lowest, after);
  for (int terms = 2; precedence_of(p->token.kind) >= lowest; terms++) {
    if (terms > QD_MAX_EXPANSION) qd_give_up(p->problems, qd_token_span(p, p->token), qd_too_large);
    qd_token_kind op = p->token.kind;
    precedence level = precedence_of(op);
    if (level == COMPARISON) {
      left = parse_comparisons(p, left);
    } else {
      qd_accept(p, op);
      p->left = left->span;
      left = join(p, op, left, parse_from(p, level == POWER ? SIGNED : level + 1, op));
    }
  }
  p->recursion--;
  p->term = outer_term;
  return left;
}

qd_syntax *qd_parse_expression(qd_parser *p) { return parse_from(p, DISJUNCTION, QD_TOKEN_EOF); }
