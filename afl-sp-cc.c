/* afl-sp-cc: stands in for the compiler, and runs clang with our plugin, macros
 * and runtime. A name with "++" in it compiles C++. */
#include "llvm_mode/wrapper/command.h"
#include "llvm_mode/wrapper/response.h"
#include "llvm_mode/wrapper/settings.h"
#include "sp_base/alloc.h"
#include "sp_base/version.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define VERSION_LINE "afl-sp-cc " AFL_SP_VERSION "\n"

static void print_help(FILE *out) {
    fputs("Usage: afl-sp-cc [CLANG OPTION]... FILE...\n"
          "  or:  afl-sp-c++ [CLANG OPTION]... FILE...\n"
          "Compiles C or C++ for afl-fuzz. Use it wherever a build uses its compiler:\n"
          "CC=afl-sp-cc CXX=afl-sp-c++ ./configure && make\n"
          "\nOptions:\n"
          "  -fsanitize=fuzzer    link a main that runs LLVMFuzzerTestOneInput\n"
          "  --afl-noopt          the same as AFL_NOOPT\n"
          "  --afl-version        show the version of afl-sp alone\n"
          "  -h                   show this help; --help shows clang's first\n"
          "\nEnvironment:\n",
          out);
    settings_print_help(out);
}

/* Build systems read clang's answer, so it comes first and, for the version, is
 * all that stdout gets. Returns false if clang has none. */
static bool answer_after_clang(const struct toolchain *toolchain, const char *question) {
    char *answer = toolchain_ask(toolchain, &(struct words){0}, question);
    if (!answer)
        return false;
    fputs(answer, stdout);
    fflush(stdout);
    free(answer);
    if (strcmp(question, "--version") == 0) {
        fputs(VERSION_LINE, stderr);
    } else {
        putchar('\n');
        print_help(stdout);
    }
    return true;
}

static bool wants_plain_compiler(const struct words *arguments) {
    for (size_t i = 0; i < arguments->count; i++)
        if (is_one_of(arguments->items[i], "--afl-noopt --afl_noopt"))
            return true;
    return setting("AFL_NOOPT");
}

static _Noreturn void run(const struct words *command) {
    if (setting("AFL_DEBUG"))
        fprintf(stderr, "afl-sp-cc: %s", response_join(command->items));
    char *compiler = command->items[0];
    execv(compiler, command->items);
    /* What came in response files may only fit in one. */
    if (errno == E2BIG) {
        char *file = xformat("@%s", share_text(response_join(command->items + 1)));
        execv(compiler, (char *[]){compiler, file, NULL});
    }
    refuse("cannot run '%s': %s.\n  Install clang, or name it in AFL_CC and AFL_CXX.", compiler,
           strerror(errno));
}

int main(int argc, char **argv) {
    if (argc < 2) {
        print_help(stderr);
        return 1;
    }
    const char *question = argc == 2 ? argv[1] : "";
    if (is_one_of(question, "-h -hh")) {
        print_help(stdout);
        return 0;
    }
    if (strcmp(question, "--afl-version") == 0) {
        fputs(VERSION_LINE, stdout);
        return 0;
    }
    bool cxx = strstr(program_invocation_short_name, "++");
    struct toolchain toolchain = toolchain_find(cxx);
    if (is_one_of(question, "--version --help") && answer_after_clang(&toolchain, question))
        return 0;

    struct words arguments = {0}, command = {0};
    response_expand(argv + 1, &arguments);
    struct request request;
    request_parse(&arguments, cxx, &request);

    words_append(&command, &toolchain.compiler);
    if (request.has_input && !wants_plain_compiler(&arguments))
        command_build(&request, &toolchain, &command);
    else
        command_build_plain(&request, &arguments, &toolchain, &command);
    run(&command);
}
