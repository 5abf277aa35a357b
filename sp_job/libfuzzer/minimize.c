/* -minimize_crash=1: shortens one file while it fails in the same place. */
#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_base/monotonic.h"
#include "sp_engine/tool/runner.h"
#include "sp_job/libfuzzer/request.h"
#include "sp_report/triage/minimise.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static bool keep_going(void *deadline_ns) {
    return !runner_interrupted() && monotonic_ns() < *(const uint64_t *)deadline_ns;
}

int libfuzzer_minimize(const struct request *request) {
    const struct sp_flags *flags = &request->line.flags;
    if (request->line.path_count != 1)
        die("-minimize_crash=1 takes one file.\n  Name the input that crashes.");
    const char *path = request->line.paths[0];
    struct sequence input = {0};
    if (!sequence_read(&input, path, false))
        die("Cannot read '%s': %s.\n  Name the input that crashes.", path, strerror(errno));
    struct command command = {
        .target = {.argv = request->harness,
                   .max_input_size = MAX(input.inputs->size, RUNNER_FILE_LIMIT),
                   .checks = true}};
    uint64_t deadline_ns = UINT64_MAX;
    options_target_environment(&command.target);
    runner_prepare(&command.target, &command, path);
    command.target.keep_going = keep_going;
    command.target.context = &deadline_ns;
    struct progress progress = progress_begin_work(flags->verbosity ? stderr : NULL, "Minimizing");
    command.target.pulse = progress_pulse(&progress);
    struct examiner *examiner = examiner_open(&command.target);
    sp_say(STDERR_FILENO, "CRASH_MIN: minimizing crash input: '%s' (%zu bytes)\n", path,
           input.inputs->size);
    enum rerun rerun = examiner_insist(
        examiner, (struct examination){input.inputs, 1, request_timeout_ms(request), false},
        &(unsigned){3}, 0);
    if (rerun == RERUN_CRASH) {
        char *report = examiner_explain(examiner);
        fputs(report, stderr);
        free(report);
        if (flags->max_total_time > 0)
            deadline_ns =
                monotonic_ns() + (uint64_t)MIN(flags->max_total_time, INT32_MAX) * NS_PER_SECOND;
        minimise(examiner, NULL, &input, flags->runs > 0 ? (size_t)flags->runs : SIZE_MAX,
                 1000 + 4 * examiner_finding(examiner)->run_ms);
        sp_say(STDERR_FILENO, "CRASH_MIN: the shortest input found has %zu bytes\n",
               input.inputs->size);
        sp_save_artifact(STDERR_FILENO, flags, "minimized-from", input.inputs->data,
                         input.inputs->size);
    } else {
        sp_say(STDERR_FILENO, "ERROR: the input %s did not crash%s\n", path,
               rerun == RERUN_HANG ? ", but hangs; afl-tmin -H shortens those" : "");
    }
    examiner_close(examiner);
    sequence_free(&input);
    return rerun != RERUN_CRASH;
}
