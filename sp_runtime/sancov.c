#include "sp_runtime/sancov.h"

#include "sp_runtime/units.h"

#include <stdlib.h>

#define TABLE_LIMIT 1024
#define HASHED_PLACES 16384

SP_OPTIONAL extern uint8_t __start___libfuzzer_extra_counters[],
    __stop___libfuzzer_extra_counters[];
extern const char __ehdr_start[] __attribute__((weak));

/* Code compares its stack pointer with this, and stores it if that is lower: never, from 0. */
SP_OPTIONAL
__attribute__((tls_model("initial-exec"))) _Thread_local uintptr_t __sancov_lowest_stack;

/* One for each executable or library, and kind of counter. */
static struct table {
    uint8_t *begin, *edges;
    size_t size; /* 0 if the code writes to the edge map itself. */
} tables[TABLE_LIMIT];
static size_t table_count;

void sp_sancov_collect(void) {
    typedef uint64_t eight __attribute__((aligned(1), may_alias));
    for (const struct table *table = tables; table < tables + table_count; table++)
        for (size_t at = 0; at < table->size; at += sizeof(eight)) {
            if (at + sizeof(eight) <= table->size && !*(const eight *)(table->begin + at))
                continue;
            for (size_t i = at; i < at + sizeof(eight) && i < table->size; i++) {
                sp_add_count(&table->edges[i], table->begin[i]);
                table->begin[i] = 0;
            }
        }
}

static void collect_and_die(int signal) {
    sp_sancov_collect();
    SP_RAW(tgkill, SP_RAW(getpid, 0), SP_RAW(gettid, 0), signal);
}

/* Crashes are told apart by their coverage, which would otherwise die with the process. */
static void collect_at_the_end(void) {
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL, SIGTRAP};
    static const struct sigaction ours = {.sa_handler = collect_and_die, .sa_flags = SA_RESETHAND};
    static struct sigaction present;
    atexit(sp_sancov_collect);
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++)
        if (sigaction(fatal[i], NULL, &present) == 0 && present.sa_handler == SIG_DFL)
            sigaction(fatal[i], &ours, NULL);
}

/* Each unit announces the table of its whole module. Returns NULL for one that is known. */
static struct table *add_table(void *begin, size_t count) {
    for (size_t i = 0; i < table_count; i++)
        if (tables[i].begin == begin)
            return NULL;
    uint8_t *edges = count && table_count < TABLE_LIMIT
                         ? sp_units_add_counters(sp_mix(table_count + 1) + count, count)
                         : NULL;
    if (!edges)
        return NULL;
    tables[table_count] = (struct table){begin, edges, 0};
    return &tables[table_count++];
}

static void add_counters(uint8_t *begin, const uint8_t *end) {
    struct table *table = add_table(begin, end - begin);
    if (!table)
        return;
    table->size = end - begin;
    if (!sp_rt.has_own_counters)
        collect_at_the_end();
    sp_rt.has_own_counters = true;
}

void sp_sancov_start(void) {
    add_counters(__start___libfuzzer_extra_counters, __stop___libfuzzer_extra_counters);
}

SP_EXPORT void __sanitizer_cov_8bit_counters_init(uint8_t *begin, uint8_t *end) {
    add_counters(begin, end);
}

SP_EXPORT void __sanitizer_cov_bool_flag_init(uint8_t *begin, uint8_t *end) {
    add_counters(begin, end);
}

SP_EXPORT void __sanitizer_cov_trace_pc_guard_init(uint32_t *begin, const uint32_t *end) {
    const struct table *table = add_table(begin, end - begin);
    for (uint32_t *guard = begin; table && guard < end; guard++)
        *guard = table->edges - sp_rt.edges + (guard - begin);
}

SP_EXPORT void __sanitizer_cov_trace_pc_guard(const uint32_t *guard) {
    sp_add_count(&__afl_area_ptr[*guard], 1);
}

/* GCC's only kind. It names no table, so places are hashed. */
SP_EXPORT void __sanitizer_cov_trace_pc(void) {
    static uint8_t *counters;
    if (counters || (sp_rt.edges && (counters = sp_units_add_counters(0, HASHED_PLACES))))
        sp_add_count(
            &counters[sp_mix(sp_sancov_place(__builtin_return_address(0))) % HASHED_PLACES], 1);
}

uint32_t sp_sancov_place(const void *code) {
    /* Only the place within a page is the same for a library in every process. */
    uintptr_t offset = (uintptr_t)code - (uintptr_t)__ehdr_start;
    return offset <= UINT32_MAX ? offset : (uintptr_t)code % 4096;
}
