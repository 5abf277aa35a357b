/* objects.h: the open files that the kernel never sees: sockets, pipes and the like. */
#ifndef SP_RUNTIME_NET_OBJECTS_H
#define SP_RUNTIME_NET_OBJECTS_H

#include "sp_runtime/net/address.h"

#define SP_OBJECT_LIMIT 1024

enum sp_kind {
    SP_FREE,
    SP_UNCONNECTED, /* A stream socket so far. */
    SP_LISTENER,
    SP_STREAM, /* Or the end of a pipe, which has no family. */
    SP_DATAGRAMS,
    SP_COUNTER,
    SP_TIMER,
    SP_SIGNAL_SOURCE,
    SP_EPOLL,
    /* Behind these is a real descriptor, which serves most calls. */
    SP_RANDOM,
    SP_NETLINK,
};

/* Names an object for as long as it lives. 0 names none. */
typedef uint32_t sp_ref;

#define SP_INSIDE 0xff

struct sp_object {
    uint8_t kind;
    uint8_t connection; /* The session's, if this is one; or SP_INSIDE. */
    uint8_t type;       /* Of a socket. */
    bool is_nonblocking;
    bool cannot_read, cannot_write;
    bool at_end; /* Nothing more will come. */
    bool is_endpoint;
    bool is_public; /* The session may send to it. */
    bool is_used;   /* The server has read, written or waited. */
    bool was_full;
    bool is_excused; /* At the session's end: its thread is not stuck. */
    bool tells_destination, is_v6_only, is_semaphore;
    uint8_t clock; /* Of a timer. */
    uint8_t last_process;
    int last_thread; /* The id of the one that used it last, in that process; or 0. */
    sp_ref ref, peer;
    uint32_t changes;
    uint32_t first_chunk, last_chunk, queued; /* See queues.h. */
    uint32_t carried;                         /* By so many chunks, which keep it alive. */
    /* Sets of processes: those that have it open; that are blocked on it; that are so for input;
     * and that have looked for input in vain. */
    uint64_t holders, watchers, waiters, pollers;
    uint64_t value;       /* A count, a timer's moment, a set of signals, or bytes sent. */
    uint64_t interval_ns; /* A timer's, or a socket's timeout for input. */
    struct sp_address own, remote;
};

void sp_objects_open(void);

/* NULL if there is no room. It is freed by sp_object_release() once nothing holds it. */
struct sp_object *sp_object_new(enum sp_kind kind);
void sp_object_release(struct sp_object *object);

/* NULL if it is gone. */
struct sp_object *sp_object_at(sp_ref ref);

/* Begin with NULL. */
struct sp_object *sp_object_after(const struct sp_object *object);

/* Call after any change that a waiting thread could see. */
void sp_object_changed(struct sp_object *object);

/* Its peer has read something, which is a change if a write had been refused. */
void sp_object_made_room(struct sp_object *object);

/* This process wants these events of poll(), and is blocked until they come or has only looked. */
void sp_object_want(struct sp_object *object, unsigned events, bool is_blocked);

/* For a call that cannot go on: SP_BLOCKED, or -EAGAIN if it may not wait, or no longer. */
long sp_object_wait(struct sp_object *object, struct sp_call *call, unsigned events, bool may_wait);

/* Call before this process's blocked calls are offered again. */
void sp_objects_forget_waits(void);

#endif
