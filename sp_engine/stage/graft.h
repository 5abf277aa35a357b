/* graft.h: turns that pursue conditions (see conditions.h). Some survey the queue; the others join
 * an entry that sets a state to one that tests for it. */
#ifndef SP_ENGINE_STAGE_GRAFT_H
#define SP_ENGINE_STAGE_GRAFT_H

#include "sp_engine/stage/engine.h"
#include "sp_engine/state/tables.h"

struct graft_stage;

/* Borrows both. */
struct graft_stage *graft_stage_new(const struct engine *engine, const struct tables *tables);
void graft_stage_free(struct graft_stage *graft_stage); /* Accepts NULL. */

/* Takes in the conditions of newly loaded code, whose tables must have been read. */
void graft_stage_read_conditions(struct graft_stage *graft_stage);

/* Takes a few milliseconds, or a few dozen runs if that is longer. `allowed` has an element for
 * each variable. Returns false, having run nothing, if there is nothing to do. */
bool graft_stage_turn(struct graft_stage *graft_stage, const bool *allowed);

/* The time that the last pairing had had before its turn. Few others have had less. */
uint64_t graft_stage_effort_ns(const struct graft_stage *graft_stage);

#endif
