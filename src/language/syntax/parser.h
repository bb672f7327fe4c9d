// What the parser's files share. After its first error in a statement the parser sees only the end of the
// text, so that every rule returns by itself; the rules then return nodes that nobody reads.
#pragma once

#include "core/base/text.h"
#include "language/syntax/tree.h"

// What the files of one model share.
typedef struct {
  qd_tree *tree;
  const qd_tree *original;
  int depth;
  qd_map components;           // name -> qd_statement
  QD_LIST(const char *) kinds; // their names
  QD_LIST(qd_statement *) instances;
} qd_reading;

typedef struct {
  qd_arena *arena;
  qd_reading *reading;
  qd_problems *problems;
  qd_lexer lexer;
  qd_token token, previous;

  int nesting;      // of brackets and loops
  int recursion;    // of operators
  qd_token bracket; // the innermost one that is open
  bool in_keys;     // among the `key = value` of a part
  qd_span left;     // what stands before the latest operator
  uint32_t term;    // where the product at hand begins
  bool in_model, has_units;
  int n_statements, n_nodes;
  int n_lines;      // that end before `counted`
  uint32_t counted; //

  bool failed;
  struct {
    qd_span span;
    const char *text, *hint;
    qd_token previous, bracket;
  } failure;

  qd_syntax *spare; // nodes are allocated in blocks
  int n_spare;
} qd_parser;

// ---- parser.c ----

// False, with an error, if the source is not text.
bool qd_parser_start(qd_parser *p, qd_arena *arena, const qd_source *source, qd_problems *problems);
// Forgets a failure, and reads on from the start of a line.
void qd_parser_restart(qd_parser *p, uint32_t at);

qd_token qd_take(qd_parser *p);
qd_token qd_peek(const qd_parser *p); // the token after the present one
bool qd_accept(qd_parser *p, qd_token_kind kind);
// `wanted` completes "expected ...".
qd_token qd_require(qd_parser *p, qd_token_kind kind, const char *wanted);
bool qd_at_line_end(const qd_parser *p);

qd_span qd_token_span(const qd_parser *p, qd_token token);
qd_span qd_span_since(const qd_parser *p, uint32_t start); // up to the last token taken
qd_syntax *qd_new_syntax(qd_parser *p, qd_syntax_kind kind, uint32_t start, qd_syntax *operands);

void qd_fail(qd_parser *p, qd_span span, const char *text, const char *hint);
void qd_fail_expecting(qd_parser *p, const char *wanted);
void qd_fail_if_juxtaposed(qd_parser *p); // an operand directly after another
void qd_report_failure(qd_parser *p);
void qd_nest(qd_parser *p); // one level deeper, within the limit

// ---- literals.c ----

// `after` is the token before the number and its signs.
qd_syntax *qd_parse_number(qd_parser *p, qd_token_kind after);
qd_syntax *qd_parse_superscript(qd_parser *p);
// A hint that shows the product at hand as it should be written.
const char *qd_mend_product(qd_parser *p);
// `-> UNIT`, or NULL if no arrow follows.
const qd_written_unit *qd_parse_conversion(qd_parser *p);

// ---- statements.c ----

// The statements of another file, within the limits that `outer` has counted towards.
qd_statement *qd_parse_file(qd_parser *outer, const qd_source *source);
const char *qd_hint_for_word(qd_arena *arena, const char *word, const char *const *known, int count);

// ---- components.c ----

void qd_parse_component_head(qd_parser *p, qd_statement *s);
bool qd_at_instance(const qd_parser *p);
void qd_find_components(qd_reading *reading, qd_problems *problems); // of the instances
qd_statement *qd_include(qd_parser *p, const qd_statement *s);

// ---- expressions.c ----

qd_syntax *qd_parse_expression(qd_parser *p);
// A name that is being declared.
qd_syntax *qd_parse_new_name(qd_parser *p, bool with_indices);
// `in FIRST..LAST`: the first bound, with the last as its `next`.
qd_syntax *qd_parse_range(qd_parser *p);
