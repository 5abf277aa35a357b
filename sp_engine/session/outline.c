#include "sp_engine/session/outline.h"

#include "sp_base/alloc.h"

void outline_read(struct outline *outline, struct bytes session) {
    struct sp_event event = {0};
    outline->count = 0;
    while (sp_session_read(session.data, session.size, event.end, &event)) {
        if (outline->count == OUTLINE_LIMIT / 2)
            event.end = session.size;
        bool has_body = event.kind == SP_SEND || outline->count == OUTLINE_LIMIT / 2;
        outline->beats[outline->count++] =
            (struct beat){event.kind,
                          event.connection,
                          event.seconds,
                          {session.data + event.body, has_body ? event.end - event.body : 0}};
    }
}

size_t outline_write(const struct outline *outline, uint8_t *out, size_t room) {
    size_t size = 0;
    for (const struct beat *beat = outline->beats;
         beat < outline->beats + outline->count && room - size >= SP_EVENT_HEAD; beat++) {
        sp_session_write_head(
            &(struct sp_event){beat->kind, beat->connection, .seconds = beat->seconds}, out + size);
        size += SP_EVENT_HEAD;
        size_t kept = MIN(beat->body.size, room - size);
        if (kept)
            memcpy(out + size, beat->body.data, kept);
        size += kept;
    }
    return size;
}

bool outline_insert(struct outline *outline, uint32_t at, struct beat beat) {
    if (outline->count == OUTLINE_LIMIT)
        return false;
    memmove(&outline->beats[at + 1], &outline->beats[at], (outline->count++ - at) * sizeof beat);
    outline->beats[at] = beat;
    return true;
}

struct beat outline_remove(struct outline *outline, uint32_t at) {
    struct beat beat = outline->beats[at];
    memmove(&outline->beats[at], &outline->beats[at + 1], (--outline->count - at) * sizeof beat);
    return beat;
}

void outline_fold(struct outline *outline) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < outline->count; i++) {
        struct beat beat = outline->beats[i];
        bool is_clients = beat.kind != SP_PAUSE && beat.connection != SP_SIDE;
        beat.connection = is_clients ? 0 : beat.connection;
        if (!is_clients || beat.kind == SP_SEND)
            outline->beats[kept++] = beat;
    }
    outline->count = kept;
}

size_t outline_boundary(struct bytes session, size_t size) {
    struct sp_event event = {0};
    size_t boundary = 0;
    while (sp_session_read(session.data, session.size, boundary, &event) && event.end <= size)
        boundary = event.end;
    return boundary;
}
