/* afl-tmin: shortens one input while it keeps its crash, its hang or its coverage. */
#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_engine/reduce/shrink.h"
#include "sp_engine/tool/command.h"
#include "sp_engine/tool/session.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define INPUT_LIMIT (10U << 20)

static const struct tool_flag flags[] = {
    {'i', NULL, "FILE", "the input to shorten, of at most 10 MiB"},
    {'o', NULL, "FILE", "where to write the result"},
    {'e', NULL, NULL, "keep the edges, but not their hit counts"},
    {'x', NULL, NULL, "count any exit status but 0 as a crash"},
    {'H', NULL, NULL, "shorten an input that hangs"},
    {'n', NULL, NULL, "the target is not instrumented; for crashes and hangs only"},
    {0},
};

static const struct tool tool = {
    .name = "afl-tmin",
    .arguments = "-i FILE -o FILE",
    .description = "Make one input as short and as plain as it can be.\n\n"
                   "An input that crashes the target is kept crashing; any other keeps its\n"
                   "coverage. Bytes that do not matter become '0'. Each attempt runs in a fresh\n"
                   "process. When interrupted, it writes the best result so far.\n",
    .environment = "  AFL_TMIN_EXACT          a crash must keep its coverage too\n",
    .exit_status = "0 if the result was written, and 1 if not.\n",
    .required = "io",
    .flags = flags,
    .timeout_ms = 1000,
};

/* What one run did, as far as the flags care. */
struct behaviour {
    enum exec_outcome outcome;
    uint64_t coverage; /* A hash; 0 if there was none. */
};

struct trial {
    const struct command *command;
    struct executor *ex;
    struct behaviour wanted, last;
    bool coverage_matters;
};

static bool observe(void *context, const struct exec_result *result) {
    struct trial *trial = context;
    const char *const *flag = trial->command->flag;
    trial->last = (struct behaviour){.outcome = result->outcome};
    if (flag['x'] && result->outcome == EXEC_OK && result->exit_code)
        trial->last.outcome = EXEC_CRASH;
    for (size_t i = 0; i < result->hit_count; i++) {
        uint32_t hit = result->hits[i];
        uint8_t count = flag['e'] ? 1 : sp_count_class(sp_hit_count(hit));
        trial->last.coverage = sp_mix(trial->last.coverage ^ sp_hit(sp_hit_index(hit), count));
    }
    return true;
}

static enum shrink_verdict run_candidate(void *context, struct bytes candidate) {
    struct trial *trial = context;
    exec_add(trial->ex, candidate);
    exec_run(trial->ex, EXEC_REPORT_ALL | EXEC_FRESH, observe, trial);
    if (session_interrupted())
        return SHRINK_STOP;
    bool same = trial->last.outcome == trial->wanted.outcome &&
                (!trial->coverage_matters || trial->last.coverage == trial->wanted.coverage);
    return same ? SHRINK_SAME : SHRINK_DIFFERENT;
}

/* Learns from the whole input what has to be kept. */
static void choose_mode(struct trial *trial, struct bytes input) {
    if (run_candidate(trial, input) == SHRINK_STOP)
        die("Interrupted before the input had run.");
    trial->wanted = trial->last;
    enum exec_outcome outcome = trial->wanted.outcome;
    uint32_t timeout_ms = trial->command->target.timeout_ms;
    if (trial->command->flag['H'] && outcome != EXEC_TIMEOUT)
        die("The input ended within %u ms, so there is no hang to keep.\n"
            "  Lower -t, or leave out -H.",
            timeout_ms);
    if (!trial->command->flag['H'] && outcome == EXEC_TIMEOUT)
        die("The input was still running after %u ms.\n  Raise -t, or give -H to keep the hang.",
            timeout_ms);
    if (outcome == EXEC_OK && !trial->wanted.coverage)
        die("No instrumentation detected, and the input does not crash the target.\n"
            "  Build the target with afl-sp-cc.");
    trial->coverage_matters =
        outcome == EXEC_OK || (outcome == EXEC_CRASH && getenv("AFL_TMIN_EXACT"));
    static const char *const modes[] = {
        [EXEC_OK] = "instrumented", [EXEC_CRASH] = "crash", [EXEC_TIMEOUT] = "hang"};
    printf("[+] Minimizing %zu bytes in %s mode.\n", input.size, modes[outcome]);
    if (run_candidate(trial, input) == SHRINK_DIFFERENT)
        note("The input did something else when it ran again, so little may be removed.");
    fflush(stdout);
}

int main(int argc, char **argv) {
    struct command command;
    command_parse(&command, &tool, argc, argv);
    const char *source = command.flag['i'], *destination = command.flag['o'];
    size_t size;
    uint8_t *data = file_read(source, INPUT_LIMIT, &size, NULL);
    if (!data || !size)
        die("Cannot use '%s': %s.\n  Give -i a file of 1 byte to 10 MiB.", source,
            data ? "it is empty" : strerror(errno));
    command.target.max_input_size = MAX(size, SESSION_FILE_LIMIT);
    command.target.uninstrumented = command.flag['n'];

    struct trial trial = {.command = &command, .ex = session_open(&command.target)};
    choose_mode(&trial, (struct bytes){data, size});
    size_t left = shrink(data, size, run_candidate, &trial);
    if (session_interrupted())
        note("Interrupted: this is the best so far.");

    FILE *out = session_create(destination);
    fwrite(data, 1, left, out);
    session_finish(out, destination);
    printf("     File size reduced by : %.2f%% (to %zu byte%s)\n"
           "     Number of execs done : %" PRIu64 "\n",
           100.0 * (double)(size - left) / (double)size, left, left == 1 ? "" : "s",
           exec_info(trial.ex)->executions);
    exec_close(trial.ex);
    free(data);
    return 0;
}
