#include "sp_engine/stage/frontier.h"

#include "sp_base/alloc.h"
#include "sp_engine/stage/cut.h"

#include <string.h>

#define TURN_NS NS_PER_MS
#define LEAST_ROUNDS 2
#define ROUND_MUTANTS 32
/* Inputs from elsewhere that a feedback is shown: at its start, and in each turn. */
#define FIRST_IMPORTS 24
#define LATER_IMPORTS 3
/* A shorter way to a known cell, against a step forward. */
#define SHORTENING_PAY 0.05

struct frontier {
    const struct workbench *bench;
    const struct roster *roster;
    struct havoc *havoc;
    uint8_t *scratch; /* A pool may free an input while its mutants are being made. */
    struct feedback *feedback;
    uint32_t advances;
};

struct frontier *frontier_new(const struct workbench *bench, const struct roster *roster) {
    struct frontier *frontier = xcalloc(1, sizeof *frontier);
    frontier->bench = bench;
    frontier->roster = roster;
    frontier->havoc = must(havoc_new());
    frontier->scratch = xcalloc(runner_max_size(bench->runner), 1);
    return frontier;
}

void frontier_free(struct frontier *frontier) {
    if (!frontier)
        return;
    havoc_free(frontier->havoc);
    free(frontier->scratch);
    free(frontier);
}

static struct bytes held(struct frontier *frontier, struct bytes input) {
    size_t size = MIN(input.size, runner_max_size(frontier->bench->runner));
    return (struct bytes){memcpy(frontier->scratch, input.data, size), size};
}

static struct attempt attempt_named(const struct frontier *frontier, const char *operation) {
    return (struct attempt){.operation = operation, .feedback = frontier->feedback->name};
}

static void show(struct frontier *frontier, struct bytes input) {
    runner_add(frontier->bench->runner, held(frontier, input), 0);
}

static void show_pool(struct frontier *frontier, const struct pool *pool) {
    if (!pool_count(pool))
        return;
    uint32_t *order = pool_order_by_input(pool);
    const uint8_t *last = NULL;
    for (uint32_t i = 0; i < pool_count(pool) && !runner_stopped(frontier->bench->runner); i++) {
        struct bytes input = pool_cell(pool, order[i])->input;
        if (input.data != last)
            show(frontier, input);
        last = input.data;
    }
    free(order);
}

static void show_recent_cell(struct frontier *frontier, const struct pool *pool) {
    uint32_t age = rng_scaled(frontier->bench->rng, pool_count(pool)) - 1;
    show(frontier, pool_cell(pool, pool_recent(pool, age))->input);
}

static void show_finds(struct frontier *frontier, uint32_t count) {
    const struct workbench *bench = frontier->bench;
    struct feedback *feedback = frontier->feedback;
    /* Annotations see every run, so there is nothing to show them. */
    if (feedback_is_hinted(feedback))
        return;
    uint32_t entries = queue_counts(bench->queue)->entries;
    uint32_t unseen = entries - feedback->queue_seen;
    for (uint32_t i = 0; i < MIN(unseen, FIRST_IMPORTS); i++) {
        uint32_t back = unseen <= FIRST_IMPORTS ? i : rng_below(bench->rng, unseen);
        const struct entry *entry = queue_get(bench->queue, entries - 1 - back);
        show(frontier,
             entry->input.size ? entry->input : queue_sample(bench->queue, bench->rng)->input);
    }
    feedback->queue_seen = entries;
    /* A variable that few inputs reach may have been missed so far. */
    for (uint32_t i = 0; !pool_count(feedback->pool) && i < count; i++)
        show(frontier, queue_sample(bench->queue, bench->rng)->input);
    for (uint32_t i = 0; i < count; i++) {
        const struct feedback *donor = roster_draw_donor(frontier->roster, bench->rng);
        if (donor && donor != feedback)
            show_recent_cell(frontier, donor->pool);
    }
}

static void import(struct frontier *frontier, bool is_first, const struct pool *inherited,
                   const struct pool *gifts) {
    struct feedback *feedback = frontier->feedback;
    struct attempt attempt = attempt_named(frontier, "share");
    uint32_t known = pool_count(feedback->pool);
    runner_begin(frontier->bench->runner, &attempt);
    show_pool(frontier, inherited);
    show_pool(frontier, gifts);
    const struct feedback *narrower = roster_find(frontier->roster, feedback->widened_from);
    for (int i = 0; is_first && narrower && pool_count(narrower->pool) && i < FIRST_IMPORTS; i++)
        show_recent_cell(frontier, narrower->pool);
    show_finds(frontier, is_first ? FIRST_IMPORTS / 2 : LATER_IMPORTS);
    runner_end(frontier->bench->runner);
    if (pool_count(feedback->pool) > known)
        account_refresh(&feedback->account);
}

static void hear_mutant(void *context, const struct exec_result *run, uint64_t recipe,
                        const struct news *news) {
    (void)run;
    struct frontier *frontier = context;
    struct pool_gain gain = news->pools[frontier->feedback->identity.source];
    frontier->advances += gain.advanced > 0;
    if (gain.advanced || news->coverage == NOVELTY_EDGE)
        tail_reward(frontier->feedback->tail, recipe, 1);
    else if (gain.shortened)
        tail_reward(frontier->feedback->tail, recipe, SHORTENING_PAY);
}

