/* heap.h: a heap that can be put back as it was, for a program that was not made to run twice.
 * bump_heap.c is the quick one, and checked_heap.c the one in which ASan sees each block. */
#pragma once

#include <stddef.h>

/* Remembers the blocks that exist now, with their contents. */
void heap_save(void);

/* Puts those back, and drops all others. */
void heap_restore(void);

void *heap_malloc(size_t size);
void *heap_calloc(size_t count, size_t size);
void *heap_realloc(void *old, size_t size);
char *heap_strdup(const char *text);
void heap_free(void *block);
