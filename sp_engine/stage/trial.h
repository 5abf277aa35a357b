/* trial.h: runs one input at once and keeps its hits, for a stage that needs the result before
 * it can make the next input. The run is judged by the evaluator like any other. */
#ifndef SP_ENGINE_STAGE_TRIAL_H
#define SP_ENGINE_STAGE_TRIAL_H

#include "sp_engine/stage/engine.h"

/* Starts zeroed, and keeps its memory from one run to the next. */
struct trial {
    bool finished; /* It ended normally, or under -C crashed. If not, the rest is empty. */
    uint32_t *hits;
    size_t hit_count, hit_capacity;
    struct sp_compare *compares; /* Only under EXEC_LOG_COMPARES. */
    size_t compare_count, compare_capacity;
    const struct engine *engine;
};

/* The attempt's listener is not used. Returns `finished`. */
bool trial_run(struct trial *trial, const struct engine *engine, struct attempt attempt,
               struct bytes input);
void trial_release(struct trial *trial);

/* How many of the edges that `base` reached `variant` did not. */
size_t trial_edges_lost(const struct trial *base, const struct trial *variant);

#endif
