#include "sp_report/ci/verdict.h"

#include "sp_base/alloc.h"

#include <stdio.h>

unsigned verdict_failing_classes(const struct options *options, bool can_run) {
    return options->fail_on & ~(can_run ? 0 : 1U << CLASS_EXIT);
}

/* Each of these returns what stands against a pass, for the caller to free, or NULL. */

static char *doubt_start(const struct campaign_record *record) {
    const struct seed_tally *seeds = &record->seeds;
    if (record->refusal)
        return xstrdup(record->refusal);
    if (record->phase < PHASE_SEEDS)
        return xformat("The job ended (%s) while the target was still starting.\n  Check that its "
                       "set-up, such as LLVMFuzzerInitialize, ends; or raise -V.",
                       record->stopped ? record->stopped : "it was cut short");
    if (record->phase < PHASE_FUZZING && !seeds->usable && seeds->slow)
        return xformat("The job ended (%s) and no input had run to its end: %zu timed out.\n"
                       "  Raise -t and -V, or find out why the target hangs.",
                       record->stopped, seeds->slow);
    if (record->phase < PHASE_FUZZING)
        return xformat("The job ended (%s) before fuzzing began: %zu of %zu new seeds and earlier "
                       "crashes had run.\n  Raise -V, or reduce the seeds with afl-cmin. A job on "
                       "this output folder goes on with the rest.",
                       record->stopped, seeds->first_run, seeds->first);
    return NULL;
}

static char *doubt_end(const struct options *options, const struct campaign_record *record,
                       const struct triage_tally *triage) {
    const struct stop_options *stop = &options->stop;
    if (record->signalled && (stop->after_ms || stop->after_executions || stop->idle_ms))
        return xstrdup("A signal ended the job before its limit.\n  Give it more time than -V, or "
                       "lower that.");
    if (triage->unexamined && options->fail_on)
        return xformat("The job ended before %zu of its crashes could be examined.\n  Run it again "
                       "on this output folder.",
                       triage->unexamined);
    return NULL;
}

static char *doubt_effect(const struct options *options, const struct campaign_record *record) {
    if (!record->mutants)
        return xstrdup("The time was up before any mutant had run.\n  Raise -V.");
    if (!record->clean_mutants)
        return xstrdup("Every mutant crashed or hung.\n  Raise -t, or run the target by hand on a "
                       "file from crashes/ or hangs/.");
    if (record->ignores_input && options->target.net.transport)
        return xstrdup("The server never read a message.\n  Check that it lets 127.0.0.1 in; "
                       "afl-sp-replay shows what it answers.");
    if (record->ignores_input)
        return xstrdup("The target never reads its input.\n  Give it @@ if it opens a file, leave "
                       "that out if it reads stdin, and check its other arguments.");
    if (options->target.uninstrumented)
        return NULL;
    if (!record->edges)
        return xstrdup("No input showed any coverage: the harness rejected them all, or the code "
                       "that they reach is not instrumented.\n  Add a seed that it accepts, and "
                       "check any allow or deny list.");
    if (record->one_path && record->seeds.failed == record->seeds.usable)
        return xformat(
            "Every input took the same path, and the target exited with %d.\n  Check its "
            "arguments and the files that it needs.",
            record->seeds.exit_code);
    return NULL;
}

struct job_verdict verdict_reach(const struct options *options,
                                 const struct campaign_record *record,
                                 const struct triage_tally *triage) {
    struct job_verdict verdict = {
        .executions = record->target.executions,
        .triage = *triage,
        .triaged = true,
        .signalled = record->signalled,
        .leaks_unchecked = record->target.leak_checks == LEAK_CHECKS_IMPOSSIBLE,
    };
    if (triage->open_classes & verdict_failing_classes(options, record->seeds.usable)) {
        verdict.ruling = RULING_FOUND;
        return verdict;
    }
    char *doubt = doubt_start(record);
    doubt = doubt ? doubt : doubt_end(options, record, triage);
    doubt = doubt ? doubt : doubt_effect(options, record);
    if (doubt)
        snprintf(verdict.cause, sizeof verdict.cause, "%s", doubt);
    else
        verdict.ruling = RULING_PASSED;
    free(doubt);
    return verdict;
}

struct job_verdict verdict_join(const struct job_verdict *one, const struct job_verdict *other) {
    /* An instance that breaks off has the others stopped, which is then no cause of its own. */
    bool other_decides = other->ruling == RULING_FOUND || one->ruling == RULING_PASSED ||
                         (one->ruling == other->ruling && !other->triaged);
    struct job_verdict sum = other_decides ? *other : *one;
    sum.executions = one->executions + other->executions;
    sum.run_ms = MAX(one->run_ms, other->run_ms);
    sum.triaged = sum.ruling == RULING_FOUND || (one->triaged && other->triaged);
    sum.leaks_unchecked = one->leaks_unchecked || other->leaks_unchecked;
    sum.triage = (struct triage_tally){
        one->triage.open_classes | other->triage.open_classes,
        one->triage.unconfirmed + other->triage.unconfirmed,
        one->triage.unexamined + other->triage.unexamined,
        one->triage.unexamined_hangs + other->triage.unexamined_hangs,
    };
    return sum;
}

const char *verdict_cause(const struct job_verdict *verdict) {
    return *verdict->cause ? verdict->cause : "afl-fuzz did not finish; its output says why.";
}

int verdict_exit_status(const struct job_verdict *verdict) {
    return verdict->ruling == RULING_PASSED ? 0 : verdict->ruling == RULING_FOUND ? 2 : 1;
}
