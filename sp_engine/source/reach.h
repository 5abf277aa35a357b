/* reach.h: which blocks and lines of the source have run, given the counters that were hit. */
#ifndef SP_ENGINE_SOURCE_REACH_H
#define SP_ENGINE_SOURCE_REACH_H

#include "sp_engine/source/graph.h"

/* In rising order: a line is as far as the furthest of its blocks. */
enum standing_of_code {
    CODE_NOT_RUN,
    CODE_IN_DOUBT, /* The code before it ran, and no counter could show that this did too. */
    CODE_RAN,
};

/* How many of the queue's entries hit a counter. */
struct edge_tally {
    uint32_t edge, inputs;
};

struct reach {
    const struct graph *graph;
    uint32_t *inputs; /* By node: at least so many reach it. */
    uint8_t *blocks;  /* Each an enum standing_of_code, */
    uint8_t *lines;   /* as are these. */
};

/* Borrows the graph. The tallies may be in any order, and of any edges. */
struct reach reach_new(const struct graph *graph, const struct edge_tally *tallies, size_t count);
void reach_free(struct reach *reach);

/* Finds what one run has passed through. It can be used again and again without allocating. */
struct retrace {
    const struct graph *graph;
    uint32_t *nodes; /* The result, in no order. */
    uint32_t count;
    bool *is_listed;
};

struct retrace retrace_new(const struct graph *graph);
void retrace_free(struct retrace *retrace);
void retrace_clear(struct retrace *retrace);

/* Adds all that follows from the counter, and is not listed yet. Any edge is accepted. */
void retrace_add(struct retrace *retrace, uint32_t edge);

#endif
