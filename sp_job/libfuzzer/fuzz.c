/* Fuzzing is a job under --ci in a temporary folder, whose finds are copied out as they come. */
#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_base/version.h"
#include "sp_engine/evaluate/stopping.h"
#include "sp_engine/exec/temp_dir.h"
#include "sp_engine/output/disk.h"
#include "sp_job/job.h"
#include "sp_job/libfuzzer/failure.h"
#include "sp_report/triage/group.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

struct watch {
    const struct request *request;
    const struct options *options;
    size_t *copied; /* For each instance, how many names of its queue have been dealt with. */
    uint32_t queue_size;
    uint64_t next_pulse;
    struct sp_final_stats stats;
    bool met_stop_file;
};

static void copy_finds_of(struct watch *watch, unsigned instance) {
    char *id = jobs_instance_id(watch->options, instance);
    char *queue = xformat("%s/%s/queue", watch->options->output.dir, id);
    struct names names = {0};
    dir_list(queue, &names);
    for (size_t *at = &watch->copied[instance]; *at < names.count; ++*at) {
        char *path = xformat("%s/%s", queue, names.items[*at]);
        struct bytes input = {0};
        /* Seeds are in the user's folders already, and imports are copied from their finder. */
        if (!strstr(names.items[*at], ",orig:") && !strstr(names.items[*at], ",sync:"))
            input.data = file_read(path, SIZE_MAX - 1, &input.size, NULL);
        if (input.data)
            watch->stats.new_inputs += !watch->request->line.path_count ||
                                       request_store(watch->request->line.paths[0], input);
        free((void *)input.data);
        free(path);
    }
    names_free(&names);
    free(queue);
    free(id);
}

static void copy_finds(struct watch *watch) {
    for (unsigned instance = 0; instance < watch->options->jobs; instance++)
        copy_finds_of(watch, instance);
}

static void say_line(const struct watch *watch, const struct status *status, const char *event) {
    if (watch->request->line.flags.verbosity)
        sp_say(STDERR_FILENO,
               "#%" PRIu64 "\t%-6s cov: %u ft: %" PRIu64 " corp: %u exec/s: %.0f rss: %" PRIu64
               "Mb\n",
               status->session_executions, event, status->edges_found,
               status->edges_found + status->cells, status->queue_size,
               per_second(status->session_executions, status->session_ms),
               status->target.peak_rss >> 20);
}

static void on_ready(void *context, const struct status *status) {
    struct watch *watch = context;
    watch->queue_size = status->queue_size;
    say_line(watch, status, "INITED");
}

static void on_progress(void *context, const struct status *status, bool last) {
    struct watch *watch = context;
    const char *stop_file = watch->request->line.flags.stop_file;
    watch->stats.slowest_seconds = status->totals.slowest_ms / 1000;
    watch->stats.peak_rss_mb = status->target.peak_rss >> 20;
    if (status->queue_size > watch->queue_size) {
        copy_finds(watch);
        say_line(watch, status, "NEW");
    } else if (status->session_executions >= watch->next_pulse && !last) {
        say_line(watch, status, "pulse");
        watch->next_pulse = 2 * status->session_executions;
    }
    watch->queue_size = status->queue_size;
    if (last)
        say_line(watch, status, "DONE");
    if (stop_file && !last && !watch->met_stop_file && access(stop_file, F_OK) == 0)
        watch->met_stop_file = kill(getpid(), SIGTERM) == 0;
}

static void add_flag(struct names *words, const char *flag, char *value) {
    names_add(words, xstrdup(flag));
    names_add(words, value);
}

static void add_number(struct names *words, const char *flag, int64_t number) {
    if (number > 0)
        add_flag(words, flag, xformat("%" PRId64, number));
}

/* The command line of afl-fuzz that does the same, followed by a NULL. */
static struct names translate(const struct request *request, const char *out) {
    const struct sp_flags *flags = &request->line.flags;
    struct names words = {0};
    add_flag(&words, "afl-fuzz", xstrdup("--ci"));
    add_flag(&words, "-o", xstrdup(out));
    for (char **path = request->line.paths; *path; path++)
        add_flag(&words, "-i", xstrdup(*path));
    if (flags->dict)
        add_flag(&words, "-x", xstrdup(flags->dict));
    if (flags->jobs > 0 && flags->reload && request->line.path_count)
        add_flag(&words, "-F", xstrdup(request->line.paths[0]));
    add_number(&words, "-V", flags->max_total_time);
    add_number(&words, "-E", flags->runs);
    add_number(&words, "-j", flags->fork);
    add_number(&words, "-s", flags->seed);
    names_add(&words, xstrdup("--"));
    for (char **word = request->harness; *word; word++)
        names_add(&words, xstrdup(*word));
    names_add(&words, NULL);
    return words;
}

