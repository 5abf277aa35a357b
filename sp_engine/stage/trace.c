#include "sp_engine/stage/trace.h"

#include "sp_base/alloc.h"

#include <string.h>

#define LEAST_TRACES 40
#define MOST_TRACES 2048
#define KEPT_INPUT_BYTES (4 << 20)
#define MUTANTS_PER_PARENT 3
#define CHAIN_LINKS 4
#define CHAIN_SIZE_LIMIT 2048
#define WITNESSES 4
/* A witness is kept between epochs, so its trace must be small. */
#define WITNESS_EVENT_LIMIT (1 << 17)

/* An input, and what it stored when it last ran. */
struct witness {
    struct bytes input;
    struct trace trace;
};

struct tracing {
    const struct engine *engine;
    const struct feedbacks *feedbacks;
    struct havoc *havoc;
    struct tail *tail;
    uint8_t *scratch;
    struct witness witnesses[2 * WITNESSES]; /* The last epoch's, then this one's. */

    struct bytes inputs[MOST_TRACES]; /* By trace, while there is room. */
    size_t input_bytes;

    /* For the listeners. */
    struct summaries *summaries;
    size_t traces, failing;
    const struct catalog *catalog;
    bool *unstable;
};

struct tracing *tracing_new(const struct engine *engine, const struct feedbacks *feedbacks) {
    struct tracing *tracing = xcalloc(1, sizeof *tracing);
    tracing->engine = engine;
    tracing->feedbacks = feedbacks;
    tracing->havoc = must(havoc_new());
    tracing->tail = must(tail_new());
    tracing->scratch = xcalloc(evaluator_max_size(engine->evaluator), 1);
    return tracing;
}

static void dismiss(struct witness *witness) {
    free((void *)witness->input.data);
    free((void *)witness->trace.events);
    *witness = (struct witness){0};
}

static void forget_inputs(struct tracing *tracing) {
    for (size_t i = 0; i < MOST_TRACES; i++)
        free((void *)tracing->inputs[i].data);
    memset(tracing->inputs, 0, sizeof tracing->inputs);
    tracing->input_bytes = 0;
}

void tracing_free(struct tracing *tracing) {
    if (!tracing)
        return;
    for (size_t i = 0; i < ARRAY_LEN(tracing->witnesses); i++)
        dismiss(&tracing->witnesses[i]);
    forget_inputs(tracing);
    havoc_free(tracing->havoc);
    tail_free(tracing->tail);
    free(tracing->scratch);
    free(tracing);
}

static struct trace trace_of(const struct exec_result *run) {
    return (struct trace){run->events, run->event_count, run->input.size};
}

static void begin(struct tracing *tracing, unsigned flags, evaluator_listener *listen) {
    evaluator_begin(tracing->engine->evaluator, &(struct attempt){.operation = "trace",
                                                                  .activity = ACTIVITY_TRACE,
                                                                  .flags = flags,
                                                                  .listen = listen,
                                                                  .context = tracing});
}

static struct bytes draw_input(struct tracing *tracing) {
    const struct engine *engine = tracing->engine;
    const struct entry *entry = queue_sample(engine->queue, engine->rng);
    for (int tries = 0; tries < 4 && !queue_can_afford(engine->queue, entry, engine->rng); tries++)
        entry = queue_sample(engine->queue, engine->rng);
    struct bytes input = entry->input;
    const struct feedback *donor = feedbacks_draw_donor(tracing->feedbacks, engine->rng);
    if (donor && rng_percent(engine->rng, 50)) {
        uint32_t age = rng_scaled(engine->rng, pool_count(donor->pool)) - 1;
        input = pool_cell(donor->pool, pool_recent(donor->pool, age))->input;
    }
    size_t size = MIN(input.size, evaluator_max_size(engine->evaluator));
    return (struct bytes){memcpy(tracing->scratch, input.data, size), size};
}

static void hear_sample(void *context, const struct exec_result *run, uint64_t tag,
                        const struct news *news) {
    (void)tag, (void)news;
    struct tracing *tracing = context;
    if (run->outcome != EXEC_OK)
        return;
    /* Error exits blur the picture, but some programs make almost no others. */
    if (run->exit_code) {
        if (tracing->engine->options->inference.rules == RULES_PAPER ||
            tracing->traces - tracing->failing >= LEAST_TRACES + tracing->failing)
            return;
        tracing->failing++;
    }
    struct trace trace = trace_of(run);
    summaries_add(tracing->summaries, &trace);
    size_t size = run->input.size;
    if (tracing->traces < MOST_TRACES && size <= KEPT_INPUT_BYTES - tracing->input_bytes) {
        tracing->inputs[tracing->traces] = (struct bytes){xmemdup(run->input.data, size), size};
        tracing->input_bytes += size;
    }
    tracing->traces++;
}

