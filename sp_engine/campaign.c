/* Builds the engine's parts and the list of stages. Then it picks, runs and charges stages. */
#include "sp_engine/campaign.h"

#include "sp_base/alloc.h"
#include "sp_engine/corpus/dictionary.h"
#include "sp_engine/evaluate/stopping.h"
#include "sp_engine/stage/aim.h"
#include "sp_engine/stage/frontier.h"
#include "sp_engine/stage/seeds.h"
#include "sp_engine/stage/stage.h"

#include <unistd.h>

#define FOUND "a crash was found"
#define NO_TURN UINT64_MAX
#define PROGRESS_NS (200 * NS_PER_MS)
#define FINISHING_NS (60 * NS_PER_SECOND)
#define CONSTANT_TOKEN_LIMIT 8192
#define OPERAND_TOKEN_LIMIT 8192

#define STAGE_MAKER(make) make,
static struct stage (*const stage_makers[])(const struct engine *) = {FOR_EACH_STAGE(STAGE_MAKER)};
#define STAGES ARRAY_LEN(stage_makers)

enum moment_shown { IN_BATCH, BETWEEN_BATCHES, AT_END };

struct campaign {
    const struct campaign_observer *observer;
    struct engine engine;
    struct clock clock;
    struct rng rng;
    struct tokens *user_tokens;
    struct operands operands;
    struct coverage *coverage;
    struct calibration *calibration;
    struct objective *objective;
    struct inspection *inspection;
    struct stage stages[STAGES];
    struct arm arms[STAGES];
    struct campaign_record record;
    uint64_t mutants_before_turn; /* While a stage that competes for time runs; else NO_TURN. */
    uint64_t next_progress_ns[AT_END + 1]; /* Apart, as some work is done only between batches. */
    uint64_t reprieve_until_ns;
};

static void describe(const struct campaign *campaign, struct status *status) {
    const struct engine *engine = &campaign->engine;
    const struct queue_counts *queue = queue_counts(engine->queue);
    const struct evaluator_totals *work = evaluator_totals(engine->evaluator);
    const struct objective_counts *objective = objective_counts(campaign->objective);
    *status = (struct status){
        .totals = ledger_totals(engine->ledger),
        .session_ms = (monotonic_ns() - campaign->clock.start_ns) / NS_PER_MS,
        .session_executions = exec_info(engine->executor)->executions,
        .mean_input_size = (double)work->input_bytes / (double)MAX(work->inputs, 1),
        .end_ns = stopping_foresee(&engine->options->stop, &campaign->clock, engine->ledger),
        .stage = evaluator_operation(engine->evaluator),
        .target = *exec_info(engine->executor),
        .timeout_ms = objective_timeout(campaign->objective),
        .queue_size = output_count(engine->output, SHELF_QUEUE),
        .favoured = queue->favoured,
        .pending = queue->pending,
        .pending_favoured = queue->pending_favoured,
        .unstable_entries = queue->unstable,
        .max_depth = queue->max_depth,
        .edges_found = coverage_edges(engine->coverage),
        .unstable_edges = coverage_unstable_edges(engine->coverage),
        .saved_crashes = output_count(engine->output, SHELF_CRASHES),
        .saved_hangs = output_count(engine->output, SHELF_HANGS),
        .total_crashes = objective->crashes,
        .total_timeouts = objective->timeouts,
        .learnt_tokens = tokens_count(engine->learnt_tokens),
        .checksums = mender_checksums(engine->mender),
        .inspected = inspection_runs(campaign->inspection),
        .calibration_ms = calibration_spent_ns(campaign->calibration) / NS_PER_MS,
        .trim_ms = work->spent_ns[ACTIVITY_TRIM] / NS_PER_MS,
        .compare_ms = work->spent_ns[ACTIVITY_COMPARE] / NS_PER_MS,
    };
    for (const struct stage *stage = campaign->stages; stage < campaign->stages + STAGES; stage++)
        if (stage->describe)
            stage->describe(stage->self, status);
}

static void show_progress(struct campaign *campaign, enum moment_shown moment) {
    bool last = moment == AT_END;
    struct status status;
    describe(campaign, &status);
    status.target_busy = moment == IN_BATCH;
    output_update(campaign->engine.output, &status, last);
    if (!campaign->observer->progress(campaign->observer->context, &status, last) &&
        !campaign->record.stopped)
        campaign->record.stopped = FOUND;
    campaign->next_progress_ns[IN_BATCH] = campaign->next_progress_ns[moment] =
        monotonic_ns() + PROGRESS_NS;
}

