#include "sp_runtime/driver/by_hand.h"

#include "sp_abi/libfuzzer_corpus.h"
#include "sp_runtime/driver/input.h"
#include "sp_runtime/driver/replay.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static bool is_folder(const char *path) {
    struct stat file = {0};
    return SP_RAW(newfstatat, AT_FDCWD, path, &file) == 0 && S_ISDIR(file.st_mode);
}

static size_t count_folders(const struct sp_command_line *line) {
    size_t count = 0;
    for (char **path = line->paths; *path; path++)
        count += is_folder(*path);
    return count;
}

static const char *missing_path(const struct sp_command_line *line) {
    for (char **path = line->paths; *path; path++)
        if (strcmp(*path, "-") != 0 && SP_RAW(faccessat, AT_FDCWD, *path, F_OK) != 0)
            return *path;
    return NULL;
}

/* Returns the folder in which an artifact would go. */
static char *artifact_folder(const struct sp_flags *flags) {
    static char folder[PATH_MAX];
    const char *path =
        flags->exact_artifact_path ? flags->exact_artifact_path : flags->artifact_prefix;
    const char *slash = path ? strrchr(path, '/') : NULL;
    snprintf(folder, sizeof folder, "%.*s.", slash ? (int)(slash + 1 - path) : 0,
             slash ? path : "");
    return folder;
}

static void make_folder(char *path) {
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = 0;
        SP_RAW(mkdirat, AT_FDCWD, path, 0777);
    }
    SP_RAW(mkdirat, AT_FDCWD, path, 0777);
}

void sp_by_hand_make_folders(const struct sp_command_line *line) {
    if (!line->flags.create_missing_dirs)
        return;
    make_folder(artifact_folder(&line->flags));
    if (line->path_count && **line->paths && strcmp(*line->paths, "-") != 0)
        make_folder(*line->paths);
}

bool sp_by_hand_fuzzes(const struct sp_command_line *line) {
    const struct sp_flags *flags = &line->flags;
    if (getenv(SP_REPLAY_VARIABLE) || flags->help || line->malformed || missing_path(line) ||
        !is_folder(artifact_folder(flags)))
        return false;
    return flags->merge || flags->minimize_crash ||
           (flags->runs != 0 && count_folders(line) == line->path_count);
}

static void print_help(void) {
    const char *name = program_invocation_name;
    fprintf(stderr,
            "This is a fuzzing harness, built with afl-sp. It takes libFuzzer's command line.\n"
            "  To fuzz:              %s [-FLAG=VALUE]... [FOLDER]...\n"
            "  To run files:         %s [-FLAG=VALUE]... FILE...   (- is stdin)\n"
            "  To replay folders:    %s -runs=0 FOLDER...\n"
            "  For all that afl-fuzz can do:  afl-fuzz -i seeds -o out -- %s\n\n"
            "Flags, with their defaults:\n",
            name, name, name, name);
    sp_flags_list(stderr);
}

/* Says what is wrong with the command, if anything. */
static bool is_refused(const struct sp_command_line *line, int log) {
    if (line->malformed)
        sp_say(log, "ERROR: '%s' needs a whole number.\n", line->malformed);
    else if (missing_path(line))
        sp_say(log, "ERROR: '%s' does not exist. Name a file to run, or a folder of inputs.\n",
               missing_path(line));
    else if (!is_folder(artifact_folder(&line->flags)))
        sp_say(log,
               "ERROR: There is no folder '%s' for artifacts. Make it, or add "
               "-create_missing_dirs=1.\n",
               artifact_folder(&line->flags));
    else if (count_folders(line) && line->flags.runs != 0)
        sp_say(log, "ERROR: Both files and folders are named. Give folders alone to fuzz, or add "
                    "-runs=0 to replay them all.\n");
    else
        return false;
    return true;
}

static bool replay_file(const char *path, size_t limit, int64_t times, int log) {
    size_t size;
    uint8_t *data = sp_input_read(path, &size);
    if (!data) {
        sp_say(log, "ERROR: Cannot read '%s': %s.\n", path, strerror(errno));
        return false;
    }
    size = limit && size > limit ? limit : size;
    data[size] = 0;
    while (times-- > 0)
        sp_replay_input(data, size);
    free(data);
    return true;
}

static bool replay_files(const struct sp_command_line *line, int log) {
    int64_t times = line->flags.runs > 0 ? line->flags.runs : 1;
    size_t limit = line->flags.max_len > 0 ? line->flags.max_len : 0;
    sp_say(log, "%s: Running %zu inputs %" PRId64 " time(s) each.\n", program_invocation_name,
           line->path_count, times);
    for (char **path = line->paths; *path; path++) {
        uint64_t began_ms = sp_replay_elapsed_ms();
        sp_say(log, "Running: %s\n", *path);
        if (!replay_file(*path, limit, times, log))
            return false;
        sp_say(log, "Executed %s in %" PRIu64 " ms\n", *path, sp_replay_elapsed_ms() - began_ms);
    }
    sp_say(log, "INFO: Only these files were run. Name a folder, or nothing, to fuzz.\n");
    return true;
}

static bool replay_corpus(const struct sp_command_line *line, int log) {
    static struct sp_corpus corpus; /* Static, or a failing input would make it a leak. */
    size_t limit = line->flags.max_len > 0 ? line->flags.max_len : 0;
    for (char **path = line->paths; *path; path++) {
        size_t before = corpus.count;
        if (!sp_corpus_add(&corpus, *path)) {
            sp_say(log, "ERROR: Cannot read all of '%s': %s.\n", *path, strerror(errno));
            return false;
        }
        sp_say(log, "INFO: %8zu files found in %s\n", corpus.count - before, *path);
    }
    sp_replay_input((const uint8_t *)"", 0);
    for (size_t i = 0; i < corpus.count; i++)
        if (!replay_file(corpus.files[i].path, limit, 1, log))
            return false;
    struct sp_final_stats stats = sp_replay_stats();
    sp_say(log, "#%" PRIu64 "\tDONE\n", stats.runs);
    sp_say_done(log, &stats);
    sp_corpus_free(&corpus);
    return true;
}

int sp_by_hand_replay(sp_test *test, const struct sp_command_line *line, int log) {
    const char *only = getenv(SP_REPLAY_VARIABLE);
    if (line->flags.help) {
        print_help();
        return 0;
    }
    if (!only && is_refused(line, log))
        return 1;
    if (!only)
        sp_say_unknown(log, line);
    /* As in libFuzzer, a file that was named is not saved a second time. */
    bool is_corpus = !only && (count_folders(line) || !line->path_count);
    sp_replay_start(test, &line->flags, is_corpus, log);
    bool done = only        ? replay_file(only, 0, 1, log)
                : is_corpus ? replay_corpus(line, log)
                            : replay_files(line, log);
    sp_replay_finish();
    return !done;
}
