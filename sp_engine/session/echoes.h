/* echoes.h: finds the tokens in a server's replies, such as a session id or a nonce, and names them
 * by echoes (sp_abi/session.h), which stay right when the server makes up others.
 *
 * Both functions take a sound transcript, and time that is linear in what they are given. */
#ifndef SP_ENGINE_SESSION_ECHOES_H
#define SP_ENGINE_SESSION_ECHOES_H

#include "sp_abi/transcript.h"
#include "sp_mutate/bytes.h"

/* `transcript` is of a run of `session`, in which the line of a message has a place after the
 * message's start and not after its end. Writes the session with an echo in place of each literal
 * that repeats a token from an earlier reply, so that the same bytes would have been sent. Returns
 * the size: 0 if there is no such literal, or too little room. */
size_t echoes_rewrite(const struct sp_transcript *transcript, struct bytes session, uint8_t *out,
                      size_t room);

/* Writes echoes for the tokens in the replies, the likeliest first, and returns their number. Each
 * finds its token just after the reply that holds it. Anchors borrow from the transcript. */
size_t echoes_list(const struct sp_transcript *transcript, struct sp_echo *echoes, size_t room);

#endif
