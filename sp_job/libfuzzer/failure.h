/* failure.h: tells of a group as libFuzzer tells of a failing input. */
#ifndef SP_JOB_LIBFUZZER_FAILURE_H
#define SP_JOB_LIBFUZZER_FAILURE_H

#include "sp_job/libfuzzer/request.h"
#include "sp_report/triage/summary.h"

/* Prints its report and saves its artifact. Returns the status that libFuzzer would exit with. */
int failure_report(const struct request *request, const struct summary *summary,
                   const json_t *group);

#endif
