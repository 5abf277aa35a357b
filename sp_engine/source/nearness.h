/* nearness.h: how near the code that has run comes to the hunks of a change. */
#ifndef SP_ENGINE_SOURCE_NEARNESS_H
#define SP_ENGINE_SOURCE_NEARNESS_H

#include "sp_engine/source/hunks.h"

/* For each node, a number that is less the nearer a run that passes it comes to the hunks. The
 * caller frees the array. One that passes a hunk's block has the number of inputs that reach the
 * block, since a rare block says most: a test that the change has removed used to send its inputs
 * to one. */
uint32_t *nearness_of_nodes(const struct reach *reach, const struct hunks *hunks);

/* Any other has this, plus the fewest tests and calls on the way; or UINT32_MAX if there is none.
 */
#define NOT_PASSING (1U << 31)

/* For each block that has run, how much an input is worth for passing it. Each hunk gives the same
 * in all: to its blocks that have run, and to the places from which the others are nearest. The
 * caller frees the array. `backwards` is the graph's flow. */
float *nearness_lures(const struct reach *reach, const struct hunks *hunks,
                      const struct arcs *backwards);

#endif
