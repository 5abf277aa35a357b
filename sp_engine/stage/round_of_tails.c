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

struct bytes round_other_cell(const struct round *round, uint8_t *scratch) {
    const struct pool *pool = round->feedback->pool;
    struct bytes input = pool_cell(pool, rng_below(round->engine->rng, pool_count(pool)))->input;
    size_t size = MIN(input.size, evaluator_max_size(round->engine->evaluator));
    return (struct bytes){memcpy(scratch, input.data, size), size};
}

void round_of_tails(const struct round *round, uint8_t *scratch) {
    const struct engine *engine = round->engine;
    struct havoc_sources sources;
    struct tail_request request = {round->parent, round->lineage.mirrored, round->havoc, &sources,
                                   round->focus};
    size_t capacity =
        MIN(round->parent.size + TAIL_GROWTH_LIMIT, evaluator_max_size(engine->evaluator));
    struct attempt attempt = round_attempt(round, "frontier", hear, (void *)round);
    evaluator_begin(engine->evaluator, &attempt);
    for (int i = 0; i < ROUND_MUTANTS; i++) {
        if (i % MUTANTS_PER_PARTNER == 0)
            sources = engine_sources(engine);
        if (i % (2 * MUTANTS_PER_PARTNER) == 0)
            sources.partner = round_other_cell(round, scratch);
        uint8_t *buffer = evaluator_reserve(engine->evaluator, capacity);
        struct havoc_mutant mutant =
            tail_mutate(round->tail, engine->rng, &request, buffer, capacity);
        if (tail_is_worth_running(round->parent, (struct bytes){buffer, mutant.size},
                                  round->cheap_tail, engine->rng))
            evaluator_commit(engine->evaluator, mutant.size, mutant.recipe);
    }
    evaluator_end(engine->evaluator);
}
