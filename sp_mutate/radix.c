#include "sp_mutate/radix.h"

static const char *const alphabets[RADIX_COUNT] = {
    "", "0123456789abcdef", "0123456789ABCDEF",
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"};

/* Negative if it is no digit. */
static int digit_value(enum radix radix, uint8_t digit) {
    const char *found = digit ? strchr(alphabets[radix], digit) : NULL;
    return found ? (int)(found - alphabets[radix]) : -1;
}

size_t radix_put(enum radix radix, struct bytes raw, unsigned phase, struct bytes old,
                 uint8_t *out) {
    size_t bits = radix_bits(radix), count = (phase + 8 * raw.size + bits - 1) / bits;
    for (size_t i = 0; i < count; i++) {
        int before = i < old.size ? digit_value(radix, old.data[i]) : 0;
        unsigned value = before < 0 ? 0 : before;
        for (size_t k = 0; k < bits; k++) {
            size_t at = i * bits + k - phase; /* Far out of range if it is before the first bit. */
            unsigned bit = 1U << (bits - 1 - k);
            if (at < 8 * raw.size)
                value = raw.data[at / 8] << at % 8 & 0x80 ? value | bit : value & ~bit;
        }
        out[i] = alphabets[radix][value];
    }
    return count;
}

size_t radix_take(enum radix radix, struct bytes text, uint8_t *out) {
    size_t size = 0;
    unsigned held = 0, held_bits = 0;
    for (size_t i = 0; i < text.size && digit_value(radix, text.data[i]) >= 0; i++) {
        held = held << radix_bits(radix) | digit_value(radix, text.data[i]);
        held_bits += radix_bits(radix);
        if (held_bits >= 8)
            out[size++] = (uint8_t)(held >> (held_bits -= 8));
    }
    return size;
}
