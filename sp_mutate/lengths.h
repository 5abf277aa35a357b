/* lengths.h: fields of an input that hold the length of a part of it, a count of its items or an
 * offset, and keeping them right when bytes are inserted or removed. */
#ifndef SP_MUTATE_LENGTHS_H
#define SP_MUTATE_LENGTHS_H

#include "sp_mutate/bytes.h"

/* How an input holds a value. A length has one of the first four. */
enum encoding {
    ENCODING_LITTLE,
    ENCODING_BIG,
    ENCODING_DECIMAL,
    ENCODING_HEX,
    ENCODING_BYTES,
    ENCODING_VARINT,
    ENCODING_VARINT_BIG,
    ENCODING_DECODED, /* The target compares the digits that it writes for these bytes. */
};

#define LENGTH_FIELD_LIMIT 32
#define RESIZE_LIMIT 32

/* An offset is the length of the part from the start of the input to what it points at. */
struct length_field {
    uint32_t offset;
    uint32_t begin, end; /* The part that it measures. */
    uint8_t width;
    uint8_t encoding;
    uint8_t item_size; /* If it counts items of several bytes; otherwise 0. */
};

/* At `offset`, `removed` bytes gave way to `added` new ones. */
struct resize {
    uint32_t offset, removed, added;
};

uint64_t length_read(const uint8_t *at, uint8_t width, enum encoding encoding);

/* `data` is what the resizes, in their order, made of the input that the fields describe. Adds to
 * each field what its part gained, unless a resize cut into the field itself. A number in text may
 * gain or lose digits, so inner fields must come before outer ones. Returns the new size. */
size_t lengths_follow(const struct length_field *fields, size_t field_count,
                      const struct resize *resizes, size_t resize_count, uint8_t *data, size_t size,
                      size_t capacity);

#endif
