/* A session says where its messages end, so nothing need be learnt first. */
#include "sp_base/alloc.h"
#include "sp_engine/stage/round.h"

static void hear(void *context, const struct exec_result *run, uint64_t recipe,
                 const struct news *news) {
    (void)run;
    const struct round *round = context;
    if (news->pools[round->feedback->identity.source].advanced || news->coverage == NOVELTY_EDGE)
        editor_reward(round->engine->editor, recipe);
}

void round_of_sessions(const struct round *round, uint8_t *scratch) {
    const struct engine *engine = round->engine;
    struct havoc_sources sources;
    struct editor_request request = {round->parent, &sources, true};
    size_t capacity =
        MIN(round->parent.size + EDITOR_GROWTH, evaluator_max_size(engine->evaluator));
    struct attempt attempt = round_attempt(round, "frontier", hear, (void *)round);
    evaluator_begin(engine->evaluator, &attempt);
    for (int i = 0; i < ROUND_MUTANTS; i++) {
        sources = engine_sources(engine);
        if (i % 4 == 0)
            sources.partner = round_other_cell(round, scratch);
        uint8_t *buffer = evaluator_reserve(engine->evaluator, capacity);
        struct havoc_mutant mutant =
            editor_mutate(engine->editor, engine->rng, &request, buffer, capacity);
        evaluator_commit(engine->evaluator, mutant.size, mutant.recipe);
    }
    evaluator_end(engine->evaluator);
}
