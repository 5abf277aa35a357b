#include "sp_mutate/lengths.h"

#include "sp_mutate/text.h"
#include "sp_mutate/word.h"

/* The resizes so far, those of rewritten numbers included. */
struct history {
    struct resize resizes[RESIZE_LIMIT + LENGTH_FIELD_LIMIT];
    size_t count;
};

uint64_t length_read(const uint8_t *at, uint8_t width, enum encoding encoding) {
    if (encoding <= ENCODING_BIG)
        return word_load(at, width, encoding == ENCODING_BIG);
    struct bytes digits = {at, width};
    return encoding == ENCODING_HEX ? text_hex(digits) : text_decimal(digits);
}

/* Where a boundary ends up. Bytes inserted right at it come after it. */
static uint32_t moved(uint32_t boundary, struct resize resize) {
    if (boundary <= resize.offset)
        return boundary;
    if (boundary < resize.offset + resize.removed)
        return resize.offset;
    return boundary - resize.removed + resize.added;
}

/* Moves the field, and returns what its value must gain. */
static int64_t gain_of(struct length_field *field, const struct history *history) {
    uint32_t old_length = field->end - field->begin;
    for (size_t i = 0; i < history->count; i++) {
        struct resize resize = history->resizes[i];
        if (resize.offset + resize.removed <= field->offset)
            field->offset += resize.added - resize.removed;
        else if (resize.offset < field->offset + field->width)
            return 0;
        bool appends = resize.offset == field->end && resize.removed == 0;
        field->begin = moved(field->begin, resize);
        field->end = appends ? field->end + resize.added : moved(field->end, resize);
    }
    int64_t gain = (int64_t)field->end - field->begin - old_length;
    return !field->item_size ? gain : gain % field->item_size ? 0 : gain / field->item_size;
}

/* A number with leading zeros has a fixed width. */
static size_t put_text(struct length_field field, const uint8_t *old, uint64_t value,
                       uint8_t out[TEXT_NUMBER_LIMIT]) {
    size_t least = old[0] == '0' ? lesser(field.width, 16) : 1;
    if (field.encoding == ENCODING_HEX)
        return text_put_hex(out, value, least, 'a');
    size_t size = text_put_decimal(out, value, true), zeros = size < least ? least - size : 0;
    memmove(out + zeros, out, size);
    memset(out, '0', zeros);
    return size + zeros;
}

size_t lengths_follow(const struct length_field *fields, size_t field_count,
                      const struct resize *resizes, size_t resize_count, uint8_t *data, size_t size,
                      size_t capacity) {
    struct history history;
    history.count = lesser(resize_count, RESIZE_LIMIT);
    memcpy(history.resizes, resizes, history.count * sizeof *resizes);
    for (size_t i = 0; i < lesser(field_count, LENGTH_FIELD_LIMIT); i++) {
        struct length_field field = fields[i];
        int64_t gain = gain_of(&field, &history);
        if (gain == 0 || (size_t)field.offset + field.width > size)
            continue;
        uint8_t *at = data + field.offset, text[TEXT_NUMBER_LIMIT];
        uint64_t value = length_read(at, field.width, field.encoding) + (uint64_t)gain;
        if (field.encoding <= ENCODING_BIG) {
            word_store(at, field.width, field.encoding == ENCODING_BIG, value);
            continue;
        }
        size_t digits = put_text(field, at, value, text);
        if (size - field.width + digits > capacity)
            continue;
        memmove(at + digits, at + field.width, size - field.offset - field.width);
        memcpy(at, text, digits);
        size += digits - field.width;
        if (digits != field.width)
            history.resizes[history.count++] = (struct resize){field.offset, field.width, digits};
    }
    return size;
}