/* What a cut input has beyond its parent is one step of the target's language. */
static void learn_step(struct feedback *feedback, const struct pool_cell *cell) {
    size_t parent_size = cell->lineage.parent_size;
    if (!parent_size || parent_size >= cell->input.size)
        return;
    struct bytes step = {cell->input.data + (cell->lineage.mirrored ? 0 : parent_size),
                         cell->input.size - parent_size};
    tail_learn_move(feedback->tail, step, cell->lineage.mirrored);
    account_count_step(&feedback->account, step.size);
}

static void tighten(struct frontier *frontier, uint32_t index, bool mirrored) {
    struct feedback *feedback = frontier->feedback;
    const struct pool_cell *cell = pool_cell(feedback->pool, index);
    if (cell->tight)
        return;
    cut_cell(frontier->bench->runner, attempt_named(frontier, "cut"), feedback->pool, index,
             cell->lineage.generation ? cell->lineage.mirrored : mirrored, frontier->scratch);
    learn_step(feedback, pool_cell(feedback->pool, index));
}

static void run_round(struct frontier *frontier) {
    const struct workbench *bench = frontier->bench;
    struct feedback *feedback = frontier->feedback;
    uint32_t index = pool_pick(feedback->pool, bench->rng);
    bool mirrored = tail_choose_mirrored(feedback->tail, bench->rng, ROUND_MUTANTS);
    tighten(frontier, index, mirrored);

    const struct pool_cell *cell = pool_cell(feedback->pool, index);
    struct havoc_sources sources;
    struct tail_request request = {held(frontier, cell->input), mirrored, frontier->havoc,
                                   &sources};
    size_t capacity = MIN(request.parent.size + TAIL_GROWTH_LIMIT, runner_max_size(bench->runner));
    struct attempt attempt = attempt_named(frontier, "frontier");
    attempt.lineage =
        (struct lineage){cell->lineage.generation + 1, request.parent.size, mirrored, false};
    attempt.listen = hear_mutant;
    attempt.context = frontier;
    frontier->advances = 0;
    runner_begin(bench->runner, &attempt);
    for (int i = 0; i < ROUND_MUTANTS; i++) {
        if (i % 8 == 0)
            sources = workbench_sources(bench);
        uint8_t *buffer = runner_reserve(bench->runner, capacity);
        struct havoc_mutant mutant =
            tail_mutate(feedback->tail, bench->rng, &request, buffer, capacity);
        runner_commit(bench->runner, mutant.size, mutant.recipe);
    }
    runner_end(bench->runner);
    account_count_round(&feedback->account, ROUND_MUTANTS, frontier->advances,
                        attempt.lineage.generation);
}

/* Cells from another run or build are not trusted: their inputs are run again, into
 * a new pool. Returns the old one. */
static struct pool *prepare(struct frontier *frontier) {
    struct feedback *feedback = frontier->feedback;
    struct pool *inherited = feedback->unverified ? feedback->pool : NULL;
    if (!feedback->pool || inherited)
        feedback->pool = pool_new(roster_pool_limit(frontier->roster));
    if (!feedback->tail)
        feedback->tail = must(tail_new());
    runner_set_pool(frontier->bench->runner, feedback->identity.source, feedback->pool);
    return inherited;
}

void frontier_turn(struct frontier *frontier, struct feedback *feedback,
                   const struct catalog *catalog, const struct pool *gifts) {
    const struct workbench *bench = frontier->bench;
    uint64_t end_ns = clock_now(bench->clock) + TURN_NS;
    bool is_first = !feedback->pool;
    frontier->feedback = feedback;
    struct pool *inherited = prepare(frontier);
    feedback_arm(feedback, catalog, bench->executor);
    import(frontier, is_first, inherited, gifts);
    if (inherited && runner_stopped(bench->runner)) {
        pool_free(feedback->pool);
        feedback->pool = inherited;
        runner_set_pool(bench->runner, feedback->identity.source, NULL);
    } else {
        pool_free(inherited);
        feedback->unverified = false;
    }
    if (!pool_count(feedback->pool))
        account_count_round(&feedback->account, ROUND_MUTANTS * LEAST_ROUNDS, 0, 0);
    for (int round = 0; pool_count(feedback->pool) && !runner_stopped(bench->runner) &&
                        (round < LEAST_ROUNDS || clock_now(bench->clock) < end_ns);
         round++)
        run_round(frontier);
    tail_update(feedback->tail);
    if (!feedback_is_hinted(feedback)) {
        runner_set_pool(bench->runner, SP_CELL_PLANNED, NULL);
        exec_set_plan(bench->executor, NULL, NULL, 0);
    }
}

void frontier_replay(struct frontier *frontier, struct feedback *feedback,
                     const struct pool *saved) {
    frontier->feedback = feedback;
    import(frontier, false, saved, NULL);
}
