/* afl-cmin: copies out a small part of a corpus that covers what all of it does. */
#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_engine/output/disk.h"
#include "sp_engine/reduce/cover.h"
#include "sp_engine/store/checkpoint.h"
#include "sp_engine/tool/command.h"
#include "sp_engine/tool/crew.h"
#include "sp_engine/tool/holders.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#define COUNT_CLASSES 8

static const struct tool_flag flags[] = {
    {'i', NULL, "DIR", "the corpus, or the output folder of a campaign"},
    {'o', NULL, "DIR", "an empty or new folder for the files that are kept"},
    {'e', NULL, NULL, "keep the edges, but not their hit counts"},
    {'A', NULL, NULL, "keep inputs that crash or hang too"},
    {'C', NULL, NULL, "keep only inputs that crash"},
    {'s', "state", NULL, "keep annotated states too, and those that a campaign inferred"},
    {'k', "checkpoint", "FILE", "like --state, with the feedbacks of this sp_checkpoint"},
    {'T', NULL, "TASKS", "run so many copies of the target at once; 'all' is one for each CPU"},
    {0},
};

static const struct tool tool = {
    .name = "afl-cmin",
    .arguments = "-i DIR -o DIR",
    .description = "Keep the few, short files of a corpus that cover what all of it does.\n\n"
                   "The files are linked, or else copied, and never changed.\n",
    .environment = "  AFL_CMIN_ALLOW_ANY      the same as -A\n"
                   "  AFL_CMIN_CRASHES_ONLY   the same as -C\n"
                   "  AFL_PRINT_FILENAMES     print each file's name before it runs\n",
    .exit_status = "0 if the files were written, and 1 if not.\n",
    .required = "io",
    .flags = flags,
    .timeout_ms = 5000,
};

struct corpus {
    bool edges_only, with_state, any_outcome;
    enum exec_outcome wanted;
    struct names paths;
    bool *unfit, *chosen; /* By file. */
    size_t unfit_count;
    size_t first; /* The file that results count from. */
    struct cover *cover;
    uint32_t *features; /* Room for one run's. */
};

/* The folder of the instance whose queue `dir` is or holds, or NULL. */
static char *find_instance(const char *dir) {
    char *below = xformat("%s/default", dir);
    if (disk_has(below, "queue"))
        return below;
    free(below);
    if (disk_has(dir, "queue"))
        return xstrdup(dir);
    char *path = realpath(dir, NULL);
    bool is_queue = path && strcmp(basename(path), "queue") == 0;
    free(path);
    return is_queue ? xformat("%s/..", dir) : NULL;
}

static void prepare_output(const char *dir) {
    struct names present;
    if (!dir_make(dir) || !dir_list(dir, &present))
        die("Cannot use the folder '%s': %s.\n  Check the value of -o.", dir, strerror(errno));
    if (present.count)
        die("The folder '%s' is not empty.\n  Empty it, or give -o another.", dir);
    names_free(&present);
}

static size_t task_count(const char *const *flag) {
    if (!flag['T'])
        return 1;
    char *end = NULL;
    unsigned long tasks = strtoul(flag['T'], &end, 10);
    cpu_set_t cpus;
    if (strcmp(flag['T'], "all") == 0)
        tasks = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
    else if (*end || tasks < 1 || *flag['T'] == '-')
        die("-T takes a number of tasks, not '%s'.\n  Give it 1 or more, or 'all'.", flag['T']);
    if (tasks > 1 && flag['f'])
        note("-T is ignored, since every task would write the file of -f. Use @@ instead.");
    return flag['f'] ? 1 : MIN(tasks, CREW_LIMIT);
}

static void take_run(void *context, size_t file, const struct exec_result *result) {
    struct corpus *corpus = context;
    file += corpus->first;
    if (result->rejected || (!corpus->any_outcome && result->outcome != corpus->wanted)) {
        corpus->unfit[file] = true;
        corpus->unfit_count++;
        return;
    }
    size_t count = 0;
    for (; count < result->hit_count; count++) {
        uint32_t hit = result->hits[count], index = sp_hit_index(hit);
        if (index >= SP_STATE_BASE && !corpus->with_state)
            break;
        int class = corpus->edges_only ? 0 : __builtin_ctz(sp_count_class(sp_hit_count(hit)));
        corpus->features[count] = index * COUNT_CLASSES + (uint32_t) class;
    }
    cover_add(corpus->cover, (uint32_t)file, corpus->features, count);
}

