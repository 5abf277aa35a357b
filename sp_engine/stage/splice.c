/* The stage that recombines queue entries where the program's state changes.
 *
 * A message takes effect when its last byte arrives. So a prefix that stores to the likeliest state
 * variables more often than the prefix one byte shorter probably ends a message. Havoc would need
 * hundreds of tries to cut two entries at such places. */
#include "sp_base/alloc.h"
#include "sp_engine/schedule/tuning.h"
#include "sp_engine/stage/stage.h"
#include "sp_mutate/messages.h"

#include <string.h>

#define ENTRY_SIZE_LIMIT 4096
#define END_LIMIT (SCRIPT_LIMIT / 2)

/* Where an entry's messages end, but for the last. */
struct division {
    uint16_t size; /* Of the input that was divided; 0 before that. Trimming changes it. */
    uint16_t count, ends[END_LIMIT - 1];
};

struct splice_stage {
    const struct engine *engine;
    struct havoc *havoc;
    struct division *divisions; /* By entry. */
    size_t division_count, division_capacity;
    uint32_t *divided; /* The entries in which the end of a message was found. */
    size_t divided_count, divided_capacity;
    uint64_t dividing_ns, splicing_ns;
    uint64_t steps[ENTRY_SIZE_LIMIT + 1]; /* By the size of a prefix. */
};

static void arm_likeliest(const struct engine *engine) {
    const struct ranking *ranking = planner_current(engine->planner)->ranking;
    struct sp_armed_site *sites = NULL;
    size_t count = 0, capacity = 0;
    for (int i = 0; i < LEADERS && ranking->machines[i].weight > 0; i++) {
        const struct variable *variable =
            &ranking->catalog->variables[ranking->machines[i].variable];
        sites = grow(sites, &capacity, count + variable->site_count, sizeof *sites);
        for (uint32_t k = 0; k < variable->site_count; k++)
            sites[count++] = (struct sp_armed_site){variable->sites[k], 0};
    }
    /* With no status, this plan counts steps and makes no cells. */
    exec_set_plan(engine->executor, &(struct sp_plan){SP_PLAN_ACCEPTED, .variable_count = 1}, sites,
                  count);
    free(sites);
}

static void hear_steps(void *self, const struct exec_result *run, uint64_t size,
                       const struct news *news) {
    (void)news;
    ((struct splice_stage *)self)->steps[size] = run->steps.count;
}

struct range {
    uint16_t low, high;
};

/* Halves every range whose two ends differ in steps, all in one batch, until each is one byte. */
static size_t narrow(struct splice_stage *stage, struct bytes input, struct range *ranges) {
    struct evaluator *evaluator = stage->engine->evaluator;
    size_t count = 1;
    for (bool open = true; open && !evaluator_stopped(evaluator);) {
        open = false;
        for (size_t i = 0; i < count; i++) {
            size_t middle = (ranges[i].low + ranges[i].high) / 2;
            if (middle > ranges[i].low)
                evaluator_add(evaluator, (struct bytes){input.data, middle}, middle);
        }
        evaluator_flush(evaluator);
        struct range halves[2 * END_LIMIT];
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            uint16_t middle = (ranges[i].low + ranges[i].high) / 2;
            const struct range both[] = {{ranges[i].low, middle}, {middle, ranges[i].high}};
            for (const struct range *half = both; half < both + 2; half++)
                if (stage->steps[half->low] != stage->steps[half->high]) {
                    halves[kept++] = *half;
                    open |= half->high - half->low > 1;
                }
        }
        count = MIN(kept, END_LIMIT - 1);
        memcpy(ranges, halves, count * sizeof *ranges);
    }
    return count;
}

static void divide(struct splice_stage *stage, const struct entry *entry) {
    const struct engine *engine = stage->engine;
    struct bytes input = entry->input;
    arm_likeliest(engine);
    evaluator_begin(engine->evaluator, &(struct attempt){.operation = "split",
                                                         .parent = entry,
                                                         .flags = EXEC_REPORT_ALL,
                                                         .listen = hear_steps,
                                                         .context = stage});
    evaluator_add(engine->evaluator, (struct bytes){input.data, 1}, 1);
    evaluator_add(engine->evaluator, input, input.size);
    struct range ranges[END_LIMIT] = {{1, input.size}};
    size_t count = narrow(stage, input, ranges);
    evaluator_end(engine->evaluator);
    exec_set_plan(engine->executor, NULL, NULL, 0);

    struct division *division = &stage->divisions[entry->id];
    bool listed = division->size;
    *division = (struct division){.size = input.size};
    for (size_t i = 0; i < count && ranges[i].high < input.size; i++)
        division->ends[division->count++] = ranges[i].high;
    if (listed)
        return;
    stage->divided = grow(stage->divided, &stage->divided_capacity, stage->divided_count + 1,
                          sizeof *stage->divided);
    stage->divided[stage->divided_count++] = entry->id;
}

