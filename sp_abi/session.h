/* session.h: the input of a network server: what its clients send, and when. docs/formats.md has
 * the format.
 *
 * A session is bytes with *marks* among them, and any bytes are a session. So whatever edits, cuts
 * or joins an input works on it, and bytes with no mark are simply one message. This code is linked
 * into targets, and calls nothing. */
#ifndef SP_ABI_SESSION_H
#define SP_ABI_SESSION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* U+241E, the symbol for a record separator, and then one byte begin each event. */
#define SP_EVENT_MARK "\xe2\x90\x9e"
/* U+241F, within a message, begins an echo or an escaped mark. */
#define SP_ECHO_MARK "\xe2\x90\x9f"
#define SP_MARK_SIZE 3
#define SP_EVENT_HEAD (SP_MARK_SIZE + 1)

/* Clients are numbered from 0. The *side* connection is the latest that the server has made by
 * itself: one that it connects, or another socket at which it listens. */
#define SP_CLIENTS 4
#define SP_SIDE SP_CLIENTS
#define SP_CONNECTIONS (SP_CLIENTS + 1)

/* Later events are ignored, and a longer message is cut. */
#define SP_SESSION_EVENT_LIMIT 1024
#define SP_MESSAGE_LIMIT (1U << 20)

enum sp_event_kind {
    SP_SEND,  /* Opens the connection first, if it is not open. May be empty. Once the server has
               * closed it, messages are dropped until the client has closed it too. */
    SP_CLOSE, /* By the client. */
    SP_PAUSE,
};

struct sp_event {
    enum sp_event_kind kind;
    uint32_t connection;
    uint32_t seconds;          /* Of a pause. */
    uint32_t start, body, end; /* In the session. Only a message's body means anything. */
};

/* Reads the event that begins at `at`: 0, or the end of the one before. False if there is none. */
bool sp_session_read(const uint8_t *session, uint32_t size, uint32_t at, struct sp_event *event);

/* Writes the mark for an event's kind, connection and seconds. A pause is rounded up. */
void sp_session_write_head(const struct sp_event *event, uint8_t head[SP_EVENT_HEAD]);

/* Writes a message's bytes as a body. `out` needs three times their size. Returns the size. */
size_t sp_session_escape(const uint8_t *message, size_t size, uint8_t *out);

/* Returns the size of the escape with which `body` begins, or 0 if it does not. */
size_t sp_session_skip_break(const uint8_t *body, size_t size);

/* An echo stands for a token from one of the server's replies, such as a nonce. It is looked for in
 * the latest reply that holds the anchor, at `skip` bytes after the anchor's first place there. */
#define SP_ANCHOR_LIMIT 15
#define SP_ECHO_HEAD (SP_MARK_SIZE + 4)
#define SP_ANY_CONNECTION SP_CONNECTIONS /* The message's own, or failing that any other. */

struct sp_echo {
    uint8_t connection;
    uint8_t skip;
    uint8_t size; /* 0 for as long as sp_is_word_byte() holds. */
    uint8_t anchor_size;
    const uint8_t *anchor;
};

static inline bool sp_is_word_byte(uint8_t byte) {
    return (uint8_t)((byte | 32) - 'a') < 26 || (uint8_t)(byte - '0') < 10 || byte == '-' ||
           byte == '_';
}

/* `out` needs SP_ECHO_HEAD + SP_ANCHOR_LIMIT bytes. Returns the size. */
size_t sp_echo_write(const struct sp_echo *echo, uint8_t *out);

/* Returns the size of the echo with which `body` begins, or 0 if it does not. */
size_t sp_echo_read(const uint8_t *body, size_t size, struct sp_echo *echo);

#endif
