#include "llvm_mode/wrapper/cache.h"

#include "llvm_mode/wrapper/lists.h"
#include "sp_base/alloc.h"
#include "sp_base/files.h"
#include "sp_base/monotonic.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

/* Scripts may stand between ccache and us. */
enum { ANCESTORS_SEARCHED = 3 };

static pid_t parent_of(pid_t process) {
    char *path = xformat("/proc/%d/stat", process);
    FILE *in = fopen(path, "re");
    char line[256] = "";
    const char *name_end = in && fgets(line, sizeof line, in) ? strrchr(line, ')') : NULL;
    if (in)
        fclose(in);
    free(path);
    return name_end ? (pid_t)strtol(name_end + strlen(") S"), NULL, 10) : 0;
}

/* The path of the ccache that has started us, or NULL. */
static char *ccache_in_front(void) {
    pid_t process = getppid();
    for (int i = 0; i < ANCESTORS_SEARCHED && process > 0; i++, process = parent_of(process)) {
        char *link = xformat("/proc/%d/exe", process), *program = realpath(link, NULL);
        free(link);
        if (program && strcmp(basename(program), "ccache") == 0)
            return program;
        free(program);
    }
    return NULL;
}

static uint64_t hash_text(const char *text) {
    return text ? XXH64(text, strlen(text), 0) : 0;
}

/* As ccache knows a compiler: by its size and time. */
static uint64_t hash_program(const char *path) {
    struct stat info = {0};
    stat(path, &info);
    int64_t facts[] = {info.st_size, info.st_mtim.tv_sec, info.st_mtim.tv_nsec};
    return XXH64(facts, sizeof facts, hash_text(path));
}

static uint64_t hash_content(const char *path) {
    size_t size;
    uint8_t *content = file_read(path, LIST_SIZE_LIMIT, &size, NULL);
    uint64_t hash = content ? XXH64(content, size, hash_text(path)) : 0;
    free(content);
    return hash;
}

/* Of all that decides the object and that ccache cannot see. A sum, so order does not matter. */
static uint64_t fingerprint(const struct request *request, const struct toolchain *toolchain) {
    /* The folder is in the line tables, which ccache does not know that we add. */
    uint64_t sum = hash_text(get_current_dir_name()) + hash_program(toolchain->compiler.items[0]);
    struct names ours = {0};
    dir_list(toolchain->folder, &ours);
    for (size_t i = 0; i < ours.count; i++) {
        char *path = xformat("%s/%s", toolchain->folder, ours.items[i]);
        if (after(ours.items[i], "afl-sp"))
            sum += hash_program(path);
        free(path);
    }
    names_free(&ours);
    for (char **entry = environ; *entry; entry++) {
        char *name = must(strndup(*entry, strcspn(*entry, "=")));
        if (after(name, "AFL_") && !after(name, "AFL_SP_INTERNAL_") &&
            !is_one_of(name, "AFL_QUIET AFL_DEBUG") && setting(name))
            sum += hash_text(*entry) + (lists_know(name) ? hash_content(setting(name)) : 0);
        free(name);
    }
    for (size_t i = 0; i < request->coverage_allowed.count; i++)
        sum += hash_content(request->coverage_allowed.items[i]);
    for (size_t i = 0; i < request->coverage_ignored.count; i++)
        sum += hash_content(request->coverage_ignored.items[i]);
    /* An object from the cache would add nothing to the dictionary. */
    if (setting("AFL_LLVM_DICT2FILE"))
        sum += monotonic_ns();
    return sum;
}

static bool is_in_depend_mode(const char *ccache) {
    char *answer = program_output((char *[]){(char *)ccache, "--get-config", "depend_mode", NULL});
    bool is = answer && after(answer, "true");
    free(answer);
    return is;
}

/* ccache has three ways to know an object. Its direct and depend modes hash the files that an
 * earlier compilation read, and do not run us at all; they give up on a compilation that names
 * anything but a regular file. That leaves it to hash what we print under -E, file names and all.
 */
void cache_add_flags(const struct request *request, const struct toolchain *toolchain,
                     struct words *flags) {
    bool preprocesses = request->product == PRODUCT_TEXT;
    char *ccache = preprocesses != request->lists_dependencies ? ccache_in_front() : NULL;
    if (ccache && preprocesses) {
        char *name = xformat("afl-sp-build-%016" PRIx64, fingerprint(request, toolchain));
        WORDS_ADD(flags, "-Xclang", "-include", "-Xclang", name);
        add_virtual_file(flags, name, "/dev/null");
        free(name);
    } else if (ccache && is_in_depend_mode(ccache)) {
        WORDS_ADD(flags, "-Xclang", "-fdepfile-entry=/dev/null");
    }
    free(ccache);
}

void cache_disable_behind(void) {
    setenv("CCACHE_DISABLE", "1", 1);
}
