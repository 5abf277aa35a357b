/* afl-sp-replay: runs an input, or several in one process, and explains a crash. */
#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_engine/output/disk.h"
#include "sp_engine/tool/provenance.h"
#include "sp_engine/tool/runner.h"
#include "sp_report/triage/examiner.h"
#include "sp_report/triage/sequence.h"

#include <errno.h>
#include <string.h>

static const struct tool_flag flags[] = {
    {'i', NULL, "FILE", "the input to run"},
    {'s', NULL, "FILE", "a sequence of inputs to run, as triage saves it"},
    {'o', NULL, "DIR", "also write each input as a file in DIR, for a debugger"},
    {'n', NULL, NULL, "the target is not instrumented"},
    {'r', NULL, "TRIES", "try so many times, for a crash that comes only now and then"},
    {'c', "ci", NULL, "hold a harness to libFuzzer's rules, as afl-fuzz --ci does"},
    SUFFIX_ROW,
    {0},
};

static const struct tool tool = {
    .name = "afl-sp-replay",
    .arguments = "{-i FILE | -s FILE}",
    .description = "Run saved inputs as afl-fuzz does, and show the stack of a crash.\n\n"
                   "A persistent target runs them all in one fresh process, which brings back a\n"
                   "crash that needs earlier inputs. The target needs no sanitizer.\n",
    .environment = "  ASAN_SYMBOLIZER_PATH    the llvm-symbolizer or addr2line to use\n",
    .exit_status = "2 after a crash or a timeout, 0 without one, and 1 for an error.\n",
    .required = "",
    .flags = flags,
};

static struct sequence read_inputs(const char *const *flag) {
    if (!flag['i'] == !flag['s'])
        die("-i or -s is missing, or both were given.\n  Give one of them.");
    const char *path = flag['i'] ? flag['i'] : flag['s'];
    struct sequence sequence = {0};
    if (!sequence_read(&sequence, path, flag['s']))
        die("Cannot read '%s': %s.\n"
            "  Give -i an input, or -s the file 'sequence' of a crash group, of at most 256 MiB.",
            path, strerror(errno));
    return sequence;
}

static void write_inputs(const struct sequence *sequence, const char *dir) {
    disk_make_dir(dir, "");
    for (size_t i = 0; i < sequence->count; i++) {
        char name[24];
        snprintf(name, sizeof name, "%07zu", i);
        disk_replace(dir, name, sequence->inputs[i]);
    }
}

int main(int argc, char **argv) {
    struct command command;
    command_parse(&command, &tool, argc, argv);
    struct sequence sequence = read_inputs(command.flag);
    if (command.flag['o'])
        write_inputs(&sequence, command.flag['o']);
    unsigned tries = command_count(&command, 'r', INT32_MAX);
    if (!tries)
        die("-r takes a number of tries, not '%.200s'.\n  Give it 1 or more.", command.flag['r']);
    const char *path = command.flag['i'] ? command.flag['i'] : command.flag['s'];
    provenance_apply(&command, (struct string_list){&path, 1}, true);
    command.target.uninstrumented = command.flag['n'] || command.campaign.uninstrumented;
    command.target.checks = command.flag['c'] || command.campaign.checks;
    command.target.max_input_size = RUNNER_FILE_LIMIT;
    for (size_t i = 0; i < sequence.count; i++)
        command.target.max_input_size = MAX(command.target.max_input_size, sequence.inputs[i].size);

    runner_prepare(&command.target, &command, path);
    struct examiner *examiner = examiner_open(&command.target);
    uint32_t timeout_ms = command.target.timeout_ms;
    struct examination run = {sequence.inputs, sequence.count,
                              command.flag['t'] ? timeout_ms : examination_timeout_ms(timeout_ms),
                              false};
    enum rerun rerun = examiner_insist(examiner, run, &tries, UINT64_MAX);
    if (rerun == RERUN_ABANDONED)
        die("Interrupted before every input had run.");
    if (rerun != RERUN_CLEAN) {
        char *report = examiner_explain(examiner);
        printf("%s\n[-] Input %zu of %zu %s.\n", report, examiner_finding(examiner)->inputs_run,
               sequence.count, rerun == RERUN_HANG ? "timed out" : "crashed the target");
        free(report);
    } else {
        puts("[+] No crash.");
    }
    examiner_close(examiner);
    sequence_free(&sequence);
    return rerun == RERUN_CLEAN ? 0 : 2;
}
