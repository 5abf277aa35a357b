/* operand.h: where in an input the operand of a compare may have come from, and
 * how to write another value there. */
#ifndef SP_MUTATE_OPERAND_H
#define SP_MUTATE_OPERAND_H

#include "sp_abi/observation.h"
#include "sp_mutate/finder.h"

enum encoding { ENCODING_LITTLE, ENCODING_BIG, ENCODING_DECIMAL, ENCODING_HEX, ENCODING_BYTES };

struct spot {
    uint32_t offset;
    uint8_t size;
    uint8_t encoding;
    uint8_t rivals; /* Other matches in the same encoding; counted up to a few. */
    uint8_t doubt;  /* Spots are sorted by it. */
    uint64_t bias;  /* What the target adds to the input's integer before comparing. */
};

#define SPOT_LIMIT 48

struct spots {
    struct spot items[SPOT_LIMIT];
    size_t count;
};

/* Finds an integer at its own and every narrower width that holds it, in both
 * byte orders and as decimal or hex text; or the longest beginning of a string. `near`
 * is where the target was last seen reading. */
void operand_locate(const struct finder *finder, struct bytes operand, bool is_integer,
                    uint32_t near, struct spots *spots);

/* Finds an integer that the target changes by a constant before comparing: the
 * word that differs between two inputs of one size as the operand does. */
void operand_locate_biased(struct bytes input, struct bytes operand, struct bytes other_input,
                           struct bytes other_operand, struct spots *spots);

#define OPERAND_TEXT_LIMIT SP_COMPARE_BYTES

/* The bytes that make an integer operand of `width` bytes equal `value`. Returns
 * their number, or 0 if the spot is too narrow. */
size_t operand_encode(struct spot spot, uint64_t value, size_t width,
                      uint8_t out[OPERAND_TEXT_LIMIT]);

#endif
