/* afl-cmin: copies out a small part of a corpus that covers what all of it does. */
#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_engine/output/disk.h"
#include "sp_engine/reduce/cover.h"
#include "sp_engine/store/checkpoint.h"
#include "sp_engine/tool/census.h"
#include "sp_engine/tool/crew.h"
#include "sp_engine/tool/holders.h"
#include "sp_engine/tool/inputs.h"
#include "sp_engine/tool/provenance.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

static const struct tool_flag flags[] = {
    {'i', NULL, "DIR", "a corpus, or the output folder of a campaign; may be repeated"},
    {'o', NULL, "DIR", "an empty or new folder for the files that are kept"},
    {'e', NULL, NULL, "keep the edges, but not their hit counts"},
    {'A', NULL, NULL, "keep inputs that crash or hang too"},
    {'C', NULL, NULL, "keep only inputs that crash"},
    {'s', "state", NULL, "keep annotated states too, and the best that a campaign inferred"},
    {'k', "checkpoint", "FILE", "like --state, with the feedbacks of this sp_checkpoint"},
    {'T', NULL, "TASKS", "run so many copies of the target at once; 'all' is one for each CPU"},
    SUFFIX_ROW,
    {0},
};

static const struct tool tool = {
    .name = "afl-cmin",
    .arguments = "-i DIR -o DIR",
    .description = "Keep the few, short files of a corpus that cover what all of it does.\n\n"
                   "The files are linked, or else copied, and never changed. A campaign's files\n"
                   "run with its timeout, memory limit, suffix and -G.\n",
    .environment = "  AFL_CMIN_ALLOW_ANY      the same as -A\n"
                   "  AFL_CMIN_CRASHES_ONLY   the same as -C\n"
                   "  AFL_PRINT_FILENAMES     print each file's name before it runs\n",
    .exit_status = "0 if the files were written, and 1 if not.\n",
    .required = "io",
    .repeatable = 'i',
    .flags = flags,
    .timeout_ms = 5000,
};

struct corpus {
    bool edges_only, with_state, any_outcome;
    enum exec_outcome wanted;
    struct names paths;
    bool *unfit, *chosen; /* By file. */
    size_t unfit_count;
    struct census census;
    size_t first; /* The file that results count from. */
    struct cover *cover;
    uint32_t *features; /* Room for one run's. */
};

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
    census_add(&corpus->census, result);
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
        uint8_t class = corpus->edges_only ? 1 : sp_count_class(sp_hit_count(hit));
        corpus->features[count] = coverage_feature(index, class);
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

static void copy_chosen(const struct corpus *corpus, const char *dir) {
    struct names kept = {.items = xcalloc(corpus->paths.count, sizeof(char *))};
    for (size_t i = 0; i < corpus->paths.count; i++)
        if (corpus->chosen[i])
            kept.items[kept.count++] = corpus->paths.items[i];
    struct names destinations = inputs_output_paths(dir, &kept);
    for (size_t i = 0; i < kept.count; i++)
        copy_file(kept.items[i], destinations.items[i]);
    names_free(&destinations);
    free(kept.items);
}

/* Each is named by its content, so the results of several reductions can share a folder. */
static void write_pooled(struct pooled_inputs pooled, const char *dir, const char *suffix) {
    for (size_t i = 0; i < pooled.count; i++) {
        struct bytes input = pooled.items[i];
        char *name =
            xformat("state-%016llx%s%s", (unsigned long long)XXH3_64bits(input.data, input.size),
                    *suffix ? "." : "", suffix);
        disk_replace(dir, name, input);
        free(name);
        free((void *)input.data);
    }
    free(pooled.items);
}

static struct names find_checkpoints(const struct command *command) {
    const char *given = command->flag['k'];
    if (given && access(given, R_OK) != 0)
        die("Cannot read '%s': %s.\n  Give --checkpoint the file " CHECKPOINT_NAME
            " of a campaign.",
            given, strerror(errno));
    struct names found = {0};
    if (given)
        names_add(&found, xstrdup(given));
    for (size_t i = 0; !given && i < command->repeated.count; i++) {
        struct names instances = provenance_instances(command->repeated.items[i]);
        for (size_t k = 0; k < instances.count; k++)
            names_add(&found, xformat("%s/" CHECKPOINT_NAME, instances.items[k]));
        names_free(&instances);
    }
    return found;
}

