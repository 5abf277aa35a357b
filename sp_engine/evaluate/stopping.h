/* stopping.h: the signals and limits that end a campaign. */
#ifndef SP_ENGINE_EVALUATE_STOPPING_H
#define SP_ENGINE_EVALUATE_STOPPING_H

#include "sp_engine/corpus/queue.h"
#include "sp_engine/output/ledger.h"

/* From now on SIGINT, SIGTERM and SIGHUP ask for an orderly stop. */
void stopping_catch_signals(void);
bool stopping_was_signalled(void);

/* These return why the campaign should stop, as a static phrase, or NULL. The first
 * is for any moment; its ledger is NULL until the target has started. */
const char *stopping_by_time(const struct stop_options *limits, const struct clock *clock,
                             const struct ledger *ledger);
const char *stopping_by_work(const struct stop_options *limits, uint64_t executions,
                             const struct ledger *ledger, const struct queue_counts *queue);

/* When, on the monotonic clock, the time limits will end the campaign if it finds
 * nothing more; UINT64_MAX if there are none. */
uint64_t stopping_foresee(const struct stop_options *limits, const struct clock *clock,
                          const struct ledger *ledger);

#endif
