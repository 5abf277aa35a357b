/* afl-sp-replay: runs an input, or several in one process, and explains a crash. It shows a
 * session as a conversation, and can play it over a real socket. */
#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_engine/exec/endpoint.h"
#include "sp_engine/exec/program.h"
#include "sp_engine/output/disk.h"
#include "sp_engine/session/conversation.h"
#include "sp_engine/tool/provenance.h"
#include "sp_engine/tool/runner.h"
#include "sp_engine/tool/session_file.h"
#include "sp_report/live/live.h"
#include "sp_report/triage/examiner.h"
#include "sp_report/triage/sequence.h"
#include "sp_report/triage/stenographer.h"

#include <errno.h>
#include <string.h>

#define LIVE_TIMEOUT_MS 5000
/* A capture may be far longer than its sessions. */
#define SESSION_LIMIT (16U << 20)

static const struct tool_flag flags[] = {
    {'i', NULL, "FILE", "the input to run"},
    {'s', NULL, "FILE", "a sequence of inputs to run, as triage saves it"},
    {'o', NULL, "DIR", "also write each input as a file in DIR, for a debugger"},
    {'n', NULL, NULL, "the target is not instrumented"},
    {'r', NULL, "TRIES", "try so many times, for a crash that comes only now and then"},
    {'c', "ci", NULL, "hold a harness to libFuzzer's rules, as afl-fuzz --ci does"},
    {'R', "real", NULL, "under --net, start the target as it is and use a real socket"},
    {'C', "client", NULL, "with a real socket or no target: the target is the client"},
    SUFFIX_ROW,
    {0},
};

