/* entries.h: which queue entry gets the next turn of coverage fuzzing.
 *
 * The chance that a mutant finds something falls with the number of mutants that
 * its parent has had. So an entry's finds per second are about its promise over
 * the time spent on it, and the turn goes to the entry where that is highest.
 * Promise comes from rare edges and from recent finds. */
#ifndef SP_ENGINE_CORPUS_ENTRIES_H
#define SP_ENGINE_CORPUS_ENTRIES_H

#include "sp_engine/corpus/queue.h"

struct entry_schedule;

struct entry_schedule *entry_schedule_new(struct queue *queue); /* Borrows it. */
void entry_schedule_free(struct entry_schedule *schedule);      /* Accepts NULL. */

/* The queue must have a usable entry. Now and then this also has the queue choose its
 * favoured entries anew. */
const struct entry *entry_schedule_pick(struct entry_schedule *schedule);

struct turn_result {
    uint64_t spent_ns;
    uint64_t new_edges, new_counts; /* Mutants with a new edge; with only a new hit count. */
};

/* Ends the turn of the entry last picked. Each pick needs one. */
void entry_schedule_settle(struct entry_schedule *schedule, struct turn_result result);

#endif
