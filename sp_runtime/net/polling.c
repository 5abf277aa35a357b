#include "sp_runtime/net/polling.h"

#include "sp_runtime/net/baton.h"
#include "sp_runtime/net/counters.h"
#include "sp_runtime/net/descriptors.h"
#include "sp_runtime/net/peers.h"
#include "sp_runtime/net/processes.h"
#include "sp_runtime/net/signals.h"
#include "sp_runtime/net/transfer.h"

#include <poll.h>
#include <sys/epoll.h>

#define INTEREST_LIMIT 4096
#define NESTING_LIMIT 4
#define READABLE (POLLIN | POLLRDNORM)
#define WRITABLE (POLLOUT | POLLWRNORM)
#define ALWAYS (POLLERR | POLLHUP | POLLNVAL)
#define WORD_BITS 64

/* Those of all epoll objects. One whose object or descriptor has gone is dropped when next seen. */
static struct world {
    uint32_t count;
    struct interest {
        sp_ref epoll, object; /* The latter is 0 for a real descriptor. */
        int fd;
        uint32_t life;
        uint32_t told_changes;
        bool was_told, is_spent;
        struct epoll_event event;
    } all[INTEREST_LIMIT];
} * world;

/* One call's look at its descriptors. */
struct look {
    bool may_wait;
    int nesting;
};

static size_t extent(void) {
    return offsetof(struct world, all) + world->count * sizeof *world->all;
}

void sp_polling_open(void) {
    world = sp_net_memory(sizeof *world);
    sp_baton_carry(world, sizeof *world, extent);
}

static unsigned events_of_stream(const struct sp_object *object) {
    bool is_orphan = object->peer && !sp_object_at(object->peer);
    unsigned events = object->first_chunk ? READABLE : 0;
    if (!object->type && object->cannot_write)
        return events | (object->at_end ? POLLHUP : 0);
    if (object->at_end || sp_transfer_has_room(object))
        events |= WRITABLE;
    if (!object->type)
        return events | (is_orphan ? POLLERR : 0);
    if (object->at_end)
        events |= READABLE | POLLRDHUP | (is_orphan || object->cannot_write ? POLLHUP : 0);
    return events;
}

static int collect(const struct sp_object *epoll, struct epoll_event *out, int room,
                   struct look look);

/* NOLINTBEGIN(misc-no-recursion): one epoll object may watch another, to a limit. */
static unsigned events_of(struct sp_object *object, int fd, unsigned wanted, struct look look) {
    if (!object || object->kind == SP_NETLINK)
        return sp_descriptor_poll_real(fd) & (wanted | ALWAYS);
    unsigned events;
    look.nesting++;
    if (object->kind == SP_STREAM)
        events = events_of_stream(object);
    else if (object->kind == SP_UNCONNECTED)
        events = WRITABLE | POLLHUP;
    else if (object->kind == SP_LISTENER || object->kind == SP_DATAGRAMS)
        events =
            (object->first_chunk ? READABLE : 0) | (object->kind == SP_LISTENER ? 0 : WRITABLE);
    else if (object->kind == SP_EPOLL)
        events = look.nesting < NESTING_LIMIT && collect(object, NULL, 1, look) ? READABLE : 0;
    else
        events = (sp_counter_is_readable(object) ? READABLE : 0) |
                 (object->kind == SP_COUNTER ? WRITABLE : 0);
    events &= wanted | ALWAYS;
    sp_peers_note_use(object);
    /* What is ready but never read must count as looked at, or the server would seem deaf. */
    sp_object_want(object, wanted & ~(events & WRITABLE), look.may_wait && !(events & READABLE));
    return events;
}

static bool is_stale(const struct interest *interest) {
    return !sp_object_at(interest->epoll) ||
           (interest->object ? !sp_object_at(interest->object)
                             : interest->life != sp_descriptor_life(interest->fd));
}

static void drop(struct interest *interest) {
    *interest = world->all[--world->count];
}

