#include "sp_engine/schedule/epochs.h"

#include "sp_base/alloc.h"
#include "sp_engine/schedule/tuning.h"

struct epochs epochs_start(uint64_t fixed_ns, bool resumed, uint64_t now_ns) {
    return (struct epochs){.fixed_ns = fixed_ns,
                           .length_ns = fixed_ns ? fixed_ns : FIRST_EPOCH_NS,
                           .end_ns = now_ns + (resumed ? 0 : WARM_UP_NS)};
}

uint64_t epochs_trace_budget(const struct epochs *epochs) {
    /* Half of what a plan may cost; the rest is for the restart and the ranking. */
    return epochs->length_ns / EPOCH_PER_COST / 2;
}

void epochs_advance(struct epochs *epochs, uint64_t now_ns, uint64_t cost_ns) {
    if (epochs->fixed_ns) {
        epochs->end_ns = now_ns + epochs->fixed_ns;
        return;
    }
    epochs->end_ns = now_ns + MAX(epochs->length_ns, cost_ns * EPOCH_PER_COST);
    epochs->length_ns = MIN((uint64_t)((double)epochs->length_ns * EPOCH_GROWTH), LONGEST_EPOCH_NS);
}
