#include "sp_job/libfuzzer/failure.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_engine/exec/program.h"
#include "sp_engine/host/process.h"
#include "sp_engine/output/disk.h"
#include "sp_report/triage/group.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define REPLAY_NAME "failing-input"
#define SANITIZER_STATUS 1

static const char *const artifact_kinds[FINDING_CLASSES] = {
    [CLASS_CRASH] = "crash", [CLASS_LEAK] = "leak",    [CLASS_EXIT] = "crash",
    [CLASS_OOM] = "oom",     [CLASS_HANG] = "timeout",
};

/* Scripts read a sanitizer's report in its own form, and its exit code may be the user's choice, so
 * the harness is run once more with the user's options. Returns its status, or 0. */
static int replay(const struct request *request, const struct summary *summary,
                  struct bytes input) {
    disk_replace(summary->dir, REPLAY_NAME, input);
    pid_t child = process_fork_tied(SIGKILL);
    if (child == 0) {
        const char *users = getenv("UBSAN_OPTIONS");
        setenv("UBSAN_OPTIONS",
               xformat("print_stacktrace=1:%s:halt_on_error=1", users ? users : ""), true);
        setenv(SP_REPLAY_VARIABLE, xformat("%s/" REPLAY_NAME, summary->dir), true);
        execv(request->harness[0], request->harness);
        _exit(0);
    }
    int status = process_wait_passing_stop(child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : SANITIZER_STATUS;
}

/* From what triage saw, which has a stack with names even without a sanitizer. */
static int tell(const struct sp_flags *flags, const struct summary *summary, const json_t *group) {
    enum finding_class class = group_class(group);
    char *report = group_report(summary, group);
    bool by_sanitizer = strstr(report, "Sanitizer: ");
    const char *words = class == CLASS_HANG   ? "timeout"
                        : class == CLASS_OOM  ? "out-of-memory"
                        : class == CLASS_EXIT ? "fuzz target exited"
                        : text_is(group, "kind", "overwrites-const-input")
                            ? "overwrites-const-input"
                            : "deadly signal";
    if (class == CLASS_HANG)
        printf("==%d== ERROR: libFuzzer: timeout after %" PRId64 " seconds\n", getpid(),
               flags->timeout);
    else if (!by_sanitizer && !strstr(report, "ERROR: libFuzzer: "))
        printf("==%d== ERROR: libFuzzer: %s\n", getpid(), words);
    fputs(report, stdout);
    if (!by_sanitizer)
        printf("SUMMARY: libFuzzer: %s\n", words);
    fflush(stdout);
    free(report);
    return class == CLASS_HANG                   ? (int)flags->timeout_exitcode
           : by_sanitizer && class != CLASS_LEAK ? SANITIZER_STATUS
           : class == CLASS_OOM                  ? SP_EXIT_OUT_OF_MEMORY
                                                 : (int)flags->error_exitcode;
}

static void save_sequence(const struct sp_flags *flags, const struct sequence *sequence) {
    struct sp_flags beside = *flags;
    beside.exact_artifact_path = NULL;
    struct bytes packed = sequence_pack(sequence->inputs, sequence->count);
    note("It fails only after %zu other inputs. To run them all, give the next file to "
         "afl-sp-replay --ci -s.",
         sequence->count - 1);
    sp_save_artifact(STDERR_FILENO, &beside, "sequence", packed.data, packed.size);
    free((void *)packed.data);
}

int failure_report(const struct request *request, const struct summary *summary,
                   const json_t *group) {
    const struct sp_flags *flags = &request->line.flags;
    struct sequence sequence = {0};
    bool has_input = group_read_inputs(summary, group, &sequence);
    struct program program = {0};
    program_read_path(&program, request->harness[0]);
    bool replays = has_input && sequence.count == 1 && group_class(group) != CLASS_HANG &&
                   (program.sanitized || program_mentions(request->harness[0], "UBSAN_OPTIONS"));
    int status = replays ? replay(request, summary, sequence.inputs[0]) : 0;
    if (!status)
        status = tell(flags, summary, group);
    if (sequence.count > 1)
        save_sequence(flags, &sequence);
    if (has_input) {
        struct bytes last = sequence.inputs[sequence.count - 1];
        bool by_driver = status == SP_EXIT_OUT_OF_MEMORY || group_class(group) != CLASS_OOM;
        sp_save_artifact(STDERR_FILENO, flags,
                         by_driver ? artifact_kinds[group_class(group)] : "crash", last.data,
                         last.size);
    }
    sequence_free(&sequence);
    return status;
}
