/* quests.h: the guards that have been passed on one side only, and the inputs from which one
 * for the other side might be made.
 *
 * The queue keeps an input for each edge and a pool one for each state, so a rare state and the
 * code that tests for it seldom meet in one input. A quest is a guard and one outcome of its test,
 * for which some entry stores a fitting value, and some other reaches the guard without one.
 * Nothing here runs inputs, and nothing is saved: a survey of the queue finds it all again. */
#ifndef SP_ENGINE_FEEDBACK_QUESTS_H
#define SP_ENGINE_FEEDBACK_QUESTS_H

#include "sp_abi/guard.h"
#include "sp_classify/catalog.h"
#include "sp_engine/feedback/coverage.h"
#include "sp_mutate/rng.h"

struct quests;

/* Borrows both. The catalog may grow. */
struct quests *quests_new(const struct catalog *catalog, const struct coverage *coverage);
void quests_free(struct quests *quests); /* Accepts NULL. */

/* The guard is untrusted, and is dropped if it is not sound. `variable` is in the catalog. */
void quests_add_guard(struct quests *quests, const struct sp_guard *guard, uint32_t variable);

/* A traced run. */
struct survey_run {
    const struct sp_trace_event *events;
    size_t event_count;
    const uint32_t *hits;
    size_t hit_count;
};

/* Learns what a queue entry stores, and which guards it reaches. */
void quests_survey(struct quests *quests, uint32_t entry, struct survey_run run, struct rng *rng);

struct quest {
    uint32_t number; /* For the calls below. */
    uint32_t variable;
    uint32_t scion, stock; /* Queue entries: one that stores a fitting value, one that tests. */
    uint64_t spent_ns;     /* So far. */
};

/* Gives a quest that has had no more time than most, with entries drawn anew. `allowed` has an
 * element for each variable. Returns false if it came upon none; a later call may. */
bool quests_next(struct quests *quests, const bool *allowed, struct rng *rng, struct quest *quest);
void quests_charge(struct quests *quests, uint32_t number, uint64_t spent_ns);

bool quest_is_stored(const struct quests *quests, uint32_t number, struct survey_run run);
bool quest_is_reached(const struct quests *quests, uint32_t number, struct survey_run run);

#endif
