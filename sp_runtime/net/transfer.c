#include "sp_runtime/net/transfer.h"

#include "sp_runtime/net/counters.h"
#include "sp_runtime/net/descriptors.h"
#include "sp_runtime/net/kernel.h"
#include "sp_runtime/net/peers.h"
#include "sp_runtime/net/queues.h"
#include "sp_runtime/net/signals.h"
#include "sp_runtime/net/sockets.h"
#include "sp_runtime/net/threads.h"

#include <poll.h>
#include <sys/uio.h>

#define BUFFER_BYTES (208 << 10)
#define LARGEST_DATAGRAM 65507
#define LARGEST_TRANSFER 0x7ffff000
#define LOOPBACK_INDEX 1

/* Every call is brought into the form of recvmsg() or sendmsg(). */
struct transfer {
    struct sp_call *call;
    struct sp_object *object;
    struct msghdr *message;
    int flags;
    size_t size; /* Of all its pieces. */
};

/* Copies to or from the pieces, after the first `skipped` bytes of them. */
static void copy_pieces(const struct msghdr *message, size_t skipped, uint8_t *bytes, size_t size,
                        bool outward) {
    for (size_t i = 0; i < message->msg_iovlen && size; i++) {
        const struct iovec *piece = &message->msg_iov[i];
        size_t start = sp_least(skipped, piece->iov_len);
        size_t length = sp_least(piece->iov_len - start, size);
        uint8_t *place = (uint8_t *)piece->iov_base + start;
        sp_copy(outward ? bytes : place, outward ? place : bytes, length);
        skipped -= start;
        bytes += length;
        size -= length;
    }
}

static void add_control(struct msghdr *message, size_t room, struct cmsghdr head,
                        const void *data) {
    uint8_t *place = (uint8_t *)message->msg_control + message->msg_controllen;
    if (room - message->msg_controllen < CMSG_LEN(head.cmsg_len)) {
        message->msg_flags |= MSG_CTRUNC;
        return;
    }
    sp_copy(place + CMSG_LEN(0), data, head.cmsg_len);
    message->msg_controllen = sp_least(room, message->msg_controllen + CMSG_SPACE(head.cmsg_len));
    head.cmsg_len = CMSG_LEN(head.cmsg_len);
    sp_copy(place, &head, sizeof head);
}

static void tell_destination(const struct sp_object *object, struct msghdr *message, size_t room) {
    struct sp_address own = object->own;
    sp_address_settle(&own);
    struct in_pktinfo v4 = {LOOPBACK_INDEX, own.v4.sin_addr, own.v4.sin_addr};
    struct in6_pktinfo v6 = {own.v6.sin6_addr, LOOPBACK_INDEX};
    if (own.family == AF_INET)
        add_control(message, room, (struct cmsghdr){sizeof v4, IPPROTO_IP, IP_PKTINFO}, &v4);
    else
        add_control(message, room, (struct cmsghdr){sizeof v6, IPPROTO_IPV6, IPV6_PKTINFO}, &v6);
}

static void hand_over_descriptors(struct transfer transfer, struct sp_chunk *chunk, size_t room) {
    int fds[SP_CARRIED_LIMIT];
    size_t count = 0;
    for (; count < SP_CARRIED_LIMIT && chunk->carried[count] &&
           room >= CMSG_LEN((count + 1) * sizeof(int));
         count++)
        fds[count] = (int)sp_descriptor_new(sp_object_at(chunk->carried[count]),
                                            transfer.flags & MSG_CMSG_CLOEXEC ? O_CLOEXEC : 0);
    add_control(transfer.message, room,
                (struct cmsghdr){count * sizeof(int), SOL_SOCKET, SCM_RIGHTS}, fds);
    sp_chunk_unload(chunk);
}

