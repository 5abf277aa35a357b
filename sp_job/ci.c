#include "sp_job/ci.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_base/monotonic.h"
#include "sp_engine/evaluate/stopping.h"
#include "sp_engine/exec/temp_dir.h"
#include "sp_engine/host/process.h"
#include "sp_engine/output/disk.h"
#include "sp_job/companions.h"
#include "sp_job/harnesses.h"
#include "sp_job/job.h"
#include "sp_report/ci/files.h"
#include "sp_report/display.h"
#include "sp_report/triage/listing.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>

/* Even after others have overrun, a harness gets long enough to start. */
#define LEAST_SHARE_MS 500

static char *report_dir(const struct options *options) {
    const char *id = options->output.id;
    return summary_dir(options->output.dir, id || options->target.uninstrumented ? id : "default");
}

static void write_reports(const struct options *options, const struct ci_suite *suite,
                          const struct change *change) {
    char *dir = report_dir(options);
    ci_files_write(dir, suite, 1, change);
    free(dir);
}

static void write_not_run(const struct options *options, const char *error,
                          const struct change *change) {
    struct ci_suite suite = {.name = options->output.banner ? options->output.banner : "afl-fuzz"};
    snprintf(suite.verdict.cause, sizeof suite.verdict.cause, "%s", error ? error : "");
    write_reports(options, &suite, change);
}

void ci_begin(const struct options *options, const char *error) {
    if (options->output.dir)
        write_not_run(options, error, options->change);
}

/* An instance that broke off has not checked its groups, so they may be an earlier job's. */
static struct ci_suite open_suite(const struct options *options, const struct job_verdict *verdict,
                                  struct summary *summary) {
    summary_open(summary, report_dir(options), options);
    bool broke_off = !verdict->triaged;
    return (struct ci_suite){options->output.banner, options->target.argv[0], *verdict,
                             broke_off ? NULL : summary};
}

static void announce(const char *name, const struct job_verdict *verdict) {
    char *text =
        verdict->ruling == RULING_PASSED
            ? xformat("[+] Passed: %s was fuzzed with %" PRIu64 " runs, and nothing fails "
                      "the job.",
                      name, verdict->executions)
        : verdict->ruling == RULING_FOUND
            ? xformat("[-] Failed: %s has a finding.", name)
            : xformat("[-] PROGRAM ABORT : %s was not fuzzed. %s", name, verdict_cause(verdict));
    make_loggable(text);
    puts(text);
    fflush(stdout);
    free(text);
}

/* `reported` is NULL for one harness of several: the fates are those of the whole job. */
static struct job_verdict fuzz_harness(const struct options *given, const struct change *reported) {
    struct options options = *given;
    struct companions companions = companions_apply(&options);
    struct display display;
    struct viewer viewer = display_start(&display, &options);
    struct job_verdict verdict = job_run(&options, &viewer).verdict;
    struct summary summary;
    struct ci_suite suite = open_suite(&options, &verdict, &summary);
    if (suite.summary)
        listing_print(&summary, &verdict.triage);
    fates_print(reported, verdict.executions);
    write_reports(&options, &suite, reported);
    summary_close(&summary);
    companions_free(&companions);
    return verdict;
}

/* In a process of its own, so that what ends one harness's job ends no other. */
static void fuzz_in_child(const struct options *options, struct job_verdict *verdict) {
    pid_t child = process_fork_tied(SIGTERM);
    if (child == 0) {
        write_not_run(options, NULL, NULL);
        *verdict = fuzz_harness(options, NULL);
        exit(0);
    }
    process_wait_passing_stop(child);
}

static void fuzz_each(const struct stop_options *budget, struct harnesses *harnesses,
                      struct job_verdict *verdicts) {
    uint64_t began_ns = monotonic_ns(), runs = 0;
    for (size_t i = 0; i < harnesses->count; i++) {
        struct stop_options *stop = &harnesses->options[i].stop;
        uint64_t spent_ms = (monotonic_ns() - began_ns) / NS_PER_MS, left = harnesses->count - i;
        if (budget->after_ms)
            stop->after_ms =
                MAX((budget->after_ms - MIN(spent_ms, budget->after_ms)) / left, LEAST_SHARE_MS);
        if (budget->after_executions)
            stop->after_executions =
                MAX((budget->after_executions - MIN(runs, budget->after_executions)) / left, 1);
        if (stopping_was_signalled())
            strcpy(verdicts[i].cause, "A signal ended the job before its turn.");
        else
            fuzz_in_child(&harnesses->options[i], &verdicts[i]);
        runs += verdicts[i].executions;
    }
}

/* Those of a harness that is gone too. Groups of a job with one target have numbers for names. */
static void withdraw_groups(const char *dir) {
    char *triage = xformat("%s/triage", dir);
    struct names names;
    dir_list(triage, &names);
    for (size_t i = 0; i < names.count; i++) {
        char *path = xformat("%s/%s", triage, names.items[i]);
        if (names.items[i][strspn(names.items[i], "0123456789")])
            temp_dir_remove(path);
        free(path);
    }
    names_free(&names);
    free(triage);
}

/* So that the one folder which a CI job publishes holds every input and report. */
static void publish_groups(const char *dir, const struct ci_suite *suite) {
    char *copy = xformat("%s/triage/%s", dir, suite->name);
    char *source = suite->summary ? xformat("%s/triage", suite->summary->dir) : NULL;
    struct names files = {0};
    if (source && suite->verdict.triage.open_classes)
        dir_walk(source, &files);
    for (size_t i = 0; i < files.count; i++) {
        char *name = files.items[i] + strlen(source) + 1, *slash = strrchr(name, '/');
        struct bytes content = {0};
        if (!slash ||
            !(content.data = file_read(files.items[i], SIZE_MAX - 1, &content.size, NULL)))
            continue;
        *slash = 0;
        disk_make_dir(copy, name);
        *slash = '/';
        disk_replace(copy, name, content);
        free((void *)content.data);
    }
    names_free(&files);
    free(source);
    free(copy);
}

static struct job_verdict fuzz_folder(const struct options *options) {
    struct harnesses harnesses = harnesses_find(options);
    size_t count = harnesses.count;
    struct job_verdict *verdicts = job_share_verdicts(count);
    stopping_catch_signals();
    fuzz_each(&options->stop, &harnesses, verdicts);

    struct ci_suite *suites = xcalloc(count, sizeof *suites);
    struct summary *summaries = xcalloc(count, sizeof *summaries);
    char *dir = report_dir(options);
    withdraw_groups(dir);
    for (size_t i = 0; i < count; i++) {
        suites[i] = open_suite(&harnesses.options[i], &verdicts[i], &summaries[i]);
        publish_groups(dir, &suites[i]);
    }
    struct job_verdict sum = ci_verdict(suites, count);
    fates_print(options->change, sum.executions);
    for (size_t i = 0; i < count; i++)
        announce(suites[i].name, &verdicts[i]);
    ci_files_write(dir, suites, count, options->change);
    for (size_t i = 0; i < count; i++)
        summary_close(&summaries[i]);
    free(dir);
    free(summaries);
    free(suites);
    job_free_verdicts(verdicts, count);
    harnesses_free(&harnesses);
    return sum;
}

int ci_run(const struct options *options) {
    struct job_verdict verdict;
    if (harnesses_named(options)) {
        verdict = fuzz_folder(options);
    } else {
        verdict = fuzz_harness(options, options->change);
        announce(options->output.banner, &verdict);
    }
    return verdict_exit_status(&verdict);
}
