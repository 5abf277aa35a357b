#include "sp_abi/session.h"

/* The byte after an event's mark: these are the messages, the closes and the pauses. Any other is
 * taken for one of them, so that no edit can spoil a mark. */
static const char codes[] = "0123sabcdzpqrt";
#define CODE_COUNT (sizeof codes - 1)
#define FIRST_PAUSE (2 * SP_CONNECTIONS)
static const uint32_t pauses[CODE_COUNT - FIRST_PAUSE] = {1, 10, 100, 1000};

/* The byte after an echo's mark. */
static const char sources[] = "0123s*";

static uint32_t place_in(const char *list, uint8_t byte) {
    uint32_t place = 0;
    while (list[place] && (uint8_t)list[place] != byte)
        place++;
    return place;
}

static bool is_mark(const uint8_t *at, size_t size, const char *mark) {
    return size >= SP_MARK_SIZE && at[0] == (uint8_t)mark[0] && at[1] == (uint8_t)mark[1] &&
           at[2] == (uint8_t)mark[2];
}

static uint32_t find_mark(const uint8_t *session, uint32_t size, uint32_t at) {
    while (at < size && !is_mark(session + at, size - at, SP_EVENT_MARK))
        at++;
    return at;
}

bool sp_session_read(const uint8_t *session, uint32_t size, uint32_t at, struct sp_event *event) {
    bool is_marked = at < size && is_mark(session + at, size - at, SP_EVENT_MARK);
    if (at >= size || (is_marked && size - at < SP_EVENT_HEAD))
        return false;
    uint8_t byte = is_marked ? session[at + SP_MARK_SIZE] : (uint8_t)codes[0];
    uint32_t code = place_in(codes, byte);
    code = code < CODE_COUNT ? code : byte % CODE_COUNT;
    event->kind = code >= FIRST_PAUSE ? SP_PAUSE : code >= SP_CONNECTIONS ? SP_CLOSE : SP_SEND;
    event->connection = code < FIRST_PAUSE ? code % SP_CONNECTIONS : 0;
    event->seconds = code < FIRST_PAUSE ? 0 : pauses[code - FIRST_PAUSE];
    event->start = at;
    event->body = at + (is_marked ? SP_EVENT_HEAD : 0);
    event->end = find_mark(session, size, event->body);
    return true;
}

static uint8_t *put_mark(uint8_t *out, const char *mark) {
    for (int i = 0; i < SP_MARK_SIZE; i++)
        *out++ = (uint8_t)mark[i];
    return out;
}

void sp_session_write_head(const struct sp_event *event, uint8_t head[SP_EVENT_HEAD]) {
    uint32_t code = event->connection + (event->kind == SP_CLOSE ? SP_CONNECTIONS : 0);
    if (event->kind == SP_PAUSE)
        for (code = FIRST_PAUSE; code + 1 < CODE_COUNT; code++)
            if (pauses[code - FIRST_PAUSE] >= event->seconds)
                break;
    *put_mark(head, SP_EVENT_MARK) = (uint8_t)codes[code];
}

/* A mark in the data is broken after its first byte by an echo's mark and `=`, which stand for
 * nothing. */
size_t sp_session_escape(const uint8_t *message, size_t size, uint8_t *out) {
    uint8_t *at = out;
    for (size_t i = 0; i < size; i++) {
        *at++ = message[i];
        if (is_mark(message + i, size - i, SP_EVENT_MARK) ||
            is_mark(message + i, size - i, SP_ECHO_MARK)) {
            at = put_mark(at, SP_ECHO_MARK);
            *at++ = '=';
        }
    }
    return (size_t)(at - out);
}

size_t sp_echo_write(const struct sp_echo *echo, uint8_t *out) {
    uint8_t *at = put_mark(out, SP_ECHO_MARK);
    *at++ = (uint8_t)sources[echo->connection];
    *at++ = echo->skip;
    *at++ = echo->size;
    *at++ = echo->anchor_size;
    for (size_t i = 0; i < echo->anchor_size; i++)
        *at++ = echo->anchor[i];
    return (size_t)(at - out);
}

size_t sp_echo_read(const uint8_t *body, size_t size, struct sp_echo *echo) {
    if (size < SP_ECHO_HEAD || !is_mark(body, size, SP_ECHO_MARK))
        return 0;
    const uint8_t *field = body + SP_MARK_SIZE;
    *echo = (struct sp_echo){place_in(sources, field[0]), field[1], field[2], field[3], field + 4};
    bool is_sound = echo->connection <= SP_ANY_CONNECTION && echo->anchor_size <= SP_ANCHOR_LIMIT &&
                    echo->anchor_size <= size - SP_ECHO_HEAD;
    return is_sound ? SP_ECHO_HEAD + echo->anchor_size : 0;
}

size_t sp_session_skip_break(const uint8_t *body, size_t size) {
    return size > SP_MARK_SIZE && is_mark(body, size, SP_ECHO_MARK) && body[SP_MARK_SIZE] == '='
               ? SP_MARK_SIZE + 1
               : 0;
}
