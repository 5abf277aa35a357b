/* runtime.h: what the parts of the runtime share.
 *
 * The runtime lives inside other people's programs, under any sanitizer, and is
 * not instrumented itself. So hooks call nothing in libc, whose interceptors
 * would report our races and reads as the target's; and what libc is given to
 * read is static, since MSan's shadow of our stack is stale. What reaches the
 * kernel goes through raw.h. */
#ifndef SP_RUNTIME_RUNTIME_H
#define SP_RUNTIME_RUNTIME_H

#include "sp_abi/raw.h"
#include "sp_abi/shared.h"
#include "sp_abi/unit.h"

#include <fcntl.h>
#include <sys/stat.h>

#define SP_EXPORT __attribute__((visibility("default")))
#define SP_OPTIONAL __attribute__((weak, visibility("default")))

#pragma GCC visibility push(hidden)

enum sp_host {
    SP_HOST_UNKNOWN, /* Until sp_attach(). */
    SP_HOST_NONE,
    SP_HOST_NATIVE,
    SP_HOST_CLASSIC,
};

struct sp_runtime {
    enum sp_host host;
    bool served;  /* This process is a child of our fork server. */
    bool looping; /* It has entered the persistent loop. */
    bool stray;   /* The target forked it from one that had. */
    bool logs_compares;
    bool has_own_counters; /* Outside the edge map; see sancov.h. */
    uint32_t abilities;
    int proc; /* A descriptor for /proc, or 0. */

    struct sp_shared *shared; /* Under a native host only. */

    /* Under either host. */
    struct sp_modules *modules;
    struct sp_scan *scan;
    uint8_t *edges;
    uint32_t edge_room;
    uint8_t *stash;   /* Holds the run's edges so far while its state changes. */
    uint64_t *maxima; /* SP_MAX_SLOTS of them; NULL under AFL's own tools. */

    /* Likewise, but only once start-up is over. */
    struct sp_annotations *annotations;
    uint8_t *states;
    uint32_t state_mask;
};

extern struct sp_runtime sp_rt;

/* AFL's names. A target may define the two that are optional. */
SP_EXPORT extern uint8_t *__afl_area_ptr, *__afl_fuzz_ptr;
SP_EXPORT extern uint32_t *__afl_fuzz_len;
SP_OPTIONAL extern int __afl_sharedmem_fuzzing, __afl_selective_coverage_start_off;
SP_EXPORT void __afl_manual_init(void);
SP_EXPORT int __afl_persistent_loop(unsigned limit);

/* Every sanitizer has the first; those with a heap of their own, the second. */
SP_OPTIONAL void __sanitizer_print_stack_trace(void);
SP_OPTIONAL size_t __sanitizer_get_allocated_size(const void *block);

/* Finds out who runs us. Libraries' constructors call it before ours has run. */
void sp_attach(void);

/* Like getenv(), which shells and test doubles replace. */
const char *sp_variable(const char *name);

/* Reads the digits at `*text`, and moves past them. */
static inline uint64_t sp_read_number(const char **text) {
    uint64_t number = 0;
    while (**text >= '0' && **text <= '9')
        number = 10 * number + (uint64_t)(*(*text)++ - '0');
    return number;
}

/* Opens "self/maps" or the like, also after a server has changed its root. */
#define SP_OPEN_PROC(name)                                                                         \
    SP_RAW(openat, sp_rt.proc, sp_rt.proc ? (name) : "/proc/" name, O_RDONLY | O_CLOEXEC)

/* A sanitizer's own threads count too. */
static inline bool sp_has_other_threads(void) {
    struct stat tasks = {0};
    SP_RAW(newfstatat, AT_FDCWD, "/proc/self/task", &tasks);
    return tasks.st_nlink > 3; /* Two links, and one for each thread. */
}

static inline bool sp_takes_sessions(void) {
    return sp_rt.shared && sp_rt.shared->control.net.transport;
}

static inline uint32_t sp_edges_in_use(void) {
    uint32_t count = sp_rt.modules->edge_count;
    return count < sp_rt.edge_room ? count : sp_rt.edge_room;
}

static inline uint32_t sp_at_most(uint32_t value, uint32_t limit) {
    return value < limit ? value : limit;
}

/* Stops at 255, since a counter that wrapped could read as never hit. */
static inline void sp_add_count(uint8_t *counter, uint8_t count) {
    *counter = sp_at_most(*counter + count, UINT8_MAX);
}

#pragma GCC visibility pop

/* In glibc from 2.32. Without it, the answer is no. */
SP_OPTIONAL extern char __libc_single_threaded;

static inline bool sp_has_one_thread(void) {
    return &__libc_single_threaded && __libc_single_threaded;
}

#endif
