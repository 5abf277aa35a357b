/* afl-tmin: shortens one input while it keeps its crash, its hang or its coverage. */
#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_engine/reduce/shrink_session.h"
#include "sp_engine/tool/census.h"
#include "sp_engine/tool/provenance.h"
#include "sp_engine/tool/session_file.h"
#include "sp_engine/tool/witness.h"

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
    {'l', NULL, "BYTES", "remove no block shorter than this, to save time (default: 1)"},
    {'B', NULL, "FILE", "disregard the coverage in this map from afl-showmap -b"},
    SUFFIX_ROW,
    {0},
};

static const struct tool tool = {
    .name = "afl-tmin",
    .arguments = "-i FILE -o FILE",
    .description = "Make one input as short and as plain as it can be.\n\n"
                   "An input that crashes the target is kept crashing; any other keeps its\n"
                   "coverage and its annotated values. Bytes that do not matter become '0'. Each\n"
                   "attempt runs in a fresh process. When interrupted, it writes the best result\n"
                   "so far. A campaign's file runs with that campaign's limits and suffix.\n"
                   "A session loses whole events first, and its literal tokens become echoes.\n",
    .environment = "  AFL_TMIN_EXACT          a crash must keep its coverage too\n",
    .exit_status = "0 if the result was written, and 1 if not.\n",
    .required = "io",
    .flags = flags,
    .timeout_ms = 1000,
};

/* What one run did, as far as the flags care. */
struct behaviour {
    enum exec_outcome outcome;
    bool instrumented;
    uint64_t coverage; /* A hash of the edges and of IJON_SET's values. */
    uint64_t maxima[SP_MAX_SLOTS];
};

struct trial {
    const struct command *command;
    struct executor *ex;
    struct behaviour wanted, last;
    bool coverage_matters;
    struct bytes mask; /* -B */
    struct progress progress;
};

/* The mask is laid out as afl-showmap -b writes it: edges in blocks of 64, then the state map. */
static uint8_t masked_classes(const struct trial *trial, size_t index) {
    size_t edges = ((size_t)exec_info(trial->ex)->edge_count + 63) / 64 * 64;
    size_t at = index < SP_STATE_BASE ? index : edges + index - SP_STATE_BASE;
    return at < trial->mask.size ? trial->mask.data[at] : 0;
}

static bool observe(void *context, const struct exec_result *result) {
    struct trial *trial = context;
    const char *const *flag = trial->command->flag;
    trial->last = (struct behaviour){.outcome = result->outcome, .instrumented = result->hit_count};
    if (flag['x'] && result->outcome == EXEC_OK && result->exit_code)
        trial->last.outcome = EXEC_CRASH;
    for (size_t i = 0; i < result->hit_count; i++) {
        uint32_t index = sp_hit_index(result->hits[i]);
        uint8_t class = flag['e'] ? UINT8_MAX : sp_count_class(sp_hit_count(result->hits[i]));
        if (!(class & masked_classes(trial, index)))
            trial->last.coverage += sp_mix(sp_hit(index, class));
    }
    for (const struct sp_cell *cell = result->cells; cell < result->cells + result->cell_count;
         cell++) {
        if (cell->source == SP_CELL_MAX)
            trial->last.maxima[(cell->key - 1) % SP_MAX_SLOTS] = cell->value;
        else if (!flag['B']) /* A mask knows a value only by its counter in the state map. */
            trial->last.coverage += sp_mix((uint64_t)cell->key << 32);
    }
    return true;
}

static bool keeps_coverage(const struct behaviour *got, const struct behaviour *wanted) {
    for (size_t slot = 0; slot < SP_MAX_SLOTS; slot++)
        if (got->maxima[slot] < wanted->maxima[slot])
            return false;
    return got->coverage == wanted->coverage;
}

static enum shrink_verdict run_input(struct trial *trial, struct bytes input) {
    /* The target tells only of cells that are news to it, so it must know none. */
    exec_set_known_cells(trial->ex, SP_CELL_MARK, NULL, 0);
    exec_set_known_cells(trial->ex, SP_CELL_MAX, NULL, 0);
    exec_add(trial->ex, input);
    unsigned then_exit = trial->command->target.checks ? EXEC_THEN_EXIT : 0;
    exec_run(trial->ex, EXEC_REPORT_ALL | EXEC_FRESH | then_exit, observe, trial);
    if (runner_interrupted())
        return SHRINK_STOP;
    bool same = trial->last.outcome == trial->wanted.outcome &&
                (!trial->coverage_matters || keeps_coverage(&trial->last, &trial->wanted));
    return same ? SHRINK_SAME : SHRINK_DIFFERENT;
}

static enum shrink_verdict run_candidate(void *context, struct bytes candidate) {
    struct trial *trial = context;
    if (runner_interrupted())
        return SHRINK_STOP;
    /* The target may count on the campaign's -g, and fail for another reason below it. */
    if (candidate.size < trial->command->campaign.min_size)
        return SHRINK_DIFFERENT;
    enum shrink_verdict verdict = run_input(trial, candidate);
    if (verdict == SHRINK_SAME)
        trial->progress.bytes_left = candidate.size;
    return verdict;
}

