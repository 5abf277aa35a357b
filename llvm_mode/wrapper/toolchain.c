#include "llvm_mode/wrapper/toolchain.h"

#include "sp_base/alloc.h"

#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool holds(const char *folder, const char *name) {
    char *path = xformat("%s/%s", folder, name);
    bool found = access(path, R_OK) == 0;
    free(path);
    return found;
}

/* A flat folder, a checkout, and an installed prefix. */
static char *search_from(const char *base) {
    static const char *const places[] = {".", "build/lib", "../lib"};
    for (size_t i = 0; base && i < ARRAY_LEN(places); i++) {
        char *place = xformat("%s/%s", base, places[i]);
        char *folder = holds(place, "afl-sp.h") ? realpath(place, NULL) : NULL;
        free(place);
        if (folder)
            return folder;
    }
    return NULL;
}

/* An AFL_PATH without our files is passed over: it may be left from AFL++. */
static char *find_folder(void) {
    char *self = realpath("/proc/self/exe", NULL);
    char *folder = search_from(setting("AFL_PATH"));
    if (!folder && self)
        folder = search_from(dirname(self));
    free(self);
    if (!folder)
        refuse("cannot find afl-sp.h and the runtime near this program.\n"
               "  Run make, or set AFL_PATH to the folder that holds them.");
    return folder;
}

/* AFL's compiler names include afl-clang, and users link cc to us. */
static bool is_another_program(const char *path) {
    struct stat info, self;
    if (stat(path, &info) != 0 || !S_ISREG(info.st_mode) || access(path, X_OK) != 0)
        return false;
    return stat("/proc/self/exe", &self) != 0 || self.st_dev != info.st_dev ||
           self.st_ino != info.st_ino;
}

static char *find_program(const char *name) {
    if (strchr(name, '/'))
        return is_another_program(name) ? xstrdup(name) : NULL;
    const char *search = setting("PATH");
    for (const char *at = search ? search : "/usr/bin:/bin"; *at; at += *at == ':') {
        int length = (int)strcspn(at, ":");
        char *path = length ? xformat("%.*s/%s", length, at, name) : xformat("./%s", name);
        if (is_another_program(path))
            return path;
        free(path);
        at += length;
    }
    return NULL;
}

static int number_after(const char *text, const char *mark) {
    const char *found = text ? strstr(text, mark) : NULL;
    return found ? (int)strtol(found + strlen(mark), NULL, 10) : 0;
}

/* Returns 0 unless the real path is clang's, and shows its version. */
static int major_in_path(const char *compiler) {
    char *real = realpath(compiler, NULL);
    int major = number_after(real, "/bin/clang-");
    if (!major && real && strstr(real, "/bin/clang"))
        major = number_after(real, "/usr/lib/llvm-");
    free(real);
    return major;
}

/* Returns 0 if it is not clang. Starting clang costs as much as compiling a
 * small file, so its real path is asked first. */
static int clang_major(const char *compiler) {
    int major = major_in_path(compiler);
    if (major)
        return major;
    char *version = program_output((char *[]){(char *)compiler, "--version", NULL});
    major = number_after(version, "clang version ");
    free(version);
    return major;
}

static char *plugin_name(int major) {
    return xformat("afl-sp-llvm%d.so", major);
}

static bool has_plugin(const char *folder, int major) {
    char *name = plugin_name(major);
    bool found = holds(folder, name);
    free(name);
    return found;
}

/* The system's default if a plugin fits it, else the newest that one fits. */
static char *default_compiler(const char *folder, const char *name, int *version) {
    char *usual = find_program(name);
    *version = usual ? clang_major(usual) : 0;
    if (has_plugin(folder, *version))
        return usual;
    for (int major = NEWEST_LLVM; major >= OLDEST_LLVM; major--) {
        char *versioned = xformat("%s-%d", name, major);
        char *path = has_plugin(folder, major) ? find_program(versioned) : NULL;
        free(versioned);
        if (path) {
            free(usual);
            *version = major;
            return path;
        }
    }
    if (!usual)
        refuse("cannot find %s in PATH.\n  Install clang, or name it in AFL_CC and AFL_CXX.", name);
    return usual;
}

struct toolchain toolchain_find(bool cxx) {
    struct toolchain toolchain = {.folder = find_folder()};
    /* With AFL_CC alone, C++ uses the same clang, so that the objects fit together. */
    bool borrowed = cxx && !setting("AFL_CXX");
    const char *variable = cxx && !borrowed ? "AFL_CXX" : "AFL_CC";
    const char *chosen = setting(variable);
    char *path =
        chosen ? find_program(chosen)
               : default_compiler(toolchain.folder, cxx ? "clang++" : "clang", &toolchain.major);
    if (!path)
        refuse("%s is '%s', which is not a program, or is this wrapper itself.\n"
               "  Set it to a clang, such as clang-19, or unset it.",
               variable, chosen);
    words_take(&toolchain.compiler, path);
    if (chosen)
        toolchain.major = clang_major(path);
    /* A name such as aarch64-linux-gnu-clang chooses a target. */
    toolchain.is_stock_clang = after(strrchr(path, '/'), "/clang") && major_in_path(path);
    if (chosen && borrowed)
        words_add(&toolchain.compiler, "--driver-mode=g++");
    return toolchain;
}

char *toolchain_file(const struct toolchain *toolchain, const char *name) {
    if (!holds(toolchain->folder, name))
        refuse("'%s' holds no %s.\n  Run make, or install afl-sp again.", toolchain->folder, name);
    return xformat("%s/%s", toolchain->folder, name);
}

void toolchain_check(const struct toolchain *toolchain) {
    const char *compiler = toolchain->compiler.items[0];
    int major = toolchain->major;
    if (!major)
        refuse("'%s' is not clang, which the instrumentation needs.\n"
               "  Unset AFL_CC and AFL_CXX, or set them to a clang from %d to %d.",
               compiler, OLDEST_LLVM, NEWEST_LLVM);
    if (major < OLDEST_LLVM || (major > NEWEST_LLVM && !has_plugin(toolchain->folder, major)))
        refuse("'%s' is clang %d, and afl-sp supports %d to %d.\n"
               "  Install one of those, and name it in AFL_CC if it is not found.",
               compiler, major, OLDEST_LLVM, NEWEST_LLVM);
}

char *toolchain_plugin(const struct toolchain *toolchain) {
    const char *compiler = toolchain->compiler.items[0];
    int major = toolchain->major;
    if (!has_plugin(toolchain->folder, major))
        refuse("'%s' is clang %d, and '%s' holds no plugin for it.\n"
               "  Install llvm-%d-dev and run 'make plugins', or choose another clang with AFL_CC.",
               compiler, major, toolchain->folder, major);
    char *name = plugin_name(major);
    char *path = toolchain_file(toolchain, name);
    free(name);
    return path;
}

const char *toolchain_fuzzer(const struct toolchain *toolchain) {
    /* A flat folder, an installed prefix, and a checkout. */
    static const char *const places[] = {".", "../bin", "../.."};
    char *found = NULL;
    for (size_t i = 0; i < ARRAY_LEN(places) && !found; i++) {
        char *path = xformat("%s/%s/afl-fuzz", toolchain->folder, places[i]);
        found = realpath(path, NULL);
        free(path);
    }
    return found ? found : "";
}

char *toolchain_ask(const struct toolchain *toolchain, const struct words *flags,
                    const char *question) {
    struct words command = {0};
    words_append(&command, &toolchain->compiler);
    words_append(&command, flags);
    words_add(&command, question);
    char *answer = program_output(command.items);
    words_free(&command);
    return answer;
}
