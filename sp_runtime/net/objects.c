#include "sp_runtime/net/objects.h"

#include "sp_runtime/net/baton.h"
#include "sp_runtime/net/processes.h"
#include "sp_runtime/net/queues.h"

#include <poll.h>

static struct world {
    uint32_t count, made;
    struct sp_object all[SP_OBJECT_LIMIT];
} * world;

static size_t extent(void) {
    return offsetof(struct world, all) + world->count * sizeof *world->all;
}

void sp_objects_open(void) {
    world = sp_net_memory(sizeof *world);
    sp_baton_carry(world, sizeof *world, extent);
}

struct sp_object *sp_object_new(enum sp_kind kind) {
    uint32_t index = 0;
    while (index < world->count && world->all[index].kind)
        index++;
    if (index == SP_OBJECT_LIMIT)
        return NULL;
    world->count += index == world->count;
    struct sp_object *object = &world->all[index];
    sp_zero(object, sizeof *object);
    object->kind = kind;
    object->connection = SP_INSIDE;
    object->ref = ++world->made * SP_OBJECT_LIMIT + index;
    return object;
}

void sp_object_release(struct sp_object *object) {
    if (object->holders || object->carried || !object->kind)
        return;
    struct sp_object *peer = sp_object_at(object->peer);
    object->kind = SP_FREE;
    object->ref = 0;
    sp_queue_clear(object);
    sp_threads_note_progress();
    if (peer) {
        peer->at_end = peer->kind == SP_STREAM;
        sp_object_changed(peer);
    }
}

struct sp_object *sp_object_at(sp_ref ref) {
    struct sp_object *object = &world->all[ref % SP_OBJECT_LIMIT];
    return ref && ref % SP_OBJECT_LIMIT < world->count && object->ref == ref ? object : NULL;
}

struct sp_object *sp_object_after(const struct sp_object *object) {
    for (size_t i = object ? (size_t)(object - world->all) + 1 : 0; i < world->count; i++)
        if (world->all[i].kind)
            return &world->all[i];
    return NULL;
}

void sp_object_changed(struct sp_object *object) {
    object->changes++;
    sp_processes_stir(object->watchers | object->pollers);
    object->pollers = 0;
    sp_threads_note_progress();
}

void sp_object_made_room(struct sp_object *object) {
    if (object->was_full)
        sp_object_changed(object);
    object->was_full = false;
}

void sp_object_want(struct sp_object *object, unsigned events, bool is_blocked) {
    uint64_t bit = sp_process_bit();
    object->was_full |= !!(events & POLLOUT);
    if (is_blocked)
        object->watchers |= bit;
    if (events & (POLLIN | POLLRDNORM))
        *(is_blocked ? &object->waiters : &object->pollers) |= bit;
}

long sp_object_wait(struct sp_object *object, struct sp_call *call, unsigned events,
                    bool may_wait) {
    may_wait &= !object->is_nonblocking;
    sp_object_want(object, events, may_wait);
    if (!may_wait)
        return sp_thread_poll(call, -EAGAIN);
    bool has_timeout = events & POLLIN && object->type && object->interval_ns;
    return sp_thread_wait(has_timeout ? object->interval_ns : SP_FOREVER, -EAGAIN);
}

void sp_objects_forget_waits(void) {
    uint64_t others = ~sp_process_bit();
    for (struct sp_object *object = world->all; object < world->all + world->count; object++) {
        object->watchers &= others;
        object->waiters &= others;
    }
}
