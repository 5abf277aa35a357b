/* Builds the engine's parts, wires them together, and runs the main loop. */
#include "sp_engine/campaign.h"

#include "sp_base/alloc.h"
#include "sp_engine/corpus/dictionary.h"
#include "sp_engine/epoch/inference.h"
#include "sp_engine/stage/coverage_turn.h"
#include "sp_engine/stage/import.h"
#include "sp_engine/stage/seeds.h"
#include "sp_engine/stopping.h"

#include <unistd.h>

#define PROGRESS_NS (200 * NS_PER_MS)
#define FINAL_SYNC_NS (60 * NS_PER_SECOND)
#define LEARNT_TOKEN_LIMIT 8192

struct campaign {
    const struct campaign_observer *observer;
    struct workbench bench;
    struct clock clock;
    struct rng rng;
    struct tokens *user_tokens;
    struct coverage *coverage;
    struct intake *intake;
    struct casualties *casualties;
    struct coverage_turns *coverage_turns;
    struct inference *inference;
    struct sync *sync;
    bool fuzzing;        /* The seeds have been run. */
    const char *stopped; /* Why. */
    uint64_t next_progress_ns, reprieve_until_ns;
};

static void describe(const struct campaign *campaign, struct status *status) {
    const struct workbench *bench = &campaign->bench;
    const struct queue_counts *queue = queue_counts(bench->queue);
    const struct runner_totals *work = runner_totals(bench->runner);
    const struct casualty_counts *casualties = casualties_counts(campaign->casualties);
    *status = (struct status){
        .totals = ledger_totals(bench->ledger),
        .session_ms = (monotonic_ns() - campaign->clock.start_ns) / NS_PER_MS,
        .session_executions = exec_info(bench->executor)->executions,
        .mean_input_size = (double)work->input_bytes / (double)MAX(work->inputs, 1),
        .end_ns = stopping_foresee(&bench->options->stop, &campaign->clock, bench->ledger),
        .stage = runner_operation(bench->runner),
        .target = *exec_info(bench->executor),
        .timeout_ms = casualties_timeout(campaign->casualties),
        .queue_size = output_count(bench->output, SHELF_QUEUE),
        .favoured = queue->favoured,
        .pending = queue->pending,
        .pending_favoured = queue->pending_favoured,
        .unstable_entries = queue->unstable,
        .current_entry = coverage_turns_current(campaign->coverage_turns),
        .max_depth = queue->max_depth,
        .edges_found = coverage_edges(bench->coverage),
        .unstable_edges = coverage_unstable_edges(bench->coverage),
        .saved_crashes = output_count(bench->output, SHELF_CRASHES),
        .saved_hangs = output_count(bench->output, SHELF_HANGS),
        .total_crashes = casualties->crashes,
        .total_timeouts = casualties->timeouts,
        .learnt_tokens = tokens_count(bench->learnt_tokens),
        .calibration_ms = intake_spent_ns(campaign->intake) / NS_PER_MS,
        .trim_ms = work->spent_ns[ACTIVITY_TRIM] / NS_PER_MS,
        .compare_ms = work->spent_ns[ACTIVITY_COMPARE] / NS_PER_MS,
        .sync_ms = sync_spent_ns(campaign->sync) / NS_PER_MS,
    };
    inference_describe(campaign->inference, status);
}

enum moment_shown { IN_BATCH, BETWEEN_BATCHES, AT_END };

static void show_progress(struct campaign *campaign, enum moment_shown moment) {
    bool last = moment == AT_END;
    struct status status;
    describe(campaign, &status);
    status.target_busy = moment == IN_BATCH;
    output_update(campaign->bench.output, &status, last);
    campaign->observer->progress(campaign->observer->context, &status, last);
    campaign->next_progress_ns = monotonic_ns() + PROGRESS_NS;
}

static bool watch_time(struct campaign *campaign, enum moment_shown moment) {
    if (!campaign->stopped)
        campaign->stopped = stopping_by_time(&campaign->bench.options->stop, &campaign->clock,
                                             campaign->bench.ledger);
    if (campaign->fuzzing && monotonic_ns() >= campaign->next_progress_ns)
        show_progress(campaign, moment);
    return !campaign->stopped || monotonic_ns() < campaign->reprieve_until_ns;
}

/* The executor asks this while it waits, at moments that depend on real time. */
static bool keep_waiting(void *context) {
    return watch_time(context, IN_BATCH);
}

/* The runner asks this between batches. */
static bool keep_going(void *context) {
    struct campaign *campaign = context;
    const struct workbench *bench = &campaign->bench;
    if (!campaign->stopped && casualties_ended_campaign(campaign->casualties))
        campaign->stopped = "a crash was found";
    struct stop_options limits = bench->options->stop;
    /* A count of executions is a budget for fuzzing; the seeds all get their run. */
    if (!campaign->fuzzing)
        limits.after_executions = 0;
    if (!campaign->stopped)
        campaign->stopped = stopping_by_work(&limits, exec_info(bench->executor)->executions,
                                             bench->ledger, queue_counts(bench->queue));
    return watch_time(campaign, BETWEEN_BATCHES);
}

static void before_run(void *context, struct bytes input) {
    custom_send(((struct campaign *)context)->bench.custom, input);
}

static void after_run(void *context) {
    custom_post_run(((struct campaign *)context)->bench.custom);
}

