/* store.h: memory that a rewind leaves alone. It is a part of the shared file, so it is not copied
 * on write, and the keeper sees it too. One process rewinds at a time, and has it all. */
#ifndef SP_RUNTIME_REWIND_STORE_H
#define SP_RUNTIME_REWIND_STORE_H

#include "sp_runtime/runtime.h"

#define SP_PAGE_SIZE 4096

bool sp_store_open(void);

/* Both must be called before the snapshot. The first leaves what an earlier process wrote, and
 * begins at a page. */
void *sp_store_take(size_t size);
void *sp_store_zeroed(size_t size);

/* The target's own memcpy() may be instrumented, intercepted or half rewound. */
static inline void sp_copy(void *to, const void *from, size_t size) {
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

static inline void sp_zero(void *to, size_t size) {
    __asm__ volatile("rep stosb" : "+D"(to), "+c"(size) : "a"(0) : "memory");
}

/* A snapshot's parts, which are read back in the order in which they were written. */
struct sp_tape {
    uint8_t *start;
    size_t at, size; /* `at` is beyond `size` if there was too little room. */
};

/* Moves past the next part, and returns it; NULL if it does not fit. */
static inline void *sp_tape_next(struct sp_tape *tape, size_t size) {
    uint8_t *part = tape->start + tape->at;
    tape->at += (size + 63) & ~(size_t)63;
    return tape->at <= tape->size ? part : NULL;
}

static inline void sp_tape_write(struct sp_tape *tape, const void *data, size_t size) {
    void *part = sp_tape_next(tape, size);
    if (part)
        sp_copy(part, data, size);
}

#endif
