/* ijon.c: the functions of "IJON: Exploring Deep State Spaces via Fuzzing", and
 * those behind the macros of afl-sp.h, which declares them all. */
#include "sp_abi/cells.h"
#include "sp_runtime/ijon_hints.h"

#include <execinfo.h>
#include <stdarg.h>

#pragma weak __sp_ijon_hints
#define HINT(member, ...) (&__sp_ijon_hints ? __sp_ijon_hints.member(__VA_ARGS__) : (void)0)

/* A program that brings its own version of a function keeps it. */
#define PUBLIC __attribute__((weak))

enum { STACK_DEPTH = 16 };

static uint64_t chain(uint64_t old, uint64_t value) {
    return sp_mix(sp_mix(old + 0x9e3779b97f4a7c15U) + value);
}

/* The part of a code address that is the same wherever its file is loaded. */
static uint64_t page_offset(const void *address) {
    return (uintptr_t)address & 0xfff;
}

PUBLIC uint64_t ijon_simple_hash(uint64_t value) {
    return chain(0, value);
}

PUBLIC uint32_t ijon_hashint(uint32_t old, uint32_t value) {
    return (uint32_t)chain(old, value);
}

PUBLIC uint32_t ijon_hashmem(uint32_t old, const char *data, size_t size) {
    uint64_t hash = chain(old, size);
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ (uint8_t)data[i]) * 0x100000001b3U;
    return (uint32_t)sp_mix(hash);
}

PUBLIC uint32_t ijon_hashstr(uint32_t old, const char *text) {
    return ijon_hashmem(old, text, __builtin_strlen(text));
}

PUBLIC uint32_t ijon_hashstack(void) {
    void *frames[STACK_DEPTH];
    uint64_t hash = 0;
    for (int i = backtrace(frames, STACK_DEPTH); i-- > 0;)
        hash = chain(hash, page_offset(frames[i]));
    return (uint32_t)hash;
}

PUBLIC uint32_t ijon_strdist(const char *a, const char *b) {
    uint32_t same = 0;
    while (a[same] && a[same] == b[same])
        same++;
    return same;
}

PUBLIC uint32_t ijon_memdist(const char *a, const char *b, size_t size) {
    size_t same = 0;
    while (same < size && a[same] == b[same])
        same++;
    return (uint32_t)same;
}

void __sp_ijon_mark(uint32_t site, uint64_t value, int counted) {
    HINT(mark, chain(site, value), counted);
}

/* Two return addresses tell the callers of a comparing function apart, whether
 * or not it was inlined, for a hundredth of the cost of unwinding the stack. */
void __sp_ijon_mark_call(uint32_t site, const void *caller, uint64_t value, int counted) {
    uint64_t calls = page_offset(caller) << 12 | page_offset(__builtin_return_address(0));
    HINT(mark, chain(calls << 32 | site, value), counted);
}

PUBLIC void ijon_set(uint32_t site, uint32_t value) {
    __sp_ijon_mark(site, value, false);
}

PUBLIC void ijon_inc(uint32_t site, uint32_t value) {
    __sp_ijon_mark(site, value, true);
}

PUBLIC void ijon_map_set(uint32_t value) {
    __sp_ijon_mark(0, value, false);
}

PUBLIC void ijon_map_inc(uint32_t value) {
    __sp_ijon_mark(0, value, true);
}

PUBLIC void ijon_max(uint32_t slot, uint64_t value) {
    HINT(max, slot, value);
}

PUBLIC void ijon_min(uint32_t slot, uint64_t value) {
    HINT(max, slot, UINT64_MAX - value);
}

PUBLIC void ijon_max_until(uint32_t slot, uint64_t value, uint64_t limit) {
    ijon_min(slot, value < limit ? limit - value : 0);
}

static uint64_t fold_in(uint64_t folded, uint64_t value) {
    return folded * 31 + value;
}

uint64_t __sp_ijon_fold(const uint64_t *values, size_t count) {
    uint64_t folded = 1;
    for (size_t i = 0; i < count && values[i]; i++)
        folded = fold_in(folded, values[i]);
    return folded;
}

static uint64_t fold_arguments(va_list values) {
    uint64_t folded = 1;
    for (uint64_t value; (value = va_arg(values, uint64_t));)
        folded = fold_in(folded, value);
    return folded;
}

PUBLIC void ijon_max_variadic(uint32_t slot, ...) {
    va_list values;
    va_start(values, slot);
    ijon_max(slot, fold_arguments(values));
    va_end(values);
}

PUBLIC void ijon_min_variadic(uint32_t slot, ...) {
    va_list values;
    va_start(values, slot);
    ijon_min(slot, fold_arguments(values));
    va_end(values);
}

uint64_t __sp_ijon_distance(int64_t x, int64_t y) {
    return x > y ? (uint64_t)x - (uint64_t)y : (uint64_t)y - (uint64_t)x;
}

uint32_t __sp_ijon_leading_zeros(uint32_t value) {
    return value ? (uint32_t)__builtin_clz(value) : 32;
}

PUBLIC void ijon_xor_state(uint32_t bits) {
    HINT(xor_state, (uint16_t)bits);
}

PUBLIC void ijon_push_state(uint32_t step) {
    HINT(push_state, (uint8_t)step);
}

PUBLIC void ijon_reset_state(void) {
    HINT(set_state, 0);
}

uint32_t __sp_ijon_enter(uint32_t site) {
    uint32_t bits = 1 + (uint32_t)(sp_mix(site) % UINT16_MAX);
    ijon_xor_state(bits);
    return bits;
}

void __sp_ijon_leave(const uint32_t *bits) {
    ijon_xor_state(*bits);
}

PUBLIC void ijon_enable_feedback(void) {
    HINT(record_edges, true);
}

PUBLIC void ijon_disable_feedback(void) {
    HINT(record_edges, false);
}
