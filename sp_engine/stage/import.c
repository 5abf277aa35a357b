#include "sp_engine/stage/import.h"

#include "sp_base/alloc.h"

#include <string.h>

struct importing {
    struct runner *runner;
    char *peer; /* Whose inputs the runner is taking; NULL between peers. */
};

static void settle(void *context) {
    struct importing *importing = context;
    if (importing->peer)
        runner_end(importing->runner);
    free(importing->peer);
    importing->peer = NULL;
}

static bool offer(void *context, struct bytes input, const char *peer, uint32_t id) {
    struct importing *importing = context;
    if (!importing->peer || strcmp(importing->peer, peer) != 0) {
        settle(importing);
        importing->peer = xstrdup(peer);
        runner_begin(importing->runner, &(struct attempt){.operation = "sync",
                                                          .activity = ACTIVITY_SYNC,
                                                          .peer = importing->peer});
    }
    runner_add(importing->runner, input, id);
    return !runner_stopped(importing->runner);
}

void import_from_peers(struct runner *runner, struct sync *sync, uint64_t now_ms) {
    struct importing importing = {.runner = runner};
    sync_round(sync, now_ms, &(struct sync_sink){offer, settle, &importing});
    settle(&importing);
}
