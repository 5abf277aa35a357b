#include "sp_job/instance.h"

#include "sp_base/fail.h"
#include "sp_base/monotonic.h"
#include "sp_engine/campaign.h"
#include "sp_engine/evaluate/stopping.h"
#include "sp_engine/exec/net_advice.h"
#include "sp_engine/host/machine.h"
#include "sp_engine/host/process.h"
#include "sp_engine/tool/progress.h"
#include "sp_report/log.h"
#include "sp_report/triage/listing.h"

#include <stdlib.h>

struct instance {
    const struct options *options;
    const struct viewer *viewer;
    struct triage *triage;
    bool can_run;          /* Some input has run to its end. */
    struct progress start; /* Until the viewer takes over. */
};

static bool has_failed(const struct instance *instance) {
    return triage_open_classes(instance->triage) &
           verdict_failing_classes(instance->options, instance->can_run);
}

static bool on_ready(void *context, const struct status *status) {
    struct instance *instance = context;
    instance->start.out = NULL;
    if (!instance->options->quiet)
        net_advice_tell(&status->target.net);
    instance->viewer->ready(instance->viewer->context, status);
    instance->can_run = true;
    return !has_failed(instance);
}

static bool on_progress(void *context, const struct status *status, bool last) {
    const struct instance *instance = context;
    instance->viewer->progress(instance->viewer->context, status, last);
    triage_progress(instance->triage, status, last);
    return !has_failed(instance);
}

static enum fault_answer on_fault(void *context, const struct fault_event *fault) {
    struct instance *instance = context;
    const struct options *options = instance->options;
    if (!options->silent && (options->ci || !fault->is_hang))
        log_fault(fault);
    if (options->crash_command && !fault->replayed && !fault->is_hang)
        process_run_crash_command(options->crash_command, fault->path, fault->end_ns);
    bool in_doubt = triage_fault(instance->triage, fault);
    return has_failed(instance) ? FAULT_STOP : in_doubt ? FAULT_SHOW_REPEATS : FAULT_GO_ON;
}

/* A target that cannot work mostly says why, on the stderr that fuzzing discards. */
static void quote_target(const struct instance *instance, const struct campaign_record *record) {
    bool none_worked = record->seeds.failed == record->seeds.usable;
    if (!record->bad_seed.data || !none_worked || !(record->refusal || record->one_path) ||
        has_failed(instance))
        return;
    char *words = triage_last_words(instance->triage, record->bad_seed);
    if (*words)
        note("For the first input that failed, the target's stderr ended with:");
    listing_quote(words);
}

static void tell_of_gaps(const struct options *options, const struct campaign_record *record) {
    const struct seed_tally *seeds = &record->seeds;
    if (!options->ci && !record->refusal && seeds->first_run < seeds->first)
        note("%zu seeds were not reached. Resuming with -i - reads them.",
             seeds->first - seeds->first_run);
    if (record->phase == PHASE_FUZZING && seeds->entries_left)
        note("%zu entries of the cached queue were not run, to leave time for fuzzing; each job "
             "takes another part. afl-cmin can make the queue smaller.",
             seeds->entries_left);
    if (options->ci && record->target.harness && !record->target.checked &&
        !record->target.other_abi)
        note(
            "Leaks, exits and excess memory may have been missed: those checks need a harness that "
            "afl-sp-cc built, and its fork server.");
    if (options->fail_on & 1U << CLASS_LEAK && options->sanitizer_builds.count)
        note("Leaks were not looked for in the builds of -w. For that, give the ASan build as the "
             "target.");
    if (record->target.mutator_failed)
        note("The harness's own mutator crashed or hung, and those inputs ran unchanged. Set "
             "AFL_DEBUG_CHILD=1 to see what it prints.");
    if (record->target.leak_checks == LEAK_CHECKS_IMPOSSIBLE)
        note("Leaks were not looked for: LeakSanitizer needs ptrace(), which is forbidden here. "
             "Allow it, or set ASAN_OPTIONS=detect_leaks=0.");
}

static struct campaign_record run_campaign(struct instance *instance, struct output *output) {
    struct options options = *instance->options;
    options.target.pulse = progress_pulse(&instance->start);
    instance->start = progress_begin_work(log_progress_stream(&options),
                                          output_count(output, SHELF_QUEUE) ? "Replaying the queue"
                                                                            : "Running the seeds");
    struct campaign_observer observer = {on_ready, on_progress, on_fault, instance};
    return campaign_run(&options, output, &observer);
}

struct job_verdict instance_run(const struct options *options, const struct viewer *viewer) {
    uint64_t began_ns = monotonic_ns();
    stopping_catch_signals();
    struct output *output = output_open(options);
    machine_bind_cpu(options);
    struct instance instance = {options, viewer, .triage = triage_open(options, output)};
    struct campaign_record record = {.stopped = "an earlier finding is still there"};
    if (!has_failed(&instance))
        record = run_campaign(&instance, output);
    if (!options->silent && record.stopped)
        log_stop(record.stopped, output_dir(output));
    if (!has_failed(&instance))
        tell_of_gaps(options, &record);
    quote_target(&instance, &record);
    struct triage_tally tally = triage_close(instance.triage);
    output_close(output);
    if (record.refusal && !options->ci)
        die("%s", record.refusal);
    struct job_verdict verdict = verdict_reach(options, &record, &tally);
    verdict.run_ms = (monotonic_ns() - began_ns) / NS_PER_MS;
    free(record.refusal);
    free((void *)record.bad_seed.data);
    return verdict;
}
