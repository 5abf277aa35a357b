/* outline.h: a session as a list of events whose bodies are borrowed, for quick edits. Pure. */
#ifndef SP_ENGINE_SESSION_OUTLINE_H
#define SP_ENGINE_SESSION_OUTLINE_H

#include "sp_abi/session.h"
#include "sp_mutate/bytes.h"

#define OUTLINE_LIMIT 256

struct beat {
    enum sp_event_kind kind;
    uint32_t connection, seconds;
    struct bytes body;
};

struct outline {
    uint32_t count;
    struct beat beats[OUTLINE_LIMIT];
};

/* The body of the last beat of a very long session holds the rest, marks and all. */
void outline_read(struct outline *outline, struct bytes session);

/* Cuts what does not fit. Returns the size. */
size_t outline_write(const struct outline *outline, uint8_t *out, size_t room);

/* Returns false if it is full. */
bool outline_insert(struct outline *outline, uint32_t at, struct beat beat);
struct beat outline_remove(struct outline *outline, uint32_t at);

/* Gives all that clients say to one connection, which is never closed and opened again. */
void outline_fold(struct outline *outline);

/* The end of the last event that lies within the first `size` bytes, or 0. */
size_t outline_boundary(struct bytes session, size_t size);

#endif
