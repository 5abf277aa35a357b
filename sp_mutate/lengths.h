/* lengths.h: fields of an input that hold the length of a part of it, and
 * keeping them right when bytes are inserted or removed. */
#ifndef SP_MUTATE_LENGTHS_H
#define SP_MUTATE_LENGTHS_H

#include "sp_mutate/bytes.h"

struct length_field {
    uint32_t offset;
    uint32_t begin, end; /* The part that it measures. */
    uint8_t width;
    bool big_endian;
};

/* At `offset`, `removed` bytes gave way to `added` new ones. */
struct resize {
    uint32_t offset, removed, added;
};

/* `data` is what the resizes, in their order, made of the input that `field`
 * describes. Adds to the field what its part gained, unless a resize cut into
 * the field itself. */
void length_follow(struct length_field field, const struct resize *resizes, size_t resize_count,
                   uint8_t *data, size_t size);

#endif
