/* hearing.h: goes through a transcript line by line, and knows at each point who said what first,
 * where the replies said it, and what an echo would find. */
#ifndef SP_ENGINE_SESSION_HEARING_H
#define SP_ENGINE_SESSION_HEARING_H

#include "sp_abi/transcript.h"
#include "sp_engine/session/tokens.h"

/* Some bytes of a reply. */
struct mention {
    const struct sp_line *line;
    struct bytes reply;
    size_t at, size;
};

#define MENTION_LIMIT 8

struct hearing;

/* Borrows the transcript, of which nothing is heard yet. So that hostile data cannot make it slow,
 * it finds nothing more after some work for each byte of that, and for each of `size` more. */
struct hearing *hearing_new(const struct sp_transcript *transcript, size_t size);
void hearing_free(struct hearing *hearing);

/* Goes on until so many lines have been heard. */
void hearing_advance(struct hearing *hearing, size_t line_count);

/* The latest places at which a reply has the first TOKEN_LEAST or more bytes of `text`. */
size_t hearing_find(struct hearing *hearing, struct bytes text,
                    struct mention mentions[MENTION_LIMIT]);

/* Whether some part of these bytes of a reply came from the server before any client sent it. */
bool hearing_is_servers(const struct hearing *hearing, struct bytes token);

/* Finds an echo that stands for the token in a message on `connection`, if that were sent now. */
bool hearing_name(struct hearing *hearing, const struct sp_line *line, const struct token *token,
                  uint32_t connection, struct sp_echo *echo);

#endif