/* With no `out`, it only tells whether there is an event. */
static int collect(const struct sp_object *epoll, struct epoll_event *out, int room,
                   struct look look) {
    int count = 0;
    for (struct interest *each = world->all; each < world->all + world->count && count < room;
         each++) {
        if (each->epoll != epoll->ref || each->is_spent || is_stale(each))
            continue;
        struct sp_object *object = sp_object_at(each->object);
        unsigned events = events_of(object, each->fd, each->event.events, look);
        uint32_t changes = object ? object->changes : 0;
        if (each->event.events & EPOLLET && each->was_told && each->told_changes == changes) {
            if (object)
                sp_object_want(object, each->event.events & READABLE, look.may_wait);
            continue;
        }
        if (events && out) {
            out[count] = (struct epoll_event){events, each->event.data};
            each->was_told = true;
            each->told_changes = changes;
            each->is_spent = each->event.events & EPOLLONESHOT;
        }
        count += !!events;
    }
    return count;
}
/* NOLINTEND(misc-no-recursion) */

static struct interest *find_interest(sp_ref epoll, int fd, sp_ref object) {
    for (struct interest *each = world->all; each < world->all + world->count;)
        if (is_stale(each))
            drop(each);
        else if (each->epoll == epoll && each->fd == fd && each->object == object)
            return each;
        else
            each++;
    return NULL;
}

static long change_interest(struct sp_call *call) {
    struct sp_object *epoll = sp_object_of(call->arg[0]), *object = sp_object_of(call->arg[2]);
    int operation = (int)call->arg[1], fd = (int)call->arg[2];
    struct stat file = {0};
    if (!object && SP_RAW(fstat, fd, &file) != 0)
        return -EBADF;
    if (!epoll || epoll->kind != SP_EPOLL || object == epoll)
        return -EINVAL;
    if (!object && !S_ISFIFO(file.st_mode))
        return -EPERM;
    struct interest wanted = {epoll->ref, object ? object->ref : 0, fd,
                              .life = sp_descriptor_life(fd)};
    struct interest *interest = find_interest(wanted.epoll, fd, wanted.object);
    if (!interest != (operation == EPOLL_CTL_ADD))
        return interest ? -EEXIST : -ENOENT;
    if (operation == EPOLL_CTL_DEL) {
        drop(interest);
        return 0;
    }
    wanted.event = *(const struct epoll_event *)SP_ARG(3);
    if (!interest && world->count == INTEREST_LIMIT)
        return -ENOSPC;
    *(interest ? interest : &world->all[world->count++]) = wanted;
    sp_processes_stir(epoll->holders);
    return 0;
}

static uint64_t span_of_ms(long ms) {
    return (int)ms < 0 ? SP_FOREVER : (int)ms * SP_MS;
}

static struct look begin_look(uint64_t span_ns, const uint64_t *mask) {
    sp_signals_wait_with(mask);
    return (struct look){.may_wait = sp_thread_time_left(span_ns)};
}

static long conclude(struct sp_call *call, long count, uint64_t span_ns, struct look look) {
    return count || !look.may_wait ? sp_thread_poll(call, count) : sp_thread_wait(span_ns, 0);
}

static long serve_epoll(struct sp_call *call, uint64_t span_ns, const uint64_t *mask) {
    struct sp_object *epoll = sp_object_of(call->arg[0]);
    if (!epoll || epoll->kind != SP_EPOLL || (int)call->arg[2] <= 0)
        return epoll ? -EINVAL : -EBADF;
    struct look look = begin_look(span_ns, mask);
    return conclude(call, collect(epoll, SP_ARG(1), (int)call->arg[2], look), span_ns, look);
}