/* Each mutant grows from the one before, so sizes vary even when the queue's do not. */
static void add_family(struct tracing *tracing) {
    const struct engine *engine = tracing->engine;
    struct havoc_sources sources = engine_sources(engine);
    struct tail_request request = {draw_input(tracing), false, tracing->havoc, &sources, 0};
    evaluator_add(engine->evaluator, request.parent, 0);
    for (int i = 0; i < MUTANTS_PER_PARENT; i++) {
        size_t capacity =
            MIN(request.parent.size + TAIL_GROWTH_LIMIT, evaluator_max_size(engine->evaluator));
        uint8_t *buffer = evaluator_reserve(engine->evaluator, capacity);
        size_t size = tail_mutate(tracing->tail, engine->rng, &request, buffer, capacity).size;
        if (size) /* A parent is never empty. */
            request.parent = (struct bytes){memcpy(tracing->scratch, buffer, size), size};
        evaluator_commit(engine->evaluator, size, 0);
    }
}

/* Where each seed is one message, only joining them shows what carries over between
 * messages. Early entries are the seeds, or close to them. */
static void add_chain(struct tracing *tracing) {
    const struct engine *engine = tracing->engine;
    size_t size = 0, capacity = MIN(CHAIN_SIZE_LIMIT, evaluator_max_size(engine->evaluator));
    uint8_t *buffer = evaluator_reserve(engine->evaluator, capacity);
    for (int i = 0; i < CHAIN_LINKS; i++) {
        uint32_t id = rng_scaled(engine->rng, queue_counts(engine->queue)->entries) - 1;
        const struct entry *entry = queue_get(engine->queue, id);
        struct bytes link = entry->input;
        if (queue_can_afford(engine->queue, entry, engine->rng) && link.size <= capacity - size) {
            memcpy(buffer + size, link.data, link.size);
            size += link.size;
        }
    }
    if (size)
        evaluator_commit(engine->evaluator, size, 0);
}

size_t tracing_sample(struct tracing *tracing, struct summaries *summaries, uint64_t budget_ns) {
    const struct engine *engine = tracing->engine;
    uint64_t end_ns = clock_now(engine->clock) + budget_ns;
    tracing->summaries = summaries;
    tracing->traces = tracing->failing = 0;
    forget_inputs(tracing);
    begin(tracing, EXEC_TRACE, hear_sample);
    for (size_t runs = 0; runs < MOST_TRACES && !evaluator_stopped(engine->evaluator) &&
                          (runs < LEAST_TRACES || clock_now(engine->clock) < end_ns);
         runs += 2 + MUTANTS_PER_PARENT) {
        add_family(tracing);
        add_chain(tracing);
        evaluator_flush(engine->evaluator);
    }
    evaluator_end(engine->evaluator);
    return tracing->traces;
}

struct bytes tracing_input(const struct tracing *tracing, uint32_t trace) {
    return trace < MOST_TRACES ? tracing->inputs[trace] : (struct bytes){0};
}

static void hear_testimony(void *context, const struct exec_result *run, uint64_t index,
                           const struct news *news) {
    (void)news;
    struct witness *witness = &((struct tracing *)context)->witnesses[index];
    if (run->outcome != EXEC_OK || run->event_count > WITNESS_EVENT_LIMIT)
        return;
    witness->trace = trace_of(run);
    witness->trace.events = xmemdup(run->events, run->event_count * sizeof *run->events);
}

static void hear_repeat(void *context, const struct exec_result *run, uint64_t index,
                        const struct news *news) {
    (void)news;
    struct tracing *tracing = context;
    const struct trace *before = &tracing->witnesses[index].trace;
    struct trace now = trace_of(run);
    if (run->outcome == EXEC_OK && before->events)
        traces_find_unstable(tracing->catalog, before, &now, tracing->unstable);
}

static void run_witnesses(struct tracing *tracing, size_t first, unsigned flags,
                          evaluator_listener *listen) {
    begin(tracing, flags, listen);
    for (size_t i = first; i < ARRAY_LEN(tracing->witnesses); i++)
        if (tracing->witnesses[i].input.data)
            evaluator_add(tracing->engine->evaluator, tracing->witnesses[i].input, i);
    evaluator_end(tracing->engine->evaluator);
}

void tracing_find_unstable(struct tracing *tracing, const struct catalog *catalog, bool *unstable) {
    tracing->catalog = catalog;
    tracing->unstable = unstable;
    for (size_t i = 0; i < WITNESSES; i++) {
        dismiss(&tracing->witnesses[i]);
        tracing->witnesses[i] = tracing->witnesses[WITNESSES + i];
        struct bytes input = draw_input(tracing);
        tracing->witnesses[WITNESSES + i] =
            (struct witness){.input = {xmemdup(input.data, input.size), input.size}};
    }
    /* Each process runs them once unheard: what a program sets up on first use
     * is no sign of instability. */
    run_witnesses(tracing, WITNESSES, 0, NULL);
    run_witnesses(tracing, WITNESSES, EXEC_TRACE, hear_testimony);
    if (evaluator_stopped(tracing->engine->evaluator))
        return;
    exec_restart(tracing->engine->executor);
    run_witnesses(tracing, 0, 0, NULL);
    run_witnesses(tracing, 0, EXEC_TRACE, hear_repeat);
}
