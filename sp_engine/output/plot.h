/* plot.h: plot_data, in AFL++'s columns. */
#ifndef SP_ENGINE_OUTPUT_PLOT_H
#define SP_ENGINE_OUTPUT_PLOT_H

#include "sp_engine/output/status.h"

/* Starts the file, or makes the earlier run's fit to append to. */
void plot_prepare(const char *dir, bool resumed);

/* `speed` is in executions a second. */
void plot_append(const char *dir, const struct status *status, double speed);

#endif
