/* epochs.h: when to trace and plan, and for how long. Pure: time is passed in. */
#ifndef SP_ENGINE_SCHEDULE_EPOCHS_H
#define SP_ENGINE_SCHEDULE_EPOCHS_H

#include <stdbool.h>
#include <stdint.h>

struct epochs {
    uint32_t number; /* 0 until the first plan. */
    uint64_t fixed_ns, length_ns, end_ns;
    uint64_t planned_ns, cost_ns; /* When the last plan was ready, and how long it took. */
};

/* `fixed_ns` is the length that the user asked for, or 0 to start short and grow.
 * `number` is where an earlier run stood. */
struct epochs epochs_start(uint64_t fixed_ns, uint32_t number, uint64_t now_ns);

/* `state_share` is the part of the time, above 0, that state feedback now gets. */
bool epochs_due(const struct epochs *epochs, uint64_t now_ns, double state_share);
uint64_t epochs_trace_budget(const struct epochs *epochs);

/* Begins the next epoch, whose plan took `cost_ns`. */
void epochs_advance(struct epochs *epochs, uint64_t now_ns, uint64_t cost_ns);

#endif
