#include "core/base/arena.h"

#include "core/base/message.h"

#include <limits.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 64, FIRST_BLOCK = 2048, LAST_BLOCK = 1 << 16 };

// An allocation this large has a block to itself, which growing it frees. Under ASan all do, so that
// overruns are caught.
#ifdef __SANITIZE_ADDRESS__
static const size_t own_block = 1;
#else
static const size_t own_block = 8192;
#endif

typedef struct block {
  struct block *next, **link; // `link` points to the pointer to this block
  void *memory;
  size_t size, serial; // the serial number is unique under one root
} block;

typedef struct deferred {
  struct deferred *next;
  void (*release)(void *);
  void *resource;
} deferred;

typedef struct {
  jmp_buf target;
  qdot_messages *messages;
  volatile qdot_status status;
} attempt;

struct qd_arena {
  qd_arena *root, *children, *next, **link;
  attempt *attempt; // of a root
  block *blocks;
  deferred *deferred;
  char *free;
  size_t left, next_block;
  size_t n_blocks; // of a root: all that there have been
};

qd_arena *qd_arena_create(void) {
  qd_arena *arena = calloc(1, sizeof *arena);
  if (arena) *arena = (qd_arena){.root = arena, .next_block = FIRST_BLOCK};
  return arena;
}

static void link_to(qd_arena *parent, qd_arena *arena) {
  arena->next = parent->children;
  arena->link = &parent->children;
  if (arena->next) arena->next->link = &arena->next;
  parent->children = arena;
}

static void unlink_arena(qd_arena *arena) {
  if (arena->link) *arena->link = arena->next;
  if (arena->next) arena->next->link = arena->link;
  arena->next = NULL;
  arena->link = NULL;
}

qd_arena *qd_arena_child(qd_arena *parent) {
  qd_arena *arena = qd_arena_create();
  if (!arena) qd_arena_escape(parent, QDOT_NO_MEMORY);
  arena->root = parent->root;
  link_to(parent, arena);
  return arena;
}

static void set_root(qd_arena *arena, qd_arena *root) {
  arena->root = root;
  for (block *b = arena->blocks; b; b = b->next) b->serial = ++root->n_blocks;
  for (qd_arena *child = arena->children; child; child = child->next) set_root(child, root);
}

void qd_arena_move(qd_arena *arena, qd_arena *parent) {
  unlink_arena(arena);
  set_root(arena, parent ? parent->root : arena);
  if (parent) link_to(parent, arena);
}

static void free_tree(qd_arena *arena) {
  for (qd_arena *child = arena->children, *next; child; child = next) {
    next = child->next;
    free_tree(child);
  }
  for (const deferred *d = arena->deferred; d; d = d->next) d->release(d->resource);
  for (block *b = arena->blocks, *next; b; b = next) {
    next = b->next;
    free(b->memory);
  }
  free(arena);
}

void qd_arena_free(qd_arena *arena) {
  if (!arena) return;
  unlink_arena(arena);
  free_tree(arena);
}

qdot_status qd_arena_try(qd_arena *arena, qdot_messages *messages, qdot_status (*work)(void *),
                         void *context) {
  qd_arena *volatile root = arena->root;
  attempt *volatile outer = root->attempt;
  attempt current;
  current.messages = messages;
  root->attempt = &current;
  if (setjmp(current.target) == 0) current.status = work(context);
  root->attempt = outer;
  return current.status;
}

qdot_status qd_arena_construct(qd_arena **arena, qdot_messages *messages, qdot_status (*work)(void *),
                               void *context) {
  qd_arena *made = *arena = qd_arena_create();
  if (!made) return QDOT_NO_MEMORY;
  qdot_status status = qd_arena_try(made, messages, work, context);
  if (status != QDOT_OK) qd_arena_free(made);
  return status;
}

qdot_status qd_arena_borrow(qd_arena **arena, qdot_messages *messages, qdot_status (*work)(void *),
                            void *context) {
  qdot_status status = qd_arena_construct(arena, messages, work, context);
  if (status == QDOT_OK) qd_arena_free(*arena);
  return status;
}

void qd_arena_escape(qd_arena *arena, qdot_status status) {
  attempt *current = arena->root->attempt;
  if (status == QDOT_NO_MEMORY) qd_error(current->messages, QD_NOWHERE, "out of memory");
  current->status = status;
  longjmp(current->target, 1);
}

void qd_arena_refuse(qd_arena *arena, const char *reason) {
  qd_error(arena->root->attempt->messages, QD_NOWHERE, "%s", reason);
  qd_arena_escape(arena, QDOT_BAD_MODEL);
}

static size_t padding(const void *address, size_t alignment) { return -(uintptr_t)address & (alignment - 1); }

static char *data_in(char *memory) {
  return memory + sizeof(block) + padding(memory + sizeof(block), ALIGNMENT);
}

// Zeroed bytes with their block's header just before them; NULL when out of memory.
static char *add_block(qd_arena *arena, size_t bytes) {
  char *memory = calloc(1, bytes + sizeof(block) + ALIGNMENT - sizeof(void *));
  if (!memory) return NULL;
  char *data = data_in(memory);
  block *b = (block *)data - 1;
  *b = (block){.next = arena->blocks,
               .link = &arena->blocks,
               .memory = memory,
               .size = bytes,
               .serial = ++arena->root->n_blocks};
  if (b->next) b->next->link = &b->next;
  arena->blocks = b;
  return data;
}

