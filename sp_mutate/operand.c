#include "sp_mutate/operand.h"

#include "sp_mutate/text.h"
#include "sp_mutate/word.h"

#include <stdlib.h>

#define MATCH_LIMIT 8   /* Per encoding. */
#define SCAN_LIMIT 8192 /* Bytes that are searched where the index is of no use. */
#define SHORTEST_BEGINNING 4
#define REAL_TEXT_LIMIT 40

static const uint8_t widths[] = {8, 4, 3, 2, 1};

/* One search. */
struct hunt {
    const struct finder *finder;
    uint32_t near;
    struct spots *spots;
};

static void add_spot(struct spots *spots, struct spot spot) {
    if (spots->count == SPOT_LIMIT)
        return;
    size_t at = spots->count++;
    for (; at > 0 && spots->items[at - 1].doubt > spot.doubt; at--)
        spots->items[at] = spots->items[at - 1];
    spots->items[at] = spot;
}

/* A match is likelier to be the source if it is long, alone and close by. */
static void add_matches(const struct hunt *hunt, const uint32_t *offsets, size_t count,
                        struct spot form) {
    for (size_t i = 0; i < count; i++) {
        uint32_t distance_bits =
            31 - __builtin_clz(2 * finder_distance(hunt->near, offsets[i]) + 1);
        form.offset = offsets[i];
        form.rivals = (uint8_t)(count - 1);
        form.doubt = (uint8_t)(count + i + distance_bits + (form.size > 1 ? 6 / form.size : 6));
        add_spot(hunt->spots, form);
    }
}

static bool add_form(const struct hunt *hunt, struct bytes pattern, struct spot form) {
    uint32_t offsets[MATCH_LIMIT];
    size_t count = finder_find(hunt->finder, pattern, hunt->near, offsets, MATCH_LIMIT);
    form.size = (uint8_t)pattern.size;
    add_matches(hunt, offsets, count, form);
    return count > 0;
}

static bool add_pattern(const struct hunt *hunt, struct bytes pattern, enum encoding encoding) {
    return add_form(hunt, pattern, (struct spot){.encoding = encoding});
}

/* The digits at the two ends may hold bits of other bytes too, so they are not searched for. */
static void add_digits(const struct hunt *hunt, struct bytes raw, struct spot form) {
    uint8_t digits[SPOT_TEXT_LIMIT];
    struct bytes input = hunt->finder->input;
    size_t first = form.phase != 0, end = (form.phase + 8 * raw.size) / radix_bits(form.radix);
    form.size = (uint8_t)radix_put(form.radix, raw, form.phase, (struct bytes){0}, digits);
    uint32_t offsets[MATCH_LIMIT];
    size_t whole = 0, count = finder_find(hunt->finder, (struct bytes){digits + first, end - first},
                                          hunt->near, offsets, MATCH_LIMIT);
    for (size_t i = 0; i < count; i++) {
        if (offsets[i] < first || offsets[i] - first + form.size > input.size)
            continue;
        struct bytes there = {input.data + offsets[i] - first, form.size};
        radix_put(form.radix, raw, form.phase, there, digits);
        if (memcmp(digits, there.data, there.size) == 0)
            offsets[whole++] = offsets[i] - first;
    }
    add_matches(hunt, offsets, whole, form);
}

static void add_in_each_radix(const struct hunt *hunt, struct bytes raw, enum encoding encoding) {
    static const struct spot forms[] = {{.radix = RADIX_HEX},
                                        {.radix = RADIX_HEX_CAPITALS},
                                        {.radix = RADIX_BASE64},
                                        {.radix = RADIX_BASE64, .phase = 2},
                                        {.radix = RADIX_BASE64, .phase = 4}};
    for (size_t i = 0; raw.size > 1 && i < sizeof forms / sizeof *forms; i++) {
        struct spot form = forms[i];
        form.encoding = encoding;
        add_digits(hunt, raw, form);
    }
}

static void add_both_orders(const struct hunt *hunt, struct bytes little, bool as_digits) {
    uint8_t reversed[SP_COMPARE_BYTES];
    for (size_t i = 0; i < little.size; i++)
        reversed[i] = little.data[little.size - 1 - i];
    for (int big = 0; big <= (little.size > 1); big++) {
        struct bytes pattern = {big ? reversed : little.data, little.size};
        if (as_digits)
            add_in_each_radix(hunt, pattern, big ? ENCODING_BIG : ENCODING_LITTLE);
        else
            add_pattern(hunt, pattern, big ? ENCODING_BIG : ENCODING_LITTLE);
    }
}

