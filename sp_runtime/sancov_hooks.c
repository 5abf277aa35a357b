/* The callbacks by which SanitizerCoverage and the sanitizers' interceptors tell of compares. Some
 * harnesses call them by hand, as hints. They feed the same log as our plugin's hooks. */
#include "sp_runtime/compares.h"
#include "sp_runtime/sancov.h"

#define HERE sp_mix(sp_sancov_place(__builtin_return_address(0)))

/* Where one operand is a constant, it comes first. */
#define INTEGER_HOOKS(bytes, type)                                                                 \
    SP_EXPORT void __sanitizer_cov_trace_cmp##bytes(type left, type right) {                       \
        if (sp_rt.logs_compares)                                                                   \
            sp_compare_integers(HERE, bytes, left, right);                                         \
    }                                                                                              \
    SP_EXPORT void __sanitizer_cov_trace_const_cmp##bytes(type constant, type value) {             \
        if (sp_rt.logs_compares)                                                                   \
            sp_compare_integers(HERE, (bytes) | SP_COMPARE_CONSTANT, value, constant);             \
    }

INTEGER_HOOKS(1, uint8_t)
INTEGER_HOOKS(2, uint16_t)
INTEGER_HOOKS(4, uint32_t)
INTEGER_HOOKS(8, uint64_t)

/* The table holds the number of cases, their width in bits, and their values. */
SP_EXPORT void __sanitizer_cov_trace_switch(uint64_t value, const uint64_t *table) {
    if (sp_rt.logs_compares)
        sp_compare_switch(HERE, value,
                          table[1] > 32   ? 8
                          : table[1] > 16 ? 4
                          : table[1] > 8  ? 2
                                          : 1,
                          table + 2, table[0]);
}

static void log_bytes(const void *caller, enum sp_bytes_kind kind, const void *left,
                      const void *right, size_t limit, bool differ) {
    if (sp_rt.logs_compares && differ)
        sp_compare_bytes(sp_mix(sp_sancov_place(caller)), kind, left, right, limit);
}

#define COUNTED_HOOK(name, kind)                                                                   \
    SP_EXPORT void __sanitizer_weak_hook_##name(void *caller, const void *left, const void *right, \
                                                size_t limit, int order) {                         \
        log_bytes(caller, kind, left, right, limit, order != 0);                                   \
    }
#define STRING_HOOK(name)                                                                          \
    SP_EXPORT void __sanitizer_weak_hook_##name(void *caller, const char *left, const char *right, \
                                                int order) {                                       \
        log_bytes(caller, SP_BYTES_STRING, left, right, SIZE_MAX, order != 0);                     \
    }
#define SEARCH_HOOK(name)                                                                          \
    SP_EXPORT void __sanitizer_weak_hook_##name(void *caller, const char *text,                    \
                                                const char *sought, const char *found) {           \
        log_bytes(caller, SP_BYTES_SEARCH, text, sought, SIZE_MAX, !found);                        \
    }

COUNTED_HOOK(memcmp, SP_BYTES_MEMORY)
COUNTED_HOOK(strncmp, SP_BYTES_STRING)
COUNTED_HOOK(strncasecmp, SP_BYTES_STRING)
STRING_HOOK(strcmp)
STRING_HOOK(strcasecmp)
SEARCH_HOOK(strstr)
SEARCH_HOOK(strcasestr)

SP_EXPORT void __sanitizer_weak_hook_memmem(void *caller, const void *text, size_t size,
                                            const void *sought, size_t sought_size,
                                            const void *found) {
    log_bytes(caller, SP_BYTES_MEMORY, text, sought, size < sought_size ? size : sought_size,
              !found);
}

/* We have no use for these, but code that calls them must link. */
static void ignore(void) {}

#define IGNORED(name)                                                                              \
    SP_OPTIONAL void __sanitizer_cov_##name(void) __attribute__((alias("ignore")));
#define IGNORED_FOR_EACH_SIZE(name)                                                                \
    IGNORED(name##1) IGNORED(name##2) IGNORED(name##4) IGNORED(name##8) IGNORED(name##16)

IGNORED(pcs_init)
IGNORED(cfs_init)
IGNORED(trace_pc_indir)
IGNORED(trace_div4)
IGNORED(trace_div8)
IGNORED(trace_gep)
IGNORED(trace_cmpf)
IGNORED(trace_cmpd)
IGNORED_FOR_EACH_SIZE(load)
IGNORED_FOR_EACH_SIZE(store)
