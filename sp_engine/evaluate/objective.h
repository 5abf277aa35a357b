/* objective.h: saves the crashes and hangs whose coverage differs from that of earlier ones.
 * An input that timed out gets a second chance: it runs again under the longer hang timeout,
 * and is a hang only if it times out again. One that finishes with a new edge is a find, and its
 * mutants get the time that they need. A failure at exit is traced to its input; see blame.h. */
#ifndef SP_ENGINE_EVALUATE_OBJECTIVE_H
#define SP_ENGINE_EVALUATE_OBJECTIVE_H

#include "sp_engine/evaluate/calibration.h"
#include "sp_engine/evaluate/inspection.h"
#include "sp_engine/evaluate/observer.h"

struct objective_setup {
    const struct options *options;
    const struct campaign_observer *observer;
    struct executor *executor;
    struct output *output;
    struct ledger *ledger;
    struct coverage *coverage;
    struct calibration *calibration; /* For a slow input that turns out to be a find. */
    struct clock *clock;
    struct inspection *inspection; /* NULL without -w. */
};

struct objective_counts {
    uint64_t crashes, timeouts; /* Saved or not. */
    uint64_t new_crashes;
    uint64_t second_chances_ns; /* Spent telling hangs from slow runs, and on blame. */
};

struct objective;

/* Borrows the parts, and subscribes to the crashes and timeouts of calibration. */
struct objective *objective_new(const struct objective_setup *setup);
void objective_free(struct objective *objective); /* Accepts NULL. */

/* The limit for ordinary runs. It starts as the user's, or else as a long one; this shortens it to
 * suit the seeds, unless the user has fixed it. */
void objective_fit_timeout(struct objective *objective, uint32_t timeout_ms);
uint32_t objective_timeout(const struct objective *objective);

#define UNKNOWN_COST UINT64_MAX

/* The next inputs are made from one that takes this long; 0 for an ordinary one. */
void objective_expect(struct objective *objective, uint64_t cost_ns);

/* Call from the executor's callback. The origin's strings are borrowed until
 * objective_settle(); `feedback` may be NULL. */
void objective_add(struct objective *objective, const struct exec_result *run,
                   const struct origin *origin, const char *feedback);

/* Likewise, for a crash that the folder already holds under `id`. */
void objective_add_known(struct objective *objective, const struct exec_result *run, uint32_t id);

/* Reruns the inputs that timed out or failed at exit. The executor's batch must be empty. */
void objective_settle(struct objective *objective);

/* Whether a run that crashed or timed out has taken the edge. */
bool objective_has_met(const struct objective *objective, uint32_t edge);

/* Whether a crash was a reason to stop. */
bool objective_ended_campaign(const struct objective *objective);

/* Whether the run under way decides a job's verdict, and so may outlast its time. Accepts NULL. */
bool objective_must_finish(const struct objective *objective);
const struct objective_counts *objective_counts(const struct objective *objective);

#endif
