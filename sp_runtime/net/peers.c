#include "sp_runtime/net/peers.h"

#include "sp_runtime/net/baton.h"
#include "sp_runtime/net/kernel.h"
#include "sp_runtime/net/processes.h"
#include "sp_runtime/net/queues.h"
#include "sp_runtime/net/sockets.h"

#define FIRST_CLIENT_PORT 40000
#define BYTES_PER_EVENT (4 << 20)
#define LARGEST_DATAGRAM 65507

static struct {
    bool are_servers;
    uint32_t place, opened;
    struct peer {
        sp_ref object; /* The server's end, or its socket that last sent a datagram here. */
        bool is_open, is_stream, has_hung_up;
        struct sp_address address;
    } all[SP_CONNECTIONS];
} world;

static struct sp_transcript *own_transcript, *transcript;

static size_t extent_of_lines(void) {
    return offsetof(struct sp_transcript, lines) +
           own_transcript->line_count * sizeof(struct sp_line);
}

static size_t extent_of_text(void) {
    return own_transcript->text_size;
}

void sp_peers_open(void) {
    transcript = own_transcript = sp_net_memory(sizeof *transcript);
    sp_baton_carry(&world, sizeof world, NULL);
    sp_baton_carry(transcript, offsetof(struct sp_transcript, text), extent_of_lines);
    sp_baton_carry(transcript->text, sizeof transcript->text, extent_of_text);
}

/* A client has had its first words in start-up. */
void sp_peers_begin(void) {
    if (!(sp_rt.shared->control.command.flags & SP_RUN_TRANSCRIBE))
        return;
    transcript = &sp_rt.shared->work.transcript;
    sp_copy(transcript, own_transcript, extent_of_lines());
    sp_copy(transcript->text, own_transcript->text, extent_of_text());
}

static void write_line(enum sp_line_kind kind, uint32_t connection, const void *data, size_t size) {
    sp_transcript_add(transcript, (struct sp_line){kind, connection, 0, 0, size, world.place},
                      data);
}

bool sp_peers_are_servers(void) {
    return world.are_servers;
}

static bool is_endpoint(const struct sp_object *object, const struct sp_address *address) {
    return sp_address_is_endpoint(address, object->kind != SP_DATAGRAMS,
                                  &sp_rt.shared->control.net);
}

static void report_sighting(const struct sp_object *object, const struct sp_address *address,
                            bool connects) {
    struct sp_net_report *report = &sp_rt.shared->work.net;
    struct sp_sighting sighting = {.connects = connects};
    sp_address_name(address, object->kind != SP_DATAGRAMS, &sighting.endpoint);
    uint32_t count = sp_at_most(report->sighting_count, SP_SIGHTING_LIMIT);
    for (uint32_t i = 0; i < count; i++)
        if (sp_same_bytes(&report->sightings[i], &sighting, sizeof sighting))
            return;
    if (count < SP_SIGHTING_LIMIT && sighting.endpoint.transport) {
        report->sightings[count] = sighting;
        report->sighting_count = count + 1;
    }
}

static void join(uint32_t connection, struct sp_object *object, const struct sp_address *address) {
    bool is_stream = object->kind == SP_STREAM || object->kind == SP_UNCONNECTED;
    world.all[connection] =
        (struct peer){object->ref, object->kind != SP_LISTENER, is_stream, false, *address};
    object->is_public = true;
    if (is_stream) {
        object->connection = (uint8_t)connection;
        write_line(SP_LINE_OPENED, connection, NULL, 0);
    }
}

void sp_peers_note_listener(struct sp_object *object) {
    object->is_endpoint = object->is_public = is_endpoint(object, &object->own);
    if (!sp_kernel_in_session())
        report_sighting(object, &object->own, false);
    else if (!object->is_endpoint && object->kind == SP_LISTENER)
        join(SP_SIDE, object, &object->own);
}

static long route_to_server(struct sp_object *object, const struct sp_address *to) {
    for (uint32_t i = 0; i < SP_CLIENTS; i++) {
        if (!sp_object_at(world.all[i].object) || !world.all[i].is_open) {
            world.are_servers = true;
            sp_rt.shared->work.net.is_client |= !sp_kernel_in_session();
            join(i, object, to);
            return i;
        }
    }
    return -ECONNREFUSED;
}

/* Nobody is there during start-up, nor at a path, as on a machine that runs nothing else. */
long sp_peers_route(struct sp_object *object, const struct sp_address *to) {
    for (uint32_t i = 0; i < SP_CONNECTIONS && object->kind == SP_DATAGRAMS; i++) {
        struct peer *peer = &world.all[i];
        if (peer->is_open && sp_address_reaches(to, &peer->address) &&
            (!world.are_servers || peer->object == object->ref)) {
            peer->object = object->ref;
            object->is_public = true;
            return i;
        }
    }
    if (!sp_kernel_in_session())
        report_sighting(object, to, true);
    if (is_endpoint(object, to) && (world.are_servers || !sp_peer_door(0)))
        return route_to_server(object, to);
    if (!sp_address_is_inet(to))
        return to->family == AF_UNIX ? -ENOENT : SP_INSIDE;
    if (!sp_kernel_in_session())
        return object->kind == SP_DATAGRAMS ? SP_INSIDE : -ECONNREFUSED;
    join(SP_SIDE, object, to);
    return SP_SIDE;
}

