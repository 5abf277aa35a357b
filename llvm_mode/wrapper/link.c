#include "llvm_mode/wrapper/link.h"

#include "llvm_mode/wrapper/fuzzer_path.h"
#include "sp_base/alloc.h"
#include "sp_base/files.h"

#include <errno.h>
#include <string.h>

enum { PATH_OBJECT_LIMIT = 1 << 20 };

/* As a linker flag, a file is safe from the user's -x. */
static void link_file(struct words *flags, char *allocated_path) {
    words_add(flags, "-Xlinker");
    words_take(flags, allocated_path);
}

/* Returns the path of an object that defines __sp_fuzzer_path. An installation may be moved
 * and may be read-only, so the path is filled into a copy at each link. */
static char *fuzzer_path_object(const struct request *request, const struct toolchain *toolchain,
                                const struct target *target) {
    char *blank = target_file(target, toolchain, "afl-sp-path", ".o");
    size_t size;
    uint8_t *object = file_read(blank, PATH_OBJECT_LIMIT, &size, NULL);
    char *room = object ? memmem(object, size, FUZZER_PATH_BLANK, sizeof FUZZER_PATH_BLANK) : NULL;
    if (!room || size - (size_t)(room - (char *)object) < FUZZER_PATH_ROOM)
        refuse("'%s' is damaged.\n  Run make, or install afl-sp again.", blank);
    strncpy(room, toolchain_fuzzer(toolchain), FUZZER_PATH_ROOM - 1);
    if (!request->link_dependency_file)
        return share_bytes(object, size);
    /* The linker lists its inputs for the build system, which would link again and again
     * if one of them had gone. */
    char *kept = xformat("%s.afl-sp.o", request->link_dependency_file);
    if (!file_replace(kept, object, size))
        refuse("cannot write '%s': %s.\n  Check that its folder exists and is writable.", kept,
               strerror(errno));
    return kept;
}

/* clang gives a path for a file that it finds, and else repeats the name. */
static bool is_installed(const struct request *request, const struct toolchain *toolchain,
                         const char *library, const char *extension) {
    char *question = xformat("-print-file-name=%s%s", library, extension);
    char *answer = toolchain_ask(toolchain, &request->target_flags, question);
    bool found = answer && strchr(answer, '/');
    free(question);
    free(answer);
    return found;
}

static bool has_cxx_library(const struct request *request, const struct toolchain *toolchain) {
    const char *name = request->cxx_library;
    /* Where clang's default is libc++, libstdc++ may be missing. */
    const char *libraries[] = {name ? name : "libstdc++", name ? NULL : "libc++", NULL};
    for (const char **library = libraries; *library; library++)
        if (is_installed(request, toolchain, *library, ".a") ||
            is_installed(request, toolchain, *library, ".so"))
            return true;
    return false;
}

/* clang's -fsanitize=fuzzer links these for libFuzzer's sake, and builds count on them. We need no
 * C++ library ourselves, so a machine that lacks one goes without. */
static void add_libfuzzers_libraries(const struct request *request,
                                     const struct toolchain *toolchain, struct words *flags) {
    words_add(flags, "-Wl,--push-state,--as-needed");
    if (!request->cxx_driver && !request->no_default_libraries && !request->no_cxx_library &&
        has_cxx_library(request, toolchain)) {
        /* clang turns -lstdc++ into the library that -stdlib or its own default names. */
        if (request->static_cxx_library)
            WORDS_ADD(flags, "-Wl,--push-state,-Bstatic", "-lstdc++", "-Wl,--pop-state");
        else
            words_add(flags, "-lstdc++");
    }
    words_add(flags, "-Wl,-lm,-lpthread,-lrt,-ldl,--pop-state");
}

static void add_runtime(const struct request *request, const struct toolchain *toolchain,
                        const struct target *target, struct words *flags) {
    /* Last, since its constructor starts the fork server and so should follow the program's. */
    link_file(flags, target_file(target, toolchain, "afl-sp-rt", ".o"));
    char *exports = toolchain_file(toolchain, "afl-sp-exports.txt");
    link_file(flags, xformat("--dynamic-list=%s", exports));
    free(exports);
    if (request->fuzzer || request->names_driver)
        link_file(flags, fuzzer_path_object(request, toolchain, target));
    if (request->fuzzer) {
        /* Last, so that a program with its own main gets no driver. */
        link_file(flags, target_file(target, toolchain, "libAFLDriver", ".a"));
        add_libfuzzers_libraries(request, toolchain, flags);
    }
    if (request->no_default_libraries)
        words_add(flags, "-lc");
}

void link_add_flags(const struct request *request, const struct toolchain *toolchain,
                    const struct target *target, struct words *flags) {
    /* Without libc there can be no runtime; instrumented code runs all the same. */
    bool has_libc = !request->no_default_libraries || request->names_libc;
    if (request->product == PRODUCT_PROGRAM && has_libc)
        add_runtime(request, toolchain, target, flags);
    if (request->product == PRODUCT_LIBRARY)
        link_file(flags, target_file(target, toolchain, "libafl-sp-ijon", ".a"));
}
