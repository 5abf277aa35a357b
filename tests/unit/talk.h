/* talk.h: plays a session to a server whose replies are given, for tests of what reads the two. */
#ifndef TESTS_UNIT_TALK_H
#define TESTS_UNIT_TALK_H

#include "sp_abi/transcript.h"
#include "sp_mutate/bytes.h"

#define MARK SP_EVENT_MARK
#define B(literal) LITERAL_BYTES(literal)

/* The server answers event n with `replies[n]`. Returns all that was sent, until the next call. */
static inline struct bytes talk(struct sp_transcript *transcript, struct bytes session,
                                const struct bytes *replies, size_t count) {
    static uint8_t sent[1 << 16];
    size_t size = 0, number = 0;
    transcript->line_count = transcript->text_size = 0;
    for (struct sp_event event = {0};
         sp_session_read(session.data, (uint32_t)session.size, event.end, &event); number++) {
        struct sp_line line = {SP_LINE_SENT, (uint8_t)event.connection, .place = event.end};
        if (event.kind != SP_SEND)
            continue;
        line.whole_size = (uint32_t)sp_transcript_expand(transcript, session.data, &event,
                                                         sent + size, sizeof sent - size);
        sp_transcript_add(transcript, line, sent + size);
        size += line.whole_size;
        line.kind = SP_LINE_REPLY;
        if (number < count && (line.whole_size = (uint32_t)replies[number].size))
            sp_transcript_add(transcript, line, replies[number].data);
    }
    return (struct bytes){sent, size};
}

#endif