static bool needs_dividing(const struct splice_stage *stage, const struct entry *entry) {
    return entry->input.size > 1 && entry->input.size <= ENTRY_SIZE_LIMIT &&
           stage->divisions[entry->id].size != entry->input.size;
}

static void divide_some(struct splice_stage *stage) {
    const struct engine *engine = stage->engine;
    uint32_t entries = queue_counts(engine->queue)->entries;
    stage->divisions =
        grow(stage->divisions, &stage->division_capacity, entries, sizeof *stage->divisions);
    while (stage->division_count < entries)
        stage->divisions[stage->division_count++].size = 0;
    uint32_t usable = queue_counts(engine->queue)->usable;
    for (int i = 0; i < FIRST_IMPORTS; i++) {
        const struct entry *entry =
            queue_usable(engine->queue, usable - rng_scaled(engine->rng, usable));
        if (i % 2)
            entry = queue_sample(engine->queue, engine->rng);
        if (entry->favoured && needs_dividing(stage, entry) &&
            queue_can_afford(engine->queue, entry, engine->rng)) {
            divide(stage, entry);
            return;
        }
    }
}

/* Of two divided entries, takes the one with rarer edges and lists its messages. */
static const struct entry *draw_script(const struct splice_stage *stage, struct script *script) {
    const struct engine *engine = stage->engine;
    const struct entry *entry = NULL;
    for (int i = 0; i < 2; i++) {
        const struct entry *other =
            queue_get(engine->queue, stage->divided[rng_below(engine->rng, stage->divided_count)]);
        if (!entry || other->favoured * other->rarity > entry->favoured * entry->rarity)
            entry = other;
    }
    const struct division *division = &stage->divisions[entry->id];
    size_t start = 0;
    script->count = 0;
    for (size_t i = 0; i < division->count && division->size == entry->input.size; i++) {
        script->messages[script->count++] =
            (struct bytes){entry->input.data + start, division->ends[i] - start};
        start = division->ends[i];
    }
    script->messages[script->count++] =
        (struct bytes){entry->input.data + start, entry->input.size - start};
    return entry;
}

static void splice_some(struct splice_stage *stage, uint64_t end_ns) {
    const struct engine *engine = stage->engine;
    struct script parent, partner;
    struct havoc_sources sources = engine_sources(engine);
    struct message_request request = {&parent, .partner = &partner, .havoc = stage->havoc,
                                      .sources = &sources};
    const struct entry *entry = draw_script(stage, &parent);
    size_t capacity =
        MIN(entry->input.size + MESSAGE_SIZE_LIMIT, evaluator_max_size(engine->evaluator));
    evaluator_begin(
        engine->evaluator,
        &(struct attempt){.operation = "splice", .parent = entry, .deadline_ns = end_ns});
    for (int i = 0; i < 2 * ROUND_MUTANTS; i++) {
        draw_script(stage, &partner);
        uint8_t *buffer = evaluator_reserve(engine->evaluator, capacity);
        evaluator_commit(engine->evaluator,
                         messages_mutate(engine->rng, &request, buffer, capacity), 0);
    }
    evaluator_end(engine->evaluator);
}

/* Sessions say where their messages end, and havoc recombines them. */
static bool ready(void *self) {
    const struct engine *engine = ((struct splice_stage *)self)->engine;
    const struct inference_options *options = &engine->options->inference;
    const struct plan *plan = planner_current(engine->planner);
    return plan->kinds >> FEEDBACK_PERM & 1 && options->rules == RULES_DEFAULT &&
           !options->random && !engine->editor && plan->ranking->machines[0].weight > 0;
}

static void run(void *self, uint64_t budget_ns) {
    struct splice_stage *stage = self;
    const struct engine *engine = stage->engine;
    uint64_t start_ns = clock_now(engine->clock), now_ns = start_ns;
    if (stage->dividing_ns <= stage->splicing_ns || !stage->divided_count) {
        divide_some(stage);
        now_ns = clock_now(engine->clock);
        stage->dividing_ns += now_ns - start_ns;
    }
    uint64_t end_ns = start_ns + budget_ns;
    while (stage->divided_count && !evaluator_stopped(engine->evaluator) &&
           clock_now(engine->clock) < end_ns)
        splice_some(stage, end_ns);
    stage->splicing_ns += clock_now(engine->clock) - now_ns;
}

static void release(void *self) {
    struct splice_stage *stage = self;
    havoc_free(stage->havoc);
    free(stage->divisions);
    free(stage->divided);
    free(stage);
}

struct stage splice_stage(const struct engine *engine) {
    struct splice_stage *stage = xcalloc(1, sizeof *stage);
    stage->engine = engine;
    stage->havoc = must(havoc_new());
    return (struct stage){SPLICE_BELIEF, ready, run, .free = release, .self = stage};
}
