#include "sp_engine/evaluate/evaluator.h"

#include "sp_base/alloc.h"
#include "sp_engine/schedule/tuning.h"

#include <string.h>

/* Long enough to hide the cost of waking the target, short enough that a stage
 * soon builds on what it found. */
#define BATCH_NS (2 * NS_PER_MS)

#define SLOW_START_UP_MS 20

struct evaluator {
    struct evaluator_setup parts;
    struct pool *pools[SP_CELL_SOURCES];
    struct attempt attempt;
    uint64_t attempt_start_ns;
    struct evaluator_totals totals;
    bool stopped;
    bool forgives; /* During this attempt. */
    uint64_t attempts;
    double input_ns; /* Moving average of the time per input. */
    uint8_t *reserved;
    struct bytes original; /* The batch's only input, as it was before post-processing. */
    size_t batch_size, batch_bytes, batch_limit, faults_in_batch;
    uint64_t tags[EXEC_BATCH_LIMIT];
};

struct evaluator *evaluator_new(const struct evaluator_setup *setup) {
    struct evaluator *evaluator = xcalloc(1, sizeof *evaluator);
    evaluator->parts = *setup;
    evaluator->attempt.operation = "start";
    evaluator->batch_limit = 1;
    if (setup->custom->post_processes)
        evaluator->original.data = xcalloc(evaluator_max_size(evaluator), 1);
    return evaluator;
}

void evaluator_free(struct evaluator *evaluator) {
    if (evaluator)
        free((void *)evaluator->original.data);
    free(evaluator);
}

void evaluator_set_pool(struct evaluator *evaluator, enum sp_cell_source source,
                        struct pool *pool) {
    evaluator->pools[source] = pool;
}

static struct origin origin_of(const struct evaluator *evaluator, uint64_t tag) {
    const struct attempt *attempt = &evaluator->attempt;
    uint32_t parent = attempt->parent ? attempt->parent->id : NO_PARENT;
    return (struct origin){.peer = attempt->peer,
                           .parent = attempt->peer ? (uint32_t)tag : parent,
                           .operation = attempt->operation};
}

static void judge_coverage(struct evaluator *evaluator, const struct exec_result *result,
                           uint64_t tag, struct news *news) {
    struct coverage *coverage = evaluator->parts.coverage;
    size_t edges = sp_edge_hits(result->hits, result->hit_count);
    enum novelty of_edges = coverage_add(coverage, result->hits, edges);
    enum novelty of_state = coverage_add(coverage, result->hits + edges, result->hit_count - edges);
    news->coverage = MAX(of_edges, of_state);
    if (news->coverage == NOVELTY_NONE || evaluator->attempt.activity == ACTIVITY_SEEDS)
        return;
    evaluator->totals.new_edges += news->coverage == NOVELTY_EDGE;
    evaluator->totals.new_counts += news->coverage == NOVELTY_COUNT;
    struct origin origin = origin_of(evaluator, tag);
    origin.new_edge = news->coverage == NOVELTY_EDGE;
    origin.state_only = of_edges == NOVELTY_NONE;
    const struct entry *parent = evaluator->attempt.parent;
    calibration_hold(evaluator->parts.calibration, result, &origin, parent ? parent->depth + 1 : 1,
                     true);
}

static void judge_cells(struct evaluator *evaluator, const struct exec_result *result,
                        struct news *news) {
    for (int source = 0; source < SP_CELL_SOURCES && result->cell_count; source++)
        if (evaluator->pools[source])
            news->pools[source] =
                pool_offer(evaluator->pools[source], source, result->cells, result->cell_count,
                           result->input, evaluator->attempt.lineage);
    evaluator->totals.annotated_advances += news->pools[SP_CELL_MAX].advanced != 0;
}

static bool wants_all_results(const struct attempt *attempt) {
    return attempt->flags & (EXEC_REPORT_ALL | EXEC_TRACE | EXEC_LOG_COMPARES | EXEC_FOCUS);
}

