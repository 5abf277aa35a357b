/* A table of expected values runs the same code for every state, so the queue's
 * own compare stage stops at the depth where hit counts stop telling states apart. */
#include "sp_base/alloc.h"
#include "sp_engine/stage/round.h"

#include <string.h>

#define FILLER_SIZE 16
#define LAST_COMPARES 96
#define PATCHES_PER_ROUND 24

struct comparing {
    const struct round *round;
    struct harvest harvest;
    size_t count;
    struct sp_compare compares[LAST_COMPARES];
};

static void hear(void *context, const struct exec_result *run, uint64_t tag,
                 const struct news *news) {
    (void)tag;
    struct comparing *comparing = context;
    round_reap(comparing->round, run, news, &comparing->harvest);
    if (!run->compare_count)
        return;
    comparing->count = MIN(run->compare_count, LAST_COMPARES);
    memcpy(comparing->compares, run->compares + run->compare_count - comparing->count,
           comparing->count * sizeof *run->compares);
}

/* The parent, perhaps a step that worked before, and random bytes. Those are easy to
 * find again among the operands. */
static size_t extend(const struct round *round, uint8_t *grown, size_t capacity) {
    struct rng *rng = round->bench->rng;
    struct bytes move = rng_percent(rng, 60) ? tail_draw_move(round->feedback->tail, rng)
                                             : (struct bytes){round->parent.data, 0};
    size_t size = round->parent.size, kept = MIN(move.size, capacity - size);
    if (rng_percent(rng, 50))
        kept = rng_below(rng, kept + 1);
    memcpy(grown, round->parent.data, size);
    memcpy(grown + size, move.data, kept);
    size += kept;
    for (size_t end = MIN(size + FILLER_SIZE + move.size - kept, capacity); size < end; size++)
        grown[size] = (uint8_t)rng_next(rng);
    return size;
}

static void try_patch(const struct round *round, const struct patch *patch, struct bytes end) {
    struct runner *runner = round->bench->runner;
    size_t start = round->parent.size;
    size_t capacity = MIN(start + TAIL_GROWTH_LIMIT, runner_max_size(runner));
    uint8_t *buffer = memcpy(runner_reserve(runner, capacity), round->parent.data, start);
    size_t size = patch_apply(patch, end, buffer + start, capacity - start);
    if (size)
        runner_commit(runner, start + size, 0);
}

struct harvest round_of_compares(const struct round *round, struct solver *solver,
                                 uint8_t *scratch) {
    struct runner *runner = round->bench->runner;
    struct comparing comparing;
    comparing.round = round;
    comparing.harvest = (struct harvest){0};
    comparing.count = 0;
    struct bytes grown = {scratch, extend(round, scratch, runner_max_size(runner))};
    struct bytes end = {scratch + round->parent.size, grown.size - round->parent.size};
    if (!end.size)
        return comparing.harvest;
    struct attempt attempt = round_attempt(round, "frontier-compare", hear, &comparing);
    attempt.flags = EXEC_LOG_COMPARES;
    runner_begin(runner, &attempt);
    runner_add(runner, grown, 0);
    runner_end(runner);

    const struct study *study = solver_study(
        solver, (struct logged_run){end, comparing.compares, comparing.count}, SOLVER_EFFORT_LIMIT);
    attempt.flags = 0;
    runner_begin(runner, &attempt);
    for (size_t i = 0; i < MIN(study->patch_count, PATCHES_PER_ROUND); i++)
        try_patch(round, &study->patches[i], end);
    runner_end(runner);
    return comparing.harvest;
}