/* Integers */

static void locate_decimal(const struct hunt *hunt, int64_t value, bool is_signed) {
    uint8_t text[TEXT_NUMBER_LIMIT];
    struct bytes pattern = {text, text_put_decimal(text, (uint64_t)value, is_signed)};
    struct bytes input = hunt->finder->input;
    uint32_t offsets[MATCH_LIMIT];
    size_t count = finder_find(hunt->finder, pattern, hunt->near, offsets, MATCH_LIMIT), whole = 0;
    for (size_t i = 0; i < count; i++) {
        size_t end = offsets[i] + pattern.size;
        uint8_t before = offsets[i] ? input.data[offsets[i] - 1] : 0;
        if ((before == '0' || !text_is_digit(before)) &&
            (end == input.size || !text_is_digit(input.data[end])))
            offsets[whole++] = offsets[i];
    }
    add_matches(hunt, offsets, whole,
                (struct spot){.size = (uint8_t)pattern.size, .encoding = ENCODING_DECIMAL});
}

/* Hex fields mostly have a fixed width, so a spot takes in the leading zeros. */
static void locate_hex(const struct hunt *hunt, uint64_t value, size_t width) {
    const struct finder *finder = hunt->finder;
    uint8_t text[16];
    uint32_t offsets[2];
    size_t count = 0, size = 0;
    for (const char *ten = "aA"; *ten && !count; ten++) {
        size = text_put_hex(text, value, 2, *ten);
        count = finder_find(finder, (struct bytes){text, size}, hunt->near, offsets, 2);
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t begin = offsets[i], end = begin + size;
        while (begin > 0 && end - begin < 2 * width && finder->input.data[begin - 1] == '0')
            begin--;
        while (value == 0 && end < finder->input.size && end - begin < 2 * width &&
               finder->input.data[end] == '0')
            end++;
        add_matches(hunt, &begin, 1,
                    (struct spot){.size = (uint8_t)(end - begin), .encoding = ENCODING_HEX});
    }
}

static void locate_varint(const struct hunt *hunt, struct operand operand, enum encoding encoding) {
    uint8_t text[SPOT_TEXT_LIMIT];
    struct resize written =
        spot_write(hunt->finder->input, (struct spot){.encoding = encoding}, operand, 0, text);
    if (written.added > 1)
        add_pattern(hunt, (struct bytes){text, written.added}, encoding);
}

/* An odd width is tried only for a value that needs it. */
static bool is_likely_width(uint64_t value, size_t size, size_t width) {
    return spot_fits(value, size, width) &&
           ((width & (width - 1)) == 0 || !spot_fits(value, size, width - 1));
}

static void locate_integer(const struct hunt *hunt, struct operand operand) {
    struct bytes bytes = operand.value;
    uint64_t value = word_load(bytes.data, bytes.size, false);
    for (size_t width = bytes.size; width; width--)
        if (is_likely_width(value, bytes.size, width))
            add_both_orders(hunt, (struct bytes){bytes.data, width}, false);
    if (bytes.size > 1 || operand.is_check) {
        locate_decimal(hunt, (int64_t)value, false);
        locate_hex(hunt, value, bytes.size);
    }
    if (bytes.size > 1 && word_signed(value, bytes.size) < 0)
        locate_decimal(hunt, word_signed(value, bytes.size), true);
    if (hunt->spots->count)
        return;
    if (value <= UINT8_MAX && text_is_letter((uint8_t)value))
        add_pattern(hunt, (struct bytes){&(uint8_t){value ^ 32}, 1}, ENCODING_LITTLE);
    locate_varint(hunt, operand, ENCODING_VARINT);
    locate_varint(hunt, operand, ENCODING_VARINT_BIG);
    for (size_t width = bytes.size; width > 1; width /= 2)
        if (spot_fits(value, bytes.size, width))
            add_both_orders(hunt, (struct bytes){bytes.data, width}, true);
    /* The digits may end in the middle of the last byte. */
    if (!hunt->spots->count && bytes.size > SHORTEST_BEGINNING)
        add_in_each_radix(hunt, (struct bytes){bytes.data, bytes.size - 1}, ENCODING_LITTLE);
}

/* Floating point */

static bool is_in_real(uint8_t byte) {
    return text_is_digit(byte) || byte == '.' || byte == '-' || byte == '+' || (byte | 32) == 'e';
}

