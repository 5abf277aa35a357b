#include "sp_runtime/memory.h"

#include "sp_runtime/harness.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#define LEAK_ALLOWANCE (UINT64_C(256) << 20)
#define LONGEST_PAUSE 1024
#define LONGEST_PAUSE_UNDER_LIMIT 128

SP_OPTIONAL int __sanitizer_install_malloc_and_free_hooks(void (*)(const void *, size_t),
                                                          void (*)(const void *));

/* In bytes, and only under a sanitizer with a limit. */
static struct {
    bool counted;
    int64_t held_by_run, held_before;
} heap;

/* Asking the kernel costs as much as many quick runs, so we ask less and less
 * often while the answer stays the same. */
static struct {
    uint32_t pause, countdown;
    uint64_t last, ceiling;
    bool left_to_driver;
} footprint;

void __sp_harness_watches_memory(void) {
    footprint.left_to_driver = true;
}

static void on_malloc(const void *block, size_t size) {
    static const char message[] = "afl-sp: out of memory: this input passed the limit (-m)\n";
    (void)block;
    int64_t held = __atomic_add_fetch(&heap.held_by_run, size, __ATOMIC_RELAXED);
    if (held <= (int64_t)sp_rt.shared->control.memory_limit)
        return;
    heap.held_by_run = INT64_MIN / 2; /* A handler of the abort may allocate. */
    SP_RAW(write, STDERR_FILENO, message, sizeof message - 1);
    abort();
}

static void on_free(const void *block) {
    __atomic_sub_fetch(&heap.held_by_run, __sanitizer_get_allocated_size(block), __ATOMIC_RELAXED);
}

void sp_memory_enforce_limit(void) {
    heap.counted = sp_rt.shared->control.memory_limit && __sanitizer_get_allocated_size &&
                   __sanitizer_install_malloc_and_free_hooks &&
                   __sanitizer_install_malloc_and_free_hooks(on_malloc, on_free);
}

static uint64_t address_space(void) {
    char text[32] = "";
    long fd = SP_RAW(openat, AT_FDCWD, "/proc/self/statm", O_RDONLY | O_CLOEXEC);
    SP_RAW(read, fd, text, sizeof text - 1);
    SP_RAW(close, fd);
    return sp_read_number(&(const char *){text}) * getpagesize();
}

static uint64_t peak_rss(void) {
    struct rusage usage = {0};
    SP_RAW(getrusage, RUSAGE_SELF, &usage);
    uint64_t bytes = (uint64_t)usage.ru_maxrss << 10;
    struct sp_progress *progress = &sp_rt.shared->work.progress;
    if (bytes > progress->peak_rss)
        progress->peak_rss = bytes;
    return bytes;
}

/* The first measure comes after the first run, so lazy set-up is no leak. */
static __attribute__((noinline)) bool has_outgrown(void) {
    bool limited = sp_rt.shared->control.memory_limit && !heap.counted;
    uint64_t resident = peak_rss(), now = limited ? address_space() : resident;
    if (!footprint.ceiling) {
        struct rlimit limit = {0};
        footprint.ceiling = now + LEAK_ALLOWANCE;
        if (limited && SP_RAW(prlimit64, 0, RLIMIT_AS, NULL, &limit) == 0 && limit.rlim_cur > now)
            footprint.ceiling = now + (limit.rlim_cur - now) / 4;
    }
    bool grows_fast = now > footprint.last + (footprint.ceiling >> 8);
    footprint.pause = grows_fast ? 0
                                 : sp_at_most(2 * footprint.pause + 1,
                                              limited ? LONGEST_PAUSE_UNDER_LIMIT : LONGEST_PAUSE);
    footprint.countdown = footprint.pause;
    footprint.last = now;
    return now > footprint.ceiling && (limited || !footprint.left_to_driver);
}

bool sp_memory_is_spent(void) {
    if (heap.counted) {
        heap.held_before += __atomic_exchange_n(&heap.held_by_run, 0, __ATOMIC_RELAXED);
        if (heap.held_before > (int64_t)sp_rt.shared->control.memory_limit)
            return true;
    }
    return footprint.countdown-- == 0 && has_outgrown();
}
