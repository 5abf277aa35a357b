/* tally.h: counts by hashed key, for the span of one task. When it is crowded a
 * key may push out another, which then counts from 0 again. */
#ifndef SP_MUTATE_TALLY_H
#define SP_MUTATE_TALLY_H

#include <stdint.h>

#define TALLY_SLOTS 16384

struct tally {
    struct tally_slot {
        uint32_t tag, count;
    } slots[TALLY_SLOTS];
};

static inline uint32_t *tally_of(struct tally *tally, uint64_t key) {
    key *= 0x9e3779b97f4a7c15U;
    uint32_t tag = (uint32_t)(key >> 16) | 1;
    struct tally_slot *slot = 0;
    for (uint64_t probe = 0; probe < 8; probe++) {
        slot = &tally->slots[((key >> 48) + probe) % TALLY_SLOTS];
        if (slot->tag == tag)
            return &slot->count;
        if (slot->count == 0)
            break;
    }
    *slot = (struct tally_slot){tag, 0};
    return &slot->count;
}

#endif
