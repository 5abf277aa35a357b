#include "sp_engine/evaluate/objective.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_engine/evaluate/blame.h"
#include "sp_engine/evaluate/faults.h"
#include "sp_engine/evaluate/stopping.h"

#define CRASH_LIMIT 10000
#define HANG_LIMIT 500
#define DEFAULT_TIMEOUT_MS 1000
/* A slow entry's mutants may take so many times as long as it does. */
#define SLOW_ALLOWANCE 3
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
    struct blame *blame;             /* A failure at exit that is still to be traced. */
    uint32_t timeout_ms, allowed_ms; /* For ordinary runs; for those under way. */
    struct objective_counts counts;
    uint64_t doubted_repeats, blames, blame_ns;
    enum fault_answer answer; /* The observer's latest. */
    bool ended_campaign, told_of_slow_find;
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
    uint32_t given_ms = setup->options->target.timeout_ms;
    objective->timeout_ms = given_ms ? given_ms : DEFAULT_TIMEOUT_MS;
    objective_expect(objective, 0);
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
    blame_free(objective->blame);
    free(objective);
}

static bool timeout_is_fixed(const struct objective *objective) {
    const struct options *options = objective->parts.options;
    return options->target.timeout_ms && !options->timeout_is_ceiling;
}

static uint32_t hang_timeout_ms(const struct objective *objective) {
    return MAX(objective->timeout_ms, options_hang_timeout_ms(objective->parts.options));
}

void objective_fit_timeout(struct objective *objective, uint32_t timeout_ms) {
    /* Under -s with -E the long timeout stays: with a short one, load would change results. */
    if (!timeout_is_fixed(objective) && !objective->parts.clock->counting)
        objective->timeout_ms = MIN(objective->timeout_ms, timeout_ms);
    objective_expect(objective, 0);
}

uint32_t objective_timeout(const struct objective *objective) {
    return objective->timeout_ms;
}

void objective_expect(struct objective *objective, uint64_t cost_ns) {
    uint32_t given_ms = objective->parts.options->target.timeout_ms;
    uint64_t wanted_ms = MAX(cost_ns / (NS_PER_MS / SLOW_ALLOWANCE), objective->timeout_ms);
    objective->allowed_ms = MIN(wanted_ms, given_ms ? given_ms : hang_timeout_ms(objective));
    exec_set_timeout(objective->parts.executor, objective->allowed_ms);
}

/* Fills in what the run and the campaign tell. */
static void announce(struct objective *objective, const struct exec_result *run, uint32_t id,
                     struct fault_event event) {
    const struct objective_setup *parts = &objective->parts;
    event.is_hang = run->outcome == EXEC_TIMEOUT;
    char *path =
        xstrdup(output_path(parts->output, event.is_hang ? SHELF_HANGS : SHELF_CRASHES, id));
    event.path = path;
    event.signal = run->signal;
    event.end_ns = stopping_foresee(&parts->options->stop, parts->clock, parts->ledger);
    if (!event.history)
        event.history = inspection_history(parts->inspection, run, &event.history_count);
    if (!event.history && !event.is_hang)
        event.history_count = exec_history(parts->executor, &event.history);
    objective->answer = parts->observer->fault(parts->observer->context, &event);
    objective->ended_campaign |= objective->answer == FAULT_STOP;
    free(path);
}

/* Without coverage there is no telling faults apart, so each is kept. */
static bool worth_saving(struct objective *objective, struct faults *earlier,
                         const struct exec_result *run) {
    return faults_add(earlier, run) || objective->parts.options->target.uninstrumented;
}

/* The first, second, fourth and so on, so that doubt costs little however long it lasts. */
static bool wants_repeat(struct objective *objective) {
    if (objective->answer != FAULT_SHOW_REPEATS)
        return false;
    uint64_t repeats = ++objective->doubted_repeats;
    return (repeats & (repeats - 1)) == 0;
}

