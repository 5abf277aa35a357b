#include "sp_base/alloc.h"

#include "sp_base/fail.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

void *must(void *allocated) {
    if (!allocated)
        die("Out of memory.\n  Raise the limit (ulimit -v, or the container's), or lower "
            "AFL_SP_MEMORY.");
    return allocated;
}

void *xcalloc(size_t count, size_t size) {
    return must(calloc(count ? count : 1, size));
}

void *xrealloc(void *old, size_t count, size_t size) {
    return must(reallocarray(old, count ? count : 1, size));
}

void *xmemdup(const void *data, size_t size) {
    void *copy = xrealloc(NULL, size, 1);
    return size ? memcpy(copy, data, size) : copy;
}

char *xstrdup(const char *text) {
    return must(strdup(text));
}

char *xformat(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = NULL;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return must(length < 0 ? NULL : text);
}

void *xcalloc_ones(size_t count, size_t size) {
    return memset(xrealloc(NULL, count, size), 0xff, count * size);
}

void *xcalloc_shared(size_t count, size_t size) {
    void *room =
        mmap(NULL, count * size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return must(room == MAP_FAILED ? NULL : room);
}

void free_shared(void *memory, size_t count, size_t size) {
    munmap(memory, count * size);
}

void append_text(char **text, const char *separator, const char *more) {
    char *before = *text;
    *text = before ? xformat("%s%s%s", before, separator, more) : xstrdup(more);
    free(before);
}

void *grow(void *array, size_t *capacity, size_t needed, size_t item_size) {
    if (array && needed <= *capacity)
        return array;
    size_t doubled = MAX(*capacity * 2, 8);
    *capacity = MAX(needed, doubled);
    return xrealloc(array, *capacity, item_size);
}

void release_free_memory(void) {
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}
