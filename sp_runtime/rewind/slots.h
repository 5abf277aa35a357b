/* slots.h: the cache of snapshots from the middle of runs. One serves any input that begins with
 * the bytes that its run had read, under the same plan. */
#ifndef SP_RUNTIME_REWIND_SLOTS_H
#define SP_RUNTIME_REWIND_SLOTS_H

#include "sp_runtime/rewind/input.h"

struct sp_slot {
    struct sp_tape tape; /* With no `start` if there is none. */
    uint32_t reach;
    uint64_t elapsed_ns; /* From the start of the run. */
};

void sp_slots_open(void);

/* Drops them all; the second tells how long they took to reach. */
void sp_slots_forget(void);
uint64_t sp_slots_worth_ns(void);

/* The one that saves this input the most time. */
struct sp_slot sp_slots_find(const uint8_t *data, uint32_t size);

/* Empties the slot that is worth least. It is kept by the second call, unless its tape overflowed.
 * `own_ns` is the time from the snapshot before it. */
struct sp_tape sp_slots_make_room(uint32_t reach);
bool sp_slots_keep(struct sp_slot slot, uint64_t own_ns, const uint8_t *data, uint32_t size,
                   const struct sp_reading *reading);

static inline uint32_t sp_common_prefix(const uint8_t *a, const uint8_t *b, uint32_t size) {
    typedef uint64_t eight __attribute__((aligned(1), may_alias));
    uint32_t same = 0;
    while (same + 8 <= size && *(const eight *)(a + same) == *(const eight *)(b + same))
        same += 8;
    while (same < size && a[same] == b[same])
        same++;
    return same;
}

#endif
