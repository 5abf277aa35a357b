/* ci_files.h: the summary in the two forms that CI systems read. Both are valid
 * whatever the summary holds. The caller frees each text. */
#ifndef SP_REPORT_TRIAGE_CI_FILES_H
#define SP_REPORT_TRIAGE_CI_FILES_H

#include "sp_report/triage/summary.h"

struct ci_job {
    const char *name; /* Of the target. */
    bool finished;    /* If not, the files say that the job broke off. */
    uint64_t run_ms, executions;
    size_t unconfirmed; /* Crashes that did not come again. */
};

char *ci_junit(const struct summary *summary, const struct ci_job *job);

/* SARIF 2.1.0. Source files below the current folder get relative paths. */
char *ci_sarif(const struct summary *summary, const struct ci_job *job);

#endif
