#include "sp_runtime/net/director.h"

#include "sp_runtime/net/baton.h"
#include "sp_runtime/net/kernel.h"
#include "sp_runtime/net/net.h"
#include "sp_runtime/net/peers.h"
#include "sp_runtime/net/processes.h"
#include "sp_runtime/rewind/sessions.h"

/* Time passes in *ticks*, each to the next deadline. A server that is idle wakes for nothing but
 * its housekeeping, so it gets only a few after each event, and only for waits that look like work.
 */
#define BRIEF_TICKS 4

/* If it is not waiting for the next event, it gets so many more, and about as long as a client
 * would wait. Then the event is given all the same. */
#define BUSY_TICKS 32
#define PATIENCE_NS (10 * SP_SECOND)

/* A server that listens to nobody, at its start or later, gets this many to come round. */
#define DEAF_TICKS 4096

static struct {
    uint32_t cursor, events, ticks;
    uint32_t closed; /* So many connections, after the session's end. */
    uint64_t step_began_ns;
    bool has_event;
    struct sp_event event;
    enum sp_cue ending;
    int culprit;
} world;

void sp_director_open(void) {
    sp_baton_carry(&world, sizeof world, NULL);
}

static bool is_due(uint64_t deadline, uint64_t patience_ns) {
    return deadline != SP_FOREVER &&
           (deadline <= world.step_began_ns || deadline - world.step_began_ns <= patience_ns);
}

static bool tick(uint64_t deadline, uint32_t most, uint64_t patience_ns) {
    if (world.ticks >= most || !is_due(deadline, patience_ns))
        return false;
    world.ticks++;
    sp_clock_move_to(deadline);
    sp_processes_stir(SP_ALL_PROCESSES);
    return true;
}

/* Earlier deadlines have their turns on the way, as long as there are ticks to spare. */
static bool tick_briefly(struct sp_deadlines deadlines, uint64_t patience_ns) {
    return is_due(deadlines.brief, patience_ns) &&
           tick(world.ticks + 1 < BRIEF_TICKS ? deadlines.any : deadlines.brief, BRIEF_TICKS,
                patience_ns);
}

static void begin_step(void) {
    world.ticks = 0;
    world.step_began_ns = sp_clock_now();
    sp_threads_begin_step();
}

static uint64_t listeners_at(const struct sp_object *door) {
    return door ? (door->waiters | door->pollers) & sp_processes_alive() : 0;
}

static enum sp_cue end_with(enum sp_cue ending) {
    world.ending = ending;
    return sp_process_is_among(0) ? ending : SP_GO_ON;
}

static enum sp_cue start_up(void) {
    struct sp_deadlines deadlines = sp_processes_deadlines();
    uint64_t listeners = listeners_at(sp_peer_door(0));
    if (listeners && !tick_briefly(deadlines, SP_FOREVER)) {
        if (!sp_process_is_among(listeners))
            return SP_GO_ON;
        begin_step();
        return SP_READY;
    }
    if (!listeners && !tick(deadlines.any, DEAF_TICKS, SP_FOREVER))
        sp_net_fail(SP_NET_UNUSED);
    return SP_GO_ON;
}

static const uint8_t *session_of(uint32_t *size) {
    const struct sp_shared *shared = sp_rt.shared;
    struct sp_input input = shared->control.inputs[shared->work.progress.cursor.next_input];
    *size = input.size;
    return shared->input_bytes + input.offset;
}

/* All so far depends on the bytes before the event, and on a mark's being there. So this is where a
 * snapshot may be taken, and nothing may be noted until after that. */
static bool take_event(void) {
    uint32_t size;
    const uint8_t *session = session_of(&size);
    struct sp_event event = {.kind = SP_CLOSE, .connection = world.closed, .end = world.cursor};
    if (!world.closed && world.events < SP_SESSION_EVENT_LIMIT &&
        sp_session_read(session, size, world.cursor, &event)) {
        if (world.cursor)
            sp_sessions_pass(world.cursor + SP_MARK_SIZE, event.end + SP_MARK_SIZE,
                             !sp_baton_has_others() && sp_kernel_can_resume());
        world.events++;
    } else if (world.closed < SP_CONNECTIONS) {
        world.closed++;
    } else {
        return false;
    }
    world.event = event;
    world.cursor = event.end;
    return world.has_event = true;
}

int sp_director_culprit(void) {
    return world.culprit;
}

