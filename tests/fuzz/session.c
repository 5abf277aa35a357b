/* The input is a session. Its messages on the side connection stand for the server's replies. */
#include "sp_base/alloc.h"
#include "sp_engine/reduce/shrink_session.h"
#include "sp_engine/session/conversation.h"
#include "sp_engine/session/echoes.h"
#include "sp_engine/session/sessions.h"

#include <assert.h>

#define SIZE_LIMIT 4096
#define ROOM (1 << 16)

static struct sp_transcript transcript;

/* Returns a hash of all that was sent. */
static uint64_t play(struct bytes session) {
    static uint8_t message[ROOM];
    uint64_t hash = 0;
    transcript.line_count = transcript.text_size = 0;
    for (struct sp_event event = {0};
         sp_session_read(session.data, (uint32_t)session.size, event.end, &event);) {
        assert(event.start < event.end && event.body <= event.end && event.end <= session.size);
        size_t size = sp_transcript_expand(&transcript, session.data, &event, message, ROOM);
        bool is_reply = event.connection == SP_SIDE;
        if (event.kind != SP_SEND)
            continue;
        sp_transcript_add(&transcript,
                          (struct sp_line){is_reply ? SP_LINE_REPLY : SP_LINE_SENT,
                                           is_reply ? 0 : (uint8_t)event.connection,
                                           .whole_size = (uint32_t)size, .place = event.end},
                          message);
        hash = hash * 31 + bytes_hash((struct bytes){message, size});
    }
    assert(sp_transcript_is_sound(&transcript));
    return hash;
}

static void check_printable(char *text) {
    for (const char *at = text; *at; at++)
        assert(*at == '\n' || (*at >= ' ' && *at <= '~'));
    free(text);
}

static void check_escaping(struct bytes message) {
    struct session_draft draft = {0};
    session_append(&draft, SP_SEND, 0, message);
    assert(play((struct bytes){draft.data, draft.size}) == bytes_hash(message));
    free(draft.data);
}

static enum shrink_verdict has_no_new_mark(void *context, struct bytes candidate) {
    size_t *marks = context, count = session_count_marks(candidate);
    assert(candidate.size && count <= *marks);
    if (bytes_hash(candidate) % 4)
        return SHRINK_DIFFERENT;
    *marks = count;
    return SHRINK_SAME;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static uint8_t room[ROOM];
    struct bytes session = {data, MIN(size, SIZE_LIMIT)};
    check_escaping(session);
    uint64_t sent = play(session);
    check_printable(conversation_brief(session));
    check_printable(conversation_text(&(struct conversation){session, NULL, false, 64, 8}));
    check_printable(conversation_text(&(struct conversation){session, &transcript, true, 64, 8}));
    struct sp_echo echoes[8];
    for (size_t i = echoes_list(&transcript, echoes, ARRAY_LEN(echoes)); i--;)
        assert(sp_transcript_find(&transcript, &echoes[i], 0, &(size_t){0}));
    struct bytes echoed = {room, echoes_rewrite(&transcript, session, room, ROOM)};
    assert(!echoed.size || play(echoed) == sent);
    session.size = MIN(session.size, 128);
    size_t marks = session_count_marks(session);
    memcpy(room, data, session.size);
    assert(shrink_session(room, session.size, 1, has_no_new_mark, &marks) <= session.size);
    return 0;
}
