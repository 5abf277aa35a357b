#include "sp_engine/exec/native.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_base/monotonic.h"
#include "sp_engine/exec/net_advice.h"
#include "sp_engine/exec/record.h"

#include <string.h>

/* A stray write to the target's copy of the seen counters could hide news. */
#define MEND_EVERY_COMMANDS 256

/* The timeout is soon cut to suit single inputs, but each new persistent process
 * must still have time to set itself up. */
#define LEAST_SET_UP_MS 1000

/* A crash may come only now and then, and must not be lost for having been met in a rewound run. */
#define FRESH_CHANCES 64

#define NO_INPUT UINT32_MAX

struct native {
    struct link link;
    struct exec_info *info;
    struct rewinding rewinding;
    bool ready;
    bool delivers; /* We write each input to its file, since the runtime cannot. */
    bool littered;
    bool told_of_damage, told_of_overflow;
    uint32_t commands, set_up_ms;
    uint8_t *records; /* Our copy of the last answer. */
    size_t record_room;
};

/* How one job is getting on. */
struct caution {
    bool one_by_one;  /* To find the input that overwrites shared memory. */
    uint32_t suspect; /* The input at which the fork server last failed. */
    /* The input that crashed when rewound, and how many fresh processes may still try it. */
    uint32_t accused, chances;
    bool should_crash;
};

static void update_info(struct native *native) {
    const struct region *region = native->link.region;
    native->info->edge_count = region_edge_count(region);
    native->info->unit_count = region_unit_count(region);
    native->info->annotation_count = region->shared->registry.annotation_count;
    /* No signature tells of a loop that is in a library, or behind a script. */
    native->info->persistent |= (region->shared->work.progress.abilities & SP_HAS_LOOP) != 0;
    native->info->judges_exits = native->info->persistent && region->shared->control.judge_exits;
    native->info->checked = region->shared->control.must_return;
    if (region->shared->registry.overflowed && !native->told_of_overflow) {
        native->told_of_overflow = true;
        note("The target has more than %u files, %u probes or %u MB of tables; the variables "
             "beyond that are not used.",
             SP_UNIT_LIMIT, SP_SITE_LIMIT, SP_TABLE_BYTES >> 20);
    }
}

/* Only a program that never reached our runtime may fail without a word. */
static bool start(struct native *native) {
    const struct region *region = native->link.region;
    enum link_outcome outcome = link_start(&native->link);
    bool ours = launch_program(native->link.launch)->native || region_unit_count(region);
    net_advice_update(&native->info->net, &region->shared->work.net);
    if (outcome != LINK_ANSWERED && outcome != LINK_ABANDONED && ours) {
        net_advice_explain_failure(native->link.config, &native->info->net,
                                   outcome == LINK_STALLED);
        launch_fail_start(native->link.launch);
    }
    native->ready = outcome == LINK_ANSWERED;
    uint32_t abilities = region->shared->work.progress.abilities;
    if (native->ready) {
        native->info->shared_input = abilities & SP_HAS_SHARED_INPUT;
        native->info->custom_mutator = abilities & SP_HAS_MUTATOR;
        update_info(native);
    }
    return native->ready;
}

struct native *native_open(struct link link, struct exec_info *info) {
    struct native *native = xcalloc(1, sizeof *native);
    native->link = link;
    native->info = info;
    native->rewinding = rewinding_start(link.config->rewind, info);
    uint64_t began_ns = monotonic_ns();
    bool started = start(native);
    uint64_t start_ms = (monotonic_ns() - began_ns) / NS_PER_MS;
    const struct sp_work *work = &link.region->shared->work;
    if (started && launch_learn(link.launch, work->progress.abilities, work->own_options))
        started = start(native);
    /* After an early fork, each new process does what the start did. */
    native->set_up_ms = MAX(link.config->timeout_ms, LEAST_SET_UP_MS) +
                        (launch_program(link.launch)->starts_threads ? 3 * start_ms : 0);
    if (started)
        return native;
    native_close(native);
    return NULL;
}

void native_close(struct native *native) {
    if (!native)
        return;
    free(native->records);
    free(native);
}

struct rewinding *native_rewinding(struct native *native) {
    return &native->rewinding;
}

void native_restart(struct native *native) {
    start(native);
}