/* A new hit count alone is as much a new way to behave as a new set of edges. */
static bool needs_inspection(const struct evaluator *evaluator, const struct exec_result *result) {
    const struct attempt *attempt = &evaluator->attempt;
    return evaluator->parts.inspection && result->outcome == EXEC_OK &&
           (attempt->activity == ACTIVITY_SEEDS || attempt->peer || result->has_news ||
            result->new_pattern || !exec_info(evaluator->parts.executor)->native);
}

static bool goes_on(const struct evaluator *evaluator, const struct exec_result *result) {
    uint64_t deadline_ns = evaluator->attempt.deadline_ns;
    bool overdue = result->outcome == EXEC_TIMEOUT && deadline_ns &&
                   clock_now(evaluator->parts.clock) > deadline_ns;
    return !overdue && !objective_ended_campaign(evaluator->parts.objective);
}

static void judge(struct evaluator *evaluator, const struct exec_result *result, uint64_t tag,
                  bool tells_listener) {
    const struct attempt *attempt = &evaluator->attempt;
    struct news news = {0};
    struct exec_result inspected;
    if (needs_inspection(evaluator, result)) {
        inspected = *result;
        inspection_check(evaluator->parts.inspection, &inspected);
        result = &inspected;
    }
    struct exec_result with_original;
    if (evaluator->parts.custom->keeps_originals && result->outcome == EXEC_OK &&
        !attempt->mutant_limit) {
        with_original = *result;
        with_original.input = evaluator->original;
        result = &with_original;
    }
    enum exec_outcome wanted = evaluator->parts.options->explore_crashes ? EXEC_CRASH : EXEC_OK;
    if (result->outcome == wanted && !result->rejected && result->input.size &&
        !attempt->check_only) {
        judge_coverage(evaluator, result, tag, &news);
        judge_cells(evaluator, result, &news);
    } else {
        coverage_tell(evaluator->parts.coverage, evaluator->parts.executor, result->hits,
                      result->hit_count);
    }
    /* A traced or logged run is slow by design, so its timeout means nothing. */
    bool excused = result->outcome == EXEC_TIMEOUT &&
                   attempt->flags & (EXEC_TRACE | EXEC_LOG_COMPARES | EXEC_FOCUS);
    evaluator->faults_in_batch += result->outcome != EXEC_OK && !result->at_exit;
    /* Whoever runs the seeds answers for each, but a failure at exit may be any input's. */
    bool is_seeds = attempt->activity == ACTIVITY_SEEDS && !result->at_exit;
    if (result->outcome != EXEC_OK && !is_seeds && !excused) {
        struct origin origin = origin_of(evaluator, tag);
        objective_add(evaluator->parts.objective, result, &origin, attempt->feedback);
    }
    if (attempt->listen && tells_listener)
        attempt->listen(attempt->context, result, tag, &news);
}

static bool judge_mended(void *context, const struct exec_result *result, uint64_t tag) {
    struct evaluator *evaluator = context;
    judge(evaluator, result, tag, !wants_all_results(&evaluator->attempt));
    return goes_on(evaluator, result);
}

static bool take_result(void *context, const struct exec_result *result) {
    struct evaluator *evaluator = context;
    const struct attempt *attempt = &evaluator->attempt;
    uint64_t tag = evaluator->tags[result->index];
    if (!result->forgiven || (result->at_exit && result->outcome != EXEC_OK)) {
        if (evaluator->forgives && result->outcome == EXEC_CRASH && !result->at_exit &&
            exec_info(evaluator->parts.executor)->persistent)
            mender_hold(evaluator->parts.mender, result, tag);
        judge(evaluator, result, tag, true);
        return goes_on(evaluator, result);
    }
    if (result->has_news || result->new_pattern || result->outcome != EXEC_OK)
        mender_hold(evaluator->parts.mender, result, tag);
    if (attempt->listen && wants_all_results(attempt))
        attempt->listen(attempt->context, result, tag, &(struct news){0});
    return goes_on(evaluator, result);
}

