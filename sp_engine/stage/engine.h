/* engine.h: the parts of the fuzzer that all stages share. The campaign owns them and fills
 * this struct in once; each part is changed only through its own module. */
#ifndef SP_ENGINE_STAGE_ENGINE_H
#define SP_ENGINE_STAGE_ENGINE_H

#include "sp_engine/evaluate/evaluator.h"
#include "sp_mutate/havoc.h"

struct engine {
    const struct options *options;
    const struct clock *clock;
    struct rng *rng;
    struct executor *executor;
    struct evaluator *evaluator;
    const struct coverage *coverage;
    struct queue *queue;
    struct output *output;
    struct ledger *ledger;
    const struct tokens *user_tokens;
    struct tokens *learnt_tokens;
    struct custom *custom;
};

/* The dictionaries, and a queue entry to splice from. */
static inline struct havoc_sources engine_sources(const struct engine *engine) {
    return (struct havoc_sources){.user = engine->user_tokens,
                                  .learnt = engine->learnt_tokens,
                                  .partner = queue_sample(engine->queue, engine->rng)->input};
}

#endif
