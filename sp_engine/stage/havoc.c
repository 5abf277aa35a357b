/* The stage of ordinary coverage-guided fuzzing. It works on one queue entry at a time: it trims
 * it, studies its compares, and runs the custom mutators and havoc on it. */
#include "sp_base/alloc.h"
#include "sp_engine/corpus/entries.h"
#include "sp_engine/schedule/tuning.h"
#include "sp_engine/stage/compare.h"
#include "sp_engine/stage/custom.h"
#include "sp_engine/stage/stage.h"
#include "sp_engine/stage/trim.h"

#include <math.h>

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

static size_t mutants_for(const struct entry *entry) {
    return MIN(MAX(ENTRY_TURN_NS / entry->cost_ns, LEAST_MUTANTS), MOST_MUTANTS);
}

static uint64_t turn_ns(uint64_t cost_ns) {
    return MAX(ENTRY_TURN_NS, LEAST_MUTANTS * cost_ns);
}

/* The time for trimming or studying an entry. Its turns will not do for one that is far slower
 * than the others: hundreds of its runs can be half of a short campaign. */
static uint64_t allowance_ns(const struct havoc_stage *stage, const struct entry *entry,
                             uint64_t turns) {
    const struct engine *engine = stage->engine;
    uint64_t ordinary_ns = (uint64_t)(SLOW_FACTOR * queue_usual_cost(engine->queue));
    uint64_t longest_ns = MAX(turn_ns(ordinary_ns), clock_now(engine->clock) / SLOW_TURNS_PER_RUN);
    return turns * MIN(turn_ns(entry->cost_ns), longest_ns);
}

/* The extra second is a head start, so that the first entries are trimmed and studied too. */
static bool within_share(const struct havoc_stage *stage, enum activity activity,
                         uint64_t percent) {
    return evaluator_totals(stage->engine->evaluator)->spent_ns[activity] <=
           (stage->spent_ns + NS_PER_SECOND) / 100 * percent;
}

static void trim(struct havoc_stage *stage, const struct entry *entry) {
    const struct options *options = stage->engine->options;
    if (entry->turns || options->mutation.no_trim || options->target.uninstrumented ||
        custom_stage_trim(stage->custom, entry))
        return;
    /* If the queue holds post-processed inputs, trimming would post-process them a second time. */
    const struct custom *custom = stage->engine->custom;
    bool is_processed = custom->post_processes && !custom->keeps_originals;
    if (!options->mutation.custom_only && !is_processed && entry->favoured &&
        within_share(stage, ACTIVITY_TRIM, TRIM_SHARE))
        trim_entry(stage->engine, entry, allowance_ns(stage, entry, TRIM_TURNS));
}

static void note_pay(struct pay *pay, uint64_t edges, uint64_t ns) {
    double kept = (double)NS_PER_SECOND / (double)(NS_PER_SECOND + ns);
    *pay = (struct pay){kept * (pay->edges + (double)edges), kept * (pay->ns + (double)ns)};
}

static uint64_t compare_share(const struct havoc_stage *stage, const struct entry *entry) {
    struct pay compare = stage->compare_pay, havoc = stage->havoc_pay;
    uint64_t share = compare.edges * havoc.ns > havoc.edges * compare.ns ? COMPARE_SHARE_WHEN_AHEAD
                                                                         : COMPARE_SHARE;
    return entry->new_edge ? share : share / 2;
}

/* Runs the compare stage at an entry's first turn, then at turns 32, 256, 2,048 and so on. */
static void study(struct havoc_stage *stage, const struct entry *entry) {
    if (!stage->compares)
        return;
    uint32_t studies = compare_stage_studies(stage->compares, entry);
    bool due = studies == 0 || entry->turns >= pow(STUDY_SPACING, studies + 1) / 2;
    if (due && within_share(stage, ACTIVITY_COMPARE, compare_share(stage, entry)))
        compare_stage_run(stage->compares, entry, allowance_ns(stage, entry, COMPARE_TURNS));
}

