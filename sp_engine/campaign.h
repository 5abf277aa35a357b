/* campaign.h: one fuzzing instance, from its seeds to its stop. */
#ifndef SP_ENGINE_CAMPAIGN_H
#define SP_ENGINE_CAMPAIGN_H

#include "sp_engine/evaluate/observer.h"
#include "sp_engine/output/output.h"

/* Call stopping_catch_signals() first. Fuzzes until a limit, a signal or the observer stops it, or
 * no seed turns out to be of use. Whatever else prevents fuzzing ends the program through die(). */
struct campaign_record campaign_run(const struct options *options, struct output *output,
                                    const struct campaign_observer *observer);

#endif
