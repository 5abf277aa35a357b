/* alloc.h: allocation that never returns NULL: a lack of memory ends the
 * program with a message. Release everything with free(). */
#ifndef SP_BASE_ALLOC_H
#define SP_BASE_ALLOC_H

#include <stdlib.h>

#define ARRAY_LEN(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define ORDER(a, b) (((a) > (b)) - ((a) < (b))) /* For qsort(). */

/* Passes on what another allocator returned, unless that is NULL. */
void *must(void *allocated) __attribute__((returns_nonnull));

void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xrealloc(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
void *xmemdup(const void *data, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xformat(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* Every bit is set, so each unsigned item starts as the greatest of its type. */
void *xcalloc_ones(size_t count, size_t size) __attribute__((returns_nonnull));

/* Zeros that are shared with the children forked from now on. Not for free(). */
void *xcalloc_shared(size_t count, size_t size) __attribute__((returns_nonnull));
void free_shared(void *memory, size_t count, size_t size);

/* Adds `more` to the allocated `*text`, after the separator unless `*text` is still NULL. */
void append_text(char **text, const char *separator, const char *more);

/* Returns `array` with room for `needed` items, at least doubling `*capacity`
 * when it must move. New room is not cleared. */
void *grow(void *array, size_t *capacity, size_t needed, size_t item_size)
    __attribute__((returns_nonnull));

/* Gives free pages in the midst of the heap back to the system. Takes milliseconds. */
void release_free_memory(void);

#endif