static void deliver_verdict(struct native *native, struct job *job, int status, bool killed) {
    struct exec_result result = {0};
    launch_judge(native->link.launch, status, killed, &result);
    result.rejected = result.outcome == EXEC_OK;
    job->process_first = job->next;
    job->warmed_up = false;
    job_deliver(job, job->next++, &result);
}

/* Returns true if the input must run again, in a fresh process, in place of this result. */
static bool calls_for_fresh_run(struct native *native, struct caution *caution,
                                const struct sp_record *head, const struct exec_result *result) {
    if (caution->accused != head->input) {
        if (result->outcome != EXEC_CRASH || !result->rewound)
            return false;
        caution->accused = head->input;
        caution->should_crash = head->footing != SP_UNSOUND;
        caution->chances = caution->should_crash ? FRESH_CHANCES : 1;
        /* The signal with which a run aborts is no news to the user. */
        native->link.region->shared->work.rewinding.obstacle = SP_NO_OBSTACLE;
        return true;
    }
    if (result->outcome != EXEC_OK)
        return false;
    if (--caution->chances) {
        region_take_back(native->link.region, result);
        return true;
    }
    if (caution->should_crash)
        rewinding_count_false_crash(&native->rewinding);
    return false;
}

/* Delivers the records and moves the job on. Returns false at the first that
 * cannot be true, leaving the job after the last that could. */
static bool deliver_records(struct native *native, struct job *job, struct caution *caution,
                            union sp_cursor cursor) {
    const struct region *region = native->link.region;
    size_t size = cursor.record_bytes;
    if (size) {
        native->records = grow(native->records, &native->record_room, size, 1);
        memcpy(native->records, region->shared->work.records, size);
    }
    struct record_bounds bounds = {native->info->edge_count, region_site_count(region),
                                   job->mutant_limit};
    for (size_t at = 0, used; at < size; at += used) {
        struct sp_record head;
        struct exec_result result;
        used = record_read(native->records + at, size - at, &bounds, &head, &result);
        if (!used || head.input < job->next || head.input >= cursor.next_input)
            return false;
        if (head.ending != SP_RETURNED)
            launch_judge(native->link.launch, head.status, head.ending == SP_KILLED, &result);
        if (head.ending == SP_DIED && native->info->checked && !head.at_exit)
            result.outcome = EXEC_CRASH;
        if (result.outcome != EXEC_OK && launch_count_death(native->link.launch))
            native->littered = true;
        job->next = head.input;
        if (calls_for_fresh_run(native, caution, &head, &result))
            return at + used == size;
        job->next++;
        job_deliver(job, head.input, &result);
    }
    job->next = cursor.next_input;
    return true;
}

/* Returns false if the target has overwritten its answer. */
static bool take_answer(struct native *native, struct job *job, struct caution *caution,
                        uint32_t end, bool complete) {
    const struct sp_work *work = &native->link.region->shared->work;
    struct sp_progress progress = work->progress;
    union sp_cursor cursor = progress.cursor;
    if (progress.magic != SP_WORK_MAGIC || cursor.next_input < job->next ||
        cursor.next_input > end || cursor.record_bytes > sizeof work->records)
        return false;
    update_info(native);
    native->info->peak_rss = MAX(native->info->peak_rss, progress.peak_rss);
    job->process_first = progress.process_first;
    job->warmed_up = progress.warmed_up;
    bool stuck = complete && cursor.next_input == job->next && !progress.fork_error;
    if (progress.needs_delivery && !native->delivers) {
        native->delivers = true;
        stuck = false;
    }
    return !stuck && deliver_records(native, job, caution, cursor);
}

/* The results so far are gone with the memory, so the inputs are run again, singly.
 * Of the one that does the damage only the end is known. */
static void recover_from_damage(struct native *native, struct job *job, struct caution *caution,
                                enum link_outcome outcome, bool was_alone) {
    struct region *region = native->link.region;
    int status = region->shared->work.progress.last_status;
    bool killed = region->shared->work.progress.last_ending == SP_KILLED;
    if (outcome != LINK_ANSWERED) {
        status = launch_status(native->link.launch);
        killed = outcome == LINK_STALLED;
    }
    launch_stop(native->link.launch);
    native->ready = false;
    region_wipe(region, native->info->edge_count);
    caution->one_by_one = true;
    if (was_alone && outcome != LINK_ABANDONED)
        deliver_verdict(native, job, status, killed);
    if (!native->told_of_damage)
        note("The target wrote over memory that it shares with the fuzzer, and was restarted. "
             "A build with AFL_USE_ASAN=1 may show where.");
    native->told_of_damage = true;
}

