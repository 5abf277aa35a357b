#include "sp_engine/stage/frontier.h"

#include "sp_base/alloc.h"
#include "sp_engine/stage/prefix.h"
#include "sp_engine/stage/round.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

/* What the mutators learn takes 16 KB for each feedback, so only the busiest keep it. */
#define MUTATORS_KEPT 256

enum way { WAY_TAILS, WAY_COMPARES, WAY_MESSAGES, WAYS };

struct mutators {
    uint64_t feedback, last_use; /* The first is an id. */
    struct tail *tail;
    struct mix ways;
    double log_cost; /* The mean over the cells picked last; 0 before the first. */
    double resumed;  /* The part of the last rounds' runs that went on from the middle. */
};

struct frontier {
    const struct engine *engine;
    struct havoc *havoc;
    uint8_t *scratch; /* A pool may free an input while its mutants are being made. */
    uint8_t *more_scratch;
    struct finder finder;
    struct message_stores *stores;
    struct mutators mutators[MUTATORS_KEPT];
    uint64_t turns;
    struct feedback *feedback; /* Whose turn it is. */
};

struct frontier *frontier_new(const struct engine *engine) {
    struct frontier *frontier = xcalloc(1, sizeof *frontier);
    frontier->engine = engine;
    frontier->havoc = must(havoc_new());
    frontier->scratch = xcalloc(evaluator_max_size(engine->evaluator), 1);
    frontier->more_scratch = xcalloc(evaluator_max_size(engine->evaluator), 1);
    frontier->stores = message_stores_new();
    return frontier;
}

void frontier_free(struct frontier *frontier) {
    if (!frontier)
        return;
    for (size_t i = 0; i < MUTATORS_KEPT; i++)
        tail_free(frontier->mutators[i].tail);
    havoc_free(frontier->havoc);
    free(frontier->scratch);
    free(frontier->more_scratch);
    message_stores_free(frontier->stores);
    free(frontier);
}

static struct bytes held(struct frontier *frontier, struct bytes input) {
    size_t size = MIN(input.size, evaluator_max_size(frontier->engine->evaluator));
    return (struct bytes){memcpy(frontier->scratch, input.data, size), size};
}

/* An input that is shown as it is has run to its end before, however long that took. */
static struct attempt attempt_named(const struct frontier *frontier, const char *operation) {
    return (struct attempt){
        .operation = operation, .expected_ns = UNKNOWN_COST, .feedback = frontier->feedback->name};
}

static void show(struct frontier *frontier, struct bytes input) {
    evaluator_add(frontier->engine->evaluator, held(frontier, input), 0);
}

static void show_pool(struct frontier *frontier, const struct pool *pool) {
    struct evaluator *evaluator = frontier->engine->evaluator;
    if (!pool_count(pool))
        return;
    struct attempt attempt = attempt_named(frontier, "share");
    evaluator_begin(evaluator, &attempt);
    uint32_t *order = pool_order_by_input(pool);
    const uint8_t *last = NULL;
    for (uint32_t i = 0; i < pool_count(pool) && !evaluator_stopped(evaluator); i++) {
        struct bytes input = pool_cell(pool, order[i])->input;
        if (input.data != last)
            show(frontier, input);
        last = input.data;
    }
    free(order);
    evaluator_end(evaluator);
}

/* The slowest inputs often reach the deepest states. So a feedback is shown those that cost little
 * against the time that it has had. */
static bool has_earned(const struct frontier *frontier, uint64_t cost_ns) {
    return cost_ns * EARNED_PER_COST < frontier->feedback->account.spent_ns;
}

static void show_recent_cell(struct frontier *frontier, const struct feedback *other) {
    if (!other || other == frontier->feedback || !pool_count(other->pool))
        return;
    uint32_t age = rng_scaled(frontier->engine->rng, pool_count(other->pool)) - 1;
    const struct pool_cell *cell = pool_cell(other->pool, pool_recent(other->pool, age));
    if (has_earned(frontier, cell->cost_ns) ||
        can_afford(cell->cost_ns, queue_usual_cost(frontier->engine->queue), frontier->engine->rng))
        show(frontier, cell->input);
}

static void show_entry(struct frontier *frontier, const struct entry *entry) {
    if ((entry->input.size && has_earned(frontier, entry->cost_ns)) ||
        queue_can_afford(frontier->engine->queue, entry, frontier->engine->rng))
        show(frontier, entry->input);
}