static struct pooled_inputs keep_states(struct corpus *corpus, struct runner *runner,
                                        const struct command *command) {
    struct holder_search search = {runner, &corpus->paths, corpus->unfit, corpus->chosen, {0}};
    /* No input of a pool crashes. */
    if (corpus->wanted == EXEC_OK || corpus->any_outcome)
        search.checkpoints = find_checkpoints(command);
    struct pooled_inputs pooled = holders_choose(&search);
    names_free(&search.checkpoints);
    return pooled;
}

static size_t count_chosen(const struct corpus *corpus) {
    size_t count = 0;
    for (size_t i = 0; i < corpus->paths.count; i++)
        count += corpus->chosen[i];
    return count;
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

/* Returns the runner, for more runs. */
static struct runner *keep_edges(struct corpus *corpus, const struct command *command,
                                 size_t tasks) {
    size_t count = corpus->paths.count, folders = command->repeated.count;
    printf("[*] Obtaining traces for %zu input files in '%s'%s.\n", count,
           command->repeated.items[0], folders > 1 ? " and the other folders" : "");
    struct progress progress = progress_begin(stdout, count);
    const struct runner_job job = {EXEC_REPORT_ALL, take_run, corpus, &progress};
    corpus->first = crew_run_files(command, tasks, &corpus->paths, &job);
    /* This sets the suffix of inputs from a checkpoint: the campaign's, or else a file's. */
    struct runner *runner =
        runner_open(command, command->campaign.known ? "" : corpus->paths.items[count - 1]);
    runner_run_files(
        runner, &(struct names){corpus->paths.items + corpus->first, count - corpus->first}, &job);
    report_unfit(corpus);
    size_t tuples = cover_choose(corpus->cover, corpus->chosen);
    if (!tuples && corpus->census.timeouts < count)
        die("No instrumentation detected\n  Build the target with afl-sp-cc.");
    printf("[+] Found %zu unique tuples across %zu files.\n", tuples, count);
    return runner;
}

int main(int argc, char **argv) {
    struct command command;
    command_parse(&command, &tool, argc, argv);
    const char *const *flag = command.flag;
    size_t tasks = task_count(flag);
    bool crashes = flag['C'] || getenv("AFL_CMIN_CRASHES_ONLY");
    struct corpus corpus = {
        .edges_only = flag['e'],
        .with_state = flag['s'] || flag['k'],
        .any_outcome = flag['A'] || getenv("AFL_CMIN_ALLOW_ANY"),
        .wanted = crashes ? EXEC_CRASH : EXEC_OK,
        .paths = inputs_find(command.repeated, crashes),
        .cover = cover_new(COVERAGE_FEATURES),
        .features = xcalloc(SP_COUNTER_LIMIT, sizeof(uint32_t)),
    };
    corpus.unfit = xcalloc(corpus.paths.count, sizeof(bool));
    corpus.chosen = xcalloc(corpus.paths.count, sizeof(bool));
    prepare_output(flag['o']);
    provenance_apply(&command, command.repeated, false);

    struct runner *runner = keep_edges(&corpus, &command, tasks);
    struct pooled_inputs pooled = {0};
    if (corpus.with_state)
        pooled = keep_states(&corpus, runner, &command);
    size_t kept = count_chosen(&corpus) + pooled.count;
    /* Inputs of one path that hold different states have been read. */
    corpus.census.paths_differ |= kept > 1;
    census_require_read(&corpus.census, runner);
    census_judge(&corpus.census, false);
    write_pooled(pooled, flag['o'], runner_suffix(runner));
    runner_close(runner);
    copy_chosen(&corpus, flag['o']);
    printf("[+] Narrowed down to %zu files, saved in '%s'.\n", kept, flag['o']);
    cover_free(corpus.cover);
    names_free(&corpus.paths);
    free(corpus.features);
    free(corpus.unfit);
    free(corpus.chosen);
    free(command.repeated.items);
    return 0;
}
