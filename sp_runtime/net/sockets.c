#include "sp_runtime/net/sockets.h"

#include "sp_runtime/net/baton.h"
#include "sp_runtime/net/descriptors.h"
#include "sp_runtime/net/kernel.h"
#include "sp_runtime/net/options.h"
#include "sp_runtime/net/peers.h"
#include "sp_runtime/net/queues.h"

#include <linux/netlink.h>
#include <poll.h>

#define FIRST_PORT 50000
#define PORTS 10000
#define TYPE_MASK 0xf

static uint32_t ports_given;

void sp_sockets_open(void) {
    sp_baton_carry(&ports_given, sizeof ports_given, NULL);
}

static struct sp_object *new_socket(enum sp_kind kind, int family, int type) {
    struct sp_object *object = sp_object_new(kind);
    if (object) {
        object->type = (uint8_t)type;
        sp_address_blank(&object->own, (sa_family_t)family);
    }
    return object;
}

static bool is_stream_type(int type) {
    return type == SOCK_STREAM || type == SOCK_SEQPACKET;
}

/* A program learns the machine's addresses over netlink, which reaches only the kernel. */
static long serve_socket(struct sp_call *call) {
    int family = (int)call->arg[0], type = (int)call->arg[1] & TYPE_MASK;
    if (family == AF_NETLINK && (int)call->arg[2] != NETLINK_ROUTE)
        return -EPROTONOSUPPORT;
    if (family == AF_NETLINK) {
        long fd = sp_descriptor_cover(sp_kernel_call(call), SP_NETLINK, call->arg[1]);
        if (fd >= 0)
            sp_object_of(fd)->type = (uint8_t)type;
        return fd;
    }
    if (!type)
        return -EINVAL;
    return sp_descriptor_new(
        new_socket(is_stream_type(type) ? SP_UNCONNECTED : SP_DATAGRAMS, family, type),
        call->arg[1]);
}

/* With no type it is a pipe. */
static long make_pair(int type, long flags, int *fds) {
    enum sp_kind kind = !type || is_stream_type(type) ? SP_STREAM : SP_DATAGRAMS;
    fds[0] = fds[1] = -1;
    long first = sp_descriptor_new(new_socket(kind, AF_UNIX, type), flags);
    long second = first < 0 ? first : sp_descriptor_new(new_socket(kind, AF_UNIX, type), flags);
    if (second < 0) {
        sp_descriptor_close(first);
        return second;
    }
    struct sp_object *reader = sp_object_of(first), *writer = sp_object_of(second);
    reader->peer = writer->ref;
    writer->peer = reader->ref;
    reader->remote = writer->remote = reader->own;
    reader->cannot_write = writer->cannot_read = !type;
    fds[0] = (int)first;
    fds[1] = (int)second;
    return 0;
}

struct sp_object *sp_socket_find(const struct sp_address *address, enum sp_kind kind) {
    struct sp_object *object = NULL;
    while ((object = sp_object_after(object)) &&
           (object->kind != kind || !sp_address_reaches(address, &object->own)))
        continue;
    return object;
}

void sp_socket_bind_unasked(struct sp_object *object) {
    if (sp_address_is_inet(&object->own) && !sp_address_port(&object->own))
        sp_address_set_port(&object->own, FIRST_PORT + ports_given++ % PORTS);
}

/* No port is ever in use. A path gets its node, since servers go on to set its owner and mode. */
static long serve_bind(struct sp_object *object, struct sp_call *call) {
    struct sp_address address;
    if (!sp_address_read(&address, SP_ARG(1), (socklen_t)call->arg[2]))
        return -EINVAL;
    if (address.family != object->own.family)
        return -EAFNOSUPPORT;
    if (address.family == AF_UNIX && address.local.sun_path[0]) {
        long made = SP_KERNEL(mknodat, AT_FDCWD, address.local.sun_path, S_IFSOCK | 0777);
        if (made < 0 && made != -EEXIST)
            return made;
    }
    object->own = address;
    bool has_chosen = sp_address_port(&address) || !sp_address_is_inet(&address);
    sp_socket_bind_unasked(object);
    if (object->kind == SP_DATAGRAMS && has_chosen)
        sp_peers_note_listener(object);
    return 0;
}

static long serve_listen(struct sp_object *object) {
    if (object->kind != SP_UNCONNECTED)
        return object->kind == SP_LISTENER ? 0 : -EOPNOTSUPP;
    sp_socket_bind_unasked(object);
    object->kind = SP_LISTENER;
    sp_peers_note_listener(object);
    return 0;
}

struct sp_object *sp_socket_call(struct sp_object *listener, const struct sp_address *from) {
    size_t room;
    struct sp_chunk *chunk = sp_queue_prepare(&room);
    struct sp_object *end = chunk ? sp_object_new(SP_STREAM) : NULL;
    if (!end)
        return NULL;
    end->type = listener->type;
    end->interval_ns = listener->interval_ns;
    end->own = listener->own;
    end->remote = *from;
    sp_address_settle(&end->own);
    chunk->carried[0] = end->ref;
    sp_queue_add(listener, chunk);
    return end;
}

