/* runner.h: the way from a stage to the target and back. It gathers inputs into
 * batches and judges every result, so that a find, a crash or a hang is kept
 * whichever stage came upon it.
 *
 * Between runner_begin() and runner_end(), any call may run a batch, which can
 * add queue entries and replace the inputs of pools. */
#ifndef SP_ENGINE_STAGE_RUNNER_H
#define SP_ENGINE_STAGE_RUNNER_H

#include "sp_engine/corpus/pool.h"
#include "sp_engine/stage/casualties.h"
#include "sp_engine/stage/intake.h"

struct news {
    enum novelty coverage;
    struct pool_gain pools[SP_CELL_SOURCES];
};

enum activity {
    ACTIVITY_FUZZ,
    ACTIVITY_TRIM,
    ACTIVITY_COMPARE,
    ACTIVITY_SYNC,
    ACTIVITY_TRACE,
    ACTIVITY_SEEDS,
    ACTIVITIES
};

/* Sees a result once it is judged. Must not run inputs. */
typedef void runner_listener(void *context, const struct exec_result *result, uint64_t tag,
                             const struct news *news);

/* What a series of inputs has in common. Strings must last until runner_end(). */
struct attempt {
    const char *operation; /* For file names and the screen. */
    enum activity activity;
    const struct entry *parent; /* May be NULL. */
    const char *feedback;       /* The state feedback at work, or NULL. */
    const char *peer;           /* If the inputs are imported; their tags are the peer's ids. */
    struct lineage lineage;
    unsigned flags; /* Of exec_run(). */
    /* If not 0, a timeout after this time drops the rest of its batch. */
    uint64_t deadline_ns;
    /* If not 0, inputs go through the target's own mutator, up to this size. */
    size_t mutant_limit;
    uint64_t mutation_seed;
    runner_listener *listen; /* May be NULL. */
    void *context;
};

/* Totals since the start; the difference of two readings prices a turn. */
struct runner_totals {
    uint64_t inputs, input_bytes;
    uint64_t new_edges, new_counts; /* Inputs that brought them. */
    uint64_t hinted_advances;
    uint64_t spent_ns[ACTIVITIES];
};

struct runner_setup {
    const struct options *options;
    struct executor *executor;
    struct clock *clock;
    struct coverage *coverage;
    struct intake *intake;
    struct casualties *casualties;
    struct custom *custom;
    /* Called after each batch. Returning false stops the runner. */
    bool (*keep_going)(void *context);
    void *context;
};

struct runner;

struct runner *runner_new(const struct runner_setup *setup); /* Borrows the parts. */
void runner_free(struct runner *runner);                     /* Accepts NULL. */

/* Says where cells from `source` go; NULL drops them. */
void runner_set_pool(struct runner *runner, enum sp_cell_source source, struct pool *pool);

void runner_begin(struct runner *runner, const struct attempt *attempt);

/* Changes the operation, for the inputs still waiting too. */
void runner_rename(struct runner *runner, const char *operation);

/* Room for one input. `capacity` must not exceed runner_max_size(). */
uint8_t *runner_reserve(struct runner *runner, size_t capacity);

/* `tag` comes back to the listener. */
void runner_commit(struct runner *runner, size_t size, uint64_t tag);
void runner_add(struct runner *runner, struct bytes input,
                uint64_t tag); /* Cuts what is too long. */

/* Runs what has been gathered. */
void runner_flush(struct runner *runner);
void runner_end(struct runner *runner); /* Flushes too. */

/* Once this is true, inputs are dropped unrun and stages should return. */
bool runner_stopped(const struct runner *runner);
void runner_carry_on(struct runner *runner); /* Takes the stop back. */

size_t runner_max_size(const struct runner *runner);
const char *runner_operation(const struct runner *runner);
const struct runner_totals *runner_totals(const struct runner *runner);

#endif
