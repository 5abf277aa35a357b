/* section.h: saves and restores the variables that a program keeps in one section. */
#pragma once

#include <stdlib.h>

struct section {
    char *start, *stop, *saved;
};

void *mempcpy(void *to, const void *from, size_t size);

/* ASan puts red zones between the variables, and would object to memcpy. It does not watch
 * mempcpy, which the compiler would turn into memcpy if it saw the call. */
static inline void section_copy(const struct section *section, char *to, const char *from) {
    void *(*volatile copy)(void *, const void *, size_t) = mempcpy;
    copy(to, from, section->stop - section->start);
}

static inline struct section section_save(char *start, char *stop) {
    struct section section = {start, stop, malloc(stop - start)};
    if (!section.saved)
        abort();
    section_copy(&section, section.saved, start);
    return section;
}

static inline void section_restore(const struct section *section) {
    section_copy(section, section->start, section->saved);
}
