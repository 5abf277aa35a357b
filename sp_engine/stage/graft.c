#include "sp_engine/stage/graft.h"

#include "sp_base/alloc.h"
#include "sp_engine/state/conditions.h"
#include "sp_mutate/graft.h"

#define TURN_NS (2 * NS_PER_MS)
#define ROUND_RUNS 16
#define SURVEY_BATCH 4

struct graft_stage {
    const struct engine *engine;
    const struct tables *tables;
    struct conditions *conditions;
    uint32_t conditions_read;
    /* The favoured entries reach every known edge, so they are surveyed ahead of the rest. */
    uint32_t next_favoured, next_other;
    bool *surveyed; /* By entry, below `next_favoured`. */
    size_t surveyed_capacity;
    uint64_t survey_ns, graft_ns;
    struct pairing pairing; /* The last one. */
};

struct graft_stage *graft_stage_new(const struct engine *engine, const struct tables *tables) {
    struct graft_stage *graft_stage = xcalloc(1, sizeof *graft_stage);
    graft_stage->engine = engine;
    graft_stage->tables = tables;
    graft_stage->conditions = conditions_new(tables_catalog(tables), engine->coverage);
    return graft_stage;
}

void graft_stage_free(struct graft_stage *graft_stage) {
    if (!graft_stage)
        return;
    conditions_free(graft_stage->conditions);
    free(graft_stage->surveyed);
    free(graft_stage);
}

void graft_stage_read_conditions(struct graft_stage *graft_stage) {
    struct sp_condition condition;
    for (; exec_condition(graft_stage->engine->executor, graft_stage->conditions_read, &condition);
         graft_stage->conditions_read++) {
        uint32_t variable = tables_find(graft_stage->tables, condition.variable);
        if (variable != NO_VARIABLE)
            conditions_add(graft_stage->conditions, &condition, variable);
        graft_stage->next_favoured = graft_stage->next_other = 0;
    }
}

static struct survey_run survey_run_of(const struct exec_result *run) {
    return (struct survey_run){run->events, run->event_count, run->hits, run->hit_count};
}

static void hear_survey(void *context, const struct exec_result *run, uint64_t entry,
                        const struct news *news) {
    (void)news;
    struct graft_stage *graft_stage = context;
    if (run->outcome == EXEC_OK)
        conditions_survey(graft_stage->conditions, entry, survey_run_of(run),
                          graft_stage->engine->rng);
}

/* Returns NULL once all have been surveyed. */
static const struct entry *next_to_survey(struct graft_stage *graft_stage) {
    const struct queue *queue = graft_stage->engine->queue;
    uint32_t entries = queue_counts(queue)->entries;
    graft_stage->surveyed =
        grow(graft_stage->surveyed, &graft_stage->surveyed_capacity, entries, sizeof(bool));
    while (graft_stage->next_favoured < entries) {
        const struct entry *entry = queue_get(queue, graft_stage->next_favoured++);
        graft_stage->surveyed[entry->id] = entry->favoured || !entry->input.size;
        if (entry->favoured)
            return entry;
    }
    while (graft_stage->next_other < entries)
        if (!graft_stage->surveyed[graft_stage->next_other++])
            return queue_get(queue, graft_stage->next_other - 1);
    return NULL;
}

static void survey(struct graft_stage *graft_stage) {
    const struct engine *engine = graft_stage->engine;
    uint64_t start_ns = clock_now(engine->clock);
    evaluator_begin(engine->evaluator, &(struct attempt){.operation = "trace",
                                                         .activity = ACTIVITY_TRACE,
                                                         .flags = EXEC_TRACE,
                                                         .listen = hear_survey,
                                                         .context = graft_stage});
    const struct entry *entry;
    for (int runs = 1; (entry = next_to_survey(graft_stage)); runs++) {
        evaluator_add(engine->evaluator, entry->input, entry->id);
        if (runs % SURVEY_BATCH)
            continue;
        evaluator_flush(engine->evaluator);
        if (evaluator_stopped(engine->evaluator) || clock_now(engine->clock) >= start_ns + TURN_NS)
            break;
    }
    evaluator_end(engine->evaluator);
    graft_stage->survey_ns += clock_now(engine->clock) - start_ns;
}

