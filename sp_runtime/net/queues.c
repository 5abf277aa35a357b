/* Chunks are laid one after another, and the room is used anew once all have been read. In most
 * sessions that keeps them to one page, which is then all that a rewind has to put back. */
#include "sp_runtime/net/queues.h"

#include "sp_runtime/net/baton.h"

#define ARENA_BYTES (4U << 20)
#define ALIGNMENT 8

static struct world {
    uint32_t used, live; /* The first counts from the start of this struct. */
} * world;

static size_t extent(void) {
    return world->used;
}

void sp_queues_open(void) {
    world = sp_net_memory(ARENA_BYTES);
    world->used = sizeof *world;
    sp_baton_carry(world, ARENA_BYTES, extent);
}

static struct sp_chunk *chunk_at(uint32_t place) {
    return place ? (struct sp_chunk *)((uint8_t *)world + place) : NULL;
}

static uint32_t footprint(const struct sp_chunk *chunk) {
    return (sizeof *chunk + chunk->size + ALIGNMENT - 1) & -ALIGNMENT;
}

struct sp_chunk *sp_queue_prepare(size_t *room) {
    if (ARENA_BYTES - world->used <= sizeof(struct sp_chunk))
        return NULL;
    struct sp_chunk *chunk = chunk_at(world->used);
    sp_zero(chunk, offsetof(struct sp_chunk, from) + sizeof chunk->from.size);
    *room = ARENA_BYTES - world->used - sizeof *chunk;
    return chunk;
}

void sp_queue_add(struct sp_object *object, struct sp_chunk *chunk) {
    *(object->first_chunk ? &chunk_at(object->last_chunk)->next : &object->first_chunk) =
        world->used;
    object->last_chunk = world->used;
    object->queued += chunk->size;
    world->used += footprint(chunk);
    world->live++;
    for (size_t i = 0; i < SP_CARRIED_LIMIT && chunk->carried[i]; i++)
        sp_object_at(chunk->carried[i])->carried++;
    sp_object_changed(object);
}

struct sp_chunk *sp_queue_first(const struct sp_object *object) {
    return chunk_at(object->first_chunk);
}

struct sp_chunk *sp_queue_next(const struct sp_chunk *chunk) {
    return chunk_at(chunk->next);
}

void sp_chunk_unload(struct sp_chunk *chunk) {
    for (size_t i = 0; i < SP_CARRIED_LIMIT && chunk->carried[i]; i++) {
        struct sp_object *object = sp_object_at(chunk->carried[i]);
        chunk->carried[i] = 0;
        object->carried--;
        sp_object_release(object);
    }
}

void sp_queue_take(struct sp_object *object, size_t size) {
    uint32_t place = object->first_chunk;
    struct sp_chunk *chunk = chunk_at(place);
    chunk->taken += size;
    object->queued -= size;
    if (chunk->taken < chunk->size)
        return;
    object->first_chunk = chunk->next;
    sp_chunk_unload(chunk);
    if (!--world->live)
        world->used = sizeof *world;
    else if (place + footprint(chunk) == world->used)
        world->used = place;
}

void sp_queue_clear(struct sp_object *object) {
    for (const struct sp_chunk *chunk; (chunk = sp_queue_first(object));)
        sp_queue_take(object, chunk->size - chunk->taken);
}
