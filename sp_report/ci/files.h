/* files.h: a job's results in the two forms that CI systems read. Both are valid whatever a summary
 * holds. */
#ifndef SP_REPORT_CI_FILES_H
#define SP_REPORT_CI_FILES_H

#include "sp_report/ci/verdict.h"
#include "sp_report/triage/summary.h"

/* One harness of a job. */
struct ci_suite {
    const char *name, *program;
    struct job_verdict verdict;
    const struct summary *summary; /* NULL if it may be an earlier job's. */
};

/* The caller frees each text. In SARIF 2.1.0, source files below the current folder get relative
 * paths. */
char *ci_junit(const struct ci_suite *suites, size_t count);
char *ci_sarif(const struct ci_suite *suites, size_t count);

/* In triage/ of the instance's folder `dir`. */
void ci_files_write(const char *dir, const struct ci_suite *suites, size_t count);
void ci_files_remove(const char *dir);

#endif