static const struct tool tool = {
    .name = "afl-sp-replay",
    .arguments = "{-i FILE | -s FILE}",
    .description =
        "Run saved inputs as afl-fuzz does, and show the stack of a crash.\n\n"
        "A persistent target runs them all in one fresh process, which brings back a\n"
        "crash that needs earlier inputs. The target needs no sanitizer.\n\n"
        "Under --net the input is a session, a capture or a replayable file of AFLNet's,\n"
        "and is shown as a conversation; with no TARGET, that is all. A program that\n"
        "afl-sp-cc did not build gets it over a real socket on loopback.\n",
    .environment = "  ASAN_SYMBOLIZER_PATH    the llvm-symbolizer or addr2line to use\n",
    .exit_status = "2 after a crash or a timeout, 0 without one, and 1 for an error.\n",
    .required = "",
    .flags = flags,
    .target_is_optional = true,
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

/* Returns the sessions that the file of -i stands for, and frees that. */
static struct sequence import_input(const struct command *command, struct sequence file,
                                    bool is_client) {
    const char *path = command->flag['i'];
    struct sessions sessions = session_file_import(command, path, *file.inputs, is_client);
    if (!sessions.count)
        session_file_refuse(path);
    struct sequence sequence = {0};
    for (size_t i = 0; i < sessions.count; i++)
        sequence_append(&sequence, sessions.items[i].session);
    sessions_free(&sessions);
    sequence_free(&file);
    return sequence;
}

static bool looks_like_session(const char *path) {
    struct bytes head = {0};
    head.data = file_read(path, RUNNER_FILE_LIMIT, &head.size, &(bool){false});
    struct sessions sessions = import_sessions(
        head, &(struct import_request){.in_one = true, .max_size = RUNNER_FILE_LIMIT});
    bool is_session = sessions.form || sessions.remarks.count || session_has_marks(head);
    sessions_free(&sessions);
    free((void *)head.data);
    return is_session;
}

static void show(const struct sequence *sequence, bool is_client) {
    for (size_t i = 0; i < sequence->count; i++)
        print_loggable(conversation_text(&(struct conversation){
            sequence->inputs[i], .is_client = is_client, .message_limit = SP_MESSAGE_LIMIT}));
}

static enum rerun examine(const struct command *command, const struct sequence *sequence,
                          struct stenographer *stenographer, unsigned tries) {
    struct examiner *examiner = examiner_open(&command->target);
    uint32_t timeout_ms = command->target.timeout_ms;
    struct examination run = {sequence->inputs, sequence->count,
                              command->flag['t'] ? timeout_ms : examination_timeout_ms(timeout_ms),
                              false};
    enum rerun rerun = examiner_insist(examiner, run, &tries, UINT64_MAX);
    size_t inputs_run = rerun == RERUN_CLEAN ? run.count : examiner_finding(examiner)->inputs_run;
    for (size_t i = 0; stenographer && rerun != RERUN_ABANDONED && i < inputs_run; i++)
        print_loggable(stenographer_tell(stenographer, run.inputs[i], run.timeout_ms, true));
    if (rerun == RERUN_CRASH || rerun == RERUN_HANG) {
        char *report = examiner_explain(examiner);
        printf("%s\n[-] Input %zu of %zu %s.\n", report, inputs_run, run.count,
               rerun == RERUN_HANG ? "timed out" : "crashed the target");
        free(report);
    }
    examiner_close(examiner);
    return rerun;
}

static enum rerun play(const struct command *command, const struct sequence *sequence) {
    struct exec_config target = command->target;
    if (!command->flag['t'])
        target.timeout_ms = LIVE_TIMEOUT_MS;
    return live_play(&target, command->flag['C'], sequence->inputs, sequence->count) ? RERUN_CRASH
                                                                                     : RERUN_CLEAN;
}

/* Only a program that has our runtime can do without real sockets. */
static bool needs_real_sockets(const struct command *command) {
    const struct exec_config *target = &command->target;
    if (!target->net.transport && (command->flag['R'] || command->flag['C']))
        die("--real and --client need a socket.\n  Give --net " ENDPOINT_FORMS ".");
    if (!target->net.transport)
        return false;
    struct program program = {.path = program_locate(*target->argv)};
    bool is_script = !program_read_path(&program, program.path);
    free(program.path);
    return command->flag['R'] || !(program.native || (is_script && target->skip_binary_check));
}

static void complete_target(struct command *command, const char *path,
                            const struct sequence *sequence) {
    struct exec_config *target = &command->target;
    target->uninstrumented = command->flag['n'] || command->campaign.uninstrumented;
    target->checks = command->flag['c'] || command->campaign.checks;
    target->max_input_size = RUNNER_FILE_LIMIT;
    for (size_t i = 0; i < sequence->count; i++)
        target->max_input_size = MAX(target->max_input_size, sequence->inputs[i].size);
    if (command->flag['i'] && (target->net.transport || !*target->argv))
        target->max_input_size = MIN(target->max_input_size, SESSION_LIMIT);
    if (*target->argv)
        runner_prepare(target, command, path);
}

int main(int argc, char **argv) {
    struct command command;
    command_parse(&command, &tool, argc, argv);
    const char *const *flag = command.flag;
    const struct exec_config *target = &command.target;
    const char *path = flag['i'] ? flag['i'] : flag['s'];
    if (path)
        provenance_apply(&command, (struct string_list){&path, 1}, true);
    if (path && !*target->argv && !target->net.transport && !looks_like_session(path))
        die("No target was named, and '%s' does not look like a session.\n"
            "  Name the target after --, or give --net to show the file as one.",
            path);
    struct sequence sequence = read_inputs(flag);
    unsigned tries = command_count(&command, 'r', INT32_MAX);
    if (!tries)
        die("-r takes a number of tries, not '%.200s'.\n  Give it 1 or more.", flag['r']);
    complete_target(&command, path, &sequence);
    struct progress progress = progress_begin_work(stderr, "Replaying");
    command.target.pulse = progress_pulse(&progress);
    bool has_target = *target->argv, is_real = has_target && needs_real_sockets(&command);
    struct stenographer *stenographer = has_target && target->net.transport && !is_real
                                            ? stenographer_open(target, target->keep_going)
                                            : NULL;
    if (flag['i'] && (target->net.transport || !has_target))
        sequence =
            import_input(&command, sequence,
                         stenographer ? stenographer_has_client(stenographer) : flag['C'] != NULL);
    if (flag['o'])
        write_inputs(&sequence, flag['o']);
    enum rerun rerun = RERUN_CLEAN;
    if (has_target)
        rerun =
            is_real ? play(&command, &sequence) : examine(&command, &sequence, stenographer, tries);
    else
        show(&sequence, flag['C']);
    if (rerun == RERUN_ABANDONED)
        die("Interrupted before every input had run.");
    if (rerun == RERUN_CLEAN && has_target)
        puts("[+] No crash.");
    stenographer_close(stenographer);
    sequence_free(&sequence);
    return rerun == RERUN_CLEAN ? 0 : 2;
}
