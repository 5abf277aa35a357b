/* The runtime's way in: its constructors, __AFL_INIT() and __AFL_LOOP(). */
#include "sp_abi/signatures.h"
#include "sp_runtime/classic.h"
#include "sp_runtime/death.h"
#include "sp_runtime/greeting.h"
#include "sp_runtime/native.h"
#include "sp_runtime/net/net.h"
#include "sp_runtime/sancov.h"

#include <pthread.h>

#pragma weak __sp_harness_mutator

struct sp_runtime sp_rt;

/* Targets that write to AFL's map themselves must find one outside a fuzzer too. */
static uint8_t idle_map[1 << 16];
static uint32_t idle_length;
uint8_t *__afl_area_ptr = idle_map, *__afl_fuzz_ptr;
uint32_t *__afl_fuzz_len = &idle_length;

static bool is_harness(void) {
    return __sp_harness_mutator != NULL;
}

const char *sp_variable(const char *name) {
    for (char **setting = environ; setting && *setting; setting++) {
        size_t same = 0;
        while (name[same] && name[same] == (*setting)[same])
            same++;
        if (!name[same] && (*setting)[same] == '=')
            return *setting + same + 1;
    }
    return NULL;
}

void sp_attach(void) {
    if (sp_rt.host != SP_HOST_UNKNOWN)
        return;
    sp_rt.host = sp_greeting_attach()  ? SP_HOST_NATIVE
                 : sp_classic_attach() ? SP_HOST_CLASSIC
                                       : SP_HOST_NONE;
    if (sp_rt.edges)
        __afl_area_ptr = sp_rt.edges;
}

void __afl_manual_init(void) {
    static bool started;
    if (started)
        return;
    started = true;
    sp_attach();
    if (sp_takes_sessions()) {
        sp_net_start();
        return;
    }
    if (&__afl_sharedmem_fuzzing && __afl_sharedmem_fuzzing)
        sp_rt.abilities |= SP_HAS_SHARED_INPUT;
    if (is_harness())
        sp_rt.abilities |= SP_HAS_DRIVER | SP_HAS_SHARED_INPUT | SP_HAS_LOOP |
                           (__sp_harness_mutator() ? SP_HAS_MUTATOR : 0);
    if (sp_rt.host == SP_HOST_NATIVE)
        sp_native_serve();
    else if (sp_rt.host == SP_HOST_CLASSIC)
        sp_classic_serve();
}

/* After the units have registered, and before the program's own constructors. As in AFL++, a
 * program that calls __AFL_INIT() keeps the place that it chose. */
static __attribute__((constructor(101))) void start_if_early(void) {
    sp_attach();
    sp_sancov_start();
    if (sp_rt.host == SP_HOST_NATIVE)
        sp_death_watch();
    if (sp_rt.host == SP_HOST_CLASSIC)
        sp_classic_dump_size();
    bool early =
        sp_variable("AFL_EARLY_FORKSERVER") || (sp_rt.shared && sp_rt.shared->control.fork_early);
    if (sp_takes_sessions() || (early && (is_harness() || !sp_variable(SP_DEFERRED_VARIABLE))))
        __afl_manual_init();
}

/* The runtime is linked last, so children need not repeat other constructors. */
static __attribute__((constructor)) void start_unless_deferred(void) {
    if (!is_harness() && !sp_variable(SP_DEFERRED_VARIABLE))
        __afl_manual_init();
}

static void mark_stray(void) {
    sp_rt.stray = true;
}

static bool takes_batches(void) {
    return sp_rt.host == SP_HOST_NATIVE && sp_rt.served && !sp_takes_sessions();
}

/* Returns the number of runs that this process may make. */
static unsigned enter_loop(unsigned limit) {
    __afl_manual_init();
    sp_rt.looping = true;
    if (sp_rt.served)
        pthread_atfork(NULL, NULL, mark_stray);
    if (takes_batches())
        sp_native_enter_loop(is_harness() ? __sp_harness_mutator() : NULL);
    else if (sp_rt.host == SP_HOST_CLASSIC)
        sp_classic_enter_loop();
    return limit && (takes_batches() || sp_classic_is_persistent()) ? limit : 1;
}

int __afl_persistent_loop(unsigned limit) {
    static unsigned runs_left;
    if (!sp_rt.looping) {
        runs_left = enter_loop(limit);
        return true;
    }
    /* Two processes must not take inputs from one batch. */
    if (sp_rt.stray)
        sp_raw_exit(0);
    if (!runs_left)
        return false;
    if (sp_rt.has_own_counters)
        sp_sancov_collect();
    bool more = --runs_left > 0;
    if (takes_batches() && !sp_native_next(more))
        runs_left = 0;
    else if (sp_rt.host == SP_HOST_CLASSIC)
        sp_classic_next(more);
    return runs_left > 0;
}

bool __sp_harness_start(void) {
    __afl_manual_init();
    return sp_rt.host != SP_HOST_NONE;
}

bool __sp_harness_warm_up(void) {
    return takes_batches() ? sp_native_warm_up() : sp_classic_is_persistent();
}
