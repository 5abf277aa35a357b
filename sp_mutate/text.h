/* text.h: ASCII names and decimal numbers, whatever the locale. */
#ifndef SP_MUTATE_TEXT_H
#define SP_MUTATE_TEXT_H

#include "sp_mutate/bytes.h"

#define TEXT_NUMBER_LIMIT 20 /* Bytes in the longest 64-bit number. */

static inline bool text_is_digit(uint8_t byte) {
    return byte >= '0' && byte <= '9';
}

static inline bool text_is_name(uint8_t byte) {
    return text_is_digit(byte) || byte == '_' || ((byte | 32) >= 'a' && (byte | 32) <= 'z');
}

/* The value of a run of digits, modulo 2^64. */
static inline uint64_t text_decimal(struct bytes digits) {
    uint64_t value = 0;
    for (size_t i = 0; i < digits.size; i++)
        value = value * 10 + (digits.data[i] - '0');
    return value;
}

/* Writes no terminator. Returns the size. */
static inline size_t text_put_decimal(uint8_t out[TEXT_NUMBER_LIMIT], uint64_t value,
                                      bool is_signed) {
    bool negative = is_signed && (int64_t)value < 0;
    uint8_t text[TEXT_NUMBER_LIMIT];
    size_t first = sizeof text;
    value = negative ? -value : value;
    do
        text[--first] = (uint8_t)('0' + value % 10);
    while (value /= 10);
    if (negative)
        text[--first] = '-';
    memcpy(out, text + first, sizeof text - first);
    return sizeof text - first;
}

#endif
