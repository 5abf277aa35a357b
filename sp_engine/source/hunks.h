/* hunks.h: finds the lines of a diff in a program's graph. */
#ifndef SP_ENGINE_SOURCE_HUNKS_H
#define SP_ENGINE_SOURCE_HUNKS_H

#include "sp_engine/change/change.h"
#include "sp_engine/source/reach.h"

enum version_of_code { BEFORE_CHANGE, AFTER_CHANGE };

/* A hunk is a series of changed lines with at most a few others between them. One without code,
 * such as a part of a long call, stands for the code next to it in its function. */
struct hunks {
    uint32_t *of_line;  /* By the graph's numbers: its hunk, or NO_NODE. */
    uint32_t *of_block; /* That of any of its lines. */
    uint32_t count;     /* Of those that have code in the graph. */
};

struct hunks hunks_find(const struct graph *graph, const struct change *change,
                        enum version_of_code version);
void hunks_free(struct hunks *hunks);

/* Raises the fate of each changed line to what this build, of the code after the change, shows. */
void hunks_record_fates(const struct reach *reach, const struct change *change);

#endif
