/* condition.h: a condition is a branch that tests a field or a global against a constant. The
 * compiler describes each one, with the edge counters that tell which of its sides have been taken.
 * Conditions add no code. Included from C and from C++. */
#ifndef SP_ABI_CONDITION_H
#define SP_ABI_CONDITION_H

#include <stdbool.h>
#include <stdint.h>

#define SP_CONDITION_COUNTERS 6

/* The optimiser may swap the sides, so nothing says which of them goes with which outcome. */
struct sp_condition {
    uint64_t variable; /* Its id. */
    /* Any compare is a test for a range that may wrap around: see sp_condition_outcome(). */
    uint64_t mask, low, size;
    uint32_t first_edge; /* The function's first counter. Filled in by the runtime. */
    uint8_t bits;        /* Of the compare. */
    uint8_t counter_count[2];
    uint8_t unused;
    /* Within the function. A side has been taken if any of its counters was hit. */
    uint16_t counters[2][SP_CONDITION_COUNTERS];
};

/* `bits` must be from 1 to 64. */
static inline bool sp_condition_outcome(const struct sp_condition *condition, int64_t value) {
    uint64_t beyond_low = ((uint64_t)value & condition->mask) - condition->low;
    return (beyond_low & UINT64_MAX >> (64 - condition->bits)) < condition->size;
}

#endif
