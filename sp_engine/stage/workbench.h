/* workbench.h: the tools that stages work with. The campaign owns them and fills
 * this in once; each is changed only through its own module. */
#ifndef SP_ENGINE_STAGE_WORKBENCH_H
#define SP_ENGINE_STAGE_WORKBENCH_H

#include "sp_engine/stage/runner.h"
#include "sp_mutate/havoc.h"

struct workbench {
    const struct options *options;
    const struct clock *clock;
    struct rng *rng;
    struct executor *executor;
    struct runner *runner;
    const struct coverage *coverage;
    struct queue *queue;
    struct output *output;
    struct ledger *ledger;
    const struct tokens *user_tokens;
    struct tokens *learnt_tokens;
    struct custom *custom;
};

/* The dictionaries, and a queue entry to splice from. */
static inline struct havoc_sources workbench_sources(const struct workbench *bench) {
    return (struct havoc_sources){.user = bench->user_tokens,
                                  .learnt = bench->learnt_tokens,
                                  .partner = queue_sample(bench->queue, bench->rng)->input};
}

#endif
