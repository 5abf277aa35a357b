/* frontier.h: one feedback's turn. It is shown what the queue and the other feedbacks have found,
 * and then pushes on from its own newest cells. */
#ifndef SP_ENGINE_STAGE_FRONTIER_H
#define SP_ENGINE_STAGE_FRONTIER_H

#include "sp_engine/stage/engine.h"

struct frontier *frontier_new(const struct engine *engine); /* Borrows it. */
void frontier_free(struct frontier *frontier);              /* Accepts NULL. */

/* Takes about `budget_ns`, or one round of mutants if that is longer. No probe is left armed. */
struct harvest frontier_turn(struct frontier *frontier, struct feedback *feedback,
                             uint64_t budget_ns);

/* Runs the inputs of a pool from elsewhere under `feedback`. Returns whether they gave it
 * anything. */
bool frontier_replay(struct frontier *frontier, struct feedback *feedback,
                     const struct pool *foreign);

#endif