static long take_chunks(struct transfer transfer) {
    struct sp_object *object = transfer.object;
    struct msghdr *message = transfer.message;
    bool is_whole = object->type && object->type != SOCK_STREAM, peeks = transfer.flags & MSG_PEEK;
    size_t done = 0;
    struct sp_chunk *chunk = sp_queue_first(object);
    do {
        size_t left = chunk->size - chunk->taken, size = sp_least(left, transfer.size - done);
        if (is_whole || !(transfer.flags & MSG_TRUNC))
            copy_pieces(message, done, chunk->data + chunk->taken, size, false);
        message->msg_flags |= is_whole && size < left ? MSG_TRUNC : 0;
        done += is_whole && transfer.flags & MSG_TRUNC ? left : size;
        chunk = sp_queue_next(chunk);
        if (!peeks)
            sp_queue_take(object, is_whole ? left : size);
    } while (!is_whole && chunk && done < transfer.size && !chunk->carried[0]);
    if (peeks)
        return (long)done;
    sp_threads_note_progress();
    if (object->peer && sp_object_at(object->peer))
        sp_object_made_room(sp_object_at(object->peer));
    return (long)done;
}

static long receive(struct transfer transfer) {
    struct sp_object *object = transfer.object;
    struct msghdr *message = transfer.message;
    if (object->kind != SP_STREAM && object->kind != SP_DATAGRAMS)
        return object->type ? -ENOTCONN : -EINVAL;
    if (transfer.flags & (MSG_OOB | MSG_ERRQUEUE) || (object->cannot_read && !object->type))
        return transfer.flags & MSG_OOB ? -EINVAL : object->type ? -EAGAIN : -EBADF;
    sp_peers_note_use(object);
    struct sp_chunk *chunk = sp_queue_first(object);
    bool may_wait = !(transfer.flags & MSG_DONTWAIT), is_stream = object->kind == SP_STREAM;
    bool is_short = transfer.flags & MSG_WAITALL && may_wait && !object->is_nonblocking &&
                    is_stream && object->queued < transfer.size;
    if ((!chunk || is_short) && !object->at_end && (transfer.size || !is_stream))
        return sp_object_wait(object, transfer.call, POLLIN, may_wait);
    size_t room = message->msg_controllen;
    message->msg_controllen = message->msg_flags = 0;
    if (!chunk || is_stream)
        message->msg_namelen = 0;
    if (!chunk)
        return 0;
    sp_rt.shared->work.net.has_read |= object->is_public;
    if (!is_stream)
        sp_address_write(&chunk->from, message->msg_name, &message->msg_namelen);
    if (object->tells_destination && !is_stream)
        tell_destination(object, message, room);
    if (chunk->carried[0] && !(transfer.flags & MSG_PEEK))
        hand_over_descriptors(transfer, chunk, room);
    long size = take_chunks(transfer);
    if (!(transfer.flags & MSG_PEEK))
        return size;
    sp_object_want(object, POLLIN, false);
    return sp_thread_poll(transfer.call, size);
}

bool sp_transfer_has_room(const struct sp_object *object) {
    const struct sp_object *peer = sp_object_at(object->peer);
    return peer ? peer->queued < BUFFER_BYTES : sp_peers_have_room(object);
}

/* Only objects can be sent, since the kernel has no part in this. */
static bool load_descriptors(const struct msghdr *message, struct sp_chunk *chunk) {
    const struct cmsghdr *head = CMSG_FIRSTHDR(message);
    if (!head || head->cmsg_level != SOL_SOCKET || head->cmsg_type != SCM_RIGHTS)
        return true;
    const int *fds = (const int *)CMSG_DATA(head);
    for (size_t i = 0; CMSG_LEN((i + 1) * sizeof *fds) <= head->cmsg_len; i++) {
        if (i == SP_CARRIED_LIMIT || !sp_object_of(fds[i]))
            return false;
        chunk->carried[i] = sp_object_of(fds[i])->ref;
    }
    return true;
}

static long send_inside(struct transfer transfer, struct sp_object *receiver) {
    size_t room = 0;
    struct sp_chunk *chunk = sp_queue_prepare(&room);
    if (!chunk || (transfer.size > room && receiver->kind != SP_STREAM))
        return -ENOBUFS;
    if (!load_descriptors(transfer.message, chunk))
        return -EBADF;
    chunk->size = sp_least(transfer.size, room);
    chunk->from = transfer.object->own;
    sp_address_settle(&chunk->from);
    copy_pieces(transfer.message, 0, chunk->data, chunk->size, true);
    if (chunk->size || receiver->kind != SP_STREAM)
        sp_queue_add(receiver, chunk);
    return chunk->size;
}

