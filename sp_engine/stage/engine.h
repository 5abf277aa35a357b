/* engine.h: the parts of the fuzzer that all stages share. The campaign owns them and fills
 * this struct in once; each part is changed only through its own module. */
#ifndef SP_ENGINE_STAGE_ENGINE_H
#define SP_ENGINE_STAGE_ENGINE_H

#include "sp_engine/evaluate/evaluator.h"
#include "sp_engine/session/editor.h"
#include "sp_engine/source/operands.h"
#include "sp_engine/source/reach.h"
#include "sp_engine/state/planner.h"
#include "sp_engine/sync/sync.h"
#include "sp_mutate/havoc.h"

struct engine {
    const struct options *options;
    const struct clock *clock;
    struct rng *rng;
    struct executor *executor;
    struct evaluator *evaluator;
    struct mender *mender;
    const struct coverage *coverage;
    struct queue *queue;
    struct output *output;
    struct ledger *ledger;
    const struct tokens *user_tokens;
    struct tokens *learnt_tokens;
    struct operands *operands;
    struct custom *custom;
    const struct objective *objective;
    struct sync *sync;
    bool inferring; /* If not, the only feedbacks are the target's annotations. */
    struct feedbacks *feedbacks;
    struct planner *planner;
    struct frontier *frontier;
    struct seeds *seeds;
    struct aim *aim;
    struct editor *editor; /* NULL unless inputs are sessions. */
};

#define MUTANTS_PER_PARTNER 8

/* The dictionaries, and a queue entry to splice from. */
struct havoc_sources engine_sources(const struct engine *engine);

/* The same, for mutants of this whole input. */
struct havoc_sources engine_sources_for(const struct engine *engine, struct bytes parent);

/* Takes in the variables and constants of code that the target has loaded since the last call. */
void engine_read_tables(const struct engine *engine);

/* The queue's edges, and as if from one input those that only start-up or an unstable run took.
 * With `with_faults`, also those of crashes and timeouts. The caller frees them. */
struct edge_tally *engine_edges_taken(const struct engine *engine, bool with_faults, size_t *count);

/* A turn's outcome is the difference between the readings at its two ends. */
struct reading {
    uint64_t now_ns, crashes;
    struct evaluator_totals totals;
};
struct reading engine_reading(const struct engine *engine);
struct outcome engine_outcome(const struct engine *engine, const struct reading *start);

#endif
