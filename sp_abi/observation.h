/* observation.h: the records in which a target tells what one run did. */
#ifndef SP_ABI_OBSERVATION_H
#define SP_ABI_OBSERVATION_H

#include <stdbool.h>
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

/* Of longer strings a record holds a window, which begins so many bytes before they differ. */
#define SP_COMPARE_CONTEXT 8

enum sp_operands {
    SP_OPERANDS_BYTES,
    SP_OPERANDS_INTEGERS, /* Little-endian, of 1 to 16 bytes. */
    SP_OPERANDS_REALS,    /* As they lie in memory: 4, 8, 10 or 16 bytes. */
    SP_OPERANDS_SEARCH,   /* Bytes, of which the right ones are sought among the left. */
};

/* One comparison, in a logging run. A switch gives one record per case. */
struct sp_compare {
    uint32_t place;
    uint8_t operands;
    uint8_t right_is_constant : 1;
    uint8_t is_check : 1; /* A test for equality that the target can be told to forgive. */
    uint8_t left_size, right_size;
    uint8_t left[SP_COMPARE_BYTES], right[SP_COMPARE_BYTES];
};

static inline bool sp_compare_is_sound(const struct sp_compare *compare) {
    uint8_t size = compare->left_size;
    if (compare->operands == SP_OPERANDS_INTEGERS)
        return size == compare->right_size && size >= 1 && size <= 16;
    if (compare->operands == SP_OPERANDS_REALS)
        return size == compare->right_size && (size == 4 || size == 8 || size == 10 || size == 16);
    return compare->operands <= SP_OPERANDS_SEARCH && size <= SP_COMPARE_BYTES &&
           compare->right_size <= SP_COMPARE_BYTES;
}

#endif
