/* conversation.h: a session as people read it. The result is printable ASCII in lines, whatever was
 * said, for the caller to free. */
#ifndef SP_ENGINE_SESSION_CONVERSATION_H
#define SP_ENGINE_SESSION_CONVERSATION_H

#include "sp_abi/transcript.h"
#include "sp_mutate/bytes.h"

struct conversation {
    struct bytes session;
    const struct sp_transcript *transcript; /* A sound one of its run, or NULL. */
    bool is_client;                         /* The target is, so the session is its server's. */
    size_t message_limit;                   /* Further bytes of a message are only counted. */
    size_t event_limit; /* Of a longer one, the middle is left out. 0 for none. */
};

char *conversation_text(const struct conversation *conversation);

/* On one line, such as: 0:"USER a\r\n" 1:"" close:0 */
char *conversation_brief(struct bytes session);

#endif