static long serve_poll(struct sp_call *call, uint64_t span_ns, const uint64_t *mask) {
    struct pollfd *wishes = SP_ARG(0);
    struct look look = begin_look(span_ns, mask);
    long count = 0;
    for (struct pollfd *wish = wishes; wish < wishes + (unsigned)call->arg[1]; wish++) {
        unsigned wanted = (unsigned short)wish->events;
        wish->revents =
            (short)(wish->fd < 0 ? 0 : events_of(sp_object_of(wish->fd), wish->fd, wanted, look));
        count += !!wish->revents;
    }
    return conclude(call, count, span_ns, look);
}

static long serve_select(struct sp_call *call, uint64_t span_ns, const uint64_t *mask) {
    static const unsigned asked[] = {POLLIN, POLLOUT, POLLPRI},
                          counted[] = {POLLIN | POLLHUP | POLLERR, POLLOUT | POLLERR, POLLPRI};
    uint64_t *sets[] = {SP_ARG(1), SP_ARG(2), SP_ARG(3)}, ready[3][SP_FD_LIMIT / WORD_BITS];
    struct look look = begin_look(span_ns, mask);
    int end = (int)call->arg[0] < SP_FD_LIMIT ? (int)call->arg[0] : SP_FD_LIMIT;
    long count = 0;
    for (int word = 0; word * WORD_BITS < end; word++) {
        for (int set = 0; set < 3; set++) {
            ready[set][word] = 0;
            for (uint64_t left = sets[set] ? sets[set][word] : 0; left; left &= left - 1) {
                int fd = word * WORD_BITS + __builtin_ctzll(left);
                unsigned events = fd < end ? events_of(sp_object_of(fd), fd, asked[set], look) : 0;
                if (events & POLLNVAL)
                    return -EBADF;
                ready[set][word] |= events & counted[set] ? left & -left : 0;
                count += !!(events & counted[set]);
            }
        }
    }
    for (int set = 0; set < 3 && end > 0 && (count || !look.may_wait); set++)
        if (sets[set])
            sp_copy(sets[set], ready[set], (end + WORD_BITS - 1) / WORD_BITS * sizeof(uint64_t));
    return end < 0 ? -EINVAL : conclude(call, count, span_ns, look);
}

/* select() tells what is left of its timeout. libc makes that of pselect6(). */
static long serve_any_select(struct sp_call *call) {
    bool has_micros = call->number == SYS_select;
    const uint64_t *const *mask = has_micros ? NULL : SP_ARG(5);
    uint64_t span_ns = has_micros ? sp_span_of_micros(SP_ARG(4)) : sp_span_of(SP_ARG(4));
    long result = serve_select(call, span_ns, mask ? *mask : NULL);
    if (result == SP_BLOCKED || span_ns == SP_FOREVER)
        return result;
    if (has_micros)
        *(struct timeval *)SP_ARG(4) = sp_timeval_of(sp_thread_time_left(span_ns));
    else
        *(struct timespec *)SP_ARG(4) = sp_timespec_of(sp_thread_time_left(span_ns));
    return result;
}

long sp_polling_serve(struct sp_call *call) {
    switch (call->number) {
    case SYS_epoll_create:
    case SYS_epoll_create1:
        return sp_descriptor_new(sp_object_new(SP_EPOLL),
                                 call->number == SYS_epoll_create ? 0 : call->arg[0]);
    case SYS_epoll_ctl:
        return change_interest(call);
    case SYS_epoll_wait:
        return serve_epoll(call, span_of_ms(call->arg[3]), NULL);
    case SYS_epoll_pwait:
        return serve_epoll(call, span_of_ms(call->arg[3]), SP_ARG(4));
    case SP_CALL_EPOLL_PWAIT2:
        return serve_epoll(call, sp_span_of(SP_ARG(3)), SP_ARG(4));
    case SYS_poll:
        return serve_poll(call, span_of_ms(call->arg[2]), NULL);
    case SYS_ppoll:
        return serve_poll(call, sp_span_of(SP_ARG(2)), SP_ARG(3));
    case SYS_select:
    case SYS_pselect6:
        return serve_any_select(call);
    default:
        return SP_NOT_MINE;
    }
}
