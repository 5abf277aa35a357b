#include "sp_runtime/greeting.h"

#include "sp_abi/signatures.h"
#include "sp_runtime/harness.h"
#include "sp_runtime/scratch.h"
#include "sp_runtime/units.h"

SP_OPTIONAL const char *__asan_default_options(void), *__lsan_default_options(void),
    *__msan_default_options(void), *__tsan_default_options(void), *__ubsan_default_options(void),
    *__lsan_default_suppressions(void);

/* The descriptor may have been closed, or used for something else, before an exec. */
static struct sp_shared *map_and_close(long fd) {
    struct stat file = {0};
    uint64_t magic = 0;
    if (SP_RAW(fstat, fd, &file) != 0 || file.st_size < (off_t)sizeof(struct sp_shared))
        return NULL;
    SP_RAW(pread64, fd, &magic, sizeof magic, offsetof(struct sp_shared, work.progress.magic));
    if (magic != SP_WORK_MAGIC)
        return NULL;
    long address = SP_RAW(mmap, 0, file.st_size, PROT_READ, MAP_SHARED, fd);
    SP_RAW(close, fd);
    return sp_raw_address(address);
}

bool sp_greeting_attach(void) {
    static const char signature[] = SP_NATIVE_SIGNATURE;
    SP_KEEP(signature);
    const char *text = sp_variable(SP_NATIVE_VARIABLE);
    if (!text)
        return false;
    struct sp_shared *shared = map_and_close((long)sp_read_number(&text));
    if (!shared && *text == ':')
        shared = map_and_close(SP_RAW(openat, AT_FDCWD, text + 1, O_RDWR | O_CLOEXEC));
    if (!shared || !sp_set_writable(&shared->work, sizeof shared->work, true))
        return false;
    sp_rt.shared = shared;
    sp_rt.modules = &shared->registry.modules;
    sp_rt.scan = &sp_scratch()->scan;
    sp_rt.edges = shared->work.counters;
    sp_rt.edge_room = SP_STATE_BASE;
    sp_rt.stash = sp_scratch()->stash;
    sp_rt.maxima = shared->work.maxima;
    return true;
}

static const char *answer_of(const char *(*hook)(void)) {
    const char *text = hook ? hook() : NULL;
    return text ? text : "";
}

/* The environment overrules these hooks, so the fuzzer must know what to leave out of it. */
static void write_own_options(char *out) {
    const char *parts[] = {
        *answer_of(__lsan_default_suppressions) ? "suppressions=" : "",
        answer_of(__asan_default_options),
        answer_of(__msan_default_options),
        answer_of(__tsan_default_options),
        answer_of(__lsan_default_options),
        answer_of(__ubsan_default_options),
    };
    size_t size = 0;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        for (const char *at = parts[i]; *at && size + 2 < SP_OWN_OPTIONS_SIZE; at++) {
            out[size++] = *at;
            if (!at[1])
                out[size++] = ':';
        }
    out[size] = 0;
}

void sp_greeting_write(void) {
    struct sp_work *work = &sp_rt.shared->work;
    write_own_options(work->own_options);
    work->progress.abilities = sp_rt.abilities |
                               (__sanitizer_get_allocated_size ? SP_HAS_SANITIZER : 0) |
                               (sp_has_other_threads() ? SP_HAS_THREADS : 0);
}
