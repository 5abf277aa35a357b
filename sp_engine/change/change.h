/* change.h: the lines that a unified diff touches, and what became of each in a job. */
#ifndef SP_ENGINE_CHANGE_CHANGE_H
#define SP_ENGINE_CHANGE_CHANGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In rising order: where harnesses or instances differ, the greatest counts. */
enum line_fate {
    FATE_NOT_BUILT, /* No target that was run holds code from its file. */
    FATE_NO_CODE,   /* A comment, a declaration, a macro's definition, or under a false #if. */
    FATE_UNKNOWN,   /* The optimiser has left no way to tell. */
    FATE_NOT_RUN,
    FATE_RAN,
};

struct changed_line {
    uint32_t number;
    /* The line itself is as it was, but just before it the other version has lines that this one
     * lacks, with none in their place. It may be one past the end of the file. */
    bool is_gap;
};

/* A file before the change, or after it. */
struct file_version {
    char *path; /* Unquoted, and without a prefix such as "b/". NULL if there is no such file. */
    struct changed_line *lines; /* Ascending. */
    size_t line_count;
};

struct changed_file {
    struct file_version before, after;
    size_t first_fate; /* In `fates`: that of after.lines[0]. The others follow. */
};

struct change {
    struct changed_file *files;
    size_t file_count;
    /* Each an enum line_fate. The memory is shared with the processes that are forked later. */
    uint8_t *fates;
    size_t fate_count;
};

/* Never lowers a fate. Safe while other processes do the same. */
static inline void change_raise_fate(const struct change *change, size_t index,
                                     enum line_fate fate) {
    uint8_t *cell = &change->fates[index], known = __atomic_load_n(cell, __ATOMIC_RELAXED);
    while (known < fate && !__atomic_compare_exchange_n(cell, &known, fate, false, __ATOMIC_RELAXED,
                                                        __ATOMIC_RELAXED))
        continue;
}

#endif