struct prefix_search {
    const struct graft_stage *graft_stage;
    bool (*holds)(const struct conditions *conditions, uint32_t number, struct survey_run run);
    bool held;
};

static void hear_prefix(void *context, const struct exec_result *run, uint64_t tag,
                        const struct news *news) {
    (void)tag, (void)news;
    struct prefix_search *search = context;
    const struct graft_stage *graft_stage = search->graft_stage;
    search->held =
        search->holds(graft_stage->conditions, graft_stage->pairing.number, survey_run_of(run));
}

static struct graft_part shortest_prefix(struct prefix_search search, uint32_t id, unsigned flags) {
    const struct engine *engine = search.graft_stage->engine;
    struct bytes input = queue_get(engine->queue, id)->input;
    evaluator_begin(engine->evaluator, &(struct attempt){.operation = "cut",
                                                         .flags = flags,
                                                         .listen = hear_prefix,
                                                         .context = &search});
    uint32_t fails = 0, works = input.size;
    while (works - fails > 1 && !evaluator_stopped(engine->evaluator)) {
        uint32_t middle = fails + (works - fails) / 2;
        search.held = false;
        evaluator_add(engine->evaluator, (struct bytes){input.data, middle}, 0);
        evaluator_flush(engine->evaluator);
        *(search.held ? &works : &fails) = middle;
    }
    evaluator_end(engine->evaluator);
    return (struct graft_part){input, works};
}

static void pursue(struct graft_stage *graft_stage) {
    const struct engine *engine = graft_stage->engine;
    const struct pairing *pairing = &graft_stage->pairing;
    uint64_t start_ns = clock_now(engine->clock);
    struct graft_part scion = shortest_prefix(
        (struct prefix_search){graft_stage, pairing_is_stored, false}, pairing->scion, EXEC_TRACE);
    struct graft_part stock =
        shortest_prefix((struct prefix_search){graft_stage, pairing_is_reached, false},
                        pairing->stock, EXEC_REPORT_ALL);
    size_t capacity =
        MIN(scion.needed + GRAFT_GROWTH + stock.input.size, evaluator_max_size(engine->evaluator));

    /* Long inputs take long to cut, which must not be most of the turn. */
    uint64_t now_ns = clock_now(engine->clock);
    uint64_t end_ns = now_ns + MAX(TURN_NS, 4 * (now_ns - start_ns));
    evaluator_begin(
        engine->evaluator,
        &(struct attempt){
            .operation = "graft",
            .parent = queue_get(engine->queue, pairing->stock),
            .feedback = tables_catalog(graft_stage->tables)->variables[pairing->variable].name,
            .deadline_ns = end_ns});
    do {
        for (int i = 0; i < ROUND_RUNS; i++) {
            uint8_t *buffer = evaluator_reserve(engine->evaluator, capacity);
            evaluator_commit(engine->evaluator, graft(engine->rng, scion, stock, buffer, capacity),
                             0);
        }
        evaluator_flush(engine->evaluator);
    } while (!evaluator_stopped(engine->evaluator) && clock_now(engine->clock) < end_ns);
    evaluator_end(engine->evaluator);

    uint64_t spent_ns = clock_now(engine->clock) - start_ns;
    conditions_charge(graft_stage->conditions, pairing->number, spent_ns);
    graft_stage->graft_ns += spent_ns;
}

bool graft_stage_turn(struct graft_stage *graft_stage, const bool *allowed) {
    bool can_survey = graft_stage->conditions_read &&
                      graft_stage->next_other < queue_counts(graft_stage->engine->queue)->entries;
    if ((!can_survey || graft_stage->survey_ns > graft_stage->graft_ns) &&
        conditions_next(graft_stage->conditions, allowed, graft_stage->engine->rng,
                        &graft_stage->pairing))
        pursue(graft_stage);
    else if (can_survey)
        survey(graft_stage);
    else
        return false;
    return true;
}

uint64_t graft_stage_effort_ns(const struct graft_stage *graft_stage) {
    return graft_stage->pairing.spent_ns;
}
