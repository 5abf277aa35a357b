/* draft.h: a mutant in the making, and the few moves that all edits are made
 * of. Private to sp_mutate/. */
#ifndef SP_MUTATE_DRAFT_H
#define SP_MUTATE_DRAFT_H

#include "sp_mutate/havoc.h"
#include "sp_mutate/text.h"

struct draft {
    uint8_t *data;
    uint32_t size, capacity; /* An edit finds at least one byte, and leaves one. */
    struct rng rng;
    const struct havoc_sources *sources;
    uint32_t last_edit; /* An offset, if text_edits made one; otherwise 0. */
    uint32_t resize_count;
    struct resize resizes[RESIZE_LIMIT];
};

/* Returns false, having changed nothing, if the edit does not apply. */
typedef bool edit_function(struct draft *draft);

struct edit {
    edit_function *apply;
    uint8_t weight; /* Its share before any result is known. */
};

#define EDIT_COUNT 30
#define TEXT_EDIT_COUNT 13
extern const struct edit havoc_edits[EDIT_COUNT], text_edits[TEXT_EDIT_COUNT];

/* From the dictionaries; empty if there is none. */
struct bytes draft_token(struct draft *draft);

/* Writes a number as text: one near `old`, a boundary or any. Returns its size. */
size_t draft_number(struct draft *draft, uint64_t old, uint8_t out[TEXT_NUMBER_LIMIT]);

static inline uint32_t draft_below(struct draft *draft, uint32_t limit) {
    return rng_below(&draft->rng, limit);
}

static inline uint32_t draft_room(const struct draft *draft) {
    return draft->capacity - draft->size;
}

/* An offset below `limit`; half of the time at or beside a compared byte. */
static inline uint32_t draft_offset(struct draft *draft, uint32_t limit) {
    uint64_t random = rng_next(&draft->rng);
    const struct havoc_sources *sources = draft->sources;
    if (sources->hot_count && (random & 1)) {
        uint32_t offset = sources->hot[(random >> 32) * sources->hot_count >> 32];
        if ((random & 6) == 0)
            offset += (random >> 3 & 15) - 7;
        if (offset < limit)
            return offset;
    }
    return (uint32_t)((random >> 32) * limit >> 32);
}

/* From 1 to `limit`, which is not 0. Each doubling of the length is rarer. */
static inline uint32_t draft_length(struct draft *draft, uint32_t limit) {
    static const uint16_t ceilings[16] = {2,  2,  4,  4,  4,  8,   8,   8,
                                          16, 16, 32, 32, 64, 128, 512, 8192};
    uint64_t random = rng_next(&draft->rng);
    uint32_t ceiling = ceilings[random & 15];
    return 1 + (uint32_t)((random >> 32) * (ceiling < limit ? ceiling : limit) >> 32);
}

/* Puts `added` bytes, for the caller to fill, in the place of `removed` ones.
 * Returns them, or NULL if the result would be empty or too long. */
static inline uint8_t *draft_resize(struct draft *draft, uint32_t offset, uint32_t removed,
                                    uint32_t added) {
    uint64_t size = (uint64_t)draft->size - removed + added;
    if (size == 0 || size > draft->capacity)
        return NULL;
    uint8_t *at = draft->data + offset;
    if (removed == added)
        return at;
    memmove(at + added, at + removed, draft->size - offset - removed);
    draft->size = (uint32_t)size;
    if (draft->resize_count < RESIZE_LIMIT)
        draft->resizes[draft->resize_count++] = (struct resize){offset, removed, added};
    return at;
}

/* The same with the new bytes given. They must lie outside the draft. */
static inline bool draft_replace(struct draft *draft, uint32_t offset, uint32_t removed,
                                 struct bytes text) {
    uint8_t *at = draft_resize(draft, offset, removed, (uint32_t)text.size);
    if (at)
        memcpy(at, text.data, text.size);
    return at != NULL;
}

#endif
