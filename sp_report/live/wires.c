#include "sp_report/live/wires.h"

#include "sp_base/alloc.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#define DOORS 3 /* The endpoint in IPv4 and IPv6, and one for the side connection. */
#define SIDE_DOOR (SP_CONNECTIONS + 2)
#define CONNECT_SECONDS 2

struct wire {
    int fd; /* -1 if there is none. */
    bool is_open, is_hung_up, has_datagrams;
    struct address peer; /* Of datagrams. */
};

struct wires {
    struct wire all[SP_CONNECTIONS + DOORS]; /* The last are where we listen. */
    uint32_t place;
    bool has_been_used;
    char *made_path; /* Of a Unix socket of ours. */
    struct sp_transcript transcript;
    uint8_t heard[UINT16_MAX];
};

struct wires *wires_new(void) {
    struct wires *wires = xcalloc(1, sizeof *wires);
    for (size_t i = 0; i < ARRAY_LEN(wires->all); i++)
        wires->all[i].fd = -1;
    return wires;
}

static void drop(struct wire *wire) {
    if (wire->fd >= 0)
        close(wire->fd);
    *wire = (struct wire){.fd = -1};
}

void wires_free(struct wires *wires) {
    for (size_t i = 0; i < ARRAY_LEN(wires->all); i++)
        drop(&wires->all[i]);
    if (wires->made_path)
        unlink(wires->made_path);
    free(wires->made_path);
    free(wires);
}

const struct sp_transcript *wires_transcript(const struct wires *wires) {
    return &wires->transcript;
}

void wires_set_place(struct wires *wires, uint32_t place) {
    wires->place = place;
}

void wires_forget(struct wires *wires) {
    wires->transcript.line_count = wires->transcript.text_size = wires->place = 0;
}

static void record(struct wires *wires, enum sp_line_kind kind, uint32_t connection,
                   struct bytes data) {
    sp_transcript_add(&wires->transcript,
                      (struct sp_line){kind, (uint8_t)connection, .whole_size = (uint32_t)data.size,
                                       .place = wires->place},
                      data.data);
}

void wires_note_pause(struct wires *wires, uint32_t seconds) {
    record(wires, SP_LINE_PAUSED, 0, (struct bytes){NULL, seconds});
}

void wires_note_message(struct wires *wires, uint32_t connection, struct bytes message) {
    record(wires, SP_LINE_SENT, connection, message);
}

static void switch_on(int fd, int level, int option) {
    setsockopt(fd, level, option, &(int){1}, sizeof(int));
}

static bool open_door(struct wire *door, const struct address *address, bool has_datagrams) {
    int type = has_datagrams ? SOCK_DGRAM : SOCK_STREAM;
    *door = (struct wire){socket(address->any.sa_family, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
                          .has_datagrams = has_datagrams};
    if (!has_datagrams)
        switch_on(door->fd, SOL_SOCKET, SO_REUSEADDR);
    if (bind(door->fd, &address->any, address->size) == 0 &&
        (has_datagrams || listen(door->fd, SOMAXCONN) == 0))
        return true;
    int cause = errno;
    drop(door);
    errno = cause;
    return false;
}

bool wires_listen(struct wires *wires, const struct sp_endpoint *endpoint) {
    struct address four = address_of(endpoint, AF_INET), six = address_of(endpoint, AF_INET6);
    if (!open_door(&wires->all[SP_CONNECTIONS], &four, endpoint->transport == SP_UDP))
        return false;
    if (endpoint->transport == SP_UNIX && *four.local.sun_path)
        wires->made_path = xstrdup(endpoint->path);
    /* A machine need not have IPv6. */
    return endpoint->transport == SP_UNIX ||
           open_door(&wires->all[SP_CONNECTIONS + 1], &six, endpoint->transport == SP_UDP) ||
           errno != EADDRINUSE;
}

void wires_expect_side(struct wires *wires, const struct address *address) {
    struct wire door;
    if (!open_door(&door, address, false))
        return;
    drop(&wires->all[SIDE_DOOR]);
    wires->all[SIDE_DOOR] = door;
}

static void begin(struct wires *wires, uint32_t connection, struct wire wire) {
    drop(&wires->all[connection]);
    wire.is_open = wires->has_been_used = true;
    wires->all[connection] = wire;
    switch_on(wire.fd, IPPROTO_TCP, TCP_NODELAY);
    if (!wire.has_datagrams)
        record(wires, SP_LINE_OPENED, connection, (struct bytes){0});
}

bool wires_connect(struct wires *wires, uint32_t connection, const struct listener *listener) {
    const struct address *peer = &listener->address;
    if (!address_is_local(peer)) {
        errno = ENETUNREACH;
        return false;
    }
    struct wire wire = {socket(peer->any.sa_family, listener->type | SOCK_CLOEXEC, 0),
                        .has_datagrams = listener->type == SOCK_DGRAM, .peer = *peer};
    setsockopt(wire.fd, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){.tv_sec = CONNECT_SECONDS},
               sizeof(struct timeval));
    /* Datagrams may be answered from another port, so their socket is only given a name. */
    struct address own = address_of(&(struct sp_endpoint){0}, peer->any.sa_family);
    if (peer->any.sa_family == AF_UNIX)
        own = (struct address){.local.sun_family = AF_UNIX, .size = sizeof(sa_family_t)};
    if ((wire.has_datagrams ? bind(wire.fd, &own.any, own.size)
                            : connect(wire.fd, &peer->any, peer->size)) != 0) {
        int cause = errno;
        drop(&wire);
        errno = cause;
        return false;
    }
    begin(wires, connection, wire);
    return true;
}

