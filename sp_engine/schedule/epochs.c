#include "sp_engine/schedule/epochs.h"

#include "sp_base/alloc.h"
#include "sp_base/monotonic.h"

/* Seeds alone show little; a moment of edge fuzzing gives the first trace variety. */
#define WARM_UP_NS (100 * NS_PER_MS)
#define FIRST_LENGTH_NS (300 * NS_PER_MS)
#define LONGEST_NS (600 * NS_PER_SECOND)
/* An epoch lasts at least this many times as long as its plan took. */
#define LENGTH_PER_COST 25
/* Nor is a plan replaced before state's share of the time has come to this many times its cost:
 * while edges come quickly, planning would otherwise take longer than using the plans. */
#define USE_PER_COST 3
#define LONGEST_TRACE_NS (2 * NS_PER_SECOND)

struct epochs epochs_start(uint64_t fixed_ns, uint32_t number, uint64_t now_ns) {
    return (struct epochs){.number = number,
                           .fixed_ns = fixed_ns,
                           .length_ns = fixed_ns ? fixed_ns : FIRST_LENGTH_NS,
                           .end_ns = now_ns + (number ? 0 : WARM_UP_NS)};
}

bool epochs_due(const struct epochs *epochs, uint64_t now_ns, double state_share) {
    if (now_ns < epochs->end_ns)
        return false;
    double used_ns = (double)(now_ns - epochs->planned_ns) * state_share;
    return epochs->fixed_ns || used_ns >= USE_PER_COST * (double)epochs->cost_ns;
}

uint64_t epochs_trace_budget(const struct epochs *epochs) {
    /* Half of what a plan may cost; the rest is for the restart and the ranking. */
    return MIN(epochs->length_ns / LENGTH_PER_COST / 2, LONGEST_TRACE_NS);
}

void epochs_advance(struct epochs *epochs, uint64_t now_ns, uint64_t cost_ns) {
    epochs->number++;
    epochs->planned_ns = now_ns;
    epochs->cost_ns = cost_ns;
    if (epochs->fixed_ns) {
        epochs->end_ns = now_ns + epochs->fixed_ns;
        return;
    }
    epochs->end_ns = now_ns + MAX(epochs->length_ns, cost_ns * LENGTH_PER_COST);
    epochs->length_ns = MIN(epochs->length_ns / 2 * 3, LONGEST_NS);
}
