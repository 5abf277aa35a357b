/* sync.h: finds the inputs that peers in the same folder, and foreign corpora,
 * have added since the last look. Peers' files are untrusted. */
#ifndef SP_ENGINE_SYNC_SYNC_H
#define SP_ENGINE_SYNC_SYNC_H

#include "sp_engine/output/output.h"

struct sync_sink {
    /* Takes an input, borrowed for the call. Returns false to end the round;
     * that input is then offered again in the next. */
    bool (*offer)(void *context, struct bytes input, const char *peer, uint32_t id);
    /* Finishes with what one peer has offered. Only then does it count as read, so
     * that a kill loses nothing. Returns false if some of it was dropped unrun. */
    bool (*settle)(void *context);
    void *context;
};

struct sync;

/* Both arguments are borrowed. */
struct sync *sync_open(const struct options *options, struct output *output);
void sync_close(struct sync *sync); /* Accepts NULL. */

/* Whether a round is due at `now_ms`, counted from the start. Cheap. */
bool sync_due(const struct sync *sync, uint64_t now_ms);
void sync_round(struct sync *sync, uint64_t now_ms, const struct sync_sink *sink);

/* Real time in all rounds so far, the running of inputs included. */
uint64_t sync_spent_ns(const struct sync *sync);

/* The folders of the other afl-sp instances, as of the last round. */
size_t sync_own_peers(const struct sync *sync, const char *const **dirs);

#endif