static long send_outside(struct transfer transfer, uint32_t connection) {
    const struct msghdr *message = transfer.message;
    for (const struct iovec *piece = message->msg_iov;
         piece < message->msg_iov + message->msg_iovlen; piece++)
        sp_peers_hear(transfer.object, connection, piece->iov_base, piece->iov_len);
    return (long)transfer.size;
}

static long send_datagram(struct transfer transfer) {
    struct sp_object *object = transfer.object;
    struct sp_address to = object->remote;
    const struct msghdr *message = transfer.message;
    if (message->msg_name && !sp_address_read(&to, message->msg_name, message->msg_namelen))
        return -EINVAL;
    if (!to.size)
        return -EDESTADDRREQ;
    if (transfer.size > LARGEST_DATAGRAM && sp_address_is_inet(&to))
        return -EMSGSIZE;
    sp_socket_bind_unasked(object);
    struct sp_object *receiver = sp_socket_find(&to, SP_DATAGRAMS);
    if (receiver)
        return receiver->queued < BUFFER_BYTES ? send_inside(transfer, receiver)
                                               : (long)transfer.size;
    long connection = sp_peers_route(object, &to);
    return connection < 0 ? connection : send_outside(transfer, connection);
}

/* A client that has left raises no SIGPIPE: whether a real one does is a matter of timing. */
static long send_message(struct transfer transfer) {
    struct sp_object *object = transfer.object, *peer = sp_object_at(object->peer);
    if (object->kind == SP_DATAGRAMS && !object->peer)
        return send_datagram(transfer);
    if (object->kind != SP_STREAM && object->kind != SP_DATAGRAMS)
        return object->type ? -ENOTCONN : -EINVAL;
    if (object->cannot_write && !object->type)
        return -EBADF;
    if (object->cannot_write || (object->peer && !peer)) {
        if (!(transfer.flags & MSG_NOSIGNAL) && object->kind == SP_STREAM)
            sp_signals_raise(SIGPIPE);
        return -EPIPE;
    }
    sp_peers_note_use(object);
    if (sp_transfer_has_room(object))
        return peer ? send_inside(transfer, peer) : send_outside(transfer, object->connection);
    return object->at_end && !peer
               ? -EPIPE
               : sp_object_wait(object, transfer.call, POLLOUT, !(transfer.flags & MSG_DONTWAIT));
}

static long transfer_message(struct sp_call *call, struct msghdr *message, long flags, bool sends) {
    struct transfer transfer = {call, sp_object_of(call->arg[0]), message, (int)flags, 0};
    if (message->msg_iovlen > UIO_MAXIOV)
        return -EINVAL;
    for (size_t i = 0; i < message->msg_iovlen; i++) {
        if (message->msg_iov[i].iov_len > SSIZE_MAX)
            return -EINVAL;
        transfer.size = sp_least(transfer.size + message->msg_iov[i].iov_len, LARGEST_TRANSFER);
    }
    if (transfer.object->kind > SP_DATAGRAMS && message->msg_iovlen)
        return sp_counter_transfer(call, transfer.object, message->msg_iov, sends);
    return sends ? send_message(transfer) : receive(transfer);
}

static long transfer_bytes(struct sp_call *call, bool is_sockets, bool sends) {
    socklen_t *size = is_sockets && !sends && call->arg[4] ? SP_ARG(5) : NULL;
    struct msghdr message = {.msg_name = is_sockets ? SP_ARG(4) : NULL,
                             .msg_namelen = size ? *size : (socklen_t)call->arg[5],
                             .msg_iov = &(struct iovec){SP_ARG(1), call->arg[2]},
                             .msg_iovlen = 1};
    long result = transfer_message(call, &message, is_sockets ? call->arg[3] : 0, sends);
    if (size && result >= 0)
        *size = message.msg_namelen;
    return result;
}

