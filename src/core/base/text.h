// Strings in an arena, and numbers as text whatever the locale.
#pragma once

#include "core/base/arena.h"
#include "core/base/message.h"

#include <stdarg.h>

char *qd_copy(qd_arena *arena, const char *text, size_t length); // adds the terminator
char *qd_trim(char *text);                                       // without the spaces at its ends, in place
char *qd_format(qd_arena *arena, const char *format, ...) QD_PRINTF(2);
char *qd_format_list(qd_arena *arena, const char *format, va_list arguments);

// A growing string: start with {.arena = arena}.
typedef struct {
  qd_arena *arena;
  char *bytes;
  size_t length, capacity;
} qd_text;

void qd_text_append(qd_text *text, const char *bytes, size_t length);
void qd_text_put(qd_text *text, const char *string);
void qd_text_printf(qd_text *text, const char *format, ...) QD_PRINTF(2);
const char *qd_text_string(const qd_text *text); // terminated; "" while empty

// A copy with a ? for each byte that is not UTF-8, as in a file's name from an old system.
const char *qd_as_utf8(qd_arena *arena, const char *text);

// A number in digits that read back as the same, for use within one statement: qd_digits(x).text
typedef struct {
  char text[QDOT_NUMBER_SIZE];
} qd_number_text;
qd_number_text qd_digits(double value);

// strtod, snprintf, vsnprintf, strcasecmp and strncasecmp, as the C locale has them.
double qd_number_parse(const char *text, char **end);
int qd_print_into(char *buffer, size_t size, const char *format, ...) QD_PRINTF(3);
int qd_print_list(char *buffer, size_t size, const char *format, va_list arguments);
int qd_compare_any_case(const char *a, const char *b);
int qd_compare_start_any_case(const char *a, const char *b, size_t length);