static void add_crash(struct objective *objective, const struct exec_result *run,
                      const struct origin *origin, struct fault_event event) {
    const struct objective_setup *parts = &objective->parts;
    objective->counts.crashes++;
    bool is_new = worth_saving(objective, objective->crashes, run);
    if (!is_new && !wants_repeat(objective))
        return;
    objective->counts.new_crashes += is_new;
    uint32_t count = output_count(parts->output, SHELF_CRASHES);
    /* A full folder must not let a job pass. */
    if (count >= CRASH_LIMIT && !parts->options->ci)
        return;
    announce(objective, run,
             ledger_save(parts->ledger, SHELF_CRASHES, run->input, origin, run->signal), event);
    objective->ended_campaign |= parts->options->stop.on_crash;
}

void objective_add_known(struct objective *objective, const struct exec_result *run, uint32_t id) {
    faults_add(objective->crashes, run);
    announce(objective, run, id, (struct fault_event){.replayed = true});
}

static void add_hang(struct objective *objective, const struct exec_result *run,
                     const struct origin *origin) {
    announce(objective, run,
             ledger_save(objective->parts.ledger, SHELF_HANGS, run->input, origin, 0),
             (struct fault_event){0});
}

static uint64_t spare_ns(const struct objective *objective) {
    return clock_now(objective->parts.clock) / 100 * SECOND_CHANCE_PERCENT;
}

static bool fails_on_hang(const struct objective *objective) {
    return objective->parts.options->fail_on & 1U << CLASS_HANG;
}

/* The more hangs there are, the less one more is worth. */
static bool can_afford_second_chance(const struct objective *objective) {
    uint64_t each_ns = hang_timeout_ms(objective) * NS_PER_MS;
    uint32_t hangs =
        fails_on_hang(objective) ? 0 : output_count(objective->parts.output, SHELF_HANGS);
    return objective->counts.second_chances_ns - objective->blame_ns +
               objective->suspect_count * each_ns <
           FREE_SECOND_CHANCES * each_ns +
               spare_ns(objective) * FREE_SECOND_CHANCES / MAX(hangs, FREE_SECOND_CHANCES);
}

static void add_timeout(struct objective *objective, const struct exec_result *run,
                        const struct origin *origin) {
    objective->counts.timeouts++;
    clock_count_wait(objective->parts.clock, objective->allowed_ms);
    /* The budget is checked first because worth_saving() records the path. A timeout that is
     * skipped for lack of time must leave the next one on that path looking new. */
    if (!can_afford_second_chance(objective))
        return;
    /* An endless loop may take the same path as a run that was only slow. */
    if (!fails_on_hang(objective) &&
        (!worth_saving(objective, objective->timeouts, run) ||
         output_count(objective->parts.output, SHELF_HANGS) >= HANG_LIMIT))
        return;
    if (origin->seed_name && objective->allowed_ms == hang_timeout_ms(objective)) {
        add_hang(objective, run, origin);
        return;
    }
    objective->suspects = grow(objective->suspects, &objective->suspect_capacity,
                               objective->suspect_count + 1, sizeof(struct suspect));
    objective->suspects[objective->suspect_count++] =
        (struct suspect){{xmemdup(run->input.data, run->input.size), run->input.size}, *origin};
}

/* A leak that fails no job comes back at every exit. */
static void add_failure_at_exit(struct objective *objective, const struct exec_result *run) {
    if (objective->blame ||
        (objective->blames >= FREE_SECOND_CHANCES && objective->blame_ns > spare_ns(objective)))
        return;
    objective->blame = blame_new(objective->parts.executor, run);
}

void objective_add(struct objective *objective, const struct exec_result *run,
                   const struct origin *origin, const char *feedback) {
    if (run->outcome == EXEC_CRASH && run->at_exit)
        add_failure_at_exit(objective, run);
    else if (run->outcome == EXEC_CRASH)
        add_crash(objective, run, origin, (struct fault_event){.feedback = feedback});
    else if (!run->at_exit) /* A process that is slow to leave says nothing of its inputs. */
        add_timeout(objective, run, origin);
}

