#include "sp_engine/output/ledger.h"

#include "sp_base/alloc.h"
#include "sp_engine/output/paths.h"

struct ledger {
    struct output *output;
    const struct executor *executor;
    const struct clock *clock;
    struct totals totals;
    struct path_log paths; /* run_ms and executions are those of earlier runs. */
    uint64_t last_find_ns, finds_at_cycle_start;
};

struct ledger *ledger_new(struct output *output, const struct executor *executor,
                          const struct clock *clock) {
    struct ledger *ledger = xcalloc(1, sizeof *ledger);
    *ledger = (struct ledger){output, executor, clock, .last_find_ns = clock->start_ns};
    output_resumed(output, &ledger->totals);
    ledger->finds_at_cycle_start = ledger->totals.found;
    ledger->paths.dir = output_dir(output);
    return ledger;
}

void ledger_free(struct ledger *ledger) {
    if (ledger)
        path_log_free(&ledger->paths);
    free(ledger);
}

struct totals ledger_totals(const struct ledger *ledger) {
    struct totals totals = ledger->totals;
    totals.run_ms += (monotonic_ns() - ledger->clock->start_ns) / NS_PER_MS;
    totals.executions += exec_info(ledger->executor)->executions;
    return totals;
}

uint32_t ledger_save(struct ledger *ledger, enum shelf shelf, struct bytes input,
                     const struct origin *origin, int signal) {
    struct totals *totals = &ledger->totals;
    struct origin dated = *origin;
    dated.time_ms = totals->run_ms + clock_now(ledger->clock) / NS_PER_MS;
    dated.executions = totals->executions + exec_info(ledger->executor)->executions;
    uint64_t now = (uint64_t)time(NULL);
    if (shelf == SHELF_CRASHES) {
        totals->last_crash = now;
        totals->executions_at_crash = dated.executions;
    } else if (shelf == SHELF_HANGS) {
        totals->last_hang = now;
    } else if (!origin->seed_name) {
        *(origin->peer ? &totals->imported : &totals->found) += 1;
        totals->last_find = now;
        if (!origin->state_only)
            ledger->last_find_ns = monotonic_ns();
        if (origin->state_only)
            totals->last_state_ms = ledger_totals(ledger).run_ms;
        else if (!origin->new_edge)
            totals->last_count_ms = ledger_totals(ledger).run_ms;
    }
    return output_save(ledger->output, shelf, input, &dated, signal);
}

void ledger_note_duration(struct ledger *ledger, uint64_t run_ns) {
    ledger->totals.slowest_ms = MAX(ledger->totals.slowest_ms, run_ns / NS_PER_MS);
}

void ledger_note_path(struct ledger *ledger, uint32_t id, const uint32_t *hits, size_t hit_count) {
    if (exec_source_size(ledger->executor))
        path_log_add(&ledger->paths, id, hits, hit_count);
}

void ledger_save_paths(struct ledger *ledger) {
    path_log_save(&ledger->paths);
}

void ledger_note_cycle(struct ledger *ledger) {
    struct totals *totals = &ledger->totals;
    totals->cycles++;
    bool barren = totals->found == ledger->finds_at_cycle_start;
    totals->cycles_without_finds = barren ? totals->cycles_without_finds + 1 : 0;
    ledger->finds_at_cycle_start = totals->found;
}

uint64_t ledger_idle_ms(const struct ledger *ledger) {
    return (monotonic_ns() - ledger->last_find_ns) / NS_PER_MS;
}
