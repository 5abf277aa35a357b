/* verdict.h: the one place that decides whether a job has passed. A verdict starts as "did not
 * run", and becomes a pass only on evidence that the target was fuzzed and that nothing was found.
 * The exit status, the last line of the log, JUnit and SARIF all follow from it. Pure. */
#ifndef SP_REPORT_CI_VERDICT_H
#define SP_REPORT_CI_VERDICT_H

#include "sp_report/triage/triage.h"

enum ruling { RULING_DID_NOT_RUN, RULING_PASSED, RULING_FOUND };

/* All zero is that of a job which broke off. It holds no pointer, so processes can share it. */
struct job_verdict {
    enum ruling ruling;
    char cause[1024]; /* Why it did not run, and the cure; empty if only the log can tell. */
    uint64_t executions, run_ms;
    struct triage_tally triage;
    bool triaged; /* If not, its groups may be an earlier job's. */
    bool signalled, leaks_unchecked;
};

/* The classes of finding that fail the job now. Until some input has run to its end, an exit
 * means that the harness cannot run at all, which is no finding. */
unsigned verdict_failing_classes(const struct options *options, bool can_run);

struct job_verdict verdict_reach(const struct options *options,
                                 const struct campaign_record *record,
                                 const struct triage_tally *triage);

/* Of two parts of one job. A finding in either wins; a pass needs both. */
struct job_verdict verdict_join(const struct job_verdict *one, const struct job_verdict *other);

const char *verdict_cause(const struct job_verdict *verdict); /* Never empty. */
int verdict_exit_status(const struct job_verdict *verdict);

#endif
