/* queues.h: what is waiting to be read from an object, or accepted at it, in chunks. */
#ifndef SP_RUNTIME_NET_QUEUES_H
#define SP_RUNTIME_NET_QUEUES_H

#include "sp_runtime/net/objects.h"

#define SP_CARRIED_LIMIT 4

struct sp_chunk {
    uint32_t next;
    uint32_t size, taken;
    sp_ref carried[SP_CARRIED_LIMIT]; /* A new connection, or descriptors that were sent. */
    struct sp_address from;
    uint8_t data[];
};

void sp_queues_open(void);

/* A blank chunk with `room` for data, or NULL. It is lost unless the second call comes next. */
struct sp_chunk *sp_queue_prepare(size_t *room);
void sp_queue_add(struct sp_object *object, struct sp_chunk *chunk);

/* NULL if there is none. */
struct sp_chunk *sp_queue_first(const struct sp_object *object);
struct sp_chunk *sp_queue_next(const struct sp_chunk *chunk);

/* Lets go of what the chunk carries. */
void sp_chunk_unload(struct sp_chunk *chunk);

/* Takes bytes from the first chunk, which is dropped once it has no more. */
void sp_queue_take(struct sp_object *object, size_t size);
void sp_queue_clear(struct sp_object *object);

#endif