bool wires_is_open(const struct wires *wires, uint32_t connection) {
    return wires->all[connection].is_open;
}

bool wires_is_hung_up(const struct wires *wires, uint32_t connection) {
    return wires->all[connection].is_hung_up;
}

bool wires_has_been_used(const struct wires *wires) {
    return wires->has_been_used;
}

bool wires_has_socket(const struct wires *wires, unsigned long inode) {
    struct stat info;
    for (size_t i = 0; i < ARRAY_LEN(wires->all); i++)
        if (fstat(wires->all[i].fd, &info) == 0 && info.st_ino == inode)
            return true;
    return false;
}

size_t wires_write(struct wires *wires, uint32_t connection, struct bytes rest) {
    const struct wire *wire = &wires->all[connection];
    ssize_t size = sendto(wire->fd, rest.data, rest.size, MSG_NOSIGNAL | MSG_DONTWAIT,
                          wire->has_datagrams ? &wire->peer.any : NULL,
                          wire->has_datagrams ? wire->peer.size : 0);
    return size >= 0 ? (size_t)size : errno == EAGAIN || errno == EINTR ? 0 : rest.size;
}

void wires_close(struct wires *wires, uint32_t connection) {
    struct wire *wire = &wires->all[connection];
    if (wire->has_datagrams || !wire->is_open) {
        drop(wire);
        return;
    }
    record(wires, SP_LINE_CLOSED, connection, (struct bytes){0});
    wire->is_open = false;
    shutdown(wire->fd, SHUT_WR);
}

/* Takes over the socket. Returns its number, or SP_CONNECTIONS if none is free. */
static uint32_t arrive(struct wires *wires, struct wire wire) {
    for (uint32_t i = 0; i < SP_CLIENTS && wire.fd >= 0; i++)
        if (!wires->all[i].is_open) {
            begin(wires, i, wire);
            return i;
        }
    drop(&wire);
    return SP_CONNECTIONS;
}

/* The client's connection from which a datagram came, which may be new; or SP_CONNECTIONS. */
static uint32_t connection_from(struct wires *wires, const struct wire *by,
                                const struct address *peer) {
    for (uint32_t i = 0; i < SP_CLIENTS; i++)
        if (wires->all[i].peer.size == peer->size &&
            memcmp(&wires->all[i].peer.any, &peer->any, peer->size) == 0)
            return i;
    return arrive(wires, (struct wire){dup(by->fd), .has_datagrams = true, .peer = *peer});
}

static void hear_one(struct wires *wires, uint32_t connection) {
    struct wire *wire = &wires->all[connection];
    struct address peer = {.size = sizeof peer.local};
    ssize_t size =
        recvfrom(wire->fd, wires->heard, sizeof wires->heard, MSG_DONTWAIT, &peer.any, &peer.size);
    if (!wire->has_datagrams && (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR))) {
        bool was_open = wire->is_open;
        if (was_open)
            record(wires, SP_LINE_HUNG_UP, connection, (struct bytes){0});
        drop(wire);
        wire->is_hung_up = was_open;
    }
    if (size <= 0 || !address_is_local(&peer))
        return;
    bool we_listen = wires->all[SP_CONNECTIONS].fd >= 0;
    if (wire->has_datagrams && we_listen)
        connection = connection_from(wires, wire, &peer);
    else if (wire->has_datagrams && peer.any.sa_family != AF_UNIX && peer.size)
        wire->peer = peer;
    /* The target's next small write waits for our acknowledgement. */
    switch_on(wire->fd, IPPROTO_TCP, TCP_QUICKACK);
    if (connection < SP_CONNECTIONS)
        record(wires, SP_LINE_REPLY, connection, (struct bytes){wires->heard, (size_t)size});
}

static void admit(struct wires *wires, uint32_t door) {
    struct wire wire = {.fd = accept4(wires->all[door].fd, NULL, NULL, SOCK_CLOEXEC)};
    if (door != SIDE_DOOR)
        arrive(wires, wire);
    else if (wire.fd >= 0)
        begin(wires, SP_SIDE, wire);
}

bool wires_hear(struct wires *wires, int wait_ms) {
    struct pollfd waits[ARRAY_LEN(wires->all)];
    for (size_t i = 0; i < ARRAY_LEN(waits); i++)
        waits[i] = (struct pollfd){wires->all[i].fd, .events = POLLIN};
    if (poll(waits, ARRAY_LEN(waits), wait_ms) <= 0)
        return false;
    for (uint32_t i = 0; i < ARRAY_LEN(waits); i++)
        if (waits[i].revents && i >= SP_CONNECTIONS && !wires->all[i].has_datagrams)
            admit(wires, i);
        else if (waits[i].revents)
            hear_one(wires, i);
    return true;
}
