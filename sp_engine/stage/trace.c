/* The stage that begins each epoch. It runs a varied sample of what has been found, and fresh
 * mutants of it, with every probe recording. Then it looks for unstable variables, and has the
 * planner make a plan. */
#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_engine/schedule/epochs.h"
#include "sp_engine/schedule/tuning.h"
#include "sp_engine/stage/stage.h"
#include "sp_mutate/tail.h"

#include <string.h>

#define MUTANTS_PER_PARENT 3
#define CHAIN_LINKS 4
#define CHAIN_SIZE_LIMIT 2048
#define REFERENCES 4
/* A reference is kept between epochs, so its trace must be small. */
#define REFERENCE_EVENT_LIMIT (1 << 17)

/* An input and what it stored, to compare a later run of it with. */
struct reference {
    struct bytes input;
    struct trace trace;
};

struct trace_stage {
    const struct engine *engine;
    struct epochs epochs; /* All zero until the first call of ready(). */
    uint64_t spent_ns;
    struct havoc *havoc;
    struct tail *tail;
    uint8_t *scratch;
    struct reference references[2 * REFERENCES]; /* The last epoch's, then this one's. */

    /* For the listeners. */
    size_t clean_traces, failing_traces;
    bool *unstable;
};

static struct trace trace_of(const struct exec_result *run) {
    return (struct trace){run->events, run->event_count, run->input.size};
}

static void begin(struct trace_stage *stage, unsigned flags, evaluator_listener *listen) {
    evaluator_begin(stage->engine->evaluator, &(struct attempt){.operation = "trace",
                                                                .activity = ACTIVITY_TRACE,
                                                                .flags = flags,
                                                                .listen = listen,
                                                                .context = stage});
}

static struct bytes draw_input(struct trace_stage *stage) {
    const struct engine *engine = stage->engine;
    const struct entry *entry = queue_sample(engine->queue, engine->rng);
    for (int tries = 0; tries < 4 && !queue_can_afford(engine->queue, entry, engine->rng); tries++)
        entry = queue_sample(engine->queue, engine->rng);
    struct bytes input = entry->input;
    const struct feedback *donor = feedbacks_draw_donor(engine->feedbacks, engine->rng);
    if (donor && rng_percent(engine->rng, 50)) {
        uint32_t age = rng_scaled(engine->rng, pool_count(donor->pool)) - 1;
        input = pool_cell(donor->pool, pool_recent(donor->pool, age))->input;
    }
    size_t size = MIN(input.size, evaluator_max_size(engine->evaluator));
    return (struct bytes){memcpy(stage->scratch, input.data, size), size};
}

static void hear_sample(void *self, const struct exec_result *run, uint64_t tag,
                        const struct news *news) {
    (void)tag, (void)news;
    struct trace_stage *stage = self;
    /* Error exits blur the picture, but some programs make almost no others. */
    bool has_enough = stage->engine->options->inference.rules == RULES_PAPER ||
                      stage->clean_traces >= LEAST_TRACES + stage->failing_traces;
    if (run->outcome != EXEC_OK || (run->exit_code && has_enough))
        return;
    ++*(run->exit_code ? &stage->failing_traces : &stage->clean_traces);
    struct trace trace = trace_of(run);
    planner_add_trace(stage->engine->planner, &trace, run->input);
}

/* Each mutant grows from the one before, so sizes vary even when the queue's do not. */
static void add_family(struct trace_stage *stage) {
    const struct engine *engine = stage->engine;
    struct havoc_sources sources = engine_sources(engine);
    struct tail_request request = {draw_input(stage), false, stage->havoc, &sources, 0};
    evaluator_add(engine->evaluator, request.parent, 0);
    for (int i = 0; i < MUTANTS_PER_PARENT; i++) {
        size_t capacity =
            MIN(request.parent.size + TAIL_GROWTH_LIMIT, evaluator_max_size(engine->evaluator));
        uint8_t *buffer = evaluator_reserve(engine->evaluator, capacity);
        struct editor_request session = {request.parent, &sources, true};
        size_t size =
            engine->editor
                ? editor_mutate(engine->editor, engine->rng, &session, buffer, capacity).size
                : tail_mutate(stage->tail, engine->rng, &request, buffer, capacity).size;
        if (size) /* A parent is never empty. */
            request.parent = (struct bytes){memcpy(stage->scratch, buffer, size), size};
        evaluator_commit(engine->evaluator, size, 0);
    }
}

/* Where each seed is one message, only joining them shows what carries over between messages.
 * Early entries are the seeds, or close to them. */
static void add_chain(const struct engine *engine) {
    size_t size = 0, capacity = MIN(CHAIN_SIZE_LIMIT, evaluator_max_size(engine->evaluator));
    uint8_t *buffer = evaluator_reserve(engine->evaluator, capacity);
    for (int i = 0; i < CHAIN_LINKS; i++) {
        uint32_t place = rng_scaled(engine->rng, queue_counts(engine->queue)->usable) - 1;
        const struct entry *entry = queue_usable(engine->queue, place);
        struct bytes link = entry->input;
        if (queue_can_afford(engine->queue, entry, engine->rng) && link.size <= capacity - size) {
            memcpy(buffer + size, link.data, link.size);
            size += link.size;
        }
    }
    if (size)
        evaluator_commit(engine->evaluator, size, 0);
}

/* Samples pass over slow inputs, but a slow seed may be the only one that gets far. So each epoch
 * also takes one of the oldest entries, whatever it costs. */
static void add_next_entry(struct trace_stage *stage) {
    const struct engine *engine = stage->engine;
    uint32_t place = planner_epoch(engine->planner) % queue_counts(engine->queue)->usable;
    struct bytes input = queue_usable(engine->queue, place)->input;
    if (input.size)
        evaluator_add(engine->evaluator, input, 0);
}

