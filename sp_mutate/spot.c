#include "sp_mutate/spot.h"

#include "sp_mutate/text.h"
#include "sp_mutate/word.h"

#include <stdio.h>

bool spot_fits(uint64_t value, size_t width, size_t narrow) {
    return narrow <= width && ((value & word_mask(width)) <= word_mask(narrow) ||
                               word_signed(value, narrow) == word_signed(value, width));
}

long double operand_real(struct bytes value) {
    union {
        float narrow;
        double usual;
        long double wide;
    } real;
    memset(&real, 0, sizeof real);
    memcpy(&real, value.data, lesser(value.size, sizeof real));
    return value.size == sizeof(float)    ? real.narrow
           : value.size == sizeof(double) ? real.usual
                                          : real.wide;
}

/* Seven bits to a byte, whose top bit says that another follows. */
static size_t put_varint(uint8_t *out, uint64_t value, bool big_endian) {
    size_t size = 1;
    while (size < 10 && value >> 7 * size)
        size++;
    for (size_t i = 0; i < size; i++)
        out[i] = (value >> 7 * (big_endian ? size - 1 - i : i) & 0x7f) | (i + 1 < size ? 0x80 : 0);
    return size;
}

/* If `may_grow`, what the target took for high bytes may be only padding. */
static size_t put_integer(struct spot spot, size_t room, bool may_grow, struct bytes wanted,
                          int nudge, uint8_t *out) {
    size_t width = wanted.size;
    uint64_t value = word_load(wanted.data, width, false) + nudge - spot.bias;
    if (spot.encoding == ENCODING_DECIMAL)
        return text_put_decimal(out, (uint64_t)word_signed(value, width), true);
    if (spot.encoding == ENCODING_HEX)
        return text_put_hex(out, value & word_mask(width), room, 'a');
    if (spot.encoding == ENCODING_VARINT || spot.encoding == ENCODING_VARINT_BIG)
        return put_varint(out, value & word_mask(width), spot.encoding == ENCODING_VARINT_BIG);
    if (!spot.bias && !spot_fits(value, width, room)) {
        if (!may_grow || spot.encoding != ENCODING_LITTLE)
            return 0;
        room = width;
    }
    word_store(out, room, spot.encoding == ENCODING_BIG, value);
    return room;
}

/* The next floating-point number is the one with the next bits, as for an integer. */
static size_t put_other_number(struct spot spot, size_t room, struct operand wanted, int nudge,
                               uint8_t *out) {
    uint8_t bits[SP_COMPARE_BYTES];
    size_t size = wanted.value.size;
    memcpy(bits, wanted.value.data, size);
    if (spot.encoding != ENCODING_DECIMAL && room == sizeof(float) && size > room) {
        float narrow = (float)operand_real(wanted.value);
        memcpy(bits, &narrow, size = room);
    }
    for (size_t i = 0; nudge && i < size && (bits[i] += nudge) == (nudge > 0 ? 0 : UINT8_MAX);)
        i++;
    if (spot.encoding == ENCODING_DECIMAL)
        return (size_t)snprintf((char *)out, SPOT_TEXT_LIMIT, "%.*Lg",
                                size == sizeof(float)    ? 9
                                : size == sizeof(double) ? 17
                                                         : 21,
                                operand_real((struct bytes){bits, size}));
    for (size_t i = 0; i < size; i++)
        out[i] = bits[spot.encoding == ENCODING_BIG ? size - 1 - i : i];
    return size;
}

static size_t put_value(struct spot spot, size_t room, bool may_grow, struct operand wanted,
                        int nudge, uint8_t *out) {
    if (operand_is_integer(wanted))
        return put_integer(spot, room, may_grow, wanted.value, nudge, out);
    if (operand_is_number(wanted))
        return put_other_number(spot, room, wanted, nudge, out);
    if (wanted.value.size)
        memcpy(out, wanted.value.data, wanted.value.size);
    return wanted.value.size;
}

struct resize spot_write(struct bytes input, struct spot spot, struct operand wanted, int nudge,
                         uint8_t out[SPOT_TEXT_LIMIT]) {
    struct resize change = {spot.offset, spot.size, 0};
    size_t rest = input.size - lesser(spot.offset, input.size);
    if (spot.encoding == ENCODING_DECODED) {
        change.added = radix_take(spot.radix, wanted.value, out);
    } else if (spot.radix) {
        uint8_t raw[SPOT_TEXT_LIMIT];
        size_t room = (spot.size * radix_bits(spot.radix) - spot.phase) / 8;
        size_t size = put_value(spot, room, true, wanted, nudge, raw);
        /* Digits that moved would no longer line up with the bytes that they stand for. */
        if (size)
            change.removed = change.added =
                radix_put(spot.radix, (struct bytes){raw, size}, spot.phase,
                          (struct bytes){input.data + spot.offset, rest}, out);
    } else {
        change.added = put_value(spot, spot.size, spot.size == rest, wanted, nudge, out);
    }
    change.removed = lesser(change.removed, rest);
    return change;
}
