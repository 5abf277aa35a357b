/* The stage that runs what other instances have found, and keeps what is new here. */
#include "sp_base/alloc.h"
#include "sp_engine/stage/stage.h"

struct importing {
    const struct engine *engine;
    bool begun; /* evaluator_begin() has been called for the current peer. */
};

static bool offer(void *context, struct bytes input, const char *peer, uint32_t id) {
    struct importing *importing = context;
    if (!importing->begun)
        evaluator_begin(
            importing->engine->evaluator,
            &(struct attempt){.operation = "sync", .activity = ACTIVITY_SYNC, .peer = peer});
    importing->begun = true;
    evaluator_add(importing->engine->evaluator, input, id);
    return !evaluator_stopped(importing->engine->evaluator);
}

static bool settle(void *context) {
    struct importing *importing = context;
    evaluator_end(importing->engine->evaluator);
    importing->begun = false;
    return !evaluator_stopped(importing->engine->evaluator);
}

static bool ready(void *self) {
    const struct engine *engine = ((struct importing *)self)->engine;
    return sync_due(engine->sync, clock_now(engine->clock) / NS_PER_MS);
}

static void run(void *self, uint64_t budget_ns) {
    (void)budget_ns;
    const struct engine *engine = ((struct importing *)self)->engine;
    sync_round(engine->sync, clock_now(engine->clock) / NS_PER_MS,
               &(struct sync_sink){offer, settle, self});
}

static void describe(const void *self, struct status *status) {
    status->sync_ms += sync_spent_ns(((const struct importing *)self)->engine->sync) / NS_PER_MS;
}

static void finish(void *self) {
    const struct engine *engine = ((struct importing *)self)->engine;
    if (!engine->options->sync.final_sync)
        return;
    evaluator_carry_on(engine->evaluator);
    run(self, 0);
}

struct stage import_stage(const struct engine *engine) {
    struct importing *importing = xcalloc(1, sizeof *importing);
    importing->engine = engine;
    return (struct stage){STAGE_ON_DEMAND, ready, run, describe, finish, free, importing};
}
