/* campaign.h: one fuzzing instance, from its seeds to its stop. */
#ifndef SP_ENGINE_CAMPAIGN_H
#define SP_ENGINE_CAMPAIGN_H

#include "sp_engine/evaluate/observer.h"
#include "sp_engine/output/output.h"

/* Fuzzes until a limit, a signal or the observer stops it, and returns which, as
 * a static phrase. Whatever prevents fuzzing ends the program through die(). */
const char *campaign_run(const struct options *options, struct output *output,
                         const struct campaign_observer *observer);

#endif
