#include "sp_report/log.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_base/version.h"
#include "sp_report/figures.h"
#include "sp_report/outlook.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define FEEDBACKS_IN_LINE 3

/* Paths and variable names must not start a line of their own or drive the terminal. */
__attribute__((format(printf, 1, 2))) static void put(const char *format, ...) {
    char text[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    make_loggable(text);
    for (const char *at = text; *at; at++)
        putchar(*at == '\n' ? '?' : *at);
}

static void end_line(void) {
    putchar('\n');
    fflush(stdout);
}

/* A caller that speaks in its own words does so on stderr, as libFuzzer does. */
FILE *log_progress_stream(const struct options *options) {
    return options->quiet ? NULL : options->silent ? stderr : stdout;
}

void log_start(const struct options *options) {
    put("afl-sp " AFL_SP_VERSION ": fuzzing %s", options->output.banner);
    if (options->jobs > 1)
        put(" with %u instances", options->jobs);
    end_line();
}

void log_ready(const struct status *status) {
    put("[+] %u in the queue, %u of %u edges, timeout %u ms, %s.", status->queue_size,
        status->edges_found, status->target.edge_count, status->timeout_ms,
        status->target.persistent ? "persistent"
        : status->target.rewinds  ? "one process, which rewinds"
                                  : "one process for each input");
    end_line();
    const struct exec_info *target = &status->target;
    if (target->annotation_count) {
        put("[+] IJON annotations that steer the fuzzing: %u.", target->annotation_count);
        end_line();
    }
    if (target->other_abi)
        note("Another version of afl-sp-cc built this target: rebuild it, for state inference, "
             "compare solving and the checks of --ci.");
    else if (!target->native)
        note("State is inferred only in a target that afl-sp-cc built and that has its fork "
             "server.");
    put("[+] All set and ready to roll!"); /* OSS-Fuzz looks for these words. */
    end_line();
}

void log_progress(const struct status *status, double speed, bool detailed) {
    put("[*] %s: %s runs (%s/s), %u edges, queue %u, crashes %u, hangs %u",
        figure_time(status->totals.run_ms).text,
        figure_count((double)status->totals.executions).text, figure_count(speed).text,
        status->edges_found, status->queue_size, status->saved_crashes, status->saved_hangs);
    if (detailed)
        put(", stage %s, entry %u", status->stage ? status->stage : "none", status->current_entry);
    if (status->inferring)
        put("; epoch %u", status->epoch);
    size_t shown =
        detailed ? status->feedback_count : MIN(status->feedback_count, FEEDBACKS_IN_LINE);
    for (size_t i = 0; i < shown; i++)
        put("%s %s %.0f%%", i ? "," : ":", status->feedbacks[i].name,
            100 * status->feedbacks[i].share);
    end_line();
}

void log_outlook(const struct options *options, const struct status *status) {
    char *line = outlook_line(options, status, SIZE_MAX);
    put("[*] %s", line);
    end_line();
    free(line);
}

void log_fault(const struct fault_event *fault) {
    put("[+] %s", fault->is_hang    ? "Hang"
                  : fault->replayed ? "Earlier crash, still there"
                                    : "Crash");
    if (fault->signal)
        put(" (%s)", strsignal(fault->signal));
    if (fault->feedback)
        put(", reached through %s", fault->feedback);
    put(": %s", fault->path);
    end_line();
}

void log_stop(const char *reason, const char *dir) {
    put("[+] Stopped: %s. The results are in %s", reason, dir);
    end_line();
}