/* Over its turns a feedback sees every favoured entry, as any of them may hold the one word or
 * message that its pool lacks. Of the others it sees the newest. */
static void show_queue(struct frontier *frontier) {
    const struct engine *engine = frontier->engine;
    struct feedback *feedback = frontier->feedback;
    uint32_t entries = queue_counts(engine->queue)->usable;
    /* The oldest entries are shallow, so a new or empty pool also gets a sample of all. */
    bool needs_start = !feedback->queue_seen || !pool_count(feedback->pool);
    for (int i = 0; i < (needs_start ? FIRST_IMPORTS : 1); i++)
        show_entry(frontier, queue_sample(engine->queue, engine->rng));
    for (int shown = 0; shown < FIRST_IMPORTS / 2 && feedback->queue_seen < entries;) {
        const struct entry *entry = queue_usable(engine->queue, feedback->queue_seen++);
        if (entry->favoured || entries - feedback->queue_seen < FIRST_IMPORTS) {
            show_entry(frontier, entry);
            shown++;
        }
    }
}

/* So one feedback goes on from another's partial solution. */
static void show_finds(struct frontier *frontier) {
    const struct engine *engine = frontier->engine;
    struct feedback *feedback = frontier->feedback;
    bool is_first = !feedback->queue_seen;
    uint64_t start_ns = clock_now(engine->clock);
    struct attempt attempt = attempt_named(frontier, "share");
    evaluator_begin(engine->evaluator, &attempt);
    if (feedback->epoch_seen != planner_epoch(engine->planner)) {
        struct bytes example = planner_example(engine->planner, feedback);
        if (example.size)
            show(frontier, example);
    }
    feedback->epoch_seen = planner_epoch(engine->planner);
    show_queue(frontier);
    for (int i = 0; i < (is_first ? FIRST_IMPORTS : 1); i++)
        show_recent_cell(frontier, feedbacks_find(engine->feedbacks, feedback->widened_from));
    for (int i = 0; i < (is_first ? FIRST_IMPORTS / 2 : LATER_IMPORTS); i++)
        show_recent_cell(frontier, feedbacks_draw_donor(engine->feedbacks, engine->rng));
    evaluator_end(engine->evaluator);
    feedback->import_ns += clock_now(engine->clock) - start_ns;
}

static struct mutators *mutators_for(struct frontier *frontier, const struct feedback *feedback) {
    static const uint8_t plain[WAYS] = {24, 2, 3}, commands[WAYS] = {6, 1, 24};
    struct mutators *own = frontier->mutators;
    for (struct mutators *each = own; each < frontier->mutators + MUTATORS_KEPT; each++)
        if (own->feedback != feedback->id &&
            (each->feedback == feedback->id || each->last_use < own->last_use))
            own = each;
    if (own->feedback != feedback->id || !own->tail) {
        tail_free(own->tail);
        *own = (struct mutators){.feedback = feedback->id, .tail = must(tail_new())};
        mix_init(&own->ways, feedback->identity.plan.kind == SP_PLAN_ACCEPTED ? commands : plain,
                 WAYS);
    }
    own->last_use = ++frontier->turns;
    return own;
}

/* A shorter input that reaches the cell has taken it over by the time that its run is heard. */
static bool holds_picked_cell(void *pool, const struct exec_result *run) {
    return pool_picked(pool)->input.size == run->input.size;
}

/* Cuts the picked cell's input where it reaches the cell, so that what is appended starts from
 * that very state. What it then has beyond its parent is one step of the target's language. */
