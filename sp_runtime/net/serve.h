/* serve.h: what the modules that serve calls have in common. Each has a function that is offered
 * every call, and returns its result or one of the values below. None may call libc. */
#ifndef SP_RUNTIME_NET_SERVE_H
#define SP_RUNTIME_NET_SERVE_H

#include "sp_runtime/gate/gate.h"

#include <limits.h>

#define SP_NOT_MINE LONG_MIN
/* The call has had no effect. It is offered again whenever anything may have changed. */
#define SP_BLOCKED (LONG_MIN + 1)
/* The call's `result` is set, but other threads go first. */
#define SP_YIELDED (LONG_MIN + 2)
/* The thread has ended, or has been put aside already. */
#define SP_THREAD_GONE (LONG_MIN + 3)

/* A handler is to run, and then the call is made again. */
#define SP_REPEAT (LONG_MIN + 4)
/* The gate is closed, and the frame must be left as it is. */
#define SP_LET_GO (LONG_MIN + 5)

/* Older headers lack these. */
#define SP_CALL_RSEQ 334
#define SP_CALL_STATX 332
#define SP_CALL_IO_URING_SETUP 425
#define SP_CALL_PIDFD_OPEN 434
#define SP_CALL_CLONE3 435
#define SP_CALL_CLOSE_RANGE 436
#define SP_CALL_OPENAT2 437
#define SP_CALL_EPOLL_PWAIT2 441
#define SP_CALL_LANDLOCK 444

static inline struct sp_frame *sp_frame_of(struct sp_call *call) {
    return sp_pointer((uintptr_t)call - offsetof(struct sp_frame, call));
}

/* The call's argument, as a pointer. */
#define SP_ARG(number) sp_pointer(call->arg[number])

static inline size_t sp_least(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline bool sp_same_bytes(const void *a, const void *b, size_t size) {
    while (size && ((const uint8_t *)a)[size - 1] == ((const uint8_t *)b)[size - 1])
        size--;
    return !size;
}

static inline bool sp_same_text(const char *a, const char *b) {
    for (; *a && *a == *b; b++)
        a++;
    return *a == *b;
}

#endif
