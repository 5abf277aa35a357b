#include "sp_engine/stage/grafting.h"

#include "sp_base/alloc.h"
#include "sp_engine/feedback/quests.h"
#include "sp_mutate/graft.h"

#define TURN_NS (2 * NS_PER_MS)
#define ROUND_RUNS 16
#define SURVEY_BATCH 4

struct grafting {
    const struct workbench *bench;
    const struct tables *tables;
    struct quests *quests;
    uint32_t guards_read;
    /* The favoured entries reach every known edge, so they are surveyed ahead of the rest. */
    uint32_t next_favoured, next_other;
    bool *surveyed; /* By entry, below `next_favoured`. */
    size_t surveyed_capacity;
    uint64_t survey_ns, graft_ns;
    struct quest quest; /* The last one. */
};

struct grafting *grafting_new(const struct workbench *bench, const struct tables *tables) {
    struct grafting *grafting = xcalloc(1, sizeof *grafting);
    grafting->bench = bench;
    grafting->tables = tables;
    grafting->quests = quests_new(tables_catalog(tables), bench->coverage);
    return grafting;
}

void grafting_free(struct grafting *grafting) {
    if (!grafting)
        return;
    quests_free(grafting->quests);
    free(grafting->surveyed);
    free(grafting);
}

void grafting_read_guards(struct grafting *grafting) {
    struct sp_guard guard;
    for (; exec_guard(grafting->bench->executor, grafting->guards_read, &guard);
         grafting->guards_read++) {
        uint32_t variable = tables_find(grafting->tables, guard.variable);
        if (variable != NO_VARIABLE)
            quests_add_guard(grafting->quests, &guard, variable);
        grafting->next_favoured = grafting->next_other = 0;
    }
}

static struct survey_run survey_run_of(const struct exec_result *run) {
    return (struct survey_run){run->events, run->event_count, run->hits, run->hit_count};
}

static void hear_survey(void *context, const struct exec_result *run, uint64_t entry,
                        const struct news *news) {
    (void)news;
    struct grafting *grafting = context;
    if (run->outcome == EXEC_OK)
        quests_survey(grafting->quests, entry, survey_run_of(run), grafting->bench->rng);
}

/* Returns NULL once all have been surveyed. */
static const struct entry *next_to_survey(struct grafting *grafting) {
    const struct queue *queue = grafting->bench->queue;
    uint32_t entries = queue_counts(queue)->entries;
    grafting->surveyed =
        grow(grafting->surveyed, &grafting->surveyed_capacity, entries, sizeof(bool));
    while (grafting->next_favoured < entries) {
        const struct entry *entry = queue_get(queue, grafting->next_favoured++);
        grafting->surveyed[entry->id] = entry->favoured || !entry->input.size;
        if (entry->favoured)
            return entry;
    }
    while (grafting->next_other < entries)
        if (!grafting->surveyed[grafting->next_other++])
            return queue_get(queue, grafting->next_other - 1);
    return NULL;
}

static void survey(struct grafting *grafting) {
    const struct workbench *bench = grafting->bench;
    uint64_t start_ns = clock_now(bench->clock);
    runner_begin(bench->runner, &(struct attempt){.operation = "trace",
                                                  .activity = ACTIVITY_TRACE,
                                                  .flags = EXEC_TRACE,
                                                  .listen = hear_survey,
                                                  .context = grafting});
    const struct entry *entry;
    for (int runs = 1; (entry = next_to_survey(grafting)); runs++) {
        runner_add(bench->runner, entry->input, entry->id);
        if (runs % SURVEY_BATCH)
            continue;
        runner_flush(bench->runner);
        if (runner_stopped(bench->runner) || clock_now(bench->clock) >= start_ns + TURN_NS)
            break;
    }
    runner_end(bench->runner);
    grafting->survey_ns += clock_now(bench->clock) - start_ns;
}

struct prefix_search {
    const struct grafting *grafting;
    bool (*holds)(const struct quests *quests, uint32_t number, struct survey_run run);
    bool held;
};

static void hear_prefix(void *context, const struct exec_result *run, uint64_t tag,
                        const struct news *news) {
    (void)tag, (void)news;
    struct prefix_search *search = context;
    const struct grafting *grafting = search->grafting;
    search->held = search->holds(grafting->quests, grafting->quest.number, survey_run_of(run));
}

static struct graft_part shortest_prefix(struct prefix_search search, uint32_t id, unsigned flags) {
    const struct workbench *bench = search.grafting->bench;
    struct bytes input = queue_get(bench->queue, id)->input;
    runner_begin(bench->runner, &(struct attempt){.operation = "cut",
                                                  .flags = flags,
                                                  .listen = hear_prefix,
                                                  .context = &search});
    uint32_t fails = 0, works = input.size;
    while (works - fails > 1 && !runner_stopped(bench->runner)) {
        uint32_t middle = fails + (works - fails) / 2;
        search.held = false;
        runner_add(bench->runner, (struct bytes){input.data, middle}, 0);
        runner_flush(bench->runner);
        *(search.held ? &works : &fails) = middle;
    }
    runner_end(bench->runner);
    return (struct graft_part){input, works};
}

static void pursue(struct grafting *grafting) {
    const struct workbench *bench = grafting->bench;
    const struct quest *quest = &grafting->quest;
    uint64_t start_ns = clock_now(bench->clock);
    struct graft_part scion = shortest_prefix(
        (struct prefix_search){grafting, quest_is_stored, false}, quest->scion, EXEC_TRACE);
    struct graft_part stock = shortest_prefix(
        (struct prefix_search){grafting, quest_is_reached, false}, quest->stock, EXEC_REPORT_ALL);
    size_t capacity =
        MIN(scion.needed + GRAFT_GROWTH + stock.input.size, runner_max_size(bench->runner));

    /* Long inputs take long to cut, which must not be most of the turn. */
    uint64_t now_ns = clock_now(bench->clock);
    uint64_t end_ns = now_ns + MAX(TURN_NS, 4 * (now_ns - start_ns));
    runner_begin(bench->runner,
                 &(struct attempt){
                     .operation = "graft",
                     .parent = queue_get(bench->queue, quest->stock),
                     .feedback = tables_catalog(grafting->tables)->variables[quest->variable].name,
                     .deadline_ns = end_ns});
    do {
        for (int i = 0; i < ROUND_RUNS; i++) {
            uint8_t *buffer = runner_reserve(bench->runner, capacity);
            runner_commit(bench->runner, graft(bench->rng, scion, stock, buffer, capacity), 0);
        }
        runner_flush(bench->runner);
    } while (!runner_stopped(bench->runner) && clock_now(bench->clock) < end_ns);
    runner_end(bench->runner);

    uint64_t spent_ns = clock_now(bench->clock) - start_ns;
    quests_charge(grafting->quests, quest->number, spent_ns);
    grafting->graft_ns += spent_ns;
}

bool grafting_turn(struct grafting *grafting, const bool *allowed) {
    bool can_survey = grafting->guards_read &&
                      grafting->next_other < queue_counts(grafting->bench->queue)->entries;
    if ((!can_survey || grafting->survey_ns > grafting->graft_ns) &&
        quests_next(grafting->quests, allowed, grafting->bench->rng, &grafting->quest))
        pursue(grafting);
    else if (can_survey)
        survey(grafting);
    else
        return false;
    return true;
}

uint64_t grafting_effort_ns(const struct grafting *grafting) {
    return grafting->quest.spent_ns;
}
