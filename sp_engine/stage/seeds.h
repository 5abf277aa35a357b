/* seeds.h: the start of a campaign. Runs the earlier crashes and queue of a
 * resumed folder, then the seeds, and sets the timeout from their speed. */
#ifndef SP_ENGINE_STAGE_SEEDS_H
#define SP_ENGINE_STAGE_SEEDS_H

#include "sp_engine/stage/engine.h"

/* Leaves at least one usable entry in the queue, unless the evaluator stopped; if
 * there is none, ends the program with the reason. */
void seeds_run(const struct engine *engine, struct calibration *calibration,
               struct objective *objective);

#endif
