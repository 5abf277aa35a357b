#include "sp_mutate/operand.h"

#include "sp_mutate/text.h"
#include "sp_mutate/word.h"

#define MATCH_LIMIT 8          /* Per encoding. */
#define BIASED_SCAN_LIMIT 8192 /* Bytes. */

static const uint8_t widths[] = {8, 4, 3, 2, 1};

/* Whether widening `narrow` bytes, with or without sign, can give the value. */
static bool fits(uint64_t value, size_t width, size_t narrow) {
    return narrow <= width && ((value & word_mask(width)) <= word_mask(narrow) ||
                               word_signed(value, narrow) == word_signed(value, width));
}

static void add_spot(struct spots *spots, struct spot spot) {
    if (spots->count == SPOT_LIMIT)
        return;
    size_t at = spots->count++;
    for (; at > 0 && spots->items[at - 1].doubt > spot.doubt; at--)
        spots->items[at] = spots->items[at - 1];
    spots->items[at] = spot;
}

/* A match is likelier to be the source if it is long, alone and close by. */
static void add_matches(struct spots *spots, const uint32_t *offsets, size_t count, size_t size,
                        enum encoding encoding, uint32_t near) {
    for (size_t i = 0; i < count; i++) {
        uint32_t distance_bits = 31 - __builtin_clz(2 * finder_distance(near, offsets[i]) + 1);
        add_spot(spots,
                 (struct spot){
                     .offset = offsets[i],
                     .size = (uint8_t)size,
                     .encoding = encoding,
                     .rivals = (uint8_t)(count - 1),
                     .doubt = (uint8_t)(count + i + distance_bits + (size > 1 ? 6 / size : 6)),
                 });
    }
}

static bool add_pattern(const struct finder *finder, struct bytes pattern, enum encoding encoding,
                        uint32_t near, struct spots *spots) {
    uint32_t offsets[MATCH_LIMIT];
    size_t count = finder_find(finder, pattern, near, offsets, MATCH_LIMIT);
    add_matches(spots, offsets, count, pattern.size, encoding, near);
    return count > 0;
}

static void locate_decimal(const struct finder *finder, int64_t value, bool is_signed,
                           uint32_t near, struct spots *spots) {
    uint8_t text[TEXT_NUMBER_LIMIT];
    struct bytes pattern = {text, text_put_decimal(text, (uint64_t)value, is_signed)};
    struct bytes input = finder->input;
    uint32_t offsets[MATCH_LIMIT];
    size_t count = finder_find(finder, pattern, near, offsets, MATCH_LIMIT), whole = 0;
    for (size_t i = 0; i < count; i++) {
        size_t end = offsets[i] + pattern.size;
        uint8_t before = offsets[i] ? input.data[offsets[i] - 1] : 0;
        if ((before == '0' || !text_is_digit(before)) &&
            (end == input.size || !text_is_digit(input.data[end])))
            offsets[whole++] = offsets[i];
    }
    add_matches(spots, offsets, whole, pattern.size, ENCODING_DECIMAL, near);
}

/* At least `least` digits. `ten` is 'a' or 'A'. */
static size_t put_hex(uint8_t *out, uint64_t value, size_t least, char ten) {
    size_t size = least;
    while (size < 16 && value >> 4 * size)
        size++;
    for (size_t i = size; i-- > 0; value >>= 4)
        out[i] = (uint8_t)(value % 16 < 10 ? '0' + value % 16 : ten + value % 16 - 10);
    return size;
}

/* Hex fields mostly have a fixed width, so a spot takes in the leading zeros. */
static void locate_hex(const struct finder *finder, uint64_t value, size_t width, uint32_t near,
                       struct spots *spots) {
    uint8_t text[16];
    uint32_t offsets[2];
    size_t count = 0, size = 0;
    for (const char *ten = "aA"; *ten && !count; ten++) {
        size = put_hex(text, value, 2, *ten);
        count = finder_find(finder, (struct bytes){text, size}, near, offsets, 2);
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t begin = offsets[i], end = begin + size;
        while (begin > 0 && end - begin < 2 * width && finder->input.data[begin - 1] == '0')
            begin--;
        while (value == 0 && end < finder->input.size && end - begin < 2 * width &&
               finder->input.data[end] == '0')
            end++;
        add_matches(spots, &begin, 1, end - begin, ENCODING_HEX, near);
    }
}

