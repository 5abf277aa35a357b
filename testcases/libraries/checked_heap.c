/* Built without instrumentation, so that no fuzzer learns anything from it. */
#include "heap.h"

#include <stdlib.h>
#include <string.h>

/* Larger blocks would cost more time than all else that an input does. */
enum { MAX_BLOCK = 1 << 20, MAX_BLOCKS = 1 << 12 };

/* The first `kept` were there at heap_save, and are never really freed. */
static struct block {
    void *start, *saved;
    size_t size;
} blocks[MAX_BLOCKS];
static size_t live, kept;

void heap_save(void) {
    for (; kept < live; kept++) {
        struct block *block = &blocks[kept];
        block->saved = malloc(block->size);
        if (!block->saved)
            abort();
        memcpy(block->saved, block->start, block->size);
    }
}

void heap_restore(void) {
    while (live > kept)
        free(blocks[--live].start);
    for (size_t i = 0; i < kept; i++)
        memcpy(blocks[i].start, blocks[i].saved, blocks[i].size);
}

/* Zeroed, so that a read of what was never written does the same in every run. */
void *heap_malloc(size_t size) {
    void *start = size <= MAX_BLOCK && live < MAX_BLOCKS ? calloc(1, size) : NULL;
    if (start)
        blocks[live++] = (struct block){.start = start, .size = size};
    return start;
}

void *heap_calloc(size_t count, size_t size) {
    size_t total;
    return __builtin_mul_overflow(count, size, &total) ? NULL : heap_malloc(total);
}

static struct block *block_at(const void *start) {
    for (size_t i = live; i--;)
        if (blocks[i].start == start)
            return &blocks[i];
    return NULL;
}

/* A pointer that is not ours goes to libc all the same, for ASan to say what is wrong with it. */
void heap_free(void *start) {
    struct block *block = start ? block_at(start) : NULL;
    if (block && block < blocks + kept)
        return;
    if (block)
        *block = blocks[--live];
    free(start);
}

void *heap_realloc(void *old, size_t size) {
    void *start = heap_malloc(size);
    if (start && old) {
        const struct block *block = block_at(old);
        if (block)
            memcpy(start, old, block->size < size ? block->size : size);
        heap_free(old);
    }
    return start;
}

char *heap_strdup(const char *text) {
    size_t size = strlen(text) + 1;
    char *copy = heap_malloc(size);
    return copy ? memcpy(copy, text, size) : NULL;
}
