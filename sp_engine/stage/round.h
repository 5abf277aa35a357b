/* round.h: one short series of mutants of one cell's input, under an armed
 * feedback. There are three ways to make them. */
#ifndef SP_ENGINE_STAGE_ROUND_H
#define SP_ENGINE_STAGE_ROUND_H

#include "sp_engine/stage/engine.h"
#include "sp_engine/state/feedback.h"
#include "sp_mutate/finder.h"

#include <string.h>

#define ROUND_MUTANTS 32

struct round {
    const struct engine *engine;
    struct feedback *feedback;
    struct havoc *havoc;
    struct bytes parent;    /* The caller's own copy. */
    uint32_t focus;         /* The parent's. */
    struct lineage lineage; /* For the mutants. */
};

/* Each of these returns what its mutants gained. */

/* Appends to the parent, or goes back a little and tries again. */
struct harvest round_of_tails(const struct round *round);

/* Appends something, sees what the target compares it with, and puts that there.
 * The finder is working memory, as is `scratch`, which has room for the largest input. */
struct harvest round_of_compares(const struct round *round, struct finder *finder,
                                 uint8_t *scratch);

/* Learns the parent's messages from where the feedback's variable takes its steps,
 * and rearranges them. */
struct message_stores;
struct harvest round_of_messages(const struct round *round, struct message_stores *stores);

/* A store for each of the few variables that have led rounds of messages lately. */
struct message_stores *message_stores_new(void);
void message_stores_free(struct message_stores *stores); /* Accepts NULL. */

/* For the three ways: the attempt that their mutants belong to, and what to count. */
static inline struct attempt round_attempt(const struct round *round, const char *operation,
                                           evaluator_listener *listen, void *context) {
    return (struct attempt){.operation = operation,
                            .feedback = round->feedback->name,
                            .lineage = round->lineage,
                            .deadline_ns = clock_now(round->engine->clock) +
                                           1, /* The first timeout ends a batch. */
                            .listen = listen,
                            .context = context};
}

/* Whether the mutant goes on from its parent. The farthest point of a run is often
 * past saving, so the way to a new extreme may begin with a few steps back. */
static inline bool round_is_onward(const struct round *round, struct bytes mutant) {
    struct bytes parent = round->parent;
    size_t undone = feedback_maximises(round->feedback) ? parent.size / 4 : 0;
    if (mutant.size <= parent.size - undone)
        return false;
    size_t kept = parent.size - undone;
    return round->lineage.mirrored
               ? memcmp(mutant.data + mutant.size - kept, parent.data + undone, kept) == 0
               : memcmp(mutant.data, parent.data, kept) == 0;
}

static inline struct pool_gain round_reap(const struct round *round, const struct exec_result *run,
                                          const struct news *news, struct harvest *harvest) {
    struct pool_gain gain = news->pools[round->feedback->identity.source];
    if (gain.advanced) {
        harvest->advances++;
        harvest->onward += round_is_onward(round, run->input);
    }
    return gain;
}

#endif
