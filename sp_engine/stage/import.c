#include "sp_engine/stage/import.h"

struct importing {
    struct evaluator *evaluator;
    bool begun; /* evaluator_begin() has been called for the current peer. */
};

static bool offer(void *context, struct bytes input, const char *peer, uint32_t id) {
    struct importing *importing = context;
    if (!importing->begun)
        evaluator_begin(
            importing->evaluator,
            &(struct attempt){.operation = "sync", .activity = ACTIVITY_SYNC, .peer = peer});
    importing->begun = true;
    evaluator_add(importing->evaluator, input, id);
    return !evaluator_stopped(importing->evaluator);
}

static bool settle(void *context) {
    struct importing *importing = context;
    evaluator_end(importing->evaluator);
    importing->begun = false;
    return !evaluator_stopped(importing->evaluator);
}

void import_from_peers(struct evaluator *evaluator, struct sync *sync, uint64_t now_ms) {
    sync_round(sync, now_ms,
               &(struct sync_sink){offer, settle, &(struct importing){evaluator, false}});
}
