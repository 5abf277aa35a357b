/* ci.h: a job under --ci, from its first report to its exit status. The target is one program, or
 * a folder of harnesses. */
#ifndef SP_JOB_CI_H
#define SP_JOB_CI_H

#include "sp_engine/options/options.h"

/* Replaces an earlier job's reports by ones which say that this job did not run. Call it before
 * anything can fail. `error` is what options_parse() returned. */
void ci_begin(const struct options *options, const char *error);

int ci_run(const struct options *options);

#endif