/* Sizes the next batch to last BATCH_NS. One slow batch dominates the moving average, so the size
 * falls at once and recovers gradually. */
static void pace(struct evaluator *evaluator, uint64_t spent_ns, size_t inputs) {
    double input_ns = (double)spent_ns / (double)inputs;
    evaluator->input_ns =
        evaluator->input_ns ? 0.75 * evaluator->input_ns + 0.25 * input_ns : input_ns;
    double fitting = (double)BATCH_NS / MAX(evaluator->input_ns, 1);
    evaluator->batch_limit =
        (size_t)MIN(MAX(fitting, 1), evaluator->original.data ? 1 : EXEC_BATCH_LIMIT);
}

/* Only a fresh process shows a trace how start-up sets the variables, which is worth a fork but not
 * a slow start-up. A counting clock must not decide by a measured time. */
static unsigned run_flags(const struct evaluator *evaluator) {
    const struct evaluator_setup *parts = &evaluator->parts;
    unsigned flags = evaluator->attempt.flags | (evaluator->forgives ? EXEC_FORGIVE : 0) |
                     (inspection_has_time(parts->inspection) ? EXEC_PATTERNS : 0);
    bool starts_slowly =
        !parts->clock->counting && exec_info(parts->executor)->start_up_ms >= SLOW_START_UP_MS;
    return flags & EXEC_TRACE && !starts_slowly ? flags | EXEC_FORKED : flags;
}

static size_t run_batch(struct evaluator *evaluator) {
    struct attempt *attempt = &evaluator->attempt;
    if (!attempt->mutant_limit)
        return exec_run(evaluator->parts.executor, run_flags(evaluator), take_result, evaluator);
    attempt->mutation_seed = sp_mix(attempt->mutation_seed + 1);
    return exec_run_mutated(evaluator->parts.executor, run_flags(evaluator), attempt->mutation_seed,
                            attempt->mutant_limit, take_result, evaluator);
}

static void mend_finds(struct evaluator *evaluator) {
    const struct evaluator_setup *parts = &evaluator->parts;
    uint64_t runs = exec_info(parts->executor)->executions;
    mender_settle(parts->mender, run_flags(evaluator) & (EXEC_HAZARDS | EXEC_PATTERNS),
                  judge_mended, evaluator);
    runs = exec_info(parts->executor)->executions - runs;
    clock_count(parts->clock, runs, runs * evaluator->batch_bytes / evaluator->batch_size);
}

void evaluator_flush(struct evaluator *evaluator) {
    if (!evaluator->batch_size)
        return;
    const struct evaluator_setup *parts = &evaluator->parts;
    uint64_t start_ns = clock_now(parts->clock);
    size_t inputs = run_batch(evaluator);
    clock_count(parts->clock, inputs, evaluator->batch_bytes);
    if (evaluator->forgives)
        mend_finds(evaluator);
    if (inputs)
        pace(evaluator, clock_now(parts->clock) - start_ns, inputs);
    evaluator->totals.inputs += evaluator->batch_size;
    evaluator->totals.input_bytes += evaluator->batch_bytes;
    if (evaluator->attempt.activity == ACTIVITY_FUZZ) {
        evaluator->totals.mutants += inputs;
        evaluator->totals.clean_mutants += inputs - MIN(inputs, evaluator->faults_in_batch);
    }
    evaluator->batch_size = evaluator->batch_bytes = evaluator->faults_in_batch = 0;
    objective_settle(parts->objective);
    calibration_settle(parts->calibration);
    /* Calibration may have met timeouts of its own, and this may be the last batch. */
    objective_settle(parts->objective);
    calibration_settle(parts->calibration);
    evaluator->stopped = !parts->keep_going(parts->context);
}

/* Only mutants are forgiven: what is replayed, trimmed or traced must do as it does anywhere. The
 * user's own mutators answer for their checksums. */
