#include "sp_runtime/hazards.h"

#include "sp_runtime/probes.h"
#include "sp_runtime/scratch.h"

/* The end of an object is looked for so many bytes past a copy. */
#define SIGHT 128
#define RED_ZONE 16

SP_OPTIONAL int __asan_address_is_poisoned(const void *address);

/* Rises by two for each doubling, and by one for each of the first few numbers. */
static uint64_t magnitude(uint64_t value) {
    if (value < 4)
        return value;
    uint64_t top = 63 - __builtin_clzll(value);
    return 2 * top + (value >> (top - 1) & 1);
}

static uint64_t nearness(uint64_t gap) {
    return magnitude(UINT64_MAX) - magnitude(gap);
}

/* A loop gives one place much the same value again and again. Returns false for a repeat. */
static bool is_fresh(uint32_t key, uint64_t value) {
    uint64_t mark = (uint64_t)key << 32 | (uint32_t)(sp_rt.shared->work.progress.beat << 8);
    uint64_t *best = &sp_scratch()->hazard_marks[key % SP_HAZARD_SLOTS];
    if ((*best ^ mark) <= UINT8_MAX && *best >= (mark | value))
        return false;
    *best = mark | value;
    return true;
}

/* `which` tells the cells of one place apart. No value is above 255. */
static void offer(uint32_t place, uint32_t which, uint64_t value) {
    if (is_fresh(place + which, value))
        sp_plan_offer(&(struct sp_cell){.key = sp_cell_key(place + which), .value = value});
}

void sp_hazard_value(uint32_t place, uint32_t kind, int64_t value, uint64_t limit) {
    uint64_t distance_from_zero = value < 0 ? -(uint64_t)value : (uint64_t)value;
    if (kind == SP_HAZARD_DIVISOR)
        offer(place, 0, nearness(distance_from_zero));
    else if (kind == SP_HAZARD_INDEX && value >= 0)
        offer(place, 0, nearness(distance_from_zero < limit ? limit - distance_from_zero : 0));
    else
        offer(place, value <= 0, magnitude(distance_from_zero));
}

/* Only ASan knows where an object ends. Its red zones are at least as wide as the steps here. */
static void offer_room(uint32_t place, uint32_t which, const uint8_t *end) {
    uint64_t gap = 0;
    while (gap <= SIGHT && !__asan_address_is_poisoned(end + gap))
        gap += RED_ZONE;
    if (gap > SIGHT)
        return;
    while (gap && __asan_address_is_poisoned(end + gap - 1))
        gap--;
    offer(place, which, nearness(gap));
}

void sp_hazard_copy(uint32_t place, const void *to, const void *from, uint64_t size) {
    sp_hazard_value(place, SP_HAZARD_EXTENT, (int64_t)size, 0);
    if (!__asan_address_is_poisoned || !size)
        return;
    offer_room(place, 2, (const uint8_t *)to + size);
    if (from)
        offer_room(place, 3, (const uint8_t *)from + size);
}
