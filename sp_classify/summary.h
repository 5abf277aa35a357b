/* summary.h: folds traces into a bounded summary of each variable. */
#ifndef SP_CLASSIFY_SUMMARY_H
#define SP_CLASSIFY_SUMMARY_H

#include "sp_abi/observation.h"
#include "sp_classify/catalog.h"
#include "sp_classify/transitions.h"

#define VALUE_CAP 256 /* Distinct values that are kept for one variable. */

/* All stores of one run, in order. Sites outside the catalog are ignored. */
struct trace {
    const struct sp_trace_event *events;
    size_t event_count;
    size_t input_size;
};

struct summaries;

static inline uint64_t distance(int64_t a, int64_t b) {
    return a > b ? (uint64_t)a - (uint64_t)b : (uint64_t)b - (uint64_t)a;
}

/* The catalog is borrowed and must not change. Beyond an index of a few bytes
 * per site and 4 MiB for transitions, memory is taken only for variables that occur, and never
 * more than `memory_limit` bytes: those that no longer fit stay unseen. */
struct summaries *summaries_new(const struct catalog *catalog, size_t memory_limit);
void summaries_free(struct summaries *summaries); /* Accepts NULL. */

/* Time follows the number of events, not the size of the catalog. Returns whether the trace is
 * now some variable's liveliest. */
bool summaries_add(struct summaries *summaries, const struct trace *trace);

/* Where to see a variable at work. Traces are numbered from 0 as they were added. */
struct occurrence {
    uint32_t traces;    /* In which it occurred; if 0, the rest means nothing. */
    uint32_t liveliest; /* The first in which it took the most values. */
};
struct occurrence summaries_occurrence(const struct summaries *summaries, uint32_t variable);

/* Empty for a variable with many values. It lasts until the next trace is added. */
const struct transition_list *summaries_transitions(const struct summaries *summaries,
                                                    uint32_t variable);

/* Given two runs of one input, sets unstable[v] for each variable v whose
 * values differ between them. Leaves the other entries alone. */
void traces_find_unstable(const struct catalog *catalog, const struct trace *first,
                          const struct trace *second, bool *unstable);

#endif
