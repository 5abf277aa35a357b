#include "sp_runtime/driver/replay.h"

#include "sp_runtime/driver/checks.h"

#include <execinfo.h>
#include <inttypes.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <time.h>

#define FRAME_LIMIT 64
/* A search for leaks takes milliseconds, and a harness with a cache grows at every input. After
 * so many that found nothing, the sanitizer's own search at exit must do. */
#define FRUITLESS_SEARCHES 200

SP_OPTIONAL int __lsan_do_recoverable_leak_check(void);
SP_OPTIONAL size_t __sanitizer_get_current_allocated_bytes(void);

static struct {
    sp_test *test;
    const struct sp_flags *flags;
    bool saves_artifacts;
    int log;
    const uint8_t *data; /* NULL between inputs. */
    size_t size;
    uint64_t began_ms, runs, slowest_ms;
    unsigned searches;
    volatile sig_atomic_t failed;
} self;

static uint64_t now_ms(void) {
    struct timespec now = {0};
    SP_RAW(clock_gettime, CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

uint64_t sp_replay_elapsed_ms(void) {
    return now_ms() - self.began_ms;
}

struct sp_final_stats sp_replay_stats(void) {
    struct rusage usage = {0};
    SP_RAW(getrusage, RUSAGE_SELF, &usage);
    return (struct sp_final_stats){self.runs, sp_replay_elapsed_ms() / 1000, 0,
                                   self.slowest_ms / 1000, usage.ru_maxrss >> 10};
}

static void say_stats(void) {
    struct sp_final_stats stats = sp_replay_stats();
    sp_say_stats(self.log, self.flags, &stats);
}

static void keep_evidence(const char *kind) {
    self.failed = true;
    if (self.saves_artifacts && self.data)
        sp_save_artifact(self.log, self.flags, kind, self.data, self.size);
    say_stats();
}

static _Noreturn void fail(const char *summary, const char *kind, int64_t status) {
    static void *frames[FRAME_LIMIT];
    self.failed = true;
    if (__sanitizer_print_stack_trace)
        __sanitizer_print_stack_trace();
    else
        backtrace_symbols_fd(frames, backtrace(frames, FRAME_LIMIT), self.log);
    sp_say(self.log, "SUMMARY: libFuzzer: %s\n", summary);
    keep_evidence(kind);
    sp_raw_exit((int)status);
}

static void on_breach(enum sp_breach breach) {
    if (breach == SP_BREACH_EXIT)
        fail("fuzz target exited", "crash", self.flags->error_exitcode);
    if (breach == SP_BREACH_WRITE)
        fail("overwrites-const-input", "crash", self.flags->error_exitcode);
    if (breach == SP_BREACH_MEMORY)
        fail("out-of-memory", "oom", SP_EXIT_OUT_OF_MEMORY);
    if (self.data && !self.failed)
        keep_evidence("crash");
}

static void on_signal(int number) {
    /* A sanitizer that was told to abort, or a fault in printing the stack. */
    if (self.failed)
        sp_raw_exit((int)self.flags->error_exitcode);
    if (number == SIGINT || number == SIGTERM) {
        sp_say_interrupted(self.log);
        say_stats();
        sp_raw_exit(SP_EXIT_INTERRUPTED);
    }
    if (number == SIGALRM) {
        sp_say(self.log, "==%d== ERROR: libFuzzer: timeout after %" PRId64 " seconds\n", getpid(),
               self.flags->timeout);
        fail("timeout", "timeout", self.flags->timeout_exitcode);
    }
    sp_say(self.log, "==%d== ERROR: libFuzzer: deadly signal\n", getpid());
    fail("deadly signal", "crash", self.flags->error_exitcode);
}

/* Those that a sanitizer or the harness has taken stay theirs. */
static void catch_signals(void) {
    static const int caught[] = {SIGSEGV, SIGBUS,  SIGABRT, SIGILL, SIGFPE,
                                 SIGTRAP, SIGXFSZ, SIGALRM, SIGINT, SIGTERM};
    static const struct sigaction ours = {.sa_handler = on_signal,
                                          .sa_flags = SA_ONSTACK | SA_NODEFER};
    static struct sigaction present;
    static char room[256 << 10];
    static stack_t stack;
    if (sigaltstack(NULL, &stack) == 0 && stack.ss_flags & SS_DISABLE) {
        stack = (stack_t){.ss_sp = room, .ss_size = sizeof room};
        sigaltstack(&stack, NULL);
    }
    for (size_t i = 0; i < sizeof caught / sizeof *caught; i++)
        if (sigaction(caught[i], NULL, &present) == 0 && present.sa_handler == SIG_DFL)
            sigaction(caught[i], &ours, NULL);
}

void sp_replay_start(sp_test *test, const struct sp_flags *flags, bool saves_artifacts, int log) {
    self.test = test;
    self.flags = flags;
    self.saves_artifacts = saves_artifacts;
    self.log = log;
    self.began_ms = now_ms();
    /* The first call loads the unwinder, which a ruined heap would not survive. */
    static void *frame;
    if (!__sanitizer_print_stack_trace)
        backtrace(&frame, 1);
    catch_signals();
    sp_checks_start(flags, on_breach);
}

static void set_alarm(int64_t seconds) {
    if (self.flags->timeout > 0)
        SP_RAW(setitimer, ITIMER_REAL, &(struct itimerval){.it_value.tv_sec = seconds});
}

static size_t heap_in_use(void) {
    bool wanted = self.flags->detect_leaks && self.searches < FRUITLESS_SEARCHES &&
                  __lsan_do_recoverable_leak_check && __sanitizer_get_current_allocated_bytes;
    return wanted ? __sanitizer_get_current_allocated_bytes() : 0;
}

/* What the test left on the stack below us may still point to a block that it has lost. */
static __attribute__((noinline)) void wipe_stack(void) {
    volatile char below[16 << 10];
    for (size_t i = 0; i < sizeof below; i++)
        below[i] = 0;
}

void sp_replay_input(const uint8_t *data, size_t size) {
    self.data = data;
    self.size = size;
    self.runs++;
    size_t held = heap_in_use();
    uint64_t began_ms = now_ms();
    set_alarm(self.flags->timeout);
    sp_checks_run(self.test, data, size);
    set_alarm(0);
    uint64_t took_ms = now_ms() - began_ms;
    self.slowest_ms = took_ms > self.slowest_ms ? took_ms : self.slowest_ms;
    if (heap_in_use() > held) {
        self.searches++;
        wipe_stack();
        if (__lsan_do_recoverable_leak_check()) {
            keep_evidence("leak");
            sp_raw_exit((int)self.flags->error_exitcode);
        }
    }
    self.data = NULL;
}

void sp_replay_finish(void) {
    sp_checks_finish();
    say_stats();
}
