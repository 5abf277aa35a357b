#include "sp_runtime/net/counters.h"

#include "sp_runtime/net/descriptors.h"
#include "sp_runtime/net/signals.h"
#include "sp_runtime/net/threads.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>

bool sp_counter_is_readable(struct sp_object *object) {
    bool is_readable;
    switch (object->kind) {
    case SP_COUNTER:
        return object->value;
    case SP_TIMER:
        is_readable = object->value && object->value <= sp_clock_now();
        if (object->value && !is_readable)
            sp_thread_wake_at(object->value);
        break;
    case SP_SIGNAL_SOURCE:
        is_readable = sp_signals_pending(object->value);
        break;
    default:
        return object->kind == SP_RANDOM;
    }
    /* Nobody writes to these two, so this is where their edges are counted. */
    object->changes += is_readable && !object->is_used;
    object->is_used = is_readable;
    return is_readable;
}

static uint64_t take_count(struct sp_object *object) {
    uint64_t count = object->is_semaphore ? 1 : object->value;
    if (object->kind == SP_COUNTER) {
        object->value -= count;
        return count;
    }
    count = object->interval_ns ? 1 + (sp_clock_now() - object->value) / object->interval_ns : 1;
    object->value = object->interval_ns ? object->value + count * object->interval_ns : 0;
    return count;
}

static void take_signal(const struct sp_object *object, struct signalfd_siginfo *out) {
    siginfo_t info;
    sp_zero(out, sizeof *out);
    out->ssi_signo = sp_signals_take(object->value, &info);
    out->ssi_code = info.si_code;
    out->ssi_pid = info.si_pid;
    out->ssi_status = info.si_status;
}

long sp_counter_transfer(struct sp_call *call, struct sp_object *object, const struct iovec *piece,
                         bool sends) {
    if (object->kind == SP_RANDOM)
        return sends ? (long)piece->iov_len : sp_random_bytes(piece->iov_base, piece->iov_len);
    size_t size =
        object->kind == SP_SIGNAL_SOURCE ? sizeof(struct signalfd_siginfo) : sizeof(uint64_t);
    if (piece->iov_len < size || object->kind == SP_EPOLL || (sends && object->kind != SP_COUNTER))
        return -EINVAL;
    if (sends) {
        object->value += *(const uint64_t *)piece->iov_base;
        sp_object_changed(object);
        return (long)size;
    }
    if (!sp_counter_is_readable(object))
        return sp_object_wait(object, call, POLLIN, true);
    if (object->kind == SP_SIGNAL_SOURCE)
        take_signal(object, piece->iov_base);
    else
        *(uint64_t *)piece->iov_base = take_count(object);
    object->is_used = false;
    sp_threads_note_progress();
    return (long)size;
}

static long make(enum sp_kind kind, uint64_t value, long flags) {
    struct sp_object *object = sp_object_new(kind);
    if (object) {
        object->value = value;
        object->is_semaphore = kind == SP_COUNTER && flags & EFD_SEMAPHORE;
    }
    return sp_descriptor_new(object, flags);
}

static long make_timer(int clock, long flags) {
    long fd = make(SP_TIMER, 0, flags);
    if (fd >= 0)
        sp_object_of(fd)->clock = (uint8_t)clock;
    return fd;
}

static long set_timer(struct sp_object *timer, long flags, const struct itimerspec *wanted,
                      struct itimerspec *old) {
    if (!timer || timer->kind != SP_TIMER)
        return -EINVAL;
    uint64_t now = sp_clock_now();
    if (old)
        *old = (struct itimerspec){sp_timespec_of(timer->interval_ns),
                                   sp_timespec_of(timer->value > now ? timer->value - now : 0)};
    if (!wanted)
        return 0;
    uint64_t span = sp_span_of(&wanted->it_value), interval = sp_span_of(&wanted->it_interval);
    bool is_armed = span && span != SP_FOREVER;
    if (flags & TFD_TIMER_ABSTIME)
        span = sp_span_until(timer->clock, &wanted->it_value);
    timer->value = is_armed ? now + span : 0;
    timer->interval_ns = interval == SP_FOREVER ? 0 : interval;
    timer->is_used = false;
    return 0;
}

static long watch_signals(struct sp_call *call, long flags) {
    struct sp_object *object = sp_object_of(call->arg[0]);
    uint64_t set = *(const uint64_t *)SP_ARG(1);
    if (!object)
        return make(SP_SIGNAL_SOURCE, set, flags);
    object->value = set;
    return call->arg[0];
}

long sp_counters_serve(struct sp_call *call) {
    switch (call->number) {
    case SYS_eventfd:
    case SYS_eventfd2:
        return make(SP_COUNTER, (unsigned)call->arg[0],
                    call->number == SYS_eventfd ? 0 : call->arg[1]);
    case SYS_timerfd_create:
        return make_timer((int)call->arg[0], call->arg[1]);
    case SYS_timerfd_settime:
        return set_timer(sp_object_of(call->arg[0]), call->arg[1], SP_ARG(2), SP_ARG(3));
    case SYS_timerfd_gettime:
        return set_timer(sp_object_of(call->arg[0]), 0, NULL, SP_ARG(1));
    case SYS_signalfd:
    case SYS_signalfd4:
        return watch_signals(call, call->number == SYS_signalfd ? 0 : call->arg[3]);
    /* No file is ever seen to change, so this is a counter that stays at 0. */
    case SYS_inotify_init:
    case SYS_inotify_init1:
        return make(SP_COUNTER, 0, call->number == SYS_inotify_init ? 0 : call->arg[0]);
    case SYS_inotify_add_watch:
        return 1;
    case SYS_inotify_rm_watch:
        return 0;
    default:
        return SP_NOT_MINE;
    }
}
