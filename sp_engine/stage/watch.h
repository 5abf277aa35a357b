/* watch.h: follows one meeting of one compare through variants of an input. Nothing else is logged,
 * so a reading costs little more than a run. */
#ifndef SP_ENGINE_STAGE_WATCH_H
#define SP_ENGINE_STAGE_WATCH_H

#include "sp_engine/stage/trial.h"
#include "sp_mutate/oracle.h"

/* Starts zeroed, and keeps its memory from one compare to the next. */
struct watch {
    const struct engine *engine;
    struct attempt attempt;
    struct trial trial;
    struct sp_compare goal;
    size_t meeting; /* How many come before it at its place. */
};

/* `goal` is from the log of a run of `input`. Readings fail after the attempt's deadline. Returns
 * false if the input does not meet the compare again. */
bool watch_begin(struct watch *watch, const struct engine *engine, struct attempt attempt,
                 struct bytes input, const struct sp_compare *goal);
struct gauge watch_gauge(struct watch *watch);
void watch_release(struct watch *watch);

#endif
