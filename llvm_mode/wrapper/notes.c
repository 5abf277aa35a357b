#include "llvm_mode/wrapper/notes.h"

#include "llvm_mode/wrapper/lists.h"
#include "llvm_mode/wrapper/settings.h"
#include "sp_base/alloc.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Ways of getting from AFL++ what every build of ours has, and ways of running its tools. */
static const char *const variants[] = {
    "AFL_LLVM_LAF_*",
    "LAF_*",
    "AFL_*CMPLOG",
    "AFL_LLVM_INSTRUMENT",
    "AFL_LLVM_INSTRIM*",
    "AFL_LLVM_CTX*",
    "AFL_LLVM_CALLER",
    "AFL_*NGRAM_SIZE",
    "AFL_*TRACE_PC",
    "AFL_INST_RATIO",
    "AFL_CC_COMPILER",
    "AFL_LLVM_MAP_*",
    "AFL_LLVM_LTO_*",
    "AFL_LLVM_*ZERO",
    "AFL_LLVM_AUTODICTIONARY",
    "AFL_LLVM_SKIPSINGLEBLOCK",
    "AFL_LLVM_THREADSAFE_INST",
    "AFL_LLVM_IJON_STATE_MAX",
    "AFL_LLVM_DICT2FILE_NO_MAIN",
    "AFL_LLVM_NO_RPATH",
    "AFL_GCC_OUT_OF_LINE",
    "AFL_GCC_SKIP_NEVERZERO",
    "AFL_GCC_DISABLE_VERSION_CHECK",
    NULL,
};

/* All that AFL++'s compilers read. Any of these that is neither honoured nor a variant asks for
 * something that the build will lack. */
static const char *const compile_time[] = {
    "AFL_LLVM_*",
    "AFL_GCC_*",
    "AFL_USE_[!QF]*SAN",
    "AFL_*SAN_VERBOSE",
    "AFL_SAN_NO_INST",
    "AFL_AS",
    "AFL_AS_*",
    "AFL_KEEP_ASSEMBLY",
    "AFL_LD",
    "AFL_REAL_LD",
    "AFL_LD_PASSTHROUGH",
    "AFL_PASSTHROUGH",
    "AFL_GCJ",
    "AFL_CLANG_MODE",
    "AFL_COMPILER_LAUNCHER",
    NULL,
};

static bool matches(const char *name, const char *const *patterns) {
    while (*patterns && fnmatch(*patterns, name, 0) != 0)
        patterns++;
    return *patterns;
}

static bool is_variant(const char *name) {
    return matches(name, variants);
}

static bool is_lacking(const char *name) {
    /* Annotations always work. */
    return matches(name, compile_time) && !is_variant(name) && !settings_know(name) &&
           !lists_know(name) && strcmp(name, "AFL_LLVM_IJON") != 0;
}

static void name_variables(bool (*is_meant)(const char *), const char *kind, const char *reason) {
    size_t count = 0;
    for (char **entry = environ; *entry; entry++) {
        char *name = must(strndup(*entry, strcspn(*entry, "=")));
        if (is_meant(name) && setting(name)) {
            if (!count++)
                fprintf(stderr, "afl-sp-cc: %s: ignoring %s", kind, name);
            else
                fprintf(stderr, ", %s", name);
        }
        free(name);
    }
    if (count)
        fprintf(stderr, ": %s.\n", reason);
}

/* Some configure scripts take any text on stderr for a failed probe. So a mere note goes to a
 * log only when something is linked, which also keeps it from coming once for each file. */
static bool wants_notes(const struct request *request) {
    return !setting("AFL_QUIET") && !request->is_probe && request->product != PRODUCT_TEXT &&
           (request->product >= PRODUCT_LIBRARY || isatty(STDERR_FILENO));
}

void note_ignored_variables(const struct request *request) {
    if (wants_notes(request))
        name_variables(is_variant, "note",
                       "every build has exact edges, compare logging and a dictionary");
    enum product first_told = setting("AFL_QUIET") ? PRODUCT_PROGRAM : PRODUCT_OBJECT;
    if (!request->is_probe && request->product >= first_told)
        name_variables(is_lacking, "warning",
                       "afl-sp has no such feature. To have it, build with AFL++, whose programs "
                       "afl-fuzz also runs");
}

void note_foreign_target(const struct request *request, const struct target *target) {
    /* Without the driver the link will fail, and the linker cannot say why. */
    bool lacks_driver = request->fuzzer && request->product == PRODUCT_PROGRAM;
    if (!lacks_driver && !wants_notes(request))
        return;
    fprintf(stderr, "afl-sp-cc: note: there is no runtime for %s, so this is not instrumented%s.",
            target->name, lacks_driver ? " and gets no main" : "");
    if (target->could_have_runtime)
        fprintf(stderr, " To fuzz it, run 'make runtime TARGET=%s' in afl-sp's source.",
                target->name);
    else if (strstr(target->name, "-linux"))
        fputs(" To fuzz it, build for 64 bits, or with AFL++, whose programs afl-fuzz also runs.",
              stderr);
    fputc('\n', stderr);
}
