/* job.h: one batch on its way through a backend, which runs from `next` to `end`
 * and hands each result to job_deliver(). */
#ifndef SP_ENGINE_EXEC_JOB_H
#define SP_ENGINE_EXEC_JOB_H

#include "sp_engine/exec/region.h"

struct job {
    struct region *region;
    uint32_t first, next, end; /* Of the region's inputs. */
    uint32_t flags;            /* SP_RUN_..., where SP_RUN_REWIND is only a permission. */
    uint32_t sample;
    bool is_patient;
    uint32_t mutant_limit;
    uint64_t mutation_seed;
    exec_callback *on_result;
    void *context;
    bool dropped; /* The callback, or keep_going(), has said no. */

    /* About the process that gave the result being delivered. */
    uint32_t process_first, current;
    bool warmed_up;
};

static inline struct bytes job_input(const struct job *job, uint32_t number) {
    const struct sp_shared *shared = job->region->shared;
    struct sp_input input = shared->control.inputs[number];
    return (struct bytes){shared->input_bytes + input.offset, input.size};
}

/* Fills in the index and, unless the result holds a mutant, the input. */
static inline void job_deliver(struct job *job, uint32_t number, struct exec_result *result) {
    if (job->dropped) {
        region_take_back(job->region, result);
        return;
    }
    job->current = number;
    result->index = number - job->first;
    if (!result->input.size)
        result->input = job_input(job, number);
    if (result->outcome == EXEC_OK && !result->forgiven)
        sp_hits_learn(job->region->seen, result->hits, result->hit_count);
    job->dropped = job->on_result && !job->on_result(job->context, result);
}

#endif
