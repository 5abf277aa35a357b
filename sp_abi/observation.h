/* observation.h: the records in which a target tells what one run did. */
#ifndef SP_ABI_OBSERVATION_H
#define SP_ABI_OBSERVATION_H

#include <stddef.h>
#include <stdint.h>

/* Counters have one index space: edges first, and from SP_STATE_BASE the state
 * map, which hand-written SET, INC and STATE annotations write. */
#define SP_STATE_BASE (1U << 23)
#define SP_STATE_SIZE (1U << 16)
#define SP_COUNTER_LIMIT (SP_STATE_BASE + SP_STATE_SIZE)

/* A hit is a counter's index and its non-zero count, in one word. */
static inline uint32_t sp_hit(uint32_t index, uint8_t count) {
    return index << 8 | count;
}

static inline uint32_t sp_hit_index(uint32_t hit) {
    return hit >> 8;
}

static inline uint8_t sp_hit_count(uint32_t hit) {
    return (uint8_t)hit;
}

/* How many of a run's hits are edges. The state map's come after them. */
static inline size_t sp_edge_hits(const uint32_t *hits, size_t count) {
    while (count && sp_hit_index(hits[count - 1]) >= SP_STATE_BASE)
        count--;
    return count;
}

/* One bit for each of 1, 2, 3, 4-7, 8-15, 16-31, 32-127 and 128-255. */
static inline uint8_t sp_count_class(uint8_t count) {
    if (count < 4)
        return count == 3 ? 4 : count;
    if (count < 32)
        return count < 8 ? 8 : count < 16 ? 16 : 32;
    return count < 128 ? 64 : 128;
}

/* One store, in a tracing run. Sites are numbered across all units, in the
 * order in which those registered. */
struct sp_trace_event {
    uint32_t site;
    uint32_t object; /* Hash of the holding struct's address; 0 if there is none. */
    int64_t value;
};

/* A site falls silent for the rest of a run after this many events, so that a
 * hot loop costs neither time nor room. */
#define SP_TRACE_EVENTS_PER_SITE 1024

#define SP_COMPARE_BYTES 32

/* One comparison, in a logging run. Integers are little-endian. A switch gives
 * one record per case. */
struct sp_compare {
    uint32_t place;
    uint8_t is_integer;
    uint8_t right_is_constant;
    uint8_t left_size, right_size;
    uint8_t left[SP_COMPARE_BYTES], right[SP_COMPARE_BYTES];
};

#endif