static void sample(struct trace_stage *stage) {
    const struct engine *engine = stage->engine;
    uint64_t end_ns = clock_now(engine->clock) + epochs_trace_budget(&stage->epochs);
    stage->clean_traces = stage->failing_traces = 0;
    begin(stage, EXEC_TRACE, hear_sample);
    add_next_entry(stage);
    for (size_t runs = 0; runs < MOST_TRACES && !evaluator_stopped(engine->evaluator) &&
                          (runs < LEAST_TRACES || clock_now(engine->clock) < end_ns);
         runs += 2 + MUTANTS_PER_PARENT) {
        add_family(stage);
        add_chain(engine);
        evaluator_flush(engine->evaluator);
    }
    evaluator_end(engine->evaluator);
}

static void forget(struct reference *reference) {
    free((void *)reference->input.data);
    free((void *)reference->trace.events);
    *reference = (struct reference){0};
}

static void hear_reference(void *self, const struct exec_result *run, uint64_t index,
                           const struct news *news) {
    (void)news;
    struct reference *reference = &((struct trace_stage *)self)->references[index];
    if (run->outcome != EXEC_OK || run->event_count > REFERENCE_EVENT_LIMIT)
        return;
    reference->trace = trace_of(run);
    reference->trace.events = xmemdup(run->events, run->event_count * sizeof *run->events);
}

static void hear_repeat(void *self, const struct exec_result *run, uint64_t index,
                        const struct news *news) {
    (void)news;
    struct trace_stage *stage = self;
    const struct trace *before = &stage->references[index].trace;
    struct trace now = trace_of(run);
    if (run->outcome == EXEC_OK && before->events)
        traces_find_unstable(planner_catalog(stage->engine->planner), before, &now,
                             stage->unstable);
}

/* They first run untraced: what a program sets up on first use is no sign of instability. */
static void trace_references(struct trace_stage *stage, size_t first, evaluator_listener *listen) {
    for (int traced = 0; traced < 2; traced++) {
        begin(stage, traced ? EXEC_TRACE : 0, traced ? listen : NULL);
        for (size_t i = first; i < ARRAY_LEN(stage->references); i++)
            if (stage->references[i].input.data)
                evaluator_add(stage->engine->evaluator, stage->references[i].input, i);
        evaluator_end(stage->engine->evaluator);
    }
}

/* Executes the target anew, and marks each variable that a few inputs store differently there than
 * in the old process or the last epoch. That catches addresses, process ids, counts of runs, and
 * time. */
static void find_unstable(struct trace_stage *stage) {
    for (size_t i = 0; i < REFERENCES; i++) {
        forget(&stage->references[i]);
        stage->references[i] = stage->references[REFERENCES + i];
        struct bytes input = draw_input(stage);
        stage->references[REFERENCES + i] =
            (struct reference){.input = {xmemdup(input.data, input.size), input.size}};
    }
    trace_references(stage, REFERENCES, hear_reference);
    if (evaluator_stopped(stage->engine->evaluator))
        return;
    exec_restart(stage->engine->executor);
    trace_references(stage, 0, hear_repeat);
}

static bool ready(void *self) {
    struct trace_stage *stage = self;
    const struct engine *engine = stage->engine;
    uint64_t now_ns = clock_now(engine->clock);
    if (!stage->epochs.length_ns)
        stage->epochs = epochs_start(engine->options->inference.epoch_ms * NS_PER_MS,
                                     planner_epoch(engine->planner) > 0, now_ns);
    /* Without inference, the tables of new libraries are still wanted for the dictionary. */
    if (!engine->inferring)
        engine_read_tables(engine);
    return engine->inferring && now_ns >= stage->epochs.end_ns;
}

static void run(void *self, uint64_t budget_ns) {
    (void)budget_ns;
    struct trace_stage *stage = self;
    const struct engine *engine = stage->engine;
    uint64_t start_ns = clock_now(engine->clock);
    engine_read_tables(engine);
    stage->unstable = xcalloc(planner_catalog(engine->planner)->variable_count, sizeof(bool));
    sample(stage);
    find_unstable(stage);
    planner_read_conditions(engine->planner, engine->executor, engine->coverage);
    planner_plan(engine->planner, stage->unstable, engine->options->inference.kinds,
                 rng_next(engine->rng));
    free(stage->unstable);
    uint64_t cost_ns = clock_now(engine->clock) - start_ns;
    stage->spent_ns += cost_ns;
    epochs_advance(&stage->epochs, clock_now(engine->clock), cost_ns);
}

static void describe(const void *self, struct status *status) {
    const struct trace_stage *stage = self;
    const struct planner *planner = stage->engine->planner;
    status->inferring = stage->engine->inferring;
    status->epoch = planner_epoch(planner);
    status->inference_ms = stage->spent_ns / NS_PER_MS;
    status->variables = planner_catalog(planner)->variable_count;
}

static void release(void *self) {
    struct trace_stage *stage = self;
    for (size_t i = 0; i < ARRAY_LEN(stage->references); i++)
        forget(&stage->references[i]);
    havoc_free(stage->havoc);
    tail_free(stage->tail);
    free(stage->scratch);
    free(stage);
}

struct stage trace_stage(const struct engine *engine) {
    struct trace_stage *stage = xcalloc(1, sizeof *stage);
    stage->engine = engine;
    stage->havoc = must(havoc_new());
    stage->tail = must(tail_new());
    stage->scratch = xcalloc(evaluator_max_size(engine->evaluator), 1);
    return (struct stage){STAGE_ON_DEMAND, ready, run, describe, .free = release, .self = stage};
}
