// Reporting errors and warnings at a place in a source text.
#pragma once

#include "qdot.h"

typedef struct {
  const char *name; // a path, or the option that the text came with
  const char *text;
  size_t length;
} qd_source;

// The bytes [start, end) of a source. All zero is no place.
typedef struct {
  const qd_source *source;
  uint32_t start, end;
} qd_span;

#define QD_NOWHERE ((qd_span){0})
#define QD_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))

#define QD_TRY(call)                        \
  do {                                      \
    qdot_status status_ = (call);           \
    if (status_ != QDOT_OK) return status_; \
  } while (0)

// These copy all they need, never escape, and accept NULL for `messages`.
void qd_error(qdot_messages *messages, qd_span span, const char *format, ...) QD_PRINTF(3);
void qd_warning(qdot_messages *messages, qd_span span, const char *format, ...) QD_PRINTF(3);
// Suggests a fix for the message just reported.
void qd_hint(qdot_messages *messages, const char *format, ...) QD_PRINTF(2);
// Adds a copy of another list's message.
void qd_message_copy(qdot_messages *messages, const qdot_message *message);

int qd_span_line(qd_span span); // from 1; 0 for no place
