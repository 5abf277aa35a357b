/* spot.h: a place in an input that holds a value, the form in which it does, and how to write
 * another value there. */
#ifndef SP_MUTATE_SPOT_H
#define SP_MUTATE_SPOT_H

#include "sp_abi/observation.h"
#include "sp_mutate/lengths.h"
#include "sp_mutate/radix.h"

/* One side of a compare. */
struct operand {
    enum sp_operands kind;
    struct bytes value;
    bool is_check;
};

/* Whether it fits in 64 bits. Wider integers are matched only as they lie in memory. */
static inline bool operand_is_integer(struct operand operand) {
    return operand.kind == SP_OPERANDS_INTEGERS && operand.value.size > 0 &&
           operand.value.size <= sizeof(uint64_t);
}

static inline bool operand_is_number(struct operand operand) {
    return operand.kind == SP_OPERANDS_INTEGERS || operand.kind == SP_OPERANDS_REALS;
}

/* The value of a floating-point operand. */
long double operand_real(struct bytes value);

struct spot {
    uint32_t offset;
    uint8_t size;
    uint8_t encoding;
    uint8_t radix, phase; /* The encoded bytes may in turn be written as digits. */
    uint8_t rivals;       /* Other matches in the same encoding; counted up to a few. */
    uint8_t doubt;        /* Spots are sorted by it. */
    uint64_t bias;        /* What the target adds to the input's integer before comparing. */
};

#define SPOT_TEXT_LIMIT (2 * SP_COMPARE_BYTES + 2)

/* Makes the bytes with which the spot would hold `wanted`; for a number, moved by `nudge` of its
 * least steps. Returns where they go. Nothing is added if the spot cannot hold the value. */
struct resize spot_write(struct bytes input, struct spot spot, struct operand wanted, int nudge,
                         uint8_t out[SPOT_TEXT_LIMIT]);

/* Whether widening `narrow` bytes, with or without sign, can give the value. */
bool spot_fits(uint64_t value, size_t width, size_t narrow);

#endif
