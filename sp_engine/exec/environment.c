#include "sp_engine/exec/environment.h"

#include "sp_abi/signatures.h"
#include "sp_base/alloc.h"
#include "sp_base/fail.h"

#include <string.h>
#include <unistd.h>

#define BLANKS " \t\r\n"

/* Reports are of no use while fuzzing, so they are made as cheap as can be.
 * Left to itself a sanitizer would also undo our limit on core dumps. */
#define QUICK_DEATH                                                                                \
    "symbolize=0:disable_coredump=0:handle_segv=0:handle_sigbus=0:"                                \
    "handle_abort=0:handle_sigfpe=0:handle_sigill=0"

static const struct sanitizer {
    const char *variable;
    const char *defaults; /* The user's options follow these, and so win. */
    const char *needed;   /* Without these a finding would not look like a crash. */
    bool rides_along;     /* The others read this variable too, after their own. */
} sanitizers[] = {
    {"ASAN_OPTIONS", "detect_odr_violation=0", "abort_on_error=1", false},
    {"MSAN_OPTIONS", "exit_code=86", "abort_on_error=1", false},
    {"TSAN_OPTIONS", "halt_on_error=1:die_after_fork=0", "abort_on_error=1", false},
    {"UBSAN_OPTIONS", "halt_on_error=1", "abort_on_error=1", true},
    {"LSAN_OPTIONS", "print_suppressions=0", "exitcode=23", true},
};

static char **find(const struct names *variables, const char *name, size_t length) {
    for (size_t i = 0; i < variables->count; i++)
        if (strncmp(variables->items[i], name, length) == 0 && variables->items[i][length] == '=')
            return &variables->items[i];
    return NULL;
}

static const char *value_of(const struct names *variables, const char *name) {
    char **setting = find(variables, name, strlen(name));
    return setting ? *setting + strlen(name) + 1 : NULL;
}

/* Takes over `setting`. */
static void put(struct names *variables, char *setting) {
    char **place = find(variables, setting, strcspn(setting, "="));
    if (place) {
        free(*place);
    } else {
        variables->items = xrealloc(variables->items, variables->count + 1, sizeof(char *));
        place = &variables->items[variables->count++];
    }
    *place = setting;
}

const char *environment_parse(const char *text, struct names *variables) {
    if (strlen(text) > TARGET_ENV_LIMIT)
        return "it is longer than 64 KiB";
    while (*(text += strspn(text, BLANKS))) {
        int name_size = (int)strcspn(text, "='\"" BLANKS);
        if (!name_size || text[name_size] != '=')
            return "a setting does not begin with NAME=";
        const char *value = text + name_size + 1;
        bool quoted = *value == '\'' || *value == '"';
        const char *end = quoted ? strchr(value + 1, *value) : value + strcspn(value, BLANKS);
        if (!end)
            return "a quote is not closed";
        value += quoted;
        put(variables, xformat("%.*s=%.*s", name_size, text, (int)(end - value), value));
        text = end + quoted;
    }
    return NULL;
}

bool environment_detects_leaks(const struct names *variables) {
    static const char *const read_in_order[] = {"ASAN_OPTIONS", "LSAN_OPTIONS"};
    static const char option[] = "detect_leaks=";
    bool detects = true;
    for (size_t i = 0; i < ARRAY_LEN(read_in_order); i++)
        for (const char *at = value_of(variables, read_in_order[i]);
             at && (at = strstr(at, option));) {
            at += strlen(option);
            detects = *at == '1' || *at == 't' || *at == 'y';
        }
    return detects;
}

static bool has_argument(const struct exec_config *config, const char *word) {
    for (char *const *argument = config->argv; *argument; argument++)
        if (strcmp(*argument, word) == 0)
            return true;
    return false;
}

/* LeakSanitizer passes over a block unless it knows the caller of malloc(), which takes two
 * frames. */
static void put_heap_options(struct names *variables, const struct program *program, bool strict,
                             bool leaks) {
    const char *users = value_of(variables, "ASAN_OPTIONS");
    if (program->shadow_memory)
        put(variables,
            xformat("ASAN_OPTIONS=%s:%s", leaks ? "" : "detect_leaks=0", users ? users : ""));
    put(variables, xformat("ASAN_OPTIONS=malloc_context_size=%d:%s:%s",
                           environment_detects_leaks(variables) ? 2 : 0,
                           strict ? "" : "allocator_may_return_null=1",
                           program->shadow_memory ? value_of(variables, "ASAN_OPTIONS") : ""));
}

static void put_sanitizer_options(struct names *variables, const struct program *program,
                                  const char *last) {
    for (size_t i = 0; i < ARRAY_LEN(sanitizers); i++) {
        const struct sanitizer *sanitizer = &sanitizers[i];
        const char *users = value_of(variables, sanitizer->variable);
        const char *common = sanitizer->rides_along && program->shadow_memory ? "" : QUICK_DEATH;
        put(variables, xformat("%s=%s:%s:%s:%s:%s", sanitizer->variable, sanitizer->defaults,
                               common, users ? users : "", sanitizer->needed, last ? last : ""));
    }
}

struct names environment_build(const struct exec_config *config, const struct program *program) {
    struct names variables = {0};
    for (char **setting = environ; *setting; setting++)
        if (strncmp(*setting, "__AFL_", strlen("__AFL_")) != 0)
            put(&variables, xstrdup(*setting));
    if (config->preload)
        put(&variables, xformat("LD_PRELOAD=%s", config->preload));
    const char *fault =
        config->target_env ? environment_parse(config->target_env, &variables) : NULL;
    if (fault)
        die("AFL_TARGET_ENV cannot be read: %s.\n  Write it like this: A=1 B='x y'", fault);
    /* Symbols that are bound before the fork need not be bound in every child. */
    if (!value_of(&variables, "LD_BIND_LAZY"))
        put(&variables, xstrdup("LD_BIND_NOW=1"));
    /* The kernel's writes to a restartable-sequence area cost two page faults at each fork. */
    if (!program->persistent && !value_of(&variables, "GLIBC_TUNABLES"))
        put(&variables, xstrdup("GLIBC_TUNABLES=glibc.pthread.rseq=0"));
    bool strict = config->checks && program->harness;
    if (strict)
        put(&variables, xstrdup(SP_CHECKS_VARIABLE "=1"));
    put_heap_options(&variables, program, strict,
                     strict && !has_argument(config, "-detect_leaks=0"));
    put_sanitizer_options(&variables, program, config->sanitizer_options);
    bool has_server = !config->no_fork_server && !config->uninstrumented;
    if (has_server && program->persistent)
        put(&variables, xstrdup(SP_PERSISTENT_VARIABLE "=1"));
    if (has_server && program->deferred)
        put(&variables, xstrdup(SP_DEFERRED_VARIABLE "=1"));
    return variables;
}
