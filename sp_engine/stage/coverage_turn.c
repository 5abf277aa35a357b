#include "sp_engine/stage/coverage_turn.h"

#include "sp_base/alloc.h"
#include "sp_engine/stage/trim.h"

#include <string.h>

#define TURN_NS (4 * NS_PER_MS)
#define LEAST_MUTANTS 32
#define MOST_MUTANTS 2048

struct coverage_turns {
    const struct workbench *bench;
    struct havoc *havoc;
    uint32_t current, turns_in_cycle;
};

struct coverage_turns *coverage_turns_new(const struct workbench *bench) {
    struct coverage_turns *turns = xcalloc(1, sizeof *turns);
    turns->bench = bench;
    turns->havoc = must(havoc_new());
    return turns;
}

void coverage_turns_free(struct coverage_turns *turns) {
    if (turns)
        havoc_free(turns->havoc);
    free(turns);
}

static const struct entry *pick(struct coverage_turns *turns) {
    const struct workbench *bench = turns->bench;
    if (turns->turns_in_cycle++ >= queue_counts(bench->queue)->usable) {
        turns->turns_in_cycle = 0;
        ledger_note_cycle(bench->ledger);
    }
    if (turns->turns_in_cycle % 16 == 1)
        queue_choose_favoured(bench->queue);
    const struct entry *best = queue_sample(bench->queue, bench->rng);
    for (int i = 0; i < 2; i++) {
        const struct entry *other = queue_sample(bench->queue, bench->rng);
        if (other->favoured >= best->favoured && other->turns < best->turns)
            best = other;
    }
    return best;
}

static void reward(void *context, const struct exec_result *run, uint64_t recipe,
                   const struct news *news) {
    (void)run;
    if (news->coverage != NOVELTY_NONE)
        havoc_reward(context, recipe);
}

static void havoc_stage(struct coverage_turns *turns, const struct entry *entry) {
    const struct workbench *bench = turns->bench;
    struct bytes parent = entry->input;
    size_t capacity = MIN(parent.size * 2 + 64, runner_max_size(bench->runner));
    uint64_t mutants = MIN(MAX(TURN_NS / entry->cost_ns, LEAST_MUTANTS), MOST_MUTANTS);
    runner_begin(bench->runner, &(struct attempt){.operation = "havoc",
                                                  .parent = entry,
                                                  .listen = reward,
                                                  .context = turns->havoc});
    struct havoc_sources sources;
    for (uint64_t i = 0; i < mutants && !runner_stopped(bench->runner); i++) {
        if (i % 16 == 0)
            sources = workbench_sources(bench);
        uint8_t *buffer = memcpy(runner_reserve(bench->runner, capacity), parent.data, parent.size);
        struct havoc_mutant mutant =
            havoc_mutate(turns->havoc, bench->rng, &sources, buffer, parent.size, capacity);
        runner_commit(bench->runner, mutant.size, mutant.recipe);
    }
    runner_end(bench->runner);
}

void coverage_turn(struct coverage_turns *turns) {
    const struct workbench *bench = turns->bench;
    const struct entry *entry = pick(turns);
    turns->current = entry->id;
    if (!entry->turns && !bench->options->mutation.no_trim &&
        !bench->options->target.uninstrumented)
        trim_entry(bench, entry);
    havoc_stage(turns, entry);
    queue_count_turn(bench->queue, entry->id);
}

uint32_t coverage_turns_current(const struct coverage_turns *turns) {
    return turns->current;
}
