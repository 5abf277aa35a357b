/* conditions.h: the conditions that have been passed on one side only, and the inputs from which
 * one for the other side might be made.
 *
 * The queue keeps an input for each edge and a pool one for each state, so a rare state and the
 * code that tests for it seldom meet in one input. A pairing is a condition and one outcome of its
 * test, for which some entry stores a fitting value, and some other reaches the condition without
 * one. Nothing here runs inputs, and nothing is saved: a survey of the queue finds it all again. */
#ifndef SP_ENGINE_STATE_CONDITIONS_H
#define SP_ENGINE_STATE_CONDITIONS_H

#include "sp_abi/condition.h"
#include "sp_classify/catalog.h"
#include "sp_engine/evaluate/coverage.h"
#include "sp_mutate/rng.h"

struct conditions;

/* Borrows both. The catalog may grow. */
struct conditions *conditions_new(const struct catalog *catalog, const struct coverage *coverage);
void conditions_free(struct conditions *conditions); /* Accepts NULL. */

/* The condition is untrusted, and is dropped if it is not sound. `variable` is in the catalog. */
void conditions_add(struct conditions *conditions, const struct sp_condition *condition,
                    uint32_t variable);

/* How many of its two sides some input has taken; 0 if it is not sound. */
int condition_sides_taken(const struct sp_condition *condition, const struct coverage *coverage);

/* A traced run. */
struct survey_run {
    const struct sp_trace_event *events;
    size_t event_count;
    const uint32_t *hits;
    size_t hit_count;
};

/* Learns what a queue entry stores, and which conditions it reaches. */
void conditions_survey(struct conditions *conditions, uint32_t entry, struct survey_run run,
                       struct rng *rng);

struct pairing {
    uint32_t number; /* For the calls below. */
    uint32_t variable;
    uint32_t scion, stock; /* Queue entries: one that stores a fitting value, one that tests. */
    uint64_t spent_ns;     /* So far. */
};

/* Gives a pairing that has had no more time than most, with entries drawn anew. `allowed` has an
 * element for each variable. Returns false if it came upon none; a later call may. */
bool conditions_next(struct conditions *conditions, const bool *allowed, struct rng *rng,
                     struct pairing *pairing);
void conditions_charge(struct conditions *conditions, uint32_t number, uint64_t spent_ns);

bool pairing_is_stored(const struct conditions *conditions, uint32_t number, struct survey_run run);
bool pairing_is_reached(const struct conditions *conditions, uint32_t number,
                        struct survey_run run);

#endif
