/* frontier.h: one feedback's turn. It is shown what the queue and the other
 * feedbacks have found, then pushes on from its own newest cells. */
#ifndef SP_ENGINE_STAGE_FRONTIER_H
#define SP_ENGINE_STAGE_FRONTIER_H

#include "sp_engine/stage/engine.h"
#include "sp_engine/state/feedbacks.h"

struct frontier;

/* Borrows both. */
struct frontier *frontier_new(const struct engine *engine, const struct feedbacks *feedbacks);
void frontier_free(struct frontier *frontier); /* Accepts NULL. */

/* Takes about a millisecond, or a few dozen runs if that is longer. No probe is left armed.
 * `example` is one more input to show it, unless empty. */
void frontier_turn(struct frontier *frontier, struct feedback *feedback,
                   const struct catalog *catalog, struct bytes example);

/* Runs the inputs of a pool from elsewhere under `feedback`. Returns whether they
 * gave it anything. */
bool frontier_replay(struct frontier *frontier, struct feedback *feedback,
                     const struct catalog *catalog, const struct pool *foreign);

#endif
