#include "sp_engine/tool/provenance.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_base/text_file.h"
#include "sp_engine/exec/endpoint.h"
#include "sp_engine/output/disk.h"
#include "sp_engine/tool/runner.h"
#include "sp_engine/tool/setup_file.h"

#include <inttypes.h>
#include <string.h>

#define SETUP_SIZE_LIMIT (1 << 20)
/* The deepest inputs of an instance are triage/GROUP/FILE. */
#define INPUT_DEPTH 3

/* These can load code or name files, so they are compared and never taken. */
static const char *const untaken[] = {"AFL_PRELOAD",   "AFL_TARGET_ENV", "ASAN_OPTIONS",
                                      "UBSAN_OPTIONS", "MSAN_OPTIONS",   "LSAN_OPTIONS"};

/* What all the campaigns so far have in common. */
struct lessons {
    struct command *command;
    bool quiet;
    size_t campaigns;
    uint32_t timeout_ms;
    bool timeout_chosen; /* By the campaign's user. */
    uint64_t memory_limit;
    /* Each difference is told once, however many instances show it. */
    bool told_variable[ARRAY_LEN(untaken)], told_command;
};

struct names provenance_instances(const char *dir) {
    struct names instances = {0}, below = {0};
    char *real = realpath(dir, NULL);
    if (real && strcmp(basename(real), "queue") == 0)
        names_add(&instances, xformat("%s/..", dir));
    else if (disk_has(dir, "queue"))
        names_add(&instances, xstrdup(dir));
    else
        dir_list(dir, &below);
    for (size_t i = 0; i < below.count; i++) {
        char *path = xformat("%s/%s", dir, below.items[i]);
        bool was_run = disk_has(path, "fuzzer_stats") || disk_has(path, SETUP_FILE_NAME);
        if (disk_has(path, "queue") && (was_run || strcmp(below.items[i], "default") == 0))
            names_add(&instances, xstrdup(path));
        free(path);
    }
    names_free(&below);
    free(real);
    return instances;
}

/* The instance that `path` lies in, or NULL. */
static char *instance_around(const char *path) {
    char *dir = realpath(path, NULL), *slash;
    for (int up = 0; dir && up < INPUT_DEPTH && (slash = strrchr(dir, '/')); up++) {
        *slash = 0;
        if (disk_has(dir, SETUP_FILE_NAME) && disk_has(dir, "queue"))
            return dir;
    }
    free(dir);
    return NULL;
}

bool provenance_is_saved(const char *path) {
    char *instance = instance_around(path);
    bool is_saved = instance;
    free(instance);
    return is_saved;
}

/* The program itself may have moved or been rebuilt, so only its name is compared. */
static bool same_command(char *const *ours, char *const *theirs) {
    if (strcmp(basename(*ours++), basename(*theirs++)) != 0)
        return false;
    while (*ours && *theirs && strcmp(*ours, *theirs) == 0)
        ours++, theirs++;
    return !*ours && !*theirs;
}

static void tell_differences(struct lessons *lessons, const char *path,
                             const struct setup_file *setup, const struct exec_config *theirs) {
    const struct exec_config *ours = &lessons->command->target;
    if (!lessons->told_command && !same_command(ours->argv, theirs->argv)) {
        note("The campaign ran another command, which '%s' shows. Yours is used.", path);
        lessons->told_command = true;
    } else if (!lessons->told_command && theirs->input_path_fixed && !ours->input_path_fixed) {
        note("The campaign had -f '%.200s'. Give that too if the target opens the file unasked.",
             theirs->input_path);
        lessons->told_command = true;
    }
    for (size_t i = 0; i < ARRAY_LEN(untaken); i++) {
        const char *then = setup_file_value(setup, untaken[i]), *now = getenv(untaken[i]);
        if (lessons->told_variable[i] || !*then || (now && strcmp(then, now) == 0))
            continue;
        note("The campaign had %s='%.200s', which is never taken from a folder. Set it if you "
             "trust it and the target needs it.",
             untaken[i], then);
        lessons->told_variable[i] = true;
    }
}

