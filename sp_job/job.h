/* job.h: the fuzzing of one target, by one instance or by those of -j. */
#ifndef SP_JOB_JOB_H
#define SP_JOB_JOB_H

#include "sp_engine/host/jobs.h"
#include "sp_report/ci/verdict.h"

struct job_result {
    struct job_verdict verdict;
    int status; /* For the program to exit with. */
};

/* Under --ci, the first instance's triage/ ends up with the open groups of all. */
struct job_result job_run(const struct options *options, const struct viewer *viewer);

/* Room for verdicts that child processes fill in. One whose process dies stays "did not run". */
struct job_verdict *job_share_verdicts(size_t count);
void job_free_verdicts(struct job_verdict *verdicts, size_t count);

#endif
