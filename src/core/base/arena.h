// Arenas: memory that is freed all at once. Allocation never returns NULL; when memory runs out, control
// jumps to the qd_arena_try that encloses it, so that no caller checks and nothing leaks.
#pragma once

#include "qdot.h"

typedef struct qd_arena qd_arena;

qd_arena *qd_arena_create(void); // NULL when out of memory
// A scratch arena. It may be freed early, and otherwise goes with its parent.
qd_arena *qd_arena_child(qd_arena *parent);
void qd_arena_free(qd_arena *arena);
// Moves an arena and its children under another parent. With NULL it becomes a root, which its owner must
// free.
void qd_arena_move(qd_arena *arena, qd_arena *parent);

// Runs `work`, and returns its status or that of an escape. Every public function that allocates goes
// through it. An escape for want of memory adds its own message.
qdot_status qd_arena_try(qd_arena *arena, qdot_messages *messages, qdot_status (*work)(void *),
                         void *context);
// The same in a new arena, which is put in `*arena` first. The arena is freed if the work fails, and is
// otherwise the caller's.
qdot_status qd_arena_construct(qd_arena **arena, qdot_messages *messages, qdot_status (*work)(void *),
                               void *context);
// The same in one that is freed in any case.
qdot_status qd_arena_borrow(qd_arena **arena, qdot_messages *messages, qdot_status (*work)(void *),
                            void *context);
_Noreturn void qd_arena_escape(qd_arena *arena, qdot_status status);
// Reports an error to the enclosing try's messages, and escapes with QDOT_BAD_MODEL: for exceeded limits.
_Noreturn void qd_arena_refuse(qd_arena *arena, const char *reason);

// Calls release(resource) when the arena is freed: for files, mappings and other libraries' objects.
void qd_arena_defer(qd_arena *arena, void (*release)(void *), void *resource);

// A copy of all that an arena and its children hold, to release with free(); NULL when out of memory.
typedef struct qd_snapshot qd_snapshot;
qd_snapshot *qd_arena_snapshot(const qd_arena *arena);
qd_snapshot *qd_snapshot_copy(const qd_snapshot *snapshot);
// Puts those bytes back where they were. What has been allocated since stays allocated. False, with nothing
// changed, if some of that memory has been freed.
bool qd_arena_restore(qd_arena *arena, const qd_snapshot *snapshot);

// Zeroed, and aligned to 32 bytes if it is that large, or to 64 if it is a multiple of that.
void *qd_alloc(qd_arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
// A larger, zero-padded copy of an allocation, which is given up.
void *qd_grow(qd_arena *arena, void *old, size_t old_count, size_t count, size_t size)
    __attribute__((returns_nonnull));

#define QD_NEW(arena, type, count) ((type *)qd_alloc((arena), (size_t)(count), sizeof(type)))
#define QD_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

// A growing array; all zero is empty. A push may move `at`.
#define QD_LIST(type)    \
  struct {               \
    type *at;            \
    int count, capacity; \
  }

void *qd_list_reserve(qd_arena *arena, void *at, int count, int *capacity, size_t size)
    __attribute__((returns_nonnull));

#define QD_PUSH(arena, list, ...)                                                                      \
  do {                                                                                                 \
    __typeof__(*(list).at) pushed_ = __VA_ARGS__;                                                      \
    if ((list).count >= (list).capacity)                                                               \
      (list).at = qd_list_reserve((arena), (list).at, (list).count, &(list).capacity, sizeof pushed_); \
    (list).at[(list).count++] = pushed_;                                                               \
  } while (0)

typedef QD_LIST(int) qd_ints;

static inline bool qd_ints_have(const qd_ints *list, int value) {
  for (int i = 0; i < list->count; i++)
    if (list->at[i] == value) return true;
  return false;
}

// The loop over a list of ints, as pointers.
#define QD_EACH(i, list) for (const int *i = (list).at; i < (list).at + (list).count; i++)
