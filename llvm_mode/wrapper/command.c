#include "llvm_mode/wrapper/command.h"

#include "llvm_mode/wrapper/cache.h"
#include "llvm_mode/wrapper/link.h"
#include "llvm_mode/wrapper/lists.h"
#include "llvm_mode/wrapper/notes.h"
#include "llvm_mode/wrapper/settings.h"
#include "sp_base/alloc.h"
#include "sp_base/files.h"

#include <string.h>
#include <unistd.h>

enum { SOURCE_SCAN_LIMIT = 16 << 20 };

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

/* Builds also run the preprocessor over linker scripts, lists and configure's
 * probes, and read what it prints; and no declaration may come before that of a C++20 module. */
static bool declarations_do_harm(const struct request *request) {
    bool text = request->product == PRODUCT_TEXT;
    bool delicate = text ? !request->sources.count || request->no_line_markers || request->is_probe
                         : request->has_module;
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
    char *prelude = toolchain_file(toolchain, "afl-sp.h");
    /* The prelude is a part of the compiler, and strict build systems refuse a dependency that
     * they were not told of. This is the one name that clang leaves out of its lists. But a
     * precompiled header must be able to find its files again. */
    if (request->lists_dependencies && !request->saves_syntax) {
        WORDS_ADD(place, "-include", "<built-in>");
        add_virtual_file(place, "<built-in>", prelude);
    } else {
        WORDS_ADD(place, "-include", prelude);
    }
    free(prelude);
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
    lists_export(request);
    cache_disable_behind();
}

/* Not every flag of ours applies to every input, and -Werror must not see that. */
static void append_quietly(struct words *command, struct words *ours) {
    if (!ours->count)
        return;
    words_add(command, "--start-no-unused-arguments");
    words_append(command, ours);
    words_add(command, "--end-no-unused-arguments");
    words_free(ours);
}

static void add_all(const struct request *request, const struct toolchain *toolchain,
                    const struct target *target, struct additions *add) {
    add_macros(request, toolchain, add);
    add_defaults(request, add);
    bool sanitizes = settings_add_flags(&add->after) || request->sanitizes;
    if (request->has_code && request->product != PRODUCT_TEXT)
        add_instrumentation(request, toolchain, add);
    link_add_flags(request, toolchain, target, &add->after);
    /* Draws the harness out of an archive, which comes before the driver that needs it. */
    if (request->product == PRODUCT_PROGRAM && request->fuzzer)
        words_add(&add->before, "-Wl,-u,LLVMFuzzerTestOneInput");
    /* A sanitizer's runtime lies in the program, so -z defs must be overruled. */
    if (request->product == PRODUCT_LIBRARY && sanitizes)
        words_add(&add->after, "-Wl,--unresolved-symbols=ignore-all");
}

void command_build(const struct request *request, const struct toolchain *toolchain,
                   struct words *command) {
    struct additions add = {0};
    struct target target = target_find(request, toolchain);
    if (target.suffix) {
        toolchain_check(toolchain);
        add_all(request, toolchain, &target, &add);
        note_ignored_variables(request);
    } else {
        note_foreign_target(request, &target);
    }
    cache_add_flags(request, toolchain, &add.after);
    append_quietly(command, &add.before);
    words_append(command, &request->arguments);
    append_quietly(command, &add.after);
}

void command_build_plain(const struct request *request, const struct words *arguments,
                         const struct toolchain *toolchain, struct words *command) {
    if (request->has_input)
        cache_add_flags(request, toolchain, command);
    for (size_t i = 0; i < arguments->count; i++)
        if (!after(arguments->items[i], "--afl"))
            words_add(command, arguments->items[i]);
}
