/* finder.h: finds short patterns in one input, in a time that does not grow
 * with the input, by looking only where the pattern's rarest byte occurs. */
#ifndef SP_MUTATE_FINDER_H
#define SP_MUTATE_FINDER_H

#include "sp_mutate/bytes.h"

#define FINDER_SIZE_LIMIT (UINT32_C(1) << 18) /* Later bytes are not searched. */

struct finder {
    struct bytes input;
    uint32_t starts[257]; /* Where each byte value's offsets begin. */
    uint32_t offsets[FINDER_SIZE_LIMIT];
};

/* Borrows the input. */
void finder_index(struct finder *finder, struct bytes input);

/* Gives up to `limit` offsets, the nearest to `near` first, and those after it
 * before those as far in front. Where the pattern's bytes are all common, far
 * matches are missed. */
size_t finder_find(const struct finder *finder, struct bytes pattern, uint32_t near,
                   uint32_t *found, size_t limit);

/* What finder_find() sorts by. Parsers mostly move forwards. */
static inline uint32_t finder_distance(uint32_t near, uint32_t offset) {
    return offset >= near ? offset - near : 2 * (near - offset);
}

#endif
