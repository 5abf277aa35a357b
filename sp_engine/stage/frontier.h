/* frontier.h: one feedback's turn. It is shown what the queue and the other
 * feedbacks have found, then pushes on from its own newest cells. */
#ifndef SP_ENGINE_STAGE_FRONTIER_H
#define SP_ENGINE_STAGE_FRONTIER_H

#include "sp_engine/feedback/roster.h"
#include "sp_engine/stage/workbench.h"

struct frontier;

/* Borrows both. */
struct frontier *frontier_new(const struct workbench *bench, const struct roster *roster);
void frontier_free(struct frontier *frontier); /* Accepts NULL. */

/* Takes about a millisecond, or a few dozen runs if that is longer. Inputs in
 * `gifts`, which may be NULL, are tried first. No probe is left armed. */
void frontier_turn(struct frontier *frontier, struct feedback *feedback,
                   const struct catalog *catalog, const struct pool *gifts);

/* Runs the inputs of a saved pool, to fill that of an annotations' feedback. */
void frontier_replay(struct frontier *frontier, struct feedback *feedback,
                     const struct pool *saved);

#endif
