#include "sp_engine/evaluate/objective.h"

#include "sp_base/alloc.h"
#include "sp_engine/evaluate/faults.h"
#include "sp_engine/evaluate/stopping.h"

#define CRASH_LIMIT 10000
#define HANG_LIMIT 500
/* After the first few, telling hangs from slow runs may take this part of the time. */
#define FREE_SECOND_CHANCES 3
#define SECOND_CHANCE_PERCENT 10

/* An input that timed out and awaits its second chance. */
struct suspect {
    struct bytes input;
    struct origin origin;
};

struct objective {
    struct objective_setup parts;
    struct faults *crashes, *timeouts;
    struct suspect *suspects, *current;
    size_t suspect_count, suspect_capacity;
    uint32_t timeout_ms;
    struct objective_counts counts;
    bool ended_campaign;
};

static void add_from_calibration(void *objective, const struct exec_result *run,
                                 const struct origin *origin) {
    objective_add(objective, run, origin, NULL);
}

struct objective *objective_new(const struct objective_setup *setup) {
    struct objective *objective = xcalloc(1, sizeof *objective);
    objective->parts = *setup;
    objective->crashes = faults_new();
    objective->timeouts = faults_new();
    calibration_on_fault(setup->calibration, add_from_calibration, objective);
    return objective;
}

void objective_free(struct objective *objective) {
    if (!objective)
        return;
    faults_free(objective->crashes);
    faults_free(objective->timeouts);
    for (size_t i = 0; i < objective->suspect_count; i++)
        free((void *)objective->suspects[i].input.data);
    free(objective->suspects);
    free(objective);
}

void objective_set_timeout(struct objective *objective, uint32_t timeout_ms) {
    objective->timeout_ms = timeout_ms;
    exec_set_timeout(objective->parts.executor, timeout_ms);
}

uint32_t objective_timeout(const struct objective *objective) {
    return objective->timeout_ms;
}

static void announce(struct objective *objective, const struct exec_result *run, uint32_t id,
                     struct crash_event event) {
    const struct objective_setup *parts = &objective->parts;
    char *path = xstrdup(output_path(parts->output, SHELF_CRASHES, id));
    event.path = path;
    event.input = run->input;
    event.signal = run->signal;
    event.end_ns = stopping_foresee(&parts->options->stop, parts->clock, parts->ledger);
    event.history_count = exec_history(parts->executor, &event.history);
    if (!parts->observer->crash(parts->observer->context, &event))
        objective->ended_campaign = true;
    free(path);
}

/* Without coverage there is no telling faults apart, so each is kept. */
static bool worth_saving(struct objective *objective, struct faults *earlier,
                         const struct exec_result *run) {
    return faults_add(earlier, run) || objective->parts.options->target.uninstrumented;
}

static void add_crash(struct objective *objective, const struct exec_result *run,
                      const struct origin *origin, const char *feedback) {
    const struct objective_setup *parts = &objective->parts;
    objective->counts.crashes++;
    if (!worth_saving(objective, objective->crashes, run) ||
        output_count(parts->output, SHELF_CRASHES) >= CRASH_LIMIT)
        return;
    objective->counts.new_crashes++;
    uint32_t id = ledger_save(parts->ledger, SHELF_CRASHES, run->input, origin, run->signal);
    announce(objective, run, id, (struct crash_event){.feedback = feedback});
    objective->ended_campaign |= parts->options->stop.on_crash;
}

void objective_add_known(struct objective *objective, const struct exec_result *run, uint32_t id) {
    faults_add(objective->crashes, run);
    announce(objective, run, id, (struct crash_event){.replayed = true});
}

static uint32_t hang_timeout_ms(const struct objective *objective) {
    return MAX(objective->timeout_ms, objective->parts.options->hang_timeout_ms);
}

static bool can_afford_second_chance(const struct objective *objective) {
    uint64_t each_ns = hang_timeout_ms(objective) * NS_PER_MS;
    return objective->counts.second_chances_ns + objective->suspect_count * each_ns <
           FREE_SECOND_CHANCES * each_ns +
               clock_now(objective->parts.clock) / 100 * SECOND_CHANCE_PERCENT;
}

void objective_add(struct objective *objective, const struct exec_result *run,
                   const struct origin *origin, const char *feedback) {
    if (run->outcome == EXEC_CRASH) {
        add_crash(objective, run, origin, feedback);
        return;
    }
    objective->counts.timeouts++;
    clock_count_wait(objective->parts.clock, objective->timeout_ms);
    /* The budget is checked first because worth_saving() records the path. A timeout that is
     * skipped for lack of time must leave the next one on that path looking new. */
    if (!can_afford_second_chance(objective) ||
        !worth_saving(objective, objective->timeouts, run) ||
        output_count(objective->parts.output, SHELF_HANGS) >= HANG_LIMIT)
        return;
    objective->suspects = grow(objective->suspects, &objective->suspect_capacity,
                               objective->suspect_count + 1, sizeof(struct suspect));
    objective->suspects[objective->suspect_count++] =
        (struct suspect){{xmemdup(run->input.data, run->input.size), run->input.size}, *origin};
}

static bool judge_second_chance(void *context, const struct exec_result *run) {
    struct objective *objective = context;
    const struct objective_setup *parts = &objective->parts;
    struct origin *origin = &objective->current->origin;
    if (run->outcome == EXEC_TIMEOUT) {
        clock_count_wait(parts->clock, hang_timeout_ms(objective));
        ledger_save(parts->ledger, SHELF_HANGS, run->input, origin, 0);
    } else if (run->outcome == EXEC_CRASH) {
        add_crash(objective, run, origin, NULL);
    } else if (!run->rejected && run->input.size && !parts->options->explore_crashes) {
        enum novelty novelty = coverage_add(parts->coverage, run->hits, run->hit_count);
        origin->new_edge = novelty == NOVELTY_EDGE;
        if (origin->new_edge)
            calibration_hold(parts->calibration, run, origin, 1, false);
    }
    return true;
}

void objective_settle(struct objective *objective) {
    if (!objective->suspect_count)
        return;
    struct executor *executor = objective->parts.executor;
    uint64_t start_ns = clock_now(objective->parts.clock);
    exec_set_timeout(executor, hang_timeout_ms(objective));
    for (size_t i = 0; i < objective->suspect_count; i++) {
        objective->current = &objective->suspects[i];
        exec_add(executor, objective->current->input);
        exec_run(executor, EXEC_REPORT_ALL, judge_second_chance, objective);
        free((void *)objective->current->input.data);
    }
    objective->suspect_count = 0;
    objective->counts.second_chances_ns += clock_now(objective->parts.clock) - start_ns;
    exec_set_timeout(executor, objective->timeout_ms);
}

bool objective_ended_campaign(const struct objective *objective) {
    return objective->ended_campaign;
}

const struct objective_counts *objective_counts(const struct objective *objective) {
    return &objective->counts;
}