static void copy_file(const char *source, const char *destination) {
    if (linkat(AT_FDCWD, source, AT_FDCWD, destination, AT_SYMLINK_FOLLOW) == 0)
        return;
    size_t size;
    uint8_t *data = file_read(source, SIZE_MAX - 1, &size, NULL);
    if (!data || !file_replace(destination, data, size))
        die("Cannot copy '%s' to '%s': %s.\n  Check the folder's permissions and free space.",
            source, destination, strerror(errno));
    free(data);
}

static size_t copy_chosen(const struct corpus *corpus, const char *dir) {
    struct names kept = {.items = xcalloc(corpus->paths.count, sizeof(char *))};
    for (size_t i = 0; i < corpus->paths.count; i++)
        if (corpus->chosen[i])
            kept.items[kept.count++] = corpus->paths.items[i];
    struct names destinations = session_output_paths(dir, &kept);
    for (size_t i = 0; i < kept.count; i++)
        copy_file(kept.items[i], destinations.items[i]);
    names_free(&destinations);
    free(kept.items);
    return kept.count;
}

/* Returns the number of files that it took from the checkpoint. */
static size_t keep_states(struct corpus *corpus, struct executor *ex, const char *const *flag,
                          const char *instance) {
    if (flag['k'] && access(flag['k'], R_OK) != 0)
        die("Cannot read '%s': %s.\n  Give --checkpoint the file " CHECKPOINT_NAME
            " of a campaign.",
            flag['k'], strerror(errno));
    char *beside = instance ? xformat("%s/" CHECKPOINT_NAME, instance) : NULL;
    struct holder_counts counts =
        holders_choose(&(struct holder_search){ex, &corpus->paths, corpus->unfit, corpus->chosen,
                                               flag['k'] ? flag['k'] : beside, flag['o']});
    printf("[+] Found %zu states under %zu feedbacks.\n", counts.cells, counts.feedbacks);
    free(beside);
    return counts.files_written;
}

static void report_unfit(const struct corpus *corpus) {
    const char *reason = corpus->wanted == EXEC_CRASH
                             ? "did not crash the target"
                             : "crashed the target, timed out or were rejected by it";
    if (corpus->unfit_count == corpus->paths.count)
        die("All %zu files %s, so none is kept.\n  Check the target's command, -t and -m.",
            corpus->unfit_count, reason);
    if (corpus->unfit_count)
        note("Left out %zu of the files, which %s.", corpus->unfit_count, reason);
}

int main(int argc, char **argv) {
    struct command command;
    command_parse(&command, &tool, argc, argv);
    const char *const *flag = command.flag;
    size_t tasks = task_count(flag);
    char *instance = find_instance(flag['i']);
    char *source = instance ? xformat("%s/queue", instance) : xstrdup(flag['i']);
    struct corpus corpus = {
        .edges_only = flag['e'],
        .with_state = flag['s'] || flag['k'],
        .any_outcome = flag['A'] || getenv("AFL_CMIN_ALLOW_ANY"),
        .wanted = flag['C'] || getenv("AFL_CMIN_CRASHES_ONLY") ? EXEC_CRASH : EXEC_OK,
        .paths = session_find_inputs(source),
        .cover = cover_new(SP_COUNTER_LIMIT * COUNT_CLASSES),
        .features = xcalloc(SP_COUNTER_LIMIT, sizeof(uint32_t)),
    };
    corpus.unfit = xcalloc(corpus.paths.count, sizeof(bool));
    corpus.chosen = xcalloc(corpus.paths.count, sizeof(bool));
    prepare_output(flag['o']);

    printf("[*] Obtaining traces for %zu input files in '%s'.\n", corpus.paths.count, source);
    corpus.first = crew_run_files(&command.target, tasks, &corpus.paths, take_run, &corpus);
    struct executor *ex = session_open(&command.target);
    struct names rest = {corpus.paths.items + corpus.first, corpus.paths.count - corpus.first};
    session_run_files(ex, &rest, EXEC_REPORT_ALL, take_run, &corpus);
    report_unfit(&corpus);
    size_t tuples = cover_choose(corpus.cover, corpus.chosen);
    if (!tuples)
        die("No instrumentation detected\n  Build the target with afl-sp-cc.");
    printf("[+] Found %zu unique tuples across %zu files.\n", tuples, corpus.paths.count);
    size_t kept = corpus.with_state ? keep_states(&corpus, ex, flag, instance) : 0;
    exec_close(ex);
    kept += copy_chosen(&corpus, flag['o']);
    printf("[+] Narrowed down to %zu files, saved in '%s'.\n", kept, flag['o']);
    cover_free(corpus.cover);
    names_free(&corpus.paths);
    free(corpus.features);
    free(corpus.unfit);
    free(corpus.chosen);
    free(source);
    free(instance);
    return 0;
}
