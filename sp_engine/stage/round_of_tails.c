#include "sp_base/alloc.h"
#include "sp_engine/stage/round.h"

/* A shorter way to a known cell, against a step forward. */
#define SHORTENING_PAY 0.05

static void hear(void *context, const struct exec_result *run, uint64_t recipe,
                 const struct news *news) {
    const struct round *round = context;
    struct pool_gain gain = news->pools[round->feedback->identity.source];
    uint32_t focus = tail_focus(recipe);
    if (gain.advanced && !focus)
        focus = bytes_common_prefix(round->parent, run->input);
    pool_set_focus(round->feedback->pool, gain.advanced, focus);
    if (gain.advanced || news->coverage == NOVELTY_EDGE)
        tail_reward(round->tail, recipe, 1);
    else if (gain.shortened)
        tail_reward(round->tail, recipe, SHORTENING_PAY);
}

void round_of_tails(const struct round *round) {
    const struct engine *engine = round->engine;
    struct havoc_sources sources;
    struct tail_request request = {round->parent, round->lineage.mirrored, round->havoc, &sources,
                                   round->focus};
    size_t capacity =
        MIN(round->parent.size + TAIL_GROWTH_LIMIT, evaluator_max_size(engine->evaluator));
    struct attempt attempt = round_attempt(round, "frontier", hear, (void *)round);
    evaluator_begin(engine->evaluator, &attempt);
    for (int i = 0; i < ROUND_MUTANTS; i++) {
        if (i % 8 == 0)
            sources = engine_sources(engine);
        uint8_t *buffer = evaluator_reserve(engine->evaluator, capacity);
        struct havoc_mutant mutant =
            tail_mutate(round->tail, engine->rng, &request, buffer, capacity);
        evaluator_commit(engine->evaluator, mutant.size, mutant.recipe);
    }
    evaluator_end(engine->evaluator);
}
