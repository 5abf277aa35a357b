#include "sp_engine/stage/havoc.h"

#include "sp_base/alloc.h"
#include "sp_engine/schedule/entries.h"
#include "sp_engine/stage/compare.h"
#include "sp_engine/stage/custom.h"
#include "sp_engine/stage/trim.h"

#define TURN_NS (2 * NS_PER_MS)
#define LEAST_MUTANTS 16
#define MOST_MUTANTS 2048
#define MUTANTS_PER_PARTNER 8

/* The most that trimming and the compare stage may take of this stage's time, in percent. */
#define TRIM_SHARE 5
#define COMPARE_SHARE 30
#define COMPARE_SHARE_WHEN_AHEAD 60 /* While it finds edges faster than havoc. */
/* What either may spend on one entry, in havoc turns. */
#define TRIM_TURNS 4
#define COMPARE_TURNS 16

/* Mutants mostly grow by little, since short inputs run faster and mutate better.
 * Some may reach a limit that doubles whenever edges have stalled. */
#define FIRST_SIZE_LIMIT 128
#define LEAST_STALL_NS (200 * NS_PER_MS)

/* New edges and time spent, both decaying over about a second: a stage's recent rate of finds. */
struct pay {
    double edges, ns;
};

struct havoc_stage {
    const struct engine *engine;
    struct havoc *havoc;
    struct entry_schedule *schedule;
    struct compare_stage *compares; /* NULL if the target cannot log them. */
    struct custom_stage *custom;
    uint32_t current, turns_in_cycle;
    uint64_t spent_ns, stalled_ns;
    size_t size_limit;
    struct pay compare_pay, havoc_pay;
};

struct havoc_stage *havoc_stage_new(const struct engine *engine) {
    struct havoc_stage *turns = xcalloc(1, sizeof *turns);
    turns->engine = engine;
    turns->havoc = must(havoc_new());
    turns->schedule = entry_schedule_new(engine->queue);
    if (exec_info(engine->executor)->native && !engine->options->mutation.custom_only)
        turns->compares = compare_stage_new(engine);
    turns->custom = custom_stage_new(engine);
    turns->size_limit = FIRST_SIZE_LIMIT;
    return turns;
}

void havoc_stage_free(struct havoc_stage *turns) {
    if (!turns)
        return;
    havoc_free(turns->havoc);
    entry_schedule_free(turns->schedule);
    compare_stage_free(turns->compares);
    custom_stage_free(turns->custom);
    free(turns);
}

static size_t mutants_for(const struct entry *entry) {
    return MIN(MAX(TURN_NS / entry->cost_ns, LEAST_MUTANTS), MOST_MUTANTS);
}

static uint64_t turn_ns(const struct entry *entry) {
    return MAX(TURN_NS, LEAST_MUTANTS * entry->cost_ns);
}

/* The extra second is a head start, so that the first entries are trimmed and studied too. */
static bool within_share(const struct havoc_stage *turns, enum activity activity,
                         uint64_t percent) {
    return evaluator_totals(turns->engine->evaluator)->spent_ns[activity] <=
           (turns->spent_ns + NS_PER_SECOND) / 100 * percent;
}

static void trim(struct havoc_stage *turns, const struct entry *entry) {
    const struct options *options = turns->engine->options;
    if (entry->turns || options->mutation.no_trim || options->target.uninstrumented ||
        custom_stage_trim(turns->custom, entry))
        return;
    /* If the queue holds post-processed inputs, trimming would post-process them a second time. */
    const struct custom *custom = turns->engine->custom;
    bool is_processed = custom->post_processes && !custom->keeps_originals;
    if (!options->mutation.custom_only && !is_processed && entry->favoured &&
        within_share(turns, ACTIVITY_TRIM, TRIM_SHARE))
        trim_entry(turns->engine, entry, TRIM_TURNS * turn_ns(entry));
}

static void note_pay(struct pay *pay, uint64_t edges, uint64_t ns) {
    double kept = (double)NS_PER_SECOND / (double)(NS_PER_SECOND + ns);
    *pay = (struct pay){kept * (pay->edges + (double)edges), kept * (pay->ns + (double)ns)};
}

static uint64_t compare_share(const struct havoc_stage *turns, const struct entry *entry) {
    struct pay compare = turns->compare_pay, havoc = turns->havoc_pay;
    uint64_t share = compare.edges * havoc.ns > havoc.edges * compare.ns ? COMPARE_SHARE_WHEN_AHEAD
                                                                         : COMPARE_SHARE;
    return entry->new_edge ? share : share / 2;
}

/* Runs the compare stage at an entry's first turn, then at turns 32, 256, 2,048 and so on. */
static void study(struct havoc_stage *turns, const struct entry *entry) {
    if (!turns->compares)
        return;
    uint32_t studies = compare_stage_studies(turns->compares, entry);
    bool due = studies == 0 || (studies < 8 && entry->turns >= UINT32_C(4) << 3 * studies);
    if (due && within_share(turns, ACTIVITY_COMPARE, compare_share(turns, entry)))
        compare_stage_run(turns->compares, entry, COMPARE_TURNS * turn_ns(entry));
}