static bool watch_time(struct campaign *campaign, enum moment_shown moment) {
    if (!campaign->record.stopped) {
        campaign->record.stopped = stopping_by_time(&campaign->engine.options->stop,
                                                    &campaign->clock, campaign->engine.ledger);
        campaign->record.signalled = campaign->record.stopped && stopping_was_signalled();
    }
    if (campaign->record.phase == PHASE_FUZZING &&
        monotonic_ns() >= campaign->next_progress_ns[moment])
        show_progress(campaign, moment);
    return !campaign->record.stopped || monotonic_ns() < campaign->reprieve_until_ns ||
           (objective_must_finish(campaign->objective) && !stopping_was_signalled());
}

/* The executor asks this while it waits, at moments that depend on real time. */
static bool keep_waiting(void *context) {
    return watch_time(context, IN_BATCH);
}

static bool has_mutated(const struct campaign *campaign) {
    return campaign->record.mutants ||
           evaluator_totals(campaign->engine.evaluator)->mutants > campaign->mutants_before_turn;
}

/* The evaluator asks this between batches. */
static bool keep_going(void *context) {
    struct campaign *campaign = context;
    const struct engine *engine = &campaign->engine;
    if (!campaign->record.stopped && objective_ended_campaign(campaign->objective))
        campaign->record.stopped = FOUND;
    struct stop_options limits = engine->options->stop;
    /* A count of executions is a budget for fuzzing: the seeds all get their run, and a job that
     * must fuzz to pass gets its first mutants. */
    if (campaign->record.phase != PHASE_FUZZING || (engine->options->ci && !has_mutated(campaign)))
        limits.after_executions = 0;
    if (!campaign->record.stopped)
        campaign->record.stopped =
            stopping_by_work(&limits, exec_info(engine->executor)->executions, engine->ledger,
                             queue_counts(engine->queue));
    return watch_time(campaign, BETWEEN_BATCHES);
}

static void before_run(void *context, struct bytes input) {
    custom_send(((struct campaign *)context)->engine.custom, input);
}

static void after_run(void *context) {
    custom_post_run(((struct campaign *)context)->engine.custom);
}

/* Returns false if the campaign was stopped meanwhile. */
static bool start_targets(struct campaign *campaign) {
    const struct options *options = campaign->engine.options;
    struct exec_config config = options->target;
    config.input_path = output_input_path(campaign->engine.output);
    config.max_input_size = options->mutation.max_size;
    config.keep_going = keep_waiting;
    config.rewind = config.rewind ? config.rewind : REWIND_ON;
    if (campaign->engine.custom->watches_runs) {
        config.before_run = before_run;
        config.after_run = after_run;
    }
    config.context = campaign;
    campaign->engine.executor = exec_open(&config);
    if (campaign->engine.executor)
        campaign->inspection = inspection_open(options, &config, &campaign->clock);
    return campaign->engine.executor && (campaign->inspection || !options->sanitizer_builds.count);
}

static void load_dictionaries(struct campaign *campaign) {
    const struct string_list *paths = &campaign->engine.options->mutation.dictionaries;
    campaign->user_tokens = must(tokens_new(paths->count ? DICTIONARY_TOKEN_LIMIT : 1));
    for (size_t i = 0; i < paths->count; i++)
        dictionary_load(paths->items[i], campaign->user_tokens);
    campaign->engine.user_tokens = campaign->user_tokens;
    campaign->engine.learnt_tokens =
        must(tokens_new_evicting(CONSTANT_TOKEN_LIMIT, OPERAND_TOKEN_LIMIT));
}

static void take_offered_tokens(const struct engine *engine) {
    struct bytes offered = exec_offered_tokens(engine->executor);
    for (size_t at = 0; at < offered.size && offered.data[at] < offered.size - at;
         at += 1 + offered.data[at])
        tokens_add(engine->learnt_tokens, (struct bytes){offered.data + at + 1, offered.data[at]});
}

static void assemble_state(struct engine *engine) {
    const struct inference_options *options = &engine->options->inference;
    engine->inferring = options->kinds && exec_info(engine->executor)->native &&
                        !engine->options->mutation.custom_only;
    /* The last quarter is for the room that pools keep to grow in, and for the allocator. */
    engine->feedbacks = feedbacks_new(options->memory_limit / 2);
    engine->planner = planner_new(options, engine->feedbacks, options->memory_limit / 4);
    engine->frontier = frontier_new(engine);
    for (int source = SP_CELL_MARK; source < SP_CELL_SOURCES; source++)
        evaluator_set_pool(engine->evaluator, source,
                           feedbacks_annotated(engine->feedbacks, source)->pool);
    engine_read_tables(engine);
}

