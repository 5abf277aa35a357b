/* sums.h: looks for checksums among the compares that an entry passes, and hands them to the
 * mender. */
#ifndef SP_ENGINE_STAGE_SUMS_H
#define SP_ENGINE_STAGE_SUMS_H

#include "sp_engine/stage/engine.h"
#include "sp_mutate/side.h"

struct sum_search;

struct sum_search *sum_search_new(const struct engine *engine); /* Borrows it. */
void sum_search_free(struct sum_search *search);

/* Each compare is tried on a few entries only. Returns by the attempt's deadline. */
void sum_search_run(struct sum_search *search, struct attempt attempt, struct logged_run run);

#endif
