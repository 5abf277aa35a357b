/* nearness.h: how near the code that has run comes to the hunks of a change. */
#ifndef SP_ENGINE_SOURCE_NEARNESS_H
#define SP_ENGINE_SOURCE_NEARNESS_H

#include "sp_engine/source/hunks.h"

/* For each node, the fewest tests and calls between a run that passes it and a hunk; UINT32_MAX if
 * no way leads there. The caller frees the array. */
uint32_t *nearness_of_nodes(const struct graph *graph, const struct hunks *hunks);

/* For each block that has run, how much an input is worth for passing it. Each hunk gives the same
 * in all: to its blocks that have run, and to the places from which the others are nearest. The
 * caller frees the array. `backwards` is the graph's flow. */
float *nearness_lures(const struct reach *reach, const struct hunks *hunks,
                      const struct arcs *backwards);

#endif