/* Once may be somebody else's doing; twice at one input is that input's. */
static void recover_from_loss(struct native *native, struct job *job, struct caution *caution,
                              enum link_outcome outcome) {
    if (caution->suspect == job->next)
        deliver_verdict(native, job, launch_status(native->link.launch), outcome == LINK_STALLED);
    else
        caution->suspect = job->next;
}

/* What the target has left running may be what it lacks room for. */
static void recover_from_failed_fork(struct native *native, const struct job *job,
                                     struct caution *caution, int error) {
    if (caution->suspect == job->next)
        die("The target cannot fork: %s.\n"
            "  The machine is short of memory or of processes; see 'ulimit -u' and -m.",
            strerror(error));
    caution->suspect = job->next;
    native->ready = false;
}

static struct sp_command next_command(const struct native *native, const struct job *job,
                                      const struct caution *caution) {
    bool is_retrial = caution->accused == job->next;
    uint32_t end = caution->one_by_one || native->delivers || is_retrial ? job->next + 1 : job->end;
    uint32_t flags = job->flags & ~(SP_RUN_REWIND | (end < job->end ? SP_RUN_THEN_EXIT : 0));
    if (native->delivers)
        flags |= SP_RUN_DELIVERED;
    else if (job->flags & SP_RUN_REWIND && !is_retrial && !caution->one_by_one &&
             !native->info->persistent && !native->info->shared_input)
        flags |= rewinding_flags(&native->rewinding);
    return (struct sp_command){.flags = flags,
                               .first = job->next,
                               .end = end,
                               .sample = is_retrial ? job->next : job->sample,
                               .mutant_limit = job->mutant_limit,
                               .mutation_seed = job->mutation_seed - job->first};
}

static void run_command(struct native *native, struct job *job, struct caution *caution) {
    struct region *region = native->link.region;
    if (++native->commands % MEND_EVERY_COMMANDS == 0)
        region_mend_seen(region, native->info->edge_count);
    region_grow_cells(region);
    struct sp_command command = next_command(native, job, caution);
    if (native->delivers)
        launch_write_input(native->link.launch, job_input(job, job->next));
    if (job->flags & SP_RUN_NEW_SNAPSHOT)
        rewinding_excuse_birth(&native->rewinding);
    job->flags &= ~(SP_RUN_NEW_PROCESS | SP_RUN_NEW_SNAPSHOT);
    /* The timeout suits rewound runs. A fresh one may start more slowly than any was seen to, and a
     * crash must not be lost to that. */
    bool is_patient = native->info->persistent || job->is_patient || caution->accused == job->next;
    uint32_t set_up_ms = (is_patient ? native->set_up_ms : 0) + 2 * native->info->start_up_ms;
    enum link_outcome outcome = link_command(&native->link, command, set_up_ms);
    native->ready = outcome == LINK_ANSWERED;
    int fork_error = region->shared->work.progress.fork_error;
    if (!take_answer(native, job, caution, command.end, native->ready))
        recover_from_damage(native, job, caution, outcome,
                            job->next == command.first && command.end == job->next + 1);
    else if (!native->ready && outcome != LINK_ABANDONED && job->next < job->end)
        recover_from_loss(native, job, caution, outcome);
    else if (native->ready && fork_error)
        recover_from_failed_fork(native, job, caution, fork_error);
    rewinding_account(&native->rewinding, &region->shared->work.rewinding,
                      job->next - command.first);
    job->dropped |= outcome == LINK_ABANDONED;
    native->ready &= !native->littered;
    native->littered = false;
}

void native_run(struct native *native, struct job *job) {
    struct caution caution = {.suspect = NO_INPUT, .accused = NO_INPUT};
    while (job->next < job->end && !job->dropped) {
        if (!native->ready && !start(native))
            job->dropped = true;
        else
            run_command(native, job, &caution);
        /* A batch full of quick crashes never leaves us waiting long enough to ask. */
        if (job->next < job->end && !job->dropped)
            job->dropped = !exec_may_wait(native->link.config);
    }
}
