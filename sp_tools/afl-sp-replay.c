/* afl-sp-replay: runs an input, or several in one process, and explains a crash. */
#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_engine/output/disk.h"
#include "sp_engine/tool/command.h"
#include "sp_engine/tool/session.h"
#include "sp_report/triage/examiner.h"
#include "sp_report/triage/sequence.h"

#include <errno.h>
#include <string.h>

static const struct tool_flag flags[] = {
    {'i', NULL, "FILE", "the input to run"},
    {'s', NULL, "FILE", "a sequence of inputs to run, as triage saves it"},
    {'o', NULL, "DIR", "also write each input as a file in DIR, for a debugger"},
    {'n', NULL, NULL, "the target is not instrumented"},
    {0},
};

static const struct tool tool = {
    .name = "afl-sp-replay",
    .arguments = "{-i FILE | -s FILE}",
    .description = "Run saved inputs as afl-fuzz does, and show the stack of a crash.\n\n"
                   "A persistent target runs them all in one fresh process, which brings back a\n"
                   "crash that needs earlier inputs. The target needs no sanitizer.\n",
    .environment = "  ASAN_SYMBOLIZER_PATH    the llvm-symbolizer or addr2line to use\n",
    .exit_status = "2 after a crash, 0 without one, and 1 for an error.\n",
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
    command.target.uninstrumented = command.flag['n'];
    command.target.max_input_size = SESSION_FILE_LIMIT;
    for (size_t i = 0; i < sequence.count; i++)
        command.target.max_input_size = MAX(command.target.max_input_size, sequence.inputs[i].size);

    session_prepare(&command.target);
    struct examiner *examiner = examiner_open(&command.target);
    enum rerun rerun = examiner_run(examiner, sequence.inputs, sequence.count);
    if (rerun == RERUN_ABANDONED)
        die("Interrupted before every input had run.");
    if (rerun == RERUN_CRASH) {
        char *report = examiner_explain(examiner);
        printf("%s\n[-] Input %zu of %zu crashed the target.\n", report,
               examiner_finding(examiner)->inputs_run, sequence.count);
        free(report);
    } else {
        puts("[+] No crash.");
    }
    examiner_close(examiner);
    sequence_free(&sequence);
    return rerun == RERUN_CRASH ? 2 : 0;
}
