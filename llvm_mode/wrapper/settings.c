#include "llvm_mode/wrapper/settings.h"

#include "llvm_mode/wrapper/response.h"
#include "sp_base/alloc.h"

#include <string.h>

static const struct variable {
    const char *name, *help;
    const char *flags;    /* Added when it is set. */
    const char *excludes; /* The variables that cannot be set with it. */
} variables[] = {
    {"AFL_CC", "the clang to run", "", ""},
    {"AFL_CXX", "the clang to run for C++ (default: AFL_CC)", "", ""},
    {"AFL_PATH", "the folder of the plugin and the runtime", "", ""},
    {"AFL_USE_ASAN", "add AddressSanitizer",
     "-fsanitize=address -U_FORTIFY_SOURCE -fno-omit-frame-pointer",
     "AFL_USE_MSAN AFL_USE_TSAN AFL_HARDEN"},
    {"AFL_USE_MSAN", "add MemorySanitizer",
     "-fsanitize=memory -U_FORTIFY_SOURCE -fno-omit-frame-pointer",
     "AFL_USE_TSAN AFL_USE_LSAN AFL_HARDEN"},
    {"AFL_USE_UBSAN", "add UndefinedBehaviorSanitizer, which traps",
     "-fsanitize=undefined -fsanitize-undefined-trap-on-error -fno-sanitize-recover=all "
     "-fno-omit-frame-pointer",
     ""},
    {"AFL_USE_TSAN", "add ThreadSanitizer", "-fsanitize=thread -fno-omit-frame-pointer",
     "AFL_USE_LSAN"},
    {"AFL_USE_LSAN", "add LeakSanitizer", "-fsanitize=leak", ""},
    {"AFL_USE_CFISAN", "add control-flow integrity checks, and LTO",
     "-fsanitize=cfi -flto -fvisibility=hidden", ""},
    {"AFL_HARDEN", "add stack protectors and _FORTIFY_SOURCE",
     "-fstack-protector-all -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2", ""},
    {"AFL_NO_BUILTIN", "keep calls to strcmp, memcmp and the like",
     "-fno-builtin-strcmp -fno-builtin-strncmp -fno-builtin-strcasecmp -fno-builtin-strncasecmp "
     "-fno-builtin-memcmp -fno-builtin-bcmp -fno-builtin-strstr -fno-builtin-strcasestr",
     ""},
    {"AFL_OPT_LEVEL", "the -O level where the command gives none (default: 3)", "", ""},
    {"AFL_DONT_OPTIMIZE", "add no -O level and no line tables", "", ""},
    {"AFL_LLVM_ALLOWLIST", "a list of the only files and functions to instrument", "", ""},
    {"AFL_LLVM_DENYLIST", "a list of the files and functions to leave alone", "", ""},
    {"AFL_LLVM_DICT2FILE", "a dictionary to append compared constants to", "", ""},
    {"AFL_NOOPT", "be the plain compiler, as for a configure run", "", ""},
    {"AFL_DEBUG", "show the command that is run", "", ""},
    {"AFL_QUIET", "print no notes", "", ""},
};

bool settings_add_flags(struct words *command) {
    bool sanitizes = false;
    const struct variable *end = variables + ARRAY_LEN(variables);
    for (const struct variable *one = variables; one < end; one++) {
        if (!setting(one->name))
            continue;
        for (const struct variable *other = variables; other < end; other++)
            if (is_one_of(other->name, one->excludes) && setting(other->name))
                refuse("%s and %s cannot be used together.\n  Unset one, and build twice.",
                       one->name, other->name);
        response_split(one->flags, command);
        sanitizes |= after(one->flags, "-fsanitize=") != NULL;
    }
    return sanitizes;
}

bool settings_know(const char *variable) {
    for (size_t i = 0; i < ARRAY_LEN(variables); i++)
        if (strcmp(variable, variables[i].name) == 0)
            return true;
    return false;
}

void settings_print_help(FILE *out) {
    for (size_t i = 0; i < ARRAY_LEN(variables); i++)
        fprintf(out, "  %-20s %s\n", variables[i].name, variables[i].help);
}