static enum sp_cue give_up_on(const struct sp_object *object, uint64_t deadline) {
    uint64_t holders = object->holders & sp_processes_serving();
    uint64_t user = holders & UINT64_C(1) << object->last_process;
    world.culprit = object->last_thread;
    if (tick(deadline, DEAF_TICKS, SP_FOREVER))
        return SP_GO_ON;
    return sp_process_is_among(user ? user : holders) ? SP_DEAF : SP_GO_ON;
}

/* The clients have all gone. A connection that nobody watches may just have been leaked, so it
 * makes a hang only if nothing is listened to, or if its thread is stuck at a lock. */
static enum sp_cue conclude(void) {
    uint64_t deadline = sp_processes_deadlines().any, serving = sp_processes_serving();
    bool listens = sp_peers_are_servers();
    const struct sp_object *neglected = NULL;
    for (struct sp_object *object = NULL; (object = sp_object_after(object));) {
        if (!object->is_public || !(object->holders & serving))
            continue;
        if ((object->watchers | (deadline == SP_FOREVER ? 0 : object->pollers)) & serving) {
            listens = true;
            continue;
        }
        neglected = !neglected || object->kind == SP_STREAM ? object : neglected;
        uint64_t user = serving & UINT64_C(1) << object->last_process;
        if (object->kind != SP_STREAM || !object->last_thread || !user || object->is_excused)
            continue;
        if (!sp_process_is_among(user))
            return SP_GO_ON;
        if (sp_thread_awaits_lock(object->last_thread))
            return give_up_on(object, deadline);
        object->is_excused = true;
    }
    return listens || !neglected ? end_with(SP_OVER) : give_up_on(neglected, deadline);
}

/* Returns false if nobody is parked. */
static bool unpark(bool all, enum sp_cue *cue) {
    enum sp_unparking unparking = sp_processes_unpark(all);
    *cue = unparking == SP_NEVER_FORKED ? end_with(SP_AGAIN) : SP_GO_ON;
    return unparking != SP_NONE_PARKED;
}

static enum sp_cue give(struct sp_object *door) {
    const struct sp_event *event = &world.event;
    uint32_t size;
    sp_peers_turn_to(event->end);
    world.has_event = event->kind == SP_SEND && door->kind == SP_LISTENER;
    if (world.has_event) {
        sp_peer_connect(event->connection, door);
    } else if (event->kind == SP_SEND) {
        sp_peer_send(session_of(&size), event, door);
    } else if (event->kind == SP_CLOSE) {
        sp_peer_close(event->connection, door);
    } else {
        sp_peers_pause(event->seconds);
        sp_clock_move_to(sp_clock_now() + event->seconds * SP_SECOND);
        sp_processes_stir(SP_ALL_PROCESSES);
    }
    /* A server that polls must go round once more, so that it takes the events in their order. */
    for (struct sp_object *object = NULL; (object = sp_object_after(object));)
        object->pollers = 0;
    begin_step();
    return SP_GO_ON;
}

static bool reaches_server(const struct sp_event *event, const struct sp_object *door) {
    return event->kind == SP_PAUSE || (door && (event->kind == SP_SEND || door->kind == SP_STREAM));
}

enum sp_cue sp_director_step(void) {
    enum sp_cue cue;
    if (world.ending || !sp_processes_alive())
        return end_with(world.ending ? world.ending : SP_OVER);
    if (unpark(false, &cue))
        return cue;
    if (!sp_kernel_in_session())
        return start_up();
    struct sp_deadlines deadlines = sp_processes_deadlines();
    if (!world.has_event && tick_briefly(deadlines, PATIENCE_NS))
        return SP_GO_ON;
    while (world.has_event || take_event()) {
        const struct sp_event *event = &world.event;
        struct sp_object *door = event->kind == SP_PAUSE ? NULL : sp_peer_door(event->connection);
        if (!reaches_server(event, door)) {
            if (event->kind == SP_CLOSE) {
                sp_peers_turn_to(event->end);
                sp_peer_close(event->connection, NULL);
            }
            world.has_event = false;
            continue;
        }
        if (door && door->is_endpoint && unpark(true, &cue))
            return cue;
        if (door && !listeners_at(door) && tick(deadlines.any, BUSY_TICKS, PATIENCE_NS))
            return SP_GO_ON;
        return give(door);
    }
    return conclude();
}
