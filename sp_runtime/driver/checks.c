#include "sp_runtime/driver/checks.h"

#include "sp_runtime/harness.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

/* Counted in the harness's CPU time, so a harness that waits is hardly ever interrupted. In
 * this time a process touches some tens of megabytes at most. */
#define LOOK_EVERY_NS 10000000
#define LOOK_SIGNAL (SIGRTMAX - 4)

#define LINGER_STEP_NS 1000000
#define LINGER_STEPS 20

#define LEAD "==%d== ERROR: libFuzzer: "

SP_OPTIONAL int __sanitizer_install_malloc_and_free_hooks(void (*)(const void *, size_t),
                                                          void (*)(const void *));
SP_OPTIONAL void __sanitizer_set_death_callback(void (*)(void));

/* In MiB; 0 is no limit. */
struct limits {
    uint64_t rss_mb, malloc_mb;
};

static struct {
    struct limits limits;
    sp_breach_handler *handler;
    pid_t process; /* A child of the harness may exit as it likes. */
    volatile bool running;
    char line[128];
} self;

static void tell(int size) {
    self.running = false;
    self.limits = (struct limits){0};
    SP_RAW(write, STDERR_FILENO, self.line, size);
}

static _Noreturn void fail(enum sp_breach breach) {
    sp_vouch_for_arguments(1);
    if (self.handler)
        self.handler(breach);
    abort();
}

static void on_exit_call(void) {
    if (!self.running || SP_RAW(getpid, 0) != self.process)
        return;
    tell(snprintf(self.line, sizeof self.line, LEAD "fuzz target exited\n", self.process));
    fail(SP_BREACH_EXIT);
}

/* A harness seldom looks at how its children end. */
static void on_sanitizer_death(void) {
    __sp_harness_note_death();
    if (SP_RAW(getpid, 0) != self.process)
        SP_RAW(kill, self.process, SIGABRT);
    else if (self.handler)
        self.handler(SP_BREACH_SANITIZER);
}

static void on_malloc(const void *block, size_t size) {
    (void)block;
    if (!self.running || !self.limits.malloc_mb || size >> 20 < self.limits.malloc_mb)
        return;
    tell(snprintf(self.line, sizeof self.line, LEAD "out-of-memory (malloc(%zu))\n", self.process,
                  size));
    fail(SP_BREACH_MEMORY);
}

static void on_free(const void *block) {
    (void)block;
}

static void check_rss(void) {
    static struct rusage usage;
    if (!self.limits.rss_mb || SP_RAW(getrusage, RUSAGE_SELF, &usage) != 0 ||
        (uint64_t)usage.ru_maxrss >> 10 <= self.limits.rss_mb)
        return;
    tell(snprintf(self.line, sizeof self.line, LEAD "out-of-memory (used: %ldMb; limit: %luMb)\n",
                  self.process, usage.ru_maxrss >> 10, (unsigned long)self.limits.rss_mb));
    fail(SP_BREACH_MEMORY);
}

static void on_look(int signal) {
    (void)signal;
    int saved = errno;
    if (self.running)
        check_rss();
    errno = saved;
}

/* A signal rather than a thread, so that the stack is that of the code which takes the memory. */
static void watch_rss(void) {
    static const struct sigaction look = {.sa_handler = on_look, .sa_flags = SA_RESTART};
    static const struct itimerspec period = {{0, LOOK_EVERY_NS}, {0, LOOK_EVERY_NS}};
    static struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID};
    static int timer;
    event.sigev_signo = LOOK_SIGNAL;
    event._sigev_un._tid = (pid_t)SP_RAW(gettid, 0);
    if (sigaction(LOOK_SIGNAL, &look, NULL) == 0 &&
        SP_RAW(timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0 &&
        SP_RAW(timer_settime, timer, 0, &period, NULL) == 0)
        __sp_harness_watches_memory();
}

void sp_checks_start(const struct sp_flags *flags, sp_breach_handler *handler) {
    struct limits limits = {.rss_mb = flags->rss_limit_mb > 0 ? flags->rss_limit_mb : 0};
    limits.malloc_mb =
        flags->malloc_limit_mb > 0 ? (uint64_t)flags->malloc_limit_mb : limits.rss_mb;
    self.limits = limits;
    self.handler = handler;
    self.process = (pid_t)SP_RAW(getpid, 0);
    atexit(on_exit_call);
    if (__sanitizer_set_death_callback)
        __sanitizer_set_death_callback(on_sanitizer_death);
    if (limits.malloc_mb && __sanitizer_install_malloc_and_free_hooks)
        __sanitizer_install_malloc_and_free_hooks(on_malloc, on_free);
    if (limits.rss_mb)
        watch_rss();
}

static __attribute__((noinline, noreturn)) void blame_write(sp_test *test, const uint8_t *data,
                                                            size_t size) {
    tell(snprintf(self.line, sizeof self.line, LEAD "fuzz target overwrites its const input\n",
                  self.process));
    void *copy = self.handler
                     ? MAP_FAILED
                     : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (copy != MAP_FAILED && mprotect(memcpy(copy, data, size), size, PROT_READ) == 0) {
        sp_vouch_for_arguments(2);
        test(copy, size);
    }
    fail(SP_BREACH_WRITE);
}

int sp_checks_run(sp_test *test, const uint8_t *data, size_t size) {
    size_t room = size + !__sanitizer_get_allocated_size; /* Else with the NUL that follows it. */
    uint8_t *copy = malloc(room); /* NOLINT(clang-analyzer-optin.portability.UnixAPI) */
    if (copy)
        memcpy(copy, data, room);
    self.running = true;
    sp_vouch_for_arguments(2);
    int verdict = test(copy ? copy : data, size);
    self.running = false;
    if (copy && memcmp(copy, data, size) != 0)
        blame_write(test, data, size);
    free(copy);
    return verdict;
}

void sp_checks_finish(void) {
    check_rss();
    for (int step = 0; step < LINGER_STEPS && sp_has_other_threads(); step++)
        SP_RAW(nanosleep, &(struct timespec){.tv_nsec = LINGER_STEP_NS});
}
