/* trim.h: shortens a queue entry without changing its coverage. */
#ifndef SP_ENGINE_STAGE_TRIM_H
#define SP_ENGINE_STAGE_TRIM_H

#include "sp_engine/stage/engine.h"

/* Removes the blocks that the entry does not need, the largest first, for about
 * `budget_ns`. */
void trim_entry(const struct engine *engine, const struct entry *entry, uint64_t budget_ns);

/* Trimming step by step, for custom mutators that propose the shorter inputs themselves. */
struct trimming;

struct trimming *trim_begin(const struct engine *engine, const struct entry *entry);

/* Returns true, and copies it, if the input has the same coverage and is not longer. */
bool trim_offer(struct trimming *trimming, struct bytes input);

/* Makes the last one accepted the entry's bytes, in the queue and its folder. */
void trim_end(struct trimming *trimming);

#endif
