/* round.h: one short series of mutants of one cell's input, under an armed
 * feedback. There are three ways to make them, and one that stands for two of those if they are
 * sessions. */
#ifndef SP_ENGINE_STAGE_ROUND_H
#define SP_ENGINE_STAGE_ROUND_H

#include "sp_engine/schedule/tuning.h"
#include "sp_engine/stage/engine.h"
#include "sp_mutate/finder.h"
#include "sp_mutate/mix.h"
#include "sp_mutate/tail.h"

struct round {
    const struct engine *engine;
    struct feedback *feedback;
    struct havoc *havoc;
    struct tail *tail;
    struct bytes parent;    /* The caller's own copy. */
    uint32_t focus;         /* The parent's. */
    uint64_t cost_ns;       /* Likewise. */
    struct lineage lineage; /* For the mutants. */
    double cheap_tail;      /* See tail_is_worth_running(). */
};

/* Appends to the parent, or goes back a little and tries again. `scratch` has room for the largest
 * input. */
void round_of_tails(const struct round *round, uint8_t *scratch);

/* Adds events to a session, or edits its last few. */
void round_of_sessions(const struct round *round, uint8_t *scratch);

/* Other cells' inputs speak the language of this state, which in a large program few entries of the
 * queue do. This copies one, as the pool may free it during the round. */
struct bytes round_other_cell(const struct round *round, uint8_t *scratch);

/* Appends something, sees what the target compares it with, and puts that there.
 * The finder is working memory, as is `scratch`, which has room for the largest input. */
void round_of_compares(const struct round *round, struct finder *finder, uint8_t *scratch);

/* Learns the parent's messages from where the feedback's variable takes its steps,
 * and rearranges them. */
struct message_stores;
void round_of_messages(const struct round *round, struct message_stores *stores);

/* A store for each of the few variables that have led rounds of messages lately. */
struct message_stores *message_stores_new(void);
void message_stores_free(struct message_stores *stores); /* Accepts NULL. */

/* The attempt that a round's mutants belong to. */
static inline struct attempt round_attempt(const struct round *round, const char *operation,
                                           evaluator_listener *listen, void *context) {
    return (struct attempt){.operation = operation,
                            .feedback = round->feedback->name,
                            .expected_ns = round->cost_ns,
                            .lineage = round->lineage,
                            .deadline_ns = clock_now(round->engine->clock) +
                                           1, /* The first timeout ends a batch. */
                            .listen = listen,
                            .context = context};
}

#endif
