#include "sp_engine/exec/serial.h"

#include "sp_base/alloc.h"
#include "sp_base/monotonic.h"
#include "sp_engine/exec/classic.h"

struct serial {
    const struct exec_config *config;
    struct launch *launch;
    const struct exec_info *info;
    struct classic *classic;
    uint32_t process_first;
    struct sp_scan scan;
    struct sp_cell cells[SP_MAX_SLOTS];
    uint32_t hits[SP_HIT_LIMIT];
};

struct serial *serial_open(const struct exec_config *config, struct launch *launch,
                           struct exec_info *info) {
    struct classic *classic = classic_open(config, launch, info);
    if (!classic)
        return NULL;
    struct serial *serial = xcalloc(1, sizeof *serial);
    serial->config = config;
    serial->launch = launch;
    serial->info = info;
    serial->classic = classic;
    sp_scan_init(&serial->scan);
    return serial;
}

void serial_close(struct serial *serial) {
    if (serial)
        classic_close(serial->classic);
    free(serial);
}

void serial_restart(struct serial *serial) {
    classic_restart(serial->classic);
}

struct bytes serial_offered_tokens(const struct serial *serial) {
    return classic_offered_tokens(serial->classic);
}

static void take_maxima(struct serial *serial, struct sp_shared *shared, uint64_t *maxima,
                        struct exec_result *result) {
    for (uint32_t slot = 0; slot < SP_MAX_SLOTS; slot++) {
        struct sp_cell_best reached = {slot + 1, result->input.size, maxima[slot]};
        if (!reached.value)
            continue;
        maxima[slot] = 0;
        struct sp_cell_best *best = sp_cell_find(
            shared->work.known[SP_CELL_MAX], shared->control.known_mask[SP_CELL_MAX], reached.key);
        if (best && best->key && !sp_cell_beats(best, reached.value, reached.input_size))
            continue;
        if (best && result->outcome == EXEC_OK)
            *best = reached;
        serial->cells[result->cell_count++] =
            (struct sp_cell){.key = reached.key, .source = SP_CELL_MAX, .value = reached.value};
    }
}

/* Returns whether the hits are worth a look. */
static bool take_hits(struct serial *serial, const uint8_t *seen, uint8_t *counters, bool wanted,
                      struct exec_result *result) {
    uint32_t edge_count = counters ? serial->info->edge_count : 0;
    sp_scan_find(&serial->scan, counters, edge_count);
    wanted = wanted || sp_scan_has_news(&serial->scan, counters, seen);
    size_t count =
        wanted ? sp_scan_list_hits(&serial->scan, counters, serial->hits, SP_HIT_LIMIT) : 0;
    while (count && sp_hit_index(serial->hits[count - 1]) >= edge_count)
        count--;
    result->hit_count = count;
    sp_scan_clear(&serial->scan, counters);
    return wanted;
}

static void run_next(struct serial *serial, struct job *job, uint64_t started_ns) {
    uint32_t number = job->next;
    struct exec_result result = {
        .input = job_input(job, number), .hits = serial->hits, .cells = serial->cells};
    struct classic_run run = {0};
    if (!classic_run(serial->classic, result.input, job->flags & SP_RUN_NEW_PROCESS, &run)) {
        job->dropped = true;
        return;
    }
    job->flags &= ~SP_RUN_NEW_PROCESS;
    job->next++;
    bool asked = job->flags & SP_RUN_REPORT_ALL || job->sample == number;
    if (asked)
        result.run_ns = monotonic_ns() - started_ns;
    if (run.new_process)
        serial->process_first = number;
    job->process_first = serial->process_first;
    launch_judge(serial->launch, run.status, run.killed, &result);
    if (run.maxima)
        take_maxima(serial, job->region->shared, run.maxima, &result);
    asked |= result.outcome != EXEC_OK;
    if (take_hits(serial, job->region->seen, run.counters, asked, &result) || result.cell_count)
        job_deliver(job, number, &result);
    if (result.outcome != EXEC_OK && launch_count_death(serial->launch))
        classic_restart(serial->classic);
}

void serial_run(struct serial *serial, struct job *job) {
    uint64_t asked_ns = monotonic_ns();
    while (job->next < job->end && !job->dropped) {
        uint64_t now = monotonic_ns();
        if (now - asked_ns < ASK_EVERY_NS) {
            run_next(serial, job, now);
        } else {
            asked_ns = now;
            job->dropped = !exec_may_wait(serial->config);
        }
    }
}
