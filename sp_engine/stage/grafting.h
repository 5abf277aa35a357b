/* grafting.h: turns that pursue quests (see quests.h). Some survey the queue; the others join an
 * entry that sets a state to one that tests for it. */
#ifndef SP_ENGINE_STAGE_GRAFTING_H
#define SP_ENGINE_STAGE_GRAFTING_H

#include "sp_engine/epoch/tables.h"
#include "sp_engine/stage/workbench.h"

struct grafting;

/* Borrows both. */
struct grafting *grafting_new(const struct workbench *bench, const struct tables *tables);
void grafting_free(struct grafting *grafting); /* Accepts NULL. */

/* Takes in the guards of newly loaded code, whose tables must have been read. */
void grafting_read_guards(struct grafting *grafting);

/* Takes a few milliseconds, or a few dozen runs if that is longer. `allowed` has an element for
 * each variable. Returns false, having run nothing, if there is nothing to do. */
bool grafting_turn(struct grafting *grafting, const bool *allowed);

/* The time that the last quest had had before its turn. Few others have had less. */
uint64_t grafting_effort_ns(const struct grafting *grafting);

#endif
