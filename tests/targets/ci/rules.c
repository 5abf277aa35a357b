/* A harness that breaks one of libFuzzer's rules on any input that begins with 'X'. RULE says
 * which; with ALWAYS set, every input does. */
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <unistd.h>

static char *volatile kept;
static volatile int shared, doomed;

#ifdef OWN_OPTIONS
const char *__asan_default_options(void) {
    return OWN_OPTIONS;
}
#endif
#ifdef SUPPRESSION
const char *__lsan_default_suppressions(void) {
    return SUPPRESSION;
}
#endif

#define RULE(name) static __attribute__((noinline)) void name(const uint8_t *data, size_t size)

RULE(crashes) {
    fputs("##[error]said ##vso[task.complete] {braces}\n::error::said\n", stderr);
    abort();
}
RULE(overflows) {
    shared = data[size];
}
RULE(leaks) {
    kept = malloc(100);
    kept = NULL;
}
RULE(leaks_below) {
    leaks(data, size);
    shared++;
}
RULE(exits) {
    fputs("settings.ini is missing\n", stderr);
    exit(0);
}
RULE(vanishes) {
    _exit(0);
}
RULE(writes) {
    *(volatile uint8_t *)data = 'Y';
}
RULE(asks_too_much) {
    kept = malloc((size_t)3 << 30);
    free(kept);
}
RULE(grows) {
    for (int i = 0; i < 600; i++)
        memset(kept = malloc(1 << 20), 1, 1 << 20);
}
RULE(hangs) {
    for (;;)
        pause();
}
RULE(dooms) {
    doomed = true;
}
RULE(dawdles) {
    usleep(40000);
    if (size > 4 && memcmp(data + 1, "BUG!", 4) == 0)
        abort();
}
RULE(flakes) {
    unsigned luck;
    if (getrandom(&luck, sizeof luck, 0) == sizeof luck && luck % 20 == 0)
        abort();
}
RULE(child_overflows) {
    if (fork() == 0)
        _exit(data[size]);
    wait(NULL);
}
RULE(overflows_an_int) {
    shared = INT32_MAX;
    shared += (int)size;
}

static __attribute__((noinline)) void keep_local(void) {
    char local[8] = "";
    kept = local; /* NOLINT(clang-analyzer-core.StackAddressEscape) */
}
RULE(uses_after_return) {
    keep_local();
    shared = (unsigned char)kept[0];
}

static __attribute__((noinline)) void *recurse(void *depth) {
    volatile char frame[200] = "";
    return frame[0] ? depth : (char *)recurse(depth) + frame[1];
}
static void *add_one(void *unused) {
    shared++;
    return unused;
}
static void run_in_threads(void *(*routine)(void *), int count) {
    pthread_t threads[2];
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, routine, NULL);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}
RULE(thread_recurses) {
    run_in_threads(recurse, 1);
}
RULE(races) {
    run_in_threads(add_one, 2);
}

/* Stands for a crash that no fresh process shows: triage gives the sanitizers other options. */
RULE(needs_the_campaign) {
    const char *options = getenv("ASAN_OPTIONS");
    if (options && !strstr(options, "print_summary"))
        abort();
}

#define ROW(name)                                                                                  \
    { #name, name }
static const struct {
    const char *name;
    void (*breach)(const uint8_t *, size_t);
} rules[] = {
    ROW(crashes),
    ROW(overflows),
    ROW(leaks),
    ROW(leaks_below),
    ROW(exits),
    ROW(vanishes),
    ROW(writes),
    ROW(asks_too_much),
    ROW(grows),
    ROW(hangs),
    ROW(dooms),
    ROW(dawdles),
    ROW(flakes),
    ROW(child_overflows),
    ROW(overflows_an_int),
    ROW(uses_after_return),
    ROW(thread_recurses),
    ROW(races),
    ROW(needs_the_campaign),
};
static void (*breach)(const uint8_t *, size_t);
static bool always, rejects, fears_empty, fears_warm_up;

/* Hidden from the fuzzer. */
__attribute__((noinline, no_sanitize("coverage"))) static bool is_warm_up(const uint8_t *data) {
    return data[0] == '#' && data[1] == '#' && data[2] == 'S' && data[3] == 'I';
}

static void say_goodbye(void) {
    if (doomed)
        abort();
    if (getenv("SAYS_GOODBYE"))
        puts("goodbye");
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    const char *rule = getenv("RULE");
    rule = rule ? rule : "";
    always = getenv("ALWAYS");
    rejects = strcmp(rule, "rejects") == 0;
    fears_empty = strcmp(rule, "fears_empty") == 0;
    fears_warm_up = strcmp(rule, "fears_warm_up") == 0;
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++)
        if (strcmp(rule, rules[i].name) == 0)
            breach = rules[i].breach;
    if (strcmp(rule, "never_starts") == 0)
        hangs(NULL, 0);
    return atexit(say_goodbye);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if ((fears_empty && !size) || (fears_warm_up && size == 4 && is_warm_up(data)))
        abort();
    if (breach && (always || (size && data[0] == 'X')))
        breach(data, size);
    for (size_t i = 0; i < size && i < 4; i++)
        if (data[i] == (uint8_t) "path"[i])
            shared++;
    return rejects ? -1 : 0;
}
