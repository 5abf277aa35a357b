#include "sp_engine/stage/runner.h"

#include "sp_base/alloc.h"

#include <string.h>

/* Long enough to hide the cost of waking the target, short enough that a stage
 * soon builds on what it found. */
#define BATCH_NS (2 * NS_PER_MS)

struct runner {
    struct runner_setup parts;
    struct pool *pools[SP_CELL_SOURCES];
    struct attempt attempt;
    uint64_t attempt_start_ns;
    struct runner_totals totals;
    bool stopped;
    double input_ns; /* Of late. */
    uint8_t *reserved;
    struct bytes original; /* Of the one input that waits, if it was post-processed. */
    size_t batch_size, batch_bytes, batch_limit;
    uint64_t tags[EXEC_BATCH_LIMIT];
};

struct runner *runner_new(const struct runner_setup *setup) {
    struct runner *runner = xcalloc(1, sizeof *runner);
    runner->parts = *setup;
    runner->attempt.operation = "start";
    runner->batch_limit = 1;
    if (setup->custom->post_processes)
        runner->original.data = xcalloc(runner_max_size(runner), 1);
    return runner;
}

void runner_free(struct runner *runner) {
    if (runner)
        free((void *)runner->original.data);
    free(runner);
}

void runner_set_pool(struct runner *runner, enum sp_cell_source source, struct pool *pool) {
    runner->pools[source] = pool;
}

static struct origin origin_of(const struct runner *runner, uint64_t tag) {
    const struct attempt *attempt = &runner->attempt;
    uint32_t parent = attempt->parent ? attempt->parent->id : NO_PARENT;
    return (struct origin){.peer = attempt->peer,
                           .parent = attempt->peer ? (uint32_t)tag : parent,
                           .operation = attempt->operation};
}

static void judge_coverage(struct runner *runner, const struct exec_result *result, uint64_t tag,
                           struct news *news) {
    struct coverage *coverage = runner->parts.coverage;
    size_t edges = sp_edge_hits(result->hits, result->hit_count);
    enum novelty of_edges = coverage_add(coverage, result->hits, edges);
    enum novelty of_state = coverage_add(coverage, result->hits + edges, result->hit_count - edges);
    news->coverage = MAX(of_edges, of_state);
    if (news->coverage == NOVELTY_NONE || runner->attempt.activity == ACTIVITY_SEEDS)
        return;
    runner->totals.new_edges += news->coverage == NOVELTY_EDGE;
    runner->totals.new_counts += news->coverage == NOVELTY_COUNT;
    struct origin origin = origin_of(runner, tag);
    origin.new_edge = news->coverage == NOVELTY_EDGE;
    origin.state_only = of_edges == NOVELTY_NONE;
    const struct entry *parent = runner->attempt.parent;
    intake_hold(runner->parts.intake, result, &origin, parent ? parent->depth + 1 : 1, true);
}

static void judge_cells(struct runner *runner, const struct exec_result *result,
                        struct news *news) {
    for (int source = 0; source < SP_CELL_SOURCES && result->cell_count; source++)
        if (runner->pools[source])
            news->pools[source] =
                pool_offer(runner->pools[source], source, result->cells, result->cell_count,
                           result->input, runner->attempt.lineage);
    runner->totals.hinted_advances += news->pools[SP_CELL_MAX].advanced != 0;
}

/* The target counts what it reported as seen; this takes that back. */
static void disown(struct runner *runner, const struct exec_result *result) {
    for (size_t i = 0; i < result->hit_count; i++) {
        uint32_t index = sp_hit_index(result->hits[i]);
        exec_set_seen(runner->parts.executor, index,
                      coverage_classes(runner->parts.coverage, index));
    }
}

static bool judge(void *context, const struct exec_result *result) {
    struct runner *runner = context;
    const struct attempt *attempt = &runner->attempt;
    uint64_t tag = runner->tags[result->index];
    struct news news = {0};
    struct exec_result with_original;
    if (runner->parts.custom->keeps_originals && result->outcome == EXEC_OK &&
        !attempt->mutant_limit) {
        with_original = *result;
        with_original.input = runner->original;
        result = &with_original;
    }
    enum exec_outcome wanted = runner->parts.options->explore_crashes ? EXEC_CRASH : EXEC_OK;
    if (result->outcome == wanted && !result->rejected && result->input.size) {
        judge_coverage(runner, result, tag, &news);
        judge_cells(runner, result, &news);
    } else {
        disown(runner, result);
    }
    /* A traced or logged run is slow by design, so its timeout means nothing. */
    bool excused =
        result->outcome == EXEC_TIMEOUT && attempt->flags & (EXEC_TRACE | EXEC_LOG_COMPARES);
    if (result->outcome != EXEC_OK && attempt->activity != ACTIVITY_SEEDS && !excused) {
        struct origin origin = origin_of(runner, tag);
        casualties_add(runner->parts.casualties, result, &origin, attempt->feedback);
    }
    if (attempt->listen)
        attempt->listen(attempt->context, result, tag, &news);
    bool overdue = result->outcome == EXEC_TIMEOUT && attempt->deadline_ns &&
                   clock_now(runner->parts.clock) > attempt->deadline_ns;
    return !overdue && !casualties_ended_campaign(runner->parts.casualties);
}

