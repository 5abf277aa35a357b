/* anchors.h: the ways in which an echo could name a token of a reply. Pure. */
#ifndef SP_ENGINE_SESSION_ANCHORS_H
#define SP_ENGINE_SESSION_ANCHORS_H

#include "sp_abi/session.h"
#include "sp_engine/session/tokens.h"

#define ANCHOR_CHOICES 12

/* Writes echoes, but for their connection, and returns their number. The first is the likeliest
 * to hold when the reply's varying fields are others. The caller must try them, since an anchor may
 * also stand earlier in the reply, or in a later one. Anchors borrow from `reply`. */
size_t anchors_propose(struct bytes reply, const struct token *token,
                       struct sp_echo echoes[ANCHOR_CHOICES]);

#endif