static void locate_real_text(const struct hunt *hunt, struct bytes operand) {
    struct bytes input = hunt->finder->input;
    long double value = operand_real(operand);
    for (uint32_t at = 0; at < lesser(input.size, SCAN_LIMIT); at++) {
        if (!text_is_digit(input.data[at]) && input.data[at] != '-' && input.data[at] != '.')
            continue;
        char text[REAL_TEXT_LIMIT + 1] = "", *end;
        for (size_t i = 0;
             i < REAL_TEXT_LIMIT && at + i < input.size && is_in_real(input.data[at + i]); i++)
            text[i] = (char)input.data[at + i];
        long double read = strtold(text, &end);
        if (end == text)
            continue;
        if (read == value || (double)read == value || (float)read == value)
            add_matches(hunt, &at, 1,
                        (struct spot){.size = (uint8_t)(end - text), .encoding = ENCODING_DECIMAL});
        at += end - text - 1;
    }
}

static void locate_real(const struct hunt *hunt, struct bytes operand) {
    float narrow = (float)operand_real(operand);
    add_both_orders(hunt, operand, false);
    if (operand.size > sizeof narrow && narrow == operand_real(operand))
        add_both_orders(hunt, (struct bytes){(const uint8_t *)&narrow, sizeof narrow}, false);
    locate_real_text(hunt, operand);
}

/* Strings */

/* A string may run on into padding, or past the end of the input. */
static void locate_beginning(const struct hunt *hunt, struct bytes operand) {
    size_t present = 0, absent = operand.size;
    while (present + 1 < absent) {
        uint32_t offset;
        struct bytes beginning = {operand.data, (present + absent) / 2};
        *(finder_find(hunt->finder, beginning, hunt->near, &offset, 1) ? &present : &absent) =
            beginning.size;
    }
    if (present >= SHORTEST_BEGINNING || operand.data[present] == 0)
        add_pattern(hunt, (struct bytes){operand.data, present}, ENCODING_BYTES);
}

static bool are_alike(uint8_t a, uint8_t b) {
    return a == b || ((a ^ b) == 32 && text_is_letter(a));
}

static void locate_in_any_case(const struct hunt *hunt, struct bytes operand) {
    struct bytes input = hunt->finder->input;
    uint32_t offsets[MATCH_LIMIT];
    size_t count = 0;
    for (uint32_t at = 0;
         at + operand.size <= lesser(input.size, SCAN_LIMIT) && count < MATCH_LIMIT; at++) {
        size_t same = 0;
        while (same < operand.size && are_alike(input.data[at + same], operand.data[same]))
            same++;
        if (same == operand.size)
            offsets[count++] = at;
    }
    add_matches(hunt, offsets, count,
                (struct spot){.size = (uint8_t)operand.size, .encoding = ENCODING_BYTES});
}

static void locate_string(const struct hunt *hunt, struct bytes operand) {
    if (add_pattern(hunt, operand, ENCODING_BYTES))
        return;
    locate_in_any_case(hunt, operand);
    if (hunt->spots->count)
        return;
    locate_beginning(hunt, operand);
    add_in_each_radix(hunt, operand, ENCODING_BYTES);
    for (int radix = RADIX_HEX; radix < RADIX_COUNT; radix++) {
        uint8_t raw[SP_COMPARE_BYTES];
        size_t size = radix_take(radix, operand, raw);
        /* All of it must be digits, but for padding. */
        if (size > 1 && 8 * (size + 2) >= operand.size * radix_bits(radix))
            add_form(hunt, (struct bytes){raw, size},
                     (struct spot){.encoding = ENCODING_DECODED, .radix = radix});
    }
}

void operand_locate(const struct finder *finder, struct operand operand, uint32_t near,
                    struct spots *spots) {
    struct hunt hunt = {finder, near, spots};
    spots->count = 0;
    if (!operand.value.size)
        return;
    if (operand_is_integer(operand))
        locate_integer(&hunt, operand);
    else if (operand.kind == SP_OPERANDS_INTEGERS)
        add_both_orders(&hunt, operand.value, false);
    else if (operand.kind == SP_OPERANDS_REALS)
        locate_real(&hunt, operand.value);
    else
        locate_string(&hunt, operand.value);
}

void operand_locate_biased(struct bytes input, struct bytes operand, struct bytes other_input,
                           struct bytes other_operand, struct spots *spots) {
    uint64_t value = word_load(operand.data, operand.size, false);
    uint64_t change = value - word_load(other_operand.data, other_operand.size, false);
    size_t size = input.size < SCAN_LIMIT ? input.size : SCAN_LIMIT;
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