/* No more come while the server waits, so it waits only for the first. */
static long transfer_several(struct sp_call *call, bool sends) {
    struct mmsghdr *messages = SP_ARG(1);
    unsigned done = 0;
    while (done < (unsigned)call->arg[2] &&
           (!done || sends || sp_queue_first(sp_object_of(call->arg[0])))) {
        long size = transfer_message(call, &messages[done].msg_hdr, call->arg[3], sends);
        if (size < 0)
            return done ? done : size;
        messages[done++].msg_len = (unsigned)size;
    }
    return done;
}

/* Of a file that goes to a client, only as much is read as the transcript keeps. */
static long send_file(struct sp_call *call, struct sp_object *object) {
    uint8_t start[SP_LINE_BYTES];
    struct stat file = {0};
    off_t *wanted = SP_ARG(2), offset = wanted ? *wanted : SP_RAW(lseek, call->arg[1], 0, SEEK_CUR);
    long got = SP_RAW(pread64, call->arg[1], start, sp_least(sizeof start, call->arg[3]), offset);
    if (got <= 0 || sp_object_of(call->arg[1]))
        return got < 0 ? got : sp_object_of(call->arg[1]) ? -EINVAL : 0;
    struct msghdr message = {.msg_iov = &(struct iovec){start, got}, .msg_iovlen = 1};
    long sent = transfer_message(call, &message, 0, true);
    if (sent == sizeof start && object->connection != SP_INSIDE &&
        SP_RAW(fstat, call->arg[1], &file) == 0 && file.st_size > offset + sent) {
        size_t rest =
            sp_least(sp_least(call->arg[3], LARGEST_TRANSFER), file.st_size - offset) - sent;
        sp_peers_hear(object, object->connection, NULL, rest);
        sent += (long)rest;
    }
    if (sent > 0 && wanted)
        *wanted += sent;
    else if (sent > 0)
        SP_KERNEL(lseek, call->arg[1], sent, SEEK_CUR);
    return sent;
}

/* The kernel answers at once, or not at all. */
static long ask_kernel(struct sp_call *call, struct sp_object *object, bool sends) {
    if (sends || sp_descriptor_poll_real((int)call->arg[0]) & POLLIN)
        return sp_descriptor_use_real(call);
    long flags = call->number == SYS_recvmsg    ? call->arg[2]
                 : call->number == SYS_recvfrom ? call->arg[3]
                                                : 0;
    return sp_object_wait(object, call, POLLIN, !(flags & MSG_DONTWAIT));
}

long sp_transfer_serve(struct sp_call *call) {
    long number = call->number;
    bool sends = number == SYS_write || number == SYS_writev || number == SYS_sendto ||
                 number == SYS_sendmsg || number == SYS_sendmmsg || number == SYS_sendfile;
    if (!sends && number != SYS_read && number != SYS_readv && number != SYS_recvfrom &&
        number != SYS_recvmsg && number != SYS_recvmmsg)
        return SP_NOT_MINE;
    struct sp_object *object = sp_object_of(call->arg[0]);
    if (!object)
        return SP_NOT_MINE;
    if (object->kind == SP_NETLINK)
        return ask_kernel(call, object, sends);
    if (number == SYS_read || number == SYS_write)
        return transfer_bytes(call, false, sends);
    if (number == SYS_readv || number == SYS_writev)
        return transfer_message(
            call, &(struct msghdr){.msg_iov = SP_ARG(1), .msg_iovlen = (unsigned)call->arg[2]}, 0,
            sends);
    if (number == SYS_sendfile)
        return send_file(call, object);
    if (!object->type)
        return -ENOTSOCK;
    if (number == SYS_recvfrom || number == SYS_sendto)
        return transfer_bytes(call, true, sends);
    return number == SYS_recvmsg || number == SYS_sendmsg
               ? transfer_message(call, SP_ARG(1), call->arg[2], sends)
               : transfer_several(call, sends);
}
