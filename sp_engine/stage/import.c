#include "sp_engine/stage/import.h"

struct importing {
    struct runner *runner;
    bool begun; /* The runner is taking a peer's inputs. */
};

static bool offer(void *context, struct bytes input, const char *peer, uint32_t id) {
    struct importing *importing = context;
    if (!importing->begun)
        runner_begin(
            importing->runner,
            &(struct attempt){.operation = "sync", .activity = ACTIVITY_SYNC, .peer = peer});
    importing->begun = true;
    runner_add(importing->runner, input, id);
    return !runner_stopped(importing->runner);
}

static bool settle(void *context) {
    struct importing *importing = context;
    runner_end(importing->runner);
    importing->begun = false;
    return !runner_stopped(importing->runner);
}

void import_from_peers(struct runner *runner, struct sync *sync, uint64_t now_ms) {
    sync_round(sync, now_ms,
               &(struct sync_sink){offer, settle, &(struct importing){runner, false}});
}