static void *take(qd_arena *arena, size_t bytes) {
  if (bytes >= own_block) return add_block(arena, bytes);
  size_t skip = padding(arena->free, bytes < 32 ? 16 : bytes % ALIGNMENT ? 32 : ALIGNMENT);
  if (!arena->free || skip + bytes > arena->left) {
    size_t size = arena->next_block > bytes ? arena->next_block : bytes;
    char *data = add_block(arena, size);
    if (!data) return NULL;
    arena->free = data;
    arena->left = size;
    if (arena->next_block < LAST_BLOCK) arena->next_block *= 2;
    skip = 0;
  }
  char *result = arena->free + skip;
  arena->free = result + bytes;
  arena->left -= skip + bytes;
  return result;
}

void *qd_alloc(qd_arena *arena, size_t count, size_t size) {
  size_t bytes = 0;
  void *result = NULL;
  if (!__builtin_mul_overflow(count, size, &bytes) && bytes < PTRDIFF_MAX / 2) result = take(arena, bytes);
  if (!result) qd_arena_escape(arena, QDOT_NO_MEMORY);
  return result;
}

void *qd_grow(qd_arena *arena, void *old, size_t old_count, size_t count, size_t size) {
  void *result = qd_alloc(arena, count, size);
  if (old_count == 0) return result;
  memcpy(result, old, old_count * size);
  if (old_count * size >= own_block) {
    block *b = (block *)old - 1;
    *b->link = b->next;
    if (b->next) b->next->link = b->link;
    free(b->memory);
  }
  return result;
}

void qd_arena_defer(qd_arena *arena, void (*release)(void *), void *resource) {
  deferred *d = take(arena, sizeof *d);
  if (!d) {
    release(resource);
    qd_arena_escape(arena, QDOT_NO_MEMORY);
  }
  *d = (deferred){arena->deferred, release, resource};
  arena->deferred = d;
}

// In place if it can be, and without zeros: a large list is then neither copied nor faulted in again.
static void *extend(qd_arena *arena, void *old, size_t old_bytes, size_t bytes) {
  block before = ((block *)old)[-1];
  size_t offset = (size_t)((char *)old - (char *)before.memory);
  char *memory = realloc(before.memory, bytes + sizeof(block) + ALIGNMENT - sizeof(void *));
  if (!memory) qd_arena_escape(arena, QDOT_NO_MEMORY);
  char *data = data_in(memory);
  if (data != memory + offset) memmove(data, memory + offset, old_bytes);
  block *b = *before.link = (block *)data - 1;
  *b = (block){before.next, before.link, memory, bytes, ++arena->root->n_blocks};
  if (b->next) b->next->link = &b->next;
  return data;
}

void *qd_list_reserve(qd_arena *arena, void *at, int count, int *capacity, size_t size) {
  if (count < *capacity) return at;
  if (count > INT_MAX / 2) qd_arena_escape(arena, QDOT_NO_MEMORY);
  int wanted = count < 4 ? 8 : 2 * count;
  bool is_large = (size_t)*capacity * size >= own_block && (size_t)wanted < PTRDIFF_MAX / 2 / size;
  void *result = is_large ? extend(arena, at, *capacity * size, wanted * size)
                          : qd_grow(arena, at, *capacity, wanted, size);
  if (*capacity == 0 && count > 0) memcpy(result, at, count * size); // the list was a view of an array
  *capacity = wanted;
  return result;
}

// ---- Snapshots ----

// Each block's serial number and bytes, in the order of a walk. Later walks meet the same blocks in the same
// order, with newer ones among them.
struct qd_snapshot {
  size_t size;
  char bytes[];
};

typedef enum { MEASURE, SAVE, FIND, RESTORE } copying;

// Returns the place in the snapshot after this arena's blocks.
static size_t walk(const qd_arena *arena, copying task, char *bytes, size_t at, size_t end) {
  for (block *b = arena->blocks; b && at < end; b = b->next) {
    if (task >= FIND && memcmp(bytes + at, &b->serial, sizeof b->serial) != 0) continue;
    if (task == SAVE) memcpy(bytes + at, &b->serial, sizeof b->serial);
    at += sizeof b->serial;
    if (task == SAVE) memcpy(bytes + at, b + 1, b->size);
    if (task == RESTORE) memcpy(b + 1, bytes + at, b->size);
    at += b->size;
  }
  for (const qd_arena *child = arena->children; child; child = child->next)
    at = walk(child, task, bytes, at, end);
  return at;
}

qd_snapshot *qd_arena_snapshot(const qd_arena *arena) {
  size_t size = walk(arena, MEASURE, NULL, 0, SIZE_MAX);
  qd_snapshot *snapshot = malloc(sizeof *snapshot + size);
  if (snapshot) snapshot->size = walk(arena, SAVE, snapshot->bytes, 0, size);
  return snapshot;
}

qd_snapshot *qd_snapshot_copy(const qd_snapshot *snapshot) {
  qd_snapshot *copy = malloc(sizeof *copy + snapshot->size);
  return copy ? memcpy(copy, snapshot, sizeof *copy + snapshot->size) : NULL;
}

bool qd_arena_restore(qd_arena *arena, const qd_snapshot *snapshot) {
  char *bytes = (char *)snapshot->bytes;
  return walk(arena, FIND, bytes, 0, snapshot->size) == snapshot->size &&
         walk(arena, RESTORE, bytes, 0, snapshot->size) == snapshot->size;
}
