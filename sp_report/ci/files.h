/* files.h: a job's results in the three forms that CI systems read. All are valid whatever a
 * summary or a diff holds. */
#ifndef SP_REPORT_CI_FILES_H
#define SP_REPORT_CI_FILES_H

#include "sp_report/ci/fates.h"
#include "sp_report/ci/verdict.h"
#include "sp_report/triage/summary.h"

/* One harness of a job. */
struct ci_suite {
    const char *name, *program;
    struct job_verdict verdict;
    const struct summary *summary; /* NULL if it may be an earlier job's. */
};

struct ci_job {
    const struct ci_suite *suites; /* At least one. */
    size_t count;
    const struct fates *fates; /* NULL without --changed. */
};

struct job_verdict ci_verdict(const struct ci_suite *suites, size_t count);

/* The caller frees each text. In SARIF 2.1.0, source files below the current folder get relative
 * paths. */
char *ci_junit(const struct ci_job *job);
char *ci_sarif(const struct ci_job *job);
char *ci_markdown(const struct ci_job *job);

/* In triage/ of the instance's folder `dir`. `change` may be NULL. */
void ci_files_write(const char *dir, const struct ci_suite *suites, size_t count,
                    const struct change *change);
void ci_files_remove(const char *dir);

#endif
