/* instance.h: one campaign in its folder, with its triage. */
#ifndef SP_JOB_INSTANCE_H
#define SP_JOB_INSTANCE_H

#include "sp_engine/host/jobs.h"
#include "sp_report/ci/verdict.h"

/* Outside --ci, a campaign without a usable seed ends the program through die(). */
struct job_verdict instance_run(const struct options *options, const struct viewer *viewer);

#endif