static void learn(struct lessons *lessons, const struct options *options, bool has_hang_timeout) {
    const struct exec_config *theirs = &options->target;
    struct exec_config *ours = &lessons->command->target;
    struct campaign_habits *habits = &lessons->command->campaign;
    bool first = !lessons->campaigns++;
    /* An input that outlasts -t runs again for this long, and is queued if it then ends. */
    uint32_t timeout_ms = MAX(theirs->timeout_ms, options->hang_timeout_ms);
    lessons->timeout_ms = MAX(lessons->timeout_ms, timeout_ms);
    lessons->timeout_chosen |= theirs->timeout_ms || has_hang_timeout;
    bool limited = theirs->memory_limit && (first || lessons->memory_limit);
    lessons->memory_limit = limited ? MAX(lessons->memory_limit, theirs->memory_limit) : 0;
    ours->max_input_size = MAX(ours->max_input_size, options->mutation.max_size);
    ours->start_timeout_ms = MAX(ours->start_timeout_ms, theirs->start_timeout_ms);
    ours->keep_input_file |= theirs->keep_input_file;
    if (theirs->has_crash_exit_code && !ours->has_crash_exit_code) {
        ours->has_crash_exit_code = true;
        ours->crash_exit_code = theirs->crash_exit_code;
    }
    if (!ours->net.transport)
        ours->net = theirs->net;
    ours->real_chance |= theirs->real_chance;
    habits->known = true;
    habits->checks |= theirs->checks;
    habits->uninstrumented |= theirs->uninstrumented;
    habits->min_size =
        first ? options->mutation.min_size : MIN(habits->min_size, options->mutation.min_size);
    const char *suffix =
        theirs->input_path ? runner_suffix_in(theirs->input_path) : options->output.extension;
    if (suffix && !*habits->suffix)
        snprintf(habits->suffix, sizeof habits->suffix, "%s", suffix);
}

/* afl-fuzz's own parser reads the words, so every flag means what it meant to the campaign. */
static void read_instance(struct lessons *lessons, const char *instance) {
    if (!disk_has(instance, SETUP_FILE_NAME))
        return;
    char *path = xformat("%s/" SETUP_FILE_NAME, instance), *error = NULL;
    char *text = text_file_read(path, SETUP_SIZE_LIMIT, &error);
    struct setup_file setup = setup_file_parse(text);
    struct options options;
    struct options_reading reading =
        options_read(&options, (int)setup.words.count, setup.words.items, setup.environment.items);
    if (!reading.error && reading.request == OPTIONS_FUZZ) {
        learn(lessons, &options, *setup_file_value(&setup, "AFL_HANG_TMOUT"));
        if (!lessons->quiet)
            tell_differences(lessons, path, &setup, &options.target);
    } else if (!lessons->quiet) {
        const char *cause = error ? error : reading.error ? reading.error : "it has no command";
        note("The campaign's settings in '%s' are not used, so give -t, -m and --suffix if they "
             "matter: %.*s",
             path, (int)strcspn(cause, "\n"), cause);
    }
    options_free(&options);
    names_free(&reading.notes);
    free(reading.error);
    setup_file_free(&setup);
    free(text);
    free(error);
    free(path);
}

static void take_limits(const struct lessons *lessons) {
    struct command *command = lessons->command;
    struct exec_config *target = &command->target;
    struct draft taken;
    FILE *out = draft_begin(&taken);
    if (!command->flag['t'] && (lessons->timeout_chosen || target->timeout_ms == NO_TIMEOUT_MS))
        fprintf(out, " -t %" PRIu32, target->timeout_ms = lessons->timeout_ms);
    if (!command->flag['m'] && lessons->memory_limit)
        fprintf(out, " -m %" PRIu64, (target->memory_limit = lessons->memory_limit) >> 20);
    if (!command->flag['f'] && !command->flag[SUFFIX_FLAG] && *command->campaign.suffix)
        fprintf(out, " --suffix %s", command->campaign.suffix);
    if (!command->flag[NET_FLAG] && target->net.transport) {
        char *endpoint = endpoint_text(&target->net);
        fprintf(out, " --net %s", endpoint);
        free(endpoint);
    }
    if (target->max_input_size != RUNNER_FILE_LIMIT)
        fprintf(out, " -G %zu", target->max_input_size);
    if (command->campaign.min_size > 1)
        fprintf(out, " -g %zu", command->campaign.min_size);
    if (target->has_crash_exit_code && !getenv("AFL_CRASH_EXITCODE"))
        fprintf(out, " AFL_CRASH_EXITCODE=%d", target->crash_exit_code);
    must(fclose(out) == 0 ? taken.text : NULL);
    make_loggable(taken.text);
    if (taken.size && !lessons->quiet)
        printf("[*] As in the campaign:%s\n", taken.text);
    free(taken.text);
}

void provenance_apply(struct command *command, struct string_list paths, bool quiet) {
    struct lessons lessons = {.command = command, .quiet = quiet};
    for (size_t i = 0; i < paths.count; i++) {
        struct names instances = provenance_instances(paths.items[i]);
        char *around = instances.count ? NULL : instance_around(paths.items[i]);
        if (around)
            names_add(&instances, around);
        for (size_t k = 0; k < instances.count; k++)
            read_instance(&lessons, instances.items[k]);
        names_free(&instances);
    }
    if (lessons.campaigns)
        take_limits(&lessons);
}