static unsigned failing_classes(const struct sp_flags *flags) {
    unsigned all = ALL_FINDING_CLASSES, hang = 1U << CLASS_HANG, oom = 1U << CLASS_OOM;
    if (flags->fork <= 0)
        return all;
    return (flags->ignore_timeouts ? 0 : hang) | (flags->ignore_ooms ? 0 : oom) |
           (flags->ignore_crashes ? 0 : all & ~hang & ~oom);
}

static void adjust(struct options *options, const struct request *request) {
    const struct sp_flags *flags = &request->line.flags;
    struct names files = request_list_files(request->line.paths, request->line.path_count);
    if (flags->verbosity)
        sp_say(STDERR_FILENO,
               "INFO: Fuzzing with afl-sp " AFL_SP_VERSION "\nINFO: Seed: %" PRId64 "\n"
               "INFO: seed corpus: files: %zu\n",
               flags->seed, files.count);
    options_set_max_size(options, request_max_size(request, &files));
    names_free(&files);
    options->hang_timeout_ms = request_timeout_ms(request);
    options->fail_on = failing_classes(flags);
    options->silent = flags->verbosity < 2;
    options->quiet |= !flags->verbosity;
}

/* Returns the status of the first group that fails the run, or 0. As libFuzzer stops at one, only
 * that is told, beside those that it was asked to go on after. */
static int report_groups(const struct request *request, const struct options *options) {
    struct summary summary;
    summary_open(&summary, summary_dir(options->output.dir, options->output.id), options);
    int status = 0;
    size_t index;
    const json_t *group;
    json_array_foreach(summary.groups, index, group) {
        if (group_is_among(group, ~options->fail_on))
            failure_report(request, &summary, group);
    }
    json_array_foreach(summary.groups, index, group) {
        if (!status && group_is_among(group, options->fail_on))
            status = failure_report(request, &summary, group);
    }
    summary_close(&summary);
    return status;
}

static int conclude(struct watch *watch, const struct job_verdict *verdict) {
    const struct sp_flags *flags = &watch->request->line.flags;
    watch->stats.runs = verdict->executions;
    watch->stats.seconds = verdict->run_ms / 1000;
    int status = report_groups(watch->request, watch->options);
    if (!status && verdict->signalled && !watch->met_stop_file) {
        sp_say_interrupted(STDERR_FILENO);
        status = SP_EXIT_INTERRUPTED;
    } else if (!status && verdict->ruling == RULING_DID_NOT_RUN && !watch->met_stop_file) {
        sp_say(STDERR_FILENO, "ERROR: The harness was not fuzzed. %s\n", verdict_cause(verdict));
        status = 1;
    } else if (!status) {
        sp_say_done(STDERR_FILENO, &watch->stats);
    }
    sp_say_stats(STDERR_FILENO, flags, &watch->stats);
    return status;
}

struct scratch {
    pid_t owner; /* Instances exit too. */
    char *dir;
};

static void remove_scratch(int status, void *context) {
    (void)status;
    struct scratch *scratch = context;
    if (scratch->owner == getpid())
        temp_dir_remove(scratch->dir);
    free(scratch->dir);
    free(scratch);
}

static const char *make_scratch(void) {
    struct scratch scratch = {getpid(), temp_dir_make()};
    if (!scratch.dir)
        die("Cannot make a temporary folder.\n  Set TMPDIR to a folder that you can write.");
    on_exit(remove_scratch, xmemdup(&scratch, sizeof scratch));
    return scratch.dir;
}

int libfuzzer_fuzz(const struct request *given) {
    struct request request = *given;
    uint32_t seed = 0;
    /* It is printed, so that a run can be made again. */
    if (request.line.flags.seed <= 0)
        request.line.flags.seed =
            getentropy(&seed, sizeof seed) == 0 && seed ? seed : (uint32_t)getpid();
    struct names words = translate(&request, make_scratch());
    struct options options;
    const char *error = options_parse(&options, (int)words.count - 1, words.items);
    if (error)
        die("%s", error);
    adjust(&options, &request);
    struct watch watch = {&request, &options, .copied = xcalloc(options.jobs, sizeof(size_t))};
    struct job_verdict verdict =
        job_run(&options, &(struct viewer){on_ready, on_progress, &watch}).verdict;
    copy_finds(&watch);
    int status = conclude(&watch, &verdict);
    free(watch.copied);
    options_free(&options);
    names_free(&words);
    return status;
}
