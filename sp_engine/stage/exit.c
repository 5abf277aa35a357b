/* The stage that makes a persistent process exit from time to time, since only then do leaks and
 * aborts in exit handlers show. Runs pay nothing for it, and blame.h finds the input at fault. */
#include "sp_base/alloc.h"
#include "sp_engine/stage/stage.h"

/* An exit under LeakSanitizer takes tens of milliseconds. This keeps that to 2% of the time. */
#define GAP_PER_COST 50
/* A counting clock sees an exit as just another run, so there it is taken to cost this more. */
#define COUNTED_EXIT_NS (10 * NS_PER_MS)
/* Gaps grow with the run, as some bugs need a process that has lived long. But tracing a failure
 * takes twice its gap, and may come after the time limit. */
#define RUN_PER_GAP 4
#define SHORTEST_GAP_NS (100 * NS_PER_MS)
#define LONGEST_GAP_NS (4 * NS_PER_SECOND)

struct exits {
    const struct engine *engine;
    uint64_t due_ns;
    uint32_t checked; /* The first so many usable entries have been through an exit. */
    uint64_t deaths;  /* Of processes, up to the last exit. */
};

static uint64_t count_deaths(const struct engine *engine) {
    const struct objective_counts *counts = objective_counts(engine->objective);
    return counts->crashes + counts->timeouts + exec_info(engine->executor)->lost_processes;
}

static bool ready(void *self) {
    const struct exits *exits = self;
    return exec_info(exits->engine->executor)->judges_exits &&
           clock_now(exits->engine->clock) >= exits->due_ns;
}

static void run(void *self, uint64_t budget_ns) {
    (void)budget_ns;
    struct exits *exits = self;
    const struct engine *engine = exits->engine;
    uint32_t last = queue_counts(engine->queue)->usable - 1;
    uint64_t start_ns = engine_reading(engine).now_ns;
    /* A process that was lost took its leaks with it, so its finds are run again. */
    struct attempt attempt = {.operation = "exit", .activity = ACTIVITY_SEEDS, .check_only = true};
    evaluator_begin(engine->evaluator, &attempt);
    if (count_deaths(engine) != exits->deaths)
        for (; exits->checked < last && !evaluator_stopped(engine->evaluator); exits->checked++)
            evaluator_add(engine->evaluator, queue_usable(engine->queue, exits->checked)->input, 0);
    evaluator_end(engine->evaluator);

    attempt.flags = EXEC_THEN_EXIT;
    evaluator_begin(engine->evaluator, &attempt);
    evaluator_add(engine->evaluator, queue_usable(engine->queue, last)->input, 0);
    evaluator_end(engine->evaluator);
    if (evaluator_stopped(engine->evaluator))
        return;
    exits->checked = last + 1;
    exits->deaths = count_deaths(engine);
    uint64_t now_ns = clock_now(engine->clock), cost_ns = engine_reading(engine).now_ns - start_ns;
    cost_ns += engine->clock->counting ? COUNTED_EXIT_NS : 0;
    uint64_t grown_ns = MIN(MAX(now_ns / RUN_PER_GAP, SHORTEST_GAP_NS), LONGEST_GAP_NS);
    exits->due_ns = now_ns + MAX(grown_ns, GAP_PER_COST * cost_ns);
}

static void finish(void *self) {
    const struct engine *engine = ((struct exits *)self)->engine;
    if (!exec_info(engine->executor)->judges_exits || objective_ended_campaign(engine->objective))
        return;
    evaluator_carry_on(engine->evaluator);
    run(self, 0);
}

struct stage exit_stage(const struct engine *engine) {
    struct exits *exits = xcalloc(1, sizeof *exits);
    exits->engine = engine;
    return (struct stage){STAGE_ON_DEMAND, ready, run, NULL, finish, free, exits};
}