static void assemble(struct campaign *campaign) {
    struct engine *engine = &campaign->engine;
    if (!engine->options->mutation.no_auto_dictionary)
        take_offered_tokens(engine);
    engine->coverage = campaign->coverage = coverage_new();
    engine->operands = &campaign->operands;
    engine->queue = queue_new(output_dir(engine->output));
    engine->ledger = ledger_new(engine->output, engine->executor, &campaign->clock);
    campaign->calibration = calibration_new(engine->executor, &campaign->clock, campaign->coverage,
                                            engine->queue, engine->ledger, engine->custom);
    engine->objective = campaign->objective = objective_new(&(struct objective_setup){
        engine->options, campaign->observer, engine->executor, engine->output, engine->ledger,
        campaign->coverage, campaign->calibration, &campaign->clock, campaign->inspection});
    engine->mender = mender_new(engine->executor, engine->options->mutation.max_size);
    engine->evaluator = evaluator_new(&(struct evaluator_setup){
        engine->options, engine->executor, &campaign->clock, campaign->coverage,
        campaign->calibration, campaign->objective, engine->custom, engine->mender,
        campaign->inspection, keep_going, campaign});
    engine->sync = sync_open(engine->options, engine->output);
    engine->editor = engine->options->target.net.transport ? editor_new() : NULL;
    assemble_state(engine);
    engine->aim = aim_new(engine);
    engine->seeds = seeds_new(engine, campaign->calibration, campaign->objective);
    for (size_t i = 0; i < STAGES; i++)
        campaign->stages[i] = stage_makers[i](engine);
}

static void dismantle(struct campaign *campaign) {
    struct engine *engine = &campaign->engine;
    for (struct stage *stage = campaign->stages; stage < campaign->stages + STAGES; stage++)
        if (stage->free)
            stage->free(stage->self);
    seeds_free(engine->seeds);
    aim_free(engine->aim);
    editor_free(engine->editor);
    frontier_free(engine->frontier);
    planner_free(engine->planner);
    feedbacks_free(engine->feedbacks);
    sync_close(engine->sync);
    evaluator_free(engine->evaluator);
    mender_free(engine->mender);
    objective_free(campaign->objective);
    calibration_free(campaign->calibration);
    ledger_free(engine->ledger);
    queue_free(engine->queue);
    operands_free(engine->operands);
    coverage_free(campaign->coverage);
    inspection_close(campaign->inspection);
    exec_close(engine->executor);
    custom_close(engine->custom);
    tokens_free(engine->learnt_tokens);
    tokens_free(campaign->user_tokens);
}

/* Returns the stage whose turn it is, which has said that it is ready. Havoc always is. */
static size_t pick(struct campaign *campaign) {
    const struct stage *stages = campaign->stages;
    for (size_t i = 0; i < STAGES; i++) {
        if (stages[i].belief == STAGE_ON_DEMAND && stages[i].ready(stages[i].self))
            return i;
        campaign->arms[i].belief = stages[i].belief;
    }
    uint64_t now_ns = clock_now(&campaign->clock);
    for (;;) {
        size_t best = arms_pick(campaign->arms, STAGES, now_ns, arms_turn_ns(now_ns));
        if (stages[best].ready(stages[best].self))
            return best;
        campaign->arms[best].belief = 0;
    }
}

static void take_turn(struct campaign *campaign, size_t picked) {
    const struct engine *engine = &campaign->engine;
    const struct stage *stage = &campaign->stages[picked];
    /* What the stages on demand run is mostly replayed, and no proof of fuzzing. */
    bool competes = stage->belief != STAGE_ON_DEMAND;
    struct reading start = engine_reading(engine);
    uint64_t turn_ns = arms_turn_ns(clock_now(&campaign->clock));
    campaign->mutants_before_turn = competes ? start.totals.mutants : NO_TURN;
    stage->run(stage->self, turn_ns);
    if (competes) {
        const struct evaluator_totals *totals = evaluator_totals(engine->evaluator);
        campaign->record.mutants += totals->mutants - start.totals.mutants;
        campaign->record.clean_mutants += totals->clean_mutants - start.totals.clean_mutants;
    }
    campaign->mutants_before_turn = NO_TURN;
    struct outcome outcome = engine_outcome(engine, &start);
    /* On a counting clock a turn without runs is free, and its stage would win for ever. */
    if (!outcome.runs)
        outcome.ns = MAX(outcome.ns, turn_ns);
    arm_charge(&campaign->arms[picked], outcome, clock_now(&campaign->clock));
}

