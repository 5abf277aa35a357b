/* transcript.h: what both sides have said so far in a session. Echoes are looked up in it, in the
 * same way whether the network is ours, a real one or a capture. This code is linked into targets,
 * and calls nothing. */
#ifndef SP_ABI_TRANSCRIPT_H
#define SP_ABI_TRANSCRIPT_H

#include "sp_abi/session.h"

/* What is beyond these is left out. */
#define SP_LINE_LIMIT 1024
#define SP_LINE_BYTES 2048
#define SP_TRANSCRIPT_BYTES (128U << 10)

enum sp_line_kind {
    SP_LINE_OPENED,
    SP_LINE_SENT,
    SP_LINE_CLOSED,
    SP_LINE_PAUSED, /* `whole_size` has the seconds. */
    SP_LINE_REPLY,  /* All that the server wrote on a connection between two events. */
    SP_LINE_HUNG_UP,
    SP_LINE_KINDS
};

struct sp_line {
    uint8_t kind, connection;
    uint16_t size; /* Of the part that was kept, */
    uint32_t text; /* and where that is. */
    uint32_t whole_size;
    uint32_t place; /* In the session: how far the server had been given it. */
};

/* Empty when its two counts are 0. */
struct sp_transcript {
    uint32_t line_count, text_size;
    struct sp_line lines[SP_LINE_LIMIT];
    uint8_t text[SP_TRANSCRIPT_BYTES];
};

/* Only the line's kind, connection, whole size and place are read. `data` has that size, or is
 * NULL. A reply that follows one on the same connection is joined to it. */
void sp_transcript_add(struct sp_transcript *transcript, struct sp_line line, const uint8_t *data);

/* Whether all its numbers are in bounds, as those of a target's need not be. */
bool sp_transcript_is_sound(const struct sp_transcript *transcript);

/* The token that an echo in a message on `connection` stands for; NULL if there is none. */
const uint8_t *sp_transcript_find(const struct sp_transcript *transcript,
                                  const struct sp_echo *echo, uint32_t connection, size_t *size);

/* Writes the bytes that a message sends, as far as there is room, and returns their number. */
size_t sp_transcript_expand(const struct sp_transcript *transcript, const uint8_t *session,
                            const struct sp_event *message, uint8_t *out, size_t room);

#endif