static bool may_forgive(struct evaluator *evaluator, const struct attempt *attempt) {
    if (!mender_checksums(evaluator->parts.mender) || evaluator->original.data ||
        attempt->mutant_limit || attempt->flags & (EXEC_TRACE | EXEC_TRANSCRIBE))
        return false;
    return attempt->activity == ACTIVITY_COMPARE ||
           (attempt->activity == ACTIVITY_FUZZ && ++evaluator->attempts % STRICT_EVERY);
}

void evaluator_begin(struct evaluator *evaluator, const struct attempt *attempt) {
    evaluator->attempt = *attempt;
    evaluator->forgives = may_forgive(evaluator, attempt);
    objective_expect(evaluator->parts.objective, attempt->activity == ACTIVITY_SEEDS ? UNKNOWN_COST
                                                 : attempt->parent ? attempt->parent->cost_ns
                                                                   : attempt->expected_ns);
    evaluator->attempt_start_ns = clock_now(evaluator->parts.clock);
}

void evaluator_rename(struct evaluator *evaluator, const char *operation) {
    evaluator->attempt.operation = operation;
}

void evaluator_end(struct evaluator *evaluator) {
    evaluator_flush(evaluator);
    evaluator->totals.spent_ns[evaluator->attempt.activity] +=
        clock_now(evaluator->parts.clock) - evaluator->attempt_start_ns;
}

uint8_t *evaluator_reserve(struct evaluator *evaluator, size_t capacity) {
    capacity = MAX(capacity, evaluator->parts.options->mutation.min_size);
    if (evaluator->batch_size >= evaluator->batch_limit)
        evaluator_flush(evaluator);
    evaluator->reserved = exec_reserve(evaluator->parts.executor, capacity);
    if (!evaluator->reserved) {
        evaluator_flush(evaluator);
        evaluator->reserved = exec_reserve(evaluator->parts.executor, capacity);
    }
    return evaluator->reserved;
}

/* The batch is empty, so there is room for a result of any size. */
static size_t post_process(struct evaluator *evaluator, size_t size) {
    memcpy((void *)evaluator->original.data, evaluator->reserved, evaluator->original.size = size);
    struct bytes processed = custom_post_process(evaluator->parts.custom, evaluator->original);
    size = MIN(processed.size, evaluator_max_size(evaluator));
    if (size)
        memcpy(evaluator_reserve(evaluator, size), processed.data, size);
    return size;
}

void evaluator_commit(struct evaluator *evaluator, size_t size, uint64_t tag) {
    if (evaluator->stopped)
        return;
    if (evaluator->original.data && !(size = post_process(evaluator, size)))
        return;
    size_t least = evaluator->parts.options->mutation.min_size;
    if (size < least && evaluator->attempt.activity != ACTIVITY_SEEDS) {
        memset(evaluator->reserved + size, 0, least - size);
        size = least;
    }
    exec_commit(evaluator->parts.executor, size);
    evaluator->tags[evaluator->batch_size++] = tag;
    evaluator->batch_bytes += size;
}

void evaluator_add(struct evaluator *evaluator, struct bytes input, uint64_t tag) {
    size_t size = MIN(input.size, evaluator_max_size(evaluator));
    memcpy(evaluator_reserve(evaluator, size), input.data, size);
    evaluator_commit(evaluator, size, tag);
}

bool evaluator_stopped(const struct evaluator *evaluator) {
    return evaluator->stopped;
}

void evaluator_carry_on(struct evaluator *evaluator) {
    evaluator->stopped = false;
}

size_t evaluator_runs_per_trip(const struct evaluator *evaluator) {
    return 1 + (size_t)(ROUND_TRIP_NS / MAX(evaluator->input_ns, 1));
}

size_t evaluator_max_size(const struct evaluator *evaluator) {
    return evaluator->parts.options->mutation.max_size;
}

bool evaluator_takes_sessions(const struct evaluator *evaluator) {
    return evaluator->parts.options->target.net.transport;
}

const char *evaluator_operation(const struct evaluator *evaluator) {
    return evaluator->attempt.operation;
}

const struct evaluator_totals *evaluator_totals(const struct evaluator *evaluator) {
    return &evaluator->totals;
}