/* If coverage never varied, the inputs may have had no effect at all. */
static void record_reach(struct campaign *campaign) {
    const struct engine *engine = &campaign->engine;
    const struct evaluator_totals *totals = evaluator_totals(engine->evaluator);
    struct campaign_record *record = &campaign->record;
    record->edges = coverage_edges(engine->coverage);
    record->one_path =
        seeds_tally(engine->seeds)->novel <= 1 && !totals->new_edges && !totals->new_counts;
    /* A server's path varies with its connections, whether or not it reads them. */
    record->ignores_input =
        (record->one_path || engine->editor) && !record->signalled &&
        !engine->custom->watches_runs &&
        !exec_reads_input(engine->executor, queue_usable(engine->queue, 0)->input);
}

static void fuzz(struct campaign *campaign) {
    const struct engine *engine = &campaign->engine;
    if (engine->editor && exec_info(engine->executor)->net.forks_for_clients)
        editor_favour_one_client(engine->editor);
    struct status status;
    describe(campaign, &status);
    output_update(engine->output, &status, true);
    if (!campaign->observer->ready(campaign->observer->context, &status))
        campaign->record.stopped = FOUND;
    campaign->record.phase = PHASE_FUZZING;
    while (keep_going(campaign))
        take_turn(campaign, pick(campaign));
    /* A stage may have last inputs to run, so the stop is held off for a while. */
    campaign->reprieve_until_ns = monotonic_ns() + FINISHING_NS;
    for (struct stage *stage = campaign->stages; stage < campaign->stages + STAGES; stage++)
        if (stage->finish)
            stage->finish(stage->self);
    record_reach(campaign);
}

/* Without --net a server waits for ever, or leaves a daemon and exits with its input unread. */
static void look_for_server(struct campaign *campaign) {
    const struct engine *engine = &campaign->engine;
    const struct exec_config *target = &engine->options->target;
    const struct exec_info *info = exec_info(engine->executor);
    const struct seed_tally *seeds = seeds_tally(engine->seeds);
    if (target->net.transport || !info->native || info->harness || info->rewinds ||
        seeds->novel > 1 || engine->custom->watches_runs || exec_has_input_path(engine->executor))
        return;
    bool is_suspect =
        campaign->record.refusal
            ? seeds->slow
            : !exec_reads_input(engine->executor, queue_usable(engine->queue, 0)->input);
    char *advice = is_suspect ? exec_survey(target) : NULL;
    if (advice) {
        free(campaign->record.refusal);
        campaign->record.refusal = advice;
    }
}

static uint64_t fresh_seed(void) {
    uint64_t seed = 0;
    return getentropy(&seed, sizeof seed) == 0 ? seed : monotonic_ns() ^ (uint64_t)getpid() << 32;
}

struct campaign_record campaign_run(const struct options *options, struct output *output,
                                    const struct campaign_observer *observer) {
    struct campaign campaign = {
        .observer = observer,
        .record.phase = PHASE_STARTING,
        .mutants_before_turn = NO_TURN,
        .engine = {options, &campaign.clock, &campaign.rng, .output = output},
        .clock = clock_start(options->has_random_seed && options->stop.after_executions),
        .rng = {sp_mix(options->has_random_seed ? options->random_seed : fresh_seed())},
    };
    load_dictionaries(&campaign);
    campaign.engine.custom =
        custom_open(options, output_dir(output), (unsigned)rng_next(&campaign.rng));
    if (start_targets(&campaign)) {
        assemble(&campaign);
        campaign.record.phase = PHASE_SEEDS;
        campaign.record.refusal = seeds_run(campaign.engine.seeds);
        if (!campaign.record.stopped)
            look_for_server(&campaign);
        if (!campaign.record.stopped && !campaign.record.refusal)
            fuzz(&campaign);
        aim_record_fates(campaign.engine.aim);
        campaign.record.seeds = *seeds_tally(campaign.engine.seeds);
        campaign.record.bad_seed = seeds_take_bad_one(campaign.engine.seeds);
        campaign.record.target = *exec_info(campaign.engine.executor);
        if (!campaign.record.refusal)
            show_progress(&campaign, AT_END);
    }
    dismantle(&campaign);
    return campaign.record;
}
