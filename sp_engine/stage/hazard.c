/* The stage that looks for bugs in code that is already covered. For each size, index and divisor
 * in the program it keeps the input that took it nearest to doing harm, and mutates those. Its runs
 * are slow, so it waits until edges have stalled. */
#include "sp_base/alloc.h"
#include "sp_engine/schedule/tuning.h"
#include "sp_engine/stage/stage.h"

#define POOL_BYTES (16U << 20)
#define ENTRIES_PER_TURN 32
#define POOL_MUTANTS 64

struct hazards {
    const struct engine *engine;
    struct pool *pool;
    struct havoc *havoc;
    uint32_t entries_seen;
    uint8_t *parent;
    bool has_stalled;
    uint32_t last_edges;
    uint64_t next_look_ns;
};

static void look_at_edges(struct hazards *stage) {
    uint64_t now_ns = clock_now(stage->engine->clock);
    uint32_t edges = coverage_edges(stage->engine->coverage);
    if (now_ns < stage->next_look_ns)
        return;
    stage->has_stalled = edges <= stage->last_edges + edges / STALL_GROWTH;
    stage->last_edges = edges;
    stage->next_look_ns = now_ns + MAX(now_ns / STALL_PART, WARM_UP_NS);
}

static bool ready(void *self) {
    struct hazards *stage = self;
    const struct engine *engine = stage->engine;
    look_at_edges(stage);
    return stage->has_stalled && engine->inferring && !engine->editor;
}

static struct attempt attempt_at(const struct hazards *stage, uint64_t cost_ns) {
    return (struct attempt){.operation = "hazard",
                            .expected_ns = cost_ns,
                            .flags = EXEC_HAZARDS,
                            .deadline_ns = clock_now(stage->engine->clock) + 1};
}

/* Favoured entries reach every hazard that any does. */
static void show_queue(struct hazards *stage) {
    const struct engine *engine = stage->engine;
    struct attempt attempt = attempt_at(stage, UNKNOWN_COST);
    evaluator_begin(engine->evaluator, &attempt);
    for (int shown = 0;
         shown < ENTRIES_PER_TURN && stage->entries_seen < queue_counts(engine->queue)->usable;) {
        const struct entry *entry = queue_usable(engine->queue, stage->entries_seen++);
        if (entry->favoured && queue_can_afford(engine->queue, entry, engine->rng)) {
            evaluator_add(engine->evaluator, entry->input, 0);
            shown++;
        }
    }
    evaluator_end(engine->evaluator);
}

static void reward(void *context, const struct exec_result *run, uint64_t recipe,
                   const struct news *news) {
    (void)run;
    if (news->pools[SP_CELL_PLANNED].advanced || news->coverage != NOVELTY_NONE)
        havoc_reward(((struct hazards *)context)->havoc, recipe);
}

static void note_cost(void *context, const struct exec_result *run, uint64_t tag,
                      const struct news *news) {
    (void)tag, (void)news;
    *(uint64_t *)context = run->outcome == EXEC_OK ? MAX(run->run_ns, 1) : UINT32_MAX;
}

/* Great sizes make slow inputs, which must not take the time of all the others. */
static bool can_afford_picked(struct hazards *stage, struct bytes parent) {
    const struct engine *engine = stage->engine;
    uint64_t cost_ns = pool_picked(stage->pool)->cost_ns;
    if (!cost_ns) {
        struct attempt attempt = attempt_at(stage, 0);
        attempt.flags |= EXEC_REPORT_ALL;
        attempt.listen = note_cost;
        attempt.context = &cost_ns;
        evaluator_begin(engine->evaluator, &attempt);
        evaluator_add(engine->evaluator, parent, 0);
        evaluator_end(engine->evaluator);
        cost_ns = engine->clock->counting ? clock_price(1, parent.size) : cost_ns;
        pool_set_picked_cost(stage->pool, cost_ns);
    }
    return can_afford((double)cost_ns, queue_usual_cost(engine->queue), engine->rng);
}

static void push_one(struct hazards *stage) {
    const struct engine *engine = stage->engine;
    struct evaluator *evaluator = engine->evaluator;
    pool_pick(stage->pool, engine->rng);
    struct bytes parent = pool_picked(stage->pool)->input;
    parent.data = memcpy(stage->parent, parent.data, parent.size);
    if (!can_afford_picked(stage, parent))
        return;
    struct attempt attempt = attempt_at(stage, 0);
    attempt.listen = reward;
    attempt.context = stage;
    size_t capacity = MIN(2 * parent.size + TOKEN_SIZE_LIMIT, evaluator_max_size(evaluator));
    struct havoc_sources sources;
    evaluator_begin(evaluator, &attempt);
    for (int i = 0; i < POOL_MUTANTS; i++) {
        if (i % MUTANTS_PER_PARTNER == 0)
            sources = engine_sources_for(engine, parent);
        uint8_t *buffer = memcpy(evaluator_reserve(evaluator, capacity), parent.data, parent.size);
        struct havoc_mutant mutant =
            havoc_mutate(stage->havoc, engine->rng, &sources, buffer, parent.size, capacity);
        evaluator_commit(evaluator, mutant.size, mutant.recipe);
    }
    evaluator_end(evaluator);
}

static void run(void *self, uint64_t budget_ns) {
    struct hazards *stage = self;
    const struct engine *engine = stage->engine;
    uint64_t end_ns = clock_now(engine->clock) + MAX(budget_ns, HAZARD_TURN_NS);
    evaluator_set_pool(engine->evaluator, SP_CELL_PLANNED, stage->pool);
    exec_set_known_cells(engine->executor, SP_CELL_PLANNED, pool_bests(stage->pool),
                         pool_count(stage->pool));
    show_queue(stage);
    /* On a counting clock a cell that is passed over takes no time, so the count is bounded too. */
    for (uint32_t left = pool_count(stage->pool);
         left && clock_now(engine->clock) < end_ns && !evaluator_stopped(engine->evaluator); left--)
        push_one(stage);
    evaluator_set_pool(engine->evaluator, SP_CELL_PLANNED, NULL);
}

static void release(void *self) {
    struct hazards *stage = self;
    pool_free(stage->pool);
    havoc_free(stage->havoc);
    free(stage->parent);
    free(stage);
}

struct stage hazard_stage(const struct engine *engine) {
    struct hazards *stage = xcalloc(1, sizeof *stage);
    *stage = (struct hazards){engine, pool_new(POOL_BYTES), must(havoc_new()),
                              .parent = xcalloc(evaluator_max_size(engine->evaluator), 1)};
    return (struct stage){HAZARD_BELIEF, ready, run, .free = release, .self = stage};
}
