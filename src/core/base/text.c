#include "core/base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <utf8proc.h>

char *qd_copy(qd_arena *arena, const char *text, size_t length) {
  char *copy = QD_NEW(arena, char, length + 1);
  if (length > 0) memcpy(copy, text, length);
  return copy;
}

// Makes room for `length` more bytes and the terminator.
static char *reserve(qd_text *text, size_t length) {
  if (text->length + length >= text->capacity) {
    size_t capacity = 2 * text->capacity + length + 1;
    text->bytes = qd_grow(text->arena, text->bytes, text->capacity, capacity, 1);
    text->capacity = capacity;
  }
  return text->bytes + text->length;
}

void qd_text_append(qd_text *text, const char *bytes, size_t length) {
  char *end = reserve(text, length);
  if (length > 0) memcpy(end, bytes, length);
  end[length] = '\0';
  text->length += length;
}

void qd_text_put(qd_text *text, const char *string) { qd_text_append(text, string, strlen(string)); }

static void append_formatted(qd_text *text, const char *format, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  size_t length = qd_print_list(NULL, 0, format, again);
  va_end(again);
  text->length += qd_print_list(reserve(text, length), length + 1, format, arguments);
}

void qd_text_printf(qd_text *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  append_formatted(text, format, arguments);
  va_end(arguments);
}

char *qd_trim(char *text) {
  for (char *end = text + strlen(text); end > text && end[-1] == ' ';) *--end = '\0';
  return text + strspn(text, " ");
}

char *qd_format_list(qd_arena *arena, const char *format, va_list arguments) {
  qd_text text = {.arena = arena};
  append_formatted(&text, format, arguments);
  return text.bytes;
}

char *qd_format(qd_arena *arena, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = qd_format_list(arena, format, arguments);
  va_end(arguments);
  return text;
}

const char *qd_text_string(const qd_text *text) { return text->bytes ? text->bytes : ""; }

const char *qd_as_utf8(qd_arena *arena, const char *text) {
  char *copy = qd_copy(arena, text, strlen(text));
  for (char *at = copy; *at;) {
    int32_t character = 0;
    utf8proc_ssize_t length = utf8proc_iterate((const uint8_t *)at, -1, &character);
    if (length < 0) *at = '?';
    at += length < 0 ? 1 : length;
  }
  return copy;
}
