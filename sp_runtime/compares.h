/* compares.h: the log of a run's comparisons. Each place keeps the first distinct
 * operands that it met, and the last: inputs mostly grow at the tail. This is also where
 * a wrong checksum is forgiven. */
#ifndef SP_RUNTIME_COMPARES_H
#define SP_RUNTIME_COMPARES_H

#include "sp_runtime/runtime.h"

/* See struct sp_hooks. */
void sp_compare_integers(uint32_t place, uint32_t shape, uint64_t left, uint64_t right);
void sp_compare_cases(uint32_t place, uint64_t value, const uint64_t *cases);
void sp_compare_bytes(uint32_t place, uint32_t kind, const void *left, const void *right,
                      size_t limit);
void sp_compare_wide(uint32_t place, uint32_t shape, uint64_t left_low, uint64_t left_high,
                     uint64_t right_low, uint64_t right_high);
void sp_compare_through(uint32_t place, const void *callee, const void *left, const void *right,
                        size_t limit);
bool sp_check_integers(uint32_t place, uint32_t shape, uint64_t left, uint64_t right);
bool sp_check_bytes(uint32_t place, uint32_t kind, const void *left, const void *right,
                    size_t limit);

/* The same as sp_compare_cases(), for values of `width` bytes that are listed elsewhere. */
void sp_compare_switch(uint32_t place, uint64_t value, uint32_t width, const uint64_t *cases,
                       uint64_t case_count);

/* Writes the early compares in order, then each busy place's late ones. Returns
 * their number, at most SP_COMPARE_LIMIT. */
uint32_t sp_compares_collect(struct sp_compare *out);

#endif
