#include "sp_engine/output/setup.h"

#include "sp_engine/exec/endpoint.h"
#include "sp_engine/output/disk.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* One shell word that stays on its line. */
static void put_quoted(FILE *out, const char *word) {
    fputc('\'', out);
    for (; *word; word++)
        if (*word == '\'' || *word == '\n')
            fputs(*word == '\n' ? "'$'\\n''" : "'\\''", out);
        else
            fputc(*word, out);
    fputc('\'', out);
}

static void put_command(FILE *out, char *const *words) {
    for (; *words; words++) {
        put_quoted(out, *words);
        fputc(words[1] ? ' ' : '\n', out);
    }
}

static void put_line(FILE *out, const char *text) {
    for (; *text; text++)
        fputc(*text == '\n' ? ' ' : *text, out);
    fputc('\n', out);
}

static void put_environment(FILE *out) {
    for (char *const *variable = environ; *variable; variable++) {
        if (fnmatch("@(AFL_*([A-Z0-9_])|IJON_*([A-Z_])|+([A-Z])SAN_OPTIONS)=*", *variable,
                    FNM_EXTMATCH) != 0)
            continue;
        const char *value = strchr(*variable, '=') + 1;
        fprintf(out, "%.*s", (int)(value - *variable), *variable);
        if (fnmatch("*[!A-Za-z0-9_=:,./+-]*", value, 0) == 0)
            put_quoted(out, value);
        else
            fputs(value, out);
        fputc('\n', out);
    }
}

void setup_write(const char *dir, const struct options *options) {
    struct draft draft;
    FILE *out = draft_begin(&draft);
    for (char *const *word = options->target.argv; *word; word++)
        put_line(out, *word);
    draft_replace(&draft, dir, "cmdline");

    out = draft_begin(&draft);
    fputs("# environment variables:\n", out);
    put_environment(out);
    fputs("# command line:\n", out);
    put_command(out, options->output.command_line);
    draft_replace(&draft, dir, "fuzzer_setup");
}

static void put_session_advice(FILE *out, const struct exec_config *target) {
    char *endpoint = endpoint_text(&target->net);
    fputs("\nEach is a session: messages with marks between them, so it cannot be sent as it is.\n"
          "To see the conversation and the crash again:\n\nafl-sp-replay --net ",
          out);
    put_quoted(out, endpoint);
    fputs(" -i FILE -- ", out);
    put_command(out, target->argv);
    fputs("\nWith --real, or an ordinary build of the program, it is played over a real socket.\n"
          "The inputs in ../triage suit that best, since they echo the server's tokens.\n",
          out);
    free(endpoint);
}

void setup_write_crash_readme(const char *dir, const struct options *options) {
    struct draft draft;
    FILE *out = draft_begin(&draft);
    fputs("These inputs crashed the target under this command:\n\n", out);
    put_command(out, options->output.command_line);
    if (options->target.net.transport)
        put_session_advice(out, &options->target);
    else
        fputs("\nTo see a crash again, give the target the file in place of @@, or on stdin;\n"
              "a libFuzzer harness takes the file as its argument.\n",
              out);
    if (options->target.memory_limit)
        fprintf(out, "Some may need the same memory limit, which was %" PRIu64 " MB.\n",
                options->target.memory_limit >> 20);
    draft_replace(&draft, dir, "crashes/README.txt");
}
