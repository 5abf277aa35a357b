#include "sp_engine/exec/link.h"

#include "sp_abi/futex.h"
#include "sp_abi/signatures.h"
#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_base/monotonic.h"

#include <stdio.h>
#include <string.h>

#define SHARED_FD 197

/* The target reads no clock. We look at its beat a few times per timeout, so a
 * run is killed after between 1 and 1.25 timeouts. */
#define LOOKS_PER_TIMEOUT 8
#define SHORTEST_NAP_NS (2 * NS_PER_MS)
#define LONGEST_NAP_NS (50 * NS_PER_MS)

#define DOOM_AGAIN_NS (100 * NS_PER_MS)
#define DOOM_ATTEMPTS 20

static bool is_answered(const struct sp_shared *shared, uint32_t *answered) {
    *answered = sp_futex_read(&shared->work.progress.answered);
    return *answered == shared->control.command.serial;
}

/* Sleeps until the answer comes, or for a while. */
static bool nap(const struct sp_shared *shared, uint64_t nap_ns) {
    uint32_t answered;
    if (is_answered(shared, &answered))
        return true;
    sp_futex_wait(&shared->work.progress.answered, answered, &(struct timespec){0, (long)nap_ns});
    return is_answered(shared, &answered);
}

static enum link_outcome give_up(const struct link *link, enum link_outcome outcome) {
    launch_stop(link->launch);
    return outcome;
}

/* LINK_ANSWERED if there is no reason to stop waiting. */
static enum link_outcome look_around(const struct link *link) {
    enum launch_event event = launch_wait(link->launch, -1, 0);
    if (event == LAUNCH_TIMED_OUT)
        return LINK_ANSWERED;
    return give_up(link, event == LAUNCH_ENDED ? LINK_LOST : LINK_ABANDONED);
}

static void post(struct sp_shared *shared, struct sp_command command) {
    struct sp_progress *progress = &shared->work.progress;
    command.serial = shared->control.command.serial;
    shared->control.command = command;
    progress->cursor = (union sp_cursor){.next_input = command.first};
    progress->answered = command.serial;
    progress->fork_error = 0;
    progress->needs_delivery = false;
    sp_futex_post(&shared->control.command.serial, command.serial + 1);
}

static void write_settings(const struct link *link) {
    struct sp_control *control = &link->region->shared->control;
    const struct program *program = launch_program(link->launch);
    const char *path = launch_input(link->launch)->path;
    struct stat stream = {0};
    fstat(launch_input(link->launch)->fd, &stream);
    control->stdin_inode = stream.st_ino;
    if (path && strlen(path) >= sizeof control->input_path)
        die("The input file's path is too long: '%s'.\n  Choose a shorter one.", path);
    strcpy(control->input_path, path ? path : "");
    control->never_unlink = link->config->keep_input_file;
    control->must_return = link->config->checks && program->harness;
    control->judge_exits =
        link->config->checks || launch_leak_checks(link->launch) == LEAK_CHECKS_ON;
    control->net = link->config->net;
    control->real_chance = link->config->real_chance;
    control->real_files = link->config->real_files;
    control->sets_locale = program->sets_locale;
    control->fork_early = program->starts_threads;
    control->memory_limit = link->config->memory_limit;
    control->max_input_size = link->config->max_input_size;
    control->kill_signal = link->config->kill_signal;
    for (size_t code = 0; code < sizeof control->is_crash_code; code++)
        control->is_crash_code[code] = launch_is_crash_code(link->launch, (int)code);
}

enum link_outcome link_start(const struct link *link) {
    int number = (int)MIN(SHARED_FD, sysconf(_SC_OPEN_MAX) - 1);
    struct spawn_extras extras = {.descriptors = {{link->region->fd, number}},
                                  .descriptor_count = 1,
                                  .shared_bytes =
                                      link->region->size + link->config->max_input_size};
    snprintf(extras.variables[0], sizeof extras.variables[0],
             SP_NATIVE_VARIABLE "=%d:/proc/%d/fd/%d", number, getpid(), link->region->fd);
    launch_stop(link->launch);
    write_settings(link);
    link->region->shared->work.progress.has_server = false;
    link->region->shared->work.net = (struct sp_net_report){0};
    post(link->region->shared, (struct sp_command){0});
    launch_start(link->launch, &extras);
    uint64_t deadline = monotonic_ns() + link->config->start_timeout_ms * NS_PER_MS;
    while (!nap(link->region->shared, 5 * SHORTEST_NAP_NS)) {
        enum link_outcome trouble = look_around(link);
        if (trouble != LINK_ANSWERED)
            return trouble;
        if (monotonic_ns() > deadline)
            return LINK_STALLED;
    }
    return LINK_ANSWERED;
}

/* A target that keeps overwriting its beat must not seem to make progress. */
static uint32_t read_beat(const struct sp_progress *progress) {
    return progress->magic == SP_WORK_MAGIC ? sp_futex_read(&progress->beat) : 0;
}

enum link_outcome link_command(const struct link *link, struct sp_command command,
                               uint32_t set_up_ms) {
    struct sp_shared *shared = link->region->shared;
    uint64_t timeout_ns = link->config->timeout_ms * NS_PER_MS;
    uint64_t nap_ns = MIN(MAX(timeout_ns / LOOKS_PER_TIMEOUT, SHORTEST_NAP_NS), LONGEST_NAP_NS);
    post(shared, command);
    uint32_t beat = 0, attempts = 0;
    uint64_t deadline = 0;
    while (!nap(shared, nap_ns)) {
        enum link_outcome trouble = look_around(link);
        if (trouble != LINK_ANSWERED)
            return trouble;
        uint32_t last_beat = beat;
        beat = read_beat(&shared->work.progress);
        uint64_t now = monotonic_ns();
        if (!deadline || beat != last_beat) {
            bool in_loop = !shared->work.run.before_loop && !shared->work.run.after_loop;
            deadline = now + timeout_ns + (in_loop ? 0 : set_up_ms * NS_PER_MS);
            attempts = 0;
        } else if (now >= deadline) {
            if (attempts++ == DOOM_ATTEMPTS)
                return give_up(link, LINK_STALLED);
            shared->control.doomed_beat = beat;
            /* In case that all that is wrong is that somebody stopped the server. */
            launch_signal(link->launch, SIGCONT);
            launch_signal(link->launch, SP_DOOM_SIGNAL);
            deadline = now + DOOM_AGAIN_NS;
        }
    }
    return LINK_ANSWERED;
}