static void cut_picked_cell(struct frontier *frontier, struct tail *tail, bool mirrored,
                            struct harvest *harvest) {
    struct pool *pool = frontier->feedback->pool;
    const struct pool_cell *cell = pool_picked(pool);
    struct attempt attempt = attempt_named(frontier, "cut");
    attempt.expected_ns = cell->cost_ns;
    attempt.lineage = cell->lineage;
    attempt.lineage.is_cut = true;
    mirrored = cell->lineage.generation ? cell->lineage.mirrored : mirrored;
    size_t parent_size = cell->lineage.parent_size;
    struct prefix_search search = {held(frontier, cell->input), .likely = parent_size,
                                   .mirrored = mirrored, holds_picked_cell, pool};
    /* If no prefix will do, the step may have been inserted ahead of a trailer. */
    if (prefix_find_shortest(frontier->engine->evaluator, attempt, search) == search.input.size &&
        !mirrored && tail_trailer(tail) &&
        tail_trailer(tail) < MIN(parent_size, search.input.size)) {
        search.trailer = tail_trailer(tail);
        search.likely = MIN(parent_size, search.input.size) - search.trailer;
        uint8_t first = search.input.data[search.likely];
        search.separator = ispunct(first) || isspace(first) ? first : 0;
        prefix_find_shortest(frontier->engine->evaluator, attempt, search);
    }
    pool_mark_picked_tight(pool);
    struct bytes cut = pool_picked(pool)->input;
    if (!parent_size || parent_size >= cut.size)
        return;
    struct bytes step = {cut.data + (mirrored ? 0 : search.likely), cut.size - parent_size};
    tail_learn_move(tail, step, mirrored);
    /* The step of a history, or to an edge, is a whole message of any length. */
    enum sp_plan_kind kind = frontier->feedback->identity.plan.kind;
    if (kind == SP_PLAN_EXTREME || kind == SP_PLAN_TUPLE) {
        harvest->strides++;
        harvest->stride_bytes += step.size;
    }
}

static void hear_cost(void *pool, const struct exec_result *run, uint64_t counting,
                      const struct news *news) {
    (void)news;
    pool_set_picked_cost(pool, counting ? clock_price(1, run->input.size) : run->run_ns);
}

/* One run tells what a round on the picked cell would cost. A cell that is far slower than the
 * feedback's others is mostly passed over. */
static bool can_afford_picked(struct frontier *frontier, struct mutators *mutators) {
    const struct engine *engine = frontier->engine;
    struct pool *pool = frontier->feedback->pool;
    if (!pool_picked(pool)->cost_ns) {
        struct attempt attempt = attempt_named(frontier, "share");
        attempt.flags = EXEC_REPORT_ALL;
        attempt.listen = hear_cost;
        attempt.context = pool;
        evaluator_begin(engine->evaluator, &attempt);
        evaluator_add(engine->evaluator, held(frontier, pool_picked(pool)->input),
                      engine->clock->counting);
        evaluator_end(engine->evaluator);
    }
    double cost_ns = MAX(pool_picked(pool)->cost_ns, 1);
    if (!mutators->log_cost)
        mutators->log_cost = log(queue_usual_cost(engine->queue));
    mutators->log_cost += (log(cost_ns) - mutators->log_cost) / COSTS_REMEMBERED;
    return can_afford(cost_ns, exp(mutators->log_cost), engine->rng);
}

/* A counting clock knows nothing of the middle, whose use goes by real time. */
static double cheap_tail(const struct frontier *frontier, const struct mutators *mutators,
                         const struct pool_cell *cell) {
    if (mutators->resumed < RESUMING_SHARE || frontier->engine->clock->counting)
        return INFINITY;
    return fmax(SLOW_NS * (double)cell->input.size / MAX(cell->cost_ns, 1), CHEAP_TAIL_BYTES);
}