/* Whatever an empty input does too says nothing about this one. */
static void compare_with_empty(struct trial *trial) {
    if (trial->command->campaign.min_size > 1 ||
        run_input(trial, (struct bytes){(const uint8_t *)"", 0}) != SHRINK_SAME)
        return;
    if (trial->wanted.outcome != EXEC_OK)
        note("An empty input fails too. If every input does, check the target's command and -m.");
    else if (trial->mask.size)
        die("Outside the map of -B, the input does nothing that an empty one does not.\n"
            "  Give -B the map of an input that lacks what you want to keep.");
    else
        die("The input takes the same path as an empty one, so it seems not to be read.\n"
            "  " CENSUS_UNREAD_CURE);
}

/* Learns from the whole input what has to be kept. */
static void choose_mode(struct trial *trial, struct bytes input) {
    if (run_input(trial, input) == SHRINK_STOP)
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
    if (outcome == EXEC_OK && !trial->wanted.instrumented)
        die("No instrumentation detected, and the input does not crash the target.\n"
            "  Build the target with afl-sp-cc.");
    trial->coverage_matters =
        outcome == EXEC_OK || (outcome == EXEC_CRASH && getenv("AFL_TMIN_EXACT"));
    static const char *const modes[] = {
        [EXEC_OK] = "instrumented", [EXEC_CRASH] = "crash", [EXEC_TIMEOUT] = "hang"};
    printf("[+] Minimizing %zu bytes in %s mode.\n", input.size, modes[outcome]);
    if (run_input(trial, input) == SHRINK_DIFFERENT)
        note("The input did something else when it ran again, so little may be removed.");
    compare_with_empty(trial);
    fflush(stdout);
}

static struct bytes read_mask(const char *path) {
    struct bytes mask = {0};
    if (path && !(mask.data = file_read(path, SP_COUNTER_LIMIT, &mask.size, NULL)))
        die("Cannot read the map '%s': %s.\n  Give -B a file from afl-showmap -b.", path,
            strerror(errno));
    return mask;
}

static struct bytes read_input(struct command *command, const char *path) {
    size_t size, limit = MAX(INPUT_LIMIT, command->target.max_input_size);
    uint8_t *data =
        file_read(path, command->target.net.transport ? IMPORT_FILE_LIMIT : limit, &size, NULL);
    if (!data || !size)
        die("Cannot use '%s': %s.\n  Give -i a file of 1 byte to 10 MiB.", path,
            data ? "it is empty" : strerror(errno));
    command->target.max_input_size = MAX(MIN(size, limit), RUNNER_FILE_LIMIT);
    return (struct bytes){data, size};
}

/* Replaces the data of `input`. Returns the size before shrinking. */
static size_t minimise(struct trial *trial, struct bytes *input, size_t least_cut) {
    const struct command *command = trial->command;
    bool is_session = command->target.net.transport;
    if (is_session) {
        struct bytes file = *input;
        *input = session_file_first(command, command->flag['i'], file,
                                    exec_info(trial->ex)->net.is_client);
        free((void *)file.data);
        if (!input->data)
            session_file_refuse(command->flag['i']);
    }
    size_t size = trial->progress.bytes_left = input->size;
    choose_mode(trial, *input);
    if (is_session)
        witness_add_echoes(trial->ex, input, command->target.max_input_size, run_candidate, trial);
    input->size = (is_session ? shrink_session : shrink)((uint8_t *)input->data, input->size,
                                                         least_cut, run_candidate, trial);
    if (is_session)
        session_ensure_mark(input);
    return MAX(size, input->size);
}

int main(int argc, char **argv) {
    struct command command;
    command_parse(&command, &tool, argc, argv);
    const char *source = command.flag['i'], *destination = command.flag['o'];
    size_t cut = command_count(&command, 'l', INPUT_LIMIT);
    if (!cut)
        die("-l takes a number of bytes, not '%.200s'.\n  Give it 1 to %u.", command.flag['l'],
            INPUT_LIMIT);
    provenance_apply(&command, (struct string_list){&source, 1}, false);
    struct bytes input = read_input(&command, source);
    command.target.uninstrumented = command.flag['n'] || command.campaign.uninstrumented;
    command.target.checks = command.campaign.checks;

    struct trial trial = {.command = &command, .mask = read_mask(command.flag['B'])};
    trial.progress = progress_begin_work(stderr, "Minimizing");
    command.target.pulse = progress_pulse(&trial.progress);
    struct runner *runner = runner_open(&command, source);
    trial.ex = runner_executor(runner);
    size_t size = minimise(&trial, &input, cut), left = input.size;
    if (runner_interrupted())
        note("Interrupted: this is the best so far.");

    FILE *out = runner_create(destination);
    fwrite(input.data, 1, left, out);
    runner_finish(out, destination);
    printf("     File size reduced by : %.2f%% (to %zu byte%s)\n"
           "     Number of execs done : %" PRIu64 "\n",
           100.0 * ((double)size - (double)left) / (double)size, left, left == 1 ? "" : "s",
           exec_info(trial.ex)->executions);
    runner_close(runner);
    free((void *)trial.mask.data);
    free((void *)input.data);
    return 0;
}
