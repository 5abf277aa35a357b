/* aim.h: turns a campaign towards a part of the source: the lines of --changed, or else the doors
 * to code that has not run. Its stage gives each queue entry a pull, by how near it comes to them,
 * which the other stages then follow. */
#ifndef SP_ENGINE_STAGE_AIM_H
#define SP_ENGINE_STAGE_AIM_H

#include "sp_engine/stage/engine.h"

struct aim *aim_new(const struct engine *engine);
void aim_free(struct aim *aim); /* Accepts NULL. */

/* Whether there is a change, and this build has code for any of its lines. */
bool aim_has_lines(const struct aim *aim);

/* Records which of the changed lines have run, in any input, crashing or not. */
void aim_record_fates(struct aim *aim);

#endif