void sp_peers_note_use(struct sp_object *object) {
    object->last_process = (uint8_t)sp_process_number();
    object->last_thread = sp_thread_id();
    if (object->connection == SP_INSIDE || object->is_used)
        return;
    object->is_used = true;
    sp_process_takes_over();
}

bool sp_peers_have_unused(void) {
    for (uint32_t i = 0; i < SP_CLIENTS; i++) {
        const struct sp_object *object = sp_object_at(world.all[i].object);
        if (object && object->kind == SP_STREAM && object->holders & sp_process_bit() &&
            !object->is_used)
            return true;
    }
    return false;
}

bool sp_peers_have_room(const struct sp_object *object) {
    return object->kind != SP_STREAM || object->value < BYTES_PER_EVENT;
}

void sp_peers_hear(struct sp_object *object, uint32_t connection, const void *data, size_t size) {
    if (connection != SP_INSIDE && size)
        write_line(SP_LINE_REPLY, connection, data, size);
    object->value += size;
    sp_threads_note_progress();
}

static bool is_served(const struct sp_object *object) {
    return object && (object->carried || object->holders & sp_processes_serving());
}

/* IPv4 goes first, and then one that is waited at: each thread may have its own on one port. */
static struct sp_object *find_endpoint(void) {
    struct sp_object *best = NULL;
    int best_merit = -1;
    for (struct sp_object *object = NULL; (object = sp_object_after(object));) {
        if (!object->is_endpoint || object->kind == SP_UNCONNECTED ||
            !(object->holders & sp_processes_alive()) ||
            (object->kind == SP_DATAGRAMS && object->remote.size))
            continue;
        int merit = 2 * (object->own.family != AF_INET6) + !!(object->waiters | object->pollers);
        best = merit > best_merit ? object : best;
        best_merit = merit > best_merit ? merit : best_merit;
    }
    return best;
}

struct sp_object *sp_peer_door(uint32_t connection) {
    const struct peer *peer = &world.all[connection];
    struct sp_object *object = sp_object_at(peer->object);
    bool is_usable = is_served(object) && object->kind != SP_UNCONNECTED;
    if (connection == SP_SIDE || world.are_servers)
        return is_usable && (peer->is_open || object->kind == SP_LISTENER) ? object : NULL;
    if (peer->is_open && is_usable)
        return object;
    return peer->is_open && peer->is_stream ? NULL : find_endpoint();
}

/* A client comes from the server's own address. At a path, only a datagram needs a sender. */
static struct sp_address new_address(const struct sp_object *door) {
    struct sp_address address = door->own;
    uint32_t number = world.opened++ % SP_SESSION_EVENT_LIMIT;
    if (sp_address_is_inet(&address)) {
        sp_address_settle(&address);
        sp_address_set_port(&address, FIRST_CLIENT_PORT + number);
        return address;
    }
    sp_address_blank(&address, AF_UNIX);
    for (int digit = 0; door->kind == SP_DATAGRAMS && digit < 5; digit++, number /= 10) {
        address.local.sun_path[1 + digit] = (char)('0' + number % 10);
        address.size = offsetof(struct sockaddr_un, sun_path) + 2 + digit;
    }
    return address;
}

void sp_peer_connect(uint32_t connection, struct sp_object *door) {
    struct sp_address address = new_address(door);
    struct sp_object *end = door->kind == SP_LISTENER ? sp_socket_call(door, &address) : door;
    if (end)
        join(connection, end, &address);
    else
        world.all[connection] = (struct peer){.is_open = true, .is_stream = true};
}

void sp_peer_send(const uint8_t *session, const struct sp_event *message, struct sp_object *door) {
    struct peer *peer = &world.all[message->connection];
    if (!peer->is_open)
        sp_peer_connect(message->connection, door);
    size_t room = 0, most = door->kind == SP_DATAGRAMS ? LARGEST_DATAGRAM : SP_MESSAGE_LIMIT;
    struct sp_chunk *chunk = sp_queue_prepare(&room);
    if (!chunk || door->at_end)
        return;
    chunk->size =
        sp_transcript_expand(transcript, session, message, chunk->data, sp_least(room, most));
    chunk->from = peer->address;
    if (!chunk->size && door->kind == SP_STREAM)
        return;
    write_line(SP_LINE_SENT, message->connection, chunk->data, chunk->size);
    sp_queue_add(door, chunk);
}

void sp_peer_close(uint32_t connection, struct sp_object *door) {
    struct peer *peer = &world.all[connection];
    if (!peer->is_open)
        return;
    peer->is_open = false;
    peer->object = 0;
    if (door && door->kind == SP_STREAM) {
        write_line(SP_LINE_CLOSED, connection, NULL, 0);
        door->at_end = true;
        sp_object_changed(door);
    }
}

void sp_peers_pause(uint32_t seconds) {
    write_line(SP_LINE_PAUSED, 0, NULL, seconds);
}

void sp_peers_turn_to(uint32_t place) {
    for (uint32_t i = 0; i < SP_CONNECTIONS; i++) {
        struct peer *peer = &world.all[i];
        if (!peer->is_open || !peer->is_stream)
            continue;
        struct sp_object *object = sp_object_at(peer->object);
        if (!peer->has_hung_up && (!is_served(object) || object->cannot_write)) {
            peer->has_hung_up = true;
            write_line(SP_LINE_HUNG_UP, i, NULL, 0);
        }
        if (object && !sp_peers_have_room(object))
            sp_object_changed(object);
        if (object)
            object->value = 0;
    }
    world.place = place;
}