/* Slow inputs shrink the batch at once; quick ones let it grow by steps. */
static void pace(struct runner *runner, uint64_t spent_ns, size_t inputs) {
    double input_ns = (double)spent_ns / (double)inputs;
    runner->input_ns = runner->input_ns ? 0.75 * runner->input_ns + 0.25 * input_ns : input_ns;
    double fitting = (double)BATCH_NS / MAX(runner->input_ns, 1);
    runner->batch_limit =
        (size_t)MIN(MAX(fitting, 1), runner->original.data ? 1 : EXEC_BATCH_LIMIT);
}

static size_t run_batch(struct runner *runner) {
    struct attempt *attempt = &runner->attempt;
    if (!attempt->mutant_limit)
        return exec_run(runner->parts.executor, attempt->flags, judge, runner);
    attempt->mutation_seed = sp_mix(attempt->mutation_seed + 1);
    return exec_run_mutated(runner->parts.executor, attempt->mutation_seed, attempt->mutant_limit,
                            judge, runner);
}

void runner_flush(struct runner *runner) {
    if (!runner->batch_size)
        return;
    const struct runner_setup *parts = &runner->parts;
    uint64_t start_ns = clock_now(parts->clock);
    size_t inputs = run_batch(runner);
    clock_count(parts->clock, inputs, runner->batch_bytes);
    if (inputs)
        pace(runner, clock_now(parts->clock) - start_ns, inputs);
    runner->totals.inputs += runner->batch_size;
    runner->totals.input_bytes += runner->batch_bytes;
    runner->batch_size = runner->batch_bytes = 0;
    casualties_settle(parts->casualties);
    intake_settle(parts->intake);
    runner->stopped = !parts->keep_going(parts->context);
}

void runner_begin(struct runner *runner, const struct attempt *attempt) {
    runner->attempt = *attempt;
    runner->attempt_start_ns = clock_now(runner->parts.clock);
}

void runner_rename(struct runner *runner, const char *operation) {
    runner->attempt.operation = operation;
}

void runner_end(struct runner *runner) {
    runner_flush(runner);
    runner->totals.spent_ns[runner->attempt.activity] +=
        clock_now(runner->parts.clock) - runner->attempt_start_ns;
}

uint8_t *runner_reserve(struct runner *runner, size_t capacity) {
    capacity = MAX(capacity, runner->parts.options->mutation.min_size);
    if (runner->batch_size >= runner->batch_limit)
        runner_flush(runner);
    runner->reserved = exec_reserve(runner->parts.executor, capacity);
    if (!runner->reserved) {
        runner_flush(runner);
        runner->reserved = exec_reserve(runner->parts.executor, capacity);
    }
    return runner->reserved;
}

/* The batch is empty, so there is room for a result of any size. */
static size_t post_process(struct runner *runner, size_t size) {
    memcpy((void *)runner->original.data, runner->reserved, runner->original.size = size);
    struct bytes processed = custom_post_process(runner->parts.custom, runner->original);
    size = MIN(processed.size, runner_max_size(runner));
    if (size)
        memcpy(runner_reserve(runner, size), processed.data, size);
    return size;
}

void runner_commit(struct runner *runner, size_t size, uint64_t tag) {
    if (runner->stopped)
        return;
    if (runner->original.data && !(size = post_process(runner, size)))
        return;
    size_t least = runner->parts.options->mutation.min_size;
    if (size < least && runner->attempt.activity != ACTIVITY_SEEDS) {
        memset(runner->reserved + size, 0, least - size);
        size = least;
    }
    exec_commit(runner->parts.executor, size);
    runner->tags[runner->batch_size++] = tag;
    runner->batch_bytes += size;
}

void runner_add(struct runner *runner, struct bytes input, uint64_t tag) {
    size_t size = MIN(input.size, runner_max_size(runner));
    memcpy(runner_reserve(runner, size), input.data, size);
    runner_commit(runner, size, tag);
}

bool runner_stopped(const struct runner *runner) {
    return runner->stopped;
}

void runner_carry_on(struct runner *runner) {
    runner->stopped = false;
}

size_t runner_max_size(const struct runner *runner) {
    return runner->parts.options->mutation.max_size;
}

const char *runner_operation(const struct runner *runner) {
    return runner->attempt.operation;
}

const struct runner_totals *runner_totals(const struct runner *runner) {
    return &runner->totals;
}
