#include "sp_engine/session/sessions.h"

#include "sp_base/alloc.h"

static size_t count_of(struct bytes bytes, const char *mark) {
    size_t count = 0;
    for (const uint8_t *at = bytes.data;
         bytes.size &&
         (at = memmem(at, bytes.size - (size_t)(at - bytes.data), mark, SP_MARK_SIZE));
         at += SP_MARK_SIZE)
        count++;
    return count;
}

size_t session_count_marks(struct bytes bytes) {
    return count_of(bytes, SP_EVENT_MARK) + count_of(bytes, SP_ECHO_MARK);
}

bool session_has_marks(struct bytes bytes) {
    return session_count_marks(bytes) > 0;
}

struct piece session_piece(const uint8_t *session, size_t at, size_t end) {
    struct piece piece = {PIECE_LITERAL, .bytes = {session + at, end - at}};
    const uint8_t *mark = memmem(session + at, end - at, SP_ECHO_MARK, SP_MARK_SIZE);
    if (mark != session + at) {
        piece.bytes.size = mark ? (size_t)(mark - session) - at : end - at;
    } else if ((piece.bytes.size = sp_echo_read(mark, end - at, &piece.echo))) {
        piece.kind = PIECE_ECHO;
    } else if ((piece.bytes.size = sp_session_skip_break(mark, end - at))) {
        piece.kind = PIECE_BREAK;
    } else {
        piece.kind = PIECE_STRAY_MARK;
        piece.bytes.size = SP_MARK_SIZE;
    }
    return piece;
}

void session_append(struct session_draft *draft, enum sp_event_kind kind, uint32_t connection,
                    struct bytes message) {
    draft->data =
        grow(draft->data, &draft->capacity, draft->size + SP_EVENT_HEAD + 3 * message.size, 1);
    sp_session_write_head(&(struct sp_event){.kind = kind, .connection = connection},
                          draft->data + draft->size);
    draft->size += SP_EVENT_HEAD;
    draft->size += sp_session_escape(message.data, message.size, draft->data + draft->size);
    draft->events++;
}

void session_ensure_mark(struct bytes *session) {
    if (!session->size || session_has_marks(*session))
        return;
    struct session_draft draft = {0};
    session_append(&draft, SP_SEND, 0, *session);
    free((void *)session->data);
    *session = (struct bytes){draft.data, draft.size};
}

bool sessions_add(struct sessions *sessions, struct bytes session, bool is_variant) {
    for (size_t i = 0; i < sessions->count; i++)
        if (bytes_equal(sessions->items[i].session, session))
            return true;
    if (sessions->count == SESSIONS_LIMIT || !session.size)
        return !session.size;
    sessions->items = xrealloc(sessions->items, sessions->count + 1, sizeof *sessions->items);
    sessions->items[sessions->count++] =
        (struct session_reading){{xmemdup(session.data, session.size), session.size}, is_variant};
    return true;
}

void sessions_free(struct sessions *sessions) {
    for (size_t i = 0; i < sessions->count; i++)
        free((void *)sessions->items[i].session.data);
    free(sessions->items);
    names_free(&sessions->remarks);
    *sessions = (struct sessions){0};
}
