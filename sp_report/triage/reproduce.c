#include "sp_report/triage/reproduce.h"

#include "sp_base/alloc.h"
#include "sp_base/escape.h"
#include "sp_engine/exec/endpoint.h"
#include "sp_engine/exec/sanitizers.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define REPLAY_TOOL "afl-sp-replay"

static void put_word(FILE *out, const char *before, const char *word) {
    char *quoted = escape_for_shell(word);
    fprintf(out, "%s%s ", before, quoted);
    free(quoted);
}

static void put_sanitizer_options(FILE *out, bool recoverable) {
    for (int i = 0; i < SANITIZERS; i++) {
        const char *users = getenv(sanitizer_variables[i]);
        users = users ? users : "";
        const char *ours = i == UBSAN && recoverable        ? "halt_on_error=1:print_stacktrace=1"
                           : strstr(users, "halt_on_error") ? "halt_on_error=1"
                                                            : "";
        char *value = xformat("%s%s%s", users, *users && *ours ? ":" : "", ours);
        /* An equals sign means nothing to a shell after the first. */
        bool is_plain = fnmatch("*[!A-Za-z0-9_=:,./+-]*", value, 0) != 0;
        if (*value)
            fprintf(out, is_plain ? "%s=%s " : "%s=", sanitizer_variables[i], value);
        if (!is_plain)
            put_word(out, "", value);
        free(value);
    }
}

static void put_direct(FILE *out, const struct exec_config *target,
                       const struct reproduction *how) {
    const char *path = how->path;
    bool named = false;
    for (char *const *word = target->argv; *word; word++) {
        const char *mark = word == target->argv ? NULL : strstr(*word, "@@");
        char *filled =
            mark ? xformat("%.*s%s%s", (int)(mark - *word), *word, path, mark + 2) : xstrdup(*word);
        put_word(out, "", filled);
        free(filled);
        named |= mark != NULL;
    }
    struct program program = program_examine(target);
    if (how->hang_ms && program.harness && program.native)
        fprintf(out, "-timeout=%" PRIu32 " ", (how->hang_ms + 999) / 1000);
    if (!named)
        put_word(out, program.harness ? "" : "< ", path);
    free(program.path);
}

/* The one beside this program, which need not be in PATH. */
static void put_replay_tool(FILE *out) {
    char *self = realpath("/proc/self/exe", NULL);
    char *sibling = xformat("%s/" REPLAY_TOOL, self ? dirname(self) : ".");
    put_word(out, "", access(sibling, X_OK) == 0 ? sibling : REPLAY_TOOL);
    free(sibling);
    free(self);
}

static void put_replay(FILE *out, const struct exec_config *target,
                       const struct reproduction *how) {
    if (target->preload)
        put_word(out, "AFL_PRELOAD=", target->preload);
    if (target->target_env)
        put_word(out, "AFL_TARGET_ENV=", target->target_env);
    if (target->has_crash_exit_code)
        fprintf(out, "AFL_CRASH_EXITCODE=%d ", target->crash_exit_code);
    fputs(target->skip_binary_check ? "AFL_SKIP_BIN_CHECK=1 " : "", out);
    fputs(target->force_persistent ? "AFL_PERSISTENT=1 " : "", out);
    fputs(target->force_deferred ? "AFL_DEFER_FORKSRV=1 " : "", out);
    fputs(target->net.transport && target->real_chance ? "AFL_SP_NO_REPEAT=1 " : "", out);
    fputs(target->net.transport && target->real_files ? "AFL_SP_REAL_FILES=1 " : "", out);
    put_replay_tool(out);
    if (target->net.transport) {
        char *endpoint = endpoint_text(&target->net);
        put_word(out, "--net ", endpoint);
        free(endpoint);
    }
    if (target->memory_limit)
        fprintf(out, "-m %" PRIu64 " ", target->memory_limit >> 20);
    if (target->input_path_fixed)
        put_word(out, "-f ", target->input_path);
    fputs(target->uninstrumented ? "-n " : "", out);
    fputs(target->checks ? "--ci " : "", out);
    if (how->hang_ms)
        fprintf(out, "-t %" PRIu32 " ", how->hang_ms);
    if (how->flaky)
        fprintf(out, "-r %d ", FLAKY_TRIES);
    put_word(out, how->is_sequence ? "-s " : "-i ", how->path);
    for (char *const *word = target->argv; *word; word++)
        put_word(out, word == target->argv ? "-- " : "", *word);
}

char *reproduce_command(const struct exec_config *target, const struct reproduction *how) {
    bool direct = !how->is_sequence && !how->flaky && !how->silent && !target->preload &&
                  !target->target_env && !target->memory_limit && !target->input_path_fixed &&
                  !target->skip_binary_check && !target->net.transport;
    char *command;
    size_t size;
    FILE *out = must(open_memstream(&command, &size));
    put_sanitizer_options(out, direct && how->recoverable);
    (direct ? put_direct : put_replay)(out, target, how);
    fclose(out);
    command[size - 1] = 0; /* The space after the last word. */
    return command;
}
