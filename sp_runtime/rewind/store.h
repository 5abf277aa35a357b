/* store.h: memory that a rewind leaves alone. It is shared, so it is not copied on write, and the
 * keeper sees it too. */
#ifndef SP_RUNTIME_REWIND_STORE_H
#define SP_RUNTIME_REWIND_STORE_H

#include "sp_runtime/gate/call.h"

#define SP_PAGE_SIZE 4096

static inline uintptr_t sp_page_start(uintptr_t address) {
    return address & ~(uintptr_t)(SP_PAGE_SIZE - 1);
}

static inline uintptr_t sp_page_end(uintptr_t address) {
    return sp_page_start(address + SP_PAGE_SIZE - 1);
}

/* Returns false if there is no room for it. */
bool sp_store_open(void);

/* Call before the snapshot. The memory is blank, and a part of a page or more begins at a page. */
void *sp_store_take(size_t size);

/* Whether the address is in the store or in the shared file. */
bool sp_is_runtimes(uintptr_t address);

/* Maps blank memory at `distance` from an address, above it if there is room. That keeps it far
 * from the target's mappings, whose addresses must be those of a fresh process. NULL on failure. */
void *sp_map_afar(uintptr_t address, uintptr_t distance, size_t size, int protection, int sharing);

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
