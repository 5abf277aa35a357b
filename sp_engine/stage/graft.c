/* The stage that joins an entry that sets a state to one that tests for it (see conditions.h).
 * Some of its turns survey the queue for such entries. */
#include "sp_mutate/graft.h"
#include "sp_base/alloc.h"
#include "sp_engine/schedule/tuning.h"
#include "sp_engine/stage/prefix.h"
#include "sp_engine/stage/stage.h"
#include "sp_engine/state/conditions.h"

struct graft_stage {
    const struct engine *engine;
    struct conditions *conditions;
    uint64_t plan_serial;
    uint32_t conditions_read;
    /* The favoured entries reach every known edge, so they are surveyed ahead of the rest. */
    uint32_t next_favoured, next_other;
    bool *surveyed; /* By place among the usable entries, below `next_favoured`. */
    size_t surveyed_capacity;
    uint64_t survey_ns, graft_ns;
    struct pairing pairing;
    bool paired; /* The next turn is for that pairing, and not for the survey. */
};

static void read_conditions(struct graft_stage *stage) {
    struct sp_condition condition;
    for (; exec_condition(stage->engine->executor, stage->conditions_read, &condition);
         stage->conditions_read++) {
        uint32_t variable = tables_find(planner_tables(stage->engine->planner), condition.variable);
        if (variable != NO_VARIABLE)
            conditions_add(stage->conditions, &condition, variable);
        stage->next_favoured = stage->next_other = 0;
    }
}

static struct survey_run survey_run_of(const struct exec_result *run) {
    return (struct survey_run){run->events, run->event_count, run->hits, run->hit_count};
}

static void hear_survey(void *context, const struct exec_result *run, uint64_t entry,
                        const struct news *news) {
    (void)news;
    struct graft_stage *stage = context;
    if (run->outcome == EXEC_OK)
        conditions_survey(stage->conditions, entry, survey_run_of(run), stage->engine->rng);
}

/* Returns NULL once all have been surveyed. */
static const struct entry *next_to_survey(struct graft_stage *stage) {
    const struct queue *queue = stage->engine->queue;
    uint32_t entries = queue_counts(queue)->usable;
    stage->surveyed = grow(stage->surveyed, &stage->surveyed_capacity, entries, sizeof(bool));
    while (stage->next_favoured < entries) {
        const struct entry *entry = queue_usable(queue, stage->next_favoured);
        stage->surveyed[stage->next_favoured++] = entry->favoured || !entry->input.size;
        if (entry->favoured)
            return entry;
    }
    while (stage->next_other < entries)
        if (!stage->surveyed[stage->next_other++])
            return queue_usable(queue, stage->next_other - 1);
    return NULL;
}

static void survey(struct graft_stage *stage, uint64_t budget_ns) {
    const struct engine *engine = stage->engine;
    uint64_t start_ns = clock_now(engine->clock);
    evaluator_begin(engine->evaluator, &(struct attempt){.operation = "trace",
                                                         .activity = ACTIVITY_TRACE,
                                                         .flags = EXEC_TRACE,
                                                         .listen = hear_survey,
                                                         .context = stage});
    const struct entry *entry;
    for (size_t runs = 1; (entry = next_to_survey(stage)); runs++) {
        evaluator_add(engine->evaluator, entry->input, entry->id);
        if (runs % evaluator_runs_per_trip(engine->evaluator))
            continue;
        evaluator_flush(engine->evaluator);
        if (evaluator_stopped(engine->evaluator) ||
            clock_now(engine->clock) >= start_ns + budget_ns)
            break;
    }
    evaluator_end(engine->evaluator);
    stage->survey_ns += clock_now(engine->clock) - start_ns;
}

static bool stores_value(void *self, const struct exec_result *run) {
    const struct graft_stage *stage = self;
    return pairing_is_stored(stage->conditions, stage->pairing.number, survey_run_of(run));
}

static bool reaches_condition(void *self, const struct exec_result *run) {
    const struct graft_stage *stage = self;
    return pairing_is_reached(stage->conditions, stage->pairing.number, survey_run_of(run));
}

