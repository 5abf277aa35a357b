/* word.h: integers of 1 to 8 bytes, in either byte order, at any address. */
#ifndef SP_MUTATE_WORD_H
#define SP_MUTATE_WORD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline uint64_t word_mask(size_t width) {
    return UINT64_MAX >> (64 - 8 * width);
}

static inline int64_t word_signed(uint64_t value, size_t width) {
    uint64_t sign = UINT64_C(1) << (8 * width - 1);
    return (int64_t)(((value & word_mask(width)) ^ sign) - sign);
}

static inline uint64_t word_load(const uint8_t *at, size_t width, bool big_endian) {
    uint64_t value = 0;
    for (size_t i = 0; i < width; i++)
        value = value << 8 | at[big_endian ? i : width - 1 - i];
    return value;
}

static inline void word_store(uint8_t *at, size_t width, bool big_endian, uint64_t value) {
    for (size_t i = 0; i < width; i++, value >>= 8)
        at[big_endian ? width - 1 - i : i] = (uint8_t)value;
}

#endif
