#include "sp_mutate/radix.h"

static const char *const alphabets[RADIX_COUNT] = {
    "", "0123456789abcdef", "0123456789ABCDEF",
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"};

/* Negative if it is no digit. */
static int digit_value(enum radix radix, uint8_t digit) {
    const char *found = digit ? strchr(alphabets[radix], digit) : NULL;
    return found ? (int)(found - alphabets[radix]) : -1;
}

/* Gives a digit the bits of another that are under the mask. */
static void keep_bits(enum radix radix, uint8_t *digit, uint8_t old, unsigned mask) {
    int value = digit_value(radix, old);
    if (mask && value > 0)
        *digit = alphabets[radix][digit_value(radix, *digit) | (value & mask)];
}

size_t radix_put(enum radix radix, struct bytes raw, unsigned phase, struct bytes old,
                 uint8_t *out) {
    unsigned bits = radix_bits(radix), all = (1U << bits) - 1, held = 0, held_bits = phase;
    unsigned before = all & ~(all >> phase);
    size_t count = 0;
    for (size_t i = 0; i < raw.size; i++) {
        held = held << 8 | raw.data[i];
        for (held_bits += 8; held_bits >= bits;)
            out[count++] = alphabets[radix][held >> (held_bits -= bits) & all];
    }
    if (held_bits) {
        out[count++] = alphabets[radix][held << (bits - held_bits) & all];
        if (count <= old.size)
            keep_bits(radix, &out[count - 1], old.data[count - 1], all >> held_bits);
    }
    if (count && old.size)
        keep_bits(radix, &out[0], old.data[0], before);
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
