#include "sp_engine/sync/seen.h"

#include "sp_base/alloc.h"

#define FIRST_CAPACITY 1024
#define CAPACITY_LIMIT (1 << 21)

/* The lowest bit is set in every stored hash, so that 0 can mark a free slot. */
static uint64_t *slot_of(const struct seen *seen, uint64_t hash) {
    size_t at = hash >> 1;
    for (;; at++) {
        uint64_t *slot = &seen->slots[at & (seen->capacity - 1)];
        if (!*slot || *slot == (hash | 1))
            return slot;
    }
}

bool seen_has(const struct seen *seen, uint64_t hash) {
    return seen->capacity && *slot_of(seen, hash);
}

static void make_room(struct seen *seen) {
    struct seen old = *seen;
    *seen = (struct seen){.capacity = MIN(MAX(2 * old.capacity, FIRST_CAPACITY), CAPACITY_LIMIT)};
    seen->slots = xcalloc(seen->capacity, sizeof *seen->slots);
    if (old.capacity < CAPACITY_LIMIT) {
        seen->count = old.count;
        for (size_t i = 0; i < old.capacity; i++)
            if (old.slots[i])
                *slot_of(seen, old.slots[i]) = old.slots[i];
    }
    free(old.slots);
}

void seen_add(struct seen *seen, uint64_t hash) {
    if (seen->count >= seen->capacity / 2)
        make_room(seen);
    uint64_t *slot = slot_of(seen, hash);
    seen->count += !*slot;
    *slot = hash | 1;
}

void seen_clear(struct seen *seen) {
    free(seen->slots);
    *seen = (struct seen){0};
}
