#include "sp_engine/exec/net_advice.h"

#include "sp_base/alloc.h"
#include "sp_base/escape.h"
#include "sp_base/fail.h"
#include "sp_engine/exec/endpoint.h"

#include <errno.h>
#include <string.h>

#define SEE_OUTPUT "AFL_DEBUG_CHILD=1 shows what it prints."

struct sp_net_report net_advice_check(const struct sp_net_report *report) {
    struct sp_net_report checked = *report;
    checked.sighting_count = MIN(checked.sighting_count, SP_SIGHTING_LIMIT);
    return checked;
}

void net_advice_update(struct sp_net_report *known, const struct sp_net_report *report) {
    struct sp_net_report latest = net_advice_check(report);
    latest.is_client |= known->is_client;
    latest.has_read |= known->has_read;
    latest.forks_for_clients |= known->forks_for_clients;
    latest.runs_programs |= known->runs_programs;
    *known = latest;
}

/* The user's own command, but for --net. */
static char *command_with(const struct exec_config *config, const struct sp_endpoint *endpoint) {
    char *command = NULL, *name = endpoint_text(endpoint);
    char *const *word = config->own_argv;
    append_shell_word(&command, word ? *word++ : program_invocation_name);
    append_shell_word(&command, "--net");
    append_shell_word(&command, name);
    if (!word)
        append_text(&command, " ", "...");
    for (bool is_flag = true; word && *word; word++) {
        is_flag &= word != config->argv;
        if (is_flag && strcmp(*word, "--net") == 0 && word[1])
            word++;
        else if (!is_flag || strncmp(*word, "--net=", strlen("--net=")) != 0)
            append_shell_word(&command, *word);
    }
    free(name);
    return command;
}

/* NULL if there are none. Paths are left out of those that it connects to: libc tries several. */
static char *list_sockets(const struct sp_net_report *report, bool connects,
                          const struct sp_endpoint **first) {
    char *list = NULL;
    for (size_t i = 0; i < report->sighting_count; i++) {
        const struct sp_sighting *sighting = &report->sightings[i];
        if (!!sighting->connects != connects ||
            (connects && sighting->endpoint.transport == SP_UNIX))
            continue;
        char *name = endpoint_text(&sighting->endpoint), *quoted = escape_for_shell(name);
        *first = list ? *first : &sighting->endpoint;
        append_text(&list, ", ", quoted);
        free(quoted);
        free(name);
    }
    return list;
}

char *net_advice_suggest(const struct exec_config *config, const struct sp_net_report *report) {
    const struct sp_endpoint *first = NULL;
    char *list = list_sockets(report, false, &first);
    if (!list)
        return NULL;
    char *command = command_with(config, first);
    char *advice =
        xformat("The target is a server: it %slistens at %s, and takes no input from "
                "stdin.\n  Fuzz it there%s:\n    %s",
                report->daemonised ? "daemonises and " : "", list,
                report->daemonised ? ", which works in the background too" : "", command);
    free(command);
    free(list);
    return advice;
}

static bool has_used(const struct sp_net_report *report, const struct sp_endpoint *endpoint) {
    for (size_t i = 0; i < report->sighting_count; i++)
        if (memcmp(&report->sightings[i].endpoint, endpoint, sizeof *endpoint) == 0)
            return true;
    return false;
}

static void explain_machine(enum sp_net_trouble trouble) {
    if (trouble == SP_NET_CPU)
        die("--net needs a target for x86-64.\n  On this machine, write a harness instead.");
    if (trouble == SP_NET_DISPATCH)
        die("--net needs syscall user dispatch, which is refused here.\n"
            "  Use Linux 5.11 or later, with no emulator and no filter that forbids prctl().");
    if (trouble == SP_NET_THREADS)
        die("The target has a thread before its own code has begun, which --net cannot take over."
            "\n  Leave out the library that starts it as it is loaded, or link that statically.");
}

void net_advice_explain_failure(const struct exec_config *config,
                                const struct sp_net_report *report, bool stalled) {
    explain_machine(report->trouble);
    if (!report->root)
        return;
    const struct sp_endpoint *first = NULL;
    char *wanted = endpoint_text(&config->net), *listens = list_sockets(report, false, &first);
    char *connects = listens ? NULL : list_sockets(report, true, &first);
    bool waits = report->trouble == SP_NET_UNUSED, has_opened = has_used(report, &config->net);
    if (first && !has_opened && (waits || connects))
        die("The target never used %s: it %s %s.\n  To fuzz it there:\n    %s", wanted,
            listens ? "listens at" : "connects to", listens ? listens : connects,
            command_with(config, first));
    if (waits && has_opened)
        die("The target opened %s, but waits for something else before it takes input there.\n"
            "  No other host or service can be reached, and stdin is silent. Configure it to need "
            "none.\n  " SEE_OUTPUT,
            wanted);
    if (waits)
        die("The target waits, but has opened neither %s nor any other socket.\n"
            "  If it reads stdin or a file, leave out --net. Else check its "
            "configuration; " SEE_OUTPUT,
            wanted);
    if (stalled)
        die("Timeout while starting '%s': after %u ms it was still busy, and had not waited at %s."
            "\n  If it is just slow, raise AFL_FORKSRV_INIT_TMOUT. A thread that spins for another,"
            " with no\n  system call, never lets that one run. " SEE_OUTPUT,
            config->argv[0], config->start_timeout_ms, wanted);
    free(connects);
    free(listens);
    free(wanted);
}

void net_advice_refuse_build(const struct exec_config *config, const struct program *program) {
    if (program->harness)
        die("'%s' is a harness, which takes its input by itself.\n  Leave out --net.",
            program->path);
    if (config->uninstrumented || config->no_fork_server)
        die("--net needs the fork server.\n  Leave out -n and AFL_NO_FORKSRV.");
    die("--net needs a target that this version of afl-sp-cc built, and '%s' is not or runs none."
        "\n  Build it again, as in: CC=afl-sp-cc CXX=afl-sp-c++ make",
        program->path);
}

void net_advice_tell(const struct sp_net_report *report) {
    if (report->daemonised)
        note("The server daemonises, and is followed: this command needs no change.");
    if (report->frozen_helpers)
        note("Only the process that waits at the socket runs in sessions. Its %u other processes "
             "stand still; if it needs them, configure it to run as one.",
             report->frozen_helpers);
    if (report->root && !report->has_read)
        note("The server has read nothing of any seed. Check that it lets 127.0.0.1 in; "
             "afl-sp-replay shows what it answers.");
    if (report->runs_programs)
        note("The server tried to run a program in a session, which is refused. If that is how it "
             "serves a client, nothing of that is fuzzed: configure it to do the work itself.");
    if (report->clock_is_real)
        note("The server's clocks are real, as this machine forbids changing the vDSO. "
             "Its time-outs may not fire, and stability may suffer.");
}
