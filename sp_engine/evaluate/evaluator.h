/* evaluator.h: runs the inputs that stages make. It gathers them into batches and judges
 * every result: new coverage goes to calibration, new states to the pools, and crashes and
 * timeouts to the objective. So a find is kept whichever stage came upon it.
 *
 * Between evaluator_begin() and evaluator_end(), any call may run a batch, which can
 * add queue entries and replace the inputs of pools. */
#ifndef SP_ENGINE_EVALUATE_EVALUATOR_H
#define SP_ENGINE_EVALUATE_EVALUATOR_H

#include "sp_engine/corpus/pool.h"
#include "sp_engine/evaluate/calibration.h"
#include "sp_engine/evaluate/inspection.h"
#include "sp_engine/evaluate/mender.h"
#include "sp_engine/evaluate/objective.h"

/* What was new about one run. */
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

/* Sees a result once it is judged. Must not run inputs. Where the attempt asks for all results, it
 * may see a forgiven one, which has no news; otherwise it sees those of the mended input. */
typedef void evaluator_listener(void *context, const struct exec_result *result, uint64_t tag,
                                const struct news *news);

/* What a series of inputs has in common. Strings must last until evaluator_end(). */
struct attempt {
    const char *operation; /* For file names and the screen. */
    enum activity activity;
    const struct entry *parent; /* May be NULL. */
    uint64_t expected_ns;       /* Without one: what a run should take, if that may be long. */
    const char *feedback;       /* The state feedback at work, or NULL. */
    const char *peer;           /* If the inputs are imported; their tags are the peer's ids. */
    struct lineage lineage;
    unsigned flags;  /* Of exec_run(). */
    bool check_only; /* Only crashes and timeouts count; coverage and cells are passed over. */
    /* If not 0, a timeout after this time drops the rest of its batch. */
    uint64_t deadline_ns;
    /* If not 0, inputs go through the target's own mutator, up to this size. */
    size_t mutant_limit;
    uint64_t mutation_seed;
    evaluator_listener *listen; /* May be NULL. */
    void *context;
};

/* Totals since the start; subtract two readings to get a turn's cost and finds. */
struct evaluator_totals {
    uint64_t inputs, input_bytes;
    uint64_t mutants, clean_mutants; /* Run under ACTIVITY_FUZZ; and neither crashed nor hung. */
    uint64_t new_edges, new_counts;  /* Inputs with a new edge; with only a new hit count. */
    uint64_t annotated_advances;
    uint64_t spent_ns[ACTIVITIES];
};

struct evaluator_setup {
    const struct options *options;
    struct executor *executor;
    struct clock *clock;
    struct coverage *coverage;
    struct calibration *calibration;
    struct objective *objective;
    struct custom *custom;
    struct mender *mender;
    struct inspection *inspection; /* NULL without -w. */
    /* Called after each batch. Returning false stops the evaluator. */
    bool (*keep_going)(void *context);
    void *context;
};

struct evaluator;

struct evaluator *evaluator_new(const struct evaluator_setup *setup); /* Borrows the parts. */
void evaluator_free(struct evaluator *evaluator);                     /* Accepts NULL. */

/* Says where cells from `source` go; NULL drops them. */
void evaluator_set_pool(struct evaluator *evaluator, enum sp_cell_source source, struct pool *pool);

void evaluator_begin(struct evaluator *evaluator, const struct attempt *attempt);

/* Changes the operation, for the inputs still waiting too. */
void evaluator_rename(struct evaluator *evaluator, const char *operation);

/* Room for one input. `capacity` must not exceed evaluator_max_size(). */
uint8_t *evaluator_reserve(struct evaluator *evaluator, size_t capacity);

/* `tag` comes back to the listener. */
void evaluator_commit(struct evaluator *evaluator, size_t size, uint64_t tag);
void evaluator_add(struct evaluator *evaluator, struct bytes input,
                   uint64_t tag); /* Cuts what is too long. */

/* Runs what has been gathered. */
void evaluator_flush(struct evaluator *evaluator);
void evaluator_end(struct evaluator *evaluator); /* Flushes too. */

/* Once this is true, inputs are dropped unrun and stages should return. */
bool evaluator_stopped(const struct evaluator *evaluator);
void evaluator_carry_on(struct evaluator *evaluator); /* Accepts inputs again after a stop. */

/* How many runs take as long as a round trip to the target; at least 1. */
size_t evaluator_runs_per_trip(const struct evaluator *evaluator);

size_t evaluator_max_size(const struct evaluator *evaluator);
bool evaluator_takes_sessions(const struct evaluator *evaluator);
const char *evaluator_operation(const struct evaluator *evaluator);
const struct evaluator_totals *evaluator_totals(const struct evaluator *evaluator);

#endif
