/* Built without instrumentation, so that no fuzzer learns anything from it. */
#include "heap.h"

#include <stdlib.h>
#include <string.h>

enum { HEAP_SIZE = 16 << 20, ALIGNMENT = 16 };

/* Blocks are never reused within an input, so each starts as zeros, and nothing can leak. A
 * block's size lies just before it. */
static _Alignas(ALIGNMENT) char heap[HEAP_SIZE];
static size_t used, saved_used;
static char *saved;

void heap_save(void) {
    saved = malloc(used);
    if (!saved)
        abort();
    memcpy(saved, heap, used);
    saved_used = used;
}

void heap_restore(void) {
    memcpy(heap, saved, saved_used);
    memset(heap + saved_used, 0, used - saved_used);
    used = saved_used;
}

void *heap_malloc(size_t size) {
    if (size > HEAP_SIZE || used + size + 2 * (size_t)ALIGNMENT > HEAP_SIZE)
        return NULL;
    char *block = heap + used + ALIGNMENT;
    memcpy(block - sizeof size, &size, sizeof size);
    used += ALIGNMENT + (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return block;
}

void *heap_calloc(size_t count, size_t size) {
    size_t total;
    return __builtin_mul_overflow(count, size, &total) ? NULL : heap_malloc(total);
}

void *heap_realloc(void *old, size_t size) {
    void *block = heap_malloc(size);
    if (block && old) {
        size_t old_size;
        memcpy(&old_size, (char *)old - sizeof old_size, sizeof old_size);
        memcpy(block, old, old_size < size ? old_size : size);
    }
    return block;
}

char *heap_strdup(const char *text) {
    size_t size = strlen(text) + 1;
    char *copy = heap_malloc(size);
    return copy ? memcpy(copy, text, size) : NULL;
}

void heap_free(void *block) {
    (void)block;
}
