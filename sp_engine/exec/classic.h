/* classic.h: targets that take one input at a time: those built by AFL or AFL++,
 * uninstrumented ones, and any that must run without a fork server. The caller
 * scans and clears the map, judges novelty, and keeps the history. */
#ifndef SP_ENGINE_EXEC_CLASSIC_H
#define SP_ENGINE_EXEC_CLASSIC_H

#include "sp_engine/exec/launch.h"

struct classic_run {
    int status;       /* As from waitpid(); 0 if the process lives on. */
    bool killed;      /* It was sent the kill signal for taking too long. */
    bool new_process; /* The process had run no input before. */
    /* Holds info->edge_count counters, and can be read and written up to the
     * next multiple of 128. Aligned to 32. May be NULL if there are none. */
    uint8_t *counters;
    uint64_t *maxima; /* SP_MAX_SLOTS of IJON's, or NULL. The caller clears them. */
};

struct classic;

/* Starts the target and keeps persistent, deferred, shared_input and edge_count
 * (at most SP_STATE_BASE) of `info` up to date. All three arguments are borrowed.
 * Returns NULL only if keep_going() said no. */
struct classic *classic_open(const struct exec_config *config, struct launch *launch,
                             struct exec_info *info);
void classic_close(struct classic *classic);

/* Has the target executed anew before the next run. */
void classic_restart(struct classic *classic);

/* Runs one input, within config->timeout_ms as it is now, in a new process if
 * `fresh`. Returns false, with the map clear, if keep_going() said no. */
bool classic_run(struct classic *classic, struct bytes input, bool fresh, struct classic_run *run);

struct bytes classic_offered_tokens(const struct classic *classic);

#endif
