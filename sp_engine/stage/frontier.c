#include "sp_engine/stage/frontier.h"

#include "sp_base/alloc.h"
#include "sp_engine/stage/cut.h"
#include "sp_engine/stage/round.h"

#include <string.h>

#define TURN_NS NS_PER_MS
#define LEAST_ROUNDS 2
/* Inputs from elsewhere that a feedback is shown: at its start, and in each turn. */
#define FIRST_IMPORTS 24
#define LATER_IMPORTS 3

enum way { WAY_TAILS, WAY_COMPARES, WAY_MESSAGES, WAYS };

struct frontier {
    const struct engine *engine;
    const struct feedbacks *feedbacks;
    struct havoc *havoc;
    uint8_t *scratch; /* A pool may free an input while its mutants are being made. */
    uint8_t *more_scratch;
    struct finder finder;
    struct message_stores *stores;
    struct feedback *feedback;
    struct bytes example;
};

struct frontier *frontier_new(const struct engine *engine, const struct feedbacks *feedbacks) {
    struct frontier *frontier = xcalloc(1, sizeof *frontier);
    frontier->engine = engine;
    frontier->feedbacks = feedbacks;
    frontier->havoc = must(havoc_new());
    frontier->scratch = xcalloc(evaluator_max_size(engine->evaluator), 1);
    frontier->more_scratch = xcalloc(evaluator_max_size(engine->evaluator), 1);
    frontier->stores = message_stores_new();
    return frontier;
}

