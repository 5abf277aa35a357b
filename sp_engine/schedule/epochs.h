/* epochs.h: when to trace and plan, and for how long. Pure: time is passed in. */
#ifndef SP_ENGINE_SCHEDULE_EPOCHS_H
#define SP_ENGINE_SCHEDULE_EPOCHS_H

#include <stdbool.h>
#include <stdint.h>

struct epochs {
    uint64_t fixed_ns, length_ns;
    uint64_t end_ns; /* When the next plan is due. */
};

/* `fixed_ns` is the length that the user asked for, or 0 to start short and grow. A resumed run
 * has inputs to trace at once. */
struct epochs epochs_start(uint64_t fixed_ns, bool resumed, uint64_t now_ns);

uint64_t epochs_trace_budget(const struct epochs *epochs);

/* Begins the next epoch, whose plan took `cost_ns`. */
void epochs_advance(struct epochs *epochs, uint64_t now_ns, uint64_t cost_ns);

#endif
