#include "sp_mutate/lengths.h"

#include "sp_mutate/word.h"

/* Where a boundary ends up. Bytes inserted right at it come after it. */
static uint32_t moved(uint32_t boundary, struct resize resize) {
    if (boundary <= resize.offset)
        return boundary;
    if (boundary < resize.offset + resize.removed)
        return resize.offset;
    return boundary - resize.removed + resize.added;
}

void length_follow(struct length_field field, const struct resize *resizes, size_t resize_count,
                   uint8_t *data, size_t size) {
    uint32_t old_length = field.end - field.begin;
    for (size_t i = 0; i < resize_count; i++) {
        struct resize resize = resizes[i];
        if (resize.offset + resize.removed <= field.offset)
            field.offset += resize.added - resize.removed;
        else if (resize.offset < field.offset + field.width)
            return;
        bool appends = resize.offset == field.end && resize.removed == 0;
        field.begin = moved(field.begin, resize);
        field.end = appends ? field.end + resize.added : moved(field.end, resize);
    }
    int64_t gain = (int64_t)field.end - field.begin - old_length;
    if (gain == 0 || (size_t)field.offset + field.width > size)
        return;
    uint8_t *at = data + field.offset;
    word_store(at, field.width, field.big_endian,
               word_load(at, field.width, field.big_endian) + (uint64_t)gain);
}
