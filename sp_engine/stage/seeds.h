/* seeds.h: runs the inputs that a campaign begins with, fills the queue with those that are of use,
 * and fits the timeout to them. Earlier crashes and new seeds come first. In a job with a time
 * limit, what is left of the earlier queue shares the time with fuzzing, as the backlog stage. */
#ifndef SP_ENGINE_STAGE_SEEDS_H
#define SP_ENGINE_STAGE_SEEDS_H

#include "sp_engine/stage/engine.h"

/* Borrows all three. The queue must be empty. */
struct seeds *seeds_new(const struct engine *engine, struct calibration *calibration,
                        struct objective *objective);
void seeds_free(struct seeds *seeds); /* Accepts NULL. */

/* Runs what must come before fuzzing. If that leaves nothing to fuzz, and the evaluator was not
 * stopped, returns the cause and the cure, for the caller to free. */
char *seeds_run(struct seeds *seeds);

const struct seed_tally *seeds_tally(const struct seeds *seeds);

/* The first input that crashed, hung or made the program fail, for the caller to free. */
struct bytes seeds_take_bad_one(struct seeds *seeds);

#endif