static struct executor *start_target(struct campaign *campaign) {
    const struct options *options = campaign->bench.options;
    struct exec_config config = options->target;
    config.input_path = output_input_path(campaign->bench.output);
    config.max_input_size = options->mutation.max_size;
    config.keep_going = keep_waiting;
    if (campaign->bench.custom->watches_runs) {
        config.before_run = before_run;
        config.after_run = after_run;
    }
    config.context = campaign;
    return exec_open(&config);
}

static void load_dictionaries(struct campaign *campaign) {
    const struct string_list *paths = &campaign->bench.options->mutation.dictionaries;
    campaign->user_tokens = must(tokens_new(paths->count ? DICTIONARY_TOKEN_LIMIT : 1));
    for (size_t i = 0; i < paths->count; i++)
        dictionary_load(paths->items[i], campaign->user_tokens);
    campaign->bench.user_tokens = campaign->user_tokens;
    campaign->bench.learnt_tokens = must(tokens_new(LEARNT_TOKEN_LIMIT));
}

static void take_offered_tokens(const struct workbench *bench) {
    struct bytes offered = exec_offered_tokens(bench->executor);
    for (size_t at = 0; at < offered.size && offered.data[at] < offered.size - at;
         at += 1 + offered.data[at])
        tokens_add(bench->learnt_tokens, (struct bytes){offered.data + at + 1, offered.data[at]});
}

static void assemble(struct campaign *campaign) {
    struct workbench *bench = &campaign->bench;
    if (!bench->options->mutation.no_auto_dictionary)
        take_offered_tokens(bench);
    bench->coverage = campaign->coverage = coverage_new();
    bench->queue = queue_new();
    bench->ledger = ledger_new(bench->output, bench->executor, &campaign->clock);
    campaign->intake = intake_new(bench->executor, &campaign->clock, campaign->coverage,
                                  bench->queue, bench->ledger, bench->custom);
    campaign->casualties = casualties_new(&(struct casualties_setup){
        bench->options, campaign->observer, bench->executor, bench->output, bench->ledger,
        campaign->coverage, campaign->intake, &campaign->clock});
    bench->runner = runner_new(&(struct runner_setup){
        bench->options, bench->executor, &campaign->clock, campaign->coverage, campaign->intake,
        campaign->casualties, bench->custom, keep_going, campaign});
    campaign->coverage_turns = coverage_turns_new(bench);
    campaign->inference = inference_new(bench, campaign->casualties);
    campaign->sync = sync_open(bench->options, bench->output);
}

static void dismantle(struct campaign *campaign) {
    struct workbench *bench = &campaign->bench;
    sync_close(campaign->sync);
    inference_free(campaign->inference);
    coverage_turns_free(campaign->coverage_turns);
    runner_free(bench->runner);
    casualties_free(campaign->casualties);
    intake_free(campaign->intake);
    ledger_free(bench->ledger);
    queue_free(bench->queue);
    coverage_free(campaign->coverage);
    exec_close(bench->executor);
    custom_close(bench->custom);
    tokens_free(bench->learnt_tokens);
    tokens_free(campaign->user_tokens);
}

/* The stop is held off for a while, as a stopped runner takes no more inputs. */
static void sync_finally(struct campaign *campaign) {
    campaign->reprieve_until_ns = monotonic_ns() + FINAL_SYNC_NS;
    runner_carry_on(campaign->bench.runner);
    import_from_peers(campaign->bench.runner, campaign->sync,
                      clock_now(&campaign->clock) / NS_PER_MS);
}

static void fuzz(struct campaign *campaign) {
    const struct workbench *bench = &campaign->bench;
    struct status status;
    describe(campaign, &status);
    output_update(bench->output, &status, true);
    campaign->observer->ready(campaign->observer->context, &status);
    campaign->fuzzing = true;
    inference_resume(campaign->inference);
    while (keep_going(campaign)) {
        uint64_t now_ms = clock_now(&campaign->clock) / NS_PER_MS;
        if (sync_due(campaign->sync, now_ms))
            import_from_peers(bench->runner, campaign->sync, now_ms);
        if (bench->options->mutation.custom_only) {
            coverage_turn(campaign->coverage_turns);
            continue;
        }
        inference_tend(campaign->inference, campaign->sync);
        if (!inference_turn(campaign->inference)) {
            coverage_turn(campaign->coverage_turns);
            inference_count_edge_turn(campaign->inference);
        }
    }
    inference_save(campaign->inference);
    if (bench->options->sync.final_sync)
        sync_finally(campaign);
}

static uint64_t fresh_seed(void) {
    uint64_t seed = 0;
    return getentropy(&seed, sizeof seed) == 0 ? seed : monotonic_ns() ^ (uint64_t)getpid() << 32;
}

const char *campaign_run(const struct options *options, struct output *output,
                         const struct campaign_observer *observer) {
    stopping_catch_signals();
    struct campaign campaign = {
        .observer = observer,
        .bench = {options, &campaign.clock, &campaign.rng, .output = output},
        .clock = clock_start(options->has_random_seed && options->stop.after_executions),
        .rng = {sp_mix(options->has_random_seed ? options->random_seed : fresh_seed())},
    };
    load_dictionaries(&campaign);
    campaign.bench.custom = custom_open(&options->mutation, (unsigned)rng_next(&campaign.rng));
    campaign.bench.executor = start_target(&campaign);
    if (campaign.bench.executor) {
        assemble(&campaign);
        seeds_run(&campaign.bench, campaign.intake, campaign.casualties);
        if (!campaign.stopped)
            fuzz(&campaign);
        show_progress(&campaign, AT_END);
    }
    dismantle(&campaign);
    return campaign.stopped;
}
