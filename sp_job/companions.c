#include "sp_job/companions.h"

#include "sp_abi/libfuzzer_flags.h"
#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_base/text_file.h"
#include "sp_engine/exec/sanitizers.h"
#include "sp_engine/exec/temp_dir.h"
#include "sp_engine/host/process.h"
#include "sp_job/ini.h"

#include <ctype.h>
#include <libgen.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define OPTIONS_SIZE_LIMIT (1 << 20)

struct reading {
    struct options *options;
    struct companions *kept;
    const char *harness;
    struct sp_flags flags;
    struct names arguments; /* Flags for the harness's driver. */
    char *sanitizers[SANITIZERS];
    char *ignored;
};

static void *keep(struct reading *reading, void *allocated) {
    names_add(&reading->kept->texts, allocated);
    return allocated;
}

static void append_to_list(struct reading *reading, struct string_list *list, const char *item) {
    const char **items = keep(reading, xcalloc(list->count + 1, sizeof *items));
    for (size_t i = 0; i < list->count; i++)
        items[i] = list->items[i];
    items[list->count++] = item;
    list->items = items;
}

static bool is_among(const char *key, const char *const *keys) {
    while (*keys && strcmp(key, *keys) != 0)
        keys++;
    return *keys;
}

static const char *take_flag(struct reading *reading, const char *key, const char *setting) {
    static const char *const ours[] = {"max_len", "dict", "timeout", "close_fd_mask", NULL};
    static const char *const drivers[] = {"rss_limit_mb", "malloc_limit_mb", "detect_leaks", NULL};
    if (!is_among(key, ours) && !is_among(key, drivers))
        append_text(&reading->ignored, ", ", key);
    else if (sp_flags_take(&reading->flags, setting) == SP_FLAG_MALFORMED)
        return "the value must be a whole number";
    if (is_among(key, drivers))
        names_add(&reading->arguments, xformat("-%s", setting));
    return NULL;
}

static const char *take_key(void *context, const char *section, const char *key,
                            const char *value) {
    struct reading *reading = context;
    char *setting = keep(reading, xformat("%s=%s", key, value));
    if (strcmp(section, "libfuzzer") == 0)
        return take_flag(reading, key, setting);
    for (int i = 0; i < SANITIZERS; i++)
        if (strncasecmp(section, sanitizer_variables[i], strlen(section)) == 0 &&
            sanitizer_variables[i][strlen(section)] == '_')
            append_text(&reading->sanitizers[i], ":", setting);
    if (strcmp(section, "env") == 0) {
        char *name = keep(reading, xstrdup(key));
        for (char *at = name; *at; at++)
            *at = (char)toupper((unsigned char)*at);
        setenv(name, value, false);
    }
    return NULL;
}

static void read_options_file(struct reading *reading, const char *path) {
    char *error = NULL, *text = text_file_read(path, OPTIONS_SIZE_LIMIT, &error);
    if (!text)
        die("Cannot use '%s': %s", path, error);
    size_t line;
    const char *fault = ini_parse(text, take_key, reading, &line);
    if (fault)
        die("Cannot use '%s': in line %zu, %s.\n  Mend that line, or remove it.", path, line,
            fault);
    if (reading->ignored)
        note("These flags in '%s' have no effect: %s.", path, reading->ignored);
    free(reading->ignored);
    free(text);
}

/* The file's come first, so that the user's win. */
static void apply_sanitizers(struct reading *reading) {
    for (int i = 0; i < SANITIZERS; i++) {
        const char *users = getenv(sanitizer_variables[i]);
        if (reading->sanitizers[i] && users)
            append_text(&reading->sanitizers[i], ":", users);
        if (reading->sanitizers[i])
            setenv(sanitizer_variables[i], reading->sanitizers[i], true);
        free(reading->sanitizers[i]);
    }
}

static void apply_arguments(struct reading *reading) {
    char *const *given = reading->options->target.argv;
    size_t count = 0, added = reading->arguments.count;
    while (given[count])
        count++;
    char **argv = keep(reading, xcalloc(count + added + 1, sizeof *argv));
    argv[0] = given[0];
    for (size_t i = 0; i < added; i++)
        argv[1 + i] = keep(reading, reading->arguments.items[i]);
    memcpy(argv + 1 + added, given + 1, count * sizeof *argv);
    free(reading->arguments.items);
    reading->options->target.argv = argv;
}

static void apply_limits(const struct reading *reading) {
    struct options *options = reading->options;
    const struct sp_flags *flags = &reading->flags;
    if (flags->max_len > 0 && !options->mutation.has_max_size)
        options_set_max_size(options, (size_t)flags->max_len);
    if (flags->timeout > 0 && !options->target.timeout_ms && !getenv("AFL_HANG_TMOUT"))
        options->hang_timeout_ms = (uint32_t)MIN(flags->timeout, 86400) * 1000;
}

static void apply_dictionary(struct reading *reading) {
    const char *named = reading->flags.dict;
    char *path = !named ? xformat("%s.dict", reading->harness)
                 : *named == '/'
                     ? xstrdup(named)
                     : xformat("%s/%s", dirname(keep(reading, xstrdup(reading->harness))), named);
    keep(reading, path);
    if (!named && access(path, F_OK) != 0)
        return;
    append_to_list(reading, &reading->options->mutation.dictionaries, path);
    note("Using the dictionary '%s'.", path);
}

static void unpack_seeds(struct reading *reading) {
    /* A name that begins with a dash would be taken for a flag. */
    char *zip = keep(reading, xformat("%s%s_seed_corpus.zip", *reading->harness == '-' ? "./" : "",
                                      reading->harness));
    if (access(zip, F_OK) != 0 || reading->options->seeds.must_resume)
        return;
    char *unzip = keep(reading, program_find_in_path("unzip"));
    char *dir = reading->kept->seed_dir = unzip ? temp_dir_make() : NULL;
    pid_t child = dir ? process_fork_tied(SIGKILL) : -1;
    if (child == 0) {
        execv(unzip, (char *[]){unzip, "-qq", "-n", "-P", "", zip, "-d", dir, NULL});
        _exit(127);
    }
    if (child < 0 || process_wait_passing_stop(child) != 0)
        note("The seeds in '%s' could not all be unpacked. Install unzip, or unpack them yourself "
             "and give -i the folder.",
             zip);
    if (dir)
        append_to_list(reading, &reading->options->seeds.dirs, dir);
}

struct companions companions_apply(struct options *options) {
    struct companions companions = {0};
    struct reading reading = {.options = options, .kept = &companions};
    struct program program = program_examine(&options->target);
    reading.harness = keep(&reading, program.path);
    if (!program.harness)
        return companions;
    char *path = keep(&reading, xformat("%s.options", reading.harness));
    if (access(path, F_OK) == 0)
        read_options_file(&reading, path);
    apply_sanitizers(&reading);
    apply_arguments(&reading);
    apply_limits(&reading);
    apply_dictionary(&reading);
    unpack_seeds(&reading);
    return companions;
}

void companions_free(struct companions *companions) {
    if (companions->seed_dir)
        temp_dir_remove(companions->seed_dir);
    free(companions->seed_dir);
    names_free(&companions->texts);
}