static void reward(void *context, const struct exec_result *run, uint64_t recipe,
                   const struct news *news) {
    (void)run;
    const struct havoc_stage *stage = context;
    if (news->coverage != NOVELTY_NONE && stage->engine->editor)
        editor_reward(stage->engine->editor, recipe);
    else if (news->coverage != NOVELTY_NONE)
        havoc_reward(stage->havoc, recipe);
}

static struct havoc_mutant mutate(const struct havoc_stage *stage, struct bytes parent,
                                  const struct havoc_sources *sources, uint8_t *buffer,
                                  size_t capacity) {
    const struct engine *engine = stage->engine;
    if (engine->editor)
        return editor_mutate(engine->editor, engine->rng,
                             &(struct editor_request){parent, sources, false}, buffer, capacity);
    memcpy(buffer, parent.data, parent.size);
    return havoc_mutate(stage->havoc, engine->rng, sources, buffer, parent.size, capacity);
}

/* New code may have said something new. */
static void listen_to_replies(const struct engine *engine, const struct entry *entry) {
    if (!engine->editor || entry->turns || !entry->new_edge)
        return;
    evaluator_begin(engine->evaluator, &(struct attempt){.operation = "listen",
                                                         .activity = ACTIVITY_COMPARE,
                                                         .parent = entry,
                                                         .flags = EXEC_TRANSCRIBE});
    evaluator_add(engine->evaluator, entry->input, 0);
    evaluator_end(engine->evaluator);
    editor_learn(engine->editor, exec_transcript(engine->executor));
}

static size_t capacity_for(const struct havoc_stage *stage, size_t size) {
    size_t capacity = size + size / 4 + (stage->engine->editor ? EDITOR_GROWTH : 32);
    if (rng_percent(stage->engine->rng, 12))
        capacity = MAX(capacity + TOKEN_SIZE_LIMIT, stage->size_limit);
    return MIN(capacity, evaluator_max_size(stage->engine->evaluator));
}

static void run_havoc(struct havoc_stage *stage, const struct entry *entry) {
    const struct engine *engine = stage->engine;
    struct evaluator *evaluator = engine->evaluator;
    struct bytes parent = entry->input;
    size_t mutants = mutants_for(entry);
    uint64_t deadline_ns = clock_now(engine->clock) + HAVOC_TURNS * turn_ns(entry->cost_ns);
    evaluator_begin(evaluator, &(struct attempt){.operation = "havoc",
                                                 .parent = entry,
                                                 .deadline_ns = deadline_ns,
                                                 .listen = reward,
                                                 .context = stage});
    for (size_t made = 0; made < mutants && !evaluator_stopped(evaluator) &&
                          (made == 0 || clock_now(engine->clock) < deadline_ns);) {
        struct havoc_sources sources = engine_sources_for(engine, parent);
        if (stage->compares)
            compare_stage_inform(stage->compares, entry, &sources);
        size_t capacity = capacity_for(stage, parent.size);
        for (int i = 0; i < MUTANTS_PER_PARTNER; i++, made++) {
            uint8_t *buffer = evaluator_reserve(evaluator, capacity);
            struct havoc_mutant mutant = mutate(stage, parent, &sources, buffer, capacity);
            evaluator_commit(evaluator,
                             custom_stage_edit(stage->custom, buffer, mutant.size, capacity),
                             mutant.recipe);
        }
    }
    evaluator_end(evaluator);
}

static void work_on(struct havoc_stage *stage, const struct entry *entry) {
    const struct evaluator_totals *now = evaluator_totals(stage->engine->evaluator);
    trim(stage, entry);
    listen_to_replies(stage->engine, entry);
    struct evaluator_totals before = *now;
    study(stage, entry);
    note_pay(&stage->compare_pay, now->new_edges - before.new_edges,
             now->spent_ns[ACTIVITY_COMPARE] - before.spent_ns[ACTIVITY_COMPARE]);
    before = *now;
    custom_stage_fuzz(stage->custom, entry, mutants_for(entry));
    if (!stage->engine->options->mutation.custom_only)
        run_havoc(stage, entry);
    note_pay(&stage->havoc_pay, now->new_edges - before.new_edges,
             now->spent_ns[ACTIVITY_FUZZ] - before.spent_ns[ACTIVITY_FUZZ]);
}

