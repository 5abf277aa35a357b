/* stage.h: a stage is one way to spend the campaign's time. Each has one file in this folder and
 * one row here. A stage knows nothing of the others, nor of its share of the time. */
#ifndef SP_ENGINE_STAGE_STAGE_H
#define SP_ENGINE_STAGE_STAGE_H

#include "sp_engine/stage/engine.h"

/* The belief of a stage that does not compete for time, but runs whenever it is ready. */
#define STAGE_ON_DEMAND 0

struct stage {
    double belief; /* That it deserves time, before anything is known. See arms.h. */
    /* Whether it has work. If it says so, run() is called next. */
    bool (*ready)(void *self);
    /* Takes about `budget_ns`, or as long as its smallest piece of work. */
    void (*run)(void *self, uint64_t budget_ns);
    void (*describe)(const void *self, struct status *status); /* Fills in its part. May be NULL. */
    void (*finish)(void *self); /* Once, if the seeds were run, as fuzzing ends. May be NULL. */
    void (*free)(void *self);   /* NULL if `self` is borrowed. */
    void *self;
};

/* Stages on demand are asked in this order. */
#define FOR_EACH_STAGE(ROW)                                                                        \
    ROW(exit_stage)                                                                                \
    ROW(checkpoint_stage)                                                                          \
    ROW(backlog_stage)                                                                             \
    ROW(import_stage)                                                                              \
    ROW(aim_stage)                                                                                 \
    ROW(trace_stage)                                                                               \
    ROW(sharing_stage)                                                                             \
    ROW(maxima_stage)                                                                              \
    ROW(havoc_stage)                                                                               \
    ROW(state_stage)                                                                               \
    ROW(hazard_stage)                                                                              \
    ROW(graft_stage)                                                                               \
    ROW(splice_stage)

/* Each makes its stage, which borrows the engine. */
#define STAGE_DECLARATION(make) struct stage make(const struct engine *engine);
FOR_EACH_STAGE(STAGE_DECLARATION)

#endif
