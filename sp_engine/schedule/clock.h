/* clock.h: the one clock that a campaign's decisions read. A counting clock
 * advances with the work done instead of with time, so that a run repeats
 * exactly however busy the machine is. */
#ifndef SP_ENGINE_SCHEDULE_CLOCK_H
#define SP_ENGINE_SCHEDULE_CLOCK_H

#include "sp_base/monotonic.h"

#include <stdbool.h>

struct clock {
    bool counting;
    uint64_t start_ns, counted_ns;
};

static inline struct clock clock_start(bool counting) {
    return (struct clock){.counting = counting, .start_ns = monotonic_ns()};
}

/* Nanoseconds since the start. */
static inline uint64_t clock_now(const struct clock *clock) {
    return clock->counting ? clock->counted_ns : monotonic_ns() - clock->start_ns;
}

/* What a counting clock charges. Bytes count too, or long inputs would be free. */
static inline uint64_t clock_price(uint64_t executions, uint64_t bytes) {
    return executions * 4000 + bytes * 8;
}

static inline void clock_count(struct clock *clock, uint64_t executions, uint64_t bytes) {
    clock->counted_ns += clock_price(executions, bytes);
}

/* A run that timed out took this long, however little it counts as work. */
static inline void clock_count_wait(struct clock *clock, uint32_t waited_ms) {
    clock->counted_ns += waited_ms * NS_PER_MS;
}

#endif