static void settle(struct havoc_stage *stage, struct turn_result result) {
    const struct engine *engine = stage->engine;
    entry_schedule_settle(stage->schedule, result);
    stage->stalled_ns = result.new_edges ? 0 : stage->stalled_ns + result.spent_ns;
    if (stage->stalled_ns > MAX(LEAST_STALL_NS, stage->spent_ns / 8)) {
        stage->size_limit = MIN(2 * stage->size_limit, evaluator_max_size(engine->evaluator));
        stage->stalled_ns = 0;
    }
    if (++stage->turns_in_cycle >= queue_counts(engine->queue)->usable) {
        stage->turns_in_cycle = 0;
        ledger_note_cycle(engine->ledger);
    }
}

static void fuzz_next_entry(struct havoc_stage *stage) {
    const struct engine *engine = stage->engine;
    custom_stage_announce(stage->custom);
    const struct entry *entry = entry_schedule_pick(stage->schedule);
    stage->current = entry->id;
    uint64_t start_ns = clock_now(engine->clock);
    struct evaluator_totals before = *evaluator_totals(engine->evaluator);
    uint64_t crashes = objective_counts(engine->objective)->new_crashes;
    if (custom_stage_wants(stage->custom, entry))
        work_on(stage, entry);
    stage->spent_ns += clock_now(engine->clock) - start_ns;
    queue_count_turn(engine->queue, entry->id);

    /* Trimming and compares are one-off costs, so the entry is not charged for them. A skipped
     * entry is charged half a turn, or the scheduler would pick it for ever. */
    const struct evaluator_totals *after = evaluator_totals(engine->evaluator);
    /* Bugs come in clusters, so a new crash speaks for the entry as a new edge does. */
    crashes = objective_counts(engine->objective)->new_crashes - crashes;
    uint64_t fuzzed_ns = after->spent_ns[ACTIVITY_FUZZ] - before.spent_ns[ACTIVITY_FUZZ];
    settle(stage, (struct turn_result){MAX(fuzzed_ns, ENTRY_TURN_NS / 2),
                                       after->new_edges - before.new_edges + crashes,
                                       after->new_counts - before.new_counts});
}

static bool ready(void *self) {
    (void)self;
    return true;
}

static void run(void *self, uint64_t budget_ns) {
    const struct engine *engine = ((struct havoc_stage *)self)->engine;
    uint64_t end_ns = clock_now(engine->clock) + budget_ns;
    /* An entry that a custom mutator skips takes no time, so the count is bounded too. */
    uint64_t entries = budget_ns / ENTRY_TURN_NS;
    do
        fuzz_next_entry(self);
    while (entries-- > 1 && !evaluator_stopped(engine->evaluator) &&
           clock_now(engine->clock) < end_ns);
}

static void describe(const void *self, struct status *status) {
    status->current_entry = ((const struct havoc_stage *)self)->current;
}

static void release(void *self) {
    struct havoc_stage *stage = self;
    havoc_free(stage->havoc);
    entry_schedule_free(stage->schedule);
    compare_stage_free(stage->compares);
    custom_stage_free(stage->custom);
    free(stage);
}

struct stage havoc_stage(const struct engine *engine) {
    struct havoc_stage *stage = xcalloc(1, sizeof *stage);
    stage->engine = engine;
    stage->havoc = must(havoc_new());
    stage->schedule = entry_schedule_new(engine->queue);
    if (exec_info(engine->executor)->native && !engine->options->mutation.custom_only)
        stage->compares = compare_stage_new(engine);
    stage->custom = custom_stage_new(engine);
    stage->size_limit = FIRST_SIZE_LIMIT;
    return (struct stage){HAVOC_BELIEF, ready, run, describe, .free = release, .self = stage};
}