void frontier_free(struct frontier *frontier) {
    if (!frontier)
        return;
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

static struct attempt attempt_named(const struct frontier *frontier, const char *operation) {
    return (struct attempt){.operation = operation, .feedback = frontier->feedback->name};
}

static void show(struct frontier *frontier, struct bytes input) {
    evaluator_add(frontier->engine->evaluator, held(frontier, input), 0);
}

static void show_pool(struct frontier *frontier, const struct pool *pool) {
    if (!pool_count(pool))
        return;
    uint32_t *order = pool_order_by_input(pool);
    const uint8_t *last = NULL;
    for (uint32_t i = 0; i < pool_count(pool) && !evaluator_stopped(frontier->engine->evaluator);
         i++) {
        struct bytes input = pool_cell(pool, order[i])->input;
        if (input.data != last)
            show(frontier, input);
        last = input.data;
    }
    free(order);
}

static void show_recent_cell(struct frontier *frontier, const struct pool *pool) {
    uint32_t age = rng_scaled(frontier->engine->rng, pool_count(pool)) - 1;
    show(frontier, pool_cell(pool, pool_recent(pool, age))->input);
}

static void show_entry(struct frontier *frontier, const struct entry *entry) {
    if (queue_can_afford(frontier->engine->queue, entry, frontier->engine->rng))
        show(frontier, entry->input);
}

static void show_queue(struct frontier *frontier) {
    const struct engine *engine = frontier->engine;
    struct feedback *feedback = frontier->feedback;
    uint32_t entries = queue_counts(engine->queue)->entries;
    uint32_t unseen = entries - feedback->queue_seen;
    for (uint32_t i = 0; i < MIN(unseen, FIRST_IMPORTS); i++) {
        uint32_t back = unseen <= FIRST_IMPORTS ? i : rng_below(engine->rng, unseen);
        show_entry(frontier, queue_get(engine->queue, entries - 1 - back));
    }
    feedback->queue_seen = entries;
    /* A variable that few inputs reach may have been missed so far. */
    for (uint32_t i = 0; i < (pool_count(feedback->pool) ? 1 : FIRST_IMPORTS / 2); i++)
        show_entry(frontier, queue_sample(engine->queue, engine->rng));
}

/* `narrower` is the pool of the feedback that this one was widened from, or NULL. */
static void show_finds(struct frontier *frontier, const struct pool *narrower) {
    bool is_first = !frontier->feedback->queue_seen;
    if (frontier->example.size)
        show(frontier, frontier->example);
    show_queue(frontier);
    for (int i = 0; pool_count(narrower) && i < (is_first ? FIRST_IMPORTS : 1); i++)
        show_recent_cell(frontier, narrower);
    for (int i = 0; i < (is_first ? FIRST_IMPORTS / 2 : LATER_IMPORTS); i++) {
        const struct feedback *donor =
            feedbacks_draw_donor(frontier->feedbacks, frontier->engine->rng);
        if (donor && donor != frontier->feedback)
            show_recent_cell(frontier, donor->pool);
    }
}

/* Returns whether the feedback gained by it. */
static bool import(struct frontier *frontier,
                   void (*show_all)(struct frontier *, const struct pool *),
                   const struct pool *pool) {
    struct feedback *feedback = frontier->feedback;
    struct attempt attempt = attempt_named(frontier, "share");
    uint32_t advances = pool_advances(feedback->pool);
    evaluator_begin(frontier->engine->evaluator, &attempt);
    show_all(frontier, pool);
    evaluator_end(frontier->engine->evaluator);
    if (pool_advances(feedback->pool) == advances)
        return false;
    account_refresh(&feedback->account);
    return true;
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
    cut_cell(frontier->engine->evaluator, attempt_named(frontier, "cut"), feedback->pool, index,
             cell->lineage.generation ? cell->lineage.mirrored : mirrored, frontier->scratch);
    learn_step(feedback, pool_cell(feedback->pool, index));
}

static struct harvest run_way(struct frontier *frontier, const struct round *round, enum way way) {
    if (way == WAY_COMPARES)
        return round_of_compares(round, &frontier->finder, frontier->more_scratch);
    return way == WAY_MESSAGES ? round_of_messages(round, frontier->stores) : round_of_tails(round);
}

/* Feedbacks that push the same way overtake each other all the time. A record that
 * came from another goes on with the chain that it has cut short. */
static uint32_t generation_of(const struct feedback *feedback, const struct pool_cell *cell) {
    bool goes_on = !cell->lineage.generation && feedback_maximises(feedback);
    return goes_on ? feedback->account.generation : cell->lineage.generation;
}

/* How many of the feedback's usual rounds, or turns if those are longer, fit in this time. */
static uint32_t overrun(const struct feedback *feedback, uint64_t spent_ns) {
    const struct account *account = &feedback->account;
    uint64_t usual_ns = account->spent_ns / (account->executions + 1) * ROUND_MUTANTS;
    return MIN(spent_ns / MAX(2 * usual_ns, TURN_NS), UINT16_MAX);
}

static void run_round(struct frontier *frontier) {
    const struct engine *engine = frontier->engine;
    struct feedback *feedback = frontier->feedback;
    uint64_t start_ns = clock_now(engine->clock);
    uint32_t index = pool_pick(feedback->pool, engine->rng);
    enum way way = mix_pick(feedback->ways, engine->rng);
    if (way == WAY_MESSAGES && feedback->identity.kind != FEEDBACK_PERM)
        way = WAY_TAILS;
    bool mirrored =
        way == WAY_TAILS && tail_choose_mirrored(feedback->tail, engine->rng, ROUND_MUTANTS);
    tighten(frontier, index, mirrored);

    const struct pool_cell *cell = pool_cell(feedback->pool, index);
    struct round round = {
        engine,          feedback,
        frontier->havoc, held(frontier, cell->input),
        cell->focus,     {generation_of(feedback, cell) + 1, cell->input.size, mirrored, false}};
    uint64_t inputs = evaluator_totals(engine->evaluator)->inputs;
    struct harvest harvest = run_way(frontier, &round, way);
    inputs = MAX(evaluator_totals(engine->evaluator)->inputs - inputs, 1);
    /* A few runs in a batch of their own cost about as much as a few more. */
    mix_use(feedback->ways, way, inputs + ROUND_MUTANTS / 4);
    mix_pay(feedback->ways, way, harvest.advances);
    account_count_round(&feedback->account, inputs, harvest, round.lineage.generation);
    pool_charge(feedback->pool, index, overrun(feedback, clock_now(engine->clock) - start_ns));
}

static void equip(struct feedback *feedback) {
    static const uint8_t plain[WAYS] = {24, 2, 3}, commands[WAYS] = {6, 1, 24};
    feedback->tail = must(tail_new());
    feedback->ways = xcalloc(1, sizeof *feedback->ways);
    mix_init(feedback->ways, feedback->identity.plan.kind == SP_PLAN_ACCEPTED ? commands : plain,
             WAYS);
}

/* Cells from another run or build are not trusted: their inputs are run again, into a new pool. */
static void arm(struct frontier *frontier, struct feedback *feedback,
                const struct catalog *catalog) {
    struct evaluator *evaluator = frontier->engine->evaluator;
    struct pool *inherited = feedback->unverified ? feedback->pool : NULL;
    frontier->feedback = feedback;
    if (!feedback->pool || inherited)
        feedback->pool = pool_new(feedbacks_pool_limit(frontier->feedbacks));
    if (!feedback->tail)
        equip(feedback);
    evaluator_set_pool(evaluator, feedback->identity.source, feedback->pool);
    feedback_arm(feedback, catalog, frontier->engine->executor);
    if (!inherited)
        return;
    import(frontier, show_pool, inherited);
    feedback->unverified = evaluator_stopped(evaluator);
    pool_free(feedback->unverified ? feedback->pool : inherited);
    if (feedback->unverified)
        feedback->pool = inherited;
}

static void disarm(struct frontier *frontier) {
    if (feedback_is_annotated(frontier->feedback))
        return;
    evaluator_set_pool(frontier->engine->evaluator, SP_CELL_PLANNED, NULL);
    exec_set_plan(frontier->engine->executor, NULL, NULL, 0);
}

void frontier_turn(struct frontier *frontier, struct feedback *feedback,
                   const struct catalog *catalog, struct bytes example) {
    const struct engine *engine = frontier->engine;
    uint64_t end_ns = clock_now(engine->clock) + TURN_NS;
    arm(frontier, feedback, catalog);
    /* Annotations see every run, so there is nothing to show them. */
    if (!feedback_is_annotated(feedback)) {
        const struct feedback *narrower =
            feedbacks_find(frontier->feedbacks, feedback->widened_from);
        frontier->example = example;
        import(frontier, show_finds, narrower ? narrower->pool : NULL);
    }
    if (!pool_count(feedback->pool))
        account_count_round(&feedback->account, ROUND_MUTANTS * LEAST_ROUNDS, (struct harvest){0},
                            0);
    for (int round = 0; pool_count(feedback->pool) && !evaluator_stopped(engine->evaluator) &&
                        (round < LEAST_ROUNDS || clock_now(engine->clock) < end_ns);
         round++)
        run_round(frontier);
    tail_update(feedback->tail);
    mix_update(feedback->ways);
    disarm(frontier);
}

bool frontier_replay(struct frontier *frontier, struct feedback *feedback,
                     const struct catalog *catalog, const struct pool *foreign) {
    arm(frontier, feedback, catalog);
    bool gained = import(frontier, show_pool, foreign);
    disarm(frontier);
    return gained;
}
