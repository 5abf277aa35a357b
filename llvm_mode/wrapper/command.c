#include "llvm_mode/wrapper/command.h"

#include "llvm_mode/wrapper/lists.h"
#include "llvm_mode/wrapper/response.h"
#include "llvm_mode/wrapper/settings.h"
#include "sp_base/alloc.h"
#include "sp_base/files.h"

#include <string.h>
#include <unistd.h>

enum { SOURCE_SCAN_LIMIT = 16 << 20 };

/* What libraries import from the program, even those that it loads later. They
 * are spelt out because gold knows no patterns here. */
static const char *const exports[] = {
    "__sp_register_unit",     "__sp_unregister_unit",  "__sp_ijon_hints",
    "__afl_manual_init",      "__afl_persistent_loop", "__afl_fuzz_ptr",
    "__afl_area_ptr",         "__afl_fuzz_len",        "__afl_coverage_on",
    "__afl_coverage_off",     "__afl_coverage_skip",   "__afl_coverage_interesting",
    "__afl_coverage_discard",
};

/* As a linker flag, a file is safe from the user's -x. */
static void link_file(struct words *words, const struct toolchain *toolchain, const char *name) {
    words_add(words, "-Xlinker");
    words_take(words, toolchain_file(toolchain, name));
}

static bool uses_prelude(const struct words *sources) {
    bool found = false;
    for (size_t i = 0; i < sources->count && !found; i++) {
        size_t size;
        bool cut;
        char *text = (char *)file_read(sources->items[i], SOURCE_SCAN_LIMIT, &size, &cut);
        found = text && (strstr(text, "__AFL_") || strcasestr(text, "ijon_"));
        free(text);
    }
    return found;
}

/* Builds also run the preprocessor over linker scripts and lists, and read what
 * it prints; and no declaration may come before that of a C++20 module. */
static bool declarations_do_harm(const struct request *request) {
    bool text = request->product == PRODUCT_TEXT;
    bool delicate =
        text ? !request->sources.count || request->no_line_markers : request->has_module;
    return delicate && !uses_prelude(&request->sources);
}

/* clang swaps only the first -include for its precompiled form. */
static bool first_include_is_precompiled(const struct request *request) {
    static const char *const suffixes[] = {"gch", "pch"};
    bool found = false;
    for (size_t i = 0; request->first_include && i < ARRAY_LEN(suffixes) && !found; i++) {
        char *path = xformat("%s.%s", request->first_include, suffixes[i]);
        found = access(path, F_OK) == 0;
        free(path);
    }
    return found;
}

/* What the user's own flags can override goes before them, the rest after. */
struct additions {
    struct words before, after;
};

static void add_macros(const struct request *request, const struct toolchain *toolchain,
                       struct additions *add) {
    WORDS_ADD(&add->before, "-D__AFL_COMPILER=1", "-D__AFL_HAVE_MANUAL_CONTROL=1",
              "-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION=1");
    if (declarations_do_harm(request))
        words_add(&add->before, "-D__AFL_SP_MACROS_ONLY");
    struct words *place = first_include_is_precompiled(request) ? &add->after : &add->before;
    words_add(place, "-include");
    words_take(place, toolchain_file(toolchain, "afl-sp.h"));
}

static void add_defaults(const struct request *request, struct additions *add) {
    words_add(&add->before, "-fPIC");
    if (request->optimises || setting("AFL_DONT_OPTIMIZE"))
        return;
    const char *level = setting("AFL_OPT_LEVEL");
    if (level && !is_one_of(level, "0 1 2 3 s z g fast"))
        refuse("AFL_OPT_LEVEL is '%s'.\n  Set it to 0, 1, 2, 3, s, z, g or fast.", level);
    words_take(&add->before, xformat("-O%s", level ? level : "3"));
}

/* Variables are found through debug information, so all of it is always made;
 * the plugin then strips what the user did not ask for. */
