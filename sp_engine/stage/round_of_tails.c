#include "sp_base/alloc.h"
#include "sp_engine/stage/round.h"

/* A shorter way to a known cell, against a step forward. */
#define SHORTENING_PAY 0.05

struct tails {
    const struct round *round;
    struct harvest harvest;
};

static void hear(void *context, const struct exec_result *run, uint64_t recipe,
                 const struct news *news) {
    struct tails *tails = context;
    struct pool_gain gain = round_reap(tails->round, run, news, &tails->harvest);
    uint32_t focus = tail_focus(recipe);
    if (gain.advanced && !focus)
        focus = bytes_common_prefix(tails->round->parent, run->input);
    pool_set_focus(tails->round->feedback->pool, gain.advanced, focus);
    /* Inside an input, onward is beyond the parent's focus. */
    if (gain.advanced && tail_focus(recipe) > tails->round->focus && tails->round->focus)
        tails->harvest.onward = MIN(tails->harvest.onward + 1, tails->harvest.advances);
    if (gain.advanced || news->coverage == NOVELTY_EDGE)
        tail_reward(tails->round->feedback->tail, recipe, 1);
    else if (gain.shortened)
        tail_reward(tails->round->feedback->tail, recipe, SHORTENING_PAY);
}

struct harvest round_of_tails(const struct round *round) {
    const struct engine *engine = round->engine;
    struct tails tails = {.round = round};
    struct havoc_sources sources;
    struct tail_request request = {round->parent, round->lineage.mirrored, round->havoc, &sources,
                                   round->focus};
    size_t capacity =
        MIN(round->parent.size + TAIL_GROWTH_LIMIT, evaluator_max_size(engine->evaluator));
    struct attempt attempt = round_attempt(round, "frontier", hear, &tails);
    evaluator_begin(engine->evaluator, &attempt);
    for (int i = 0; i < ROUND_MUTANTS; i++) {
        if (i % 8 == 0)
            sources = engine_sources(engine);
        uint8_t *buffer = evaluator_reserve(engine->evaluator, capacity);
        struct havoc_mutant mutant =
            tail_mutate(round->feedback->tail, engine->rng, &request, buffer, capacity);
        evaluator_commit(engine->evaluator, mutant.size, mutant.recipe);
    }
    evaluator_end(engine->evaluator);
    return tails.harvest;
}
