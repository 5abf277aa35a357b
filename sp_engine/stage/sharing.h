/* sharing.h: what instances of ours in one folder tell each other about state.
 *
 * Each publishes its best feedbacks, with their records and newest inputs, in one
 * small file that it replaces whole, and reads those of the others. They split the
 * candidates by a hash of feedback and instance name, so they need not agree on
 * anything but who is alive. A peer counts as alive while its file keeps changing;
 * no clock is compared with another machine's. */
#ifndef SP_ENGINE_STAGE_SHARING_H
#define SP_ENGINE_STAGE_SHARING_H

#include "sp_engine/stage/frontier.h"
#include "sp_engine/stage/planner.h"
#include "sp_engine/sync/sync.h"

#define FRONTIER_FILE_NAME "sp_frontier"

struct sharing;

/* Borrows all of them. */
struct sharing *sharing_new(const struct engine *engine, struct feedbacks *feedbacks,
                            struct planner *planner, struct frontier *frontier);
void sharing_free(struct sharing *sharing); /* Accepts NULL. */

/* Publishes and reads, if there are peers and it is time. An `epoch` of 0 tells
 * them that this instance takes no share of the candidates. */
void sharing_tend(struct sharing *sharing, const struct sync *sync, uint32_t epoch);

/* Decides anew whose each candidate is. Call after planning. */
void sharing_divide(struct sharing *sharing);

uint64_t sharing_spent_ns(const struct sharing *sharing);

#endif