static void add_instrumentation(const struct request *request, const struct toolchain *toolchain,
                                struct additions *add) {
    char *plugin = toolchain_plugin(toolchain);
    words_take(&add->after, xformat("-fpass-plugin=%s", plugin));
    free(plugin);
    WORDS_ADD(&add->after, "-g", "-fstandalone-debug");
    /* Or the fields of a struct that is only declared extern would have no names. */
    if (!request->has_cxx)
        words_add(&add->after, "-fno-eliminate-unused-debug-types");
    /* clang passes no_sanitize("coverage") on only if some coverage option is
     * set. This one, given alone, instruments nothing. */
    WORDS_ADD(&add->after, "-Xclang", "-fsanitize-coverage-indirect-calls");

    enum debug_level debug = request->debug;
    if (debug == DEBUG_UNSTATED)
        debug = setting("AFL_DONT_OPTIMIZE") ? DEBUG_NONE : DEBUG_LINES;
    if (debug == DEBUG_FULL)
        unsetenv("AFL_SP_INTERNAL_DEBUG");
    else
        setenv("AFL_SP_INTERNAL_DEBUG", debug == DEBUG_NONE ? "none" : "lines", 1);
    lists_export();
}

static void add_runtime(const struct request *request, const struct toolchain *toolchain,
                        struct additions *add) {
    if (request->narrow_flag)
        refuse("cannot link a program with %s: the runtime is 64-bit.\n"
               "  Build for 64 bits; or build with AFL++, whose programs afl-fuzz also runs.",
               request->narrow_flag);
    /* Last, since its constructor starts the fork server and so should follow the program's. */
    link_file(&add->after, toolchain, "afl-sp-rt.o");
    for (size_t i = 0; i < ARRAY_LEN(exports); i++)
        words_take(&add->before, xformat("-Wl,--export-dynamic-symbol=%s", exports[i]));
    if (request->fuzzer) {
        /* Last, so that a program with its own main gets no driver; -u still draws
         * the harness out of an archive. Harnesses count on libFuzzer's -lm. */
        words_add(&add->before, "-Wl,-u,LLVMFuzzerTestOneInput");
        link_file(&add->after, toolchain, "libAFLDriver.a");
        words_add(&add->after, "-Wl,--push-state,--as-needed,-lm,--pop-state");
    }
    if (request->no_default_libraries)
        words_add(&add->after, "-lc");
}

/* Not every flag of ours applies to every input, and -Werror must not see that. */
static void append_quietly(struct words *command, const struct words *ours) {
    words_add(command, "--start-no-unused-arguments");
    words_append(command, ours);
    words_add(command, "--end-no-unused-arguments");
}

void command_build(const struct request *request, const struct toolchain *toolchain,
                   struct words *command) {
    struct additions add = {0};
    add_macros(request, toolchain, &add);
    add_defaults(request, &add);
    bool sanitizes = settings_add_flags(&add.after) || request->sanitizes;
    if (request->has_code && request->product != PRODUCT_TEXT) {
        add_instrumentation(request, toolchain, &add);
        settings_accept_variants();
    }

    /* Without libc there can be no runtime; instrumented code runs all the same. */
    bool has_libc = !request->no_default_libraries || request->names_libc;
    if (request->product == PRODUCT_PROGRAM && has_libc)
        add_runtime(request, toolchain, &add);
    if (request->product == PRODUCT_LIBRARY && !request->narrow_flag)
        link_file(&add.after, toolchain, "libafl-sp-ijon.a");
    /* A sanitizer's runtime lies in the program, so -z defs must be overruled. */
    if (request->product == PRODUCT_LIBRARY && sanitizes)
        words_add(&add.after, "-Wl,--unresolved-symbols=ignore-all");

    append_quietly(command, &add.before);
    words_append(command, &request->arguments);
    append_quietly(command, &add.after);
    words_free(&add.before);
    words_free(&add.after);
}
