/* player.h: gives a session's events to a real program one at a time, each once the program waits,
 * as the simulated network does. */
#ifndef SP_REPORT_LIVE_PLAYER_H
#define SP_REPORT_LIVE_PLAYER_H

#include "sp_base/files.h"
#include "sp_report/live/family.h"
#include "sp_report/live/wires.h"
#include "sp_report/triage/hooking.h"

/* The caller fills in the first part, all of it borrowed, and zeroes the rest. */
struct player {
    const struct exec_config *target; /* With keep_going(), and both of its timeouts. */
    const struct hooking *hooking;
    struct family *family;
    struct wires *wires;
    bool is_client; /* The target is, and the wires listen already. */
    bool is_alone;  /* No other program has a socket in our network namespace. */

    struct listener endpoint;
    struct listeners known; /* All of the target's so far, oldest first. */
    size_t known_at_start;
    bool sleeps_when_idle; /* Some thread does, so sleep says nothing of a message. */
    bool is_playing, hangs, has_missed_token, has_missed_client;
    struct names remarks; /* What could not be played as it was meant. */
};

/* A dial_callback. In a session and a network of our own, the side connection answers the call. */
void player_hear_dial(void *player, const struct address *address);

/* Waits until a server listens. Returns NULL, or the cause and the cure for the caller to free. */
char *player_await(struct player *player);

/* Plays until the session ends, or the target crashes, ends or hangs. */
void player_play(struct player *player, struct bytes session);

/* Looks after the target for so long, or until it has crashed or ended. */
void player_pass_time(struct player *player, uint64_t ms);

void player_free(struct player *player);

#endif
