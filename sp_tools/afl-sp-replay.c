/* afl-sp-replay: runs an input, or several in one process, and explains a crash. */
#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_engine/tool/command.h"
#include "sp_engine/tool/session.h"
#include "sp_report/triage/examiner.h"
#include "sp_report/triage/sequence.h"

#include <errno.h>
#include <string.h>

static const struct tool_flag flags[] = {
    {'i', NULL, "PATH", "an input, or a folder of inputs to run in the order of their names"},
    {'n', NULL, NULL, "the target is not instrumented"},
    {0},
};

static const struct tool tool = {
    .name = "afl-sp-replay",
    .arguments = "-i PATH",
    .description = "Run saved inputs as afl-fuzz does, and show the stack of a crash.\n\n"
                   "A persistent target runs them all in one fresh process, which brings back a\n"
                   "crash that needs earlier inputs. The target needs no sanitizer.\n",
    .environment = "  ASAN_SYMBOLIZER_PATH    the llvm-symbolizer or addr2line to use\n",
    .exit_status = "2 after a crash, 0 without one, and 1 for an error.\n",
    .required = "i",
    .flags = flags,
};

int main(int argc, char **argv) {
    struct command command;
    command_parse(&command, &tool, argc, argv);
    struct sequence sequence = {0};
    if (!sequence_read(&sequence, command.flag['i']))
        die("Cannot read inputs from '%s': %s.\n  Give -i a file or a folder of at most 256 MiB.",
            command.flag['i'], strerror(errno));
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
