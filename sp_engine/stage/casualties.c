#include "sp_engine/stage/casualties.h"

#include "sp_base/alloc.h"
#include "sp_engine/feedback/faults.h"
#include "sp_engine/stopping.h"

#define CRASH_LIMIT 10000
#define HANG_LIMIT 500
/* After the first few, telling hangs from slow runs may take this part of the time. */
#define FREE_SECOND_CHANCES 3
#define SECOND_CHANCE_PERCENT 10

struct suspect {
    struct bytes input;
    struct origin origin;
};

struct casualties {
    struct casualties_setup parts;
    struct faults *crashes, *timeouts;
    struct suspect *suspects, *current;
    size_t suspect_count, suspect_capacity;
    uint32_t timeout_ms;
    struct casualty_counts counts;
    bool ended_campaign;
};

struct casualties *casualties_new(const struct casualties_setup *setup) {
    struct casualties *casualties = xcalloc(1, sizeof *casualties);
    casualties->parts = *setup;
    casualties->crashes = faults_new();
    casualties->timeouts = faults_new();
    return casualties;
}

void casualties_free(struct casualties *casualties) {
    if (!casualties)
        return;
    faults_free(casualties->crashes);
    faults_free(casualties->timeouts);
    free(casualties->suspects);
    free(casualties);
}

void casualties_set_timeout(struct casualties *casualties, uint32_t timeout_ms) {
    casualties->timeout_ms = timeout_ms;
    exec_set_timeout(casualties->parts.executor, timeout_ms);
}

uint32_t casualties_timeout(const struct casualties *casualties) {
    return casualties->timeout_ms;
}

static void announce(struct casualties *casualties, const struct exec_result *run, uint32_t id,
                     struct crash_event event) {
    const struct casualties_setup *parts = &casualties->parts;
    char *path = xstrdup(output_path(parts->output, SHELF_CRASHES, id));
    event.path = path;
    event.input = run->input;
    event.signal = run->signal;
    event.end_ns = stopping_foresee(&parts->options->stop, parts->clock, parts->ledger);
    event.history_count = exec_history(parts->executor, &event.history);
    if (!parts->observer->crash(parts->observer->context, &event))
        casualties->ended_campaign = true;
    free(path);
}

/* Without coverage there is no telling faults apart, so each is kept. */
static bool worth_saving(struct casualties *casualties, struct faults *earlier,
                         const struct exec_result *run) {
    return faults_add(earlier, run) || casualties->parts.options->target.uninstrumented;
}

static void add_crash(struct casualties *casualties, const struct exec_result *run,
                      const struct origin *origin, const char *feedback) {
    const struct casualties_setup *parts = &casualties->parts;
    casualties->counts.crashes++;
    if (!worth_saving(casualties, casualties->crashes, run) ||
        output_count(parts->output, SHELF_CRASHES) >= CRASH_LIMIT)
        return;
    casualties->counts.new_crashes++;
    uint32_t id = ledger_save(parts->ledger, SHELF_CRASHES, run->input, origin, run->signal);
    announce(casualties, run, id, (struct crash_event){.feedback = feedback});
    casualties->ended_campaign |= parts->options->stop.on_crash;
}

void casualties_add_known(struct casualties *casualties, const struct exec_result *run,
                          uint32_t id) {
    faults_add(casualties->crashes, run);
    announce(casualties, run, id, (struct crash_event){.replayed = true});
}

static uint32_t hang_timeout_ms(const struct casualties *casualties) {
    return MAX(casualties->timeout_ms, casualties->parts.options->hang_timeout_ms);
}

static bool can_afford_second_chance(const struct casualties *casualties) {
    uint64_t each_ns = hang_timeout_ms(casualties) * NS_PER_MS;
    return casualties->counts.second_chances_ns + casualties->suspect_count * each_ns <
           FREE_SECOND_CHANCES * each_ns +
               clock_now(casualties->parts.clock) / 100 * SECOND_CHANCE_PERCENT;
}

void casualties_add(struct casualties *casualties, const struct exec_result *run,
                    const struct origin *origin, const char *feedback) {
    if (run->outcome == EXEC_CRASH) {
        add_crash(casualties, run, origin, feedback);
        return;
    }
    casualties->counts.timeouts++;
    clock_count_wait(casualties->parts.clock, casualties->timeout_ms);
    /* One that is passed over stays news, so its like is taken up later. */
    if (!can_afford_second_chance(casualties) ||
        !worth_saving(casualties, casualties->timeouts, run) ||
        output_count(casualties->parts.output, SHELF_HANGS) >= HANG_LIMIT)
        return;
    casualties->suspects = grow(casualties->suspects, &casualties->suspect_capacity,
                                casualties->suspect_count + 1, sizeof(struct suspect));
    casualties->suspects[casualties->suspect_count++] =
        (struct suspect){{xmemdup(run->input.data, run->input.size), run->input.size}, *origin};
}

static bool judge_second_chance(void *context, const struct exec_result *run) {
    struct casualties *casualties = context;
    const struct casualties_setup *parts = &casualties->parts;
    struct origin *origin = &casualties->current->origin;
    if (run->outcome == EXEC_TIMEOUT) {
        clock_count_wait(parts->clock, hang_timeout_ms(casualties));
        ledger_save(parts->ledger, SHELF_HANGS, run->input, origin, 0);
    } else if (run->outcome == EXEC_CRASH) {
        add_crash(casualties, run, origin, NULL);
    } else if (!run->rejected && run->input.size && !parts->options->explore_crashes) {
        enum novelty novelty = coverage_add(parts->coverage, run->hits, run->hit_count);
        origin->new_edge = novelty == NOVELTY_EDGE;
        if (origin->new_edge)
            intake_hold(parts->intake, run, origin, 1, false);
    }
    return true;
}

void casualties_settle(struct casualties *casualties) {
    if (!casualties->suspect_count)
        return;
    struct executor *executor = casualties->parts.executor;
    uint64_t start_ns = clock_now(casualties->parts.clock);
    exec_set_timeout(executor, hang_timeout_ms(casualties));
    for (size_t i = 0; i < casualties->suspect_count; i++) {
        casualties->current = &casualties->suspects[i];
        exec_add(executor, casualties->current->input);
        exec_run(executor, EXEC_REPORT_ALL, judge_second_chance, casualties);
        free((void *)casualties->current->input.data);
    }
    casualties->suspect_count = 0;
    casualties->counts.second_chances_ns += clock_now(casualties->parts.clock) - start_ns;
    exec_set_timeout(executor, casualties->timeout_ms);
}

bool casualties_ended_campaign(const struct casualties *casualties) {
    return casualties->ended_campaign;
}

const struct casualty_counts *casualties_counts(const struct casualties *casualties) {
    return &casualties->counts;
}
