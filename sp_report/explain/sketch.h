/* sketch.h: what to draw of a machine, so that a dense one can still be read.
 *
 * Most clutter comes from a few states, such as "idle" and "failed", that nearly all others lead
 * to. Those become hubs: a step to one is a dot on its source, and no arrow. If too many arrows
 * remain, only the way in to each state is kept, and dead ends with one parent share a node. */
#ifndef SP_REPORT_EXPLAIN_SKETCH_H
#define SP_REPORT_EXPLAIN_SKETCH_H

#include "sp_report/explain/machine.h"

#define HUB_LIMIT 4

struct sketch_node {
    struct names lines; /* Of its label. The start, which is node 0, has none. */
    size_t state;       /* The first that it stands for. */
    unsigned hubs;      /* A bit for each that it has a dot for. */
};

struct sketch {
    struct sketch_node nodes[MACHINE_START + 1];
    size_t node_count;
    size_t node_of[MACHINE_START + 1]; /* By state. */
    size_t hubs[HUB_LIMIT];            /* States. */
    size_t hub_count;
    const struct step **arrows;
    size_t arrow_count;
    bool ways_in_only;
};

/* It borrows from the machine. */
struct sketch *sketch_of(const struct machine *machine);
void sketch_free(struct sketch *sketch);

#endif