static void reward(void *context, const struct exec_result *run, uint64_t recipe,
                   const struct news *news) {
    (void)run;
    if (news->coverage != NOVELTY_NONE)
        havoc_reward(context, recipe);
}

static size_t capacity_for(const struct havoc_stage *turns, size_t size) {
    size_t capacity = size + size / 4 + 32;
    if (rng_percent(turns->engine->rng, 12))
        capacity = MAX(capacity + TOKEN_SIZE_LIMIT, turns->size_limit);
    return MIN(capacity, evaluator_max_size(turns->engine->evaluator));
}

static void run_havoc(struct havoc_stage *turns, const struct entry *entry) {
    const struct engine *engine = turns->engine;
    struct evaluator *evaluator = engine->evaluator;
    struct bytes parent = entry->input;
    size_t mutants = mutants_for(entry);
    /* Mutants may be far slower than their parent. */
    uint64_t deadline_ns = clock_now(engine->clock) + 3 * turn_ns(entry);
    evaluator_begin(evaluator, &(struct attempt){.operation = "havoc",
                                                 .parent = entry,
                                                 .deadline_ns = deadline_ns,
                                                 .listen = reward,
                                                 .context = turns->havoc});
    for (size_t made = 0; made < mutants && !evaluator_stopped(evaluator) &&
                          (made == 0 || clock_now(engine->clock) < deadline_ns);) {
        struct havoc_sources sources = engine_sources(engine);
        if (turns->compares)
            compare_stage_inform(turns->compares, entry, &sources);
        size_t capacity = capacity_for(turns, parent.size);
        for (int i = 0; i < MUTANTS_PER_PARTNER; i++, made++) {
            uint8_t *buffer =
                memcpy(evaluator_reserve(evaluator, capacity), parent.data, parent.size);
            struct havoc_mutant mutant =
                havoc_mutate(turns->havoc, engine->rng, &sources, buffer, parent.size, capacity);
            evaluator_commit(evaluator,
                             custom_stage_edit(turns->custom, buffer, mutant.size, capacity),
                             mutant.recipe);
        }
    }
    evaluator_end(evaluator);
}

static void work_on(struct havoc_stage *turns, const struct entry *entry) {
    const struct evaluator_totals *now = evaluator_totals(turns->engine->evaluator);
    trim(turns, entry);
    struct evaluator_totals before = *now;
    study(turns, entry);
    note_pay(&turns->compare_pay, now->new_edges - before.new_edges,
             now->spent_ns[ACTIVITY_COMPARE] - before.spent_ns[ACTIVITY_COMPARE]);
    before = *now;
    custom_stage_fuzz(turns->custom, entry, mutants_for(entry));
    if (!turns->engine->options->mutation.custom_only)
        run_havoc(turns, entry);
    note_pay(&turns->havoc_pay, now->new_edges - before.new_edges,
             now->spent_ns[ACTIVITY_FUZZ] - before.spent_ns[ACTIVITY_FUZZ]);
}

static void settle(struct havoc_stage *turns, struct turn_result result) {
    const struct engine *engine = turns->engine;
    entry_schedule_settle(turns->schedule, result);
    turns->stalled_ns = result.new_edges ? 0 : turns->stalled_ns + result.spent_ns;
    if (turns->stalled_ns > MAX(LEAST_STALL_NS, turns->spent_ns / 8)) {
        turns->size_limit = MIN(2 * turns->size_limit, evaluator_max_size(engine->evaluator));
        turns->stalled_ns = 0;
    }
    if (++turns->turns_in_cycle >= queue_counts(engine->queue)->usable) {
        turns->turns_in_cycle = 0;
        ledger_note_cycle(engine->ledger);
    }
}

void havoc_stage_run(struct havoc_stage *turns) {
    const struct engine *engine = turns->engine;
    custom_stage_announce(turns->custom);
    const struct entry *entry = entry_schedule_pick(turns->schedule);
    turns->current = entry->id;
    uint64_t start_ns = clock_now(engine->clock);
    struct evaluator_totals before = *evaluator_totals(engine->evaluator);
    if (custom_stage_wants(turns->custom, entry))
        work_on(turns, entry);
    turns->spent_ns += clock_now(engine->clock) - start_ns;
    queue_count_turn(engine->queue, entry->id);

    /* Trimming and compares are one-off costs, so the entry is not charged for them. A skipped
     * entry is charged half a turn, or the scheduler would pick it for ever. */
    const struct evaluator_totals *after = evaluator_totals(engine->evaluator);
    uint64_t fuzzed_ns = after->spent_ns[ACTIVITY_FUZZ] - before.spent_ns[ACTIVITY_FUZZ];
    settle(turns,
           (struct turn_result){MAX(fuzzed_ns, TURN_NS / 2), after->new_edges - before.new_edges,
                                after->new_counts - before.new_counts});
}

uint32_t havoc_stage_current(const struct havoc_stage *turns) {
    return turns->current;
}
