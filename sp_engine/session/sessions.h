/* sessions.h: writing sessions, and a list of those that one file gives. */
#ifndef SP_ENGINE_SESSION_SESSIONS_H
#define SP_ENGINE_SESSION_SESSIONS_H

#include "sp_abi/session.h"
#include "sp_base/files.h"
#include "sp_mutate/bytes.h"

/* Whether there is a mark of either kind, without which the bytes are just one message. */
bool session_has_marks(struct bytes bytes);

/* The marks of both kinds, whether or not they begin anything sound. */
size_t session_count_marks(struct bytes bytes);

/* A part of a message's body. */
struct piece {
    enum { PIECE_LITERAL, PIECE_ECHO, PIECE_BREAK, PIECE_STRAY_MARK } kind;
    struct bytes bytes;  /* In the session. A stray mark is sent as it is, and a break is not. */
    struct sp_echo echo; /* Of PIECE_ECHO. */
};

/* The piece that begins at `at`, which must be before the message's `end`. */
struct piece session_piece(const uint8_t *session, size_t at, size_t end);

/* All zero is an empty one. The caller frees the data. */
struct session_draft {
    uint8_t *data;
    size_t size, capacity, events;
};

/* `message` is what is to be sent; marks in it are escaped. */
void session_append(struct session_draft *draft, enum sp_event_kind kind, uint32_t connection,
                    struct bytes message);

/* Begins bytes that have no mark with one, lest they be taken for a file of another kind. Their
 * data is reallocated. */
void session_ensure_mark(struct bytes *session);

#define SESSIONS_LIMIT 256

/* It owns all its parts. All zero is an empty one. */
struct sessions {
    struct session_reading {
        struct bytes session;
        bool is_variant; /* Another way to read what one before it holds already. */
    } * items;
    size_t count;
    const char *form;     /* What the file was taken for, if not for its own bytes; else NULL. */
    struct names remarks; /* Cause and cure of what was left out. Each follows the file's name. */
};

/* Copies the session, unless it is empty or there already. False if the list is full. */
bool sessions_add(struct sessions *sessions, struct bytes session, bool is_variant);
void sessions_free(struct sessions *sessions);

#endif
