/* stats.h: fuzzer_stats, with the keys of both AFL and AFL++. */
#ifndef SP_ENGINE_OUTPUT_STATS_H
#define SP_ENGINE_OUTPUT_STATS_H

#include "sp_engine/options/options.h"
#include "sp_engine/output/status.h"

#define STATS_SIZE_LIMIT (1 << 20)

/* `recent_speed` is in executions a second. */
void stats_write(const char *dir, const struct options *options, const struct status *status,
                 double recent_speed);

/* Reads what AFL, AFL++ or we wrote. Returns false if the text is damaged;
 * `totals` then holds what could be read, and zeros. */
bool stats_parse(struct bytes text, struct totals *totals);
bool stats_load(const char *dir, struct totals *totals);

#endif
