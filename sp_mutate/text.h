/* text.h: ASCII names and numbers, whatever the locale. */
#ifndef SP_MUTATE_TEXT_H
#define SP_MUTATE_TEXT_H

#include "sp_mutate/bytes.h"

#define TEXT_NUMBER_LIMIT 20 /* Bytes in the longest 64-bit number. */

static inline bool text_is_digit(uint8_t byte) {
    return byte >= '0' && byte <= '9';
}

static inline bool text_is_letter(uint8_t byte) {
    return (byte | 32) >= 'a' && (byte | 32) <= 'z';
}

/* Digits, letters and '_', one bit for each byte. Text is scanned with this, and branches on its
 * bytes would often be guessed wrong. */
static inline bool text_is_name(uint8_t byte) {
    static const uint64_t names[4] = {0x03ff000000000000, 0x07fffffe87fffffe};
    return names[byte / 64] >> byte % 64 & 1;
}

static inline bool text_is_space(uint8_t byte) {
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

/* Whether these bytes of the text are a whole name, not a part of a longer one. */
static inline bool text_is_whole_name(struct bytes text, size_t offset, size_t size) {
    return size && text_is_name(text.data[offset]) && text_is_name(text.data[offset + size - 1]) &&
           (offset == 0 || !text_is_name(text.data[offset - 1])) &&
           (offset + size == text.size || !text_is_name(text.data[offset + size]));
}

/* The first offset from `from` on at which the name stands whole, or the size of the text. */
static inline uint32_t text_find_name(struct bytes text, size_t from, struct bytes name) {
    for (const uint8_t *found;
         from < text.size &&
         (found = memmem(text.data + from, text.size - from, name.data, name.size));
         from++) {
        from = found - text.data;
        if (text_is_whole_name(text, from, name.size))
            return (uint32_t)from;
    }
    return (uint32_t)text.size;
}

/* The value of a run of digits, modulo 2^64. */
static inline uint64_t text_decimal(struct bytes digits) {
    uint64_t value = 0;
    for (size_t i = 0; i < digits.size; i++)
        value = value * 10 + (digits.data[i] - '0');
    return value;
}

static inline uint64_t text_hex(struct bytes digits) {
    uint64_t value = 0;
    for (size_t i = 0; i < digits.size; i++)
        value = value * 16 + digits.data[i] % 16 + 9 * text_is_letter(digits.data[i]);
    return value;
}

/* At least `least` digits, up to 16. `ten` is 'a' or 'A'. Returns the size. */
static inline size_t text_put_hex(uint8_t *out, uint64_t value, size_t least, char ten) {
    size_t size = least;
    while (size < 16 && value >> 4 * size)
        size++;
    for (size_t i = size; i-- > 0; value >>= 4)
        out[i] = (uint8_t)(value % 16 < 10 ? '0' + value % 16 : ten + value % 16 - 10);
    return size;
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