static void locate_integer(const struct finder *finder, struct bytes operand, uint32_t near,
                           struct spots *spots) {
    uint64_t value = word_load(operand.data, operand.size, false);
    for (size_t i = 0; i < sizeof widths; i++) {
        if (!fits(value, operand.size, widths[i]) || (widths[i] == 3 && value <= UINT16_MAX))
            continue;
        uint8_t reversed[8];
        word_store(reversed, widths[i], true, value);
        add_pattern(finder, (struct bytes){operand.data, widths[i]}, ENCODING_LITTLE, near, spots);
        if (widths[i] > 1)
            add_pattern(finder, (struct bytes){reversed, widths[i]}, ENCODING_BIG, near, spots);
    }
    if (operand.size == 1)
        return;
    locate_decimal(finder, (int64_t)value, false, near, spots);
    locate_hex(finder, value, operand.size, near, spots);
    if (word_signed(value, operand.size) < 0)
        locate_decimal(finder, word_signed(value, operand.size), true, near, spots);
}

/* A string may run on into padding, or past the end of the input. */
static void locate_string(const struct finder *finder, struct bytes operand, uint32_t near,
                          struct spots *spots) {
    if (add_pattern(finder, operand, ENCODING_BYTES, near, spots))
        return;
    size_t present = 0, absent = operand.size;
    while (present + 1 < absent) {
        uint32_t offset;
        struct bytes beginning = {operand.data, (present + absent) / 2};
        *(finder_find(finder, beginning, near, &offset, 1) ? &present : &absent) = beginning.size;
    }
    if (present >= 4 || operand.data[present] == 0)
        add_pattern(finder, (struct bytes){operand.data, present}, ENCODING_BYTES, near, spots);
}

void operand_locate(const struct finder *finder, struct bytes operand, bool is_integer,
                    uint32_t near, struct spots *spots) {
    spots->count = 0;
    if (operand.size)
        (is_integer ? locate_integer : locate_string)(finder, operand, near, spots);
}

void operand_locate_biased(struct bytes input, struct bytes operand, struct bytes other_input,
                           struct bytes other_operand, struct spots *spots) {
    uint64_t value = word_load(operand.data, operand.size, false);
    uint64_t change = value - word_load(other_operand.data, other_operand.size, false);
    size_t size = input.size < BIASED_SCAN_LIMIT ? input.size : BIASED_SCAN_LIMIT;
    spots->count = 0;
    for (size_t at = 0; (uint8_t)change && at < size; at++) {
        if ((uint8_t)(input.data[at] - other_input.data[at]) != (uint8_t)change)
            continue;
        /* This is the word's lowest byte, whichever way the rest lies. */
        for (size_t i = 0; i < 2 * sizeof widths - 1; i++) {
            size_t width = widths[i / 2];
            bool big = i & 1;
            size_t offset = big ? at + 1 - width : at;
            if (width > operand.size || offset > at || offset + width > input.size)
                continue;
            uint64_t word = word_load(input.data + offset, width, big);
            uint64_t other = word_load(other_input.data + offset, width, big);
            if (((word - other - change) & word_mask(width)) == 0)
                add_spot(spots, (struct spot){.offset = (uint32_t)offset,
                                              .size = (uint8_t)width,
                                              .encoding = big ? ENCODING_BIG : ENCODING_LITTLE,
                                              .doubt = (uint8_t)(8 - width),
                                              .bias = value - word});
        }
    }
}

size_t operand_encode(struct spot spot, uint64_t value, size_t width,
                      uint8_t out[OPERAND_TEXT_LIMIT]) {
    value -= spot.bias;
    if (spot.encoding == ENCODING_DECIMAL)
        return text_put_decimal(out, (uint64_t)word_signed(value, width), true);
    if (spot.encoding == ENCODING_HEX)
        return put_hex(out, value & word_mask(width), spot.size, 'a');
    if (!spot.bias && !fits(value, width, spot.size))
        return 0;
    word_store(out, spot.size, spot.encoding == ENCODING_BIG, value);
    return spot.size;
}