static void keep_slow_find(struct objective *objective, const struct exec_result *run,
                           const struct origin *origin) {
    calibration_hold(objective->parts.calibration, run, origin, 1, false);
    uint32_t given_ms = objective->parts.options->target.timeout_ms;
    if (!given_ms || run->run_ns / NS_PER_MS < given_ms || objective->told_of_slow_find)
        return;
    note("Some code is reached only after %u ms, so -t %u keeps it from being fuzzed. Raise -t, or "
         "leave it out.",
         (unsigned)(run->run_ns / NS_PER_MS), given_ms);
    objective->told_of_slow_find = true;
}

static bool judge_second_chance(void *context, const struct exec_result *run) {
    struct objective *objective = context;
    const struct objective_setup *parts = &objective->parts;
    struct origin *origin = &objective->current->origin;
    struct exec_result inspected = *run;
    if (parts->inspection && run->outcome == EXEC_OK) {
        inspection_check(parts->inspection, &inspected);
        run = &inspected;
    }
    if (run->outcome == EXEC_TIMEOUT && !run->at_exit) {
        clock_count_wait(parts->clock, hang_timeout_ms(objective));
        add_hang(objective, run, origin);
    } else if (run->outcome != EXEC_OK) {
        objective_add(objective, run, origin, NULL);
    } else if (!run->rejected && run->input.size && !parts->options->explore_crashes) {
        enum novelty novelty = coverage_add(parts->coverage, run->hits, run->hit_count);
        origin->new_edge = novelty == NOVELTY_EDGE;
        if (origin->new_edge)
            keep_slow_find(objective, run, origin);
    }
    return true;
}

static void give_second_chances(struct objective *objective) {
    struct executor *executor = objective->parts.executor;
    for (size_t i = 0; i < objective->suspect_count; i++) {
        objective->current = &objective->suspects[i];
        if (!objective->ended_campaign && exec_add(executor, objective->current->input))
            exec_run(executor, EXEC_REPORT_ALL | EXEC_FORKED, judge_second_chance, objective);
        free((void *)objective->current->input.data);
    }
    objective->suspect_count = 0;
    objective->current = NULL;
}

static void place_blame(struct objective *objective) {
    uint64_t start_ns = clock_now(objective->parts.clock);
    struct culprit culprit = blame_place(objective->blame, objective->parts.clock);
    objective->blames++;
    objective->blame_ns += clock_now(objective->parts.clock) - start_ns;
    add_crash(
        objective, &culprit.run, &(struct origin){.parent = NO_PARENT, .operation = "exit"},
        (struct fault_event){.history = culprit.history, .history_count = culprit.history_count});
    blame_free(objective->blame);
    objective->blame = NULL;
}

void objective_settle(struct objective *objective) {
    if (!objective->suspect_count && !objective->blame)
        return;
    uint64_t start_ns = clock_now(objective->parts.clock);
    exec_set_timeout(objective->parts.executor, hang_timeout_ms(objective));
    give_second_chances(objective);
    if (objective->blame)
        place_blame(objective);
    objective->counts.second_chances_ns += clock_now(objective->parts.clock) - start_ns;
    exec_set_timeout(objective->parts.executor, objective->allowed_ms);
}

bool objective_has_met(const struct objective *objective, uint32_t edge) {
    return faults_have_met(objective->crashes, edge) || faults_have_met(objective->timeouts, edge);
}

bool objective_ended_campaign(const struct objective *objective) {
    return objective->ended_campaign;
}

bool objective_must_finish(const struct objective *objective) {
    return objective && objective->current && fails_on_hang(objective);
}

const struct objective_counts *objective_counts(const struct objective *objective) {
    return &objective->counts;
}
