/* log.h: a campaign as plain lines on stdout. Each is flushed, and a failure to
 * write one does not stop the run. */
#ifndef SP_REPORT_LOG_H
#define SP_REPORT_LOG_H

#include "sp_engine/evaluate/observer.h"
#include "sp_engine/output/output.h"

#include <stdio.h>

/* Where a campaign shows the progress of work other than fuzzing; NULL if it must not. */
FILE *log_progress_stream(const struct options *options);

void log_start(const struct options *options);
void log_ready(const struct status *status);

/* `speed` is in executions a second. */
void log_progress(const struct status *status, double speed, bool detailed);
void log_outlook(const struct options *options, const struct status *status);
void log_fault(const struct fault_event *fault);
void log_stop(const char *reason, const char *dir);

#endif
