/* radix.h: bytes written as text, a fixed number of bits to each digit: hex and Base64. */
#ifndef SP_MUTATE_RADIX_H
#define SP_MUTATE_RADIX_H

#include "sp_mutate/bytes.h"

enum radix { RADIX_NONE, RADIX_HEX, RADIX_HEX_CAPITALS, RADIX_BASE64, RADIX_COUNT };

static inline unsigned radix_bits(enum radix radix) {
    return radix == RADIX_BASE64 ? 6 : 4;
}

/* Writes the digits that hold `raw`, which begins `phase` bits into the first. The other bits of
 * the digits at both ends are those of `old`, as far as that goes. Returns their number. */
size_t radix_put(enum radix radix, struct bytes raw, unsigned phase, struct bytes old,
                 uint8_t *out);

/* Decodes up to the first byte that is no digit. Returns the number of whole bytes. */
size_t radix_take(enum radix radix, struct bytes text, uint8_t *out);

#endif