static void run_round(struct frontier *frontier, struct mutators *mutators,
                      struct harvest *harvest) {
    const struct engine *engine = frontier->engine;
    struct feedback *feedback = frontier->feedback;
    struct pool *pool = feedback->pool;
    pool_pick(pool, engine->rng);
    if (!can_afford_picked(frontier, mutators))
        return;
    enum way way = mix_pick(&mutators->ways, engine->rng);
    if (way == WAY_MESSAGES && !feedback->identity.plan.depth)
        way = WAY_TAILS;
    bool mirrored = way == WAY_TAILS && !engine->editor &&
                    tail_choose_mirrored(mutators->tail, engine->rng, ROUND_MUTANTS);
    if (!pool_picked(pool)->tight)
        cut_picked_cell(frontier, mutators->tail, mirrored, harvest);

    const struct pool_cell *cell = pool_picked(pool);
    struct round round = {.engine = engine,
                          .feedback = feedback,
                          .havoc = frontier->havoc,
                          .tail = mutators->tail,
                          .parent = held(frontier, cell->input),
                          .focus = cell->focus,
                          .cost_ns = cell->cost_ns,
                          .lineage = {.generation = cell->lineage.generation + 1,
                                      .parent_size = cell->input.size,
                                      .mirrored = mirrored},
                          .cheap_tail = cheap_tail(frontier, mutators, cell)};
    uint64_t resumed = exec_info(engine->executor)->resumed_runs;
    uint64_t inputs = evaluator_totals(engine->evaluator)->inputs;
    uint32_t advances = pool_advances(pool);
    if (way == WAY_COMPARES)
        round_of_compares(&round, &frontier->finder, frontier->more_scratch);
    else if (engine->editor)
        round_of_sessions(&round, frontier->more_scratch);
    else if (way == WAY_MESSAGES)
        round_of_messages(&round, frontier->stores);
    else
        round_of_tails(&round, frontier->more_scratch);
    inputs = evaluator_totals(engine->evaluator)->inputs - inputs;
    advances = pool_advances(pool) - advances;
    resumed = exec_info(engine->executor)->resumed_runs - resumed;
    if (inputs)
        mutators->resumed +=
            ((double)resumed / (double)inputs - mutators->resumed) / ROUNDS_REMEMBERED;
    /* A round of compares has few runs, but its trips to the target are not free. */
    mix_use(&mutators->ways, way, inputs + evaluator_runs_per_trip(engine->evaluator));
    mix_pay(&mutators->ways, way, advances);
    harvest->advances += advances;
    harvest->generation = MAX(harvest->generation, advances ? round.lineage.generation : 0);
}

/* Cells from another run or build are not trusted: their inputs are run again, into a new pool. */
static void arm(struct frontier *frontier, struct feedback *feedback) {
    const struct engine *engine = frontier->engine;
    struct pool *inherited = feedback->unverified ? feedback->pool : NULL;
    frontier->feedback = feedback;
    feedbacks_name(engine->feedbacks, feedback, planner_catalog(engine->planner));
    if (!feedback->pool || inherited)
        feedback->pool = pool_new(feedbacks_pool_limit(engine->feedbacks));
    evaluator_set_pool(engine->evaluator, feedback->identity.source, feedback->pool);
    feedback_arm(feedback, planner_catalog(engine->planner), engine->executor);
    show_pool(frontier, inherited);
    feedback->unverified = inherited && evaluator_stopped(engine->evaluator);
    pool_free(feedback->unverified ? feedback->pool : inherited);
    if (feedback->unverified)
        feedback->pool = inherited;
}

static void disarm(struct frontier *frontier) {
    struct feedback *feedback = frontier->feedback;
    if (feedback_is_annotated(feedback))
        return;
    evaluator_set_pool(frontier->engine->evaluator, SP_CELL_PLANNED, NULL);
    exec_set_plan(frontier->engine->executor, NULL, NULL, 0);
    if (!pool_count(feedback->pool)) {
        pool_free(feedback->pool);
        feedback->pool = NULL;
    }
}

struct harvest frontier_turn(struct frontier *frontier, struct feedback *feedback,
                             uint64_t budget_ns) {
    const struct engine *engine = frontier->engine;
    uint64_t end_ns = clock_now(engine->clock) + budget_ns;
    arm(frontier, feedback);
    struct harvest harvest = {.refilling = pool_has_shrunk(feedback->pool)};
    /* Annotations see every run, so there is nothing to show them. */
    if (!feedback_is_annotated(feedback) &&
        (!pool_count(feedback->pool) ||
         feedback->import_ns * 100 <= feedback->account.spent_ns * IMPORT_SHARE))
        show_finds(frontier);
    if (pool_count(feedback->pool) && !evaluator_stopped(engine->evaluator)) {
        struct mutators *mutators = mutators_for(frontier, feedback);
        do
            run_round(frontier, mutators, &harvest);
        while (!evaluator_stopped(engine->evaluator) && clock_now(engine->clock) < end_ns);
        tail_update(mutators->tail);
        mix_update(&mutators->ways);
    }
    disarm(frontier);
    return harvest;
}

bool frontier_replay(struct frontier *frontier, struct feedback *feedback,
                     const struct pool *foreign) {
    arm(frontier, feedback);
    uint32_t advances = pool_advances(feedback->pool);
    show_pool(frontier, foreign);
    bool gained = pool_advances(feedback->pool) != advances;
    disarm(frontier);
    return gained;
}
