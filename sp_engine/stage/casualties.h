/* casualties.h: what becomes of runs that crash or time out. Those unlike any
 * before are saved; a timeout first gets a longer chance to finish. */
#ifndef SP_ENGINE_STAGE_CASUALTIES_H
#define SP_ENGINE_STAGE_CASUALTIES_H

#include "sp_engine/campaign.h"
#include "sp_engine/stage/intake.h"

struct casualties_setup {
    const struct options *options;
    const struct campaign_observer *observer;
    struct executor *executor;
    struct output *output;
    struct ledger *ledger;
    struct coverage *coverage;
    struct intake *intake;
    struct clock *clock; /* For a slow input that turns out to be a find. */
};

struct casualty_counts {
    uint64_t crashes, timeouts; /* Saved or not. */
    uint64_t new_crashes;
    uint64_t second_chances_ns; /* Spent telling hangs from slow runs. */
};

struct casualties;

struct casualties *casualties_new(const struct casualties_setup *setup); /* Borrows the parts. */
void casualties_free(struct casualties *casualties);                     /* Accepts NULL. */

/* The limit for ordinary runs. */
void casualties_set_timeout(struct casualties *casualties, uint32_t timeout_ms);
uint32_t casualties_timeout(const struct casualties *casualties);

/* Call from the executor's callback. The origin's strings are borrowed until
 * casualties_settle(); `feedback` may be NULL. */
void casualties_add(struct casualties *casualties, const struct exec_result *run,
                    const struct origin *origin, const char *feedback);

/* Likewise, for a crash that the folder already holds under `id`. */
void casualties_add_known(struct casualties *casualties, const struct exec_result *run,
                          uint32_t id);

/* Gives timeouts their second chance. The executor's batch must be empty. */
void casualties_settle(struct casualties *casualties);

/* Whether a crash was a reason to stop. */
bool casualties_ended_campaign(const struct casualties *casualties);
const struct casualty_counts *casualties_counts(const struct casualties *casualties);

#endif
