/* timeline.h: a campaign's course, in a bounded number of moments. */
#ifndef SP_ENGINE_STORE_TIMELINE_H
#define SP_ENGINE_STORE_TIMELINE_H

#include <stdint.h>

#define TIMELINE_LIMIT 256

struct moment {
    uint64_t run_ms, edges, cells;
    double state_share;
};

struct timeline {
    uint64_t count;
    struct moment moments[TIMELINE_LIMIT];
};

/* A full timeline gives up the moment whose neighbours are closest together. */
static inline void timeline_add(struct timeline *timeline, struct moment moment) {
    struct moment *all = timeline->moments;
    if (timeline->count == TIMELINE_LIMIT) {
        int dropped = 1;
        for (int i = 2; i < TIMELINE_LIMIT - 1; i++)
            if (all[i + 1].run_ms - all[i - 1].run_ms <
                all[dropped + 1].run_ms - all[dropped - 1].run_ms)
                dropped = i;
        for (timeline->count--; dropped < TIMELINE_LIMIT - 1; dropped++)
            all[dropped] = all[dropped + 1];
    }
    all[timeline->count++] = moment;
}

#endif
