#include "sp_job/harnesses.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_engine/exec/program.h"
#include "sp_engine/output/disk.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

bool harnesses_named(const struct options *options) {
    const char *target = options->target.argv[0];
    /* As in a shell, a bare name is first that of a program in PATH. */
    char *program = strchr(target, '/') ? NULL : program_find_in_path(target);
    bool is_folder = !program && *target && disk_has(target, ".");
    free(program);
    return is_folder;
}

/* One that was built for libFuzzer counts too, so that it fails the job and is not passed over. */
static bool is_harness(const char *path) {
    struct program program = {0};
    if (fnmatch("@(afl-*|*.so|*.so.*)", basename(path), FNM_EXTMATCH) == 0 ||
        !program_read_path(&program, path))
        return false;
    bool is_one = program.harness || program.persistent ||
                  program_mentions(path, "max_total_time") ||
                  program_mentions(path, "LLVMFuzzerTestOneInput");
    if (!is_one && program.instrumented)
        note("'%s' is no harness, and is left out. Give it a job of its own.", path);
    /* An object file is none, but a program that has lost its permissions in a cache is. */
    return is_one && (access(path, X_OK) == 0 || !strchr(basename(path), '.'));
}

static struct names list_harnesses(const char *dir) {
    struct names names, paths = {0};
    if (!dir_list(dir, &names))
        die("Cannot read the folder '%s': %s.\n  Check its permissions.", dir, strerror(errno));
    for (size_t i = 0; i < names.count; i++) {
        char *path = xformat("%s%s%s", dir, dir[strlen(dir) - 1] == '/' ? "" : "/", names.items[i]);
        if (is_harness(path))
            names_add(&paths, path);
        else
            free(path);
    }
    names_free(&names);
    if (!paths.count)
        die("The folder '%s' holds no harness.\n  Build them with afl-sp-cc -fsanitize=fuzzer, or "
            "name one program.",
            dir);
    return paths;
}

static void *keep(struct harnesses *harnesses, void *allocated) {
    names_add(&harnesses->texts, allocated);
    return allocated;
}

static bool has_part_for_any(const char *dir, const struct names *paths) {
    for (size_t i = 0; i < paths->count; i++)
        if (disk_has(dir, basename(paths->items[i])))
            return true;
    return false;
}

/* A seed folder that has a part for no harness is for all of them. */
static struct string_list seeds_of(struct harnesses *harnesses, const struct string_list *dirs,
                                   const char *name) {
    struct string_list own = {keep(harnesses, xcalloc(dirs->count + 1, sizeof(char *))), 0};
    for (const char **dir = dirs->items; dir < dirs->items + dirs->count; dir++)
        if (disk_has(*dir, name))
            own.items[own.count++] = keep(harnesses, xformat("%s/%s", *dir, name));
        else if (!has_part_for_any(*dir, &harnesses->paths))
            own.items[own.count++] = *dir;
    return own;
}

struct harnesses harnesses_find(const struct options *options) {
    if (!options->stop.after_ms && !options->stop.after_executions)
        die("A folder of harnesses needs a budget to share out.\n  Give -V or -E.");
    struct harnesses harnesses = {.paths = list_harnesses(options->target.argv[0])};
    harnesses.count = harnesses.paths.count;
    harnesses.options = xcalloc(harnesses.count, sizeof *options);
    size_t words = 1;
    while (options->target.argv[words - 1])
        words++;
    for (size_t i = 0; i < harnesses.count; i++) {
        struct options *own = &harnesses.options[i];
        char **argv = keep(&harnesses, xmemdup(options->target.argv, words * sizeof *argv));
        const char *name = basename(argv[0] = harnesses.paths.items[i]);
        *own = *options;
        own->target.argv = argv;
        own->output.banner = name;
        own->output.dir = keep(&harnesses, xformat("%s/%s", options->output.dir, name));
        own->seeds.dirs = seeds_of(&harnesses, &options->seeds.dirs, name);
    }
    return harnesses;
}

void harnesses_free(struct harnesses *harnesses) {
    names_free(&harnesses->paths);
    names_free(&harnesses->texts);
    free(harnesses->options);
}
