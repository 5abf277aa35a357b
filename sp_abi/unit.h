/* unit.h: what the compiler leaves in each translation unit, and how the
 * runtime takes it over. Included from C and from C++.
 *
 * Instrumented code imports one symbol, weakly, so a shared library links with
 * -z defs and runs in a host that has no runtime. All else is reached through
 * pointers that the runtime fills in. */
#ifndef SP_ABI_UNIT_H
#define SP_ABI_UNIT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Version 1 knows only the first five hooks, gives variables 31 gates, and has no source map: its
 * record ends before `source`. */
#define SP_UNIT_VERSION 2

/* One per instrumented function, in the function's comdat, so that copies the
 * linker drops take no room in the map. `counters` starts out pointing at
 * scratch memory of the unit; the runtime points it into the edge map. */
#define SP_EDGE_SECTION "sp_edges"
struct sp_edge_block {
    uint8_t *counters;
    uint32_t count;
    uint16_t condition_count;
    uint16_t has_key; /* After the conditions come 8 bytes: its key in the source map. */
    const struct sp_condition *conditions; /* See condition.h. The runtime only passes them on. */
};

/* Dormant code tests the unit's gate word against a constant, once for any
 * number of probes. Variables share the low bits. Behind an open gate a
 * probe still checks its own site word. */
#define SP_VARIABLE_GATES 29
#define SP_GATE_HAZARDS 0x20000000U
#define SP_GATE_CHECKS 0x40000000U
#define SP_GATE_COMPARES 0x80000000U

enum sp_bytes_kind {
    SP_BYTES_MEMORY, /* Exactly `limit` bytes of each side are readable. */
    SP_BYTES_STRING, /* Each side ends at a NUL or after `limit` bytes. */
    SP_BYTES_SEARCH, /* A string is sought in the first `limit` bytes of another. */
    SP_BYTES_ANY,    /* Likewise, any one byte of the second. */
    SP_BYTES_GUESS,  /* Probably two strings, but they may point at anything. */
};

/* A value that does harm if it is extreme. */
enum sp_hazard {
    SP_HAZARD_EXTENT, /* A size, or an index into an object of unknown size. */
    SP_HAZARD_INDEX,  /* Into an array of `limit` elements. */
    SP_HAZARD_DIVISOR,
};

/* Plain C functions. `word` is the site's word, never 0. `place` is a hash that
 * tells one compare from another. */
struct sp_hooks {
    /* `value` is extended by the variable's signedness. `object` is the struct that directly
     * holds a field, or the element of an array at a computed index. Otherwise it is NULL. */
    void (*store)(uint32_t word, int64_t value, const void *object);
    /* Stands for `count` stores of first, first + step, and so on. */
    void (*store_run)(uint32_t word, int64_t first, int64_t step, uint64_t count);
    /* Operands are zero-extended. `shape` is their width in bytes, plus
     * the flags below. */
    void (*compare)(uint32_t place, uint32_t shape, uint64_t left, uint64_t right);
    /* cases[0] is their number, cases[1] the width in bytes; values follow. */
    void (*compare_cases)(uint32_t place, uint64_t value, const uint64_t *cases);
    void (*compare_bytes)(uint32_t place, uint32_t kind, const void *left, const void *right,
                          size_t limit);

    /* Operands of 9 to 16 bytes, in halves. The width in `shape` is that of the high half. */
    void (*compare_wide)(uint32_t place, uint32_t shape, uint64_t left_low, uint64_t left_high,
                         uint64_t right_low, uint64_t right_high);
    /* A call through a pointer, which may lead to memcmp() or its like. */
    void (*compare_through)(uint32_t place, const void *callee, const void *left, const void *right,
                            size_t limit);
    /* Tests of two variable operands for equality. If these return true, the test must pass. */
    bool (*check)(uint32_t place, uint32_t shape, uint64_t left, uint64_t right);
    bool (*check_bytes)(uint32_t place, uint32_t kind, const void *left, const void *right,
                        size_t limit);
    void (*hazard)(uint32_t place, uint32_t kind, int64_t value, uint64_t limit);
    /* `from` is NULL if memory is only filled. */
    void (*copy)(uint32_t place, const void *to, const void *from, uint64_t size);
};
#define SP_COMPARE_CONSTANT 0x10U /* In a `shape` or a `kind`: `right` is a constant. */
#define SP_COMPARE_REAL 0x20U

struct sp_unit {
    /* Set by the compiler. */
    uint32_t version;
    uint32_t site_count;
    uint64_t id; /* Hash of the unit's name and table. */
    /* The blocks of the whole executable or library that holds the unit. */
    struct sp_edge_block *edges_begin, *edges_end;
    uint32_t *site_words;      /* One per site; 0 while it is dormant. */
    const uint8_t *site_gates; /* One per site: the number of its gate bit. */
    const uint8_t *table;      /* See table.h. The runtime only passes it on. */
    uint32_t table_size;

    /* Set by the runtime; zero until then. */
    uint32_t gates;
    const struct sp_hooks *hooks;
    uint64_t runtime_private[3];

    /* Set by the compiler. */
    uint64_t annotation_count; /* Calls of IJON's functions. */
    const uint8_t *source;     /* See source.h. The runtime only passes it on. */
    uint64_t source_size;
};

#ifdef __cplusplus
extern "C" {
#endif

/* Called by each unit's constructor (priority 2) and destructor. */
void __sp_register_unit(struct sp_unit *unit);
void __sp_unregister_unit(struct sp_unit *unit);

#ifdef __cplusplus
}
#endif

#endif