static struct graft_part part_of(struct graft_stage *stage, uint32_t entry, unsigned flags,
                                 bool (*does)(void *, const struct exec_result *)) {
    struct bytes input = queue_get(stage->engine->queue, entry)->input;
    size_t needed = prefix_find_shortest(
        stage->engine->evaluator, (struct attempt){.operation = "cut", .flags = flags},
        (struct prefix_search){input, .does = does, .context = stage});
    return (struct graft_part){input, needed};
}

static void pursue(struct graft_stage *stage, uint64_t budget_ns) {
    const struct engine *engine = stage->engine;
    const struct pairing *pairing = &stage->pairing;
    uint64_t start_ns = clock_now(engine->clock);
    struct graft_part scion = part_of(stage, pairing->scion, EXEC_TRACE, stores_value);
    struct graft_part stock = part_of(stage, pairing->stock, EXEC_REPORT_ALL, reaches_condition);
    size_t capacity =
        MIN(scion.needed + GRAFT_GROWTH + stock.input.size, evaluator_max_size(engine->evaluator));

    uint64_t now_ns = clock_now(engine->clock);
    uint64_t end_ns = now_ns + MAX(budget_ns, GRAFTING_PER_CUTTING * (now_ns - start_ns));
    evaluator_begin(
        engine->evaluator,
        &(struct attempt){.operation = "graft",
                          .parent = queue_get(engine->queue, pairing->stock),
                          .feedback =
                              planner_catalog(engine->planner)->variables[pairing->variable].name,
                          .deadline_ns = end_ns});
    do {
        for (int i = 0; i < ROUND_MUTANTS; i++) {
            uint8_t *buffer = evaluator_reserve(engine->evaluator, capacity);
            size_t size = engine->editor ? editor_graft(engine->editor, engine->rng, scion, stock,
                                                        buffer, capacity)
                                         : graft(engine->rng, scion, stock, buffer, capacity);
            evaluator_commit(engine->evaluator, size, 0);
        }
        evaluator_flush(engine->evaluator);
    } while (!evaluator_stopped(engine->evaluator) && clock_now(engine->clock) < end_ns);
    evaluator_end(engine->evaluator);

    uint64_t spent_ns = clock_now(engine->clock) - start_ns;
    conditions_charge(stage->conditions, pairing->number, spent_ns);
    stage->graft_ns += spent_ns;
}

/* While there is both surveying and grafting to do, each gets half of the time. */
static bool ready(void *self) {
    struct graft_stage *stage = self;
    const struct engine *engine = stage->engine;
    const struct inference_options *options = &engine->options->inference;
    const struct plan *plan = planner_current(engine->planner);
    if (!(plan->kinds >> FEEDBACK_SET & 1) || options->rules != RULES_DEFAULT || options->random)
        return false;
    if (stage->plan_serial != plan->serial)
        read_conditions(stage);
    stage->plan_serial = plan->serial;
    bool can_survey =
        stage->conditions_read && stage->next_other < queue_counts(engine->queue)->usable;
    stage->paired = (!can_survey || stage->survey_ns > stage->graft_ns) &&
                    conditions_next(stage->conditions, plan->allowed, engine->rng, &stage->pairing);
    return stage->paired || can_survey;
}

static void run(void *self, uint64_t budget_ns) {
    struct graft_stage *stage = self;
    (stage->paired ? pursue : survey)(stage, budget_ns);
}

static void release(void *self) {
    struct graft_stage *stage = self;
    conditions_free(stage->conditions);
    free(stage->surveyed);
    free(stage);
}

struct stage graft_stage(const struct engine *engine) {
    struct graft_stage *stage = xcalloc(1, sizeof *stage);
    stage->engine = engine;
    stage->conditions = conditions_new(planner_catalog(engine->planner), engine->coverage);
    return (struct stage){GRAFT_BELIEF, ready, run, .free = release, .self = stage};
}
