#include "sp_engine/exec/sanitizers.h"

#include "sp_base/alloc.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

/* Reports are of no use while fuzzing, so they are made as cheap as can be.
 * Left to itself a sanitizer would also undo our limit on core dumps. */
#define QUICK_DEATH                                                                                \
    "disable_coredump=0:handle_segv=0:handle_sigbus=0:handle_abort=0:"                             \
    "handle_sigfpe=0:handle_sigill=0"

/* ASan's own 256 MB would keep a process that runs many inputs faulting in fresh pages for a third
 * of its time. This is still far more than one input frees. */
#define SHORT_QUARANTINE "quarantine_size_mb=32"

const char *const sanitizer_variables[SANITIZERS] = {"ASAN_OPTIONS", "MSAN_OPTIONS", "TSAN_OPTIONS",
                                                     "LSAN_OPTIONS", "UBSAN_OPTIONS"};

static const struct {
    const char *defaults, *needed;
    bool rides_along; /* The others read this variable too, after their own. */
} sanitizers[SANITIZERS] = {
    [ASAN] = {"detect_odr_violation=0", "halt_on_error=1:abort_on_error=1", false},
    [MSAN] = {"exit_code=86", "halt_on_error=1:abort_on_error=1", false},
    [TSAN] = {"die_after_fork=0:atexit_sleep_ms=0", "halt_on_error=1:abort_on_error=1", false},
    [LSAN] = {"print_suppressions=0", "exitcode=23", true},
    [UBSAN] = {"", "halt_on_error=1:abort_on_error=1", true},
};

/* Returns the last value that `options` gives to the first `length` bytes of `name`, or NULL. */
static const char *value_in(const char *options, const char *name, size_t length) {
    const char *value = NULL;
    for (const char *at = options; *at; at++)
        if ((at == options || strchr(":, \t\r\n", at[-1])) && strncmp(at, name, length) == 0 &&
            at[length] == '=')
            value = at + length + 1;
    return value;
}

#define VALUE_IN(options, name) value_in(options, name, strlen(name))

static void put_unless_chosen(FILE *out, const char *defaults, const char *chosen) {
    for (size_t length; (length = strcspn(defaults += *defaults == ':', ":")); defaults += length)
        if (!value_in(chosen, defaults, strcspn(defaults, "=")))
            fprintf(out, "%.*s:", (int)length, defaults);
}

/* LeakSanitizer stops the program's threads by tracing them. Some sandboxes forbid that, and so
 * does a debugger that follows children; every exit would then fail. */
static bool may_trace(void) {
    pid_t child = fork();
    if (child == 0)
        _exit(ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0);
    int status = 0;
    return child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) != child || status == 0;
}

static enum leak_checks choose_leak_checks(const char *chosen, const struct exec_config *config,
                                           const struct program *program) {
    const char *value = VALUE_IN(chosen, "detect_leaks");
    if (!program->leak_checker)
        return LEAK_CHECKS_OFF;
    if (value)
        return *value && strchr("1ty", *value) ? LEAK_CHECKS_ON : LEAK_CHECKS_OFF;
    if (!program->shadow_memory) /* LeakSanitizer alone. */
        return LEAK_CHECKS_ON;
    if (!config->checks || !program->harness || !program->native)
        return LEAK_CHECKS_OFF;
    return may_trace() ? LEAK_CHECKS_ON : LEAK_CHECKS_IMPOSSIBLE;
}

/* By libFuzzer's flag. And LeakSanitizer cannot find the threads of a server under --net. */
static bool declines_leak_checks(const struct exec_config *config, const struct program *program) {
    if (config->net.transport)
        return true;
    for (char *const *argument = config->argv; *argument && program->harness; argument++)
        if (strcmp(*argument, "-detect_leaks=0") == 0)
            return true;
    return false;
}

/* Recording stacks is most of what malloc() costs. LeakSanitizer passes over a block unless it
 * knows the caller of malloc(), which takes two frames; a suppression may name any frame. */
static char *heap_defaults(const char *chosen, bool leaks, bool strict) {
    int frames = !leaks ? 0 : VALUE_IN(chosen, "suppressions") ? 30 : 2;
    return xformat("malloc_context_size=%d%s", frames,
                   strict ? "" : ":allocator_may_return_null=1");
}

struct sanitizer_options sanitizers_configure(const char *const *users,
                                              const struct exec_config *config,
                                              const struct program *program) {
    const char *declined = declines_leak_checks(config, program) ? "detect_leaks=0" : "";
    /* In the order in which they are read. */
    char *of_leaks =
        xformat("%s:%s:%s:%s", program->own_options, users[ASAN], users[LSAN], declined);
    char *of_all = xformat("%s:%s:%s", of_leaks, users[MSAN], users[TSAN]);
    struct sanitizer_options options = {.leak_checks =
                                            choose_leak_checks(of_leaks, config, program)};
    bool leaks = options.leak_checks == LEAK_CHECKS_ON;
    char *heap = heap_defaults(of_leaks, leaks, config->checks && program->harness);
    /* A suppression names functions, which only a symboliser can find. */
    bool symbolises = VALUE_IN(of_all, "suppressions") || VALUE_IN(users[UBSAN], "suppressions");
    for (int i = 0; i < SANITIZERS; i++) {
        const char *chosen = sanitizers[i].rides_along ? of_all : program->own_options;
        size_t size;
        FILE *out = must(open_memstream(&options.values[i], &size));
        put_unless_chosen(out, sanitizers[i].defaults, chosen);
        put_unless_chosen(out, QUICK_DEATH, chosen);
        put_unless_chosen(out, symbolises ? "" : "symbolize=0", chosen);
        put_unless_chosen(out, i == UBSAN ? "" : heap, chosen);
        put_unless_chosen(out, i == ASAN && program->persistent ? SHORT_QUARANTINE : "", chosen);
        put_unless_chosen(out, i == ASAN && !leaks ? "detect_leaks=0" : "", chosen);
        fprintf(out, "%s:%s:%s:%s", users[i], i == LSAN ? declined : "", sanitizers[i].needed,
                config->sanitizer_options ? config->sanitizer_options : "");
        fputs(config->sanitizer_options && symbolises ? ":symbolize=1" : "", out);
        fclose(out);
    }
    free(heap);
    free(of_all);
    free(of_leaks);
    return options;
}
