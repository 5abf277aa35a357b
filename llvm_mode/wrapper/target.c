#include "llvm_mode/wrapper/target.h"

#include "sp_base/alloc.h"
#include "sp_base/files.h"

#include <string.h>

/* Spells a Linux triple in one way, as ARCHITECTURE-linux-ENVIRONMENT. NULL for other systems. */
static char *plain_triple(const char *triple) {
    const char *environment = strstr(triple, "-linux");
    if (!environment)
        return NULL;
    environment += strlen("-linux");
    char *architecture = must(strndup(triple, strcspn(triple, "-")));
    const char *usual = is_one_of(architecture, "amd64")     ? "x86_64"
                        : is_one_of(architecture, "arm64")   ? "aarch64"
                        : is_one_of(architecture, "ppc64le") ? "powerpc64le"
                                                             : architecture;
    char *plain = xformat("%s-linux%s", usual, *environment ? environment : "-gnu");
    free(architecture);
    return plain;
}

static bool is_spelling_of(const char *triple, const char *plain) {
    char *other = plain_triple(triple);
    bool same = other && strcmp(other, plain) == 0;
    free(other);
    return same;
}

/* Looks for afl-sp-rt-TRIPLE.o. */
static const char *find_suffix(const char *folder, const char *plain) {
    struct names names;
    if (!dir_list(folder, &names))
        return NULL;
    char *suffix = NULL;
    for (size_t i = 0; i < names.count && !suffix; i++) {
        char *dot = strrchr(names.items[i], '.');
        const char *triple = after(names.items[i], "afl-sp-rt-");
        if (!triple || !dot || strcmp(dot, ".o") != 0)
            continue;
        *dot = 0;
        if (is_spelling_of(triple, plain))
            suffix = xformat("-%s", triple);
    }
    names_free(&names);
    return suffix;
}

struct target target_find(const struct request *request, const struct toolchain *toolchain) {
    if (request->device_only)
        return (struct target){.name = "a GPU or other device"};
    /* Starting clang costs as much as compiling a small file, so it is asked only on a hint. If
     * it has no answer, the command itself will tell the user why. */
    char *triple = request->may_be_foreign || !toolchain->is_stock_clang
                       ? toolchain_ask(toolchain, &request->target_flags, "-print-effective-triple")
                       : NULL;
    if (!triple)
        return (struct target){.name = HOST_TRIPLE, .suffix = ""};
    triple[strcspn(triple, "\n")] = 0;
    char *plain = plain_triple(triple);
    if (!plain)
        return (struct target){.name = triple};
    return (struct target){
        .name = plain,
        .suffix = is_spelling_of(HOST_TRIPLE, plain) ? "" : find_suffix(toolchain->folder, plain),
        .could_have_runtime = strstr(plain, "64") && !strstr(plain, "32"),
    };
}

char *target_file(const struct target *target, const struct toolchain *toolchain, const char *stem,
                  const char *extension) {
    char *name = xformat("%s%s%s", stem, target->suffix, extension);
    char *path = toolchain_file(toolchain, name);
    free(name);
    return path;
}