static long serve_accept(struct sp_object *listener, struct sp_call *call, long flags) {
    if (listener->kind != SP_LISTENER)
        return listener->kind == SP_DATAGRAMS ? -EOPNOTSUPP : -EINVAL;
    const struct sp_chunk *chunk = sp_queue_first(listener);
    if (!chunk)
        return sp_object_wait(listener, call, POLLIN, true);
    struct sp_object *end = sp_object_at(chunk->carried[0]);
    sp_address_write(&end->remote, SP_ARG(1), SP_ARG(2));
    long fd = sp_descriptor_new(end, flags);
    if (fd >= 0)
        sp_queue_take(listener, 0);
    return fd;
}

static long connect_stream(struct sp_object *object, const struct sp_address *to) {
    struct sp_object *listener = sp_socket_find(to, SP_LISTENER);
    struct sp_object *end = listener ? sp_socket_call(listener, &object->own) : NULL;
    long result = end ? 0 : listener ? -EAGAIN : sp_peers_route(object, to);
    if (result < 0)
        return result;
    object->kind = SP_STREAM;
    if (end) {
        end->peer = object->ref;
        object->peer = end->ref;
    }
    return 0;
}

static long serve_connect(struct sp_object *object, struct sp_call *call) {
    struct sp_address to;
    if (!sp_address_read(&to, SP_ARG(1), (socklen_t)call->arg[2]))
        return -EINVAL;
    if (object->kind != SP_DATAGRAMS && object->kind != SP_UNCONNECTED)
        return -EISCONN;
    if (to.family == AF_UNSPEC)
        return object->remote.size = 0;
    sp_socket_bind_unasked(object);
    sp_address_settle(&object->own);
    sp_address_settle(&to);
    long result = object->kind == SP_UNCONNECTED      ? connect_stream(object, &to)
                  : sp_socket_find(&to, SP_DATAGRAMS) ? 0
                                                      : sp_peers_route(object, &to);
    if (result >= 0)
        object->remote = to;
    return result < 0 ? result : 0;
}

static long serve_shutdown(struct sp_object *object, int how) {
    struct sp_object *peer = sp_object_at(object->peer);
    if (object->kind == SP_LISTENER)
        object->kind = SP_UNCONNECTED;
    else if (object->kind != SP_STREAM)
        return -ENOTCONN;
    object->at_end |= how != SHUT_WR;
    object->cannot_write |= how != SHUT_RD;
    sp_object_changed(object);
    if (peer && how != SHUT_RD) {
        peer->at_end = true;
        sp_object_changed(peer);
    }
    return 0;
}

static long serve_call_on(struct sp_object *object, struct sp_call *call) {
    switch (call->number) {
    case SYS_bind:
        return serve_bind(object, call);
    case SYS_listen:
        return serve_listen(object);
    case SYS_accept:
    case SYS_accept4:
        return serve_accept(object, call, call->number == SYS_accept ? 0 : call->arg[3]);
    case SYS_connect:
        return serve_connect(object, call);
    case SYS_shutdown:
        return serve_shutdown(object, (int)call->arg[1]);
    case SYS_getsockname:
        sp_address_write(&object->own, SP_ARG(1), SP_ARG(2));
        return 0;
    case SYS_getpeername:
        if (object->remote.size)
            sp_address_write(&object->remote, SP_ARG(1), SP_ARG(2));
        return object->remote.size ? 0 : -ENOTCONN;
    case SYS_setsockopt:
        return sp_option_set(object, call);
    default:
        return sp_option_get(object, call);
    }
}

long sp_sockets_serve(struct sp_call *call) {
    struct sp_object *object;
    switch (call->number) {
    case SYS_socket:
        return serve_socket(call);
    case SYS_socketpair:
        return make_pair((int)call->arg[1] & TYPE_MASK, call->arg[1], SP_ARG(3));
    case SYS_pipe:
    case SYS_pipe2:
        return make_pair(0, call->number == SYS_pipe ? 0 : call->arg[1], SP_ARG(0));
    case SYS_bind:
    case SYS_listen:
    case SYS_accept:
    case SYS_accept4:
    case SYS_connect:
    case SYS_shutdown:
    case SYS_getsockname:
    case SYS_getpeername:
    case SYS_setsockopt:
    case SYS_getsockopt:
        object = sp_object_of(call->arg[0]);
        if (!object || !object->type)
            return object || SP_RAW(fcntl, call->arg[0], F_GETFD) >= 0 ? -ENOTSOCK : -EBADF;
        return object->kind == SP_NETLINK ? sp_descriptor_use_real(call)
                                          : serve_call_on(object, call);
    default:
        return SP_NOT_MINE;
    }
}
